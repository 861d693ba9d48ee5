"""Each game's starting quarterbacks, named or assumed, and their experience at that moment."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from playfit.arrays import Bools, Floats, Ints
from playfit.errors import InputError, listing
from playfit.football.forecasting.quarterbacks import Quarterback, Register
from playfit.football.forecasting.rosters import Roster

MAX_QUARTERBACKS = 2_000

_IDLE_SEASONS = 2  # after which a quarterback's rating is dropped, to keep the filter small
_COLUMNS = ("season", "team", "qb_name", "qb_id", "played", "won", "playoff", "last_week")


@dataclass(frozen=True)
class Starters:
    """An entry for each of `Fixtures.sides`, and then for each of `Fixtures.next_sides`.

    Beyond a team's next game, the usual starter may be back in place of a stand-in. So `slots`,
    `chances` and `experience` have two candidates for each entry: the starter, then that one.

    Attributes:
        names: The starter's name, or None where the schedule names no one for the team.
        assumed: Whether we chose him, because neither the schedule nor the user did.
        is_new: Whether his slot passes to him with this game.
        slots: Where the filter keeps each candidate's rating. Slots are reused.
        chances: Each candidate's chance of starting.
        experience: Each candidate's `Roster.experience`.
        notes: What was made of the user's choices.
    """

    names: list[str | None]
    assumed: Bools
    is_new: Bools
    slots: Ints
    chances: Floats
    experience: Floats
    notes: tuple[str, ...]


class _Slots:
    def __init__(self) -> None:
        self.held: dict[Quarterback, int] = {}
        self.last_season: dict[Quarterback, int] = {}
        self._free: list[int] = []

    def add(self, player: Quarterback) -> None:
        if len(self.held) >= MAX_QUARTERBACKS:
            raise InputError(
                f"More than the limit of {MAX_QUARTERBACKS:,} quarterbacks start within "
                f"{_IDLE_SEASONS + 1} seasons. Check that their columns name players, not games."
            )
        self.held[player] = self._free.pop() if self._free else len(self.held)

    def release_idle(self, season: int) -> None:
        idle = [each for each in self.held if self.last_season[each] < season - _IDLE_SEASONS]
        self._free += [self.held.pop(player) for player in idle]


def find_starters(sides: pl.DataFrame, choices: Mapping[int, str]) -> Starters:
    """Walk through `sides` in order. `choices` names starters for teams' unplayed games."""
    rosters = [Roster(team) for team in range(sides["team"].n_unique())]
    register, slots, current = Register(), _Slots(), -1
    rows, names, notes = list[float](), list[str | None](), list[str]()
    returns: dict[int, list[float]] = {}
    for season, team, name, player_id, played, won, playoff, last_week in sides[_COLUMNS].rows():
        if season > current:
            current = season
            slots.release_idle(season)
            for roster in rosters:
                roster.open_season()
        roster, assumed = rosters[team], False
        if not played and team in choices:
            player = roster.chosen = roster.chosen or _choose(register, choices[team], team, notes)
        elif name is not None or player_id is not None:
            player = register.identify(name, player_id, team)
        else:
            player, assumed = roster.likeliest(playoff), True
        if is_new := player not in slots.held:
            slots.add(player)
        slots.last_season[player] = current
        rows += (assumed, is_new, 1.0, slots.held[player], *roster.experience(player))
        names.append(player.name)
        if played:
            roster.record(player, won=won, playoff=playoff, last_week=last_week)
            continue
        if (
            assumed
            and (usual := roster.usual()) is not player
            and (chance := roster.return_chance(usual))
        ):
            returns[len(names) - 1] = [chance, slots.held[usual], *roster.experience(usual)]
        roster.expect(player, playoff=playoff)

    table = np.array(rows, np.float64).reshape(len(names), -1)
    candidates = np.stack([table[:, 2:]] * 2, axis=1)
    candidates[:, 1, 0] = 0
    for entry, candidate in returns.items():
        candidates[entry, 1] = candidate
    candidates[:, 0, 0] -= candidates[:, 1, 0]
    return Starters(
        names,
        assumed=table[:, 0] > 0,
        is_new=table[:, 1] > 0,
        slots=candidates[:, :, 1].astype(np.int64),
        chances=candidates[:, :, 0],
        experience=candidates[:, :, 2:],
        notes=tuple(notes),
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
