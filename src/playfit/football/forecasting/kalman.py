"""A Kalman filter: a joint normal belief, which drifts and is corrected by observations."""

from dataclasses import dataclass

import numpy as np

from playfit.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Step:
    """One step in time: each variable keeps a share of itself and gains independent noise."""

    keep: Floats
    variance: Floats

    def repeated(self, times: int) -> "Step":
        if times == 1:
            return self
        survival = self.keep ** (2 * np.arange(times)[:, None])
        return Step(self.keep**times, self.variance * survival.sum(axis=0))


@dataclass(frozen=True)
class Projection:
    """The belief about some linear combinations of the variables.

    Attributes:
        mean: Their means.
        covariance: Their covariance with each other.
        cross: Their covariance with each variable.
    """

    mean: Floats
    covariance: Floats
    cross: Floats

    def only(self, kept: Bools) -> "Projection":
        return Projection(self.mean[kept], self.covariance[kept][:, kept], self.cross[kept])


class Belief:
    """The mean and covariance of the variables. Its methods change it in place."""

    def __init__(self, mean: Floats, covariance: Floats) -> None:
        self.mean, self.covariance = mean, covariance

    def copy(self) -> "Belief":
        return Belief(self.mean.copy(), self.covariance.copy())

    def drift(self, step: Step) -> None:
        self.mean *= step.keep
        self.covariance *= step.keep
        self.covariance *= step.keep[:, None]
        self.covariance.ravel()[:: len(self.mean) + 1] += step.variance

    def forget(self, variables: Ints, variance: float) -> None:
        """Make these variables new: independent, with mean 0."""
        self.mean[variables] = self.covariance[variables] = self.covariance[:, variables] = 0
        self.covariance[variables, variables] = variance

    def project(self, variables: Ints, weights: Floats) -> Projection:
        """Each row of `variables` is a few of them, and has a matrix of `weights` on those few."""
        cross = (weights @ self.covariance[variables]).reshape(-1, len(self.mean))
        mean = weights @ self.mean[variables][:, :, None]
        covariance = (weights @ cross.T[variables]).reshape(len(cross), -1)
        return Projection(mean.ravel(), covariance, cross)

    def observe(self, seen: Projection, surprise: Floats, noise: Floats) -> None:
        """Learn that `seen` came out `surprise` from its mean. `noise` is each one's variance."""
        whiten = np.linalg.inv(np.linalg.cholesky(seen.covariance + np.diag(noise)))
        gain = whiten @ seen.cross
        self.mean += (whiten @ surprise) @ gain
        self.covariance -= gain.T @ gain
