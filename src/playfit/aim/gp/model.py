"""Gaussian process regression that needs no scaling or tuning."""

from dataclasses import replace
from typing import Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from playfit.aim.estimator import Predictor
from playfit.aim.gp import options
from playfit.aim.gp.approximate import ApproximatePosterior
from playfit.aim.gp.exact import ExactPosterior
from playfit.aim.gp.learning import EXACT_PLACES, learn, without_evidence
from playfit.aim.places import Places, gather, varies
from playfit.aim.threads import one_thread
from playfit.arrays import Floats
from playfit.errors import InputError


class GaussianProcess(Predictor):
    """y = mean + f(x) + noise, where cov(f(x), f(x')) = signal_sd^2 kernel(|x - x'| / length_scale).

    Settings left as None are learned by maximising the marginal likelihood. All are in the data's
    own units. `add` keeps the settings, and `fit` learns them again.

    Args:
        kernel: "rbf", "matern52", "matern32", "exponential" (from smooth to rough), or "auto" for
            the one with the best evidence.
        length_scale: How far each input must move for the surface to change; or one for all.
        signal_sd: How far the surface strays from `mean`.
        noise_sd: How far single shots stray from the surface.
        mean: What it predicts far from all shots. By default, the mean target.
        shared_scale: Whether to learn one length scale for all inputs.

    Attributes:
        kernel_, length_scale_, signal_sd_, noise_sd_, mean_: The settings in use.
        log_marginal_likelihood_: The log density of the targets under them.
        exact_: False if the log was so large that the posterior and likelihood are approximate.
    """

    _posterior: ExactPosterior | ApproximatePosterior

    def __init__(
        self,
        kernel: str = "rbf",
        *,
        length_scale: ArrayLike | None = None,
        signal_sd: float | None = None,
        noise_sd: float | None = None,
        mean: float | None = None,
        shared_scale: bool = False,
    ) -> None:
        self.kernel = kernel
        self.length_scale = length_scale
        self.signal_sd = signal_sd
        self.noise_sd = noise_sd
        self.mean = mean
        self.shared_scale = shared_scale

    @overload
    def predict(self, X: ArrayLike, return_std: Literal[False] = False) -> Floats: ...

    @overload
    def predict(
        self, X: ArrayLike, return_std: Literal[True], *, include_noise: bool = False
    ) -> tuple[Floats, Floats]: ...

    def predict(
        self, X: ArrayLike, return_std: bool = False, *, include_noise: bool = False
    ) -> Floats | tuple[Floats, Floats]:
        """The posterior mean; with `return_std`, the surface's standard deviation too.

        With `include_noise`, that is the standard deviation of a single shot instead.
        """
        queries = self._queries(X)
        mean, variance = self._posterior.predict(queries - self._origin, return_std)
        mean += self.mean_
        if not return_std:
            return mean
        variance = np.maximum(variance, 0) + include_noise * self._settings.ratio
        return mean, self.signal_sd_ * np.sqrt(variance)

    @property
    def places_(self) -> Floats:
        """The distinct inputs that it has learned from."""
        return self._places.points

    def _learn(self, inputs: Floats, targets: Floats) -> None:
        kernels = options.kernels(self.kernel)
        fixed = options.fixed(
            inputs.shape[1], self.length_scale, self.signal_sd, self.noise_sd, self.shared_scale
        )
        mean = self._baseline(targets)
        places = gather(inputs, targets)
        self._check_noise(places)
        self._origin, self._places, self.mean_ = np.median(places.points, axis=0), places, mean
        with one_thread():
            if varies(np.append(targets, mean)):
                self._settings = learn(kernels, replace(places, means=places.means - mean), fixed)
            else:
                self._settings = without_evidence(kernels[0], places, fixed)
        self.kernel_ = self._settings.kernel.name
        self.length_scale_ = self._settings.length_scale.copy()
        self.signal_sd_ = float(np.sqrt(self._settings.signal_variance))
        self.noise_sd_ = self.signal_sd_ * float(np.sqrt(self._settings.ratio))
        self._condition(afresh=True)

    def _extend(self, inputs: Floats, targets: Floats, added: int) -> None:
        places = self._places
        for point, target in zip(inputs[-added:], targets[-added:], strict=True):
            places = places.with_shot(point, target)
        self._check_noise(places)
        self._places, self.mean_ = places, self._baseline(targets)
        self._condition(afresh=self.exact_ and (len(places) > EXACT_PLACES or added > 20))

    def _condition(self, *, afresh: bool) -> None:
        places = self._places
        residuals = replace(places, points=places.points - self._origin, means=places.means - self.mean_)
        with one_thread():
            if afresh:
                self.exact_ = len(places) <= EXACT_PLACES
                kind = ExactPosterior if self.exact_ else ApproximatePosterior
                self._posterior = kind(self._settings, residuals)
            else:
                self._posterior.condition(residuals)
        terms = self._posterior.terms
        self.log_marginal_likelihood_ = terms.log_likelihood(self._settings.signal_variance)

    def _baseline(self, targets: Floats) -> float:
        return float(targets.mean()) if self.mean is None else options.number("mean", self.mean)

    def _check_noise(self, places: Places) -> None:
        if self.noise_sd == 0 and places.scatter.any():
            raise InputError(
                "noise_sd is 0, but shots with the same inputs have different targets. "
                "Leave noise_sd out to have it learned."
            )
