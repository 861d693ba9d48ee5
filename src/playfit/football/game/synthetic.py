"""A simulated league whose true ratings are known, to try everything on without any data."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from playfit.arrays import Floats
from playfit.football.data.field_position import field_value
from playfit.football.data.leagues import NFL
from playfit.football.data.teams import NFL_TEAMS
from playfit.football.game.drive_log import logged_games
from playfit.football.game.drive_model import QUARTER
from playfit.football.game.matchup import GameRatings
from playfit.football.game.score_table import Rules
from playfit.football.game.seeds import generator
from playfit.football.ratings.model import Ratings

FIRST_SEASON = 2101
"""Far enough off that nobody takes it for real."""
WEEKS_PLAYED = 12

_RATING_SD = np.array([[0.55], [0.5]])  # offense and defense: about twice the NFL's
_CARRY_OVER = 0.6  # the correlation of a rating with the last season's
# Division rivals twice, another division of each conference, and the teams in the same place in
# three more divisions.
_FLIPS = (1, 1, 2, 2, 3, 3, 4, 5, 6, 7, 16, 17, 18, 19, 8, 12, 20)
_MARKET_ERROR = 2.0  # the sd of a line about the true mean, in points


@dataclass(frozen=True, eq=False)
class SyntheticLeague:
    """Whole seasons, and the last one's first `WEEKS_PLAYED` weeks.

    Attributes:
        truth: The ratings that the last season was played with.
        drives: `season`, `week`, `offense`, `defense`, `start_points` and `end_points`.
        schedule: The games. The lines are the truth plus noise.
    """

    truth: Ratings
    drives: pl.DataFrame
    schedule: pl.DataFrame


def synthetic_league(seed: int, *, seasons: int = 2) -> SyntheticLeague:
    """Draw ratings for the NFL's 32 teams, and play their games drive by drive."""
    rng = generator(seed)
    per_drive, *changes = _RATING_SD * rng.standard_normal((seasons + 1, 2, len(NFL_TEAMS)))
    rows = []
    for season, change in enumerate(changes, start=FIRST_SEASON):
        per_drive = _CARRY_OVER * per_drive + (1 - _CARRY_OVER**2) ** 0.5 * change
        truth = _ratings(per_drive)
        played = GameRatings(truth)
        for week, home, away in _pairings(rng):
            matchup = played.matchup(home, away)
            rows.append((season, week, home, away, matchup.home_margin, matchup.total))
    names = ["season", "week", "home_team", "away_team", "margin", "total"]
    games = pl.DataFrame(rows, names, orient="row").with_row_index("game")
    margins = games["margin"].to_numpy()
    totals = games["total"].to_numpy()

    so_far = (pl.col("season") < pl.col("season").max()) | (pl.col("week") <= WEEKS_PLAYED)
    drives = logged_games(margins, totals, Rules.of(NFL), rng)
    drives = drives.join(games.filter(so_far), on="game", maintain_order="left")
    finals = drives.group_by("game").agg(
        home_score=pl.col("home_points").last(), away_score=pl.col("away_points").last()
    )
    lines = np.round(2 * rng.normal([margins, totals], _MARKET_ERROR)) / 2 + 0.0
    schedule = games.join(finals, on="game", how="left", maintain_order="left").select(
        *names[:4], "home_score", "away_score", spread_line=lines[0], total_line=lines[1]
    )
    return SyntheticLeague(truth, _in_expected_points(drives), schedule)


def _ratings(values: Floats) -> Ratings:
    offense, defense = (dict(zip(NFL_TEAMS, unit.tolist(), strict=True)) for unit in values)
    return Ratings(0.0, offense, defense)


def _pairings(rng: np.random.Generator) -> list[tuple[int, str, str]]:
    """The week, home team and away team of each game, in 17 weeks like the NFL's.

    A team's number has one bit for its conference, two for its division and two for its place.
    Flipping the same bits of every number pairs the whole league off.
    """
    weeks = [(flip, index % 2) for index, flip in enumerate(_FLIPS)]
    return [
        (week, NFL_TEAMS[team], NFL_TEAMS[team ^ flip])
        for week, (flip, higher_hosts) in enumerate(rng.permutation(weeks), start=1)
        for team in range(len(NFL_TEAMS))
        if (team > team ^ flip) == higher_hosts
    ]


def _in_expected_points(drives: pl.DataFrame) -> pl.DataFrame:
    """A drive is worth its score at the end, or else what the next drive starts with."""
    half = (pl.col("quarter") + 1) // 2
    seconds_left = pl.col("clock") + QUARTER * pl.col("quarter").is_in([1, 3])
    start = field_value().at(pl.col("start_yards_to_goal"), seconds_left)
    kept_ball = pl.col("at_home") == pl.col("at_home").shift(-1)
    next_start = start.shift(-1)
    handed_on = pl.when(kept_ball).then(next_start).otherwise(-next_start).over("game", half)
    end = pl.when(pl.col("points") != 0).then("points").otherwise(handed_on.fill_null(0.0))
    return drives.select(
        "season",
        "week",
        offense=pl.when("at_home").then("home_team").otherwise("away_team"),
        defense=pl.when("at_home").then("away_team").otherwise("home_team"),
        start_points=start.round(3),
        end_points=end.round(3),
    )
