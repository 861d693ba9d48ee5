import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import brier_score_loss, log_loss, mean_absolute_error

from playfit import InputError, football
from playfit.football.forecasting.grading import Grades
from playfit.football.game.matchup import GameRatings
from playfit.football.game.score_table import score_distributions
from playfit.metrics import Interval, brier_scores, slope

MARGIN = pl.col("home_score") - pl.col("away_score")


@pytest.fixture(scope="module")
def games(simulated):
    return simulated().filter(MARGIN != 0)


@pytest.fixture(scope="module")
def tracking(games):
    return football.track(football.read_schedule(games))


def rival(record, name):
    return record.comparison().row(by_predicate=pl.col("forecast") == name, named=True)


def test_grades_agree_with_scikit_learn(tracking):
    record = tracking.backtest()
    frame, grades = record.to_frame().with_columns(margin=MARGIN), record.grades
    chance, won = frame["home_win_probability"] + frame["tie_probability"] / 2, frame["margin"] > 0
    assert record.seasons == (2002, 2003)
    assert grades.brier == pytest.approx(brier_score_loss(won, chance))
    assert grades.log_loss == pytest.approx(log_loss(won, chance))
    assert grades.margin_mae == pytest.approx(
        mean_absolute_error(frame["margin"], frame["home_margin"])
    )
    assert grades.pushes == (frame["margin"] == frame["spread_line"]).sum()
    assert record.by_season()["wins"].sum() == grades.wins
    assert record.calibration(4)["games"].sum() == grades.games


def test_bets_go_to_the_side_that_we_favour(games):
    absurd = football.read_schedule(games.with_columns(spread_line=-99.5))
    grades = football.backtest(absurd).grades
    assert (grades.wins, grades.losses) == (grades.games, 0)


@pytest.mark.parametrize(("wins", "losses", "claims"), [(56, 44, False), (560, 440, True)])
def test_an_edge_is_claimed_only_where_the_interval_shows_it(wins, losses, claims):
    grades = Grades(1, 0, 0, 0, 0, Interval(1, 1, 1), 0, wins, losses, 0, 0, 0, 0)
    assert ("no betting edge" not in grades.verdict) == claims


def test_moneylines_give_the_markets_chance_without_its_cut(games):
    priced = games.with_columns(spread_line=8.5, home_moneyline=-300, away_moneyline=250)
    record = football.backtest(football.read_schedule(priced))
    won = record.to_frame().select(MARGIN > 0).to_series()
    chance = np.full(len(won), 0.75 / (0.75 + 1 / 3.5))
    assert rival(record, "closing line")["brier"] == pytest.approx(brier_score_loss(won, chance))


def test_six_week_ratings_are_what_fit_and_game_give(games, drives_of):
    drives = football.read_drives(drives_of(games))
    record = football.backtest(football.read_schedule(games), drives, seasons=2003)
    errors = []
    for game in games.filter(pl.col("week") > 6, season=2003).iter_rows(named=True):
        ratings = football.fit(drives.weeks(game["week"] - 6, game["week"] - 1), 0.011)
        expected = GameRatings(ratings).matchup(game["home_team"], game["away_team"]).home_margin
        errors.append(abs(game["home_score"] - game["away_score"] - expected))
    assert rival(record, "six-week ratings")["margin_mae"] == pytest.approx(np.mean(errors))


def test_others_are_graded_on_just_the_games_they_share(tracking, tmp_path):
    ours = tracking.backtest().to_frame()
    ours.head(30).write_csv(tmp_path / "mine.csv")
    coin = ours.select("game_id", "season", "home_team", coin=pl.when(season=2003).then(0.5))
    stray = coin.head(1).with_columns(game_id=pl.lit("nowhere"))
    record = tracking.backtest(against=[tmp_path / "mine.csv", pl.concat([coin, stray])])
    same, flipped = rival(record, "mine"), rival(record, "coin")
    assert (same["games"], same["brier_gap"], same["margin_mae_gap"]) == (30, 0, 0)
    assert (flipped["brier"], flipped["margin_mae"]) == (0.25, None)
    assert flipped["our_brier"] == pytest.approx(tracking.backtest(2003).grades.brier)
    assert "1 row with no game in the schedule: nowhere" in " ".join(record.notes)


