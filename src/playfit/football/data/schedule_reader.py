"""Reading a league's games from any mix of files and frames."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

import polars as pl

from playfit.errors import InputError, argument, listing
from playfit.football.data import betting_lines, results
from playfit.football.data.calendar_columns import with_kickoffs
from playfit.football.data.copies import each_game_once
from playfit.football.data.expressions import (
    CANCELLED,
    GAME_ID,
    GAME_TYPE,
    NEUTRAL,
    PLAYED,
    POINTS,
    SEASON,
    WEEK,
)
from playfit.football.data.findings import FILE, Findings, column_option
from playfit.football.data.game_rows import COLUMNS, KEPT, RESULT_COLUMNS, read_games
from playfit.football.data.layouts import Sources
from playfit.football.data.leagues import NFL, League
from playfit.football.data.line_rows import BOOKMAKER, LINE_COLUMNS, read_lines
from playfit.football.data.members import is_minor, league_of, with_divisions, with_one_name_each
from playfit.football.data.name_checks import check_names
from playfit.football.data.schedule import Schedule
from playfit.football.data.schedule_checks import check_seasons
from playfit.football.data.seasons import with_seasons
from playfit.football.data.stretches import check_stretches
from playfit.football.data.teams import SCORES, TEAMS, franchise, plain, team_names
from playfit.football.data.title_games import with_title_games
from playfit.football.data.weeks import with_weeks
from playfit.football.data.words import Words
from playfit.io.tables import Roles, Table, each_source, open_tables

ScheduleLike = Schedule | Sources
About = int | Sequence[int] | Literal["latest"] | None

# Ratings keep half to three quarters of themselves a year, so little is left after ten.
_SEASONS_REMEMBERED = 10


def read_schedule(
    source: ScheduleLike,
    *,
    lines: Sources = (),
    cancelled: Iterable[str] = (),
    league: str | League | None = None,
    columns: Roles | None = None,
    words: Words | None = None,
    sheet: str | None = None,
    about: About = None,
) -> Schedule:
    """Read games from paths, folders, shell patterns, or polars or pandas frames.

    Args:
        source: Rows of season, week, home team, away team and both scores, blank if unplayed.
            A `Schedule` is returned as it is, unless another argument changes it.
        lines: Betting lines, a row a game or a game and bookmaker. A game takes their median.
        cancelled: The ids of blank games that will never be played, such as `2022_17_BUF_CIN`.
        league: `nfl`, `college` or `general`, if not the one that the teams belong to.
        columns: For any role, such as `season`, the header or number of the column that has it,
            or `none` to leave that role's column unread.
        words: For any word or team in the tables, what it means, as in `{"Division": "REG"}`.
        sheet: The sheet to read in each workbook.
        about: The season or seasons that will be asked about, or `latest`. A fault in a later
            season, or in one more than ten years earlier, then leaves that season out with a note.
    """
    cancelled = [cancelled] if isinstance(cancelled, str) else list(cancelled)
    line_sources = each_source(lines)
    earlier = Schedule(pl.DataFrame())
    if isinstance(source, Schedule):
        if not (line_sources or cancelled or league or columns or words):
            return source
        earlier = source
        league = league or source.league
        source = source.to_frame()
    sources = each_source(source)
    tables = open_tables([*sources, *line_sources], COLUMNS, sheet=sheet, roles=columns)
    findings = Findings(tables, words)
    findings.notes += earlier.notes
    of_games, of_lines = _games_and_lines(findings.tables[: len(sources)])
    of_lines += findings.tables[len(sources) :]

    games = findings.from_each(of_games, read_games)
    findings.stop_if_empty(games)
    league = league_of(games, league)
    games = _in_order(games, league, findings)
    games = betting_lines.only_posted(games, league, findings)
    if of_lines:
        quotes = findings.from_each(of_lines, read_lines)
        quotes = betting_lines.only_posted(quotes, league, findings)
        games = betting_lines.with_lines(games, quotes, findings)
    games = with_title_games(_with_cancelled(games, cancelled), league)
    check_names(games, league, findings)
    check_seasons(games, league, findings)
    results.check_copied_scores(games, league, findings)
    check_stretches(games, league, findings)
    games = betting_lines.in_step_with_moneylines(games, findings)
    games = _without_faulty_seasons(games[KEPT], about, findings)
    return Schedule(games.rechunk(), findings.all_notes(), league, earlier.rankings)


def _games_and_lines(tables: list[Table]) -> tuple[list[Table], list[Table]]:
    """Tell the tables of games from those of lines, among those that came as games."""
    # Play-by-play repeats each game's scores and lines on every row.
    usable = [table for table in tables if "posteam" not in table.header]
    scored = [table for table in usable if any(map(table.has, RESULT_COLUMNS))]
    lines = [
        table
        for table in usable
        if any(map(table.has, LINE_COLUMNS)) and (table.has(BOOKMAKER) or table not in scored)
    ]
    others = [Path(table.name).name for table in tables if table not in scored + lines]
    if others and len(tables) > 1:
        names = listing((Path(table.name).name for table in scored), 6)
        example = argument("schedule", scored[-1].name if scored else "FILE")
        raise InputError(
            f"These files are not schedules or lines, by their headers: {listing(others, 3)}.\n"
            f"These look like schedules: {names or 'none'}.\n"
            f"Give only one league's schedules, as in {example}, or name the other files' columns, "
            f"as in {column_option('home_score')}."
        )
    # Lines that come with scores can stand for the games, where nothing else does.
    games = [table for table in tables if table not in lines] or scored
    if not games:
        found = f", only lines: {lines[0].name}" if lines else ""
        raise InputError(f"No games were given{found}. Give a file or a frame of games.")
    return games, lines


def _in_order(games: pl.DataFrame, league: League, findings: Findings) -> pl.DataFrame:
    """Each game once, in order of time, with its teams' names and its result settled.

    Besides a schedule's own columns, the steps hand these on to later ones:

        written_day      from `read_games`, for `with_kickoffs`
        listed_week      the table's own week, by which lines find their games
        marked_title     from `with_weeks`: the table calls it a conference's final
        title_saturday   from `with_weeks`: the day of that season's finals
        minor            neither team is of the top division
        unsettled        from `with_sound_scores`: the row had half a result
    """
    is_played = POINTS > 0
    result = pl.when(is_played).then(pl.struct(SCORES))
    games, _ = with_seasons(with_kickoffs(games, league), league, result, findings)
    games = with_one_name_each(games, league, findings)
    games = with_weeks(games.with_columns(listed_week="week"), league, is_played, findings)
    games = results.with_sound_scores(games, league, findings)
    findings.stop_if_empty(games)
    games = with_divisions(games, league, findings).with_columns(
        NEUTRAL.fill_null(GAME_TYPE == "SB"), minor=is_minor(league)
    )
    games = _with_ids(each_game_once(games, league, findings), league, findings)
    games = results.with_early_results_moved(games, league, findings)
    return games.sort("season", "week", "gameday", "game_id", nulls_last=True)


def _with_ids(games: pl.DataFrame, league: League, findings: Findings) -> pl.DataFrame:
    """Where the table gives no id, make one like nflverse's 2021_01_DAL_TB. A rematch adds _2.

    Where most of the NFL's ids end with the host, refuse one that ends with the visitor.
    """
    names = team_names(games) if league == NFL else []
    codes = {name: franchise(name) for name in names if len(name) > 3}
    home, away = (pl.col(name).replace(codes) for name in TEAMS)
    if league == NFL:
        ends_with_host = GAME_ID.str.ends_with(home)
        findings.refuse(
            games,
            GAME_ID.str.ends_with("_" + away) & ~NEUTRAL & (ends_with_host.mean().over(FILE) > 0.5),
            "$home_team is at home, but the game_id $game_id says that $away_team is. Correct the "
            "teams, or the id if the game was moved.",
        )
    if not games["game_id"].has_nulls():
        return games
    ids = pl.concat_str("season", WEEK.cast(str).str.zfill(2), away, home, separator="_")
    meeting = pl.int_range(1, pl.len() + 1).over(ids, order_by=("gameday", "gametime"))
    return games.with_columns(GAME_ID.fill_null(ids + pl.format("_{}", meeting).replace("_1", "")))


def _with_cancelled(games: pl.DataFrame, cancelled: list[str]) -> pl.DataFrame:
    for name in cancelled:
        blank = {plain(each): each for each in games.remove(PLAYED)["game_id"]}
        if plain(name) not in blank:
            raise InputError(
                f"Cannot cancel {name!r}: no unplayed game has that id. "
                f"The unplayed games are {listing(blank.values(), 6) or 'none'}."
            )
        games = games.with_columns(CANCELLED | GAME_ID.eq(blank[plain(name)]))
    return games


def _without_faulty_seasons(games: pl.DataFrame, about: About, findings: Findings) -> pl.DataFrame:
    """Stop for any problem that could change the answer. Cut the schedule short of the others."""
    faulty = set().union(*findings.problems.values())
    if about == "latest":  # It may have lost all its rows to its faults.
        about = max([games["season"][-1], *faulty])
    asked = [about] if isinstance(about, int) else list(about or ())
    findings.stop(range(min(asked) - _SEASONS_REMEMBERED, max(asked) + 1) if asked else None)
    for season in faulty:
        is_beyond = season >= SEASON if season < min(asked) else season <= SEASON
        games = games.remove(is_beyond)
    if faulty:
        findings.notes.append(
            f"Left out {listing(sorted(faulty))} and the seasons beyond, which cannot change this "
            f"answer, because of this: {next(iter(findings.problems))}"
        )
    return games
