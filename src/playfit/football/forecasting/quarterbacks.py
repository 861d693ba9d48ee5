"""Who is who among quarterbacks, whom schedules misspell, shorten and give each other's ids."""

import difflib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from operator import attrgetter
from types import MappingProxyType
from typing import NamedTuple

from playfit.errors import InputError, listing

NOT_NAMED = re.compile(r"(?i)\W*(tb[acd]|n/?a|none|null|unknown|undecided|questionable)?\W*$")
"""What a schedule writes where it does not know the starter."""

ABSENCE_KEEP = 0.6
"""The share of his rating and familiarity that a player keeps through a season without a start.

It is set, not fitted: too few come back to tell, and those who do are the ones who kept well.
"""

_SUFFIXES = {"jr", "sr", "ii", "iii", "iv"}
_INITIALS = 2  # play-by-play shortens a first name to at most this many letters
_NEAR = 0.8  # one slip in a surname of five letters, by difflib's ratio
_RECENT_SEASONS = 3  # a shortened name is not taken for someone last named before these

Named = Mapping[int, str | None]
"""Each team that plays in a week, with the name that is listed for it."""


class PersonName(NamedTuple):
    """A name without case, accents or punctuation. `first` may be an initial, or empty."""

    first: str
    last: str

    def shares_first(self, other: "PersonName") -> bool:
        """Whether one first name begins the other."""
        return self.first.startswith(other.first) or other.first.startswith(self.first)


@lru_cache(maxsize=4096)
def person_name(written: str) -> PersonName:
    """From `Patrick Mahomes II`, `Mahomes, Patrick`, `P.Mahomes` or `Mahomes (Q)`."""
    decomposed = unicodedata.normalize("NFKD", written.casefold())
    unaccented = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    joined = re.sub(r"[-'\u2019]|\(.*?\)", "", unaccented)
    surname_last = " ".join(reversed(joined.split(",")))
    words = [word for word in re.findall(r"\w+", surname_last) if word not in _SUFFIXES]
    *first, last = words or [joined]
    return PersonName("".join(first), last)


def _is_near(one: str, other: str) -> bool:
    return one == other or difflib.SequenceMatcher(None, one, other).ratio() >= _NEAR


@dataclass(eq=False)
class Quarterback:
    """A player, or a team's placeholder for one who is not named.

    Attributes:
        number: His place among the filter's quarterbacks. Team `t`'s placeholder is number `t`.
        name: His name as first written in full; empty for a placeholder.
        team: The team that he was last named for.
        season: When that was.
        has_started: Whether he has started a game this season.
        has_id: Whether he has been given one.
        spellings: Every way that his name has been written.
        familiarity: How well he knows each team, from 0 before his first start for it up to 1.
    """

    number: int
    name: str
    team: int
    season: int = 0
    has_started: bool = False
    has_id: bool = False
    spellings: set[PersonName] = field(default_factory=set)
    familiarity: defaultdict[int, float] = field(default_factory=lambda: defaultdict(float))


