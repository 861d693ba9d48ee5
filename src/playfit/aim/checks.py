"""Turning what a caller passes into arrays, or one clear message."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from playfit.arrays import Floats
from playfit.errors import InputError, counted, listing

MAX_INPUTS = 50
MAX_MAGNITUDE = 1e100  # squares must not overflow


def training_inputs(X: Any) -> Floats:
    """A copy of `X` with a row for each shot. A flat list is one input."""
    inputs = _numbers(X, "X").copy()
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


def query_inputs(X: Any, width: int, names: Sequence[str] | None = None) -> Floats:
    """Queries as rows. A flat list is one query, or several if there is only one input."""
    if names is not None and (given := column_names(X)) is not None:
        if missing := [name for name in names if name not in given]:
            raise InputError(f"The queries lack {listing(missing)}; they have {listing(given)}.")
        X = X[list(names)]
    queries = _numbers(X, "The query")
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


def _numbers(values: Any, name: str) -> Floats:
    try:
        numbers = np.asarray(values, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must hold numbers in rows of equal length ({error}).") from error
    if numbers.size and not np.abs(numbers).max() <= MAX_MAGNITUDE:
        where = np.argwhere(~(np.abs(np.atleast_1d(numbers)) <= MAX_MAGNITUDE))[0]
        value = np.atleast_1d(numbers)[tuple(where)]
        raise InputError(
            f"{name} holds {'NaN' if np.isnan(value) else value} at index {where.tolist()}. "
            f"Give finite numbers below {MAX_MAGNITUDE:g}."
        )
    return numbers
