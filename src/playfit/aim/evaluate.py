"""Scoring the predictors, and the chance of a make, on shots that their fits have not seen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from playfit import aim, metrics
from playfit.aim.log.shots import UNSCORED, ShotLog
from playfit.aim.predictors.base import training_inputs, training_targets
from playfit.aim.predictors.gate import Gate
from playfit.aim.predictors.gp.model import AUTO, GaussianProcess
from playfit.aim.predictors.knn import Knn
from playfit.aim.predictors.places import burst_numbers, place_numbers
from playfit.aim.predictors.plane import Plane
from playfit.arrays import Bools, Floats, Ints
from playfit.errors import InputError, argument, counted
from playfit.metrics import UNKNOWN, CalibrationBin, Interval
from playfit.notebook import Tabular
from playfit.progress import Progress, silent
from playfit.threads import one_thread

Method = Literal["position", "time"]

GP = "gp"
PLANE = "plane"
USUAL_KS = (1, 3, 5, 10)
CHANCE_EDGES = (0.0, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1.0)
MOST_SCORED = 5_000
_LEAST_PLACES = 3
_LEAST_START = 5
# The most folds for logs of up to so many places. Each fold costs a fit.
_FOLDS = {100: 100, 450: 20, 1_000: 10, math.inf: 5}


class TooFewMakes(InputError):
    """The log is too small to hold any of it out."""


class Fold(NamedTuple):
    """The rows to fit on, and the rows to predict."""

    train: Ints
    test: Ints


def leave_out_positions(position: Ints, most: int, seed: int) -> list[Fold]:
    """At most `most` folds. The shots at a position stay together, so that repeats do not leak."""
    count = position.max() + 1
    if count < _LEAST_PLACES:
        raise TooFewMakes(
            f"The makes are at {counted(count, 'position')}. Leaving one out at a time needs "
            f"{_LEAST_PLACES}. Log more, or give {argument('method', 'time')}."
        )
    group = (np.random.default_rng(seed).permutation(count) % most)[position]
    enough = math.ceil(MOST_SCORED * most / count)  # folds, after which more would not be scored
    tested = (group == at for at in range(min(count, most, enough)))
    return _sampled([Fold(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in tested])


def walk_forward(shots: int, most: int) -> list[Fold]:
    """After the first fifth, each of `most` stretches is predicted from all the shots before it."""
    start = max(_LEAST_START, shots // 5)
    if shots < start + 2:
        raise TooFewMakes(f"Walking forward needs {start + 2} makes, not {shots}. Log more.")
    stretches = np.array_split(np.arange(start, shots), min(most, shots - start))
    return _sampled([Fold(np.arange(test[0]), test) for test in stretches])


def _sampled(folds: list[Fold]) -> list[Fold]:
    """The same folds, which score an even sample of at most `MOST_SCORED` shots."""
    share = min(MOST_SCORED / sum(len(test) for _, test in folds), 1)
    sampled = []
    for train, test in folds:
        count = max(1, int(share * len(test)))
        sampled.append(Fold(train, test[np.arange(count) * len(test) // count]))
    return sampled


@dataclass(frozen=True)
class Comparison(Tabular):
    """Held-out results, with an entry for each scored make.

    Attributes:
        errors: Predicted minus logged target, for each predictor by name.
        sd: The Gaussian process's sd of the surface.
        shot_sd: Its sd of a single shot.
        fired: Whether its gate would have fired.
        place: The make's position. Errors at one position are not independent.
        method: How the makes were held out.
        folds: How many times each predictor was fitted.
        outliers: The positions of the makes that most of the Gaussian process's fits set aside.
            They are scored like any other.
    """

    errors: dict[str, Floats]
    sd: Floats
    shot_sd: Floats
    fired: Bools
    place: Ints
    method: Method
    folds: int
    outliers: tuple[int, ...] = ()

    def __repr__(self) -> str:
        scores = ", ".join(f"{name} {self.rmse(name).value:.3g}" for name in self.ranking[:3])
        return f"Comparison({counted(len(self.sd), 'unseen make')}; RMSE {scores})"

    def rmse(self, name: str) -> Interval:
        """The interval is symmetric in the log, as squared errors are far from symmetric."""
        value = metrics.rmse(self.errors[name])
        relative_width = self._half_width(self._influence(name)) / (value or 1)
        factor = math.exp(min(relative_width, 50))
        return Interval(value, value / factor, value * factor)

    @property
    def ranking(self) -> list[str]:
        """The predictors' names, least RMSE first."""
        return sorted(self.errors, key=lambda name: metrics.rmse(self.errors[name]))

    def difference(self, name: str, other: str = GP) -> Interval:
        """The RMSE of `name` minus that of `other`, paired over the same makes."""
        value = metrics.rmse(self.errors[name]) - metrics.rmse(self.errors[other])
        half = self._half_width(self._influence(name) - self._influence(other))
        return Interval(value, value - half, value + half)

    def verdict(self, name: str, other: str = GP) -> str:
        """Whether `name` is better than `other`, worse, or too close to call."""
        return _verdict(self.difference(name, other), other)

    @property
    def coverage(self) -> Interval:
        """The share of makes inside the Gaussian process's 95% intervals for a shot."""
        share = metrics.coverage(self.errors[GP], self.shot_sd)
        return metrics.wilson(share * len(self.sd), len(self.sd))

    def gated_rmse(self, name: str) -> Floats:
        """Entry i is the RMSE over the i + 1 makes at which the Gaussian process was surest."""
        squares = self.errors[name][np.argsort(self.sd, kind="stable")] ** 2
        return np.sqrt(np.cumsum(squares) / np.arange(1, len(squares) + 1))

    def fired_rmse(self, name: str) -> float | None:
        """The RMSE over the makes at which the gate fired, if there are any."""
        return metrics.rmse(self.errors[name][self.fired]) if self.fired.any() else None

    def to_frame(self) -> pl.DataFrame:
        """A row for each predictor, best first. Differences are from the Gaussian process."""
        rows = []
        for name in self.ranking:
            is_gp = name == GP
            rows.append(
                {
                    "predictor": name,
                    **self.rmse(name).columns("rmse"),
                    **(UNKNOWN if is_gp else self.difference(name)).columns("difference"),
                    "verdict": None if is_gp else self.verdict(name),
                    "rmse_fired": self.fired_rmse(name),
                    "share_fired": float(self.fired.mean()),
                    **(self.coverage if is_gp else UNKNOWN).columns("coverage"),
                }
            )
        return pl.DataFrame(rows)

    def _influence(self, name: str) -> Floats:
        """Each make's part in the RMSE, to first order: the delta method."""
        return self.errors[name] ** 2 / (2 * metrics.rmse(self.errors[name]) or 1)

    def _half_width(self, influence: Floats) -> float:
        mean = metrics.mean_interval(influence, self.place)
        return mean.high - mean.value


