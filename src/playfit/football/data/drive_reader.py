"""Reading drives from any mix of files and frames.

A drive's change is the expected points at its end less those at its start. A table gives both,
or gives plays (see `plays`), or yard lines and results (see `field_position`).

Names and weeks are settled on a small table of team games. A team game is one offense's drives in
one game. It is written as a game that the offense hosts, so that a schedule's rules apply to it.
"""

from dataclasses import replace
from functools import partial
from typing import cast

import polars as pl

from playfit.errors import InputError
from playfit.football.data import field_position, plays
from playfit.football.data.calendar_columns import GAME_ID_COLUMN, WHEN, calendar_of, read_rows
from playfit.football.data.drive_checks import check_drives, check_team_games
from playfit.football.data.drive_games import placed_by
from playfit.football.data.drives import Drives
from playfit.football.data.expressions import ALWAYS, NO_TEXT, PLAYOFF
from playfit.football.data.findings import FILE, Findings
from playfit.football.data.layouts import CONFERENCES, DEFENSE, OFFENSE, Sources, phrases
from playfit.football.data.leagues import League, league_named
from playfit.football.data.members import league_of, members_of, with_divisions, with_one_name_each
from playfit.football.data.repeats import in_one_file_each, with_games, without_repeated_games
from playfit.football.data.schedule_reader import ScheduleLike, read_schedule
from playfit.football.data.seasons import with_seasons
from playfit.football.data.surprise import far_outside
from playfit.football.data.teams import team_names
from playfit.football.data.weeks import with_weeks
from playfit.football.data.words import Words
from playfit.io.tables import ROW, Column, Roles, Source, Table, each_source, open_tables
from playfit.progress import Progress, silent

# A touchdown is worth 7 or 8 points, and a change from a sure one to the defense's is twice that.
_MOST_POINTS = {"start_points": 10, "end_points": 10, "change": 20}

DrivesLike = Drives | Sources

_POINTS = "xpts, ep, xp, expected points, exp points, exp pts, points, pts, value"


def _points_at(name: str, moments: str) -> Column:
    moment_first = phrases(", drive", moments, _POINTS)
    moment_last = phrases(_POINTS, ", at, at the", moments)
    return Column(name, aliases=moment_first + moment_last + phrases(moments))


_START = _points_at("start_points", "start, starting, before, begin, initial")
_END = _points_at("end_points", "end, ending, after, final")
_CHANGE = Column("change", aliases=("ep change", "drive epa"))
COLUMNS = (*field_position.COLUMNS, _START, _END, _CHANGE, *plays.COLUMNS)

_KEPT = (
    *("season", "week", "offense", "defense", "change", "playoff", "game_id"),
    *("start_points", "end_points", "yards", "quarterback", "quarterback_id"),
)
_HANDED_ON = {*_KEPT, *WHEN, FILE, ROW, "game", "start", "offense_conference", "defense_conference"}


def read_drives(
    source: DrivesLike,
    *more: Source,
    schedule: ScheduleLike | None = None,
    league: str | League | None = None,
    columns: Roles | None = None,
    words: Words | None = None,
    sheet: str | None = None,
    progress: Progress = silent,
) -> Drives:
    """Read drives or plays from paths, folders, shell patterns, or polars or pandas frames.

    Args:
        source: One source or several, or `Drives` already read. Each that has neither seasons nor
            dates is a season of its own, in the order given.
        more: Further sources.
        schedule: The games, which place the drives that name only their game.
        league: `nfl`, `college` or `general`, if not the schedule's or the teams' own.
        columns: For any role, such as `season`, the header or number of the column that has it.
        words: For any word or team in the tables, what it means, as in `{"Rouge": "Punt"}`.
        sheet: The sheet to read in each workbook.
        progress: Told how many sources are done, and of how many.
    """
    games = None if schedule is None else read_schedule(schedule, league=league)
    league = games.league if games else league
    named = league_named(league) if league else None
    if isinstance(source, Drives) and not more:
        drives = replace(source, league=named) if named and named != source.league else source
    else:
        sources = [*each_source(cast(Sources, source)), *each_source(more)]
        if not sources:
            raise InputError("No drives were given. Give at least one file or frame.")
        tables = open_tables(sources, COLUMNS, sheet=sheet, roles=columns)
        drives = _read(Findings(tables, words), named, progress)
    return drives if games is None else placed_by(drives, games)


