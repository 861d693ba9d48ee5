"""Tests of whether values are far outside what a league produces.

A value may be too large, it may come too often, or a run of values may come twice. `stretches`
holds a fourth test, of values that do not fit the other columns of their rows.
"""

import polars as pl

from playfit.football.data.expressions import SEASON
from playfit.football.data.leagues import since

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


def too_common(holds: pl.Expr, share: float, *groups: str) -> pl.Expr:
    """The rows of which something `holds`, in groups where it holds far more often than `share`.

    The count must pass its expected value by five of a Poisson count's sd, and one more.
    """
    expected = share * holds.count()
    return (holds & (holds.sum() > expected + 5 * expected.sqrt() + 1)).over(groups)


def alike(values: pl.Expr, share: float, *groups: str) -> pl.Expr:
    """The rows of a week that share its middle value, where far more than `share` of them do."""
    return too_common(values == values.median(), share, "season", "week", *groups)


def repeated(values: pl.Expr, length: int) -> pl.Expr:
    """The rows that end a run of values which their season has had before, as if pasted again."""
    earlier = (values.shift(back).hash(back) for back in range(length))
    runs = pl.sum_horizontal(SEASON.hash(), *earlier)
    # A sorted table repeats single values, and made-up drives may take turns between two.
    is_repeat = ~runs.is_first_distinct() & (values != values.shift(2))
    # A table that is half copies was made so on purpose.
    return is_repeat & (is_repeat.mean() < 0.4)
