"""Turning what a caller passes into arrays, or one clear message."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from playfit.arrays import Floats
from playfit.errors import InputError, counted, listing

MAX_INPUTS = 50
MAX_MAGNITUDE = 1e100  # squares must not overflow


def training_inputs(X: Any, *, blanks: bool = False) -> Floats:
    """A copy of `X` with a row for each shot. A flat list is one input. `blanks` allows NaN."""
    inputs = _numbers(X, "X", blanks).copy()
    if inputs.ndim == 1:
        inputs = inputs[:, None]
    if inputs.ndim != 2:
        raise InputError(f"X needs a row for each shot, but its shape is {inputs.shape}.")
    if inputs.size == 0:
        raise InputError(f"There are no shots to learn from: the shape of X is {inputs.shape}.")
    if inputs.shape[1] > MAX_INPUTS:
        raise InputError(f"X has {inputs.shape[1]:,} inputs; the limit is {MAX_INPUTS}.")
    return inputs


def training_targets(y: Any, rows: int, name: str = "y") -> Floats:
    """A copy of `y` with one number for each of `rows` shots."""
    targets = np.atleast_1d(_numbers(y, name))
    if targets.shape not in {(rows,), (rows, 1)}:
        raise InputError(
            f"{name} needs one number for each of {counted(rows, 'shot')}, "
            f"but its shape is {targets.shape}."
        )
    return targets.flatten()


def query_inputs(
    X: Any, width: int, names: Sequence[str] | None = None, *, blanks: bool = False
) -> Floats:
    """Queries as rows. A flat list is one query, or several if there is only one input."""
    if names is not None and (given := column_names(X)) is not None:
        if missing := [name for name in names if name not in given]:
            raise InputError(f"The queries lack {listing(missing)}; they have {listing(given)}.")
        X = X[list(names)]
    queries = _numbers(X, "The query", blanks)
    shape = queries.shape
    if queries.ndim < 2:
        queries = queries.reshape((-1, 1) if width == 1 else (1, -1))
    if queries.ndim != 2 or queries.shape[1] != width:
        raise InputError(
            f"Each query needs {counted(width, 'input')}, as in training, but the shape is {shape}."
        )
    return queries


def column_names(X: Any) -> list[str] | None:
    """A frame's column names, or None for an array."""
    names = list(getattr(X, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def _numbers(values: Any, name: str, blanks: bool = False) -> Floats:
    try:
        numbers = np.asarray(values, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must hold numbers in rows of equal length ({error}).") from error
    known = np.where(np.isnan(numbers), 0, numbers) if blanks else numbers
    if not np.vdot(known, known) < MAX_MAGNITUDE**2:  # the quickest test that catches NaN
        where = np.unravel_index(np.abs(known).argmax(), numbers.shape)
        value = numbers[where]
        raise InputError(
            f"{name} holds {'NaN' if np.isnan(value) else value} at index {list(map(int, where))}. "
            f"Give finite numbers, well below {MAX_MAGNITUDE:g}."
        )
    return numbers
