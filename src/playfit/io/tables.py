"""The one place where a user's file or frame becomes a typed table.

A column's meaning comes from a header that we know, from the user's word, or from its place in a
file with no header. It never comes from what its cells look like.
"""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Protocol, cast

import polars as pl

from playfit.errors import InputError, argument, counted, listing
from playfit.io import cells, headers
from playfit.io.formats import (
    MAX_COLUMNS,
    MAX_ROWS,
    Grid,
    file_grids,
    files_at,
    frame_grid,
    reading,
)
from playfit.io.headers import name_key as name_key
from playfit.io.writing import PathLike

ROW = "_row"
"""The column of `Table.read` that holds each row's number, as an editor would show it."""

_TOTALS = r"(?i)^\W*((grand|sub)\W?)?(totals?|sums?|summe|gesamt|average|avg|mean)\W*$"
_INDEX = r"unnamed\d+|indexlevel\d+|index"  # what pandas calls an index that has no name
_WORDED = ("text", "date", "flag", "outcome")
_SHORT_TABLE = 20_000  # rows; above this, one search of all its text saves no time


class Frame(Protocol):
    """A polars or pandas frame."""

    @property
    def columns(self) -> Any: ...


Source = PathLike | Frame
Roles = Mapping[str, str]
"""For some columns, the header that the user says each has."""


@dataclass(frozen=True)
class Column:
    """A column to look for.

    Attributes:
        name: Its name in the result. Matching ignores case, spaces and punctuation.
        kind: What its cells hold.
        aliases: Other names that it goes by, the likeliest first.
        optional: Whether the table may lack it. It is then left out of the result.
        blanks: Whether its cells may be blank. They are then null.
        words: Words that may stand for a number, in lower case, with what they stand for.
        remarks: A pattern for words that may follow a number, or stand for a blank.
        lenient: Whether we can do without it. A cell that cannot be read is then null, with a note,
            and of two columns with its name the first is read.
        verbatim: Whether words such as "none" and "NA" are text here, and not blanks.
        signed: Whether negative numbers are usual here, so that brackets may stand for a minus.
    """

    name: str
    kind: cells.Kind = "number"
    _: KW_ONLY
    aliases: tuple[str, ...] = ()
    optional: bool = False
    blanks: bool = False
    words: tuple[tuple[str, float], ...] = ()
    remarks: str = ""
    lenient: bool = False
    verbatim: bool = False
    signed: bool = False

    def __post_init__(self) -> None:
        if re.fullmatch(r"\*|\^.*\$", self.name):  # polars would take it for a pattern
            raise InputError(f"A column cannot be called {self.name!r}. Give it another name.")

    @property
    def keeps_na(self) -> bool:
        """Whether NA is text here. It may be a name, where a name is needed."""
        return self.verbatim or (self.kind == "text" and not (self.blanks or self.optional))

    @cached_property
    def keys(self) -> list[str]:
        return [name_key(name) for name in (self.name, *self.aliases)]


