"""Every drive that is shown must be possible."""

import numpy as np
import polars as pl
import pytest

from playfit.football.data.leagues import COLLEGE, NFL
from playfit.football.game.drive_log import NOTES, RESULTS, logged_games
from playfit.football.game.drive_model import Outcome, drive_tables
from playfit.football.game.score_table import Rules
from playfit.football.game.seeds import generator

c = pl.col
start, end, seconds = c("start_yards_to_goal"), c("end_yards_to_goal"), c("seconds")
# Where the next drive starts, in this offense's yards to goal, and whether it is theirs.
spot, kept = c("spot"), c("kept")
recovered = c("next_note").str.contains("recovered")

PUNTED = end.is_between(30, 99) & (end - spot <= 60)
TURNED_OVER = ~kept & end.is_between(1, 99) & (end - spot <= 60)
RETURNED = c("points").is_in([-6, -7, -8])
POSSIBLE = {
    "Touchdown": (end == 0) & c("points").is_in([6, 7, 8]),
    "Field goal": end.is_between(1, 48) & (c("points") == 3),
    "Missed field goal": ~kept
    & end.is_between(1, 48)
    & (spot == pl.max_horizontal(end + c("setback"), 20)).or_(spot.is_null()),
    "Blocked field goal": ~kept & end.is_between(1, 48),
    "Out of time": spot.is_null() & end.is_between(1, start),
    "Punt": ~kept & PUNTED,
    "Muffed punt": kept
    & PUNTED
    & (end - spot >= 20)
    & c("next_note").str.contains("muffed").fill_null(False),
    "Downs": ~kept & (end == spot) & end.is_between(1, 99),
    "Fumble": TURNED_OVER,
    "Interception": TURNED_OVER,
    "Safety": ~kept & (end == 100) & (start > 70) & (c("points") == -2),
    "Punt return TD": RETURNED & end.is_between(30, 99),
    "Blocked kick TD": RETURNED & end.is_between(1, 48),
    "Defensive TD": RETURNED & end.is_between(1, 99),
    "Two-point try": (start == 3) & (end == 0) & (c("points") == 2),
    "Failed try": (start == 3) & (end == 3),
}


@pytest.fixture(scope="module")
def log():
    rng, parts = generator(7), []
    for league, playoff, setback in [(NFL, False, 8), (NFL, True, 8), (COLLEGE, False, 0)]:
        margins, totals = rng.normal([[0], [league.mean_total]], 10, (2, 6_000))
        drives = logged_games(margins, totals, Rules.of(league, None, playoff), rng)
        period = ((c("quarter") + 1) // 2).clip(upper_bound=3)
        goes_on = (c("game").diff(-1) == 0) & (period.diff(-1) == 0) & (c("clock") > 0)
        again, next_start = c("at_home") == c("at_home").shift(-1), start.shift(-1)
        parts.append(
            drives.with_columns(
                kept=pl.when(goes_on).then(again),
                spot=pl.when(goes_on).then(
                    pl.when(again).then(next_start).otherwise(100 - next_start)
                ),
                next_note=c("note").shift(-1).cast(pl.String),
                next_clock=pl.when(goes_on).then(c("clock").shift(-1)),
                setback=setback,
            )
        )
    return pl.concat(parts)


@pytest.mark.parametrize("result", RESULTS.categories)
def test_each_result_agrees_with_its_start_its_end_and_the_next_start(log, result):
    drives = log.filter(result=result)
    assert len(drives) > 10
    assert drives.filter(~POSSIBLE[result]).is_empty()
    assert (
        result.endswith(("TD", "Touchdown", "Field goal", "Safety", "point try"))
        or not drives["points"].abs().sum()
    )


def test_no_drive_loses_more_than_real_ones_do(log):
    assert log.select((end - start).max()).item() <= 30
    assert log.select(start.is_between(0, 99).all()).item()


def test_each_drive_has_time_for_its_yards_and_the_clock_runs_on(log):
    timed = log.filter(c("clock") > 0, c("result") != "Out of time")
    assert timed.filter(seconds < 3 + (start - end).abs() // 10).is_empty()
    gain = (start - end).clip(lower_bound=0)
    assert log.filter(seconds > 150 + 8 * gain).is_empty()
    assert timed.filter(c("result").is_in(["Punt", "Downs"]), seconds < 12).is_empty()
    assert log.filter((c("clock") - seconds - c("next_clock")) % 900 != 0).is_empty()
    assert log.select(c("clock").is_between(0, 900).all()).item()


def test_a_team_that_has_the_ball_out_of_turn_is_told_why(log):
    out_of_turn = log.filter(kept != (c("points") <= -6))
    assert out_of_turn["next_note"].null_count() == 0 < len(out_of_turn)
    assert log.filter(kept == (c("points") <= -6), recovered).is_empty()
    assert set(log["note"].drop_nulls()) == set(NOTES.categories)
    assert log.filter(start == 0)["result"].unique().to_list() == ["Touchdown"]


def test_no_kickoffs_spot_is_among_the_fitted_field_goals():
    assert np.max(drive_tables().end[Outcome.FIELD_GOAL]) <= 48
