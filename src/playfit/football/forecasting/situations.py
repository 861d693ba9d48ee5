"""What is known before a game, apart from ratings, that moves its margin or its total."""

import numpy as np
import polars as pl

from playfit.arrays import Floats
from playfit.football.forecasting.starters import Starters

QUARTERBACK_EFFECTS = ("inexperience", "new_to_team", "backup")
"""These change a team's own points."""
MARGIN_EFFECTS = ("rest_day", "resting_starters", "likely_clinched", "out_of_contention")
"""These change its margin, and not the total."""
EFFECTS = (*QUARTERBACK_EFFECTS, *MARGIN_EFFECTS, "division_home", "division_total", "indoors")

_CAREER_STARTS, _TEAM_STARTS = 50, 6  # over which inexperience, and being new to a team, fade
_INDOORS = {"dome": 1.0, "closed": 1.0, "open": 1.0, "indoors": 1.0, "outdoors": 0.0}
_INDOOR_SHARE, _DIVISION_SHARE = 0.25, 0.37  # of NFL games; taken off, so that the mean is 0


def quarterback_situations(starters: Starters) -> Floats:
    """For each side of each game, the size of each of `QUARTERBACK_EFFECTS`."""
    named = np.array([name is not None for name in starters.names])
    career, with_team, missed = starters.experience.T
    sizes = np.array([np.exp(-career / _CAREER_STARTS), np.exp(-with_team / _TEAM_STARTS), missed])
    return np.asarray(((sizes * starters.chances.T).sum(axis=1) * named).T)


def situations(games: pl.DataFrame, sides: pl.DataFrame, own: Floats) -> Floats:
    """For each game's home margin and total, the size of each of `EFFECTS`.

    `own` is `quarterback_situations` for `sides`.
    """
    sizes = np.zeros((len(games), 2, len(EFFECTS)))
    both = np.hstack([own, _margin_situations(sides, own[:, QUARTERBACK_EFFECTS.index("backup")])])
    sizes[:, 0, : both.shape[1]] = both[0::2] - both[1::2]
    sizes[:, 1, : own.shape[1]] = own[0::2] + own[1::2]

    division = (pl.col("div_game").cast(pl.Float64) - _DIVISION_SHARE).fill_null(0)
    # A retractable roof is blank until the day of the game.
    roof = pl.col("roof").str.to_lowercase().replace_strict(_INDOORS, default=None)
    usual_roof = pl.when(~pl.col("neutral")).then("indoors").forward_fill().over("home")
    venue = games.with_columns(indoors=roof.cast(pl.Float64)).select(
        division_home=division * ~pl.col("neutral"),
        division_total=division,
        indoors=(pl.coalesce("indoors", usual_roof) - _INDOOR_SHARE).fill_null(0),
    )
    sizes[:, 0, -3], sizes[:, 1, -2], sizes[:, 1, -1] = venue.to_numpy().T
    return sizes


def _margin_situations(sides: pl.DataFrame, missed: Floats) -> Floats:
    def so_far(count: pl.Expr) -> pl.Expr:
        return (count.cum_sum() - count).over("season", "team")

    wins, played = (so_far(pl.col(name).cast(pl.Int64)) for name in ("won", "played"))
    sides = sides.with_columns(
        record=(wins + 1) / (played + 2), missed=missed, is_current=played >= 12
    )
    record, last_week = pl.col("record"), pl.col("last_week") & pl.col("is_current")
    return (
        sides.select(
            rest_day=pl.col("rest").clip(4, 14) - 7,
            resting_starters=(last_week & (record > 0.6)) * pl.col("missed"),
            likely_clinched=last_week & (record > 0.74),
            out_of_contention=pl.col("late") & pl.col("is_current") & (record < 0.4),
        )
        .cast(pl.Float64)
        .to_numpy()
    )
