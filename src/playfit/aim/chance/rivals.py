"""Keeping a few rival ridges, and noticing that the game has changed.

Outcomes and distances do not say on which side a shot passed, so their posterior has many modes.
Fits are started from ridges drawn at random, and those that best foresee the shots are kept.

A change of the game is proposed by a CUSUM (Page, 1954). With r each shot's surprise,
S_n = max(0, S_{n-1} + r_n). An alarm is S_n above ALARM, and the change is dated to when S was last
zero. A rival that assumes the change then competes with the others.
"""

from dataclasses import replace

import numpy as np

from playfit.aim.chance.design import Design
from playfit.aim.chance.ridge import Hypothesis, Ridge
from playfit.aim.chance.sampling import Particles, with_rough_sites
from playfit.arrays import Floats

ALARM = 3.0  # two sure shots missed, or one wild number; it only starts a rival, so it can be low
_MOST_RIVALS = 3  # though one more is kept for each other number of changes
_MOST_CHANGES = 5  # held at once, as each adds weights
_SEARCH_MAKES = 8  # at first and after a change, the search goes on until there are this many
_HOPELESS = 12.0  # a rival this far behind in log likelihood has no weight
_SAME_RIDGE = 0.3  # and rivals that differ by less than this are taken to be the same
# Fresh starts join in while there are few shots, and after a long block of new ones.
_FRESH_STARTS = 5
_FEW_READINGS = 32
_LONG_BLOCK = 16
_MANY_SHOTS = 1024


def fit_rivals(design: Design, heights: Floats, earlier: list[Hypothesis]) -> list[Ridge]:
    """The ridges worth keeping, best first, going on from those fitted to earlier shots."""
    known = earlier[0].sites.shape[2] if earlier else 0
    is_long_block = not earlier or len(design) - known >= _LONG_BLOCK
    ridges = [Ridge(design, each.extended(len(design)), heights) for each in earlier]
    moved = _moved(ridges[0], known) if ridges and design.ages.any() else None
    if moved:
        ridges += [Ridge(design, each, heights) for each in _starts(design, moved, 2)]
    ridges = [ridge.improved(4 if is_long_block else 2) for ridge in ridges]

    is_unsettled = design.is_read.sum() < _FEW_READINGS or design.shots.made.sum() < _SEARCH_MAKES
    if (is_long_block and known < _MANY_SHOTS) or (design.is_sided and is_unsettled):
        starts = _starts(design, Hypothesis.blank(design), _FRESH_STARTS)
        if design.is_sided and earlier and not is_long_block:
            starts = [starts[len(design) % len(starts)]]
        fresh = [Ridge(design, each, heights).improved(4) for each in starts]
        ridges += [ridge.improved(2) for ridge in _leaders(fresh)]
    return _leaders(ridges)


def _starts(design: Design, hypothesis: Hypothesis, count: int) -> list[Hypothesis]:
    """Ways to begin a fit of the shots since the hypothesis's latest change."""
    if not design.is_sided:
        return Particles(design, hypothesis, seed=0).starts(count)
    starts = [with_rough_sites(design, hypothesis)]
    # A bot's "long" may go with its negative numbers. Sides inferred from numbers need no trial.
    if design.has_numbers and np.isinf(design.shots.miss).any():
        starts.append(with_rough_sites(design, replace(hypothesis, word_sign=-1)))
    return starts


def is_searching(design: Design, hypothesis: Hypothesis) -> bool:
    """Whether the game seems to have changed, with few makes since."""
    makes_since = design.shots.made[hypothesis.last_change :].sum()
    return bool(hypothesis.changes and makes_since < _SEARCH_MAKES)


def cusum(ridge: Ridge) -> Floats:
    """The sum before the first shot and after each. It starts again at the latest change."""
    is_since = np.arange(len(ridge.design)) >= ridge.hypothesis.last_change
    totals = np.append(0, ridge.sites.surprises * is_since).cumsum()
    return np.asarray(totals - np.minimum.accumulate(totals))


def _moved(leader: Ridge, known: int) -> Hypothesis | None:
    """A hypothesis to restart from its latest change, if the shots after `known` call for one."""
    design = leader.design
    old = leader.hypothesis
    if is_searching(design, old) and not design.is_sided:
        return old
    sums = cusum(leader)
    rising = sums[1:] * (leader.sites.surprises > 0)
    peak = known + rising[known:].argmax()
    if rising[peak] < ALARM:
        return None
    onset = int(np.flatnonzero(sums[: peak + 1] == 0)[-1])
    if design.shots.made[:onset].sum() < _SEARCH_MAKES:
        return None  # the game was never known
    return replace(old, changes=(*old.changes, onset)[-_MOST_CHANGES:])


def _leaders(ridges: list[Ridge]) -> list[Ridge]:
    """The best that differ, best first: a few of them, and any with another number of changes."""
    kept: list[Ridge] = []
    for ridge in sorted(ridges, key=lambda ridge: -ridge.score):
        if kept and ridge.score < kept[0].score - _HOPELESS:
            break
        changes = len(ridge.hypothesis.changes)
        alike = [other for other in kept if len(other.hypothesis.changes) == changes]
        is_new = all(other.score - ridge.score > _SAME_RIDGE for other in alike)
        if not alike or (is_new and len(kept) < _MOST_RIVALS):
            kept.append(ridge)
    return kept
