"""The tables that playfit keeps in a SQLite log, and the migration of older logs to them.

playfit writes shots only to a table that it made. In a new log that table is `shots`. Beside a
bot's table it is `playfit_shots`, and `playfit_after` gives each shot's place among the bot's.

    playfit_format       the version of this arrangement
    playfit_predictions  shot_id, fired_at, and the make_probability stated before the outcome
    playfit_records      shot_id, miss, miss_2 and score
    playfit_layouts      for each table of shots, the names and options of its last Aimer

Version 1 wrote its shots into a bot's table, and version 2 went on doing so in such a log. The
migration copies those shots to playfit's table under their ids. It leaves the bot's table as it
is, so readers pass over the originals.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

from playfit.aim.log.layout import CLEAN, HOOPS, MADE, LogLayout
from playfit.aim.log.sqlite import Database, quoted
from playfit.errors import InputError

FORMAT_VERSION = 3
SHOTS = "shots"
AFTER = "playfit_after"
ROWID_NAMES = ("id", "rowid", "oid")
RECORDED = ("miss", "miss_2", "score")

# Beside a bot's table, ids lie far above a count of shots and below today's Unix time. That way
# no id is also one of the bot's.
_IDS_ALONE = range(1, 1_000_000_001)
_IDS_BESIDE = range(1_000_000_001, 1_500_000_001)

# An empty index marks `shots` as playfit's. Unlike an entry in another table, it goes when the
# table does, so a table that a bot later makes under the same name is the bot's.
_MARK = "playfit_made_this_table"
_FIRST_COLUMNS = "id INTEGER PRIMARY KEY AUTOINCREMENT, session_started TEXT, fired_at TEXT"
_TABLES = {
    "playfit_format": "version INTEGER NOT NULL",
    "playfit_predictions": "shot_id INTEGER PRIMARY KEY, fired_at TEXT, make_probability REAL",
    "playfit_records": "shot_id INTEGER PRIMARY KEY",
    "playfit_layouts": "shots_table TEXT PRIMARY KEY COLLATE NOCASE, layout TEXT",
}


def table_beside(table: str) -> str:
    """The name of playfit's table beside this one of a bot's."""
    return "playfit_shots" if table.lower() == SHOTS else f"playfit_shots_{table}"


def own_table(database: Database, table: str) -> str:
    """The table that holds playfit's shots in the log called `table`. It may not exist yet."""
    marked = database.value("SELECT tbl_name FROM sqlite_master WHERE name = ?", _MARK)
    return table if table.lower() == SHOTS == marked else table_beside(table)


def has_log(database: Database, table: str) -> bool:
    return bool(database.columns(table) or database.columns(table_beside(table)))


def next_id(database: Database, own: str) -> int:
    """An id that no shot has had, even one that was deleted."""
    ids = _IDS_ALONE if own.lower() == SHOTS else _IDS_BESIDE
    query = (
        "SELECT (SELECT max(shot_id) FROM playfit_predictions WHERE shot_id < ?1), "
        f"(SELECT max(id) FROM {quoted(own)} WHERE id < ?1)"
    )
    used = database.execute(query, [ids.stop]).fetchone()
    return max([ids.start - 1, *filter(None, used)]) + 1


def remembered_layout(database: Database, table: str | None) -> LogLayout:
    """The layout of the last Aimer of this table, or of the only table that had one.

    If there was no such Aimer, it is the hoops bot's.
    """
    if not database.columns("playfit_layouts"):
        return HOOPS
    layouts = database.values("SELECT layout FROM playfit_layouts")
    if table or len(layouts) > 1 or database.columns(SHOTS):
        query = "SELECT layout FROM playfit_layouts WHERE shots_table = ?"
        layouts = database.values(query, table or SHOTS)
    try:
        return LogLayout.from_json(layouts[0]) if layouts else HOOPS
    except (TypeError, ValueError, LookupError, AttributeError) as error:
        raise InputError(f"{database.name} has a damaged playfit_layouts. Empty it.") from error


def table_to_write(database: Database, layout: LogLayout) -> str:
    """playfit's table, which is made if there is none."""
    own = own_table(database, layout.table or SHOTS)
    if not database.definition(own):
        if layout.table is None and not database.definition(SHOTS):
            own = SHOTS
        _create_own_table(database, own, layout.variables)
    return own


def _create_own_table(database: Database, own: str, variables: Iterable[str] = ()) -> None:
    # Columns have no type, so that SQLite stores a number or a name just as it was given.
    columns = ", ".join([_FIRST_COLUMNS, *map(quoted, variables), "made INTEGER"])
    database.execute(f"CREATE TABLE IF NOT EXISTS {quoted(own)} ({columns})")
    if own == SHOTS:
        _mark_shots_as_own(database)


