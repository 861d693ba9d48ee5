"""Robots' logs, which have a row for each tick of the control loop and not for each shot.

AdvantageScope's tables repeat every field's latest value in each row. DataLogTool's have a row for
each update, with the other fields blank. In both, a value holds until it is next written.
"""

import numpy as np
import polars as pl

from playfit.aim.log.layout import (
    CLEAN,
    EVERY_ROW,
    MADE,
    MARK,
    MEASURES,
    OUTCOME,
    LogLayout,
    header_and_value,
)
from playfit.aim.log.texts import equals, find_header, texts_of
from playfit.errors import InputError, argument, counted
from playfit.io import cells
from playfit.io.tables import ROW, Column, Table

_TIME_HEADERS = tuple(
    f"{word} {unit}" for word in ("timestamp", "time", "t") for unit in ("", "s", "ms", "us")
)
TIME = Column("playfit_time", aliases=_TIME_HEADERS, lenient=True)

_FEWEST_TICKS = 50
_FEWEST_CHANGES = 8  # real makes and misses take turns this often in under 1% of logs
# From one tick to the next, a value moves a small part of its sd. Unrelated shots move 0.95 of it.
_LARGEST_STEP_IN_SDS = 0.25
_SHORTEST_RELOAD_SECONDS = 0.25  # between unmarked rows that can be trusted to be shots


def one_row_a_shot(
    table: Table, layout: LogLayout, written: pl.DataFrame, variables: list[str]
) -> pl.DataFrame:
    """The shots in a table that may have a row for each tick.

    `written` holds its cells under our names, and `variables` are those of the inputs and controls.
    """
    has_marker = MARK in layout.results
    if written.is_empty() or not (has_marker or table.has(TIME)):
        return written
    times = _times(table, written[ROW])
    ticks = times.rle_id()  # rows of one time are one tick
    states = written.select(variables).fill_null(strategy="forward")
    # Both tools head a column with its path, such as NT:/Shooter/Rpm.
    headers = filter(None, map(table.header_of, layout.columns))
    is_export = any(header.startswith(("/", "NT:")) for header in headers)
    if has_marker:
        marks = _marked_rows(table, layout, written[MARK], times, states)
    elif is_export:
        marks = _rows_written_together(table, written.select(*variables, MADE.name), times, states)
    elif _look_like_ticks(times, states):
        raise _unmarked(table)
    else:
        return written
    shots = _shots_at(ticks[marks].unique().sort(), ticks, written)
    found = counted(len(shots), "shot")
    table.notes.append(f"{table.name} has {found} in its {counted(len(written), 'row')}.")
    return shots


def _rows_written_together(
    table: Table, fields: pl.DataFrame, times: pl.Series, states: pl.DataFrame
) -> pl.Series:
    """The shots of an export with no marker. All its fields must be written once for each shot."""
    ticks = times.rle_id()
    filled = [field.is_not_null() for field in fields if field.count()]
    ticks_of_fields = {frozenset(ticks.filter(is_written)) for is_written in filled}
    if len(ticks_of_fields) != 1:
        raise _unmarked(table)
    marks = (ticks.is_in(*ticks_of_fields) & ticks.is_last_distinct()).arg_true()
    is_repeated = states[marks].hash_rows().rle_id().is_duplicated().any()
    is_quick = len(marks) > 1 and np.median(np.diff(times[marks])) < _SHORTEST_RELOAD_SECONDS
    if is_repeated or is_quick or _look_like_ticks(times[marks], states[marks]):
        raise _unmarked(table)
    return marks


def _unmarked(table: Table) -> InputError:
    return InputError(
        f"{table.name} seems to have a row for each tick of a robot, not for each shot. Name the "
        f"column that marks a shot, as in {argument('shot', 'HEADER')}: a flag that turns true, a "
        "count that goes up, or a value that is written as each shot is fired. If every row is a "
        f"shot, give {argument('shot', EVERY_ROW)}."
    )


