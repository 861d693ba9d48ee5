"""Reading the College Football Playoff committee's rankings."""

from dataclasses import replace

import polars as pl

from playfit.errors import InputError
from playfit.football.data.calendar_columns import SEASON_COLUMN
from playfit.football.data.findings import Findings
from playfit.football.data.layouts import Sources, optional
from playfit.football.data.words import GAME_TYPES, POLLS
from playfit.io.tables import Column, Table, open_tables

_COLUMNS = (
    Column("rank", "text", aliases=("rk", "ranking", "cfp rank"), blanks=True),
    Column("team", "text", aliases=("school",), blanks=True),
    replace(SEASON_COLUMN, blanks=True),
    optional("week", "week", "wk"),
    optional("final", "flag", "is_final"),
    optional("poll", "text"),
    optional("season_type", "text"),
)
_RANK = r"^[#Tt-]*([1-9]\d{0,3})(?:\.0?|[Tt]|st|nd|rd|th)?$"  # as in 7, #7, T-7 and 7th
_LAST_WEEK = 17  # after the latest that title games have been played


def read_rankings(source: Sources) -> pl.DataFrame:
    """The committee's lists: `season`, `week`, `rank`, `team`, and whether the list is `final`.

    Only `rank` and `team` are needed, in that order if there is no header. The rest may be null.
    If a `poll` column names several polls, as CollegeFootballData's does, the others are left out.
    """
    findings = Findings(open_tables(source, _COLUMNS))

    rows = findings.from_each(findings.tables, _read_list).drop_nulls(["rank", "team"])
    rows = rows.filter(rows["poll"].is_null() | POLLS.read(rows["poll"]).is_not_null())
    if rows.is_empty():
        raise InputError("The rankings hold no list of the playoff committee's. Give one.")
    # CollegeFootballData calls the postseason week 1, but its list follows all the others.
    is_last = GAME_TYPES.read(rows["season_type"]).eq_missing("POST")
    rows = rows.with_columns(
        written="rank",
        rank=pl.col("rank").str.extract(_RANK).cast(pl.Int64),
        week=rows["week"].set(is_last, _LAST_WEEK),
    ).unique(["season", "week", "rank", "team"], maintain_order=True)
    when = pl.col("season", "week")
    is_twice = ~pl.struct("season", "week", "team").is_first_distinct()
    is_undated = pl.any_horizontal(when.is_null() & when.is_not_null().any())
    is_unread = pl.col("rank").is_null()
    findings.refuse(rows, is_unread, "the rank is '$written', but ranks are numbered from 1.")
    findings.refuse(rows, is_undated, "the season or the week is blank. Fill it in.")
    findings.refuse(rows, is_twice, "$team has two ranks. Give each list its season and week.")
    findings.stop()
    return rows.select("season", "week", "rank", "team", "final").sort("season", "week", "rank")


def _read_list(table: Table, findings: Findings) -> pl.DataFrame:
    try:
        return findings.rows_of(table, _COLUMNS, by_order=True)
    except InputError as error:
        # Rankings have no option to name their columns with.
        problem = str(error).partition(" Say which")[0]
        raise InputError(f"{problem} Write the rankings as lines of rank,team.") from error
