"""The NFL's prizes: divisions, seeds, playoff rounds and draft picks."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from playfit.errors import counted
from playfit.football.season.prizes import (
    CERTAIN,
    IMPOSSIBLE,
    Awards,
    Prizes,
    Proofs,
    only_one_left,
    play_playoffs,
    proof,
    prove_playoffs,
)
from playfit.football.season.sampler import Runs
from playfit.football.season.what_if import FixedResults
from playfit.football.seeding.bracket import Playoffs, nfl_bracket
from playfit.football.seeding.clinching import LAST_DIVISION_WINNER, seed_bounds
from playfit.football.seeding.draft import draft_order
from playfit.football.seeding.games import SeasonGames
from playfit.football.seeding.standings import final_standings
from playfit.football.seeding.tiebreakers import (
    FinishedSeasons,
    places_in,
    rank_conferences,
    rank_divisions,
)

STATUS_COLUMNS = {
    "status": pl.col("playoffs").replace_strict({True: "clinched", False: "eliminated"}),
    "clinched": pl.coalesce(
        pl.when("seed_1").then(pl.lit("top seed")),
        pl.when("bye").then(pl.lit("bye")),
        pl.when("division").then(pl.lit("division")),
        pl.when("playoffs").then(pl.lit("playoffs")),
    ),
}
"""The columns that put `SeasonOdds.proved` into words."""


class NflPrizes(Prizes):
    goal = "playoffs"
    playoffs: Playoffs

    def __init__(self, season: SeasonGames, random: np.random.Generator) -> None:
        super().__init__(season)
        if season.open_games.is_empty():
            self.standings = final_standings(season, random)
            self.field = self.standings.field
        # Listed playoff games count only if the regular season leads to them.
        if self.field is None:
            season = replace(season, playoff_games=season.playoff_games.clear())
        self.playoffs = Playoffs(nfl_bracket(season.year), season)

    def award(self, runs: Runs) -> Awards:
        count = runs.outcomes.shape[2]
        coins = runs.random.random((32, count))
        if self.standings and self.field is not None:
            coins = self.standings.coins
        finished = FinishedSeasons(self._season.slots.opponents, runs.outcomes, coins)
        divisions = rank_divisions(finished)
        field = rank_conferences(finished, divisions, np.arange(count), self.playoffs.bracket.size)
        played, awards = play_playoffs(self.playoffs, field, runs)
        pick = places_in(draft_order(finished, divisions, played.reached))
        wins_division = places_in(divisions) == 1
        return awards | {"division": wins_division, "first_pick": pick == 1, "mean_pick": pick}

    def prove(self, table: pl.DataFrame, fixed: FixedResults) -> Proofs:
        slots = self._season.slots
        size = self.playoffs.bracket.size
        # The search for each team's best and worst seed starts from those that the runs have seen.
        seen = table.select(pl.col(r"^seed_\d$") > 0, pl.col("playoffs") < 1).to_numpy()
        best = 1 + seen.argmax(axis=1)
        worst = size + 1 - seen[:, ::-1].argmax(axis=1)
        if self.field is None:
            best, worst = seed_bounds(slots, size, fixed.regular, (best, worst))
        proofs = prove_playoffs(self.playoffs, best, worst, self.field, fixed)
        proofs["division"] = proof(worst <= LAST_DIVISION_WINNER, best <= LAST_DIVISION_WINNER)

        may_pick_first = table["first_pick"].to_numpy() > 0
        if self.field is None:
            # The first pick is out of reach of a team that must finish ahead of an eliminated one.
            extremes = FinishedSeasons(slots.opponents, slots.extremes(fixed.regular))
            worst_record, best_record = extremes.percentage.T
            limit = best_record[proofs["playoffs"] == IMPOSSIBLE].min(initial=1)
            may_pick_first = (proofs["playoffs"] != CERTAIN) & (worst_record <= limit)
        return proofs | {"first_pick": only_one_left(may_pick_first)}

    def notes(self) -> Iterator[str]:
        listed = self._season.playoff_games.height
        if self.field is not None:
            yield "Records and wins are of the regular season alone."
        elif listed:
            yield (
                f"Left out {counted(listed, 'listed playoff game')}, because "
                "the regular season's results do not lead to them."
            )
        elif self.standings:
            yield (
                "A seed depends on the NFL's later tiebreakers, which use points scored. Each run "
                "tosses a coin instead."
            )
