"""One walk through a schedule, and the questions that it answers."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

import numpy as np
import polars as pl

from playfit.errors import InputError, argument, counted, listing
from playfit.football.data.drive_reader import DrivesLike, read_drives
from playfit.football.data.expressions import SEASON, WEEK
from playfit.football.data.schedule import Schedule, Week
from playfit.football.forecasting.backtest import Backtest
from playfit.football.forecasting.filtering import Filtered, run_filter
from playfit.football.forecasting.fixtures import Fixtures
from playfit.football.forecasting.inputs import ForecastOptions, Inputs
from playfit.football.forecasting.outlook import Outlook
from playfit.football.forecasting.power_ratings import PowerRatings
from playfit.football.forecasting.pricing import Forecast, expected_games
from playfit.football.forecasting.ranking import Ranking
from playfit.football.forecasting.settings import ForecastSettings
from playfit.football.forecasting.state_space import StateSpace
from playfit.football.ratings.model import Ratings
from playfit.io.tables import Source
from playfit.progress import Progress, silent
from playfit.threads import one_thread

_NOTABLE_LUCK = 0.1  # a league's luck gets a note once it is this far from what was declared


class Tracking:
    """What one walk through a schedule learned. `track` makes one.

    Where a method takes `division` and `conference`, it shows the top division by default. Give a
    division's name or "all", or a conference's name, for others.

    Attributes:
        schedule: The games that it was given.
        league: Their league.
        games: Each game, with its starters, and with the `home_margin` and `mean_total` that were
            expected before its week.
        notes: What was assumed or left out.
    """

    def __init__(
        self,
        schedule: Schedule,
        drives: DrivesLike | None,
        options: ForecastOptions,
        progress: Progress = silent,
        history_since: int | None = None,
    ) -> None:
        """Give `history_since` to spare `history` a second walk, from that season on."""
        self.schedule = schedule
        self.league = schedule.league
        self._options = options
        self._drives = None if drives is None else read_drives(drives, schedule=schedule)
        self._fixtures = Fixtures(schedule)
        rated_weeks = [] if history_since is None else self._history_weeks(history_since)
        self._filtered = self._run(rated_weeks, progress)
        self._now = self._filtered.now
        self._inputs = self._now.model.inputs
        self.games = expected_games(self._inputs, self._filtered.forecasts)

        self.notes = tuple(self._inputs.notes)
        luck = self._now.calibration.luck / self._now.model.settings.margin.luck
        if abs(luck - 1) > _NOTABLE_LUCK:
            self.notes += (f"Learned that these games have {luck:.2g} times the usual luck.",)

    def __repr__(self) -> str:
        return f"<Tracking: {counted(len(self.games), 'game')}, {self._fixtures.moment}>"

    @cached_property
    def standing(self) -> PowerRatings:
        """The ratings now: after the last result, and with each team's next starter."""
        return PowerRatings.of(self._now, self._inputs.next_rows())

    def for_schedule(self, schedule: Schedule) -> "Tracking":
        """Another schedule, followed with the same drives and options."""
        return Tracking(schedule, self._drives, self._options)

    def shown(self, division: str | None = None, conference: str | None = None) -> tuple[str, ...]:
        """This season's teams that a table shows."""
        return tuple(self._fixtures.shown(division, conference, self._fixtures.now.season)["team"])

    def ratings(self, week: Week | None = None) -> Ratings:
        """The ratings now, with each team's next quarterback, to save or to simulate with.

        With `market`, they give the forecasts of a week's games that have lines; by default, of
        the next week's.
        """
        posted = self.games.filter(self._inputs.posted, **vars(week or self._fixtures.now))
        description = f"the forecaster's ratings {self._fixtures.moment}"
        return self.standing.reproducing(posted).to_ratings(self.league, description)

    def rank(self, *, division: str | None = None, conference: str | None = None) -> Ranking:
        """The ratings now, with records, the week's change and strengths of schedule."""
        shown = self.shown(division, conference)
        return Ranking.of(self._fixtures, self._filtered.before, self.standing, shown, self.notes)

    def forecast(
        self,
        week: Week | None = None,
        last: Week | None = None,
        *,
        division: str | None = None,
        conference: str | None = None,
    ) -> Forecast:
        """The games of `week`, or from then to `last`; by default, the rest of the next week.

        A played game keeps the forecast made before its own week, but `ratings` are always the
        latest. To replay a past moment whole, use `football.forecast`.
        """
        fixtures = self._fixtures
        season = (week or fixtures.now).season
        games = self.games.filter(fixtures.involves(fixtures.shown(division, conference, season)))
        if week is None:
            games = games.remove(status="played")
            if games.is_empty():
                whose = "of those teams" if fixtures.next_week else "in the schedule"
                raise InputError(
                    f"Every game {whose} has been played, through {fixtures.last_played}. Add the "
                    "coming games with blank scores, or replay a week with "
                    f"{argument('season')} and {argument('week')}."
                )
            week = Week(season, games["week"][0])
        chosen = games.filter(week.compare() >= 0, (last or week).compare() <= 0)
        if chosen.is_empty():
            weeks = listing(games["week"].unique().sort(), 25) or "none"
            raise InputError(
                f"There are no games in {week} for the teams shown. Their weeks: {weeks}."
            )
        return Forecast.of(chosen, self.league, self.ratings(week), self.notes)

    def backtest(
        self,
        seasons: int | Iterable[int] | None = None,
        *,
        against: Source | Sequence[Source] = (),
        division: str | None = None,
        conference: str | None = None,
    ) -> Backtest:
        """Grade the played games of `seasons`; by default, of all seasons but the first."""
        shown = self._fixtures.shown(division, conference)
        games = self.games.with_columns(shown=self._fixtures.involves(shown))
        seasons = seasons if seasons is None or isinstance(seasons, Iterable) else [seasons]
        return Backtest(self._now.model, games, self.notes, seasons, against)

    @one_thread()
    def outlook(self) -> Outlook:
        """The strengths now and the season's remaining games."""
        return Outlook.of(self._now, self.standing, self.games, self.notes)

    def history(
        self, since: int = 0, *, division: str | None = None, conference: str | None = None
    ) -> pl.DataFrame:
        """`season`, `week` and `standing.to_frame()` as it was once each week had been played.

        A row is what `rank` showed on the eve of the next week, so it counts that week's starters,
        and with `market` its lines. It starts in season `since`.

        Each season has a row before its first week, and the last row is `standing`. A team that is
        shown in any of these seasons is shown in all.
        """
        fixtures = self._fixtures
        weeks = self._history_weeks(since)
        rated = self._filtered.ratings
        if not rated.keys() >= set(weeks):
            rated = self._run(weeks).ratings
        ratings = [rated[week] for week in weeks] + [self.standing]
        # The ratings that go into one week are listed under the week that they follow.
        week_before = WEEK.shift().over("season").fill_null(WEEK - 1)
        labels = pl.DataFrame([*weeks, fixtures.now]).select(week_before).to_series()
        members = pl.concat(each.members for each in ratings)
        sizes = [len(each.members) for each in ratings]
        history = members.select("number", "season", week=np.repeat(labels, sizes))
        history = history.hstack(pl.concat(each.to_frame() for each in ratings))
        shown = fixtures.shown(division, conference).filter(since <= SEASON)
        return history.join(shown, "number", "semi", maintain_order="left").drop("number")

    def _history_weeks(self, since: int) -> list[Week]:
        """The weeks that have begun, and the one after each finished season's last."""
        begun = [week for week in self._fixtures.begun if week.season >= since]
        after_last = {week.season: Week(week.season, week.week + 1) for week in begun}
        after_last.pop(self._fixtures.now.season, None)
        return sorted([*begun, *after_last.values()])

    def _run(self, rated_weeks: Collection[Week], progress: Progress = silent) -> Filtered:
        """Run the filter, keeping the ratings that go into these weeks."""
        inputs = Inputs(self._fixtures, self._drives, self._options, rated_weeks)

        def run(*, past_lines: bool) -> Filtered:
            shipped = ForecastSettings.of(self.league, past_lines=past_lines)
            return run_filter(StateSpace(inputs, self._options.settings or shipped), progress)

        lines_from = inputs.lines_from
        filtered = run(past_lines=bool(lines_from))
        if lines_from and lines_from != min(self._fixtures.weeks):
            # Lines have their own settings. Until the first line, a forecast must not depend on
            # there being one later, so that part is run again with the other settings.
            early = run(past_lines=False)
            end = self._fixtures.weeks[lines_from].stop
            filtered.forecasts[:, :end] = early.forecasts[:, :end]
            for week in inputs.rated_weeks:
                if week <= lines_from:
                    filtered.ratings[week] = early.ratings[week]
                    if week == self._fixtures.last_finished:
                        filtered.before = early.before
        return filtered
