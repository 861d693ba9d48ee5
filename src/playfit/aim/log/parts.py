"""A SQLite log as its two parts, the bot's rows and playfit's, with the order of firing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from playfit.aim.log import schema
from playfit.aim.log.layout import (
    CLAMPED,
    CLEAN,
    EVERY_ROW,
    MADE,
    MEASURES,
    MISSES,
    OUTCOME,
    SCORE,
    LogLayout,
    Names,
)
from playfit.aim.log.sqlite import Database, quoted
from playfit.io import cells
from playfit.io.tables import ROW, Column, Table, name_key, open_table

ORDER = "playfit_order"

_TIME_KEYS = ("firedat", "timestamp", "createdat", "ts")


@dataclass(frozen=True)
class Part:
    """A file's rows, or a database's rows that the bot wrote, or those that playfit did.

    Attributes:
        table: The rows, oldest first.
        layout: What to read from them.
        order: In a database, each row's id as `ROW`, and its place in the whole log as `ORDER`.
        is_own: Whether playfit wrote them.
    """

    table: Table
    layout: LogLayout
    order: pl.DataFrame = field(default_factory=pl.DataFrame)
    is_own: bool = False


def missing_from(parts: Sequence[Part], names: Iterable[str]) -> Names:
    """Those of these variables for which no part has a column."""
    return tuple(
        name for name in names if not any(part.table.has(Column(name.strip())) for part in parts)
    )


def read_parts(database: Database, layout: LogLayout) -> list[Part]:
    """The parts that have rows, or else one that is empty. Only the columns in use are fetched."""
    table = layout.table or schema.SHOTS
    own = schema.own_table(database, table)
    headers = list(layout.results.values())
    if layout.roles:  # which may give any column by its number
        headers += database.columns(table)
    keys = set(map(name_key, headers)).union(*(column.keys for column in layout.columns))
    parts = []
    if own != table and database.columns(table):
        parts.append(_bots_part(database, table, layout, keys))
    if database.columns(own):
        parts.append(_own_part(database, own, layout, keys))
    if not parts:
        raise database.no_such_table(table)
    return [part for part in parts if len(part.order)] or parts[-1:]


def _part(database: Database, frame: pl.DataFrame, layout: LogLayout, is_own: bool) -> Part:
    ids = frame.drop_in_place(ROW).cast(pl.Int64)
    order = pl.DataFrame([ids, frame.drop_in_place(ORDER)])
    table = open_table(frame, layout.columns, label=database.name, roles=layout.roles, ids=ids)
    return Part(table, layout, order, is_own)


def _own_part(database: Database, own: str, layout: LogLayout, keys: set[str]) -> Part:
    """playfit's rows, with their misses and scores. `keys` are those of the columns in use."""
    names = database.columns(own)
    by_key = {name_key(name): f"t.{quoted(name)}" for name in names}
    wanted = {name: f"t.{quoted(name)}" if name_key(name) in keys else None for name in names}
    wanted.pop(schema.AFTER, None)
    wanted[ROW] = "t.id"
    wanted[ORDER] = f"coalesce(t.{schema.AFTER}, -1)" if schema.AFTER in names else "-1"
    if CLEAN.name in names:  # version 1 let a DEFAULT fill it in, even for a miss
        wanted[CLEAN.name] = f"CASE WHEN t.made THEN t.{CLEAN.name} END"
    # What `record` was given overrules any column that the user names.
    named = {
        name: by_key[name_key(header)]
        for name, header in layout.results.items()
        if name_key(header) in by_key
    }
    for name, recorded in zip(MEASURES, schema.RECORDED, strict=True):
        wanted[name] = f"coalesce(r.{recorded}, {named.get(name, 'NULL')})"
    source = f"{quoted(own)} t LEFT JOIN playfit_records r ON r.shot_id = t.id ORDER BY t.id"
    frame = database.select(wanted, source)

    # Each shot comes just after the row that was then the bot's latest. A bot that empties its
    # table starts its rowids again, so the running minimum keeps our shots in their own order.
    after = pl.col(ORDER).cast(pl.Float64)
    is_copy = pl.col(ROW) == after + 1  # the migration put each copy in its original's place
    order = pl.when(is_copy).then(ROW).otherwise(after.cum_min(reverse=True) + 0.5)
    frame = _with_readable_flags(frame).with_columns(order.alias(ORDER))

    # The user names the columns of the bot's table, which this one usually lacks.
    has_named_outcome = named.get(OUTCOME) not in (None, by_key.get(MADE.name))
    layout = replace(
        layout,
        outcome=layout.outcome if has_named_outcome else None,
        miss=MISSES,
        score=SCORE,
        shot=EVERY_ROW,
        roles={role: name for role, name in layout.roles.items() if name_key(str(name)) in by_key},
    )
    return _part(database, frame, layout, is_own=True)