@pytest.mark.parametrize(
    ("column", "message"),
    [([55.0, 60.0], "from 0 to 1"), (["0.5", "high"], "'high'"), (["a", "b"], "no column of")],
)
def test_a_bad_file_of_forecasts_is_refused(tracking, column, message):
    with pytest.raises(InputError, match=message):
        tracking.backtest(
            against=tracking.games.head(2).select("game_id", theirs=pl.Series(column))
        )


def test_seasons_without_results_are_refused(tracking):
    with pytest.raises(InputError, match="seasons with results are 2001, 2002, 2003"):
        tracking.backtest(range(1990, 1995))


@pytest.mark.parametrize("with_drives", [False, True])
@pytest.mark.parametrize(
    ("past_lines", "beaten", "score"), [(False, "qb_elo", 0.2146), (True, "nfelo", 0.2131)]
)
def test_the_real_record(data, nfl_schedule, nfl_drives, with_drives, past_lines, beaten, score):
    record = football.backtest(
        nfl_schedule,
        nfl_drives if with_drives else None,
        seasons=range(2012, 2022),
        past_lines=past_lines,
        against=data / "football" / "peer-forecasts-2012-2021.csv",
    )
    theirs = rival(record, beaten)
    assert (theirs["games"], round(theirs["brier"], 4)) == (2682, score)
    assert theirs["brier_gap"] < 0
    assert 0.9 <= record.grades.calibration.value <= 1.1
    assert 0.77 <= record.grades.coverage <= 0.83


@pytest.mark.parametrize("penalty", [0, 0.011])
def test_default_shrinkage_holds_on_play_by_play(nfl_schedule, nfl_drives, penalty):
    rows = []
    for season in (2019, 2020, 2021):
        for week in range(7, 17):
            played = GameRatings(
                football.fit(nfl_drives.season(season).weeks(week - 6, week - 1), penalty)
            )
            games = nfl_schedule.games(season).filter(week=week)
            for home, away, neutral, margin in games.select(
                "home_team", "away_team", "neutral", MARGIN
            ).rows():
                rows.append((played.matchup(home, away, neutral=neutral).home_margin, margin))
    expected, margins = np.array(rows).T
    table = score_distributions(expected)
    brier = brier_scores(
        table.home_win_probability + table.tie_probability / 2, (np.sign(margins) + 1) / 2
    )
    assert 0.8 <= slope(expected, margins).value <= 1.2
    assert brier.mean() <= 0.236


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ((1 - pl.col("home_win_probability")).alias("theirs"), "seems to be the away team's"),
        (pl.col("home_win_probability").alias("away_win_prob"), "by its name, away_win_prob"),
        (pl.col("home_cover_probability").alias("cover"), "by its name, cover"),
        ((MARGIN > 0).cast(int).alias("home_won"), "nearly all 0 or 1"),
        (pl.format("{}ish", "week").alias("theirs"), "theirs"),
    ],
)
def test_a_column_that_is_no_home_win_chance_is_not_graded_as_one(tracking, column, message):
    with pytest.raises(InputError, match=message):
        tracking.backtest(against=tracking.backtest().to_frame().select("game_id", column))


def test_the_record_says_when_its_settings_saw_it(nfl_schedule):
    tracking = football.track(nfl_schedule)
    assert "fitted on 1999-2016" in " ".join(tracking.backtest(2016).notes)
    test = tracking.backtest(range(2017, 2022))
    assert "in-sample" not in " ".join(test.notes) and round(test.grades.brier, 4) <= 0.2150


def test_a_schedule_with_no_results_has_nothing_to_grade(simulated, blanked):
    with pytest.raises(InputError, match="has no results to grade"):
        football.backtest(blanked(simulated(seasons=1), pl.lit(True)))


def test_a_backtest_is_the_same_alone_and_from_a_tracking(simulated):
    alone, tracked = football.backtest(simulated()), football.track(simulated()).backtest()
    assert_frame_equal(alone.to_frame(), tracked.to_frame())
    assert alone.notes == tracked.notes


