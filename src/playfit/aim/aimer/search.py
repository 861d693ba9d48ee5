"""Searching the controls for the best shot.

The ridge may be far thinner than any affordable grid. So where the controls are free, a spread of
points is moved onto it by Gauss-Newton steps,

    point -= J' (J J')^-1 g(point),   J = dg / d controls,

and the best of those is taken. Otherwise the best candidate is refined by steps towards its
neighbours. Many situations are searched at once, each with a stack of points.
"""

from collections.abc import Callable

import numpy as np

from playfit.aim.chance.coordinates import distinct, seen_range, the_short_way
from playfit.aim.chance.model import Model
from playfit.aim.chance.shots import Columns, thinned
from playfit.aim.predictors.neighbours import squared_distances
from playfit.arrays import Floats

# The effort: as much as keeps one search near a millisecond.
_CANDIDATES = 256
_MOST_OPTIONS = 1_024
_SHORTLIST = 100
_STARTS = 28  # for Gauss-Newton steps
_NEIGHBOURS = 7  # of which the first is the point itself
_STEPS = np.linspace(0.15, 0.75, 4)[:, None, None, None]  # of the way to each
_CELLS = 16  # along each control; settings in one cell count as one, so that clusters get joined
_NEWTON_STEPS = 3
_NUDGE = 1e-4  # of a control's range, for the derivatives

Objective = Callable[[Floats], Floats]


def best_of(stacks: Floats, objective: Objective) -> Floats:
    """From each stack of points, the one with the highest value."""
    values = objective(np.concatenate(stacks)).reshape(len(stacks), -1)
    return stacks[range(len(stacks)), values.argmax(axis=1)]


def shortlist(stacks: Floats, model: Model) -> Floats:
    """From each stack, the points that are nearest the ridge. Means are cheap."""
    if not model.rivals or stacks.shape[1] <= _SHORTLIST:
        return stacks[:, thinned(stacks.shape[1], _MOST_OPTIONS)]
    distances = np.abs(model.misses(stacks)).max(axis=2, keepdims=True)
    return np.take_along_axis(stacks, distances.argsort(1, "stable")[:, :_SHORTLIST], axis=1)


class SettingSpace:
    """Anywhere within the controls' ranges, or else at and between the settings of points `seen`.

    Controls may be tied, as a bobbing platform's height and speed are. The box around them then
    holds settings that cannot be had, so without ranges only near neighbours are joined up.
    A setting is kept as a point whose inputs are all zero.

    Attributes:
        ends: A row of each column's low and a row of its high, NaN if none is known.
        spans: The distance between those, for each control that is a number, and otherwise 0.
        units: The same, with an infinity in place of 0.
        names: For each control that holds names, the codes of those that it may take.
    """

    def __init__(self, columns: Columns, seen: Floats) -> None:
        self._columns = columns
        self._seen = seen * columns.is_control
        self.names = {
            column: listed if len(listed) else distinct(seen[:, column])
            for column, listed in columns.names.items()
            if columns.is_control[column]
        }
        self._is_number = columns.is_control & ~columns.is_named
        self.ends = np.where(columns.is_control, columns.bounds, 0)
        is_unknown = np.isnan(self.ends[0])
        self.ends[:, is_unknown] = seen_range(seen[:, is_unknown])
        self.spans = self._is_number * (self.ends[1] - self.ends[0])
        self.units = np.where(self.spans, self.spans, np.inf)
        self._is_box = (is_unknown & self._is_number).sum() <= 1

    def best(self, inputs: Floats, model: Model, objective: Objective) -> Floats:
        """For each row of inputs, the point with the highest value."""
        situations = np.zeros((len(inputs), 1, len(self.spans)))
        situations[:, 0, : inputs.shape[1]] = inputs
        is_free = self._is_box and bool(model.rivals)
        if is_free:
            stacks = situations + self._latin_hypercube(_STARTS, model.count)
        else:
            candidates = self._candidates()
            stacks = shortlist(situations + candidates, model)
        if self._columns.guess:
            stacks = np.hstack([self._within(self._columns.guess(inputs))[:, None], stacks])
        if is_free:
            return best_of(self._on_ridge(stacks, model), objective)
        leaders = best_of(stacks, objective)[:, None]
        ways = self._ways_to_neighbours(leaders[:, 0], candidates)
        return best_of(np.hstack([leaders, *leaders + _STEPS * ways]), objective)

    def _candidates(self) -> Floats:
        """Settings from all over the space, one a row."""
        seen = self._seen[np.isclose(self._within(self._seen), self._seen, atol=0).all(axis=1)]
        if self._is_box or not len(seen):
            return self._latin_hypercube(_CANDIDATES, 0)
        cells = np.rint((seen - self.ends[0]) / self.units * _CELLS) + seen * ~self._is_number
        seen = seen[np.unique(cells, axis=0, return_index=True)[1]]
        seen = seen[thinned(len(seen), _CANDIDATES // 2)]
        between = seen[:, None] + _STEPS * self._ways_to_neighbours(seen, seen)[:, 1:]
        between = between.reshape(-1, seen.shape[1])
        return np.vstack([seen, between[thinned(len(between), _CANDIDATES)]])

    def _latin_hypercube(self, count: int, seed: int) -> Floats:
        rng = np.random.default_rng(seed)
        shape = (count, len(self.spans))
        shares = (rng.random(shape).argsort(axis=0) + rng.random(shape)) / count
        settings: Floats = self.ends[0] + shares * self.spans
        for control, names in self.names.items():
            settings[:, control] = names[(shares[:, control] * len(names)).astype(int)]
        return settings

    def _ways_to_neighbours(self, these: Floats, those: Floats) -> Floats:
        """For each of these points, how its numbers must move to reach the nearest of those."""
        gaps = squared_distances(these / self.units, those / self.units)
        nearest = those[gaps.argsort(1, "stable")[:, :_NEIGHBOURS]]
        return np.where(self._is_number, nearest - these[:, None], 0)

    def _within(self, points: Floats) -> Floats:
        """The nearest points in the space. An angle goes round if that brings it closer."""
        periods = self._columns.periods
        middle = self.ends.mean(axis=0)
        turned = np.where(periods, middle + the_short_way(points - middle, periods), points)
        return np.where(self._is_number, turned.clip(*self.ends), points)

    def _on_ridge(self, starts: Floats, model: Model) -> Floats:
        stacks = starts
        moves = np.diag(self.spans)[self._is_number]
        nudges = _NUDGE * np.vstack([0 * self.spans, moves])
        for _ in range(_NEWTON_STEPS):
            misses = model.misses(stacks[:, :, None] + nudges)
            here = misses[:, :, :1]
            slopes = (misses[:, :, 1:] - here) / _NUDGE
            gram = slopes.swapaxes(2, 3) @ slopes + 1e-3 * np.eye(misses.shape[3])
            steps = slopes @ np.linalg.solve(gram, here.swapaxes(2, 3))
            stacks = self._within(stacks - steps[..., 0] @ moves)
        # With no ridge in reach, all end at the ranges' edges. The model may be wrong about that,
        # and only a shot in between can show it.
        is_lost = np.abs(here).min(axis=(1, 2, 3)) > 1
        stacks[is_lost, 1:] = starts[is_lost, 1:]
        return stacks
