"""Running the filters through the weeks: predict, forecast the week's games, and then update."""

from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

import numpy as np

from playfit.arrays import Floats
from playfit.football.data.schedule import Week
from playfit.football.forecasting.calibration import Calibration
from playfit.football.forecasting.offseason import Offseason
from playfit.football.forecasting.posterior import Posterior
from playfit.football.forecasting.power_ratings import PowerRatings
from playfit.football.forecasting.state_space import StateSpace
from playfit.progress import Progress, silent
from playfit.threads import one_thread


@dataclass
class Filtered:
    """What was known each week.

    Attributes:
        forecasts: The rows of `Posterior.forecast`, for each game, as they stood before its week.
        ratings: The ratings going into each of `Inputs.rated_weeks`.
        before: What was known going into the last week to be finished, if there is one.
        now: What is known after the last result, with any posted lines that are used.
    """

    forecasts: Floats
    ratings: dict[Week, PowerRatings]
    before: Posterior | None
    now: Posterior


@one_thread()
def run_filter(model: StateSpace, progress: Progress = silent) -> Filtered:
    inputs = model.inputs
    fixtures = inputs.fixtures
    offseason = Offseason(model)
    calibration = Calibration(fixtures.league, model.settings)
    forecasts = np.empty((4, len(fixtures.games)))
    ratings = {}
    before = None

    for season, weeks in groupby(fixtures.weeks, attrgetter("season")):
        active, state, weekly = offseason.open(season)
        posterior = Posterior(model, active, state, calibration)
        previous = None
        for week in weeks:
            games = fixtures.weeks[week]
            progress(games.start, len(fixtures.games))
            if previous:
                posterior.state.predict(weekly.repeated(week.week - previous.week))
            previous = week
            if week in inputs.rated_weeks:
                going_in = posterior.given_lines(games) if inputs.market else posterior
                ratings[week] = PowerRatings.in_week(going_in, week)
                if week == fixtures.last_finished:
                    before = going_in.copy()

            predicted = posterior.project_games(model.expected[games])
            forecasts[:, games] = posterior.forecast(predicted)
            if model.as_expected[games].all():
                posterior.learn(games, predicted)
            elif model.played[games].any():
                played = games.start + np.flatnonzero(model.played[games])
                posterior.learn(played, posterior.project_games(model.actual[played]))

            if week == fixtures.now:
                now = posterior.given_lines(inputs.posted)
                if inputs.posted.any():
                    # The lines are news for the rest of this week, and for every later one.
                    posterior.state.mean = now.state.mean
                    coming = games.start + np.flatnonzero(~model.played[games])
                    forecasts[:, coming] = now.forecast(now.project_games(model.expected[coming]))
        after_last = Week(season, week.week + 1)
        if after_last in inputs.rated_weeks:
            ratings[after_last] = PowerRatings.in_week(posterior, after_last)
        offseason.close(posterior.state)
    return Filtered(forecasts, ratings, before, now)
