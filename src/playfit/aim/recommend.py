"""What to fire, and whether to: the one answer of `aim predict`, `aim table` and the playground.

A log with misses is answered by an `Aimer` that has observed it, so the answer is the one that a
bot gets from `advise(explore=False)`. A log of makes alone is answered by a Gaussian process for
each target, and a shot is fired only where every gate fires.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from playfit import aim  # which imports the Aimer only if it is used
from playfit.aim.log.shots import ShotLog
from playfit.aim.makes import TargetFit, set_aside_note
from playfit.aim.predictors.base import query_inputs
from playfit.aim.predictors.faults import logging_faults
from playfit.aim.predictors.gate import Decision
from playfit.aim.predictors.gp.model import AUTO
from playfit.arrays import Bools, Floats, batches
from playfit.errors import InputError, argument, counted, listing
from playfit.notebook import Tabular
from playfit.progress import Progress, silent

_FEWEST_TO_SCREEN = 10  # makes; among fewer, a bot that is still exploring looks like a fault


@dataclass(frozen=True)
class Recommendation(Tabular):
    """An entry for each query.

    Attributes:
        settings: What to fire at, by name: the targets, then any further controls.
        fire: Whether to.
        reasons: Why.
        chance: That the shot is logged as a make; None if it was chosen from the makes alone.
        decisions: What the makes alone say of each target, with the sds. It is empty if there are
            no makes, or the log has names or angles that wrap.
    """

    settings: dict[str, NDArray[Any]]
    fire: Bools
    reasons: list[str]
    chance: Floats | None
    decisions: dict[str, Decision]

    def __repr__(self) -> str:
        return f"Recommendation(fire at {self.fire.sum():,} of {counted(len(self.fire), 'spot')})"

    def to_frame(self) -> pl.DataFrame:
        columns: list[tuple[str, Any]] = list(self.settings.items())
        for target, decision in self.decisions.items():
            prefix = f"{target}_" if len(self.decisions) > 1 else ""
            columns += [(f"{prefix}sd", decision.sd), (f"{prefix}shot_sd", decision.shot_sd)]
        chance = [] if self.chance is None else [("make_probability", self.chance)]
        return frame_of([*columns, ("fire", self.fire), *chance, ("reason", self.reasons)])


class Recommender:
    """A log in one direction, fitted.

    Args:
        predictor: "chance" is the Aimer's model, and "gp" the Gaussian process on the makes alone.
            By default it is "chance" if the log has a miss.
        kernel: As for `GaussianProcess`.
        keep_outliers: Whether to fit every make, setting none aside.
        max_sd: Hold fire where the first target's sd is above this.
        min_probability, seed: As for `Aimer`.

    Attributes:
        aimer: What answers, or None if the makes alone are used.
        fits: Each target's fit to the makes alone, in the order in which they are predicted.
        levels: The names that each input or control can take, if it is not a number.
        notes: What was read, fitted and set aside.
    """

    def __init__(
        self,
        log: ShotLog,
        *,
        predictor: str | None = None,
        kernel: str = AUTO,
        keep_outliers: bool = False,
        max_sd: float | None = None,
        min_probability: float = 0.5,
        seed: int = 0,
    ) -> None:
        if not isinstance(log, ShotLog):
            raise InputError(f"Give a log that read_shots has read, not {log!r:.60}.")
        self.notes = list(log.notes)
        self._max_sd = max_sd
        self.aimer = None
        self.levels: dict[str, Sequence[str]] = dict(log.levels)
        if _uses_aimer(log, predictor):
            # An Aimer's own log holds the settings that it asked for, and no sensor's readings.
            if not (keep_outliers or log.options or log.levels):
                log = self._without_logging_faults(log)
            self.aimer = aimer = _observe(log, min_probability=min_probability, seed=seed)
            # Its ranges may list names that no shot has had yet.
            self.levels |= {name: one for name, one in aimer.ranges.items() if name in log.levels}
            self.notes += [note for note in aimer.notes if note not in {*log.notes, log.summary()}]
            self.notes.append(
                f"The Aimer picks the likeliest shot, from {counted(aimer.makes, 'make')} in "
                f"{counted(aimer.shots, 'shot')}."
            )
        self.log = log
        self.fits: dict[str, TargetFit] = {}
        if self.aimer is None or _has_makes_to_fit(log):
            may_be_tuned = not (self.aimer or predictor) and kernel == AUTO
            self._fit_makes(kernel, keep_outliers, may_be_tuned=may_be_tuned)
        elif max_sd is not None:
            raise InputError(
                f"{argument('max_sd')} needs a log that has makes, and has no names or angles that "
                f"wrap. Use {argument('min_probability')} instead."
            )

    def __repr__(self) -> str:
        return f"<Recommender {listing(self.log.inputs)} -> {listing(self.log.targets)}>"

    def recommend(self, queries: Any, progress: Progress = silent) -> Recommendation:
        """The answer for each row of inputs. Inputs that are names need a frame, or dicts."""
        log = self.log
        decisions = {}
        if log.inputs and not log.levels:
            queries = query_inputs(queries, len(log.inputs), log.inputs)
            decisions = self._decide(queries)
        if self.aimer is None:
            return _from_makes(decisions)
        if isinstance(queries, Mapping):  # whose rows cannot be sliced
            queries = pl.DataFrame(queries)
        advice = []
        for rows in batches(len(queries), 1, 500):
            progress(rows.start, len(queries))
            advice += self.aimer.likeliest(queries[rows])
        controls = log.names[len(log.inputs) :]
        settings = {name: np.array([one.controls[name] for one in advice]) for name in controls}
        fire = np.array([one.fire for one in advice], dtype=bool)
        reasons = [one.reason for one in advice]
        if self._max_sd is not None:
            is_sure = decisions[log.target].sd <= self._max_sd
            fire &= is_sure
            reasons = np.where(is_sure, reasons, decisions[log.target].reasons).tolist()
        chance = np.array([one.make_probability for one in advice])
        return Recommendation(settings, fire, reasons, chance, decisions)

    def chances(self, situations: Floats, settings: Floats) -> Floats:
        """The Aimer's chance for each row of `settings`, which may have any leading axes.

        `situations` are broadcast against them. A name is given as its position in `levels`.
        """
        assert self.aimer is not None
        *shape, _ = settings.shape
        situations = np.broadcast_to(situations, (*shape, len(self.log.inputs)))
        shots = np.concatenate([situations, settings], axis=-1).reshape(-1, len(self.log.names))
        return self.aimer.make_probabilities(self.spelled(shots)).reshape(shape)

    def spelled(self, points: Floats) -> dict[str, NDArray[Any]]:
        """Rows of the inputs, and perhaps the controls, as columns with their names spelled out."""
        return spelled(points.T, self.log.names, self.levels)

    def numbered(self, settings: Mapping[str, NDArray[Any]]) -> Floats:
        """A `Recommendation`'s settings as rows, with each name as its position in `levels`."""
        columns = [
            list(map(self.levels[name].index, values)) if name in self.levels else values
            for name, values in settings.items()
        ]
        return np.array(columns, dtype=float).T

    def _without_logging_faults(self, log: ShotLog) -> ShotLog:
        """The Aimer would believe a make that was logged at 0 rpm, and fire there."""
        is_fault = np.zeros(len(log), dtype=bool)
        for target in log.Y.T:
            makes = log.made & ~np.isnan(target)
            if makes.sum() >= _FEWEST_TO_SCREEN:
                is_fault[makes] |= logging_faults(log.X[makes], target[makes])
        if is_fault.any():
            self.notes.append(set_aside_note(log, np.flatnonzero(is_fault)))
        return log.keep(~is_fault, "far from the rest")

    def _fit_makes(self, kernel: str, keep_outliers: bool, *, may_be_tuned: bool) -> None:
        log = self.log
        fits = []
        for target in log.targets:
            max_sd = self._max_sd if target == log.target else None
            makes = log.for_target(target).clean_makes()
            fits.append(TargetFit(makes, kernel, keep_outliers, max_sd))
        # A target that the inputs hardly explain was chosen freely, and the others follow from it.
        for fit in sorted(fits, key=lambda fit: fit.signal_to_noise):
            fit.refine(list(self.fits), may_be_tuned=may_be_tuned)
            if self.aimer is None:
                self.notes += [note for note in fit.notes if note not in self.notes]
            self.fits[fit.makes.target] = fit

    def _decide(self, points: Floats) -> dict[str, Decision]:
        """What the makes alone say of each target, in the log's order."""
        known = dict(zip(self.log.inputs, points.T, strict=True))
        decisions = {}
        for target, fit in self.fits.items():
            decisions[target] = fit.decide(np.column_stack([known[name] for name in fit.sources]))
            known[target] = decisions[target].mean
        return {target: decisions[target] for target in self.log.targets if target in decisions}


