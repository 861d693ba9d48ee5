"""Choosing the kernel and its hyperparameters by marginal likelihood, for little more than one fit.

A small sample finds the right region. Each larger sample starts from the last one's answer, needs
only a few Newton steps, and takes them on the sparse likelihood. At each size the search moves
along the kernels, from the best so far, only for as long as they improve.

The constants were chosen with `tools/grade_gp.py --tuning`.
"""

from collections.abc import Sequence
from operator import attrgetter

import numpy as np

from playfit.aim.predictors.gp.kernels import KERNELS, Hyperparameters, Kernel
from playfit.aim.predictors.gp.objective import (
    Constraints,
    Iterate,
    Objective,
    SearchSpace,
    descend,
)
from playfit.aim.predictors.gp.sparse import SparseLayout, lay_out
from playfit.aim.predictors.neighbours import spans, usual_range
from playfit.aim.predictors.places import Places, place_numbers
from playfit.arrays import Floats, Ints

EXACT_PLACES = 3_000
"""Above this many distinct inputs, no matrix of them all is formed."""

_FIRST_SAMPLE = 200
_LAST_SAMPLE = 6_000  # the most places that hyperparameters are learned from
_CROWDED_PLACES = 20_000
_CELL_SHARE = 0.03  # of the noise's variance: what the surface may change by across one cell
_GROWTH = 16  # from one sample to the next, at most
_FEW_FOR_EACH_INPUT = 60
# Pairs of a length scale, in ranges of the inputs, and a noise ratio, for the pilot's kernel.
_STARTS = [(1.5, 0.005), (0.08, 0.1), (0.6, 0.02), (0.15, 0.3), (0.2, 0.003), (1.0, 1.0)]
# A smoother kernel fits the same makes with more noise for its signal, and shorter length scales.
# On the tuning logs, the log of the noise ratio is in these proportions, and the log of each length
# scale moves 0.8 as far the other way.
_LIKE_RATIO = {"rbf": 0.74, "matern52": 0.86, "matern32": 1.0, "exponential": 1.35}
_SCALE_FOR_RATIO = -0.8
# Added to -2 log p. Too smooth a kernel is overconfident, and too rough a one only a little slow.
_HANDICAP = {"rbf": 3.0, "matern52": 1.0, "matern32": 0.0, "exponential": 0.5}
_HOPELESS = 15.0  # in -2 log p for each 200 places: a kernel so far behind seldom catches up
_PILOT = KERNELS["matern32"]
_by_value = attrgetter("value")


def pilot_fit(
    places: Places, mean: float, fixed: Constraints, last: Iterate | None = None
) -> Iterate:
    """A rough fit to a small sample, with a kernel that is never far wrong.

    `last` is an earlier pilot fit to nearly the same places, which makes a good start.
    """
    space = SearchSpace(places, fixed)
    objective = Objective(_PILOT, space, _samples(places)[0], mean)
    vectors = [space.at(*start) for start in _STARTS[:2]]
    if last is not None:
        vectors[1:] = [space.clip(last.vector)]
    return descend(_best_start(objective, vectors), _tolerance(objective.places))


def choose_kernel(pilot: Iterate, places: Places) -> tuple[Iterate, float]:
    """The best kernel's fit, from a pilot fit to the same places, and the signal's variance.

    Intervals take the hyperparameters as known. So that they still cover what they claim, the
    variance is widened by one shot's worth for each value that was learned. An input past the
    second counts four times, since among many inputs some fit the noise by chance.
    """
    ends = {_PILOT: pilot.vector}
    best = _best_kernel(pilot, ends)
    for sample in _samples(places)[1:]:
        best = _best_kernel(descend(_moved_to(sample, best), _tolerance(sample)), ends)
    space = best.objective.space
    if space.fixed.signal_sd is not None or space.fixed.noise_sd is not None:
        return best, best.variance
    scales = (space.low < space.high)[:-1].sum()
    learned = 3 + scales + 3 * max(scales - 2, 0)  # the 3 are the mean, the signal and the noise
    return best, best.variance * (1 + learned / best.objective.places.shots)


