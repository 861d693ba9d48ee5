"""Score distributions for many matchups, interpolated in a table of the simulator's results.

A matchup is its mean home margin m and its mean total t. tools/game/fit_scores.py plays a grid of
them, for each league and each era of kickoffs. With T the table, the chance of a margin k is

    P(k | m, t) = sum over the grid's (i, j) of  hat_i(m) hat_j(u) sum over n of K(n) T[i + n, j](k)

where hat interpolates linearly. Totals and each team's points are blended with the same weights.

A matchup's margins may vary more or less than the table's, whose sd is s. The excess variance is

    v = margin_sd^2 + (luck^2 - 1) s^2

If v is positive, K is the discrete Gaussian kernel exp(-v) I_n(v), whose variance is exact however
small it is. If v is negative, each T[i, j] is multiplied by the bell curve that narrows it by that
much. Neither moves a score, so margins stay whole and 3 and 7 stay the commonest. Past the grid's
edge, the favourite scores the extra points on top of the last distribution.

The total u is the one at which the blend's mean total is t. It differs from t only in a mismatch,
where some of the margins blended are too wide to be played with so few points.

Lindeberg (1990), "Scale-space for discrete signals", IEEE Transactions on PAMI 12.
"""

import math
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from playfit.arrays import Floats, Ints, between
from playfit.errors import InputError, counted
from playfit.football.data.leagues import NFL, League, Overtime, league_named
from playfit.football.game.distribution import Distribution, Quantity
from playfit.football.game.drive_model import Style, style_of

MARGIN_STEP = 2
"""The points between the grid's mean margins."""
FEWEST_POINTS = 3.0
"""The least mean score that a team is played at."""
LEAST_LUCK = 0.1
MOST_LUCK = 20.0
"""Luck is clipped to this range. Beyond it, scores are nothing like football's."""
OVERTIME_MARGINS = np.arange(-14, 15)

_FURTHEST = 1_000  # means and their uncertainty are clipped to this many points
_TAIL_SDS = 5.5  # the kernel wraps round, so the grid must hold all but 1e-7 of it
_LEAST_STEP = 1e-3  # in points; columns that are played alike would otherwise divide by 0


@dataclass(frozen=True, eq=False)
class MatchupGrid:
    """The matchups that the simulator can play.

    Attributes:
        mean_margins: An even grid of mean home margins, symmetric about 0.
        mean_totals: An even grid of mean totals.
        most_points: The highest mean score of one team. Past it, the total gives way.
    """

    mean_margins: Floats
    mean_totals: Floats
    most_points: float

    def playable_total(self, margin: ArrayLike, total: ArrayLike) -> Floats:
        """The nearest mean total that can be played with this mean margin."""
        lead = np.abs(margin).clip(max=self.mean_margins[-1])
        least = np.maximum(self.mean_totals[0], lead + 2 * FEWEST_POINTS)
        most = np.minimum(self.mean_totals[-1], 2 * self.most_points - lead)
        past_the_edge = np.abs(margin) - lead
        return np.asarray(np.clip(total, least, most) + past_the_edge)


@dataclass(frozen=True, eq=False)
class ScoreTable(MatchupGrid):
    """The simulator's results, with an axis for `mean_margins` and one for `mean_totals`.

    Attributes:
        home_tilt: The home team's tilt. The away team's is the same at minus the margin.
        path: The file with the rest, which is read as it is needed.
    """

    home_tilt: Floats
    path: Path

    @cache  # noqa: B019 (a table lasts as long as the program)
    def chances(self, name: str) -> Floats:
        """One of the stored arrays. Each holds the chances of some scores on its last axis.

        - `home_points`: each home score from 0 up.
        - `regulation`: each margin after four quarters, with a tie in the middle.
        - `overtime`: for each of the league's rules, each of `OVERTIME_MARGINS`.
        - `total`: each total from 0 up, under its era's last regular-season overtime.
        """
        with np.load(self.path) as stored:
            chances: Floats = stored[name].astype(np.float64)
        chances /= chances.sum(axis=-1, keepdims=True)
        if name == "home_points":
            return chances
        # Only matchups that favour the home team are stored, so the mirror image is exact.
        direction = 1 if name == "total" else -1
        return np.concatenate([chances[:0:-1, ..., ::direction], chances])

    @cached_property
    def game_sds(self) -> Floats:
        """For each mean total, the sd of the margin between teams up to 10 points apart."""
        is_close = abs(self.mean_margins) <= 10
        chances = self.chances("regulation")[is_close]
        errors = _margins(chances) - self.mean_margins[is_close, None, None]
        return np.asarray(np.sqrt((chances * errors**2).sum(axis=2).mean(axis=0)))

    def tilt(self, margin: ArrayLike, total: ArrayLike) -> Floats:
        """The tilt of a team that should win by `margin`, in a game of `total` points."""
        rows, row_weights = between(margin, self.mean_margins)
        columns, column_weights = between(total, self.mean_totals)
        corners = self.home_tilt[rows[..., None], columns[..., None, :]]
        return np.asarray(np.einsum("...ij,...i,...j", corners, row_weights, column_weights))


