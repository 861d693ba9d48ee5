"""Writing shots to a SQLite log that may be another program's. `schema` describes the tables.

Three things hold, whatever else the file contains:

1. A shot is read back as it was given.
2. Once a shot's id is returned, the log's one file holds it, under the name that was given.
3. A bot's table is never changed.
"""

import os
import sqlite3
import time
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from itertools import chain
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from playfit.aim.log import schema
from playfit.aim.log.columns import read_log
from playfit.aim.log.entries import Cell, Entry, Row, refuse_reserved
from playfit.aim.log.layout import CLEAN, DIRECTION, LogLayout, Names, without
from playfit.aim.log.misses import MissCells
from playfit.aim.log.parts import missing_from, read_parts
from playfit.aim.log.shots import MAX_DIRECTIONS, ShotLog
from playfit.aim.log.sqlite import LOCKED, Database, explaining, quoted
from playfit.arrays import Bools, Floats
from playfit.errors import InputError, PlayfitError, argument, check_range, listing
from playfit.io.tables import name_key
from playfit.io.writing import PathLike

_SYNCHRONOUS = "EXTRA"  # waits until the removal of the journal is on disk too
_NOT_SAVED = " Nothing was saved."


class Journal:
    """An open log. One that exists is not written to until there is a shot to add.

    Attributes:
        layout: Its names and options. The next write stores them, if they have been replaced.
    """

    def __init__(self, path: PathLike | None, layout: LogLayout, *, timeout: float = 5.0) -> None:
        check_range("timeout", timeout, 0, 86_400)
        if not isinstance(path, str | os.PathLike | None):
            raise InputError(f"Give the path of a SQLite log, or None, not {path!r:.60}.")
        refuse_reserved(layout.variables)
        self.layout = layout
        self._table = layout.table or schema.SHOTS
        self._timeout = timeout
        self._started = _now()
        self._path = None if path is None or path == ":memory:" else Path(path).absolute()
        self._name = str(path) if self._path else "The Aimer"
        self._stored_layout: LogLayout | None = None
        self._read_at: object = None
        self._latest_id = 0
        self._directions: set[Cell] = set()
        with explaining(self._name):
            connection = sqlite3.connect(
                self._path or ":memory:",
                timeout=timeout,
                isolation_level=None,
                check_same_thread=False,  # the Aimer holds a lock
            )
            self._close = weakref.finalize(self, connection.close)
            self._database = Database(connection, self._name)
            try:
                if self._path:
                    self._file = self._path.stat()
                    self._open()
            except BaseException:
                self._close()
                raise

    def close(self) -> None:
        """A log in memory stays usable, and is closed when it is collected."""
        if self._path:
            self._close()

    def recall_layout(self) -> None:
        """Add what the log remembers of each variable to the layout. What was given comes first."""
        layout = self.layout
        with explaining(self._name):
            stored = schema.remembered_layout(self._database, self._table)
        options = {}
        for option, given in layout.options.items():
            known = stored.options.get(option, {})
            options[option] = {name: known[name] for name in layout.variables if name in known}
            options[option] |= given
        unstated = without(layout.variables, set(chain(*layout.options.values())))
        named = [name for name in unstated if name in stored.categorical]
        self.layout = replace(layout, options=options, categorical=(*layout.categorical, *named))

    def has_news(self) -> bool:
        """Whether another connection has committed anything since the last `read`."""
        self._check_file_is_in_place()
        return self._data_version() != self._read_at

    def read(self) -> ShotLog:
        """The shots in the log."""
        layout = self.layout
        version = self._data_version()
        parts = []
        with explaining(self._name), schema.reading_as_current(self._database) as database:
            has_shots = any(map(database.has_rows, (self._table, schema.table_beside(self._table))))
            # A bot's empty table is read only to check any names that were given.
            has_names = layout.table or layout.results
            if has_shots or (has_names and database.columns(self._table)):
                parts = read_parts(database, layout)
            notes = self._notes_on_unread_tables(database)
        missing = missing_from(parts, layout.inputs)
        if missing_from(parts, layout.targets) == layout.targets:  # one of the controls is enough
            missing += layout.targets
        if parts and missing:
            raise InputError(
                f"{self._name} has no column for {listing(missing)}. Its columns are "
                f"{listing(parts[0].table.columns, 30)}. Use the names that it has."
            )
        log = read_log(self._name, layout, parts)
        self._read_at = version
        self._directions = set(log.direction.tolist()) - {""}
        return replace(log, notes=(*notes, *log.notes))

    def add(self, entries: Sequence[Entry], chance: float | None = None) -> int:
        """Commit these shots with the chance predicted for them, and return the last one's id."""
        database = self._database
        directions = self._directions_with(entries)
        with self._writing() as own:
            first = schema.next_id(database, own)
            if first <= self._latest_id:
                raise self._displaced(_NOT_SAVED)  # an older copy has been written over it
            columns = database.columns(own)
            rows = self._rows(own, columns, entries)
            new_columns = without(dict.fromkeys(chain(*rows)), columns)
            if new_columns:
                schema.add_columns(database, own, new_columns)
            for shot, (entry, row) in enumerate(zip(entries, rows, strict=True), first):
                self._insert("ABORT", own, {"id": shot} | row)
                stated = {"shot_id": shot, "fired_at": row["fired_at"], "make_probability": chance}
                self._insert("REPLACE", "playfit_predictions", stated)
                results = dict(zip(schema.RECORDED, (*entry.miss, entry.score), strict=True))
                self._insert("REPLACE", "playfit_records", {"shot_id": shot} | results)
        try:
            self._move_into_file(_NOT_SAVED)
        except PlayfitError:
            with self._writing():
                delete = f"DELETE FROM {quoted(own)} WHERE id BETWEEN ? AND ?"
                database.execute(delete, [first, shot])
            raise
        self._latest_id = shot
        self._directions = directions
        return shot

    def correct(
        self, shot: int, made: bool | None, miss: MissCells | None, score: float | None = None
    ) -> None:
        """Commit a new outcome for one of playfit's shots, and any new miss or score."""
        if not isinstance(shot, Integral) or abs(int(shot)) >= 2**63:
            raise InputError(f"Give the id that record() returned, not {shot!r:.60}.")
        shot = int(shot)
        database = self._database
        with self._writing() as own:
            changes = "made = ?1"
            clean = self._headers(database.columns(own)).get(CLEAN.name)
            if clean:  # readers would prefer it to `made`
                changes += f", {quoted(clean)} = CASE WHEN ?1 THEN nullif({quoted(clean)}, 0) END"
            update = f"UPDATE OR ABORT {quoted(own)} SET {changes} WHERE id = ?2"
            if database.execute(update, [made, shot]).rowcount != 1:
                raise InputError(
                    f"{self._name} has no shot {shot} that playfit wrote, and it changes no others."
                    " Give the id that record() returned."
                )
            database.execute("INSERT OR IGNORE INTO playfit_records (shot_id) VALUES (?)", [shot])
            update = "UPDATE playfit_records SET score = coalesce(?, score) WHERE shot_id = ?"
            database.execute(update, [score, shot])
            if miss is not None:
                update = "UPDATE playfit_records SET miss = ?, miss_2 = ? WHERE shot_id = ?"
                database.execute(update, [*miss, shot])
        self._move_into_file(" Then make the correction again.")

    def _open(self) -> None:
        """Check that the log has the table that was named, and start the log if it is new."""
        database = self._database
        layout = self.layout
        database.execute(f"PRAGMA synchronous = {_SYNCHRONOUS}")
        database.execute("PRAGMA fullfsync = ON")  # or macOS stops at the disk's cache
        with database.snapshot():
            if database.columns(self._table):
                return
            is_new = not schema.has_log(database, self._table)
            others = database.tables()
            likely = self._tables_with_the_inputs(database)
        if likely or (is_new and others and layout.table):
            raise database.no_such_table(self._table, likely)
        bot_will_make_table = others or layout.table or layout.results
        if is_new and not bot_will_make_table:
            with self._writing():
                pass  # which makes playfit's tables

    def _directions_with(self, entries: Sequence[Entry]) -> set[Cell]:
        """The log's directions, once it has these shots. One past the limit may gain no more."""
        known = self._directions
        directions = known | {entry.rules[DIRECTION.name] for entry in entries} - {None}
        if len(directions) > max(MAX_DIRECTIONS, len(known)):
            raise InputError(
                f"A log has at most {MAX_DIRECTIONS} directions, and this one would have "
                f"{listing(sorted(map(str, directions)))}. Give a measurement another name."
            )
        return directions

    def _data_version(self) -> object:
        with explaining(self._name):
            return self._database.value("PRAGMA data_version")

    def _tables_with_the_inputs(self, database: Database) -> list[str]:
        wanted = set(map(name_key, self.layout.inputs or self.layout.targets))
        others = [table for table in database.tables() if table.lower() != self._table.lower()]
        return [table for table in others if wanted <= set(map(name_key, database.columns(table)))]

    def _notes_on_unread_tables(self, database: Database) -> list[str]:
        """The bot may have meant one of the other tables."""
        if not database.columns(self._table) and (database.tables() or self.layout.table):
            return [str(database.no_such_table(self._table))]
        if schema.own_table(database, self._table) != self._table:
            return []
        return [
            f"{self._name} also has the table {table}. To read it, give {argument('table', table)}."
            for table in self._tables_with_the_inputs(database)
        ]

    def _headers(self, columns: list[str]) -> dict[str, str]:
        """The one of these columns in which a reader would look for each variable and rule."""
        by_key = {name_key(header): header for header in columns if name_key(header)}
        headers = {}
        for column in self.layout.columns:
            if column.name in columns:
                headers[column.name] = column.name
            elif matches := list(filter(None, map(by_key.get, column.keys))):
                headers[column.name] = matches[0]
        return headers

    def _rows(self, own: str, columns: list[str], entries: Sequence[Entry]) -> list[Row]:
        """Each shot's cells, under the headers of playfit's table, which has these columns."""
        database = self._database
        headers = self._headers(columns)
        spellings = {column.lower(): column for column in columns}
        after = None
        if own != self._table and database.definition(self._table):
            place = "max(_rowid_)" if database.has_rowid(self._table) else "count(*)"
            after = database.value(f"SELECT {place} FROM {quoted(self._table)}")
        rows = []
        for entry in entries:
            row: Row = {"session_started": self._started, "fired_at": _now()}
            # A column that is read is set even where it is blank, or a DEFAULT would fill it in.
            read = {
                headers.get(name, name): cell
                for name, cell in (entry.values | entry.rules | {schema.AFTER: after}).items()
                if cell is not None or name in headers
            }
            extras = {}
            for name, cell in entry.extra_cells().items():
                header = spellings.get(name.lower(), name)
                extras[f"given_{name}" if header in read else header] = cell
            rows.append(row | read | extras)
        return rows

    def _insert(self, on_conflict: str, table: str, row: Mapping[str, Any]) -> None:
        insert = _insert_statement(on_conflict, table, tuple(row))
        if self._database.execute(insert, list(row.values())).rowcount != 1:
            raise PlayfitError(f"{self._name} has a trigger that ignores the shot.{_NOT_SAVED}")

    @contextmanager
    def _writing(self) -> Iterator[str]:
        """One transaction, on a log in this version's format. It yields playfit's table."""
        database = self._database
        layout = self.layout
        self._check_file_is_in_place(_NOT_SAVED)
        with explaining(self._name, PlayfitError, _NOT_SAVED), database.connection:
            database.execute("BEGIN IMMEDIATE")
            if self._stored_layout is not layout:
                schema.migrate(database)
                row = {"shots_table": self._table, "layout": layout.to_json()}
                self._insert("REPLACE", "playfit_layouts", row)
            yield schema.table_to_write(database, layout)
        self._stored_layout = layout

    def _move_into_file(self, ending: str) -> None:
        """In a log that is in WAL mode, a commit reaches only the `-wal` file beside it."""
        deadline = time.monotonic() + self._timeout
        with explaining(self._name, PlayfitError, ending):
            # SQLite waits for readers, but not for another connection's checkpoint.
            while self._database.value("PRAGMA wal_checkpoint(TRUNCATE)"):
                if time.monotonic() > deadline:
                    raise PlayfitError(f"{self._name} {LOCKED}.{ending}")
                time.sleep(0.001)
        self._check_file_is_in_place(ending)

    def _check_file_is_in_place(self, ending: str = "") -> None:
        """SQLite would go on using a file that has lost its name."""
        with suppress(OSError):
            if not self._path or os.path.samestat(self._file, self._path.stat()):
                return
        raise self._displaced(ending)

    def _displaced(self, ending: str) -> PlayfitError:
        return PlayfitError(
            f"{self._name} has been moved, replaced or deleted since it was opened. Put it "
            f"back, or open the log again.{ending}"
        )


