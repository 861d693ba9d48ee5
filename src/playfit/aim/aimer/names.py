"""Turning a bot's named values into rows of numbers and back, or else into one clear message."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from numbers import Real
from typing import Any
from zlib import crc32

import numpy as np

from playfit.aim.chance.shots import Columns
from playfit.aim.log.layout import as_names, is_name, is_word, without
from playfit.aim.log.shots import ShotLog, level_key
from playfit.aim.predictors.base import MAX_MAGNITUDE, column_names, query_inputs
from playfit.arrays import Floats
from playfit.errors import InputError, listing

MAX_OPTIONS = 1_000_000
MAX_NAMES = 200  # for one input or control, as each adds to the model

Values = Mapping[str, Any]  # each a number, or a name such as "driver"


def code_of(name: str) -> int:
    """The number that stands for a name, whatever its case and whichever names came before it."""
    return crc32(level_key(name).encode(errors="replace"))


class Names:
    """The inputs and controls, which make a row in that order.

    A variable holds names if `ranges` lists them, or if the first value learned for it is a word.

    Attributes:
        ranges: The (low, high) or the list of names that was given for each variable.
        periods: The period of each that wraps around.
        holds_names: Whether each holds names or numbers, once that is known.
        spellings: For each, the name that each of its codes stands for. A name that was listed or
            learned keeps its first spelling.
    """

    def __init__(
        self, inputs: Sequence[str], controls: Sequence[str], ranges: Any, periods: Any
    ) -> None:
        self.inputs = as_names(inputs)
        self.controls = as_names(controls)
        self.all = self.inputs + self.controls
        for option, given in {"ranges": ranges, "periods": periods}.items():
            if not (isinstance(given, Mapping) and set(given) <= set(self.all)):
                raise InputError(
                    f"{option} must have keys among {listing(self.all)}, not {given!r:.60}."
                )
        self.ranges = {name: _range(name, ends) for name, ends in ranges.items()}
        self.periods = {name: _period(name, size) for name, size in periods.items()}
        self.holds_names = dict.fromkeys(self.periods, False)
        self.spellings: dict[str, dict[float, str]] = {name: {} for name in self.all}
        self._kept: dict[str, set[float]] = {name: set() for name in self.all}
        for variable, given in self.ranges.items():
            self._settled(variable, given, isinstance(given, list))

    @property
    def named(self) -> tuple[str, ...]:
        return tuple(filter(self.holds_names.get, self.all))

    def columns(self) -> Columns:
        columns = Columns.plain(len(self.inputs), len(self.all))
        for at, name in enumerate(self.all):
            given = self._encoded(name, self.ranges.get(name, []), "ranges")
            columns.periods[at] = period = self.periods.get(name, 0)
            if self.holds_names.get(name):
                columns.names[at] = np.unique(given)
            if name in self.controls and (len(given) or period):
                columns.bounds[:, at] = given[[0, -1]] if len(given) else (0, period)
        return columns

    def row(self, values: Any, variables: Sequence[str], what: str, blanks: bool = False) -> Floats:
        """With `blanks`, a control that was not measured is NaN, but one must have been."""
        if not hasattr(values, "keys"):
            raise InputError(f"{what} must be a dict of {listing(variables)}, not {values!r:.60}.")
        given = dict(values)
        row = np.full(len(variables), np.nan)
        for at, name in enumerate(variables):
            value = given.get(name)
            is_blank = value is None or (isinstance(value, Real) and value != value)
            if blanks and is_blank and name in self.controls:
                continue
            if name not in given:
                raise InputError(f"{what} lacks {name}. It has {listing(given) or 'nothing'}.")
            row[at] = self._number(name, value, what)
        if blanks and np.isnan(row[len(self.inputs) :]).all():
            raise InputError(f"{what} has no value for {listing(self.controls)}. Add it.")
        return row

    def values(self, variables: Sequence[str], row: Floats) -> dict[str, Any]:
        """The reverse of `row`."""
        pairs = zip(variables, row.tolist(), strict=True)
        return {name: self.spellings[name].get(number, number) for name, number in pairs}

    def rows(self, table: Any, variables: Sequence[str], noun: str = "row") -> Floats:
        """Many rows: a list of dicts, a frame, or a list of values for each variable."""
        if _is_dicts(table):
            table = {name: [each.get(name) for each in table] for name in variables}
        given = table if isinstance(table, Mapping) else column_names(table) or []
        missing = without(variables, given)
        if missing:
            raise InputError(
                f"The {noun}s lack {listing(missing)}. Give a list of values for each of "
                f"{listing(variables)}, as in {{{variables[0]!r}: [...]}}."
            )
        columns = [self._encoded(name, table[name], noun.capitalize()) for name in variables]
        shapes = [column.shape for column in columns]
        if len(set(shapes) - {()}) > 1 or max(map(len, shapes)) > 1:
            raise InputError(
                f"The {noun}s need a flat list of the same length for each of "
                f"{listing(variables)}, but their shapes are {listing(shapes)}."
            )
        return np.column_stack(np.broadcast_arrays(*columns))

    def queries(self, table: Any, variables: Sequence[str]) -> Floats:
        """The same, or else plain rows in order."""
        if not variables:
            return np.empty((len(table), 0))
        if not _is_dicts(table):
            if set(variables).isdisjoint(self.named):
                return query_inputs(table, len(variables), variables)
            if isinstance(table, Sequence | np.ndarray):
                table = dict(zip(variables, np.array(table, object, ndmin=2).T, strict=False))
        return self.rows(table, variables)

    def points(self, log: ShotLog) -> Floats:
        """A log's rows, with NaN for a variable that it lacks. This settles which hold names."""
        points = np.full((len(log), len(self.all)), np.nan)
        for variable, column in zip(log.names, log.points.T, strict=True):
            is_known = ~np.isnan(column)
            if variable in self.all and is_known.any():
                values, positions = np.unique(column[is_known], return_inverse=True)
                if variable in log.levels:
                    values = np.take(log.levels[variable], values.astype(int))
                codes = self._settled(variable, values, variable in log.levels)
                points[is_known, self.all.index(variable)] = codes[positions]
        return points

    def _settled(self, variable: str, values: Any, are_names: bool) -> Floats:
        """Encode values that were listed or learned. Only these count towards the limit."""
        if self.holds_names.setdefault(variable, are_names):
            for name in values:
                self._kept[variable].add(self._number(variable, name, "A shot"))
        return self._encoded(variable, values, "Shot")

    def _number(self, variable: str, value: Any, what: str) -> float:
        """One value as the model takes it: a finite number, or the code of a name."""
        holds_names = self.holds_names.get(variable, is_word(value))
        if not holds_names:
            with suppress(TypeError, ValueError, OverflowError):
                if _is_finite(float(value)):
                    return float(value)
        name = f"{value:.0f}" if _is_finite(value) and value % 1 == 0 else value  # a club called 3
        if not (holds_names and is_name(name)):
            wanted = "a name" if holds_names else "a finite number"
            raise InputError(f"{what} has {value!r:.60} for {variable}. Give {wanted}.")
        code = code_of(name)
        kept = self._kept[variable]
        if code not in kept:
            if len(kept) >= MAX_NAMES:
                raise InputError(f"{variable} has too many names. The limit is {MAX_NAMES}.")
            self.spellings[variable][code] = str(name).strip()
        return code

    def _encoded(self, variable: str, values: Any, noun: str) -> Floats:
        """An array of values as the model takes them."""
        cells = np.asarray(values, dtype=None if hasattr(values, "dtype") else object)
        if cells.size > MAX_OPTIONS:
            raise InputError(f"There are {cells.size:,} values; the limit is {MAX_OPTIONS:,}.")
        with suppress(TypeError, ValueError, OverflowError):
            numbers = cells.astype(float)
            if not self.holds_names.get(variable) and (np.abs(numbers) <= MAX_MAGNITUDE).all():
                return numbers
        codes = [self._number(variable, cell, f"{noun} {at}") for at, cell in enumerate(cells.flat)]
        return np.reshape(codes, cells.shape)


def _range(variable: str, given: Any) -> Any:
    """A tuple of two numbers, or a list of names."""
    items = list(given) if np.iterable(given) and not isinstance(given, str) else []
    if items and all(map(is_name, items)):
        return sorted(name.strip() for name in items)
    is_pair = len(items) == 2 and all(map(_is_finite, items)) and not isinstance(items[0], bool)
    if not is_pair or items[0] > items[1]:
        raise InputError(
            f"ranges needs (low, high) or a list of names for {variable}, not {given!r:.60}. "
            "An arc through zero is written as (-30, 30). To choose among a few numbers, "
            "give them to advise() as options."
        )
    return tuple(map(float, items))


def _period(variable: str, given: Any) -> float:
    if not (_is_finite(given) and given > 0):
        raise InputError(
            f"The period of {variable} must be a positive number, such as 360, not {given!r:.60}."
        )
    return float(given)


def _is_dicts(table: Any) -> bool:
    return isinstance(table, Sequence) and all(isinstance(each, Mapping) for each in table)


def _is_finite(value: Any) -> bool:
    is_real: bool = isinstance(value, Real)
    return is_real and bool(abs(value) <= MAX_MAGNITUDE)