@one_thread()
def compare(
    X: ArrayLike,
    y: ArrayLike,
    *,
    method: Method = "position",
    ks: Sequence[int] = USUAL_KS,
    scale: bool = False,
    kernel: str = AUTO,
    max_sd: float | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Comparison:
    """Score the Gaussian process, the plane and `Knn` at each of `ks`, refitting for every fold.

    Args:
        X, y: The makes, oldest first.
        method: "position" leaves out all the makes at a position together; "time" walks forward.
        scale, kernel, max_sd: As for `Knn`, `GaussianProcess` and `Gate`.
        seed: Decides which positions share a fold, on logs too large to leave out one at a time.
    """
    inputs = training_inputs(X)
    targets = training_targets(y, len(inputs))
    position = burst_numbers(inputs)
    places = place_numbers(inputs).max() + 1
    most = next(folds for limit, folds in _FOLDS.items() if places <= limit)
    if method == "position":
        folds = leave_out_positions(position, most, seed)
    elif method == "time":
        folds = walk_forward(len(inputs), most)
    else:
        raise InputError(f"The method must be 'position' or 'time', not {method!r}.")
    predicted = []
    decisions = []
    votes = np.zeros(len(targets))  # the fits that set each make aside, less those that kept it
    for done, (train, test) in enumerate(folds):
        progress(done, len(folds))
        model = GaussianProcess(kernel).fit(inputs[train], targets[train])
        decision = Gate(model, max_sd).decide(inputs[test])
        decisions.append(decision)
        votes[train] -= 1
        votes[train[model.outliers_]] += 2
        others = plane_and_knn(inputs[train], targets[train], inputs[test], ks, scale=scale)
        predicted.append(np.vstack([decision.mean, others]))
    scored = np.concatenate([fold.test for fold in folds])
    names = GP, PLANE, *map("knn k={}".format, ks)
    return Comparison(
        errors=dict(zip(names, np.hstack(predicted) - targets[scored], strict=True)),
        sd=np.concatenate([decision.sd for decision in decisions]),
        shot_sd=np.concatenate([decision.shot_sd for decision in decisions]),
        fired=np.concatenate([decision.fire for decision in decisions]),
        place=position[scored],
        method=method,
        folds=len(folds),
        outliers=tuple(np.flatnonzero(votes > 0).tolist()),
    )


def plane_and_knn(
    X: Floats, y: Floats, queries: Floats, ks: Sequence[int], *, scale: bool = False
) -> Floats:
    """A row of the plane's predictions, and then a row of `Knn`'s for each K."""
    nearest = Knn(scale=scale).fit(X, y).predict_each(queries, ks)
    return np.vstack([Plane().fit(X, y).predict(queries), nearest])


def _verdict(extra_loss: Interval, other: str) -> str:
    if extra_loss.covers(0):
        return "too close to call"
    return f"{'better' if extra_loss.value < 0 else 'worse'} than {other}"


@dataclass(frozen=True)
class ChanceGrades(Tabular):
    """An entry for each scored shot.

    Attributes:
        chance: Its predicted chance, from earlier shots only.
        base_rate: The make rate of those earlier shots: the prediction to beat.
        made: Whether it went in.
        place: Its position. Shots at one position are not independent.
    """

    chance: Floats
    base_rate: Floats
    made: Bools
    place: Ints

    def __repr__(self) -> str:
        return (
            f"ChanceGrades({counted(len(self.made), 'unseen shot')}; log loss "
            f"{self.log_loss.value:.3f}, base rate's {self.base_log_loss:.3f})"
        )

    @property
    def log_loss(self) -> Interval:
        return metrics.mean_interval(metrics.log_losses(self.chance, self.made), self.place)

    @property
    def base_log_loss(self) -> float:
        return float(metrics.log_losses(self.base_rate, self.made).mean())

    @property
    def difference(self) -> Interval:
        """Log loss minus the base rate's, paired over the same shots."""
        ours = metrics.log_losses(self.chance, self.made)
        theirs = metrics.log_losses(self.base_rate, self.made)
        return metrics.paired(ours, theirs, self.place)

    @property
    def verdict(self) -> str:
        return _verdict(self.difference, "the base rate")

    def to_frame(self) -> pl.DataFrame:
        """One row, to go under those of `Comparison.to_frame`."""
        row = {
            "predictor": "chance",
            "verdict": self.verdict,
            "base_log_loss": self.base_log_loss,
            **self.log_loss.columns("log_loss"),
            **self.difference.columns("log_loss_difference"),
            **metrics.wilson(self.made.sum(), len(self.made)).columns("make_rate"),
            "predicted_make_rate": float(self.chance.mean()),
        }
        return pl.DataFrame([row])

    def calibration(self) -> list[CalibrationBin]:
        """How often shots went in, by the chance that they were given: see `CHANCE_EDGES`."""
        return metrics.calibration_table(self.chance, self.made, CHANCE_EDGES)


def grade_chance(log: ShotLog, *, seed: int = 0, progress: Progress = silent) -> ChanceGrades:
    """Grade the chance of a make on a log, predicting each stretch from the shots before it."""
    log = log.keep(log.scored, UNSCORED)
    folds = walk_forward(len(log), 10 if len(log) <= 2_000 else 4)
    chances = []
    base_rates = []
    for done, (train, test) in enumerate(folds):
        progress(done, len(folds))
        made = log.made[train]
        model = aim.MakeProbability(seed=seed, allow_blanks=True)
        model.fit(log.points[train], made, miss=log.miss[train])
        chances += model.predict_proba(log.points[test])[:, 1].tolist()
        base_rates += [(made.sum() + 1) / (len(made) + 2)] * len(test)
    scored = np.concatenate([fold.test for fold in folds])
    place = place_numbers(log.X)[scored]
    return ChanceGrades(np.array(chances), np.array(base_rates), log.made[scored], place)
