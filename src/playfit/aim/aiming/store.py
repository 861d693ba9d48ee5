"""Writing shots to a SQLite log that may be another program's.

Shots go in the bot's own table, under its own column names. What is playfit's alone goes in two
tables beside it: `playfit_format` holds the format's version, and `playfit_predictions` has a row
for each shot that playfit wrote, which are the only shots that it will change.
"""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from playfit.aim.log import CLEAN, RULE_COLUMNS
from playfit.aim.sqlite_log import quoted
from playfit.errors import InputError, PlayfitError
from playfit.files import PathLike
from playfit.tables import Column, name_key

FORMAT_VERSION = 1
_OWN_TABLES = (
    "CREATE TABLE IF NOT EXISTS playfit_format (version INTEGER NOT NULL)",
    f"INSERT INTO playfit_format SELECT {FORMAT_VERSION} EXCEPT SELECT * FROM playfit_format",
    "CREATE TABLE IF NOT EXISTS playfit_predictions "
    "(shot_id INTEGER PRIMARY KEY, fired_at TEXT, make_probability REAL)",
)
_TYPES = {int: "INTEGER", float: "REAL", str: "TEXT"}
_ADVICE = {
    "SQLITE_BUSY": "is locked by another program. Close that, or give the Aimer a longer timeout",
    "SQLITE_FULL": "cannot grow, as the disk is full. Free some space",
    "SQLITE_IOERR": "cannot be written: the disk is full or failing. Free some space",
    "SQLITE_READONLY": "is read-only. Allow writing to it and its folder, or use observe()",
    "SQLITE_CANTOPEN": "cannot be opened. Check that its folder exists and can be written to",
    "SQLITE_NOTADB": "is not a SQLite database. Give a log such as shots.db, or a new path",
    "SQLITE_CORRUPT": "is damaged. Restore a copy, or try sqlite3's .recover",
    "SQLITE_CONSTRAINT": "has a rule that this shot breaks. Add the value that it needs",
}

Cell = int | float | str | None


