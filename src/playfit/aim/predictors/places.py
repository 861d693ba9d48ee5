"""Shots gathered by place. A place is a distinct row of inputs.

A hoop stays until it is made, so inputs repeat a lot, and a long log may have few places. A robot
fires in bursts instead, whose inputs differ in the last digits.
"""

from dataclasses import dataclass, replace

import numpy as np

from playfit.aim.predictors.neighbours import spans, usual_range
from playfit.arrays import Floats, Ints

# Of an input's range, from one shot to the next. It allows for a burst logged in a smaller unit.
_BURST_STEP = 0.05


@dataclass(frozen=True)
class Places:
    """All that the predictors need to know of the shots at each distinct input.

    Attributes:
        points: The distinct inputs.
        counts: The number of shots at each.
        means: Their mean target.
        scatter: The sum of their targets' squared distances from that mean.
    """

    points: Floats
    counts: Floats
    means: Floats
    scatter: Floats

    @classmethod
    def of_shots(cls, inputs: Floats, targets: Floats) -> "Places":
        """A place for each shot, even if some are the same."""
        return cls(inputs, np.ones(len(targets)), targets, np.zeros(len(targets)))

    def __len__(self) -> int:
        return len(self.points)

    @property
    def shots(self) -> float:
        return float(self.counts.sum())

    def without_copies(self) -> "Places":
        """Repeats that all agree exactly are copied rows, and not proof that there is no noise."""
        if self.scatter.any() or self.shots == len(self):
            return self
        return replace(self, counts=np.ones(len(self)))

    def take(self, index: Ints) -> "Places":
        return Places(*(field[index] for field in vars(self).values()))

    def followed_by(self, later: "Places") -> "Places":
        """These places and then those. A place that is in both is listed twice."""
        fields = zip(vars(self).values(), vars(later).values(), strict=True)
        return Places(*map(np.concatenate, fields))

    def merged(self, cell: Ints) -> "Places":
        """One place for each number in `cell`, at the centre of its shots."""
        counts = _totals(cell, self.counts)
        shares = self.counts / counts[cell]
        member = np.empty(len(counts), dtype=np.int64)
        member[cell] = np.arange(len(cell))

        def average(values: Floats) -> Floats:
            # Measured from one of its own members, a cell of equal values has no rounding error.
            reference = values[member]
            return reference + _totals(cell, shares * (values - reference[cell]))

        points = np.column_stack(list(map(average, self.points.T)))
        means = average(self.means)
        scatter = _totals(cell, self.scatter + self.counts * (self.means - means[cell]) ** 2)
        return Places(points, counts, means, scatter)


def place_numbers(inputs: Floats) -> Ints:
    """For each shot, the rank of its inputs among the distinct ones."""
    order = np.lexsort(inputs.T[::-1])  # several times as fast as unique(axis=0)
    ordered = inputs[order]
    numbers = np.zeros(len(inputs), dtype=np.int64)
    starts_new_place = (ordered[1:] != ordered[:-1]).any(axis=1)
    numbers[order[1:]] = np.cumsum(starts_new_place)
    return numbers


def burst_numbers(inputs: Floats) -> Ints:
    """For each shot, in time order, the number of its burst: a run of shots from one spot.

    If the log is not in bursts whose inputs jitter, it is the number of its place.
    """
    scaled = inputs / spans(usual_range(inputs))
    is_first = (abs(np.diff(scaled, axis=0, prepend=np.inf)) > _BURST_STEP).any(axis=1)
    burst = np.cumsum(is_first) - 1
    drift = abs(scaled - scaled[is_first][burst])
    place = place_numbers(inputs)
    is_in_bursts = 2 * burst[-1] < place.max() and drift.max() <= 2 * _BURST_STEP
    return burst if is_in_bursts else place


def middle_rows(groups: Floats | Ints, values: Floats) -> Ints:
    """For each distinct entry of `groups`, in order, the row that has its median of `values`."""
    order = np.lexsort([values, groups])
    _, first, counts = np.unique(groups[order], return_index=True, return_counts=True)
    return np.asarray(order[first + counts // 2])


def gather(inputs: Floats, targets: Floats) -> Places:
    """The places in sorted order, so that nothing downstream depends on the order of rows."""
    return Places.of_shots(inputs, targets).merged(place_numbers(inputs))


def _totals(groups: Ints, values: Floats) -> Floats:
    return np.bincount(groups, values).astype(float)