def fit_kernel(kernel: Kernel, places: Places, mean: float, fixed: Constraints) -> Iterate:
    """One kernel's fit. Up to `EXACT_PLACES`, it is at the maximum of the exact likelihood."""
    space = SearchSpace(places, fixed)
    first, *larger = _samples(places)
    objective = Objective(kernel, space, first, mean)
    vectors = [space.clip(_converted(space.at(*start), _PILOT, kernel)) for start in _STARTS]
    # Few places for each input can be "wiggly and exact" as well as "smooth and noisy".
    few = min(_FEW_FOR_EACH_INPUT * max(2, places.points.shape[1]), 450)
    if len(places) <= few:
        ends = (descend(Iterate(objective, vector), 1e-5) for vector in vectors)
        best = min(ends, key=_by_value)
    else:
        best = descend(_best_start(objective, vectors[:2]), 0.02)
    for sample in larger:
        best = descend(_moved_to(sample, best), 0.05)
    if len(places) <= EXACT_PLACES and not best.posterior.complete:
        layout = lay_out(best.hyperparameters, places, len(places) // 6, 1e-6)
        exact = best.objective._replace(layout=layout if layout.complete else None)
        best = descend(Iterate(exact, best.vector), 0.1)
    return best


def quick_layout(
    hyperparameters: Hyperparameters, places: Places, limit: int = 400
) -> SparseLayout | None:
    """Enough inducing points to learn from, or None where the exact likelihood costs no more."""
    # Hyperparameters need far fewer than predictions do.
    for_each_input = min(0.8 * len(places) ** 0.5, 100)
    inputs = max(places.points.shape[1], 2)
    most = min(int(inputs * for_each_input), limit)
    if len(places) <= max(1.5 * _FIRST_SAMPLE, 4 * most):
        return None
    return lay_out(hyperparameters, places, most, 1e-6)


def coarsened(hyperparameters: Hyperparameters, places: Places) -> tuple[Places, Ints]:
    """A huge log's places, merged where the surface cannot differ by much beside the noise.

    It also gives the new number of each old place.
    """
    if len(places) <= _CROWDED_PLACES:
        return places, np.arange(len(places))
    widths = np.geomspace(1e-9, 0.1, 100)  # in length scales
    decorrelation = 1 - hyperparameters.kernel.of_squares(widths**2)[0]
    width = widths[decorrelation <= _CELL_SHARE * hyperparameters.ratio].max(initial=widths[0])
    widest = 0.01 * spans(usual_range(places.points))  # so that the gate sees where the makes are
    cell_size = np.minimum(width * hyperparameters.length_scale, widest)
    cell = place_numbers(np.round(places.points / cell_size))
    return places.merged(cell), cell


def _tolerance(sample: Places) -> float:
    """In -2 log p, on which hyperparameters one sd from the best lose 1."""
    return max(0.05, min(len(sample) / 400, 1))


def _best_start(objective: Objective, vectors: Sequence[Floats]) -> Iterate:
    return min((Iterate(objective, vector) for vector in vectors), key=_by_value)


def _moved_to(sample: Places, last: Iterate) -> Iterate:
    """The same hyperparameters, on a larger sample."""
    layout = quick_layout(last.hyperparameters, sample)
    return Iterate(last.objective._replace(places=sample, layout=layout), last.vector)


def _best_kernel(best: Iterate, ends: dict[Kernel, Floats]) -> Iterate:
    """Try smoother kernels while they do better, or else rougher ones.

    `ends` keeps where each kernel's search last ended, as a start for it on the next sample.
    """
    _, space, sample, *_ = best.objective
    order = list(KERNELS.values())
    at = order.index(best.objective.kernel)
    for kernels in order[:at][::-1], order[at + 1 :]:
        for kernel in kernels:
            leader = best.objective.kernel
            vectors = [space.clip(_converted(best.vector, leader, kernel))]
            if kernel in ends:
                vectors.append(ends[kernel])
            start = _best_start(best.objective._replace(kernel=kernel), vectors)
            to_beat = best.value + _HANDICAP[leader.name] - _HANDICAP[kernel.name]
            if start.value > to_beat + _HOPELESS * max(len(sample) / _FIRST_SAMPLE, 1):
                break
            end = descend(start, _tolerance(sample))
            ends[kernel] = end.vector
            if not end.value < to_beat:
                break
            best = end
        if best.objective.kernel is not order[at]:
            break
    return best


def _converted(vector: Floats, old: Kernel, new: Kernel) -> Floats:
    """The hyperparameters at which another kernel gives about the same fit."""
    shift = vector[-1] * (_LIKE_RATIO[new.name] / _LIKE_RATIO[old.name] - 1)
    return np.append(vector[:-1] + _SCALE_FOR_RATIO * shift, vector[-1] + shift)


def _samples(places: Places) -> list[Places]:
    """Ever larger random samples, ending with all the places unless there are too many."""
    first = np.clip(_FEW_FOR_EACH_INPUT * places.points.shape[1], _FIRST_SAMPLE, 300)
    if len(places) <= 1.5 * first:
        return [places]
    last = min(len(places), _LAST_SAMPLE)
    sizes = [first, last] if last <= _GROWTH * first else [first, last // 5, last]
    order = np.random.default_rng(0).permutation(len(places))
    return [places.take(np.sort(order[:size])) for size in sizes]
