"""One week's forecasts."""

from dataclasses import dataclass

import polars as pl

from playfit.football.data.schedule import Week
from playfit.football.forecasting.pricing import FORECAST_COLUMNS, priced
from playfit.football.ratings.model import Ratings


@dataclass(frozen=True, eq=False)
class Forecast:
    """A week's games, forecast from the weeks before.

    Attributes:
        week: The season and week.
        frame: As `to_frame`.
        ratings: The teams' latest ratings, to save or to simulate with.
        notes: What was assumed, such as the starting quarterbacks.
    """

    week: Week
    frame: pl.DataFrame
    ratings: Ratings
    notes: tuple[str, ...]

    @classmethod
    def of(cls, games: pl.DataFrame, ratings: Ratings, notes: tuple[str, ...]) -> "Forecast":
        """From one week's rows of `Tracking.games`."""
        assumed = sorted(
            f"{team} {name}"
            for side in ("home", "away")
            for team, name in games.filter(f"{side}_assumed")
            .select(f"{side}_team", f"{side}_quarterback")
            .drop_nulls()
            .iter_rows()
        )
        if assumed:
            notes += (
                f"Assumed these starting quarterbacks (--qb sets another): {', '.join(assumed)}.",
            )
        week = Week(*games.select("season", "week").row(0))
        return cls(week, priced(games).select(FORECAST_COLUMNS), ratings, notes)

    def to_frame(self) -> pl.DataFrame:
        """A row a game. `home_margin` is the mean; `spread` and `total` are the fair lines.

        `margin_low` to `margin_high` is the margin's 80% interval. `spread_line` and `total_line`
        are the market's, and the cover and push probabilities are against `spread_line`.
        """
        return self.frame
