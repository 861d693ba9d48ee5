"""The teaching solver: the lasso by coordinate descent, with a ternary search for each parameter.

With the other parameters held still, parameter j minimises the convex function

    share_j v^2 - 2 unexplained_j v + penalty |v|

where share_j = gram[j, j], and unexplained_j = target_j - the others' part of gram[j].p. Given
arrays, `ternary_search` and `binary_search` run one search for each element, in step.

Friedman, Hastie, Hoefling and Tibshirani (2007), "Pathwise coordinate optimization", Annals of
Applied Statistics 1.
"""

import math
from collections.abc import Callable

import numpy as np

from playfit.arrays import Bools, Floats
from playfit.errors import PlayfitError
from playfit.football.ratings.moments import Moments, Solutions, blocks

BRACKET = 1e-6
MAX_PASSES = 10_000


def solve(moments: Moments, penalties: Floats, tolerance: float) -> Solutions:
    """Fit every window at every penalty, each fit starting from all zeros."""
    windows, size = moments.target.shape
    parameters = np.zeros((windows, len(penalties), size))
    passes = np.zeros((windows, len(penalties)), dtype=np.int64)
    for window, (gram, target) in enumerate(zip(moments.gram, moments.target, strict=True)):
        moving = np.arange(len(penalties))
        while moving.size:
            if passes[window].max() == MAX_PASSES:
                raise PlayfitError(
                    f"Ternary search had not settled to a tolerance of {tolerance:g} after "
                    f"{MAX_PASSES:,} passes. Raise the tolerance, or use the exact solver."
                )
            before = parameters[window, moving]
            after = before.copy()
            # No drive has two offenses or two defenses, so a whole block is searched at once.
            for block in blocks(size):
                after[:, block] = _search_block(gram, target, after, block, penalties[moving, None])
            parameters[window, moving] = after
            passes[window, moving] += 1
            moving = moving[np.abs(after - before).max(axis=1) >= tolerance]
    return Solutions(parameters, passes)


def _search_block(
    gram: Floats, target: Floats, parameters: Floats, block: slice, penalty: Floats
) -> Floats:
    """The best value of each parameter in the block, with all the others held still."""
    others = parameters.copy()
    others[:, block] = 0
    share = gram.diagonal()[block]  # of all drives, the share that a parameter takes part in
    unexplained = target[block] - others @ gram[:, block]

    def loss(value: Floats) -> Floats:
        """The loss, less the terms that do not depend on this value."""
        return (share * value - 2 * unexplained) * value + penalty * np.abs(value)

    # No parameter can exceed its drives' mean change plus the two others that act on a drive.
    played = share > 0
    mean_changes = target[block][played] / share[played]
    reach = np.abs(mean_changes).max() + 2 * np.abs(others).max()
    best = ternary_search(loss, -reach, reach, bracket=BRACKET)
    return np.where(played & (np.abs(best) > BRACKET), best, 0.0)


def ternary_search(
    cost: Callable[[Floats], Floats], low: Floats, high: Floats, *, bracket: float
) -> Floats:
    """Where a convex `cost` is least between `low` and `high`, to within `bracket`."""
    width = high - low
    for _ in range(_rounds(width, bracket, kept=2 / 3)):
        third = width / 3
        # The minimum cannot lie in the third beyond the costlier probe.
        drop_left = cost(low + third) > cost(low + 2 * third)
        low = low + drop_left * third
        width = 2 * third
    return low + width / 2


def binary_search(
    holds: Callable[[Floats], Bools], low: Floats, high: Floats, *, bracket: float
) -> Floats:
    """The least value at which `holds` is true, or up to `bracket` above it.

    It must be false and then true between `low` and `high`. If never true, the answer is `high`.
    """
    for _ in range(_rounds(high - low, bracket, kept=1 / 2)):
        middle = (low + high) / 2
        found = holds(middle)
        low = np.where(found, low, middle)
        high = np.where(found, middle, high)
    return high


def _rounds(width: Floats, bracket: float, kept: float) -> int:
    """The rounds are counted ahead, because rounding can keep a bracket from ever closing."""
    return math.ceil(math.log(bracket / np.max(width, initial=bracket), kept))
