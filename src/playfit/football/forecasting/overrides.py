"""What the user says of teams' coming games: points to add, and who starts at quarterback."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeAlias, TypeVar

from playfit.errors import InputError, argument
from playfit.football.data.schedule import Week
from playfit.football.data.teams import find_team
from playfit.football.data.weeks import MAX_WEEK
from playfit.football.forecasting.fixtures import Fixtures
from playfit.football.forecasting.quarterbacks import NOT_NAMED

MAX_ADJUSTMENT = 100

Value = TypeVar("Value")

Timed: TypeAlias = Value | tuple[Value, int] | str
"""A value for all the games to come, or `(value, weeks)` or `"value:weeks"` for the next few."""
Adjustments: TypeAlias = Mapping[str, Timed[float]] | None
StarterChoices: TypeAlias = Mapping[str, Timed[str]] | None

_NEVER = Week(10**9, 0)


@dataclass(frozen=True)
class Override(Generic[Value]):
    """A value for one team's unplayed games, through week `last`. `period` says so in words."""

    team: str
    value: Value
    last: Week
    period: str


def read_overrides(
    fixtures: Fixtures, given: Mapping[str, object] | None, parse: Callable[[object], Value]
) -> dict[int, Override[Value]]:
    """Check what the user typed, and file it under each team's number."""
    now = fixtures.now
    overrides: dict[int, Override[Value]] = {}
    for typed_team, timed in (given or {}).items():
        numbers = dict(fixtures.members.filter(season=now.season)["team", "number"].rows())
        team = find_team(typed_team, numbers)
        if numbers[team] in overrides:
            raise InputError(f"{team} is named twice, once as {typed_team!r}. Keep one.")
        value, weeks = _value_and_weeks(timed, team)
        # A team that has already played this week counts its weeks from the next.
        played = fixtures.team_games.filter(now.compare() == 0, team=team)["played"]
        has_finished = played.any() and played.all()
        first = now.week + (has_finished or fixtures.next_week is None)
        last = _NEVER
        period = f"from week {first} on"
        if weeks:
            last = Week(now.season, first + weeks - 1)
            period = f"in weeks {first}-{last.week}" if weeks > 1 else f"in week {first}"
        overrides[numbers[team]] = Override(team, parse(value), last, period)
    return overrides


def _value_and_weeks(timed: object, team: str) -> tuple[object, int | None]:
    match timed.split(":") if isinstance(timed, str) else timed:
        case [value]:
            return value, None
        case [value, *rest]:
            weeks = ":".join(map(str, rest)).strip()
            if weeks.isdecimal() and 1 <= int(weeks) <= MAX_WEEK:
                return value, int(weeks)
            raise InputError(
                f"Give {team}'s weeks as a count from 1 to {MAX_WEEK}, such as 4 for the next "
                f"four, not {weeks!r}."
            )
    return timed, None


def parse_name(given: object) -> str:
    if not isinstance(given, str) or NOT_NAMED.match(given):
        example = argument("quarterbacks", {"KC": "Mahomes"})
        raise InputError(f"Give a quarterback's name, as in {example}, not {given!r}.")
    return given.strip()


def parse_points(given: object) -> float:
    try:
        points = float(str(given).replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        points = math.nan
    if not abs(points) <= MAX_ADJUSTMENT:
        raise InputError(
            f"Give an adjustment in points, from -{MAX_ADJUSTMENT} to {MAX_ADJUSTMENT}, as in "
            f"{argument('adjust', {'KC': -2})}, not {given!r}."
        )
    return points
