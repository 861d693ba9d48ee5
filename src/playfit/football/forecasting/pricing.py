"""The forecaster's last step: from mean margins and totals to chances, lines and bets' values.

Win chances and fair lines are our own. The chance to cover a market's line is another question,
because the line is itself strong evidence. That chance, and the value of a bet on the line, come
from the distribution given the price (see `game.market`). Our own chance is kept beside it, in the
columns that begin with `our_`.
"""

from dataclasses import dataclass

import polars as pl

from playfit.arrays import Floats
from playfit.errors import counted
from playfit.football.data.expressions import MARGIN, POINTS, SPREAD
from playfit.football.data.leagues import League
from playfit.football.data.members import rows_by_team
from playfit.football.data.schedule import Week
from playfit.football.forecasting.inputs import Inputs
from playfit.football.forecasting.starters import note_on_assumed
from playfit.football.game.market import USUAL_PROFIT, Weights, given_market, no_vig_share
from playfit.football.game.score_table import ScoreDistributions, score_distributions
from playfit.football.ratings.model import Ratings
from playfit.notebook import Tabular
from playfit.threads import one_thread

_COLUMNS = (
    "game_id",
    "season",
    "week",
    "home_team",
    "away_team",
    "neutral",
    "home_win_probability",
    "tie_probability",
    "home_margin",
    "spread",
    "total",
    "margin_low",
    "margin_high",
    "spread_line",
    "total_line",
    "home_cover_probability",
    "push_probability",
    "home_quarterback",
    "away_quarterback",
    "home_conference",
    "away_conference",
    "gameday",
    "gametime",
    "mean_total",
    "over_probability",
    "total_push_probability",
    "home_spread_value",
    "away_spread_value",
    "over_value",
    "under_value",
    "our_home_cover_probability",
    "our_push_probability",
    "our_over_probability",
    "our_total_push_probability",
)
_CONFERENCES = ("home_conference", "away_conference")
_BATCH = 4_000  # games at a time, which bounds the memory that their distributions take


@dataclass(frozen=True)
class BettingMarket:
    """A bet on whether a figure ends above or below a line, and the columns that describe it.

    Attributes:
        name: What users call it.
        result: The figure, once the game has been played.
        line: The market's line.
        above: The chance, given the price, that the figure ends above the line.
        push: The chance that it ends on the line.
        bets: The bets above and below the line. Each one's odds are in the column `{bet}_odds`.
    """

    name: str
    result: pl.Expr
    line: str
    above: str
    push: str
    bets: tuple[str, str]

    def share_above(self, prefix: str = "") -> pl.Expr:
        """The chance of ending above the line, pushes aside. The prefix "our_" gives our own."""
        return pl.col(prefix + self.above) / (1 - pl.col(prefix + self.push))

    def profits(self) -> list[pl.Expr]:
        """What a stake of 1 wins on each of `bets`, at -110 where the schedule has no odds."""
        return [profit_at(f"{bet}_odds").fill_null(USUAL_PROFIT) for bet in self.bets]

    def quoted_chance(self) -> pl.Expr:
        """The chance of ending above the line that the odds imply, pushes and vig aside."""
        return no_vig_share(*self.profits())

    def values(self, prefix: str = "") -> list[pl.Expr]:
        """The expected gain on a stake of 1, for each of `bets`. A push refunds the stake."""
        above = pl.col(prefix + self.above)
        below = 1 - above - pl.col(prefix + self.push)
        profit_above, profit_below = self.profits()
        return [above * profit_above - below, below * profit_below - above]


