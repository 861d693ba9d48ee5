"""How a filter's margins have fared so far, and what that says about its league."""

import math

import numpy as np

from playfit.arrays import Floats

_PRIOR_GAMES = 10  # the weight of the NFL's luck in judging another league's
_ALIKE = 0.06  # a league this near to the NFL, give or take chance, is treated as the NFL


class Scorecard:
    """Running sums over the results so far.

    Attributes:
        games: The number of results.
    """

    def __init__(self) -> None:
        self.games = 0
        self._squares = self._log_variances = 0.0

    def add(self, errors: Floats, variance: Floats) -> None:
        """Count some errors, each with the variance that it would have in the NFL."""
        self.games += len(errors)
        self._squares += float(errors @ (errors / variance))
        self._log_variances += float(np.log(variance).sum())

    @property
    def luck(self) -> float:
        """The size of the errors, as a multiple of the NFL's."""
        return math.sqrt((self._squares + _PRIOR_GAMES) / (self.games + _PRIOR_GAMES))

    @property
    def evidence(self) -> float:
        """The log likelihood of the results, at the best `luck`, but for a constant."""
        return -0.5 * self._log_variances - (self.games + _PRIOR_GAMES) * math.log(self.luck)

    @property
    def scale(self) -> float:
        """`luck`, or exactly 1 until the league is plainly unlike the NFL."""
        chance = 1.4 / math.sqrt(self.games + 1)  # two standard errors of its logarithm
        return self.luck if abs(math.log(self.luck)) > _ALIKE + chance else 1.0
