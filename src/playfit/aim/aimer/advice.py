"""The shot to try, and why, in the user's names."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from playfit.aim.aimer.learner import Learner
from playfit.aim.aimer.names import Names
from playfit.aim.chance.likelihood import FLUKE
from playfit.aim.chance.model import Model
from playfit.arrays import Floats

_LEAST_FOR_WINDOWS = 0.25  # below this chance, a window shows what is unknown and not the target
_SCAN = np.append(0, np.geomspace(0.004, 1, 9))  # shares of a control's range, to find its window
_WINDOW_FALL = 0.1  # a window ends where the chance has lost this share
_PLAUSIBLE = 2.0  # a shot is worth a probe if it would be good enough this many sds up
_FAR_SUPPORT = 0.5  # below this, a shot lies well outside those so far


@dataclass(frozen=True)
class Advice:
    """The shot to try.

    Attributes:
        controls: A value for each control. Always filled, since some games don't let you pass.
        make_probability: The chance that this shot will be logged as a make.
        fire: Whether to take it, for a bot that can wait: the chance is good enough, or `probe`.
        reason: Why, in words.
        option: The shot's position among the options on offer; None if none were given.
        probe: Whether `fire` is true only because of what the shot would teach.
        windows: For each control that is a number, the (low, high) that should score with the
            other controls held. It is empty if the shot is unlikely to go in.
        expected_miss: The `miss` that this shot should get, as a number or a pair. It is None
            until signed numbers have been given, and well outside the shots so far.
        miss_sd: How far from that the miss may well be, as a standard deviation.
    """

    controls: dict[str, Any]
    make_probability: float
    fire: bool
    reason: str
    option: int | None
    probe: bool = False
    windows: dict[str, tuple[float, float]] = field(default_factory=dict)
    expected_miss: float | tuple[float, ...] | None = None
    miss_sd: float | tuple[float, ...] | None = None


def advice_for(
    point: Floats,
    learner: Learner,
    names: Names,
    wanted: float,
    explorer: Model | None,
    option: int | None,
) -> Advice:
    """Explain a point that the learner chose.

    `wanted` is the least chance that is worth firing on for its own sake. `explorer` is the model
    that chose the point, if it was free to choose a probe.
    """
    model = learner.model
    spans = learner.space.spans
    # One prediction serves for the point itself, which comes first, and for its windows.
    movable = np.flatnonzero(spans)
    scans = np.multiply.outer([-_SCAN, _SCAN], np.diag(spans)[movable]).reshape(-1, len(point))
    chances, _, support, cavity = model.predict(np.vstack([point, point + scans]))
    chance = float(chances[0])
    is_far = support[0] < _FAR_SUPPORT
    purpose = _purpose(explorer, point, wanted) if explorer and chance < wanted else ""
    reasons = [_comparison(chance, wanted)]
    if purpose:
        reasons[0] += f", but worth taking {purpose}"
    elif is_far:
        reasons[0] += ", as it lies outside the shots so far"

    expected_miss = miss_sd = None
    scale = model.design.scale
    if cavity and model.design.has_numbers and not (scale.is_unsigned or is_far):
        means = (scale.centres + scale.half_widths * cavity.mean)[:, 0].tolist()
        sds = (scale.half_widths * np.sqrt(cavity.variance + cavity.noise))[:, 0].tolist()
        expected_miss, miss_sd = (row[0] if len(row) == 1 else tuple(row) for row in (means, sds))
        pairs = zip(means, sds, strict=True)
        misses = [f"{_rounded(mean, sd):g} give or take {_rounded(sd, sd):g}" for mean, sd in pairs]
        reasons.append(f"expect a miss of {', and '.join(misses)}")

    windows = {}
    if chance >= _LEAST_FOR_WINDOWS:
        for column, sides in zip(
            movable, chances[1:].reshape(2, len(_SCAN), len(movable)).T, strict=True
        ):
            name = names.all[column]
            low, high = windows[name] = _window(point[column], spans[column], sides.T, names, name)
            ends = [_rounded(end, high - low) for end in (low, high)]
            reasons.append(f"{name} should score from {ends[0]:.12g} to {ends[1]:.12g}")
    return Advice(
        controls=names.values(names.controls, point[len(names.inputs) :]),
        make_probability=chance,
        fire=chance >= wanted or bool(purpose),
        reason="; ".join(reasons),
        option=option,
        probe=bool(purpose),
        windows=windows,
        expected_miss=expected_miss,
        miss_sd=miss_sd,
    )


def _window(
    setting: float, span: float, sides: Floats, names: Names, control: str
) -> tuple[float, float]:
    """Where the chance first falls away, from a scan downwards and a scan upwards."""
    falls = 1 - np.minimum.accumulate(sides, axis=1) / sides[0, 0]
    below, above = (span * np.interp(_WINDOW_FALL, fall, _SCAN) for fall in falls)
    window = np.array([setting - below, setting + above])
    if control in names.ranges and control not in names.periods:
        window = window.clip(*names.ranges[control])
    return tuple(window.tolist())


def _purpose(model: Model, point: Floats, wanted: float) -> str:
    """What a shot is for, if it may yet prove to have the chance wanted or show where one has."""
    _, promise, support, _ = model.predict(point[None], optimism=_PLAUSIBLE)
    # Holding fire teaches nothing, so a bot that held after a change would never recover.
    if (model.is_searching or model.alarm > 1) and promise > 0.05:
        return "to find the target again, as the game may have changed"
    if promise < (wanted if model.rivals else FLUKE / 2):
        return ""
    if not (model.rivals and model.design.shots.made.any()):
        return "to find where shots go in"
    if support < _FAR_SUPPORT:
        return "to learn about shots unlike any so far"
    return "to see whether this setting is better than it looks"


def _comparison(chance: float, wanted: float) -> str:
    below = "just below" if wanted - chance < 0.01 else "below"
    relation = "at least" if chance >= wanted else below
    return f"{chance:.0%} chance of a make, {relation} the {wanted:.0%} wanted"


def _rounded(value: float, scale: float) -> float:
    """To the digit at which `scale` has its second."""
    exponent = int(f"{scale:e}".partition("e")[2])
    return round(value, 1 - exponent) + 0.0  # which turns -0 into 0
