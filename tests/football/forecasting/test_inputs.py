"""What the market and the user add."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from playfit import InputError, football
from playfit.football.data.schedule import SCORES
from playfit.football.game.matchup import GameRatings


@pytest.fixture(scope="module")
def live(recent):
    """2021 after week 9, with lines and starters through week 11."""
    games = recent.before(2021, 11).frame
    done = (pl.col("season") < 2021) | (pl.col("week") < 10)
    return replace(recent, frame=games.with_columns(pl.when(done).then(pl.col(SCORES)).name.keep()))


@pytest.fixture(scope="module")
def plain(live):
    return football.track(live)


def margins_of(team, tracking):
    games = tracking.outlook().games.filter(
        (pl.col("home_team") == team) | (pl.col("away_team") == team)
    )
    sign = pl.when(home_team=team).then(1).otherwise(-1)
    return dict(games.select("week", sign * pl.col("home_margin")).rows())


def test_a_game_with_a_line_is_played_at_it(live):
    result = football.forecast(live, market=True)
    games = result.frame
    covers = games["our_home_cover_probability"] + games["our_push_probability"] / 2
    assert (covers - 0.5).abs().median() < 0.005 and (covers - 0.5).abs().max() < 0.03
    assert games["spread"].to_list() == games["spread_line"].to_list()
    assert games["total"].to_list() == games["total_line"].to_list()
    assert "forecast at about its own line" in " ".join(result.notes)


def test_posted_lines_foretell_later_ones_and_leave_the_doubt(simulated, blanked):
    games = simulated(teams=24, seasons=2)
    opening = (pl.col("season") == 2001) | (pl.col("week") <= 4)
    posted = games.with_columns(
        pl.when(opening).then(pl.col("spread_line", "total_line")).name.keep()
    )
    gaps, doubts = [], []
    for market in (False, True):
        schedule = blanked(posted, pl.col("season") == 2002)
        outlook = football.track(schedule, past_lines=True, market=market).outlook()
        later = outlook.games.filter(pl.col("week") > 4).join(
            games, ["season", "week", "home_team"]
        )
        gaps.append((later["home_margin"] - later["truth"]).abs().mean())
        doubts.append(outlook.covariance)
    assert gaps[1] < 0.6 * gaps[0]
    assert np.allclose(*doubts)


def test_without_lines_to_come_the_market_is_past_lines(recent):
    cut = recent.through(2021, 9)
    market = football.forecast(cut, market=True)
    assert market.frame.equals(football.forecast(cut, past_lines=True).frame)
    assert "No game to come has a line" in " ".join(market.notes)


@pytest.mark.parametrize("given", [(-2, 4), "-2:4"])
def test_an_adjustment_moves_its_own_weeks_alone(live, plain, given):
    adjusted = football.track(live, adjust={"kc": given})
    before, after = margins_of("KC", plain), margins_of("KC", adjusted)
    moved = {week: round(after[week] - before[week], 6) for week in before}
    assert moved == {10: -2, 11: -2, 13: -2, 14: 0, 15: 0, 16: 0, 17: 0, 18: 0}  # 12 is a bye
    assert margins_of("SF", adjusted) == margins_of("SF", plain)
    assert np.allclose(adjusted.outlook().strengths, plain.outlook().strengths)
    assert "Adjusted KC by -2 in weeks 10-13." in adjusted.notes


def test_an_adjustment_lasts_into_the_playoffs_as_long_as_it_is_told(live, plain):
    at = plain.standing.teams.index("KC")
    lasting, ending = (football.track(live, adjust={"KC": each}) for each in (3, (3, 10)))
    assert lasting.standing.net[at] == pytest.approx(plain.standing.net[at] + 3)
    gains = [
        lasting.outlook().strengths_in(ahead)[at] - ending.outlook().strengths_in(ahead)[at]
        for ahead in (9, 10)
    ]
    assert gains == pytest.approx([0, 3])


def test_an_adjustment_adds_to_a_line_but_another_starter_sets_it_aside(live):
    market = margins_of("KC", football.track(live, market=True))
    adjusted = margins_of("KC", football.track(live, market=True, adjust={"KC": -2}))
    assert adjusted[10] == pytest.approx(market[10] - 2)
    same, other = (
        football.track(live, market=True, quarterbacks={"KC": name})
        for name in ("Mahomes", "Henne")
    )
    assert margins_of("KC", same)[10] == pytest.approx(market[10])
    assert margins_of("KC", other)[10] < market[10] - 2
    assert "changes a starter in 2 games with a line" in " ".join(other.notes)


def test_weeks_count_from_the_next_for_a_team_that_has_played(simulated, blanked):
    games = simulated(seasons=1)
    early = games.filter(week=5)["home_team"][0]
    left = (pl.col("week") > 5) | ((pl.col("week") == 5) & (pl.col("home_team") != early))
    notes = football.track(blanked(games, left), adjust={early: (1, 1)}).notes
    assert f"Adjusted {early} by +1 in week 6." in notes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"adjust": {"T1": "two"}}, "in points, from -100 to 100"),
        ({"adjust": {"T1": float("nan")}}, "in points"),
        ({"adjust": {"T1": (1, 0)}}, "weeks as a count"),
        ({"adjust": {"T1": "1:10-13"}}, "weeks as a count"),
        ({"adjust": {"T1": 1, "t1": 2}}, "T1 is named twice"),
        ({"quarterbacks": {"T1": "TBD"}}, "Give a quarterback's name"),
        ({"quarterbacks": {"T1": ":4"}}, "Give a quarterback's name"),
        ({"quarterbacks": {"T1": "First Passer3", "T2": "First Passer3"}}, "both T1 and T2"),
    ],
)
def test_what_cannot_be_meant_is_refused(simulated, options, message):
    with pytest.raises(InputError, match=message):
        football.forecast(simulated(seasons=1), week=9, **options)


def test_a_line_is_kept_when_the_user_only_corrects_our_guess_at_the_starter(live):
    coming = pl.col("home_score").is_null()
    unlisted = pl.when(~coming).then(pl.col("^.*_qb_.*$")).name.keep()
    schedule = replace(live, frame=live.frame.with_columns(unlisted))
    assert "GB Jordan Love" in football.forecast(schedule).notes[-1]
    told = football.forecast(schedule, market=True, quarterbacks={"GB": "Rodgers"})
    game = told.frame.row(by_predicate=pl.col("home_team") == "GB", named=True)
    assert (game["home_quarterback"], game["spread"]) == ("Aaron Rodgers", game["spread_line"])
    assert "changes a starter" not in " ".join(told.notes)


@pytest.mark.parametrize(("league", "week"), [("live", 10), ("live", 11), ("college", 1)])
def test_ratings_saved_with_the_market_give_that_weeks_games(request, league, week, tmp_path):
    """College's first week has wide mismatches, and teams that play twice."""
    result = football.forecast(request.getfixturevalue(league), week=week, market=True)
    result.ratings.save(tmp_path / "ratings.json")
    played = GameRatings(football.load_ratings(tmp_path / "ratings.json"))
    for game in result.frame.drop_nulls(["spread_line", "total_line"]).iter_rows(named=True):
        matchup = played.matchup(game["home_team"], game["away_team"], neutral=game["neutral"])
        assert matchup.home_margin == pytest.approx(game["home_margin"], abs=1e-6)
        assert matchup.total == pytest.approx(game["mean_total"], abs=1e-6)
