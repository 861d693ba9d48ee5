"""Newton's method within bounds. It needs about a third of the factorisations that L-BFGS does."""

from collections.abc import Callable

import numpy as np

from playfit.aim.gp.objective import Trial
from playfit.arrays import Floats

_MAX_STEPS = 100
_LONGEST_STEP = 2.0
_SHORTEST_STEP = 1e-3


def minimise(
    evaluate: Callable[[Floats], Trial], start: Trial, low: Floats, high: Floats, tolerance: float
) -> Trial:
    """Descend from `start` until a step promises less than `tolerance`."""
    current, previous, radius = start, None, _LONGEST_STEP
    for _ in range(_MAX_STEPS):
        vector = current.vector
        gradient, hessian = current.gradient_and_hessian()
        if previous is not None:
            hessian = _corrected(hessian, vector - previous[0], gradient - previous[1])
        previous = vector, gradient
        free = ~(((vector <= low) & (gradient >= 0)) | ((vector >= high) & (gradient <= 0)))
        while True:
            step = np.zeros_like(vector)
            step[free] = _step(gradient[free], hessian[np.ix_(free, free)], radius)
            promise = -(gradient @ step + 0.5 * step @ hessian @ step)
            if promise < tolerance or radius < _SHORTEST_STEP:
                return current
            trial = evaluate(np.clip(vector + step, low, high))
            gain = current.value - trial.value
            if gain > 0:
                break
            radius = float(np.abs(step).max()) / 3
        if promise < 10 * tolerance and gain < 1.3 * promise:
            return trial  # the model held, so the next step would promise next to nothing
        current, radius = trial, min(2 * radius, _LONGEST_STEP)
    return current


def _corrected(hessian: Floats, step: Floats, change: Floats) -> Floats:
    """The BFGS update: make the approximate Hessian agree with the last step."""
    expected = hessian @ step
    if step @ change <= 1e-12 or step @ expected <= 1e-12:
        return hessian
    seen = np.outer(change, change) / (step @ change)
    return np.asarray(hessian + seen - np.outer(expected, expected) / (step @ expected))


def _step(gradient: Floats, hessian: Floats, radius: float) -> Floats:
    """Newton's step, cut to `radius` along each of the Hessian's axes."""
    curvature, axes = np.linalg.eigh(hessian)
    return np.asarray(
        axes @ np.clip(-(gradient @ axes) / np.maximum(curvature, 1e-9), -radius, radius)
    )
