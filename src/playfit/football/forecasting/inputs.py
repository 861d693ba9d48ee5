"""The forecaster's first step: gather results, drives, starters, lines and what the user says."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl

from playfit.arrays import Bools, Floats, Ints
from playfit.errors import argument, counted
from playfit.football.data.drives import Drives
from playfit.football.data.expressions import PLAYED, SEASON
from playfit.football.data.schedule import Week
from playfit.football.forecasting.drives import NO_DRIVES, drives_of_played_games
from playfit.football.forecasting.fixtures import Fixtures, first_week
from playfit.football.forecasting.overrides import (
    Adjustments,
    StarterChoices,
    parse_name,
    parse_points,
    read_overrides,
)
from playfit.football.forecasting.settings import ForecastSettings
from playfit.football.forecasting.starters import Lineup

_LATER_WEEKS = 6  # after the last listed game; enough for any league's playoffs
_HAS_LINE = pl.coalesce("spread_line", "total_line").is_not_null()


@dataclass(frozen=True)
class ForecastOptions:
    """The arguments of `track`, which says what each one means."""

    past_lines: bool = False
    market: bool = False
    adjust: Adjustments = None
    quarterbacks: StarterChoices = None
    settings: ForecastSettings | None = None


class Inputs:
    """Everything that the forecaster is told, checked and lined up.

    Attributes:
        fixtures: The games.
        market: Whether to learn from the lines posted for coming games.
        rated_weeks: The past weeks for which the filter keeps the ratings going in. The last
            week to be finished is always one.
        later_weeks: The weeks after the last listed game, in which playoffs may be simulated.
        drives: The drives that belong to played games.
        team_weeks: The rows of `Fixtures.team_games`, followed by a row for each team that has no
            game in one of `rated_weeks` or `later_weeks`. Its `played` is false in a later week,
            and null in a rated one.
        lineup: The starting quarterback in each row of `team_weeks`.
        adjustments: The points that the user adds in each row of `team_weeks`.
        lines_from: The first played week with a line to learn from; None if lines are not used.
        posted: Whether each game is a coming one whose line is used.
        notes: What was assumed or left out.
    """

    def __init__(
        self,
        fixtures: Fixtures,
        drives: Drives | None,
        options: ForecastOptions,
        rated_weeks: Collection[Week] = (),
    ) -> None:
        self.fixtures = fixtures
        self.market = options.market
        self.rated_weeks = set(filter(None, [*rated_weeks, fixtures.last_finished]))
        season = fixtures.now.season
        last_listed = fixtures.games.filter(season=season)["week"][-1]
        self.later_weeks = [Week(season, last_listed + 1 + ahead) for ahead in range(_LATER_WEEKS)]
        self.drives, notes = drives_of_played_games(fixtures, drives) if drives else (NO_DRIVES, [])
        self.team_weeks = self._team_weeks()

        choices = read_overrides(fixtures, options.quarterbacks, parse_name)
        self.lineup = Lineup(self.team_weeks, fixtures.team_count, choices)
        self.notes = [*fixtures.schedule.notes, *notes, *self.lineup.notes]
        self.adjustments = self._adjustments(options.adjust)

        self.lines_from = None
        if options.past_lines or options.market:
            self.lines_from = first_week(fixtures.games.filter(_HAS_LINE, status="played"))
        if options.past_lines and not self.lines_from:
            self.notes.append(
                "No game played has a line, so there are no past lines to learn from."
            )
        self.posted = self._posted() if options.market else np.zeros(len(fixtures.games), bool)
        if not (fixtures.last_played or self.posted.any()):
            self.notes.append("No game has been played yet, so teams are rated as average.")

    def rows_in(self, week: Week) -> Ints:
        """Each team's first row of `team_weeks` in one of `rated_weeks` or `later_weeks`."""
        return self._first_rows(self.team_weeks["week"] == week.week, week.season)

    def next_rows(self) -> Ints:
        """Each team's row for its next game, or for a later week if it has no game left."""
        return self._first_rows(~self.team_weeks["played"], self.fixtures.now.season)

    def _first_rows(self, wanted: pl.Series, season: int) -> Ints:
        """The first wanted row of each of a season's teams, in the order of `Fixtures.members`."""
        rows = (wanted & (self.team_weeks["season"] == season)).arg_true().to_numpy()
        _, first = np.unique(self.team_weeks["member"].to_numpy()[rows], return_index=True)
        return rows[first]

    def _team_weeks(self) -> pl.DataFrame:
        fixtures = self.fixtures
        weeks = [
            {
                **vars(week),
                "played": False if week in self.later_weeks else None,
                "playoff": week.week > (fixtures.league.last_week(week.season) or np.inf),
            }
            for week in [*self.later_weeks, *self.rated_weeks]
        ]
        teams = fixtures.members["season", "member", "number"]
        idle = pl.DataFrame(weeks).join(teams, "season", maintain_order="left_right")
        idle = idle.join(fixtures.team_games, ["member", "week"], "anti", maintain_order="left")
        rows = pl.concat([fixtures.team_games.drop("row"), idle], how="diagonal_relaxed")
        first_drives = self.drives.unique("row", keep="first")
        seen = first_drives.select("row", seen_name="quarterback", seen_id="quarterback_id")
        return rows.with_row_index("row").join(seen, "row", "left", maintain_order="left")

    def _adjustments(self, adjust: Adjustments) -> Floats:
        points = np.zeros(len(self.team_weeks))
        for team, given in read_overrides(self.fixtures, adjust, parse_points).items():
            coming = self.team_weeks.filter(given.last.compare() <= 0, number=team, played=False)
            points[coming["row"]] = given.value
            self.notes.append(f"Adjusted {given.team} by {given.value:+g} {given.period}.")
        return points

    def _posted(self) -> Bools:
        fixtures = self.fixtures
        is_coming = ~PLAYED & (fixtures.now.season == SEASON)
        has_line = fixtures.games.select(_HAS_LINE & is_coming).to_series().to_numpy()
        # A line was set with the listed starter in mind, so it says little of another.
        overruled = has_line & fixtures.in_either_team(self.lineup.overruled)
        posted: Bools = has_line & ~overruled
        self.notes.append(
            f"Learned from the lines of {counted(posted.sum(), 'game')} to come. Each is forecast "
            "at about its own line, plus any adjustment."
            if posted.any()
            else "No game to come has a line that can be used."
        )
        if overruled.any():
            self.notes.append(
                f"{argument('quarterbacks')} changes a starter in "
                f"{counted(overruled.sum(), 'game')} with a line, so ratings were used there."
            )
        return posted
