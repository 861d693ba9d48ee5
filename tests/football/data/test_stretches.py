"""Columns that are reversed or a row out of place, where no other column restates them."""

import numpy as np
import polars as pl
import pytest

from playfit import InputError, football

WEEK = pl.col("week")
SPREAD = pl.col("spread_line")
HOME = pl.col("home_score")
AWAY = pl.col("away_score")


def edited(games, where, **cells):
    return games.with_columns(
        pl.when(where).then(cell).otherwise(name).alias(name) for name, cell in cells.items()
    )


@pytest.fixture(scope="module")
def college(data):
    files = [data / "college" / f"games-{year}.csv" for year in (2018, 2019)]
    games = pl.concat(map(pl.read_csv, files)).drop("point_diff", "total_points")
    return games.rename({"home_points": "home_score", "away_points": "away_score"})


@pytest.mark.parametrize(
    ("where", "home", "away", "slip"),
    [
        (WEEK == 6, AWAY, HOME, "reversed"),
        (WEEK > 0, AWAY, HOME, "reversed"),
        (WEEK > 5, HOME.shift(), AWAY.shift(), "one row too low"),
        (WEEK > 5, HOME.shift(-1), AWAY.shift(-1), "one row too high"),
    ],
)
def test_college_scores_that_slipped_show_without_any_lines(college, where, home, away, slip):
    games = edited(college, where & (pl.col("season") == 2019), home_score=home, away_score=away)
    with pytest.raises(InputError, match=f"of 2019, the scores .* look {slip}"):
        football.read_schedule(games)


def test_nfl_scores_that_are_swapped_go_against_the_spreads(nflverse):
    games = nflverse.filter(season=2021).drop("result", "total")
    with pytest.raises(InputError, match="or else the scores"):
        football.read_schedule(games.with_columns(home_score=AWAY, away_score=HOME))


@pytest.mark.parametrize("dropped", [[], ["home_moneyline", "away_moneyline"]])
def test_coming_spreads_that_are_a_row_down_are_refused(nflverse, dropped):
    games = nflverse.filter(season=2021, game_type="REG").drop("result", "total", *dropped)
    games = edited(games, WEEK > 9, home_score=None, away_score=None, spread_line=SPREAD.shift())
    with pytest.raises(InputError, match=r"week 10 of 2021 .* the spreads .* one row too low"):
        football.read_schedule(games)


def test_one_teams_games_tell_nothing_of_its_opponents_form(college):
    for team in ("Florida", "Florida State", "Duke", "Ole Miss", "Ball State"):
        own = college.filter(
            pl.any_horizontal(pl.col("home_team", "away_team") == team), season=2019
        )
        assert len(football.read_schedule(own)) == len(own)


def test_columns_of_pure_noise_are_not_taken_for_a_slip(season):
    for seed in range(12):
        random = np.random.default_rng(seed)
        games = season.with_columns(
            home_score=random.integers(2, 45, len(season)),
            away_score=random.integers(2, 45, len(season)),
            spread_line=random.normal(2, 6, len(season)),
        )
        assert football.read_schedule(games).frame["spread_line"].count() == len(season)
