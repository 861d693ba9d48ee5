"""One sweep of learning: every shot's term and every setting moves towards its best value."""

from dataclasses import replace

import numpy as np

from playfit.aim.ridge.design import Past
from playfit.aim.ridge.fit import HEIGHT_LOGIT, Fit, times
from playfit.arrays import Floats

LEAN = 4.0
SCATTER = 0.25
_STEP = 0.7  # all the terms move at once, so a full step would overshoot
_PRIOR_WEIGHT = 1.5  # how many weights' worth of say the default size of a group keeps


def sweep(fit: Fit, *, tune: bool = True) -> Fit:
    """A better fit. With `tune`, the prior, the scatter and the height are learned too."""
    rivals, design = fit.rivals, fit.design
    # Derivatives of each outcome's log likelihood: by its chance, then by its miss distance.
    by_chance = np.where(design.made, 1 / fit.chances, -1 / (1 - fit.chances))
    upper, lower = (1 - fit.held_out_mean) / fit.spread, (-1 - fit.held_out_mean) / fit.spread
    at_upper, at_lower = _density(upper), _density(lower)
    slope = by_chance * fit.heights * (at_lower - at_upper) / fit.spread
    bend = fit.heights * (lower * at_lower - upper * at_upper) / fit.spread**2
    # A miss may widen the true posterior. Its term may not, which keeps the sweep stable.
    curvature = np.clip(slope**2 - by_chance * bend, 0, 1 / (fit.spread**2 - rivals.scatter / 2))
    gain = 1 / (1 - curvature * fit.held_out_variance)
    straight = slice(1, 1 + fit.basis.width)
    moved = replace(
        rivals,
        precisions=_towards(rivals.precisions, gain * curvature),
        shifts=_towards(rivals.shifts, gain * (fit.held_out_mean * curvature + slope)),
        lean=lean_of(fit.mean[:, straight]),
        flatness=np.maximum(0.8 * rivals.flatness - 0.2 * (by_chance * bend) @ design.blur, 0),
    )
    if tune:
        moved = replace(
            moved,
            variances=_variances(fit),
            scatter=_scatter(fit, by_chance, bend),
            height=_height(fit, by_chance),
        )
    return Fit(design, moved)


def lean_of(slopes: Floats) -> Floats:
    """The prior mean that says only that aim matters, in the direction found so far."""
    return np.asarray(LEAN * slopes / (1e-9 + np.linalg.norm(slopes, axis=-1, keepdims=True)))


def summarise(fit: Fit, count: int, *, kept: float = 1.0) -> Past:
    """The first `count` shots as the best rival sees them, and the share `kept` of the past."""
    best, past = fit.scores.argmax(), fit.design.past
    features = fit.design.features[:count]
    terms = fit.rivals.precisions[best, :count], fit.rivals.shifts[best, :count]
    polynomial = features[:, : fit.basis.polynomial]
    slopes, information = fit.height_slopes[best, :count], fit.information[best, :count]
    surprise = (fit.design.made - fit.chances[best])[:count]
    shifts = slopes * information * (slopes * (polynomial @ fit.rivals.height[best]) + surprise)
    return Past(
        fit.basis,
        past.distance.plus(features, *terms, kept),
        past.height.plus(polynomial, slopes**2 * information, shifts, kept),
    )


def _variances(fit: Fit) -> Floats:
    """MacKay's update: a group's squared weights over the number that the shots determine."""
    basis, variances = fit.basis, fit.rivals.variances
    members = np.eye(variances.shape[1])[basis.groups]
    determined = 1 - np.einsum("kii->ki", fit.covariance) / variances[:, basis.groups]
    weights = fit.mean.copy()
    weights[:, 1 : 1 + basis.width] -= fit.rivals.lean
    squares = weights**2 @ members + _PRIOR_WEIGHT * basis.group_variances
    best = squares / (np.maximum(determined @ members, 0) + _PRIOR_WEIGHT)
    return np.asarray(np.sqrt(variances * best))  # halfway there


def _scatter(fit: Fit, by_chance: Floats, bend: Floats) -> Floats:
    """Half a scoring step on the log of the scatter, whose prior has a precision of 2."""
    scatter = fit.rivals.scatter
    slopes = bend * scatter / 2
    gradient = (by_chance * slopes).sum(axis=1, keepdims=True) - 2 * np.log(scatter / SCATTER)
    information = (slopes**2 * fit.information).sum(axis=1, keepdims=True) + 2
    return np.asarray(scatter * np.exp(np.clip(gradient / information / 2, -0.3, 0.3)))


def _height(fit: Fit, by_chance: Floats) -> Floats:
    """Part of a scoring step on the height's weights."""
    height, past = fit.rivals.height, fit.design.past.height
    gradient = (by_chance * fit.height_slopes) @ fit.design.features[:, : fit.basis.polynomial]
    gradient += past.shift - height @ past.precision - height * fit.height_prior
    gradient[:, 0] += HEIGHT_LOGIT * fit.height_prior[0]
    step = 0.6 * times(fit.height_covariance, gradient)
    return np.asarray(height + step / np.maximum(1, np.abs(step).max(axis=1, keepdims=True)))


def _towards(old: Floats, new: Floats) -> Floats:
    return old + _STEP * (new - old)


def _density(values: Floats) -> Floats:
    return np.asarray(np.exp(-(values**2) / 2) / np.sqrt(2 * np.pi))
