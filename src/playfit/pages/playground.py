"""The predictor playground, on the simulated playfield or on a user's log.

The page computes no advice. It holds each predictor's answer at every setting that it offers, for
the nodes of a grid and for the log's own positions, and shows no position but those. Simulated
targets are `signal + noise * wobble`. KNN and the plane are linear in the targets, so their
surfaces for those two terms give every level of noise exactly; the Gaussian process is fitted
again at each. A real log has one term, and no added noise.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from playfit.aim.evaluate import TooFewMakes, compare, plane_and_knn
from playfit.aim.grids import nodes_of
from playfit.aim.log.layout import HOOPS
from playfit.aim.log.queries import parse_query
from playfit.aim.log.shots import BLANK, ShotLog
from playfit.aim.practice import playfield
from playfit.aim.predictors.gate import Decision, Gate
from playfit.aim.predictors.gp.model import GaussianProcess
from playfit.aim.predictors.neighbours import spans, usual_range
from playfit.aim.predictors.places import gather, place_numbers
from playfit.aim.recommend import Recommendation, Recommender, spelled
from playfit.arrays import Floats
from playfit.errors import InputError, argument
from playfit.metrics import rmse
from playfit.pages.html import Json, pack, pack_rounded, render
from playfit.progress import Progress, silent
from playfit.threads import one_thread

# The sliders' stops.
KS = range(1, 11)
MAKE_COUNTS = (15, 40, 100, 250)
NOISES = (0.0, 2.0, 5.0, 10.0, 20.0)
_LOG_SHARES = (8, 4, 2, 1)  # an eighth of a log's makes, a quarter, a half and all

# These keep a page under about 2 MB, and quick to write. Steps are along one input, roughly.
_STEPS = 55
_STEPS_WITH_MISSES = 36
_STEPS_ALONE = 400
_CURVE_STEPS = 61
_MOST_MAKE_CELLS = 40_000
_MOST_MISSED = 1_000
_MOST_SCORED = 2_000
_MOST_OWN_POSITIONS = 2_000

_MARGIN = 0.3  # of each input's range, so that the page shows where the gate starts to hold


@one_thread()
def synthetic_playground(*, kernel: str = "auto", seed: int = 0) -> str:
    """The page for simulated makes, whose true surface is known."""
    sample = playfield.simulate_makes(MAKE_COUNTS[-1], seed)
    axes = _axes(playfield.LOW, playfield.HIGH, _STEPS)
    points = nodes_of(axes)
    terms = np.array([sample.truth, sample.wobble])
    stages = []
    for count in MAKE_COUNTS:
        X = sample.X[:count]
        gates = [Gate(GaussianProcess(kernel).fit(X, sample.targets(sd)[:count])) for sd in NOISES]
        fits = [_fit(gate, gate.decide(points)) for gate in gates]
        stages.append(_stage(points, X, terms[:, :count], fits))
    data = {
        "inputs": HOOPS.inputs,
        "target": HOOPS.targets[0],
        "stages": stages,
        "noises": NOISES,
        "start": {"makes": MAKE_COUNTS[1], "noise": NOISES[2]},
        "truth": pack_rounded(playfield.true_height(points)),
    }
    return _page(axes, sample.X, terms, np.zeros(len(sample.X)), data, log_name=None, notes=[])


@one_thread()
def log_playground(
    log: ShotLog,
    *,
    at: Sequence[str] = (),
    kernel: str = "auto",
    seed: int = 0,
    progress: Progress = silent,
    **options: Any,
) -> str:
    """The page for a log in one direction. `at` has `name=value` for each input that is not mapped.

    The further options are those of `Recommender`.
    """
    model = Recommender(log, kernel=kernel, seed=seed, **options)
    shots, held = _slice(log, at)
    makes = shots.clean_makes()
    target = makes.target
    numeric = list(map(log.inputs.index, makes.inputs))
    low, high = usual_range(log.X[:, numeric[:2]])
    margin = _MARGIN * spans(np.array([low, high]))
    axes = _axes(low - margin, high + margin, _STEPS_WITH_MISSES if model.aimer else _STEPS)
    extra = _own_positions(shots.X[:, :2], low - margin, high + margin)
    mapped = np.vstack([nodes_of(axes), extra])
    situations = np.tile(held[: len(log.inputs)], (len(mapped), 1))
    situations[:, numeric[:2]] = mapped
    points = situations[:, numeric]

    advice = model.recommend(model.spelled(situations), progress)
    fits = model.fits
    decisions = advice.decisions
    if not fits:  # names, or angles that wrap, keep the command from fitting the makes alone
        alone = Recommender(makes, predictor="gp", kernel=kernel)
        fits = alone.fits
        decisions = alone.recommend(points).decisions
    fit = fits[target]
    decision = decisions[target]
    if fit.table:  # the advice follows the rows, but the Gaussian process's card shows its own fit
        decision = replace(decision, mean=fit.model.predict(points))

    X = makes.X
    y = makes.y
    *early, whole = sorted({math.ceil(len(X) / share) for share in _LOG_SHARES})
    stages = []
    for count in early:
        gate = Gate(GaussianProcess(kernel).fit(X[:count], y[:count]))
        stage = _stage(points, X[:count], y[None, :count], [_fit(gate, gate.decide(points))])
        stages.append(stage | {"scores": _scores_on_later(X, y, gate.model)})
    stages.append(_stage(points, X, y[None], [_fit(fit.gate, decision)]))
    with suppress(TooFewMakes):
        errors = compare(X, y, ks=KS, kernel=kernel, seed=seed, progress=progress).errors
        stages[-1]["scores"] = list(map(rmse, errors.values()))

    data = {
        "inputs": makes.inputs,
        "target": target,
        "extra": extra.tolist(),
        "heldAt": points[0, 2:].tolist(),
        "heldNames": [[name, spelled(held, log.names, log.levels)[name]] for name in log.levels],
        "stages": stages,
        "noises": [0],
        "start": {"makes": whole, "noise": 0},
        "advice": _advice(model, advice, situations, shots),
        "isLimited": not model.aimer or options.get("max_sd") is not None,
    }
    is_aside = ~np.isin(makes.rows, np.delete(fit.makes.rows, fit.model.outliers_))
    notes = [f"Every make shown is in the direction {name}." for name in log.directions]
    notes += dict.fromkeys(model.notes[len(log.notes) :] + fit.notes)
    return _page(axes, X, y[None], is_aside, data, log_name=Path(log.name).name, notes=notes)


def _slice(log: ShotLog, given: Sequence[str]) -> tuple[ShotLog, Floats]:
    """The shots that the page shows, in numbers alone, and a row of the values that it holds.

    The inputs that it does not map are held as given, or else at a middling make's. The shots shown
    are those that have that make's names.
    """
    numbers = [name for name in log.names if name not in log.levels]
    inputs = tuple(name for name in numbers if name in log.inputs)
    if not 0 < len(inputs) < len(numbers) or not log.made.any():
        raise InputError(
            "The playground draws makes, so it needs one, with a number for an input and for a "
            "control. `playfit aim predict` can answer from this log."
        )
    unmapped = [name for name in log.inputs if name not in inputs[:2]]
    if given and not unmapped:
        raise InputError(
            f"{argument('at')} holds inputs past the two that the page maps, and there are none. "
            "Type a position into the page itself."
        )
    columns = list(map(log.names.index, unmapped))
    made = log.points[log.made]
    wanted = parse_query(given, unmapped, log.levels) if given else np.median(made[:, columns], 0)
    offsets = (made[:, columns] - wanted) / spans(made[:, columns])
    held = made[np.square(offsets).sum(axis=1).argmin()]
    if given:
        held[columns] = wanted
    is_name = np.isin(log.names, list(log.levels))
    target = numbers[len(inputs)]
    shots = replace(
        log,
        inputs=inputs,
        targets=(target,),
        controls=(),
        points=log.points[:, ~is_name][:, : len(inputs) + 1],
        levels={},
    )
    shots = shots.keep((log.points == held)[:, is_name].all(axis=1), "with other names")
    return shots.keep(~np.isnan(shots.y), BLANK), held


def _axes(lows: Floats, highs: Floats, steps: int) -> list[Floats]:
    """The map's lines along each input: multiples of 1, 2.5 or 5 times a power of ten."""
    axes = []
    for low, high in zip(lows, highs, strict=True):
        power, rest = divmod(np.log10((high - low) / (steps if len(lows) > 1 else _STEPS_ALONE)), 1)
        multiple = min((1, 2.5, 5, 10), key=lambda each: abs(np.log10(each) - rest))
        step = multiple * 10**power
        counts = range(math.floor(low / step), math.ceil(high / step) + 1)
        # Through text, so that each is the very number that a reader gets by typing it.
        axes.append(np.array([float(f"{multiple * count}e{power:.0f}") for count in counts]))
    return axes


