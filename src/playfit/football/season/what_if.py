"""Results that a user fixes, such as "KC beats BUF", "KC goes 3-1" or "KC wins out"."""

import re
from collections.abc import Collection, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from playfit.errors import InputError, counted, listing
from playfit.football.data.teams import TEAMS, find_team
from playfit.football.seeding.games import LOSS, TIE, WIN, SeasonGames

_TEAM = r"\s*(?P<team>.+?)"
_WEEK = r"(?:\s+(?:in\s+)?week\s*(?P<week>\d{1,3}))?"
_DASH = r"\s*[-\u2013]\s*"
_RECORD = rf"(?P<wins>\d\d?){_DASH}(?P<losses>\d\d?)(?:{_DASH}(?P<ties>\d\d?))?"
_FORMS = (
    rf"{_TEAM}\s+(?:goes|go)\s+{_RECORD}",
    rf"{_TEAM}\s+(?P<verb>wins?|loses?|ties?)(?P<out>[\s-]+out)?{_WEEK}",
    rf"{_TEAM}\s*(?P<verb>\s(?:beats?|over|ties?|loses?\s+to)\s|>|=)\s*(?P<opponent>.+?){_WEEK}",
)
_LONGEST = 300  # characters, which bounds the patterns' backtracking
_VERBS = {WIN: "beats", TIE: "ties", LOSS: "loses to"}


class FixedRecord(NamedTuple):
    """A team has exactly so many `wins` and `ties` in some open games, and loses the rest.

    `games` holds 1 under each game that it plays at home, and -1 under each that it plays away.
    """

    games: dict[int, int]
    wins: int
    ties: int


