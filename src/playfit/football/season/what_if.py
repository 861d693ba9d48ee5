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
_OUTCOMES_BY_INITIAL = {"l": LOSS, "t": TIE, "=": TIE}  # Every other verb is a win.
_VERBS = {WIN: "beats", TIE: "ties", LOSS: "loses to"}


OpenGames = dict[int, int]
"""Some of a team's open games, each with 1 if it is at home or -1 if it is away."""


class FixedRecord(NamedTuple):
    """A team has these `outcomes` in these `games`, in any order."""

    games: OpenGames
    outcomes: list[int]


class FixedResults:
    """The results that `texts` fix. A game is known by its place among the open games.

    Attributes:
        records: Every result in the regular season, as a team's record over one game or more.
        regular: The home team's outcome in each game that those leave no choice about.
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
        self.postseason = np.zeros((len(season.teams), len(season.teams)), dtype=bool)
        self.notes: list[str] = []
        self._season = season
        self._still_playing = {*postseason_teams}
        self._field_is_set = field_is_set
        self._open = season.open_games[*TEAMS, "week"].rows()
        parsed = [(text, _parse(text)) for text in ([texts] if isinstance(texts, str) else texts)]
        # Those that leave no choice of game come first, so that their order doesn't matter.
        for text, parts in sorted(parsed, key=lambda each: each[1].get("week") is None):
            try:
                team = find_team(parts.pop("team"), season.teams)
                meetings = season.slots.open_meetings[season.teams.index(team)]
                left = {game: sign for game, _, sign in meetings}
                fix = self._fix_record if "wins" in parts else self._fix_result
                self.notes.append(f"What if: {team} {fix(team, left, **parts)}.")
            except InputError as problem:
                raise InputError(f"Cannot suppose {text!r}. {problem}") from None

    def _fix_record(
        self, team: str, left: OpenGames, wins: str, losses: str, ties: str | None
    ) -> str:
        """Fix a team's record over the first of its games `left`, and say what was fixed."""
        outcomes = [WIN] * int(wins) + [LOSS] * int(losses) + [TIE] * int(ties or 0)
        if not 0 < len(outcomes) <= len(left):
            raise InputError(
                f"{team} has {counted(len(left), 'game')} left. Give its record over one or more "
                "of those, not its final record."
            )
        games = dict(islice(left.items(), len(outcomes)))
        self._add(games, outcomes)
        written = f"{wins}-{losses}-{ties}" if ties else f"{wins}-{losses}"
        which = "last" if games == left else "next"
        return f"goes {written} in its {which} {counted(len(games), 'game')}"

    def _fix_result(
        self,
        team: str,
        left: OpenGames,
        verb: str,
        week: str | None,
        opponent: str | None = None,
        out: str = "",
    ) -> str:
        """Fix one of a team's games `left`, or all if it wins or loses `out`, and say which."""
        opponent = opponent and find_team(opponent, self._season.teams)
        outcome = _OUTCOMES_BY_INITIAL.get(verb.strip()[0].lower(), WIN)
        if out and (week or outcome == TIE):
            raise InputError('Write "wins out" or "loses out" alone: it covers every game left.')
        if team == opponent:
            raise InputError("A team cannot play itself.")

        weeks = {
            game: self._open[game][2] for game in left if (opponent or team) in self._open[game]
        }
        if not weeks:
            # "Wins out" reaches into the playoffs only once they are all that is left.
            may_meet = self._still_playing >= {team, opponent or team}
            if may_meet and (self._field_is_set or not out):
                return self._fix_postseason(team, opponent, outcome, every_game=bool(out))
            who = "They have" if opponent else f"{team} has"
            raise InputError(f"{who} no game left that affects the odds.")
        if out:
            self._add(left, [outcome] * len(left))
            return f"{'wins' if outcome == WIN else 'loses'} its last {counted(len(left), 'game')}"

        asked = [game for game in weeks if week is None or weeks[game] == int(week)]
        if not asked:
            who = "They meet" if opponent else f"{team} plays"
            raise InputError(f"{who} in week {listing(weeks.values(), 20)}.")
        # Two teams may meet twice, and a second result for them is then about the second game.
        free = [game for game in asked if game not in self.regular or not opponent]
        game = (free or asked)[0]
        self._add({game: left[game]}, [outcome])
        home, away, _ = self._open[game]
        return f"{_VERBS[outcome]} {away if team == home else home} in week {weeks[game]}"

    def _add(self, games: OpenGames, outcomes: list[int]) -> None:
        """Give a team these outcomes in these games, in any order."""
        league = self._season.league
        if TIE in outcomes and not league.overtime(self._season.year).allows_ties:
            raise InputError(f"Games in {league.title} cannot be tied.")
        self.records.append(FixedRecord(games, outcomes))
        if len(set(outcomes)) > 1:
            return
        for game, sign in games.items():
            home_outcome = TIE + sign * (outcomes[0] - TIE)
            if self.regular.setdefault(game, home_outcome) != home_outcome:
                home, away, week = self._open[game]
                earlier = f"{home} {_VERBS[self.regular[game]]} {away}"
                raise InputError(f"Another result has it that {earlier} in week {week}.")

    def _fix_postseason(
        self, team: str, opponent: str | None, outcome: int, *, every_game: bool
    ) -> str:
        if outcome == TIE:
            raise InputError("A postseason game cannot be tied.")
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
        raise InputError(f"{team} has no coming game listed. Name both teams.")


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
