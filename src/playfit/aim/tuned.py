"""Recognising a table that somebody tuned by hand, and the rows in it that look mistyped.

Answers pass through such a table's rows, since a smooth fit would round off a ceiling or a step.
The limits were set so that the real tuned tables in the tests, of about a dozen rows, pass whole.
"""

import math

import numpy as np

from playfit.aim.grids import RegularGrid
from playfit.aim.predictors.gp.model import GaussianProcess
from playfit.aim.predictors.neighbours import is_usual
from playfit.aim.predictors.places import place_numbers
from playfit.arrays import Bools, Floats, Ints

# What a tuned grid holds for each row.
TARGET = 0
SUSPECT = 1  # 1 if the row looks wrong, or else 0

_MOST_VALUES = 40  # along one input
_MOST_NOISY_VALUES = 15  # a longer table must also be smooth, or it is a noisy sweep
_TOO_FEW_TO_SMOOTH = 7
_LEAST_SPACING = 0.02  # of an input's range, in a table that is out of order

# How far a row can be from where the others put it, as shares of the target's size.
_SLIGHT = 0.05  # up to here, a row is never questioned
_DELIBERATE = 0.12  # up to here, only if all the others lie on one smooth curve
_SLIP = 0.8  # a factor of five, which even an end row is not meant to be
_LONE = 4  # times any other row's distance from its neighbours' line


def tuned_rows(model: GaussianProcess) -> Ints | None:
    """The model's makes in the order of a grid, if there is one at each node of a small one.

    Copied rows, and those that are plainly mistyped, are left out.
    """
    X = model.X_train_
    y = model.y_train_
    _, distinct = np.unique(place_numbers(np.column_stack([X, y])), return_index=True)
    # A far row that repeats a target clamps the table. Any other has a mistyped input.
    has_usual_inputs = is_usual(X).all(axis=1)
    is_sound = has_usual_inputs | np.isin(y, y[has_usual_inputs])
    is_sound[_typos(model)] = False
    rows = distinct[is_sound[distinct]]

    axes = [np.unique(column) for column in X[rows].T]
    sizes = list(map(len, axes))
    is_noisy = model.noise_sd_ > np.ptp(y[rows]) / max(sizes) / 2
    is_small = min(sizes) > 1 and max(sizes) <= (_MOST_NOISY_VALUES if is_noisy else _MOST_VALUES)
    if not (is_small and math.prod(sizes) == len(rows) == place_numbers(X[rows]).max() + 1):
        return None
    # People write a table in order, or at least space it out. A bot's few shots are neither.
    is_in_order = len(set(np.sign(np.diff(rows)))) == 1
    is_well_spaced = all(np.diff(axis).min() >= _LEAST_SPACING * np.ptp(axis) for axis in axes)
    return rows if is_in_order or is_well_spaced or len(rows) <= _TOO_FEW_TO_SMOOTH else None


def _typos(model: GaussianProcess) -> Ints:
    """The outliers that are too far off to have been meant. A table's ends may bend sharply."""
    X = model.X_train_
    outliers = model.outliers_
    targets = model.y_train_[outliers]
    expected = model.predict(X[outliers])
    is_end = ((X.min(axis=0) == X) | (X.max(axis=0) == X))[outliers].any(axis=1)
    allowed = np.where(is_end, _SLIP, _DELIBERATE) * np.maximum(abs(targets), abs(expected))
    return outliers[abs(targets - expected) > allowed]


def tuned_grid(X: Floats, y: Floats, *, is_trusted: bool) -> RegularGrid:
    """A table whose rows are in a grid's order. If it `is_trusted`, no row is suspect."""
    axes = [np.unique(column) for column in X.T]
    values = y.reshape(list(map(len, axes)))
    size = max(np.median(abs(y)), np.ptp(y))
    is_suspect = np.zeros(values.shape, dtype=bool)
    for at, axis in enumerate([] if is_trusted else axes):
        is_suspect |= np.apply_along_axis(_suspect_rows, at, values, axis, size)
    return RegularGrid(axes, np.stack([values, is_suspect], axis=-1))


def _suspect_rows(values: Floats, axis: Floats, size: float) -> Bools:
    """Along one input: where a table turns back sharply, falls off a cliff or has a lone spike."""
    is_suspect = np.zeros(len(values), dtype=bool)
    steps = np.diff(values)
    bends = _bends(axis, values)
    is_zigzag = (steps[1:] * steps[:-1] < 0) & (bends > _DELIBERATE * size)
    is_suspect[1:-1] = is_zigzag
    if len(values) > 3:
        larger = np.maximum(abs(values[1:]), abs(values[:-1]))
        is_cliff = abs(steps) > np.maximum(_SLIP * larger, 0.6 * np.ptp(values))
        is_suspect[1:] |= is_cliff & (values[1:] * values[:-1] >= 0)
    if len(values) > 4:
        worst = bends.argmax() + 1
        others = _bends(np.delete(axis, worst), np.delete(values, worst))
        is_suspect[worst] |= bends.max() > max(_SLIGHT * size, _LONE * others.max())
    return is_suspect


def _bends(axis: Floats, values: Floats) -> Floats:
    """How far each inner row is from the straight line between its neighbours."""
    gaps = np.diff(axis)
    slopes = np.diff(values) / gaps
    return np.asarray(abs(np.diff(slopes)) / (1 / gaps[1:] + 1 / gaps[:-1]))
