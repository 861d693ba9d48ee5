"""The simulator's results over a grid of matchups, as computed by tools/game/fit_scores.py.

A matchup is its mean home margin and its mean total, which stand for the two teams' edges.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from playfit.arrays import Floats, Ints
from playfit.football.game.rules import ALL_RULES, Overtime

PATH = Path(__file__).with_name("score_table.npz")

MEAN_MARGINS = np.arange(-50.0, 51.0, 2.0)
MEAN_TOTALS = np.arange(20.0, 81.0, 5.0)
FEWEST_POINTS, MOST_POINTS = 3.0, 54.0
"""The range of a team's mean score. Where a matchup is beyond it, the total gives way."""

MARGINS = np.arange(-100, 101)
TOTALS = np.arange(161)
OVERTIME_MARGINS = np.arange(-14, 15)
TIE = len(MARGINS) // 2


@dataclass(frozen=True)
class ScoreTable:
    """Each array begins with the axes `MEAN_MARGINS` and `MEAN_TOTALS`.

    Attributes:
        home_tilt: The home team's tilt. The away team's is the same at minus the margin.
        regulation: The chance of each of `MARGINS` after four quarters.
        overtime: For each of `ALL_RULES`, the chance of each of `OVERTIME_MARGINS` from a tie.
        total: The chance of each of `TOTALS`, under today's regular-season overtime.
    """

    home_tilt: Floats
    regulation: Floats
    overtime: Floats
    total: Floats


@cache
def score_table() -> ScoreTable:
    with np.load(PATH) as stored:
        # Only matchups that favour the home team are stored, so the mirror image is exact.
        def whole(name: str, *, signed: bool) -> Floats:
            half = stored[name].astype(np.float64)
            half /= half.sum(axis=-1, keepdims=True)
            return np.concatenate([half[:0:-1, ..., ::-1] if signed else half[:0:-1], half])

        return ScoreTable(
            stored["home_tilt"],
            whole("regulation", signed=True),
            whole("overtime", signed=True),
            whole("total", signed=False),
        )


@cache
def final_margins(rules: Overtime) -> Floats:
    """The chance of each of `MARGINS` at the end of a game, over the grid."""
    table = score_table()
    final = table.regulation.copy()
    final[..., TIE] = 0
    after_tie = table.overtime[:, :, ALL_RULES.index(rules)]
    final[..., TIE + OVERTIME_MARGINS] += table.regulation[..., TIE, None] * after_tie
    return final


@dataclass(frozen=True)
class Between:
    """Where values fall on a grid: the point below each, and how far it is toward the next."""

    below: Ints
    share: Floats


def between(values: ArrayLike, grid: Floats) -> Between:
    """Place values on an even grid. Those beyond it count as its ends."""
    steps = (np.clip(values, grid[0], grid[-1]) - grid[0]) / (grid[1] - grid[0])
    below = np.minimum(steps.astype(np.int64), len(grid) - 2)
    return Between(below, steps - below)


def playable_total(margin: float, total: float) -> float:
    """The nearest mean total that the table has for this mean margin."""
    least = max(float(MEAN_TOTALS[0]), abs(margin) + 2 * FEWEST_POINTS)
    return min(max(total, least), float(MEAN_TOTALS[-1]), 2 * MOST_POINTS - abs(margin))


def tilt(margin: ArrayLike, total: ArrayLike) -> Floats:
    """The tilt of a team that should win by `margin`, on average, in a game of `total` points."""
    tilts = score_table().home_tilt
    row, column = between(margin, MEAN_MARGINS), between(total, MEAN_TOTALS)

    def along_totals(at: Ints) -> Floats:
        low: Floats = tilts[at, column.below]
        blend: Floats = low + column.share * (tilts[at, column.below + 1] - low)
        return blend

    return (1 - row.share) * along_totals(row.below) + row.share * along_totals(row.below + 1)
