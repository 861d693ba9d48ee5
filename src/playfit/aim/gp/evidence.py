"""The two terms of the marginal likelihood, and their derivatives.

With N shots whose covariance is s^2 A, and residuals r from the baseline,

    -2 log p = N log(2 pi s^2) + log|A| + r' A^-1 r / s^2.

Repeats collapse exactly: A has a row for each place, and the scatter within places adds to both
terms. Derivatives are by the log of each length scale, then by the log of the noise ratio.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from playfit.aim.gp.kernels import Kernel, squared_distances
from playfit.aim.gp.settings import factorise, nugget
from playfit.aim.places import Places
from playfit.arrays import Floats


@dataclass(frozen=True)
class Terms:
    """Attributes:
    shots: N.
    log_det: log|A|.
    misfit: r' A^-1 r.
    """

    shots: float
    log_det: float
    misfit: float

    def log_likelihood(self, variance: float) -> float:
        normaliser = self.shots * np.log(2 * np.pi * variance)
        return -0.5 * float(normaliser + self.log_det + self.misfit / variance)


@dataclass(frozen=True)
class Slopes:
    """Attributes:
    log_det: The gradient of log|A|.
    misfit: The gradient of r' A^-1 r.
    information: r' A^-1 A_i A^-1 A_j A^-1 r, which over s^2 approximates the Hessian of
        -2 log p at the cost of a few triangular solves ("average information").
    """

    log_det: Floats
    misfit: Floats
    information: Floats


def with_repeats(log_det: float, misfit: float, places: Places, ratio: float) -> Terms:
    """The terms for all shots, from those for the places' means."""
    shots = float(places.counts.sum())
    log_det += (shots - len(places)) * np.log(ratio) + np.log(places.counts).sum()
    return Terms(shots, log_det, misfit + float(places.scatter.sum()) / ratio)


class Evidence:
    """The likelihood of places whose `means` are residuals, at one setting."""

    def __init__(self, kernel: Kernel, places: Places, length_scale: Floats, ratio: float) -> None:
        self._kernel, self._places, self._ratio = kernel, places, ratio
        self._points = places.points / length_scale
        self._points -= self._points.mean(axis=0)
        self._nugget = nugget(ratio, places.counts)
        self._factor = factorise(kernel.between(self._points, self._points), self._nugget)
        self._white = blas.dtrsv(self._factor, places.means, lower=True)
        log_det = 2 * float(np.log(self._factor.diagonal()).sum())
        self.terms = with_repeats(log_det, float(self._white @ self._white), places, ratio)

    def slopes(self) -> Slopes:
        """The derivatives. They cost twice the terms, and use up the factor: ask only once."""
        points, width = self._points, self._points.shape[1]
        slope = self._kernel.slope(squared_distances(points, points))
        weights = blas.dtrsv(self._factor, self._white, lower=True, trans=True)
        slope.flat[:: len(slope) + 1] = 0
        # (z_i - z_j)^2 = z_i^2 - 2 z_i z_j + z_j^2, so no input needs a matrix of its own.
        powers = np.column_stack([np.ones(len(points)), points, points**2])

        def times_squared_gaps(matrix: Floats, vector: Floats) -> Floats:
            sums = matrix @ (powers * vector[:, None])
            plain, first, second = sums[:, :1], sums[:, 1 : width + 1], sums[:, width + 1 :]
            return np.asarray(points**2 * plain - 2 * points * first + second)

        pulls = np.column_stack([times_squared_gaps(slope, weights), self._nugget * weights])
        white = blas.dtrsm(1.0, self._factor, pulls, lower=True)
        misfit, information = -(weights @ pulls), white.T @ white

        inverse, _ = lapack.dpotri(self._factor, lower=True, overwrite_c=True)  # one triangle
        noise_trace = inverse.diagonal() @ self._nugget
        slope *= inverse.T
        traces = 2 * times_squared_gaps(slope, powers[:, 0]).sum(axis=0)

        scatter = self._places.scatter.sum() / self._ratio
        misfit[-1] -= scatter
        information[-1, -1] += scatter
        repeats = self.terms.shots - len(points)
        return Slopes(np.append(traces, noise_trace + repeats), misfit, information)
