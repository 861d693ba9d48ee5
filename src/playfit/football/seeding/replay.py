"""A schedule as it stood at some moment, with the NFL's next playoff round if that was settled."""

from dataclasses import replace

import numpy as np
import polars as pl

from playfit.errors import InputError, argument, counted, listing
from playfit.football.data.leagues import NFL, NFL_ROUNDS
from playfit.football.data.schedule import Schedule, Week
from playfit.football.data.teams import TEAMS
from playfit.football.seeding.games import SeasonGames
from playfit.football.seeding.standings import final_standings


def schedule_as_of(
    schedule: Schedule,
    season: int | None = None,
    *,
    week: int | None = None,
    through_week: int | None = None,
) -> Schedule:
    """The schedule on the eve of `week`, or when `through_week` ended; by default, as it is.

    A playoff round whose pairings are settled then, but not listed, is added as games to be played.
    """
    if week is not None and through_week is not None:
        raise InputError(f"Give {argument('week')} or {argument('through_week')}, not both.")
    season = schedule.seasons[-1] if season is None else season
    if week is None:
        _check_has_come(schedule.games(season), through_week, "through_week")
        return _with_next_round(schedule.through(season, through_week))
    if week not in schedule.games(season)["week"]:
        schedule = _with_next_round(schedule.through(season))
    games = schedule.games(season)
    if week not in games["week"]:
        weeks = listing(games["week"].unique().sort(), 25)
        raise InputError(f"There are no games in {Week(season, week)}. Choose from {weeks}.")
    _check_has_come(games, week, "week")
    return _with_next_round(schedule.before(season, week))


def _check_has_come(games: pl.DataFrame, week: int | None, keyword: str) -> None:
    """Refuse to pass off today as the eve of a later week, or as the end of one not begun."""
    if week is None or (games.filter(status="played")["week"] >= week).any():
        return
    last_needed = week if keyword == "through_week" else week - 1
    waiting = games.filter(pl.col("week") <= last_needed, status="scheduled")["week"]
    if waiting.len():
        raise InputError(
            f"{argument(keyword, week)} is still to come: week {waiting[0]} has "
            f"{counted((waiting == waiting[0]).sum(), 'game')} without a result. "
            "Leave it out to start from the latest results."
        )


def _with_next_round(schedule: Schedule) -> Schedule:
    """Add the NFL's next playoff games, where the results settle them and they are not listed."""
    games = schedule.games()
    in_regular_season = games.filter(playoff=False, status="scheduled").height
    has_final = NFL_ROUNDS[-1] in games["game_type"]
    if schedule.league != NFL or in_regular_season or has_final:
        return schedule
    try:
        season = SeasonGames.of(schedule)
    except InputError:  # The season stops early, which matters only to those who simulate it.
        return schedule
    if not season.has_nfl_divisions or season.open_games.height:
        return schedule
    bracket = final_standings(season, np.random.default_rng(0)).bracket
    waiting = bracket.filter(pl.col("home_score").is_null())
    next_round = waiting.filter(pl.col("game_type") == pl.first("game_type"))
    unlisted = next_round.join(season.playoff_games, TEAMS, "anti", maintain_order="left")
    if unlisted.is_empty():
        return schedule
    # Each round has a week to itself, and part of this one may be listed.
    weeks = [season.games["week"][-1], *season.playoff_games["week"].unique().sort()]
    weeks.append(weeks[-1] + 1)
    week = weeks[1 + NFL_ROUNDS.index(unlisted["game_type"][0])]
    division = dict(season.members["team", "division"].rows())
    added = unlisted.select(
        "game_type",
        *TEAMS,
        week=week,
        playoff=True,
        neutral=pl.col("conference_name").is_null(),
        div_game=pl.col("home_team").replace(division) == pl.col("away_team").replace(division),
    )
    return with_games(schedule, added)


def with_games(schedule: Schedule, games: pl.DataFrame) -> Schedule:
    """The schedule with these games to be played in its last season."""
    week = pl.col("week").cast(pl.String).str.zfill(2)
    rows = games.with_columns(season=schedule.seasons[-1], marked_cancelled=False).with_columns(
        game_id=pl.concat_str("season", week, "away_team", "home_team", separator="_")
    )
    frame = pl.concat([schedule.frame, rows], how="diagonal_relaxed")
    return replace(schedule, frame=frame.sort("season", "week", maintain_order=True))
