"""Tests of whether values are far outside what a league produces.

A value may be too large, it may come too often, or a run of values may come twice. `stretches`
holds a fourth test, of values that do not fit the other columns of their rows.
"""

from collections.abc import Mapping

import numpy as np
import polars as pl

from playfit.football.data.findings import Findings
from playfit.football.data.leagues import GENERAL, League, since

MODERN = since(1970)
"""Before 1970 clubs came and went within a season, and a college once won by 222 points."""

COMMONEST_SHARE = 0.15
"""No score, margin or spread is commoner than this. A spread of 3 comes nearest, in the NFL."""

_LIMIT = 1e9  # Beyond this, sums of squares lose their digits.
_MOST_DEVIATIONS = 7.4  # median absolute deviations, which for a normal curve is 5 sd
_LONG_TABLE = 500


def far_outside(values: pl.Series, low: float, high: float) -> pl.Series:
    """Which values are beyond the league's `low` and `high`, and far from the other values too.

    So a table of some unusual kind of game is read, and a slip in one is not. The second test is
    Hampel's: the distance from the median, in median absolute deviations. In a long table it is
    enough to be twice as far out as the tenth farthest value. If such a table is on another scale
    than the league's, that is the only test.
    """
    outside = ~values.is_between(low, high)
    if not outside.any():
        return outside
    distance = (values - values.median()).abs()
    is_far = distance / _MOST_DEVIATIONS > distance.median()
    if values.count() > _LONG_TABLE:
        is_alone = distance / 2 > distance.top_k(10).min()
        has_own_scale = outside.sum() > values.count() / 4
        is_far = is_alone if has_own_scale else is_far | is_alone
    return (outside & is_far) | (values.abs() > _LIMIT)


def too_common(values: pl.Series, share: float, groups: pl.DataFrame) -> pl.Series:
    """Which values come far more often than `share`, among the rows that are alike in `groups`.

    A value's count must pass the expected one by five of a Poisson count's sd, and one more.
    """
    # A key's upper half stands for the group, so that sorting brings a group's values together.
    keys = (groups.hash_rows().to_numpy() << 32) + (values.hash().to_numpy() >> 32)
    kinds, counts = np.unique(keys[values.is_not_null().to_numpy()], return_counts=True)
    group = np.searchsorted(kinds >> 32, kinds >> 32)
    expected = share * np.bincount(group, counts)[group]
    return pl.Series(np.isin(keys, kinds[counts > expected + 5 * expected**0.5 + 1]))


def check_copies(
    rows: pl.DataFrame, shares: Mapping[str, float], run: int, league: League, findings: Findings
) -> None:
    """Tell of a column that was filled down or pasted over, or else of rows that were pasted again.

    Args:
        rows: Games or drives, in the order of their files.
        shares: For each column to check, the largest share of real rows that have one value.
        run: So many rows do not repeat an earlier run of the first such column by chance.
        league: A general league gets only a note.
        findings: Where problems and notes go.
    """
    report = findings.note if league == GENERAL else findings.refuse
    for name, share in shares.items():
        is_alike = too_common(rows[name], share, rows["season", "week"])
        if is_alike.any():
            problem = (
                f"too many rows of week $week have the same {name}, as if a column had been "
                "filled down or pasted over another. Check them."
            )
            report(rows, is_alike, problem)
            return
    values = rows[next(iter(shares))]
    # No two different runs have the same sum under these weights, which are powers of e^0.1.
    weights = np.exp(np.arange(run) / 10)
    runs = rows["season"] * np.pi + pl.Series(np.convolve(values, weights)[: len(rows)])
    # A sorted table repeats single values, and made-up drives may take turns between two.
    is_repeat = ~runs.is_first_distinct() & (values != values.shift(2))
    # A table that is half copies was made so on purpose.
    if is_repeat.sum() < 0.4 * len(rows):
        report(rows, is_repeat, "the rows down to here repeat earlier rows. Remove the copies.")