def test_totals_are_graded_against_the_line(games):
    record = football.backtest(football.read_schedule(games.with_columns(total_line=20.5)))
    points = record.to_frame().select(pl.col("home_score") + pl.col("away_score")).to_series()
    grades = record.grades
    assert (grades.total_wins, grades.total_losses) == ((points > 20).sum(), (points <= 20).sum())
    line_error = mean_absolute_error(points, [20.5] * len(points))
    assert rival(record, "closing line")["total_mae"] == pytest.approx(line_error)


def test_weeks_add_up_to_the_whole_record(tracking):
    record = tracking.backtest()
    weeks = record.by_week()
    assert weeks["week"].to_list() == list(range(1, 11))
    assert np.average(weeks["brier"], weights=weeks["games"]) == pytest.approx(record.grades.brier)


def test_a_line_at_the_usual_odds_is_an_even_bet_whatever_we_think(tracking):
    games = tracking.backtest().to_frame()
    chance = games["home_cover_probability"] / (1 - games["push_probability"])
    assert chance.to_list() == pytest.approx([0.5] * len(games), abs=0.002)
    assert games["our_home_cover_probability"].max() > 0.6
    value = (1 - games["push_probability"]) * (0.5 * 100 / 110 - 0.5)
    assert games["away_spread_value"].to_list() == pytest.approx(value.to_list(), abs=0.004)


def test_quoted_odds_set_the_chance_and_the_payout(games):
    quoted = games.with_columns(total_line=45.5, over_odds=-150, under_odds=130)
    record = football.backtest(football.read_schedule(quoted))
    game = record.to_frame().row(0, named=True)
    chance = 0.6 / (0.6 + 1 / 2.3)
    assert game["over_probability"] == pytest.approx(chance, abs=0.002)
    assert game["under_value"] == pytest.approx((1 - chance) * 1.3 - chance, abs=0.005)


def test_the_real_return_is_what_the_bets_won(tracking):
    record = tracking.backtest()
    grades = record.grades
    spreads = record.prices().row(by_predicate=pl.col("market") == "spread", named=True)
    assert spreads["return"] == pytest.approx((grades.wins / 1.1 - grades.losses) / grades.games)
    assert spreads["our_value"] > 0 > spreads["value"]


@pytest.mark.parametrize("league", ["nfl", "college"])
def test_stated_values_hold_on_seasons_that_nothing_was_fitted_to(data, league):
    earlier = {"nfl": "football/games-1999-2021.csv", "college": "college/games-202[01].csv"}
    later = sorted((data / f"recent-{league}").glob("*games-*.csv"))
    lines = sorted((data / f"recent-{league}").glob("*lines-*.csv"))
    schedule = football.read_schedule([*data.glob(earlier[league]), *later], lines=lines)
    for market in football.backtest(schedule, seasons=range(2022, 2025)).prices().to_dicts():
        assert market["brier"] <= 0.2505
        assert market["return_low"] < market["value"] < market["return_high"]


def test_openers_are_graded_by_the_move_toward_our_spread(tracking, games):
    assert tracking.backtest().openers().is_empty()
    ours = tracking.backtest([2001, 2002, 2003]).to_frame()
    games = games.join(
        ours.select("season", "week", "home_team", "spread"), ["season", "week", "home_team"]
    )
    opened = games.with_columns(
        opening_spread=pl.col("spread") + 4, spread_line=pl.col("spread") + 3
    )
    moves = football.backtest(opened.drop("spread")).openers()
    assert moves.select("least_gap", "move").rows() == [(1, 1), (3, 1)]


def test_openers_from_before_the_season_are_not_counted_as_fresh(simulated):
    """Every line opens before the season, and only the first week's are right then."""
    opener = pl.when(week=1).then("spread_line").otherwise(pl.col("spread_line") / 4)
    moves = football.backtest(simulated(teams=40).with_columns(opening_spread=opener)).openers()
    row = moves.row(0, named=True)
    assert row["move_low"] > 1 and row["fresh_games"] > 0 and row["fresh_move"] == 0


def test_a_forecaster_may_have_a_name_that_ends_like_a_column_of_the_game(tracking):
    theirs = tracking.games.select("game_id", "home_score", "spread_line", baseline=0.5)
    assert rival(tracking.backtest(against=theirs), "baseline")["brier"] == 0.25
