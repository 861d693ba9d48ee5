"""The rules of the game, checked on the drives of many simulated games."""

from functools import cache

import numpy as np
import polars as pl
import pytest

from playfit.football.data.leagues import COLLEGE, NFL, Reply, TimedOvertime
from playfit.football.game.drive_log import logged_games
from playfit.football.game.engine import play_games
from playfit.football.game.score_table import Rules, score_table
from playfit.football.game.seeds import generator

c = pl.col
GAMES = 15_000


@cache
def drives(rules):
    played_by = Rules.of(NFL)._replace(overtime=rules)
    return logged_games(np.zeros(GAMES), np.full(GAMES, 45.0), played_by, generator(1))


def overtimes(rules):
    """One row for each overtime: its drives' points, and who had the ball."""
    return (
        drives(rules)
        .filter(c("quarter") > 4)
        .group_by("game")
        .agg(
            "points",
            "at_home",
            seconds=c("seconds").sum(),
            margin=(c("home_points") - c("away_points")).last(),
        )
    )


@pytest.mark.parametrize(
    ("season", "playoff", "reply", "minutes"),
    [
        (2011, False, Reply.NONE, 15),
        (2012, False, Reply.FIELD_GOAL, 15),
        (2016, False, Reply.FIELD_GOAL, 15),
        (2017, False, Reply.FIELD_GOAL, 10),
        (2024, False, Reply.FIELD_GOAL, 10),
        (2025, False, Reply.ANY, 10),
        (None, False, Reply.ANY, 10),
        (1, False, Reply.ANY, 10),
        (2009, True, Reply.NONE, None),
        (2010, True, Reply.FIELD_GOAL, None),
        (2021, True, Reply.FIELD_GOAL, None),
        (2022, True, Reply.ANY, None),
    ],
)
def test_each_season_has_its_overtime(season, playoff, reply, minutes):
    assert NFL.overtime(season, playoff) == TimedOvertime(reply, minutes)


@pytest.mark.parametrize("rules", NFL.all_overtimes, ids=str)
def test_overtime_ends_when_the_rules_say(rules):
    answerable = {Reply.NONE: [], Reply.FIELD_GOAL: [3], Reply.ANY: [3, 6, 7, 8]}[rules.reply]
    answered = 0
    for _, points, at_home, seconds, margin in overtimes(rules).iter_rows():
        gains = np.where(at_home, points, np.negative(points))
        for drive, lead in enumerate(np.cumsum(gains)[:-1]):
            assert lead == 0 or (drive == 0 and points[0] in answerable)
        answered += len(points) > 1 and points[0] > 0
        assert margin != 0 or seconds == 60 * rules.minutes
        assert rules.minutes is None or seconds <= 60 * rules.minutes
        if len(points) == 1 and points[0] in answerable and seconds < 600:
            answered -= 1  # only a kickoff that the kickers recover denies the answer
        if abs(points[-1]) > 6 and len(points) > 2 and margin:
            pytest.fail("A sudden-death touchdown was converted.")
    assert answered > 50 if answerable else answered == 0


@pytest.mark.parametrize(
    ("season", "two_from", "tries_from"), [(2018, 3, 99), (2019, 3, 5), (2021, 2, 3)]
)
def test_college_overtime_alternates_from_the_25_until_someone_leads(season, two_from, tries_from):
    even = np.zeros(GAMES)
    log = logged_games(even, even + 40, Rules.of(COLLEGE, season), generator(1))
    margin = c("home_points") - c("away_points")
    assert log.group_by("game").last().filter(margin == 0).is_empty()
    extra = log.filter(c("quarter") > 4).with_columns(round=c("quarter") - 4)
    assert extra["round"].max() > 5
    assert extra.filter(
        c("start_yards_to_goal") != pl.when(c("round") < tries_from).then(25).otherwise(3)
    ).is_empty()
    assert 7 in extra.filter(round=two_from - 1)["points"]
    assert 7 not in extra.filter(c("round") >= two_from)["points"]
    assert set(extra.filter(c("round") >= tries_from)["points"]) <= {0, 2}
    rounds = extra.group_by("game", "round", maintain_order=True).agg(
        "points", first=c("at_home").first(), sides=c("at_home").n_unique(), margin=margin.last()
    )
    last = c("round") == c("round").max().over("game")
    assert rounds.select(((c("margin") != 0) == last).all()).item()
    assert rounds.filter(c("sides") == 1, c("points").list.first() >= 0).is_empty()
    assert rounds.filter(c("first") == c("first").shift().over("game")).is_empty()
    # A winning touchdown is not converted, and a team that needs a touchdown does not kick.
    pairs = {tuple(points) for points in rounds["points"]}
    assert {(0, 6), (3, 6), (7, 7), (6, 7)} <= pairs
    assert not {(0, 7), (3, 7), (7, 3)} & pairs


