"""Grading `MakeProbability` on a log, walking forward in time."""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import polars as pl

from playfit import metrics
from playfit.aim.comparison import interval_columns, verdict
from playfit.aim.folds import walk_forward
from playfit.aim.log import ShotLog
from playfit.aim.make_probability import MakeProbability
from playfit.aim.places import place_numbers
from playfit.arrays import Bools, Floats, Ints
from playfit.metrics import Interval
from playfit.progress import Progress, silent

_BAND_EDGES = (0.0, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1.0)


@dataclass(frozen=True)
class MakeRate:
    """Attributes:
    name: Which shots these are.
    shots: How many there are.
    rate: The share that went in, with Wilson's interval.
    predicted: The mean chance that they were given, if any.
    """

    name: str
    shots: int
    rate: Interval
    predicted: float | None = None


@dataclass(frozen=True)
class ChanceGrades:
    """An entry for each scored shot.

    Attributes:
        chance: Its predicted chance, from earlier shots only.
        base_rate: The make rate of those earlier shots: the prediction to beat.
        made: Whether it went in.
        place: Its position. Shots at one position are not independent.
    """

    chance: Floats = field(repr=False)
    base_rate: Floats = field(repr=False)
    made: Bools = field(repr=False)
    place: Ints = field(repr=False)

    @property
    def log_loss(self) -> Interval:
        return metrics.mean_interval(metrics.log_losses(self.chance, self.made), self.place)

    @property
    def base_log_loss(self) -> float:
        return float(metrics.log_losses(self.base_rate, self.made).mean())

    @property
    def difference(self) -> Interval:
        """Log loss minus the base rate's, paired over the same shots."""
        ours, theirs = (metrics.log_losses(p, self.made) for p in (self.chance, self.base_rate))
        return metrics.paired(ours, theirs, self.place)

    @property
    def verdict(self) -> str:
        return verdict(self.difference, "the base rate")

    def to_frame(self) -> pl.DataFrame:
        """One row, to go under those of `Comparison.to_frame`."""
        row = {"predictor": "chance", "verdict": self.verdict, "base_log_loss": self.base_log_loss}
        row |= interval_columns("log_loss", self.log_loss)
        row |= interval_columns("log_loss_difference", self.difference)
        row |= interval_columns("make_rate", _make_rate("scored", self.made).rate)
        return pl.DataFrame([row | {"predicted_make_rate": float(self.chance.mean())}])

    def calibration(self) -> list[MakeRate]:
        """How often shots went in, by the chance that they were given."""
        return [
            _make_rate(
                f"given {low:.0%} to {high:.0%}", self.made[rows], float(self.chance[rows].mean())
            )
            for low, high in pairwise(_BAND_EDGES)
            if (rows := (low < self.chance) & (self.chance <= high)).any()
        ]


def grade_chance(log: ShotLog, *, seed: int = 0, progress: Progress = silent) -> ChanceGrades:
    folds = walk_forward(len(log), 10 if len(log) <= 2_000 else 4, seed)
    points, chances, base_rates = log.points, [], []
    for done, fold in enumerate(folds):
        progress(done, len(folds))
        made = log.made[fold.train]
        model = MakeProbability(seed=seed, allow_blanks=True).fit(points[fold.train], made)
        chances.append(model.predict_proba(points[fold.test])[:, 1])
        base_rates.append(np.full(len(fold.test), (made.sum() + 1) / (len(made) + 2)))
    scored = np.concatenate([fold.test for fold in folds])
    place = place_numbers(log.X)[scored]
    return ChanceGrades(
        np.concatenate(chances), np.concatenate(base_rates), log.made[scored], place
    )


def make_rates(log: ShotLog) -> list[MakeRate]:
    """The make rate of the whole log and of each half, which shows whether the bot improved."""
    half = len(log) // 2
    parts = {"all": log.made, "first half": log.made[:half], "second half": log.made[half:]}
    return [_make_rate(name, made) for name, made in parts.items() if len(made)]


def _make_rate(name: str, made: Bools, predicted: float | None = None) -> MakeRate:
    return MakeRate(name, len(made), metrics.wilson(int(made.sum()), len(made)), predicted)
