"""Finding the points nearest to a query."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from playfit.arrays import Floats, Ints

_SCAN_CELLS = 2_000_000  # below this, a scan is quicker than importing a tree
_SCAN_POINTS = 600  # above this, a tree answers even one query sooner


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


def batches(rows: int, cells_each: int, cells: int = 2**18) -> Iterator[slice]:
    """Slices of `rows` whose working arrays stay small enough for the processor's cache."""
    size = max(1, cells // cells_each)
    return (slice(start, start + size) for start in range(0, rows, size))
