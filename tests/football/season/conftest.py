import numpy as np
import polars as pl
import pytest

from playfit import football
from playfit.football.data.teams import NFL_DIVISIONS

DIVISIONS = list(NFL_DIVISIONS.values())


@pytest.fixture(scope="session")
def real_schedule(data):
    return football.read_schedule(data / "football/games-1999-2021.csv")


@pytest.fixture(scope="session")
def nfl_games():
    """A simulated season shaped like the NFL's: 16 games a team, blank after week `through`."""

    def weeks():
        for shift in (1, 2, 3, 1, 2, 3):  # twice against each team of the division
            yield [((d, t), (d, t ^ shift)) for d in range(8) for t in range(4)]
        for other in (1, 4):  # a division of each conference
            for shift in range(4):
                yield [((d, t), (d ^ other, t ^ shift)) for d in range(8) for t in range(4)]
        for other in (2, 3):
            yield [((d, t), (d ^ other, t)) for d in range(8) for t in range(4)]

    def nfl_games(seed=0, *, through=16, season=2020, ties=0.02):
        random, rows = np.random.default_rng(seed), []
        for week, pairs in enumerate(weeks(), start=1):
            for pair in [pair for pair in pairs if pair[0] < pair[1]]:
                home, away = (DIVISIONS[d][t] for d, t in pair[:: (-1) ** week])
                margin = 0 if random.random() < ties else int(random.choice([-7, 7]))
                scores = (20 + margin, 20) if week <= through else (None, None)
                rows.append((season, week, "REG", home, away, *scores))
        names = ["season", "week", "game_type", "home_team", "away_team"]
        frame = pl.DataFrame(rows, [*names, "home_score", "away_score"], orient="row")
        return frame.cast({"home_score": pl.Int64, "away_score": pl.Int64})

    return nfl_games
