"""How far apart shots are: the inputs' ranges, distances, and the search for a query's nearest."""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from playfit.arrays import Bools, Floats, Ints, batches

_NOMINAL_SHARE = 0.05  # of a constant column's value, which stands in for its range
_TINY = 1e-100  # squares must not underflow
_SCAN_CELLS = 2_000_000  # below this, a scan is quicker than importing a tree
_SCAN_POINTS = 600  # above this, a tree answers even one query sooner


def varies(values: Floats) -> Bools:
    """Whether each column changes by more than rounding error."""
    return np.asarray(np.ptp(values, axis=0) > 1e-14 * np.abs(values).max(axis=0) + _TINY)


def spans(values: Floats) -> Floats:
    """Each column's range. A constant column has none, so a twentieth of its value stands in."""
    size = np.abs(values).max(axis=0)
    nominal = np.where(size > _TINY, _NOMINAL_SHARE * size, 1.0)
    return np.where(varies(values), np.ptp(values, axis=0), nominal)


def usual_range(values: Floats) -> Floats:
    """A row of each column's least value and a row of its greatest, leaving out mistyped ones.

    Those lie far beyond the rest: by over three times the span of the middle four fifths. Among
    five to seven values, that middle is narrower, so it takes six times.
    """
    ordered = np.sort(values, axis=0)
    trim = 0 if len(values) < 5 else max((len(values) + 2) // 10, 1)
    spans_beyond = 6 if len(values) < 8 else 3
    low = ordered[trim]
    high = ordered[-1 - trim]
    middle = high - low
    is_more_than_rounding = middle > 1e-14 * (ordered[-1] - ordered[0])
    reach = np.where(is_more_than_rounding, spans_beyond * middle, np.inf)
    usual = np.where((ordered >= low - reach) & (ordered <= high + reach), ordered, low)
    return np.array([usual.min(axis=0), usual.max(axis=0)])


def is_usual(values: Floats) -> Bools:
    """Whether each value is within its column's `usual_range`."""
    low, high = usual_range(values)
    return np.asarray((low <= values) & (values <= high))


def squared_distances(these: Floats, those: Floats) -> Floats:
    """A row for each of `these`, and a column for each of `those`.

    SciPy's `cdist` takes 50 ms to import, and |a|^2 + |b|^2 - 2 a.b loses short distances.
    """
    # [a, 1] . [1, -b] is exactly a - b, and BLAS takes half the time that broadcasting does.
    left = np.ones((these.shape[1], len(these), 2))
    right = np.ones((those.shape[1], 2, len(those)))
    left[:, :, 0] = these.T
    right[:, 1] = -those.T
    squares = np.empty((len(these), len(those)))
    for rows in batches(len(these), max(1, those.size), 2**17):
        gaps = left[:, rows] @ right
        np.einsum("kij,kij->ij", gaps, gaps, out=squares[rows])
    return squares


def partition(points: Floats, size: int) -> list[Ints]:
    """Groups of at most `size` points that lie together: the leaves of a k-d tree."""

    def split(rows: Ints) -> list[Ints]:
        groups = math.ceil(len(rows) / size)
        if groups <= 1:
            return [rows]
        part = points[rows].T.copy()
        widest_input = part[part.var(axis=1).argmax()]
        cut = len(rows) * (groups // 2) // groups
        order = rows[widest_input.argpartition(cut)]
        return split(order[:cut]) + split(order[cut:])

    return split(np.arange(len(points)))


class Nearest(NamedTuple):
    """A row for each query, nearest first."""

    distances: Floats
    which: Ints


class Neighbours:
    """Euclidean search among fixed points."""

    def __init__(self, points: Floats) -> None:
        self.points = points
        self._columns = np.ascontiguousarray(points.T)

    def nearest(self, queries: Floats, count: int) -> Nearest:
        """The `count` nearest points to each query, or all if there are fewer."""
        count = min(count, len(self.points))
        if len(self.points) > _SCAN_POINTS or len(queries) * self.points.size > _SCAN_CELLS:
            distances, index = self._tree.query(queries, count)
            return Nearest(distances.reshape(-1, count), index.reshape(-1, count))
        gaps = self._columns - queries[:, :, None]
        squares = np.add.reduce(gaps * gaps, axis=1)
        index = squares.argsort(axis=1)[:, :count]
        squares.sort(axis=1)
        return Nearest(np.sqrt(squares[:, :count]), index)

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self.points, balanced_tree=False)
