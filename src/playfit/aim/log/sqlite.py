"""Opening a SQLite file, asking what it holds, and explaining its errors."""

import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

import polars as pl

from playfit.errors import InputError, PlayfitError, argument, listing
from playfit.io.formats import MAX_ROWS

_SUFFIXES = {".db", ".db3", ".sqlite", ".sqlite3"}
_WAIT_SECONDS = 10.0
_BATCH_ROWS = 50_000

LOCKED = (
    "is locked by another program, such as a database browser in the middle of a read or an edit. "
    "Close that, and try again"
)
# What to say of an error, by how its name begins. The first match is taken.
_ADVICE = {
    "SQLITE_BUSY": LOCKED,
    "SQLITE_FULL": "cannot grow, as the disk is full. Free some space",
    "SQLITE_IOERR": "cannot be used, as the disk is full or failing. Free some space",
    "SQLITE_READONLY_ROLLBACK": "was left half-written. Allow writing to it and its folder, so "
    "that SQLite can mend it",
    "SQLITE_READONLY": "is read-only. Allow writing to it and its folder, or use observe()",
    "SQLITE_CANTOPEN": "cannot be opened. Check that its folder exists, and that you may use both",
    "SQLITE_NOTADB": "is not a SQLite database. If it is a text table, end its name in .csv; an "
    "Aimer can learn from such a file with observe_log(read_shots(...))",
    "SQLITE_CORRUPT": "is damaged, and cannot be read. Restore a copy, or try sqlite3's .recover",
    "SQLITE_CONSTRAINT": "has a rule that this breaks",
    "": "cannot be used",
}


def quoted(name: str) -> str:
    """A table's or column's name as SQL."""
    return '"' + name.replace('"', '""') + '"'


class Database:
    """An open SQLite file.

    Attributes:
        name: What messages call it.
    """

    def __init__(self, connection: sqlite3.Connection, name: str) -> None:
        self.name = name
        self.connection = connection
        connection.text_factory = lambda text: text.decode(errors="replace")

    def execute(self, statement: str, values: Sequence[Any] = ()) -> sqlite3.Cursor:
        cursor = self.connection.cursor()
        cursor.row_factory = None
        return cursor.execute(statement, values)

    def values(self, query: str, *values: Any) -> list[Any]:
        """The first column of the answer."""
        return [row[0] for row in self.execute(query, values)]

    def value(self, query: str, *values: Any) -> Any:
        """The first cell of the answer, or None if it has no rows."""
        return next(iter(self.values(query, *values)), None)

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Let all queries see the same shots, and leave a caller's own transaction as it is."""
        self.execute("SAVEPOINT playfit")
        try:
            yield
        finally:
            self.execute("RELEASE playfit")

    def tables(self) -> list[str]:
        """The tables and views, less those whose names SQLite and playfit reserve."""
        names = self.values("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")
        return [name for name in names if not name.startswith(("sqlite_", "playfit_"))]

    def columns(self, table: str) -> list[str]:
        """A table's columns, or none if there is no such table."""
        return self.values("SELECT name FROM pragma_table_xinfo(?)", table)

    def definition(self, table: str) -> str:
        """The statement that made this table, or "" if there is none."""
        query = "SELECT sql FROM sqlite_master WHERE name = ? COLLATE NOCASE"
        return self.value(query, table) or ""

    def has_rows(self, table: str) -> bool:
        return bool(self.columns(table) and self.value(f"SELECT 1 FROM {quoted(table)} LIMIT 1"))

    def has_rowid(self, table: str) -> bool:
        """Views and WITHOUT ROWID tables have none."""
        try:
            self.execute(f"SELECT _rowid_ FROM {quoted(table)} LIMIT 0")
        except sqlite3.OperationalError:
            return False
        return not self.definition(table).startswith("CREATE VIEW")

    def no_such_table(self, table: str, likely: Sequence[str] = ()) -> InputError:
        tables = self.tables()
        advice = "It is empty."
        if tables:
            example = argument("table", [*likely, *tables][0])
            advice = f"Choose from {listing(tables)}, as in {example}."
        return InputError(f"{self.name} has no table called {table!r}. {advice}")

    def select(self, expressions: Mapping[str, str | None], source: str) -> pl.DataFrame:
        """These SQL expressions under these names, for the rows that `source` describes.

        A name with no expression gets a blank column, so that messages can still list it.
        """
        wanted = list(filter(expressions.get, expressions))
        # A plus keeps the value, and hides its declared type from a connection's converters.
        cells = ", ".join(f"+({expressions[name]}) AS cell" for name in wanted)
        rows = self.execute(f"SELECT {cells} FROM {source} LIMIT ?", [MAX_ROWS + 1])
        frames = []
        while batch := rows.fetchmany(_BATCH_ROWS):
            frames.append(pl.DataFrame(list(map(_series, zip(*batch, strict=True)))))
        # The columns are named last, since polars would take a name such as * for a pattern.
        fetched = pl.concat(frames or [pl.DataFrame()], how="vertical_relaxed")
        blanks = dict.fromkeys(expressions, pl.Series().clear(fetched.height))
        return pl.DataFrame(blanks | dict(zip(wanted, fetched, strict=False)))


