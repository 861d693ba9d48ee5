"""One shot as a bot gives it, checked and put as it will be stored.

A cell that the rules look at goes through the reader's own parser here. So whatever is accepted
live is read back, and means then what it means now.
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from playfit.aim.log.layout import (
    CLEAN,
    DIRECTION,
    EXPERIMENT,
    MADE,
    RULE_COLUMNS,
    LogLayout,
    header_and_value,
    is_name,
)
from playfit.aim.log.misses import OUTCOME_WORDS, Miss, MissCells, miss_arrays, miss_cells
from playfit.aim.log.schema import ROWID_NAMES
from playfit.aim.log.shots import ShotLog, rule_values
from playfit.aim.log.texts import equals
from playfit.aim.predictors.base import MAX_MAGNITUDE
from playfit.errors import InputError, listing
from playfit.io import cells
from playfit.io.tables import Column, name_key

Cell = int | float | str | None
Row = dict[str, Cell]

_OWN_PREFIXES = ("playfit_", "_row")  # of the names that the log and its reader use themselves
_RESERVED = ("id", "session_started", "fired_at", *(rule.name for rule in RULE_COLUMNS))


@dataclass(frozen=True)
class Entry:
    """A shot as it is stored.

    Attributes:
        values: A number, a name or None for each of its inputs and controls.
        miss: Two cells, each a number, a word or None.
        score: How close it came, if that is known. Higher is closer.
        rules: Its cell in each of the columns that the rules look at.
        extras: Whatever else the bot gave.
    """

    values: Row
    miss: MissCells
    score: float | None
    rules: Row
    extras: dict[str, Any]

    @classmethod
    def of(
        cls,
        layout: LogLayout,
        point: Iterable[Any],
        made: Any,
        miss: Miss,
        shot: Mapping[Any, Any],
        direction: str = "",
        score: Any = None,
    ) -> "Entry":
        """A shot from what `record` was given, with its inputs and controls as `point`.

        The further keys of `shot` may include the outcome, miss and score, under the log's names
        for those, and a `direction` of its own.
        """
        values = {
            name: _cell(name, value) for name, value in zip(layout.variables, point, strict=True)
        }
        extras = {key: value for key, value in dict(shot).items() if key not in values}
        named = {name: _cell(name, _take(extras, name)) for name in set(layout.results.values())}
        made_among_others = _take(extras, MADE.name)
        if made is None:
            made = _named_outcome(layout, named, made_among_others)
        made = as_outcome(made)
        if miss is None:
            miss = [_without_outcome_word(named[name]) for name in layout.miss]
        if score is None and layout.score:
            score = named[layout.score]

        rules = _take_rules(extras, layout, made)
        if not rules[DIRECTION.name]:
            rules[DIRECTION.name] = direction or layout.default_direction(values)
        return cls(values, miss_cells(miss), as_score(score), rules, extras)

    def as_log(self, layout: LogLayout) -> ShotLog:
        """What reading it back would give: this shot, or none."""
        levels = {name: (cell,) for name, cell in self.values.items() if isinstance(cell, str)}
        point = [0 if name in levels else cell for name, cell in self.values.items()]
        return ShotLog.of(
            "The shot",
            layout,
            [np.array([read_back(rule, self.rules[rule.name])]) for rule in RULE_COLUMNS],
            miss_arrays(self.miss),
            rows=np.ones(1, int),
            points=np.array([point], float),
            levels=levels,
            score=np.array([self.score], float),
            notes=(),
        )

    def extra_cells(self) -> Row:
        """The extras that have a value, each under a name that can have a column to itself."""
        taken = {name.strip().lower() for name in (*self.values, *self.rules)}
        found = {}
        for given, value in self.extras.items():
            if not is_name(given):
                raise InputError(f"The shot has a value under {given!r}, which is not a name.")
            name = f"given_{given.lower()}" if given.lower() in ROWID_NAMES else given
            if name.strip().lower() in taken or name.lower().startswith(_OWN_PREFIXES):
                raise InputError(f"The shot's {name!r} would share a column. Rename it.")
            taken.add(name.strip().lower())
            found[name] = _cell(name, value)
        return {name: cell for name, cell in found.items() if cell is not None}


def refuse_reserved(variables: Sequence[str]) -> None:
    """An input or control cannot be written under a name that the log uses itself."""
    taken = [
        name
        for name in variables
        if name.lower().startswith(_OWN_PREFIXES) or name_key(name) in map(name_key, _RESERVED)
    ]
    if taken:
        raise InputError(f"Rename {listing(taken)}. The log has its own use for such names.")


def as_outcome(made: Any) -> bool | None:
    """True, False, or None where it is not known."""
    if made is None or (isinstance(made, Real) and math.isnan(made)):
        return None
    if not isinstance(made, Real | np.bool_) or made not in (0, 1):
        raise InputError(f"made must be True, False, or None if unknown, not {made!r:.60}.")
    return bool(made)


def as_score(score: Any) -> float | None:
    """A finite number, or None where it is not known."""
    if score is None:
        return None
    if not isinstance(score, Real) or abs(float(score)) > MAX_MAGNITUDE:
        raise InputError(f"score must be a finite number, not {score!r:.60}.")
    return None if math.isnan(score) else float(score)


@lru_cache(1024, typed=True)
def read_back(rule: Column, cell: Cell) -> Any:
    """One cell of a rule's column, as the reader takes it."""
    text = cells.tidy(pl.Series([None if cell is None else str(cell)]))
    return rule_values(rule, cells.parse(text, rule.kind, None)).tolist()[0]


