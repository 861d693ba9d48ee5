"""What a season decides besides win totals: who gets each prize in a run, and what is proved."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from playfit.arrays import Bools, Ints
from playfit.football.data.teams import FIRST_NFL_SEASON
from playfit.football.season.sampler import Runs
from playfit.football.season.what_if import FixedResults
from playfit.football.seeding.bracket import Bracket, PlayedBracket, Playoffs
from playfit.football.seeding.games import SeasonGames
from playfit.football.seeding.standings import Standings
from playfit.football.seeding.tiebreakers import places_in

Awards = dict[str, NDArray[Any]]
"""What each team got in each run, of shape (teams, runs), under the column that holds its mean."""

Proofs = dict[str, Ints]
"""What is known of each team's winning each prize, as one of the four values below."""
DOES_NOT_APPLY = -1
IMPOSSIBLE = 0
POSSIBLE = 1
CERTAIN = 2


class Prizes:
    """The prizes of a league that we know nothing of: none. Leagues that we know extend this.

    Attributes:
        goal: The chance that `SeasonOdds.swings` is about, if any.
        playoffs: The league's playoff, if it has one.
        field: The playoff's teams, as `Playoffs` takes them, once they have been chosen.
        standings: As in `SeasonOdds`, like `title_games`.
    """

    goal: str | None = None
    playoffs: Playoffs | None = None
    field: Ints | None = None
    standings: Standings | None = None
    title_games: pl.DataFrame = pl.DataFrame()

    def __init__(self, season: SeasonGames) -> None:
        self._season = season

    def postseason_teams(self) -> frozenset[str]:
        """The teams whose postseason games a user can fix: those of the field still unbeaten."""
        if self.playoffs is None or self.field is None:
            return frozenset()
        unbeaten = np.setdiff1d(self.field, self.playoffs.beat.nonzero()[1])
        return frozenset(self._season.members["team"][unbeaten])

    def award(self, runs: Runs) -> Awards:
        """Play any postseason, and say what each team gets."""
        return {}

    def prove(self, table: pl.DataFrame, fixed: FixedResults) -> Proofs:
        """What is proved of each chance in the tally's table."""
        return {}

    def projected_field(self, table: pl.DataFrame) -> Ints | None:
        """Before the field is chosen, the likeliest one, if the league projects it."""
        return None

    def notes(self) -> Iterator[str]:
        yield (
            f"Divisions are known only for the NFL's 32 teams from {FIRST_NFL_SEASON}, "
            "so this league gets win totals alone."
        )


def proof(certain: ArrayLike, possible: ArrayLike) -> Ints:
    return np.where(certain, CERTAIN, possible)


def only_one_left(possible: Bools) -> Ints:
    """A prize that someone must get is certain for a team when no other can get it."""
    return proof(possible & (possible.sum() == 1), possible)


def play_playoffs(
    playoffs: Playoffs, field: Ints, runs: Runs, weeks_before: int = 0
) -> tuple[PlayedBracket, Awards]:
    """Play the bracket, which follows `weeks_before` other weeks of the postseason."""
    bracket = playoffs.bracket

    def play_round(stage: int, games: Ints) -> Bools:
        return runs.play(weeks_before + stage, games, stage < bracket.hosted_rounds)

    played = playoffs.play(field, play_round)
    seeds = places_in(field, len(played.reached), unplaced=bracket.size + 1)
    return played, _playoff_awards(bracket, seeds, played.reached)


def prove_playoffs(
    playoffs: Playoffs, best: Ints, worst: Ints, field: Ints | None, fixed: FixedResults
) -> Proofs:
    """What is proved, given each team's `best` and `worst` seed and the games of any `field`."""
    bracket = playoffs.bracket
    is_in = worst <= bracket.size
    least = np.where(worst <= bracket.byes, 2, is_in)
    most = np.where(best <= bracket.size, len(bracket.rounds) + 1, 0)
    if field is not None:
        reached = playoffs.every_way(field, fixed.postseason).reached[is_in]
        least[is_in] = reached.min(axis=1)
        most[is_in] = reached.max(axis=1)
    # These stand for runs, in which each team gets every seed that it may.
    seeds = np.arange(bracket.size + 2).clip(best[:, None], worst[:, None])
    awards = _playoff_awards(bracket, seeds, np.column_stack([least, most]))
    return {name: proof(won.all(axis=1), won.any(axis=1)) for name, won in awards.items()}


def _playoff_awards(
    bracket: Bracket, seeds: NDArray[np.integer], reached: NDArray[np.integer]
) -> Awards:
    awards = {"bye": seeds <= bracket.byes}
    awards |= {f"seed_{seed}": seeds == seed for seed in range(1, bracket.size + 1)}
    for stage, name in enumerate([*bracket.rounds.values(), "title"], 1):
        awards[name] = reached >= stage
    return awards | {"playoffs": reached > 0}
