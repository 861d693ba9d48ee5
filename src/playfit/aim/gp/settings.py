"""The numbers that define a Gaussian process before it sees any shots."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from playfit.aim.gp.kernels import Kernel
from playfit.arrays import Floats

LEAST_RATIO = 1e-10
"""The least noise variance, as a share of the signal's, that keeps Cholesky's method sound."""


@dataclass(frozen=True)
class Settings:
    """Attributes:
    kernel: The shape of the correlation.
    length_scale: One for each input, in its units.
    signal_variance: Of the surface about its baseline.
    ratio: The variance of a single shot about the surface, over `signal_variance`.
    """

    kernel: Kernel
    length_scale: Floats
    signal_variance: float
    ratio: float


def nugget(ratio: float, counts: Floats) -> Floats:
    """The noise in the mean of `counts` shots, over the signal's variance."""
    return np.maximum(ratio / counts, LEAST_RATIO / 10)


def factorise(correlation: Floats, diagonal: Floats | float) -> Floats:
    """The lower Cholesky factor of a symmetric matrix plus a diagonal, in the matrix's memory."""
    correlation.flat[:: len(correlation) + 1] += diagonal
    factor, failed = lapack.dpotrf(correlation.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("The covariance is not positive definite.")
    return np.asarray(factor)
