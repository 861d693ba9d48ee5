"""A log in memory, and the rules for which shots count.

A file, a database and a shot that was fired a moment ago all become a `ShotLog` through
`ShotLog.of`, so the same rules hold for each.
"""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from playfit.aim.log.layout import DIRECTION, EXPERIMENT, LogLayout, Names
from playfit.arrays import Bools, Floats, Ints
from playfit.errors import InputError, argument, counted, listing
from playfit.io.tables import Column

Levels = Mapping[str, Names]

MAX_DIRECTIONS = 8

# The rules that leave a shot out for want of a value, where the user may have expected it to count.
BLANK = "with a blank input or target"
UNSCORED = "with no outcome"
UNDIRECTED = "with no direction"

_LONGEST_WORD = 40  # NumPy pads every cell of a text array to the longest


def level_key(name: str) -> str:
    """What the spellings of one name, such as "Rough" and "rough", have in common."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def rule_values(rule: Column, typed: pl.Series) -> NDArray[Any]:
    """A rule's column as `ShotLog.of` takes it.

    A direction is a word in lower case, or "". An experiment's label is true or false, as all that
    matters is whether there is one. A flag is 1, 0 or NaN.
    """
    if rule.name == EXPERIMENT.name:
        return typed.is_not_null().to_numpy()
    if rule.name != DIRECTION.name:
        return typed.cast(pl.Float64).to_numpy()
    text = typed.cast(pl.String).fill_null("")
    distinct = text.unique().sort()
    words = np.array(list(map(_as_word, distinct)), dtype=str)
    return words.take(distinct.search_sorted(text).to_numpy())


def _as_word(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower().strip(". ")[:_LONGEST_WORD]


@dataclass(frozen=True, repr=False)
class ShotLog:
    """The shots whose inputs, target and outcome are known, oldest first, without experiments.

    Attributes:
        name: What messages call the log.
        inputs: The names of the inputs.
        targets: The names of the targets.
        controls: The names of all else that the bot chose: the targets after the first, and then
            the further controls asked for that the log has.
        rows: Each shot's row as an editor shows it, or its id in a database.
        points: The inputs, the first target and the controls, with NaN where one was not logged.
            A name is given as its position in `levels`.
        levels: For each input or control that holds names, those names in alphabetical order.
        miss: Two columns of signed misses, with NaN for none. A word gives only a sign: inf for
            "long", "high" and "right", and -inf for their opposites.
        blocked: Whether something got in the shot's way.
        score: How close it came, or NaN. Higher is closer.
        scored: Whether it is known if the shot went in.
        made: Whether it went in, cleanly or not.
        clean: Whether it went in cleanly.
        clamped: Whether its target was out of reach.
        direction: Its direction in lower case, or "" if the log does not say.
        options: What the log's Aimer had it remember, such as its ranges.
        left_out: The number of the log's rows that each rule removed.
        notes: What was assumed in reading it.
    """

    name: str
    inputs: Names
    targets: Names
    controls: Names
    rows: Ints
    points: Floats
    levels: Levels
    miss: Floats
    blocked: Bools
    score: Floats
    scored: Bools
    made: Bools
    clean: Bools
    clamped: Bools
    direction: NDArray[np.str_]
    options: Mapping[str, Any]
    left_out: dict[str, int]
    notes: tuple[str, ...]

    @classmethod
    def of(
        cls,
        name: str,
        layout: LogLayout,
        rules: Sequence[NDArray[Any]],
        misses: tuple[Floats, Bools],
        **fields: Any,
    ) -> "ShotLog":
        """The rows that count as shots. One with no outcome is kept, as it may be in flight.

        Args:
            name: What messages call the log.
            layout: Its names and options.
            rules: The `rule_values` of each of `RULE_COLUMNS`.
            misses: The `miss` and `blocked` arrays.
            fields: The `rows`, `points`, `levels`, `score` and `notes`.
        """
        made, clean, clamped, is_experiment, direction = rules
        miss, blocked = misses
        made = np.where(np.isnan(made), clean, made)
        log = cls(
            name,
            layout.inputs,
            layout.targets,
            layout.targets[1:] + layout.controls,
            miss=miss,
            blocked=blocked,
            scored=~np.isnan(made),
            made=made == 1,
            clean=(made == 1) & (clean != 0),
            clamped=clamped == 1,
            direction=direction,
            options=layout.options,
            left_out={},
            **fields,
        )
        log = log.keep(~is_experiment, "from experiments")
        has_blank = np.isnan(log.X).any(axis=1) | np.isnan(log.Y).all(axis=1)
        return log.keep(np.asarray(~has_blank), BLANK)

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"<ShotLog {self.summary()}>"

    @property
    def target(self) -> str:
        return self.targets[0]

    @property
    def names(self) -> Names:
        """The names of the columns of `points`."""
        return (*self.inputs, self.target, *self.controls)

    @property
    def X(self) -> Floats:
        """The inputs, a row for each shot."""
        return self.points[:, : len(self.inputs)]

    @property
    def y(self) -> Floats:
        """The first target."""
        return self.points[:, len(self.inputs)]

    @property
    def Y(self) -> Floats:
        """The targets, a column for each. A shot has at least one of them."""
        return self.points[:, len(self.inputs) :][:, : len(self.targets)]

    @property
    def measured(self) -> Bools:
        """Whether each shot has a miss or a score, or was blocked."""
        has_miss = ~np.isnan(self.miss).all(axis=1)
        return np.asarray(has_miss | self.blocked | ~np.isnan(self.score))

    @property
    def needs_aimer(self) -> bool:
        """Whether it is more than a list of makes in numbers, which is all that predictors take."""
        has_misses = not self.made.all() or self.measured.any()
        return bool(has_misses or self.levels or self.options.get("periods") or not self.inputs)

    @property
    def directions(self) -> list[str]:
        """The directions in which there are clean, unclamped makes."""
        found = sorted(set(self.direction[self.clean & ~self.clamped].tolist()) - {""})
        if len(found) > MAX_DIRECTIONS:
            raise InputError(
                f"{self.name} has {len(found):,} directions ({listing(found, 4)}); the limit is "
                f"{MAX_DIRECTIONS}. If that column is a measurement, make it an input or rename it."
            )
        return found

    def for_target(self, name: str) -> "ShotLog":
        """The shots that have this target, with the other targets among the controls."""
        if name not in self.targets:
            raise InputError(f"The targets are {listing(self.targets)}, not {name!r}.")
        others = tuple(other for other in (self.target, *self.controls) if other != name)
        order = [self.names.index(each) for each in (*self.inputs, name, *others)]
        log = replace(self, targets=(name,), controls=others, points=self.points[:, order])
        return log.keep(~np.isnan(log.y), BLANK)

    def facing(self, direction: str) -> "ShotLog":
        """The shots in one direction."""
        if set(self.direction) == {""}:
            raise InputError(f"{self.name} records no required_direction. Leave the direction out.")
        direction = _as_word(direction)
        chosen = self.keep(self.direction != "", UNDIRECTED).not_against(direction)
        return replace(chosen, name=f"{self.name} ({direction})")

    def not_against(self, direction: str) -> "ShotLog":
        """The shots in one direction, and those that give none. With no direction, all of them."""
        if not direction:
            return self
        return self.keep(np.isin(self.direction, ["", direction]), "in another direction")

    def facing_its_makes(self) -> "ShotLog":
        """The shots in the one direction that has makes, and those that give no direction."""
        directions = self.directions
        if len(directions) > 1:
            raise InputError(
                f"{self.name} has makes in the directions {listing(directions)}, which need "
                f"separate fits. Choose one, as in {argument('direction', directions[-1])}."
            )
        return self.not_against(directions[0]) if directions else self

    def clean_makes(self) -> "ShotLog":
        """The clean, unclamped makes. There must be some, all in one direction."""
        for name in self.inputs + self.targets:
            if name in self.levels:
                raise InputError(
                    f"{self.name} has names such as {self.levels[name][0]!r} for {name}, but a "
                    "predictor that learns from makes alone needs numbers."
                )
        log = self.facing_its_makes()
        log = log.keep(log.scored, UNSCORED)
        log = log.keep(log.made, "missed")
        log = log.keep(log.clean, "not clean")
        log = log.keep(~log.clamped, "clamped")
        if not len(log):
            raise InputError(f"There are no makes to learn from. {log.summary('make')}")
        return log

    def keep(self, rows: Bools, otherwise: str) -> "ShotLog":
        """These rows. The others are counted in `left_out` under the rule `otherwise`."""
        if rows.all():
            return self
        arrays: dict[str, Any] = {
            name: field[rows] for name, field in vars(self).items() if isinstance(field, np.ndarray)
        }
        count = self.left_out.get(otherwise, 0) + int(np.count_nonzero(~rows))
        return replace(self, left_out=self.left_out | {otherwise: count}, **arrays)

    def summary(self, noun: str = "shot") -> str:
        """How many rows are in use, and how many each rule left out."""
        rules = ", ".join(f"{count:,} {rule}" for rule, count in self.left_out.items())
        rows = counted(len(self) + sum(self.left_out.values()), "row")
        used = f"{self.name}: {counted(len(self), noun)}"
        return f"{used} in {rows}; left out {rules}." if rules else f"{used}."
