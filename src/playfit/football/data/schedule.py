"""A league's games, played or not, and how they looked at a past moment."""

from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from playfit.errors import InputError, check_range, counted, listing
from playfit.football.data.expressions import (
    CANCELLED,
    DAY,
    PERIOD,
    PLAYED,
    PLAYOFF,
    SEASON,
    WEEK,
    blanked,
)
from playfit.football.data.findings import Notes
from playfit.football.data.leagues import GENERAL, League
from playfit.football.data.members import is_minor, members_of
from playfit.football.data.teams import SCORES, team_names
from playfit.football.data.weeks import MAX_WEEK
from playfit.notebook import Tabular

LINES = ("spread_line", "total_line", "home_moneyline", "away_moneyline", "opening_spread")
ODDS = {
    "home_spread_odds": "spread_line",
    "away_spread_odds": "spread_line",
    "over_odds": "total_line",
    "under_odds": "total_line",
}
"""The American odds of each bet, with the line that they are for."""

GAME_WEEK_NEWS = (*LINES, *ODDS, "home_qb_id", "away_qb_id", "home_qb_name", "away_qb_name", "wind")
"""Columns that are not known until the week of the game."""


@dataclass(frozen=True, order=True)
class Week:
    """A week of a season. Weeks compare in order of time."""

    season: int
    week: int

    def __str__(self) -> str:
        return f"week {self.week} of {self.season}"

    def compare(self) -> pl.Expr:
        """For each row with a season and week: below 0 if it is earlier, above 0 if later."""
        return 1000 * (SEASON - self.season) + WEEK - self.week


def game_status(league: League) -> pl.Expr:
    """Each game's `status`, for rows of `Schedule.frame`."""
    passed = (PERIOD.filter(PLAYED).max() > PERIOD).fill_null(False)
    if league.top_division:  # Some scores of the lower divisions never come, so none is awaited.
        minor = is_minor(league)
        is_settled = PLAYED | CANCELLED | minor
        is_over = is_settled.all() & (PLAYED.mean() > 0.5) & ~minor.all()
        passed |= is_over.over("season", "week")
    redated = DAY.filter(PLAYED).max() < DAY
    awaited = redated | (pl.col("marked_postponed") & (SEASON.filter(PLAYED).max() <= SEASON))
    return (
        pl.when(PLAYED)
        .then(pl.lit("played"))
        .when(CANCELLED | (passed & ~awaited.fill_null(False)))
        .then(pl.lit("cancelled"))
        .when(passed)
        .then(pl.lit("postponed"))
        .otherwise(pl.lit("scheduled"))
    )


@dataclass(frozen=True, eq=False, repr=False)
class Schedule(Tabular):
    """One row a game in order of time, as `read_schedule` returns them.

    Attributes:
        frame: As `to_frame`, but in place of `status` it has what the user or the table says of
            a blank game: that it is `marked_cancelled` or `marked_postponed`.
        notes: What was assumed or left out in reading.
        league: Whose rules and calendar the games follow.
        rankings: The playoff committee's lists, as `read_rankings` gives them, if downloaded.
    """

    frame: pl.DataFrame
    notes: Notes = ()
    league: League = GENERAL
    rankings: pl.DataFrame | None = None

    def __len__(self) -> int:
        return self.frame.height

    def __repr__(self) -> str:
        return f"<Schedule: {counted(len(self), 'game')}, {counted(len(self.seasons), 'season')}>"

    @property
    def seasons(self) -> tuple[int, ...]:
        return tuple(self.frame["season"].unique().sort())

    def teams(self, season: int | None = None) -> tuple[str, ...]:
        """A season's teams as it spells them; by default the latest's."""
        return tuple(sorted(team_names(self.games(season))))

    @cached_property
    def members(self) -> pl.DataFrame:
        """Each `season`'s `team`s, with `conference`, `division` and whether that is the `top`."""
        return members_of(self.frame, self.league)

    def to_frame(self) -> pl.DataFrame:
        """The games, with every column that we know of; null where the file did not say.

        `game_type` is REG, WC, DIV, CON, SB, or POST for a playoff game of no stated round.
        `status` is `played`, `scheduled`, `postponed` or `cancelled`. A blank game is cancelled
        once a later week has results, unless it is dated after all of them or said to be
        postponed. `title_game` marks a college game listed as regular but paired by results.
        `playoff_round` is first_round, quarterfinal, semifinal or championship, if the table says.
        """
        return self.frame.drop("marked_cancelled", "marked_postponed").hstack([self._status])

    @cached_property
    def _status(self) -> pl.Series:
        return self.frame.with_columns(status=game_status(self.league))["status"]

    def games(self, season: int | None = None) -> pl.DataFrame:
        """One season's rows of `to_frame`; by default the latest's."""
        return self.to_frame().filter(season=self._season(season))

    def _season(self, season: int | None) -> int:
        if season is not None and season not in self.seasons:
            raise InputError(
                f"The schedule has no season {season}. It has {listing(self.seasons, 30)}."
            )
        return self.seasons[-1] if season is None else season

    def next_week(self) -> Week | None:
        """The first week with a game still to be played, if there is one."""
        for status in ("scheduled", "postponed"):
            waiting = self.frame["season", "week"].filter(self._status == status)
            if len(waiting):
                return Week(*waiting.row(0))
        return None

    def through(self, season: int | None = None, week: int | None = None) -> "Schedule":
        """The schedule as it stood when `week` ended; week 0 of the NFL is before the season.

        Later games have no scores, lines or quarterbacks. Later playoff and title games and later
        seasons are gone, since who plays in them was not known. By default it is the latest
        season, whole.
        """
        week = MAX_WEEK if week is None else week
        check_range("The week", week, 0, MAX_WEEK)
        last = Week(self._season(season), week)
        return self._as_of(last, last)

    def before(self, season: int, week: int) -> "Schedule":
        """As `through` the week before, plus this week's pairings, lines and quarterbacks."""
        return self._as_of(Week(self._season(season), week - 1), Week(season, week))

    def _as_of(self, results: Week, news: Week) -> "Schedule":
        known = news.compare() <= 0
        drawn = ~PLAYOFF & pl.col("title_game").ne_missing(True)
        frame = self.frame.filter(known | ((news.season == SEASON) & drawn))
        frame = blanked(frame, results.compare() > 0, *SCORES)
        frame = blanked(frame, ~known, *GAME_WEEK_NEWS)
        # The committee's list for a week follows the games of the week before.
        listed = Week(results.season, results.week + 1).compare() <= 0
        rankings = None if self.rankings is None else self.rankings.filter(listed)
        return replace(self, frame=frame, rankings=rankings)
