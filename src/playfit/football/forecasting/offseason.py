"""From one season's state to the next.

The filter's work grows with the square of its variables, so its state holds only those that the
season uses. The others wait here, each as a mean and a variance.
"""

from dataclasses import replace

import numpy as np

from playfit.arrays import Bools, diagonal
from playfit.football.forecasting.kalman import State, Transition
from playfit.football.forecasting.programmes import Programmes
from playfit.football.forecasting.quarterbacks import ABSENCE_KEEP
from playfit.football.forecasting.state_space import COMMON, QUARTERBACK, TEAM, StateSpace

_MOST_YEARS = 50  # after this long there is nothing left to forget


class Offseason:
    """What is known of every variable between seasons. Call `open` and `close` in turn."""

    def __init__(self, model: StateSpace) -> None:
        self._model = model
        self._programmes = Programmes(model.inputs.fixtures, model.settings)
        self._is_team = model.kinds == TEAM
        self._mean = model.prior_mean
        self._variance = model.prior_variance.copy()
        self._season = min(model.inputs.fixtures.weeks).season
        # A variable is seen once any result has touched it, and observed if the latest season's
        # did. It is active if that season's state holds it.
        self._seen, self._observed, self._active = np.zeros((3, len(model.kinds)), bool)
        self._covariance = np.zeros((2, 0, 0))

    def open(self, season: int) -> tuple[Bools, State, Transition]:
        """Which variables a season uses, their state as it begins, and their weekly step."""
        model = self._model
        games = model.inputs.fixtures.games["season"].to_numpy() == season
        rows = model.inputs.team_weeks["season"].to_numpy() == season
        observed = model.variables_in(model.actual[games & model.played]) | (model.kinds == COMMON)
        active = model.variables_in(model.strengths[rows]) | observed

        playing = active[self._is_team]
        level = np.zeros_like(self._mean)
        level[:, self._is_team], shared_errors = self._programmes.open(season, playing)
        years = min(season - self._season, _MOST_YEARS)
        step = replace(model.yearly, level=level).repeated(years)
        self._age(step)

        # Only the variables that are carried over from last season keep their covariances.
        carried = self._observed & active
        old = carried[self._active]
        new = carried[active]
        covariance = np.zeros((2, len(new), len(new)))
        covariance[:, np.outer(new, new)] = self._covariance[:, np.outer(old, old)]
        covariance *= step.keep[:, None, active] * step.keep[:, active, None]
        diagonal(covariance)[:] = self._variance[:, active]
        teams = slice(1, 1 + playing.sum())
        covariance[:, teams, teams] += shared_errors

        self._season = season
        self._observed = observed
        self._active = active
        weekly = Transition(
            model.weekly.keep[:, active], model.weekly.variance[:, active], level[:, active]
        )
        return active, State(self._mean[:, active], covariance), weekly

    def close(self, state: State) -> None:
        """Keep what the season's results taught."""
        observed = self._observed
        self._seen |= observed
        self._covariance = state.covariance
        self._mean[:, observed] = state.mean[:, observed[self._active]]
        self._variance[:, observed] = diagonal(state.covariance)[:, observed[self._active]]
        self._programmes.close(observed[self._is_team], self._mean[:, self._is_team])

    def _age(self, step: Transition) -> None:
        """Move every mean and variance through the offseason. An unseen one keeps its prior."""
        model = self._model
        prior_mean = model.prior_mean + step.level
        self._mean = np.where(self._seen, step.mean_after(self._mean), prior_mean)
        self._variance += self._seen * ((step.keep**2 - 1) * self._variance + step.variance)

        # A quarterback with no start last season loses part of his rating and of its certainty.
        is_absent = (model.kinds == QUARTERBACK) & self._seen & ~self._observed
        keep = np.where(is_absent, ABSENCE_KEEP, 1)
        unknown = model.settings.stack(lambda each: each.quarterback.stationary_variance)
        self._mean *= keep
        self._variance += (1 - keep**2) * (unknown - self._variance)
