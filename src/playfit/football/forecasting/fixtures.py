"""A schedule laid out for the filter: its weeks and teams, and each game's situation."""

import numpy as np
import polars as pl

from playfit.arrays import Bools
from playfit.errors import InputError
from playfit.football.data.expressions import WEEK
from playfit.football.data.leagues import GENERAL
from playfit.football.data.members import rows_by_team, shown_members
from playfit.football.data.schedule import Schedule, Week
from playfit.football.data.teams import match_keys
from playfit.football.seeding.stakes import last_week_stakes

MAX_GAMES_A_WEEK = 1_000

_TIERS = {"FBS": 0, "FCS": 1, "III": 3}  # any other division is taken as the second below the top

_INDOORS = {"dome": 1.0, "closed": 1.0, "open": 1.0, "indoors": 1.0, "outdoors": 0.0}
# The NFL's means are taken off, so that a schedule which does not say counts as an average game.
_INDOOR_SHARE = 0.25
_DIVISION_SHARE = 0.37
_MEAN_WIND = 8.5
_MOST_WIND = 25  # mph; the few readings above it include plain errors
# All three run the ball and the clock, and each practises against that offense all year.
_ACADEMIES = ["Air Force", "Army", "Navy"]


class Fixtures:
    """The games that have been or will be played, in order of time.

    Attributes:
        schedule: Where they come from.
        league: Its league.
        games: The schedule's rows, with each one's number as `game`. Postponed games are moved to
            the next week, and cancelled ones are left out.
        weeks: Each week's rows of `games`.
        last_played: The latest week with a result.
        next_week: The first week with a game to be played.
        now: The week that the ratings stand at: the next to be played, or else the last.
        begun: The weeks up to `last_played`.
        last_finished: The latest of this season's weeks that has no game left.
        members: `Schedule.members`, with three more columns. `member` is the row's own number.
            `number` is the team's, which it keeps through changes of name. `tier` is 0 in the top
            division, and rises from there.
        team_count: The number of teams in all seasons.
        team_games: Two rows for each game, one for each team, with the home team's first.
        home_rows: The home teams' rows of `team_games`, or of any table that begins with its rows.
        away_rows: The away teams' rows, likewise.
    """

    def __init__(self, schedule: Schedule) -> None:
        self.schedule = schedule
        self.league = schedule.league
        games = schedule.to_frame().remove(status="cancelled")
        self.last_played = first_week(games.filter(status="played").tail(1))
        self.next_week = first_week(games.filter(status="scheduled"))
        if self.last_played and "postponed" in games["status"]:
            week_after = Week(self.last_played.season, self.last_played.week + 1)
            self.next_week = self.next_week or week_after
            is_postponed = pl.when(status="postponed")
            games = games.with_columns(
                season=is_postponed.then(self.next_week.season).otherwise("season"),
                week=is_postponed.then(self.next_week.week).otherwise("week"),
            ).sort("season", "week", maintain_order=True)
        now = self.next_week or self.last_played
        if now is None:
            raise InputError("The schedule has no games but cancelled ones. Give some to play.")
        self.now = now
        self.games = games.with_row_index("game")
        self.weeks = _rows_by_week(self.games)
        self.begun = [week for week in self.weeks if self.last_played and week <= self.last_played]
        finished = (
            week for week in self.begun if week.season == now.season and week != self.next_week
        )
        self.last_finished = max(finished, default=None)

        keys = match_keys(schedule.members["team"].unique().to_list())
        number = pl.col("team").replace(keys).rank("dense").cast(int) - 1
        self.members = _with_tiers(schedule).with_columns(number=number).with_row_index("member")
        self.team_count = len(set(keys.values()))
        self.team_games = _team_games(self.games, self.members)
        self.home_rows = slice(0, len(self.team_games), 2)
        self.away_rows = slice(1, len(self.team_games), 2)

    @property
    def moment(self) -> str:
        """`now`, in words."""
        if self.next_week is None:
            return f"after {self.now}"
        return f"{'during' if self.next_week == self.last_played else 'before'} {self.now}"

    def shown(
        self, division: str | None, conference: str | None, season: int | None = None
    ) -> pl.DataFrame:
        """The `members` that a table shows, in one season or in all."""
        if season is None:
            return shown_members(self.members, division, conference, "The schedule")
        members = self.members.filter(season=season)
        return shown_members(members, division, conference, f"Season {season}")

    def in_either_team(self, flags: Bools) -> Bools:
        """For each game, whether either of its two rows has the flag."""
        return flags[self.home_rows] | flags[self.away_rows]

    def involves(self, members: pl.DataFrame) -> Bools:
        """For each game, whether one of these `members` plays in it."""
        return self.in_either_team(np.isin(self.team_games["member"], members["member"]))

    def team_effects(self) -> pl.DataFrame:
        """For each of `team_games`, the size of each effect of rest and of what is at stake."""
        stakes = last_week_stakes(self.schedule)
        rows = self.team_games.join(
            stakes, ["season", "week", "team"], "left", maintain_order="left"
        )
        weeks_since_game = WEEK.diff().over("member")
        days_of_rest = pl.coalesce("rest", 7 * weeks_since_game, 7)
        sizes = rows.select("seed_locked", "has_clinched", rest_day=days_of_rest.clip(4, 14) - 7)
        return sizes.cast(pl.Float64).fill_null(0)

    def game_effects(self) -> pl.DataFrame:
        """For each of `games`, the size of each effect that its two teams share."""
        stated_roof = pl.col("roof").str.to_lowercase().replace_strict(_INDOORS, default=None)
        # A retractable roof is blank until the day of the game.
        usual_roof = pl.when(neutral=False).then("indoors").forward_fill().over("home_team")
        indoors = pl.coalesce("indoors", usual_roof)
        wind = pl.col("wind").clip(0, _MOST_WIND) - _MEAN_WIND
        sizes = self.games.with_columns(indoors=stated_roof).select(
            division_game=pl.col("div_game") - _DIVISION_SHARE,
            indoors=indoors - _INDOOR_SHARE,
            wind=pl.when(indoors == 1).then(0).otherwise(wind),
            academies=pl.all_horizontal(pl.col("home_team", "away_team").is_in(_ACADEMIES)),
        )
        return sizes.cast(pl.Float64).fill_null(0)


