"""Who has started for a team, and so who is likeliest to start next."""

from collections import Counter
from dataclasses import dataclass, field

from playfit.football.forecasting.quarterbacks import Quarterback

_MEMORY_STARTS = 24
_FADE, _OPENING_FADE = 0.85, 0.97  # a start counts this much less for each one since
_FOUNDER_STARTS = 40  # a team's first known starter did not begin his career with the file
_FOUNDER_TEAM_STARTS = 20

# How often a displaced starter was back in a later game of the season, over 1999-2016.
_RETURN_RATE, _WINNERS_RETURN_RATE = 0.32, 0.5
_WINNER = 12  # wins in the team's last `_MEMORY_STARTS` games


@dataclass
class Roster:
    """One team's quarterbacks.

    Attributes:
        team: The team's number.
        chosen: The starter that the user named for its unplayed games.
        games: Its games played this season.
        games_ahead: Its unplayed games so far this season.
    """

    team: int
    chosen: Quarterback | None = None
    games: int = 0
    games_ahead: int = 0
    _starters: list[Quarterback] = field(default_factory=list)
    _wins: list[bool] = field(default_factory=list)
    _this_season: Counter[Quarterback] = field(default_factory=Counter)
    _latest: Quarterback | None = None  # None where the latest starter is a poor guide
    _in_playoffs: bool = False
    _is_known: bool = False

    def open_season(self) -> None:
        self._this_season, self.games, self.games_ahead, self._latest = Counter(), 0, 0, None

    def likeliest(self, playoff: bool) -> Quarterback:
        """The latest starter; but the usual one to open a season or its playoffs."""
        latest = self._latest
        if latest is None or latest.team != self.team or (playoff and not self._in_playoffs):
            return self.usual()
        return latest

    def usual(self) -> Quarterback:
        """Who has started most of late, among those who have not left for another team."""
        if not self._starters:
            self._note_start(Quarterback(None, self.team), won=False)
        weights: dict[Quarterback, float] = {}
        fade = _FADE if self.games else _OPENING_FADE  # injuries heal between seasons
        for age, player in enumerate(reversed(self._starters[-_MEMORY_STARTS:])):
            weights[player] = weights.get(player, 0.0) + fade**age
        return max(weights, key=lambda player: (player.team == self.team, weights[player]))

    def return_chance(self, player: Quarterback) -> float:
        """The chance that a displaced starter is back for the game after `games_ahead` more."""
        if not self._this_season[player]:
            return 0.0
        recent = zip(self._starters[-_MEMORY_STARTS:], self._wins[-_MEMORY_STARTS:], strict=True)
        wins = sum(won for starter, won in recent if starter is player)
        rate = _WINNERS_RETURN_RATE if wins >= _WINNER else _RETURN_RATE
        return float(rate * (1 - 0.5**self.games_ahead))

    def experience(self, player: Quarterback) -> list[float]:
        """His earlier starts in all and here, and the share of this season that others started."""
        if not self._is_known and player.name is not None:
            self._is_known, self._this_season, self.games = True, Counter(), 0
            player.career = max(player.career, _FOUNDER_STARTS)
            player.starts[self.team] = _FOUNDER_TEAM_STARTS
        missed = 1 - self._this_season[player] / self.games if self.games else 0.0
        return [player.career, player.starts[self.team], missed]

    def record(self, player: Quarterback, *, won: bool, playoff: bool, last_week: bool) -> None:
        """Note a start. Good teams rest their starters in the last week."""
        self._latest, self._in_playoffs = None if last_week else player, playoff
        self._note_start(player, won=won)
        self._this_season[player] += 1
        self.games += 1
        player.career += 1
        player.starts[self.team] += 1

    def expect(self, player: Quarterback, *, playoff: bool) -> None:
        """Note the starter of a game not yet played."""
        self._latest, self._in_playoffs = player, playoff
        self.games_ahead += 1

    def _note_start(self, player: Quarterback, *, won: bool) -> None:
        self._starters.append(player)
        self._wins.append(won)
