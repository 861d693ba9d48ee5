"""A lookup table that a robot can interpolate, in place of the model.

The model is first worked out on a fine grid, called the lattice. The table keeps only some of the
lattice's lines: along each input, it goes from one line to the farthest that a straight segment can
reach within the error allowed. Several inputs' errors add up, so the allowance is tightened until
the whole table passes. A tuned table keeps all its own rows, and an input of names all its names.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from playfit.aim.branches import Branches
from playfit.aim.grids import RegularGrid, nodes_of
from playfit.aim.java import java_class
from playfit.aim.log.shots import ShotLog
from playfit.aim.predictors.neighbours import spans, usual_range, varies
from playfit.aim.recommend import Recommender, frame_of, spelled
from playfit.arrays import Bools, Floats
from playfit.errors import InputError, argument, counted, listing
from playfit.notebook import Tabular
from playfit.threads import one_thread

# The lattice's lines along each input, by the number of inputs. The Aimer's answers cost more.
_LINES = {1: 1_001, 2: 101, 3: 26, 4: 11}
_AIMER_LINES = {1: 126, 2: 31, 3: 13, 4: 7}
_MOST_NODES = 100_000
_PROBES = 4_000
# Of the error allowed, in each attempt. The rest is for rounding, and for what lies between lines.
_SHARES = 0.95 * 0.85 ** np.arange(18)
# An error of a quarter of the noise adds 3% to a shot's sd, at worst.
_OF_NOISE = 0.25
_OF_RANGE = (0.002, 0.01)
_OF_CONTROL = 0.005  # for the Aimer: a loose start, which the chance lost then tightens
_OF_NAME = 0.1  # in positions among the names, so that a table never blurs two
_OVER_LATTICE = 1.5  # times the whole lattice's own error, so that some lines can be left out
_MOST_CHANCE_LOST = 0.005
# Of the error allowed, how far rounding may move a setting. Tuned values keep their digits.
_ROUNDING = 0.02
_TUNED_ROUNDING = 1e-6


@dataclass(frozen=True)
class LookupTable(Tabular):
    """A row for each node of a grid, with the last input changing fastest.

    Between rows, interpolate the numbers linearly, and fire only if all the rows around say so.
    Those rows then have the same names.

    Attributes:
        axes: Each input's values, by name.
        settings: Each target's and control's values, with an axis for each input.
        fire: Whether to fire at each node.
        chance: That each node's shot is logged as a make; None for a log of makes alone.
        errors: How far interpolating each numeric setting may stray from the model.
        notes: What was read, fitted and set aside.
    """

    axes: dict[str, NDArray[Any]]
    settings: dict[str, NDArray[Any]]
    fire: Bools
    chance: Floats | None
    errors: dict[str, float]
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return f"<LookupTable: {self.summary()}>"

    def summary(self) -> str:
        """How large the table is, and how closely it follows the model."""
        size = f"The table has {counted(self.fire.size, 'row')}."
        errors = " and ".join(f"{name} within {error:g}" for name, error in self.errors.items())
        return f"{size} Interpolated, it keeps {errors} of the model." if errors else size

    def to_frame(self) -> pl.DataFrame:
        inputs = zip(self.axes, np.meshgrid(*self.axes.values(), indexing="ij"), strict=True)
        chance = [] if self.chance is None else [("make_probability", self.chance)]
        columns = [*inputs, *self.settings.items(), ("fire", self.fire), *chance]
        return frame_of([(name, values.ravel()) for name, values in columns])

    def to_java(self, name: str = "ShotTable") -> str:
        """A class with a static method for each setting, such as `getRpm`, and `shouldFire`.

        `name` may include a package, as in `frc.robot.ShotTable`.
        """
        return java_class(self, name)


@one_thread()
def lookup_table(
    log: ShotLog,
    *,
    max_error: Mapping[str, float] | None = None,
    ranges: Mapping[str, tuple[float, float]] | None = None,
    **options: Any,
) -> LookupTable:
    """A small grid whose linear interpolation stays close to the model of a log.

    Args:
        max_error: How close, by target. By default it is a quarter of the noise of a shot, kept
            between 0.2% and 1% of the target's range.
        ranges: The (low, high) to cover, by input. By default, that of the makes.
        options: Those of `Recommender`.
    """
    model = Recommender(log, **options)
    max_error = max_error or {}
    surface = _Surface(model, _lattice(model, ranges or {}))
    allowed = _allowed_errors(model, surface, max_error)
    # Unless the user says how close is close enough, a tuned table's rows all stay as they are.
    tuned = [fit.table for name, fit in model.fits.items() if fit.table and name not in max_error]
    errors = np.array(list(allowed.values()))
    for share in _SHARES:
        kept = [surface.lines(at, share * errors, tuned) for at in range(len(log.inputs))]
        axes = list(map(np.take, surface.lattice, kept))
        nodes = np.ix_(*kept)
        values = _rounded(surface.values[nodes], errors * (_TUNED_ROUNDING if tuned else _ROUNDING))
        reached, chance_lost = surface.grade(RegularGrid(axes, values))
        if (reached <= errors).all() and chance_lost <= _MOST_CHANCE_LOST:
            break
    notes = list(model.notes)
    if chance_lost > _MOST_CHANCE_LOST:
        notes.append(f"The table's chance of a make is {chance_lost:.1%} below the model's.")
    if not surface.fire.any():
        notes.append(f"The table holds fire everywhere: {surface.middle_reason}.")
    return LookupTable(
        axes=spelled(axes, log.inputs, model.levels),
        settings=spelled(np.moveaxis(values, -1, 0), surface.names, model.levels),
        fire=surface.fire[nodes],
        chance=None if surface.chance is None else surface.chance[nodes].round(3),
        errors={name: error for name, error in allowed.items() if name not in model.levels},
        notes=tuple(notes),
    )


class _Surface:
    """The model on the lattice. A name is given as its position in the model's `levels`.

    Attributes:
        names: Those of the settings.
        values: The settings, along the last axis.
        fire: Whether to fire at each node.
        chance: That of each node's shot, if the Aimer answers.
        middle_reason: Why it fires or holds at the middle node.
    """

    def __init__(self, model: Recommender, lattice: list[Floats]) -> None:
        self._model = model
        self.lattice = lattice
        self._probes = nodes = nodes_of(lattice)  # where a table is checked
        count = len(nodes)
        if model.aimer is None:
            low, high = nodes[[0, -1]]
            between = np.random.default_rng(0).uniform(low, high, (_PROBES, len(low)))
            self._probes = np.vstack([nodes, between, model.log.X[:_PROBES].clip(low, high)])
        answer = model.recommend(model.spelled(self._probes))
        self.names = list(answer.settings)
        self.middle_reason = answer.reasons[count // 2]
        self._answers = model.numbered(answer.settings)
        shape = list(map(len, lattice))
        self.values = self._answers[:count].reshape(*shape, -1)
        self.fire = answer.fire[:count].reshape(shape)
        self.chance = None
        if model.aimer is not None:
            nodes = nodes.reshape(*shape, -1)
            branches = Branches(model)
            self.values = branches.follow(nodes, self.values)
            self._answers = self.values.reshape(count, -1)
            self.chance = model.chances(nodes, self.values)
            self.fire &= self.chance >= model.aimer.min_probability
            self.fire &= branches.is_unbroken(nodes, self.values)

    def lines(self, at: int, allowed: Floats, tuned: list[RegularGrid]) -> list[int]:
        """The lines to keep along one input."""
        axis = self.lattice[at]
        is_required = np.isin(axis, [line for table in tuned for line in table.axes[at]])
        is_required |= self._model.log.inputs[at] in self._model.levels
        is_required[-1] = True
        # Keep a line on each side of a change between fire and hold. With several inputs that edge
        # may curve and so cross every line, and then only every `step`th is kept.
        step = max(len(axis) // 10, 1) if len(_numeric_inputs(self._model)) > 1 else 1
        before_change = np.diff(self.fire, axis=at).nonzero()[at] // step * step
        is_required.put([before_change, before_change + step], True, mode="clip")
        in_allowances = self.values.swapaxes(0, at) / allowed
        return _farthest_lines(axis, in_allowances.reshape(len(axis), -1), is_required)

    def grade(self, table: RegularGrid) -> tuple[Floats, float]:
        """Each setting's worst error, and the mean chance lost where the model fires."""
        settings = table.interpolate(self._probes)
        errors = abs(settings - self._answers).max(axis=0)
        if self.chance is None or not self.fire.any():
            return errors, 0.0
        lost = self.chance.ravel() - self._model.chances(self._probes, settings)
        return errors, lost[self.fire.ravel()].mean()


