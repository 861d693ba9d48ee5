"""Score distributions given the market's prices.

A price is evidence, and much stronger evidence than ratings are. With `market` the mean margin (or
total) at which a line has the chance that its price implies,

    mean given the price = market + weight x (our mean - market)

Games then vary about that mean as real ones do about their lines.

A bookmaker's odds overstate a bet's chance by the vig. The odds of two opposite bets show how large
it is, so their chances are scaled to add up to 1. One bet's odds do not, so the usual vig is taken
out, which grows with the odds. That is the power method: chance = (1 / decimal odds)^k, with k such
that -110 is an even bet.

Clarke, Kovalchik and Ingram (2017), "Adjusting bookmaker's odds to allow for overround", American
Journal of Sports Science 5.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from playfit.arrays import Floats
from playfit.football.data.leagues import COLLEGE, GENERAL, NFL
from playfit.football.game.distribution import Quantity
from playfit.football.game.score_table import ScoreDistributions, game_sd


@dataclass(frozen=True)
class Weights:
    """The share of our disagreement with the market that counts, for the margin and the total."""

    margin: float = 0.0
    total: float = 0.0


FORECAST_WEIGHTS = {
    NFL.name: Weights(margin=0.1),
    COLLEGE.name: Weights(total=0.05),
    GENERAL.name: Weights(),
}
"""The slope of results on the forecaster's disagreement with the line, walking forward to 2021."""

USUAL_PROFIT = 100 / 110
"""What a stake of 1 wins at the usual odds of -110."""

_VIG_POWER = math.log(2, 1 + USUAL_PROFIT)
# In game sds. A wider gap is more often news that we lack, or a slip in typing, than an edge.
# It is chosen, not fitted: with the weights above, it keeps a bet at -105 from showing a gain.
MOST_DISAGREEMENT = 0.25
_WHOLE_STEPS = 4  # these settle all but the widest mismatches
_MOST_STEPS = 20
_SETTLED = 0.01  # points


def no_vig_chance(profit: float) -> float:
    """The chance that a bet wins, pushes aside, if a bookmaker pays `profit` on a stake of 1."""
    return math.pow(1 + profit, -_VIG_POWER)


def no_vig_share(profit: pl.Expr, opposite_profit: pl.Expr) -> pl.Expr:
    """The same chance, where the opposite bet's odds are known too."""
    return (1 + opposite_profit) / (2 + profit + opposite_profit)


def given_market(
    ours: ScoreDistributions,
    spread_line: ArrayLike = np.nan,
    total_line: ArrayLike = np.nan,
    *,
    home_cover_chance: ArrayLike = 0.5,
    over_chance: ArrayLike = 0.5,
    weights: Weights | None = None,
) -> ScoreDistributions:
    """The distributions of our matchups, given the market's lines.

    Args:
        ours: Our own forecast of each matchup.
        spread_line: The line on the home margin. Where it is NaN, our mean margin stands.
        total_line: The line on the total, likewise.
        home_cover_chance: The market's chance that the margin is above its line, pushes aside.
        over_chance: The same for the total.
        weights: By default, those of the league's forecaster. `Weights()` is the market alone.
    """
    weights = weights or FORECAST_WEIGHTS[ours.league.name]
    lines = np.broadcast_arrays(spread_line, total_line, ours.luck)[:2]
    has_line = ~np.isnan(lines)
    start = _with_means(
        varying_about_line(ours, has_line[0]), np.where(has_line, lines, _means(ours))
    )
    prices = {
        Quantity.MARGIN: (lines[0], home_cover_chance),
        Quantity.TOTAL: (lines[1], over_chance),
    }
    market = _means(at_prices(start, prices))

    limit = MOST_DISAGREEMENT * game_sd(ours.league)
    disagreement = (_means(ours) - market).clip(-limit, limit)
    means = market + np.array([[weights.margin], [weights.total]]) * disagreement
    # Rounding keeps a matchup's result from depending on which others are priced with it.
    return _with_means(start, means.round(8))


def varying_about_line(ours: ScoreDistributions, has_line: ArrayLike) -> ScoreDistributions:
    """Where there is a line, the ratings' own uncertainty and luck no longer apply.

    The tables are fitted to vary as real games do about their lines. A general league has no table
    of its own, so it keeps its luck.
    """
    luck = ours.luck if ours.league == GENERAL else np.where(has_line, 1.0, ours.luck)
    return replace(ours, margin_sd=np.where(has_line, 0.0, ours.margin_sd), luck=luck)


def at_prices(
    start: ScoreDistributions, prices: Mapping[Quantity, tuple[ArrayLike, ArrayLike]]
) -> ScoreDistributions:
    """Move the means until each quantity is above its line with its chance, pushes aside.

    `prices` holds each quantity's lines and chances. A line of NaN asks for nothing. This is
    Newton's method, with the slope that normally distributed points would have.
    """
    means = _means(start)
    rows = np.arange(len(start.luck))
    for attempt in range(1, _MOST_STEPS + 1):
        trial = _with_means(start.only(rows), means[:, rows])
        step = np.zeros((2, len(rows)))
        for quantity, price in prices.items():
            line, chance = (np.broadcast_to(each, start.luck.shape)[rows] for each in price)
            points = trial.distribution(quantity)
            now = points.share_above(line)
            points_short = np.where(np.isnan(line), 0, points.sd * (_probit(chance) - _probit(now)))
            # One team's extra point adds one to the total, and one to its own margin.
            step += np.outer(np.sign(quantity.value), points_short)
        # Beside a very common score, whole steps can overshoot for ever, so late ones are shorter.
        means[:, rows] += step * min(1, _WHOLE_STEPS / attempt)
        rows = rows[np.abs(step).max(axis=0) > _SETTLED]
        if not len(rows):
            break
    return _with_means(start, means)


def _probit(chance: Floats) -> Floats:
    """Nearly the normal quantile, and finite at 0 and 1 (Joiner and Rosenblatt, 1971)."""
    return 4.91 * (chance**0.14 - (1 - chance) ** 0.14)


def _means(scores: ScoreDistributions) -> Floats:
    return np.array([scores.mean_margin, scores.mean_total])


def _with_means(scores: ScoreDistributions, means: Floats) -> ScoreDistributions:
    return replace(scores, mean_margin=means[0], mean_total=means[1])
