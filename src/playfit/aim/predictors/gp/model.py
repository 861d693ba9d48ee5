"""Gaussian process regression that needs no scaling or tuning.

    target = mean + f(x) + noise,        cov(f(a), f(b)) = signal_sd^2 k(|a - b| / length_scale).

A fit sets aside the `outliers`, leaves the kernel and its hyperparameters to `learning`, and then
conditions on the makes, by whichever of `exact` and `sparse` is quicker for the same answer.
"""

import math
import warnings
from numbers import Real
from typing import Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from playfit.aim.predictors.base import Predictor
from playfit.aim.predictors.gp.kernels import KERNELS, Hyperparameters
from playfit.aim.predictors.gp.learning import (
    EXACT_PLACES,
    choose_kernel,
    coarsened,
    fit_kernel,
    pilot_fit,
)
from playfit.aim.predictors.gp.objective import (
    Constraints,
    Iterate,
    Posterior,
    SearchSpace,
    condition,
)
from playfit.aim.predictors.gp.outliers import WILD, screen
from playfit.aim.predictors.gp.sparse import lay_out
from playfit.aim.predictors.neighbours import spans, varies
from playfit.aim.predictors.places import Places, gather
from playfit.arrays import Bools, Floats
from playfit.errors import InputError, PlayfitWarning, counted, listing
from playfit.threads import one_thread

AUTO = "auto"
_SMALLEST = 1e-50
_LARGEST = 1e50
_SPARSE_PLACES = 600  # below this, the exact posterior is as quick
_MOST_INDUCING = 380  # a query then takes a tenth of the time of an exact one on 2,000 places
# The variance that inducing points may leave out, as a share of the noise's, on a medium log and on
# a large one. A named kernel on a medium log is exact to rounding.
_AUTO_REMAINDERS = (2e-3, 1.5e-4)
_NAMED_REMAINDERS = (0.0, 1e-6)
# `add` appends shots without merging repeats, until there are this many and this share more.
_MOST_APPENDED = 20
_MOST_APPENDED_SHARE = 0.1


