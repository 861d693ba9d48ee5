"""The height of the ridge: the chance that a well-aimed shot is logged as a make.

It is low where something is in the way, or where shots rim out, and a little under 1 everywhere if
some makes go unseen. Its logit is linear in the features of `basis`. A shot that did not go in
counts against the height as far as it was on target:

    P(logged make) = FLUKE + on_target * height(x).

The weights are fitted by Fisher scoring, and their prior size by MacKay's score, so that a game
with nothing in the way gets a level height.
"""

import numpy as np
from scipy.special import expit

from playfit.aim.chance.design import Design
from playfit.aim.chance.likelihood import FLUKE
from playfit.aim.chance.regression import Regression
from playfit.arrays import Floats

_MOST = 0.995  # so that no miss is impossible
_STEPS = 3
# Tuned: the prior of the logit, as `Basis.prior` takes it.
_PRIOR = np.array(
    [
        [1.3, 0, 0],  # constant
        [0.9, 0, 0.7],  # straight
        [0.35, 0, 0.7],  # quadratic
        [0.01, 0, 0.7],  # cubic
        [0.4, 0, 0.7],  # wave
        [0.55, 0, 0.7],  # name
    ]
)
# Tuned: the logit's usual level, and the share of that prior's variance that it has. Readings tell
# a spoiled shot from a bad aim, so with them the height may vary far more.
_WITH_OUTCOMES = (1.5, 0.15)
_WITH_READINGS = (2.5, 1.0)


class Height:
    """A Gaussian posterior over the logit's weights, which goes on from the fit `before`.

    Attributes:
        logits: The logit at each shot.
    """

    def __init__(self, design: Design, on_target: Floats, before: "Height | None") -> None:
        shots = design.shots
        basis = design.basis
        prior = basis.prior(_PRIOR, basis.groups, basis.powers)
        self._level, share = _level_and_share(design)
        self._scales: Floats = before._scales if before else np.zeros(len(prior.loadings))
        self.logits = logits_so_far(design, before)
        for _ in range(_STEPS):
            explained = on_target * height_of(self.logits)
            chances = FLUKE + explained
            slopes = (shots.scored | shots.blocked) * explained * expit(-self.logits)
            ratios = slopes / (chances * (1 - chances))
            information = ratios * slopes
            shifts = information * (self.logits - self._level) + ratios * (shots.made - chances)
            priors = share * prior.variances(self._scales)
            self._fit = Regression(design.shape, information, shifts, priors)
            self.logits = self._level + design.shape @ self._fit.mean
            self._scales = prior.improved(self._scales, self._fit)

    def at(self, shape: Floats) -> tuple[Floats, Floats]:
        """The logit's mean and variance at each row of features."""
        return self._level + shape @ self._fit.mean, self._fit.variances(shape)


def height_of(logits: Floats) -> Floats:
    return _MOST * expit(logits)


def logits_so_far(design: Design, before: Height | None) -> Floats:
    """The logit at each shot by an earlier fit, or by the prior for shots that it did not have."""
    logits = np.full(len(design), _level_and_share(design)[0])
    if before:
        logits[: len(before.logits)] = before.logits
    return logits


def _level_and_share(design: Design) -> tuple[float, float]:
    return _WITH_READINGS if (design.is_read | design.shots.blocked).any() else _WITH_OUTCOMES
