"""Each game's starting quarterbacks, named or assumed, and their experience at that moment."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from playfit.arrays import Bools, Floats, Ints
from playfit.errors import InputError, listing
from playfit.football.forecasting.quarterbacks import Quarterback, Register, usual_starter

_IDLE_SEASONS = 2  # after which a quarterback's rating is dropped, to keep the filter small
_FOUNDER_STARTS = 40  # a team's first known starter did not begin his career with the file
_FOUNDER_TEAM_STARTS = 20


@dataclass(frozen=True)
class Starters:
    """An entry for each of `Fixtures.sides`, and then for each of `Fixtures.next_sides`.

    Attributes:
        slot: Where the filter keeps the quarterback's rating. Slots are reused.
        is_new: Whether the slot passes to him with this game.
        names: His name, or None where the schedule names no one for the team.
        assumed: Whether we chose him, because neither the schedule nor the user did.
        career: His earlier starts.
        with_team: His earlier starts for this team.
        missed: The share of the team's games so far this season that others started.
        notes: What was made of the user's choices.
    """

    slot: Ints
    is_new: Bools
    names: list[str | None]
    assumed: Bools
    career: Floats
    with_team: Floats
    missed: Floats
    notes: tuple[str, ...]


@dataclass
class _Team:
    number: int
    starters: list[Quarterback] = field(default_factory=list)
    this_season: Counter[Quarterback] = field(default_factory=Counter)
    games: int = 0
    expected: Quarterback | None = None  # None where the last starter is a poor guide
    chosen: Quarterback | None = None
    in_playoffs: bool = False
    is_known: bool = False

    def likeliest(self, playoff: bool) -> Quarterback:
        if not self.starters:
            self.starters.append(Quarterback(None, self.number))
        last = self.expected
        if last is None or last.team != self.number or (playoff and not self.in_playoffs):
            return usual_starter(self.starters, self.number)
        return last

    def record(self, player: Quarterback) -> None:
        self.starters.append(player)
        self.this_season[player] += 1
        self.games += 1
        player.career += 1
        player.starts[self.number] += 1


class _Slots:
    def __init__(self) -> None:
        self.held: dict[Quarterback, int] = {}
        self.last_season: dict[Quarterback, int] = {}
        self._free: list[int] = []

    def add(self, player: Quarterback) -> None:
        self.held[player] = self._free.pop() if self._free else len(self.held)

    def release_idle(self, season: int) -> None:
        idle = [each for each in self.held if self.last_season[each] < season - _IDLE_SEASONS]
        self._free += [self.held.pop(player) for player in idle]


def find_starters(sides: pl.DataFrame, choices: Mapping[int, str]) -> Starters:
    """Walk through `sides` in order. `choices` names starters for teams' unplayed games."""
    teams = [_Team(number) for number in range(sides["team"].n_unique())]
    register, slots, current = Register(), _Slots(), -1
    rows, names, notes = list[float](), list[str | None](), list[str]()
    columns = sides.select("season", "team", "qb_name", "qb_id", "played", "playoff", "last_week")
    for season, number, name, player_id, played, playoff, last_week in columns.iter_rows():
        if season > current:
            current = season
            slots.release_idle(season)
            for team in teams:
                team.this_season, team.games, team.expected = Counter(), 0, None
        team, assumed = teams[number], False
        if not played and number in choices:
            player = team.chosen = team.chosen or _choose(register, choices[number], number, notes)
        elif name is not None or player_id is not None:
            player = register.identify(name, player_id, number)
        else:
            player, assumed = team.likeliest(playoff), True
        if not team.is_known and player.name is not None:
            team.is_known, team.this_season, team.games = True, Counter(), 0
            player.career = max(player.career, _FOUNDER_STARTS)
            player.starts[number] = _FOUNDER_TEAM_STARTS
        if is_new := player not in slots.held:
            slots.add(player)
        slots.last_season[player] = current
        missed = 1 - team.this_season[player] / team.games if team.games else 0.0
        rows += (slots.held[player], is_new, assumed, player.career, player.starts[number], missed)
        names.append(player.name)
        # Good teams rest their starters in the last week.
        team.expected, team.in_playoffs = None if last_week and played else player, playoff
        if played:
            team.record(player)
        elif not team.starters:
            team.starters.append(player)
    slot, new, guessed, career, with_team, missed_share = (
        np.array(rows, np.float64).reshape(-1, 6).T
    )
    return Starters(
        slot.astype(np.int64),
        new > 0,
        names,
        guessed > 0,
        career,
        with_team,
        missed_share,
        (*notes,),
    )


def _choose(register: Register, typed: str, team: int, notes: list[str]) -> Quarterback:
    players = register.look_up(typed, team)
    if len(players) > 1:
        names = listing(player.name for player in players)
        raise InputError(f"The quarterback {typed!r} could be {names}. Give the full name.")
    if not players:
        notes.append(f"{typed} has no earlier start in the schedule, so counts as a newcomer.")
        return register.identify(typed, None, team)
    if players[0].name != typed:
        notes.append(f"Took the quarterback {typed!r} to be {players[0].name}.")
    players[0].team = team
    return players[0]
