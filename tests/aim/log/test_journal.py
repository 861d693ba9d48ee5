"""What the Aimer writes is what it reads back, alone and beside a bot's table."""

import sqlite3
import threading
from contextlib import closing, suppress

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from playfit import InputError, PlayfitError
from playfit.aim import Aimer, fetch_makes, read_shots
from playfit.aim.aimer.learner import Learner
from playfit.aim.log.entries import Entry
from playfit.aim.log.journal import Journal, write_log
from playfit.aim.log.layout import LogLayout


class Listener(Learner):
    """Stands in for the learner, and keeps a row for each shot that it is told of."""

    @property
    def heard(self):
        shots = self.history[self.history.is_informative]
        columns = [shots.points, shots.miss, shots.directions, shots.made, shots.scored]
        rows = np.column_stack(columns).tolist()
        return [tuple(None if x != x else x for x in row) for row in rows]

    def relearn(self, history):
        super().relearn(history[:0])
        self.history = history


@pytest.fixture(autouse=True)
def listener(monkeypatch):
    monkeypatch.setattr("playfit.aim.aimer.aimer.Learner", Listener)


@pytest.fixture(autouse=True)
def no_waiting_for_the_disk(monkeypatch):
    """These tests are about what is written. Those of durability keep the wait."""
    monkeypatch.setattr("playfit.aim.log.journal._SYNCHRONOUS", "OFF")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "bot.db"


def opened(path, **options):
    return Aimer(path, ["distance"], ["speed"], **options)


def shot(distance, **others):
    return {"distance": distance, "speed": 10 + distance, **others}


def heard(aimer):
    return aimer._learner.heard


def distances(aimer):
    return [row[0] for row in heard(aimer)]


def reopened(path, **options):
    with opened(path, **options) as aimer:
        return aimer


# A bot's key, the value that it gives its nth row, and the end of its CREATE TABLE.
KEYS = [
    ("id INTEGER PRIMARY KEY", lambda n: None, ""),
    ("id INTEGER PRIMARY KEY AUTOINCREMENT", lambda n: None, ""),
    ("id INTEGER PRIMARY KEY ON CONFLICT REPLACE", lambda n: n, ""),
    ("id INT PRIMARY KEY", lambda n: n, ""),
    ("id INT PRIMARY KEY", lambda n: None, ""),
    ("id TEXT PRIMARY KEY", lambda n: f"{n * 7919 % 101:x}-uuid", ""),
    ("id INTEGER PRIMARY KEY", lambda n: n, "WITHOUT ROWID"),
    ("id TEXT PRIMARY KEY", lambda n: f"shot-{n + 7}", "WITHOUT ROWID"),
    ("id", lambda n: (n - 1) % 2, ""),
    ("tag", lambda n: "a", ""),
]
QUIRKS = [
    "",
    ", clean_make DEFAULT 1",
    ", clean_make NOT NULL DEFAULT 0",
    ", experiment_label DEFAULT 'manual'",
    ", level NOT NULL ON CONFLICT IGNORE",
    ", UNIQUE (distance) ON CONFLICT IGNORE",
    ", CHECK (speed < 1000)",
]
OUTCOMES = st.sampled_from([True, False, None])
HALVES = (
    st.none()
    | st.floats(-1e9, 1e9)
    | st.sampled_from(["long", "short", "left", "blocked", 1.038, 948])
)
MISSES = HALVES | st.tuples(HALVES, HALVES)
KEY_NAMES = ["clamped", "Clean Make", "direction", "required_direction", "experiment_label", "id"]
KEY_NAMES += ["hit", "result", "fired_at", "rowid", "OID", "_rowid_", "SPEED", "miss"]
KEY_NAMES += ['a "b"', "^a$"]
VALUES = [None, 0, 1, -1, 2.5, True, "rim", "no", " UP", "down", "-", "", "x" * 50, np.nan, 2**70]
EXTRAS = st.dictionaries(st.sampled_from(KEY_NAMES), st.sampled_from(VALUES), max_size=2)
STEPS = st.lists(
    st.tuples(st.just("record"), OUTCOMES, MISSES, EXTRAS)
    | st.tuples(st.just("correct"), OUTCOMES, MISSES, st.integers(0, 9))
    | st.tuples(st.sampled_from(["add", "add", "change", "delete", "restart"]), st.booleans()),
    min_size=4,
    max_size=10,
)


