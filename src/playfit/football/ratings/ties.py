"""Choosing among minimisers that fit equally well.

Two kinds of shift change no prediction: raising every offense and defense in a group of teams that
have met, and raising the constant while lowering every offense. They leave the sum of absolute
values alone too, as long as each parameter keeps to the sign that its pull allows. Within those
bounds, we take the shifts with the least sum of squares.
"""

import numpy as np

from playfit.arrays import Bools, Floats, Ints
from playfit.football.ratings.moments import Moments, blocks
from playfit.football.ratings.search import binary_search


def break_ties(moments: Moments, window: Ints, parameters: Floats, allowed: Floats) -> Floats:
    """For each row, the least minimiser. `allowed` is each parameter's sign, or 0 to stay at 0."""
    rows, size = parameters.shape
    *_, offenses = blocks(size)
    # A group has two sides: side 0 holds its defenses, and side 1 its offenses.
    group = _groups(moments)[window, 1:] - 1
    side = np.arange(1, size) >= offenses.start
    shape = (2, rows, size - 1)
    cell = np.ravel_multi_index((side, np.arange(rows)[:, None], group), shape).ravel()

    least = np.where(allowed >= 0, -parameters, -np.inf)
    most = np.where(allowed <= 0, -parameters, np.inf)
    floor, ceiling = np.full(shape, -np.inf), np.full(shape, np.inf)
    np.maximum.at(floor.ravel(), cell, least[:, 1:].ravel())
    np.minimum.at(ceiling.ravel(), cell, most[:, 1:].ravel())
    count = np.bincount(cell, minlength=floor.size).reshape(shape)
    total = np.bincount(cell, parameters[:, 1:].ravel(), floor.size).reshape(shape)

    def shifts(lift: Floats) -> Floats:
        """Each side's best shift, once the constant is raised by `lift`."""
        lift = lift[:, None]
        free = (count[1] * lift - total[0] - total[1]) / np.maximum(count[0] + count[1], 1)
        low, high = np.maximum(floor[0], floor[1] + lift), np.minimum(ceiling[0], ceiling[1] + lift)
        shift = np.clip(free, low, high)
        return np.stack([shift, shift - lift])

    def squares_rise(lift: Floats) -> Bools:
        shift = shifts(lift)
        sums = total + count * shift
        # A group's offenses absorb a further lift, unless they are at a bound: then defenses do.
        held = (shift[0] == floor[1] + lift[:, None]) | (shift[0] == ceiling[1] + lift[:, None])
        return np.asarray(parameters[:, 0] + lift + np.where(held, sums[0], -sums[1]).sum(1) >= 0)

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
    window, defense, offense = np.nonzero(moments.gram[:, defenses, offenses] != 0)
    one, other = window * size + defenses.start + defense, window * size + offenses.start + offense
    group = np.arange(windows * size)
    while (group[one] != group[other]).any():
        np.minimum.at(group, one, group[other])
        np.minimum.at(group, other, group[one])
        group = group[group]
    return np.asarray(group % size).reshape(windows, size)