def table_path(style: Style) -> Path:
    return Path(__file__).with_name(f"{style.name}_scores_{style.kickoff_era}.npz")


def score_table(league: League = NFL, season: int | None = None) -> ScoreTable:
    """A season's table, today's by default. All of a league's tables have the same grid."""
    return _load(style_of(league, season))


@cache
def _load(style: Style) -> ScoreTable:
    path = table_path(style)
    with np.load(path) as stored:
        grid = (stored["mean_margins"], stored["mean_totals"], float(stored["most_points"]))
        return ScoreTable(*grid, stored["home_tilt"], path)


def _margins(chances: Floats) -> Ints:
    """The margins that a last axis covers, with a tie in the middle."""
    return np.arange(chances.shape[-1]) - int(chances.shape[-1]) // 2


def game_sd(league: League = NFL, total: float | None = None) -> float:
    """The sd of a game's margin about its true mean, at a luck of 1. It grows with the total."""
    table = score_table(league)
    total = league.mean_total if total is None else total
    return float(np.interp(total, table.mean_totals, table.game_sds))


class Rules(NamedTuple):
    """What a game is played by: a style, which includes the kickoffs, and an overtime."""

    league: League
    style: Style
    overtime: Overtime

    @classmethod
    def of(cls, league: League, season: int | None = None, playoff: bool = False) -> "Rules":
        return cls(league, style_of(league, season), league.overtime(season, playoff))

    @property
    def table(self) -> ScoreTable:
        return _load(self.style)


@cache
def chances_on_grid(rules: Rules, quantity: Quantity) -> Floats:
    """The chance of each value of a quantity at the end of a game, over the whole grid."""
    table = rules.table
    if quantity is Quantity.TOTAL:
        return table.chances("total")
    if quantity is not Quantity.MARGIN:
        home_points = table.chances("home_points")
        return home_points if quantity is Quantity.HOME_POINTS else home_points[::-1]
    final = table.chances("regulation").copy()
    tie = final.shape[-1] // 2
    after_tie = table.chances("overtime")[:, :, rules.league.all_overtimes.index(rules.overtime)]
    tied = final[..., [tie]]
    final[..., tie] = 0
    final[..., tie + OVERTIME_MARGINS] += tied * after_tie
    return final


