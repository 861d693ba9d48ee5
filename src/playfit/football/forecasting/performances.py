"""What drives add to a game's score: a team that moved the ball was better than it looked."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from playfit.arrays import Bools, Floats
from playfit.football.data.drives import DRIVES_PER_GAME
from playfit.football.forecasting.matching import Matched

FEATURES = ("change", "yards")
"""Each is a team's mean for a drive, turned into points a game, less the points that it scored."""

_POINTS_EACH = {"change": 1.0, "yards": 1 / 15}
_FEWEST_DRIVES = 5  # a side with fewer has lost part of its game


@dataclass(frozen=True)
class Performances:
    """What each game's drives say.

    Attributes:
        features: For each game's home margin and total, the size of each of `FEATURES`.
        known: Whether the game has drives.
    """

    features: Floats
    known: Bools


def performances(sides: pl.DataFrame, drives: Matched | None) -> Performances:
    games = len(sides) // 2
    if drives is None:
        return Performances(np.zeros((games, 2, len(FEATURES))), np.zeros(games, bool))
    means = drives.frame.group_by("side").agg(
        pl.when(pl.count(name) >= _FEWEST_DRIVES).then(pl.mean(name) * _POINTS_EACH[name])
        for name in FEATURES
    )
    frame = sides.select("season", "week", "points").with_row_index("side")
    frame = frame.join(means, "side", "left", maintain_order="left")
    luck = pl.col(FEATURES) * DRIVES_PER_GAME - pl.col("points")
    # Sources value drives differently, so each is taken about its mean in the season so far.
    venue = pl.col("side") % 2
    so_far = (luck.fill_null(0).cum_sum() / luck.cum_count()).over("season", venue)
    usual = frame.with_columns(so_far).select(pl.col(FEATURES).last().over("season", "week", venue))
    values = frame.select(luck).to_numpy() - usual.to_numpy()
    home, away = values[0::2], values[1::2]
    features = np.stack([home - away, home + away], axis=1)
    return Performances(np.nan_to_num(features), ~np.isnan(features[:, 0, 0]))