def _with_readable_flags(frame: pl.DataFrame) -> pl.DataFrame:
    """Version 1 stored any value as a flag, such as "rim". No such shot counts as a clean make."""
    for name, if_unreadable in {CLEAN.name: False, CLAMPED.name: True}.items():
        if name in frame.columns:
            given = cells.tidy(frame[name])
            flags = cells.parse(given, "flag", None).fill_null(if_unreadable)
            frame = frame.with_columns(pl.when(given.is_not_null()).then(flags).alias(name))
    return frame


def _bots_part(database: Database, table: str, layout: LogLayout, keys: set[str]) -> Part:
    """The bot's rows, less any that an older playfit wrote among them."""
    names = database.columns(table)
    copied = schema.copied_rows(database, table)
    if schema.has_unused_outcome(database, table, copied):
        names.remove(MADE.name)
    by_key = {name_key(name): name for name in names}
    has_rowid = database.has_rowid(table)
    keys = keys.union(["id"], () if has_rowid else _TIME_KEYS)
    # With no outcome under a name that we know, any column could be it.
    has_outcome = layout.outcome or keys.intersection(by_key, MADE.keys + CLEAN.keys)
    wanted: dict[str, str | None] = dict.fromkeys(names)
    for name in names:
        column = quoted(name)
        if name_key(name) in keys:
            wanted[name] = column
        elif not has_outcome:
            wanted[name] = f"CASE typeof({column}) WHEN 'blob' THEN NULL ELSE {column} END"
    wanted[ORDER] = "_rowid_" if has_rowid else "0"
    as_stored = f"WHERE NOT {copied} ORDER BY _rowid_" if has_rowid else "NOT INDEXED"
    frame = database.select(wanted, f"{quoted(table)} t {as_stored}")

    frame, is_sure = _oldest_first(frame, by_key, has_rowid)
    part = _part(database, frame, layout, is_own=False)
    if not is_sure:
        part.table.notes.append(
            f"{database.name}: {table} has no numeric id and no fired_at, so its rows may not be "
            "oldest first."
        )
    return part


def _oldest_first(
    frame: pl.DataFrame, by_key: Mapping[str, str], has_rowid: bool
) -> tuple[pl.DataFrame, bool]:
    """A bot's rows in the order of firing, with `ROW` and `ORDER`, and whether that is sure."""
    positions = pl.int_range(1, frame.height + 1, eager=True)
    stored_ids = frame[by_key["id"]] if "id" in by_key else positions.clear(frame.height)
    ids = stored_ids.cast(pl.Int64, strict=False)
    is_numbered = ids.drop_nulls().n_unique() == frame.height
    times = [frame[by_key[key]] for key in _TIME_KEYS if key in by_key]
    # Each of these is in the order of firing, if the table has it for every row.
    ages = [ids] * is_numbered + [positions] * has_rowid + times
    ages = [age for age in ages if not age.has_nulls()]
    # Failing those, rows are in the order of their key, and shot-9 belongs before shot-10.
    age = ages[0] if ages else stored_ids.cast(pl.String).str.len_chars()
    # After sorting, the nth oldest row takes the nth rowid as its place among playfit's shots.
    places = frame[ORDER] if has_rowid else positions
    row_numbers = ids.sort() if is_numbered else positions
    frame = frame.sort(pl.lit(age), maintain_order=True)
    return frame.with_columns(row_numbers.alias(ROW), places.alias(ORDER)), bool(ages)
