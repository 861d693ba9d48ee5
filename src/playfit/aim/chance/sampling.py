"""Drawing whole ridges that agree with shots whose side is not known.

A make says that the miss distance is near zero, which is nearly Gaussian. A plain miss says only
that it is not, which cuts a slot out of the posterior, and a distance leaves a ring. A sample keeps
such shapes where a Gaussian would smooth them over.

1. Several kinds of game are drawn from the prior's scales, and then weights from the Gaussian that
   the makes and the signed readings give under each kind.
2. Each draw is bent to fit the distances by alternating projections (Gerchberg and Saxton, 1972).
3. The plain misses are tempered in by sequential Monte Carlo, with preconditioned Crank-Nicolson
   moves (Cotter, Roberts, Stuart and White, 2013).

The scatter and the height are not learned here. A cheap stand-in serves for `likelihood`:

    P(logged make | g) = FLUKE + USUAL_HEIGHT exp(-0.55 g^2 - 0.1 g^4).
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from playfit.aim.chance.design import Design
from playfit.aim.chance.likelihood import FLUKE, NOISE, RELATIVE_ERROR
from playfit.aim.chance.regression import Regression
from playfit.aim.chance.ridge import Hypothesis
from playfit.aim.chance.shots import thinned
from playfit.arrays import Floats, row_dots

USUAL_HEIGHT = 0.85
_MAKE_VARIANCE = 0.45  # of a make's miss distance: 1/3 for the target, and some scatter
_MOST_TUNED = 4  # of the makes that open a log, so many count as tuned by hand
_USUAL_SLOPE = 5.0  # tuned: half-widths for each scaled unit of the controls
# The effort: as much as takes a few milliseconds.
_KINDS = 24
_DRAWS = 1200
_MOST_MISSES = 150
_PROJECTIONS = 10
_STAGES = 3
_MOVES = 2
_KEPT = 0.9  # how much of a draw a move keeps
_TEMPER = 0.5  # tuned: the projections flatter each draw, so its log odds count for this share

Singles = NDArray[Any]  # single precision is enough here, and twice as fast


def with_rough_sites(design: Design, hypothesis: Hypothesis) -> Hypothesis:
    """With first sites for the makes and the readings since the latest change."""
    made = design.shots.made
    numbers = np.nan_to_num(design.numbers)
    read = 1 / (1.25 * NOISE + (RELATIVE_ERROR * numbers) ** 2)
    precisions = np.where(design.is_number, read, made / _MAKE_VARIANCE + np.abs(design.words) / 4)
    # A word stands for a third of a half-width on a make, and for two on a miss.
    words = np.where(made, 0.3, 2) * design.words * hypothesis.word_sign
    is_new = np.arange(len(design)) >= hypothesis.last_change
    means = numbers * (not design.scale.is_unsigned) + words
    return hypothesis.with_sites(is_new, precisions, means)


class Particles:
    """Draws from the posterior, which keep the hypothesis's sites before its latest change."""

    def __init__(self, design: Design, hypothesis: Hypothesis, seed: int) -> None:
        rng = np.random.default_rng([seed, len(design)])
        self._design = design
        self._rough = with_rough_sites(design, hypothesis)
        self._features, prior = design.with_drift(hypothesis.changes)
        self._is_new = np.arange(len(design)) >= hypothesis.last_change
        axes = design.scale.dimensions
        count = _KINDS // axes
        self._scales = hypothesis.scales + rng.standard_normal((count, 1, len(prior.loadings)))
        precisions, shifts = self._rough.sites
        fits = Regression(self._features, precisions, shifts, prior.variances(self._scales))
        shape = (count, axes, _DRAWS // _KINDS, self._features.shape[1])
        noise = rng.standard_normal(shape, np.float32) @ fits.factors.astype(np.float32)
        centres, log_odds = self._fitting_distances(fits, noise)
        log_odds += fits.log_evidence().sum(axis=1, keepdims=True)
        centres, noise = (
            each.swapaxes(0, 1).reshape(axes, -1, shape[3]) for each in (centres, noise)
        )
        self._weights, origins = self._avoiding_misses(centres, noise, log_odds, rng)
        self._kinds = origins // shape[2]

    def chances(self, features: Floats) -> Floats:
        """The draws disagree enough that following their mean explores unaided."""
        misses = self._weights[:, ::2, : features.shape[1]] @ features.T.astype(np.float32)
        return np.asarray(_make_chance(misses).mean(axis=0), float)

    def starts(self, count: int) -> list[Hypothesis]:
        """For some of the draws, the sites that put every shot on the side where it has it."""
        design = self._design
        is_control = np.append(False, design.basis.coordinates.is_control)
        starts = []
        for draw in thinned(len(self._kinds), count):
            misses = self._weights[:, draw] @ self._features.T
            is_outside = self._is_new & design.is_plain_miss & (np.abs(misses).max(axis=0) > 1)
            is_distance = self._is_new & design.is_read & design.scale.is_unsigned
            start = self._rough.with_sites(is_outside, 0.5 / (1 + misses**2), misses)
            start = start.with_sites(is_distance, start.sites[0], misses)
            slopes = self._weights[:, draw, design.basis.plane] * is_control
            slopes *= _USUAL_SLOPE / (1e-9 + np.linalg.norm(slopes, axis=1, keepdims=True))
            starts.append(replace(start, scales=self._scales[self._kinds[draw]], slopes=slopes))
        return starts

    def _fitting_distances(self, fits: Regression, noise: Singles) -> tuple[Singles, Floats]:
        """For each draw, the mean that best suits its noise to the distances, and its log odds."""
        design = self._design
        rows = self._is_new & design.is_read & design.scale.is_unsigned
        precisions = self._rough.sites[0, 0, rows]
        distances = design.numbers[0, rows].astype(np.float32)
        whitened = self._features[rows] @ fits.factors.swapaxes(2, 3)
        gains = (precisions[:, None] * whitened @ fits.factors).astype(np.float32)
        features = self._features[rows].T.astype(np.float32)
        mean = centres = fits.mean[:, :, None].astype(np.float32)
        for _ in range(_PROJECTIONS if rows.any() else 1):
            misses = (centres + noise) @ features
            lengths = np.sqrt((misses**2).sum(axis=1, keepdims=True)) + 1e-9
            landings = misses * distances / lengths
            centres = mean + landings @ gains
        agreement = row_dots(precisions * landings, (centres + mean) @ features - landings)
        return centres, _TEMPER * agreement.sum(axis=1) / 2

    def _avoiding_misses(
        self, centres: Singles, pool: Singles, log_odds: Floats, rng: np.random.Generator
    ) -> tuple[Singles, NDArray[Any]]:
        """Weights given the plain misses, and the draw that each descends from."""
        design = self._design
        rows = self._is_new & design.is_plain_miss
        missed_features = self._features[rows][-_MOST_MISSES:].T.astype(np.float32)
        # Makes that open a log were tuned until they went in, so their likelihood is a density
        # over the controls, which grows with the slope. Otherwise a flat game would explain them.
        tuned = np.append(design.shots.made[:_MOST_TUNED], False).argmin()
        controls = 1 + np.flatnonzero(design.basis.coordinates.is_control)

        def agreement(weights: Singles) -> Any:
            slopes = (weights[..., controls] ** 2).sum(axis=(0, 2)) + 1e-6
            avoided = np.log(1 - _make_chance(weights @ missed_features)).sum(axis=1)
            return (avoided + (tuned > 2) * tuned * np.log(slopes) / 2) / _STAGES

        count = log_odds.size
        each = log_odds.shape[1]
        origins = np.arange(count)
        noise = pool
        scores = agreement(centres + noise)
        for stage in range(1, _STAGES + 1):
            totals = softmax(scores + (stage == 1) * log_odds.ravel()).cumsum()
            survivors = totals.searchsorted(totals[-1] * (np.arange(count) + 0.5) / count)
            origins = origins[survivors]
            scores = scores[survivors]
            noise = noise[:, survivors]
            centres = centres[:, survivors]
            for _ in range(_MOVES):
                nudges = pool[:, origins // each * each + rng.integers(each, size=count)]
                nudges *= rng.choice([-1, 1]) * (1 - _KEPT**2) ** 0.5
                moved = _KEPT * noise + nudges
                moved_scores = agreement(centres + moved)
                is_taken = rng.exponential(size=count) > (scores - moved_scores) * stage
                noise[:, is_taken] = moved[:, is_taken]
                scores[is_taken] = moved_scores[is_taken]
        return centres + noise, origins


def _make_chance(misses: Singles) -> Singles:
    """The chance of a logged make at these miss distances, which have the axes first."""
    squares = np.minimum((misses * misses).sum(axis=0), 16)  # underflow is slow
    return np.asarray(FLUKE + USUAL_HEIGHT * np.exp(squares * (-0.55 - 0.1 * squares)))
