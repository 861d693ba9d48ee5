"""From a log's tables to a `ShotLog`: its variables, outcomes, misses and scores."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from playfit.aim.log import outcomes, ticks
from playfit.aim.log.layout import (
    CLEAN,
    EVERY_ROW,
    MADE,
    MARK,
    MEASURES,
    MISSES,
    NO_OUTCOME,
    OUTCOME,
    RULE_COLUMNS,
    LogLayout,
    header_and_value,
    without,
)
from playfit.aim.log.misses import MISS_CODES, OUTCOME_WORDS, decode_misses
from playfit.aim.log.parts import ORDER, Part
from playfit.aim.log.shots import ShotLog, level_key, rule_values
from playfit.aim.log.texts import find_header, texts_of
from playfit.aim.predictors.base import MAX_MAGNITUDE
from playfit.errors import InputError, listing
from playfit.io import cells
from playfit.io.tables import ROW, Column, Table

FLAG_WORDS = (("true", 1.0), ("yes", 1.0), ("false", 0.0), ("no", 0.0))

_CODES = list(MISS_CODES.values())
_MISS_WORDS = tuple((MISS_CODES | dict.fromkeys(OUTCOME_WORDS, np.nan)).items())


def read_log(name: str, layout: LogLayout, parts: Sequence[Part]) -> ShotLog:
    """The shots of all these parts, in the order that they were fired."""
    frame = _joined_rows(layout, parts)
    notes = list(dict.fromkeys(note for part in parts for note in part.table.notes))
    absent = [control for control in layout.controls if not frame[_own_name(control)].count()]
    if absent and not layout.is_hoops:  # the hoops bot's speed is in its later logs only
        notes.append(f"{name} has no values for the control {listing(absent)}.")
    layout = replace(layout, controls=without(layout.controls, absent))
    points = np.empty((frame.height, len(layout.variables)))
    levels = {}
    for at, variable in enumerate(layout.variables):
        column = frame[_own_name(variable)]
        if column.dtype == pl.String and column.count():
            keys = cells.mapped(column, level_key)
            first_spellings = column.filter(keys.is_first_distinct()).drop_nulls()
            levels[variable] = tuple(sorted(first_spellings, key=level_key))
            column = keys.rank("dense") - 1
        points[:, at] = column.to_numpy()
    measures = np.column_stack([frame[name].cast(pl.Float64) for name in MEASURES])
    return ShotLog.of(
        name,
        layout,
        [rule_values(rule, frame[rule.name]) for rule in RULE_COLUMNS],
        decode_misses(measures[:, :2]),
        rows=frame[ROW].cast(pl.Int64).to_numpy(),
        points=points,
        levels=levels,
        score=measures[:, 2],
        notes=tuple(notes),
    )


def _joined_rows(layout: LogLayout, parts: Sequence[Part]) -> pl.DataFrame:
    try:
        frames = [_shots_of(part, layout.categorical) for part in parts]
    except InputError:
        # Logs of numbers are the usual kind, so names are looked for only when numbers fail.
        named = tuple(variable for variable in layout.variables if _holds_names(parts, variable))
        frames = [_shots_of(part, layout.categorical + named) for part in parts]
    if len(frames) < 2:
        return frames[0] if frames else _with_every_column(pl.DataFrame(), layout)
    placed = [frame.join(part.order, ROW) for frame, part in zip(frames, parts, strict=True)]
    return pl.concat(placed, how="diagonal_relaxed").sort(ORDER, ROW)


def _own_name(variable: str) -> str:
    """Our name for a variable's column. The user's own name might also be a rule's."""
    return f"value of {variable.strip()}"


def _with_every_column(frame: pl.DataFrame, layout: LogLayout) -> pl.DataFrame:
    """Add a blank column for each variable, measure and rule that the frame lacks."""
    rules = [rule.name for rule in RULE_COLUMNS]
    names = [ROW, *map(_own_name, layout.variables), *MEASURES, *rules]
    blank = pl.Series().clear(frame.height)
    return pl.DataFrame(dict.fromkeys(names, blank) | frame.to_dict())


