"""Playing one matchup many times."""

import numpy as np

from playfit.errors import check_range
from playfit.football.game.engine import BATCH, Scores, play_games
from playfit.football.game.matchup import Matchup, league
from playfit.football.game.results import Games
from playfit.football.game.rules import Overtime, overtime_rules
from playfit.football.game.score_table import tilt
from playfit.football.ratings.model import Ratings
from playfit.progress import Progress, silent

MAX_GAMES = 50_000_000


def simulate(
    ratings: Ratings,
    home: str,
    away: str,
    *,
    games: int = 100_000,
    seed: int | None = None,
    neutral: bool = False,
    home_edge: float | None = None,
    raw: bool = False,
    playoff: bool = False,
    season: int | None = None,
    progress: Progress = silent,
) -> Games:
    """Play `home` against `away` many times, drive by drive.

    The mean margin is drives a team x the ratings' difference a drive, plus `home_edge` unless
    `neutral`. Ratings are shrunk to what their data supports unless `raw`. `season` and
    `playoff` choose the overtime rules, today's by default.
    """
    check_range("The number of games", games, 1, MAX_GAMES)
    matchup = league(ratings, home_edge=home_edge, raw=raw).matchup(home, away, neutral=neutral)
    rules, rng, games = overtime_rules(season, playoff), generator(seed), int(games)
    home_points, away_points = np.empty((2, games), np.int32)
    overtimes = 0
    for first in range(0, games, BATCH):
        part = slice(first, min(first + BATCH, games))
        scores = play_matchup(matchup, part.stop - first, rules, rng)
        home_points[part] = (scores.total + scores.margin) // 2
        away_points[part] = (scores.total - scores.margin) // 2
        overtimes += int(np.count_nonzero(scores.overtime))
        progress(part.stop, games)
    home_points.flags.writeable = away_points.flags.writeable = False
    return Games(matchup, rules, home_points, away_points, overtimes / games)


def play_matchup(matchup: Matchup, count: int, rules: Overtime, rng: np.random.Generator) -> Scores:
    """One batch. The favourite takes the same draws at either end, so a swap mirrors exactly."""
    swapped = (matchup.home_margin, matchup.home) < (0, matchup.away)
    margins = np.array([abs(matchup.home_margin)])
    if matchup.margin_sd:
        margins = rng.normal(margins, matchup.margin_sd, count)
    favourite, underdog = (
        np.broadcast_to(tilt(side, matchup.total), count) for side in (margins, -margins)
    )
    scores = play_games(favourite, underdog, rules, rng)
    return Scores(-scores.margin, scores.total, scores.overtime) if swapped else scores


def generator(seed: int | None) -> np.random.Generator:
    if seed is not None:
        check_range("The seed", seed, 0, 2**128)
    return np.random.Generator(np.random.SFC64(seed))
