"""The exact solver: the lasso's whole path, by least-angle regression (LARS).

    minimise   p.gram.p - 2 target.p + penalty |p|_1

Write alpha = penalty / 2, and correlation = target - gram.p. At a minimiser, each active parameter
has correlation = alpha x its sign, and every other has |correlation| <= alpha. Between the knots at
which the active set changes, the active parameters and the others' correlations are straight lines
in alpha. A knot is one pivot of the sweep operator on the Gram matrix. All windows take their steps
together, which spreads NumPy's cost for each call over them.

The path is followed with gram, target and alpha multiplied by the number of parameters. That brings
the pivots near 1, where a sweep loses few digits, and correlations to the scale of the parameters.

Minimisers can tie, because two kinds of shift change no prediction: raising every offense and
defense in a group of teams that have met, and raising the constant while lowering every offense.
They leave |p|_1 alone too, as long as each parameter keeps to the sign that its correlation allows.
Within those bounds, `break_ties` takes the shifts with the least sum of squares.

Efron, Hastie, Johnstone and Tibshirani (2004), "Least angle regression", Annals of Statistics 32.
Tibshirani (2013), "The lasso problem and uniqueness", Electronic Journal of Statistics 7.
"""

from dataclasses import dataclass

import numpy as np

from playfit.arrays import Bools, Floats, Ints
from playfit.errors import PlayfitError, argument
from playfit.football.ratings.moments import Moments, Solutions, blocks
from playfit.football.ratings.ternary import binary_search

_ROUNDING = 1e-10  # as a share of the largest correlation
_KNOT_GAP = 1e-14
_MAX_STEPS_EACH = 20
_SWEEPS_HELD = 96  # about the quickest from 100 to 2,000 parameters


@dataclass(frozen=True)
class LassoPath:
    """The minimisers at every penalty, as straight segments.

    On a segment, `intercept - alpha x (slope + sign)` is an active parameter's value, and an
    inactive one's correlation. The sign of an inactive parameter is 0.

    Attributes:
        moments: The windows that it solves.
        knots: The alpha at which each segment ends, of shape (segments, windows).
        segments: Intercepts, slopes and signs, of shape (segments, 3, windows, parameters).
    """

    moments: Moments
    knots: Floats
    segments: Floats

    @property
    def penalties(self) -> Floats:
        """The penalty at each knot."""
        return np.asarray(2 * self.knots.clip(min=0) / self.segments.shape[-1])

    def solve(self, penalties: Floats) -> Solutions:
        """The minimisers. Among tied ones, the least sum of absolute values, then of squares."""
        *_, windows, size = self.segments.shape
        alphas = penalties * size / 2
        rounding = _ROUNDING * self.knots[0, :, None]
        # On a knot, take the segment above it: the one below may have no length.
        # The knots fall, so both arguments are negated to give `searchsorted` a rising list.
        segment = np.array(list(map(np.searchsorted, -self.knots.T, -alphas - rounding)))
        window = np.arange(windows)[:, None]
        intercept, slope, signs = (self.segments[segment, part, window] for part in range(3))
        noise = rounding[:, :, None]
        # The arrays are large, so they are changed in place.
        parameters = slope + signs
        parameters *= -alphas[:, None]
        parameters += intercept
        np.putmask(parameters, parameters * signs <= noise, 0)

        # A correlation that stays at alpha belongs to a parameter that could be non-zero as well.
        equicorrelated = (np.abs(intercept, out=intercept) <= noise) & (signs == 0)
        equicorrelated[equicorrelated] = np.abs(slope[equicorrelated]) > 1 - 1e-7
        tied = np.nonzero(equicorrelated.any(axis=2))
        if tied[0].size:
            allowed = signs[tied] - equicorrelated[tied] * np.sign(slope[tied])
            settled = break_ties(self.moments, tied[0], parameters[tied], allowed)
            parameters[tied] = np.where(settled * allowed > rounding[tied[0]], settled, 0)
        return Solutions(parameters, segment)


@np.errstate(all="ignore")  # a window whose path has ended takes idle steps that nothing reads
def follow_path(moments: Moments, *, down_to: float = 0.0) -> LassoPath:
    """Follow every window's path from all zeros down to a penalty."""
    windows, size = moments.target.shape
    first = size * np.arange(windows)[:, None]  # where each window starts in a flattened array
    segments = np.empty((3 * size, 3, windows, size))  # paths seldom take half as many steps
    now = segments[0]
    now[0] = moments.target * size
    now[1:] = 0
    alpha = np.abs(now[0]).max(axis=1, keepdims=True)
    last_alpha = np.full_like(alpha, down_to * size / 2)
    rounding = np.repeat(_ROUNDING * alpha, size, axis=1)
    gap = _KNOT_GAP * alpha
    inactive = np.ones((windows, size))
    tableau = _Tableau(moments.gram * size)
    knots = []
    weights = np.zeros((3, windows, 1))

    # NumPy's cost for each call outweighs the arithmetic here, so calls are few and in place.
    for step in range(1, _MAX_STEPS_EACH * size):
        # Each line heads for its intercept. On the way an inactive parameter's correlation may
        # meet alpha, and an active parameter whose intercept has the other sign meets 0.
        intercept = now[0]
        sign = now[2]
        heading = np.sign(intercept)
        next_sign = heading * inactive
        closing = next_sign + sign + now[1]
        meets = intercept / closing  # the alpha of each parameter's next knot
        never_meets = (heading - sign) * intercept <= rounding
        np.putmask(meets, never_meets, 0)
        # Among simultaneous knots the first parameter goes first, which rules out cycling.
        np.minimum(meets, alpha - gap, out=meets)
        chosen = meets.argmax(axis=1, keepdims=True) + first
        alpha = meets.take(chosen)
        knots.append(alpha)
        unfinished = alpha > last_alpha  # false for the NaN that idle steps can give
        if not np.count_nonzero(unfinished):
            return LassoPath(moments, np.array(knots)[:, :, 0], segments[:step])

        if step == len(segments):
            segments = np.concatenate([segments] * 2)
        leaving = np.abs(sign.take(chosen))
        weights[0] = intercept.take(chosen)
        weights[1] = closing.take(chosen)
        now = np.subtract(now, weights * tableau.sweep(chosen, leaving), segments[step])
        now[2].put(chosen, next_sign.take(chosen))
        inactive.put(chosen, leaving)
    raise PlayfitError(
        f"The exact solver did not reach the end of its path. Try {argument('solver', 'ternary')}."
    )


