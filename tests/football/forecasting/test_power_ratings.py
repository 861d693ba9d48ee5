import polars as pl
import pytest
from polars.testing import assert_frame_equal

from playfit import InputError, football
from playfit.football.forecasting.inputs import ForecastOptions

KC = pl.col("team") == "KC"
RATINGS = ["team", "offense", "defense", "net", "sd", "quarterback"]


@pytest.mark.parametrize(("week", "market"), [(10, False), (10, True), (19, False), (21, False)])
def test_the_change_is_since_the_week_befores_ranking(recent, week, market):
    now, before = (
        football.rank(recent, week=each, market=market).frame.sort("team")
        for each in (week, week - 1)
    )
    # New starters move the league's average too, and that shifts every team alike.
    unexplained = now["net"] - before["net"] - now["change"] - now["quarterback_change"]
    assert unexplained.to_list() == pytest.approx(
        [-now["quarterback_change"].mean()] * 32, abs=1e-6
    )
    has_new_starter = now["quarterback"] != before["quarterback"]
    assert (now["quarterback_change"] != 0).to_list() == has_new_starter.to_list()


@pytest.mark.parametrize("week", [20, 21])
def test_a_team_that_is_out_hardly_moves(recent, week):
    teams = football.rank(recent, week=week).frame
    assert teams.filter(pl.col("won") < 9)["change"].abs().max() < 0.3


def test_the_change_is_what_was_learned_and_leaves_out_what_the_user_adds(recent):
    plain, benched, adjusted = (
        football.rank(recent, week=10, **options).frame.row(by_predicate=KC, named=True)
        for options in ({}, {"quarterbacks": {"KC": "Henne"}}, {"adjust": {"KC": 5}})
    )
    assert plain["quarterback_change"] == 0 and benched["quarterback_change"] < -3
    assert benched["change"] == pytest.approx(plain["change"], abs=0.3)
    assert adjusted["change"] == pytest.approx(plain["change"])


def test_the_change_leaves_out_what_was_learned_of_a_backup_who_has_sat_down(recent):
    """Love started for GB in week 9, and Rodgers in weeks 8 and 10."""
    now, before = (
        football.rank(recent, **moment).frame.row(by_predicate=pl.col("team") == "GB", named=True)
        for moment in ({"week": 10}, {"week": 9, "quarterbacks": {"GB": "Rodgers"}})
    )
    assert now["quarterback_change"] > 2
    assert now["change"] == pytest.approx(now["net"] - before["net"], abs=0.25)


def test_teams_that_are_out_of_the_playoffs_are_rated_as_in_the_next_week(recent):
    tracking = football.track(recent.through(2021, 22))
    assert tracking.standing.net == pytest.approx(tracking.outlook().strengths)


def test_history_holds_what_each_weeks_ranking_showed(recent):
    history = football.track(recent.before(2021, 12)).history(since=2020)
    for season, week in [(2020, 1), (2020, 19), (2021, 7), (2021, 12)]:
        shown = football.rank(recent, season=season, week=week).frame.sort("team")
        point = history.filter(season=season, week=week - 1)
        assert_frame_equal(point[RATINGS], shown[RATINGS], abs_tol=1e-6)
    assert history.select("season", "week").row(-1) == (2021, 11)


def test_records_and_schedules_are_the_real_ones(recent):
    teams = football.rank(recent, week=10).frame
    nets, arizona = dict(teams["team", "net"].rows()), teams.filter(team="ARI").row(0, named=True)
    past = ["TEN", "MIN", "JAX", "LA", "SF", "CLE", "HOU", "GB", "SF"]
    left = ["CAR", "SEA", "CHI", "LA", "DET", "IND", "DAL", "SEA"]
    assert (arizona["won"], arizona["lost"], arizona["tied"]) == (8, 1, 0)
    assert arizona["schedule_past"] == pytest.approx(sum(map(nets.get, past)) / 9)
    assert arizona["schedule_left"] == pytest.approx(sum(map(nets.get, left)) / 8)
    assert teams["net"].is_sorted(descending=True) and teams["net"].sum() == pytest.approx(0)


def test_a_week_still_to_come_is_refused(recent):
    with pytest.raises(InputError, match="still to come"):
        football.rank(recent.through(2021, 9), week=12)


def test_a_season_not_begun_has_ratings_and_no_change(recent):
    tracking = football.track(recent.through(2021, 0))
    assert tracking.rank().frame["change"].count() == 0
    assert tracking.history(since=2021)["week"].unique().to_list() == [0]


@pytest.mark.parametrize("market", [False, True])
def test_keeping_the_history_in_the_first_walk_changes_no_answer(recent, market):
    schedule = recent.before(2021, 10)
    plain = football.track(schedule, market=market)
    kept = football.Tracking(schedule, None, ForecastOptions(market=market), history_since=2020)
    assert_frame_equal(kept.games, plain.games)
    assert_frame_equal(kept.rank().to_frame(), plain.rank().to_frame())
    for since in (0, 2020, 2021):
        assert_frame_equal(kept.history(since), plain.history(since))
