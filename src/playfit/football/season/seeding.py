"""Placing NFL teams in their divisions and seeding them, in many runs at once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from playfit.arrays import Bools, Floats, Ints
from playfit.football.season.tiebreakers import (
    ACROSS_DIVISIONS,
    WITHIN_DIVISION,
    Steps,
    Tables,
    Ties,
)

Witness = Callable[[str, str, Ties, Bools], None]
"""Told the place at stake, the step taken, the ties before it, and the teams that it kept."""


@dataclass(frozen=True)
class Seeding:
    """Teams in order.

    Attributes:
        divisions: Of shape (runs, 8 divisions, 4 places).
        seeds: Of shape (runs, 2 conferences, seeds).
    """

    divisions: Ints
    seeds: Ints


def seed_teams(tables: Tables, seeds: int, witness: Witness | None = None) -> Seeding:
    """Rank each division, seed the winners, then fill the wild cards one at a time."""
    runs = len(tables.marks)
    everyone = np.tile(np.arange(32).reshape(8, 4), (runs, 1))
    places = [f"place {place} in the division" for place in (1, 2, 3)]
    divisions = _rank(tables, everyone, WITHIN_DIVISION, places, witness).reshape(-1, 4, 4)
    names = [f"seed {seed}" for seed in range(1, seeds + 1)]
    seeded = [*_rank(tables, divisions[:, :, 0], ACROSS_DIVISIONS, names[:3], witness).T]

    # Only each division's best team still waiting takes part.
    conference = np.arange(len(divisions))
    waiting = np.ones((len(divisions), 4), dtype=np.int64)
    for name in names[4:]:
        teams = np.take_along_axis(divisions, waiting[:, :, None], axis=2)[:, :, 0]
        best = _best(tables, teams, _percentages(tables, teams), ACROSS_DIVISIONS, name, witness)
        seeded.append(teams[conference, best])
        waiting[conference, best] += 1
    return Seeding(divisions.reshape(runs, 8, 4), np.stack(seeded, axis=1).reshape(runs, 2, seeds))


def _rank(
    tables: Tables, teams: Ints, steps: Steps, places: list[str], witness: Witness | None
) -> Ints:
    """Each row of four teams in order, placing one at a time."""
    row, percentages = np.arange(len(teams)), _percentages(tables, teams)
    order = []
    for place in places:
        order.append(_best(tables, teams, percentages, steps, place, witness))
        percentages[row, order[-1]] = -1
    return np.take_along_axis(teams, np.stack([*order, percentages.argmax(axis=1)], axis=1), axis=1)


def _best(
    tables: Tables,
    teams: Ints,
    percentages: Floats,
    steps: Steps,
    place: str,
    witness: Witness | None,
) -> Ints:
    """Which of each row's four teams goes first."""
    run, tied = _runs(tables, teams), _highest(percentages)
    unsettled = np.flatnonzero(_count(tied) > 1)
    while unsettled.size:
        rows = unsettled
        for name, step in steps.items():
            ties = Ties(tables, run[rows], teams[rows], tied[rows])
            kept = tied[rows] = _highest(np.where(ties.tied, step(ties), -1))
            if witness:
                witness(place, name, ties, kept)
            # Once a team drops out, the others start again from the first step.
            rows = rows[_count(kept) == _count(ties.tied)]
            if not rows.size:
                break
        unsettled = unsettled[_count(tied[unsettled]) > 1]
    return np.asarray(tied.argmax(axis=1))


def _runs(tables: Tables, teams: Ints) -> Ints:
    return np.arange(len(teams)) // (len(teams) // len(tables.marks))


def _percentages(tables: Tables, teams: Ints) -> Floats:
    return tables.percentage[_runs(tables, teams)[:, None], teams]


def _highest(scores: Floats) -> Bools:
    # Column by column, since NumPy is slow to reduce along a short last axis.
    one, two, three, four = scores.T
    return np.asarray(scores == np.maximum(np.maximum(one, two), np.maximum(three, four))[:, None])


def _count(tied: Bools) -> Ints:
    return np.asarray(np.bitwise_count(np.ascontiguousarray(tied).view(np.uint32))[:, 0])