def spelled(
    columns: Iterable[Floats], names: Sequence[str], levels: Mapping[str, Sequence[str]]
) -> dict[str, NDArray[Any]]:
    """Columns under their names, with each position in `levels` turned into what it stands for."""
    return {
        name: np.take(levels[name], column.round().astype(int)) if name in levels else column
        for name, column in zip(names, columns, strict=False)
    }


def frame_of(columns: list[tuple[str, Any]]) -> pl.DataFrame:
    """A result's columns, some of which have the log's own names."""
    names = [name for name, _ in columns]
    taken = {name for name in names if names.count(name) > 1}
    if taken:
        raise InputError(f"The result has its own column {listing(taken)}. Rename the log's.")
    return pl.DataFrame(dict(columns))


def _from_makes(decisions: dict[str, Decision]) -> Recommendation:
    """Fire where every gate does. The reason is that of the first to hold, or else of the first."""
    fires = np.array([decision.fire for decision in decisions.values()])
    reasons = []
    for row, target in enumerate(np.take(list(decisions), fires.argmin(axis=0))):
        prefix = f"{target}: " if len(decisions) > 1 else ""
        reasons.append(prefix + decisions[target].reasons[row])
    settings = {target: decision.mean for target, decision in decisions.items()}
    return Recommendation(settings, np.asarray(fires.all(axis=0)), reasons, None, decisions)


