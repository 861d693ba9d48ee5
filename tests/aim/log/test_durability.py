"""Kills, rivals, locks and full disks, on processes and files that these tests make."""

import multiprocessing
import random
import shutil
import sqlite3
import sys
import time
from contextlib import closing, suppress

import pytest

from playfit import PlayfitError
from playfit.aim import Aimer, read_shots

SHOT = {"x": 1, "y": 2}
# Windows starts each child from nothing, which takes a second or more.
KILLS = 4 if sys.platform == "win32" else 50
# A child runs source text, since it could not import a function from this file.
WRITER = """
from playfit.aim import Aimer
from playfit.aim.log.entries import Entry
from playfit.aim.log.journal import Journal
from playfit.aim.log.layout import LogLayout

pipe.send(None)
if learn:
    record = Aimer(path, ["x"], ["y"]).record
else:
    journal = Journal(path, LogLayout(("x",), ("y",)))

    def record(shot, made):
        return journal.add([Entry.of(journal.layout, shot.values(), made, None, {})])

for number in range(shots):
    pipe.send((record({"x": writer, "y": number}, number % 3 == 0), writer, number))
"""
FILLER = """
import resource, signal
from playfit import PlayfitError
from playfit.aim import Aimer

aimer = Aimer(path, ["x"], ["y"])
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
usual = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, usual[1]))
try:
    for number in range(100):
        aimer.record({"x": 1, "y": number, "padding": "." * 10_000}, True)
except PlayfitError as error:
    pipe.send((str(error), number, aimer.shots))
resource.setrlimit(resource.RLIMIT_FSIZE, usual)
aimer.record({"x": 1, "y": -1}, True)
"""


# Dies just before one of the statements of the first write, which is the one that migrates.
MIGRATOR = """
import itertools, os
from playfit.aim.log.entries import Entry
from playfit.aim.log.journal import Journal
from playfit.aim.log.layout import LogLayout

layout = LogLayout(("distance",), ("speed",))
journal = Journal(path, layout)
connection = journal._database.connection
connection.execute("PRAGMA cache_size = 1")  # so that changes reach the file before the commit
statements = itertools.count()

def die(statement):
    if not statement.lstrip("- ").startswith(("SELECT", "PRAGMA")) and next(statements) == survive:
        os._exit(1)

connection.set_trace_callback(die)
journal.add([Entry.of(layout, [7, 17], True, None, {})])
"""


def start(source, **names):
    context = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
    multiprocessing.set_forkserver_preload(["playfit.aim.aimer.aimer", "pytest"])
    ours, theirs = context.Pipe(duplex=False)
    child = context.Process(target=exec, args=(source, names | {"pipe": theirs}), daemon=True)
    child.start()
    theirs.close()
    return child, ours


def drain(pipe):
    messages = []
    with pipe, suppress(EOFError, OSError):
        while True:
            messages.append(pipe.recv())
    return set(messages) - {None}


@pytest.fixture(params=["new", "a bot's", "a bot's in WAL mode"])
def path(request, tmp_path, sql):
    if request.param != "new":
        sql(tmp_path / "shots.db", "CREATE TABLE shots (id INTEGER PRIMARY KEY, x, y, made)")
    if "WAL" in request.param:
        sql(tmp_path / "shots.db", "PRAGMA journal_mode = WAL")
    return tmp_path / "shots.db"


@pytest.fixture
def table(request):
    return "shots" if request.node.callspec.params["path"] == "new" else "playfit_shots"


def test_every_acknowledged_shot_survives_being_killed(path, table, sql):
    rng, acknowledged = random.Random(0), set()
    for writer in range(KILLS):
        # Most writers skip the learning, so that most kills land inside a commit.
        learn = writer % 25 == 1
        child, pipe = start(WRITER, path=path, writer=writer, shots=10**6, learn=learn)
        pipe.recv()
        if learn or writer % 2:
            acknowledged.add(pipe.recv())
        time.sleep(rng.uniform(0, 0.004))
        child.kill()
        acknowledged |= drain(pipe)
        child.join()
        if acknowledged and writer % 5 == 1:  # before anything else can mend the file
            assert len(read_shots(path, inputs="x", target="y")) >= len(acknowledged)
        assert sql(path, "PRAGMA integrity_check") == [("ok",)]
    kept = set(sql(path, f"SELECT id, x, y FROM {table}"))
    assert acknowledged <= kept
    assert len(acknowledged) >= KILLS / 2
    assert sql(path, "SELECT count(*) FROM playfit_predictions") == [(len(kept),)]
    with Aimer(path, ["x"], ["y"]) as aimer:
        assert aimer.shots == len(kept)


def test_two_writers_and_a_reader_lose_nothing(path, table, sql):
    writers = [start(WRITER, path=path, writer=at, shots=60, learn=at == 1) for at in (1, 2)]
    acknowledged, counts = {(pipe.recv(), pipe.recv())[1] for _, pipe in writers}, []
    while not counts or any(child.is_alive() for child, _ in writers):
        counts.append(len(read_shots(path, inputs=["x"], target="y")))
    for child, pipe in writers:
        acknowledged |= drain(pipe)
        assert child.exitcode == 0
    assert len(acknowledged) == 120
    assert set(sql(path, f"SELECT id, x, y FROM {table}")) == acknowledged
    assert counts == sorted(counts)


