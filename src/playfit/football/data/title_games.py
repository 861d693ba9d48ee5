"""College games that are listed as regular, although the season's results chose who plays in them.

These are the top division's conference title games, and the playoffs of the divisions below.
"""

import polars as pl

from playfit.football.data.expressions import DAY, NEUTRAL, PLAYOFF, SEASON, WEEK
from playfit.football.data.leagues import SHORT_COLLEGE_SEASON, League
from playfit.football.data.members import ARMY_NAVY, rows_by_team, with_team_columns

_WITHIN = pl.col("home_conference").eq_missing(pl.col("away_conference"))
_IS_SHORT = SEASON == SHORT_COLLEGE_SEASON
_DECEMBER = pl.date(SEASON, 12, pl.when(_IS_SHORT).then(15).otherwise(1))

TITLE_SATURDAY = _DECEMBER + pl.duration(days=(6 - _DECEMBER.dt.weekday()) % 7)
"""The first Saturday of December. In 2020 it was the third."""

_SATURDAY = pl.col("title_saturday")  # `with_weeks` works it out once
DAYS_AFTER_TITLES = (DAY - _SATURDAY).dt.total_days()
ON_TITLE_WEEKEND = DAYS_AFTER_TITLES.is_between(-2, 1)

# Week 1 ends on Labor Day, so December's first Saturday is in week 15 if it is the 6th or the 7th.
_TITLE_WEEK = pl.when(_IS_SHORT).then(16).when(_SATURDAY.dt.day() > 5).then(15).otherwise(14)


def with_title_games(games: pl.DataFrame, league: League) -> pl.DataFrame:
    """Fill in `title_game`, where the table does not give it."""
    if league.top_division is None:
        return games.with_columns(pl.col("title_game").fill_null(False))
    top_teams = pl.sum_horizontal(pl.col("home_division", "away_division") == league.top_division)
    games = games.with_row_index("row")
    is_final = pl.col("row").is_in(_finals(games.filter(top_teams == 2, playoff=False)).implode())
    # The lower divisions' playoffs begin in week 13, beside the last conference games.
    is_late = (WEEK >= 13) & (~_WITHIN | (WEEK >= _TITLE_WEEK)) & ~_IS_SHORT
    is_lower = (top_teams == 0) & pl.col("home_division").is_not_null()
    is_lower_playoff = is_lower & is_late & ~PLAYOFF
    found = pl.col("marked_title") | is_final | is_lower_playoff
    return games.with_columns(pl.col("title_game").fill_null(found))


def _finals(regular: pl.DataFrame) -> pl.Series:
    """The rows of the title games: at most one a conference, on the title weekend.

    A postponed game may be played then too. But a title game is at a neutral site, or is one more
    than the conference's usual number of games. In 2020 no number was usual.
    """
    conferences = pl.col("home_conference", "away_conference")
    has_independent = pl.any_horizontal(
        conferences.str.contains("Independent", literal=True)
    ).fill_null(False)
    is_within = _WITHIN & ~has_independent
    teams = rows_by_team(regular.with_columns(within=_WITHIN), "conference", "within")
    count = pl.sum("within").over("season", "team")
    is_busy = count > count.median().over("season", "conference")
    regular = with_team_columns(regular, teams.select(busy=is_busy))
    is_extra = is_within & pl.any_horizontal("home_busy", "away_busy", _IS_SHORT)
    # Notre Dame, though listed as independent, played in the ACC's final of 2020.
    is_neutral = NEUTRAL & (is_within | (has_independent & _IS_SHORT))

    # A short late week with several conferences' games at neutral sites is theirs, on any date.
    has_finals = ((is_within & NEUTRAL).sum() >= 3) & (pl.len() <= 25)
    regular = regular.with_columns(shown=has_finals.over("season", "week") & (WEEK >= 13))
    by_calendar = ON_TITLE_WEEKEND.fill_null(WEEK == _TITLE_WEEK)
    is_late = pl.when(pl.col("shown").any().over("season")).then("shown").otherwise(by_calendar)
    candidates = regular.filter(is_late).filter(is_neutral | is_extra, ~ARMY_NAVY)
    likeliest_first = candidates.sort(~NEUTRAL, "gameday", "gametime", nulls_last=True)
    is_first = pl.struct("season", "home_conference").is_first_distinct()
    return likeliest_first.filter(is_first | pl.col("home_conference").is_null())["row"]
