"""Choosing the kernel and its settings by marginal likelihood."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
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

_SMALL_PLACES = 100
_BLOCK_PLACES = 300
_LARGE_BLOCKS = 32
_TOLERANCE = 2e-3
_STARTS = [(0.5, 0.03), (0.15, 0.3), (2.0, 0.003), (0.05, 0.1), (0.2, 0.003), (1.0, 1.0)]
_by_value = attrgetter("value")


def learn(kernels: Sequence[Kernel], places: Places, fixed: Fixed) -> Settings:
    """The best settings for places whose means are residuals from the baseline."""
    if not places.scatter.any() and fixed.noise_sd is None:
        # Repeats that all agree exactly are copies. As evidence they would prove there is no noise.
        places = replace(places, counts=np.ones(len(places)))
    space = Space(places, fixed)
    if len(places) <= 1.5 * _BLOCK_PLACES:
        return min((_search(k, space, [places]) for k in kernels), key=_by_value).settings
    # A sample finds the right region cheaply; the whole log then needs only a few steps.
    sample = _blocks(places, space, 2 if len(places) <= EXACT_PLACES else 4)
    whole = [places] if len(places) <= EXACT_PLACES else _blocks(places, space, _LARGE_BLOCKS)
    trials = (
        _descend(kernel, space, whole, _search(kernel, space, sample, 50 * _TOLERANCE).vector, 10 * _TOLERANCE)
        for kernel in kernels
    )
    return min(trials, key=_by_value).settings


def _search(kernel: Kernel, space: Space, blocks: list[Places], tolerance: float = _TOLERANCE) -> Trial:
    """Descend from the most promising start; on a small log, from every start."""
    evaluate = partial(Trial, kernel, space, blocks)
    vectors = {tuple(space.at(scale, ratio)) for scale, ratio in _STARTS}
    starts = sorted((evaluate(np.array(vector)) for vector in sorted(vectors)), key=_by_value)
    tries = len(starts) if len(blocks[0]) <= _SMALL_PLACES else 1
    ends = (minimise(evaluate, start, space.low, space.high, tolerance) for start in starts[:tries])
    return min(ends, key=_by_value)


def _descend(kernel: Kernel, space: Space, blocks: list[Places], vector: Floats, tolerance: float) -> Trial:
    evaluate = partial(Trial, kernel, space, blocks)
    return minimise(evaluate, evaluate(vector), space.low, space.high, tolerance)


def _blocks(places: Places, space: Space, count: int) -> list[Places]:
    """Samples from regions of every size: the whole log shows the broad shape, and a few hundred
    close neighbours show the fine detail and the noise."""
    random = np.random.default_rng(0)
    points = places.points / space.unit
    blocks = []
    for size in np.geomspace(len(places), _BLOCK_PLACES, count).round().astype(int):
        gaps = points - points[random.integers(len(points))]
        region = np.argpartition(np.einsum("ij,ij->i", gaps, gaps), size - 1)[:size]
        blocks.append(places.take(random.choice(np.sort(region), _BLOCK_PLACES, replace=False)))
    return blocks


def without_evidence(kernel: Kernel, places: Places, fixed: Fixed) -> Settings:
    """Nominal settings for targets that never vary, whose likelihood has no maximum."""
    space = Space(places, fixed)
    vector = space.at(1.0, 0.1)
    ratio = float(np.exp(vector[-1]))
    nominal = float(spans(places.means)) / float(places.counts.sum())
    signal = fixed.signal_sd or (fixed.noise_sd or 0) / ratio**0.5 or nominal
    return Settings(kernel, space.unit, signal**2, ratio)
