"""Learning from rows of numbers, and choosing a shot. Names and storage are the `Aimer`'s.

While exploring, it fires where

    chance + _EXPLORATION * max(promise - chance, 0)

is greatest. So it stays with a good setting, and leaves a poor one for one that it has not tried.
That value is marked down far from the first probes, and near a shot that is still in flight.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from playfit.aim.aimer.online import OnlineModel
from playfit.aim.aimer.search import SettingSpace, best_of, shortlist
from playfit.aim.chance.coordinates import the_short_way
from playfit.aim.chance.imputation import MOST_DONORS
from playfit.aim.chance.model import Model
from playfit.aim.chance.nearby import nearness, places_of
from playfit.aim.chance.shots import Columns, Shots, thinned
from playfit.arrays import Floats
from playfit.threads import one_thread

_EXPLORATION = 0.8  # tuned, for misses that say on which side they passed
_BLIND_EXPLORATION = 0.3  # tuned, for the others, where finding a new spot costs many misses
# Tuned. A first shot's value halves this share of a range from the guess, or else from the middle.
_GUESSED_REACH = 0.07
_FREE_REACH = 0.67
_IN_FLIGHT = 12  # a shot with no outcome counts as tried until this many more have been fired
_FIRST_SHOTS = 16  # up to here, the shots may not show how far the controls reach


class Learner:
    """Learns from shots in order, and chooses. A point is a row of inputs and then controls.

    Args:
        direction: Gives the entry of `Shots.directions` for a point that is only on offer.
        seed: Sets where the first shots explore.

    Attributes:
        history: All the shots, oldest first.
        model: What they show.
        space: What is searched when no options are given.
    """

    def __init__(
        self, columns: Columns, seed: int = 0, direction: Callable[[Floats], int] = lambda point: 0
    ) -> None:
        self.columns = columns
        self._direction = direction
        self._offered = columns.bounds[:0]
        self._stand_ins = Shots.of(self._offered)
        self._online = OnlineModel(columns, seed)
        self.relearn(self._stand_ins)

    @one_thread()
    def relearn(self, history: Shots) -> None:
        """Take these for the whole history. Only what follows the first change is fitted again."""
        self.model = self._online.update(history, self._stand_ins)
        self.history = history
        self._survey()

    @one_thread()
    def choose(
        self, inputs: Floats, options: Floats | None, explore: bool, wanted: float
    ) -> tuple[Floats, Model]:
        """The best point for each row of inputs, and the model that chose them.

        Args:
            inputs: A row for each situation.
            options: A row for each setting on offer in a single situation, or None to search.
            explore: Favour shots that may turn out better than they look.
            wanted: The least chance that is worth firing on for its own sake.
        """
        guide = self.model
        if options is not None:
            offered = np.hstack([inputs.repeat(len(options), axis=0), options])
            if np.isnan(self.columns.bounds[:, self.columns.is_control]).any():
                guide = self._model_for_offer(offered, explore)

        if explore and guide.leader and not guide.design.is_sided:
            guide = guide.drawn()

        objective = partial(self._acquisition, guide, wanted) if explore else guide.chances
        if options is None:
            return self.space.best(inputs, guide, objective), guide
        return best_of(shortlist(offered[None], guide), objective), guide

    def _survey(self) -> None:
        self.space = SettingSpace(
            self.columns, np.vstack([self._online.shots.points, self._offered])
        )

    def _model_for_offer(self, offered: Floats, explore: bool) -> Model:
        """Without ranges, the options on offer show what settings there are."""
        self._offered = offered[thinned(len(offered), MOST_DONORS)]
        self._survey()
        # They stand in for a control that most of the log lacks.
        is_blank = np.isnan(self.history.points[-MOST_DONORS:]).any(axis=1)
        if not len(self._stand_ins) and is_blank.sum() > 0.75 * is_blank.size:
            directions = np.array(list(map(self._direction, self._offered)))
            self._stand_ins = Shots.of(self._offered, directions=directions)
            self.relearn(self.history)
        # And the first shots do not show how far the controls reach.
        model = self.model
        if not explore or (model.rivals and model.count > _FIRST_SHOTS):
            return model
        bounds = np.where(self.columns.is_control, [offered.min(0), offered.max(0)], np.nan)
        return Model.fit(replace(self.columns, bounds=bounds), model.design.shots, seed=model.seed)

    def _acquisition(self, guide: Model, wanted: float, points: Floats) -> Floats:
        columns = self.columns
        chance, value, _, _ = guide.predict(points)
        if guide.rivals:
            exploration = _EXPLORATION if guide.design.is_sided else _BLIND_EXPLORATION
            value = chance + exploration * np.maximum(value - chance, 0)
        # Probes step out from the user's guess, or else from the middle, further as shots go by.
        if columns.guess:
            steps = the_short_way(points - columns.guess(points), columns.periods)
        else:
            steps = (points - self.space.ends.mean(axis=0)) * (columns.periods == 0)
        reach = _GUESSED_REACH * guide.count + (_GUESSED_REACH if columns.guess else _FREE_REACH)
        value /= 1 + ((steps / self.space.units / reach) ** 2).sum(axis=1)

        latest = self.history[-_IN_FLIGHT:]
        in_flight = latest.points[~latest.is_informative]
        if len(in_flight):
            # Their outcomes are on the way, so a probe near one would teach nothing more.
            coordinates = guide.design.basis.coordinates
            near = nearness(places_of(coordinates, points), places_of(coordinates, in_flight))
            value *= np.where(chance < wanted, (1 - 0.99 * near).prod(axis=1), 1)
        return value
