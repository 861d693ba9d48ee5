"""The columns of games and drives that many steps of the reading use, as polars expressions."""

from collections.abc import Collection

import polars as pl

GAME_ID = pl.col("game_id")
SEASON = pl.col("season")
WEEK = pl.col("week")
DAY = pl.col("gameday")
PLAYOFF = pl.col("playoff")
GAME_TYPE = pl.col("game_type")
NEUTRAL = pl.col("neutral")
SPREAD = pl.col("spread_line")
HOME = pl.col("home_team")
GAMES = pl.col("games")
PLAYS_OFTEN = GAMES.max().over("season") < 4 * GAMES
"""Whether a team, with its count of `games`, is more than a guest in its season."""

PLAYED = pl.col("home_score").is_not_null()
CANCELLED = pl.col("marked_cancelled")
MARGIN = pl.col("home_score") - pl.col("away_score")
POINTS = pl.col("home_score") + pl.col("away_score")
IS_FORFEIT = POINTS.is_between(1, 2)  # It is recorded as 1-0 or 2-0.
PERIOD = pl.struct("season", "week").rle_id()
"""A count of the weeks, for games that are in order."""

ALWAYS = pl.lit(True)
NO_TEXT = pl.lit(None, pl.String)


def involves(teams: Collection[str]) -> pl.Expr:
    """Whether either team of a game is one of these."""
    return pl.any_horizontal(pl.col("home_team", "away_team").is_in(teams))


def blanked(rows: pl.DataFrame, where: pl.Expr | pl.Series, *names: str) -> pl.DataFrame:
    """The rows, with these columns blank wherever the condition holds."""
    return rows.with_columns(
        pl.when(where).then(None).otherwise(name).alias(name) for name in names
    )
