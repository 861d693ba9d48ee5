"""Pricing the bets on one game, given the market or given their own odds.

Bets are judged against the market's line where it is given, or the median of several. Otherwise
their own odds are the only evidence. A bookmaker's quote says that a bet is worth no more than its
price, so a poor quote must not make another look good: only the best quote on each side counts.
Each is freed of the usual vig, and the two are averaged.
"""

from collections.abc import Sequence

import numpy as np

from playfit.errors import InputError, listing
from playfit.football.data.leagues import GENERAL, League
from playfit.football.game.distribution import Distribution, Quantity
from playfit.football.game.lines import Bet, Market
from playfit.football.game.market import at_prices, given_market, varying_about_line
from playfit.football.game.matchup import Matchup
from playfit.football.game.score_table import (
    FEWEST_POINTS,
    ScoreDistributions,
    game_sd,
    score_table,
)

_ALTERNATE_LINES = (-7, -3, 0, 3, 7)  # a touchdown and a field goal either way
# How far the quotes that count may typically be from their median, as a chance. Between two of the
# market's lines, that is a gap of about three points. A bet's own odds may be much poorer.
_MOST_MARKET_SCATTER = 0.05
_MOST_BETS_SCATTER = 0.1


class Pricer:
    """The distributions that one game's bets are priced from.

    Args:
        matchup: The game.
        ours: Our own forecast of it.
        market: The market's spreads and totals. One without odds is an even bet.
        bets: The bets to price. Their odds count where the market says nothing.
    """

    def __init__(
        self, matchup: Matchup, ours: ScoreDistributions, market: list[Bet], bets: list[Bet]
    ) -> None:
        self._teams = (matchup.home, matchup.away)
        for bet in market + [bet for bet in bets if bet.profit]:
            if bet.line % 0.5:
                raise InputError(f"Round {bet.text(*self._teams)} to a whole or half point.")
        # Each quantity is priced from the market's quotes on it, or else from the bets' own.
        self._anchored = {bet.quantity for bet in market}
        self._quotes = market + [
            bet for bet in bets if bet.profit and bet.quantity not in self._anchored
        ]
        # What is known so far: our forecast, then given the total, then given the spread too.
        self._given = ours
        self._lines = {Quantity.MARGIN: np.nan, Quantity.TOTAL: np.nan}
        chances = dict.fromkeys(self._lines, 0.5)
        # The total goes first, because it decides how far apart two spreads are.
        for quantity in reversed(self._lines):
            if self._on(quantity):
                self._lines[quantity], chances[quantity] = self._consensus(quantity)
                self._given = given_market(
                    ours,
                    *self._lines.values(),
                    home_cover_chance=chances[Quantity.MARGIN],
                    over_chance=chances[Quantity.TOTAL],
                    weights=matchup.ratings.market_weights,
                )

    def distribution(self, quantity: Quantity) -> tuple[str, Distribution]:
        """What a quantity is priced from, and its distribution.

        The basis is "market", "quotes", "forecast" where nothing is known of any price, or "mixed"
        for a team's points when something, but not the whole market, is known.
        """
        given = self._given
        is_team_total = quantity not in self._lines
        if quantity in self._anchored or self._anchored == self._lines.keys():
            basis = "market"
        elif self._on(quantity):
            basis = "quotes"
            if is_team_total:
                given = at_prices(given, {quantity: self._consensus(quantity)})
        else:
            basis = "mixed" if is_team_total and any(map(self._on, self._lines)) else "forecast"
        return basis, given.distribution(quantity)

    def moved_lines(self, moves: Sequence[tuple[float, bool]]) -> list[Bet]:
        """The market's spread and total, each moved by these points and backed `over` or not."""
        markets: dict[Quantity, Market] = {Quantity.MARGIN: "spread", Quantity.TOTAL: "total"}
        return [
            Bet(markets[quantity], line + points, over, quantity)
            for quantity, line in self._lines.items()
            if quantity in self._anchored
            for points, over in moves
        ]

    def usual_bets(self) -> list[Bet]:
        """Alternate spreads and totals around the market's, team totals and moneylines."""
        bets = self.moved_lines([(points, True) for points in _ALTERNATE_LINES])
        for quantity in (Quantity.HOME_POINTS, Quantity.AWAY_POINTS):
            fair_line = self._given.distribution(quantity).fair_line.item()
            bets.append(Bet("team total", fair_line, True, quantity))
        return [*bets, Bet("moneyline", 0.0, True), Bet("moneyline", 0.0, False)]

    def _on(self, quantity: Quantity) -> list[Bet]:
        return [quote for quote in self._quotes if quote.quantity is quantity]

    def _consensus(self, quantity: Quantity) -> tuple[float, float]:
        """The most even of the lines quoted, and the quotes' chance of ending above it."""
        quotes = self._on(quantity)
        lines = np.array([quote.line for quote in quotes])
        chances = np.array([quote.chance_above for quote in quotes])
        # The matchup is copied once for each quote, and each copy is moved to its quote's price.
        copies = self._given.only(np.zeros(len(quotes), np.int64))
        copies = varying_about_line(copies, quantity is Quantity.MARGIN)
        implied = at_prices(copies, {quantity: (lines, chances)})
        self._check_possible(quotes, implied)

        # Quotes on different lines are compared by what each implies at one of them.
        line = lines[abs(chances - 0.5).argmin()]
        at_line = implied.distribution(quantity).share_above(line)
        most_scatter = _MOST_MARKET_SCATTER
        if quantity not in self._anchored:
            # The best price on the over implies the lowest chance of it. A side may have no quote.
            backs_over = np.array([quote.over for quote in quotes])
            best_over = np.sort(at_line[backs_over])[:1]
            best_under = np.sort(at_line[~backs_over])[-1:]
            at_line = np.append(best_over, best_under)
            most_scatter = _MOST_BETS_SCATTER
        chance = np.median(at_line)
        if np.median(abs(at_line - chance)) > most_scatter:
            texts = listing(quote.text(*self._teams) for quote in quotes)
            raise InputError(
                f"These prices contradict each other: {texts}. Check the sign of each line, and "
                "of its odds."
            )
        return line, chance

    def _check_possible(self, quotes: list[Bet], implied: ScoreDistributions) -> None:
        lows, highs = np.transpose(list(possible_means(implied.league).values()))
        for quote, *means in zip(quotes, implied.mean_margin, implied.mean_total, strict=True):
            if not ((lows < means) & (means < highs)).all():
                text = quote.text(*self._teams)
                raise InputError(f"No real game would have {text} at that price. Check the line.")


def possible_means(league: League) -> dict[Market, tuple[float, float]]:
    """The ranges that a price's mean margin and total must be in: the table's, and some more."""
    table = score_table(league)
    # A general league's games may be nothing like the NFL's, whose table it uses.
    slack = game_sd(league) * (5 if league == GENERAL else 1)
    widest = table.mean_margins[-1] + slack
    lowest = max(table.mean_totals[0] - slack, FEWEST_POINTS)
    return {"spread": (-widest, widest), "total": (lowest, table.mean_totals[-1] + slack)}
