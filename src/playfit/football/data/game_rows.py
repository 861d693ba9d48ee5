"""Reading one table of games, in any layout, into rows with our columns."""

import re

import polars as pl

from playfit.errors import InputError
from playfit.football.data import words
from playfit.football.data.calendar_columns import CALENDAR, calendar_of, read_rows
from playfit.football.data.expressions import (
    ALWAYS,
    DAY,
    GAME_TYPE,
    NEUTRAL,
    NO_TEXT,
    blanked,
    involves,
)
from playfit.football.data.findings import FILE, Findings
from playfit.football.data.layouts import AWAY_TEAM, HOME_TEAM, detail, optional, phrases
from playfit.football.data.line_rows import BOOKMAKER, LINE_COLUMNS, standard_lines, unread_lines
from playfit.football.data.results import RESTATEMENTS, WINNER, check_restatements
from playfit.football.data.schedule import LINES, ODDS
from playfit.football.data.teams import SCORES, TEAMS, team_names
from playfit.football.data.weeks import BRACKET_ROUNDS
from playfit.io.tables import ROW, Column, Table

MAX_GAMES = 200_000

# Words in place of a score, and overtime after one, as in 27 OT or 27 (2OT).
_SCORE_REMARKS = r"tbd|tba|ppd\.?|postponed|cancell?ed|rain(ed)? ?out|([ (]+\d?)?OT\)?"


def _score(owners: str) -> Column:
    name, *aliases = phrases(owners, "_score, points, pts, team score")
    aliases += phrases("score, pts", owners)
    return Column(name, aliases=tuple(aliases), blanks=True, remarks=_SCORE_REMARKS)


def _of_team(venue: str) -> list[Column]:
    return [
        detail(f"{venue}_qb_id", "text"),
        detail(f"{venue}_qb_name", "text", f"{venue}_qb", f"{venue}_quarterback"),
        detail(f"{venue}_rest", "number"),
        optional(f"{venue}_conference", "text", f"{venue}_conf"),
        optional(f"{venue}_division", "text", f"{venue}_classification"),
    ]


_LOSER = Column("loser", "text", blanks=True)
RESULT_COLUMNS = (_score("home"), _score("away, visitor, road"), _LOSER)
"""A table that has any of these lists games."""

_BY_VENUE = (HOME_TEAM, AWAY_TEAM, *RESULT_COLUMNS[:2])
_BY_RESULT = (
    _LOSER,
    _score("winner, w"),
    _score("loser, l"),
    Column("winner_venue", "text", aliases=("at", "game_location"), blanks=True),
)
_DETAILS = (
    optional("neutral", "flag", "neutral_site", "stadium_neutral", "neutral_field", "is_neutral"),
    detail("div_game", "flag"),
    detail("conference_game", "flag"),
    optional("title_game", "flag"),
    detail("roof", "text"),
    detail("gametime", "text", "time", "kickoff", "kickoff_time", "start_time", "game_time"),
    *_of_team("home"),
    *_of_team("away"),
    *(detail(name, "number") for name in ODDS),
    detail("wind", "number", "wind_mph"),
)

_OPTIONAL = (
    *_DETAILS,
    *RESTATEMENTS,
    *LINE_COLUMNS,
    BOOKMAKER,
    detail("location", "text"),
    optional("status", "text", "game_status"),
    detail("score_remark", "text", *RESULT_COLUMNS[0].keys),
    detail("cancelled", "flag", "canceled"),
    detail("completed", "flag", "is_completed"),
    detail("weather", "text"),
    detail("notes", "text"),
)
COLUMNS = (*CALENDAR, *_BY_VENUE, *_BY_RESULT, *_OPTIONAL)

KEPT = (
    *("game_id", "season", "week", "game_type", "playoff", *TEAMS, *SCORES, "gameday", *LINES),
    *(column.name for column in _DETAILS),
    *("marked_cancelled", "marked_postponed", "playoff_round"),
)
"""The columns of `read_games` that a schedule keeps."""

_HANDED_ON = (FILE, ROW, "written_day", "bookmaker", "formatted_spread")

_RANK = re.compile(r"^(?:\(\d\d?\)|#\d\d?|No\. ?\d\d?)\s+")
_ROUND_IN_NOTE = (
    r"(?i)(?:CFP|College Football Playoff) "
    r"(first round|quarterfinal|semifinal|national championship)"
)


