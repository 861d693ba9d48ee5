"""Playing a playoff bracket, the NFL's or college's, in many runs at once.

A `field` holds teams' numbers in order of seed, in the shape (seeds, groups, runs). The NFL has two
groups, its conferences, whose winners meet in the final. College has one.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from playfit.arrays import Bools, Floats, Ints
from playfit.football.seeding.games import LOSS, WIN, SeasonGames
from playfit.football.seeding.tiebreakers import places_in

PlayRound = Callable[[int, Ints], Bools]
"""Takes the round, from 0, and the hosts and visitors, as (2, ..., runs). Says which hosts win."""

BRACKET_COLUMNS = pl.Schema(
    dict.fromkeys(("game_type", "conference_name", "home_team", "away_team"), pl.String())
    | dict.fromkeys(("home_seed", "away_seed", "home_score", "away_score"), pl.Int64())
)
# No team needs more than four results to fall its way, so the chance that this many runs of coin
# flips miss something that can happen is about (15/16)^1000, or 1 in 10^28.
_ENOUGH_RUNS = 1_000
# CollegeFootballData lists the better seed as the home team even at a neutral site, as it did in
# every playoff game of 2018-2024. So a neutral game that is listed the other way round fits less.
_FIT_IF_REVERSED = 0.9


@dataclass(frozen=True)
class Bracket:
    """The shape of a playoff. In each round, the first team left meets the last, and so on.

    Attributes:
        size: The number of teams in each group.
        byes: How many of them skip the first round.
        rounds: Each round's `game_type`, with the column that holds the chance of reaching it.
        hosted_rounds: How many rounds the better seed hosts. Later ones are at neutral sites.
        reseeds: Whether the teams left are put in order of seed again after each round. If not, a
            winner takes the better of its game's two places.
    """

    size: int
    byes: int
    rounds: Mapping[str, str]
    hosted_rounds: int
    reseeds: bool = False

    @property
    def first_round_games(self) -> int:
        return (self.size - self.byes) // 2


def nfl_bracket(season: int) -> Bracket:
    size = 7 if season >= 2020 else 6
    rounds = {
        "WC": "playoffs",
        "DIV": "divisional_round",
        "CON": "conference_final",
        "SB": "conference",
    }
    return Bracket(size, 8 - size, rounds, hosted_rounds=3, reseeds=True)


class PlayedBracket(NamedTuple):
    """How a playoff went in many runs.

    Attributes:
        reached: How far each team got, of shape (teams, runs). That is 0 for an unseeded team and 1
            for one that lost in the first round. Each later round adds one, and so does the title.
        games: Each round's teams, of shape (2, games, groups, runs), with the better seeds first.
    """

    reached: NDArray[np.int8]
    games: list[Ints]


class Playoffs:
    """A season's bracket, with the postseason games that its schedule lists.

    Attributes:
        bracket: Its shape.
        beat: Whether one team has beaten another. No two teams meet twice in a postseason.
    """

    def __init__(self, bracket: Bracket, season: SeasonGames) -> None:
        self.bracket = bracket
        self._season = season
        self._hosts = np.zeros((len(season.teams), len(season.teams)), dtype=bool)
        self.beat = np.zeros_like(self._hosts)
        for home, away, outcome in season.playoff_games["home", "away", "outcome"].rows():
            self._hosts[home, away] = True
            self.beat[home, away] = outcome == WIN
            self.beat[away, home] = outcome == LOSS

    def play(self, field: Ints, play_round: PlayRound) -> PlayedBracket:
        """Play every round. A game that has really been played keeps its result."""
        size, groups, runs = field.shape
        run = np.arange(runs)
        teams = field.reshape(-1, runs)
        played = PlayedBracket(np.zeros((len(self.beat), runs), np.int8), [])
        played.reached[field, run] = 1
        # These are the rows of `teams` that are still playing. A lower row is a better seed.
        left = np.broadcast_to(np.arange(size * groups).reshape(size, groups, 1), field.shape)
        byes = self.bracket.byes
        for stage in range(len(self.bracket.rounds)):
            if len(left) == 1:  # The groups' winners form one last group.
                left = left.swapaxes(0, 1)
            first, last = np.split(left[byes:], 2)
            pairs = np.sort([first, last[::-1]], axis=0)
            games = teams[pairs, run]
            hosts_win = with_results(self.beat, games, play_round(stage, games))
            left = np.concatenate([left[:byes], np.where(hosts_win, *pairs)])
            if self.bracket.reseeds:
                left.sort(axis=0)
            played.reached[teams[left, run], run] = stage + 2
            played.games.append(games)
            byes = 0
        return played

    def every_way(self, field: Ints, supposed: Bools | bool = False) -> PlayedBracket:
        """Runs that show all that may still become of one field. `supposed` is like `beat`."""
        random = np.random.default_rng(0)

        def flip_coins(_: int, games: Ints) -> Bools:
            heads = random.random(games.shape[1:]) < 0.5
            return with_results(self.beat | supposed, games, heads)

        return self.play(field.repeat(_ENOUGH_RUNS, axis=2), flip_coins)

    def listed_games_met(self, field: Ints) -> Floats:
        """How many of the listed games each run's field leads to, of shape (rounds, runs)."""
        played = self.play(field, lambda *_: np.array(True))
        counts = []
        for stage, (hosts, visitors) in enumerate(played.games):
            if_reversed = _FIT_IF_REVERSED if stage >= self.bracket.hosted_rounds else 0
            fits = self._hosts[hosts, visitors] + if_reversed * self._hosts[visitors, hosts]
            counts.append(fits.sum(axis=(0, 1)))
        return np.array(counts)

    def to_frame(self, field: Ints) -> pl.DataFrame:
        """One field's games whose teams are known, with their seeds and any scores."""
        season = self._season
        listed = season.playoff_games["home", "away", "home_score", "away_score"].rows()
        by_teams = {frozenset(game[:2]): game for game in listed}
        seed = places_in(field, len(season.teams)).ravel().tolist()
        rows = []
        for game_type, games in zip(self.bracket.rounds, self.every_way(field).games, strict=True):
            is_known = (games == games[..., :1]).all(axis=(0, 3))
            is_within_group = games.shape[2] > 1
            for teams in games[..., 0].T[is_known.T].tolist():
                home, away, *scores = by_teams.get(frozenset(teams), (*teams, None, None))
                conference = season.members["conference"][home] if is_within_group else None
                names = (season.teams[home], season.teams[away])
                rows.append((game_type, conference, *names, seed[home], seed[away], *scores))
        return pl.DataFrame(rows, BRACKET_COLUMNS, orient="row")


def with_results(beat: Bools, games: Ints, hosts_win: Bools) -> Bools:
    """Whether each host wins, where `beat` overrules `hosts_win`."""
    hosts, visitors = games
    return np.asarray((hosts_win | beat[hosts, visitors]) & ~beat[visitors, hosts])
