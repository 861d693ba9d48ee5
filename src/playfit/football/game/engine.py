"""The simulator: many games played in step, a drive at a time, through both halves and overtime.

Whether a drive scores is a cumulative logit in its situation s, shifted by the offense's tilt:

    logit P(touchdown)               = touchdown[s] + tilt
    logit P(touchdown or field goal) = score[s] + tilt

Everything else about a drive is drawn from the tables as fitted.

McCullagh (1980), "Regression models for ordinal data", JRSS B 42.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from playfit.arrays import Bools, Floats
from playfit.football.data.leagues import AlternatingOvertime, Overtime, Reply, TimedOvertime
from playfit.football.game.drive_model import (
    DRAWS,
    DURATION_DRAWS,
    HALF,
    LEAD_CLASS_OF,
    LONGEST_DRIVE,
    NFL_STYLE,
    ONSIDE,
    ONSIDE_CLOCK,
    QUARTER,
    SHAPE,
    STRETCH_OF,
    WHOLE_CLOCK,
    WIDEST_LEAD,
    ZONE_OF,
    DriveTables,
    Outcome,
    Period,
    Style,
    drive_tables,
)

_, _LEADS, _ZONES = SHAPE
# A situation's flat index in the tables is the sum of one entry from each of these.
_BY_CLOCK = (STRETCH_OF * _LEADS * _ZONES).astype(np.int32)
_BY_LEAD = (LEAD_CLASS_OF * _ZONES).astype(np.int32)
_BY_YARDS = ZONE_OF.astype(np.int32)

_LEAD_VALUES = 2 * WIDEST_LEAD + 1
# `clip` is much quicker with bounds of the array's own type.
_LEAD_BOUNDS = np.array([-WIDEST_LEAD, WIDEST_LEAD], np.int16)
_DRIVE_TIME_BOUNDS = np.array([0, LONGEST_DRIVE], np.int16)

_NOISE_DRAWS = 4096
_QUANTILES = (np.arange(_NOISE_DRAWS) + 0.5) / _NOISE_DRAWS
LOGISTIC = np.log(_QUANTILES / (1 - _QUANTILES)).astype(np.float32)
"""Quantiles of the logistic distribution. A draw is below x with a chance whose log odds are x."""

BATCH = 16_384
"""Games to play at once: enough to hide Python's overhead, and few enough to stay in cache."""

TRY = len(Outcome)
"""The outcome of a possession that is only a try for two points."""
TRY_YARDS = 3
OVERTIME_YARDS = 25
_TWO_POINT_RATE = 0.48  # the NFL's, in 2019-2021

Array = NDArray[Any]


@dataclass
class GameStates:
    """Games in progress, one element each.

    Attributes:
        game: Its index among all the games played.
        possession: 1 if the home team has the ball, and -1 if the away team has.
        yards: The offense's distance to the goal.
        clock: The seconds left in the period.
        mean_tilt: The mean of the two teams' tilts.
        home_tilt_gap: How far the home team's tilt is above that mean.
        margin: Home points minus away points.
        total: Their sum.
    """

    game: Array
    possession: Array
    yards: Array
    clock: Array
    mean_tilt: Array
    home_tilt_gap: Array
    margin: Array
    total: Array

    def keep(self, rows: Array) -> None:
        """Drop all the other games."""
        for name, values in vars(self).items():
            setattr(self, name, look_up(values, rows))


class PlayedDrives(NamedTuple):
    """One drive of each game in progress. `points` are the offense's, or minus the defense's."""

    period: int
    """A `Period`, or more for the later rounds of an alternating overtime."""
    game: Array
    possession: Array
    yards: Array
    outcome: Array
    seconds: Array
    points: Array
    length_draw: Array
    """One draw sets a drive's time, its end and the next start, since they go together."""