@dataclass(frozen=True, eq=False)
class Table:
    """A table whose header has been found. `read` loads only the columns asked for.

    Attributes:
        name: What messages call it.
        header: Its columns' names as written; blank where it has none.
        notes: What was assumed or skipped so far, for the user to see.
        fallbacks: For some columns, where to find them if no header has one of their names.
    """

    name: str
    header: list[str]
    notes: list[str]
    _grid: Grid = field(repr=False)
    _first: int
    _has_header: bool
    _ids: pl.Series | None = field(default=None, repr=False)
    _unread_roles: tuple[str, ...] = ()
    fallbacks: Mapping[str, int | None] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        """The named columns, without a pandas index."""
        return [name for name in self.header if name and not re.fullmatch(_INDEX, name_key(name))]

    def has(self, *columns: Column) -> bool:
        """Whether all these columns are present by name."""
        return all(self._position(column) is not None for column in columns)

    def header_of(self, column: Column) -> str | None:
        """The header that stands for this column, if any does."""
        at = self._position(column)
        return None if at is None else self.header[at]

    def error(self, row: int, problem: str) -> InputError:
        """An error about the row with this `ROW` number."""
        return InputError(f"{self.name}, row {row}: {problem}")

    def renamed(self, names: Mapping[int, str]) -> "Table":
        """With new names for the columns at these positions. Their namesakes step aside."""
        keys = set(map(name_key, names.values()))
        header = [
            names.get(at, f"{name} (unused)" if name_key(name) in keys else name)
            for at, name in enumerate(self.header)
        ]
        return replace(self, header=header)

    def read(
        self,
        columns: Sequence[Column],
        *,
        by_order: bool = False,
        on_typo: Callable[[InputError, pl.DataFrame], None] | None = None,
    ) -> pl.DataFrame:
        """The columns, typed and under our names, and `ROW`, without empty rows and totals.

        With `by_order`, a table with no header holds the required columns in this order. A cell
        that cannot be read is an error. But if a column has only a few, and `on_typo` is given, it
        is handed the error and those rows, and the other rows are returned.
        """
        positions = self._locate(columns, by_order)
        with reading(self.name):
            found, mark = self._load(positions)
            typed = [_parse(found[column.name], column, mark) for column in positions]
        frame = pl.DataFrame([*typed, found[ROW]])
        errors = []
        for (column, at), values in zip(positions.items(), typed, strict=True):
            written = found[column.name]
            if values.count() == (written.count() if column.blanks else len(found)):
                continue
            bad = found.filter(values.is_null(), written.is_not_null() | (not column.blanks))
            problem, remedy = cells.explain(bad[column.name][0], column.kind)
            problem = f"column {self.header[at] or at + 1!r} {problem}"
            if len(bad) > 1:
                problem += f" ({counted(len(bad) - 1, 'more row')} like it)"
            error = self.error(bad[ROW][0], f"{problem}. {remedy}")
            if column.lenient:
                self.notes.append(f"{self.name}: {problem}. Went without.")
            elif on_typo and len(bad) < len(found) / 100:
                on_typo(error, frame.join(bad, ROW, "semi"))
                frame = frame.join(bad, ROW, "anti", maintain_order="left")
            else:
                errors.append(str(error))
        if errors:
            raise InputError("\n".join(errors))

        # A spreadsheet's totals need no label: they show by adding up, in every column.
        summed = [each for each in typed if each.dtype.is_float() and len(each) > 4 and each[-1]]
        if self._ids is None and len(summed) > 1 and all(map(_ends_in_its_sum, summed)):
            problem = "its numbers are the totals of the rows above. Remove it."
            raise self.error(found[ROW][-1], problem)
        return frame

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        """The positions of the columns that go by each key."""
        places: dict[str, list[int]] = {}
        for at, name in enumerate(self.header):
            places.setdefault(name_key(name), []).append(at)
        return places

    def _position(self, column: Column) -> int | None:
        if column.name in self._unread_roles:
            return None
        if self.header.count(column.name) == 1:
            return self.header.index(column.name)
        for key in filter(self._places.__contains__, filter(None, column.keys)):
            first, *others = self._places[key]
            if others and not column.lenient:
                raise InputError(
                    f"{self.name} has {len(others) + 1} columns called {self.header[first]!r}. "
                    "Rename all but one, or choose by number, "
                    f"as in {argument('columns', {column.name: first + 1})}."
                )
            return first
        return self.fallbacks.get(column.name)

    def _data_positions(self) -> list[int]:
        """Positions of the columns that are neither empty nor a saved index."""
        top = self._grid.head[self._first - 1]
        rows = self._grid.head[self._first :]
        filled = {at for row in rows for at, cell in enumerate(row) if cell.strip()}
        # pandas leaves the name of its index blank in the row of names.
        if self._has_header or (headers.is_numbered(top) and not top[0].strip()):
            filled.discard(0)
        named = set(self.columns)
        return [
            at for at, name in enumerate(self.header) if (name in named if name else at in filled)
        ]

    def _locate(self, columns: Sequence[Column], by_order: bool) -> dict[Column, int]:
        places = zip(columns, map(self._position, columns), strict=True)
        found = {column: at for column, at in places if at is not None}
        required = [column for column in columns if not column.optional]
        missing = [column for column in required if column not in found]
        if not missing:
            return found
        free = [at for at in self._data_positions() if at not in found.values()]
        if by_order and not self._has_header and len(free) == len(missing):
            self.notes.append(f"{self.name}: took the columns in order as {_names(missing)}.")
            return found | dict(zip(missing, free, strict=True))
        present = f"It has {counted(len(self._data_positions()), 'column')} and no header"
        placeholder = "NUMBER"
        if self._has_header:
            present = f"Its columns are {listing(self.columns, 30)}"
            placeholder = "HEADER"
        remedy = argument("columns", {column.name: placeholder for column in missing})
        raise InputError(
            f"{self.name} has no column for {_names(missing)}. {present}; "
            f"it needs {_names(required)}. Say which is which, as in {remedy}."
        )

    def _load(
        self, positions: Mapping[Column, int]
    ) -> tuple[pl.DataFrame, cells.DecimalMark | None]:
        """The tidied cells of these columns with their `ROW`, and the table's decimal mark."""
        width = len(self.header)
        # A row of totals is labelled in its first cell, which may be in a column not asked for.
        label = next((at for at, name in enumerate(self.header) if name), 0)
        wanted = sorted({*positions.values(), label, width if self._grid.separator else label})
        written = dict(zip(wanted, self._grid.load(self._first, wanted), strict=True))
        height = len(written[label])
        if height > MAX_ROWS:
            raise InputError(f"{self.name} has more than the limit of {MAX_ROWS:,} rows.")
        start = 1 if self._grid.named else self._first + 1
        rows = pl.int_range(start, start + height, eager=True) if self._ids is None else self._ids
        if width in written and (spilled := cells.tidy(written[width])).count():
            raise self.error(
                rows.filter(spilled.is_not_null())[0],
                f"more cells than the table's {counted(width, 'column')}. "
                "Put quotes around any cell that holds the separator.",
            )
        clean = {
            column: written[at]
            for column, at in positions.items()
            if column.kind in _WORDED and written[at].dtype == pl.String and not column.remarks
        }
        if not (clean and height < _SHORT_TABLE and cells.are_tidy(list(clean.values()))):
            clean = {}
        tidied = {
            column.name: clean[column] if column in clean else _tidy(written[at], column)
            for column, at in positions.items()
        }
        found = pl.DataFrame(tidied | {ROW: rows})

        # Files joined end to end repeat their header. Two of its names are enough to tell.
        names = self._grid.head[self._first - 1]
        text = [column for column in positions if found[column.name].dtype == pl.String]
        skips = []
        if self._has_header and len(text) > 1:
            first, last = (
                found[text[at].name] == names[positions[text[at]]].strip() for at in (0, -1)
            )
            skips.append(first & last)
        # A row is empty only if the columns that were not asked for are blank too.
        if all(found[column.name].has_nulls() for column in positions if not column.keeps_na):
            others = self._grid.load(self._first, sorted({*wanted, *self._data_positions()[:20]}))
            is_blank = (cells.tidy(column).is_null() for column in others)
            skips.append(pl.select(pl.all_horizontal(is_blank)).to_series())
        is_text = any(column.kind == "text" and at == label for column, at in positions.items())
        if written[label].dtype == pl.String and not is_text and self._ids is None:
            skips.append(self._totals(written[label], rows))
        if any(map(pl.Series.any, skips)):
            found = found.remove(pl.any_horizontal(skips))

        numbers = [column for column in positions if column.kind == "number"]
        if all(found[column.name].dtype != pl.String for column in numbers):
            return found, None
        as_written = (written[positions[column]] for column in numbers)
        return found, cells.decimal_mark(as_written, self._grid.separator)

    def _totals(self, labels: pl.Series, rows: pl.Series) -> pl.Series:
        totals = labels.str.contains(_TOTALS).fill_null(False)
        # Where the column holds words, such as kinds of shot, "average" may well be one of them.
        totals &= totals.sum() <= len(labels) / 4
        if totals.any():
            self.notes.append(
                f"{self.name}: left out the totals in row {listing(rows.filter(totals))}."
            )
        return totals


