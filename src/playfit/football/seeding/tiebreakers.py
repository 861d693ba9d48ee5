"""Ranking teams by their records and a ladder of tiebreakers, in many runs at once.

Teams are placed one at a time. Each step of a ladder scores the teams that are tied, and those with
the highest score stay in. Whenever a step drops a team, the rest start again from the first step.

The NFL's ladders are its "Tie-Breaking Procedures", less the steps that use points scored.

A set of teams is held as the bits of one number, so that a record against any set is one masked
sum. Team t has bit t mod 64, which tells apart the teams of a league or of a college conference.
In every array that has an axis for the runs, that axis is the last.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from playfit.arrays import Bools, Floats, Ints
from playfit.football.seeding.games import WIN, Outcomes, half_wins_in

_FEWEST_COMMON_GAMES = 4


class FinishedSeasons:
    """The finished regular seasons of many runs.

    Args:
        opponents: As in `GameSlots`, with -1 also for any game that does not count.
        outcomes: As `GameSlots` gives them.
        coins: A number for each team and run. The team with the larger one wins a coin toss.
        log: If it is a list, each step that is tried on a tie is added to it.
    """

    def __init__(
        self,
        opponents: Ints,
        outcomes: Outcomes,
        coins: ArrayLike = 0,
        log: "list[StepTried] | None" = None,
    ) -> None:
        counts = opponents >= 0
        self.opponents = opponents
        self.outcomes = outcomes
        self.log = log
        self.opponent_bits = _bit(opponents) * counts
        self.schedule_bits = np.bitwise_or.reduce(self.opponent_bits, axis=1)
        self.games = counts.sum(axis=1)
        self.half_wins = half_wins_in(outcomes, counts)
        self.percentage = _percentage(self.half_wins, self.games[:, None])
        self.coins = np.broadcast_to(coins, self.half_wins.shape)


class Ties:
    """Many ties, with one entry for each tied team: its `tie`, its `run` and its `team`.

    The ties are numbered in order from 0, and the entries of each are together.
    """

    def __init__(self, seasons: FinishedSeasons, tie: Ints, run: Ints, team: Ints) -> None:
        self.seasons = seasons
        self.tie = tie
        self.run = run
        self.team = team
        self.sizes = np.bincount(tie)
        self._starts = self.sizes.cumsum() - self.sizes

    def across(self, operation: np.ufunc, values: NDArray[Any]) -> NDArray[Any]:
        """Combine the values within each tie, and give the result to each of its entries."""
        return operation.reduceat(values, self._starts)[self.tie]

    @property
    def tied_teams(self) -> Ints:
        return self.across(np.bitwise_or, _bit(self.team))

    @property
    def outcomes(self) -> Outcomes:
        return self.seasons.outcomes[self.team, :, self.run]

    def games_against(self, opponents: Ints) -> Bools:
        """Which of each entry's games are against its set of `opponents`."""
        played = self.seasons.opponent_bits.take(self.team, axis=0)
        return (played & opponents[:, None]).astype(bool)

    def common_games(self) -> Bools:
        schedules = self.seasons.schedule_bits[self.team]
        return self.games_against(self.across(np.bitwise_and, schedules))

    def record_in(self, games: Bools) -> Floats:
        """Each entry's winning percentage in these games."""
        # `einsum` is NumPy's fastest sum along a short axis.
        flags = games.view(np.int8)
        return _percentage(np.einsum("es,es->e", self.outcomes, flags), np.einsum("es->e", flags))

    def strength_of(self, games: Bools) -> Floats:
        """The combined winning percentage of the opponents in these games."""
        opponents = self.seasons.opponents[self.team]
        half_wins = self.seasons.half_wins[opponents, self.run[:, None]].sum(axis=1, where=games)
        played = self.seasons.games[opponents].sum(axis=1, where=games)
        return np.asarray(half_wins / np.maximum(WIN * played, 1))

    def has_met_all(self) -> Bools:
        """Whether each entry's team has played all the others in its tie."""
        not_met = self.tied_teams & ~self.seasons.schedule_bits[self.team]
        return np.asarray(not_met == _bit(self.team))


class StepTried(NamedTuple):
    """A `step` of a `ladder` was tried on these `ties` for a `place`, and `kept` some entries."""

    ladder: "Ladder"
    place: int
    step: str
    ties: Ties
    kept: Bools


def head_to_head(ties: Ties) -> Floats:
    return ties.record_in(ties.games_against(ties.tied_teams))


def sweep_unless(counts_in_full: Bools, ties: Ties) -> Floats:
    """Head-to-head, which elsewhere counts only for beating all the others, or losing to all."""
    record = head_to_head(ties)
    is_sweep = ties.has_met_all() & ((record == 0) | (record == 1))
    return np.where(is_sweep | counts_in_full, record, 0.5)


def head_to_head_sweep(ties: Ties) -> Floats:
    is_pair = ties.sizes[ties.tie] == 2
    return sweep_unless(is_pair, ties)


