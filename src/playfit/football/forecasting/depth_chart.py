"""One team's quarterbacks: who is likeliest to start next, and how settled he is."""

from collections import deque
from collections.abc import Container

from playfit.football.forecasting.quarterbacks import Quarterback

QUARTERBACK_EFFECTS = ("new_to_team", "backup")

# These were chosen on the NFL's starters of 1999-2021.
_REMEMBERED_STARTS = 24
_FADE = 0.85  # in finding the usual starter, a start counts this much less for each later one
_OFFSEASON_FADE = 0.97  # slower, because last season's injuries have healed
_RETURN_RATE = 0.4  # the chance that a displaced starter is back later in the season
_SETTLING = 0.15  # each start takes a player this share of the way to being at home in a team


class DepthChart:
    """A team's starters, game by game. Played games are recorded, and coming ones expected.

    Attributes:
        has_named_starter: Whether anyone but the team's placeholder has yet been described.
        return_chance: The chance that a displaced starter is back for the next game expected.
    """

    def __init__(self, placeholder: Quarterback) -> None:
        self.has_named_starter = False
        self._placeholder = placeholder
        self._team = placeholder.team
        self._last_named = placeholder
        self._remembered: deque[Quarterback] = deque(maxlen=_REMEMBERED_STARTS)

    def open_season(self) -> None:
        self.return_chance = 0.0
        self._starts: list[Quarterback] = []  # of this season's played games
        self._sequence: list[Quarterback] = []  # of those, and of its expected ones
        self._in_playoffs = False

    def record(self, player: Quarterback, playoff: bool) -> None:
        """Note the starter of a game that has been played."""
        self._sequence.append(player)
        self._starts.append(player)
        self._remembered.append(player)
        self._in_playoffs = playoff
        self._last_named = player
        player.has_started = True
        player.familiarity[self._team] += _SETTLING * (1 - player.familiarity[self._team])

    def expect(self, player: Quarterback, playoff: bool, *, is_listed: bool) -> None:
        """Note the starter of a game that has not been played."""
        self._sequence.append(player)
        self._in_playoffs = playoff
        if is_listed:
            self._last_named = player
        # A displaced starter misses the next game. Each one after it halves the gap to the rate.
        self.return_chance = (self.return_chance + _RETURN_RATE) / 2

    def describe(self, player: Quarterback) -> tuple[int, float, float]:
        """His number, and the size of each of `QUARTERBACK_EFFECTS`.

        Those are how new he is to the team, from 0 to 1, and the share of this season he missed.
        """
        if not self.has_named_starter:
            if player is self._placeholder:
                return player.number, 0, 0
            # The first player to be named is taken as the settled starter of all earlier games.
            self.has_named_starter = True
            self._starts.clear()
            player.familiarity[self._team] = 1
        missed = 1 - self._starts.count(player) / len(self._starts) if self._starts else 0
        return player.number, 1 - player.familiarity[self._team], missed

    def likeliest(self, playoff: bool) -> Quarterback:
        """The latest starter; but the usual one to open a season, and often its playoffs."""
        if not self._sequence:
            return self.usual()
        latest = self._sequence[-1]
        # Teams rest their starters in the regular season's last game.
        opens_playoffs = playoff and not self._in_playoffs
        came_in_late = opens_playoffs and self._sequence[-2:] != [latest, latest]
        return self.usual() if came_in_late or latest.team != self._team else latest

    def usual(self, without: Container[Quarterback] = ()) -> Quarterback:
        """Who has started most of late, among those who have not left for another team."""
        weights = {self._placeholder: 0.0}
        fade = _FADE if self._starts else _OFFSEASON_FADE
        for age, player in enumerate(reversed(self._remembered)):
            is_available = player.team == self._team and player not in without
            if is_available and player is not self._placeholder:
                weights[player] = weights.get(player, 0) + fade**age
        return max(weights, key=weights.__getitem__)

    def displaced_by(self, starter: Quarterback) -> Quarterback | None:
        """The usual starter, if that is someone else who has started this season."""
        usual = self.usual()
        return usual if usual is not starter and usual in self._starts else None

    def regular_starter(self, backup: Quarterback) -> Quarterback:
        """Whose place `backup` has taken; himself, if no one else has a better claim."""
        still_here = [player for player in self._starts if player.team == self._team]
        return self.displaced_by(backup) or max([backup, *still_here], key=self._starts.count)

    def is_doubtful(self, player: Quarterback) -> bool:
        """Whether he is not the last to have been named, or has displaced the usual starter."""
        return player is not self._last_named or bool(self.displaced_by(player))