def _holds_names(parts: Sequence[Part], variable: str) -> bool:
    """Whether no cell is a number, and some cell has no digit, unlike "4 m" and "7 iron"."""
    values = pl.Series(dtype=pl.String)
    for part in parts:
        header = part.table.header_of(Column(variable.strip()))
        for text in texts_of(part.table, [header]).values():
            values.append(text.drop_nulls().unique())
    is_flag = values.str.to_lowercase().is_in(list(dict(FLAG_WORDS)))
    has_no_digit = ~values.str.contains(r"\d")
    return (has_no_digit & ~is_flag).any() and not any(map(cells.looks_numeric, values))


def _shots_of(part: Part, categorical: Sequence[str]) -> pl.DataFrame:
    """A row for each shot, under our names."""
    table = part.table
    layout = part.layout
    variables = [_variable_column(name, name in categorical) for name in layout.variables]
    # The user's outcome replaces `made`, except that playfit's rows fall back on it.
    reads_made = part.is_own or layout.outcome is None
    rules = [rule for rule in layout.rules if reads_made or rule.name != MADE.name]
    columns = [*variables, *rules, *_result_columns(table, layout)]
    our_names = {column.name: _own_name(column.name) for column in variables}
    frame = _read_cells(part, columns).rename(our_names, strict=False)

    has_outcome = not {OUTCOME, MADE.name, CLEAN.name}.isdisjoint(frame.columns)
    frame = _with_every_column(frame, layout)
    if layout.outcome is None and not has_outcome:
        if outcomes.is_named_like_outcome(layout.results.get(MARK, "")):
            columns = [column for column in columns if column.name != MARK]  # so ask about it
        outcomes.assume_all_makes(table, layout, [*columns, ticks.TIME], frame[ROW])
    elif layout.outcome is None and not part.is_own:
        outcomes.refuse_rivals(table, layout, frame[MADE.name].cast(pl.Boolean))
    if OUTCOME in layout.results:
        named = outcomes.named_outcomes(table, layout, frame[OUTCOME])
        frame = frame.with_columns(pl.coalesce(named, MADE.name).alias(MADE.name))
    if layout.shot != EVERY_ROW:
        frame = ticks.one_row_a_shot(table, layout, frame, list(our_names.values()))
    if not has_outcome or layout.outcome == NO_OUTCOME:
        # Every row is a make, unless it has a word such as "short".
        is_word_for_a_miss = pl.col(MISSES).cast(pl.Float64).is_in(_CODES)
        frame = frame.with_columns(made=~pl.any_horizontal(is_word_for_a_miss).fill_null(False))
    return frame


def _variable_column(name: str, holds_names: bool) -> Column:
    if holds_names:
        return Column(name.strip(), "text", optional=True, blanks=True, verbatim=True)
    return Column(name.strip(), optional=True, blanks=True, words=FLAG_WORDS)


def _result_columns(table: Table, layout: LogLayout) -> list[Column]:
    """The columns that the user named. They get our names, since one may have two uses."""
    _, value_of_a_make = header_and_value(layout.outcome)
    kinds: dict[str, cells.Kind] = {OUTCOME: "text" if value_of_a_make else "outcome", MARK: "text"}
    return [
        Column(
            name,
            kinds.get(name, "number"),
            aliases=(find_header(table, header),),
            blanks=True,
            words=_MISS_WORDS if name in MISSES else (),
        )
        for name, header in layout.results.items()
    ]


def _read_cells(part: Part, columns: Sequence[Column]) -> pl.DataFrame:
    table = part.table
    frame = table.read(columns)
    for column in filter(table.has, columns):
        values = frame[column.name]
        if column.kind == "number":
            numbers = values.to_numpy()
            is_huge = (np.abs(numbers) > MAX_MAGNITUDE) & ~np.isin(numbers, _CODES)
            if is_huge.any():
                problem = f"{table.header_of(column)} is past the limit of {MAX_MAGNITUDE:g}."
                raise table.error(frame[ROW].filter(is_huge)[0], f"{problem} Correct it.")
        elif column.verbatim and not part.is_own:
            # Other programs write a blank as NA or null, but "none" is a fair name for a spin.
            is_name = cells.tidy(values).is_not_null() | (values.str.to_lowercase() == "none")
            frame = frame.with_columns(values.set(~is_name, None))
    return frame
