"""Counting runs batch by batch, so that memory doesn't grow with their number."""

import numpy as np
import polars as pl

from playfit.arrays import Floats
from playfit.football.season.prizes import Awards
from playfit.football.season.sampler import Runs
from playfit.football.seeding.games import IS_TITLE_GAME, LOSS, WIN, SeasonGames, half_wins_in

_RANGE_HOLDS = 0.8
# A game's effect on a team counts only if it is this many standard errors from none. Without that,
# the sampling error of a whole league's teams would add up to more than most real effects.
_LEAST_STANDARD_ERRORS = 3


class Tally:
    """Running counts for one season."""

    def __init__(self, season: SeasonGames, goal: str | None) -> None:
        """`goal` is the award that `swings` is about."""
        teams = len(season.teams)
        games = season.open_games.height
        self._season = season
        self._goal = goal
        self._runs = 0
        self._counts_as_win = season.slots_where(~IS_TITLE_GAME)
        self._half_wins = np.zeros((teams, WIN * self._counts_as_win.shape[1] + 1))
        self._sums: dict[str, Floats] = {}
        # For home wins and then away wins: their number, and how often each team met the goal.
        self._results = np.zeros((2, games))
        self._goals = np.zeros((2, games, teams))

    def add(self, runs: Runs, awards: Awards) -> None:
        teams, size = self._half_wins.shape
        cells = half_wins_in(runs.outcomes, self._counts_as_win) + size * np.arange(teams)[:, None]
        self._half_wins += np.bincount(cells.ravel(), minlength=teams * size).reshape(teams, size)
        self._runs += cells.shape[1]
        for name, award in awards.items():
            self._sums[name] = self._sums.get(name, 0) + award.sum(axis=1)
        if self._goal:
            goals = awards[self._goal]
            reached = np.flatnonzero(goals.any(axis=1))
            results = np.array([runs.open_outcomes == WIN, runs.open_outcomes == LOSS], np.float32)
            self._results += results.sum(axis=2)
            self._goals[:, :, reached] += results @ goals[reached].T.astype(np.float32)

    def table(self) -> pl.DataFrame:
        """A row for each team in the season's order: its record, wins, and mean awards."""
        low, high = np.transpose([win_range(each) for each in self._half_wins / self._runs])
        total_half_wins = self._half_wins @ np.arange(self._half_wins.shape[1])
        return self._season.records().with_columns(
            wins=total_half_wins / (WIN * self._runs),
            wins_low=low,
            wins_high=high,
            **{name: total / self._runs for name, total in self._sums.items()},
        )

    def win_distribution(self) -> pl.DataFrame:
        team, half_wins = np.nonzero(self._half_wins)
        return pl.DataFrame(
            {
                "team": pl.Series(self._season.teams).gather(team),
                "wins": half_wins / WIN,
                "probability": self._half_wins[team, half_wins] / self._runs,
            }
        )

    def swings(self) -> pl.DataFrame:
        """As `SeasonOdds.swings`, for the games that the teams shown play in or depend on."""
        season = self._season
        is_shown = np.isin(season.teams, season.shown)
        home_wins, away_wins = self._results[:, :, None].clip(min=1)
        if_home_wins = self._goals[0] / home_wins
        if_away_wins = self._goals[1] / away_wins
        overall = self._goals.sum(axis=0) / (home_wins + away_wins)
        gain = if_home_wins - if_away_wins  # by game and team, like those three
        standard_errors = np.sqrt(overall * (1 - overall) * (1 / home_wins + 1 / away_wins))
        effects = abs(gain) * (is_shown & (abs(gain) > _LEAST_STANDARD_ERRORS * standard_errors))
        # A result of chance p moves a team's odds by (1 - p) of the effect, and the other by p.
        home_chance, away_chance = self._results / self._runs
        importance = 2 * home_chance * away_chance * effects.sum(axis=1)

        game = np.arange(len(effects))
        home = season.slots.home
        away = season.slots.away
        effects[game, [home, away]] = 0  # What is left is the effect on other teams.
        other = effects.argmax(axis=1)
        has_other = pl.when(pl.Series(effects.any(axis=1)))
        table = season.open_games.select(
            "game_id",
            "week",
            "home_team",
            "away_team",
            home_win_probability=home_chance,
            home_if_won=if_home_wins[game, home],
            home_if_lost=if_away_wins[game, home],
            away_if_won=if_away_wins[game, away],
            away_if_lost=if_home_wins[game, away],
            swing=gain[game, home] - gain[game, away],
            status="status",
            importance=importance,
            other_team=has_other.then(pl.Series(season.teams).gather(other)),
            other_if_home_won=has_other.then(if_home_wins[game, other]),
            other_if_away_won=has_other.then(if_away_wins[game, other]),
        )
        concerns_shown = is_shown[home] | is_shown[away] | (importance > 0)
        table = table.filter(concerns_shown & self._results.all(axis=0))
        return table.sort("importance", "swing", "game_id", descending=[True, True, False])


def win_range(shares: Floats) -> tuple[float, float]:
    """The lowest and highest wins of a team's range, from its `shares` of runs by half wins.

    Wins come whole, so the range between two quantiles would hold far more than it says. This one
    grows outwards from the mean, a win at a time, and stops where it holds nearest to 80%.
    """
    half_wins = np.arange(len(shares))
    # The ends are whole wins, unless the team has a tie to its name.
    ends = half_wins[shares.argmax() % WIN :: WIN]
    mean = np.round(shares @ half_wins, 1)
    nearest_first = ends[abs(ends - mean).argsort(kind="stable")]
    lows = np.minimum.accumulate(nearest_first)
    highs = np.maximum.accumulate(nearest_first)
    at_most = shares.cumsum()
    holds = at_most[highs] - at_most[lows] + shares[lows]
    misses_mean = (mean < lows) | (highs < mean)
    best = (abs(holds - _RANGE_HOLDS) + misses_mean).round(9).argmin()
    return lows[best] / WIN, highs[best] / WIN
