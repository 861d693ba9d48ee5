import numpy as np
import polars as pl
import pytest

from playfit import football
from playfit.football.data.leagues import COLLEGE
from playfit.football.game.matchup import GameRatings
from playfit.metrics import brier_scores, slope


@pytest.fixture(scope="module")
def games(data):
    return football.read_schedule(data / "football/games-1999-2021.csv").to_frame()


@pytest.mark.parametrize("penalty", [0.0, 0.011])
def test_shrunk_ratings_predict_next_weeks_games(data, games, penalty):
    drives = football.read_drives(data / "football/course-drives-2016.csv")
    rows = []
    for week in range(7, 17):
        ratings = football.fit(drives.weeks(week - 6, week - 1), penalty)
        leagues = GameRatings(ratings), GameRatings(ratings, raw=True)
        for game in games.filter(season=2016, week=week).iter_rows(named=True):
            teams = game["home_team"], game["away_team"]
            margins = [
                each.matchup(*teams, neutral=game["neutral"]).home_margin for each in leagues
            ]
            rows.append((*margins, game["home_score"] - game["away_score"]))
    shrunk, raw, real = np.array(rows).T

    def brier(margins):
        table = football.score_distributions(margins)
        chance = table.home_win_probability + table.tie_probability / 2
        return brier_scores(chance, (np.sign(real) + 1) / 2).mean()

    assert brier(shrunk) < min(brier(raw), brier(0 * raw))
    assert slope(shrunk, real).covers(1)


def test_college_lines_give_the_real_key_numbers_and_spreads(data):
    """The figures are those of the 2,366 games between FBS teams in 2022-2024."""

    def read(pattern):
        return pl.concat(pl.read_csv(file, infer_schema=False) for file in data.glob(pattern))

    top = pl.col("home_conference", "away_conference").is_in(COLLEGE.divisions["FBS"])
    lines = read("recent-college/*-lines-*.csv").group_by("game_id")
    lines = lines.agg(pl.col("spread", "over_under").cast(float).median()).drop_nulls()
    lines = lines.join(
        read("recent-college/*-games-*.csv").filter(pl.all_horizontal(top)), "game_id"
    )
    margin, total = -lines["spread"].to_numpy(), lines["over_under"].to_numpy()
    table = football.score_distributions(margin, total, league="college", season=2023)
    shares = [np.mean(table.push_probability(k) + table.push_probability(-k)) for k in (3, 7)]
    assert shares == pytest.approx([0.105, 0.089], abs=0.012)  # two standard errors
    for points, sd in [(table.margin_distribution, 15.3), (table.total_distribution, 15.8)]:
        assert np.sqrt(np.mean(points.sd**2)) == pytest.approx(sd, abs=0.45)


def test_closing_lines_give_the_real_share_of_each_margin(data, games):
    latest = football.read_schedule(data / "recent-nfl/games-2022-2024.csv").to_frame()
    recent = pl.concat([games, latest], how="diagonal_relaxed")
    recent = recent.filter(pl.col("season") >= 2019, ~pl.col("playoff"))
    table = football.score_distributions(
        recent["spread_line"], recent["total_line"], season=recent["season"]
    )
    real = (recent["home_score"] - recent["away_score"]).abs()
    for size in (1, 2, 3, 4, 5, 6, 7, 10, 14):
        expected = np.mean(table.push_probability(size) + table.push_probability(-size))
        assert (real == size).mean() == pytest.approx(
            expected, abs=3 * (expected / len(real)) ** 0.5
        )
