"""Team names: which spellings mean one team, among the NFL's franchises and colleges."""

import heapq
import itertools
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from difflib import SequenceMatcher
from functools import lru_cache

import polars as pl

from playfit.errors import InputError, listing

MAX_TEAMS = 1_000

NFL_DIVISIONS = {
    "AFC East": ("BUF", "MIA", "NE", "NYJ"),
    "AFC North": ("BAL", "CIN", "CLE", "PIT"),
    "AFC South": ("HOU", "IND", "JAX", "TEN"),
    "AFC West": ("DEN", "KC", "LAC", "LV"),
    "NFC East": ("DAL", "NYG", "PHI", "WAS"),
    "NFC North": ("CHI", "DET", "GB", "MIN"),
    "NFC South": ("ATL", "CAR", "NO", "TB"),
    "NFC West": ("ARI", "LA", "SEA", "SF"),
}
"""Each franchise under today's code, in today's divisions."""

FIRST_NFL_SEASON = 2002
"""The first with those divisions."""

NFL_TEAMS = tuple(team for division in NFL_DIVISIONS.values() for team in division)
"""In that order, so that team `t` is in division `t // 4` and conference `t // 16`."""

TEAMS = ("home_team", "away_team")
SCORES = ("home_score", "away_score")
PAIR = (pl.min_horizontal(TEAMS).alias("one"), pl.max_horizontal(TEAMS).alias("other"))
"""A game's teams, whichever is at home."""

# Each franchise's codes, homes and nicknames, today's first. Any home with any nickname is a full
# name. The codes are those of the league's feeds and Pro Football Reference.
_FRANCHISES = """\
ARI, ARZ, AZ, CRD, PHO | Arizona, Phoenix, St. Louis, Chicago         | Cardinals
ATL                    | Atlanta                                      | Falcons
BAL, BLT, RAV          | Baltimore                                    | Ravens
BUF                    | Buffalo                                      | Bills
CAR                    | Carolina                                     | Panthers
CHI                    | Chicago                                      | Bears
CIN                    | Cincinnati                                   | Bengals
CLE, CLV               | Cleveland                                    | Browns
DAL                    | Dallas                                       | Cowboys
DEN                    | Denver                                       | Broncos
DET                    | Detroit                                      | Lions
GB, GNB, GBP           | Green Bay                                    | Packers
HOU, HST, HTX          | Houston                                      | Texans
IND, CLT               | Indianapolis, Baltimore                      | Colts
JAX, JAC               | Jacksonville                                 | Jaguars
KC, KAN, KCC           | Kansas City, KC                              | Chiefs
LA, LAR, RAM, STL, SL  | Los Angeles, LA, L.A., St. Louis, St Louis   | Rams
LAC, SD, SDG, SDC      | Los Angeles, LA, L.A., San Diego             | Chargers
LV, LVR, OAK, RAI      | Las Vegas, Oakland, Los Angeles              | Raiders
MIA                    | Miami                                        | Dolphins
MIN                    | Minnesota                                    | Vikings
NE, NWE, NEP           | New England, Boston                          | Patriots
NO, NOR, NOS           | New Orleans                                  | Saints
NYG                    | New York, NY, N.Y.                           | Giants
NYJ                    | New York, NY, N.Y.                           | Jets
PHI                    | Philadelphia                                 | Eagles
PIT                    | Pittsburgh                                   | Steelers
SEA                    | Seattle                                      | Seahawks
SF, SFO                | San Francisco                                | 49ers, Niners
TB, TAM, TBB           | Tampa Bay                                    | Buccaneers, Bucs
TEN, OTI               | Tennessee, Houston                           | Titans, Oilers
WAS, WSH, WFT          | Washington | Commanders, Football Team, Redskins
"""


def _nfl_names() -> tuple[dict[str, str], dict[str, str]]:
    """Today's code for each code or full name, and for each name that a school may have too."""
    certain: dict[str, str] = {}
    short = {"OAKLAND": "LV", "SAN DIEGO": "LAC", "ST. LOUIS": "LA", "ST LOUIS": "LA"}
    for line in _FRANCHISES.upper().splitlines():
        codes, homes, nicknames = (cell.strip().split(", ") for cell in line.split("|"))
        full_names = map(" ".join, itertools.product(homes, nicknames))
        certain |= dict.fromkeys([*codes, *full_names], codes[0])
        short |= dict.fromkeys([homes[0], *nicknames], codes[0])
    del short["LOS ANGELES"], short["NEW YORK"]  # each has two teams
    return certain, short


_CODES_AND_FULL_NAMES, _SHORT_NAMES = _nfl_names()
_TODAYS_CODE = _SHORT_NAMES | _CODES_AND_FULL_NAMES

