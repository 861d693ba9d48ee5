"""A season's teams and games, as the arrays that seeding and simulation work on."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from playfit.arrays import Bools, Ints
from playfit.errors import InputError, listing
from playfit.football.data.leagues import COLLEGE, NFL, League
from playfit.football.data.members import ARMY_NAVY, rows_by_team, shown_members
from playfit.football.data.schedule import Schedule
from playfit.football.data.teams import FIRST_NFL_SEASON, NFL_DIVISIONS, NFL_TEAMS, TEAMS, franchise
from playfit.football.seeding.completeness import check_college_games, check_nfl_games

Outcomes = NDArray[np.int8]
"""Games' outcomes for one of their teams, in half wins."""
LOSS = 0
TIE = 1
WIN = 2

HOME_OUTCOME = ((pl.col("home_score") - pl.col("away_score")).sign() + TIE).cast(pl.Int8)
IS_TITLE_GAME = pl.col("title_game").fill_null(False)
INDEPENDENT = "(?i)independent"
"""A pattern for the "conference" of a college team that is in none."""
BEFORE_TITLE_GAMES = ~IS_TITLE_GAME & ~ARMY_NAVY
"""College's regular games that count towards conference races and the playoff."""


class GameSlots:
    """Games arranged by team: a row for each team, and a slot in it for each of its games.

    Attributes:
        open: Which games are still to be played.
        home: The home team of each open game, like `away`.
        open_pairs: Both of those teams.
        opponents: The opponent in each slot, or -1 past the team's last game.
    """

    def __init__(self, games: pl.DataFrame, teams: int) -> None:
        """`games` has team numbers `home` and `away`, and the home team's `outcome` or null."""
        home = games["home"].to_numpy()
        away = games["away"].to_numpy()
        self.open = games["outcome"].is_null().to_numpy()
        self.home = home[self.open]
        self.away = away[self.open]
        self.open_pairs = games.filter(self.open)["home", "away"].rows()
        self._outcomes = games["outcome"].fill_null(LOSS).to_numpy()
        # Each slot's row in a list of all the home teams, then all the away teams, then a blank.
        playing = np.concatenate([home, away])
        counts = np.bincount(playing, minlength=teams)
        filled = np.arange(counts.max(initial=1)) < counts[:, None]
        self._rows = np.full(filled.shape, len(playing))
        self._rows[filled] = np.argsort(playing, kind="stable")
        self.opponents = self.by_team(away, home, blank=-1)

    @cached_property
    def open_meetings(self) -> list[list[tuple[int, int, int]]]:
        """Each team's open games, with the opponent, and 1 at home or -1 away."""
        meetings: list[list[tuple[int, int, int]]] = [[] for _ in self._rows]
        for game, (home, away) in enumerate(self.open_pairs):
            meetings[home].append((game, away, 1))
            meetings[away].append((game, home, -1))
        return meetings

    def outcomes(self, open_outcomes: Outcomes) -> Outcomes:
        """Of shape (teams, slots, runs), from the home teams' in (open games, runs)."""
        games = len(self.open)
        runs = open_outcomes.shape[1]
        rows = np.zeros((2 * games + 1, runs), np.int8)
        rows[:games] = self._outcomes[:, None]
        rows[:games][self.open] = open_outcomes
        rows[games:-1] = WIN - rows[:games]
        return rows.take(self._rows, axis=0)

    def by_team(self, home: ArrayLike, away: ArrayLike, blank: int = False) -> NDArray[Any]:
        """Put each game's values for its home and its away team into those teams' slots."""
        return np.concatenate([home, away, [blank]]).take(self._rows)

    def extremes(self, fixed: Mapping[int, int]) -> Outcomes:
        """The `outcomes` of two runs, in which every team loses its open games, and wins them.

        `fixed` has the home team's outcome in any open games that are not left to chance.
        """
        open_outcomes = np.tile(np.array([LOSS, WIN], np.int8), (len(self.home), 1))
        for game, outcome in fixed.items():
            open_outcomes[game] = outcome
        outcomes = self.outcomes(open_outcomes)
        return np.sort(outcomes, axis=2)


