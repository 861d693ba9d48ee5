"""Playing many games in step, one drive at a time.

A team's tilt is added to the log odds that its drives end in a touchdown, and that they score at
all. Everything else about a drive comes from the tables as fitted.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playfit.arrays import Bools, Floats
from playfit.football.game import situations
from playfit.football.game.drive_tables import (
    DRAWS,
    DURATION_DRAWS,
    ONSIDE,
    WHOLE_CLOCK,
    drive_tables,
)
from playfit.football.game.rules import Overtime, Reply
from playfit.football.game.situations import (
    HALF,
    LONGEST_DRIVE,
    ONSIDE_CLOCK,
    POINTS,
    QUARTER,
    WIDEST_LEAD,
    Outcome,
    Period,
)

BATCH = 16_384
"""Games to play at once: enough to hide Python's overhead, and few enough to stay in cache."""

_, _LEADS, _ZONES = situations.SHAPE
# Each is its part of a situation's flat index.
_BY_CLOCK = (situations.STRETCH_OF * _LEADS * _ZONES).astype(np.int32)
_BY_LEAD = (situations.LEAD_CLASS_OF * _ZONES).astype(np.int32)
_BY_YARDS = situations.ZONE_OF.astype(np.int32)

_LUCK_DRAWS = 4096
_QUANTILES = (np.arange(_LUCK_DRAWS) + 0.5) / _LUCK_DRAWS
LUCK = np.log(_QUANTILES / (1 - _QUANTILES)).astype(np.float32)
"""Logistic noise: it falls below some log odds with just those odds."""

Array = NDArray[Any]


@dataclass
class Live:
    """Games in progress, one element each. `side` is 1 with the home team on offense, else -1."""

    game: Array
    mean_tilt: Array
    home_tilt_gap: Array
    margin: Array
    total: Array
    side: Array
    yards: Array
    clock: Array

    def only(self, rows: Array) -> "Live":
        return Live(*(values.take(rows) for values in vars(self).values()))


@dataclass(frozen=True)
class Step:
    """One drive of each game in progress. `points` are the offense's, or minus the defense's."""

    period: Period
    game: Array
    side: Array
    yards: Array
    outcome: Array
    seconds: Array
    points: Array
    spot_draw: Array
    """The draw that set the next drive's start, which also gives this one's end."""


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
    rng: np.random.Generator,
    *,
    log: list[Step] | None = None,
    overtime_only: bool = False,
) -> Scores:
    """Play one game for each pair of tilts. Every drive is appended to `log`, if given."""
    count = len(home_tilt)
    scores = Scores(np.zeros(count, np.int16), np.zeros(count, np.int16), np.zeros(count, bool))
    mean_tilt = ((home_tilt + away_tilt) / 2).astype(np.float32)
    home_tilt_gap = ((home_tilt - away_tilt) / 2).astype(np.float32)

    def kick_off(games: Array, side: Array, seconds: int) -> Live:
        yards = drive_tables().kickoff.take(rng.integers(DRAWS, size=len(games), dtype=np.uint8))
        before = (mean_tilt, home_tilt_gap, scores.margin, scores.total)
        clock = np.full(len(games), seconds, np.int16)
        return Live(games, *(values.take(games) for values in before), side, yards, clock)

    def toss(games: int) -> Array:
        return 2 * rng.integers(2, size=games, dtype=np.int16) - 1

    if not overtime_only:
        everyone, receiver = np.arange(count, dtype=np.int32), toss(count)
        for period, side in ((Period.FIRST_HALF, receiver), (Period.SECOND_HALF, -receiver)):
            live = kick_off(everyone, side, HALF)
            while len(live.game):
                step = _drive(live, period, rng)
                if log is not None:
                    log.append(step)
                live = _settle(live, live.clock == 0, scores)

    scores.overtime[:] = scores.margin == 0
    tied = np.flatnonzero(scores.overtime)
    live = kick_off(tied, toss(len(tied)), 60 * (rules.minutes or 15))
    _play_overtime(live, rules, rng, scores, [] if log is None else log)
    return scores