def _series(cells: Sequence[Any]) -> pl.Series:
    """Any SQLite cell can hold any type. Text among numbers is left for the table reader."""
    try:
        return pl.Series(cells, dtype=pl.Float64)
    except TypeError:
        return pl.Series(list(map(_text, cells)), dtype=pl.String)


def _text(cell: Any) -> str | None:
    if isinstance(cell, float) and cell % 1:
        return f"{cell:.16e}"  # exact, and not to be taken for a number with thousands
    return None if cell is None else str(cell)


@contextmanager
def explaining(
    name: str, kind: type[PlayfitError] = InputError, ending: str = ""
) -> Iterator[None]:
    """Turn SQLite's errors into messages that name the file and say what to do."""
    try:
        yield
    except (sqlite3.Error, UnicodeError) as error:
        code = getattr(error, "sqlite_errorname", "")
        advice = _ADVICE[next(filter(code.startswith, _ADVICE))]
        raise kind(f"{name} {advice} ({error}).{ending}") from error


@contextmanager
def open_database(source: object) -> Iterator[Database | None]:
    """A path or a connection as a database to read, or None if it is another kind of table."""
    if isinstance(source, sqlite3.Connection):
        text_factory = source.text_factory
        try:
            with explaining("The database"):
                yield Database(source, "The database")
        finally:
            source.text_factory = text_factory
    # Path.is_file would fail on words that are too long for a path.
    elif isinstance(source, str | os.PathLike) and os.path.isfile(source):  # noqa: PTH113
        path = Path(source)
        with explaining(str(source)):
            mode = _reading_mode(path)
            if mode is None:
                yield None
                return
            with _connect(path, mode) as connection:
                yield Database(connection, str(source))
    else:
        yield None


def _reading_mode(path: Path) -> str | None:
    """The mode in which SQLite can read this file, or None if it is not a database.

    SQLite itself is asked, since opening and closing the file here would drop the locks of a
    writer in this process.
    """
    is_named_as_database = path.suffix.lower() in _SUFFIXES
    try:
        with _connect(path, "ro") as connection:
            # SQLite takes any empty file for a database.
            has_tables = connection.execute("SELECT 1 FROM sqlite_master").fetchone()
    except sqlite3.Error as error:
        code = error.sqlite_errorname
        if code == "SQLITE_NOTADB" and not is_named_as_database:
            return None
        if code == "SQLITE_READONLY_ROLLBACK":
            return "rw"  # its writer was killed in mid-commit, and SQLite must take that back
        is_in_read_only_folder = code in {"SQLITE_CANTOPEN", "SQLITE_READONLY_DIRECTORY"}
        if is_in_read_only_folder and not Path(f"{path}-wal").exists():
            return "ro&immutable=1"  # or else WAL mode would need files beside the log
        raise
    return "ro" if has_tables or is_named_as_database else None


def _connect(path: Path, mode: str) -> "closing[sqlite3.Connection]":
    address = f"{uri(path.resolve())}?mode={mode}"
    return closing(sqlite3.connect(address, uri=True, timeout=_WAIT_SECONDS))


def uri(path: PurePath) -> str:
    r"""SQLite refuses a URI with a host, so \\server\share goes whole into the URI's path."""
    whole = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{whole}" if whole.startswith("/") else f"file:///{whole}"