class Register:
    """The quarterbacks met so far.

    Attributes:
        players: By number.
        season: The season under way.
        notes: The names that were taken as misspelt.
    """

    def __init__(self, teams: int) -> None:
        self.players = [Quarterback(team, "", team) for team in range(teams)]
        self.season = 0
        self.notes: list[str] = []
        self._written: dict[object, Quarterback | None] = {}
        self._by_surname: defaultdict[str, list[Quarterback]] = defaultdict(list)
        self._by_id: dict[str | None, Quarterback] = {}

    def open_season(self, season: int) -> None:
        self.season = season
        self._written = {}
        for player in self.players:
            if not player.has_started:
                for team in player.familiarity:
                    player.familiarity[team] *= ABSENCE_KEEP
            player.has_started = False

    def identify(
        self,
        name: str | None,
        player_id: str | None,
        team: int,
        named: Named = MappingProxyType({}),
    ) -> Quarterback | None:
        """The player that a table means, who may be new; None if it names no one."""
        key = (name, player_id, team)
        if key not in self._written:
            name, player_id = (
                None if NOT_NAMED.match(cell or "") else cell for cell in (name, player_id)
            )
            written = name or player_id  # an id stands for a name that is not given
            self._written[key] = self._meet(written, player_id, team, named) if written else None
        player = self._written[key]
        if player:
            player.team = team
            player.season = self.season
        return player

    def add(self, name: str, team: int) -> Quarterback:
        """A newcomer."""
        self.players.append(Quarterback(len(self.players), name, team, self.season))
        return self.players[-1]

    def look_up(self, typed: str, team: int) -> Quarterback | None:
        """The player that a user means by a name, a surname or an id, if he has been met."""
        if typed in self._by_id:
            return self._by_id[typed]
        name = person_name(typed)
        players = self._called(name) or self._nearly_called(name, team, self.players)
        exact = [each for each in players if person_name(each.name) == name and name.first]
        recent = [each for each in exact or players if self._is_recent(each)]
        on_team = [each for each in recent if each.team == team]
        players = on_team or recent or exact or players
        if len(players) > 1:
            raise InputError(
                f"The quarterback {typed!r} could be {listing(each.name for each in players)}. "
                "Give the full name, or the id."
            )
        return players[0] if players else None

    def _meet(self, written: str, player_id: str | None, team: int, named: Named) -> Quarterback:
        """Find or add the player, and remember this way of writing him."""
        name = person_name(written)
        player = self._by_id.get(player_id)
        has_new_id = bool(player_id) and player is None
        # An id whose holder has quite another surname was left behind when the name was edited.
        if player and player_id not in (written, player.name):
            player = player if _is_near(name.last, person_name(player.name).last) else None
        player = player or self._namesake(name, has_new_id, team, named)
        if not (player or player_id):
            player = self._misspelt_teammate(written, team)
        player = player or self.add(written, team)

        player.spellings.add(name)
        if player not in self._by_surname[name.last]:
            self._by_surname[name.last].append(player)
        known_length = len(person_name(player.name).first)
        is_fuller = known_length <= _INITIALS and known_length < len(name.first)
        if written != player_id and (player.name == player_id or is_fuller):
            player.name = written
        if player_id:
            player.has_id = True
            self._by_id.setdefault(player_id, player)
        return player

    def _namesake(
        self, name: PersonName, has_new_id: bool, team: int, named: Named
    ) -> Quarterback | None:
        """Someone met before who could have this name, where no id says who is meant."""
        # With another id on another team, the same name is someone else's.
        players = [
            each
            for each in self._called(name)
            if each.team == team or not (has_new_id and each.has_id)
        ]
        players.sort(key=lambda each: (each.team != team, -each.season, -each.familiarity[team]))
        for player in players:
            is_exact = len(name.first) > 1 and name in player.spellings
            if is_exact or (player.team == team and self._is_recent(player)):
                return player
        # A short name may be one who has moved here, if he is not still at work elsewhere.
        free = []
        for player in filter(self._is_recent, players):
            is_busy = player in self._called(person_name(named.get(player.team) or ""))
            if not is_busy and (name.first or player.season < self.season):
                free.append(player)
        return free[0] if len(free) == 1 else None

    def _misspelt_teammate(self, written: str, team: int) -> Quarterback | None:
        """The team's own player, if this is his first name with a slip in his surname."""
        name = person_name(written)
        if len(name.first) <= _INITIALS or not name.last.isalpha():
            return None
        teammates = [each for each in self.players if each.team == team and self._is_recent(each)]
        found = self._nearly_called(name, team, teammates)
        if len(found) != 1:
            return None
        self.notes.append(
            f"Took the quarterback {written!r} in {self.season} to be {found[0].name}. If they "
            "are two players, give them ids in home_qb_id and away_qb_id."
        )
        return found[0]

    def _called(self, name: PersonName) -> list[Quarterback]:
        """Those whose name this could be. Once a first name is known, no other is his."""
        return [
            player
            for player in self._by_surname[name.last]
            if name in player.spellings or name.shares_first(person_name(player.name))
        ]

    def _nearly_called(
        self, name: PersonName, team: int, among: list[Quarterback]
    ) -> list[Quarterback]:
        """Those whom a slip in typing could mean. One word alone must be of the team's own."""
        found = []
        for player in filter(attrgetter("spellings"), among):
            known = person_name(player.name)
            is_misspelt = name.shares_first(known) and _is_near(name.last, known.last)
            is_own = player.team == team and self._is_recent(player)
            is_first_name = not name.first and name.last == known.first
            if (is_misspelt or is_first_name) and (name.first or is_own):
                found.append(player)
        return found

    def _is_recent(self, player: Quarterback) -> bool:
        return player.season >= self.season - _RECENT_SEASONS
