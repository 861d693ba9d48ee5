"""The headers that we know: each column's role, and the sites that name the roles their own way.

To read another site's games, lines or drives, add a `Layout` to `LAYOUTS`.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

from playfit.io.cells import Kind
from playfit.io.tables import Column, Source, Table, name_key

Sources = Source | Iterable[Source]


@dataclass(frozen=True)
class Layout:
    """How a site heads its columns.

    Attributes:
        site: Where such files come from.
        told_by: Headers that a table must have, all of them, to be read this way.
        headers: For each role, the site's header.
        beside: For headers that are blank or used twice: the role, the header that it stands
            near, how many places on from that, and a pattern for its own `name_key`.
    """

    site: str
    told_by: tuple[str, ...]
    headers: Mapping[str, str]
    beside: Sequence[tuple[str, str, int, str]] = ()


# What spreadsheets, pandas, polars and R make of a blank header, and of a second `Pts`.
_BLANK = r"(unnamed|column|duplicated|x|v)?\d*"
_POINTS = r"pts(duplicated)?\d*"

LAYOUTS = (
    Layout(
        "Pro Football Reference",
        told_by=("Winner/tie", "Loser/tie"),
        headers={"winner": "Winner/tie", "loser": "Loser/tie", "status": "type"},
        beside=[
            ("winner_venue", "Loser/tie", -1, _BLANK),
            ("status", "Loser/tie", 1, _BLANK + "|date"),
            ("winner_score", "Loser/tie", 2, _POINTS),
            ("loser_score", "Loser/tie", 3, _POINTS),
        ],
    ),
    Layout(
        "Pro Football Reference, before a season",
        told_by=("VisTm", "HomeTm"),
        headers={"away_team": "VisTm", "home_team": "HomeTm"},
        beside=[("away_score", "VisTm", 1, _POINTS), ("home_score", "HomeTm", 1, _POINTS)],
    ),
    Layout(
        "Sports Reference, for colleges",
        told_by=("Winner", "Loser"),
        headers={},
        beside=[
            ("winner_score", "Winner", 1, _POINTS),
            ("winner_venue", "Loser", -1, _BLANK),
            ("loser_score", "Loser", 1, _POINTS),
        ],
    ),
    Layout(
        "spreadspoke",
        told_by=("team_home", "team_away"),
        headers={
            "gameday": "schedule_date",
            "season": "schedule_season",
            "week": "schedule_week",
            "playoff": "schedule_playoff",
            "favorite": "team_favorite_id",
            "favorite_spread": "spread_favorite",
            "wind": "weather_wind_mph",
            "weather": "weather_detail",
        },
    ),
    Layout(
        "FiveThirtyEight",
        told_by=("team1", "team2", "neutral"),
        headers={
            "home_team": "team1",
            "away_team": "team2",
            "home_score": "score1",
            "away_score": "score2",
            "home_qb_name": "qb1",
            "away_qb_name": "qb2",
        },
    ),
    Layout(
        "nflscrapR",
        told_by=("state_of_game",),
        headers={"game_type": "type", "status": "state_of_game"},
    ),
    Layout("CollegeFootballData's games", ("id", "season_type", "home_team"), {"game_id": "id"}),
    *(
        Layout(
            "CollegeFootballData's lines",
            (sign,),
            {"game_id": "id", "home_spread": "spread", "home_spread_open": "spread_open"},
        )
        for sign in ("formatted_spread", "provider", "line_provider")
    ),
    Layout(
        "CollegeFootballData's drives",
        told_by=("drive_result",),
        headers={
            "clock": "start_time",
            "clock_minutes": "start_time.minutes",
            "clock_seconds": "start_time.seconds",
        },
    ),
    Layout("a newspaper's list of lines", ("favorite", "spread"), {"favorite_spread": "spread"}),
)


def with_layouts(table: Table) -> Table:
    """The table, able to find each role under the header that its site gave it."""
    positions = {name_key(header): at for at, header in enumerate(table.header)}
    site_roles: dict[str, int | None] = {}
    for layout in LAYOUTS:
        if not all(name_key(header) in positions for header in layout.told_by):
            continue
        for role, header in layout.headers.items():
            site_roles[role] = positions.get(name_key(header))
        for role, neighbour, places, pattern in layout.beside:
            at = positions[name_key(neighbour)] + places
            is_free = 0 <= at < len(table.header) and role not in table.header
            if is_free and re.fullmatch(pattern, name_key(table.header[at])):
                table = table.renamed({at: role})
    return replace(table, fallbacks=site_roles)


def optional(name: str, kind: Kind, *aliases: str) -> Column:
    """A column that may be missing, or have blanks."""
    return Column(name, kind, aliases=aliases, optional=True, blanks=True)


def detail(name: str, kind: Kind, *aliases: str) -> Column:
    """An `optional` column that we can do without, so that nothing in it stops the reading."""
    return Column(name, kind, aliases=aliases, optional=True, blanks=True, lenient=True)


HOME_TEAM = Column("home_team", "text", aliases=("home", "team_home"))
AWAY_TEAM = Column(
    "away_team", "text", aliases=("away", "visitor", "visiting_team", "team_away", "road")
)


def phrases(*parts: str) -> tuple[str, ...]:
    """Every header that takes one word from each of these lists, which have commas between."""
    return tuple(map("".join, product(*(part.split(",") for part in parts))))


_TEAM = ", team, team name, name"
OFFENSE = Column(
    "offense",
    "text",
    aliases=(*phrases("offense, offence, off, offensive", _TEAM), "posteam", "team"),
)
DEFENSE = Column(
    "defense",
    "text",
    aliases=(*phrases("defense, defence, def, defensive, def pos", _TEAM), "opponent", "opp"),
)
CONFERENCES = (optional("offense_conference", "text"), optional("defense_conference", "text"))
