"""Reading play-by-play, nflverse's or nflscrapR's, full or trimmed, into drives."""

from dataclasses import replace

import numpy as np
import polars as pl

from playfit.errors import InputError
from playfit.football.data.calendar_columns import (
    CALENDAR,
    GAME_ID_COLUMN,
    GAMEDAY_COLUMN,
    SEASON_COLUMN,
    WEEK_COLUMN,
    WHEN,
    calendar_of,
    read_rows,
)
from playfit.football.data.expressions import GAME_ID, HOME
from playfit.football.data.field_position import yards_gained
from playfit.football.data.findings import FILE, Findings
from playfit.football.data.layouts import CONFERENCES, optional
from playfit.football.data.repeats import each_row_once, with_games, without_repeated_games
from playfit.football.data.seasons import SEASON_IN_ID
from playfit.io.tables import ROW, Column, Table

_EPA = Column("epa", blanks=True)
_OFFENSE = Column("posteam", "text", blanks=True)
_DEFENSE = Column("defteam", "text", blanks=True)
_PLAY_ID = optional("play_id", "number")
_TEAMS = (Column("home_team", "text"), Column("away_team", "text"))
_DETAILS = ("fixed_drive", "interception", "touchdown", "yardline_100", "game_seconds_remaining")
_OWN = (
    _EPA,
    _OFFENSE,
    _PLAY_ID,
    Column("down", blanks=True),
    optional("play_type", "text"),
    optional("passer_player_name", "text", "passer"),
    optional("passer_player_id", "text", "passer_id"),
    *(optional(name, "number") for name in _DETAILS),
    *CONFERENCES,
)
COLUMNS = (*_OWN, _DEFENSE, *CALENDAR)

_OF_GAMES = [column.name for column in (*CALENDAR, *CONFERENCES)]

_WEEK_IN_ID = r"^\d{4}_(\d\d)_"
_MOST_BLANK = 20  # of a game's 150 plays; real games have one or two at most
_HALF_TIME = 1800
_KICKS = ("kickoff", "punt", "field_goal")

_CLOCK = pl.col("game_seconds_remaining")
_GAME = pl.col("game")


def matches(table: Table) -> bool:
    """Whether the table has a row for each play."""
    return table.has(_OFFENSE) and (table.has(_EPA) or table.has(_PLAY_ID))


def read(table: Table, findings: Findings) -> pl.DataFrame:
    """One row a drive. Its change is the sum of `epa` over its plays that have a down."""
    rows = _each_play_once(table, findings)
    # Drives' ends are counted before the rows without a down go, since a kickoff has none.
    is_kick = pl.any_horizontal(pl.col("play_type") == kind for kind in _KICKS)
    ends = (is_kick | (pl.col("interception") == 1) | (pl.col("touchdown") == 1)).fill_null(False)
    plays = rows.with_row_index().with_columns(ends=ends, ended=ends.shift().cum_sum())
    plays = _checked(table, plays.drop(_OF_GAMES).drop_nulls("down"), findings)
    marks = pl.col("game", "ended", "fixed_drive", "has_ball")
    starts = pl.any_horizontal(marks.ne_missing(marks.shift()))
    if not (rows["play_type"] == "kickoff").any():
        starts |= ((_CLOCK.shift() > _HALF_TIME) & (_CLOCK <= _HALF_TIME)).fill_null(False)

    # A drive takes some columns from its first play and some from its last.
    openers = plays.select(starts.arg_true()).to_series().to_numpy()
    first = rows[plays["index"][openers]]
    last = plays["ends", "touchdown", "epa", "yardline_100"][np.r_[openers[1:], len(plays)] - 1]
    rewinds = plays.select(((_CLOCK.diff() > 0) & (_GAME.diff() == 0)).sum()).item()
    if len(plays) > 100 and (rewinds > len(plays) / 10 or len(first) > len(plays) / 2.5):
        raise InputError(
            f"{table.name}: the rows are not whole drives in the order played. Give each game's "
            "plays as nflverse lists them, neither sorted nor sampled."
        )
    half = 2 * _GAME + (_CLOCK <= _HALF_TIME).fill_null(False)
    out_of_time = ~last["ends"] & half.ne_missing(half.shift(-1))
    scored = (last["touchdown"] == 1) & (last["epa"] > 0)
    start = pl.col("yardline_100")
    drives = first.select(
        *WHEN,
        FILE,
        ROW,
        "game",
        "^(offense|defense).*$",
        change=np.add.reduceat(plays["epa"].fill_null(0).to_numpy(), openers),
        start=start,
        yards=yards_gained(start, pl.lit(last["yardline_100"]), pl.lit(scored), out_of_time),
    )
    return drives.join(_starters(plays), ["game", "offense"], "left", maintain_order="left")