def first_week(games: pl.DataFrame) -> Week | None:
    return None if games.is_empty() else Week(*games["season", "week"].row(0))


def _rows_by_week(games: pl.DataFrame) -> dict[Week, slice]:
    by_week = games.group_by("season", "week", maintain_order=True)
    weeks = {}
    for season, week, first, count in by_week.agg(pl.first("game"), pl.len()).rows():
        if count > MAX_GAMES_A_WEEK:
            raise InputError(
                f"Week {week} of {season} has {count:,} games; the limit is "
                f"{MAX_GAMES_A_WEEK:,}. Check the week and season columns."
            )
        weeks[Week(season, week)] = slice(first, first + count)
    return weeks


def _with_tiers(schedule: Schedule) -> pl.DataFrame:
    members = schedule.members
    if schedule.league != GENERAL:
        lower_tier = pl.col("division").replace_strict(_TIERS, default=2)
        return members.with_columns(tier=pl.when("top").then(0).otherwise(lower_tier))
    # Where no divisions are declared, teams that are seldom seen are visitors from a lower one.
    regular = rows_by_team(schedule.frame.filter(playoff=False))
    counts = regular.group_by("season", "team").len("games")
    members = members.join(counts, ["season", "team"], "left", maintain_order="left")
    games = pl.col("games").fill_null(0)
    is_seldom_seen = 4 * games < games.max().over("season")
    return members.with_columns(tier=is_seldom_seen.cast(int))


def _team_games(games: pl.DataFrame, members: pl.DataFrame) -> pl.DataFrame:
    rows = rows_by_team(
        games, "game", "game_id", "week", "playoff", "score", "qb_name", "qb_id", "rest"
    )
    rows = rows.join(
        members["season", "team", "member", "number"], ["season", "team"], maintain_order="left"
    )
    rows = rows.sort("game", maintain_order=True).with_row_index("row")
    opponents_row = pl.col("row") ^ 1  # which swaps 0 with 1, 2 with 3, and so on
    return rows.with_columns(
        played=pl.col("score").is_not_null(),
        is_home=pl.col("row") % 2 == 0,
        opponent=pl.col("number").gather(opponents_row),
        allowed=pl.col("score").gather(opponents_row),
    )
