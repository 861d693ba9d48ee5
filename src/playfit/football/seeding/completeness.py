"""Checking that a schedule lists a whole season.

A forecast needs only the games so far. A season's outcome needs them all: if the coming games were
missing, it would look settled.
"""

import polars as pl

from playfit.errors import InputError, argument, counted, listing
from playfit.football.data.leagues import NFL, SHORT_COLLEGE_SEASON, is_year
from playfit.football.data.members import rows_by_team
from playfit.football.data.teams import NFL_TEAMS
from playfit.football.data.weeks import FIXED_CALENDAR

_UNPLACED = pl.col("division").is_null() & pl.col("conference").is_null()
IN_FBS = pl.col("division").eq_missing("FBS") | _UNPLACED
"""Whether a college team is in the FBS. One with no division or conference is taken to be."""

_FIRST_SEASON_OF_TWELVE = 2006  # FBS teams played eleven games before it
_LAST_FULL_WEEK = 13  # or 14, in some years
_FEWEST_IN_FCS = 10  # as the Ivy League plays
_FEWEST_BELOW_FCS = 9  # as the NESCAC plays


def check_nfl_games(games: pl.DataFrame) -> tuple[str, ...]:
    """Refuse an NFL season that lacks games, and return a note if it lacks just a cancelled one.

    What follows a cancelled game tells it from a table that stops early: its two teams' games in
    the last week, or the playoffs.
    """
    year = games["season"][0]
    appearances = rows_by_team(games.remove("playoff"), "week")
    teams = appearances.group_by("team").agg(pl.len(), pl.max("week")).sort("len", "team")
    # A made-up season need not follow the NFL's calendar, but it has at least 16 games.
    has_byes = (teams["len"] != appearances["week"].n_unique()).any()
    last_week = NFL.last_week(year) if year >= FIXED_CALENDAR and has_byes else None
    due = max((last_week or 17) - 1, min(teams["len"][-1], 17))
    short = teams.filter(pl.col("len") < due)
    if short.is_empty() or len(teams) < len(NFL_TEAMS) - 1:  # There were 31 teams in 1999-2001.
        return ()
    lacks_one_game = short["len"].to_list() == [due - 1] * 2
    plays_on = games["playoff"].any() or short["week"].min() == teams["week"].max()
    if not (lacks_one_game and plays_on):
        raise _too_few_games(year, short["team"][0], short["len"][0], due)
    return (f"Took the unlisted game of {' and '.join(short['team'])} as cancelled.",)


def check_college_games(
    games: pl.DataFrame, members: pl.DataFrame, shown: pl.DataFrame, *, is_chosen: bool
) -> tuple[pl.DataFrame, pl.DataFrame, tuple[str, ...]]:
    """Refuse a college season that lacks the games of the teams shown.

    A file of one conference's games has other teams only as opponents, and those are not shown.
    Storms cancel the odd game, so a few teams may be short of one, with a note.

    Args:
        games: The season's games.
        members: Its teams.
        shown: The teams asked about.
        is_chosen: Whether the user named their division or conference.

    Returns:
        The members, the teams to show, and notes. The members gain two flags: `complete` if all
        of a team's games are listed, and `only_conference` if the file has no other kind.
    """
    year = games["season"][0]
    regular = games.filter(~pl.col("playoff"), pl.col("title_game").ne_missing(True))
    # A file may hold just the games between members, whose number varies by conference.
    within = regular["home_conference"].eq(regular["away_conference"]).fill_null(False)
    only_conference = within.all() and (regular["week"] >= _LAST_FULL_WEEK).any()
    # In 2020 no number of games was usual, so only its last weeks can show that it is whole.
    is_whole_2020 = year == SHORT_COLLEGE_SEASON and (regular["week"] >= 15).any()
    due = pl.lit(0) if only_conference or is_whole_2020 else _games_due(year)
    listed = pl.col("listed").fill_null(0)
    counts = rows_by_team(regular).group_by("team").len("listed")
    teams = members.join(counts, "team", "left", maintain_order="left").with_columns(
        listed,
        due=due,
        complete=listed >= due,
        only_conference=only_conference,
        # A conference whose usual team has few of its games is there only as opponents.
        only_opponent=2 * listed.median().over("division", "conference") <= due,
    )

    # Records of the lower divisions are poorly kept, so only the highest one asked for is checked.
    asked = teams.join(shown, "team", "semi")
    is_checked = pl.col("top") == pl.col("top").any()
    checked = asked.filter(is_checked)
    kept = checked.remove("only_opponent")
    if kept.is_empty() and not is_chosen:  # The file is about a conference of a lower division.
        kept = teams.remove("only_opponent")
    by_games = (kept if kept.height else checked).sort("listed", "team")
    usual = by_games.row(by_games.height // 2, named=True)
    if not usual["complete"]:
        raise _too_few_games(year, usual["team"], usual["listed"], usual["due"])

    notes = []
    if only_conference:
        notes.append(
            "The schedule has only conference games, so records and wins count just those."
        )
    opponents = checked.filter("only_opponent").height
    if opponents:
        notes.append(
            f"Left out {counted(opponents, 'team')} that the schedule has only as opponents."
        )
    short = kept.filter(IN_FBS, ~pl.col("complete"))
    if short.height:
        notes.append(
            f"The schedule lists fewer than {short['due'][0]} games for {listing(short['team'])}. "
            "If one is missing and was not cancelled, add it: their odds count only those listed."
        )
    return teams, asked.remove(is_checked).vstack(kept), tuple(notes)


def _games_due(year: int) -> pl.Expr:
    """The fewest regular games that a college team's season has, unless one is cancelled."""
    in_fbs = 11 if is_year(year) and year < _FIRST_SEASON_OF_TWELVE else 12
    below = pl.when(division="FCS").then(_FEWEST_IN_FCS).otherwise(_FEWEST_BELOW_FCS)
    return pl.when(IN_FBS).then(in_fbs).otherwise(below)


def _too_few_games(year: int, team: str, listed: int, due: int) -> InputError:
    return InputError(
        f"The schedule of {year} gives {team} {counted(listed, 'game')}, not {due}. List every "
        "game, with blank scores for those to come, and name any that will not be played with "
        f"{argument('cancelled', 'GAME_ID')}. For win totals over just these games, give "
        f"{argument('league', 'general')}."
    )
