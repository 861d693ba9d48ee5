"""Programmes, conferences and divisions, on college's real games."""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest

from playfit import InputError, football
from playfit.football.forecasting.grading import grade, with_grades
from playfit.football.game.matchup import GameRatings

HOME_FBS, AWAY_FBS = (pl.col(f"{side}_division") == "FBS" for side in ("home", "away"))
MARGIN = pl.col("home_score") - pl.col("away_score")
POWER = ["ACC", "Big 12", "Big Ten", "Pac-12", "SEC"]


@pytest.fixture(scope="module")
def tracking(college):
    return football.track(college)


@cache
def graded(tracking):
    facts = tracking.games.select("game_id", "home_division", "away_division", "playoff")
    return with_grades(tracking.backtest(range(2017, 2022)).to_frame()).join(facts, "game_id")


@pytest.mark.parametrize(("past_lines", "brier"), [(False, 0.1755), (True, 0.1728)])
def test_the_real_record(college, tracking, past_lines, brier):
    games = graded(football.track(college, past_lines=True) if past_lines else tracking)
    top, error = games.filter(HOME_FBS, AWAY_FBS), MARGIN - pl.col("home_margin")
    grades = grade(top)
    assert grades.games == 3626 and grades.brier <= brier
    assert 0.9 <= grades.calibration.value <= 1.1 and 0.78 <= grades.coverage <= 0.82
    assert grade(top.filter("playoff")).calibration.covers(1)
    home, away = (pl.col(f"{side}_conference").is_in(POWER).cast(int) for side in ("home", "away"))
    assert abs(top.filter(home != away).select(((home - away) * error).mean()).item()) < 1.5
    assert abs(games.filter(~AWAY_FBS).select(error.mean()).item()) < 1.5
    assert games["tie_probability"].max() == 0
    assert games.filter(pl.col("spread_line").is_in([3.0, -7.0]))["push_probability"].min() > 0


def test_more_games_do_not_hurt(college, tracking):
    fewer = football.track(replace(college, frame=college.frame.filter(HOME_FBS | AWAY_FBS)))
    assert grade(graded(tracking)).brier <= grade(graded(fewer)).brier


def test_renaming_conferences_changes_nothing(college, tracking):
    names = pl.col("home_conference", "away_conference")
    renamed = pl.when(pl.col("season") >= 2019).then(names + " Plus").otherwise(names).name.keep()
    other = football.track(replace(college, frame=college.frame.with_columns(renamed)))
    games = graded(tracking).join(other.games, "game_id")
    gaps = (games["home_margin"] - games["home_margin_right"]).abs()
    assert gaps.mean() < 0.1


def test_a_team_that_changes_conference_keeps_most_of_its_rating(college):
    before = college.through(2019, 0)
    moved = before.frame.with_columns(
        pl.when(pl.col(f"{side}_team") == "Akron", season=2019)
        .then(pl.lit("SEC"))
        .otherwise(f"{side}_conference")
        .alias(f"{side}_conference")
        for side in ("home", "away")
    )
    stayed, joined = (
        football.rank(each).frame.filter(team="Akron")["net"][0]
        for each in (before, replace(before, frame=moved))
    )
    assert 0 < joined - stayed < 4


def test_tables_show_the_top_division_unless_asked(tracking):
    assert len(tracking.rank().frame) == len(tracking.ratings().top_division) == 130
    assert tracking.rank().frame["team"][0] == "Georgia"
    assert set(tracking.rank(conference="big sky").frame["conference"]) == {"Big Sky"}
    assert len(tracking.rank(division="all").frame) > 400
    week = football.Week(2021, 2)
    sizes = [
        len(tracking.forecast(week, **shown).frame)
        for shown in ({"conference": "SEC"}, {}, {"division": "all"})
    ]
    assert sizes == sorted(set(sizes))
    assert tracking.backtest(2021).grades.games == 887
    with pytest.raises(InputError, match="nearest names are Big Ten"):
        tracking.rank(conference="Big Tin")


def test_saved_ratings_play_mismatches_as_the_forecast_does(college):
    result = football.forecast(college, season=2019, week=2)
    played = GameRatings(result.ratings)
    margins = [
        played.matchup(home, away, neutral=neutral).home_margin
        for home, away, neutral in result.frame["home_team", "away_team", "neutral"].rows()
    ]
    assert result.frame["home_margin"].max() > 45
    assert np.allclose(margins, result.frame["home_margin"], atol=0.1)
