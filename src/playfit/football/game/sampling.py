"""Playing a matchup as its distribution says, uncertainty and luck included.

The table of scores treats a matchup as a mixture of the points of its grid. Each game here is
played at a point drawn from that same mixture, so the simulator and the table agree.

No mixture varies less than the simulator does. Where margins must, games are resampled, with
weights raked (iterative proportional fitting) to the table's margins and totals.

Deming and Stephan (1940), "On a least squares adjustment of a sampled frequency table when the
expected marginal totals are known", Annals of Mathematical Statistics 11.
"""

from dataclasses import replace

import numpy as np

from playfit.arrays import Floats, Ints
from playfit.football.game.engine import BATCH, Array, Scores, play_games
from playfit.football.game.matchup import Matchup
from playfit.football.game.score_table import Rules

_RAKING_ROUNDS = 3  # margins and totals are nearly independent, so raking settles at once


class MatchupSampler:
    """Plays one matchup.

    Attributes:
        rules: What its games are played by.
        narrows: Whether its margins vary less than the simulator's, so that games are resampled.
    """

    def __init__(self, matchup: Matchup, season: int | None, playoff: bool) -> None:
        self.rules = Rules.of(matchup.ratings.league, season, playoff)
        # The favourite is played as the home team, so that a swap mirrors every game exactly.
        away_is_favourite = (matchup.home_margin, matchup.home) < (0, matchup.away)
        self._sign = -1 if away_is_favourite else 1
        favourite_at_home = replace(matchup, home_margin=abs(matchup.home_margin))
        self._expected = favourite_at_home.distribution(season, playoff)
        margins, columns, weights, percents = self._expected.mixture
        self.narrows = percents.item() < 100

        table = self.rules.table
        grid = np.meshgrid(margins, table.mean_totals[columns])
        self._margins, self._totals = np.array(grid, np.float64).reshape(2, -1)
        self._weights = weights.ravel()
        self._tilts = table.tilt([self._margins, -self._margins], self._totals)
        on_grid = self._margins.clip(*table.mean_margins[[0, -1]])
        self._extra_points = (self._margins - on_grid).astype(np.int16)

    def draw_means(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """The mean home margin and the mean total to play each of `count` games at."""
        points = self._draw_grid_points(count, rng)
        return self._sign * self._margins[points], self._totals[points]

    def play(self, count: int, rng: np.random.Generator) -> Scores:
        """The scores of `count` games, which are at most a `BATCH`."""
        points = self._draw_grid_points(BATCH if self.narrows else count, rng)
        favourite, underdog = self._tilts.take(points, axis=1)
        scores = play_games(favourite, underdog, self.rules.overtime, rng, style=self.rules.style)
        # Past the grid's edge, the rest of the mean margin is added to the winner's score.
        extra = self._extra_points[points]
        extra *= np.sign(extra) == np.sign(scores.margin)
        margin = self._sign * (scores.margin + extra)
        total = scores.total + np.abs(extra)
        kept = self.resample(margin, total, count, rng)
        return Scores(margin[kept], total[kept], scores.overtime[kept])

    def resample(self, margin: Array, total: Array, count: int, rng: np.random.Generator) -> Ints:
        """Which `count` of these games to keep, so that they vary as little as they should."""
        if not self.narrows:
            return np.arange(count)
        targets = [
            (total, self._expected.total_distribution),
            (self._sign * margin, self._expected.margin_distribution),
        ]
        weights = np.ones(len(margin))
        for points, target in targets * _RAKING_ROUNDS:
            # The floor keeps a score that the table never reaches from dividing 0 by 0.
            wanted = target.exactly(points).clip(min=1e-100)
            cell = points - points.min()
            weights *= wanted / np.bincount(cell, weights)[cell]
        return rng.choice(len(margin), count, p=weights / weights.sum())

    def _draw_grid_points(self, count: int, rng: np.random.Generator) -> Ints:
        return rng.choice(len(self._weights), count, p=self._weights)
