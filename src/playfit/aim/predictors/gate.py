"""Holding fire where the Gaussian process is guessing.

The gate fires where the surface's sd is within a limit, and where that sd can be trusted. It is not
trusted in three cases.

- Far from the makes, since a flat fit is sure even of what it has never seen.
- At a jump, since the process takes the surface to be equally smooth everywhere. A jump shows as
  unevenness: the sd of the nearest makes and the fitted value about their own plane.
- Anywhere, if the fit is far less sure than a `RobustTrend` says that it should be. Bad rows have
  then been taken for noise. The limit grows with the noise, so it would not notice.

A burst of shots is one piece of evidence however long it is, so the rules look at stations: the
bursts, or else the makes, merged on a fine grid.

The constants were chosen with `tools/grade_gate.py`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from playfit.aim.predictors.neighbours import Neighbours, spans, usual_range
from playfit.aim.predictors.places import Places, burst_numbers, place_numbers
from playfit.aim.predictors.trend import RobustTrend
from playfit.arrays import Bools, Floats, Ints, batches, row_dots
from playfit.errors import InputError, counted
from playfit.notebook import Tabular

if TYPE_CHECKING:
    import polars as pl

    from playfit.aim.predictors.gp.model import GaussianProcess

# In shares of an input's range.
_MARGIN = 0.25
_STATION_WIDTH = 0.01
_SMALL_GAP = 0.05

_PROBES = 150
_LIMIT_OVER_PROBES = 1.15

# A jump is more uneven than each of these.
_JUMP_OVER_USUAL = 4.0  # times the median unevenness
_JUMP_OVER_BEND = 0.3  # times the nearest makes' range, less its largest step; a bend gives less
_JUMP_OVER_SPREAD = 0.1  # times the targets' spread
# Among fewer stations, a wrong one is near all the others, and so would pass for what is usual.
_FEWEST_TO_SHOW_USUAL = 10
_JUMP_OVER_SIZE = 0.03  # times a middling target, in place of the usual
# They are far apart, too, so their plane may curve if they have this many coordinates to fix it by.
_FEWEST_TO_CURVE = 6

# A fit is wrecked if a shot's usual sd is more than each of these.
_WRECK_OVER_SCATTER = 4.0  # times the scatter about the robust trend
_WRECK_OVER_SPREAD = 0.3  # times the targets' spread
_WRECK_OVER_SIZE = 0.07  # times a middling target, as a table that is mostly flat has no spread
_WRECKED = "the makes disagree widely; look for typos, zeros, a change of unit or two separate arcs"


@dataclass(frozen=True)
class Decision(Tabular):
    """The gate's answer, with an entry for each query.

    Attributes:
        fire: Whether to fire.
        mean: The target to fire at.
        sd: The standard deviation of the surface: how well the target is known.
        shot_sd: That of a single shot, which more data cannot bring below the noise.
        reasons: Why it fires or holds.
        trusted: Whether it is near the makes, away from any jump and soundly fitted, whatever
            its sd.
    """

    fire: Bools
    mean: Floats
    sd: Floats
    shot_sd: Floats
    reasons: list[str]
    trusted: Bools

    def __repr__(self) -> str:
        return f"Decision(fire at {self.fire.sum():,} of {counted(len(self.fire), 'spot')})"

    def to_frame(self) -> "pl.DataFrame":
        import polars as pl

        return pl.DataFrame(vars(self)).drop("trusted").rename({"reasons": "reason"})


class Gate:
    """Fires where the surface's sd is at most `max_sd`, near the makes and away from any jump.

    `max_sd` is in the target's units. By default it is the noise of a single shot or, if that is
    more, what the sd reaches between neighbouring makes. It follows the model as that learns.
    """

    def __init__(self, model: "GaussianProcess", max_sd: float | None = None) -> None:
        if not hasattr(model, "noise_sd_"):
            raise InputError(f"The gate needs a fitted GaussianProcess, not {model!r}.")
        if max_sd is not None and not max_sd >= 0:
            raise InputError(f"max_sd must be 0 or more, not {max_sd}.")
        self.model = model
        self._max_sd = max_sd
        self._last_survey = _Survey(model)

    def __repr__(self) -> str:
        return f"Gate({self.model!r}, max_sd={self.max_sd:.3g})"

    @property
    def max_sd(self) -> float:
        """The threshold in use."""
        return self._survey.usual_sd if self._max_sd is None else self._max_sd

    def fires(self, X: ArrayLike) -> Bools:
        """Whether to fire at each query."""
        return self.decide(X).fire

    def decide(self, X: ArrayLike, *, names: Sequence[str] | None = None) -> Decision:
        """`fires`, with the numbers and the reasons. `names` are the inputs' names."""
        queries = self.model.queries(X)
        names = names or list(getattr(self.model, "feature_names_in_", []))
        limit = self.max_sd
        mean, sd = self.model.predict(queries, True)
        objections = self._survey.objections(queries, mean, names)
        trusted = np.array([not objection for objection in objections], dtype=bool)
        pairs = zip(objections, sd.tolist(), strict=True)
        reasons = [objection or _sd_reason(one_sd, limit) for objection, one_sd in pairs]
        shot_sd = np.hypot(sd, self.model.noise_sd_)
        return Decision(trusted & (sd <= limit), mean, sd, shot_sd, reasons, trusted)

    @property
    def _survey(self) -> "_Survey":
        if self._last_survey.places is not self.model.places_:
            self._last_survey = _Survey(self.model)
        return self._last_survey