class _Tableau:
    """The swept Gram matrices. A sweep subtracts `outer(column, column) / pivot`.

    A step needs just one column, so the latest sweeps are held back, and applied to that column
    alone. Then one matrix product applies them all, far quicker than one at a time.
    """

    def __init__(self, gram: Floats) -> None:
        windows, size, _ = gram.shape
        self._rows = gram.reshape(-1, size)
        self._columns, self._multiples = np.empty((2, _SWEEPS_HELD, windows, size))
        self._flat_multiples = self._multiples.reshape(_SWEEPS_HELD, -1)
        self._by_window = self._columns.swapaxes(0, 1)
        self._held = 0

    def sweep(self, chosen: Ints, leaving: Floats) -> Floats:
        """Sweep a parameter in or out of each window, and return `column / pivot`."""
        if self._held == _SWEEPS_HELD:
            change = self._multiples.transpose(1, 2, 0) @ self._by_window
            self._rows -= change.reshape(self._rows.shape)
            self._held = 0
        held = self._held
        self._held += 1
        held_multiples = self._flat_multiples[:held].take(chosen, 1).transpose(1, 2, 0)
        change = held_multiples @ self._by_window[:, :held]
        column = self._columns[held]
        np.subtract(self._rows.take(chosen, 0), change, column[:, None])
        pivot = column.take(chosen)
        column.put(chosen, pivot - 1.0)
        pivot -= leaving + leaving  # the sum of changes overstates an active parameter's entry by 2
        multiples: Floats = np.divide(column, pivot, self._multiples[held])
        return multiples


def break_ties(moments: Moments, window: Ints, parameters: Floats, allowed: Floats) -> Floats:
    """For each row, the tied minimiser with the least sum of squares.

    `allowed` is the sign that each parameter must keep, or 0 if it must stay at 0.
    """
    rows, size = parameters.shape
    *_, offenses = blocks(size)
    # The first axis of `shape` is 0 for a group's defenses, and 1 for its offenses.
    group = _groups(moments)[window, 1:] - 1
    is_offense = np.arange(1, size) >= offenses.start
    shape = (2, rows, size - 1)
    cell = np.ravel_multi_index((is_offense, np.arange(rows)[:, None], group), shape).ravel()

    least = np.where(allowed >= 0, -parameters, -np.inf)
    most = np.where(allowed <= 0, -parameters, np.inf)
    floor = np.full(shape, -np.inf)
    ceiling = np.full(shape, np.inf)
    np.maximum.at(floor.ravel(), cell, least[:, 1:].ravel())
    np.minimum.at(ceiling.ravel(), cell, most[:, 1:].ravel())
    count = np.bincount(cell, minlength=floor.size).reshape(shape)
    total = np.bincount(cell, parameters[:, 1:].ravel(), floor.size).reshape(shape)

    def shifts(lift: Floats) -> Floats:
        """The best shift of each group's defenses and offenses, with the constant `lift` higher."""
        lift = lift[:, None]
        free = (count[1] * lift - total[0] - total[1]) / np.maximum(count[0] + count[1], 1)
        low = np.maximum(floor[0], floor[1] + lift)
        high = np.minimum(ceiling[0], ceiling[1] + lift)
        shift = np.clip(free, low, high)
        return np.stack([shift, shift - lift])

    def squares_rise(lift: Floats) -> Bools:
        shift = shifts(lift)
        sums = total + count * shift
        # A group's offenses absorb a further lift, unless they are at a bound: then defenses do.
        held = (shift[0] == floor[1] + lift[:, None]) | (shift[0] == ceiling[1] + lift[:, None])
        slope = parameters[:, 0] + lift + np.where(held, sums[0], -sums[1]).sum(axis=1)
        return np.asarray(slope >= 0)

    reach = 2 * np.linalg.norm(parameters, axis=1)
    low = np.maximum.reduce([-reach, least[:, 0], (floor[0] - ceiling[1]).max(axis=1)])
    high = np.minimum.reduce([reach, most[:, 0], (ceiling[0] - floor[1]).min(axis=1)])
    lift = binary_search(squares_rise, low, high, bracket=1e-14 * (reach.max() or 1))
    moves = np.column_stack([lift, shifts(lift).take(cell).reshape(rows, -1)])
    return np.asarray(parameters + moves)


def _groups(moments: Moments) -> Ints:
    """For each window and parameter, the first parameter that a chain of drives links it to."""
    windows, size = moments.target.shape
    _, defenses, offenses = blocks(size)
    met = moments.gram[:, defenses, offenses] != 0
    window, defense, offense = np.unravel_index(np.flatnonzero(met), met.shape)
    one = window * size + defenses.start + defense
    other = window * size + offenses.start + offense
    group = np.arange(windows * size)
    while (group[one] != group[other]).any():
        np.minimum.at(group, one, group[other])
        np.minimum.at(group, other, group[one])
        group = group[group]
    return np.asarray(group % size).reshape(windows, size)