def _take(extras: dict[Any, Any], name: str) -> Any:
    """Remove and return the value under any spelling of this name."""
    key = name_key(name)
    found = [given for given in extras if key and name_key(str(given)) == key]
    if len(found) > 1:
        raise InputError(f"The shot has both {found[0]!r} and {found[1]!r}. Keep one.")
    return extras.pop(found[0]) if found else None


def _take_rules(extras: dict[Any, Any], layout: LogLayout, made: bool | None) -> Row:
    """Remove the values that the rules look at, and return them with the outcome."""
    rules: Row = {}
    for rule in layout.rules:
        if rule.name != MADE.name:  # beside `made`, a `hit` or a `result` is just an extra
            given = [_rule_cell(rule, _take(extras, key)) for key in rule.keys]
            rules[rule.name] = next((cell for cell in given if cell is not None), None)
    # `made` decides in playfit's rows, so `clean_make` is stored only where it agrees.
    if made is None and rules[CLEAN.name]:
        made = True
    if not made and rules[CLEAN.name] is not None:
        rules[CLEAN.name] = made
    return rules | {MADE.name: made}


def _named_outcome(layout: LogLayout, named: Mapping[str, Cell], otherwise: Any) -> Any:
    """The outcome that the shot holds under the log's own name for it."""
    header, value_of_a_make = header_and_value(layout.outcome)
    cell = named.get(header)
    if cell is None:
        return otherwise
    if not value_of_a_make:
        return _rule_cell(MADE, cell)
    return equals(pl.Series([str(cell).strip()]), value_of_a_make)[0]


def _without_outcome_word(cell: Cell) -> Cell:
    return None if str(cell).strip().lower() in OUTCOME_WORDS else cell


def _cell(name: str, value: Any) -> Cell:
    if isinstance(value, np.generic):
        value = value.item()
    if not isinstance(value, int | float | str | None):
        raise InputError(f"The shot has {value!r:.60} for {name}. A log holds numbers and text.")
    if isinstance(value, int) and abs(value) >= 2**63:
        raise InputError(f"The shot's {name} is too large a whole number. Give it as text.")
    if re.search("[\ud800-\udfff]", f"{name}{value}"):
        raise InputError(f"The shot's {name!r} holds text that is not valid Unicode.")
    if isinstance(value, float) and math.isnan(value):
        return None
    return int(value) if isinstance(value, bool) else value


def _rule_cell(rule: Column, value: Any) -> Cell:
    if value is None:
        return None
    cell = _cell(rule.name, value)
    is_blank = not read_back(EXPERIMENT, cell)  # a label is read from any text but a blank
    if is_blank:
        return None
    meaning = read_back(rule, cell)
    if rule.name == DIRECTION.name:
        return str(meaning) or None
    if rule.name == EXPERIMENT.name:
        return str(cell)
    if math.isnan(meaning):
        raise InputError(f"The shot has {cell!r:.60} for {rule.name}. Give True, False or None.")
    return int(meaning)
