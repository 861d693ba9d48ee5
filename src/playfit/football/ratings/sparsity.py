"""Finding the penalty that leaves a given number of non-zero parameters."""

import numpy as np

from playfit.arrays import Bools, Floats, Ints
from playfit.football.ratings import ternary
from playfit.football.ratings.moments import Moments
from playfit.football.ratings.path import Path
from playfit.football.ratings.search import binary_search


def count_nonzero(parameters: Floats, threshold: float) -> Ints:
    return np.asarray((np.abs(parameters) >= threshold).sum(axis=-1))


def exact_penalty(path: Path, wanted: int, threshold: float) -> float:
    """The least penalty with `wanted` non-zero parameters, or else with the nearest fewer.

    The count can rise and fall along the path, so every crossing of the threshold is visited.
    """
    penalties, parameters = _corners(path)
    crossings = [penalties[[0, -1]]]
    for edge in (threshold, -threshold):
        before, after = parameters[:-1] - edge, parameters[1:] - edge
        piece, parameter = np.nonzero(before * after < 0)
        share = before[piece, parameter] / (before - after)[piece, parameter]
        crossings.append(penalties[piece] + share * np.diff(penalties)[piece])
    # Just past each crossing, so that rounding cannot undo the count.
    candidates = np.unique(np.concatenate(crossings)) * (1 + 1e-8)
    counts = count_nonzero(path.solve(candidates).parameters[0], threshold)
    return float(candidates[np.argmax(np.where(counts <= wanted, counts, -1))])


def _corners(path: Path) -> tuple[Floats, Floats]:
    """Rising penalties between which the parameters are straight lines, and the parameters."""
    top = path.moments.zeroing_penalty
    penalties = np.unique(np.append(2 * path.knots.clip(min=0), [0, top]))
    parameters = path.solve(penalties).parameters[0]
    rounding = 1e-9 * np.abs(parameters).max()
    # Breaking ties can bend a line between two knots, so split until no bend is left.
    found = [(penalties, parameters)]
    low, high, at_low, at_high = penalties[:-1], penalties[1:], parameters[:-1], parameters[1:]
    while low.size:
        inner = 0.55 * low + 0.45 * high
        at_inner = path.solve(inner).parameters[0]
        off_line = np.abs(at_inner - 0.55 * at_low - 0.45 * at_high).max(axis=1) > rounding
        bent = off_line & (high - low > 1e-9 * top)
        inner, at_inner = inner[bent], at_inner[bent]
        found.append((inner, at_inner))
        low, high = np.append(low[bent], inner), np.append(inner, high[bent])
        at_low, at_high = np.vstack([at_low[bent], at_inner]), np.vstack([at_inner, at_high[bent]])
    penalties, parameters = (np.concatenate(part) for part in zip(*found, strict=True))
    order = np.argsort(penalties)
    return penalties[order], parameters[order]


def ternary_penalty(moments: Moments, wanted: int, threshold: float, tolerance: float) -> float:
    """A penalty at which the count falls to `wanted` or fewer, by binary search."""

    def few_enough(penalty: Floats) -> Bools:
        fitted = ternary.solve(moments, penalty, tolerance).parameters[0]
        return count_nonzero(fitted, threshold) <= wanted

    if few_enough(np.zeros(1))[0]:
        return 0.0
    top = moments.zeroing_penalty
    return float(binary_search(few_enough, [0.0], [top], bracket=1e-6 * top)[0])
