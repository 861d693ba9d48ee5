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
    axes = _axes(np.array([playfield.LOW, playfield.HIGH]), _STEPS)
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
        "offset": True,
        "stages": stages,
        "noises": NOISES,
        "start": {"makes": MAKE_COUNTS[1], "noise": NOISES[2]},
        "truth": pack_rounded(playfield.true_height(points)),
    }
    data |= _common(axes, sample.X, terms, np.zeros(len(sample.X)))
    return render("playground.html", data=data, log_name=None, notes=[], held_names={})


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
    numeric = list(map(log.inputs.index, makes.inputs))
    bounds = usual_range(log.X[:, numeric[:2]])
    bounds += np.outer([-_MARGIN, _MARGIN], spans(bounds))
    axes = _axes(bounds, _STEPS_WITH_MISSES if model.aimer else _STEPS)
    extra = _own_positions(shots.X[:, :2], bounds)
    mapped = np.vstack([nodes_of(axes), extra])
    situations = np.tile(held[: len(log.inputs)], (len(mapped), 1))
    situations[:, numeric[:2]] = mapped
    points = situations[:, numeric]

    advice = model.recommend(model.spelled(situations), progress)
    # Names, or angles that wrap, keep the command from fitting the makes alone.
    of_makes = model if model.fits else Recommender(makes, predictor="gp", kernel=kernel)
    fit = of_makes.fits[makes.target]
    decision = (advice.decisions or of_makes.recommend(points).decisions)[makes.target]
    if fit.table:  # the advice follows the rows, but the Gaussian process's card shows its own fit
        decision = replace(decision, mean=fit.model.predict(points))
    whole = _stage(points, makes.X, makes.y[None], [_fit(fit.gate, decision)])
    with suppress(TooFewMakes):
        comparison = compare(makes.X, makes.y, ks=KS, kernel=kernel, seed=seed, progress=progress)
        whole["scores"] = list(map(rmse, comparison.errors.values()))
    counts = sorted({math.ceil(len(makes) / share) for share in _LOG_SHARES})
    early = [_early_stage(points, makes, count, kernel) for count in counts[:-1]]

    data = {
        "inputs": makes.inputs,
        "target": makes.target,
        # In the hoops game the target mostly follows the hoop's height; the offset shows the rest.
        "offset": (makes.inputs[0], makes.target) == (HOOPS.inputs[0], HOOPS.targets[0]),
        "extra": extra.tolist(),
        "heldAt": points[0, 2:].tolist(),
        "stages": [*early, whole],
        "noises": [0],
        "start": {"makes": len(makes), "noise": 0},
        "advice": _advice(model, advice, situations, shots),
        "isLimited": not model.aimer or options.get("max_sd") is not None,
    }
    is_aside = ~np.isin(makes.rows, np.delete(fit.makes.rows, fit.model.outliers_))
    notes = [f"Every make shown is in the direction {name}." for name in log.directions]
    notes += dict.fromkeys(model.notes[len(log.notes) :] + fit.notes)
    held_values = spelled(held, log.names, log.levels)
    return render(
        "playground.html",
        data=data | _common(axes, makes.X, makes.y[None], is_aside),
        log_name=Path(log.name).name,
        notes=notes,
        held_names={name: held_values[name] for name in log.levels},
    )


def _slice(log: ShotLog, given: Sequence[str]) -> tuple[ShotLog, Floats]:
    """The shots that the page shows, in numbers alone, and a row of the values that it holds.

    The inputs that it does not map are held as given, or else at a middling make's. The shots shown
    are those that have that make's names.
    """
    is_name = np.isin(log.names, list(log.levels))
    numbers = [name for name in log.names if name not in log.levels]
    inputs = tuple(name for name in numbers if name in log.inputs)
    made = log.points[log.made & ~np.isnan(log.points[:, is_name]).any(axis=1)]
    if not (0 < len(inputs) < len(numbers) and len(made)):
        raise InputError(
            "The playground needs at least one make, and numbers for an input and for a "
            "control. `playfit aim predict` can answer from this log."
        )
    unmapped = [name for name in log.inputs if name not in inputs[:2]]
    if given and not unmapped:
        raise InputError(
            f"{argument('at')} holds inputs past the two that the page maps, and there are none. "
            "Type a position into the page itself."
        )
    columns = list(map(log.names.index, unmapped))
    wanted = parse_query(given, unmapped, log.levels) if given else np.median(made[:, columns], 0)
    offsets = (made[:, columns] - wanted) / spans(made[:, columns])
    held = made[np.square(offsets).sum(axis=1).argmin()]
    if given:
        held[columns] = wanted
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


def _axes(bounds: Floats, steps: int) -> list[Floats]:
    """The map's lines along each input: multiples of 1, 2.5 or 5 times a power of ten."""
    if bounds.shape[1] == 1:
        steps = _STEPS_ALONE
    axes = []
    for low, high in bounds.T:
        power, rest = divmod(np.log10((high - low) / steps), 1)
        multiple = min((1, 2.5, 5, 10), key=lambda each: abs(np.log10(each) - rest))
        step = multiple * 10**power
        counts = range(math.floor(low / step), math.ceil(high / step) + 1)
        # Through text, so that each is the very number that a reader gets by typing it.
        axes.append(np.array([float(f"{multiple * count}e{power:.0f}") for count in counts]))
    return axes


def _own_positions(positions: Floats, bounds: Floats) -> Floats:
    """The latest distinct positions of a log, as far as they are on the map."""
    positions = positions[(positions.clip(*bounds) == positions).all(axis=1)][::-1]
    _, first = np.unique(place_numbers(positions), return_index=True)
    return np.asarray(positions[np.sort(first)[:_MOST_OWN_POSITIONS]])


def _common(axes: list[Floats], X: Floats, terms: Floats, is_aside: ArrayLike) -> Json:
    """What both kinds of page hold. `is_aside` marks the makes that the GP does not fit."""
    count = min(len(X), _MOST_MAKE_CELLS // X.shape[1])
    sample = np.arange(count) * len(X) // count
    return {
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


def _early_stage(points: Floats, makes: ShotLog, count: int, kernel: str) -> Json:
    """A stage for a log's first makes. Its scores, in `compare`'s order, are at later positions."""
    X = makes.X[:count]
    y = makes.y[:count]
    gate = Gate(GaussianProcess(kernel).fit(X, y))
    stage = _stage(points, X, y[None], [_fit(gate, gate.decide(points))])
    place = place_numbers(makes.X)
    later = np.flatnonzero(~np.isin(place, place[:count]))[:_MOST_SCORED]
    if later.size:
        queries = makes.X[later]
        predictions = [gate.model.predict(queries), *plane_and_knn(X, y, queries, KS)]
        stage["scores"] = list(map(rmse, predictions - makes.y[later]))
    return stage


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