def each_source(sources: Source | Iterable[Source]) -> list[Source]:
    """One source or several, as a list. A folder or a shell pattern stands for its files."""
    is_one = isinstance(sources, str) or hasattr(type(sources), "columns")
    given = sources if isinstance(sources, Iterable) and not is_one else [cast(Source, sources)]
    return [
        each
        for source in given
        for each in (files_at(source) if isinstance(source, str | os.PathLike) else [source])
    ]


def open_table(
    source: Source,
    known: Sequence[Column] = (),
    *,
    names: Sequence[str] | None = None,
    label: str | None = None,
    sheet: str | None = None,
    roles: Roles | None = None,
    ids: pl.Series | None = None,
) -> Table:
    """Open a file or frame, and find its header.

    Args:
        source: A path, or a polars or pandas frame.
        known: Columns that it may have. Their names tell the header from titles above it.
        names: Names for all of its columns, in order, in place of its own.
        label: What messages call it, if it is a frame.
        sheet: The sheet, if it is a workbook.
        roles: For any of the `known` columns, its header in this table, its number from 1, or
            `none` to leave it unread.
        ids: The rows' numbers in the database that they came from, which has no rows of totals.
    """
    table = replace(_open(source, known, label, sheet, roles or {}), _ids=ids)
    if names is not None:
        positions = table._data_positions()
        if len(names) != len(positions):
            raise InputError(
                f"{table.name} has {counted(len(positions), 'column')}, but "
                f"{counted(len(names), 'name')} were given: {listing(names)}."
            )
        table = table.renamed(dict(zip(positions, names, strict=True)))
    return _with_roles([table], known, roles or {})[0]


