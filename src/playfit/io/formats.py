"""Opening each kind of file or frame as a grid of cells. `tables` makes sense of the grid."""

import csv
import glob
import json
import logging
import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from playfit.errors import InputError
from playfit.io.delimited import DelimitedText
from playfit.io.writing import PathLike

Record = dict[str, Any]

MAX_ROWS = 20_000_000
MAX_COLUMNS = 5_000
HEAD_ROWS = 60

_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_PARQUET = {".parquet", ".pq"}
_NESTED = {"lines", "polls", "ranks"}  # fields in which CollegeFootballData lists further records
_TABLES = {".csv", ".tsv", ".gz", ".json", *_PARQUET, *_WORKBOOKS}

_FAILURES: tuple[type[BaseException], ...] = (
    OSError,
    EOFError,
    UnicodeError,
    RecursionError,
    csv.Error,
    json.JSONDecodeError,
    zlib.error,
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
)

logging.getLogger("fastexcel").addHandler(logging.NullHandler())  # it remarks on empty columns


@dataclass(frozen=True)
class Grid:
    """Cells whose header has not been found yet.

    Attributes:
        head: The first rows as text; or the column names alone, if `named`.
        load: Given the first row to load and column positions, those columns.
        named: Whether the source knows its own column names, as frames and Parquet do.
        sheet: The name of the workbook's sheet.
        separator: What lies between cells, in a text file.
        label: What messages call it, unless it has a path.
    """

    head: list[list[str]]
    load: Callable[[int, Sequence[int]], list[pl.Series]]
    named: bool = False
    sheet: str = ""
    separator: str = ""
    label: str = "The frame"

    @property
    def columns(self) -> list[str]:
        """Its first row. With this, a grid can be given wherever a frame can."""
        return self.head[0]


def files_at(path: PathLike) -> list[PathLike]:
    """The tables in a folder, the files that match a shell pattern, or just the path."""
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir fails on words too long for a path)
        # Spreadsheets and macOS leave files such as ~$games.xlsx and ._games.csv beside real ones.
        found = [each for each in Path(path).glob("[!.~]*") if each.suffix.lower() in _TABLES]
    else:
        found = [] if os.path.lexists(path) else list(map(Path, glob.glob(os.fspath(path))))  # noqa: PTH207
    return [*sorted(found)] or [path]


@contextmanager
def reading(name: object, *other_failures: type[Exception]) -> Iterator[None]:
    """Turn a reader's failure into a message that names the file."""
    try:
        yield
    except FileNotFoundError as error:
        raise InputError(f"{name}: no such file. Check the path.") from error
    except _FAILURES + other_failures as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0][:200]
        raise InputError(
            f"{name} cannot be read ({cause}). Give a whole CSV, TSV, JSON, Parquet or xlsx file."
        ) from error


def file_grids(path: Path, count_names: Callable[[list[str]], int]) -> list[Grid]:
    """One grid for a file, or one for each sheet of a workbook."""
    suffix = path.suffix.lower()
    if suffix in _WORKBOOKS:
        return _workbook_grids(path)
    if suffix in _PARQUET:
        return [frame_grid(pl.scan_parquet(path, glob=False))]
    if suffix == ".json":
        return [records_grid(_json_records(path))]
    text = DelimitedText(path, HEAD_ROWS, count_names)
    return [
        Grid(text.head, lambda first, at: _collect(text.load(first), at), separator=text.separator)
    ]


def frame_grid(frame: Any) -> Grid:
    """The grid of a polars or pandas frame."""
    if isinstance(frame, Grid):
        return frame
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        lazy = frame.lazy()
        names = lazy.collect_schema().names()
        if _NESTED.intersection(names):
            return records_grid(lazy.collect().to_dicts())
        return Grid([names], lambda _, positions: _collect(lazy, positions), named=True)
    if not hasattr(frame, "iloc") or not hasattr(frame, "columns"):
        raise InputError(
            f"Expected a path or a polars or pandas frame, not {type(frame).__name__}."
        )
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    if _NESTED.intersection(frame.columns):
        return records_grid(frame.to_dict("records"))
    return Grid(
        [[str(name) for name in frame.columns]],
        lambda _, positions: [_from_pandas(frame.iloc[:, at]) for at in positions],
        named=True,
    )


def _from_pandas(column: Any) -> pl.Series:
    # polars' own converter needs pyarrow, which pandas users may not have.
    values = column.to_numpy()
    if values.dtype.kind in "biuf":
        return pl.Series(values)
    text = column.astype("string").to_numpy(object, na_value=None)
    return pl.Series(text.tolist(), dtype=pl.String)


def _collect(frame: pl.LazyFrame, positions: Sequence[int]) -> list[pl.Series]:
    return frame.select(pl.nth(positions)).head(MAX_ROWS + 1).collect().rechunk().get_columns()


def _json_records(path: Path) -> list[Record]:
    """The file's list of records, which may be the one such list in an object."""
    content = json.loads(path.read_bytes())
    values = content.values() if isinstance(content, dict) else [content]
    lists: list[list[Record]] = list(filter(_is_records, values))
    if len(lists) != 1:
        raise OSError("it is not a list of records")
    return lists[0]


def _is_records(value: object) -> bool:
    return isinstance(value, list) and set(map(type, value)) == {dict}


def _flattened(record: Record) -> list[Record]:
    """A row for each of the records inside this one, as a game holds its lines."""
    for name in _NESTED.intersection(record):
        if _is_records(record[name]):
            return [row | record for inner in record[name] for row in _flattened(inner)]
    return [record]


def records_grid(records: list[Record], label: str = "The frame") -> Grid:
    """The grid of records that are dictionaries."""
    rows = [row for record in records for row in _flattened(record)]
    names = list({name: None for row in rows for name in row})

    def column(name: str) -> pl.Series:
        cells = [row.get(name) for row in rows]
        if all(type(cell) is float for cell in cells if cell is not None):
            return pl.Series(cells, dtype=pl.Float64)
        return pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)

    return Grid(
        [list(map(str, names))],
        lambda _, positions: [column(names[at]) for at in positions],
        True,
        label=label,
    )


def _workbook_grids(path: Path) -> list[Grid]:
    import fastexcel

    def cells(sheet: str, **options: Any) -> pl.DataFrame:
        return pl.DataFrame(book.load_sheet(sheet, header_row=None, **options))

    def grid(sheet: str) -> Grid:
        head = cells(sheet, skip_rows=0, n_rows=HEAD_ROWS, dtypes="string").fill_null("")

        def load(first: int, positions: Sequence[int]) -> list[pl.Series]:
            # Loaded apart from the header, so that numbers keep their full precision.
            names = [head.columns[at] for at in positions]
            as_text = {name: "string" for name in head.columns if name not in names}
            with reading(path, fastexcel.FastExcelError):
                body = cells(sheet, skip_rows=first, schema_sample_rows=None, dtypes=as_text)
            return [body[name] for name in names]

        return Grid([list(row) for row in head.rows()], load, sheet=sheet)

    with reading(path, fastexcel.FastExcelError):
        book = fastexcel.read_excel(path.read_bytes())
        return [grid(sheet) for sheet in book.sheet_names]
