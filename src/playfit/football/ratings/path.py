"""The exact solver: follow the minimiser as the penalty falls to 0.

It minimises mean squared error + penalty x the sum of the parameters' absolute values.

Write level = penalty / 2, and pull = target - gram.parameters. At a minimiser, each non-zero
("active") parameter has pull = level x its sign, and every other has |pull| <= level. Between the
knots at which a parameter joins or leaves the active ones, the active parameters and the others'
pulls are straight lines in the level. A knot is one pivot of the sweep operator on the Gram matrix.
All windows take their steps together, which spreads NumPy's cost for each call over them.
"""

from dataclasses import dataclass

import numpy as np

from playfit.arrays import Floats, Ints
from playfit.errors import PlayfitError
from playfit.football.ratings.moments import Moments, Solutions
from playfit.football.ratings.ties import break_ties

_ROUNDING = 1e-11  # as a share of the largest pull
_KNOT_GAP = 1e-14
_MAX_STEPS_EACH = 20


@dataclass(frozen=True)
class Path:
    """The minimisers at every penalty, as straight segments.

    Attributes:
        moments: The windows that it solves.
        knots: The level at which each segment ends, of shape (segments, windows).
        lines: Intercepts and slopes, of shape (segments, windows, 2, parameters).
        signs: Each segment's active parameters' signs, and 0 for the others.
    """

    moments: Moments
    knots: Floats
    lines: Floats
    signs: Floats

    def solve(self, penalties: Floats) -> Solutions:
        """The minimisers. Among tied ones, the least sum of absolute values, then of squares."""
        levels = penalties / 2
        rounding = _ROUNDING * self.knots[0]
        # On a knot, take the segment above it: the one below may have no length.
        segment = (self.knots[:, :, None] > levels + rounding[:, None]).sum(axis=0)
        place = segment, np.arange(len(segment))[:, None]
        intercept, slope = self.lines[:, :, 0][place], self.lines[:, :, 1][place]
        signs = self.signs[place]
        parameters = intercept + levels[:, None] * slope
        noise = rounding[:, None, None]
        parameters = np.where(parameters * signs > noise, parameters, 0.0)

        # A pull that stays at the level belongs to a parameter that could be non-zero as well.
        level_pulls = (signs == 0) & (np.abs(intercept) <= noise) & (np.abs(slope) > 1 - 1e-7)
        window, fit = np.nonzero(level_pulls.any(axis=2))
        if window.size:
            tied = window, fit
            allowed = np.where(level_pulls[tied], np.sign(slope[tied]), signs[tied])
            settled = break_ties(self.moments, window, parameters[tied], allowed)
            parameters[tied] = np.where(settled * allowed > noise[window, 0], settled, 0.0)
        return Solutions(parameters, segment)


@np.errstate(all="ignore")  # a window whose path has ended takes idle steps that nothing reads
def follow_path(moments: Moments, *, down_to: float = 0.0) -> Path:
    """Follow every window's path from all zeros down to a penalty."""
    windows, size = moments.target.shape
    window = np.arange(windows)
    first = window * size  # where each window starts in a flattened array
    level = np.abs(moments.target).max(axis=1)
    rounding, gap = _ROUNDING * level[:, None], _KNOT_GAP * level
    line = np.stack([moments.target, np.zeros((windows, size))], axis=1)
    sign = np.zeros((windows, size))
    tableau = _Tableau(moments.gram)
    knots, lines, signs = [], [], []

    for _ in range(_MAX_STEPS_EACH * size):
        # Each line heads for its intercept. On the way a pull meets the level, and an active
        # parameter whose intercept has the other sign meets 0.
        intercept, slope = line[:, 0], line[:, 1]
        heading = np.sign(intercept)
        next_sign = heading * (sign == 0)
        meets = intercept / (next_sign - slope)
        meets[intercept * (heading - sign) <= rounding] = 0
        # Among simultaneous knots the first parameter goes first, which rules out cycling.
        np.minimum(meets, (level - gap)[:, None], out=meets)
        pivot = meets.argmax(axis=1)
        at = first + pivot
        level = meets.take(at)
        knots.append(level)
        lines.append(line)
        signs.append(sign)
        if not np.count_nonzero(level > down_to / 2):
            return Path(moments, np.array(knots), np.array(lines), np.array(signs))

        old, new = sign.take(at), next_sign.take(at)
        column, diagonal = tableau.sweep(pivot, at, leaving=np.abs(old))
        moved = line[window, :, pivot]
        moved[:, 1] -= new
        line = line - (moved / diagonal)[:, :, None] * column[:, None]
        line[window, 1, pivot] += old - new
        sign = sign.copy()
        sign.put(at, new)
    raise PlayfitError("The exact solver did not reach the end of its path. Try --solver ternary.")


class _Tableau:
    """The swept Gram matrices, kept as a sum of one rank-one change for each sweep so far.

    A step needs just one column, so this reads far less memory than updating the matrices would.
    """

    def __init__(self, gram: Floats) -> None:
        windows, size, _ = gram.shape
        self._window = np.arange(windows)
        self._gram_rows = gram.reshape(-1, size)
        self._changes = np.empty((windows, 2 * size, size))
        self._diagonals = np.empty((windows, 2 * size))
        self._count = 0

    def sweep(self, pivot: Ints, at: Ints, leaving: Floats) -> tuple[Floats, Floats]:
        """Sweep a parameter in or out. The change is `outer(column, column) / diagonal`."""
        count = self._count
        if count == self._changes.shape[1]:
            self._changes = np.concatenate([self._changes] * 2, axis=1)
            self._diagonals = np.concatenate([self._diagonals] * 2, axis=1)
        weights = self._changes[self._window, :count, pivot] / self._diagonals[:, :count]
        swept = (weights[:, None] @ self._changes[:, :count])[:, 0]
        column = self._gram_rows.take(at, axis=0) - swept
        # The sum of changes overstates an active parameter's own entry by 2.
        entry = column.take(at)
        diagonal = entry - 2 * leaving
        column.put(at, entry - 1)
        self._changes[:, count], self._diagonals[:, count] = column, diagonal
        self._count += 1
        return column, diagonal[:, None]