def _uses_aimer(log: ShotLog, predictor: str | None) -> bool:
    if predictor not in {None, "gp", "chance"}:
        raise InputError(f"The predictor must be 'gp' or 'chance', not {predictor!r}.")
    if predictor == "chance" and not log.needs_aimer:
        raise InputError(
            f"The chance of a make is learned from misses too, and {log.name} has none. "
            f"Leave {argument('predictor')} out."
        )
    return log.needs_aimer and predictor != "gp"


def _has_makes_to_fit(log: ShotLog) -> bool:
    """Whether a Gaussian process can give every target an sd."""
    makes = log.Y[log.clean & ~log.clamped]
    has_every_target = (~np.isnan(makes)).any(axis=0).all()
    is_plain = log.inputs and not (log.levels or log.options.get("periods"))
    return bool(has_every_target and is_plain and len(log.directions) < 2)


def _observe(log: ShotLog, **options: Any) -> "aim.Aimer":
    """An Aimer like the one that wrote the log, if one did."""
    controls = log.names[len(log.inputs) :]
    for option in ("ranges", "periods"):
        remembered = log.options.get(option, {})
        options[option] = {name: remembered[name] for name in log.names if name in remembered}
    aimer = aim.Aimer(None, log.inputs, controls, **options)
    aimer.observe_log(log)
    return aimer