def _farthest_lines(axis: Floats, values: Floats, is_required: Bools) -> list[int]:
    """Lines whose segments stay within 1 of `values` in every column, and skip no required line."""
    kept = [0]
    while kept[-1] < len(axis) - 1:
        start = kept[-1]
        later = slice(start + 1, start + 2 + is_required[start + 1 :].argmax())
        run = (axis[later] - axis[start])[:, None]
        slopes = (values[later] - values[start]) / run
        least = np.maximum.accumulate(slopes - 1 / run)
        most = np.minimum.accumulate(slopes + 1 / run)
        is_reached = ((least <= slopes) & (slopes <= most)).all(axis=1)
        kept.append(start + 1 + is_reached.nonzero()[0][-1])
    return kept


def _lattice(model: Recommender, ranges: Mapping[str, tuple[float, float]]) -> list[Floats]:
    """Evenly spaced lines on round numbers, and those of any tuned table."""
    log = model.log
    if len(log.inputs) not in _LINES:
        raise InputError(
            f"A table takes 1 to {max(_LINES)} inputs, not {len(log.inputs)}. "
            "`playfit aim predict` takes any number."
        )
    numeric = _numeric_inputs(model)
    _check_names("ranges", ranges, numeric)
    bounds = _usual_bounds(model)
    lattice = []
    for at, name in enumerate(log.inputs):
        if name not in numeric:
            lattice.append(np.arange(len(model.levels[name]), dtype=float))
            continue
        low, high = ranges.get(name, bounds[:, at])
        if not -1e50 < low < high < 1e50:
            raise InputError(
                f"{name} would run from {low:g} to {high:g}. Leave it out of the inputs, or give "
                "it a range from a lower number to a higher."
            )
        count = (_AIMER_LINES if model.aimer else _LINES)[len(numeric)]
        even = _rounded(np.linspace(low, high, count)[1:-1], (high - low) / count / 2)
        own = [line for each in model.fits.values() if each.table for line in each.table.axes[at]]
        lattice.append(np.unique(np.clip([low, *even, *own, high], low, high)))
    if math.prod(map(len, lattice)) > _MOST_NODES:
        raise InputError(f"There are too many names in {listing(log.levels)} for one table.")
    return lattice


