"""Forecasting a week, and grading past weeks, each in one call."""

from collections.abc import Iterable, Mapping, Sequence

from playfit.errors import InputError
from playfit.football.data.drives import Drives
from playfit.football.data.schedule import Schedule, Week
from playfit.football.forecasting.record import Backtest
from playfit.football.forecasting.tracking import track
from playfit.football.forecasting.weekly import Forecast
from playfit.progress import Progress, silent
from playfit.tables import Source


def forecast(
    schedule: Schedule,
    drives: Drives | None = None,
    *,
    season: int | None = None,
    week: int | None = None,
    past_lines: bool = False,
    quarterbacks: Mapping[str, str] | None = None,
    progress: Progress = silent,
) -> Forecast:
    """Forecast a week from the weeks before it; by default, the next unplayed week.

    Args:
        schedule: The games. Scores alone will do.
        drives: Drives of any of the played games.
        season: The season of `week`; by default the one under way, or else the last.
        week: The week to forecast. It may have been played.
        past_lines: Whether to learn from the closing lines of earlier weeks as well.
        quarterbacks: Teams' starters, in place of the schedule's or the likeliest.
    """
    chosen = _chosen_week(schedule, season, week)
    if chosen is not None:
        schedule = schedule.before(chosen.season, chosen.week)
    tracking = track(
        schedule, drives, past_lines=past_lines, quarterbacks=quarterbacks, progress=progress
    )
    return tracking.forecast(chosen)


def backtest(
    schedule: Schedule,
    drives: Drives | None = None,
    *,
    seasons: int | Iterable[int] | None = None,
    past_lines: bool = False,
    against: Source | Sequence[Source] = (),
    progress: Progress = silent,
) -> Backtest:
    """Forecast each played week from the weeks before it, and grade the forecasts.

    Args:
        seasons: The seasons to grade, such as `range(2012, 2022)`; by default all but the first.
        against: Tables of other forecasts: `game_id` and columns of home win probabilities.
    """
    tracking = track(schedule, drives, past_lines=past_lines, progress=progress)
    return tracking.backtest(seasons, against=against)


def _chosen_week(schedule: Schedule, season: int | None, week: int | None) -> Week | None:
    coming = schedule.next_week()
    if week is not None:
        latest = coming.season if coming else schedule.seasons[-1]
        return Week(latest if season is None else season, week)
    if season is None or (coming and coming.season == season):
        return None
    waiting = schedule.games(season).filter(status="scheduled")["week"]
    if waiting.is_empty():
        raise InputError(f"Season {season} has no games left. Give a week to replay, with --week.")
    return Week(season, waiting[0])
