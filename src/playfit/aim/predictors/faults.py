"""Makes that were plainly written down wrong. Finding these needs no Gaussian process.

The limits were chosen with `tools/grade_gate.py`.
"""

import numpy as np

from playfit.aim.predictors.plane import Plane
from playfit.aim.predictors.trend import RobustTrend
from playfit.arrays import Bools, Floats
from playfit.metrics import rmse

MOST_WRONG_SHARE = 0.45  # any more, and it is not clear which rows are the wrong ones


def logging_faults(inputs: Floats, targets: Floats) -> Bools:
    """Whether each make has a placeholder for an input, or a target that is off the scale."""
    return _placeholders(inputs, targets) | _off_scale(inputs, targets)


def _off_scale(inputs: Floats, targets: Floats) -> Bools:
    """The shots five times too large or too small, where all the others are of one size.

    Those are zeros, slipped digits or another unit, even if they lie together or the log is tiny.
    """
    none = np.zeros(len(targets), dtype=bool)
    ratios = targets / (np.median(targets) or np.inf)
    is_suspect = (abs(ratios) < 1 / 5) | (ratios > 5)
    usual = ratios[~is_suspect]
    if not 0 < is_suspect.mean() <= MOST_WRONG_SHARE or len(usual) <= inputs.shape[1]:
        return none
    # A smooth surface that runs down to zero, or up to a peak, leaves no such gap.
    is_past_gap = (ratios < usual.min() / 3) | (ratios > 3 * usual.max())
    if usual.max() > 4 * usual.min() or not is_past_gap[is_suspect].all():
        return none
    expected = Plane().fit(inputs[~is_suspect], usual).predict(inputs)
    errors = ratios - expected
    # Past the point where an angle wraps, the targets go on rising as the others did.
    if np.ptp(errors[is_suspect]) < np.ptp(expected[is_suspect]) / 2:
        return none
    least_error = max(4 * rmse(errors[~is_suspect]), 1 / 3)
    return np.asarray(is_suspect & (abs(errors) > least_error) & (expected > 1 / 3))


def _placeholders(inputs: Floats, targets: Floats) -> Bools:
    """The shots that share an input far from all others, if their targets are all over the place.

    A sensor that has lost its target reports 0, -1 or something huge, whatever the shot was.
    """
    for column in (*inputs.T, *-inputs.T):
        at_end: Bools = column == column.min()
        if not 2 <= at_end.sum() <= MOST_WRONG_SHARE * len(column):
            continue
        values = np.unique(column)
        gaps = np.diff(values)
        least_share = 0.1 if values[0] in {0, -1} else 0.5  # of the other values' range
        if gaps[0] <= max(1.5 * np.median(gaps), least_share * gaps[1:].sum()):
            continue
        trend = RobustTrend(inputs[~at_end], targets[~at_end])
        residuals = targets[at_end] - trend.predict(inputs[at_end])
        deviation = np.median(abs(residuals - np.median(residuals)))
        if deviation > max(1.5 * trend.scatter, 0.15 * trend.spread):
            return at_end
    return np.zeros(len(inputs), dtype=bool)
