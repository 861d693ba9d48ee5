from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from playfit import InputError, football
from playfit.football import Week
from playfit.football.game.matchup import GameRatings

LAST = Week(2003, 10)
BARE = ["season", "week", "home_team", "away_team", "home_score", "away_score"]


def forecast(games, drives=None, **options):
    return football.forecast(football.read_schedule(games), drives, **options)


def error_from_truth(games, **options):
    record = football.backtest(football.read_schedule(games), **options)
    both = record.to_frame().join(games, BARE[:4])
    return np.sqrt(((both["home_margin"] - both["truth"]) ** 2).mean()), record


def test_quarterbacks_and_lines_each_bring_forecasts_nearer_the_truth(simulated):
    games = simulated(teams=24, seasons=6, weeks=16)
    bare = error_from_truth(games.select(*BARE, "truth"))[0]
    assert games["truth"].std() * 0.7 > bare > error_from_truth(games)[0]
    assert error_from_truth(games, past_lines=True)[0] < 0.75 * bare


@pytest.mark.parametrize(
    ("spread", "luck", "level"), [(14, 16, 35), (2.2, 4, 12), (12, 22, 60), (5.5, 13, 30)]
)
def test_other_leagues_are_calibrated_from_scores_alone(simulated, spread, luck, level):
    games = simulated(teams=60, seasons=4, weeks=12, spread=spread, luck=luck, level=level)
    error, record = error_from_truth(games.select(*BARE, "truth"))
    assert error < 0.7 * games["truth"].std()
    assert 0.85 < record.grades.calibration.value < 1.15
    assert 0.74 < record.grades.coverage < 0.86
    assert abs(record.to_frame()["total"].mean() - 2 * level) < 0.1 * luck + 1
    assert any("times the usual luck" in note for note in record.notes) or luck == 13


def test_seldom_seen_teams_are_learned_to_be_weak(simulated, blanked):
    games = simulated(teams=30, seasons=4).select(BARE)
    visits = [
        (season, 11, f"T{at}", f"Minor {season} {at}", 45, 10)
        for season in range(2002, 2005)
        for at in range(15)
    ]
    games = pl.concat([games, pl.DataFrame(visits, BARE, orient="row")])
    assert forecast(games, season=2004, week=11).frame["home_margin"].mean() > 20


def test_names_and_row_order_do_not_matter(simulated):
    games = simulated()
    renamed = games.sample(fraction=1, shuffle=True, seed=1).with_columns(
        pl.col("home_team", "away_team").str.reverse()
    )
    first, second = (
        forecast(each, week=10).frame["home_margin"].sort() for each in (games, renamed)
    )
    assert np.allclose(first, second, atol=1e-7)


def test_a_neutral_site_mirrors_when_teams_swap(simulated):
    games = simulated().with_columns(neutral=LAST.compare() == 0)
    other = {"home": "away", "away": "home"}
    swaps = {name: other[name[:4]] + name[4:] for name in games.columns if name[:4] in other}
    last = games.filter("neutral").rename(swaps).select(games.columns)
    swapped = forecast(pl.concat([games.filter(~pl.col("neutral")), last]), week=10).frame
    ours = forecast(games, week=10).frame.sort("home_team")
    assert np.allclose(ours["home_margin"], -swapped.sort("away_team")["home_margin"], atol=1e-7)
    at_home = forecast(games.drop("neutral"), week=10).frame
    assert at_home["home_margin"].mean() > ours["home_margin"].mean() + 0.5


def test_the_default_is_what_is_left_of_the_next_week(simulated, blanked):
    games = simulated()
    left = (LAST.compare() == 0) & (pl.int_range(pl.len()) % 2 == 0)
    result = forecast(blanked(games, left))
    assert (result.week, len(result.frame)) == (LAST, 3)
    assert_frame_equal(
        result.frame, forecast(games, week=10).frame.join(result.frame, "game_id", "semi")
    )


