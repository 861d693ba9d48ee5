"""Reading the situations to predict for, as typed or from a table."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl

from playfit.aim.log.columns import FLAG_WORDS
from playfit.aim.log.shots import Levels, level_key
from playfit.arrays import Floats
from playfit.errors import InputError, argument, counted, listing
from playfit.io import cells
from playfit.io.tables import Column, Source, name_key, open_table


def parse_query(
    pairs: Sequence[str], inputs: Sequence[str], levels: Levels | None = None
) -> Floats:
    """One query, from a `name=value` for each input in any order. `levels` is as in `ShotLog`."""
    levels = levels or {}
    typed = {name_key(name): value for name, _, value in (pair.rpartition("=") for pair in pairs)}
    if len(pairs) != len(inputs) or set(typed) != set(map(name_key, inputs)):
        example = argument("at", {name: "NAME" if name in levels else "NUMBER" for name in inputs})
        needed = f"{counted(len(inputs), 'input')}, as in {example}" if inputs else "no inputs"
        raise InputError(f"A query needs {needed}, not {listing(pairs)}.")
    query = [_number(typed[name_key(name)], name, levels) for name in inputs]
    return np.array([query], float)


def read_queries(
    source: Source, inputs: Sequence[str], notes: list[str], levels: Levels | None = None
) -> Floats:
    """A table of queries; without a header, just the inputs in order. Appends to `notes`."""
    levels = levels or {}
    columns = [
        Column(name, "text", verbatim=True) if name in levels else Column(name, words=FLAG_WORDS)
        for name in inputs
    ]
    table = open_table(source, columns)
    rows = table.read(columns, by_order=True)
    if rows.is_empty():
        raise InputError(f"{table.name} has no queries. Give a row for each.")
    notes += table.notes
    for name in levels.keys() & inputs:
        numbers = cells.mapped(rows[name], partial(_number, name=name, levels=levels), pl.Float64)
        rows = rows.with_columns(numbers)
    return rows.select(inputs).to_numpy(order="c", writable=True)


def _number(typed: str, name: str, levels: Levels) -> float:
    """The number that this value of an input stands for."""
    if name in levels:
        keys = list(map(level_key, levels[name]))
        if level_key(typed) not in keys:
            raise InputError(
                f"The log has no shot whose {name} is {typed!r:.60}. "
                f"It has {listing(levels[name])}."
            )
        return keys.index(level_key(typed))
    text = cells.tidy(pl.Series([typed]))
    parsed = cells.parse(text, "number", cells.decimal_mark([text]))[0]
    number = dict(FLAG_WORDS).get(level_key(typed), parsed)
    if number is None:
        given = argument("at", {name: typed})
        raise InputError(f"{given} needs a finite number, such as 450 or 450.5.")
    return float(number)