@dataclass(frozen=True, eq=False, repr=False)
class ScoreDistributions:
    """What the simulator would give for each matchup. Each result is computed when first used.

    Attributes:
        league: Whose table is used.
        mean_margin: Each matchup's mean of home points minus away points.
        mean_total: The mean of their sum.
        margin_sd: The uncertainty about `mean_margin`.
        luck: The sd of a game's margin, as a multiple of the table's.
        rules_index: Each matchup's index into `all_rules`.
        all_rules: The rules that any of them is played by.
    """

    league: League
    mean_margin: Floats
    mean_total: Floats
    margin_sd: Floats
    luck: Floats
    rules_index: Ints
    all_rules: tuple[Rules, ...]

    def __repr__(self) -> str:
        return f"<ScoreDistributions: {counted(len(self.rules_index), 'matchup')}>"

    def only(self, rows: Ints) -> "ScoreDistributions":
        """Some of these matchups."""
        by_matchup = ("mean_margin", "mean_total", "margin_sd", "luck", "rules_index")
        return replace(self, **{name: getattr(self, name)[rows] for name in by_matchup})

    @property
    def home_win_probability(self) -> Floats:
        """The chance that the home team wins. A tie is not a win."""
        return self.cover_probability(0)

    @property
    def tie_probability(self) -> Floats:
        return self.push_probability(0)

    @property
    def away_win_probability(self) -> Floats:
        return self.margin_distribution.below(0)

    @property
    def spread(self) -> Floats:
        """The fair line on the home margin, to the half point."""
        return self.margin_distribution.fair_line

    @property
    def total(self) -> Floats:
        """The fair line on the total, to the half point."""
        return self.total_distribution.fair_line

    def cover_probability(self, line: ArrayLike) -> Floats:
        """The chance that the home margin is more than `line`."""
        return self.margin_distribution.above(line)

    def push_probability(self, line: ArrayLike) -> Floats:
        """The chance that the home margin is exactly `line`."""
        return self.margin_distribution.exactly(line)

    def over_probability(self, line: ArrayLike) -> Floats:
        """The chance that the total is more than `line`."""
        return self.total_distribution.above(line)

    @cached_property
    def margin_distribution(self) -> Distribution:
        return self._blend(Quantity.MARGIN)

    @cached_property
    def total_distribution(self) -> Distribution:
        return self.distribution(Quantity.TOTAL)

    def distribution(self, quantity: Quantity) -> Distribution:
        """Where a mean total cannot be played, the points are moved to make up the difference."""
        played = self._blend(quantity)
        playable = score_table(self.league).playable_total(self.mean_margin, self.mean_total)
        _, share_of_total = quantity.value
        shifts = share_of_total * (self.mean_total - playable)
        rows = np.flatnonzero(shifts)
        if not rows.size:
            return played
        whole = np.floor(shifts[rows]).astype(np.int64)
        fraction = shifts[rows] - whole
        room = whole.max(initial=0) + 1
        points = np.arange(len(played.points) + room)
        unmoved = played.only(rows)
        lower, higher = (unmoved.moved(each, points).cumulative for each in (whole, whole + 1))
        cumulative = np.pad(played.cumulative, [(0, 0), (0, room)], "edge")
        cumulative[rows] = lower + fraction[:, None] * (higher - lower)
        return Distribution(points, cumulative)

    @cached_property
    def mixture(self) -> "Mixture":
        """Each matchup as a mixture of the grid's."""
        table = score_table(self.league)
        game_variance = np.interp(self.mean_total, table.mean_totals, table.game_sds) ** 2
        excess = self.margin_sd**2 + (self.luck**2 - 1) * game_variance
        margins, weights = _spread_over_grid(self.mean_margin, excess.clip(min=0))
        percents = 100 * np.sqrt(1 + excess.clip(max=0) / game_variance)

        # Find u, by inverse interpolation in the mean totals that the grid's columns would give.
        blended = weights @ table.playable_total(margins[:, None], table.mean_totals)
        wanted = table.playable_total(self.mean_margin, self.mean_total)
        steps = (wanted[:, None] - blended[:, :-1]) / np.diff(blended).clip(min=_LEAST_STEP)
        place = steps.clip(0, 1).sum(axis=1)
        columns, column_weights = between(place, np.arange(len(table.mean_totals)))
        weights = weights[:, None] * column_weights[..., None]
        return Mixture(margins, columns, weights, percents.round().astype(np.int64))

    def _blend(self, quantity: Quantity) -> Distribution:
        """Interpolate, with one product for all matchups that share their part of the table."""
        margins, columns, weights, percents = self.mixture
        # Calls that stay within the grid share its whole columns, and use the middle rows.
        widest = max(margins[-1], int(score_table(self.league).mean_margins[-1]))
        unused = (widest - margins[-1]) // MARGIN_STEP
        used = slice(unused, unused + len(margins))
        column_of = partial(_column, quantity, widest)
        points = column_of(self.all_rules[0], 100, 0).points
        blended = np.empty((len(weights), len(points) + 1))
        # These are all whole numbers below 128, so this tells their combinations apart.
        part = (self.rules_index * 128 + percents) * 128 + columns[:, 0]
        for first in np.unique(part, return_index=True)[1]:
            rules = self.all_rules[self.rules_index[first]]
            pair = [column_of(rules, percents[first], each) for each in columns[first]]
            table = np.vstack([column.cumulative[used] for column in pair])
            rows = np.flatnonzero(part == part[first])
            blended[rows] = weights[rows].reshape(len(rows), -1) @ table
        return Distribution(points, blended)


class Mixture(NamedTuple):
    """The grid's matchups that some others are blended from.

    Attributes:
        margins: The grid's mean margins, as far as any matchup reaches, even past its edges.
        columns: For each matchup, the indexes of the two mean totals around its own.
        weights: Its weight on each of those two, and each of `margins`.
        percents: The percentage that its margin's sd is narrowed to.
    """

    margins: Ints
    columns: Ints
    weights: Floats
    percents: Ints


def _spread_over_grid(means: Floats, variances: Floats) -> tuple[Ints, Floats]:
    """Enough of the grid's mean margins, and each matchup's weights on them: the hat, then K."""
    # A narrow kernel has longer tails than a normal curve, so it gets three rows to spare.
    reach = abs(means) + _TAIL_SDS * np.sqrt(variances) + 3 * MARGIN_STEP
    # Rounding up lets similar calls share their columns of the table.
    widest = 10 * math.ceil(reach.max(initial=1) / 10)
    margins = np.arange(-widest, widest + 1, MARGIN_STEP)
    weights = (1 - abs(margins - means[:, None]) / MARGIN_STEP).clip(min=0)
    if variances.any():
        # The kernel's Fourier transform is exp(v (cos w - 1)).
        decay = (np.cos(2 * np.pi * np.fft.rfftfreq(len(margins))) - 1) / MARGIN_STEP**2
        spectrum = np.fft.rfft(weights) * np.exp(np.outer(variances, decay))
        weights = np.fft.irfft(spectrum, len(margins)).clip(min=0)
    return margins, weights


