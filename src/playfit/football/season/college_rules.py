"""College football's postseason rules, declared season by season.

A new playoff format is a new entry in `FORMATS`, and a change to a conference's title game is one
in `TITLE_GAMES`. Both hold each rule under the first season that used it. Conferences and teams
have CollegeFootballData's names.
"""

from dataclasses import dataclass

from playfit.football.data.leagues import is_year
from playfit.football.seeding.bracket import Bracket

POWER_CONFERENCES = ("ACC", "Big 12", "Big Ten", "SEC")
OTHER_CONFERENCES = (
    "American Athletic",
    "Conference USA",
    "Mid-American",
    "Mountain West",
    "Pac-12",
    "Sun Belt",
)


@dataclass(frozen=True)
class AutomaticBids:
    """Playoff places that are kept for the best-ranked teams of some kind.

    Attributes:
        places: How many there are.
        among: The conferences, or single teams, that they are kept for.
        champions_only: Whether a team must have won its conference.
        lowest_rank: The worst rank that will do, if there is a limit.
    """

    places: int
    among: tuple[str, ...] = POWER_CONFERENCES + OTHER_CONFERENCES
    champions_only: bool = True
    lowest_rank: int | None = None


@dataclass(frozen=True)
class PlayoffFormat:
    """How the College Football Playoff is filled. Places left after the `bids` go by rank.

    Attributes:
        bracket: How it is played.
        bids: The places that are kept for certain teams.
        champions_get_byes: Whether the top seeds go to champions. Otherwise, all go by rank.
    """

    bracket: Bracket
    bids: tuple[AutomaticBids, ...] = ()
    champions_get_byes: bool = False


_FOUR_TEAMS = Bracket(4, 0, {"semifinal": "semifinal", "championship": "final"}, hosted_rounds=0)
_TWELVE_TEAMS = Bracket(
    12,
    4,
    {"first_round": "playoffs", "quarterfinal": "quarterfinal", **_FOUR_TEAMS.rounds},
    hosted_rounds=1,
)

FORMATS = {
    2014: PlayoffFormat(_FOUR_TEAMS),
    2024: PlayoffFormat(_TWELVE_TEAMS, (AutomaticBids(5),), champions_get_byes=True),
    2025: PlayoffFormat(_TWELVE_TEAMS, (AutomaticBids(5),)),
    2026: PlayoffFormat(
        _TWELVE_TEAMS,
        (
            AutomaticBids(4, POWER_CONFERENCES),
            AutomaticBids(1, OTHER_CONFERENCES, champions_only=False),
            AutomaticBids(1, ("Notre Dame",), champions_only=False, lowest_rank=12),
        ),
    ),
}


def is_playoff_era(season: int) -> bool:
    """Whether these rules cover a season. One that is a count, and not a year, takes today's."""
    return season >= min(FORMATS) or not is_year(season)


NO_TITLE_GAME = None
TOP_TWO = ""

_ATLANTIC = "Boston College, Clemson, Florida State, Louisville, NC State, Syracuse, Wake Forest"
_MOUNTAIN = "Air Force, Boise State, Colorado State, New Mexico, Utah State, Wyoming"

TITLE_GAMES: dict[str, dict[int, str | None]] = {
    "ACC": {2014: _ATLANTIC, 2020: TOP_TWO, 2021: _ATLANTIC, 2023: TOP_TWO},
    "American Athletic": {
        2014: NO_TITLE_GAME,
        2015: "Houston, Memphis, Navy, SMU, Tulane, Tulsa",
        2020: TOP_TWO,
    },
    "Big 12": {2014: NO_TITLE_GAME, 2017: TOP_TWO},
    "Big Ten": {
        2014: "Indiana, Maryland, Michigan, Michigan State, Ohio State, Penn State, Rutgers",
        2024: TOP_TWO,
    },
    "Conference USA": {
        2014: "Louisiana Tech, North Texas, Rice, Southern Miss, UTEP, UTSA",
        2017: "Louisiana Tech, North Texas, Rice, Southern Miss, UAB, UTEP, UTSA",
        2022: TOP_TWO,
    },
    "Mid-American": {
        2014: "Akron, Bowling Green, Buffalo, Kent State, Massachusetts, Miami (OH), Ohio",
        2024: TOP_TWO,
    },
    "Mountain West": {2014: _MOUNTAIN, 2020: TOP_TWO, 2021: _MOUNTAIN, 2023: TOP_TWO},
    "Pac-12": {2014: "Arizona, Arizona State, Colorado, UCLA, USC, Utah", 2022: TOP_TWO},
    "SEC": {
        2014: "Florida, Georgia, Kentucky, Missouri, South Carolina, Tennessee, Vanderbilt",
        2024: TOP_TWO,
    },
    "Sun Belt": {
        2014: NO_TITLE_GAME,
        2018: "App State, Coastal Carolina, Georgia Southern, Georgia State, Troy",
        2022: (
            "App State, Coastal Carolina, Georgia Southern, Georgia State, James Madison, "
            "Marshall, Old Dominion"
        ),
    },
}
"""Who meets in each conference's title game. A list of teams is one of its two divisions, whose
winner meets the winner of the rest."""

FEWEST_MEMBERS = 8
"""A smaller conference has no champion, as the Pac-12 had none with two teams in 2024 and 2025."""

HOSTED_TITLE_GAMES = {
    "American Athletic": 2015,
    "Conference USA": 2014,
    "Mountain West": 2014,
    "Pac-12": 2026,
    "Sun Belt": 2018,
}
"""The season from which the better record hosts. Other title games are at neutral sites."""

MOVING_UP = {
    2014: "App State, Georgia Southern, Old Dominion",
    2015: "Charlotte",
    2017: "Coastal Carolina",
    2018: "Liberty",
    2022: "James Madison",
    2023: "Jacksonville State, James Madison, Sam Houston",
    2024: "Kennesaw State",
    2025: "Delaware, Missouri State",
}
"""The teams barred from the postseason while they moved up from the FCS. The NCAA ended that rule
in June 2026, so no later season has any."""
