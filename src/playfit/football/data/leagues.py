"""Leagues, each declared once: its overtime, its calendar, its divisions and its average game.

What is fitted for a league (drive tables, score tables, the forecaster's settings) lies in files
beside the code that uses it, under the league's name.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import lru_cache
from typing import TypeVar

import polars as pl

from playfit.errors import InputError, listing
from playfit.football.data.expressions import SEASON
from playfit.football.data.teams import is_nfl, plain, synonyms
from playfit.io.tables import name_key

Rule = TypeVar("Rule")

_FIRST_YEAR = 1869  # of football

NFL_ROUNDS = ("WC", "DIV", "CON", "SB")
"""The `game_type` of each playoff round."""

SHORT_COLLEGE_SEASON = 2020
"""The pandemic's season, which ran late and had no usual length."""


class Reply(Enum):
    """Which opening scores the other team may answer. After that, the next score wins."""

    NONE = "sudden death"
    FIELD_GOAL = "an opening field goal can be answered"
    ANY = "both teams get the ball"


@dataclass(frozen=True)
class TimedOvertime:
    """Overtime as the NFL plays it: a kickoff, and a period on the clock.

    Attributes:
        reply: Which opening scores can be answered. A defensive score never can.
        minutes: The length, after which the game is tied; None plays until someone wins.
    """

    reply: Reply
    minutes: int | None

    @property
    def allows_ties(self) -> bool:
        return self.minutes is not None

    @property
    def seconds(self) -> int:
        """The length of a period. A playoff game has as many as it takes."""
        return 60 * (self.minutes or 15)

    def __str__(self) -> str:
        length = "no ties" if self.minutes is None else f"{self.minutes} minutes"
        return f"{self.reply.value}, {length}"


@dataclass(frozen=True)
class AlternatingOvertime:
    """Overtime as colleges play it: rounds in which each team starts at the other's 25.

    Attributes:
        two_points_from: The round from which a touchdown's conversion must be a try for two.
        tries_only_from: The round from which each team has only a try for two, if there is one.
    """

    two_points_from: int
    tries_only_from: int | None

    allows_ties = False

    def __str__(self) -> str:
        tries = f", then two-point tries from round {self.tries_only_from}"
        return f"each team from the 25 in turn{tries if self.tries_only_from else ''}, no ties"


Overtime = TimedOvertime | AlternatingOvertime


@dataclass(frozen=True, eq=False, repr=False)
class League:
    """What is known of a league before any of its games are read.

    A mapping by season holds each rule under the first season that used it.

    Attributes:
        name: What users type, and what its fitted files are called.
        title: Its name in a sentence.
        regular_overtime: The regular season's overtime, by season.
        playoff_overtime: The postseason's.
        last_weeks: The regular season's last week, by season, where a calendar fixes it.
        divisions: The conferences of each division of play, the top division first.
        home_edge: The home team's advantage in points, for ratings that did not learn it.
        mean_total: The points in a game between average teams, likewise.
        rests_starters: Whether teams with nothing to play for ease off in the last regular week.
        bowl_wins: The wins that make a team eligible for a bowl, where there are bowls.
        modern_since: The season since which its calendar has been regular.
        time_zone: The zone in which its kickoffs are announced.
        most_points: The highest believable score.
        widest_spread: Likewise for a spread.
        total_lines: Likewise for the lowest and highest total line.
    """

    name: str
    title: str
    regular_overtime: Mapping[int, Overtime]
    playoff_overtime: Mapping[int, Overtime]
    home_edge: float
    mean_total: float
    last_weeks: Mapping[int, int] = field(default_factory=dict)
    divisions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    rests_starters: bool = True
    bowl_wins: int | None = None
    modern_since: int = 0
    time_zone: str | None = None
    # The defaults are college's. Since 1970 its records are 105 points and a spread of about 70.
    most_points: int = 110
    widest_spread: int = 80
    total_lines: tuple[int, int] = (20, 110)

    def __repr__(self) -> str:
        return f"<League: {self.name}>"

    def __reduce__(self) -> tuple[object, ...]:
        """There is one of each, so a copy or an unpickled one is that same league."""
        return league_named, (self.name,)

    def overtime(self, season: int | None = None, playoff: bool = False) -> Overtime:
        """A season's rules. Today's apply where it is not given, or is a count and not a year."""
        return in_force(self.playoff_overtime if playoff else self.regular_overtime, season)

    @property
    def all_overtimes(self) -> tuple[Overtime, ...]:
        """Every set of rules that it has used, once each."""
        rules = [*self.regular_overtime.values(), *self.playoff_overtime.values()]
        return tuple(dict.fromkeys(rules))

    def last_week(self, season: int | None = None) -> int | None:
        """The regular season's last week, or None if only a schedule can tell."""
        return in_force(self.last_weeks, season) if self.last_weeks else None

    @property
    def top_division(self) -> str | None:
        """The division that tables show unless asked for more, if the league has several."""
        return next(iter(self.divisions), None)

    def conference_named(self, name: str) -> str | None:
        """The standard name of a declared conference, given any of its names or abbreviations."""
        return (
            _CONFERENCES.get(name_key(name).removesuffix("conference")) if self.divisions else None
        )

    @lru_cache(1_000)  # noqa: B019 (a league lasts as long as the program)
    def division_of(self, conference: str | None, season: int | None = None) -> str | None:
        """The division that a conference plays in, or None for one that is not declared."""
        name = self.conference_named(conference or "")
        if name == "Western Athletic" and season is not None and season < _WAC_LEFT_FBS:
            return self.top_division
        return next((each for each, names in self.divisions.items() if name in names), None)


