"""No forecast sees its own week's results, or anything later."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from playfit import football
from playfit.football import Week

OURS = ["game_id", "home_win_probability", "tie_probability", "home_margin", "spread", "total"]


def scrambled(frame, condition, columns, seed=1):
    """The columns' values, shuffled among the rows that meet the condition."""
    chosen = frame.filter(condition)
    shuffled = (pl.col(name).shuffle(seed + at) for at, name in enumerate(columns))
    return pl.concat([frame.filter(~condition), chosen.with_columns(shuffled)])


def scrambled_games(games, week):
    results = ["home_score", "away_score", "spread_line", "total_line"]
    results += [name for name in games.columns if "moneyline" in name]
    games = scrambled(games, week.compare() >= 0, results)
    games = scrambled(games, week.compare() > 0, [name for name in games.columns if "_qb_" in name])
    later_playoffs = (week.compare() > 0) & (pl.col("game_type") != "REG")
    swapped = games.filter(later_playoffs).rename(
        {"home_team": "away_team", "away_team": "home_team"}
    )
    return pl.concat([games.filter(~later_playoffs), swapped[::2].select(games.columns)])


def both_ways(games, drives, week, past_lines):
    """The week from `forecast`, which cuts the schedule, and from `backtest`, which doesn't."""
    schedule = football.read_schedule(games)
    alone = football.forecast(
        schedule, drives, season=week.season, week=week.week, past_lines=past_lines
    )
    walked = football.backtest(schedule, drives, seasons=week.season, past_lines=past_lines)
    return alone.to_frame()[OURS], walked.to_frame().filter(week=week.week)[OURS]


def check_week(games, drives, week, past_lines):
    frame = scrambled(
        drives.frame, week.compare() >= 0, {"change", "yards"} & {*drives.frame.columns}
    )
    changed = type(drives)(frame, drives.rosters)
    honest, *others = (
        *both_ways(games, drives, week, past_lines),
        *both_ways(scrambled_games(games, week), changed, week, past_lines),
    )
    for other in others:
        assert_frame_equal(honest, other, abs_tol=1e-7, rel_tol=0)
    # The scrambling is real: it does change the week after.
    after = Week(week.season, week.week + 1)
    if len(games.filter(after.compare() == 0, game_type="REG")):
        moved = both_ways(scrambled_games(games, week), changed, after, past_lines)[0]
        gaps = moved["home_margin"] - both_ways(games, drives, after, past_lines)[0]["home_margin"]
        assert np.abs(gaps.to_numpy()).max() > 0.1


@pytest.mark.parametrize("past_lines", [False, True])
@pytest.mark.parametrize("week", [Week(2001, 2), Week(2002, 1), Week(2003, 6)])
def test_scrambling_the_future_changes_nothing(simulated, drives_of, week, past_lines):
    kind = pl.when(pl.col("week") > 8).then(pl.lit("POST")).otherwise(pl.lit("REG"))
    games = simulated(spread=12).with_columns(game_type=kind)
    check_week(games, football.read_drives(drives_of(games)), week, past_lines)


@pytest.mark.parametrize("past_lines", [False, True])
@pytest.mark.parametrize("week", [Week(2014, 1), Week(2016, 17), Week(2019, 9), Week(2020, 18)])
def test_scrambling_real_seasons_changes_nothing(nfl_schedule, nfl_drives, week, past_lines):
    games = nfl_schedule.to_frame().filter(pl.col("season") >= 2010)
    check_week(games, nfl_drives, week, past_lines)


def test_a_table_that_stops_at_this_week_gives_the_same_forecast(nfl_schedule, blanked):
    week = Week(2018, 16)
    games = blanked(nfl_schedule.to_frame().filter(week.compare() <= 0), week.compare() == 0)
    replayed = football.forecast(nfl_schedule, season=2018, week=16)
    assert_frame_equal(football.forecast(football.read_schedule(games)).frame, replayed.frame)


def test_lines_are_used_only_when_asked_for(simulated):
    games = simulated()
    with_lines, without = (
        football.read_schedule(each) for each in (games, games.drop("spread_line", "total_line"))
    )
    plain = football.backtest(with_lines).to_frame()[OURS]
    assert_frame_equal(plain, football.backtest(without).to_frame()[OURS])
    asked = football.backtest(without, past_lines=True)
    assert_frame_equal(plain, asked.to_frame()[OURS])
    assert "no past lines" in asked.notes[0]
