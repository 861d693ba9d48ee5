"""Distributions over whole points, and the fair lines and intervals that are read off them."""

from dataclasses import dataclass
from enum import Enum
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from playfit.arrays import Floats, Ints


class Quantity(Enum):
    """What can be bet on. Each is so much of the home margin, plus so much of the total."""

    MARGIN = (1, 0)
    TOTAL = (0, 1)
    HOME_POINTS = (0.5, 0.5)
    AWAY_POINTS = (-0.5, 0.5)

    def of(self, margin: Any, total: Any) -> Ints:
        """Its value in games with these margins and totals."""
        of_margin, of_total = self.value
        return np.asarray(of_margin * margin + of_total * total, np.int64)


@dataclass(frozen=True)
class Distribution:
    """The margins, totals or scores of several matchups. Every result has one element for each.

    Attributes:
        points: Whole numbers, in rising order.
        cumulative: For each matchup, the chance of being below each of `points`, and then the
            whole chance. Every question is then a look-up.
    """

    points: Ints
    cumulative: Floats

    @classmethod
    def of(cls, points: Ints, chances: Floats) -> "Distribution":
        """From the chance of each of `points` in each matchup."""
        return cls(points, np.column_stack([np.zeros(len(chances)), chances.cumsum(axis=1)]))

    @property
    def mean(self) -> Floats:
        return self._mean_of(self.points)

    @property
    def sd(self) -> Floats:
        return np.sqrt(abs(self._mean_of(self.points**2) - self.mean**2))

    def above(self, line: ArrayLike) -> Floats:
        return _without_noise(self.cumulative[:, -1] - self._up_to(line, "right"))

    def exactly(self, line: ArrayLike) -> Floats:
        return _without_noise(self._up_to(line, "right") - self.below(line))

    def below(self, line: ArrayLike) -> Floats:
        return self._up_to(line, "left")

    def only(self, rows: Ints) -> "Distribution":
        """Some of these matchups."""
        return Distribution(self.points, self.cumulative[rows])

    def moved(self, moves: Ints, points: Ints) -> "Distribution":
        """With each matchup's points moved up, over new `points`. Both sets are consecutive."""
        edges = np.arange(len(points) + 1) + points[0] - self.points[0]
        index = (edges - moves[:, None]).clip(0, len(self.points))
        index[:, 0] = 0  # What falls below the lowest of `points` counts as that.
        return Distribution(points, np.take_along_axis(self.cumulative, index, axis=1))

    def share_above(self, line: ArrayLike) -> Floats:
        """The chance to be above the line, pushes aside."""
        above = self.above(line)
        return above / (above + self.below(line))

    def interval(self, share: float) -> tuple[Ints, Ints]:
        """The middle `share` of games. An end is in it if most of that end's own games are."""
        tail = (1 - share) / 2
        low = self._quantile(tail)
        high = self._quantile(1 - tail)
        low += self.below(low) + self.exactly(low) / 2 < tail
        high -= self.above(high) + self.exactly(high) / 2 < tail
        return np.minimum(low, high), high

    @property
    def fair_line(self) -> Floats:
        """The line, to the half point, at which above and below are most nearly even."""
        lines = self._quantile(0.5) + np.array([[0], [-0.5], [0.5]])
        gaps = abs(self.above(lines) - self.below(lines)).round(12)
        line = gaps.argmin(axis=0).choose(lines)
        # Where there are no ties, half a point either way is the same bet as a pick.
        return np.where((abs(line) == 0.5) & (self.exactly(0) == 0), 0, line)

    def _mean_of(self, values: Ints) -> Floats:
        """The mean of a value for each of `points`, by summation by parts."""
        return self.cumulative @ -np.diff(values, prepend=0, append=0)

    def _up_to(self, line: ArrayLike, side: Literal["left", "right"]) -> Floats:
        index = self.points.searchsorted(np.asarray(line, np.float64), side)
        return np.asarray(self.cumulative[np.arange(len(self.cumulative)), index])

    def _quantile(self, level: float) -> Ints:
        """The fewest points that this share of games stays within."""
        return np.asarray(self.points[(self.cumulative > level - 1e-12).argmax(axis=1) - 1])


def _without_noise(difference: Floats) -> Floats:
    """Rounding error must not give a chance to what cannot happen."""
    return np.where(difference > 1e-14, difference, 0)
