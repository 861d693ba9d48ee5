"""Giving every game a week, in order of time, from its stated week, its round or its date."""

import polars as pl

from playfit.errors import argument
from playfit.football.data.expressions import DAY, GAME_TYPE, HOME, PLAYOFF, SEASON, WEEK, blanked
from playfit.football.data.findings import Findings
from playfit.football.data.leagues import (
    COLLEGE,
    LAST_NFL_WEEK,
    NFL,
    NFL_ROUNDS,
    SHORT_COLLEGE_SEASON,
    League,
)
from playfit.football.data.title_games import DAYS_AFTER_TITLES, TITLE_SATURDAY

MAX_WEEK = 100

FIXED_CALENDAR = 2002
"""Since this season, the NFL has opened in the week of Labor Day and played every week."""

BRACKET_ROUNDS = ("first_round", "quarterfinal", "semifinal", "championship")
"""The values of `playoff_round`."""

ROUND_ORDER = {
    name: place for rounds in (NFL_ROUNDS, BRACKET_ROUNDS) for place, name in enumerate(rounds, 1)
}

_TWO_BYES = 1993  # the NFL's one season of 18 weeks before 2021
_WEDNESDAY_GAME = 2020  # the one season in which a week of the NFL's ended on a Wednesday

_HAS_PLAYOFF_TYPE = GAME_TYPE.is_in(["POST", *ROUND_ORDER]).fill_null(False)


def with_weeks(
    games: pl.DataFrame, league: League, is_played: pl.Expr, findings: Findings
) -> pl.DataFrame:
    """Give every game a week, a `game_type` and a `playoff` flag."""
    if league == COLLEGE:
        games = _on_college_calendar(games)
    if league == NFL and games["week"].has_nulls():
        games = _on_nfl_calendar(games, findings)
    games = games.with_columns(playoff=_HAS_PLAYOFF_TYPE)
    if games["gameday"].count():
        games = _in_weeks_of_dates(games, league, is_played, findings)
    if league == NFL:
        games = _with_nfl_rounds(games, findings)
    games = _with_playoffs_last(games, league)
    of_playoffs = GAME_TYPE.replace(BRACKET_ROUNDS, "POST")
    games = games.with_columns(
        game_type=pl.when("playoff").then(of_playoffs).otherwise(pl.lit("REG"))
    )
    problem = "it has neither a week nor a date that can be read, such as 2021-10-03. Give one."
    return findings.refuse(games, WEEK.is_null(), problem)


def _on_college_calendar(games: pl.DataFrame) -> pl.DataFrame:
    """Mark the bowls, make title games regular, and leave the postseason's weeks to their dates."""
    games = games.with_columns(title_saturday=TITLE_SATURDAY)
    # Army plays Navy a week after the title games, and bowls follow. In 2020 they began at once.
    first_bowl = pl.when(SEASON == SHORT_COLLEGE_SEASON).then(2).otherwise(9)
    is_bowl = DAYS_AFTER_TITLES.is_between(first_bowl, 75)
    games = games.with_columns(GAME_TYPE.fill_null(pl.when(is_bowl).then(pl.lit("POST"))))
    # CollegeFootballData calls a whole postseason week 1, and counts a spring's weeks afresh.
    restarts = _HAS_PLAYOFF_TYPE | GAME_TYPE.eq_missing("SPRING")
    games = blanked(games, restarts & DAY.is_not_null(), "week")
    is_title = GAME_TYPE.eq_missing("CON")
    return blanked(games.with_columns(marked_title=is_title), is_title, "game_type")


def _on_nfl_calendar(games: pl.DataFrame, findings: Findings) -> pl.DataFrame:
    """Count weeks from the Thursday after Labor Day, so that a missing one shows."""
    september = pl.date(SEASON, 9, 1)
    labor_day = september.to_physical() + (8 - september.dt.weekday()) % 7
    week = _calendar_week(NFL) - (labor_day + 3) // 7 + 1
    final = LAST_NFL_WEEK + len(NFL_ROUNDS)  # The week off before the final is not counted.
    by_date = pl.when(SEASON >= FIXED_CALENDAR).then(week.clip(upper_bound=final))
    games = findings.refuse(
        games,
        WEEK.is_null() & (by_date < 1),
        "$gameday is before the NFL's season of $season began. Remove the preseason, or for "
        f"another league give {argument('league', 'general')}.",
    )
    return games.with_columns(WEEK.fill_null(by_date))


