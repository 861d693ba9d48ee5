"""What the results so far say of a league that is not as its settings declare.

With m a game's mean margin in the filter, y its real margin, and v the declared variance of y,

    mean_scale  = the posterior mean of the slope of y on m, under a normal prior
    error_ratio = sqrt(mean((y - mean_scale * m)^2 / v)), shrunk toward 1 by `_PRIOR_GAMES`
"""

import math

from playfit.arrays import Floats
from playfit.football.data.leagues import League
from playfit.football.forecasting.settings import ForecastSettings
from playfit.football.forecasting.state_space import MARGIN, TOTAL
from playfit.football.game.score_table import game_sd

# Both are set, not fitted.
_PRIOR_GAMES = 10  # how many games' evidence the declared variance is worth
_ALIKE = 0.15  # a fitted league's errors may stray this far from the declared, beyond chance


class Calibration:
    """Corrections to the settings, from sums over the games so far.

    Attributes:
        error_ratio: The size of the errors, as a multiple of what was declared.
        mean_scale: What the filter's mean margins are multiplied by.
        sd_scale: What the filter's sds of margins are multiplied by.
        luck: The sd of a game, as a multiple of the simulator's at the league's mean total.
    """

    def __init__(self, league: League, settings: ForecastSettings) -> None:
        self.error_ratio = 1.0
        self.mean_scale = settings.margin.mean_scale
        self.sd_scale = settings.margin.sd_scale
        self.luck = settings.margin.luck
        self._league = league
        self._settings = settings
        self._declared_game_sd = game_sd(league) * self.luck
        self._games = 0
        self._points = league.mean_total  # which counts as one game
        self._squared_errors = self._squared_means = self._products = 0.0

    def add(self, means: Floats, variances: Floats, scores: Floats) -> None:
        """Add games, given the filter's mean and variance of each margin, and the scores."""
        declared = self._settings.margin
        variances = variances * declared.sd_scale**2 + self._declared_game_sd**2
        errors = scores[MARGIN] - self.mean_scale * means
        self._games += len(means)
        self._points += scores[TOTAL].sum()
        self._squared_errors += (errors / variances).dot(errors)
        self._squared_means += (means / variances).dot(means)
        self._products += (means / variances).dot(scores[MARGIN])

        mean_square = (self._squared_errors + _PRIOR_GAMES) / (self._games + _PRIOR_GAMES)
        self.error_ratio = math.sqrt(mean_square)
        prior_variance = self._settings.mean_scale_sd**2 / mean_square
        weighted_sum = declared.mean_scale + prior_variance * self._products
        self.mean_scale = float(weighted_sum / (1 + prior_variance * self._squared_means))
        self.sd_scale = declared.sd_scale * self._unless_alike(self.error_ratio)
        simulated_sd = game_sd(self._league, self._points / (self._games + 1))
        luck = self.error_ratio * self._declared_game_sd / simulated_sd
        self.luck = declared.luck * self._unless_alike(luck / declared.luck)

    def _unless_alike(self, ratio: float) -> float:
        """The ratio; but in a league with fitted settings, 1 until it is plainly otherwise."""
        two_standard_errors = math.sqrt(2 / (self._games + 1))  # of the ratio's logarithm
        is_alike = abs(math.log(ratio)) <= _ALIKE + two_standard_errors
        return 1.0 if is_alike and self._settings.seasons else ratio
