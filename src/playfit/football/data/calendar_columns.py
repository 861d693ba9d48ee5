"""Reading the columns that say when a game was played and what kind of game it was."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations

import polars as pl

from playfit.football.data import words
from playfit.football.data.expressions import DAY, GAME_ID, NO_TEXT
from playfit.football.data.findings import Findings, column_option
from playfit.football.data.layouts import optional
from playfit.football.data.leagues import League
from playfit.football.data.weeks import MAX_WEEK
from playfit.io import cells
from playfit.io.tables import Column, Table

MAX_SEASON = 9_999

GAME_ID_COLUMN = optional("game_id", "text")
WEEK_COLUMN = optional("week", "text", "wk", "week number", "week no", "week num", "game week")
GAMEDAY_COLUMN = optional("gameday", "text", "date", "game_date", "start_date")
SEASON_COLUMN = Column("season", "season", aliases=("year", "season year", "yr"), optional=True)

CALENDAR = (
    GAME_ID_COLUMN,
    SEASON_COLUMN,
    WEEK_COLUMN,
    GAMEDAY_COLUMN,
    optional("game_type", "text"),
    optional("season_type", "text"),
    optional("round", "text", "playoff_round"),
    optional("stage", "text", "phase", "game_phase"),
    optional("playoff", "text", "playoffs", "postseason", "is_playoff"),
)
"""Which game a row is of. Most are text here, since `read_rows` takes many forms."""

WHEN = ("season", "week", "gameday", "game_type", "game_id")
"""What `read_rows` makes of the `CALENDAR` columns. Each is null where the table does not say."""

_TYPE_COLUMNS = {
    "round": words.ROUNDS,
    "game_type": words.GAME_TYPES,
    "season_type": words.GAME_TYPES,
    "stage": words.GAME_TYPES,
    "playoff": words.PLAYOFF_FLAGS,
    "week": words.ROUNDS,
}
# CollegeFootballData's `playoff` is an object, which JSON, Python and its client each write their
# own way, as in {'round': 'semifinal'} or round=<PlayoffRound.SEMIFINAL: 'semifinal'>.
_ROUND_IN_OBJECT = r"""\bround['"]?\s*[:=]\s*(?:<[\w.]+: )?['"](\w+)"""
_ZONED_STAMP = r"^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)[:\d.]*(Z|[+-]\d\d:?\d\d)$"
_CLOCK = r"(?i)(?:^|[T ])(\d\d?):(\d\d)[:\d.]*\s*([ap])?"


def calendar_of(table: Table, *stand_ins: Column) -> list[Column]:
    """The `CALENDAR` columns. The week is needed, unless a date or one of `stand_ins` tells it."""
    week = replace(WEEK_COLUMN, optional=any(map(table.has, (GAMEDAY_COLUMN, *stand_ins))))
    return [week if column is WEEK_COLUMN else column for column in CALENDAR]


def read_rows(
    table: Table, columns: Sequence[Column], findings: Findings, by_order: bool = False
) -> pl.DataFrame:
    """A table's `columns`, which include the `CALENDAR`. The preseason's rows are left out."""
    rows = findings.rows_of(table, columns, by_order)
    weeks = cells.parse(rows["week"], "week")
    days = cells.parse(rows["gameday"], "date")
    if days.count() < rows["gameday"].count():
        is_unread = days.is_null() & weeks.is_not_null() & DAY.is_not_null()
        findings.note(rows, is_unread, "went by the week, as the date '$gameday' cannot be read.")
    with_rounds = rows.with_columns(rows["week"].set(weeks.is_not_null(), None))
    rows = rows.with_columns(
        # pandas writes whole numbers as 401.0 where a column has blanks.
        GAME_ID.str.strip_suffix(".0"),
        written_day="gameday",
        week=weeks,
        gameday=days,
        game_type=_game_types(with_rounds, findings),
    )
    is_preseason = rows["game_type"] == "PRE"
    rows = findings.leave_out(rows, is_preseason, "row", "of the preseason or an all-star game")
    for name, most in (("season", MAX_SEASON), ("week", MAX_WEEK)):
        problem = f"the {name} is ${name}, but {name}s are numbered from 0 to {most}."
        rows = findings.refuse(rows, ~rows[name].is_between(0, most), problem)
    return rows


def _game_types(rows: pl.DataFrame, findings: Findings) -> pl.Expr:
    """The most exact kind of game that any column gives. `week` holds only the rounds' names."""
    if rows["playoff"].count():
        rows = rows.with_columns(playoff=_playoff_words(rows["playoff"]))
    said = {
        name: findings.meanings(rows, name, vocabulary)
        for name, vocabulary in _TYPE_COLUMNS.items()
        if rows[name].count()
    }
    # A false flag contradicts nothing, since a bowl is no playoff game. Nor does a round, since
    # some sources call title games and the lower divisions' playoffs regular.
    for one, other in permutations(said, 2):
        if one in {"game_type", "season_type", "stage"} and other not in {"round", "week"}:
            findings.refuse(
                rows,
                (said[one] == "REG") & ~said[other].is_in(["REG", "CON", "SPRING"]),
                f"{one} says that this is a regular game, but {other} says that it is not. Correct "
                f"one, or leave the wrong column out, as in {column_option(one, 'none')}.",
            )
    not_regular = [types.set(types == "REG", None) for types in said.values()]
    rounds = [types.set(types == "POST", None) for types in not_regular]
    return pl.coalesce(*rounds, *not_regular, *said.values(), NO_TEXT)


def _playoff_words(written: pl.Series) -> pl.Expr:
    """A `playoff` column's flags and objects as words. A blank is a regular game."""
    is_playoff = cells.parse(written, "flag")
    rounds = written.str.extract(_ROUND_IN_OBJECT)
    is_object = written.str.contains("[{=]")
    return (
        pl.when(is_playoff | rounds.is_not_null())
        .then(words.ROUNDS.read(rounds).fill_null("POST"))
        .when(is_playoff.is_null() & ~is_object)
        .then(written)
        .otherwise(pl.lit("REG"))
    )


def with_kickoffs(games: pl.DataFrame, league: League) -> pl.DataFrame:
    """Give `gametime` as 20:20. A moment that names its zone goes to the league's own time."""
    stamp = pl.col("written_day")
    if games["written_day"].str.contains(":", literal=True).any():
        # Midnight throughout stands for no time at all.
        zoned = pl.when(~stamp.str.contains("[T ]00:00").all(), bool(league.time_zone)).then(stamp)
        moment = zoned.str.replace(_ZONED_STAMP, "${1}T${2}${3}").str.to_datetime(
            "%Y-%m-%dT%H:%M%#z", strict=False, time_zone=league.time_zone or "UTC"
        )
        games = games.with_columns(moment=moment)
        local = pl.col("moment").dt
        games = games.with_columns(
            gameday=local.date().fill_null(DAY),
            gametime=pl.coalesce(local.to_string("%R"), "gametime", stamp),
        )
    return games.with_columns(cells.mapped(games["gametime"], _on_24_hours))


def _on_24_hours(clock: str) -> str | None:
    found = re.search(_CLOCK, clock)
    if found is None:
        return None
    hour = int(found[1])
    if found[3]:
        hour = hour % 12 + 12 * (found[3] in "pP")
    time = f"{hour:02}:{found[2]}"
    return None if time == "00:00" else time  # which feeds give until a time is set
