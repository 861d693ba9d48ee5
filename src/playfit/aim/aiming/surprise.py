"""What the latest shots say against the model that predicted them."""

import numpy as np

from playfit.aim.ridge.basis import Basis, squared_distances
from playfit.aim.ridge.shots import Shots
from playfit.arrays import Floats

_WATCHED = 200
_SLUMPS = np.array([[0.25], [0.65]])  # the shares of its makes that a stale model might keep
_STREAK = 48
_BLOCKED_ODDS = 0.008
_BLOCKED_RADIUS = 0.2  # in scaled units, where a column's range is about 3.3
_BLOCKED_MAKE = np.log(0.1)


class Surprises:
    """The latest shots, with the chance that each was given before it was fired."""

    def __init__(self, none: Shots) -> None:
        self._shots, self._chances = none, np.empty(0)
        self._unexplained = 0

    def add(self, shots: Shots, chances: Floats) -> None:
        self._shots = (self._shots + shots)[-_WATCHED:]
        self._chances = np.concatenate([self._chances, np.clip(chances, 0.01, 0.95)])[-_WATCHED:]
        self._unexplained = min(self._unexplained + len(shots), _WATCHED)

    def forget(self, point: Floats, made: bool) -> None:
        rows = self._shots.all_but(point, made)
        self._shots, self._chances = self._shots[rows], self._chances[rows]

    def slumps(self) -> Floats:
        """Entry k is the log likelihood ratio for a slump that began k + 1 shots ago."""
        made = self._shots.made[::-1][: self._unexplained]
        usual = self._chances[::-1][: self._unexplained]
        slumped = _SLUMPS * usual + 0.02
        ratios = np.where(made, slumped / usual, (1 - slumped) / (1 - usual))
        return np.asarray(np.log(ratios).cumsum(axis=1).max(axis=0))

    def explain(self) -> None:
        """Hold the shots so far against the model no longer."""
        self._unexplained = 0

    def unblocked(self, basis: Basis, points: Floats) -> Floats:
        """For each point, the chance that nothing which a smooth model would miss is in its way.

        Misses nearby lower it, the faster the surer they looked, and makes nearby restore it.
        """
        recent, chances = self._shots[: -_STREAK - 1 : -1], self._chances[: -_STREAK - 1 : -1]
        gaps = squared_distances(basis.scaled(points), basis.scaled(recent.points))
        nearness = np.exp(-np.minimum(gaps / (2 * _BLOCKED_RADIUS**2), 50))
        evidence = np.where(recent.made, _BLOCKED_MAKE, -np.log1p(-np.maximum(chances, 0.5)))
        worst = (nearness * evidence).cumsum(axis=1).max(axis=1, initial=0)
        return np.asarray(1 / (1 + _BLOCKED_ODDS * np.expm1(worst)))