@lru_cache(256)
def _column(
    quantity: Quantity, widest: int, rules: Rules, percent: int, column: int
) -> Distribution:
    """A quantity at one of the grid's mean totals, and at each mean margin out to `widest`."""
    chances = chances_on_grid(rules, quantity)[:, column]
    points = _margins(chances) if quantity is Quantity.MARGIN else np.arange(chances.shape[1])
    if percent < 100:
        # Margins and totals vary about equally, and only the margin's part is narrowed.
        parts = (score_table(rules.league).game_sds[column] * np.array(quantity.value)) ** 2
        precision = 1 / (parts @ [(percent / 100) ** 2, 1]) - 1 / parts.sum()
        errors = points - (chances @ points)[:, None]
        chances = chances * np.exp(-precision * errors**2 / 2)
        chances /= chances.sum(axis=1, keepdims=True)

    rows = Distribution.of(points, chances)
    if widest > rules.table.mean_margins[-1]:
        return _past_the_edges(rows, quantity, rules, widest)
    return rows


def _past_the_edges(
    column: Distribution, quantity: Quantity, rules: Rules, widest: int
) -> Distribution:
    """With more rows, in which the favourite scores extra points on top of the edge's."""
    grid = rules.table.mean_margins
    margins = np.arange(-widest, widest + 1, MARGIN_STEP)
    nearest = grid.searchsorted(margins).clip(max=len(grid) - 1)
    extra = margins - grid[nearest]
    moves = quantity.of(extra, abs(extra))
    points = np.arange(column.points[0] + moves.min(), column.points[-1] + moves.max() + 1)
    rows = column.only(nearest).moved(moves, points)
    if quantity is Quantity.MARGIN and not rules.overtime.allows_ties:
        # A game that the extra points moved onto a tie is won or lost by a point.
        tie = -points[0]
        around_tie = rows.cumulative[:, tie : tie + 2]
        around_tie[:] = around_tie.mean(axis=1, keepdims=True)
    return rows


def score_distributions(
    home_margin: ArrayLike,
    total: ArrayLike | None = None,
    *,
    margin_sd: ArrayLike = 0.0,
    playoff: ArrayLike = False,
    season: ArrayLike | None = None,
    league: League | str = NFL,
    luck: ArrayLike = 1.0,
) -> ScoreDistributions:
    """Distributions for matchups with these mean home margins and mean totals.

    Each argument but `league` is one value, or one for each matchup.

    Args:
        home_margin: The mean of home points minus away points.
        total: The mean of their sum; by default the league's.
        margin_sd: The uncertainty about the mean margin. The table has the game's own luck.
        playoff: With `season`, it chooses the rules: today's regular season's by default.
        season: A year.
        league: "nfl", "college" or "general".
        luck: The sd of a game's margin, as a multiple of `game_sd(league, total)`.
    """
    league = league_named(league)
    total = league.mean_total if total is None else total
    given = (home_margin, total, margin_sd, luck, playoff, 0 if season is None else season)
    try:
        columns = np.broadcast_arrays(*(np.asarray(each, np.float64).ravel() for each in given))
    except ValueError as error:
        raise InputError(f"Give numbers, one or one for each matchup: {error}") from error
    margins, totals, sds, lucks, playoffs, seasons = columns
    in_range = (sds >= 0) & (lucks > 0)
    if not (np.isfinite(columns).all() and in_range.all()):
        raise InputError("Every figure must be finite, margin_sd at least 0, and luck above 0.")
    # The rules are looked up once for each season's regular games, and once for its playoffs.
    kinds, kind = np.unique(2 * seasons.astype(np.int64) + (playoffs != 0), return_inverse=True)
    rules = [Rules.of(league, int(each // 2), bool(each % 2)) for each in kinds]
    all_rules = tuple(dict.fromkeys(rules or [Rules.of(league)]))
    return ScoreDistributions(
        league,
        margins.clip(-_FURTHEST, _FURTHEST),
        totals.clip(0, _FURTHEST),
        sds.clip(max=_FURTHEST / _TAIL_SDS),
        lucks.clip(LEAST_LUCK, MOST_LUCK),
        np.array([all_rules.index(each) for each in rules], np.int64)[kind],
        all_rules,
    )
