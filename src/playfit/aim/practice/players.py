"""The policies. All but the oracle see only names, situations, options and reported outcomes."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from playfit.aim.aimer.learner import Learner
from playfit.aim.chance.shots import Columns, Shots
from playfit.aim.practice.courts import Court, Turn
from playfit.aim.practice.options import Policy
from playfit.aim.predictors.base import Predictor
from playfit.aim.predictors.gp.model import GaussianProcess
from playfit.aim.predictors.knn import Knn
from playfit.aim.predictors.neighbours import spans
from playfit.aim.predictors.plane import Plane
from playfit.arrays import Floats

_RETRY_STEP = 0.05  # of each control's range: about the step at which KNN scores best
_REFIT_GROWTH = 1.3  # a predictor is fitted afresh when its makes have grown by this factor
_PREDICTORS: dict[Policy, Callable[[], Predictor]] = {
    Policy.KNN: Knn,
    Policy.PLANE: Plane,
    Policy.GP: GaussianProcess,
}


class Player(Protocol):
    def choose(self, turn: Turn) -> Floats | None:
        """The setting to fire, or None to hold."""

    def learn(self, turn: Turn, setting: Floats, made: bool, miss: Floats) -> None:
        """`miss` is a row of `Shots.miss`."""


def new_player(policy: Policy, court: Court, seed: int) -> Player:
    if policy is Policy.ORACLE:
        return Oracle()
    if policy is Policy.AIMER:
        return AimerPlayer(court, seed)
    if policy is Policy.SCRIPT:
        return Script(seed)
    return Regressor(_PREDICTORS[policy], seed)


class Oracle:
    """Knows the physics, but is as unsteady as anyone."""

    def choose(self, turn: Turn) -> Floats:
        return np.asarray(turn.options[turn.chances.argmax()])

    def learn(self, turn: Turn, setting: Floats, made: bool, miss: Floats) -> None:
        """It has nothing to learn."""


class AimerPlayer:
    """What an `Aimer` with no log does."""

    def __init__(self, court: Court, seed: int) -> None:
        inputs = len(court.inputs)
        self._learner = Learner(Columns.plain(inputs, inputs + len(court.controls)), seed)

    def choose(self, turn: Turn) -> Floats:
        points, _ = self._learner.choose(turn.situation[None], turn.options, True, 0.5)
        return points[0, len(turn.situation) :]

    def learn(self, turn: Turn, setting: Floats, made: bool, miss: Floats) -> None:
        point = np.concatenate([turn.situation, setting])
        shot = Shots.of(point[None], np.array([made]), miss=miss[None])
        self._learner.relearn(self._learner.history.followed_by(shot))


class Script:
    """What a bot's author would write: regress the miss on the shot, and fire where it is zero.

    The regression is quadratic in each column, trusts recent and near shots most, and is trimmed
    by a share of each error. Among settings as good, it keeps to the middle of the first control.
    """

    def __init__(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        self._points: list[Floats] = []
        self._misses: list[Floats] = []
        self._trim = np.zeros(1)
        self._expected = np.zeros(1)
        self._limit = 0.0

    def choose(self, turn: Turn) -> Floats:
        points = np.hstack([np.tile(turn.situation, (len(turn.options), 1)), turn.options])
        offsets = (turn.options - turn.options.mean(axis=0)) / spans(turn.options)
        if len(self._points) < 3:
            return np.asarray(self._rng.choice(turn.options[np.abs(offsets).max(axis=1) < 0.45]))
        seen = np.array(self._points)
        misses = np.array(self._misses)
        centre = seen.mean(axis=0)
        scale = spans(np.vstack([seen, points]))
        usual = np.median(np.abs(misses[-20:])) + 1e-12
        nearness = 1 / (1 + (misses**2).sum(axis=1) / (5 * usual) ** 2)
        weights = 0.97 ** np.arange(len(seen))[::-1] * nearness
        known = _quadratic((seen - centre) / scale)
        wanted = _quadratic((points - centre) / scale)
        gram = (known.T * weights) @ known + 1e-4 * np.eye(known.shape[1])
        predicted = wanted @ np.linalg.solve(gram, (known.T * weights) @ misses) + self._trim
        is_spare = turn.options.shape[1] > misses.shape[1]
        costs = np.linalg.norm(predicted, axis=1) / usual + 3 * is_spare * np.abs(offsets[:, 0])
        self._expected = predicted[costs.argmin()]
        self._limit = float(3 * usual)
        return np.asarray(turn.options[costs.argmin()])

    def learn(self, turn: Turn, setting: Floats, made: bool, miss: Floats) -> None:
        miss = miss[np.isfinite(miss)]
        if len(self._points) > 10:
            error = np.clip(miss - self._expected, -self._limit, self._limit)
            self._trim = 0.8 * self._trim + 0.2 * error
        self._points.append(np.concatenate([turn.situation, setting]))
        self._misses.append(miss)


class Regressor:
    """Predicts each control from the makes, and fires the nearest option.

    After a miss it retries with the nearest option that is a step away from all that it has tried.
    With no makes, it explores at random instead.
    """

    def __init__(self, new_model: Callable[[], Predictor], seed: int) -> None:
        self._new_model = new_model
        self._rng = np.random.default_rng(seed)
        self._models: list[Predictor] = []
        self._situations: list[Floats] = []
        self._settings: list[Floats] = []
        self._fitted_on = 0
        self._situation: Floats | None = None
        self._ranks = self._tries = np.empty(0)  # of each option, in that situation

    def choose(self, turn: Turn) -> Floats:
        if turn.situation is not self._situation:
            self._situation = turn.situation
            self._ranks = self._rank(turn)
            self._tries = np.zeros(len(turn.options))
        return np.asarray(turn.options[np.lexsort([self._ranks, self._tries])[0]])

    def learn(self, turn: Turn, setting: Floats, made: bool, miss: Floats) -> None:
        distances = _distances(turn.options, setting)
        self._tries += distances < _RETRY_STEP
        # A second pass tries the gaps in the first.
        self._tries[distances.argmin()] += len(distances)
        if not made:
            return
        self._situations.append(turn.situation)
        self._settings.append(setting)
        if len(self._settings) >= _REFIT_GROWTH * self._fitted_on:
            targets = np.transpose(self._settings)
            self._models = [self._new_model().fit(self._situations, target) for target in targets]
            self._fitted_on = len(self._settings)
        else:
            for model, target in zip(self._models, setting, strict=True):
                model.add(turn.situation[None], target)

    def _rank(self, turn: Turn) -> Floats:
        query = turn.situation[None]
        if not self._models:
            return self._rng.random(len(turn.options))
        return _distances(
            turn.options, np.array([model.predict(query)[0] for model in self._models])
        )


def _quadratic(points: Floats) -> Floats:
    return np.hstack([np.ones((len(points), 1)), points, 0.3 * points**2])


def _distances(options: Floats, setting: Floats) -> Floats:
    return np.asarray(np.linalg.norm((options - setting) / spans(options), axis=1))
