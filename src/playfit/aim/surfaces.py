"""Each predictor's surface over a grid, at every setting that the playground offers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from playfit.aim.gate import Gate
from playfit.aim.gp.model import GaussianProcess
from playfit.aim.knn import Knn
from playfit.aim.plane import Plane
from playfit.arrays import Floats
from playfit.threads import one_thread

KS = range(1, 11)


@dataclass(frozen=True)
class Grid:
    """A slice through the inputs: the first runs down the page and the second across.

    Attributes:
        down: The first input in each row; empty if there is only one input, which runs across.
        across: The second input in each column.
        points: All the inputs at each node, row by row. Any further ones are held fixed.
    """

    down: Floats
    across: Floats
    points: Floats


@dataclass(frozen=True)
class GpSurface:
    """Attributes:
    mean, sd: Of the surface at each node.
    remoteness: Above 1 where the default gate holds whatever the sd.
    max_sd: The default gate's threshold.
    noise_sd: The learned noise of a shot.
    """

    mean: Floats
    sd: Floats
    remoteness: Floats
    max_sd: float
    noise_sd: float


@dataclass(frozen=True)
class Stage:
    """The surfaces after some number of shots.

    The targets are `signal + noise * wobble`. KNN and the plane are linear in the targets, so their
    surfaces for those two terms give every level of noise exactly. A real log has only the first.

    Attributes:
        shots: How many shots were used.
        knn: For each K, a surface for each term.
        plane: A surface for each term.
        gp: A fit for each level of noise.
    """

    shots: int
    knn: list[list[Floats]]
    plane: list[Floats]
    gp: list[GpSurface]


def make_grid(low: Floats, high: Floats, held_at: Floats, rows: int) -> Grid:
    """Nodes from `low` to `high` in the first two inputs, and at `held_at` in the others."""
    if len(low) == 1:
        across = np.linspace(low[0], high[0], 4 * rows)
        return Grid(np.empty(0), across, across[:, None])
    columns = rows + 10
    down, across = np.linspace(low[0], high[0], rows), np.linspace(low[1], high[1], columns)
    points = np.tile(held_at, (rows * columns, 1))
    points[:, 0], points[:, 1] = np.repeat(down, columns), np.tile(across, rows)
    return Grid(down, across, points)


def fit_stage(
    grid: Grid, X: Floats, terms: Sequence[Floats], noises: Sequence[float], kernel: str
) -> Stage:
    """`terms` are the signal and, for simulated shots, the wobble."""
    with one_thread():
        return Stage(
            shots=len(X),
            knn=[[Knn(k).fit(X, term).predict(grid.points) for term in terms] for k in KS],
            plane=[Plane().fit(X, term).predict(grid.points) for term in terms],
            gp=[_gp_surface(grid, X, terms[0] + noise * terms[-1], kernel) for noise in noises],
        )


def _gp_surface(grid: Grid, X: Floats, y: Floats, kernel: str) -> GpSurface:
    gate = Gate(GaussianProcess(kernel).fit(X, y))
    mean, sd = gate.model.predict(grid.points, True)
    return GpSurface(mean, sd, gate.remoteness(grid.points), gate.max_sd, gate.model.noise_sd_)
