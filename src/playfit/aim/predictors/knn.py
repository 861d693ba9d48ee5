"""K nearest neighbours."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from playfit.aim.predictors.base import Predictor
from playfit.aim.predictors.neighbours import Neighbours, spans, varies
from playfit.aim.predictors.places import Places, gather
from playfit.arrays import Floats, Ints, batches, row_dots
from playfit.errors import InputError

_TIE = 1 + 1e-9  # 0.3 - 0.2 and 0.2 - 0.1 are the same distance
_SPARE = 3  # places fetched beyond K, to see whether they tie


class Knn(Predictor):
    """sum(y_i / d_i) / sum(1 / d_i) over the K makes at the least Euclidean distance d_i.

    Makes tied for Kth place all count. An exact match gives the mean of all exact matches.

    Args:
        k: The number of makes to use; all of them if there are fewer.
        scale: Whether to divide each input by its standard deviation first.
    """

    _k: int
    _unit: Floats
    _places: Places
    _search: Neighbours

    def __init__(self, k: int = 3, *, scale: bool = False) -> None:
        self.k = k
        self.scale = scale

    def predict(self, X: ArrayLike) -> Floats:
        queries = self.queries(X)
        if len(queries) == 1:
            return self._average_one(queries / self._unit)
        return np.asarray(self.predict_each(queries, [self._k])[0])

    def predict_each(self, X: ArrayLike, ks: Sequence[int]) -> Floats:
        """A row of predictions for each of `ks`, in place of `k`, from one search."""
        queries = self.queries(X) / self._unit
        counts = np.array([_checked(k) for k in ks], int)
        candidates = int(counts.max(initial=1)) + _SPARE
        predicted = np.empty((len(counts), len(queries)))
        cells_per_query = min(candidates, len(self._places)) * (len(ks) + 1)
        for rows in batches(len(queries), cells_per_query):
            predicted[:, rows] = self._average(queries[rows], counts, candidates)
        return predicted

    def neighbours(self, x: ArrayLike) -> tuple[Ints, Floats, Floats]:
        """The makes behind one prediction, nearest first: their positions in the training data,
        their distances, and their weights, which add up to 1."""
        query = self.queries(x)
        if len(query) != 1:
            raise InputError(f"neighbours takes one query, not {len(query):,}.")
        distances = np.linalg.norm((self.X_train_ - query) / self._unit, axis=1)
        rows = distances.argsort(kind="stable")
        one_make_each = np.ones((1, len(rows)))
        weights = _weights(distances[None, rows], one_make_each, np.array([self._k])).ravel()
        used = weights > 0
        return rows[used], distances[rows[used]], weights[used] / weights.sum()

    def _learn(self, inputs: Floats, targets: Floats) -> None:
        self._k = min(_checked(self.k), len(inputs))
        self._unit = np.ones(inputs.shape[1])
        if self.scale:
            self._unit = np.where(varies(inputs), inputs.std(axis=0), spans(inputs))
        self._places = gather(inputs, targets)
        self._search = Neighbours(self._places.points / self._unit)

    def _average(self, queries: Floats, ks: Ints, candidates: int) -> Floats:
        distances, index = self._search.nearest(queries, candidates)
        weights = _weights(distances, self._places.counts[index], ks)
        average: Floats = row_dots(weights, self._places.means[index]) / weights.sum(axis=2)
        # If the farthest candidate counts, places beyond it may tie with it.
        may_tie = weights[..., -1].any(axis=0)
        if candidates < len(self._places) and may_tie.any():
            average[:, may_tie] = self._average(queries[may_tie], ks, 2 * candidates)
        return average

    def _average_one(self, query: Floats) -> Floats:
        """`_average` for a bot's one query, where the overhead of arrays would dominate."""
        distances, index = self._search.nearest(query, self._k + _SPARE)
        counts = self._places.counts
        means = self._places.means
        total = weight = shots = reach = 0.0
        for distance, at in zip(distances[0].tolist(), index[0].tolist(), strict=True):
            if distance == 0:
                return np.array([means[at]])
            if shots < self._k:
                reach = _TIE * distance
            elif distance > reach:
                return np.array([total / weight])
            count = counts.item(at)
            shots += count
            weight += count / distance
            total += count / distance * means.item(at)
        return self._average(query, np.array([self._k]), 2 * (self._k + _SPARE)).ravel()


def _weights(distances: Floats, counts: Floats, ks: Ints) -> Floats:
    """For each K and query, the weight of each place. They come nearest first."""
    makes_nearer = counts.cumsum(axis=1) - counts
    has_no_exact_match = distances[:, :1] > 0
    needed = (makes_nearer < ks[:, None, None]) & has_no_exact_match
    radius = (distances * needed).max(axis=2, keepdims=True)
    inside = distances <= _TIE * radius
    return np.asarray(inside * counts / np.where(distances > 0, distances, 1))


def _checked(k: object) -> int:
    if not isinstance(k, Integral) or k < 1:
        raise InputError(f"k must be a whole number of 1 or more, not {k!r}.")
    return int(k)
