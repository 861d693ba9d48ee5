"""Finding stretches of weeks whose spreads or scores are reversed, or stand in the wrong rows.

Spreads, moneylines, margins and teams' form all say how much better the home team is, so they go
together. Let x be a column, e another one that is its evidence, and m the column as it would be
if a slip were mended: negated, or moved by a row. The suspect stretch is the run of weeks with the
largest sum of (m - x) e (Kadane's maximum subarray). Over its n games,

    z = atanh(r) sqrt(n - 3),    where r is the uncentred correlation of m - x with e.

This is Fisher's z. The stretch is refused if z is above 3, and also 5 above the z that the
correlation of the table's other weeks would give it. So columns that tell nothing of each other,
as in a simulation, are not refused by chance.
"""

import numpy as np
import polars as pl

from playfit.arrays import Bools, Floats, Ints
from playfit.football.data.findings import FILE, Findings, column_option
from playfit.football.data.leagues import GENERAL, League
from playfit.io.tables import ROW

_FEWEST_GAMES = 8
_FEWEST_OTHERS = 30  # games outside the stretch, to judge by
_WEAKEST_CORRELATION = 0.15  # of real columns: a margin's with playing at home
_FEWEST_VALUES = 7  # different ones; a column with fewer was made up


def check_stretches(games: pl.DataFrame, league: League, findings: Findings) -> None:
    """Refuse the stretches that a slip explains far better than chance. `games` is in order."""
    games = games.select(
        FILE,
        ROW,
        "season",
        "week",
        spreads="spread_line",
        scores=(pl.col("home_score") - pl.col("away_score")).cast(pl.Float64),
        prices=((pl.col("away_moneyline") - pl.col("home_moneyline")) / 200).arcsinh(),
        hosting=1.0 - pl.col("neutral"),
        form=_form(games),
        period=pl.struct("season", "week").rle_id(),
    ).sort(FILE, ROW)
    signs = (
        "spread_line is positive for a home favourite, and home_spread is negative. If the whole "
        f"column has the other sign, give {column_option('home_spread', 'spread_line')}."
    )
    trials = [("spreads", ["prices", "form", "scores"], 1.0, signs)]
    if league != GENERAL:
        # Form is made of the other games' margins, so each pair of games is counted twice.
        trials.append(("scores", ["form", "hosting"], 0.5, "Correct those rows."))
    periods = games["period"].to_numpy()
    for name, witnesses, weight, remedy in trials:
        if (
            min(games[name].n_unique(), games["scores"].fill_null(games[name]).n_unique())
            < _FEWEST_VALUES
        ):
            continue
        values = games[name].to_numpy(writable=True)
        slips = {
            "reversed": -values,
            "one row too low": np.roll(values, -1),
            "one row too high": np.roll(values, 1),
        }
        for witness in witnesses:
            evidence = games[witness].to_numpy()
            for slip, mended in slips.items():
                while (stretch := _stretch(mended - values, evidence, periods, weight)).any():
                    values[stretch] = np.nan
                    week, season = games["week", "season"].row(int(np.argmax(periods * stretch)))
                    findings.refuse(
                        games,
                        pl.Series(stretch),
                        f"from about week $week of $season to week {week} of {season}, the {name} "
                        f"favour the weaker teams too often, and look {slip}. {remedy}",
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
    return np.asarray(home - away)


def _stretch(mending: Floats, evidence: Floats, periods: Ints, weight: float) -> Bools:
    """Which games lie in the weeks that gain most from `mending`, unless chance would do that."""
    is_known = np.isfinite(mending * evidence)
    gains = np.cumsum(np.bincount(periods + 1, np.where(is_known, mending * evidence, 0)))
    end = np.argmax(gains - np.minimum.accumulate(gains))
    start = end - np.argmin(gains[end::-1])
    within = is_known & (start <= periods) & (periods < end)
    others = is_known & ~within
    if within.sum() < _FEWEST_GAMES:
        return within[:0]

    def fisher_z(games: Bools) -> float:
        x = mending[games]
        e = evidence[games]
        correlation = x @ e / (np.linalg.norm(x) * np.linalg.norm(e) + 1e-6)
        return float(np.arctanh(correlation))

    usual = min(fisher_z(others), 0) if others.sum() >= _FEWEST_OTHERS else -_WEAKEST_CORRELATION
    error = (weight * within.sum() - 3) ** -0.5
    return within if fisher_z(within) > max(3 * error, usual + 5 * error) else within[:0]
