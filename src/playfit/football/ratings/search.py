"""Ternary and binary search. Given arrays, they run one search for each element, in step."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from playfit.arrays import Bools, Floats


def ternary_search(
    cost: Callable[[Floats], Floats], low: ArrayLike, high: ArrayLike, *, bracket: float
) -> Floats:
    """Where a convex `cost` is least between `low` and `high`, to within `bracket`."""
    start, width = _spans(low, high)
    for _ in range(_rounds(width, bracket, kept=2 / 3)):
        third = width / 3
        # The minimum cannot lie in the third beyond the costlier probe.
        drop_left = cost(start + third) > cost(start + 2 * third)
        start = start + drop_left * third
        width = 2 * third
    return start + width / 2


def binary_search(
    holds: Callable[[Floats], Bools], low: ArrayLike, high: ArrayLike, *, bracket: float
) -> Floats:
    """The least value at which `holds` is true, or up to `bracket` above it.

    It must be false and then true between `low` and `high`. If never true, the answer is `high`.
    """
    start, width = _spans(low, high)
    end = start + width
    for _ in range(_rounds(width, bracket, kept=1 / 2)):
        middle = (start + end) / 2
        found = holds(middle)
        start, end = np.where(found, start, middle), np.where(found, middle, end)
    return end


def _spans(low: ArrayLike, high: ArrayLike) -> tuple[Floats, Floats]:
    start = np.asarray(low, dtype=float)
    return start, np.asarray(high, dtype=float) - start


def _rounds(width: Floats, bracket: float, kept: float) -> int:
    """Counted ahead, since rounding can keep a bracket around a large number from closing."""
    return math.ceil(math.log(bracket / max(float(width.max()), bracket), kept))
