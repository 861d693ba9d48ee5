"""Reading one table's betting lines, in any of their forms, with one sign for the spread."""

import re
from dataclasses import replace

import polars as pl

from playfit.errors import InputError, listing
from playfit.football.data.calendar_columns import CALENDAR, read_rows
from playfit.football.data.expressions import SPREAD
from playfit.football.data.findings import Findings, column_option
from playfit.football.data.layouts import AWAY_TEAM, HOME_TEAM, detail, optional
from playfit.football.data.teams import home_or_away
from playfit.io.tables import Column, Table, name_key


def _line(name: str, *aliases: str, even: float = 0) -> Column:
    """A column of lines, in which a word may stand for an `even` bet, or for none on offer."""
    words = ("pk", "pick", "pickem", "pick'em", "pick 'em", "even", "ev")
    meanings = tuple((word, even) for word in words)
    return replace(detail(name, "number", *aliases), words=meanings, remarks="off|nl", signed=True)


_SPREADS = (
    _line("spread_line"),
    _line("home_spread", "spread_home", "home_line", "home_team_spread", "home_line_close"),
    _line("away_spread", "spread_away", "away_line", "away_team_spread"),
    _line("favorite_spread", "favourite_spread"),
)
_TOTAL = _line("total_line", "over_under", "over_under_line", "ou", "total_score_close")
_MONEYLINES = (
    _line("home_moneyline", "home_ml", even=100),
    _line("away_moneyline", "away_ml", even=100),
)
LINE_COLUMNS = (
    *_SPREADS,
    optional("favorite", "text", "favourite", "favorite_team"),
    _TOTAL,
    *_MONEYLINES,
    detail("formatted_spread", "text"),
    detail("opening_spread", "number"),
    detail("home_spread_open", "number", "home_line_open"),
)

BOOKMAKER = optional("bookmaker", "text", "provider", "line_provider", "book", "sportsbook")
_COLUMNS = (
    *CALENDAR,
    replace(HOME_TEAM, optional=True),
    replace(AWAY_TEAM, optional=True),
    BOOKMAKER,
    # A schedule can do without a spread that cannot be read, but a table of lines cannot.
    *(replace(column, lenient=False) if column in _SPREADS else column for column in LINE_COLUMNS),
)

# Headers that are only pointed out to the user, and never read without the user's word.
_LIKE_A_LINE = (
    (_SPREADS, r".*(spread|handicap).*|(vegas|closing|close|betting|market|game|point)?line"),
    ((_TOTAL,), r".*overunder.*|(vegas|closing|market)total|totalclose"),
    (_MONEYLINES, r".*moneyline.*"),
)


def read_lines(table: Table, findings: Findings) -> pl.DataFrame:
    """A table of lines, which has a row for each game, or for each game and bookmaker."""
    unread = unread_lines(table)
    if "spread_line" in unread:
        raise InputError(unread["spread_line"])
    table.notes.extend(unread.values())
    if not any(map(table.has, LINE_COLUMNS)):
        raise InputError(
            f"{table.name} has no lines. Its columns are {listing(table.columns, 30)}. Name them, "
            f"as in {column_option('home_spread')}."
        )
    rows = standard_lines(read_rows(table, _COLUMNS, findings), findings)

    # This column names the favourite and its points, as in "Ohio State -3".
    favorite, points = rows["formatted_spread"].str.split_exact(" -", 1).struct.unnest()
    sign = pl.when(home_team=favorite).then(1).when(away_team=favorite).then(-1)
    return findings.refuse(
        rows,
        sign * points.cast(pl.Float64, strict=False) != SPREAD,
        "the spread goes against '$formatted_spread'. Correct one, or if that column is wrong, "
        f"give {column_option('formatted_spread', 'none')}.",
    )


def standard_lines(rows: pl.DataFrame, findings: Findings) -> pl.DataFrame:
    """One table's rows, with spreads that are positive for a home favourite."""
    points = rows["favorite_spread"].abs()
    if points.count():
        sign = home_or_away(rows, "favorite").set(points == 0, 1)
        findings.refuse(
            rows,
            points.is_not_null() & sign.is_null(),
            "the favourite '$favorite' is neither $home_team nor $away_team. Correct it, or name "
            f"its column, as in {column_option('favorite')}.",
        )
        points *= sign
    # Subtracting from 0, unlike negating, never gives -0.
    return rows.with_columns(
        pl.coalesce("spread_line", 0 - pl.col("home_spread"), "away_spread", points),
        pl.coalesce("opening_spread", 0 - pl.col("home_spread_open")),
    )


def unread_lines(table: Table) -> dict[str, str]:
    """For each kind of line that only an unknown header seems to hold, what to tell the user."""
    notes = {}
    for roles, pattern in _LIKE_A_LINE:
        alike = [name for name in table.header if re.fullmatch(pattern, name_key(name))]
        if alike and not any(map(table.has, roles)):
            how, *others = (column_option(role.name, alike[0]) for role in roles)
            if roles == _SPREADS:
                how += f" if it is positive for a home favourite, or {others[0]} if negative"
            notes[roles[0].name] = f"{table.name}: did not read {alike[0]!r}. Give {how}."
    return notes
