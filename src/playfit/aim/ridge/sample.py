"""Drawing whole ridges that agree with the shots.

A make says that the miss distance is near zero, which is nearly Gaussian. A miss says only that
it is not, which cuts a slot out of the posterior. After a handful of makes the slots are most of
what is known, and a sample keeps them where a Gaussian would smooth them over.
"""

import numpy as np
from numpy.typing import NDArray

from playfit.aim.ridge.design import Design
from playfit.aim.ridge.fit import FLUKE, Outlook
from playfit.arrays import Floats

MAKE_VARIANCE = 0.55  # of the miss distance of a shot that went in
_DRAWS = 1_200
_MOST_MISSES = 150
_STAGES = 3
_MOVES = 2
_KEPT = 0.85  # how much of a draw a move keeps

Singles = NDArray[np.float32]


class GivenMakes:
    """The Gaussian over the weights given the makes alone: `mean + normals @ root`."""

    def __init__(self, design: Design, group_variances: Floats) -> None:
        basis, past = design.past.basis, design.past.distance
        blur = design.blur[design.made]
        # A make with an estimated column says less, and that the column matters less.
        self.precisions = 1 / (MAKE_VARIANCE + 4 * blur.sum(axis=1))
        self.flatness = self.precisions @ blur / (1 + np.sum(~blur.any(axis=1)))
        prior = 1 / group_variances[basis.groups]
        prior[1 : 1 + basis.width] += self.flatness
        makes = design.features[design.made]
        precision = past.precision + (makes.T * self.precisions) @ makes + np.diag(prior)
        self.root = np.linalg.inv(np.linalg.cholesky(precision))
        self.mean = self.root.T @ (self.root @ past.shift)


class Sample:
    """Draws from the posterior, by tempering in the misses with Crank-Nicolson moves between."""

    def __init__(self, design: Design, rng: np.random.Generator) -> None:
        self.basis = design.past.basis
        given = GivenMakes(design, self.basis.group_variances)
        misses = design.features[~design.made][-_MOST_MISSES:]
        centres = (misses @ given.mean).astype(np.float32)
        # The misses see only a few directions of the weights, and only those need moving.
        turn, sizes, back = np.linalg.svd(given.root @ misses.T)
        seen = int(np.sum(sizes > 0.5))
        effects = (sizes[:seen, None] * back[:seen]).astype(np.float32)

        def agreement(draws: Singles) -> Singles:
            return np.asarray(np.log(1 - bump(centres + draws @ effects)).sum(axis=1))

        normals = rng.standard_normal((_DRAWS, len(self.basis)), np.float32)
        draws = normals[:, :seen]
        scores = agreement(draws)
        for stage in range(1, _STAGES + 1):
            totals = np.cumsum(np.exp((scores - scores.max()) / _STAGES))
            survivors = np.searchsorted(totals, totals[-1] * (np.arange(_DRAWS) + 0.5) / _DRAWS)
            draws, scores = draws[survivors], scores[survivors]
            for _ in range(_MOVES):
                nudges = rng.standard_normal(draws.shape, np.float32)
                moved = _KEPT * draws + (1 - _KEPT**2) ** 0.5 * nudges
                moved_scores = agreement(moved)
                taken = rng.exponential(size=_DRAWS) > (scores - moved_scores) * stage / _STAGES
                draws[taken], scores[taken] = moved[taken], moved_scores[taken]
        normals[:, :seen] = draws
        self._weights = (given.mean + normals @ (turn.T @ given.root)).astype(np.float32)

    def predict(self, points: Floats) -> Outlook:
        """The draws disagree enough that following their mean explores unaided."""
        distances = self._weights @ self.basis.features(points).T.astype(np.float32)
        chances = bump(distances).mean(axis=0) / np.sqrt(1 + self.basis.remoteness(points))
        return Outlook(chances, chances)


def bump(distances: Singles) -> Singles:
    """The chance of a logged make at these miss distances, at the default scatter and height."""
    squares = np.minimum(distances * distances, 16)  # underflow is slow
    return np.asarray(FLUKE + 0.85 * np.exp(squares * (-0.55 - 0.1 * squares)))
