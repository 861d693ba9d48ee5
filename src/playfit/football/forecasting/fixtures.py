"""A schedule laid out for the filter: teams numbered, and a row for each side of each game."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from playfit.errors import InputError
from playfit.football.data.calendar import nfl_last_week
from playfit.football.data.schedule import Schedule, Week
from playfit.football.data.teams import match_keys

_NFL_SIZES = (30, 32)
_LATE_WEEK = 15


@dataclass(frozen=True)
class Fixtures:
    """The games that have been or will be played, in order of time.

    Attributes:
        games: The schedule's rows, with the teams' numbers as `home` and `away`.
        sides: Two rows a game, the home side's first.
        numbers: Each spelling of a team, and its number.
        last_played: The latest week with a result.
        next_week: The first week with a game to be played.
    """

    games: pl.DataFrame
    sides: pl.DataFrame
    numbers: Mapping[str, int]
    last_played: Week | None
    next_week: Week | None

    @property
    def team_count(self) -> int:
        return max(self.numbers.values()) + 1

    @property
    def is_nfl_sized(self) -> bool:
        """Whether to expect the NFL's habits. Going by size keeps results free of teams' names."""
        return self.sides["as_nfl"].any()

    @property
    def now(self) -> Week:
        """The week that the ratings stand at: the next to be played, or else the last."""
        week = self.next_week or self.last_played
        assert week is not None
        return week

    def roster(self, season: int) -> dict[str, int]:
        """A season's teams as it spells them, and their numbers."""
        names = self.sides.filter(season=season)["name"].unique().sort()
        return {name: self.numbers[name] for name in names}

    def next_sides(self) -> pl.DataFrame:
        """A side for each of this season's teams in a further game, such as a simulated playoff."""
        teams = pl.DataFrame({"team": list(self.roster(self.now.season).values())})
        return teams.with_columns(
            season=self.now.season, played=False, playoff=False, last_week=False
        )


def lay_out(schedule: Schedule) -> Fixtures:
    games = schedule.to_frame().filter(pl.col("status") != "cancelled")
    if games.is_empty():
        raise InputError("The schedule has no games but cancelled ones. Give some to be played.")
    keys = match_keys(pl.concat([games["home_team"], games["away_team"]]).unique().to_list())
    ranks = {key: rank for rank, key in enumerate(sorted(set(keys.values())))}
    numbers = {name: ranks[key] for name, key in sorted(keys.items())}
    last_played, next_week = _week_of(games, "played", -1), _week_of(games, "scheduled", 0)
    if last_played and (games["status"] == "postponed").any():
        next_week = next_week or Week(last_played.season, last_played.week + 1)
        games = _postponed_to(games, next_week)
    games = games.with_columns(
        pl.col(f"{side}_team").replace_strict(numbers).alias(side) for side in ("home", "away")
    )
    return Fixtures(games, _sides(games), numbers, last_played, next_week)


def _week_of(games: pl.DataFrame, status: str, at: int) -> Week | None:
    weeks = games.select("season", "week").filter(games["status"] == status)
    return None if weeks.is_empty() else Week(*weeks.row(at))


def _postponed_to(games: pl.DataFrame, week: Week) -> pl.DataFrame:
    moved = (
        pl.when(status="postponed").then(value).otherwise(name).alias(name)
        for name, value in (("season", week.season), ("week", week.week))
    )
    return games.with_columns(moved).sort("season", "week", maintain_order=True)


def _sides(games: pl.DataFrame) -> pl.DataFrame:
    def side(own: str, other: str) -> pl.DataFrame:
        return games.select(
            "game_id",
            "season",
            "week",
            "playoff",
            game=pl.int_range(pl.len()),
            played=pl.col("status") == "played",
            name=f"{own}_team",
            team=own,
            opponent=other,
            points=f"{own}_score",
            won=(pl.col(f"{own}_score") > pl.col(f"{other}_score")).fill_null(False),
            qb_name=f"{own}_qb_name",
            qb_id=f"{own}_qb_id",
            rest=f"{own}_rest",
        )

    sides = side("home", "away").merge_sorted(side("away", "home"), "game", maintain_order=True)
    week, season = pl.col("week"), pl.col("season")
    # A table that stops at this week must not make it look like the last, so go by the calendar.
    last_weeks = {year: nfl_last_week(year) for year in games["season"].unique()}
    teams = pl.col("team").filter(~pl.col("playoff")).n_unique().over("season")
    as_nfl = teams.is_between(*_NFL_SIZES) & ~pl.col("playoff")
    return sides.with_columns(
        rest=pl.coalesce("rest", 7 * week.diff().over("season", "team"), 7),
        as_nfl=as_nfl,
        last_week=as_nfl & (week == season.replace_strict(last_weeks)),
        late=as_nfl & (week >= _LATE_WEEK),
    )
