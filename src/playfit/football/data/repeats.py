"""Counting a drive or a play once, however often the tables list it."""

from collections.abc import Sequence

import polars as pl

from playfit.football.data.calendar_columns import WHEN
from playfit.football.data.findings import FILE, Findings
from playfit.football.data.teams import TEAMS
from playfit.io.tables import ROW

_FEWEST_REPEATED = 8  # different rows of a game; so many do not all come twice by chance


def with_games(rows: pl.DataFrame) -> pl.DataFrame:
    """Add `game`, the number of its first row, and `has_ball`, a number for the offense."""
    offense = rows["offense"].str.to_uppercase().hash()
    games = rows[WHEN].hash_rows()
    if rows["game_id"].has_nulls():
        games += offense + rows["defense"].str.to_uppercase().hash()
    return rows.with_columns(
        game=pl.col(ROW).min().over(games), has_ball=offense.reinterpret(signed=True)
    )


def each_row_once(
    rows: pl.DataFrame, identity: Sequence[str], values: Sequence[str], findings: Findings
) -> pl.DataFrame:
    """Leave out the rows of a game that repeat an `identity`. Their `values` must agree.

    The first column of the identity is the row's number, which nearly always settles the matter.
    """
    if (rows["game"] * 1e6 + rows[identity[0]]).n_unique() == len(rows):
        return rows
    is_copy = ~rows["game", *identity].hash_rows().is_first_distinct()
    is_new = rows["game", *identity, *values].hash_rows().is_first_distinct()
    findings.refuse(
        rows,
        is_copy & is_new,
        "this is listed again with other values, as where two versions of a file were joined. "
        "Keep only one version.",
    )
    return findings.leave_out(rows, is_copy, "row", "listed twice")


def without_repeated_games(
    rows: pl.DataFrame, values: Sequence[str], findings: Findings
) -> pl.DataFrame:
    """Leave out the copies among rows that have no identity.

    Two drives may well be alike, so a game is taken to be repeated only if none of its rows comes
    just once.
    """
    keys = rows["game", "has_ball", *values].hash_rows()
    if rows["game"].filter(keys.is_unique()).n_unique() == rows["game"].n_unique():
        return rows
    rows = rows.with_columns(key=keys, times=pl.len().over(keys))
    times = pl.col("times")
    copies = pl.when(pl.n_unique("key") >= _FEWEST_REPEATED).then(times.min()).over("game")
    is_copy = pl.int_range(pl.len()).over("key") >= times // copies
    return findings.leave_out(rows, is_copy, "row", "listed twice")


def in_one_file_each(games: pl.DataFrame, findings: Findings) -> pl.DataFrame:
    """Count a team game that is in two files once, and refuse it if they disagree."""
    if games[FILE].n_unique() == 1:
        return games
    unplaced_id = pl.when(week=0).then("game_id")
    games = games.with_columns(key=pl.struct("season", "week", *TEAMS, unplaced_id).hash())
    is_copy = pl.col(FILE) > pl.min(FILE).over("key")
    sums = pl.col("drives", "total")
    findings.refuse(
        games.with_columns(sums.sum().over("key", FILE)),
        pl.any_horizontal((sums.max() - sums.min()).over("key") > 0.01),
        "$home_team's drives against $away_team in week $week of $season are also in another "
        "file, and differ. Give only the later file, or remove the game from one.",
    )
    count = games.filter(is_copy)["drives"].sum()
    findings.tidied(count, "drive", "that an earlier file also has left out")
    return games.remove(is_copy)