def test_a_locked_log_gives_a_clear_error_and_works_once_freed(path, table, sql):
    with Aimer(path, ["x"], ["y"], timeout=0.05) as aimer:
        with closing(sqlite3.connect(path)) as other:
            other.execute("BEGIN EXCLUSIVE")
            with pytest.raises(PlayfitError, match=r"locked by another program.*Nothing was saved"):
                aimer.record(SHOT, made=True)
        assert aimer.shots == 0
        aimer.record(SHOT, made=True)
    assert sql(path, f"SELECT x, y, made FROM {table}") == [(1, 2, 1)]


def test_a_shot_that_a_reader_keeps_out_of_the_file_is_not_saved(path, table, sql):
    with Aimer(path, ["x"], ["y"], timeout=0.05) as aimer:
        with closing(sqlite3.connect(path)) as reader:
            reader.execute("BEGIN")
            reader.execute("SELECT * FROM shots").fetchall()
            with pytest.raises(PlayfitError, match=r"locked by another program.*Nothing was saved"):
                aimer.record(SHOT, made=True)
        aimer.record(SHOT, made=False)
    assert sql(path, f"SELECT made FROM {table}") == [(0,)]


def test_a_reader_that_stays_connected_between_its_reads_delays_nothing(path, table):
    with Aimer(path, ["x"], ["y"], timeout=0) as aimer, closing(sqlite3.connect(path)) as reader:
        for count in range(1, 3):
            aimer.record(SHOT, made=True)
            assert len(reader.execute(f"SELECT * FROM {table}").fetchall()) == count


def test_a_plain_copy_of_an_open_log_has_every_shot_and_correction(path, table, sql):
    copy = path.with_name("copy.db")
    with Aimer(path, ["x"], ["y"]) as aimer:
        for count in range(1, 4):
            number = aimer.record(SHOT, made=False)
            shutil.copyfile(path, copy)
            assert sql(copy, f"SELECT count(*) FROM {table}") == [(count,)]
        aimer.correct(number, True)
        shutil.copyfile(path, copy)
    assert sql(copy, f"SELECT made FROM {table}") == [(0,), (0,), (1,)]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not let an open file be moved")
@pytest.mark.parametrize("then", ["nothing", "a new log takes its name", "it is moved back"])
def test_a_log_that_is_moved_keeps_its_shots_and_takes_no_more(path, table, sql, then):
    moved = path.with_name("moved.db")
    with Aimer(path, ["x"], ["y"]) as aimer:
        numbers = [aimer.record(SHOT, made=True) for _ in range(5)]
        path.rename(moved)
        if then == "a new log takes its name":
            Aimer(path, ["x"], ["y"]).close()
        for write in (lambda: aimer.record(SHOT, True), lambda: aimer.correct(numbers[0], False)):
            with pytest.raises(
                PlayfitError, match=r"moved, replaced or deleted.*Nothing was saved"
            ):
                write()
        assert aimer.shots == 5
        if then == "it is moved back":
            moved = moved.rename(path)
            numbers.append(aimer.record(SHOT, made=True))
    assert sql(moved, f"SELECT id FROM {table} WHERE made") == [(number,) for number in numbers]


def test_an_older_copy_written_over_an_open_log_is_noticed(tmp_path):
    path = tmp_path / "shots.db"
    with Aimer(path, ["x"], ["y"]) as aimer:
        backup = path.read_bytes()
        aimer.record(SHOT, True)
        path.write_bytes(backup)
        with pytest.raises(PlayfitError, match="replaced"):
            aimer.record(SHOT, True)


@pytest.mark.parametrize("name", ["1/own", "1/makes_only", "2/shared"])
def test_a_migration_that_is_killed_at_any_step_loses_nothing(tmp_path, old_log, name):
    def shots():
        log = read_shots(path, inputs="distance", target="speed")
        return list(zip(log.X.ravel(), log.made, strict=True))

    path = old_log(tmp_path / "old.db", name)
    before = shots()
    for survive in range(0, 100, 1 if KILLS > 10 else 8):
        child, pipe = start(MIGRATOR, path=path, survive=survive)
        drain(pipe)
        child.join()
        if child.exitcode == 0:
            break
        assert shots() == before
    assert survive > 10
    assert shots() == [*before, (7, True)]


@pytest.mark.skipif(sys.platform == "win32", reason="a limit on file size stands in for the disk")
def test_a_full_disk_gives_a_clear_error_and_loses_nothing(path, table, sql):
    child, pipe = start(FILLER, path=path)
    ((message, saved, learned),) = drain(pipe)
    child.join()
    assert "the disk is full" in message
    assert 0 < saved == learned
    assert sql(path, f"SELECT y FROM {table}") == [(y,) for y in [*range(saved), -1]]
    assert sql(path, "PRAGMA integrity_check") == [("ok",)]
