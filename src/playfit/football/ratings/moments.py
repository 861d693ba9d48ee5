"""Counts and sums of drives. The solvers see only these, so more drives make a fit no slower.

Parameters are always in the order constant, defenses, offenses.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from playfit.arrays import Floats, Ints, batches, diagonal, row_dots
from playfit.football.data.drives import Drives
from playfit.football.data.weeks import MAX_WEEK

SEASON_LENGTH = 2 * MAX_WEEK + 1
"""A week's time is `season * SEASON_LENGTH + week`, so that no window spans two seasons."""

_BATCH_CELLS = 500_000  # windows are solved together, as many as fit in this much of the cache


def blocks(parameters: int) -> tuple[slice, slice, slice]:
    """Where the constant, the defenses and the offenses lie among the parameters."""
    split = 1 + parameters // 2
    return slice(0, 1), slice(1, split), slice(split, parameters)


@dataclass(frozen=True)
class Moments:
    """The mean squared error on each of several windows of weeks, as a quadratic.

    With design X and changes y over n drives, the error of parameters p is
    `mean_square - 2 target.p + p.gram.p`.

    Attributes:
        gram: X'X / n, of shape (windows, parameters, parameters).
        target: X'y / n, of shape (windows, parameters).
        mean_square: y'y / n for each window.
        drives: n for each window.
    """

    gram: Floats
    target: Floats
    mean_square: Floats
    drives: Floats

    def __getitem__(self, windows: slice) -> "Moments":
        return Moments(*(each[windows] for each in vars(self).values()))

    def error(self, parameters: Floats) -> Floats:
        """The mean squared error of parameters of shape (windows, fits, parameters)."""
        products = parameters @ self.gram
        products -= 2 * self.target[:, None]
        return self.mean_square[:, None] + row_dots(products, parameters)

    @property
    def zeroing_penalty(self) -> float:
        """The least penalty at which every parameter is 0 in every window."""
        return 2 * float(np.abs(self.target).max())


@dataclass(frozen=True)
class NumberedDrives:
    """Drives as arrays, with their teams numbered from 0."""

    team_count: int
    time: Ints
    offense: Ints
    defense: Ints
    change: Floats

    @classmethod
    def of(cls, drives: Drives) -> "NumberedDrives":
        """The teams are numbered in the order of `Drives.teams`."""
        frame = drives.frame
        teams = drives.teams
        numbers = np.searchsorted(teams, drives.categories)
        codes = frame.select_seq(pl.col("offense", "defense").to_physical())
        offense, defense = (numbers.take(column.to_numpy()) for column in codes)
        time = frame["season"].to_numpy() * SEASON_LENGTH + frame["week"].to_numpy()
        return cls(len(teams), time, offense, defense, frame["change"].to_numpy())

    def batches(self, windows: int, penalties: int = 1) -> Iterator[slice]:
        """Runs of windows that are few enough to solve together."""
        size = 1 + 2 * self.team_count
        return batches(windows, size * max(size, penalties), _BATCH_CELLS)

    def moments(self, starts: Ints, stops: Ints) -> Moments:
        """For the windows that run from each start up to, but not including, its stop."""
        # Drives are first summed in the stretches of time between the windows' edges.
        edges = np.unique([starts, stops])
        stretch = edges.searchsorted(self.time, "right")
        first_times = np.append(-np.inf, edges)
        inside = (starts[:, None] <= first_times) & (first_times < stops[:, None])
        teams = self.team_count

        def totals(cell: Ints, cells: int, values: Floats | None) -> Floats:
            """For each window and each cell, the sum of its drives' values, or their number."""
            sums = np.bincount(stretch * cells + cell, values, len(first_times) * cells)
            return np.asarray(inside.astype(float) @ sums.reshape(-1, cells))

        meetings = totals(self.defense * teams + self.offense, teams**2, None)
        allowed = totals(self.defense, teams, self.change)
        gained = totals(self.offense, teams, self.change)
        squares = totals(self.offense, teams, self.change**2).sum(axis=1)
        drives = meetings.sum(axis=1, keepdims=True)
        target = np.hstack([gained.sum(axis=1, keepdims=True), -allowed, gained]) / drives
        shares = (meetings / drives).reshape(-1, teams, teams)
        return Moments(_gram(shares), target, squares / drives[:, 0], drives[:, 0])


def _gram(shares: Floats) -> Floats:
    """From the share of each window's drives that each defense played against each offense."""
    windows, teams, _ = shares.shape
    size = 1 + 2 * teams
    _, defenses, offenses = blocks(size)
    ones = np.ones(teams)
    means = np.hstack([np.ones((windows, 1)), -shares @ ones, ones @ shares])
    gram = np.zeros((windows, size, size))
    gram[:, 0] = gram[:, :, 0] = means
    # Every entry of the design is 0, 1 or -1, so a column's mean square is its mean's size.
    diagonal(gram)[:] = np.abs(means)
    gram[:, defenses, offenses] = -shares
    gram[:, offenses, defenses] = -shares.swapaxes(1, 2)
    return gram


class Solutions(NamedTuple):
    """A solver's answers for each window and penalty.

    Attributes:
        parameters: Of shape (windows, penalties, parameters).
        passes: Passes of coordinate descent, or steps along the exact path.
    """

    parameters: Floats
    passes: Ints
