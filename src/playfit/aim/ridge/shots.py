"""Shots as the model takes them, with estimates in place of the controls that were not logged."""

from dataclasses import dataclass

import numpy as np

from playfit.aim.ridge.basis import Basis, squared_distances
from playfit.arrays import Bools, Floats, Ints

_DONORS = 8
_MOST_DONORS = 400
_BLOCK = 2_000
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Shots:
    """Shots with known outcomes.

    Attributes:
        points: A row for each shot, NaN where a value was not logged.
        made: Whether each was logged as a make.
        sides: -1 or 1 where the shot is known to belong to one of two directions, otherwise 0.
    """

    points: Floats
    made: Bools
    sides: Floats

    @classmethod
    def of(cls, points: Floats, made: Bools) -> "Shots":
        return cls(points, made, np.zeros(len(made)))

    def __len__(self) -> int:
        return len(self.made)

    def __getitem__(self, rows: slice | Bools | Ints) -> "Shots":
        return Shots(self.points[rows], self.made[rows], self.sides[rows])

    def __add__(self, later: "Shots") -> "Shots":
        return Shots(
            np.concatenate([self.points, later.points]),
            np.concatenate([self.made, later.made]),
            np.concatenate([self.sides, later.sides]),
        )

    def thinned(self, most: int) -> "Shots":
        """At most this many, spread evenly but with no rhythm that a grid could share."""
        if len(self) <= most:
            return self
        return self[np.unique((np.arange(most) * _GOLDEN % 1 * len(self)).astype(np.int64))]

    def all_but(self, point: Floats, made: bool) -> Bools:
        """Every row except the latest with this point and outcome."""
        same = np.isclose(self.points, point, rtol=1e-12, atol=0, equal_nan=True).all(axis=1)
        rows = np.ones(len(self), dtype=bool)
        rows[np.flatnonzero(same & (self.made == made))[-1:]] = False
        return rows


@dataclass(frozen=True)
class Filled:
    """Points with estimates for their blanks, and the scaled variance of each cell."""

    points: Floats
    blur: Floats


def fill_blanks(basis: Basis, shots: Shots, donors: Shots) -> Filled:
    """Estimate each blank from the most alike of the complete `donors`, on the same side if known.

    A platform's speed, say, follows closely from its height and direction.
    """
    blanks = np.isnan(shots.points)
    points, spreads = shots.points.copy(), np.zeros(blanks.shape)
    if blanks.any():
        donors = donors[~np.isnan(donors.points.sum(axis=1))].thinned(_MOST_DONORS)
    if blanks.any() and len(donors) >= _DONORS:
        theirs = basis.scaled(donors.points)
        lacking = np.flatnonzero(blanks.any(axis=1))
        for rows in np.array_split(lacking, 1 + len(lacking) // _BLOCK):
            # A blank scales to 0, which leaves just the donor's own square to take out again.
            gaps = squared_distances(basis.scaled(points[rows]), theirs)
            gaps -= blanks[rows] @ (theirs**2).T
            gaps += 2 * np.abs(shots.sides[rows, None]) * (shots.sides[rows, None] != donors.sides)
            alike = donors.points[np.argpartition(gaps, _DONORS - 1, axis=1)[:, :_DONORS]]
            # Where alike shots vary as much as any, their mean is no better than the overall one.
            variance = alike.var(axis=1, ddof=1)
            chance_share = np.minimum(variance / (donors.points.var(axis=0) + 1e-300), 1)
            estimates = alike.mean(axis=1)
            estimates += chance_share * (donors.points.mean(axis=0) - estimates)
            points[rows] = np.where(blanks[rows], estimates, points[rows])
            spreads[rows] = blanks[rows] * np.sqrt(variance)
    return Filled(points, basis.blur(points, spreads))
