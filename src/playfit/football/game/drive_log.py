"""Simulated games told drive by drive.

The simulator settles where a drive starts, how it ends and where the next one starts. Here each
drive also gets its last spot and its time, so that all of these agree with one another.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from playfit.arrays import Floats
from playfit.football.data.leagues import League, TimedOvertime
from playfit.football.game.drive_model import (
    QUARTER,
    TOUCHBACK,
    ZONE_OF,
    Outcome,
    Period,
    Style,
    drive_tables,
)
from playfit.football.game.engine import TRY, PlayedDrives, play_games
from playfit.football.game.matchup import GameRatings, Matchup
from playfit.football.game.sampling import MatchupSampler
from playfit.football.game.score_table import Rules
from playfit.football.game.seeds import generator
from playfit.football.ratings.model import Ratings
from playfit.notebook import Tabular

_USUAL_RESULTS = (
    *("Touchdown", "Field goal", "Missed field goal", "Out of time", "Punt", "Downs", "Fumble"),
    *("Interception", "Safety", "Punt return TD", "Defensive TD", "Two-point try"),
)
"""What each `Outcome` is called, in their order, and then `TRY`."""
RESULTS = pl.Enum(
    [*_USUAL_RESULTS, "Failed try", "Muffed punt", "Blocked field goal", "Blocked kick TD"]
)
NOTES = pl.Enum(
    [
        "kickoff returned all the way",
        "recovered the muffed punt",
        "recovered an onside kick",
        "recovered a fumbled kickoff",
    ]
)

# Limits in yards, which all but a few in a thousand real drives keep to.
LONGEST_KICK = 48  # to the goal, for a field goal of 66
NEAREST_PUNT = 30
MOST_LOST = 20
FURTHEST_CARRY = 60  # from the last snap to where the next drive starts
_USUAL_PUNT = 42  # yards, net of the return
_ONSIDE_RECOVERY = 40  # a kickoff recovered nearer the goal than this was fumbled
# The most time that a drive takes. About 97 in 100 real drives of 2019-2025 keep to it.
SECONDS_FOR_NO_GAIN = 150
SECONDS_A_YARD = 8
_CANDIDATES = 500  # games to choose one from, where margins must vary less than the simulator's

# The columns that the rules below read.
_START = pl.col("yards")
_POINTS = pl.col("points")
_SECONDS = pl.col("seconds")
_POSSESSION = pl.col("possession")
_KEPT_BALL = pl.col("kept_ball")
_NEXT_SPOT = pl.col("next_spot")  # where the next drive starts, in this offense's yards to goal
_PERIOD = ("game", "period")
_HOME_GAIN = _POINTS * _POSSESSION


@dataclass(frozen=True, eq=False, repr=False)
class PlayedGame(Tabular):
    """One simulated game.

    Attributes:
        matchup: The teams, and the mean margin and total that the ratings gave them.
        home_points: The home team's final score.
        away_points: The away team's final score.
        drives: One row a drive: `offense`, and the columns of `logged_games` after `at_home`.
    """

    matchup: Matchup
    home_points: int
    away_points: int
    drives: pl.DataFrame

    def __repr__(self) -> str:
        home = self.matchup.home
        away = self.matchup.away
        return f"<PlayedGame: {home} {self.home_points}, {away} {self.away_points}, simulated>"

    @property
    def notes(self) -> tuple[str, ...]:
        return self.matchup.notes

    def to_frame(self) -> pl.DataFrame:
        return self.drives


def play_game(
    ratings: Ratings,
    home: str,
    away: str,
    *,
    seed: int | None = None,
    neutral: bool = False,
    home_edge: float | None = None,
    raw: bool = False,
    playoff: bool = False,
    season: int | None = None,
    league: League | str | None = None,
) -> PlayedGame:
    """Play one game and keep its drives. The options are those of `simulate`.

    Without a `seed`, each call plays a new game.
    """
    teams = GameRatings(ratings, home_edge=home_edge, raw=raw, league=league)
    matchup = teams.matchup(home, away, neutral=neutral)
    sampler = MatchupSampler(matchup, season, playoff)
    rng = generator(seed)
    margins, totals = sampler.draw_means(_CANDIDATES if sampler.narrows else 1, rng)
    drives = logged_games(margins, totals, sampler.rules, rng)
    finals = drives.group_by("game", maintain_order=True).last()
    home_points, away_points = finals["home_points", "away_points"].to_numpy().T
    chosen = sampler.resample(home_points - away_points, home_points + away_points, 1, rng).item()
    offense = pl.when("at_home").then(pl.lit(matchup.home)).otherwise(pl.lit(matchup.away))
    drives = drives.filter(game=chosen)
    drives = drives.select(offense.alias("offense"), pl.exclude("game", "at_home"))
    return PlayedGame(matchup, drives["home_points"][-1], drives["away_points"][-1], drives)


def logged_games(
    home_margin: Floats, total: Floats, rules: Rules, rng: np.random.Generator
) -> pl.DataFrame:
    """Play one game for each mean margin and total, and list the drives in order.

    The columns are `game`, `at_home`, `quarter` (5 and up in overtime), `clock` (the quarter's
    seconds left at the start), `seconds` taken, `start_yards_to_goal` (0 for a kickoff returned
    all the way), `end_yards_to_goal`, `result`, `points` (negative for the defense's),
    `home_points` and `away_points` after the drive, and a `note` if it began unusually. An
    alternating overtime has a quarter for each round, and its clock and seconds are 0.
    """
    style = rules.style
    steps: list[PlayedDrives] = []
    home_tilt, away_tilt = rules.table.tilt([home_margin, -home_margin], total)
    play_games(home_tilt, away_tilt, rules.overtime, rng, style=style, log=steps)
    values = np.hstack([np.broadcast_arrays(*step) for step in steps], dtype=np.int64)
    columns = dict(zip(PlayedDrives._fields, values, strict=True))
    drawn = (columns["outcome"] % TRY, ZONE_OF[columns["yards"]], columns["length_draw"])
    columns["drawn_end"] = drive_tables(style).end[drawn].astype(np.int64)

    overtime_length = rules.overtime.seconds if isinstance(rules.overtime, TimedOvertime) else 0
    overtime = pl.col("period") >= Period.OVERTIME
    timed = ~overtime | (overtime_length > 0)
    next_start = pl.when(timed).then(_START.shift(-1).over(_PERIOD))
    kept_ball = pl.when(next_start.is_not_null()).then(_POSSESSION.diff(-1) == 0)
    elapsed = (_SECONDS.cum_sum() - _SECONDS).over(_PERIOD)
    first_quarter = pl.when(overtime).then(pl.col("period") + 3).otherwise(2 * pl.col("period") + 1)
    return (
        pl.DataFrame(columns)
        .sort("game", maintain_order=True)
        .with_columns(
            kept_ball=kept_ball,
            next_spot=pl.when(kept_ball).then(next_start).otherwise(100 - next_start),
        )
        .with_columns(end=_last_spot(style))
        .pipe(_with_fitting_times)
        .with_columns(result=_result(style), seconds=_SECONDS * timed)
        .with_columns(elapsed=elapsed)
        .select(
            "game",
            at_home=_POSSESSION == 1,
            quarter=first_quarter + pl.col("elapsed") // QUARTER,
            clock=pl.when(overtime).then(overtime_length).otherwise(QUARTER)
            - pl.col("elapsed") % QUARTER,
            seconds="seconds",
            start_yards_to_goal="yards",
            end_yards_to_goal="end",
            result="result",
            points="points",
            home_points=_HOME_GAIN.clip(lower_bound=0).cum_sum().over("game"),
            away_points=(-_HOME_GAIN).clip(lower_bound=0).cum_sum().over("game"),
            note=_note(),
        )
    )


def _is(*outcomes: int) -> pl.Expr:
    return pl.col("outcome").is_in(outcomes)


def _kicked_from(style: Style) -> pl.Expr:
    """Where a missed field goal was snapped, by the next start; null if no miss would give that."""
    touchback = _NEXT_SPOT == 100 - TOUCHBACK
    spot = _NEXT_SPOT - style.kick_setback
    spot = pl.when(touchback).then(pl.min_horizontal(spot, "drawn_end")).otherwise(spot)
    in_range = spot <= (_START + MOST_LOST).clip(upper_bound=LONGEST_KICK)
    return pl.when(in_range & (_NEXT_SPOT >= 100 - TOUCHBACK)).then(spot)


def _last_spot(style: Style) -> pl.Expr:
    """The yards to goal at a drive's last play: as drawn, within what its result allows."""
    drawn = pl.min_horizontal("drawn_end", _START + MOST_LOST)
    kick = drawn.clip(upper_bound=LONGEST_KICK)
    carried = pl.min_horizontal(drawn, _NEXT_SPOT + FURTHEST_CARRY)
    muffed = pl.min_horizontal(_NEXT_SPOT + _USUAL_PUNT, _START + MOST_LOST, 99)
    # A drive that runs out of time gains yards by the time that it takes. A team that is ahead
    # kneels for the last minute and a half, and one that is behind would kick from inside the 40.
    # The paces, 5 and 3 seconds a yard, are round figures from real drives that ran out of time.
    ahead = _HOME_GAIN.cum_sum().over("game") * _POSSESSION > 0
    running_out = (_START - (_SECONDS - 90) // 5).clip(1, _START)
    hurried = (_START - _SECONDS // 3).clip(lower_bound=_START.clip(upper_bound=40))
    return (
        pl.when(_is(TRY) & (_POINTS == 0))
        .then(_START)
        .when(_is(Outcome.TOUCHDOWN, TRY))
        .then(0)
        .when(_is(Outcome.SAFETY))
        .then(100)
        .when(_is(Outcome.FIELD_GOAL))
        .then(kick)
        .when(_is(Outcome.MISSED_FIELD_GOAL))
        .then(_kicked_from(style).fill_null(kick))
        .when(_is(Outcome.PUNT))
        .then(pl.when("kept_ball").then(muffed).otherwise(carried.clip(lower_bound=NEAREST_PUNT)))
        .when(_is(Outcome.FUMBLE, Outcome.INTERCEPTION))
        .then(carried)
        .when(_is(Outcome.DOWNS))
        .then(_NEXT_SPOT)
        .when(_is(Outcome.OUT_OF_TIME))
        .then(pl.min_horizontal(running_out, pl.when(~ahead).then(hurried)))
        .fill_null(drawn)
    )


def _result(style: Style) -> pl.Expr:
    blocked = _NEXT_SPOT.is_not_null() & _kicked_from(style).is_null()
    unusual = {
        "Failed try": _is(TRY) & (_POINTS == 0),
        "Muffed punt": _is(Outcome.PUNT) & _KEPT_BALL,
        "Blocked field goal": _is(Outcome.MISSED_FIELD_GOAL) & blocked,
        "Blocked kick TD": _is(Outcome.KICK_RETURN_TOUCHDOWN) & (pl.col("end") < NEAREST_PUNT),
    }
    return pl.coalesce(
        *(pl.when(case).then(pl.lit(name, RESULTS)) for name, case in unusual.items()),
        pl.col("outcome").replace_strict(dict(enumerate(_USUAL_RESULTS)), return_dtype=RESULTS),
    )


def _with_fitting_times(drives: pl.DataFrame) -> pl.DataFrame:
    """Make each drive's time fit its yards. The period's other drives make up the difference."""
    gain = _START - pl.col("end")
    kicked_after_a_play = _is(Outcome.FIELD_GOAL, Outcome.MISSED_FIELD_GOAL) & (gain != 0)
    four_downs = _is(Outcome.PUNT, Outcome.DOWNS, Outcome.KICK_RETURN_TOUCHDOWN)
    plays = pl.when(four_downs).then(4).when(kicked_after_a_play).then(2).otherwise(1)
    # A play takes at least 3 seconds, and one more for each 10 yards.
    least = pl.when(_is(Outcome.OUT_OF_TIME)).then(1).otherwise(3 * plays + gain.abs() // 10)
    most = SECONDS_FOR_NO_GAIN + SECONDS_A_YARD * gain.clip(lower_bound=0)

    fitting = pl.col("fitting")
    surplus = pl.col("surplus")
    # A drive at most doubles, so that a hurried one stays short.
    room_to_grow = pl.min_horizontal(most - fitting, fitting)
    room = pl.when(surplus > 0).then(room_to_grow).otherwise(fitting - least)
    # Rounding the running sum, rather than each drive's part, loses no second.
    all_room = pl.max_horizontal(pl.col("room").sum(), surplus.abs(), 1)
    handed_out = surplus * pl.col("room").cum_sum() // all_room
    part = (handed_out - handed_out.shift(fill_value=0)).over(_PERIOD)
    return (
        drives.with_columns(fitting=_SECONDS.clip(least, most))
        .with_columns(surplus=(_SECONDS - fitting).sum().over(_PERIOD))
        .with_columns(room=room)
        .with_columns(seconds=fitting + part)
    )


def _note() -> pl.Expr:
    """How a drive came about, where the one before does not show it."""
    returned, muffed, onside, fumbled = (pl.lit(note, NOTES) for note in NOTES.categories)
    again = _KEPT_BALL.shift()
    scored = _POINTS.shift()
    # After a score the other team gets the ball, and after a return touchdown the same one does.
    scorers_kept_it = again & (scored > 0)
    returners_kept_it = ~again & (scored <= -6)
    return (
        pl.when(_START == 0)
        .then(returned)
        .when(again & _is(Outcome.PUNT).shift())
        .then(muffed)
        .when(scorers_kept_it | returners_kept_it)
        .then(pl.when(_START >= _ONSIDE_RECOVERY).then(onside).otherwise(fumbled))
    )
