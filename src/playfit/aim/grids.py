"""Values on a rectangular grid, and straight lines between them."""

import itertools
from dataclasses import dataclass

import numpy as np

from playfit.arrays import Floats, between


@dataclass(frozen=True)
class RegularGrid:
    """Multilinear interpolation, as a robot does it.

    Attributes:
        axes: Two or more increasing values for each input.
        values: An axis for each input, and then one for the things that are tabulated.
    """

    axes: list[Floats]
    values: Floats

    def interpolate(self, points: Floats) -> Floats:
        """A row of values for each point. Outside the grid, those at its edge."""
        neighbours = [
            zip(lines.T, weights.T, strict=True)
            for lines, weights in map(between, points.T, self.axes)
        ]
        total = np.zeros((len(points), self.values.shape[-1]))
        for corner in itertools.product(*neighbours):
            lines, weights = zip(*corner, strict=True)
            total += np.prod(weights, axis=0)[:, None] * self.values[lines]
        return total

    def nearest_inside(self, points: Floats) -> Floats:
        return np.clip(points, [axis[0] for axis in self.axes], [axis[-1] for axis in self.axes])

    def extrapolate(self, points: Floats) -> Floats:
        """As `interpolate`, but outside the grid it goes on as it came, so flat stays flat."""
        edge = self.nearest_inside(points)
        mirrored = edge - (points - edge)
        return 2 * self.interpolate(edge) - self.interpolate(mirrored)


def nodes_of(axes: list[Floats]) -> Floats:
    """A row of inputs for each node, with the last input changing fastest."""
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))