def in_force(rules: Mapping[int, Rule], season: int | None) -> Rule:
    if season is None or not is_year(season):
        return rules[max(rules)]
    return rules[max(first for first in rules if first <= season)]


def is_year(season: int) -> bool:
    """Small season numbers are counts, which say nothing of the calendar."""
    return season >= _FIRST_YEAR


def since(year: int) -> pl.Expr:
    """Whether a row's season is this year or later. A season that is a count is taken as recent."""
    return ~SEASON.is_between(_FIRST_YEAR, year - 1)


NFL = League(
    "nfl",
    "the NFL",
    regular_overtime={
        0: TimedOvertime(Reply.NONE, 15),
        2012: TimedOvertime(Reply.FIELD_GOAL, 15),
        2017: TimedOvertime(Reply.FIELD_GOAL, 10),
        2025: TimedOvertime(Reply.ANY, 10),
    },
    playoff_overtime={
        0: TimedOvertime(Reply.NONE, None),
        2010: TimedOvertime(Reply.FIELD_GOAL, None),
        2022: TimedOvertime(Reply.ANY, None),
    },
    home_edge=1.7,  # about the mean home margin of 2012-2021
    mean_total=45.5,  # 2009-2021
    last_weeks={0: 17, 2021: 18},
    modern_since=1988,  # after its last strike
    time_zone="America/New_York",
    most_points=99,  # the record is 73, and a simulated or video-game season can pass it
    widest_spread=32,  # the record is 28
    total_lines=(22, 72),  # real ones have run from 28 to 63.5
)

LAST_NFL_WEEK = 17 + since(2021).cast(pl.Int64)
"""`NFL.last_week` of each row's season."""

_COLLEGE_OVERTIME = {
    0: AlternatingOvertime(two_points_from=3, tries_only_from=None),
    2019: AlternatingOvertime(two_points_from=3, tries_only_from=5),
    2021: AlternatingOvertime(two_points_from=2, tries_only_from=3),
}
# As CollegeFootballData names them, and then their short and former names.
_FBS = (
    "ACC = Atlantic Coast, American Athletic = American = AAC, Big 12 = Big XII = B12, "
    "Big East, Big Ten = Big 10 = B1G = B10, Big West, Conference USA = CUSA, "
    "FBS Independents, Mid-American = MAC, "
    "Mountain West = MWC = MW, Pac-10, Pac-12 = PAC = P12, SEC = Southeastern, Sun Belt = SBC"
)
_FCS = (
    "Atlantic 10, Atlantic Sun = ASUN, AWC, Big Sky, Big South, Big South-OVC = OVC-Big South, "
    "CAA = Coastal Athletic, FCS Independents, Great West, Ivy = Ivy League, MEAC, "
    "MVFC = Missouri Valley, NEC, OVC = Ohio Valley, Patriot = Patriot League, Pioneer = PFL, "
    "Southern = SoCon, Southland, SWAC, UAC, Western Athletic = WAC"
)
# Conferences of Divisions II and III whose names no other league would use.
_LOWER = (
    "American Rivers, American Southwest, CCIW, CIAA, Centennial, Commonwealth Coast, ECFC, "
    "Empire 8, GLIAC, Great Midwest Athletic, Gulf South, Independent DII, Independent DIII, "
    "Landmark Conference, Liberty League, Lone Star, MSCAC, Mountain East, NACC, NESCAC, NEWMAC, "
    "Northeast 10, Northern Sun, Pennsylvania State Athletic, Presidents', SIAC, "
    "Southern Collegiate Athletic, USA South"
)
_CONFERENCES = {name_key(name): standard for name, standard in synonyms(f"{_FBS}, {_FCS}").items()}
_WAC_LEFT_FBS = 2013

