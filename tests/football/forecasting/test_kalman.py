import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from playfit.football.forecasting.kalman import State, Transition
from playfit.football.forecasting.settings import Drift


@settings(max_examples=25)
@given(st.integers(0, 10_000))
def test_the_filter_equals_gaussian_process_regression(seed):
    random, size = np.random.default_rng(seed), 4
    keep, variance = random.uniform(0.5, 0.99, size), random.uniform(0.5, 3, size)
    level, times = random.normal(size=size), np.cumsum(random.integers(1, 4, 6))
    rows, seen = random.normal(size=(6, size)), random.normal(size=6)
    noise = random.uniform(1, 2, 6)

    state = State(level[None].copy(), np.diag(variance)[None])
    step = Transition(keep[None], (variance * (1 - keep**2))[None], level[None])
    for at, gap in enumerate(np.diff(times, prepend=0)):
        state.predict(step.repeated(gap))
        projection = state.project(np.arange(size)[None], rows[None, [at]])
        state = state.given(projection, seen[at] - projection.mean, noise[None, [at]])

    kernel = variance * keep ** np.abs(times[:, None] - times)[:, :, None]
    among = np.einsum("ik,ijk,jk->ij", rows, kernel, rows) + np.diag(noise)
    with_last = rows * kernel[-1]
    assert np.allclose(
        state.mean, level + with_last.T @ np.linalg.solve(among, seen - rows @ level)
    )
    explained = with_last.T @ np.linalg.solve(among, with_last)
    assert np.allclose(state.covariance, np.diag(variance) - explained)


def test_a_large_update_of_two_filters_is_the_textbooks():
    random, size, games = np.random.default_rng(0), 30, 101
    root, mean = random.normal(size=(2, size, size)), random.normal(size=(2, size))
    covariance = root @ root.swapaxes(1, 2)
    variables, weights = random.integers(size, size=(games, 3)), random.normal(size=(2, games, 3))
    innovation, noise = random.normal(size=(2, games)), random.uniform(1, 2, (2, games))
    state = State(mean.copy(), covariance.copy())
    state = state.given(state.project(variables, weights), innovation, noise)
    for at in range(2):
        rows = np.zeros((games, size))
        np.add.at(rows, (np.arange(games)[:, None], variables), weights[at])
        spread = rows @ covariance[at] @ rows.T + np.diag(noise[at])
        gain = covariance[at] @ rows.T @ np.linalg.inv(spread)
        assert np.allclose(state.mean[at], mean[at] + gain @ innovation[at])
        assert np.allclose(state.covariance[at], covariance[at] - gain @ spread @ gain.T)


def test_the_stationary_variance_is_where_seasons_of_drift_end_up():
    drift, variance = Drift(0.98, 0.5, 0.7, 2.5), 0.0
    for _ in range(100):
        for _ in range(17):
            variance = drift.weekly_keep**2 * variance + drift.weekly_sd**2
        variance = drift.yearly_keep**2 * variance + drift.yearly_sd**2
    assert np.isclose(drift.stationary_variance, variance, rtol=0.01)
