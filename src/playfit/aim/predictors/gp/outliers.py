"""Finding the shots that no surface explains: a slipped key, a misread pixel, a lucky bounce.

Each shot is predicted from all the others. With alpha = A^-1 r, a place's mean is off its fitted
value by nugget * alpha, and a shot's leverage there is h = (1 - nugget * (A^-1)_ii) / count, so

    z = (target - fitted) / sqrt(ratio * (1 - h))

is its leave-one-out residual over its sd, in units of s (Rasmussen and Williams, section 5.4.2).

A wild shot inflates the noise and hides the next, so suspects are taken out in rounds, with a new
fit after each. Many wild shots would hide each other from any such fit, so the first suspects come
from a `RobustTrend` instead. In the end a suspect is an outlier only if it is still wild and no
neighbour agrees with it. Beside a jump, those on its own side do.
"""

import numpy as np

from playfit.aim.predictors.faults import MOST_WRONG_SHARE, logging_faults
from playfit.aim.predictors.gp.learning import coarsened, pilot_fit, quick_layout
from playfit.aim.predictors.gp.objective import Constraints, Iterate, condition
from playfit.aim.predictors.neighbours import Neighbours, spans, usual_range, varies
from playfit.aim.predictors.places import Places, burst_numbers, gather, middle_rows, place_numbers
from playfit.aim.predictors.plane import Plane
from playfit.aim.predictors.trend import MEDIAN_TO_SD, RobustTrend
from playfit.arrays import Bools, Floats, Ints
from playfit.metrics import rmse

WILD = 4.5
"""In sds, on a log of 100. It grows with the log, so that normal noise passes it about once in
1,000 logs."""

# These, and the factors in the rules below, were chosen with `tools/grade_gp.py --tuning` and
# `tools/grade_gate.py`.
_AGREEMENT = 0.4  # a neighbour agrees with a shot if it is within this share of the shot's error
_EXACT_LEEWAY = 2.0  # how much wilder a shot must be on a log without noise
_NEIGHBOURS = 8
_LEAST_ERROR = 0.03  # of the targets' sd, so that a table's last digit is never an outlier
_GROSS = 0.25  # of a middling target; a slipped digit, a zero or another unit is farther off
_FEWEST_SHOTS = 5
_FEWEST_FOR_ROUNDS = 8
_MOST_ROUNDS = 3
_MOST_BURSTS = 300  # among more, one has too little weight to be worth another fit
_INDUCING_POINTS = 64


def screen(inputs: Floats, targets: Floats) -> tuple[Bools, Iterate | None]:
    """Whether each shot is an outlier, and the pilot fit to the others if one was made."""
    is_outlier = logging_faults(inputs, targets)
    if not is_outlier.any():
        is_outlier = _wrong_bursts(inputs, targets)
    if is_outlier.any():
        rest = ~is_outlier
        is_outlier[rest], pilot = screen(inputs[rest], targets[rest])
        return is_outlier, pilot
    if len(targets) < _FEWEST_SHOTS:
        return is_outlier, None
    is_aside = _gross_errors(inputs, targets)
    fit = _Residuals(inputs, targets, is_aside, None)
    for _ in range(_MOST_ROUNDS):
        is_suspect = fit.suspects()
        if not is_suspect.any():
            break
        is_aside = is_aside | is_suspect
        fit = _Residuals(inputs, targets, is_aside, fit.pilot)
    is_outlier[fit.outliers()] = True
    return is_outlier, fit.pilot if np.array_equal(is_outlier, is_aside) else None


def _wrong_bursts(inputs: Floats, targets: Floats) -> Bools:
    """A burst agrees with itself, so its middle shot is screened among the other bursts'."""
    burst = burst_numbers(inputs)
    if not _FEWEST_SHOTS <= burst.max() + 1 <= min(len(burst) / 2, _MOST_BURSTS):
        return np.zeros(len(targets), dtype=bool)
    rows = middle_rows(burst, targets)
    is_wrong, _ = screen(inputs[rows], targets[rows])
    return is_wrong[burst]