def division_record(ties: Ties) -> Floats:
    return ties.record_in(ties.games_against(0xF * _bit(ties.team // 4 * 4)))


def conference_record(ties: Ties) -> Floats:
    return ties.record_in(ties.games_against(0xFFFF * _bit(ties.team // 16 * 16)))


def common_games(ties: Ties) -> Floats:
    return ties.record_in(ties.common_games())


def four_common_games(ties: Ties) -> Floats:
    games = ties.common_games()
    fewest = ties.across(np.minimum, games.sum(axis=1))
    return np.where(fewest >= _FEWEST_COMMON_GAMES, ties.record_in(games), 0.5)


def strength_of_victory(ties: Ties) -> Floats:
    return ties.strength_of(ties.outcomes == WIN)


def strength_of_schedule(ties: Ties) -> Floats:
    return ties.strength_of(ties.seasons.opponents[ties.team] >= 0)


def coin(ties: Ties) -> Floats:
    return ties.seasons.coins[ties.team, ties.run]


Step = Callable[[Ties], Floats]
Ladder = dict[str, Step]
"""Tiebreakers in order, under their names. The last must never leave two teams level."""

_LAST_STEPS: Ladder = {
    "strength of victory": strength_of_victory,
    "strength of schedule": strength_of_schedule,
    "a coin": coin,
}
WITHIN_DIVISION: Ladder = {
    "head-to-head": head_to_head,
    "division record": division_record,
    "common games": common_games,
    "conference record": conference_record,
    **_LAST_STEPS,
}
ACROSS_DIVISIONS: Ladder = {
    "head-to-head": head_to_head_sweep,
    "conference record": conference_record,
    "common games": four_common_games,
    **_LAST_STEPS,
}


def rank_divisions(seasons: FinishedSeasons) -> Ints:
    """The NFL's teams in order, of shape (4 places, 4 divisions, conferences, runs)."""
    teams, runs = seasons.half_wins.shape
    queues = np.arange(teams).reshape(-1, 4, 4, 1).T[..., None]
    return rank(seasons, queues, np.arange(runs), WITHIN_DIVISION, range(1, 5))


def rank_conferences(seasons: FinishedSeasons, divisions: Ints, run: Ints, count: int) -> Ints:
    """The first `count` teams of each conference, given its ranked `divisions` and its `run`.

    The divisions' winners come first. After them, only each division's best team that is still
    waiting takes part.
    """
    winners = rank(seasons, divisions[:1], run, ACROSS_DIVISIONS, range(1, 5))
    others = rank(seasons, divisions[1:], run, ACROSS_DIVISIONS, range(5, count + 1))
    return np.concatenate([winners, others])


def rank(
    seasons: FinishedSeasons,
    queues: Ints,
    run: Ints,
    ladder: Ladder,
    places: range,
    merits: Floats | None = None,
) -> Ints:
    """Fill these places in many races. Each place goes to the best team at the head of a queue.

    Args:
        seasons: The teams' results.
        queues: Teams, of shape (places in a queue, queues, ...). The last axes are the races'.
        run: Each race's run.
        ladder: What breaks a tie.
        places: The numbers of the places.
        merits: What ranks each team in each run. By default, it is the winning percentage.

    Returns:
        Teams, of shape (places, ...).
    """
    merits = seasons.percentage if merits is None else merits
    queues, run = np.broadcast_arrays(queues, run)
    length, width, *races = queues.shape
    queues = queues.reshape(length, width, -1)
    run = run[0, 0].ravel()
    race = np.arange(len(run))
    heads = queues[0].copy()
    standing = merits[heads, run]
    taken = np.zeros_like(heads)
    placed = []
    for place in places:
        best = _break_ties(seasons, heads, run, standing == standing.max(axis=0), ladder, place)
        placed.append(heads[best, race])
        position = taken[best, race] + 1
        next_team = queues[position % length, best, race]
        taken[best, race] = position
        heads[best, race] = next_team
        standing[best, race] = np.where(position < length, merits[next_team, run], -np.inf)
    return np.reshape(placed, (len(places), *races))


def _break_ties(
    seasons: FinishedSeasons, teams: Ints, run: Ints, tied: Bools, ladder: Ladder, place: int
) -> Ints:
    """Which of each race's `teams` goes first, of those `tied`. Both are (teams, races)."""
    unsettled = np.flatnonzero(tied.sum(axis=0) > 1)
    while unsettled.size:
        unchanged = unsettled
        for name, step in ladder.items():
            tie, row = np.nonzero(tied.T[unchanged])
            race = unchanged[tie]
            ties = Ties(seasons, tie, run[race], teams[row, race])
            scores = step(ties)
            kept = scores == ties.across(np.maximum, scores)
            tied[row, race] = kept
            if seasons.log is not None:
                seasons.log.append(StepTried(ladder, place, name, ties, kept))
            unchanged = unchanged[np.bincount(tie, kept) == ties.sizes]
            if not unchanged.size:
                break
        unsettled = unsettled[tied[:, unsettled].sum(axis=0) > 1]
    return np.asarray(tied.argmax(axis=0))


def places_in(orders: Ints, teams: int = 32, unplaced: int = 0) -> NDArray[np.int8]:
    """Each team's place from 1, of shape (teams, runs), in `orders` of (places, ..., runs)."""
    runs = orders.shape[-1]
    places = np.full((teams, runs), unplaced, np.int8)
    for place, placed in enumerate(orders, 1):
        places[placed, np.arange(runs)] = place
    return places


def _bit(team: Ints) -> Ints:
    return 1 << (team.astype(np.int64) & 63)  # Some platforms' default integers have 32 bits.


def _percentage(half_wins: NDArray[np.integer], games: NDArray[np.integer]) -> Floats:
    """A tie counts as half a win, and no games count as an even record."""
    return np.asarray((half_wins + (games == 0)) / (WIN * np.maximum(games, 1)))
