"""Playing one matchup many times, and everything that its scores say."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from playfit.arrays import Ints
from playfit.errors import InputError, argument, check_range
from playfit.football.data.leagues import League
from playfit.football.data.teams import find_team
from playfit.football.game.bets import Pricer
from playfit.football.game.distribution import Distribution, Quantity
from playfit.football.game.engine import BATCH
from playfit.football.game.lines import (
    Bet,
    Market,
    moneyline,
    parse_bet,
    parse_odds,
)
from playfit.football.game.matchup import GameRatings, Matchup
from playfit.football.game.sampling import MatchupSampler
from playfit.football.game.score_table import Rules, ScoreDistributions
from playfit.football.game.seeds import DEFAULT_SEED, generator
from playfit.football.ratings.model import Ratings
from playfit.notebook import Tabular
from playfit.progress import Progress, silent

MAX_GAMES = 50_000_000
_COUNTED_AT_ONCE = 2**16
_FIGURES = (
    "home_win_probability",
    "tie_probability",
    "away_win_probability",
    "spread",
    "total",
    "home_moneyline",
    "away_moneyline",
    "home_margin",
    "mean_total",
    "overtime_probability",
    "win_probability_error",
    "margin_error",
)
_PRICE_COLUMNS = {
    **dict.fromkeys(["market", "bet"], str),
    **dict.fromkeys(
        ["bet_line", "win", "push", "loss", "fair_odds", "odds", "expected_value"], float
    ),
    **dict.fromkeys(["side", "basis"], str),
    "forecast_win": float,
}
_WIDEST_TEASER = 30

Quotes = str | float | Iterable[str | float] | None
"""One bet or several, each as `parse_bet` reads it."""


@dataclass(frozen=True, eq=False, repr=False)
class Games(Tabular):
    """Simulated games: our own forecast, in which no price has any part, except in `price`.

    Every chance and mean is counted from the same scores. The fair spread and total come from the
    table, as forecasts' and pages' do, because noise in the counts would often tip them.

    Attributes:
        matchup: The teams, and the mean margin and total that the ratings gave them.
        home_points: Each game's home score.
        away_points: Each game's away score.
        overtime_probability: The share of games that went to overtime.
        rules: What they were played by.
        expected: What endless games would give, from the table of scores.
    """

    matchup: Matchup
    home_points: NDArray[np.int32]
    away_points: NDArray[np.int32]
    overtime_probability: float
    rules: Rules
    expected: ScoreDistributions

    def __repr__(self) -> str:
        return f"<Games: {self.matchup.away} at {self.matchup.home}, simulated {len(self):,} times>"

    def __len__(self) -> int:
        return len(self.home_points)

    @property
    def notes(self) -> tuple[str, ...]:
        return self.matchup.notes

    @property
    def spread(self) -> float:
        """The fair line on the home margin, to the half point: positive if home is favoured."""
        return self.expected.spread.item()

    @property
    def total(self) -> float:
        """The fair line on the total, to the half point."""
        return self.expected.total.item()

    @property
    def home_win_probability(self) -> float:
        """The share of games that the home team won. A tie is not a win."""
        return self.cover_probability(0)

    @property
    def tie_probability(self) -> float:
        return self.push_probability(0)

    @property
    def away_win_probability(self) -> float:
        return self._without_rounding(self._margins.below(0))

    @property
    def home_margin(self) -> float:
        """The mean of home points minus away points."""
        return self._without_rounding(self._margins.mean)

    @property
    def mean_total(self) -> float:
        return self._without_rounding(self._totals.mean)

    @property
    def home_moneyline(self) -> float:
        """Fair American odds on the home team, a tie being refunded."""
        return moneyline(self.home_win_probability, self.away_win_probability)

    @property
    def away_moneyline(self) -> float:
        return moneyline(self.away_win_probability, self.home_win_probability)

    @property
    def win_probability_error(self) -> float:
        """The Monte Carlo standard error of `home_win_probability`."""
        wins = self.home_win_probability
        return math.sqrt(wins * (1 - wins) / len(self))

    @property
    def margin_error(self) -> float:
        """The Monte Carlo standard error of `home_margin`."""
        return float(self._margins.sd.item() / len(self) ** 0.5)

    def cover_probability(self, line: float) -> float:
        """The chance that the home margin is more than `line`, which has `spread`'s sign."""
        return self._without_rounding(self._margins.above(_checked(line)))

    def push_probability(self, line: float) -> float:
        """The chance that the home margin is exactly `line`."""
        return self._without_rounding(self._margins.exactly(_checked(line)))

    def over_probability(self, line: float) -> float:
        """The chance that the total is more than `line`."""
        return self._without_rounding(self._totals.above(_checked(line)))

    def under_probability(self, line: float) -> float:
        """The chance that the total is less than `line`."""
        return self._without_rounding(self._totals.below(_checked(line)))

    def team_total(self, team: str) -> float:
        """The fair line on one team's points, to the half point."""
        whose = {self.matchup.home: Quantity.HOME_POINTS, self.matchup.away: Quantity.AWAY_POINTS}
        return float(self._distribution(whose[find_team(team, whose)]).fair_line.item())

    def price(
        self,
        *,
        spreads: Quotes = (),
        totals: Quotes = (),
        team_totals: Quotes = (),
        moneylines: Quotes = (),
        odds: str | float | None = None,
        market_line: Quotes = (),
        market_total: Quotes = (),
        teaser: float | None = None,
    ) -> pl.DataFrame:
        """A row for each bet, such as `"NE -3.5 at -110"`, `"under 47.5"` or `"NE over 24.5"`.

        A price is evidence, so chances are those given the market, or else given the bets' odds.

        Args:
            odds: Serves the bets that quote none, and both sides of those that name none.
            market_line: The spread that you trust, such as `"KC -3"`, to judge bets against. With
                a market and no bets, the usual bets are listed.
            market_total: The total that you trust.
            teaser: Also list the market's lines, moved this many points in the bettor's favour.

        Returns:
            `market`, `bet`, `bet_line` (the home margin, or points), the chances `win`, `push` and
            `loss`, American `fair_odds` and `odds`, the `expected_value` of a stake of 1, the
            `side`, the `basis` of the chances, and `forecast_win`, our own forecast's chance.
        """
        profit = None if odds is None else parse_odds(odds)
        quoted = self._parsed("spread", spreads) + self._parsed("total", totals)
        quoted += self._parsed("team total", team_totals) + self._parsed("moneyline", moneylines)
        if profit and not quoted:
            raise InputError(
                f"{argument('odds')} needs a bet: a spread, total, team total or moneyline."
            )
        bets = [priced for bet in quoted for priced in bet.priced(profit)]
        market = self._parsed("spread", market_line)
        # Bettors write the home team's -3 for what is a home margin of 3 here.
        if any(bet.line and not bet.names_a_side for bet in market):
            raise InputError(
                "Name a team in the market's line, so that its sign is clear: "
                f"{argument('market_line', f'{self.matchup.home} -3')}."
            )
        market += self._parsed("total", market_total)

        pricer = Pricer(self.matchup, self.expected, market, bets)
        if teaser is not None:
            check_range("A teaser's points", teaser, 0, _WIDEST_TEASER)
            if not market:
                raise InputError(
                    f"A teaser moves the market's lines. Give {argument('market_line')}, "
                    f"{argument('market_total')} or both."
                )
            bets += pricer.moved_lines([(-teaser, True), (teaser, False)])
        if market and not bets:
            bets = pricer.usual_bets()
        rows = [self._price(bet, pricer) for bet in bets]
        return pl.DataFrame(rows, _PRICE_COLUMNS)

    def likeliest_scores(self, count: int = 5) -> pl.DataFrame:
        """`home_points`, `away_points` and `probability`, the commonest score first."""
        home, away = np.nonzero(self._counts)
        chances = self._counts[home, away] / len(self)
        scores = pl.DataFrame({"home_points": home, "away_points": away, "probability": chances})
        return scores.sort("probability", descending=True, maintain_order=True).head(count)

    def to_frame(self) -> pl.DataFrame:
        """The figures as one row."""
        row: dict[str, object] = {"home_team": self.matchup.home, "away_team": self.matchup.away}
        row |= {"games": len(self)} | {name: getattr(self, name) for name in _FIGURES}
        row["home_total"] = self.team_total(self.matchup.home)
        row["away_total"] = self.team_total(self.matchup.away)
        return pl.DataFrame([row])

    def _parsed(self, market: Market, quotes: Quotes) -> list[Bet]:
        if isinstance(quotes, str) or not isinstance(quotes, Iterable):
            quotes = [] if quotes is None else [quotes]
        return [parse_bet(market, quote, self.matchup.home, self.matchup.away) for quote in quotes]

    def _price(self, bet: Bet, pricer: Pricer) -> dict[str, object]:
        ours = [
            self._without_rounding(chance)
            for chance in bet.chances(self._distribution(bet.quantity))
        ]
        basis, points = pricer.distribution(bet.quantity)
        win, push, loss = ours if basis == "forecast" else bet.chances(points)
        sides = ("away", "home") if bet.quantity is Quantity.MARGIN else ("under", "over")
        return {
            "market": bet.market,
            "bet": bet.text(self.matchup.home, self.matchup.away),
            "bet_line": bet.line,
            "win": win,
            "push": push,
            "loss": loss,
            "fair_odds": moneyline(win, loss),
            # The quoted odds are the fair ones for a bet that loses `profit` times for each win.
            "odds": bet.profit and round(moneyline(1, bet.profit), 6),
            "expected_value": bet.value(win, loss),
            "side": sides[bet.over],
            "basis": basis,
            "forecast_win": ours[0],
        }

    @cached_property
    def _counts(self) -> Ints:
        """The number of games with each [home, away] score."""
        size = int(max(self.home_points.max(), self.away_points.max())) + 1
        counts = np.zeros(size * size, np.int64)
        for first in range(0, len(self), _COUNTED_AT_ONCE):
            part = slice(first, first + _COUNTED_AT_ONCE)
            cells = self.home_points[part] * size + self.away_points[part]
            counts += np.bincount(cells, minlength=size**2)
        return counts.reshape(size, size)

    @cached_property
    def _margins(self) -> Distribution:
        return self._distribution(Quantity.MARGIN)

    @cached_property
    def _totals(self) -> Distribution:
        return self._distribution(Quantity.TOTAL)

    def _without_rounding(self, mean: ArrayLike) -> float:
        """A mean over the games, put back to a whole number divided by the number of games."""
        return round(float(np.sum(mean)) * len(self)) / len(self)

    def _distribution(self, quantity: Quantity) -> Distribution:
        home, away = np.indices(self._counts.shape)
        points = quantity.of(home - away, home + away)
        counts = np.bincount((points - points.min()).ravel(), self._counts.ravel())
        return Distribution.of(np.arange(points.min(), points.max() + 1), counts[None] / len(self))


