"""The results of walk-forward validation, and the conclusion drawn from them."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from playfit.arrays import Floats, Ints
from playfit.metrics import Interval, paired


@dataclass(frozen=True)
class Results:
    """Test results, with a row for each period and a column for each penalty.

    Attributes:
        penalties: The penalties, in the order tried.
        nonzero: The number of non-zero parameters in each fit.
        error: Each fit's mean squared error on its test week.
        passes: Passes of coordinate descent, or steps along the exact path.
        baseline: Each period's error with no ratings: the fitted weeks' mean for every drive.
    """

    penalties: Floats
    nonzero: Ints
    error: Floats
    passes: Ints
    baseline: Floats

    @property
    def normalized_error(self) -> Floats:
        """The error less its period's least."""
        return np.asarray(self.error - self.error.min(axis=1, keepdims=True))

    @property
    def best(self) -> int:
        """The column with the least mean error; among equals, the sparsest."""
        return int(np.lexsort((-self.penalties, self.error.mean(axis=0)))[0])


@dataclass(frozen=True)
class Conclusion:
    """What the test weeks favour. They also chose the penalty, so `gain` is a little flattering.

    Attributes:
        penalty: The penalty with the least mean error over periods.
        count: Its mean number of non-zero parameters, rounded: the best count.
        near_penalties: The range whose error is within one standard error of the best's.
        near_counts: The mean counts at the ends of that range.
        gain: The share of squared error saved against no ratings, with its interval.
    """

    penalty: float
    count: int
    near_penalties: tuple[float, float]
    near_counts: tuple[int, int]
    gain: Interval

    @classmethod
    def of(cls, results: Results) -> "Conclusion":
        best, periods = results.best, len(results.baseline)
        counts = results.nonzero.mean(axis=0).round().astype(int)
        excess = results.error - results.error[:, [best]]
        spread = excess.std(axis=0, ddof=1) / periods**0.5 if periods > 1 else 0
        near = excess.mean(axis=0) <= spread
        scale = results.baseline.mean() or 1
        return cls(
            float(results.penalties[best]),
            int(counts[best]),
            (float(results.penalties[near].min()), float(results.penalties[near].max())),
            (int(counts[near].min()), int(counts[near].max())),
            paired(results.baseline / scale, results.error[:, best] / scale),
        )


@dataclass(frozen=True, repr=False)
class Sweep:
    """What `train` returns.

    Attributes:
        seasons: Each period's season.
        test_weeks: Each period's test week.
        results: The results at the penalties asked for.
        searched: Those, and larger penalties if the largest asked for was the best.
        notes: What was assumed.
    """

    seasons: Ints
    test_weeks: Ints
    results: Results
    searched: Results
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return f"<Sweep: {len(self.test_weeks)} periods x {len(self.results.penalties)} penalties>"

    @property
    def conclusion(self) -> Conclusion:
        return Conclusion.of(self.searched)

    def to_frame(self) -> pl.DataFrame:
        """A row for each result, period by period."""
        results = self.results
        periods, penalties = results.error.shape
        return pl.DataFrame(
            {
                "season": self.seasons.repeat(penalties),
                "test_week": self.test_weeks.repeat(penalties),
                "penalty": np.tile(results.penalties, periods),
                "nonzero": results.nonzero.ravel(),
                "error": results.error.ravel(),
                "normalized_error": results.normalized_error.ravel(),
                "passes": results.passes.ravel(),
            }
        )
