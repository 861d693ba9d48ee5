"""Who is who among quarterbacks."""

import difflib
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field


@dataclass(eq=False)
class Quarterback:
    """A player, or a team's stand-in where the schedule names none.

    Attributes:
        name: His name as last written; None for a stand-in.
        team: The team that he was last named for.
        starts: His starts for each team.
        career: His starts in all.
    """

    name: str | None
    team: int
    starts: Counter[int] = field(default_factory=Counter)
    career: int = 0


class Register:
    """The quarterbacks met so far. Schedules misspell names and mix up ids, so it uses both."""

    def __init__(self) -> None:
        self._written: dict[tuple[str | None, str | None], Quarterback] = {}
        self._by_name: dict[str, Quarterback] = {}
        self._by_id: dict[str, Quarterback] = {}
        self._with_ids: set[Quarterback] = set()

    def identify(self, name: str | None, player_id: str | None, team: int) -> Quarterback:
        """The player that a schedule means, who may be new."""
        player = self._written.get((name, player_id))
        if player is None:
            key = _name_key(name or player_id or "")
            player = self._recognise(key, name, player_id, team) or Quarterback(None, team)
            self._written[name, player_id] = self._by_name[key] = player
            if player_id is not None:
                self._by_id.setdefault(player_id, player)
                self._with_ids.add(player)
        player.name, player.team = name or player.name or player_id, team
        return player

    def look_up(self, typed: str, team: int) -> list[Quarterback]:
        """The players that a user could mean by a name, a surname or an id. One is a match."""
        key = _name_key(typed)
        if exact := self._by_name.get(key) or self._by_id.get(typed):
            return [exact]
        initial, _, surname = key.rpartition(" ")
        names = [
            name
            for name in self._by_name
            if f" {name}".endswith(f" {surname}") and name.startswith(initial)
        ]
        names = names or difflib.get_close_matches(key, self._by_name, cutoff=0.88)
        players = list(dict.fromkeys(self._by_name[name] for name in names))
        return [player for player in players if player.team == team] or players

    def _recognise(
        self, key: str, name: str | None, player_id: str | None, team: int
    ) -> Quarterback | None:
        namesake, holder = self._by_name.get(key), self._by_id.get(player_id or "")
        if holder is not None:
            known = _name_key(holder.name or "")
            unnamed = name is None or holder.name == player_id
            if unnamed or difflib.SequenceMatcher(None, key, known).ratio() > 0.7:
                return holder
        # With another id on another team, the same name is someone else's.
        has_id = namesake in self._with_ids
        if namesake is not None and (player_id is None or not has_id or namesake.team == team):
            return namesake
        return None


def _name_key(name: str) -> str:
    unaccented = "".join(
        letter
        for letter in unicodedata.normalize("NFKD", name)
        if not unicodedata.combining(letter)
    )
    words = re.findall(r"\w+", re.sub(r"['\u2019]", "", unaccented.casefold()))
    return " ".join(word for word in words if word not in {"jr", "sr", "ii", "iii", "iv"})