def _times(table: Table, rows: pl.Series) -> pl.Series:
    """Each row's time, in any unit. Without numbers for those, the rows' places serve."""
    for text in texts_of(table, [table.header_of(TIME)], rows).values():
        times = text.str.replace(",", ".").cast(pl.Float64, strict=False).forward_fill()
        if not times.has_nulls():
            return times
    return pl.int_range(len(rows), eager=True)


def _look_like_ticks(times: pl.Series, states: pl.DataFrame) -> bool:
    """Whether rows come at a steady beat, and each is nearly the same as the one before."""
    steps = np.diff(times)
    steps = steps[steps > 0]
    if len(steps) < _FEWEST_TICKS:
        return False
    low, high = np.quantile(steps, [0.25, 0.75])
    is_steady = high < 1.5 * low
    values = pl.col(pl.Float64)
    is_rough = values.diff().abs().median() > _LARGEST_STEP_IN_SDS * values.std()
    return bool(is_steady) and not any(map(any, states.select(is_rough)))


def _marked_rows(
    table: Table, layout: LogLayout, marker: pl.Series, times: pl.Series, states: pl.DataFrame
) -> pl.Series:
    """The rows at which a flag turns true or a count goes up, or else an event is written."""
    name, marking_value = header_and_value(layout.shot)
    header = find_header(table, name)
    subject = f"{table.name}: {header}"
    rows = marker.is_not_null().arg_true()
    text = marker.drop_nulls()
    flags = equals(text, marking_value) if marking_value else cells.parse(text, "flag", None)
    is_count = flags.has_nulls()
    level = cells.parse(text, "number", None) if is_count else flags.cast(pl.Float64)

    outcome = Column(layout.results[OUTCOME]) if OUTCOME in layout.results else MADE
    is_event = header == table.header_of(outcome) or (not is_count and flags.all())
    if is_event:
        is_in_every_row = set(np.diff(rows)) == {1}
        is_only_changes = len(text) >= _FEWEST_CHANGES and (text != text.shift()).all()
        if is_in_every_row or is_only_changes or _look_like_ticks(times[rows], states[rows]):
            raise InputError(
                f"{subject} keeps its value from one tick to the next, so two shots in a row would "
                "look like one. Log a flag that turns true at each shot, or a count of shots, and "
                f"name it with {argument('shot')}."
            )
    elif level.has_nulls():
        example = argument("shot", f"{header}={text.filter(level.is_null())[0]}")
        raise InputError(
            f"{subject} is neither a flag nor a count. Say which of its values marks a shot, as in "
            f"{example}."
        )
    else:
        # A count that is already above zero when the log starts is of earlier shots.
        before = level.shift(fill_value=level[0] if is_count else 0)
        rows = rows.filter(level > before)
    if rows.is_empty():
        raise InputError(f"{subject} marks no shot. Name another column.")
    return rows


def _shots_at(marked: pl.Series, ticks: pl.Series, written: pl.DataFrame) -> pl.DataFrame:
    """Each shot has the values current at its mark, and the result written before the next mark."""
    starts = np.searchsorted(ticks, marked)
    fired = np.searchsorted(ticks, marked, side="right") - 1
    landed = np.append(starts[1:], len(ticks)) - 1
    held = written.fill_null(strategy="forward")
    shots = held[fired].with_columns(held[landed].select(*MEASURES, CLEAN.name))

    outcomes = written[MADE.name].cast(pl.Float64)
    latest = outcomes.forward_fill().to_numpy()
    made = latest[landed]
    # A sensor may show a make only for a moment.
    turned_true = np.diff(np.nan_to_num(latest), prepend=0) > 0
    made[np.logical_or.reduceat(turned_true, starts)] = 1
    # A logger that writes only changes says "the same again" by writing nothing. With any other
    # logger, and at the end of the log, nothing means that the outcome is not known.
    is_unwritten = ~np.logical_or.reduceat(outcomes.is_not_null().to_numpy(), starts)
    changes = np.diff(outcomes.drop_nulls())
    writes_only_changes = len(changes) and changes.all()
    if writes_only_changes:
        is_unwritten[:-1] = False
    made[is_unwritten] = np.nan
    return shots.with_columns(made=made)
