"""Playing many games in step: the tosses, both halves and overtime."""

from dataclasses import dataclass

import numpy as np

from playfit.arrays import Bools, Floats
from playfit.football.game.drive import Array, Live, Step, look_up, play_drive
from playfit.football.game.drive_tables import (
    DRAWS,
    drive_tables,
)
from playfit.football.game.rules import Overtime, Reply
from playfit.football.game.situations import (
    HALF,
    Period,
)

BATCH = 16_384
"""Games to play at once: enough to hide Python's overhead, and few enough to stay in cache."""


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
        clock = np.full(len(games), seconds, np.int16)
        margin, total = scores.margin[games], scores.total[games]
        return Live(
            games, mean_tilt[games], home_tilt_gap[games], margin, total, side, yards, clock
        )

    def toss(games: int) -> Array:
        return 2 * rng.integers(2, size=games, dtype=np.int8) - 1

    if not overtime_only:
        everyone, receiver = np.arange(count), toss(count)
        for period, side in ((Period.FIRST_HALF, receiver), (Period.SECOND_HALF, -receiver)):
            live = kick_off(everyone, side, HALF)
            while len(live.game):
                step = play_drive(live, period, rng)
                if log is not None:
                    log.append(step)
                live = _settle(live, live.clock == 0, scores)

    scores.overtime[:] = scores.margin == 0
    tied = np.flatnonzero(scores.overtime)
    live = kick_off(tied, toss(len(tied)), rules.seconds)
    _play_overtime(live, rules, rng, scores, [] if log is None else log)
    return scores


def _play_overtime(
    live: Live, rules: Overtime, rng: np.random.Generator, scores: Scores, log: list[Step]
) -> None:
    answerable = {Reply.NONE: 0, Reply.FIELD_GOAL: 3, Reply.ANY: 8}[rules.reply]
    opening = True
    while len(live.game):
        # While a score could be answered, teams play as they do early in a game.
        step = play_drive(live, Period.OVERTIME, rng, ordinary=opening and answerable > 0)
        log.append(step)
        if rules.minutes is None:
            live.clock = np.full_like(live.clock, rules.seconds)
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


def _settle(live: Live, over: Bools, scores: Scores) -> Live:
    """Record the score of each game whose period is over, and return the others."""
    done = np.flatnonzero(over)
    if not len(done):
        return live
    games = look_up(live.game, done)
    scores.margin[games], scores.total[games] = (
        look_up(live.margin, done),
        look_up(live.total, done),
    )
    return live.only(np.flatnonzero(~over))
