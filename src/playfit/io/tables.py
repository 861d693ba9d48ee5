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

ROW = "_row"
"""The column of `Table.read` that holds each row's number, as an editor would show it."""

_TOTALS = r"(?i)^\W*((grand|sub)\W?)?(totals?|sums?|summe|gesamt|average|avg|mean)\W*$"


class Frame(Protocol):
    """A polars or pandas frame."""

    @property
    def columns(self) -> Any: ...


Source = str | os.PathLike[str] | Frame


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
        lenient: Whether we can do without it. A cell that cannot be read is then null, with a note,
            and of two columns with its name the first is read.
        verbatim: Whether words such as "none" and "NA" are text here, and not blanks.
    """

    name: str
    kind: cells.Kind = "number"
    _: KW_ONLY
    aliases: tuple[str, ...] = ()
    optional: bool = False
    blanks: bool = False
    words: tuple[tuple[str, float], ...] = ()
    lenient: bool = False
    verbatim: bool = False

    def __post_init__(self) -> None:
        if re.fullmatch(r"\*|\^.*\$", self.name):  # polars would take it for a pattern
            raise InputError(f"A column cannot be called {self.name!r}. Give it another name.")

    @cached_property
    def keys(self) -> list[str]:
        return [name_key(name) for name in (self.name, *self.aliases)]


@dataclass(frozen=True)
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
    _grid: Grid = field(repr=False)
    _first: int
    _has_header: bool
    notes: list[str]
    fallbacks: Mapping[str, int | None] = field(default_factory=dict)
    _ids: pl.Series | None = field(default=None, repr=False)
    _unread_roles: tuple[str, ...] = ()

    @property
    def columns(self) -> list[str]:
        """The named columns, without a pandas index."""
        return [self.header[at] for at in self._data_positions() if self.header[at]]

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
            rows, found = self._load(positions)
            numbers = [found[at] for column, at in positions.items() if column.kind == "number"]
            mark = cells.decimal_mark(numbers, self._grid.separator)
            typed = [_parse(found[at], column, mark) for column, at in positions.items()]
        frame = pl.DataFrame([*typed, rows])
        errors = []
        for (column, at), values in zip(positions.items(), typed, strict=True):
            if values.null_count() == (found[at].null_count() if column.blanks else 0):
                continue
            is_bad = values.is_null() & (found[at].is_not_null() | (not column.blanks))
            bad = rows.filter(is_bad)
            where = f"column {self.header[at] or at + 1!r}"
            others = f" ({counted(len(bad) - 1, 'more row')} like it)" if len(bad) > 1 else ""
            problem, remedy = cells.explain(found[at].filter(is_bad)[0], column.kind)
            error = self.error(bad[0], f"{where} {problem}{others}. {remedy}")
            if column.lenient:
                self.notes.append(f"{self.name}: {where} {problem}{others}. Went without.")
            elif on_typo and len(bad) < len(rows) / 100:
                in_bad_row = pl.col(ROW).is_in(bad.implode())
                on_typo(error, frame.filter(in_bad_row))
                frame = frame.remove(in_bad_row)
            else:
                errors.append(str(error))
        if errors:
            raise InputError("\n".join(errors))
        if self._ids is None:
            self._refuse_sums([each for each in typed if each.dtype.is_float()], rows)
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

    @property
    def _has_index(self) -> bool:
        """pandas leaves the name of its index blank in the row of names."""
        top = self._grid.head[self._first - 1]
        return self._has_header or (headers.is_numbered(top) and not top[0].strip())

    def _data_positions(self) -> list[int]:
        """Positions of the columns that are neither empty nor a saved index."""
        rows = self._grid.head[self._first :]

        def holds_data(at: int, name: str) -> bool:
            if not name:
                filled = any(row[at].strip() for row in rows if at < len(row))
                return (filled or self._grid.named) and not (at == 0 and self._has_index)
            return not re.fullmatch(r"unnamed\d+|indexlevel\d+|index", name_key(name))

        return [at for at, name in enumerate(self.header) if holds_data(at, name)]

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
        if self._has_header:
            present = f"Its columns are {listing(self.columns, 30)}"
        else:
            present = f"It has {counted(len(self._data_positions()), 'column')} and no header"
        placeholder = "HEADER" if self._has_header else "NUMBER"
        remedy = argument("columns", {column.name: placeholder for column in missing})
        raise InputError(
            f"{self.name} has no column for {_names(missing)}. {present}; "
            f"it needs {_names(required)}. Say which is which, as in {remedy}."
        )

    def _load(self, positions: Mapping[Column, int]) -> tuple[pl.Series, dict[int, pl.Series]]:
        """The rows' numbers, and the tidied cells at each position."""
        width = len(self.header)
        used = sorted(set(positions.values()))
        texts = {at for column, at in positions.items() if column.kind == "text"}
        # A row of totals is labelled in its first cell, which may be in a column not asked for.
        label = next((at for at, name in enumerate(self.header) if name), 0)
        wanted = sorted({*used, label, *([width] if self._grid.separator else [])})
        written = dict(zip(wanted, self._grid.load(self._first, wanted), strict=True))
        height = len(written[label])
        if height > MAX_ROWS:
            raise InputError(f"{self.name} has more than the limit of {MAX_ROWS:,} rows.")
        start = 1 if self._grid.named else self._first + 1
        rows = pl.int_range(start, start + height, eager=True) if self._ids is None else self._ids
        rows = rows.alias(ROW)
        if width in written and cells.tidy(written[width]).count():
            raise self.error(
                rows.filter(cells.tidy(written[width]).is_not_null())[0],
                f"more cells than the table's {counted(width, 'column')}. "
                "Put quotes around any cell that holds the separator.",
            )
        found = {at: cells.tidy(written[at]) for at in used}
        skip = self._empty_rows(found) | self._repeated_headers(found)
        if label not in texts and self._ids is None:
            skip = skip | self._totals(written[label], rows)
        for column, at in positions.items():
            is_needed_name = column.kind == "text" and not (column.blanks or column.optional)
            if (column.verbatim or is_needed_name) and written[at].dtype == pl.String:
                found[at] = _with_blank_words_kept(found[at], written[at], column.verbatim)
        if isinstance(skip, pl.Series) and skip.any():
            return rows.filter(~skip), {at: column.filter(~skip) for at, column in found.items()}
        return rows, found

    def _empty_rows(self, found: Mapping[int, pl.Series]) -> pl.Series | bool:
        """A row is empty only if the columns that were not asked for are blank too."""
        if not all(column.has_nulls() for column in found.values()):
            return False
        columns = self._grid.load(self._first, sorted({*found, *self._data_positions()[:20]}))
        return pl.select(pl.all_horizontal(cells.tidy(each).is_null() for each in columns))[:, 0]

    def _repeated_headers(self, found: Mapping[int, pl.Series]) -> pl.Series | bool:
        """Files joined end to end repeat their header. Two of its names are enough to tell."""
        names = self._grid.head[self._first - 1]
        texts = [at for at in found if found[at].dtype == pl.String and self.header[at]]
        if not self._has_header or len(texts) < 2:
            return False
        first, last = (found[at].eq_missing(names[at].strip()) for at in (texts[0], texts[-1]))
        return first & last

    def _totals(self, labels: pl.Series, rows: pl.Series) -> pl.Series | bool:
        if labels.dtype != pl.String or not labels.unique().str.contains(_TOTALS).any():
            return False
        totals = labels.str.contains(_TOTALS).fill_null(False)
        # Where the column holds words, such as kinds of shot, "average" may well be one of them.
        if totals.sum() > len(labels) / 4:
            return False
        self.notes.append(
            f"{self.name}: left out the totals in row {listing(rows.filter(totals))}."
        )
        return totals

    def _refuse_sums(self, numbers: list[pl.Series], rows: pl.Series) -> None:
        """A spreadsheet's totals need no label: they show by adding up, in every column."""
        summed = [column for column in numbers if len(column) > 4 and column[-1]]
        if len(summed) > 1 and all(
            abs(column.sum() / column[-1] - 2) < 1e-3 and column.n_unique() > 3 for column in summed
        ):
            raise self.error(rows[-1], "its numbers are the totals of the rows above. Remove it.")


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
    roles: Mapping[str, str] | None = None,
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
    roles: Mapping[str, str] | None = None,
) -> list[Table]:
    """As `open_table` for `each_source`. A header in `roles` need be in only one of them."""
    tables = [_open(source, known, None, sheet, roles or {}) for source in each_source(sources)]
    return _with_roles(tables, known, roles or {})


def _open(
    source: Source,
    known: Sequence[Column],
    label: str | None,
    sheet: str | None,
    roles: Mapping[str, str],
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
    return Table(
        name, row if has_names else [""] * len(row), grid, top + is_header, has_names, notes
    )


def _with_roles(
    tables: list[Table], known: Sequence[Column], roles: Mapping[str, str]
) -> list[Table]:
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


def _with_blank_words_kept(tidied: pl.Series, written: pl.Series, every_word: bool) -> pl.Series:
    """Put back the words that `tidy` took for blanks: all of them, or only NA, which is a name."""
    if not tidied.has_nulls():
        return tidied
    words = written.str.strip_chars()
    return tidied.fill_null(words.set(words == "" if every_word else words != "NA", None))


def _parse(found: pl.Series, column: Column, mark: cells.DecimalMark | None) -> pl.Series:
    typed = cells.parse(found, column.kind, mark).alias(column.name)
    if not column.words or typed.count() == found.count():
        return typed
    words = found.cast(pl.String).str.to_lowercase()
    meant = words.replace_strict(dict(column.words), default=None)
    return typed.zip_with(meant.is_null(), meant.cast(typed.dtype))


def _names(columns: Sequence[Column]) -> str:
    return ", ".join(column.name for column in columns)