def read_games(table: Table, findings: Findings) -> pl.DataFrame:
    """The games of one table."""
    is_by_result = table.has(WINNER, _LOSER) and not table.has(HOME_TEAM)
    teams_and_scores = _BY_RESULT if is_by_result else _BY_VENUE
    rows = read_rows(table, [*calendar_of(table), *teams_and_scores, *_OPTIONAL], findings)
    if len(rows) > MAX_GAMES:
        raise InputError(f"{table.name} has {len(rows):,} games; the limit is {MAX_GAMES:,}.")
    if is_by_result:
        rows = _by_venue(rows, findings)
    rows = _with_remarks_read(_between_teams(rows, findings), findings)
    check_restatements(rows, table, findings)
    table.notes.extend(unread_lines(table).values())
    rows = standard_lines(rows, findings)[*KEPT, *_HANDED_ON]
    # A table with a row for each bookmaker is read again, as lines.
    return blanked(rows, ALWAYS, *LINES) if table.has(BOOKMAKER) else rows


def _by_venue(rows: pl.DataFrame, findings: Findings) -> pl.DataFrame:
    """Home and away from winner and loser. Before a game is played, those are just its teams."""
    findings.refuse(
        rows,
        pl.col("winner_score") < pl.col("loser_score"),
        "the winner has fewer points than the loser. Correct them.",
    )
    teams = pl.col("winner", "loser")
    is_heading = pl.all_horizontal(pl.col("^(winner|loser)(_score)?$").is_null())
    rows = rows.remove(is_heading)  # such as "Playoffs"
    rows = findings.refuse(rows, pl.any_horizontal(teams.is_null()), "a team is blank. Fill it in.")
    venues = findings.meanings(rows, "winner_venue", words.VENUES)
    won_away = pl.when(venues == "away")
    return rows.with_columns(
        home_team=won_away.then("loser").otherwise("winner"),
        away_team=won_away.then("winner").otherwise("loser"),
        home_score=won_away.then("loser_score").otherwise("winner_score"),
        away_score=won_away.then("winner_score").otherwise("loser_score"),
        neutral=NEUTRAL.fill_null(False) | venues.eq_missing("neutral"),
        winner=NO_TEXT,
    )


def _between_teams(rows: pl.DataFrame, findings: Findings) -> pl.DataFrame:
    """Drop ranks from the teams' names, and leave out byes and games whose teams are not known."""
    names = team_names(rows)
    if any(map(_RANK.match, names)):
        rows = rows.with_columns(pl.col(*TEAMS, "winner").str.replace(_RANK.pattern, ""))
    stand_ins = sorted(name for name in names if words.NOT_TEAMS.meaning(name, findings.words))
    if not stand_ins:
        return rows
    is_no_game = involves(stand_ins)
    findings.refuse(
        rows,
        is_no_game & pl.all_horizontal(pl.col(SCORES) > 0),
        "$away_team at $home_team has a score, but not two teams. Name them both.",
    )
    return findings.leave_out(rows, is_no_game, "row", f"with {' or '.join(stand_ins)} for a team")


def _with_remarks_read(rows: pl.DataFrame, findings: Findings) -> pl.DataFrame:
    """Take from the other columns whether a game is over, and its site, roof and round."""
    statuses = findings.meanings(rows, "status", words.STATUSES)
    statuses = statuses.fill_null(words.STATUSES.read(rows["score_remark"]))
    venues = words.VENUES.read(rows["location"], findings.words)
    if 2 * venues.count() > rows["location"].count():  # Otherwise it names towns or stadiums.
        findings.meanings(rows, "location", words.VENUES)
    rows = rows.with_columns(
        NEUTRAL.fill_null(venues == "neutral"),
        marked_cancelled=statuses.eq_missing("cancelled") | rows["cancelled"].eq_missing(True),
        marked_postponed=statuses.eq_missing("postponed"),
    )
    if rows["weather"].count():
        is_indoors = pl.col("weather").str.contains("(?i)^(indoor|dome)")
        rows = rows.with_columns(pl.col("roof").fill_null(pl.when(is_indoors).then(pl.lit("dome"))))
    if rows["notes"].count():
        # A note may name a playoff round, or a bowl and then its stadium in brackets.
        is_bowl = pl.col("notes").str.contains(r"Bowl \(") & (DAY.dt.month() == 12)
        game_type = GAME_TYPE.fill_null(pl.when(is_bowl).then(pl.lit("POST")))
        rounds = words.ROUNDS.read(rows["notes"].str.extract(_ROUND_IN_NOTE))
        game_type = pl.when(game_type.ne_missing("REG")).then(rounds).fill_null(game_type)
        rows = rows.with_columns(game_type=game_type)
    rows = rows.with_columns(playoff_round=pl.when(GAME_TYPE.is_in(BRACKET_ROUNDS)).then(GAME_TYPE))
    return blanked(rows, ~pl.col("completed") | (statuses != "played"), *SCORES)
