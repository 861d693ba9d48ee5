"""What is known at one moment, what that says of teams and games, and how results change it.

A blowout says less than its size suggests, so an innovation e with sd s counts as

    limit * asinh(e / limit),  where limit = blowout_limit * s

A game's closing line measures the same thing as its result. Where lines are used, the two are
replaced by their mean, weighted by precision.

Past a margin of `easing_from` a favourite eases off, and each further point counts as `EASED`.
The update linearises that bend, as an extended Kalman filter does.
"""

from copy import copy, deepcopy

import numpy as np

from playfit.arrays import Bools, Floats
from playfit.football.forecasting.calibration import Calibration
from playfit.football.forecasting.kalman import Projection, State
from playfit.football.forecasting.state_space import MARGIN, ObservationMatrix, Rows, StateSpace
from playfit.football.game.matchup import EASED

# Lines posted together share their news, and stray from one set of ratings by about this much.
# It was chosen on the NFL's lines through 2021.
_POSTED_SD = 2.0
_NO_LINE = 1e12  # a variance so large that the observation counts for nothing


class Posterior:
    """The distribution of the variables that one season uses.

    Attributes:
        model: What the variables mean.
        state: The means and covariances of those that are `active`.
        calibration: What has been learned of the league as a whole.
    """

    def __init__(
        self, model: StateSpace, active: Bools, state: State, calibration: Calibration
    ) -> None:
        self.model = model
        self.state = state
        self.calibration = calibration
        # A variable that is not active has no weight, so any place in the state will do for it.
        self._places = active.cumsum() - 1
        self._transfer = model.transfer[:, active]

    @property
    def mean_scale(self) -> Floats:
        """What turns the filters' means into forecasts, as a column with a row for each filter."""
        return np.array([[self.calibration.mean_scale], [self.model.settings.total.mean_scale]])

    def project(self, matrix: ObservationMatrix) -> Projection:
        """The distribution of H x + offset."""
        borrowed = self._transfer * self.state.mean[::-1]  # from the other filter
        state = State(self.state.mean + borrowed, self.state.covariance)
        rows = state.project(self._places[matrix.variables], matrix.weights)
        rows.mean += matrix.offset
        return rows

    def project_games(self, matrix: ObservationMatrix) -> Projection:
        """As `project`, with favourites easing off."""
        rows = self.project(matrix)
        excess = np.maximum(np.abs(rows.mean) - self.model.easing_from, 0)
        if excess.any():
            slope = np.where(excess, EASED, 1)[:, :, None]
            rows.mean -= (1 - EASED) * np.sign(rows.mean) * excess
            rows.covariance *= slope * slope.swapaxes(1, 2)
            rows.cross *= slope
        return rows

    def forecast(self, games: Projection) -> Floats:
        """Four rows: each game's mean margin, mean total, sd of that mean margin, and luck."""
        rows = np.full((4, games.mean.shape[1]), self.calibration.luck)
        rows[:2] = self.mean_scale * games.mean
        rows[2] = self.calibration.sd_scale * np.sqrt(games.variance[MARGIN])
        return rows

    def learn(self, games: Rows, predicted: Projection) -> None:
        """Update on the results of these games, which were `predicted` with their real starters."""
        model = self.model
        score_noise = model.score_noise[:, games]
        innovation_sd = self.calibration.error_ratio * np.sqrt(predicted.variance + score_noise)
        limit = model.blowout_limit * innovation_sd
        innovation = limit * np.arcsinh((model.corrected[:, games] - predicted.mean) / limit)

        line_share = model.line_share[:, games]
        line_innovation = np.where(line_share, model.lines[:, games] - predicted.mean, 0)
        innovation += line_share * (line_innovation - innovation)
        self.state = self.state.given(predicted, innovation, score_noise * (1 - line_share))

        counted = model.counted[games]
        self.calibration.add(
            predicted.mean[MARGIN, counted],
            predicted.variance[MARGIN, counted],
            model.scores[:, games][:, counted],
        )

    def given_lines(self, games: Rows) -> "Posterior":
        """A copy, with its means moved by the lines posted for these games.

        The covariance stays as it is, because the market may be wrong however many lines agree.
        """
        predicted = self.project_games(self.model.expected[games])
        innovation = self.model.lines[:, games] / self.mean_scale - predicted.mean
        line_noise = (_POSTED_SD / self.calibration.sd_scale) ** 2
        noise = np.where(np.isnan(innovation), _NO_LINE, line_noise)
        moved = self.copy()
        moved.state.mean = self.state.given(predicted, np.nan_to_num(innovation), noise).mean
        return moved

    def copy(self) -> "Posterior":
        """One that later results will not change."""
        other = copy(self)
        other.state = deepcopy(self.state)
        other.calibration = copy(self.calibration)
        return other