def _sd_reason(sd: float, limit: float) -> str:
    verdict = "within" if sd <= limit else "above"
    return f"sd {float(f'{sd:.3g}'):g} is {verdict} the limit of {float(f'{limit:.3g}'):g}"


class _Survey:
    """Where a model's makes are, and what is usual among them. Distances are in inputs' ranges.

    Attributes:
        places: Those of the model when it was surveyed.
        usual_sd: The default limit: what the sd reaches among the makes, or else the noise.
    """

    def __init__(self, model: "GaussianProcess") -> None:
        self.places = places = model.places_
        self._low = low = places.points.min(axis=0)
        self._high = high = places.points.max(axis=0)
        self._unit = unit = spans(usual_range(places.points))
        # Where the outermost make was set aside, it may have been the only one past a jump.
        aside = model.X_train_[model.outliers_]
        self._least = low - unit * np.where((aside < low).any(axis=0), 1e-9, _MARGIN)
        self._most = high + unit * np.where((aside > high).any(axis=0), 1e-9, _MARGIN)

        stations = _stations(model, _STATION_WIDTH * unit)
        self._stations = Neighbours(stations.points / unit)
        self._targets = stations.means
        self._neighbours = 2 * len(unit) + 2
        probes, self._reach = _probes(self._stations)
        fitted, sd = model.predict(probes * unit, True)
        trend = RobustTrend(model.X_train_, model.y_train_)
        self._is_wrecked, self.usual_sd = _judge_fit(model, trend, sd)

        are_few = len(stations) < _FEWEST_TO_SHOW_USUAL
        self._may_curve = are_few and stations.points.size >= _FEWEST_TO_CURVE
        near = self._stations.nearest(probes, self._neighbours).which
        usual = np.median(self._unevenness(probes, fitted, near))
        least_jump = max(_JUMP_OVER_USUAL * usual, model.noise_sd_)
        if are_few:
            noise_of_repeats = np.sqrt(stations.scatter.sum() / places.shots)
            by_size = max(_JUMP_OVER_SIZE * trend.typical_size, noise_of_repeats)
            least_jump = min(least_jump, by_size)
        self._least_jump = max(least_jump, _JUMP_OVER_SPREAD * trend.spread)

    def objections(self, queries: Floats, fitted: Floats, names: Sequence[str]) -> list[str]:
        """For each query, why its sd cannot be trusted, or "" if it can."""
        if self._is_wrecked:
            return [_WRECKED] * len(queries)
        scaled = queries / self._unit
        distances, near = self._stations.nearest(scaled, self._neighbours)
        unevenness = self._unevenness(scaled, fitted, near)
        is_outside = (queries < self._least) | (queries > self._most)
        is_remote = distances[:, 0] > self._reach
        found = [""] * len(queries)
        is_doubtful = is_outside.any(axis=1) | is_remote | (unevenness > self._least_jump)
        for at in is_doubtful.nonzero()[0]:
            targets = np.sort(self._targets[near[at]])
            steps = np.diff(targets)
            if is_outside[at].any():
                column = is_outside[at].argmax()
                name = names[column] if names else f"input {column + 1}"
                span = f"{self._low[column]:g} to {self._high[column]:g}"
                found[at] = f"{name} is far outside the makes' {span}"
            elif is_remote[at]:
                found[at] = "no make is near"
            elif unevenness[at] > _JUMP_OVER_BEND * (steps.sum() - steps.max(initial=0)):
                span = f"{targets[0]:.4g} to {targets[-1]:.4g}"
                found[at] = f"the nearest makes disagree ({span}), as at a jump"
        return found

    def _unevenness(self, scaled: Floats, fitted: Floats, near: Ints) -> Floats:
        """The sd about their own plane of each query's fitted value and its nearest stations."""
        count = near.shape[1]
        terms = len(self._unit) + self._may_curve
        ridge = 1e-12 * np.eye(terms)  # so that stations in a line have a plane
        squares = np.empty(len(scaled))
        for rows in batches(len(scaled), count * terms):
            # All is measured from the query, whose own row is then all zeros.
            offsets = self._stations.points[near[rows]] - scaled[rows, None]
            bowl = [row_dots(offsets, offsets)] if self._may_curve else []
            columns = np.dstack([offsets, *bowl, self._targets[near[rows]] - fitted[rows, None]])
            centred = columns - columns.sum(axis=1, keepdims=True) / (count + 1)
            moments = centred.transpose(0, 2, 1) @ columns
            with_height = moments[:, :-1, -1:]
            slopes = np.linalg.solve(moments[:, :-1, :-1] + ridge, with_height)
            squares[rows] = moments[:, -1, -1] - (slopes * with_height).sum(axis=(1, 2))
        return np.sqrt(abs(squares) / max(count - terms, 1))


