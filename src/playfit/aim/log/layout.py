"""Which columns of a log to read: the user's names, those the log remembers, or the hoops bot's."""

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

from playfit.aim.predictors.base import MAX_INPUTS
from playfit.errors import InputError, listing
from playfit.io.tables import Column, name_key

Names = tuple[str, ...]

NO_OUTCOME = "none"
EVERY_ROW = "row"

_NUMBER = re.compile(r"\s*[-+]?(\d*[.,]\d.*|[\d.]+(e[-+]?\d+)?|nan|inf|infinity)\s*", re.IGNORECASE)

# Our names for the columns that are read only if the user names them.
OUTCOME = "playfit_outcome"
MISSES = ("playfit_miss", "playfit_miss_2")
SCORE = "playfit_score"
MARK = "playfit_mark"
MEASURES = (*MISSES, SCORE)

# The columns that decide whether a shot counts.
MADE = Column(
    "made",
    "outcome",
    aliases=("make", "hit", "scored", "success", "outcome", "result"),
    optional=True,
    blanks=True,
)
CLEAN = Column("clean_make", "flag", optional=True, blanks=True)
CLAMPED = Column("clamped", "flag", optional=True, blanks=True)
EXPERIMENT = Column("experiment_label", "text", optional=True, blanks=True)
DIRECTION = Column("required_direction", "text", aliases=("direction",), optional=True, blanks=True)
RULE_COLUMNS = (MADE, CLEAN, CLAMPED, EXPERIMENT, DIRECTION)


def is_name(name: object) -> bool:
    return isinstance(name, str) and bool(name.strip()) and "\0" not in name


def is_word(value: object) -> bool:
    """Whether this can only be a name. "4,2" and "4.2 m" are numbers gone wrong."""
    return is_name(value) and not _NUMBER.fullmatch(str(value))


def as_names(names: str | Sequence[str]) -> Names:
    """One name or several, as a tuple."""
    is_several = isinstance(names, Iterable) and not isinstance(names, str)
    given: tuple[Any, ...] = tuple(names) if is_several else (names,)
    if not all(map(is_name, given)):
        raise InputError(f"Give names as text, not {names!r:.60}.")
    return given


@dataclass(frozen=True)
class LogLayout:
    """What to read from a log. Most fields are arguments of `read_shots`.

    Attributes:
        categorical: The inputs and controls that are known to hold names, such as a club's.
        options: What the log's Aimer wants remembered, such as its ranges.
        roles: The header that the user gave for any of our names.
    """

    inputs: Names
    targets: Names
    controls: Names = ()
    table: str | None = None
    outcome: str | None = None
    miss: Names = ()
    score: str | None = None
    shot: str | None = None
    categorical: Names = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    roles: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.targets:
            raise InputError("Give the name of at least one target or control.")
        if len(self.inputs) > MAX_INPUTS:
            raise InputError(f"The limit is {MAX_INPUTS} inputs, not {len(self.inputs)}.")
        if len({name_key(name) or name for name in self.variables}) < len(self.variables):
            raise InputError(
                "The inputs, target and controls must all differ, but they are "
                f"{listing(self.variables)}."
            )
        headers = (self.table, self.outcome, self.score, self.shot)
        as_names([name for name in headers if name is not None])  # which refuses all but text
        if len(self.miss) > 2:
            raise InputError(f"A miss is one column or two, not {listing(self.miss)}.")

    def to_json(self) -> str:
        """An Aimer's layout as its log stores it. What is read as targets are its controls."""
        return json.dumps(asdict(self) | {"controls": self.targets})

    @classmethod
    def from_json(cls, text: str) -> "LogLayout":
        stored = json.loads(text)
        stored["targets"] = stored.pop("controls")
        for name, value in stored.items():
            if isinstance(value, list):
                stored[name] = tuple(value)
        return cls(**stored)

    @property
    def variables(self) -> Names:
        """The inputs, the targets and the further controls."""
        return (*self.inputs, *self.targets, *self.controls)

    @cached_property
    def rules(self) -> list[Column]:
        """The rules' columns, less any name that the user has given to a variable."""
        taken = set(map(name_key, self.variables))
        return [
            replace(rule, aliases=tuple(alias for alias in rule.aliases if alias not in taken))
            for rule in RULE_COLUMNS
            if rule.keys[0] not in taken
        ]

    @cached_property
    def columns(self) -> list[Column]:
        """The columns by which to find a table's header."""
        return [*(Column(name.strip()) for name in self.variables), *self.rules]

    @cached_property
    def results(self) -> dict[str, str]:
        """The headers that the user gave for the outcome, miss, score and mark, by our names."""
        outcome, _ = header_and_value(self.outcome)
        marker, _ = header_and_value(None if self.shot == EVERY_ROW else self.shot)
        headers = {OUTCOME: outcome, SCORE: self.score, MARK: marker}
        headers.update(zip(MISSES, self.miss, strict=False))
        return {name: header for name, header in headers.items() if header}

    @cached_property
    def is_hoops(self) -> bool:
        return set(self.variables) == set(HOOPS.variables)

    def default_direction(self, values: Mapping[str, Any]) -> str | None:
        """The hoops bot's makes need a fit for each direction, which its speed tells."""
        if not self.is_hoops:
            return None
        speed = values[HOOPS.controls[0]]
        if not isinstance(speed, float):
            return None
        return "down" if speed > 0 else "up"  # the screen's y runs downwards


HOOPS = LogLayout(inputs=("hoop_y", "hoop_x"), targets=("platform_y",), controls=("platform_vy",))
"""The log of the basketball bot that playfit began with, whose names are the defaults."""


def header_and_value(named: str | None) -> tuple[str, str]:
    """The two parts of `HEADER` or `HEADER=VALUE`. Both are "" if no column is named."""
    if named in (None, NO_OUTCOME):
        return "", ""
    header, _, value = str(named).partition("=")
    return header.strip(), value.strip()


def choose_variables(
    usual: LogLayout,
    inputs: Sequence[str] | None,
    target: str | Sequence[str] | None,
    controls: Sequence[str] | None,
) -> tuple[Names, Names, Names]:
    """The inputs, the targets and the further controls. Those not given are the `usual` ones."""
    if usual.is_hoops:  # an Aimer may have listed them in another order
        usual = HOOPS
    inputs = usual.inputs if inputs is None else as_names(inputs)
    further = as_names(controls or ())
    given = {*inputs, *further}
    if target is not None:
        targets = as_names(target)
    elif further and usual is HOOPS and given.isdisjoint(HOOPS.variables):
        targets = further  # these are another bot's inputs and controls, as its Aimer takes them
    else:
        targets = without(usual.targets, given) or further
    if controls is None and set(targets) <= set(usual.targets):
        further = without(usual.targets + usual.controls, inputs)  # all else that this bot chooses
    return inputs, targets, without(further, targets)


def without(names: Iterable[str], others: Collection[str]) -> Names:
    """These names in their order, less the others."""
    return tuple(name for name in names if name not in others)