def _play_overtime(
    live: Live, rules: Overtime, rng: np.random.Generator, scores: Scores, log: list[Step]
) -> None:
    answerable = {Reply.NONE: 0, Reply.FIELD_GOAL: 3, Reply.ANY: 8}[rules.reply]
    opening = True
    while len(live.game):
        # While a score could be answered, teams play as they do early in a game.
        step = _drive(live, Period.OVERTIME, rng, ordinary=opening and answerable > 0)
        log.append(step)
        if rules.minutes is None:
            live.clock = np.full_like(live.clock, QUARTER)
        over = live.margin != 0
        if opening:
            # A kickoff that the kicking team recovers uses up the other's chance to answer.
            over &= ~((step.points > 0) & (step.points <= answerable) & (live.side != step.side))
        over |= live.clock == 0

        # A touchdown that wins the game is not converted.
        scorer = np.sign(step.points) * step.side
        extra = np.maximum(np.abs(step.points) - 6, 0)
        extra *= over & (live.margin * scorer > extra)
        step.points[:] -= extra * np.sign(step.points)
        live.margin -= extra * scorer
        live.total -= extra
        live, opening = _settle(live, over, scores), False


def _drive(live: Live, period: Period, rng: np.random.Generator, *, ordinary: bool = False) -> Step:
    """Play each game's next drive, and move `live` past it."""
    tables, count = drive_tables(), len(live.game)
    bits = rng.bit_generator.random_raw(count).astype("<u8", copy=False).view("<u2")
    luck_draw, failure_draw, duration_draw, spot_draw = bits.reshape(4, count)
    spot_draw = spot_draw & (DRAWS - 1)

    lead, zone = live.margin * live.side, _BY_YARDS.take(live.yards)
    situation = _BY_CLOCK[Period.FIRST_HALF if ordinary else period].take(live.clock) + zone
    situation += _BY_LEAD.take(lead + WIDEST_LEAD, mode="clip")

    luck = LUCK.take(luck_draw & (_LUCK_DRAWS - 1))
    luck -= live.mean_tilt + live.home_tilt_gap * live.side
    failure = tables.failure.take(situation * DRAWS + (failure_draw & (DRAWS - 1)))
    # Arithmetic is several times quicker than np.where on unpredictable conditions.
    outcome = (failure - 1) * (luck > tables.score.take(situation))
    outcome += luck > tables.touchdown.take(situation)

    row = (situation * len(Outcome) + outcome) * DURATION_DRAWS
    share = tables.duration.take(row + (duration_draw & (DURATION_DRAWS - 1)))
    longest = np.minimum(live.clock, LONGEST_DRIVE).astype(np.int32)
    seconds = ((longest * share + WHOLE_CLOCK - 1) // WHOLE_CLOCK).astype(np.int16)
    live.clock = live.clock - seconds

    points = POINTS.take(outcome)
    scored = np.flatnonzero(np.abs(points) == 6)
    # A touchdown's failure draw is unused or, for a return, has bits to spare.
    points[scored] += _conversions(
        points[scored], lead[scored], live.clock[scored], period, failure_draw[scored] // DRAWS
    )
    live.margin += points * live.side
    live.total += np.abs(points)

    handover = outcome
    if period is Period.SECOND_HALF:
        onside = (live.clock <= ONSIDE_CLOCK) & (points > 0) & (lead + points < 0)
        handover = np.maximum(outcome, onside * np.uint8(ONSIDE))
    start = tables.next_start.take((zone + handover * np.int32(_ZONES)) * DRAWS + spot_draw)
    step = Step(period, live.game, live.side, live.yards, outcome, seconds, points, spot_draw)
    again = start >> 7  # -1 where the same team has the ball again, else 0
    live.yards = start ^ again
    live.side = live.side * (-1 - 2 * again)
    return step


def _conversions(six: Array, lead: Array, clock: Array, period: Period, draw: Array) -> Array:
    """The points added to touchdowns, signed like `six`. `lead` is the offense's before them."""
    scorer = np.sign(six)
    late = (clock <= QUARTER) & (period is not Period.FIRST_HALF)
    after = np.clip((lead + six) * scorer, -WIDEST_LEAD, WIDEST_LEAD) + WIDEST_LEAD
    row = late * (2 * WIDEST_LEAD + 1) + after
    added: Array = drive_tables().conversion.take(row * DRAWS + draw) * scorer
    return added


def _settle(live: Live, over: Bools, scores: Scores) -> Live:
    """Record the score of each game whose period is over, and return the others."""
    done = np.flatnonzero(over)
    if not len(done):
        return live
    scores.margin[live.game[done]] = live.margin[done]
    scores.total[live.game[done]] = live.total[done]
    return live.only(np.flatnonzero(~over))