def _judge_fit(model: "GaussianProcess", trend: RobustTrend, sd: Floats) -> tuple[bool, float]:
    """Whether the fit is wrecked, and the default limit. `sd` is the fit's among the makes."""
    most_sd = max(
        _WRECK_OVER_SCATTER * trend.scatter,
        _WRECK_OVER_SPREAD * trend.spread,
        _WRECK_OVER_SIZE * trend.typical_size,
    )
    small_sample = 1 + 4 / model.places_.shots  # a fit to a few makes is unsure even of a line
    ceiling = most_sd * small_sample or np.inf  # targets that are all 0 set none
    if np.hypot(np.median(sd), model.noise_sd_) > ceiling:
        return True, most_sd
    # Bad rows can also make the fit swing between makes, and that must not raise the limit.
    among_makes = min(_LIMIT_OVER_PROBES * sd.max(), 1.5 * ceiling)
    return False, max(model.noise_sd_, float(among_makes))


def _stations(model: "GaussianProcess", widths: Floats) -> Places:
    """The makes that were fitted, merged into bursts and then into the cells of a grid."""
    inputs = np.delete(model.X_train_, model.outliers_, axis=0)
    targets = np.delete(model.y_train_, model.outliers_)
    bursts = Places.of_shots(inputs, targets).merged(burst_numbers(inputs))
    return bursts.merged(place_numbers(bursts.points // widths))


def _probes(stations: Neighbours) -> tuple[Floats, float]:
    """Random points among the stations, and how far from a station the gate may fire.

    Unusually wide gaps get no probe, so that a stray make does not raise the limit.
    """
    random = np.random.default_rng(0)
    starts, ends = random.choice(stations.points, (2, _PROBES))
    spacings = stations.nearest(starts, 5).distances  # to itself, and to four neighbours
    reach = max(_MARGIN, np.quantile(spacings[:, -1], 0.75))
    points = np.vstack([starts[0], starts + random.random((_PROBES, 1)) * (ends - starts)])
    gaps = stations.nearest(points, 1).distances[:, 0]
    to_nearest_other = spacings[:, :2].max(axis=1)
    return points[gaps <= max(_SMALL_GAP, 1.5 * np.median(to_nearest_other))], float(reach)