class Bot:
    """Keeps its table with positional INSERTs, and a copy of it that no Aimer has been near."""

    def __init__(self, path, sql, key, quirk, *, table, outcome):
        self.paths, self.sql, self.table = (path, path.with_name("alone.db")), sql, table
        self.key, self.quirk, self.outcome, self.count = key, quirk, outcome, 0
        columns = f"{key[0]}, distance, speed{f', {outcome}' if outcome else ''}{quirk}"
        self.run(f"CREATE TABLE {table} ({columns}) {key[2]}")

    def run(self, statement, *values):
        return [self.sql(path, statement, *values) for path in self.paths]

    def add(self, made):
        self.count += 1
        row = [self.key[1](self.count), -self.count, 5, *([made] if self.outcome else [])]
        if not self.quirk.startswith((", UNIQUE", ", CHECK")) and self.quirk:
            row.append(None if "experiment" in self.quirk else made or not self.outcome)
        self.run(f"INSERT INTO {self.table} VALUES ({', '.join('?' * len(row))})", *row)

    def change(self, made):
        column = self.outcome or "speed"
        self.run(f"UPDATE {self.table} SET {column} = ? WHERE distance = ?", made, -self.count)

    def delete(self, _):
        self.run(f"DELETE FROM {self.table} WHERE distance = ?", -self.count)
        self.run("VACUUM")


def play(path, steps, bot=None, **options):
    """Returns the Aimer, and the last outcome and miss of each shot that it acknowledged."""
    aimer, acknowledged = opened(path, **options), {}
    for at, (step, made, *rest) in enumerate(steps, 1):
        if step == "record":
            with suppress(InputError):
                number = aimer.record(shot(at, **rest[1]), made, miss=rest[0])
                assert number not in acknowledged
                is_clean = made is None and rest[1].get("Clean Make") == 1
                acknowledged[number] = (at, True if is_clean else made)
        elif step == "correct" and acknowledged:
            number = list(acknowledged)[rest[1] % len(acknowledged)]
            aimer.correct(number, made, miss=rest[0])
            acknowledged[number] = (acknowledged[number][0], made)
        elif step == "restart":
            aimer.close()
            aimer = opened(path, **options)
        elif bot and step != "correct":
            getattr(bot, step)(made)
            aimer.refresh()
    aimer.close()
    return aimer, acknowledged


def stored(path, sql):
    """The distance and outcome under each id, from whichever table playfit writes to."""
    query = "SELECT tbl_name FROM sqlite_master WHERE name GLOB 'playfit_shots*' OR name = ?"
    tables = sql(path, query, "playfit_made_this_table")
    rows = [
        row for (name,) in tables for row in sql(path, f"SELECT id, distance, made FROM {name}")
    ]
    return {number: (distance, made) for number, distance, made in rows}


# Each example has its own files, which makes shrinking one slow.
each_example_has_its_files = settings(
    phases=[Phase.generate], suppress_health_check=[HealthCheck.function_scoped_fixture]
)


@each_example_has_its_files
@given(
    st.sampled_from(KEYS),
    st.sampled_from(QUIRKS),
    st.sampled_from([("shots", "made"), ("shots", "hit"), ("shots", ""), ("throws", "bullseye")]),
    STEPS,
)
def test_beside_any_table_live_is_reopened_no_shot_is_lost_and_the_bot_is_undisturbed(
    tmp_path_factory, sql, key, quirk, names, steps
):
    path = tmp_path_factory.mktemp("log") / "bot.db"
    bot = Bot(path, sql, key, quirk, table=names[0], outcome=names[1])
    bot.add(True)
    bot.add(False)
    options = {"table": "throws", "outcome": "bullseye"} if names[0] == "throws" else {}
    aimer, acknowledged = play(path, steps, bot, **options)

    assert heard(reopened(path, **options)) == heard(aimer)
    assert stored(path, sql) == acknowledged
    for query in (f"SELECT * FROM {bot.table}", f"PRAGMA table_info({bot.table})"):
        beside, alone = bot.run(query)
        assert beside == alone
    bots = [-distance for distance in distances(aimer) if distance < 0]
    assert bots == sorted(bots) and len(bots) == len(bot.run(f"SELECT 1 FROM {bot.table}")[0])


