"""Following a league through its schedule, and the forecasts and records that come of it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from playfit.errors import InputError, listing
from playfit.football.data.drives import Drives
from playfit.football.data.schedule import Schedule, Week
from playfit.football.data.teams import find_team
from playfit.football.forecasting.design import Design, build_design
from playfit.football.forecasting.fixtures import Fixtures, lay_out
from playfit.football.forecasting.matching import Matched, match_drives
from playfit.football.forecasting.outlook import Outlook
from playfit.football.forecasting.record import Backtest
from playfit.football.forecasting.rival_files import read_rivals
from playfit.football.forecasting.settings import Settings, default_settings
from playfit.football.forecasting.standing import Standing, read_standing
from playfit.football.forecasting.walking import walk
from playfit.football.forecasting.weekly import Forecast
from playfit.football.ratings.model import Ratings
from playfit.progress import Progress, silent
from playfit.tables import Source


@dataclass(frozen=True, eq=False, repr=False)
class Tracking:
    """What one walk through a schedule learned.

    Attributes:
        games: Each game, with the mean `home_margin` and `total` expected before its week.
        standing: The ratings now: after the last result, and drifted to the next week.
        notes: What was assumed or left out.
    """

    games: pl.DataFrame
    standing: Standing
    notes: tuple[str, ...]
    _design: Design
    _drives: Matched | None
    _settings: Settings
    _past_lines: bool

    def ratings(self) -> Ratings:
        """The ratings now, with each team's likeliest quarterback, to save or to simulate with."""
        fixtures = self._design.fixtures
        when = "before" if fixtures.next_week else "after"
        return self.standing.to_ratings(f"the forecaster's ratings {when} {fixtures.now}")

    def forecast(self, week: Week | None = None) -> Forecast:
        """A week's games; by default, those still to be played in the next week."""
        chosen = week or self._design.fixtures.next_week
        if chosen is None:
            raise InputError(
                f"Every game in the schedule has been played, through {self._design.fixtures.now}. "
                "Add the coming games with blank scores, or replay a week with --season and --week."
            )
        games = self.games.filter(chosen.compare() == 0)
        if games.is_empty():
            weeks = self.games.filter(season=chosen.season)["week"].unique().sort()
            raise InputError(
                f"There are no games in {chosen}. Its weeks: {listing(weeks, 25) or 'none'}."
            )
        if week is None:
            games = games.filter(pl.col("status") != "played")
        return Forecast.of(games, self.ratings(), self.notes)

    def backtest(
        self, seasons: int | Iterable[int] | None = None, *, against: Source | Sequence[Source] = ()
    ) -> Backtest:
        """Grade the played games of `seasons`; by default, of all seasons but the first."""
        rivals, fixtures = read_rivals(against, self.games), self._design.fixtures
        notes = (*self.notes, *rivals.notes)
        return Backtest.of(self.games, seasons, rivals.frames, fixtures, self._drives, notes)

    def outlook(self) -> Outlook:
        """The strengths now and the season's remaining games."""
        now, standing = self._design.fixtures.now, self.standing
        left = self.games.filter(pl.col("status") != "played", season=now.season)
        starters = zip(standing.teams, standing.quarterbacks, strict=True)
        return Outlook(
            now.season,
            standing.teams,
            standing.offense + standing.defense,
            standing.covariance,
            standing.weekly_drift_sd,
            standing.home_edge,
            standing.mean_total,
            standing.scale,
            {team: name for team, name in starters if name is not None},
            left.with_columns(weeks_ahead=pl.col("week") - now.week),
            self.notes,
        )

    def history(self, since: int = 0) -> pl.DataFrame:
        """`season`, `week` and `Standing.to_frame` after each week, from season `since` on.

        Each team is rated with its latest starter, from its first game of the season.
        """
        fixtures, frames = self._design.fixtures, []
        played = fixtures.sides["played"].to_numpy()
        names, season, latest = fixtures.sides["name"].to_list(), None, dict[str, int]()
        for moment in walk(self._design, self._settings, past_lines=self._past_lines):
            week, games = moment.round.week, moment.round.games
            sides = [at for at in range(2 * games.start, 2 * games.stop) if played[at]]
            if week.season != season:
                season, latest = week.season, {}
            latest |= {names[at]: at for at in sides}
            if sides and week.season >= since:
                roster = {name: fixtures.numbers[name] for name in sorted(latest)}
                standing = read_standing(
                    moment.leader, roster, np.array([*map(latest.get, roster)])
                )
                frames.append(standing.to_frame().lazy().with_columns(_dates(week)))
        frames.append(self.standing.to_frame().clear().lazy().with_columns(_dates(fixtures.now)))
        return pl.concat(frames).select("season", "week", pl.exclude("season", "week")).collect()


