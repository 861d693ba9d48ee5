"""Choosing the kernel and its settings by marginal likelihood."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from heapq import nsmallest
from operator import attrgetter

import numpy as np

from playfit.aim.gp.kernels import Kernel
from playfit.aim.gp.newton import minimise
from playfit.aim.gp.objective import Fixed, Space, Trial
from playfit.aim.gp.settings import Settings
from playfit.aim.places import Places, spans
from playfit.arrays import Floats

EXACT_PLACES = 3_000
"""Above this many distinct inputs, the likelihood and the posterior are approximated."""

_SPARSE_PLACES = 60
_BLOCK_PLACES = 250
_COSTLY_PLACES = 1_800
_LARGE_BLOCKS = 64
# Pairs of a length scale, in spreads of the inputs, and a noise ratio; the likeliest first.
_STARTS = [(0.5, 0.03), (0.15, 0.3), (2.0, 0.003), (0.05, 0.1), (0.2, 0.003), (1.0, 1.0)]
_by_value = attrgetter("value")


def learn(kernels: Sequence[Kernel], places: Places, fixed: Fixed) -> Settings:
    """The best settings for places whose means are residuals from the baseline."""
    if not places.scatter.any() and fixed.noise_sd is None:
        # Repeats that all agree exactly are copies. As evidence they would prove there is no noise.
        places = replace(places, counts=np.ones(len(places)))
    space = Space(places, fixed)
    if len(kernels) == 1 and fixed.signal_sd and (space.low == space.high).all():
        return Settings(kernels[0], space.unit, fixed.signal_sd**2, float(np.exp(space.low[-1])))
    return min((_best(kernel, space, places) for kernel in kernels), key=_by_value).settings


def without_evidence(kernel: Kernel, places: Places, fixed: Fixed) -> Settings:
    """Nominal settings for targets that never vary, whose likelihood has no maximum."""
    space = Space(places, fixed)
    ratio = float(np.exp(space.at(1.0, 0.1)[-1]))
    nominal = float(spans(places.means)) / float(places.counts.sum())
    signal = fixed.signal_sd or (fixed.noise_sd or 0) / ratio**0.5 or nominal
    return Settings(kernel, space.unit, signal**2, ratio)


def _best(kernel: Kernel, space: Space, places: Places) -> Trial:
    if len(places) <= 1.8 * _BLOCK_PLACES:
        # With few places for each input, the likelihood has several peaks.
        if len(places) <= _SPARSE_PLACES * max(2, places.points.shape[1]):
            return _search(kernel, space, [places], tries=len(_STARTS), tolerance=1e-5)
        return _search(kernel, space, [places], tries=1, tolerance=2e-3)
    # A sample finds the right region cheaply; the whole log then needs only a few steps.
    sample = _blocks(places, space, [len(places), _BLOCK_PLACES])
    start = _search(kernel, space, sample, tries=1, tolerance=0.1).vector

    def descend(blocks: list[Places], start: Floats, tolerance: float) -> Trial:
        evaluate = partial(Trial, kernel, space, blocks)
        return minimise(evaluate, evaluate(start), space.low, space.high, tolerance)

    if len(places) > EXACT_PLACES:
        # As in the log itself, there are four times as many regions of a quarter the size.
        levels = np.log2(_LARGE_BLOCKS / np.arange(1, _LARGE_BLOCKS + 1)) // 2
        sizes = np.minimum(_BLOCK_PLACES * 4 ** levels.astype(int), len(places))
        return descend(_blocks(places, space, [len(places), *sizes]), start, 0.03)
    if len(places) > _COSTLY_PLACES:
        # A step on 40% of the places costs a fifteenth of a step on all.
        some = np.random.default_rng(0).permutation(len(places))[: 2 * len(places) // 5]
        return descend([places], descend([places.take(some)], start, 0.1).vector, 0.3)
    return descend([places], start, 0.03)


def _search(
    kernel: Kernel, space: Space, blocks: list[Places], *, tries: int, tolerance: float
) -> Trial:
    """Look at a few more starts than `tries`, and descend from the most promising."""
    evaluate = partial(Trial, kernel, space, blocks)
    vectors = {tuple(space.at(scale, ratio)) for scale, ratio in _STARTS[: tries + 3]}
    starts = nsmallest(tries, (evaluate(np.array(one)) for one in sorted(vectors)), _by_value)
    ends = (minimise(evaluate, start, space.low, space.high, tolerance) for start in starts)
    return min(ends, key=_by_value)


def _blocks(places: Places, space: Space, sizes: list[int]) -> list[Places]:
    """A sample from a region of each size: the whole log shows the broad shape, and close
    neighbours show the fine detail and the noise."""
    random = np.random.default_rng(0)
    columns = np.ascontiguousarray((places.points / space.unit).T)
    blocks = []
    for size in sizes:
        gaps = columns - columns[:, random.integers(len(places)), None]
        region = np.argpartition(np.square(gaps, out=gaps).sum(axis=0), size - 1)[:size]
        blocks.append(places.take(random.choice(np.sort(region), _BLOCK_PLACES, replace=False)))
    return blocks
