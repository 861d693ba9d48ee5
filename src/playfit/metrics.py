"""Scores for predictions, and intervals that say how far to trust them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from playfit.arrays import Floats

Z95 = 1.959963984540054

_MOST_BINS = 10
_CASES_A_BIN = 40  # fewer give an interval too wide to read


@dataclass(frozen=True)
class Interval:
    """An estimate with its 95% interval."""

    value: float
    low: float
    high: float

    def covers(self, value: float) -> bool:
        return self.low <= value <= self.high

    def columns(self, name: str, suffix: str = "") -> dict[str, float | None]:
        """As three cells of a table, `{name}{suffix}`, `{name}_low` and `{name}_high`.

        A cell is None where there were too few cases to give it.
        """
        cells = {name + suffix: self.value, f"{name}_low": self.low, f"{name}_high": self.high}
        if math.isnan(self.value):
            return dict.fromkeys(cells)
        return {key: cell if math.isfinite(cell) else None for key, cell in cells.items()}

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


UNKNOWN = Interval(math.nan, -math.inf, math.inf)


def rmse(errors: ArrayLike) -> float:
    return float(np.mean(_floats(errors) ** 2) ** 0.5)


def brier_scores(probability: ArrayLike, outcome: ArrayLike) -> Floats:
    """Each prediction's squared error. An outcome is 1, 0, or 0.5 for a tie."""
    return np.square(_floats(probability) - _floats(outcome))


def log_losses(probability: ArrayLike, outcome: ArrayLike) -> Floats:
    """Each prediction's negative log likelihood. An outcome is 1, 0, or 0.5 for a tie."""
    chance = np.clip(_floats(probability), 1e-12, 1 - 1e-12)
    happened = _floats(outcome)
    return -(happened * np.log(chance) + (1 - happened) * np.log1p(-chance))


def coverage(errors: ArrayLike, sd: ArrayLike) -> float:
    """The share of errors inside their normal 95% intervals."""
    return float(np.mean(np.abs(_floats(errors)) <= Z95 * _floats(sd)))


def wilson(successes: float, trials: float) -> Interval:
    """A rate with Wilson's score interval."""
    if trials == 0:
        return Interval(np.nan, 0.0, 1.0)
    padded_trials = trials + Z95**2
    centre = (successes + Z95**2 / 2) / padded_trials
    variance = successes * (trials - successes) / trials + Z95**2 / 4
    half = Z95 * variance**0.5 / padded_trials
    return Interval(successes / trials, max(0.0, centre - half), min(1.0, centre + half))


@dataclass(frozen=True)
class CalibrationBin:
    """Predictions with similar chances, and how often their event happened.

    Attributes:
        number: Which bin it is, from 0.
        count: The number of predictions in it.
        predicted: Their mean chance.
        actual: The share that came true, with Wilson's interval.
    """

    number: int
    count: int
    predicted: float
    actual: Interval


def bin_count(cases: int) -> int:
    """How many bins a calibration of so many cases is drawn in."""
    return min(_MOST_BINS, max(1, cases // _CASES_A_BIN))


def calibration_table(
    probability: ArrayLike, outcome: ArrayLike, bins: int | Sequence[float]
) -> list[CalibrationBin]:
    """Group predictions by their chances, leaving out any bin that is empty.

    `bins` is a number of bins of equal size, or their edges. A bin includes its upper edge.
    """
    chance = _floats(probability)
    if isinstance(bins, Sequence):
        number = np.searchsorted(bins[1:-1], chance)
    else:
        ranks = chance.argsort(kind="stable").argsort()
        number = ranks * bins // len(chance)
    chances = np.bincount(number, chance).tolist()
    successes = np.bincount(number, _floats(outcome)).tolist()
    return [
        CalibrationBin(at, count, chances[at] / count, wilson(successes[at], count))
        for at, count in enumerate(np.bincount(number).tolist())
        if count
    ]


def mean_interval(values: ArrayLike, groups: ArrayLike | None = None) -> Interval:
    """A mean with Student's interval. Values that share a group may be correlated."""
    values = _floats(values)
    mean = float(values.mean()) if len(values) else np.nan
    residuals = values - mean
    if groups is not None:
        _, group_numbers = np.unique(groups, return_inverse=True)
        residuals = _floats(np.bincount(group_numbers, residuals))
    count = len(residuals)
    if count < 2:
        return Interval(mean, -np.inf, np.inf)
    error = float(residuals @ residuals * count / (count - 1)) ** 0.5 / len(values)
    return _around(mean, error, count - 1)


def paired(ours: ArrayLike, theirs: ArrayLike, groups: ArrayLike | None = None) -> Interval:
    """The mean of `ours - theirs` over the same cases."""
    return mean_interval(_floats(ours) - _floats(theirs), groups)


def slope(predicted: ArrayLike, actual: ArrayLike) -> Interval:
    """The least-squares slope of actual on predicted. Below 1, predictions overstate."""
    x = _floats(predicted)
    if len(x) < 3 or np.ptp(x) == 0:
        return UNKNOWN
    coefficients, covariance = np.polyfit(x - x.mean(), _floats(actual), 1, cov=True)
    return _around(float(coefficients[0]), covariance[0, 0] ** 0.5, len(x) - 2)


def _around(value: float, error: float, freedom: int) -> Interval:
    half = float(_student_95(freedom) * error)
    return Interval(value, value - half, value + half)


def _student_95(freedom: int) -> float:
    """The 97.5th percentile of Student's t, by its series in 1 / `freedom`."""
    # It is good to 0.001. Importing SciPy's `stdtrit` would take 90 ms.
    if freedom <= 4:
        return (12.7062, 4.3027, 3.1824, 2.7764)[freedom - 1]
    return Z95 + 2.37227 / freedom + 2.8225 / freedom**2 + 2.5558 / freedom**3 + 1.59 / freedom**4


def _floats(values: ArrayLike) -> Floats:
    return np.asarray(values, dtype=np.float64)