SPREADS = BettingMarket(
    "spread",
    MARGIN,
    "spread_line",
    "home_cover_probability",
    "push_probability",
    ("home_spread", "away_spread"),
)
TOTALS = BettingMarket(
    "total",
    POINTS,
    "total_line",
    "over_probability",
    "total_push_probability",
    ("over", "under"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Forecast(Tabular):
    """The games of a week, or of several, forecast from the weeks before.

    Attributes:
        week: The season and the first week.
        frame: As `to_frame`.
        ratings: The teams' latest ratings, to save or to simulate with.
        notes: What was assumed, such as the starting quarterbacks.
    """

    week: Week
    frame: pl.DataFrame
    ratings: Ratings
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return f"<Forecast: {self.period}, {counted(len(self.frame), 'game')}>"

    @classmethod
    def of(
        cls, games: pl.DataFrame, league: League, ratings: Ratings, notes: tuple[str, ...]
    ) -> "Forecast":
        """From some rows of `Tracking.games`."""
        priced = with_prices(with_our_chances(games, league), league)
        starters = rows_by_team(games, "quarterback", "assumed", "doubtful")
        return cls(
            Week(*games["season", "week"].row(0)),
            priced.select(forecast_columns(games)),
            ratings,
            notes + note_on_assumed(starters),
        )

    @property
    def period(self) -> str:
        """Its weeks in words, such as "week 5 of 2021" or "weeks 5-9 of 2021"."""
        first = self.week
        last = self.frame["week"][-1]
        return str(first) if last == first.week else f"weeks {first.week}-{last} of {first.season}"

    def to_frame(self) -> pl.DataFrame:
        """A row a game. docs/forecasts.md describes every column.

        `home_margin` and `mean_total` are our means, and `spread` and `total` our fair lines.
        `spread_line` and `total_line` are the market's. The chances and values of bets on those
        lines are given the price. Those that begin with `our_` are our own, unblended.
        """
        return self.frame


def forecast_columns(games: pl.DataFrame) -> list[str]:
    """The columns that users get. Conferences are among them only where any are known."""
    has_conferences = any(games[name].count() for name in _CONFERENCES)
    return [name for name in _COLUMNS if has_conferences or name not in _CONFERENCES]


def expected_games(inputs: Inputs, forecasts: Floats) -> pl.DataFrame:
    """Each game with its starters and its means, which allow for posted lines and adjustments.

    `forecasts` are the filter's, as in `Filtered`.
    """
    fixtures = inputs.fixtures
    # Rounding error varies with the number of variables, so it is rounded away.
    margin, total, margin_sd, luck = forecasts.round(8)
    games = fixtures.games.with_columns(
        *inputs.lineup.frame[fixtures.home_rows].rename("home_{}".format),
        *inputs.lineup.frame[fixtures.away_rows].rename("away_{}".format),
        home_margin=margin,
        mean_total=total,
        margin_sd=margin_sd,
        luck=luck,
        at_line=SPREAD.is_not_null() & pl.Series(inputs.posted),
    )
    if inputs.posted.any():
        posted = games.filter(inputs.posted)
        market = market_alone(posted, fixtures.league)
        means = posted.select("game", home_margin=market.mean_margin, mean_total=market.mean_total)
        games = games.update(means, "game")
    added = inputs.adjustments[fixtures.home_rows] - inputs.adjustments[fixtures.away_rows]
    return games.with_columns(pl.col("home_margin") + added)


def distributions(games: pl.DataFrame, league: League) -> ScoreDistributions:
    """Our own distributions of scores, for rows of `Tracking.games`."""
    return score_distributions(
        games["home_margin"],
        games["mean_total"],
        margin_sd=games["margin_sd"],
        playoff=games["playoff"],
        season=games["season"],
        luck=games["luck"],
        league=league,
    )


def market_alone(games: pl.DataFrame, league: League) -> ScoreDistributions:
    """The distributions under which the games' lines are even bets."""
    lines = games["spread_line", "total_line"]
    return given_market(distributions(games, league), *lines, weights=Weights())


@one_thread()
def with_our_chances(games: pl.DataFrame, league: League) -> pl.DataFrame:
    """Add our own win chances, fair lines, 80% interval, and chances against the market's lines."""

    def with_chances(batch: pl.DataFrame) -> pl.DataFrame:
        ours = distributions(batch, league)
        low, high = ours.margin_distribution.interval(0.8)
        return _with_chances_at_lines(batch, ours, prefix="our_").with_columns(
            home_win_probability=ours.home_win_probability,
            tie_probability=ours.tie_probability,
            spread=ours.spread + 0.0,  # never -0.0
            total=ours.total,
            margin_low=low,
            margin_high=high,
        )

    return pl.concat(map(with_chances, games.iter_slices(_BATCH)))


@one_thread()
def with_prices(games: pl.DataFrame, league: League) -> pl.DataFrame:
    """Add the chances and values of bets on the market's lines, given their prices."""

    def with_chances(batch: pl.DataFrame) -> pl.DataFrame:
        covers, over = batch.select(covers=SPREADS.quoted_chance(), over=TOTALS.quoted_chance())
        given = given_market(
            distributions(batch, league),
            *batch["spread_line", "total_line"],
            home_cover_chance=covers,
            over_chance=over,
        )
        return _with_chances_at_lines(batch, given)

    home, away = SPREADS.values()
    over, under = TOTALS.values()
    return pl.concat(map(with_chances, games.iter_slices(_BATCH))).with_columns(
        home_spread_value=home, away_spread_value=away, over_value=over, under_value=under
    )


def profit_at(odds_column: str) -> pl.Expr:
    """What a stake of 1 wins at American odds; null where there are none."""
    odds = pl.col(odds_column)
    return pl.when(odds >= 100).then(odds / 100).when(odds <= -100).then(-100 / odds)


def _with_chances_at_lines(
    games: pl.DataFrame, scores: ScoreDistributions, prefix: str = ""
) -> pl.DataFrame:
    for market, points in (
        (SPREADS, scores.margin_distribution),
        (TOTALS, scores.total_distribution),
    ):
        line = games[market.line]
        has_line = pl.when(line.is_not_null())
        games = games.with_columns(
            has_line.then(points.above(line)).alias(prefix + market.above),
            has_line.then(points.exactly(line)).alias(prefix + market.push),
        )
    return games
