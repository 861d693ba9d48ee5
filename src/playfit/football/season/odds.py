"""What a simulated season returns."""

from dataclasses import dataclass

import polars as pl

from playfit.football.season.standings import Standings


@dataclass(frozen=True, eq=False, repr=False)
class SeasonOdds:
    """Each team's prospects, over many simulated runs of the rest of a season.

    Attributes:
        season: Its year.
        runs: The number of runs.
        table: As `to_frame`.
        win_distribution: `team`, `wins` and `probability`. A tie is half a win.
        swings: Each open game with both teams' playoff chances if they win it and if they lose
            it, in order of `swing`: the sum of the two differences.
        standings: Once an NFL regular season is over, its standings and tiebreakers.
        contenders: With `standings`, the playoff teams not yet beaten.
        notes: What was assumed.
    """

    season: int
    runs: int
    table: pl.DataFrame
    win_distribution: pl.DataFrame
    swings: pl.DataFrame
    standings: Standings | None
    contenders: frozenset[str]
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return f"<SeasonOdds: {self.season}, {self.table.height} teams, {self.runs:,} runs>"

    def to_frame(self) -> pl.DataFrame:
        """A row for each team.

        `won`, `lost` and `tied` are its record so far. `wins` is its expected total, a tie
        counting half, and `wins_low` to `wins_high` holds 80% of runs. `playoffs`, `division`,
        `conference`, `title` and `seed_1` onward are probabilities: null, like `conference_name`
        and `division_name`, in a league whose divisions we don't know.
        """
        return self.table

    def chances_as_text(self) -> pl.DataFrame:
        """As `to_frame`, with probabilities for people. Only a settled one is "yes" or "no"."""
        names = self.table.columns[self.table.columns.index("playoffs") :]
        alive = pl.col("team").is_in(list(self.contenders))
        open_to = {
            "title": alive & (alive.sum() > 1),
            "conference": alive & (alive.sum().over("conference_name") > 1),
        }

        def text(name: str) -> pl.Expr:
            chance = pl.col(name)
            settled = pl.lit(self.standings is not None) & ~open_to.get(name, pl.lit(False))
            return (
                pl.when(settled)
                .then(pl.when(chance > 0.5).then(pl.lit("yes")).otherwise(pl.lit("no")))
                .when(chance < 0.01)
                .then(pl.lit("<1%"))
                .when(chance > 0.99)
                .then(pl.lit(">99%"))
                .otherwise(pl.format("{}%", (100 * chance).round().cast(pl.Int64)))
                .alias(name)
            )

        return self.table.with_columns(map(text, names))