def play_drive(
    live: GameStates,
    period: Period,
    tables: DriveTables,
    rng: Generator,
    *,
    unhurried: bool = False,
) -> PlayedDrives:
    """Play each game's next drive, and move `live` past it.

    If `unhurried`, teams make the choices that they would in a first half.
    """
    count = len(live.game)
    # Drawing is slow, so a drive takes only five random bytes: two for noise, and three others.
    words = rng.bit_generator.random_raw(5 * count // 8 + 1)
    bits = words.astype("<u8", copy=False).view(np.uint8)
    noise_draw = bits[: 2 * count].view("<u2") & (_NOISE_DRAWS - 1)
    failure_draw, length_draw, points_draw = bits[2 * count : 5 * count].reshape(3, count)

    lead = live.margin * live.possession
    zone = look_up(_BY_YARDS, live.yards)
    lead_index = lead.clip(*_LEAD_BOUNDS) + WIDEST_LEAD
    played_as = Period.FIRST_HALF if unhurried else period
    situation = look_up(_BY_CLOCK[played_as], live.clock) + zone
    situation += look_up(_BY_LEAD, lead_index)

    noise = look_up(LOGISTIC, noise_draw) - live.mean_tilt
    noise -= live.home_tilt_gap * live.possession
    failure = look_up(tables.failure, situation * DRAWS + failure_draw)
    # This gives 0 for a touchdown, 1 for a field goal, and otherwise `failure`. Arithmetic is
    # several times quicker than np.where on unpredictable conditions.
    outcome = (failure - 1) * (noise > look_up(tables.score, situation))
    outcome += noise > look_up(tables.touchdown, situation)

    row = (situation * len(Outcome) + outcome) * DURATION_DRAWS
    share = look_up(tables.duration, row + length_draw // (DRAWS // DURATION_DRAWS))
    longest = live.clock.clip(*_DRIVE_TIME_BOUNDS).astype(np.int32)
    seconds = ((longest * share + (WHOLE_CLOCK - 1)) // WHOLE_CLOCK).astype(np.int16)
    live.clock = live.clock - seconds

    row = outcome.astype(np.int32) * (2 * _LEAD_VALUES) + lead_index
    if period is not Period.FIRST_HALF:
        row += (live.clock <= QUARTER) * np.int16(_LEAD_VALUES)
    points = look_up(tables.points, row * DRAWS + points_draw)
    live.margin += points * live.possession
    live.total += abs(points)

    handover = outcome
    if period is Period.SECOND_HALF:
        scored_but_trails = (points > 0) & (lead + points < 0)
        onside = scored_but_trails & (live.clock <= ONSIDE_CLOCK)
        handover = np.maximum(outcome, onside * np.uint8(ONSIDE))
    row = handover.astype(np.int32) * _ZONES + zone
    start = look_up(tables.next_start, row * DRAWS + length_draw)
    step = PlayedDrives(
        period, live.game, live.possession, live.yards, outcome, seconds, points, length_draw
    )
    # `start` is -1 - yards where the same team has the ball again. Bit operations undo that.
    again = start >> 7  # -1 there, and 0 elsewhere
    live.yards = start ^ again
    live.possession = live.possession * (-1 - 2 * again)
    return step


def look_up(table: Array, index: Array) -> Array:
    """A flat look-up. No index is out of range; "wrap" is just NumPy's quickest mode."""
    return table.take(index, mode="wrap")


@dataclass(frozen=True)
class Scores:
    """Each game's final home margin and total, and whether it went to overtime."""

    margin: Array
    total: Array
    overtime: Bools


def play_games(
    home_tilt: Floats,
    away_tilt: Floats,
    rules: Overtime,
    rng: Generator,
    *,
    style: Style = NFL_STYLE,
    log: list[PlayedDrives] | None = None,
    overtime_only: bool = False,
) -> Scores:
    """Play one game for each pair of tilts. Every drive is appended to `log`, if given."""
    tables = drive_tables(style)
    count = len(home_tilt)
    scores = Scores(np.zeros(count, np.int16), np.zeros(count, np.int16), np.zeros(count, bool))
    mean_tilt = ((home_tilt + away_tilt) / 2).astype(np.float32)
    home_tilt_gap = ((home_tilt - away_tilt) / 2).astype(np.float32)
    mean_tilt += style.level_sd * rng.standard_normal(count, np.float32)
    home_tilt_gap += style.gap_sd * rng.standard_normal(count, np.float32)

    def toss(games: int) -> Array:
        return 2 * rng.integers(2, size=games, dtype=np.int8) - 1

    def play_period(period: Period, games: Array, possession: Array) -> None:
        yards = tables.kickoff.take(rng.integers(DRAWS, size=len(games), dtype=np.uint8))
        clock = np.full(len(games), HALF, np.int16)
        carried = (each[games] for each in (mean_tilt, home_tilt_gap, scores.margin, scores.total))
        live = GameStates(games, possession, yards, clock, *carried)
        if period is not Period.OVERTIME:
            drives = _half(live, period, tables, rng)
        elif isinstance(rules, TimedOvertime):
            drives = _timed_overtime(live, rules, tables, rng)
        else:
            drives = _alternating_overtime(live, rules, tables, rng)
        while len(live.game):
            step, over = next(drives)
            if log is not None:
                log.append(step)
            done = np.flatnonzero(over)
            if len(done):
                ended = look_up(live.game, done)
                scores.margin[ended] = look_up(live.margin, done)
                scores.total[ended] = look_up(live.total, done)
                live.keep(np.flatnonzero(~over))

    if not overtime_only:
        receiver = toss(count)
        play_period(Period.FIRST_HALF, np.arange(count), receiver)
        play_period(Period.SECOND_HALF, np.arange(count), -receiver)
    scores.overtime[:] = scores.margin == 0
    tied = np.flatnonzero(scores.overtime)
    play_period(Period.OVERTIME, tied, toss(len(tied)))
    return scores


_Drives = Iterator[tuple[PlayedDrives, Bools]]
"""Plays each live game's next drive, and says whether its period is over after that."""


def _half(live: GameStates, period: Period, tables: DriveTables, rng: Generator) -> _Drives:
    while True:
        yield play_drive(live, period, tables, rng), live.clock == 0


def _timed_overtime(
    live: GameStates, rules: TimedOvertime, tables: DriveTables, rng: Generator
) -> _Drives:
    live.clock[:] = rules.seconds
    # While a score could be answered, teams play as they do early in a game.
    can_be_answered = rules.reply is not Reply.NONE
    while True:
        step = play_drive(live, Period.OVERTIME, tables, rng, unhurried=can_be_answered)
        if rules.minutes is None:
            live.clock[:] = rules.seconds
        over = live.margin != 0
        if can_be_answered:
            is_answerable = step.points > 0 if rules.reply is Reply.ANY else step.points == 3
            # A kickoff that the kicking team recovers uses up the other's chance to answer.
            over &= ~is_answerable | (live.possession == step.possession)
        over |= live.clock == 0
        _skip_needless_conversions(live, step, over)
        yield step, over
        can_be_answered = False


def _alternating_overtime(
    live: GameStates, rules: AlternatingOvertime, tables: DriveTables, rng: Generator
) -> _Drives:
    for drive in itertools.count():
        round_number = drive // 2 + 1
        goes_second = drive % 2
        zeros = np.zeros_like(live.clock)
        two_points = 2 * (rng.random(len(zeros)) < _TWO_POINT_RATE)
        # There is no clock. With a whole quarter to go, teams play to the score alone.
        live.yards = zeros + OVERTIME_YARDS
        live.clock = zeros + QUARTER
        step = play_drive(live, Period.OVERTIME, tables, rng, unhurried=not goes_second)
        if rules.tries_only_from and round_number >= rules.tries_only_from:
            step = step._replace(yards=zeros + TRY_YARDS, outcome=zeros + TRY)
            _change_points(live, step, two_points)
        elif round_number >= rules.two_points_from:
            _change_points(live, step, np.where(step.points >= 6, 6 + two_points, step.points))
        over = live.margin != 0 if goes_second else step.points < 0
        _skip_needless_conversions(live, step, over)
        # The team that goes second in one round goes first in the next.
        live.possession = step.possession if goes_second else -step.possession
        yield step._replace(period=Period.OVERTIME + round_number - 1, seconds=zeros), over


def _skip_needless_conversions(live: GameStates, step: PlayedDrives, over: Bools) -> None:
    """A touchdown that wins the game is not converted."""
    scorer = np.sign(step.points)
    conversion = np.maximum(abs(step.points) - 6, 0)
    scorers_lead = live.margin * step.possession * scorer
    needless = over & (scorers_lead > conversion)
    _change_points(live, step, step.points - scorer * conversion * needless)


def _change_points(live: GameStates, step: PlayedDrives, points: Array) -> None:
    """Make the drives just played worth `points`."""
    live.margin += (points - step.points) * step.possession
    live.total += abs(points) - abs(step.points)
    step.points[:] = points