def _with_nfl_rounds(games: pl.DataFrame, findings: Findings) -> pl.DataFrame:
    """Name the rounds that follow the regular season's last week, where the table does not."""
    weeks_after = WEEK - LAST_NFL_WEEK
    is_unnamed = GAME_TYPE.fill_null("POST") == "POST"
    # The final may be numbered after its week off.
    is_round = is_unnamed & weeks_after.is_between(1, len(NFL_ROUNDS) + 1) & (SEASON > _TWO_BYES)
    if not games.select(is_round.any()).item():
        return games
    # A made-up league may play on after the NFL has stopped, with all its teams or all but one.
    teams = HOME.append(pl.col("away_team")).n_unique()
    plays_on = (teams.over("season", "week") + 1 >= teams.over("season")) & (weeks_after <= 0).any()
    marked = games.select(is_round & ~plays_on).to_series()
    if games["game_type"].filter(marked).has_nulls():
        findings.notes.append("Took the games after the regular season's last week as playoffs.")
    name = weeks_after.replace_strict(dict(enumerate(NFL_ROUNDS, 1)), default=NFL_ROUNDS[-1])
    games = games.with_columns(game_type=pl.when(marked).then(name).otherwise(GAME_TYPE))
    return games.with_columns(playoff=_HAS_PLAYOFF_TYPE)


def _with_playoffs_last(games: pl.DataFrame, league: League) -> pl.DataFrame:
    """Number the playoff weeks that start again from 1, or that are only the name of a round."""
    listed = games["week"].filter(games["playoff"])
    if (listed.fill_null(1) != 1).all():
        return games
    last = WEEK.filter(~PLAYOFF).max().over("season")
    rounds = GAME_TYPE.replace_strict(ROUND_ORDER, default=None)
    if league == NFL:
        last = pl.max_horizontal(last, LAST_NFL_WEEK)
    else:
        rounds = rounds.rank("dense").over("season")
    restarts = PLAYOFF & (WEEK.filter(PLAYOFF).min() == 1).over("season") & (last > 1)
    week = pl.when(restarts).then(last + WEEK).otherwise(WEEK)
    return games.with_columns(week=week.fill_null(last + rounds))


def _calendar_week(league: League) -> pl.Expr:
    """Weeks since 1970. The NFL's begin on Wednesday, and other leagues' on Tuesday."""
    days_ahead = (SEASON != _WEDNESDAY_GAME).cast(pl.Int32) if league == NFL else 2
    return (DAY.to_physical() + days_ahead) // 7


def _in_weeks_of_dates(
    games: pl.DataFrame, league: League, is_played: pl.Expr, findings: Findings
) -> pl.DataFrame:
    """Put games in the weeks of their dates, so that earlier weeks do not see a late one.

    A game that was played early is moved back. If more than a tenth would move, the dates are not
    those of the weeks, and none does. A game with no week takes the nearest, or else follows the
    season's last.
    """
    # With the season in front, one sorted list serves for every season.
    games = games.with_columns(moment=SEASON * 100_000.0 + DAY.to_physical())
    regular = games["season", "week", "moment"].remove(games["playoff"]).drop_nulls()
    middles = regular.group_by("season", "week").agg(pl.median("moment"), pl.len())
    # A mistyped week makes a week of one game, which is out of turn.
    out_of_turn = ((WEEK.diff() < 0) | (WEEK.diff(-1) > 0)).over("season")
    middles = middles.sort("moment", "week").remove(out_of_turn, len=1)

    def week_at(days_ahead: int) -> pl.Series:
        """The season's last week whose middle game is at most this many days after each game."""
        count = middles["moment"].search_sorted(games["moment"] + days_ahead, "right")
        found = middles[count.set(count == 0, None) - 1]
        return found["week"].set(found["season"].ne_missing(games["season"]), None)

    earliest = week_at(0)
    latest = week_at(6)
    of_date = pl.when(earliest > WEEK).then(earliest).when(latest < WEEK).then(latest)
    moved = games.select(pl.when(is_played, playoff=False).then(of_date)).to_series()
    if moved.count() <= max(2, games["gameday"].count() // 10):
        findings.note(
            games.with_columns(moved=moved),
            moved.is_not_null(),
            "moved $away_team against $home_team from week $week to week $moved, because it is "
            "dated $gameday.",
        )
        games = games.with_columns(week=moved.fill_null(games["week"]))
    if not games["week"].has_nulls():
        return games

    calendar_week = _calendar_week(league)
    last_week = WEEK.filter(~PLAYOFF).max()
    is_after = (calendar_week > calendar_week.filter(last_week == WEEK).median()).fill_null(True)
    weeks_after = pl.when(is_after, WEEK.is_null()).then(calendar_week).rank("dense")
    counted_on = (last_week.fill_null(0) + weeks_after).over("season")
    before_first = pl.when(DAY.is_not_null()).then(0)
    return games.with_columns(pl.coalesce(WEEK, counted_on, week_at(4), before_first))