def _read(findings: Findings, named: League | None, progress: Progress) -> Drives:
    drives = findings.from_each(findings.tables, partial(_read_table, named, progress))
    drives = drives.with_columns(team_game=drives[FILE, "game", "offense", "defense"].hash_rows())
    games = _team_games(drives)
    tells_playoffs = games["game_type"].count() > 0
    league = league_of(games, named)
    result = pl.struct("drives", pl.col("total").round(3))
    games, undated = with_seasons(games, league, result, findings)
    games = with_one_name_each(games, league, findings)

    is_unplaced = games["week"].is_null() & games["gameday"].is_null()
    unplaced = frozenset(games["game_id"].filter(is_unplaced).drop_nulls())
    games = games.with_columns(games["week"].set(is_unplaced & games["game_id"].is_not_null(), 0))
    games = with_weeks(games, league, ALWAYS, findings)
    findings.stop_if_empty(games)
    games = with_divisions(in_one_file_each(games, findings), league, findings)
    check_team_games(games, league, bool(undated) and _has_unread_column(findings), findings)

    teams = pl.Enum(sorted(team_names(games)))
    of_games = games.select(
        "team_game",
        "season",
        "week",
        "game_id",
        offense=pl.col("home_team").cast(teams),
        defense=pl.col("away_team").cast(teams),
        playoff=pl.when(PLAYOFF.any() | tells_playoffs).then("playoff"),
    )
    of_drives = drives.drop(*WHEN, "offense", "defense")
    frame = of_games.join(of_drives, "team_game", maintain_order="right")
    check_drives(frame, league, findings)
    findings.stop()
    told = [name for name in _KEPT if name in frame and frame[name].count()]
    frame = frame[told].rechunk()
    return Drives(frame, members_of(games, league), undated, findings.all_notes(), league, unplaced)


def _read_table(
    league: League | None, progress: Progress, table: Table, findings: Findings
) -> pl.DataFrame:
    """A row for each drive, with its `game`, its `change` and any yard line of its `start`."""
    progress(findings.tables.index(table), len(findings.tables))
    has_points = table.has(_START, _END) or table.has(_CHANGE)
    if plays.matches(table):
        drives = plays.read(table, findings)
    elif field_position.matches(table) and not has_points:
        drives = field_position.read(table, league, findings)
    else:
        drives = _read_expected_points(table, findings)
    findings.stop_if_empty(drives, "drive")
    for name, limit in _MOST_POINTS.items():
        if name in drives:
            problem = f"{name} is ${name}, which is past the limit of any drive. Correct it."
            drives = findings.refuse(drives, far_outside(drives[name], -limit, limit), problem)
    return drives.select(_HANDED_ON.intersection(drives.columns))


def _read_expected_points(table: Table, findings: Findings) -> pl.DataFrame:
    """Drives with expected points. A `change` column can stand for start and end."""
    has_ends = table.has(_START, _END) or not table.has(_CHANGE)
    points = [_START, _END] if has_ends else [_CHANGE]
    columns = [OFFENSE, DEFENSE, *calendar_of(table, GAME_ID_COLUMN), *points, *CONFERENCES]
    drives = with_games(read_rows(table, columns, findings, by_order=True))
    drives = without_repeated_games(drives, [column.name for column in points], findings)
    return (
        drives.with_columns(change=drives[_END.name] - drives[_START.name]) if has_ends else drives
    )


def _has_unread_column(findings: Findings) -> bool:
    return any(
        set(table.columns) - set(map(table.header_of, COLUMNS)) or not table.columns
        for table in findings.tables
    )


def _team_games(drives: pl.DataFrame) -> pl.DataFrame:
    return (
        drives.group_by("team_game", maintain_order=True)
        .agg(
            pl.first(*WHEN, FILE, ROW),
            home_team=pl.first("offense"),
            away_team=pl.first("defense"),
            home_conference=pl.first("offense_conference"),
            away_conference=pl.first("defense_conference"),
            drives=pl.len(),
            total=pl.sum("change"),
        )
        .with_columns(home_division=NO_TEXT, away_division=NO_TEXT)
    )
