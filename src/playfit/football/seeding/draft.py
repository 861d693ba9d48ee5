"""The order of the NFL's draft, in many runs at once.

Teams pick by the playoff round reached, then the worse record, then the weaker schedule. Of teams
that are still level, each conference offers its lowest ranked, and the loser of a tiebreak between
those two picks first. These are the steps in nflseedR's article "NFL Tiebreaking Procedures".
"""

import numpy as np
from numpy.typing import NDArray

from playfit.arrays import Bools, Floats, Ints
from playfit.football.seeding.games import WIN
from playfit.football.seeding.tiebreakers import (
    FinishedSeasons,
    Ladder,
    coin,
    four_common_games,
    head_to_head,
    rank,
    rank_conferences,
    strength_of_victory,
)

_LOSER_FIRST: Ladder = {
    "head-to-head": lambda ties: -head_to_head(ties),
    "common games": lambda ties: -four_common_games(ties),
    "strength of victory": lambda ties: -strength_of_victory(ties),
    "a coin": lambda ties: -coin(ties),
}
# The criteria are added into one number, each too small to outweigh any difference in the one
# before it. Two records differ by over 1 / 34^2, and two schedules' strengths by over 1 / 600^2.
_SCHEDULE_WEIGHT = 1e-4
_RANK_WEIGHT = 1e-12


def draft_order(seasons: FinishedSeasons, divisions: Ints, reached: NDArray[np.int8]) -> Ints:
    """The teams in order of their picks, before trades, of shape (32, runs)."""
    meetings = (seasons.opponents[:, :, None] == np.arange(32)).sum(axis=1, dtype=np.float64)
    opponents_games = meetings @ seasons.games[:, None]
    schedule_strength = meetings @ seasons.half_wins / np.maximum(WIN * opponents_games, 1)
    # The team with the least success picks first.
    success = 2 * reached + seasons.percentage + _SCHEDULE_WEIGHT * schedule_strength

    # Ranking a whole conference is slow, so it is done only where two of its teams are level.
    conference, run = np.nonzero(_has_level_teams(success.reshape(2, 16, -1)))
    ranked = rank_conferences(seasons, divisions[:, :, conference, run], run, 16)
    with_ranks = success.copy()
    with_ranks[ranked, run] -= _RANK_WEIGHT * np.arange(16)[:, None]
    order = with_ranks.argsort(axis=0)

    # Where any two teams are level, the two conferences' orders are merged by the tiebreakers.
    run = np.flatnonzero(_has_level_teams(success))
    queues = with_ranks[:, run].reshape(2, 16, -1).argsort(axis=1).swapaxes(0, 1)
    queues[:, 1] += 16  # The NFC's teams follow the AFC's.
    order[:, run] = rank(seasons, queues, run, _LOSER_FIRST, range(32), merits=-success)
    return np.asarray(order)


def _has_level_teams(success: Floats) -> Bools:
    """Whether any two teams are level. The teams are on the last axis but one."""
    gaps = np.diff(np.sort(success, axis=-2), axis=-2)
    return np.asarray((gaps == 0).any(axis=-2))
