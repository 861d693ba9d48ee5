"""Correlation as a function of the distance r in length scales, and the hyperparameters.

With t = sqrt(2 nu) r, the Matern kernels of order nu = 1/2, 3/2 and 5/2 are

    exp(-t),    (1 + t) exp(-t),    (1 + t + t^2 / 3) exp(-t),

and their limit as nu grows is exp(-r^2 / 2). A kernel's *slope* is -k'(r) / r. Times an input's
share of r^2, it is the derivative of k by the log of that input's length scale.

Rasmussen and Williams, Gaussian Processes for Machine Learning (2006), section 4.2.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from playfit.aim.predictors.neighbours import squared_distances
from playfit.arrays import Floats

LEAST_RATIO = 1e-10
"""The least noise variance, as a share of the signal's, that keeps Cholesky's method sound."""


class Kernel(NamedTuple):
    """A correlation between points that are already divided by the length scales.

    Attributes:
        name: What users call it.
        of_squares: Gives k and the slope at each r^2. It works in the memory of the array that it
            is given, since fresh memory costs as much as the arithmetic.
        farthest: The r^2 at which k is about exp(-100). That is as good as 0, and clear of the
            subnormal numbers that slow a processor down.
    """

    name: str
    of_squares: Callable[[Floats], tuple[Floats, Floats]]
    farthest: float = 3_000.0

    def at(self, squares: Floats) -> tuple[Floats, Floats]:
        """k and the slope at each r^2, in the memory of `squares`."""
        return self.of_squares(squares.clip(max=self.farthest, out=squares))

    def with_slopes(self, these: Floats, those: Floats) -> tuple[Floats, Floats]:
        """k and the slope, with a row for each of `these` and a column for each of `those`."""
        return self.at(squared_distances(these, those))

    def between(self, these: Floats, those: Floats) -> Floats:
        """k alone."""
        return self.with_slopes(these, those)[0]


def _rbf(squares: Floats) -> tuple[Floats, Floats]:
    squares *= -0.5
    decay = np.exp(squares, out=squares)
    return decay, decay.copy()


def _matern52(squares: Floats) -> tuple[Floats, Floats]:
    first_terms, decay = _terms(squares * 5)
    squares *= decay
    squares *= 5 / 3
    squares += first_terms
    first_terms *= 5 / 3
    return squares, first_terms


def _matern32(squares: Floats) -> tuple[Floats, Floats]:
    squares *= 3
    first_terms, decay = _terms(squares)
    decay *= 3
    return first_terms, decay


def _terms(t_squared: Floats) -> tuple[Floats, Floats]:
    """(1 + t) exp(-t), and exp(-t)."""
    t = np.sqrt(t_squared, out=t_squared)
    decay = -t
    np.exp(decay, out=decay)
    t += 1
    t *= decay
    return t, decay


def _exponential(squares: Floats) -> tuple[Floats, Floats]:
    t = np.sqrt(squares, out=squares)
    decay = np.exp(-t)
    return decay, np.divide(decay, t, out=t, where=t > 0)


KERNELS = {
    kernel.name: kernel
    for kernel in (
        Kernel("rbf", _rbf, farthest=200.0),
        Kernel("matern52", _matern52),
        Kernel("matern32", _matern32),
        Kernel("exponential", _exponential),
    )
}
"""From smooth to rough."""


class Hyperparameters(NamedTuple):
    """All that defines a Gaussian process but its mean and its signal's variance, s^2.

    Attributes:
        kernel: The shape of the correlation.
        length_scale: One for each input, in its units.
        ratio: The variance of a single shot about the surface, over s^2.
        origin: A point among the makes. Measured from it, inputs such as map coordinates keep their
            precision.
    """

    kernel: Kernel
    length_scale: Floats
    ratio: float
    origin: Floats

    def nugget(self, counts: Floats) -> Floats:
        """The variance of the mean of `counts` shots, over s^2."""
        return np.maximum(self.ratio / counts, LEAST_RATIO / 10)

    def scaled(self, points: Floats) -> Floats:
        """Points in length scales, with each column contiguous, as `correlations` likes them."""
        return np.asfortranarray((points - self.origin) / self.length_scale)

    def correlations(self, query: Floats, scaled: Floats) -> Floats:
        """One query's correlations with scaled points."""
        gaps = scaled - (query - self.origin) / self.length_scale
        return self.kernel.of_squares(np.add.reduce(gaps * gaps, axis=1))[0]