@each_example_has_its_files
@given(
    st.sampled_from([None, "1/own", "1/shared", "1/makes_only", "2/own", "2/shared"]),
    st.sampled_from([None, "up"]),
    STEPS,
)
def test_in_its_own_table_live_is_reopened_and_no_shot_is_lost(
    tmp_path_factory, sql, old_log, start, direction, steps
):
    path = tmp_path_factory.mktemp("log") / "bot.db"
    if start:
        old_log(path, start)
    aimer, acknowledged = play(path, steps, direction=direction)
    assert heard(reopened(path, direction=direction)) == heard(aimer)
    assert acknowledged.items() <= stored(path, sql).items()


@pytest.mark.parametrize("bots_table", [False, True])
def test_every_kind_of_miss_is_read_back_exactly(path, sql, bots_table):
    if bots_table:
        sql(path, "CREATE TABLE shots (distance, speed, made)")
    misses = [0.1 + 0.2, "Long", "short", (3, -1e-300), None, np.array([None, "long"]), np.nan]
    with opened(path) as aimer:
        numbers = [aimer.record(shot(1), False, miss=miss) for miss in misses]
        aimer.correct(numbers[0], True)
        aimer.correct(numbers[-1], False, miss=np.float32(2))
    nan, inf = np.nan, np.inf
    expected = [[0.1 + 0.2, nan], [inf, nan], [-inf, nan], [3, -1e-300], [nan, nan], [nan, inf]]
    np.testing.assert_array_equal(read_shots(path).miss, [*expected, [2, nan]])


def test_a_miss_teaches_even_when_the_outcome_is_unknown(path):
    with opened(path) as aimer:
        aimer.record(shot(1), None, miss=4)
        aimer.record(shot(2), None)
    assert heard(aimer) == heard(reopened(path)) == [(1, 11, 4, None, 0, False, False)]
    assert read_shots(path).left_out == {"with no outcome": 1}


def test_a_shot_that_lacks_any_one_control_counts_on_reopening_too(path):
    with Aimer(path, ["distance"], ["speed", "spin"]) as aimer:
        aimer.record({"distance": 1, "speed": 2}, True)
        aimer.record({"distance": 1, "spin": 3}, True)
    with Aimer(path, ["distance"], ["speed", "spin"]) as again:
        assert heard(again) == heard(aimer) and again.shots == 2


def test_a_log_of_makes_alone_keeps_its_makes(data, path):
    path.write_bytes((data / "faults/makes-only.db").read_bytes())
    names = ["hoop_y", "hoop_x"], ["platform_y"]
    with Aimer(path, *names) as aimer:
        aimer.record({"hoop_y": 450, "hoop_x": 715, "platform_y": 460}, True)
    with Aimer(path, *names) as aimer:
        assert aimer.makes == len(fetch_makes(path).y) == 53


