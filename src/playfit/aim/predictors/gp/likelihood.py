"""The marginal likelihood, in the pieces that `exact` and `sparse` both supply.

With N shots whose covariance is s^2 A, and residuals r from the mean,

    -2 log p = N log(2 pi s^2) + log|A| + r' A^-1 r / s^2.

Repeats collapse exactly: A has a row for each place, and the scatter within places adds to both
terms. With A_i the derivative of A by the log of a length scale, or of the noise ratio, and
alpha = A^-1 r,

    d log|A| = tr(A^-1 A_i),        d r' A^-1 r = -alpha' A_i alpha,

and (A_i alpha)' A^-1 (A_j alpha) / s^2 approximates the Hessian of -2 log p for the price of a few
solves. That is the "average information" of Gilmour, Thompson and Cullis, Biometrics 51 (1995).
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from playfit.aim.predictors.places import Places
from playfit.arrays import Floats


class Terms(NamedTuple):
    """N, log|A| and r' A^-1 r."""

    shots: float
    log_det: float
    quadratic: float

    @classmethod
    def of_shots(cls, log_det: float, quadratic: float, places: Places, ratio: float) -> "Terms":
        """The terms for all the shots, from those for the places' means."""
        shots = places.shots
        log_det += (shots - len(places)) * math.log(ratio) + np.log(places.counts).sum()
        return cls(shots, log_det, quadratic + places.scatter.sum() / ratio)

    def log_likelihood(self, variance: float) -> float:
        normaliser = self.shots * math.log(2 * math.pi * variance)
        return -0.5 * (normaliser + self.log_det + self.quadratic / variance)


class Derivatives(NamedTuple):
    """For the places' means: the gradients of two `Terms`, and s^2 times the average information.

    There is an entry for each input's length scale, and a last one for the noise ratio.
    """

    log_det: Floats
    quadratic: Floats
    information: Floats


def gap_sums(matrix: Floats, these: Floats, those: Floats, weights: Floats | None = None) -> Floats:
    """sum_j matrix[i, j] weights[j] (these[i] - those[j])^2, with a column for each input.

    The square is multiplied out, so that no input needs a matrix of its own.
    """
    width = these.shape[1]
    powers = np.concatenate([those**2, those, np.ones((len(those), 1))], axis=1)
    sums = matrix @ (powers if weights is None else powers * weights[:, None])
    return np.asarray(sums[:, :width] + these * (these * sums[:, -1:] - 2 * sums[:, width:-1]))


def factorise(correlation: Floats, diagonal: Floats | float) -> Floats:
    """The lower Cholesky factor of a symmetric matrix plus a diagonal, in the matrix's memory.

    Only the matrix's upper triangle is read.
    """
    correlation.flat[:: len(correlation) + 1] += diagonal
    factor, failed = lapack.dpotrf(correlation.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("The covariance is not positive definite.")
    return np.asarray(factor)


def log_det(factor: Floats) -> float:
    """log|L L'|."""
    return 2 * float(np.log(factor.diagonal()).sum())


def solve_right(rows: Floats, factor: Floats) -> Floats:
    """rows L^-T, for a lower triangular L."""
    return np.asarray(blas.dtrsm(1.0, factor, rows, side=1, lower=True, trans_a=True))


def invert(factor: Floats) -> Floats:
    """L^-1, for a lower triangular L."""
    return np.asarray(lapack.dtrtri(factor, lower=True)[0])