class FixedResults:
    """The results that `texts` fix. A game is known by its place among the open games.

    Attributes:
        regular: The home team's outcome in each game that is fixed.
        records: Teams' records over several games.
        home_shares: For each game in either of those, about what share of it the home team wins.
        postseason: Whether one team beats another, should they meet after the listed season.
        notes: Each text, as it was understood.
    """

    def __init__(
        self,
        season: SeasonGames,
        texts: Sequence[str],
        postseason_teams: Collection[str] = (),
        *,
        field_is_set: bool = False,
    ) -> None:
        """`postseason_teams` are those still playing, once the regular season is over."""
        self.regular: dict[int, int] = {}
        self.records: list[FixedRecord] = []
        self.home_shares: dict[int, float] = {}
        self.postseason = np.zeros((len(season.teams), len(season.teams)), dtype=bool)
        self.notes: list[str] = []
        self._season = season
        self._still_playing = {*postseason_teams}
        self._field_is_set = field_is_set
        self._open = season.open_games[*TEAMS, "week"].rows()
        parsed = [(text, _parse(text)) for text in ([texts] if isinstance(texts, str) else texts)]
        # Those that leave no choice of game come first, so that their order doesn't matter.
        for text, parts in sorted(parsed, key=lambda each: each[1].get("week") is None):
            fix = self._fix_record if "wins" in parts else self._fix_result
            try:
                parts["team"] = find_team(parts["team"], season.teams)
                self.notes.append(f"What if: {parts['team']} {fix(**parts)}.")
            except InputError as problem:
                raise InputError(f"Cannot fix {text!r}. {problem}") from None

    def _games_of(self, team: str) -> dict[int, int]:
        """The team's open games, as in `FixedRecord`."""
        meetings = self._season.slots.open_meetings[self._season.teams.index(team)]
        return {game: sign for game, _, sign in meetings}

    def _check_ties_are_allowed(self) -> None:
        league = self._season.league
        if not league.overtime(self._season.year).allows_ties:
            raise InputError(f"Games in {league.title} cannot be tied.")

    def _fix_record(self, team: str, wins: str, losses: str, ties: str | None) -> str:
        record = {WIN: int(wins), LOSS: int(losses), TIE: int(ties or 0)}
        if record[TIE]:
            self._check_ties_are_allowed()
        count = sum(record.values())
        left = self._games_of(team)
        if not 0 < count <= len(left):
            raise InputError(
                f"{team} has {counted(len(left), 'game')} left. Give its record over one or more "
                "of those, not its final record."
            )
        games = dict(islice(left.items(), count))
        self.records.append(FixedRecord(games, record[WIN], record[TIE]))
        for game, sign in games.items():
            self.home_shares.setdefault(game, 0.5 + sign * (record[WIN] - record[LOSS]) / count / 2)
            for outcome, times in record.items():
                if times == count:
                    self._fix_game(game, team, outcome)
        written = f"{wins}-{losses}-{ties}" if ties else f"{wins}-{losses}"
        which = "last" if games == left else "next"
        return f"goes {written} in its {which} {counted(count, 'game')}"

    def _fix_result(
        self, team: str, verb: str, week: str | None, opponent: str | None = None, out: str = ""
    ) -> str:
        opponent = opponent and find_team(opponent, self._season.teams)
        outcome = _outcome_of(verb)
        if outcome == TIE:
            self._check_ties_are_allowed()
        if out and (week or outcome == TIE):
            raise InputError('Write "wins out" or "loses out" alone: it covers every game left.')
        if team == opponent:
            raise InputError("A team cannot play itself.")

        games = [game for game in self._games_of(team) if (opponent or team) in self._open[game]]
        if not games:
            # "Wins out" reaches into the playoffs only once they are all that is left.
            may_meet = self._still_playing >= {team, opponent or team}
            if may_meet and (self._field_is_set or not out):
                return self._fix_postseason(team, opponent, outcome, every_game=bool(out))
            who = "They have" if opponent else f"{team} has"
            raise InputError(f"{who} no open game left that affects the odds.")
        if out:
            for game in games:
                self._fix_game(game, team, outcome)
            return f"{'wins' if outcome == WIN else 'loses'} its last {counted(len(games), 'game')}"

        asked = [game for game in games if week is None or self._open[game][2] == int(week)]
        if not asked:
            who = "They meet" if opponent else f"{team} plays"
            raise InputError(
                f"{who} in week {listing((self._open[game][2] for game in games), 20)}."
            )
        # Two teams may meet twice, and a second result for them is then about the second game.
        free = [game for game in asked if game not in self.regular or not opponent]
        return self._fix_game((free or asked)[0], team, outcome)

    def _fix_game(self, game: int, team: str, outcome: int) -> str:
        home, away, week = self._open[game]
        home_outcome = outcome if team == home else WIN - outcome
        if self.regular.setdefault(game, home_outcome) != home_outcome:
            earlier = f"{home} {_VERBS[self.regular[game]]} {away}"
            raise InputError(f"Another result has it that {earlier} in week {week}.")
        self.home_shares[game] = home_outcome / WIN
        return f"{_VERBS[outcome]} {away if team == home else home} in week {week}"

    def _fix_postseason(
        self, team: str, opponent: str | None, outcome: int, *, every_game: bool
    ) -> str:
        if outcome == TIE:
            raise InputError("A playoff game cannot be tied.")
        number = self._season.teams.index
        opponents = self._still_playing - {team}
        whom = "every team that it meets"
        if not every_game:
            opponent = opponent or self._next_opponent(team)
            opponents = {opponent}
            whom = f"{opponent} if they meet"
        for other in sorted(opponents):
            winner, loser = (team, other) if outcome == WIN else (other, team)
            if self.postseason[number(loser), number(winner)]:
                raise InputError(f"Another result has it that {loser} beats {winner}.")
            self.postseason[number(winner), number(loser)] = True
        return f"{_VERBS[outcome]} {whom} in the postseason"

    def _next_opponent(self, team: str) -> str:
        for home, away, outcome in self._season.playoff_games[*TEAMS, "outcome"].rows():
            if outcome is None and team in (home, away):
                return str(away if team == home else home)
        raise InputError(f"{team} has no open game listed. Name both teams.")


def _outcome_of(verb: str) -> int:
    verb = verb.strip().lower()
    if verb.startswith("lose"):
        return LOSS
    return TIE if verb.startswith(("tie", "=")) else WIN


def _parse(text: str) -> dict[str, str]:
    text = text[:_LONGEST]
    for form in _FORMS:
        parts = re.fullmatch(rf"{form}[\s?.]*", text, re.IGNORECASE)
        if parts:
            return parts.groupdict()
    raise InputError(
        'Write a result as "KC beats BUF", "KC ties BUF in week 11", "KC loses in week 12", '
        f'"KC goes 3-1" or "KC wins out", not {text!r}.'
    )
