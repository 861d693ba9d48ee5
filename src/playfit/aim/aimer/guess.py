"""The user's rough formula or table, as the function that `Columns.guess` holds.

A table is interpolated by moving least squares (Lancaster and Salkauskas, 1981): a plane through
the rows, each weighed by 1 / distance^4, which passes through every row.
"""

from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import Any

import numpy as np
import polars as pl

from playfit.aim.aimer.names import Names
from playfit.aim.chance.coordinates import the_short_way
from playfit.aim.log.layout import NO_OUTCOME
from playfit.aim.log.reading import read_shots
from playfit.aim.predictors.neighbours import spans
from playfit.arrays import Floats
from playfit.errors import InputError, listing
from playfit.io.formats import reading

_LEAST_DISTANCE = 1e-3  # of a range, so that a row at the situation itself has a finite weight


def as_guess(guess: Any, names: Names) -> Callable[[Floats], Floats]:
    """`guess` is a function of a situation, or a table that `read_shots` can read."""
    at = partial(_call, guess, names) if callable(guess) else _Table(guess, names)

    @lru_cache(4096)  # every refit asks about all the shots that it learns from
    def checked(*inputs: float) -> list[float]:
        setting = at(np.array(inputs))
        for control, value in names.values(names.controls, setting).items():
            listed = names.ranges.get(control, [value])
            if control in names.named and value not in listed:
                raise InputError(f"The guess has {value!r} for {control}, not {listing(listed)}.")
        return [*inputs, *setting]

    def guessed(points: Floats) -> Floats:
        inputs = points[:, : len(names.inputs)]
        is_new = np.ones(len(inputs), dtype=bool)  # a search asks about one situation many times
        is_new[1:] = np.diff(inputs, axis=0).any(axis=1)
        rows = [checked(*row) for row in inputs[is_new].tolist()]
        distinct = np.array(rows).reshape(-1, len(names.all))
        return np.asarray(distinct[is_new.cumsum() - 1])

    return guessed


def _call(formula: Callable[..., Any], names: Names, inputs: Floats) -> Floats:
    """The formula gives a dict of the controls, or their values in order."""
    situation = names.values(names.inputs, inputs)
    what = f"The guess for {situation}"
    try:
        controls = formula(situation)
    except Exception as error:
        raise InputError(
            f"{what} failed: {error!r:.200}. It must answer every situation."
        ) from error
    if not isinstance(controls, Mapping):
        controls = dict(zip(names.controls, np.array(controls, dtype=object).flat, strict=False))
    return names.row(controls, names.controls, what)


class _Table:
    """It has every control, and any of the inputs. Only rows with the same names are mixed."""

    def __init__(self, source: Any, names: Names) -> None:
        if isinstance(source, dict | list):
            with reading("The guess", TypeError):
                source = pl.DataFrame(source, strict=False)
        log = read_shots(
            source, inputs=(), target=names.controls, controls=names.inputs, outcome=NO_OUTCOME
        )
        self._rows = names.points(log)[~np.isnan(log.points).any(axis=1)]
        lacks_inputs = names.inputs and set(names.inputs).isdisjoint(log.names)
        if not len(self._rows) or (len(self._rows) > 1 and lacks_inputs):
            raise InputError(
                f"{log.name} cannot be the guess. It needs rows with a value for each of "
                f"{listing(names.controls)}, and for one or more of {listing(names.inputs)}."
            )
        columns = names.columns()
        self._is_named = columns.is_named
        self._periods = columns.periods
        # Another name is far away, whatever its code.
        self._units = np.where(self._is_named, 1e-3, spans(self._rows))

    def __call__(self, inputs: Floats) -> Floats:
        count = len(inputs)
        gaps = the_short_way(self._rows[:, :count] - inputs, self._periods[:count])
        gaps = np.nan_to_num(gaps / self._units[:count]).clip(-100, 100)
        nearest = self._rows[np.linalg.norm(gaps, axis=1).argmin()]
        changes = np.nan_to_num(the_short_way(self._rows - nearest, self._periods))
        is_alike = ~changes[:, self._is_named].any(axis=1)
        gaps = gaps[is_alike] * ~self._is_named[:count]
        changes = changes[is_alike, count:]
        roots = 1 / ((gaps**2).sum(axis=1, keepdims=True) + _LEAST_DISTANCE**2)
        weights = roots[:, 0] ** 2 / (roots**2).sum()
        slopes = np.linalg.lstsq(roots * (gaps - weights @ gaps), roots * changes, rcond=None)[0]
        return np.asarray(nearest[count:] + weights @ (changes - gaps @ slopes))
