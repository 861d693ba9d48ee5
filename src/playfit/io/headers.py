"""Finding a table among a workbook's sheets, and its header among the titles above it."""

import re
from collections.abc import Set
from functools import lru_cache

from playfit.errors import InputError, argument, listing
from playfit.io.cells import looks_numeric
from playfit.io.formats import MAX_COLUMNS, Grid


@lru_cache(MAX_COLUMNS)
def name_key(name: str) -> str:
    """What all spellings of a column's name have in common."""
    return re.sub(r"[\W_]", "", name.casefold())


def count_names(keys: Set[str], row: list[str]) -> int:
    """How many of these names the row holds."""
    return len((keys & set(map(name_key, row))) - {""})


def count_filled(row: list[str]) -> int:
    return sum(map(bool, map(str.strip, row)))


def choose_sheet(name: str, grids: list[Grid], keys: Set[str], sheet: str | None) -> Grid:
    """The sheet that the user named, or the only one that could be the table."""
    if sheet is not None and any(grid.sheet for grid in grids):
        named = [grid for grid in grids if grid.sheet.strip().lower() == sheet.strip().lower()]
        if not named:
            sheets = listing(grid.sheet for grid in grids)
            raise InputError(f"{name} has no sheet called {sheet!r}. It has {sheets}.")
        grids = named
    grids = [grid for grid in grids if any(map(count_filled, grid.head))]
    if not grids:
        raise InputError(f"{name} is empty. Give a table with a row for each record.")
    if len(grids) > 1:
        tables = [grid for grid in grids if sum(count_filled(row) > 1 for row in grid.head) > 1]
        grids = [grid for grid in tables if _could_be_read(grid, keys)] or tables or grids
    if len(grids) > 1:
        raise InputError(
            f"{name} has several sheets that could be the table: "
            f"{listing(grid.sheet for grid in grids)}. "
            f"Choose one, as in {argument('sheet', grids[-1].sheet)}."
        )
    return grids[0]


def find_top(head: list[list[str]], keys: Set[str]) -> tuple[int, bool]:
    """The table's first row, and whether that row is a header.

    The header is the row with the most known names. Failing that, it is the last full row of words
    above the first row of data.
    """
    filled = [count_filled(row) for row in head]
    widths = sorted(filter(None, filled))
    usual = widths[len(widths) // 2]
    known_names = []
    rows_of_words = []
    first_data = None
    for at, row in enumerate(head):
        known_names.append(count_names(keys, row))
        if 2 * filled[at] <= usual or known_names[at] > 1:
            continue
        # A title may hold one number, as in "Drives, NFL, 2016". From a row with two, all is data.
        numbers = _count_numbers(row)
        if first_data is None and numbers >= (1 if filled[at] >= usual else 2):
            first_data = at
        elif first_data is None:
            rows_of_words.append(at)
        if numbers > 1:
            known_names.pop()
            break
    if known_names and max(known_names) >= min(2, usual):
        return known_names.index(max(known_names)), True
    if first_data is None:
        return rows_of_words[0], True
    return (rows_of_words[-1], True) if rows_of_words else (first_data, False)


def is_numbered(row: list[str]) -> bool:
    """Whether the row is 0, 1, 2, ..., as pandas heads columns that have no names."""
    filled = [cell.strip() for cell in row if cell.strip()]
    return len(filled) > 3 and filled == [str(at) for at in range(len(filled))]


def _could_be_read(grid: Grid, keys: Set[str]) -> bool:
    """Whether it has names that we know, or is rows of numbers with no names at all."""
    top, is_header = find_top(grid.head, keys)
    if is_header:
        return count_names(keys, grid.head[top]) > 1
    return sum(_count_numbers(row) > 1 for row in grid.head) > 1


def _count_numbers(row: list[str]) -> int:
    return 0 if is_numbered(row) else sum(map(looks_numeric, row))
