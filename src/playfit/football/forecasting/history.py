"""Teams' ratings week by week."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from playfit.football.forecasting.fixtures import Fixtures
from playfit.football.forecasting.standing import read_standing
from playfit.football.forecasting.walking import Moment

_SCHEMA = (
    dict.fromkeys(("season", "week"), pl.Int64())
    | {"team": pl.String()}
    | dict.fromkeys(("offense", "defense", "net", "sd"), pl.Float64())
    | {"quarterback": pl.String()}
)


def ratings_history(moments: Iterable[Moment], fixtures: Fixtures, since: int) -> pl.DataFrame:
    """After each week, each team that has played that season, rated with its latest starter."""
    names, played = fixtures.sides["name"].to_list(), fixtures.sides["played"].to_list()
    columns: dict[str, list[object]] = {name: [] for name in _SCHEMA}
    season, latest = None, dict[str, int]()
    for moment in moments:
        week, games = moment.round.week, moment.round.games
        sides = {names[at]: at for at in range(2 * games.start, 2 * games.stop) if played[at]}
        if week.season < since or not sides:
            continue
        season, latest = week.season, (latest if week.season == season else {}) | sides
        roster = {name: fixtures.numbers[name] for name in sorted(latest)}
        standing = read_standing(moment.leader, roster, np.array([latest[name] for name in roster]))
        dates = {"season": [week.season] * len(roster), "week": [week.week] * len(roster)}
        for name, values in (dates | standing.to_columns()).items():
            columns[name] += values
    return pl.DataFrame(columns, _SCHEMA)
