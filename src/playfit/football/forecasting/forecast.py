"""The forecaster's public calls: `forecast`, `rank` and `backtest`, and `track` for all at once.

Work flows one way: `inputs` are gathered, `state_space` makes a model of them, `filtering` returns
what was known each week, and `pricing` turns that into chances and lines.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from playfit.errors import InputError, argument
from playfit.football.data.drive_reader import DrivesLike
from playfit.football.data.schedule import Schedule, Week
from playfit.football.data.schedule_reader import ScheduleLike, read_schedule
from playfit.football.forecasting.backtest import Backtest
from playfit.football.forecasting.fixtures import first_week
from playfit.football.forecasting.inputs import ForecastOptions
from playfit.football.forecasting.overrides import Adjustments, StarterChoices
from playfit.football.forecasting.pricing import Forecast
from playfit.football.forecasting.ranking import Ranking
from playfit.football.forecasting.settings import ForecastSettings
from playfit.football.forecasting.tracking import Tracking
from playfit.football.seeding.replay import schedule_as_of
from playfit.io.tables import Source
from playfit.progress import Progress, silent


def track(
    schedule: ScheduleLike,
    drives: DrivesLike | None = None,
    *,
    past_lines: bool = False,
    market: bool = False,
    adjust: Adjustments = None,
    quarterbacks: StarterChoices = None,
    settings: ForecastSettings | None = None,
    progress: Progress = silent,
) -> Tracking:
    """Walk through the schedule, learning from each result. `Schedule.through` cuts it short.

    Args:
        schedule: The games. Scores alone will do.
        drives: Drives of any of the played games.
        past_lines: Whether to learn from the closing lines of earlier weeks as well.
        market: Whether to learn from those, and from the lines posted for games to come. Such a
            game is then forecast at its line.
        adjust: Points to add to teams in their unplayed games, as in `{"KC": -2}`, or
            `{"KC": (-2, 4)}` for the next four weeks.
        quarterbacks: Teams' starters in their unplayed games, in place of the schedule's, as in
            `{"KC": "Wentz"}` or `{"KC": ("Wentz", 4)}`.
        settings: In place of those that ship with playfit, which `ForecastSettings.of` gives.
    """
    options = ForecastOptions(past_lines, market, adjust, quarterbacks, settings)
    return Tracking(read_schedule(schedule), drives, options, progress)


def forecast(
    schedule: ScheduleLike,
    drives: DrivesLike | None = None,
    *,
    season: int | None = None,
    week: int | range | None = None,
    past_lines: bool = False,
    market: bool = False,
    adjust: Adjustments = None,
    quarterbacks: StarterChoices = None,
    division: str | None = None,
    conference: str | None = None,
    progress: Progress = silent,
) -> Forecast:
    """Forecast a week from the weeks before it; by default, the next unplayed week.

    Args:
        season: The season of `week`; by default the one under way, or else the last.
        week: The week to forecast, or several, such as `range(5, 10)`. Weeks that have been played
            are forecast as they stood on the eve of the first.
        division: Whose games to show: by default the top division's; another's name, or "all".
        conference: Show only this conference's games.

    The others are as in `track`.
    """
    schedule = read_schedule(schedule, about="latest" if season is None else season)
    if schedule.next_week() is None and season in (None, schedule.seasons[-1]):
        schedule = schedule_as_of(schedule)  # with the next playoff round, if that is settled
    first, last = _chosen_weeks(schedule, season, week)
    coming = schedule.next_week()
    if first and (coming is None or first < coming):
        schedule = schedule.before(first.season, first.week)
    options = ForecastOptions(past_lines, market, adjust, quarterbacks)
    tracking = Tracking(schedule, drives, options, progress)
    return tracking.forecast(first, last, division=division, conference=conference)


def rank(
    schedule: ScheduleLike,
    drives: DrivesLike | None = None,
    *,
    season: int | None = None,
    week: int | None = None,
    through_week: int | None = None,
    past_lines: bool = False,
    market: bool = False,
    adjust: Adjustments = None,
    quarterbacks: StarterChoices = None,
    division: str | None = None,
    conference: str | None = None,
    progress: Progress = silent,
) -> Ranking:
    """Power ratings: by default the latest, or those going into `week`, or after `through_week`.

    The other arguments are as in `forecast`.
    """
    schedule = read_schedule(schedule, about="latest" if season is None else season)
    schedule = schedule_as_of(schedule, season, week=week, through_week=through_week)
    options = ForecastOptions(past_lines, market, adjust, quarterbacks)
    tracking = Tracking(schedule, drives, options, progress)
    return tracking.rank(division=division, conference=conference)


def backtest(
    schedule: ScheduleLike,
    drives: DrivesLike | None = None,
    *,
    seasons: int | Iterable[int] | None = None,
    past_lines: bool = False,
    against: Source | Sequence[Source] = (),
    division: str | None = None,
    conference: str | None = None,
    progress: Progress = silent,
) -> Backtest:
    """Forecast each played week from the weeks before it, and grade the forecasts.

    Args:
        seasons: The seasons to grade, such as `range(2012, 2022)`; by default all but the first.
        against: Tables of other forecasts: `game_id` and columns of home win probabilities.

    The others are as in `forecast`.
    """
    seasons = list(seasons) if isinstance(seasons, Iterable) else seasons
    schedule = read_schedule(schedule, about=seasons or None)
    tracking = track(schedule, drives, past_lines=past_lines, progress=progress)
    return tracking.backtest(seasons, against=against, division=division, conference=conference)


def _chosen_weeks(
    schedule: Schedule, season: int | None, week: int | range | None
) -> tuple[Week | None, Week | None]:
    """The first and last weeks to forecast; or None, for what is left of the next week."""
    coming = schedule.next_week()
    current_season = coming.season if coming else None
    if week is None and season in (None, current_season):
        return None, None
    games = schedule.games(current_season if season is None else season)
    if week is None:
        waiting = first_week(games.filter(status="scheduled"))
        if waiting is None:
            raise InputError(
                f"Season {season} has no games left. Give a week to replay, with "
                f"{argument('week')}."
            )
        return waiting, None
    weeks = range(week, week + 1) if isinstance(week, int | np.integer) else week
    if not (isinstance(weeks, range) and weeks and weeks.step == 1):
        raise InputError(f"Give one week, or weeks in a row as range(5, 10), not {week!r}.")
    year = games["season"][0]
    return Week(year, weeks[0]), Week(year, weeks[-1])