def test_cancelled_games_are_left_out_and_postponed_ones_come_next(simulated, blanked):
    games = simulated(seasons=1).with_columns(gameday=pl.format("2001-09-{}", 10 + pl.col("week")))
    lost = pl.int_range(pl.len()) == 20
    games = blanked(games, lost | (pl.col("week") == 10))
    assert_frame_equal(forecast(games).frame, forecast(games.filter(~lost)).frame)
    redated = games.with_columns(
        gameday=pl.when(lost).then(pl.lit("2001-09-20")).otherwise("gameday")
    )
    assert len(forecast(redated).frame) == len(forecast(games).frame) + 1


def test_a_first_game_is_forecast_from_home_advantage_alone():
    games = pl.DataFrame([(2030, 1, "A", "B", None, None)], BARE, orient="row")
    result = forecast(games)
    game = result.frame.row(0, named=True)
    assert 1 < game["home_margin"] < 3 and 0.52 < game["home_win_probability"] < 0.6
    assert "No game has been played" in result.notes[0]


def test_a_league_of_ties_and_blank_lines_works(simulated):
    some = pl.when(pl.col("week") % 2 == 0).then("spread_line")
    games = simulated().with_columns(some, home_score=17, away_score=17)
    record = football.backtest(football.read_schedule(games), past_lines=True)
    assert record.grades.brier < 0.2 and record.to_frame()["home_margin"].is_finite().all()
    assert record.comparison()["games"].to_list() == [60]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Every game in the schedule has been played"),
        ({"season": 1990, "week": 1}, "no season 1990"),
        ({"week": 40}, "no games in week 40 of 2003"),
        ({"season": 2002, "week": -3}, "no games in week -3"),
        ({"season": 2001, "week": 0}, "no games in week 0"),
        ({"week": "5-9"}, "weeks in a row"),
        ({"week": range(9, 5)}, "weeks in a row"),
        ({"week": range(1, 9, 2)}, "weeks in a row"),
        ({"season": 2002}, "Give a week"),
        ({"week": 3, "quarterbacks": {"T99": "A"}}, "no team 'T99'"),
    ],
)
def test_an_impossible_request_says_why(simulated, options, message):
    with pytest.raises(InputError, match=message):
        forecast(simulated(), **options)


def test_saved_ratings_play_the_forecast(simulated, tmp_path):
    result = forecast(simulated(teams=30), week=10, quarterbacks={"T3": "Spare Passer3"})
    result.ratings.save(tmp_path / "ratings.json")
    played = GameRatings(football.load_ratings(tmp_path / "ratings.json"))
    for game in result.frame.iter_rows(named=True):
        matchup = played.matchup(game["home_team"], game["away_team"])
        assert abs(matchup.home_margin - game["home_margin"]) < 1
        assert abs(matchup.total - game["mean_total"]) < 2


def test_doubt_grows_with_time_and_shrinks_with_games(simulated):
    schedule = football.read_schedule(simulated())
    early, late = (football.track(schedule.through(2003, week)).outlook() for week in (0, 8))
    assert late.covariance.trace() < early.covariance.trace()
    assert np.linalg.eigvalsh(late.covariance).min() > -1e-9
    assert abs(late.strengths.sum()) < 1e-9
    assert late.games["weeks_ahead"].unique().sort().to_list() == [0, 1]


def test_history_ends_at_the_ratings_now(simulated):
    tracking = football.track(football.read_schedule(simulated().select(BARE)))
    history = tracking.history(since=2003)
    assert len(history) == 12 * 11
    assert_frame_equal(history.filter(week=10).drop("season", "week"), tracking.standing.to_frame())


def test_drives_that_match_no_game_are_reported(simulated, drives_of):
    games = simulated()
    drives = drives_of(games)
    strays = drives.head(3).with_columns(offense=pl.lit("Nobody"))
    clean = forecast(games, football.read_drives(drives), week=10)
    result = forecast(games, football.read_drives(pl.concat([drives, strays])), week=10)
    assert_frame_equal(result.frame, clean.frame)
    assert "Left out 3 drives that match no game in the schedule: Nobody-" in " ".join(result.notes)
    assert not clean.frame.equals(forecast(games, week=10).frame)