@dataclass(frozen=True, eq=False)
class SeasonGames:
    """One season. In the NFL, team `t` is in division `t // 4` and conference `t // 16`.

    Attributes:
        league: Whose rules apply.
        year: The season.
        members: A row for each team, as in `Schedule.members`, with the NFL's divisions. A
            conference's teams are together. In college, `complete` says whether all of a team's
            games are listed.
        shown: The teams that were asked about.
        games: Its regular season, less cancelled games, with the columns that `GameSlots` needs.
            College's listed title games are among them.
        playoff_games: The playoff games and bowls listed so far, likewise.
        has_nfl_divisions: Whether it has the NFL's 32 teams, in their divisions of today.
        notes: What was assumed.
    """

    league: League
    year: int
    members: pl.DataFrame
    shown: tuple[str, ...]
    games: pl.DataFrame
    playoff_games: pl.DataFrame
    has_nfl_divisions: bool
    notes: tuple[str, ...]

    @classmethod
    def of(
        cls,
        schedule: Schedule,
        year: int | None = None,
        division: str | None = None,
        conference: str | None = None,
    ) -> "SeasonGames":
        """The season must be whole, at least for the teams of this division and conference.

        If only teams of the top division are shown, only their games are kept.
        """
        games = schedule.games(year)
        year = games["season"][0]
        members = schedule.members.filter(season=year)
        places = {franchise(team): at for at, team in enumerate(members["team"])}
        has_todays_teams = year >= FIRST_NFL_SEASON and places.keys() == {*NFL_TEAMS}
        has_nfl_divisions = schedule.league == NFL and has_todays_teams
        if has_nfl_divisions:
            names = pl.Series(np.repeat(list(NFL_DIVISIONS), 4))
            members = members[[places[code] for code in NFL_TEAMS]]
            members = members.with_columns(conference=names.str.head(3), division=names)
            _check_decided(games.filter("playoff"))
        shown = shown_members(members, division, conference, f"Season {year}")
        notes = check_nfl_games(games) if schedule.league == NFL else ()
        if schedule.league == COLLEGE:
            is_chosen = bool(division or conference)
            members, shown, notes = check_college_games(games, members, shown, is_chosen=is_chosen)
            members = members.sort("conference", "team")

        games = games.remove(status="cancelled")
        if shown["top"].all():
            top = members.filter("top")["team"].implode()
            games = games.filter(pl.any_horizontal(pl.col(TEAMS).is_in(top)))
            playing = rows_by_team(games)["team"].implode()
            members = members.filter(pl.col("top") | pl.col("team").is_in(playing))
        numbers = {team: at for at, team in enumerate(members["team"])}
        # Sorting keeps the runs from depending on the order of the file's rows.
        games = games.with_columns(
            home=pl.col("home_team").replace_strict(numbers, return_dtype=pl.Int64),
            away=pl.col("away_team").replace_strict(numbers, return_dtype=pl.Int64),
            outcome=HOME_OUTCOME,
        ).sort("week", "home", "away")
        return cls(
            schedule.league,
            year,
            members,
            tuple(shown["team"]),
            games.remove("playoff"),
            games.filter("playoff"),
            has_nfl_divisions,
            notes,
        )

    @cached_property
    def teams(self) -> tuple[str, ...]:
        return tuple(self.members["team"])

    @cached_property
    def slots(self) -> GameSlots:
        return GameSlots(self.games, len(self.teams))

    @cached_property
    def open_games(self) -> pl.DataFrame:
        """The regular-season games still to be played."""
        return self.games.filter(self.slots.open)

    def slots_where(self, condition: pl.Expr) -> Bools:
        """Which of each team's slots hold a game that meets the condition."""
        flags = self.games.with_columns(flag=condition.fill_null(False))["flag"].to_numpy()
        return self.slots.by_team(flags, flags)

    def records(self) -> pl.DataFrame:
        """Each team's conference and division, and its games `won`, `lost` and `tied` so far.

        As each league counts them, college's records include the postseason and others' do not.
        """
        games = self.games.vstack(self.playoff_games) if self.league == COLLEGE else self.games
        played = games.drop_nulls("outcome")
        home, away, outcome = played["home", "away", "outcome"].to_numpy().T
        counts = np.zeros((WIN + 1, len(self.teams)), np.int64)
        np.add.at(counts, ([outcome, WIN - outcome], [home, away]), 1)
        return self.members.select(
            "team",
            conference_name="conference",
            division_name="division",
            won=counts[WIN],
            lost=counts[LOSS],
            tied=counts[TIE],
        )


def half_wins_in(outcomes: Outcomes, games: Bools) -> Ints:
    """Each team's half wins in these of its slots, of shape (teams, runs)."""
    # Sums in the outcomes' own small type are several times as fast, where they fit in it.
    kind = np.min_scalar_type(-WIN * games.shape[1] - 1)
    return np.asarray(np.einsum("tsr,ts->tr", outcomes, games.astype(kind)).astype(np.int16))


def _check_decided(playoffs: pl.DataFrame) -> None:
    """Refuse a playoff game that is over and has no winner: each run would play it again."""
    undecided = playoffs.filter((pl.col("status") == "cancelled") | (HOME_OUTCOME == TIE))
    if not undecided.is_empty():
        raise InputError(
            "A playoff game cannot be tied or cancelled. Give the final score of "
            f"{listing(undecided['game_id'], 4)}."
        )
