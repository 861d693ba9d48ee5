"""What drives add to a game's score: a team that moved the ball was better than it looked."""

import numpy as np
import polars as pl

from playfit.arrays import Floats
from playfit.errors import counted, listing
from playfit.football.data.drive_games import find_games
from playfit.football.data.drives import DRIVES_PER_GAME, Drives
from playfit.football.forecasting.fixtures import Fixtures

FEATURES = ("change", "yards")
"""Each is a team's mean for a drive, turned into points a game, less the points that it scored."""

NO_DRIVES = pl.DataFrame(
    schema={
        "row": pl.UInt32,
        "change": float,
        "yards": float,
        "quarterback": str,
        "quarterback_id": str,
    }
)
"""The columns that the forecaster reads. `row` is the offense's row of `Fixtures.team_games`."""

_YARDS_A_POINT = 15  # the usual rule of thumb
_FEWEST_DRIVES = 5  # a team with fewer has lost part of its game from the file


def drives_of_played_games(fixtures: Fixtures, drives: Drives) -> tuple[pl.DataFrame, list[str]]:
    """Those drives, with the columns of `NO_DRIVES`, and notes on what was assumed or left out."""
    games, assumptions = find_games(drives, fixtures.schedule)
    played = fixtures.team_games.filter("played")
    played = played.select("season", "game_id", "row", offense_is_home="is_home")
    games = games.join(
        played, ["season", "game_id", "offense_is_home"], "left", maintain_order="left"
    )
    frame = drives.frame.with_columns(games["row"], is_listed=games["game_id"].is_not_null())
    notes = [*drives.notes, *assumptions]

    unused = frame.filter(pl.col("row").is_null())
    is_too_late = fixtures.last_played.compare() > 0 if fixtures.last_played else True
    strays = unused.remove(pl.col("is_listed") | is_too_late)
    later = len(unused) - len(strays)
    if later:
        notes.append(f"Left out {counted(later, 'drive')} of games with no result in the schedule.")
    if len(strays):
        teams = pl.col("offense", "defense").cast(str)
        game = pl.format(
            "{}-{} in week {} of {}",
            pl.min_horizontal(teams),
            pl.max_horizontal(teams),
            "week",
            "season",
        )
        names = strays.select(game.unique(maintain_order=True)).to_series()
        notes.append(
            f"Left out {counted(len(strays), 'drive')} that match no game in the schedule: "
            f"{listing(names, 4)}."
        )
    frame = pl.concat([NO_DRIVES, frame], how="diagonal_relaxed")
    return frame[NO_DRIVES.columns].drop_nulls("row"), notes


def luck_in_scores(team_games: pl.DataFrame, drives: pl.DataFrame) -> Floats:
    """Each of `FEATURES`, for each row of `team_games`. It is NaN where there are no drives."""
    features = pl.col(FEATURES)
    drives = drives.with_columns(pl.col("yards") / _YARDS_A_POINT)
    means = drives.group_by("row").agg(
        pl.when(features.count() >= _FEWEST_DRIVES).then(features.mean())
    )
    frame = team_games.join(means, "row", "left", maintain_order="left")
    luck = features * DRIVES_PER_GAME - pl.col("score")
    # Sources value drives differently, so each is taken about its mean in the season so far.
    running_mean = (luck.fill_null(0).cum_sum() / luck.cum_count()).over("season", "is_home")
    at_end_of_week = features.last().over("season", "week", "is_home")
    usual = frame.with_columns(running_mean).select(at_end_of_week)
    return np.asarray(frame.select(luck) - usual)