def add_columns(database: Database, table: str, names: Iterable[str]) -> None:
    """Add those of these columns that one of playfit's tables lacks."""
    present = set(map(str.lower, database.columns(table)))
    for name in names:
        if name.lower() not in present:
            database.execute(f"ALTER TABLE {quoted(table)} ADD COLUMN {quoted(name)}")


def stored_version(database: Database) -> int | None:
    """The log's format, or None if playfit has never written to it."""
    if not database.columns("playfit_format"):
        return None
    version = database.value("SELECT max(version) FROM playfit_format")
    if version not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{database.name} is in format {version}, but this playfit knows only formats up "
            f"to {FORMAT_VERSION}. Upgrade playfit."
        )
    return int(version)


def migrate(database: Database) -> None:
    """Bring playfit's tables to this version, inside the caller's transaction."""
    version = stored_version(database)
    for table, columns in _TABLES.items():
        database.execute(f"CREATE TABLE IF NOT EXISTS {table} ({columns})")
    add_columns(database, "playfit_records", RECORDED)
    if version == FORMAT_VERSION:
        return
    if version and database.has_rowid(SHOTS):
        _take_over_old_shots(database)
    database.execute("DELETE FROM playfit_format")
    database.execute("INSERT INTO playfit_format VALUES (?)", [FORMAT_VERSION])


@contextmanager
def reading_as_current(database: Database) -> Iterator[Database]:
    """A snapshot of the log in this version's format. An older log is migrated in a copy."""

    def refuse_to_wait(status: int, *_: int) -> None:
        if status == sqlite3.SQLITE_BUSY:  # only this connection's own writing can cause it
            raise InputError(f"{database.name} has changes that are not committed. Commit them.")

    with database.snapshot():
        if stored_version(database) in (None, FORMAT_VERSION):
            yield database
            return
        with closing(sqlite3.connect("")) as scratch:
            database.connection.backup(scratch, progress=refuse_to_wait)
            copy = Database(scratch, database.name)
            migrate(copy)
            yield copy


def copied_rows(database: Database, table: str) -> str:
    """SQL that is true of a row `t` of the bot's table if the migration copied it.

    A copy has its original's rowid as its id, and comes after the rowid before that. The id
    alone is no proof, since SQLite gives a deleted row's id to the next row.
    """
    beside = table_beside(table)
    copies = f"SELECT 1 FROM {quoted(beside)} c WHERE c.id = c.{AFTER} + 1"
    ours = set(map(str.lower, database.columns(beside)))
    if AFTER not in ours or not database.has_rowid(table) or not database.value(copies):
        return "0"
    shared = ours.intersection(map(str.lower, database.columns(table)))
    fixed = shared - {"id", MADE.name, CLEAN.name}  # a correction changes the last two
    same = " AND ".join(f"(c.{name} ISNULL OR c.{name} = t.{name})" for name in map(quoted, fixed))
    if "fired_at" in shared:  # which still tells after the bot has edited the row
        same += " OR c.fired_at = t.fired_at"
    return f"EXISTS ({copies} AND c.id = t._rowid_ AND ({same or 1}))"


def has_unused_outcome(database: Database, table: str, copied: str) -> bool:
    """Whether version 1 added `made` to a bot's table, and no row of the bot's fills it."""
    if copied == "0" or ', "made" INTEGER' not in database.definition(table):
        return False
    return not database.value(f"SELECT count(made) FROM {quoted(table)} t WHERE NOT {copied}")


def _mark_shots_as_own(database: Database) -> None:
    database.execute(f"DROP INDEX IF EXISTS {_MARK}")
    database.execute(f"CREATE INDEX {_MARK} ON shots (id) WHERE 0")


def _take_over_old_shots(database: Database) -> None:
    """Keep `shots` if an older playfit made it and filled it. Otherwise copy our rows from it."""
    columns = database.columns(SHOTS)
    beside = table_beside(SHOTS)
    fired_at = "t.fired_at" if "fired_at" in columns else "NULL"
    is_ours = f"p.shot_id = t._rowid_ AND p.fired_at IS {fired_at}"
    ours = f"shots t JOIN playfit_predictions p ON {is_ours}"
    count = database.value(f"SELECT count(*) FROM {ours}")
    our_opening = f'CREATE TABLE shots ({_FIRST_COLUMNS}, "'
    is_made_by_us = database.definition(SHOTS).startswith(our_opening)
    is_filled_by_us = count == database.value("SELECT count(*) FROM shots")
    if is_made_by_us and is_filled_by_us and not database.columns(beside):
        _mark_shots_as_own(database)
    elif count:
        names = [name for name in columns if name.lower() not in ROWID_NAMES]
        _create_own_table(database, beside)
        add_columns(database, beside, [AFTER, *names])
        targets = ", ".join(map(quoted, names))
        sources = ", ".join(f"t.{quoted(name)}" for name in names)
        database.execute(
            f"INSERT INTO {beside} (id, {AFTER}, {targets}) "
            f"SELECT t._rowid_, t._rowid_ - 1, {sources} FROM {ours}"
        )
