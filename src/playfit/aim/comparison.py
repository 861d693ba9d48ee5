"""The A/B test: every predictor, scored on makes that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from playfit import metrics
from playfit.aim import checks
from playfit.aim.folds import Method, split
from playfit.aim.gate import Gate
from playfit.aim.gp.model import GaussianProcess
from playfit.aim.knn import Knn
from playfit.aim.places import place_numbers
from playfit.aim.plane import Plane
from playfit.arrays import Bools, Floats, Ints
from playfit.metrics import Interval
from playfit.progress import Progress, silent
from playfit.threads import one_thread

GP = "gp"
PLANE = "plane"
USUAL_KS = (1, 3, 5, 10)


def knn_name(k: int) -> str:
    return f"knn k={k}"


@dataclass(frozen=True)
class Comparison:
    """Held-out results, with an entry for each scored make.

    Attributes:
        errors: Predicted minus logged target, for each predictor by name.
        sd: The Gaussian process's sd of the surface.
        shot_sd: Its sd of a single shot.
        fired: Whether its gate would have fired.
        place: The make's position. Errors at one position are not independent.
        method: How the makes were held out.
        folds: How many times each predictor was fitted.
    """

    errors: dict[str, Floats] = field(repr=False)
    sd: Floats = field(repr=False)
    shot_sd: Floats = field(repr=False)
    fired: Bools = field(repr=False)
    place: Ints = field(repr=False)
    method: Method
    folds: int

    def rmse(self, name: str) -> Interval:
        """The interval is symmetric in the log, as squared errors are far from symmetric."""
        value = metrics.rmse(self.errors[name])
        factor = float(np.exp(min(self._half_width(self._influence(name)) / (value or 1), 50)))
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
        return verdict(self.difference(name, other), other)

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
            row = {"predictor": name, **interval_columns("rmse", self.rmse(name))}
            row |= interval_columns("difference", None if name == GP else self.difference(name))
            row["verdict"] = None if name == GP else self.verdict(name)
            row["rmse_fired"] = self.fired_rmse(name)
            row["share_fired"] = float(self.fired.mean())
            rows.append(row | interval_columns("coverage", self.coverage if name == GP else None))
        return pl.DataFrame(rows)

    def _influence(self, name: str) -> Floats:
        """Each make's pull on the RMSE, to first order."""
        return self.errors[name] ** 2 / (2 * metrics.rmse(self.errors[name]) or 1)

    def _half_width(self, influence: Floats) -> float:
        mean = metrics.mean_interval(influence, self.place)
        return mean.high - mean.value


def compare(
    X: ArrayLike,
    y: ArrayLike,
    *,
    method: Method = "position",
    ks: Sequence[int] = USUAL_KS,
    scale: bool = False,
    kernel: str = "rbf",
    max_sd: float | None = None,
    most_folds: int | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Comparison:
    """Score the Gaussian process, the plane and `Knn` at each of `ks`, refitting for every fold.

    Args:
        X, y: The makes, oldest first.
        method: "position" leaves out all the makes at a position together; "time" walks forward.
        scale, kernel, max_sd: As for `Knn`, `GaussianProcess` and `Gate`.
        most_folds: By default 100, and fewer on large logs.
        seed: Decides which positions share a fold, on logs too large to leave out one at a time.
    """
    inputs = checks.training_inputs(X)
    targets = checks.training_targets(y, len(inputs))
    place = place_numbers(inputs)
    folds = split(place, method, seed, most_folds)
    others = {PLANE: Plane()} | {knn_name(k): Knn(k, scale=scale) for k in ks}
    predicted: dict[str, list[Floats]] = {name: [] for name in (GP, *others)}
    decisions = []
    with one_thread():
        for done, fold in enumerate(folds):
            progress(done, len(folds))
            known, queries = (inputs[fold.train], targets[fold.train]), inputs[fold.test]
            for name, predictor in others.items():
                predicted[name].append(predictor.fit(*known).predict(queries))
            decisions.append(Gate(GaussianProcess(kernel).fit(*known), max_sd).decide(queries))
            predicted[GP].append(decisions[-1].mean)
    scored = np.concatenate([fold.test for fold in folds])
    return Comparison(
        errors={name: np.concatenate(parts) - targets[scored] for name, parts in predicted.items()},
        sd=np.concatenate([decision.sd for decision in decisions]),
        shot_sd=np.concatenate([decision.shot_sd for decision in decisions]),
        fired=np.concatenate([decision.fire for decision in decisions]),
        place=place[scored],
        method=method,
        folds=len(folds),
    )


def verdict(extra_loss: Interval, other: str) -> str:
    if extra_loss.covers(0):
        return "too close to call"
    return f"{'better' if extra_loss.value < 0 else 'worse'} than {other}"


def interval_columns(name: str, interval: Interval | None) -> dict[str, object]:
    ends = (interval.value, interval.low, interval.high) if interval else (None,) * 3
    return dict(zip((name, f"{name}_low", f"{name}_high"), ends, strict=True))
