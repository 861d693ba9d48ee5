"""What learning minimises, and how: -2 log p over the hyperparameters that the user left free.

The signal's variance has a closed form, s^2 = r' A^-1 r / N. The rest are found by Newton's method
in a trust region, on the average information with a BFGS correction. That takes about a third of
the factorisations that L-BFGS does. Nocedal and Wright, Numerical Optimization (2006), chapter 4.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from playfit.aim.predictors.gp.exact import ExactPosterior
from playfit.aim.predictors.gp.kernels import LEAST_RATIO, Hyperparameters, Kernel
from playfit.aim.predictors.gp.likelihood import Terms
from playfit.aim.predictors.gp.sparse import SparseLayout, SparsePosterior
from playfit.aim.predictors.neighbours import spans, usual_range, varies
from playfit.aim.predictors.places import Places
from playfit.arrays import Bools, Floats

Posterior = ExactPosterior | SparsePosterior

_MOST_STEPS = 200
# In logs.
_LONGEST_STEP = 2.0
_SHORTEST_STEP = 1e-3
_SCALE_RANGE = np.log([1e-4, 1e4])  # in ranges of an input
_USUAL_RATIO = np.log(0.1)
_FEW_PLACES = [10, 30]  # the prior has its full weight up to the first, and none from the second


class Constraints(NamedTuple):
    """The hyperparameters that the user gave, with None for those to learn."""

    length_scale: tuple[float, ...] | None = None
    signal_sd: float | None = None
    noise_sd: float | None = None
    shared_scale: bool = False


class SearchSpace:
    """The vector searched: the log of each length scale over its input's range, or one for all,
    then the log of the noise ratio. A fixed entry has equal bounds.

    A handful of points can look smooth by chance, and their likelihood then favours a surface that
    is sure everywhere. So a mild prior draws the vector toward `usual` values, and up to three
    shots are `discounted`. Both fade out by 30 places, with `prior_weight`.
    """

    def __init__(self, places: Places, fixed: Constraints) -> None:
        self.fixed = fixed
        self._origin = places.points[len(places) // 2]
        is_free = varies(places.points)
        self.unit = spans(usual_range(places.points))
        if fixed.length_scale:
            self.unit = np.resize(fixed.length_scale, len(self.unit))
            is_free = np.array([False])
        elif fixed.shared_scale:
            self.unit[:] = self.unit[is_free].max(initial=0) or self.unit.max()
            is_free = np.array([is_free.any()])
        ratio_range = np.log(self._ratio_range(places.shots))
        self.low, self.high = np.vstack([np.outer(is_free, _SCALE_RANGE), ratio_range]).T
        self.prior_weight = float(np.interp(len(places), _FEW_PLACES, [1, 0]))
        self.usual = np.append(np.zeros(len(is_free)), _USUAL_RATIO)
        # Repeats say nothing of the signal, so discounting them would let it grow without limit.
        self.discounted = min(3 * self.prior_weight, len(places) - 1)

    def at(self, scale: float, ratio: float) -> Floats:
        """The vector for length scales of `scale` ranges, as far as the bounds allow."""
        return self.clip(np.log([scale] * (len(self.low) - 1) + [ratio]))

    def clip(self, vector: Floats) -> Floats:
        return np.asarray(np.minimum(np.maximum(vector, self.low), self.high))

    def hyperparameters(self, kernel: Kernel, vector: Floats) -> Hyperparameters:
        values = np.exp(vector)
        return Hyperparameters(kernel, self.unit * values[:-1], float(values[-1]), self._origin)

    def signal_variance(self, terms: Terms, ratio: float) -> float:
        if self.fixed.signal_sd is not None:
            return self.fixed.signal_sd**2
        if self.fixed.noise_sd:
            return self.fixed.noise_sd**2 / ratio
        return terms.quadratic / terms.shots

    def _ratio_range(self, shots: float) -> list[float]:
        signal = self.fixed.signal_sd
        noise = self.fixed.noise_sd
        if noise == 0:
            return [LEAST_RATIO, LEAST_RATIO]
        if noise is not None and signal is not None:
            return [max((noise / signal) ** 2, LEAST_RATIO)] * 2
        # A flat surface is then hardly surer than the mean of all the shots: 0.95 of its sd.
        return [LEAST_RATIO, max(shots / 9, 1) if signal is None else 1 / LEAST_RATIO]


class Objective(NamedTuple):
    """-2 log p of some places under one kernel: exactly, or with a sparse layout."""

    kernel: Kernel
    space: SearchSpace
    places: Places
    mean: float
    layout: SparseLayout | None = None


def condition(
    hyperparameters: Hyperparameters,
    places: Places,
    mean: float,
    layout: SparseLayout | None,
    *,
    slopes: bool = False,
) -> Posterior:
    """The sparse posterior if there is a layout, or else the exact one."""
    if layout is None:
        return ExactPosterior(hyperparameters, places, mean, slopes=slopes)
    return SparsePosterior(hyperparameters, places, mean, layout, slopes=slopes)


class Iterate:
    """The objective at one vector.

    Attributes:
        value: What is minimised.
        variance: The signal's.
        converged: False if a descent stopped here only because it ran out of steps.
    """

    def __init__(self, objective: Objective, vector: Floats) -> None:
        self.objective = objective
        self.vector = vector
        self.converged = True
        kernel, space, places, mean, layout = objective
        self.hyperparameters = space.hyperparameters(kernel, vector)
        self.posterior = condition(self.hyperparameters, places, mean, layout, slopes=True)
        terms = self.posterior.terms
        self._terms = terms._replace(shots=terms.shots - space.discounted)
        self.variance = space.signal_variance(self._terms, self.hyperparameters.ratio)
        self.value = -2 * self._terms.log_likelihood(self.variance)
        self.value += 2 * space.prior_weight * float(np.hypot(1, vector - space.usual).sum())

    @cached_property
    def gradient_and_hessian(self) -> tuple[Floats, Floats]:
        space = self.objective.space
        places = self.objective.places
        shots = self._terms.shots
        by_log_det, by_quadratic, information = self.posterior.derivatives()
        # Repeats at one place depend on the noise alone.
        scatter = places.scatter.sum() / self.hyperparameters.ratio
        by_log_det[-1] += places.shots - len(places)
        by_quadratic[-1] -= scatter
        information[-1, -1] += scatter

        by_quadratic /= self.variance
        gradient = by_log_det + by_quadratic
        hessian = information / self.variance
        if space.fixed.signal_sd is None and space.fixed.noise_sd:  # s^2 falls as the ratio rises
            quadratic = self._terms.quadratic / self.variance
            gradient[-1] += quadratic - shots
            hessian[-1] += by_quadratic
            hessian[:, -1] += by_quadratic
            hessian[-1, -1] += quadratic
        elif space.fixed.signal_sd is None:  # s^2 follows its closed form
            hessian -= np.outer(by_quadratic, by_quadratic) / shots
        if len(gradient) > len(self.vector):  # one length scale stands for all
            chain = np.eye(2)[[0] * (len(gradient) - 1) + [1]]
            gradient = gradient @ chain
            hessian = chain.T @ hessian @ chain
        unusual = self.vector - space.usual
        size = np.hypot(1, unusual)
        return (
            gradient + 2 * space.prior_weight * unusual / size,
            hessian + np.diag(2 * space.prior_weight / size**2),
        )


def descend(current: Iterate, tolerance: float) -> Iterate:
    """Step until a step promises less than `tolerance`."""
    space = current.objective.space
    if (space.low == space.high).all():
        return current
    gradient, hessian = current.gradient_and_hessian
    radius = _LONGEST_STEP
    for _ in range(_MOST_STEPS):
        vector = current.vector
        held_low = (vector <= space.low) & (gradient >= 0)
        held_high = (vector >= space.high) & (gradient <= 0)
        step = _newton_step(gradient, hessian, held_low | held_high, radius)
        promise = -(gradient + 0.5 * hessian @ step) @ step
        if promise < tolerance or radius < _SHORTEST_STEP:
            return current
        trial = Iterate(current.objective, space.clip(vector + step))
        gain = current.value - trial.value
        if not gain > 0:
            radius = min(radius, abs(step).max()) / 3
            continue
        if promise < 10 * tolerance and gain < 1.3 * promise:
            return trial  # the model held, so the next step would promise next to nothing
        before = gradient
        gradient, hessian = trial.gradient_and_hessian
        hessian = _corrected(hessian, trial.vector - vector, gradient - before)
        current = trial
        radius = min(2 * radius, _LONGEST_STEP)
    current.converged = False
    return current


def _corrected(hessian: Floats, step: Floats, change: Floats) -> Floats:
    """The BFGS update: make the approximate Hessian agree with the last step."""
    expected = hessian @ step
    curvature = step @ change
    expected_curvature = step @ expected
    if min(curvature, expected_curvature) <= 1e-12:
        return hessian
    added = np.outer(change, change) / curvature
    removed = np.outer(expected, expected) / expected_curvature
    return np.asarray(hessian + added - removed)


def _newton_step(gradient: Floats, hessian: Floats, held: Bools, radius: float) -> Floats:
    """Newton's step in the entries not held at a bound, cut to `radius` along each eigenvector."""
    if held.any():
        gradient = gradient * ~held
        hessian = hessian * np.outer(~held, ~held) + np.diag(held)
    curvature, axes, _ = lapack.dsyev(hessian)
    lengths = -(gradient @ axes) / np.maximum(curvature, 1e-9)
    return np.asarray(axes @ lengths.clip(-radius, radius))
