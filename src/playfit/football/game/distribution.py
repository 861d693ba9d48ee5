"""Distributions over whole points, and the fair lines and intervals that are read off them."""

from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from playfit.arrays import Floats, Ints


class Quantity(Enum):
    """What can be bet on. Each is so much of the home margin, plus so much of the total."""

    MARGIN = (1, 0)
    TOTAL = (0, 1)
    HOME_POINTS = (0.5, 0.5)
    AWAY_POINTS = (-0.5, 0.5)

    def of(self, margin: ArrayLike, total: ArrayLike) -> Ints:
        """Its value in games with these margins and totals."""
        return np.tensordot(self.value, np.array([margin, total]), 1).astype(np.int64)


@dataclass(frozen=True)
class Distribution:
    """The margins, totals or scores of several matchups. Every result has one element for each.

    Attributes:
        points: Whole numbers, in rising order.
        chances: For each matchup, the chance of each of `points`.
    """

    points: Ints
    chances: Floats

    @cached_property
    def mean(self) -> Floats:
        return self.chances @ self.points

    @property
    def sd(self) -> Floats:
        return np.sqrt(abs(self.chances @ self.points**2 - self.mean**2))

    def above(self, line: ArrayLike) -> Floats:
        return self._cumulative[:, -1] - self._up_to(line, "right")

    def exactly(self, line: ArrayLike) -> Floats:
        return self._up_to(line, "right") - self.below(line)

    def below(self, line: ArrayLike) -> Floats:
        return self._up_to(line, "left")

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

    @cached_property
    def fair_line(self) -> Floats:
        """The line, to the half point, at which above and below are most nearly even."""
        lines = self._quantile(0.5) + np.array([[0], [-0.5], [0.5]])
        gaps = abs(self.above(lines) - self.below(lines)).round(12)
        line = gaps.argmin(axis=0).choose(lines)
        # Where there are no ties, half a point either way is the same bet as a pick.
        return np.where((abs(line) == 0.5) & (self.exactly(0) == 0), 0, line)

    @cached_property
    def _cumulative(self) -> Floats:
        """The chance of being below each of `points`, and then of being at most the last."""
        matchups, width = self.chances.shape
        cumulative = np.zeros((matchups, width + 1))
        self.chances.cumsum(axis=1, out=cumulative[:, 1:])
        return cumulative

    def _up_to(self, line: ArrayLike, side: Literal["left", "right"]) -> Floats:
        index = self.points.searchsorted(np.asarray(line, np.float64), side)
        return np.asarray(self._cumulative[np.arange(len(self.chances)), index])

    def _quantile(self, level: float) -> Ints:
        """The fewest points that this share of games stays within."""
        return np.asarray(self.points[(self._cumulative > level - 1e-12).argmax(axis=1) - 1])
