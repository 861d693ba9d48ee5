import numpy as np
import pytest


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
