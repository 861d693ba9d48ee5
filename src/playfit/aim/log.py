"""Reading a shot log, and the rules for which of its rows count."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from playfit.aim.checks import MAX_INPUTS
from playfit.aim.sqlite_log import read_sqlite
from playfit.arrays import Bools, Floats
from playfit.errors import InputError, counted, listing
from playfit.tables import Column, Source, Table, open_table

INPUTS = ("hoop_y", "hoop_x")
TARGET = "platform_y"
SPEED = "platform_vy"
ENOUGH_OF_EACH = 10

MADE = Column(
    "made",
    "flag",
    aliases=("make", "hit", "scored", "success", "outcome", "result"),
    optional=True,
    blanks=True,
)
CLEAN = Column("clean_make", "flag", optional=True, blanks=True)
CLAMPED = Column("clamped", "flag", optional=True, blanks=True)
EXPERIMENT = Column("experiment_label", "text", optional=True, blanks=True)
DIRECTION = Column("required_direction", "text", aliases=("direction",), optional=True, blanks=True)
RULE_COLUMNS = (MADE, CLEAN, CLAMPED, EXPERIMENT, DIRECTION)


class Makes(NamedTuple):
    """Training data for a predictor: inputs with a row for each make, and their targets."""

    X: Floats
    y: Floats


@dataclass(frozen=True)
class ShotLog:
    """The shots whose inputs, target and outcome are known, oldest first, without experiments.

    Attributes:
        name: What messages call the log.
        inputs: The names of the inputs.
        target: The name of the target.
        controls: The names of the further controls asked for that the log has.
        X: The inputs, a row for each shot.
        y: The target.
        settings: The further controls, a column for each, with NaN where one was not logged.
        made: Whether the shot went in, cleanly or not.
        clean: Whether it went in cleanly.
        clamped: Whether its target was out of reach.
        direction: Its direction in lower case, or "" if the log does not say.
        left_out: The number of the log's rows that each rule removed.
        notes: What was assumed in reading it.
    """

    name: str
    inputs: tuple[str, ...]
    target: str
    controls: tuple[str, ...]
    X: Floats = field(repr=False)
    y: Floats = field(repr=False)
    settings: Floats = field(repr=False)
    made: Bools = field(repr=False)
    clean: Bools = field(repr=False)
    clamped: Bools = field(repr=False)
    direction: np.typing.NDArray[np.str_] = field(repr=False)
    left_out: dict[str, int]
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.y)

    @property
    def directions(self) -> list[str]:
        """The directions in which there are clean, unclamped makes."""
        return sorted(set(self.direction[self.clean & ~self.clamped].tolist()) - {""})

    @property
    def points(self) -> Floats:
        """The inputs, the target and the further controls, side by side."""
        return np.column_stack([self.X, self.y, self.settings])

    @property
    def teaches_chance(self) -> bool:
        """Whether there are enough makes and enough misses to learn the chance of a make."""
        return ENOUGH_OF_EACH <= int(self.made.sum()) <= len(self) - ENOUGH_OF_EACH

    def facing(self, direction: str) -> "ShotLog":
        """The shots in one direction."""
        if len(self) and not (self.direction != "").any():
            raise InputError(f"{self.name} records no {DIRECTION.name}. Leave the direction out.")
        direction = direction.strip().lower()
        known = self.keep(self.direction != "", "with no direction")
        chosen = known.keep(known.direction == direction, "in another direction")
        return replace(chosen, name=f"{self.name} ({direction})")

    def facing_its_makes(self) -> "ShotLog":
        """Without shots in a direction that has no makes. Only one direction may have any."""
        if len(self.directions) > 1:
            raise InputError(
                f"{self.name} has makes in the directions {listing(self.directions)}, which need "
                f"separate fits. Choose one, as in direction={self.directions[-1]!r}."
            )
        if not self.directions:
            return self
        return self.keep(np.isin(self.direction, ["", *self.directions]), "in another direction")

    def clean_makes(self) -> "ShotLog":
        """The clean, unclamped makes. There must be some, all in one direction."""
        log = self.facing_its_makes()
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
            name: v[rows] for name, v in vars(self).items() if isinstance(v, np.ndarray)
        }
        left_out = self.left_out | {otherwise: int(np.count_nonzero(~rows))}
        return replace(self, left_out=left_out, **arrays)

    def summary(self, noun: str = "shot") -> str:
        """How many rows are in use, and how many each rule left out."""
        rules = ", ".join(f"{count:,} {rule}" for rule, count in self.left_out.items())
        rows = counted(len(self) + sum(self.left_out.values()), "row")
        used = f"{self.name}: {counted(len(self), noun)}"
        return f"{used} in {rows}; left out {rules}." if rules else f"{used}."


def fetch_makes(
    source: Source,
    direction: str | None = None,
    *,
    inputs: Sequence[str] = INPUTS,
    target: str = TARGET,
    table: str = "shots",
    columns: Sequence[str] | None = None,
) -> Makes:
    """The clean, unclamped makes of a log as `X, y`, oldest first.

    `direction` is needed if there are makes in more than one. The rest is as in `read_shots`.
    """
    log = read_shots(source, inputs=inputs, target=target, table=table, columns=columns)
    makes = (log if direction is None else log.facing(direction)).clean_makes()
    return Makes(makes.X, makes.y)


def read_shots(
    source: Source,
    *,
    inputs: Sequence[str] = INPUTS,
    target: str = TARGET,
    controls: Sequence[str] = (),
    table: str = "shots",
    columns: Sequence[str] | None = None,
) -> ShotLog:
    """Makes and misses from a SQLite log, CSV, Parquet file, workbook or frame. Never writes.

    Args:
        source: A path, or a polars or pandas frame.
        inputs: The columns that describe the situation.
        target: The column to predict.
        controls: Further columns that the bot chooses. They may be missing or partly blank.
        table: The table, in a SQLite log.
        columns: Names for all the columns in order, for a file with no header.
    """
    inputs = (inputs,) if isinstance(inputs, str) else tuple(inputs)
    needed = [Column(name, blanks=True) for name in (*inputs, target)]
    further = [Column(name, optional=True, blanks=True) for name in controls]
    rules = _rules_beside(needed + further)
    found = open_log(source, needed + further + rules, table=table, columns=columns)
    if not found.columns:
        raise InputError(
            f"{found.name} has no header. Name its columns in order with --columns, "
            f"which must include {listing([*inputs, target])}."
        )
    numbers = found.read(needed + further + rules)
    present = [column.name for column in rules if column.name in numbers.columns]
    notes = found.notes
    if not {MADE.name, CLEAN.name} & set(present):
        notes.append(f"{found.name} has no outcome column (made), so every row counts as a make.")

    def cells(column: Column) -> pl.Series:
        if column.name in present:
            return numbers[column.name]
        kind = pl.String if column.kind == "text" else pl.Boolean
        return pl.repeat(None, len(numbers), dtype=kind, eager=True)

    clean = cells(CLEAN).fill_null(cells(MADE))
    if not {MADE.name, CLEAN.name} & set(present):
        clean = clean.fill_null(True)
    kept = tuple(name for name in controls if name in numbers.columns and numbers[name].count())
    values = numbers.select(
        *(pl.lit(numbers[name]) for name in (*inputs, target, *kept))
    ).to_numpy()
    log = ShotLog(
        found.name,
        inputs,
        target,
        kept,
        X=np.array(values[:, : len(inputs)], order="C"),
        y=values[:, len(inputs)].copy(),
        settings=values[:, len(inputs) + 1 :],
        made=(cells(MADE) | clean).fill_null(False).to_numpy(),
        clean=clean.fill_null(False).to_numpy(),
        clamped=cells(CLAMPED).fill_null(False).to_numpy(),
        direction=cells(DIRECTION)
        .fill_null("")
        .str.to_lowercase()
        .str.head(40)
        .to_numpy()
        .astype(str),
        left_out={},
        notes=tuple(notes),
    )
    remaining = np.ones(len(log), dtype=bool)
    for rule, passes in {
        "from experiments": cells(EXPERIMENT).is_null().to_numpy(),
        "with a blank input or target": ~np.isnan(values[:, : len(needed)]).any(axis=1),
        "with no outcome": clean.is_not_null().to_numpy(),
    }.items():
        log = log.keep(passes[remaining], rule)
        remaining &= passes
    return log


def open_log(
    source: Source,
    wanted: Sequence[Column],
    *,
    table: str = "shots",
    columns: Sequence[str] | None = None,
) -> Table:
    """A log of any kind as a table, from which the `wanted` columns can be read."""
    if isinstance(source, str | os.PathLike):
        frame = read_sqlite(Path(source), table, wanted)
        if frame is not None:
            if columns is not None:
                raise InputError(f"{source} names its own columns. Leave --columns out.")
            return open_table(frame, wanted, label=str(source))
    return open_table(source, wanted, names=columns)


def _rules_beside(numeric: list[Column]) -> list[Column]:
    """The columns that the rules look at, less any name that the user gave to a number."""
    keys = [column.keys[0] for column in numeric]
    if len(set(keys)) < len(keys):
        names = listing(column.name for column in numeric)
        raise InputError(f"The inputs, target and controls must all differ, but they are {names}.")
    if not 2 <= len(keys) <= MAX_INPUTS + 1:
        raise InputError(f"Give from 1 to {MAX_INPUTS} inputs, not {len(keys) - 1}.")
    return [
        replace(rule, aliases=tuple(alias for alias in rule.aliases if alias not in keys))
        for rule in RULE_COLUMNS
        if rule.keys[0] not in keys
    ]