def test_refresh_learns_what_the_bot_added_or_changed_in_order_and_writes_nothing(path, sql):
    sql(path, "CREATE TABLE throws (distance, speed, bullseye, landing_error)")
    sql(path, "INSERT INTO throws VALUES (1, 11, 0, 12.5), (2, 12, NULL, NULL)")
    before = path.read_bytes()
    names = {"table": "throws", "outcome": "bullseye", "miss": "landing_error"}
    with opened(path, **names) as aimer:
        aimer.observe(shot(7), True)
        aimer.refresh()
        assert path.read_bytes() == before
        aimer.record(shot(8, bullseye="miss", landing_error="short"))
        sql(path, "INSERT INTO throws VALUES (3, 13, 'miss', 'long')")
        aimer.record(shot(9), True)
        sql(path, "UPDATE throws SET bullseye = 1 WHERE distance = 2")
        assert distances(aimer) == [1, 7, 8, 9]
        before = path.read_bytes()
        aimer.refresh()
        assert path.read_bytes() == before
    assert distances(aimer) == [1, 2, 7, 8, 3, 9]
    assert [row[2] for row in heard(aimer)] == [12.5, None, None, -np.inf, np.inf, None]
    assert distances(reopened(path, **names)) == [1, 2, 8, 3, 9]
    np.testing.assert_array_equal(
        read_shots(path).miss[:, 0], [12.5, np.nan, -np.inf, np.inf, np.nan]
    )
    assert read_shots(path).rows.tolist() == [1, 2, 1_000_000_001, 3, 1_000_000_002]


def test_a_bad_row_from_the_bot_stops_refresh_until_it_is_mended(path, sql):
    sql(path, "CREATE TABLE shots (id INTEGER PRIMARY KEY, distance, speed, made)")
    with opened(path) as aimer:
        sql(path, "INSERT INTO shots VALUES (7, 1, 2, 1), (9, 'far', 2, 1)")
        for _ in range(2):
            with pytest.raises(InputError, match="row 9: column 'distance'"):
                aimer.refresh()
        sql(path, "UPDATE shots SET distance = 3 WHERE id = 9")
        aimer.refresh()
        assert distances(aimer) == [1, 3]


def test_two_tables_of_one_bot_keep_their_shots_apart(path, sql):
    for at, table in enumerate(["throws", "kicks"]):
        sql(path, f"CREATE TABLE {table} (distance, speed, made)")
        with opened(path, table=table) as aimer:
            aimer.record(shot(at), True)
    assert [distances(reopened(path, table=table)) for table in ("throws", "kicks")] == [[0], [1]]


def test_a_table_under_another_name_is_pointed_out_and_nothing_is_created(path, sql):
    sql(path, "CREATE TABLE settings (key, value)")
    assert "no table called 'shots'" in reopened(path).notes[0]
    sql(path, "CREATE TABLE throws (distance, speed, made)")
    for options in ({}, {"table": "throw"}):
        with pytest.raises(InputError, match="as in table='throws'"):
            opened(path, **options)
    for options in ({"outcome": "bullseye"}, {"miss": "error"}):
        with pytest.raises(InputError, match=r"has no column '(bullseye|error)'"):
            opened(path, table="throws", **options)
    assert sql(path, "SELECT name FROM sqlite_master") == [("settings",), ("throws",)]


def test_the_bot_may_make_its_table_after_the_aimer_has_opened(path, sql):
    with opened(path, table="throws", outcome="ok") as aimer:
        aimer.record(shot(1), True)
        sql(path, "CREATE TABLE throws (distance, speed, ok)")
        sql(path, "INSERT INTO throws VALUES (2, 12, 0)")
        aimer.refresh()
    assert distances(aimer) == [1, 2]


@pytest.mark.parametrize(
    ("others", "message"),
    [
        ({"clamped": -1}, "has -1 for clamped"),
        ({"clean_make": "rim"}, "has 'rim' for clean_make"),
        ({"direction": "the ninth"}, "at most 8 directions"),
        ({"Speed": 3}, "would share a column"),
        ({"trace": [1, 2]}, "A log holds numbers and text"),
    ],
)
def test_a_value_that_could_not_be_read_back_is_refused_at_once(path, others, message):
    with opened(path) as aimer:
        for direction in range(8):
            aimer.record(shot(1, direction=direction), True)
        with pytest.raises(InputError, match=message):
            aimer.record(shot(2, **others), True)
    assert aimer.shots == reopened(path).shots == 8


@pytest.mark.parametrize("miss", ["wide", np.inf, (1, 2, 3), True, {"x": 1}])
def test_a_miss_of_another_kind_is_refused(miss):
    with pytest.raises(InputError, match="miss must be"):
        opened(None).record(shot(1), False, miss=miss)