def _checked(line: float) -> float:
    if not math.isfinite(line):
        raise InputError(f"A line must be a number of points, not {line}.")
    return line


def simulate(
    ratings: Ratings,
    home: str,
    away: str,
    *,
    games: int = 100_000,
    seed: int | None = DEFAULT_SEED,
    neutral: bool = False,
    home_edge: float | None = None,
    raw: bool = False,
    playoff: bool = False,
    season: int | None = None,
    league: League | str | None = None,
    progress: Progress = silent,
) -> Games:
    """Play `home` against `away` many times, drive by drive.

    The mean margin is drives a team x the ratings' difference a drive, plus `home_edge` unless
    `neutral`. Ratings are shrunk to what their data supports unless `raw`. `season` and
    `playoff` choose the rules, today's by default. `league` overrides the ratings' own.
    The same `seed` gives the same games, and None gives new ones each time.
    """
    check_range("The number of games", games, 1, MAX_GAMES)
    teams = GameRatings(ratings, home_edge=home_edge, raw=raw, league=league)
    matchup = teams.matchup(home, away, neutral=neutral)
    sampler = MatchupSampler(matchup, season, playoff)
    rng = generator(seed)
    games = int(games)
    home_points, away_points = np.empty((2, games), np.int32)
    overtimes = 0
    for first in range(0, games, BATCH):
        end = min(first + BATCH, games)
        scores = sampler.play(end - first, rng)
        home_points[first:end] = (scores.total + scores.margin) // 2
        away_points[first:end] = (scores.total - scores.margin) // 2
        overtimes += int(np.count_nonzero(scores.overtime))
        progress(end, games)
    home_points.flags.writeable = False
    away_points.flags.writeable = False
    expected = matchup.distribution(season, playoff)
    return Games(matchup, home_points, away_points, overtimes / games, sampler.rules, expected)
