"""Array types for signatures, and the small operations on rows that both halves use."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def batches(rows: int, cells_each: int, cells: int = 2**18) -> Iterator[slice]:
    """Slices of `rows` whose working arrays stay small enough for the processor's cache."""
    size = max(1, cells // cells_each)
    return (slice(start, start + size) for start in range(0, rows, size))


def between(values: ArrayLike, grid: Floats | Ints) -> tuple[Ints, Floats]:
    """The indexes of the two grid points around each value, and their weights in a straight line.

    Each pair lies along a new last axis. Values beyond the grid count as its ends.
    """
    place = np.interp(np.asarray(values), grid, np.arange(len(grid)))[..., None]
    around = np.minimum(place.astype(np.int64), len(grid) - 2) + np.arange(2)
    return around, 1 - abs(place - around)


def row_dots(these: Floats, those: Floats) -> Floats:
    """Dot products along the last axis. Unlike `@`, it wakes no BLAS threads."""
    return np.asarray(np.einsum("...i,...i->...", these, those))


def diagonal(matrices: Floats) -> Floats:
    """Each matrix's diagonal, as a view that can be written to."""
    return np.asarray(np.einsum("...ii->...i", matrices))
