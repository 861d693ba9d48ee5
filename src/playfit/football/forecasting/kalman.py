"""Kalman filters whose transition is diagonal and whose observations each touch few variables.

The state x is normal, with mean m and covariance P.

    predict   x <- c + a * (x - c) + w,  w ~ N(0, diag(q))    P <- a a' * P + diag(q)
    observe   y = H x + v,  v ~ N(0, diag(r))    innovation e = y - H m,  S = H P H' + diag(r)
    update    Kalman gain K = P H' S^-1          m <- m + K e,  P <- P - K S K'

Every array has a first axis of independent filters, which share one call into NumPy.

Kalman (1960), "A new approach to linear filtering and prediction problems".
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from playfit.arrays import Floats, Ints, diagonal


@dataclass(frozen=True)
class Transition:
    """One step in time.

    Attributes:
        keep: a, the share of its distance from its level that each variable keeps.
        variance: q, which it gains.
        level: c, which it falls back toward.
    """

    keep: Floats
    variance: Floats
    level: Floats | float = 0.0

    def repeated(self, times: int) -> "Transition":
        if times == 1:
            return self
        survival = self.keep[..., None] ** (2 * np.arange(times))
        return Transition(self.keep**times, self.variance * survival.sum(axis=-1), self.level)

    @cached_property
    def covariance_keep(self) -> Floats | None:
        """The outer product of a with itself, or None where nothing is lost."""
        return self.keep[:, :, None] * self.keep[:, None] if self.keep.min() < 1 else None

    def mean_after(self, mean: Floats) -> Floats:
        return self.level + self.keep * (mean - self.level)


@dataclass
class Projection:
    """The distribution of H x.

    Attributes:
        mean: H m.
        covariance: H P H'.
        cross: H P, its covariance with the state.
    """

    mean: Floats
    covariance: Floats
    cross: Floats

    @property
    def variance(self) -> Floats:
        return self.covariance.diagonal(axis1=1, axis2=2)


@dataclass
class State:
    """The mean m and the covariance P. `predict` changes them in place."""

    mean: Floats
    covariance: Floats

    def predict(self, transition: Transition) -> None:
        if transition.covariance_keep is not None:
            self.mean = transition.mean_after(self.mean)
            self.covariance *= transition.covariance_keep
        diagonal(self.covariance)[:] += transition.variance

    def project(self, variables: Ints, weights: Floats) -> Projection:
        """Each row of H is zero but for its `weights` on a few `variables`."""
        rows = weights[:, :, None]
        cross = (rows @ self.covariance.take(variables, axis=1))[:, :, 0]
        covariance = (rows @ cross.swapaxes(1, 2).take(variables, axis=1))[:, :, 0]
        mean = (weights * self.mean.take(variables, axis=1)).sum(axis=2)
        return Projection(mean, covariance, cross)

    def given(self, observed: Projection, innovation: Floats, noise: Floats) -> "State":
        """The update on an observation whose `noise` variances are r.

        With S = L L' and W = L^-1 H P, the gain is K = W' L^-1, and K S K' = W' W is symmetric.
        """
        innovation_covariance = observed.covariance.copy()
        diagonal(innovation_covariance)[:] += noise
        # NumPy has no triangular solver, and importing SciPy's takes as long as an NFL backtest.
        whitening = np.linalg.inv(np.linalg.cholesky(innovation_covariance))
        whitened = whitening @ observed.cross
        shift = whitened.swapaxes(1, 2) @ (whitening @ innovation[:, :, None])
        explained = whitened.swapaxes(1, 2) @ whitened
        covariance = np.subtract(self.covariance, explained, out=explained)
        return State(self.mean + shift[:, :, 0], covariance)
