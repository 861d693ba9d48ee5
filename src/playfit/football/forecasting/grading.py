"""Grades for forecasts of games that have been played. A tie counts half for each team."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from playfit.football.data.expressions import MARGIN, PLAYOFF, POINTS, SPREAD, WEEK
from playfit.football.forecasting.pricing import SPREADS, TOTALS, BettingMarket
from playfit.football.game.market import USUAL_PROFIT
from playfit.metrics import Interval, brier_scores, log_losses, mean_interval, slope, wilson

BREAK_EVEN = 1 / (1 + USUAL_PROFIT)
"""The share of bets that must win at the usual price of -110."""

OUTCOME = (MARGIN.sign() + 1) / 2
CHANCE = pl.col("home_win_probability") + pl.col("tie_probability") / 2

MEASURES = ("brier", "log_loss", "margin_mae", "total_mae")

_UNKNOWN = pl.lit(None, pl.Float64)
_OPENER_GAPS = (1, 3, 5)  # points between our spread and the opener


@dataclass(frozen=True)
class Grades:
    """How a set of forecasts did. Lower scores and errors are better.

    Attributes:
        games: The number of games.
        brier: The mean squared error of the home team's chance.
        log_loss: The mean negative log likelihood of the winner.
        margin_mae: The mean absolute error of `home_margin`.
        total_mae: The mean absolute error of `total`.
        calibration: The slope of outcomes on chances. Below 1, they are too sure.
        coverage: The share of margins inside their 80% intervals.
        wins: Bets won on the closing spread, backing the team that our own forecast favours.
        losses: Those bets lost.
        pushes: Those bets returned.
        total_wins: Bets won on the closing total, chosen in the same way.
        total_losses: Those bets lost.
        total_pushes: Those bets returned.
    """

    games: int
    brier: float
    log_loss: float
    margin_mae: float
    total_mae: float
    calibration: Interval
    coverage: float
    wins: int
    losses: int
    pushes: int
    total_wins: int
    total_losses: int
    total_pushes: int

    @property
    def against_spread(self) -> Interval:
        """The share of decided bets on the spread that won, with its 95% interval."""
        return wilson(self.wins, self.wins + self.losses)

    @property
    def against_total(self) -> Interval:
        """The same for bets on the total."""
        return wilson(self.total_wins, self.total_wins + self.total_losses)

    @property
    def verdict(self) -> str:
        """What the record against the spread does and does not show."""
        if not self.wins + self.losses:
            return "There are no closing spreads to grade against."
        record = (
            f"Against the closing spread: {self.wins:,}-{self.losses:,}-{self.pushes:,}, "
            f"{self.against_spread:.1%}. Breaking even at -110 takes {BREAK_EVEN:.1%}"
        )
        if self.against_spread.low > BREAK_EVEN:
            return f"{record}; the interval is above that, on these games."
        return f"{record}, so this shows no betting edge."

    def to_row(self) -> dict[str, float | None]:
        """Every figure, with None for one that there are too few games to give."""
        row = vars(self).copy()
        row |= row.pop("calibration").columns("calibration")
        row |= self.against_spread.columns("ats")
        return row | self.against_total.columns("against_total")


def with_grades(games: pl.DataFrame) -> pl.DataFrame:
    """Add what `grade` sums up, to played games that have the columns of `with_our_chances`."""
    return _with_losses(games.with_columns(chance=CHANCE, outcome=OUTCOME)).with_columns(
        coverage=MARGIN.is_between("margin_low", "margin_high"),
        spread_bet=_bet_result(SPREADS),
        total_bet=_bet_result(TOTALS),
    )


def grade(games: pl.DataFrame) -> Grades:
    """The grades of games that have the columns of `with_grades`."""
    figures = games[*MEASURES, "coverage"].mean().row(0, named=True)
    for prefix, bets in (("", games["spread_bet"]), ("total_", games["total_bet"])):
        for name, result in (("wins", 1), ("losses", -1), ("pushes", 0)):
            figures[prefix + name] = (bets == result).sum()
    return Grades(len(games), calibration=slope(games["chance"], games["outcome"]), **figures)


def compare(games: pl.DataFrame, rivals: Iterable[tuple[str, pl.DataFrame]]) -> pl.DataFrame:
    """The table of `Backtest.comparison`, for games with the columns of `with_grades`.

    Each rival's frame has `game` and `chance`, and may have `home_margin` and `total`.
    """
    rows = []
    for name, forecasts in rivals:
        ours = games.join(forecasts, "game", "semi", maintain_order="left")
        blank = ours.with_columns(home_margin=_UNKNOWN, total=_UNKNOWN)
        theirs = _with_losses(blank.update(forecasts, "game"))
        row = {"forecast": name, "games": len(ours)}
        for measure in MEASURES:
            gaps = ours[measure] - theirs[measure]
            row[measure] = theirs[measure].mean()
            row[f"our_{measure}"] = ours[measure].filter(gaps.is_not_null()).mean()
            row |= mean_interval(gaps.drop_nulls()).columns(measure, suffix="_gap")
        rows.append(row)
    return pl.DataFrame(rows).cast({pl.Null: pl.Float64}).remove(games=0)


def grade_prices(games: pl.DataFrame) -> pl.DataFrame:
    """The table of `Backtest.prices`, for played games with the columns of `with_prices`."""
    rows = []
    for market in (SPREADS, TOTALS):
        bets = games.drop_nulls(market.line)
        result = _bet_result(market)
        went_above = pl.when(result != 0).then(market.result > pl.col(market.line))
        figures = {}
        for prefix in ("", "our_"):
            chance = market.share_above(prefix)
            figures[f"{prefix}brier"] = (chance - went_above) ** 2
            figures[f"{prefix}value"] = _of_our_bet(market, *market.values(prefix))
        profit = _of_our_bet(market, *market.profits())
        returns = bets.select(pl.when(result > 0).then(profit).otherwise(result)).to_series()
        if len(bets):
            means = bets.select(**figures).mean().row(0, named=True)
            real = mean_interval(returns).columns("return")
            rows.append({"market": market.name, "bets": len(bets), **means, **real})
    return pl.DataFrame(rows)


def grade_openers(games: pl.DataFrame) -> pl.DataFrame:
    """The table of `Backtest.openers`, for played games with the columns of `with_our_chances`."""
    gap = pl.col("spread") - pl.col("opening_spread")
    move = gap.sign() * (SPREAD - pl.col("opening_spread"))
    # Before a season's first week there is no result, and a playoff is paired after the last one.
    is_first_week = WEEK.min().over("season") == WEEK
    moves = games.select(gap=gap.abs(), move=move, fresh=is_first_week | PLAYOFF)
    rows = []
    for least in _OPENER_GAPS:
        chosen = moves.drop_nulls().filter(pl.col("gap") >= least)
        fresh = chosen.filter("fresh")
        if len(chosen):
            rows.append(
                {
                    "least_gap": least,
                    "games": len(chosen),
                    **mean_interval(chosen["move"]).columns("move"),
                    "fresh_games": len(fresh),
                    **mean_interval(fresh["move"]).columns("fresh_move"),
                }
            )
    return pl.DataFrame(rows)


def _of_our_bet(market: BettingMarket, if_above: pl.Expr, if_below: pl.Expr) -> pl.Expr:
    """A figure for the bet, above the line or below it, that our own forecast favours."""
    return pl.when(market.share_above("our_") > 0.5).then(if_above).otherwise(if_below)


def _bet_result(market: BettingMarket) -> pl.Expr:
    """1 if the bet that our own forecast favours won, -1 if it lost, and 0 for a push."""
    past_line = (market.result - pl.col(market.line)).sign()
    return _of_our_bet(market, past_line, -past_line)


def _with_losses(games: pl.DataFrame) -> pl.DataFrame:
    """Add each game's loss by each of `MEASURES`; null for a figure that was not forecast."""
    return games.with_columns(
        brier=brier_scores(games["chance"], games["outcome"]),
        log_loss=log_losses(games["chance"], games["outcome"]),
        margin_mae=(MARGIN - pl.col("home_margin")).abs(),
        total_mae=(POINTS - pl.col("total")).abs(),
    )
