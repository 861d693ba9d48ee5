"""The graded record of past forecasts."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import polars as pl

from playfit.errors import InputError, check_range, counted, listing
from playfit.football.data.expressions import SEASON
from playfit.football.forecasting.baselines import closing_line, six_week_ratings
from playfit.football.forecasting.forecast_files import read_forecast_files
from playfit.football.forecasting.grading import (
    compare,
    grade,
    grade_openers,
    grade_prices,
    with_grades,
)
from playfit.football.forecasting.pricing import forecast_columns, with_our_chances, with_prices
from playfit.football.forecasting.state_space import StateSpace
from playfit.io.tables import Source
from playfit.metrics import calibration_table
from playfit.notebook import Tabular
from playfit.threads import one_thread


class Backtest(Tabular):
    """Played games, each forecast from the weeks before it alone.

    Attributes:
        grades: The scores over all of the games.
        seasons: The seasons that were graded.
        notes: What was assumed or left out.
    """

    def __init__(
        self,
        model: StateSpace,
        games: pl.DataFrame,
        notes: tuple[str, ...],
        seasons: Iterable[int] | None,
        against: Source | Sequence[Source],
    ) -> None:
        """From `Tracking.games`, with a column that says whether each is `shown`."""
        self._inputs = model.inputs
        self._league = model.inputs.fixtures.league
        self._files, file_notes = read_forecast_files(against, games)
        first_season = games["season"][0]
        games = games.filter("shown", status="played")
        known = set(games["season"].unique())
        if not known:
            raise InputError("The schedule has no results to grade. Give some games' scores.")
        wanted = (known - {first_season} or known) if seasons is None else set(seasons)
        graded = wanted & known
        if not graded:
            raise InputError(
                "There are no results to grade in those seasons. "
                f"The seasons with results are {listing(sorted(known), 30)}."
            )
        self.seasons = tuple(sorted(graded))
        games = games.filter(SEASON.is_in(graded))
        self._games = with_grades(with_our_chances(games, self._league))
        self.grades = grade(self._games)

        self.notes = notes + file_notes
        if wanted != graded:
            self.notes += (f"There are no results in season {listing(sorted(wanted - graded))}.",)
        if first_season in graded:
            self.notes += (
                f"Season {first_season} is the first, so its forecasts start from no knowledge.",
            )
        fitted = model.settings.seasons
        if graded.intersection(fitted):
            self.notes += (
                f"The forecaster's settings were fitted on {fitted[0]}-{fitted[-1]}, so the record "
                "of those seasons is in-sample.",
            )
        for name, forecasts in self._files.items():
            if forecasts.join(games, "game", "semi").is_empty():
                self.notes += (f"{name} forecasts none of these games.",)

    def __repr__(self) -> str:
        return f"<Backtest: {counted(self.grades.games, 'game')}, Brier {self.grades.brier:.4f}>"

    def to_frame(self) -> pl.DataFrame:
        """A row a game: the columns of `Forecast.to_frame`, `home_score` and `away_score`."""
        return self._priced.select(*forecast_columns(self._games), "home_score", "away_score")

    def summary(self) -> pl.DataFrame:
        """`grades` as one row."""
        return pl.DataFrame([self.grades.to_row()])

    def by_season(self) -> pl.DataFrame:
        """`season` and the columns of `summary`."""
        return self._grades_by("season")

    def by_week(self) -> pl.DataFrame:
        """`week` and the columns of `summary`. A row has that week of every graded season."""
        return self._grades_by("week")

    def comparison(self) -> pl.DataFrame:
        """A row for each other forecaster, graded with us on just the games that both forecast.

        A `_gap` is ours less theirs, so below 0 we did better. `_low` and `_high` bound its
        paired 95% interval.
        """
        return self._comparison

    def prices(self) -> pl.DataFrame:
        """How the stated chances and values of bets held up, with a row for each `market`.

        There is one bet on each game with a line, on the side that our own forecast favours.
        `brier` scores the chance to beat the line given the price, pushes aside, and `value` is
        the mean value stated for a stake of 1. `our_brier` and `our_value` are the same for our
        own forecast, unblended. `return` is what the bets really gained, with its 95% interval.
        """
        return grade_prices(self._priced)

    def openers(self) -> pl.DataFrame:
        """Whether spreads moved our way after they opened. It is empty if none has an opener.

        A row has the games where our spread was `least_gap` points or more from the opener. `move`
        is the mean number of points that the line then moved toward ours, with its 95% interval.

        No file dates its openers. One that is older than results which we learned from flatters
        us, so `move` is an upper limit. `fresh_move` has only the `fresh_games`, whose openers
        cannot be older than the teams' last results: those of first weeks and of playoffs.
        """
        return grade_openers(self._games)

    def calibration(self, bins: int = 10) -> pl.DataFrame:
        """The mean `forecast` and the `actual` share of home wins, in groups of equal size."""
        check_range("The number of bins", bins, 1, 1_000)
        rows = [
            (each.predicted, each.actual.value, each.count, each.actual.low, each.actual.high)
            for each in calibration_table(self._games["chance"], self._games["outcome"], bins)
        ]
        return pl.DataFrame(rows, ["forecast", "actual", "games", "low", "high"], orient="row")

    def _grades_by(self, column: str) -> pl.DataFrame:
        groups = self._games.group_by(column)
        rows = [{column: value} | grade(games).to_row() for (value,), games in groups]
        return pl.DataFrame(rows, infer_schema_length=None).sort(column)

    @cached_property
    def _priced(self) -> pl.DataFrame:
        return with_prices(self._games, self._league)

    @cached_property
    @one_thread()
    def _comparison(self) -> pl.DataFrame:
        baselines = [
            ("closing line", closing_line(self._games, self._league)),
            ("six-week ratings", six_week_ratings(self._games, self._inputs)),
        ]
        return compare(self._games, [*baselines, *self._files.items()])
