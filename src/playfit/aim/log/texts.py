"""Finding the columns that the user names, and looking at cells as the text that was written."""

from collections.abc import Collection
from dataclasses import replace

import polars as pl

from playfit.errors import InputError, listing
from playfit.io import cells
from playfit.io.tables import ROW, Column, Table


def find_header(table: Table, name: str) -> str:
    """The header that the user means by this name."""
    header = table.header_of(Column(name))
    if header is None:
        raise InputError(
            f"{table.name} has no column {name!r}. Its columns are {listing(table.columns, 30)}."
        )
    return header


def texts_of(
    table: Table, headers: Collection[str | None], rows: pl.Series | None = None
) -> dict[int, pl.Series]:
    """The columns with these headers, in these rows, by their positions in the table."""
    names = {at: f"playfit text {at}" for at, name in enumerate(table.header) if name in headers}
    if not names:
        return {}
    numbered = replace(table.renamed(names), notes=[])
    frame = numbered.read([Column(name, "text", blanks=True) for name in names.values()])
    if rows is not None:
        frame = rows.to_frame().join(frame, ROW, "left", maintain_order="left")
    return {at: frame[name] for at, name in names.items()}


def equals(text: pl.Series, typed: str) -> pl.Series:
    """Which cells hold the value that the user typed, however each is spelled. Blanks stay."""
    is_same = text.str.to_lowercase() == typed.lower()
    for kind in ("flag", "number"):  # 0 is also FALSE, and 0.0
        meaning = cells.parse(pl.Series([typed]), kind, None)[0]
        if meaning is not None:
            is_same |= cells.parse(text, kind, None).eq_missing(meaning)
    return is_same
