import sqlite3
from contextlib import closing
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def old_log():
    """Write a log as an earlier release left it. Its name begins with the format's version."""

    def old_log(path, name):
        dump = Path(__file__).parent / "old_logs" / f"{name}.sql"
        with closing(sqlite3.connect(path)) as log:
            log.executescript(f"PRAGMA synchronous = OFF;\n{dump.read_text()}")
        return path

    return old_log
