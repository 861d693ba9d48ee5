"""Score distributions for many matchups at once, interpolated in the simulator's table."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from playfit.arrays import Floats, Ints
from playfit.errors import InputError
from playfit.football.game.lines import Distribution
from playfit.football.game.rules import ALL_RULES, Overtime, overtime_rules
from playfit.football.game.score_table import (
    MARGINS,
    MEAN_MARGINS,
    MEAN_TOTALS,
    TIE,
    TOTALS,
    between,
    final_margins,
    score_table,
)

__all__ = [
    "MARGINS",
    "MEAN_TOTAL",
    "TOTALS",
    "ScoreDistributions",
    "WinCurve",
    "score_distributions",
    "win_curve",
]

MEAN_TOTAL = 45.5
"""The points in an NFL game between average teams, over 2009-2021."""

_NORMAL_POINTS = 15


class ScoreDistributions:
    """What the simulator would give for each matchup. Each result is computed when first used."""

    def __init__(self, home_margin: Floats, total: Floats, margin_sd: Floats, rules: Ints) -> None:
        self._weights = _margin_weights(home_margin, margin_sd)
        self._column = between(total, MEAN_TOTALS)
        self._rules = rules

    @property
    def home_win_probability(self) -> Floats:
        """The chance that the home team wins. A tie is not a win."""
        return self._results[:, 2]

    @property
    def tie_probability(self) -> Floats:
        return self._results[:, 1]

    @property
    def away_win_probability(self) -> Floats:
        return self._results[:, 0]

    @property
    def spread(self) -> Floats:
        """The fair line on the home margin, to the half point."""
        return self._margins.fair_line

    @property
    def total(self) -> Floats:
        """The fair line on the total, to the half point."""
        return self._totals.fair_line

    @property
    def margin_chances(self) -> Floats:
        """For each matchup, the chance of each home margin in `MARGINS`."""
        return self._margins.chances

    @property
    def total_chances(self) -> Floats:
        """For each matchup, the chance of each total in `TOTALS`."""
        return self._totals.chances

    def margin_quantile(self, share: float) -> Ints:
        return self._margins.quantile(share)

    def cover_probability(self, line: ArrayLike) -> Floats:
        """The chance that the home margin is more than `line`."""
        return self._margins.above(line)

    def push_probability(self, line: ArrayLike) -> Floats:
        """The chance that the home margin is exactly `line`."""
        return self._margins.exactly(line)

    def over_probability(self, line: ArrayLike) -> Floats:
        """The chance that the total is more than `line`."""
        return self._totals.above(line)

    @cached_property
    def _results(self) -> Floats:
        return self._blend(lambda rules: np.add.reduceat(final_margins(rules), _RESULTS, -1), 3)

    @cached_property
    def _margins(self) -> Distribution:
        return Distribution(MARGINS, self._blend(final_margins, len(MARGINS)))

    @cached_property
    def _totals(self) -> Distribution:
        return Distribution(TOTALS, self._blend(lambda _: score_table().total, len(TOTALS)))

    def _blend(self, table_for: Callable[[Overtime], Floats], width: int) -> Floats:
        """Interpolate, with one product for all the matchups that share a column of the grid."""
        blended = np.empty((len(self._rules), width))
        for rules in np.flatnonzero(np.bincount(self._rules)):
            table, ruled = table_for(ALL_RULES[rules]), self._rules == rules
            for column in np.flatnonzero(np.bincount(self._column.below[ruled])):
                rows = np.flatnonzero(ruled & (self._column.below == column))
                weights, share = self._weights[rows], self._column.share[rows, None]
                both = np.hstack([weights * (1 - share), weights * share])
                blended[rows] = both @ np.vstack([table[:, column], table[:, column + 1]])
        return blended


_RESULTS = [0, TIE, TIE + 1]


def score_distributions(
    home_margin: ArrayLike,
    total: ArrayLike = MEAN_TOTAL,
    *,
    margin_sd: ArrayLike = 0.0,
    playoff: ArrayLike = False,
    season: ArrayLike | None = None,
) -> ScoreDistributions:
    """Distributions for matchups with these mean home margins and mean totals.

    `margin_sd` is the uncertainty about the mean margin, in points; the luck of the game is in
    the table already. `season` and `playoff` choose the overtime rules, today's by default.
    Each argument is one value or one for each matchup.
    """
    given = (home_margin, total, margin_sd, playoff, 0 if season is None else season)
    try:
        columns = np.broadcast_arrays(*(np.asarray(each, np.float64).ravel() for each in given))
    except ValueError as error:
        raise InputError(f"Give numbers, one or one for each matchup: {error}") from error
    margins, totals, sds, playoffs, seasons = columns
    if not np.isfinite(columns).all() or (sds < 0).any():
        raise InputError("Margins, totals and seasons must be finite, and margin_sd at least 0.")
    kinds, kind = np.unique(2 * seasons.astype(np.int64) + (playoffs != 0), return_inverse=True)
    rules = [ALL_RULES.index(overtime_rules(int(each // 2), bool(each % 2))) for each in kinds]
    return ScoreDistributions(margins, totals, sds, np.array(rules, np.int64)[kind])


@dataclass(frozen=True)
class WinCurve:
    """The home team's chances at each of `margins`, an even grid of mean margins."""

    margins: Floats
    home_win: Floats
    tie: Floats


def win_curve(
    total: float = MEAN_TOTAL, *, playoff: bool = False, season: int | None = None
) -> WinCurve:
    """Win and tie chances alone, to interpolate in for millions of games."""
    grid = score_distributions(MEAN_MARGINS, total, playoff=playoff, season=season)
    return WinCurve(
        MEAN_MARGINS, np.maximum.accumulate(grid.home_win_probability), grid.tie_probability
    )


def _margin_weights(mean: Floats, sd: Floats) -> Floats:
    """Each matchup's weights on `MEAN_MARGINS`: a normal's, by Gauss-Hermite quadrature."""
    offsets, mass = np.polynomial.hermite_e.hermegauss(_NORMAL_POINTS if sd.any() else 1)
    mass = mass / mass.sum()
    place = between(mean[:, None] + sd[:, None] * offsets, MEAN_MARGINS)
    shape = (len(mean), len(MEAN_MARGINS))
    flat = (place.below + shape[1] * np.arange(shape[0])[:, None]).ravel()
    weights = np.bincount(flat, (mass * (1 - place.share)).ravel(), shape[0] * shape[1])
    weights += np.bincount(flat + 1, (mass * place.share).ravel(), shape[0] * shape[1])
    return weights.astype(np.float64, copy=False).reshape(shape)
