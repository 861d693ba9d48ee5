"""A rough surface that bad rows cannot move, by least trimmed squares.

A polynomial is fitted to the half of the makes that it fits best:

    minimise the sum of the h smallest (y_i - p(x_i))^2,        h = n / 2, or a little more.

Refitting to the best half of the last fit always lowers that sum, so a few such "concentration
steps" are taken from each of several starts. Rousseeuw and Van Driessen, Computing LTS Regression
for Large Data Sets, Data Mining and Knowledge Discovery 12 (2006).

It is the yardstick for the Gaussian process, whose own idea of the noise grows with every typo.
"""

import numpy as np

from playfit.aim.predictors.neighbours import spans, usual_range
from playfit.aim.predictors.places import middle_rows
from playfit.arrays import Floats

_MOST_ROWS = 200  # more would hardly change so rough a fit
_ROWS_FOR_EACH_TERM = 5  # with fewer, a quadratic can bend to meet the bad rows
_STEPS = 3
MEDIAN_TO_SD = 1.4826  # for the absolute values of normal errors


class RobustTrend:
    """A plane, or a quadratic if there are makes enough.

    Attributes:
        scatter: The sd of the good makes about it. With few makes it errs on the high side.
        spread: The sd of the good makes' targets themselves.
        typical_size: The size of a middling target.
    """

    def __init__(self, inputs: Floats, targets: Floats) -> None:
        # A value that is stuck at 0 counts once, however often it occurs.
        rows = middle_rows(targets, inputs[:, 0])
        rows = rows[:: len(rows) // _MOST_ROWS + 1]
        count = len(rows)
        self._median = targets[rows[count // 2]]
        self.typical_size = abs(float(self._median))
        ordered = targets[rows] - self._median
        # The shortest interval that holds half of them spans 1.349 sds of a normal distribution.
        steps = _half(count, 1) - 1
        self.spread = float(min(ordered[steps:] - ordered[: count - steps])) / 1.349

        bounds = usual_range(inputs[rows])
        self._centre = bounds.mean(axis=0)
        self._unit = spans(bounds)
        self._pairs = np.array(np.triu_indices(inputs.shape[1] + 1))
        if count < _ROWS_FOR_EACH_TERM * self._pairs.shape[1]:
            self._pairs = self._pairs[:, : inputs.shape[1] + 1]
        terms = self._terms(inputs[rows])
        spare_rows = count - terms.shape[1]
        if spare_rows < 2:  # some plane passes through nearly all of them, right or wrong
            self._coefficients = np.zeros(terms.shape[1])
            self.scatter = self.spread
        else:
            self._coefficients, median_error = _least_trimmed_squares(terms, ordered)
            small_sample = 1 + 5 / spare_rows  # Rousseeuw and Leroy's correction
            self.scatter = MEDIAN_TO_SD * small_sample * median_error

    def predict(self, inputs: Floats) -> Floats:
        return np.asarray(self._median + self._terms(inputs) @ self._coefficients)

    def _terms(self, inputs: Floats) -> Floats:
        """Products of pairs from [1, x]. A mistyped input is drawn in, so it has no leverage."""
        scaled = np.clip((inputs - self._centre) / self._unit, -1, 1)
        factors = np.column_stack([np.ones(len(inputs)), scaled])
        first, second = self._pairs
        return np.asarray(factors[:, first] * factors[:, second])


def _half(rows: int, terms: int) -> int:
    """How many rows to fit. A fit can meet one for each term exactly, so few rows need more."""
    return (rows + 1) // 2 if rows >= 8 * terms else (rows + terms + 1) // 2


def _least_trimmed_squares(terms: Floats, targets: Floats) -> tuple[Floats, float]:
    """The coefficients, and the worst error in the half that they fit. Rows are in target order.

    It starts from the lowest half, the middle half, the highest half, and all the rows.
    """
    count, width = terms.shape
    half = _half(count, width)
    chosen = np.ones((4, count), dtype=bool)
    for start, first in enumerate([0, (count - half) // 2, count - half]):
        chosen[start, :first] = chosen[start, first + half :] = False
    ridge = 1e-9 * np.eye(width)  # so that a constant input has a solution
    for _ in range(_STEPS):
        weighted = terms.T * chosen[:, None]
        solutions = np.linalg.solve(weighted @ terms + ridge, weighted @ targets[:, None])
        coefficients = solutions[..., 0]
        squares = (targets - coefficients @ terms.T) ** 2
        best_half = np.sort(squares, axis=1)[:, :half]
        chosen = squares <= best_half[:, -1:]
    best = best_half.sum(axis=1).argmin()
    return coefficients[best], best_half[best, -1] ** 0.5
