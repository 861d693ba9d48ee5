"""A season's odds, as users get them."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from playfit.errors import counted
from playfit.football.data.leagues import League
from playfit.football.season.win_totals import price_win_totals
from playfit.football.seeding.standings import Standings
from playfit.notebook import Tabular

LEAST_IMPORTANCE = 0.002
"""A game in `swings` is worth showing from this importance. Below it, its chances look alike."""


@dataclass(frozen=True, eq=False, repr=False)
class SeasonOdds(Tabular):
    """Each team's prospects, over many simulated runs of the rest of a season.

    Attributes:
        league: Whose season it is.
        season: Its year.
        runs: The number of runs.
        games_left: The number of these teams' games still to come that count in `wins`.
        table: As `to_frame`.
        proved: Each `team` of `table`, and for each of its chances: true or false where that is
            certain whatever the results to come, and otherwise null.
        win_distribution: `team`, `wins` and `probability`. A tie is half a win.
        goal: The chance that `swings` is about: `playoffs` where there are any.
        swings: Each open game, with both teams' chances of the `goal` if they win it and if they
            lose it. `swing` is the sum of those two differences. `importance`, which orders the
            table, is how far the result is expected to move the chances of all the teams shown,
            added up. `other_team` is the one that depends on it most without playing in it.
        standings: Once an NFL regular season is over, its standings and tiebreakers.
        rounds: The `game_type` of each playoff round, with the column for reaching it.
        field: The playoff's teams in order of seed, once they are chosen; in the NFL, the AFC's
            come first. Until then, college has the likeliest field here, and the NFL none.
        bracket: The games of that `field` whose teams are known, with their seeds and any scores.
        contenders: Once the field is chosen, its teams that have not been beaten.
        title_games: Once college's title games are all that is left before the bowls, those that
            are not listed: rows for a schedule, with the teams that the standings pair.
        notes: What was assumed.
    """

    league: League
    season: int
    runs: int
    games_left: int
    table: pl.DataFrame
    proved: pl.DataFrame
    win_distribution: pl.DataFrame
    goal: str | None
    swings: pl.DataFrame
    standings: Standings | None
    rounds: dict[str, str]
    field: tuple[str, ...]
    bracket: pl.DataFrame
    contenders: frozenset[str]
    title_games: pl.DataFrame
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        sizes = f"{counted(self.table.height, 'team')}, {counted(self.runs, 'run')}"
        return f"<SeasonOdds: {self.season}, {sizes}>"

    @property
    def chances(self) -> list[str]:
        """The columns that hold probabilities in this league."""
        return self.proved.columns[1:]

    @property
    def has_nfl_divisions(self) -> bool:
        """Whether the season has the NFL's divisions, and so its clinching and its draft."""
        return "division" in self.chances

    def to_frame(self) -> pl.DataFrame:
        """A row for each team.

        `won`, `lost` and `tied` are its record so far. `wins` is its expected total, a tie
        counting half, and `wins_low` to `wins_high` is the range that holds nearest 80% of runs.

        `playoffs`, `bye`, `title` and `seed_1` onward are the chances of winning those.

        The NFL adds `division` and `conference`, and the chances of reaching the
        `divisional_round` and the `conference_final`. `first_pick` is the chance of the draft's,
        and `mean_pick` is before trades. `status` is `clinched` or `eliminated` where a playoff
        place is proved won or lost, and `clinched` is the most that is proved won.

        College adds `bowl_eligible`, `conference_title`, and the chances of reaching the
        conference's `title_game`, the `quarterfinal`, the `semifinal` and the `final`.
        `conference_best` is the chance of the conference's best record, shared where tied. Its
        `wins` leave out title games and bowls, and its records include them.

        In other leagues, `playoffs`, `division`, `conference` and `title` are null.
        """
        return self.table

    def price_win_totals(
        self, bets: str | Sequence[str], market: str | Sequence[str] = ()
    ) -> pl.DataFrame:
        """Price bets such as "KC over 10.5 at -120", given the market.

        `market` holds quotes in the same form, from a bookmaker that you trust. For a team with
        none, the bet's own price stands for the market.

        `win_probability`, `push_probability` and `value`, the mean profit on a stake of 1, are
        given the market. `our_win_probability` and `our_wins` are the simulation's alone.
        """
        bets = [bets] if isinstance(bets, str) else bets
        market = [market] if isinstance(market, str) else market
        return price_win_totals(self.win_distribution, bets, market)

    def chances_as_text(self) -> pl.DataFrame:
        """As `to_frame`, with probabilities for people. Only a proved one is "yes" or "no"."""
        return self.table.with_columns(
            pl.Series(name, map(_as_text, self.table[name], self.proved[name]), pl.String)
            for name in self.chances
        )


def _as_text(chance: float | None, proved: bool | None) -> str | None:
    if chance is None:
        return None
    if proved is not None:
        return "yes" if proved else "no"
    return "<1%" if chance < 0.01 else ">99%" if chance > 0.99 else f"{chance:.0%}"