def test_threads_lose_no_acknowledged_shot(path, sql, monkeypatch):
    acknowledged = {}

    def work(first):
        for distance in range(first, first + 25):
            number = aimer.record(shot(distance), None)
            aimer.correct(number, distance % 2)
            acknowledged[number] = (distance, distance % 2)

    with opened(path) as aimer:
        threads = [threading.Thread(target=work, args=[first]) for first in (0, 100, 200)]
        for step in ("start", "join"):
            for thread in threads:
                getattr(thread, step)()
    assert len(acknowledged) == 75 and stored(path, sql) == acknowledged
    assert heard(aimer) == heard(reopened(path))


def test_a_shots_own_keys_mean_what_they_do_in_the_bots_table(path, sql):
    sql(path, "CREATE TABLE shots (distance, speed, ring, call)")
    sql(path, "INSERT INTO shots VALUES (1, 11, 10.0, 'Hit'), (1, 11, 9, 'Long')")
    with opened(path, outcome="ring=10", miss="call") as aimer:
        aimer.record(shot(1, ring=10.0, call="Hit"))
        aimer.record(shot(1, ring=9, call="Long"))
    assert read_shots(path).made.tolist() == [True, False] * 2
    np.testing.assert_array_equal(read_shots(path).miss[:, 0], [np.nan, np.inf] * 2)


def test_a_closed_log_takes_no_more_shots(path):
    with pytest.raises(PlayfitError, match="Nothing was saved"):
        reopened(path).record(shot(1), True)


def test_a_table_that_the_bot_made_in_place_of_ours_is_the_bots(path, sql):
    with opened(path) as aimer:
        aimer.record(shot(3), True)
    sql(path, "DROP TABLE shots")
    sql(path, "CREATE TABLE shots (id INTEGER PRIMARY KEY, distance, speed, made)")
    sql(path, "INSERT INTO shots VALUES (1, 5, 5, 0)")
    with opened(path) as aimer:
        aimer.record(shot(1), True)
        with pytest.raises(InputError, match="no shot 1 that playfit wrote"):
            aimer.correct(1, True)
    assert sql(path, "SELECT * FROM shots") == [(1, 5, 5, 0)]


def test_a_connection_is_not_taken_for_a_files_name():
    with closing(sqlite3.connect(":memory:")) as bot, pytest.raises(InputError, match="the path"):
        opened(bot)


def test_a_log_written_at_once_has_its_misses_with_or_without_their_name(path, sql):
    points, miss = np.array([[1.0, 2], [3, 4]]), np.array([[0.5, np.nan], [np.inf, -2]])
    made = np.array([True, False])
    write_log(
        path, ["distance"], ["speed"], points, made, miss, miss_names=["landing"], simulated=1
    )
    for name in (None, "landing"):
        np.testing.assert_array_equal(read_shots(path, miss=name).miss, miss)
    with pytest.raises(InputError, match="no column 'lading'"):
        read_shots(path, miss="lading")
    assert sql(path, "SELECT made, simulated FROM shots") == [(1, 1), (0, 1)]


def test_a_ninth_direction_is_refused_before_anything_is_written(path):
    layout = LogLayout(("distance",), ("speed",))

    def facing(*directions):
        return [Entry.of(layout, [1, 2], True, None, {"direction": one}) for one in directions]

    with closing(Journal(path, layout)) as journal:
        with pytest.raises(InputError, match="at most 8 directions"):
            journal.add(facing(*"abcdefghi"))
        journal.add(facing(*"abcdefgh"))
        with pytest.raises(InputError, match="at most 8 directions"):
            journal.add(facing("i"))
    before = path.read_bytes()
    with closing(Journal(path, layout)) as journal:
        assert len(journal.read()) == 8
        with pytest.raises(InputError, match="at most 8 directions"):
            journal.add(facing("a", "i"))
        assert path.read_bytes() == before
        assert journal.add(facing("H", None)) == 10