def _gross_errors(inputs: Floats, targets: Floats) -> Bools:
    """The shots far from the robust trend, if they are strewn among the others.

    If instead they lie together, they are the far side of a jump, or a bend that the trend missed.
    """
    trend = RobustTrend(inputs, targets)
    residuals = targets - trend.predict(inputs)
    limit = max(WILD * trend.scatter, trend.spread / 2, _GROSS * trend.typical_size)
    is_gross: Bools = abs(residuals) > limit
    if not 0 < is_gross.mean() <= MOST_WRONG_SHARE:
        return np.zeros_like(is_gross)
    signs = np.sign(residuals) * is_gross
    rows = np.flatnonzero(is_gross)
    sample = rows[:: len(rows) // 100 + 1, None]
    search = Neighbours(inputs / spans(usual_range(inputs)))
    near = search.nearest(search.points[sample[:, 0]], 1 + min(4, len(targets) // 3)).which
    is_alike = signs[near] == signs[sample]
    are_strewn = is_alike[near != sample].mean() < 0.5
    return np.asarray(is_gross & are_strewn)


class _Residuals:
    """Every shot's residual under a pilot fit to those that are not set aside."""

    def __init__(
        self, inputs: Floats, targets: Floats, is_aside: Bools, last: Iterate | None
    ) -> None:
        self._inputs = inputs
        self._targets = targets
        self._is_kept = is_kept = ~is_aside
        kept = targets[is_kept]
        mean = kept.mean()
        self.pilot = None
        self._errors = targets - mean
        variances = np.ones(len(targets))
        leeway = 1.0
        if varies(kept):
            places = gather(inputs[is_kept], kept).without_copies()
            self.pilot = pilot_fit(places, mean, Constraints(), last)
            self._errors, variances = _errors(self.pilot, places, inputs, targets, is_kept)
            # Errors that are the kernel's, and not the noise's, have tails far from normal.
            kernels_share = 1 - self.pilot.hyperparameters.ratio / np.median(variances)
            leeway += _EXACT_LEEWAY * kernels_share**4
        self._abs_z: Floats = abs(self._errors) / np.sqrt(variances)
        self._is_large = abs(self._errors) > _LEAST_ERROR * kept.std() * leeway**2
        self._normal_limit = (WILD**2 + 2 * np.log(max(len(kept) / 100, 1))) ** 0.5
        student_tails = 1 + 8 / len(kept)  # few shots give only a rough sd
        self._wild = self._normal_limit * student_tails * leeway * rmse(self._abs_z[is_kept])

    def suspects(self) -> Bools:
        """The kept shots that are wild."""
        kept = self._abs_z[self._is_kept]
        sd = MEDIAN_TO_SD * np.median(kept)  # which wild shots cannot inflate
        # However wild a shot is, the noise that it inflates keeps it within sqrt(n) sds.
        limit = min(self._normal_limit, 0.65 * len(kept) ** 0.5) * sd
        is_suspect: Bools = self._is_kept & self._is_large & (self._abs_z > limit)
        has_room = np.mean(is_suspect | ~self._is_kept) <= MOST_WRONG_SHARE
        return is_suspect & has_room & (len(kept) >= _FEWEST_FOR_ROUNDS)

    def outliers(self) -> Ints:
        """The shots aside that are still wild, and that no neighbour agrees with."""
        is_kept = self._is_kept
        rows = np.flatnonzero(~is_kept & self._is_large & (self._abs_z > self._wild))
        # There is no pilot fit where the kept shots all have one target. If that is 0, or the wild
        # shots vary, the log may have been stuck on it, and the wild shots are then the good ones.
        wild_ones_vary = len(set(self._targets[rows])) > 2
        is_stuck = self.pilot is None and (wild_ones_vary or not self._targets[is_kept].any())
        if is_stuck or not len(rows):
            return rows[:0]
        inputs = self._inputs
        plane = Plane().fit(inputs[is_kept], self._targets[is_kept])
        detrended = self._targets - plane.predict(inputs)
        points = inputs / (self.pilot.hyperparameters.length_scale if self.pilot else spans(inputs))
        near = Neighbours(points[is_kept]).nearest(points[rows], _NEIGHBOURS).which
        closest = abs(detrended[is_kept][near] - detrended[rows, None]).min(axis=1)
        return np.asarray(rows[closest > _AGREEMENT * abs(self._errors[rows])])


def _errors(
    pilot: Iterate, places: Places, inputs: Floats, targets: Floats, is_kept: Bools
) -> tuple[Floats, Floats]:
    """Each shot's error when it is predicted from the kept shots but itself, which are at `places`.

    It also gives that error's variance over s^2.
    """
    hyperparameters = pilot.hyperparameters
    mean = pilot.objective.mean
    cells, cell = coarsened(hyperparameters, places)
    posterior = pilot.posterior
    if posterior.places is not cells:
        layout = quick_layout(hyperparameters, cells, _INDUCING_POINTS)
        posterior = condition(hyperparameters, cells, mean, layout)
    errors = targets - mean
    variances = np.full(len(targets), hyperparameters.ratio)

    shift, surface_variance = posterior.predict(inputs[~is_kept], True)
    errors[~is_kept] -= shift
    variances[~is_kept] += np.maximum(surface_variance, 0)

    alpha, diagonal = posterior.leave_one_out()
    nugget = hyperparameters.nugget(cells.counts)
    fitted = cells.means - nugget * alpha
    one_less_leverage = np.maximum((cells.counts - 1 + nugget * diagonal) / cells.counts, 1e-15)
    own = cell[place_numbers(inputs[is_kept])]
    errors[is_kept] = (targets[is_kept] - fitted[own]) / one_less_leverage[own]
    variances[is_kept] /= one_less_leverage[own]
    return errors, variances