def _usual_bounds(model: Recommender) -> Floats:
    """Each input's range: that of a tuned table, or else of the makes, or else of all the shots."""
    fit = model.fits.get(model.log.target)
    if fit and fit.table:
        return nodes_of(fit.table.axes)[[0, -1]]
    if fit and varies(fit.makes.X).all():
        return usual_range(fit.model.places_.points)
    return usual_range(model.log.X)


def _numeric_inputs(model: Recommender) -> list[str]:
    return [name for name in model.log.inputs if name not in model.levels]


def _allowed_errors(
    model: Recommender, surface: _Surface, given: Mapping[str, float]
) -> dict[str, float]:
    """For each setting, the error given, or else a default that the lattice is fine enough for."""
    _check_names("max_error", given, [name for name in surface.names if name not in model.levels])
    if not all(0 < error < np.inf for error in given.values()):
        raise InputError(f"{argument('max_error')} needs a number above 0.")
    of_lattice, _ = surface.grade(RegularGrid(surface.lattice, surface.values))
    allowed = {}
    for name, error in zip(surface.names, of_lattice, strict=True):
        if name in model.levels:
            usual: Any = _OF_NAME
        elif model.aimer:
            usual = _OF_CONTROL * spans(np.array(model.aimer.ranges[name]))
        else:
            process = model.fits[name].model
            low, high = np.multiply(_OF_RANGE, spans(process.places_.means))
            usual = np.clip(_OF_NOISE * process.noise_sd_, low, high)
        least = float(f"{_OVER_LATTICE * error:.2g}")
        allowed[name] = given.get(name, max(float(f"{usual:.1g}"), least))
        if allowed[name] < least:
            raise InputError(
                f"No table is that close to the model. Try {argument('max_error', {name: least})}."
            )
    return allowed


def _check_names(keyword: str, given: Mapping[str, Any], names: Sequence[str]) -> None:
    unknown = [name for name in given if name not in names]
    if unknown:
        raise InputError(
            f"{argument(keyword)} cannot be given for {listing(unknown)}. "
            f"It takes {listing(names)}."
        )


def _rounded(values: Floats, steps: Floats | float) -> Floats:
    """To the fewest decimals that keep each within its step. The last axis may have several."""

    def round_one(value: float, step: float) -> float:
        decimals = -math.floor(math.log10(step or 1))
        return round(value, decimals) + 0.0  # adding 0 turns -0.0 into 0.0

    return np.asarray(np.vectorize(round_one)(values, steps), dtype=np.float64)
