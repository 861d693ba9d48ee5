"""The rest of a season as the forecaster sees it: what a season simulation starts from."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from playfit.arrays import Floats


@dataclass(frozen=True, eq=False)
class Outlook:
    """Strengths are in points a game against an average team, with the likeliest quarterback.

    Where that is a stand-in, later games and `strengths` allow for the usual starter's return.

    Attributes:
        season: The season under way, or else the last.
        teams: Its teams, in the order of `strengths`.
        strengths: The teams' mean strengths.
        covariance: Their joint uncertainty.
        weekly_drift_sd: How far a strength moves in a week.
        home_edge: The home team's advantage.
        mean_total: The points in a game between average teams.
        scale: The luck in the league's games, as a multiple of the NFL's. Divide margins by it
            before looking them up in the simulator's table.
        quarterbacks: Each team's likeliest starter, where the schedule names any.
        games: The games left: the schedule's columns, the mean `home_margin` and `total`,
            `margin_sd`, and `weeks_ahead`, which is 0 for the next week.
        notes: What was assumed or left out.
    """

    season: int
    teams: tuple[str, ...]
    strengths: Floats
    covariance: Floats
    weekly_drift_sd: float
    home_edge: float
    mean_total: float
    scale: float
    quarterbacks: Mapping[str, str]
    games: pl.DataFrame
    notes: tuple[str, ...]