COLLEGE = League(
    "college",
    "college football",
    regular_overtime=_COLLEGE_OVERTIME,
    playoff_overtime=_COLLEGE_OVERTIME,
    home_edge=2.5,  # FBS against FBS in 2015-2021, like the total
    mean_total=56.5,
    divisions={
        "FBS": tuple(dict.fromkeys(synonyms(_FBS).values())),
        "FCS": tuple(dict.fromkeys(synonyms(_FCS).values())),
    },
    modern_since=1970,
    time_zone="America/New_York",
    rests_starters=False,
    bowl_wins=6,
)

GENERAL = League(
    "general",
    "a general league",
    NFL.regular_overtime,
    NFL.playoff_overtime,
    NFL.home_edge,
    NFL.mean_total,
)
"""Any other league. It plays by the NFL's rules, and nothing is assumed of its calendar."""

LEAGUES = {league.name: league for league in (NFL, COLLEGE, GENERAL)}

# Colleges from every FBS conference, leaving out those named only for a state or a city.
_COLLEGES = (
    "Air Force, Appalachian State, Arizona State, Arkansas State, Army, Auburn, Ball State, "
    "Baylor, Boise State, Boston College, Bowling Green, BYU, Central Michigan, Clemson, "
    "Coastal Carolina, Colorado State, Duke, East Carolina, Eastern Michigan, Florida Atlantic, "
    "Florida State, Fresno State, Georgia Southern, Georgia State, Georgia Tech, Iowa State, "
    "Kansas State, Kent State, Louisiana Tech, LSU, Michigan State, Middle Tennessee, "
    "Mississippi State, Navy, NC State, North Texas, Northern Illinois, Northwestern, Notre Dame, "
    "Ohio State, Oklahoma State, Old Dominion, Ole Miss, Oregon State, Penn State, Purdue, Rice, "
    "Rutgers, San Diego State, SMU, South Alabama, Stanford, Syracuse, TCU, Temple, Texas A&M, "
    "Texas Tech, Tulane, UAB, UCF, UCLA, UNLV, USC, Utah State, UTEP, Vanderbilt, Virginia Tech, "
    "Wake Forest, Washington State, Western Kentucky, Western Michigan"
)


def league_named(name: "str | League") -> League:
    """The league called `name`, in any case. A `League` is returned as it is."""
    if isinstance(name, League):
        return name
    league = LEAGUES.get(str(name).strip().lower())
    if league is None:
        raise InputError(f"There is no league {name!r}. The leagues are {listing(LEAGUES)}.")
    return league


def recognise_league(teams: Collection[str], conferences: Collection[str] = ()) -> League:
    """The league that these teams, in these conferences, play in; `GENERAL` if they don't tell.

    Any league may have a "Southern" conference or a "Notre Dame", so one such name is not enough.
    """
    if is_nfl(teams):
        return NFL
    declared = {
        name for name in conferences if COLLEGE.division_of(name) or name in _LOWER.split(", ")
    }
    telling = declared - {"Southern", "Patriot", "Pioneer"}
    by_conference = len(declared) >= 4 or 2 * len(telling) > len(conferences)
    colleges = len(set(map(plain, teams)).intersection(_COLLEGES.upper().split(", ")))
    by_team = colleges >= 10 or (colleges >= 2 and 4 * colleges >= len(teams))
    return COLLEGE if by_conference or by_team else GENERAL
