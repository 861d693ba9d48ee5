"""The graded record of past forecasts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from playfit.errors import InputError, check_range, listing
from playfit.football.forecasting import rivals
from playfit.football.forecasting.fixtures import Fixtures
from playfit.football.forecasting.grades import CHANCE, OUTCOME, Grades, compare, grade
from playfit.football.forecasting.matching import Matched
from playfit.football.forecasting.pricing import FORECAST_COLUMNS, priced
from playfit.metrics import wilson
from playfit.threads import one_thread

CLOSING_LINE, SPARSE_RATINGS = "closing line", "six-week ratings"


@dataclass(frozen=True, eq=False, repr=False)
class Backtest:
    """Played games, each forecast from the weeks before it alone.

    Attributes:
        grades: The scores over all of the games.
        notes: What was assumed or left out.
    """

    grades: Grades
    notes: tuple[str, ...]
    _games: pl.DataFrame
    _files: Mapping[str, pl.DataFrame]
    _fixtures: Fixtures
    _drives: Matched | None

    @classmethod
    def of(
        cls,
        games: pl.DataFrame,
        seasons: int | Iterable[int] | None,
        files: Mapping[str, pl.DataFrame],
        fixtures: Fixtures,
        drives: Matched | None,
        notes: tuple[str, ...],
    ) -> "Backtest":
        """From `Tracking.games`, and the forecasts in `rival_files.Rivals`."""
        games = games.with_columns(game=pl.int_range(pl.len())).filter(status="played")
        known = games["season"].unique().sort().to_list()
        if seasons is None:
            seasons = known[1:] or known
        wanted = sorted({seasons} if isinstance(seasons, int) else set(seasons))
        games = games.filter(pl.col("season").is_in(wanted))
        if games.is_empty():
            raise InputError(
                "There are no results to grade in those seasons. "
                f"The seasons with results are {listing(known, 30) or 'none'}."
            )
        if absent := [season for season in wanted if season not in known]:
            notes += (f"There are no results in season {listing(absent)}.",)
        if known[0] in wanted:
            notes += (f"Season {known[0]} is the first, so its forecasts start from no knowledge.",)
        games = priced(games)
        for name, frame in files.items():
            if not frame["game"].is_in(games["game"].implode()).any():
                notes += (f"{name} forecasts none of these games.",)
        return cls(grade(games), notes, games, files, fixtures, drives)

    @property
    def seasons(self) -> tuple[int, ...]:
        return tuple(self._games["season"].unique().sort())

    def to_frame(self) -> pl.DataFrame:
        """A row a game: the columns of `Forecast.to_frame`, `home_score` and `away_score`."""
        return self._games.select(*FORECAST_COLUMNS, "home_score", "away_score")

    def summary(self) -> pl.DataFrame:
        """`grades` as one row."""
        return pl.DataFrame([self.grades.to_row()])

    def by_season(self) -> pl.DataFrame:
        """`season` and the columns of `summary`."""
        seasons = self._games.partition_by("season")
        return pl.DataFrame(
            {"season": each["season"][0]} | grade(each).to_row() for each in seasons
        )

    def comparison(self) -> pl.DataFrame:
        """A row for each other forecaster, graded with us on just the games that both forecast.

        A `_gap` is ours less theirs, so below 0 we did better. `_low` and `_high` bound its
        paired 95% interval.
        """
        with one_thread():
            return compare(self._games, self._rivals)

    def calibration(self, bins: int = 10) -> pl.DataFrame:
        """The mean `forecast` and the `actual` share of home wins, in groups of equal size."""
        check_range("The number of bins", bins, 1, 1_000)
        games = self._games.select(forecast=CHANCE, actual=OUTCOME).sort("forecast")
        groups = (
            games.group_by(bin=pl.int_range(pl.len()) * bins // pl.len(), maintain_order=True)
            .agg(pl.mean("forecast", "actual"), games=pl.len())
            .drop("bin")
        )
        rates = [wilson(share * count, count) for _, share, count in groups.iter_rows()]
        return groups.with_columns(
            low=pl.Series([rate.low for rate in rates]),
            high=pl.Series([rate.high for rate in rates]),
        )

    @cached_property
    def _rivals(self) -> list[tuple[str, pl.DataFrame]]:
        found = [(CLOSING_LINE, rivals.closing_line(self._games))]
        if self._drives is not None:
            sparse = rivals.sparse_ratings(self._games, self._fixtures, self._drives)
            found.append((SPARSE_RATINGS, sparse))
        return [*found, *self._files.items()]