def test_drives_without_a_season_are_placed_by_their_games(simulated, drives_of):
    games = simulated()
    drives = drives_of(games).filter(season=2002)
    undated = forecast(games, football.read_drives(drives.drop("season")), week=2)
    assert_frame_equal(undated.frame, forecast(games, football.read_drives(drives), week=2).frame)
    assert "the schedule's 2002" in " ".join(undated.notes)


def test_every_real_drive_finds_its_game(nfl_schedule, nfl_drives):
    assert not any("Left out" in note for note in football.track(nfl_schedule, nfl_drives).notes)


@pytest.mark.parametrize(("weeks", "message"), [(1, "1,200 games"), (30, "2,000 quarterbacks")])
def test_input_past_a_limit_is_refused(weeks, message):
    rows = [(2001, at % weeks, f"H{at // 30}", f"A{at % 30}", 9, 3) for at in range(1200)]
    games = pl.DataFrame(rows, BARE, orient="row")
    if weeks > 1:
        ids = {f"{side}_qb_id": [f"{side}{at}" for at in range(1200)] for side in ("home", "away")}
        games = games.hstack(pl.DataFrame(ids))
    with pytest.raises(InputError, match=message):
        football.track(football.read_schedule(games))


def test_a_finished_regular_season_goes_on_to_its_playoffs(recent):
    games = football.forecast(recent.through(2021, 18)).frame
    assert set(games["home_team"]) == {"KC", "BUF", "CIN", "TB", "DAL", "LA"}


def test_results_are_short_and_carry_the_readers_notes(simulated, blanked):
    games = blanked(simulated(), (LAST.compare() == 0) | (pl.int_range(pl.len()) == 20))
    results = [call(games) for call in (football.forecast, football.rank, football.backtest)]
    for result in results:
        assert len(repr(result)) < 60 and "<table" in result._repr_html_()
        assert "cancelled" in result.notes[0]


def test_several_weeks_are_all_forecast_from_the_eve_of_the_first(simulated, blanked):
    games = simulated()
    replayed = forecast(games, week=range(5, 10))
    assert replayed.frame["week"].unique().sort().to_list() == [5, 6, 7, 8, 9]
    assert repr(replayed) == "<Forecast: weeks 5-9 of 2003, 30 games>"
    assert_frame_equal(replayed.frame.filter(week=5), forecast(games, week=5).frame)
    assert replayed.frame.filter(pl.col("week") > 5)["spread_line"].count() == 0
    other_scores = pl.when(Week(2003, 5).compare() >= 0).then(9).otherwise("home_score")
    changed = forecast(games.with_columns(home_score=other_scores), week=range(5, 10))
    assert_frame_equal(changed.frame, replayed.frame)

    live = forecast(blanked(games, Week(2003, 5).compare() >= 0), week=range(5, 10))
    assert live.frame["spread_line"].null_count() == 0


def test_other_settings_can_be_given(simulated):
    shipped = football.ForecastSettings.of("general")
    no_effects = replace(shipped, margin=replace(shipped.margin, effects={}))
    plain, same, other = (
        football.track(simulated(), settings=each) for each in (None, shipped, no_effects)
    )
    assert plain.games.equals(same.games) and not plain.games.equals(other.games)
    assert isinstance(plain.standing, football.PowerRatings)
    assert isinstance(plain.outlook(), football.Outlook)


@pytest.mark.parametrize(
    ("setting", "misspelt", "meant"),
    [("effects", "back_up", "backup"), ("drive_weights", "yard", "yards")],
)
def test_a_misspelt_name_in_the_settings_is_refused(simulated, setting, misspelt, meant):
    shipped = football.ForecastSettings.of("general")
    changed = replace(shipped, total=replace(shipped.total, **{setting: {misspelt: 1.0}}))
    with pytest.raises(InputError, match=f"'{misspelt}'.*{meant}"):
        football.track(simulated(), settings=changed)
