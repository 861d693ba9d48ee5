"""Pricing a bet on a team's season wins, given what the market charges for it.

A quoted price is evidence. Our distribution of the team's wins, p(w), is tilted until the market's
quote is fair, which is the least change in relative entropy that does so (Csiszar, 1975):

    given(w) is proportional to p(w) exp(tilt w)

Our disagreement with the market gets no weight. Over single games it has earned little or none,
and we have no past prices of win totals with which to show more. See docs/accuracy.md.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from playfit.arrays import Floats
from playfit.errors import InputError, listing
from playfit.football.data.teams import find_team
from playfit.football.game.distribution import Distribution
from playfit.football.game.lines import Bet, read_bet

_MOST_DISAGREEMENT = 1.0  # in mean wins, between two quotes for one team
_TILTS = np.linspace(-6, 6, 601)  # A tilt of 1 moves a whole season by about five wins.


def price_win_totals(
    distribution: pl.DataFrame, bets: Sequence[str], market: Sequence[str]
) -> pl.DataFrame:
    """As `SeasonOdds.price_win_totals`, from its `win_distribution`."""
    teams = distribution["team"].unique().to_list()
    quotes = [_parse(text, teams) for text in market]
    parsed = [_parse(text, teams) for text in bets]
    unused = {quote.team for quote in quotes} - {bet.team for bet in parsed}
    if unused:
        raise InputError(
            f"There is a market quote for {listing(sorted(map(str, unused)))}, but no bet."
        )
    rows = []
    for text, bet in zip(bets, parsed, strict=True):
        own = distribution.filter(team=bet.team)
        wins = own["wins"].cast(int).to_numpy()  # Bookmakers don't count a tie as half a win.
        ours = Distribution.of(wins, own["probability"].to_numpy()[None])
        anchors = [quote for quote in quotes if quote.team == bet.team] or [bet]
        tilts = np.array([_fair_tilt(anchor, ours) for anchor in anchors])
        if np.ptp(_tilted(ours, tilts).mean) > _MOST_DISAGREEMENT:
            raise InputError(
                f"The market quotes for {bet.team} are more than a win apart. Check their lines "
                "and the signs of their prices."
            )
        win, push, loss = bet.chances(_tilted(ours, tilts.mean(keepdims=True)))
        rows.append(
            {
                "bet": text.strip(),
                "win_probability": win,
                "push_probability": push,
                "value": bet.value(win, loss),
                "our_win_probability": bet.chances(ours)[0],
                "our_wins": ours.mean.item(),
            }
        )
    return pl.DataFrame(rows)


def _tilted(wins: Distribution, tilts: Floats) -> Distribution:
    weights = np.diff(wins.cumulative) * np.exp(np.outer(tilts, wins.points - wins.mean))
    return Distribution.of(wins.points, weights / weights.sum(axis=1, keepdims=True))


def _fair_tilt(quote: Bet, wins: Distribution) -> float:
    """The tilt at which the quote is fair, once the bookmaker's usual margin is taken out."""
    fewest, most = wins.points[[0, -1]]
    if not fewest < quote.line < most:
        raise InputError(
            f"{quote.team} ends every run with {fewest} to {most} wins, so a line of "
            f"{quote.line:g} cannot be priced. Check the line, and the week of the schedule."
        )
    chances = _tilted(wins, _TILTS).share_above(quote.line)
    return float(np.interp(quote.chance_above, chances, _TILTS))


def _parse(text: str, teams: list[str]) -> Bet:
    """A win total is written as a team's total of points is, and may have the word "wins"."""
    bet = read_bet("team total", re.sub(r"(?i)\swins\b", "", text))
    if not (bet and bet.team and bet.names_a_side and bet.profit):
        raise InputError(
            f'Write a win total with its price, as in "KC over 10.5 at -120", not {text[:200]!r}.'
        )
    if bet.line % 0.5:
        raise InputError(f"Round the line of {text!r} to a whole or half win.")
    return replace(bet, team=find_team(bet.team, teams))