class Store:
    """An open log. One that exists is not written to until there is a shot to add."""

    def __init__(self, path: PathLike, numbers: Sequence[str], *, timeout: float) -> None:
        self.path, self._numbers, self._started = path, numbers, _now()
        with self._explaining(InputError):
            self._log = sqlite3.connect(
                Path(path).absolute(), timeout, isolation_level=None, check_same_thread=False
            )
            try:
                self._open()
            except BaseException:
                self._log.close()
                raise

    def close(self) -> None:
        self._log.close()

    def count_values(self, names: Sequence[str]) -> tuple[int, list[int]]:
        """The number of rows, and how many of them have a value for each name."""
        with self._explaining(InputError):
            columns = self._columns()
            found = [self._find(name, columns) for name in names]
            counts = ", ".join(f"count({quoted(name)})" if name else "0" for name in found)
            rows, *filled = self._log.execute(f"SELECT count(*), {counts} FROM shots").fetchone()
        return rows, filled

    def add(self, cells: Mapping[str, Cell], make_probability: float | None) -> int:
        """Commit one shot, and return its id."""
        with self._writing():
            self._add_own_tables()
            columns = self._columns()
            times = {"session_started": self._started, "fired_at": _now()}
            row: dict[str, Cell] = {name: time for name, time in times.items() if name in columns}
            for name, value in cells.items():
                if value is not None or name == "made":
                    row[self._find(name, columns) or self._add_column(name, value)] = value
            marks = ", ".join("?" * len(row))
            insert = f"INSERT INTO shots ({', '.join(map(quoted, row))}) VALUES ({marks})"
            shot = self._log.execute(insert, list(row.values())).lastrowid or 0
            self._log.execute(
                "INSERT OR REPLACE INTO playfit_predictions VALUES (?, ?, ?)",
                [shot, row.get("fired_at"), make_probability],
            )
        return shot

    def correct(self, shot: int, made: bool | None, wanted: Sequence[str]) -> dict[str, Any]:
        """Commit a new outcome for one of our shots, and return the `wanted` cells as they were."""
        with self._writing():
            self._add_own_tables()
            columns = self._columns()
            # SQLite gives a deleted row's id to the next row, which may be the bot's own.
            same_time = "AND ours.fired_at IS shots.fired_at" if "fired_at" in columns else ""
            found = [self._find(name, columns) for name in wanted]
            cells = ", ".join(f"shots.{quoted(name)}" if name else "NULL" for name in found)
            row = self._log.execute(
                f"SELECT {cells} FROM shots JOIN playfit_predictions AS ours "
                f"ON ours.shot_id = shots._rowid_ {same_time} WHERE ours.shot_id = ?",
                [shot],
            ).fetchone()
            if row is None:
                raise InputError(
                    f"{self.path} has no shot {shot} that playfit wrote, and it changes no others. "
                    "Give the id that record() returned."
                )
            changes = f"{quoted(self._find('made', columns) or 'made')} = :made"
            if clean := self._find(CLEAN.name, columns):  # readers would prefer it to `made`
                changes += f", {quoted(clean)} = iif(:made, nullif({quoted(clean)}, 0), NULL)"
            self._log.execute(
                f"UPDATE shots SET {changes} WHERE _rowid_ = :shot", {"made": made, "shot": shot}
            )
        return dict(zip(wanted, row, strict=True))

    def _open(self) -> None:
        self._log.execute("PRAGMA synchronous = FULL")
        tables = {name.lower() for (name,) in self._log.execute("SELECT name FROM sqlite_master")}
        if "playfit_format" in tables:
            (version,) = self._log.execute("SELECT max(version) FROM playfit_format").fetchone()
            if version != FORMAT_VERSION:
                raise InputError(
                    f"{self.path} is in format {version}, but this playfit knows only format "
                    f"{FORMAT_VERSION}. Upgrade playfit."
                )
        if "shots" not in tables:
            numbers = "".join(f"{quoted(name)} REAL, " for name in self._numbers)
            with self._writing():
                self._add_own_tables()
                self._log.execute(
                    "CREATE TABLE IF NOT EXISTS shots (id INTEGER PRIMARY KEY AUTOINCREMENT, "
                    f"session_started TEXT, fired_at TEXT, {numbers}made INTEGER)"
                )
        if not tables:
            self._write_ahead()

    def _write_ahead(self) -> None:
        """Let readers of a new log never hold up its writer. A bot's own log keeps its mode."""
        try:
            self._log.execute("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname != "SQLITE_BUSY":  # as when two bots start at once
                raise

    def _add_own_tables(self) -> None:
        for statement in _OWN_TABLES:
            self._log.execute(statement)

    def _columns(self) -> list[str]:
        rows = self._log.execute("SELECT name FROM pragma_table_info('shots')")
        return [name for (name,) in rows]

    def _find(self, name: str, columns: list[str]) -> str | None:
        """The column that readers will take for `name`."""
        if name in columns:
            return name
        rule = next((rule for rule in RULE_COLUMNS if rule.name == name), Column(name))
        free = [column for column in columns if column not in self._numbers]
        by_key = {name_key(column): column for column in free}
        return next((by_key[key] for key in rule.keys if key and key in by_key), None)

    def _add_column(self, name: str, value: Cell) -> str:
        kind = _TYPES.get(type(value), "INTEGER")
        self._log.execute(f"ALTER TABLE shots ADD COLUMN {quoted(name)} {kind}")
        return name

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._explaining(PlayfitError, " Nothing was saved."), self._log:
            self._log.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def _explaining(self, kind: type[PlayfitError], ending: str = "") -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OverflowError, UnicodeError) as error:
            code = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
            advice = _ADVICE.get(code, "cannot be used")
            raise kind(f"{self.path} {advice} ({error}).{ending}") from error


def _now() -> str:
    return datetime.now().isoformat()