def write_log(
    path: PathLike,
    inputs: Sequence[str],
    controls: Sequence[str],
    points: Floats,
    made: Bools,
    miss: Floats | None = None,
    *,
    miss_names: Sequence[str] = (),
    **extras: Cell,
) -> None:
    """Add many shots to a log at once, with `extras` in every row.

    `miss` is as in `ShotLog`. It is read back with no option, or under `miss_names`.
    """
    layout = LogLayout(tuple(inputs), tuple(controls), miss=tuple(miss_names))
    words = {np.inf: "long", -np.inf: "short"}
    miss = np.full((len(points), 2), np.nan) if miss is None else miss
    entries = [
        Entry.of(layout, point, outcome, [words.get(half, half) for half in halves], extras)
        for point, outcome, halves in zip(points, made.tolist(), miss.tolist(), strict=True)
    ]
    with closing(Journal(path, layout)) as journal:
        journal.add(entries)


@lru_cache(64)
def _insert_statement(on_conflict: str, table: str, columns: Names) -> str:
    names = ", ".join(map(quoted, columns))
    marks = ", ".join("?" * len(columns))
    return f"INSERT OR {on_conflict} INTO {quoted(table)} ({names}) VALUES ({marks})"


def _now() -> str:
    return datetime.now().isoformat()
