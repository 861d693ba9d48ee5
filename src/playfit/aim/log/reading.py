"""Reading a shot log from a file, a frame or a SQLite database."""

import sqlite3
import warnings
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from playfit.aim.log import schema
from playfit.aim.log.columns import read_log
from playfit.aim.log.layout import HOOPS, LogLayout, as_names, choose_variables, without
from playfit.aim.log.outcomes import ALL_MAKES
from playfit.aim.log.parts import Part, missing_from, read_parts
from playfit.aim.log.shots import BLANK, UNDIRECTED, UNSCORED, ShotLog
from playfit.aim.log.sqlite import open_database
from playfit.aim.log.texts import find_header
from playfit.arrays import Floats
from playfit.errors import InputError, PlayfitWarning, argument, listing
from playfit.io.tables import Roles, Source, name_key, open_table

LogSource = Source | sqlite3.Connection
Headers = Sequence[str] | Roles
"""Names for all the columns in order, or the header for any of our names."""

# The headers of AdvantageScope's and DataLogTool's other layout.
_LIST_EXPORTS = ({"timestamp", "key", "value"}, {"timestamp", "name", "value"})


class _Arrays(NamedTuple):
    X: Floats
    y: Floats


class Makes(_Arrays):
    """Training data for a predictor, which unpacks as `X, y`.

    Attributes:
        log: The same shots, with their `rows` and what was `left_out`.
    """

    log: ShotLog

    @property
    def notes(self) -> tuple[str, ...]:
        """What was assumed in reading the log, and what was left out."""
        return (*self.log.notes, self.log.summary("make"))

    def __repr__(self) -> str:
        return f"<Makes X, y of {self.log.summary('make')}>"


def fetch_makes(
    source: LogSource,
    direction: str | None = None,
    *,
    inputs: Sequence[str] | None = None,
    target: str | None = None,
    table: str | None = None,
    columns: Headers | None = None,
    sheet: str | None = None,
    outcome: str | None = None,
    shot: str | None = None,
) -> Makes:
    """The clean, unclamped makes of a log as `X, y`, oldest first.

    `direction` is needed if there are makes in more than one. The rest is as in `read_shots`.
    An assumption, or a row lost to a blank, gives a `PlayfitWarning`.
    """
    log = read_shots(
        source,
        inputs=inputs,
        target=target,
        table=table,
        columns=columns,
        sheet=sheet,
        outcome=outcome,
        shot=shot,
    )
    if len(log.targets) > 1:
        raise InputError(
            f"{log.name} has the targets {listing(log.targets)}. "
            f"Choose one, as in {argument('target', log.target)}."
        )
    log = (log if direction is None else log.facing(direction)).clean_makes()
    cautions = [note for note in log.notes if not note.endswith(ALL_MAKES)]
    if {BLANK, UNSCORED, UNDIRECTED} & log.left_out.keys():
        cautions.append(log.summary("make"))
    for caution in cautions:
        warnings.warn(caution, PlayfitWarning, stacklevel=2)
    makes = Makes(log.X.copy(), log.y.copy())
    makes.log = log
    return makes


def read_shots(
    source: LogSource,
    *,
    inputs: Sequence[str] | None = None,
    target: str | Sequence[str] | None = None,
    controls: Sequence[str] | None = (),
    table: str | None = None,
    columns: Headers | None = None,
    sheet: str | None = None,
    outcome: str | None = None,
    miss: str | Sequence[str] | None = None,
    score: str | None = None,
    shot: str | None = None,
) -> ShotLog:
    """Makes and misses from a log, which is never changed.

    A name that is not given is the one that the log's Aimer had, or else the hoops bot's.

    Args:
        source: A path, an open SQLite connection, or a polars or pandas frame.
        inputs: The columns that describe the situation.
        target: The column to predict, or several. It defaults to the log's own, or to `controls`.
        controls: The columns that the bot chooses, with or without the target. The others may be
            missing or partly blank. None takes those that the log is known to have.
        table: The table, in a SQLite log.
        columns: Names for all the columns in order, or the header for any of our names.
        sheet: The sheet, in a workbook.
        outcome: The column that says which shots went in; "HEADER=VALUE" if a make is that value;
            or "none" if every row is a make.
        miss: The column that says how each shot missed, or two.
        score: The column that says how close each shot came, where higher is closer.
        shot: In a log with a row for each tick, the column that marks a shot; "HEADER=VALUE" if a
            shot is marked by that value; or "row" if every row is a shot after all.
    """
    roles = columns if isinstance(columns, Mapping) else {}
    in_order = None if isinstance(columns, Mapping | None) else as_names(columns)

    def layout_given(usual: LogLayout) -> LogLayout:
        return LogLayout(
            *choose_variables(usual, inputs, target, controls),
            table=table or usual.table,
            outcome=outcome or usual.outcome,
            miss=usual.miss if miss is None else as_names(miss),
            score=score or usual.score,
            shot=shot,
            categorical=usual.categorical,
            options=usual.options,
            roles=roles,
        )

    with open_database(source) as stored:
        if stored is None:
            assert not isinstance(source, sqlite3.Connection)
            usual = HOOPS
            layout = layout_given(usual)
            file = open_table(source, layout.columns, names=in_order, sheet=sheet, roles=roles)
            parts = [Part(file, layout)]
        elif in_order:
            raise InputError(
                f"{stored.name} names its own columns. Leave {argument('columns')} out."
            )
        else:
            with schema.reading_as_current(stored) as database:
                usual = schema.remembered_layout(database, table)
                layout = layout_given(usual)
                parts = read_parts(database, layout)
    _require_columns(parts, layout)
    if parts[0].is_own:
        # playfit's table lacks the columns that its Aimer named, but any other name is a typo.
        for header in without(layout.results.values(), usual.results.values()):
            find_header(parts[0].table, header)
    log = read_log(parts[0].table.name, layout, parts)
    return log.keep(log.scored | log.measured, UNSCORED)


def _require_columns(parts: Sequence[Part], layout: LogLayout) -> None:
    table = parts[0].table
    missing = missing_from(parts, layout.inputs + layout.targets)
    if not table.columns:
        raise InputError(
            f"{table.name} has no header. Name its columns in order with {argument('columns')}, "
            f"which must include {listing(missing)}."
        )
    if missing and set(map(name_key, table.columns)) in _LIST_EXPORTS:
        raise InputError(
            f"{table.name} has a row for each value. Export it as a table instead, with a column "
            "for each field."
        )
    if missing:
        raise InputError(
            f"{table.name} has no column for {listing(missing)}. Its columns are "
            f"{listing(table.columns, 30)}. Name yours with {argument('inputs')} and "
            f"{argument('target')}, or say which is which, as in "
            f"{argument('columns', {missing[0]: 'HEADER'})}."
        )