def track(
    schedule: Schedule,
    drives: Drives | None = None,
    *,
    past_lines: bool = False,
    quarterbacks: Mapping[str, str] | None = None,
    settings: Settings | None = None,
    progress: Progress = silent,
) -> Tracking:
    """Walk through the schedule, learning from each result. `Schedule.through` cuts it short.

    Args:
        schedule: The games. Scores alone will do.
        drives: Drives of any of the played games.
        past_lines: Whether to learn from the closing lines of earlier weeks as well.
        quarterbacks: Teams' starters in their unplayed games, in place of the schedule's.
        settings: In place of those that ship with playfit.
    """
    fixtures = lay_out(schedule)
    matched = None if drives is None else match_drives(fixtures, drives)
    design = build_design(fixtures, matched, _choices(fixtures, quarterbacks or {}))
    notes = [*(matched.notes if matched else ()), *design.starters.notes]
    if past_lines and not fixtures.games["spread_line"].count():
        notes.append("The schedule has no spread_line, so there are no past lines to learn from.")
        past_lines = False
    settings = settings or default_settings(past_lines=past_lines)

    expected, sd, scale = np.empty_like(design.scores), *np.empty((2, len(design.scores)))
    roster = fixtures.roster(fixtures.now.season)
    for done, moment in enumerate(walk(design, settings, past_lines=past_lines)):
        progress(done, len(design.rounds))
        rows = moment.round.games
        expected[rows] = moment.forecaster.expected[rows]
        sd[rows], scale[rows] = np.sqrt(moment.forecaster.variance[rows]), moment.scale
        if moment.round.week == fixtures.now:
            sides = len(fixtures.sides) + np.arange(len(roster))
            standing, spread = read_standing(moment.leader, roster, sides), moment.spread
    if spread != 1 or standing.scale != 1:
        notes.append(
            f"Learned from the results that this league's games have {standing.scale:.2g} times "
            f"the NFL's luck, and that its teams differ about "
            f"{spread * standing.scale:.2g} times as much."
        )

    starters, real = design.starters, 2 * len(expected)
    names = pl.Series(starters.names[:real], dtype=pl.String)
    # The last digits depend on the number of variables, and so on games yet to come.
    games = fixtures.games.drop("home", "away").with_columns(
        home_margin=expected[:, 0].round(8),
        total=expected[:, 1].round(8),
        margin_sd=(sd * scale).round(8),
        scale=scale.round(8),
        home_quarterback=names[0::2],
        away_quarterback=names[1::2],
        home_assumed=starters.assumed[0:real:2],
        away_assumed=starters.assumed[1:real:2],
    )
    return Tracking(games, standing, tuple(notes), design, matched, settings, past_lines)


def _choices(fixtures: Fixtures, quarterbacks: Mapping[str, str]) -> dict[int, str]:
    roster = fixtures.roster(fixtures.now.season)
    return {roster[find_team(team, roster)]: name for team, name in quarterbacks.items()}


def _dates(week: Week) -> list[pl.Expr]:
    return [
        pl.lit(week.season, pl.Int64).alias("season"),
        pl.lit(week.week, pl.Int64).alias("week"),
    ]
