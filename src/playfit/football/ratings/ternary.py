"""The teaching solver: coordinate descent, with each parameter set by a ternary search.

It minimises mean squared error + penalty x the sum of the parameters' absolute values.
"""

import numpy as np

from playfit.arrays import Floats
from playfit.errors import PlayfitError
from playfit.football.ratings.moments import Moments, Solutions, blocks
from playfit.football.ratings.search import ternary_search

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
    reach = np.abs(target[block][played] / share[played]).max() + 2 * np.abs(others).max()
    best = ternary_search(loss, -reach, reach, bracket=BRACKET)
    return np.where(played & (np.abs(best) > BRACKET), best, 0.0)