class GaussianProcess(Predictor):
    """By default it chooses its own smoothness, and sets aside makes that are plainly mistakes.

    Naming a kernel gives the textbook model instead. Hyperparameters left as None are learned by
    maximising the marginal likelihood; all are in the data's own units. `add` keeps them, and
    `fit` learns them again.

    Args:
        kernel: "auto", or one of "rbf", "matern52", "matern32", "exponential" (smooth to rough).
        length_scale: How far each input must move for the surface to change; or one for all.
        signal_sd: How far the surface strays from `mean`.
        noise_sd: How far single shots stray from the surface.
        mean: What it predicts far from all shots. By default, the mean target.
        shared_scale: Whether to learn one length scale for all inputs.
        robust: Whether to set outliers aside. By default, only if the kernel is "auto".

    Attributes:
        kernel_, length_scale_, signal_sd_, noise_sd_, mean_: The hyperparameters in use.
        outliers_: The positions of the makes set aside, counting from 0.
        log_marginal_likelihood_: The log density of the other makes' targets.
        places_: Those makes, gathered by their inputs.
        exact_: False if the log was so large that the posterior and likelihood are approximate.
            With "auto", a smaller one may still leave out detail far below the noise.
    """

    def __init__(
        self,
        kernel: str = AUTO,
        *,
        length_scale: ArrayLike | None = None,
        signal_sd: float | None = None,
        noise_sd: float | None = None,
        mean: float | None = None,
        shared_scale: bool = False,
        robust: bool | None = None,
    ) -> None:
        self.kernel = kernel
        self.length_scale = length_scale
        self.signal_sd = signal_sd
        self.noise_sd = noise_sd
        self.mean = mean
        self.shared_scale = shared_scale
        self.robust = robust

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
        queries = self.queries(X)
        noise_sd = self.noise_sd_ if include_noise else 0.0
        if return_std and len(queries) == 1:
            offset, share = self._posterior.predict_one(queries)
            one_sd = math.hypot(self.signal_sd_ * max(share, 0) ** 0.5, noise_sd)
            return np.array([self.mean_ + offset]), np.array([one_sd])
        mean, variance = self._posterior.predict(queries, return_std)
        mean += self.mean_
        if not return_std:
            return mean
        return mean, np.hypot(self.signal_sd_ * np.sqrt(np.maximum(variance, 0)), noise_sd)

    @one_thread()
    def _learn(self, inputs: Floats, targets: Floats) -> None:
        fixed = self._constraints(inputs.shape[1])
        is_outlier = np.zeros(len(targets), dtype=bool)
        pilot = None
        if self._is_robust:
            is_outlier, pilot = screen(inputs, targets)
        if fixed != Constraints() or self.mean is not None:
            pilot = None  # it was fitted without them
        places = self._gather(inputs[~is_outlier], targets[~is_outlier])
        mean = self._mean(targets[~is_outlier])
        self.exact_ = True
        self._appended = 0
        posterior, variance = self._fit(places, mean, fixed, pilot)
        self.signal_sd_ = math.sqrt(variance)
        self._adopt(posterior, mean, is_outlier)

    def _fit(
        self, places: Places, mean: float, fixed: Constraints, pilot: Iterate | None
    ) -> tuple[Posterior, float]:
        """The posterior at the best hyperparameters, and the signal's variance."""
        evidence = places.without_copies() if fixed.noise_sd is None else places
        is_flat = not (places.scatter.any() or varies(np.append(places.means, mean)))
        is_all_given = self.kernel != AUTO and None not in fixed
        if is_flat or is_all_given:
            # Targets that never vary have no maximum of the likelihood, so the rest is nominal.
            space = SearchSpace(evidence, fixed)
            kernel = KERNELS.get(self.kernel, KERNELS["rbf"])
            nominal = space.hyperparameters(kernel, space.at(1.0, 0.1))
            # The signal's sd is as given, or else in the nominal ratio to a noise that is given.
            by_noise = fixed.noise_sd and fixed.noise_sd / nominal.ratio**0.5
            signal_sd = fixed.signal_sd or by_noise or spans(places.means) / evidence.shots
            return self._condition(nominal, places, mean), float(signal_sd) ** 2
        if self.kernel == AUTO:
            best, variance = choose_kernel(pilot or pilot_fit(evidence, mean, fixed), evidence)
        else:
            best = fit_kernel(KERNELS[self.kernel], evidence, mean, fixed)
            variance = best.variance
        if not best.converged:
            message = "The Gaussian process was still improving at its limit of steps."
            warnings.warn(f"{message} It may fit badly.", PlayfitWarning, stacklevel=5)
        has_every_shot = best.posterior.terms.shots == places.shots
        if has_every_shot and len(places) <= _SPARSE_PLACES and best.objective.layout is None:
            return best.posterior, variance
        return self._condition(best.hyperparameters, places, mean), variance

    @one_thread()
    def _extend(self, inputs: Floats, targets: Floats, added: int) -> None:
        posterior = self._posterior
        was_outlier = np.append(self._is_outlier, np.zeros(added, dtype=bool))
        is_outlier = was_outlier
        if self._is_robust:
            expected, sd = self.predict(inputs[-added:], True, include_noise=True)
            if (abs(targets[-added:] - expected) > WILD * sd).any():
                is_outlier, _ = screen(inputs, targets)
        mean = self._mean(targets[~is_outlier])
        self._appended += added
        has_room = self._appended <= _MOST_APPENDED + _MOST_APPENDED_SHARE * len(posterior.places)
        # Without noise, a repeat must be merged with the earlier shots at its place.
        appends = has_room and self.noise_sd != 0 and np.array_equal(is_outlier, was_outlier)
        if appends:
            posterior.add(Places.of_shots(inputs[-added:], targets[-added:]), mean)
        if not appends or (self.exact_ and not posterior.complete):
            places = self._gather(inputs[~is_outlier], targets[~is_outlier])
            posterior = self._condition(posterior.hyperparameters, places, mean)
            self._appended = 0
        self._adopt(posterior, mean, is_outlier)

    def _condition(
        self, hyperparameters: Hyperparameters, places: Places, mean: float
    ) -> Posterior:
        """The sparse posterior, if it leaves no remainder to speak of or there is no choice."""
        is_large = len(places) > EXACT_PLACES
        layout = None
        if len(places) > _SPARSE_PLACES:
            remainders = _NAMED_REMAINDERS
            if self.kernel == AUTO:
                remainders = _AUTO_REMAINDERS
                places, _ = coarsened(hyperparameters, places)
            most = min(len(places) // 3, _MOST_INDUCING)
            layout = lay_out(hyperparameters, places, most, remainders[is_large])
            if not (is_large or layout.complete):
                layout = None
        self.exact_ = not is_large
        return condition(hyperparameters, places, mean, layout)

    def _adopt(self, posterior: Posterior, mean: float, is_outlier: Bools) -> None:
        kernel, length_scale, ratio, _ = posterior.hyperparameters
        self._posterior = posterior
        self._is_outlier = is_outlier
        self.mean_ = mean
        self.outliers_ = np.flatnonzero(is_outlier)
        self.places_ = posterior.places
        self.kernel_ = kernel.name
        self.length_scale_ = length_scale.copy()
        self.noise_sd_ = self.signal_sd_ * math.sqrt(ratio)
        self.log_marginal_likelihood_ = float(posterior.terms.log_likelihood(self.signal_sd_**2))

    @property
    def _is_robust(self) -> bool:
        return self.kernel == AUTO if self.robust is None else self.robust

    def _gather(self, inputs: Floats, targets: Floats) -> Places:
        places = gather(inputs, targets)
        if self.noise_sd == 0 and places.scatter.any():
            raise InputError(
                "noise_sd is 0, but shots with the same inputs have different targets. "
                "Leave noise_sd out to have it learned."
            )
        return places

    def _mean(self, targets: Floats) -> float:
        return float(targets.mean()) if self.mean is None else _number("mean", self.mean)

    def _constraints(self, width: int) -> Constraints:
        """The options, checked."""
        kernels = [*KERNELS, AUTO]
        if self.kernel not in kernels:
            raise InputError(f"There is no kernel {self.kernel!r}. Choose from {listing(kernels)}.")
        scales = None
        if self.length_scale is not None:
            given = np.ravel(self.length_scale)
            if len(given) not in {1, width}:
                raise InputError(
                    f"length_scale has {counted(len(given), 'value')} for "
                    f"{counted(width, 'input')}. Give one for each, or one for all."
                )
            scales = tuple(_number("length_scale", scale, _SMALLEST) for scale in given)
        return Constraints(
            scales,
            None if self.signal_sd is None else _number("signal_sd", self.signal_sd, _SMALLEST),
            None if self.noise_sd is None else _number("noise_sd", self.noise_sd, 0),
            self.shared_scale,
        )


def _number(name: str, value: object, least: float = -_LARGEST) -> float:
    if not (isinstance(value, Real) and least <= float(value) <= _LARGEST):
        kind = {_SMALLEST: "positive", 0: "non-negative"}.get(least, "finite")
        raise InputError(f"{name} must be a {kind} number, not {value}.")
    return float(value)