def test_only_tied_games_go_on_and_each_half_is_thirty_minutes():
    regulation = drives(NFL.overtime()).filter(c("quarter") <= 4)
    halves = regulation.group_by("game", c("quarter") > 2).agg(c("seconds").sum())
    assert halves["seconds"].to_list() == [1800] * (2 * GAMES)
    tied = regulation.group_by("game").last().filter(c("home_points") == c("away_points"))
    assert set(tied["game"]) == set(overtimes(NFL.overtime())["game"])


def test_each_team_receives_one_halfs_kickoff():
    regulation = drives(NFL.overtime()).filter(c("quarter").is_in([1, 3]), clock=900)
    openers = regulation.group_by("game").agg(
        first=c("at_home").first(), second=c("at_home").filter(quarter=3).first()
    )
    assert (openers["first"] != openers["second"]).all()
    assert openers["first"].mean() == pytest.approx(0.5, abs=0.02)


def test_teams_play_to_the_score_late():
    lead = (c("home_points") - c("away_points")) * pl.when("at_home").then(1).otherwise(-1)
    late = drives(NFL.overtime()).filter(c("clock").is_between(30, 90), quarter=4)
    late = late.with_columns(lead=lead - c("points"))

    def share(result, low, high):
        return (late.filter(c("lead").is_between(low, high))["result"] == result).mean()

    assert share("Field goal", -2, 0) > 3 * share("Touchdown", -2, 0)
    assert share("Field goal", -8, -4) == share("Punt", -8, -1) == 0
    assert share("Out of time", 1, 30) > 0.7


def test_the_log_tells_the_same_games_as_the_scores():
    even = np.full(GAMES, score_table().tilt(0.0, 45.0))
    scores = play_games(even, even, NFL.overtime(), generator(1))
    finals = drives(NFL.overtime()).group_by("game", maintain_order=True).last()
    assert np.array_equal(finals["home_points"] - finals["away_points"], scores.margin)
    assert np.array_equal(finals["home_points"] + finals["away_points"], scores.total)


@pytest.mark.parametrize(
    ("season", "start"), [(2013, 22.5), (2021, 25.3), (2023, 25.5), (2024, 30.0), (None, 30.8)]
)
def test_drives_start_after_a_kickoff_where_they_really_did_that_season(season, start):
    even = np.zeros(3_000)
    log = logged_games(even, even + 45, Rules.of(NFL, season), generator(1))
    received = log.filter(c("points").shift() >= 3, c("note").is_null(), c("quarter").is_in([1, 3]))
    assert 100 - received["start_yards_to_goal"].mean() == pytest.approx(start, abs=0.8)
    totals = log.group_by("game").agg(c("points").abs().sum())["points"]
    assert totals.mean() == pytest.approx(45, abs=0.7)


def test_todays_games_have_todays_punts_and_turnovers_on_downs():
    """The odd weeks of 2025 had 7.2 punts a game, and 1.3 turnovers on downs."""
    results = drives(NFL.overtime())["result"]
    assert (results == "Punt").sum() / GAMES == pytest.approx(7.2, abs=0.3)
    assert (results == "Downs").sum() / GAMES == pytest.approx(1.3, abs=0.15)


def test_scores_look_like_the_nfls():
    """Real seasons' closing lines have a mean of about 2 and a spread of 6."""
    rng = generator(0)
    line, total = rng.normal([[1.7], [45.5]], [[6], [4]], (2, 200_000))
    scores = play_games(
        score_table().tilt(line, total), score_table().tilt(-line, total), NFL.overtime(), rng
    )
    assert 0.13 < np.mean(np.abs(scores.margin) == 3) < 0.16
    assert 0.08 < np.mean(np.abs(scores.margin) == 7) < 0.105
    assert 0.002 < np.mean(scores.margin == 0) < 0.008
    assert 0.04 < scores.overtime.mean() < 0.07
    assert 44 < scores.total.mean() < 48
    assert 12.3 < np.std(scores.margin - line) < 13.8
