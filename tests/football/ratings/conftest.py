import numpy as np
import polars as pl
import pytest


@pytest.fixture(scope="session")
def league():
    """Simulated drives with random pairings. `whole` rounds the changes, which makes many ties."""

    def league(seed=0, *, teams=8, weeks=10, drives=6, spread=0.5, noise=2.5, whole=False):
        random = np.random.default_rng(seed)
        offense, defense = random.normal(0, spread, (2, teams))
        rows = []
        for week in range(1, weeks + 1):
            order = random.permutation(teams)
            for one, other in zip(order[::2], order[1::2], strict=False):
                for a, b in [(one, other), (other, one)] * drives:
                    change = 0.2 + offense[a] - defense[b] + random.normal(0, noise)
                    change = float(round(change)) if whole else change
                    rows.append((f"T{a:03}", f"T{b:03}", week, 1.0, 1 + change))
        return pl.DataFrame(rows, ["offense", "defense", "week", "start", "end"], orient="row")

    return league


@pytest.fixture(scope="session")
def design():
    """The explicit design matrix and targets, built without playfit."""

    def design(frame, teams):
        offense, defense = (frame[side].to_numpy()[:, None] == teams for side in frame.columns[:2])
        matrix = np.column_stack([np.ones(len(frame)), -1.0 * defense, offense])
        return matrix, (frame.to_series(4) - frame.to_series(3)).to_numpy()

    return design


@pytest.fixture(scope="session")
def vector():
    return lambda ratings: np.array(
        [ratings.constant, *ratings.defense.values(), *ratings.offense.values()]
    )