def open_tables(
    sources: Source | Iterable[Source],
    known: Sequence[Column],
    *,
    sheet: str | None = None,
    roles: Roles | None = None,
) -> list[Table]:
    """As `open_table` for `each_source`. A header in `roles` need be in only one of them."""
    tables = [_open(source, known, None, sheet, roles or {}) for source in each_source(sources)]
    return _with_roles(tables, known, roles or {})


def _open(
    source: Source,
    known: Sequence[Column],
    label: str | None,
    sheet: str | None,
    roles: Roles,
) -> Table:
    keys = {key for column in known for key in column.keys}
    keys |= {name_key(str(header)) for header in roles.values() if not str(header).isdecimal()}
    if isinstance(source, str | os.PathLike):
        name = str(source)
        with reading(name):
            grids = file_grids(Path(source), partial(headers.count_names, keys))
    else:
        with reading("The frame"):
            grids = [frame_grid(source)]
        name = label or grids[0].label
    grid = headers.choose_sheet(name, grids, keys, None if sheet is None else str(sheet))
    top, is_header = (0, True) if grid.named else headers.find_top(grid.head, keys)
    row = [cell.strip() for cell in grid.head[top]]
    if len(row) > MAX_COLUMNS:
        raise InputError(f"{name} has {len(row):,} columns; the limit is {MAX_COLUMNS:,}.")
    notes = [f"{name}: read the sheet {grid.sheet}."] if len(grids) > 1 and sheet is None else []
    titles = sum(headers.count_filled(row) > 0 for row in grid.head[:top])
    if titles:
        notes.append(f"{name}: skipped {counted(titles, 'line')} above the table.")
    has_names = is_header and not headers.is_numbered(row)
    header = row if has_names else [""] * len(row)
    return Table(name, header, notes, grid, top + is_header, has_names)


def _with_roles(tables: list[Table], known: Sequence[Column], roles: Roles) -> list[Table]:
    names: list[dict[int, str]] = [{} for _ in tables]
    unread = []
    for role, header in roles.items():
        meant = [column for column in known if name_key(role) in column.keys]
        if not meant:
            offered = listing(dict.fromkeys(column.name for column in known), 90)
            raise InputError(f"There is no role {role!r} for a column. The roles are {offered}.")
        name = min(meant, key=lambda column: column.keys.index(name_key(role))).name
        places = [_place_of(str(header), table) for table in tables]
        if header == "none":
            unread.append(name)
        elif set(places) == {None}:
            raise InputError(
                f"{tables[0].name} has no column {header!r} to be the {role}. "
                f"Its columns are {listing(tables[0].columns, 30) or 'not named'}."
            )
        for own, at in zip(names, places, strict=True):
            if at is not None and own.setdefault(at, name) != name:
                raise InputError(f"The column {header!r} cannot be both {own[at]} and {name}.")
    return [
        replace(table.renamed(own), _unread_roles=tuple(unread))
        for table, own in zip(tables, names, strict=True)
    ]


def _place_of(header: str, table: Table) -> int | None:
    at = table._position(Column(header))
    if at is None and header.isdecimal() and 0 < int(header[:9]) <= len(table.header):
        return int(header) - 1
    return at


def _tidy(written: pl.Series, column: Column) -> pl.Series:
    if column.kind not in _WORDED:
        written = cells.cast_if_plain(written)
    if column.remarks and written.dtype == pl.String:
        written = written.str.replace(rf"(?i)({column.remarks})\s*$", "")
    tidied = cells.tidy(written)
    if column.signed and tidied.dtype == pl.String:
        tidied = cells.unbracketed(tidied)
    if not (column.keeps_na and tidied.has_nulls() and written.dtype == pl.String):
        return tidied
    words = written.str.strip_chars()
    return tidied.fill_null(words.set(words == "" if column.verbatim else words != "NA", None))


def _ends_in_its_sum(numbers: pl.Series) -> bool:
    return abs(numbers.sum() / numbers[-1] - 2) < 1e-3 and numbers.n_unique() > 3


def _parse(found: pl.Series, column: Column, mark: cells.DecimalMark | None) -> pl.Series:
    typed = cells.parse(found, column.kind, mark).alias(column.name)
    if not column.words or typed.count() == found.count():
        return typed
    words = found.cast(pl.String).str.to_lowercase()
    meant = words.replace_strict(dict(column.words), default=None)
    return typed.zip_with(meant.is_null(), meant.cast(typed.dtype))


def _names(columns: Sequence[Column]) -> str:
    return ", ".join(column.name for column in columns)