def _own_positions(positions: Floats, low: Floats, high: Floats) -> Floats:
    """The latest distinct positions of a log, as far as they are on the map."""
    positions = positions[(positions.clip(low, high) == positions).all(axis=1)][::-1]
    _, first = np.unique(place_numbers(positions), return_index=True)
    return np.asarray(positions[np.sort(first)[:_MOST_OWN_POSITIONS]])


def _page(
    axes: list[Floats], X: Floats, terms: Floats, is_aside: ArrayLike, data: Json, **context: Any
) -> str:
    """`is_aside` marks the makes that the Gaussian process does not fit."""
    count = min(len(X), _MOST_MAKE_CELLS // X.shape[1])
    sample = np.arange(count) * len(X) // count
    data |= {
        # In the hoops game the target mostly follows the hoop's height; the offset shows the rest.
        "offset": (data["inputs"][0], data["target"]) == (HOOPS.inputs[0], HOOPS.targets[0]),
        "ks": list(KS),
        "axes": [axis.tolist() for axis in axes],
        "middle": np.median(X[:, :2], axis=0).tolist(),
        "makes": {
            "inputs": [pack(column, np.float64) for column in X[sample].T],
            "terms": [pack(term, np.float64) for term in terms[:, sample]],
            "aside": pack(np.take(is_aside, sample), np.uint8),
            "share": count / len(X),
        },
    }
    return render("playground.html", data=data, **context)


def _stage(points: Floats, X: Floats, terms: Floats, fits: list[Json]) -> Json:
    """The surfaces after some makes: for each term, the plane's and then KNN's for each K."""
    linear = [list(map(pack_rounded, plane_and_knn(X, term, points, KS))) for term in terms]
    return {"makes": len(X), "linear": linear, "gp": fits}


def _fit(gate: Gate, decision: Decision) -> Json:
    return {
        "mean": pack_rounded(decision.mean),
        "sd": pack_rounded(decision.sd),
        "fire": pack(decision.fire, np.uint8),
        "trusted": pack(decision.trusted, np.uint8),
        "maxSd": gate.max_sd,
        "noiseSd": gate.model.noise_sd_,
    }


def _scores_on_later(X: Floats, y: Floats, model: GaussianProcess) -> list[float]:
    """Each RMSE, in `compare`'s order, at positions that came after those that `model` knows."""
    place = place_numbers(X)
    later = np.flatnonzero(~np.isin(place, place[: len(model.y_train_)]))[:_MOST_SCORED]
    if not later.size:
        return []
    others = plane_and_knn(model.X_train_, model.y_train_, X[later], KS)
    return [rmse(predicted - y[later]) for predicted in (model.predict(X[later]), *others)]


def _advice(model: Recommender, advice: Recommendation, situations: Floats, shots: ShotLog) -> Json:
    """What `aim predict` answers, and where it would fire if `--max-sd` were no bar."""
    reasons, reason = np.unique(advice.reasons, return_inverse=True)
    settings = model.numbered(advice.settings)
    best = [
        {"name": name, "values": pack(values, np.float64), "names": model.levels.get(name)}
        for name, values in zip(advice.settings, settings.T, strict=True)
    ]
    data = {
        "fire": pack(advice.fire, np.uint8),
        "reasons": reasons.tolist(),
        "reason": pack(reason, np.uint16),
        "best": best,
    }
    if model.aimer is None or advice.chance is None:
        first, *others = advice.decisions.values()
        passes = np.all([first.trusted, *(other.fire for other in others)], axis=0)
        return data | {"fireWhateverSd": pack(passes, np.uint8), "chance": None}
    # The chance at each position, as the best shot's target alone changes.
    low, high = usual_range(shots.y)
    targets = np.linspace(low, high, _CURVE_STEPS)
    varied = np.tile(settings, (_CURVE_STEPS, 1, 1))
    varied[..., list(advice.settings).index(shots.target)] = targets[:, None]
    tried = gather(shots.X[:, :2], shots.made.astype(float))
    return data | {
        "chance": pack(advice.chance, np.float64),
        "wanted": model.aimer.min_probability,
        "targets": targets.tolist(),
        "curves": pack_rounded(model.chances(situations, varied).T, np.uint8),
        "neverMade": tried.points[tried.means == 0][-_MOST_MISSED:].tolist(),
    }
