"""Drawing the rest of a season's games from the forecaster's posterior.

Each run draws how far every team's true strength lies from its estimate, and lets that drift:

    error[0] ~ N(0, covariance),    error[w] = error[w - 1] + a step with sd weekly_drift_sd
    edge = error[w, home] - error[w, away],    P(home wins) = win curve(home_margin + edge)

The whole postseason counts as one more week. The steps are uniform, which is several times as quick
to draw as normal, and a sum of them is as good as normal.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from playfit.arrays import Bools, Floats, Ints
from playfit.football.forecasting.outlook import Outlook
from playfit.football.game.score_table import game_sd, score_distributions
from playfit.football.seeding.bracket import with_results
from playfit.football.seeding.games import Outcomes, SeasonGames

Errors = NDArray[np.floating]
"""True strengths less their estimates, of shape (weeks, teams, runs)."""
PlayGames = Callable[[int, Ints, bool], Bools]
"""Plays postseason games. It takes their week of the postseason, from 0; the hosts and visitors, of
shape (2, ..., runs); and whether the hosts are at home. It says which hosts win."""

# The win curve's margins, in sds of a game. A greater upset is rarer than 1 in `_LUCK_DRAWS`.
_CURVE_SDS = np.linspace(-4.5, 4.5, 73)
_LUCK_DRAWS = 2**16


class Runs(NamedTuple):
    """A batch of runs whose listed regular games have been played.

    Attributes:
        random: The source of any further luck.
        open_outcomes: The home teams' outcomes in the open games, of shape (games, runs).
        outcomes: Every team's outcomes, as `GameSlots` gives them.
        play: Plays the postseason's games.
    """

    random: np.random.Generator
    open_outcomes: Outcomes
    outcomes: Outcomes
    play: PlayGames


class GameSampler:
    """A forecaster's outlook, as arrays in the season's order of teams and games.

    Attributes:
        outlook: The outlook itself.
        ratings: The teams' ratings today, in points.
        covariance: That of their errors.
        games: Three rows, with each open game's week from 0, its home team and its away team.
        margins: Each open game's mean home margin.
        listed_margins: The mean margin of one team over another where they are listed in the
            postseason, and otherwise NaN. Such a game has its own forecast and quarterbacks.
        weeks: The number of weeks left, with the postseason as the last.
    """

    def __init__(self, season: SeasonGames, outlook: Outlook) -> None:
        self.outlook = outlook
        self._season = season
        self._order = [outlook.teams.index(team) for team in season.teams]
        self.ratings = outlook.strengths[self._order]
        self.covariance = outlook.covariance[np.ix_(self._order, self._order)]
        # The symmetric root exists even where the covariance is singular.
        variances, axes = np.linalg.eigh(self.covariance)
        self._root = ((axes * np.sqrt(variances.clip(min=0))) @ axes.T).astype(np.float32)

        expected = outlook.games.select("game_id", "home_margin", "weeks_ahead")
        games = season.open_games.join(expected, "game_id", maintain_order="left")
        self.games = games["weeks_ahead", "home", "away"].to_numpy().T
        self.margins = games["home_margin"].to_numpy().astype(np.float32)
        self.weeks = self.games[0].max(initial=-1) + 2

        # The postseason starts after the last open game, or started some weeks ago.
        is_over = pl.col("outcome").is_not_null().all().over("week")
        weeks_over = season.playoff_games.filter(is_over)["week"].n_unique()
        self._postseason_start = self.weeks - 1 - weeks_over
        listed = season.playoff_games.join(expected, "game_id")
        self.listed_margins = np.full_like(self.covariance, np.nan)
        self.listed_margins[listed["home"], listed["away"]] = listed["home_margin"]
        self.listed_margins[listed["away"], listed["home"]] = -listed["home_margin"]

        self._grid = _CURVE_SDS * outlook.luck * game_sd(outlook.league, outlook.mean_total)
        scores = score_distributions(
            self._grid,
            outlook.mean_total,
            season=outlook.season,
            league=outlook.league,
            luck=outlook.luck,
        )
        self._curve = np.maximum.accumulate(scores.home_win_probability)
        # A game that would have been tied goes either way in the playoffs.
        self._playoff_curve = self._curve + scores.tie_probability / 2
        # A game's luck is the mean margin that the home team needs in order to win.
        quantiles = (np.arange(_LUCK_DRAWS) + 0.5) / _LUCK_DRAWS
        self._needed_to_win = np.interp(quantiles, self._curve, self._grid).astype(np.float32)
        self._needed_to_tie = -self._needed_to_win[::-1]

    def win_chance(self, margins: ArrayLike, *, playoff: bool = True) -> Floats:
        """The chance of a win at these mean margins. A playoff game cannot be tied."""
        curve = self._playoff_curve if playoff else self._curve
        return np.asarray(np.interp(np.asarray(margins), self._grid, curve))

    def draw_errors(self, random: np.random.Generator, count: int) -> Errors:
        """Runs come in pairs with opposite errors (antithetic variates), to halve the drawing."""
        shape = (len(self._root), (count + 1) // 2)
        errors = np.empty((self.weeks, len(self._root), count), np.float32)
        walk = self._root @ random.standard_normal(shape, dtype=np.float32)
        widest_step = np.float32(np.sqrt(12) * self.outlook.weekly_drift_sd)
        for week in errors:
            np.concatenate([walk, -walk[:, : count // 2]], axis=1, out=week)
            walk += widest_step * (random.random(shape, dtype=np.float32) - 0.5)
        return errors

    def play(
        self,
        random: np.random.Generator,
        errors: Errors,
        settled: Mapping[int, Outcomes],
        supposed: Bools,
    ) -> Runs:
        """Play the open games, but for those that are `settled`.

        `supposed` says whether one team beats another, should they meet in the postseason.
        """
        margins = edges(errors, self.games)
        margins += self.margins[:, None]
        luck = random.integers(_LUCK_DRAWS, size=margins.shape, dtype=np.uint16).astype(np.intp)
        # An outcome counts half wins: one for reaching a tie, and one more for a win.
        outcomes: Outcomes = (margins > self._needed_to_win.take(luck)).view(np.int8)
        outcomes += margins > self._needed_to_tie.take(luck)
        for game, outcome in settled.items():
            outcomes[game] = outcome
        run = np.arange(errors.shape[2])

        def play_postseason(week: int, games: Ints, at_home: bool) -> Bools:
            hosts, visitors = games
            strengths = self.outlook.strengths_in(self._postseason_start + week)[self._order]
            by_ratings = strengths[hosts] - strengths[visitors] + at_home * self.outlook.home_edge
            listed = self.listed_margins[hosts, visitors]
            margins = np.where(np.isnan(listed), by_ratings, listed)
            margins += errors[-1, hosts, run] - errors[-1, visitors, run]
            hosts_win = random.random(margins.shape) < self.win_chance(margins)
            return with_results(supposed, games, hosts_win)

        return Runs(random, outcomes, self._season.slots.outcomes(outcomes), play_postseason)


def edges(errors: Errors, games: Ints) -> Errors:
    """What the errors add to the home margins of games like `GameSampler.games`."""
    week, home, away = games
    return np.asarray(errors[week, home] - errors[week, away])
