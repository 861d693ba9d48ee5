"""Logs that earlier releases wrote open whole, and their bots' tables stay as they are."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest

from playfit import InputError
from playfit.aim import Aimer, read_shots

NAMES = {"inputs": ["distance"], "target": "speed"}
JOIN = "SELECT make_probability, made FROM playfit_predictions JOIN shots ON id = shot_id"
# Each log's distances in the order of firing, and which were makes, as its own release read them.
LOGS = {
    "1/own": ([1, 2], [1, 0]),
    "1/shared": ([8, 9, 1, 2], [1, 0, 1, 0]),
    "1/makes_only": ([8, 9, 1, 2], [1, 1, 1, 0]),
    "2/own": ([4, 5, 6], [1, 0, 0]),
    "2/shared": ([8, 9, 1, 2, 4, 5, 6], [1, 0, 1, 0, 1, 0, 0]),
    "2/beside": ([1, 4, 2, 5, 6], [1, 1, 0, 0, 0]),
    "2/own_with_a_bots_row": ([4, 2, 5, 6], [1, 1, 0, 0]),
    "3/own": ([4, 5, 6], [1, 0, 0]),
    "3/beside": ([1, 4, 2, 5, 6], [1, 1, 0, 0, 0]),
}


def opened(path):
    options = {"table": "throws", "outcome": "ok"} if "beside" in path.name else {}
    return Aimer(path, ["distance"], ["speed"], **options)


def shots(path):
    log = read_shots(path, **NAMES)
    return log.X.ravel().tolist(), log.made.tolist()


@pytest.fixture
def old(old_log, tmp_path):
    return lambda name: old_log(tmp_path / f"{name[2:]}.db", name)


@pytest.mark.parametrize("name", LOGS)
def test_an_old_log_is_read_unchanged_and_is_the_same_once_migrated(old, sql, name):
    path = old(name)
    distances, made = LOGS[name]
    before = path.read_bytes()
    assert shots(path) == (distances, made)
    as_read = read_shots(path, **NAMES)
    with opened(path) as aimer:
        assert (aimer.shots, aimer.makes) == (len(made), sum(made))
        assert path.read_bytes() == before
        aimer.record({"distance": 7, "speed": 17, "new key": 1}, True)
    assert sql(path, "SELECT version FROM playfit_format") == [(3,)]
    assert shots(path) == ([*distances, 7], [*made, 1])
    migrated = read_shots(path, **NAMES)
    assert migrated.rows[:-1].tolist() == as_read.rows.tolist()
    np.testing.assert_array_equal(migrated.miss[:-1], as_read.miss)
    if not name.startswith("1"):
        np.testing.assert_array_equal(as_read.miss[-2:], [[-np.inf, np.nan], [2.5, np.inf]])


@pytest.mark.parametrize("name", ["1/own", "2/own"])
def test_a_table_that_playfit_made_goes_on_with_its_join(old, sql, name):
    path = old(name)
    joined = sql(path, JOIN)
    with opened(path) as aimer:
        aimer.record({"distance": 7, "speed": 17}, True)
    assert sql(path, JOIN)[:-1] == joined


@pytest.mark.parametrize("name", ["1/shared", "1/makes_only", "2/shared", "2/own_with_a_bots_row"])
def test_an_old_shot_in_a_bots_table_is_corrected_without_touching_that_table(old, sql, name):
    path = old(name)
    table = "SELECT * FROM sqlite_master WHERE tbl_name = 'shots'"
    before = sql(path, table), sql(path, "SELECT * FROM shots")
    log = read_shots(path, **NAMES)
    number, bots = (1, 2) if "own" in name else (3, 1)
    with opened(path) as aimer:
        aimer.correct(number, False, miss=4)
        aimer.record({"distance": 7, "speed": 17, "new key": 1}, False)
        with pytest.raises(InputError, match=f"no shot {bots} that playfit wrote"):
            aimer.correct(bots, True)
    assert (sql(path, table), sql(path, "SELECT * FROM shots")) == before
    after = read_shots(path, **NAMES)
    assert (len(after), after.made.sum()) == (len(log) + 1, log.made.sum() - 1)
    assert after.miss[after.rows == number, 0].tolist() == [4]


@pytest.mark.parametrize("name", ["1/shared", "1/makes_only"])
def test_a_bots_row_that_takes_over_an_old_shots_id_is_read(old, sql, name):
    path = old(name)
    with opened(path) as aimer:
        aimer.record({"distance": 7, "speed": 17}, True)
    sql(path, "DELETE FROM shots WHERE id = 5")
    sql(path, "INSERT INTO shots (distance, speed, made) VALUES (50, 5, 0)")
    assert sql(path, "SELECT max(id) FROM shots") == [(5,)]
    assert 50 in shots(path)[0]


def test_an_original_that_the_bot_edits_is_still_passed_over(old, sql):
    path = old("1/shared")
    with opened(path) as aimer:
        aimer.record({"distance": 7, "speed": 17}, True)
    sql(path, "UPDATE shots SET speed = 2 * speed")
    assert shots(path)[0] == [8, 9, 1, 2, 7]


def test_values_that_version_1_should_have_refused_do_not_keep_its_log_shut(old):
    log = read_shots(old("1/odd_values"), **NAMES)
    assert (log.made.sum(), log.clamped.sum(), log.clean.sum()) == (11, 1, 10)


def test_an_old_log_in_the_middle_of_its_bots_transaction_is_refused_at_once(old):
    with closing(sqlite3.connect(old("1/shared"))) as bot:
        assert len(read_shots(bot, **NAMES)) == 4
        bot.execute("DELETE FROM shots")
        with pytest.raises(InputError, match="not committed"):
            read_shots(bot, **NAMES)


def test_a_later_format_is_refused(old, sql):
    path = old("2/own")
    sql(path, "UPDATE playfit_format SET version = 4")
    for read in (opened, shots):
        with pytest.raises(InputError, match=r"in format 4.*Upgrade playfit"):
            read(path)
