"""Finding stretches of weeks whose spreads or scores are reversed, or stand in the wrong rows.

Spreads, moneylines, margins and teams' form all say how much better the home team is, so they go
together. Let x be a column, e another one that is its evidence, and m the column as it would be
if a slip were mended: negated, or moved by a row. The suspect stretch is the run of weeks with the
largest sum of (m - x) e (Kadane's maximum subarray). Over its n games,

    z = (atanh r(m, e) - atanh r(x, e)) sqrt(n - 3) / 2,

where r is the uncentred correlation. For a reversed column this is Fisher's z. The stretch is
refused if z is above 2.5, and also 4.5 above the z that the table's other weeks would give it. So
columns that tell nothing of each other, as in a simulation, are not refused by chance.
"""

from itertools import product

import numpy as np
import polars as pl

from playfit.arrays import Bools, Floats, Ints
from playfit.football.data.expressions import MARGIN, NEUTRAL
from playfit.football.data.findings import FILE, Findings, column_option
from playfit.football.data.leagues import GENERAL, League
from playfit.io.tables import ROW

_FEWEST_GAMES = 8
_FEWEST_FOR_FORM = 3  # games of a team in two seasons
_FEWEST_VALUES = 7  # different ones; a column with fewer was made up


def check_stretches(games: pl.DataFrame, league: League, findings: Findings) -> None:
    """Refuse the stretches that a slip explains far better than chance. `games` is in order."""
    games = games.select(
        FILE,
        ROW,
        "season",
        "week",
        spreads="spread_line",
        scores=MARGIN.cast(pl.Float64),
        prices=((pl.col("away_moneyline") - pl.col("home_moneyline")) / 200).arcsinh(),
        hosting=1.0 - NEUTRAL,
        form=_form(games),
        period=pl.struct("season", "week").rle_id(),
    ).sort(FILE, ROW)
    # Made-up tables have few different values, in patterns that could pass for a slip.
    if games.select(pl.coalesce("scores", "spreads").n_unique()).item() < _FEWEST_VALUES:
        return
    if games["spreads"].n_unique() >= _FEWEST_VALUES:
        remedy = (
            "Correct them, or else the scores. spread_line is positive for a home favourite. If "
            f"that column has the other sign, give {column_option('home_spread', 'spread_line')}."
        )
        _check(games, "spreads", ["prices", "form", "scores"], remedy, findings)
    if league != GENERAL:
        _check(games, "scores", ["form", "hosting"], "Correct those rows.", findings)


def _check(
    games: pl.DataFrame, name: str, columns: list[str], remedy: str, findings: Findings
) -> None:
    """Try each slip of one column against each of the `columns` that are its evidence."""
    values = games[name].to_numpy(writable=True)
    periods = games["period"].to_numpy()
    # Form is made of the other games' margins, so with margins each pair of games counts twice.
    weight = 0.5 if name == "scores" else 1
    slips = {
        "reversed": -values,
        "one row too low": np.roll(values, -1),
        "one row too high": np.roll(values, 1),
    }
    for evidence, slip in product(games[columns], slips):
        while True:
            stretch = _stretch(values, slips[slip], evidence.to_numpy(), periods, weight)
            if not stretch.any():
                break
            values[stretch] = np.nan  # so that the next search finds another
            week, season = games["week", "season"].row(int(np.argmax(periods * stretch)))
            findings.refuse(
                games,
                pl.Series(stretch),
                f"from about week $week of $season to week {week} of {season}, the {name} favour "
                f"the weaker teams too often, and look {slip}. {remedy}",
            )


def _form(games: pl.DataFrame) -> Floats:
    """For each game, the home team's mean margin in its other games less the away team's.

    A season's mean starts from four games at half of the season before's, which is about what
    carries on.
    """
    names = pl.concat([games["home_team"], games["away_team"]])
    teams = names.cast(pl.Enum(names.unique())).to_physical().to_numpy().reshape(2, -1)
    years = games["season"].rle_id().to_numpy()
    margins = (games["home_score"] - games["away_score"]).cast(pl.Float64).to_numpy()
    own_points = np.nan_to_num([margins, -margins])
    own_count = np.isfinite([margins, margins]).astype(float)
    points, counts = np.zeros((2, years[-1] + 2, teams.max() + 1))
    np.add.at(points, (years + 1, teams), own_points)
    np.add.at(counts, (years + 1, teams), own_count)
    season_before = (points / np.maximum(counts, 1))[years, teams]
    other_points = points[years + 1, teams] - own_points + 4 * season_before / 2
    home, away = other_points / (counts[years + 1, teams] - own_count + 4)
    # Where a table lists one team's games, its opponents have no form.
    has_form = (counts[years, teams] + counts[years + 1, teams] >= _FEWEST_FOR_FORM).all(axis=0)
    return np.where(has_form, home - away, np.nan)


def _stretch(
    values: Floats, mended: Floats, evidence: Floats, periods: Ints, weight: float
) -> Bools:
    """Which games lie in the weeks that gain most by mending, unless chance would do that."""
    gains = (mended - values) * evidence
    is_known = np.isfinite(gains)
    so_far = np.cumsum(np.bincount(periods + 1, np.where(is_known, gains, 0)))
    end = np.argmax(so_far - np.minimum.accumulate(so_far))
    start = end - np.argmin(so_far[end::-1])
    within = is_known & (start <= periods) & (periods < end)
    if weight * within.sum() < _FEWEST_GAMES:
        return within[:0]

    def improvement(games: Bools) -> tuple[float, float]:
        """Half the rise in atanh r over these games, and its standard error."""
        columns = np.stack([evidence, values, mended])[:, games]
        lengths = np.linalg.norm(columns, axis=1) + 1e-6
        before, after = np.arctanh(columns[1:] @ columns[0] / (lengths[1:] * lengths[0]))
        return (after - before) / 2, max(weight * games.sum() - 3, 1) ** -0.5

    found, error = improvement(within)
    usual, its_error = improvement(is_known & ~within)
    # The other weeks count only as far as they show beyond doubt that mending would harm them.
    expected = min(usual + 3 * its_error, 0)
    # A stretch that is nearly the whole table was not picked from many, so less will do for it.
    bar = 3.5 if within.sum() > 0.7 * is_known.sum() else 4.5
    return within if found > max(2.5 * error, expected + bar * error) else within[:0]