def _each_play_once(table: Table, findings: Findings) -> pl.DataFrame:
    """The table's rows, with each game's together in their own order."""
    lacks_defense = table.has(*_TEAMS) and not table.has(_DEFENSE)
    opponents = _TEAMS if lacks_defense else [_DEFENSE]
    calendar = calendar_of(table, GAME_ID_COLUMN)
    # With both a season and a week, a date on every play would only take time to read.
    if table.has(SEASON_COLUMN, WEEK_COLUMN):
        calendar[calendar.index(GAMEDAY_COLUMN)] = replace(GAMEDAY_COLUMN, aliases=())
    rows = read_rows(table, [*_OWN, *opponents, *calendar], findings)
    if lacks_defense:
        at_home = pl.col("posteam") == HOME
        rows = rows.with_columns(defteam=pl.when(at_home).then("away_team").otherwise("home_team"))
    for name, form in (("season", SEASON_IN_ID), ("week", _WEEK_IN_ID)):
        if not rows[name].count():
            rows = rows.with_columns(GAME_ID.str.extract(form).cast(pl.Int64).alias(name))
    rows = with_games(rows.rename({"posteam": "offense", "defteam": "defense"}))
    if not rows["game"].is_sorted():
        rows = rows.sort("game", maintain_order=True)
    # An id alone is not enough: a feed may give two plays the same one.
    moment = ["game_seconds_remaining", "down", "yardline_100"]
    if rows["play_id"].has_nulls():
        return without_repeated_games(rows, [*moment, "epa"], findings)
    return each_row_once(rows, ["play_id", *moment], ["epa", "has_ball"], findings)


def _checked(table: Table, plays: pl.DataFrame, findings: Findings) -> pl.DataFrame:
    """Say what the plays lack, and leave out a game that lacks much."""
    if not plays["epa"].count():
        raise InputError(f"{table.name} has no plays with both a down and epa.")
    has_no_team = plays["offense"].is_null() | plays["defense"].is_null()
    is_blank = has_no_team | plays["epa"].is_null()
    if is_blank.any():
        blanks = plays.with_columns(blank=is_blank).select(pl.sum("blank").over("game"))["blank"]
        lack = "with no team, or in games that lack many plays' epa"
        plays = findings.leave_out(
            plays, has_no_team | (blanks > _MOST_BLANK), "play", lack, len(plays) / 10
        )
        findings.stop_if_empty(plays)
    findings.tidied(plays["epa"].null_count(), "play", "with a blank epa counted as 0")
    kinds = plays["play_type"]
    if kinds.count() > 1000 and not (kinds == "punt").any():
        table.notes.append(f"{table.name} has no punts, so drives' changes leave out kicks.")
    return plays


def _starters(plays: pl.DataFrame) -> pl.DataFrame:
    """Each offense's starting quarterback: its first passer, unless the next two are another's.

    The first pass may be a trick play.
    """
    passer = pl.coalesce("quarterback_id", "quarterback")
    passes = plays.select(
        "game", "offense", quarterback="passer_player_name", quarterback_id="passer_player_id"
    ).filter(passer.is_not_null())
    is_trick = (passer.slice(1, 1).first() == passer.slice(2, 1).first()).fill_null(False)
    return passes.group_by("game", "offense").agg(pl.all().get(is_trick.cast(pl.UInt32)))
