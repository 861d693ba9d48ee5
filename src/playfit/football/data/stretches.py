"""Finding stretches of weeks whose spreads or scores are reversed, or stand in the wrong rows.

Spreads, moneylines, margins and teams' form all say how much better the home team is, so they go
together. Let x be a column, e another one that is its evidence, and m the column as it would be
if a slip were mended: negated, or moved by a row. The suspect stretch is the run of weeks with the
largest sum of (m - x) e (Kadane's maximum subarray). Over its n games,

    z = (atanh r(m, e) - atanh r(x, e)) / sqrt(2 (1 - r(m, x)) / (n - 3)),

where r is the uncentred correlation, and the divisor is the difference's standard error if e tells
nothing. The stretch is refused if z is above 2.5, and also 4.5 above the z that the table's other
weeks would give it. So columns of noise, as in a simulation, are not refused by chance.
"""

from itertools import product

import numpy as np
import polars as pl

from playfit.arrays import Bools, Floats, Ints
from playfit.football.data.expressions import ALWAYS, MARGIN, NEUTRAL, PERIOD
from playfit.football.data.findings import FILE, Findings, column_option
from playfit.football.data.leagues import GENERAL, League
from playfit.football.data.members import rows_by_team
from playfit.football.data.teams import TEAMS
from playfit.io.tables import ROW

_FEWEST_GAMES = 8
_FEWEST_VALUES = 9  # different ones; a column with fewer was made up
_NEARBY_GAMES = 25  # of a team, which tell its form in the middle one
_SLIPS = {"reversed": (-1, 0), "one row too low": (1, -1), "one row too high": (1, 1)}
"""Each is mended by a factor, and by moving the column so many rows down."""


def check_stretches(games: pl.DataFrame, league: League, findings: Findings) -> None:
    """Refuse the stretches that a slip explains far better than chance. `games` is in order."""
    games = games.select(
        FILE,
        ROW,
        "season",
        "week",
        *TEAMS,
        period=PERIOD,
        spreads="spread_line",
        scores=MARGIN.cast(pl.Float64),
        prices=((pl.col("away_moneyline") - pl.col("home_moneyline")) / 200).arcsinh(),
        hosting=league.home_edge * ~NEUTRAL,
    )
    expected = games["hosting"] + _form(games)
    # A game's own margin counts for about a third as much as its teams' other games.
    results = expected + games["scores"].fill_null(0) / 3
    games = games.with_columns(expected=expected, results=results).sort(FILE, ROW)
    remedy = (
        "Correct them, or else the scores. If they are negative for a home favourite, give "
        f"{column_option('home_spread', 'spread_line')}. If they are the favourite's, give "
        f"{column_option('favorite_spread')}."
    )
    _check(games, "spreads", ["prices", "results", "scores"], remedy, findings)
    remedy = "Correct them, or if the hosts are not known, add a neutral column that holds 1."
    _check(games, "scores", [] if league == GENERAL else ["expected", "hosting"], remedy, findings)


def _check(
    games: pl.DataFrame, name: str, columns: list[str], remedy: str, findings: Findings
) -> None:
    """Try each slip of one column against each of the `columns` that are its evidence."""
    if games[name].n_unique() < _FEWEST_VALUES:
        return
    # A third of real hosts are underdogs, and more than that lose.
    hosted = pl.when(pl.col("hosting") > 0).then(name)
    has_one_sign = (hosted.min() * hosted.max() >= 0) & (hosted.count() >= 40)
    problem = f"in $season the {name} all favour one side, the host or the visitor. {remedy}"
    findings.refuse(games, has_one_sign.over("season"), problem)

    values = games[name].to_numpy(writable=True)
    periods = games["period"].to_numpy()
    # Form is made of the other games' margins, so with margins each pair of games counts twice.
    weight = 0.5 if name == "scores" else 1
    for evidence, (slip, (factor, shift)) in product(games.select(columns), _SLIPS.items()):
        mended = factor * np.roll(values, shift)
        while len(stretch := _stretch(values, mended, evidence.to_numpy(), periods, weight)):
            values[stretch] = np.nan  # so that the next search finds another
            # A stretch may stray a week or two into a season that is sound.
            count = pl.len().over("season")
            rows = games.filter(stretch).filter(4 * count > count.max()).sort("period", FILE, ROW)
            week, season = rows["week", "season"].row(-1)
            findings.refuse(
                rows,
                ALWAYS,
                f"from about week $week of $season to week {week} of {season}, the {name} favour "
                f"the weaker teams too often, and look {slip}. {remedy}",
            )


def _form(games: pl.DataFrame) -> pl.Series:
    """For each game, the home team's mean margin in its nearby games less the away team's.

    Each mean starts from four level games.
    """
    teams = rows_by_team(games)
    # All the teams' games lie along one line, with a gap between each team and the next.
    team = np.unique(teams["team"].hash(), return_inverse=True)[1]
    order = np.lexsort((np.tile(games["period"], 2), team))
    places = np.argsort(order) + (team + 1) * _NEARBY_GAMES

    def nearby(values: Floats) -> Floats:
        sums = np.convolve(np.bincount(places, values), np.ones(_NEARBY_GAMES), "same")
        others: Floats = sums[places] - values
        return others

    margins = np.r_[games["scores"], -games["scores"]]
    count = nearby(np.isfinite(margins))
    # Where a table lists one team's games, its opponents have no form.
    form = np.where(count > 1, nearby(np.nan_to_num(margins)) / (count + 4), np.nan)
    return pl.Series(form[: len(games)] - form[len(games) :])


def _stretch(
    values: Floats, mended: Floats, evidence: Floats, periods: Ints, weight: float
) -> Bools:
    """Which games lie in the weeks that gain most by mending. It is empty if that may be chance."""
    gains = (mended - values) * evidence
    is_known = np.isfinite(gains)
    so_far = np.cumsum(np.bincount(periods + 1, np.where(is_known, gains, 0)))
    end = np.argmax(so_far - np.minimum.accumulate(so_far))
    start = end - np.argmin(so_far[end::-1])
    within = is_known & (start <= periods) & (periods < end)
    if weight * within.sum() < _FEWEST_GAMES:
        return within[:0]

    def improvement(games: Bools) -> tuple[float, float]:
        """The rise in atanh r over these games, and its standard error."""
        columns = np.stack([each[games] for each in (evidence, values, mended)])
        columns /= np.linalg.norm(columns, axis=1, keepdims=True) + 1e-6
        before, after = np.arctanh(columns[1:] @ columns[0])
        variance = 2 * (1 - columns[1] @ columns[2]) / max(weight * games.sum() - 3, 1)
        return after - before, variance**0.5

    found, error = improvement(within)
    if found <= 2.5 * error:
        return within[:0]
    usual, its_error = improvement(is_known & ~within)
    # The other weeks count only as far as they show beyond doubt that mending would harm them.
    expected = min(usual + 3 * its_error, 0)
    # A stretch that is nearly the whole table was not picked from many, so less will do for it.
    bar = 3.5 if within.sum() > 0.7 * is_known.sum() else 4.5
    return within if found > expected + bar * error else within[:0]
