"""Bayesian linear regression, with a prior whose scales are learned.

Each shot adds a Gaussian site, a precision p and a shift b, to the prior N(0, diag(sd^2)):

    covariance = (X' diag(p) X + diag(sd^-2))^-1,   mean = covariance X' b,
    log sd = usual log sd + z @ loadings,           z ~ N(0, I).

The scales z say how steep a game is, how curved, and how much each coordinate matters. The last is
automatic relevance determination. They are learned by Fisher scoring on the evidence.

Reference: MacKay, Bayesian interpolation (1992).
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from playfit.arrays import Floats, diagonal, row_dots

_STEP_SIZE = 0.6  # tuned: everything moves at once in a sweep, so a full step would overshoot


class Regression:
    """One Gaussian over the weights for each row of `priors`, which holds their prior variances.

    Attributes:
        factors: Inverse Cholesky factors R of the precisions, so that a covariance is R' R.
        mean: The weights' mean.
    """

    def __init__(
        self,
        features: Floats,
        precisions: Floats,
        shifts: Floats,
        priors: Floats,
    ) -> None:
        self.priors = priors
        gram = (features.T * precisions[..., None, :]) @ features
        matrices = np.broadcast_to(gram, (*priors.shape, priors.shape[-1])).copy()
        diagonal(matrices)[:] += 1 / priors
        diagonal(matrices)[:] *= 1 + 1e-12  # or rounding could leave them not quite positive
        for matrix in matrices.reshape(-1, *gram.shape[-2:]):
            matrix[:] = dtrtri(dpotrf(matrix, lower=True)[0], lower=True)[0]
        self.factors = matrices
        self._whitened = row_dots(matrices, (shifts @ features)[..., None, :])
        self.mean = row_dots(matrices.swapaxes(-1, -2), self._whitened[..., None, :])

    def variances(self, features: Floats) -> Floats:
        """The variance of the fitted value at each row of features."""
        whitened = features @ self.factors.swapaxes(-1, -2)
        return row_dots(whitened, whitened)

    def log_evidence(self) -> Floats:
        """How well each prior foresaw the sites, up to a constant."""
        terms = 2 * np.log(diagonal(self.factors)) - np.log(self.priors) + self._whitened**2
        return np.asarray(terms.sum(axis=-1) / 2)


class Prior(NamedTuple):
    """Each weight's usual log sd, and a row for each scale of how that moves it."""

    log_sds: Floats
    loadings: Floats

    def variances(self, scales: Floats) -> Floats:
        return np.exp(2 * (self.log_sds + scales @ self.loadings))

    def improved(self, scales: Floats, fit: Regression) -> Floats:
        """The scales after part of a Fisher step."""
        determined = np.maximum(1 - (fit.factors**2).sum(axis=-2) / fit.priors, 0)
        gradient = (fit.mean**2 / fit.priors - determined) @ self.loadings.T - scales
        information = 2 * (self.loadings * determined[..., None, :]) @ self.loadings.T
        diagonal(information)[:] += 1
        return fisher_step(scales, np.linalg.solve(information, gradient[..., None])[..., 0])


def fisher_step(logs: Floats, step: Floats) -> Floats:
    """Part of the step, and never a large one."""
    step = (_STEP_SIZE * step).clip(-1, 1)
    return logs + step