# Colleges that CollegeFootballData has renamed, or that Sports Reference names differently.
_COLLEGE_NAMES = (
    "App State = Appalachian State, Bowling Green = Bowling Green State, BYU = Brigham Young, "
    "Central Connecticut = Central Connecticut State, East Texas A&M = Texas A&M-Commerce, "
    "Florida Atlantic = FAU, Florida International = FIU, Grambling = Grambling State, "
    "Hawai'i = Hawaii, Houston Christian = Houston Baptist, LSU = Louisiana State, "
    "Louisiana = Louisiana-Lafayette, Massachusetts = UMass, McNeese = McNeese State, "
    "Miami = Miami (FL) = Miami FL = Miami Florida = Miami (Florida), "
    "Miami (OH) = Miami OH = Miami Ohio = Miami (Ohio) = Miami of Ohio, "
    "Middle Tennessee = Middle Tennessee State, "
    "NC State = North Carolina State, Nicholls = Nicholls State, Ole Miss = Mississippi, "
    "Pittsburgh = Pitt, Sam Houston = Sam Houston State, San José State = San Jose State, "
    "SE Louisiana = Southeastern Louisiana, SMU = Southern Methodist, "
    "Southern Miss = Southern Mississippi, TCU = Texas Christian, The Citadel = Citadel, "
    "UAB = Alabama-Birmingham, UAlbany = Albany, UC Davis = California-Davis, "
    "UCF = Central Florida, UConn = Connecticut, UL Monroe = Louisiana Monroe = Louisiana-Monroe, "
    "UNLV = Nevada-Las Vegas, USC = Southern California, UT Martin = Tennessee-Martin, "
    "Utah Tech = Dixie State, UTEP = Texas-El Paso, UTSA = UT San Antonio = Texas-San Antonio, "
    "VMI = Virginia Military Institute"
)


def synonyms(groups: str) -> dict[str, str]:
    """From a list such as "A = B = C, D", each name with the first of its group."""
    return {
        name: group.split(" = ")[0] for group in groups.split(", ") for name in group.split(" = ")
    }


_TODAYS_COLLEGE = synonyms(_COLLEGE_NAMES.upper())

MOST_FRANCHISES = 24
"""This many are the NFL, whatever stands beside them. Baseball shares 18 codes with it."""

_TYPOGRAPHY = str.maketrans("\u2018\u2019\u02bb\u2013", "'''-", "\u200b")  # as in Hawai'i


@lru_cache(8 * MAX_TEAMS)
def plain(name: str) -> str:
    """A name without the differences of case, spacing and encoding that people don't mean."""
    visible = unicodedata.normalize("NFKC", name).translate(_TYPOGRAPHY)
    spaced = " ".join(visible.upper().split()).rstrip(".")
    return spaced + "ATE" if spaced.endswith(" ST") else spaced  # as in Ohio St.


def franchise(name: str) -> str:
    """Today's code for an NFL team, and the plain name of any other."""
    return _TODAYS_CODE.get(plain(name), plain(name))


def is_nfl(names: Iterable[str]) -> bool:
    """Whether these are the NFL's teams, but for a stray name or two.

    Elsewhere, LA and STL may well be two teams, and Houston is not the Texans.
    """
    written = set(map(plain, names))
    known = written & _TODAYS_CODE.keys()
    if len({_TODAYS_CODE[name] for name in known}) >= MOST_FRANCHISES:
        return True
    certain = written & _CODES_AND_FULL_NAMES.keys()
    return 2 * len(certain) > len(written) and 4 * len(written - known) <= len(known)


def match_keys(names: Collection[str]) -> dict[str, str]:
    """For each name, a key that all spellings of its team share. Join on these."""
    known = _other_names(names)
    return {name: known.get(plain(name), plain(name)) for name in names}


def spellings(teams: Collection[str]) -> dict[str, str]:
    """Every plain name that stands for one of `teams`, with that team as `teams` spells it."""
    own = {plain(team): team for team in reversed(list(teams))}
    known = _other_names(own)
    by_key = {known.get(name): team for name, team in own.items()}
    return {name: by_key[key] for name, key in known.items() if key in by_key} | own


def _other_names(teams: Iterable[str]) -> dict[str, str]:
    """The plain names that a league of these teams may use, each with its team's key."""
    return _TODAYS_CODE if is_nfl(teams) else _TODAYS_COLLEGE


def find_team(name: str, teams: Collection[str]) -> str:
    """The team that a user means by `name`, as `teams` spells it."""
    team = match_team(name, teams)
    if team is None:
        raise InputError(f"There is no team {name!r}. {nearest_names(name, teams)}.")
    return team


def nearest_names(name: str, names: Collection[str]) -> str:
    """A sentence with the few names that are most like a name that was not found."""
    wanted = plain(name)

    def likeness(other: str) -> float:
        return (wanted in plain(other)) + SequenceMatcher(None, wanted, plain(other)).ratio()

    return f"The nearest names are {listing(heapq.nlargest(4, names, likeness))}"


def match_team(name: str, teams: Collection[str]) -> str | None:
    """As `find_team`, but None for a stranger."""
    return name if name in teams else spellings(teams).get(plain(str(name)))


def team_names(games: pl.DataFrame, columns: Sequence[str] = TEAMS) -> list[str]:
    """The names in these columns, once each, if they are few enough to be teams."""
    names = list(filter(None, pl.concat(games[columns].get_columns()).unique().to_list()))
    # A few times the limit is enough to tell, and spares work on each name of a column of ids.
    if len(names) > MAX_TEAMS and len(set(map(plain, names[: 4 * MAX_TEAMS]))) > MAX_TEAMS:
        raise InputError(
            f"The team columns hold more than the limit of {MAX_TEAMS:,} different names. "
            "Check that they name teams, not games or drives."
        )
    return names


def home_or_away(games: pl.DataFrame, column: str) -> pl.Series:
    """1 where the column names the home team, -1 where it names the away team, and else null."""
    keys = match_keys(team_names(games, (*TEAMS, column)))
    named, home, away = games.select(pl.col(column, *TEAMS).replace(keys))
    return ((named == home).cast(pl.Int64) - (named == away)).replace(0, None)
