import numpy as np
import pytest

from playfit.aim import Gate, GaussianProcess
from playfit.aim.practice.playfield import simulate_makes
from playfit.aim.predictors.gp.kernels import KERNELS
from playfit.metrics import rmse

UNSEEN = simulate_makes(300, seed=99)


def exact_limit(monkeypatch, places):
    for module in ("model", "learning"):
        monkeypatch.setattr(f"playfit.aim.predictors.gp.{module}.EXACT_PLACES", places)


@pytest.mark.parametrize(
    ("kernel", "scale", "tolerance"),
    [("rbf", 120, 0.05), ("rbf", 15, 0.15), ("matern32", 60, 0.1), ("exponential", 100, 0.1)],
)
def test_it_is_close_to_the_exact_posterior_on_smooth_and_rough_surfaces(
    monkeypatch, kernel, scale, tolerance
):
    sample = simulate_makes(1_200, seed=0)
    covariance = 30**2 * KERNELS[kernel].between(sample.X / scale, sample.X / scale)
    y = np.linalg.cholesky(covariance + 5**2 * np.eye(1_200)) @ sample.wobble
    model = GaussianProcess(kernel, length_scale=scale, signal_sd=30, noise_sd=5)
    mean, sd = model.fit(sample.X, y).predict(UNSEEN.X, True)
    likelihood = model.log_marginal_likelihood_
    exact_limit(monkeypatch, 1_000)
    near_mean, near_sd = model.fit(sample.X, y).predict(UNSEEN.X, True)
    assert not model.exact_
    assert rmse((near_mean - mean) / sd) < tolerance
    assert rmse(near_sd / sd - 1) < 0.03
    assert model.log_marginal_likelihood_ == pytest.approx(likelihood, rel=0.01)


def test_add_crosses_the_limit_and_goes_on_matching_a_refit(monkeypatch):
    exact_limit(monkeypatch, 500)
    sample = simulate_makes(585, seed=0)
    rows = [*range(585), 7, 583]
    X, y = sample.X[rows], sample.targets(8)[rows] + np.arange(587) % 3
    hyperparameters = {"length_scale": 120, "signal_sd": 80, "noise_sd": 8}
    model = GaussianProcess("rbf", **hyperparameters).fit(X[:499], y[:499])
    for x, target in zip(X[499:], y[499:], strict=True):
        model.add(x, target)
    refit = GaussianProcess("rbf", **hyperparameters).fit(X, y)
    assert not model.exact_
    np.testing.assert_allclose(
        model.predict(UNSEEN.X, True), refit.predict(UNSEEN.X, True), atol=0.1
    )
    assert model.log_marginal_likelihood_ == pytest.approx(refit.log_marginal_likelihood_, abs=0.02)


def test_a_large_log_changes_over_by_itself():
    sample = simulate_makes(10_000, seed=0)
    model = GaussianProcess().fit(sample.X, sample.targets(8))
    assert not model.exact_ and model.noise_sd_ == pytest.approx(8, rel=0.05)
    assert rmse(model.predict(UNSEEN.X) - UNSEEN.truth) < 1.2


def test_merging_a_huge_logs_neighbours_changes_little_and_still_names_a_typo(monkeypatch):
    sample = simulate_makes(5_000, seed=0)
    y = sample.targets(30)
    y[17] += 250
    mean, sd = GaussianProcess().fit(sample.X, y).predict(UNSEEN.X, True)
    monkeypatch.setattr("playfit.aim.predictors.gp.learning._CROWDED_PLACES", 4_000)
    model = GaussianProcess().fit(sample.X, y)
    assert len(model.places_) < 4_500 and not model.exact_ and model.outliers_.tolist() == [17]
    np.testing.assert_allclose(model.predict(UNSEEN.X, True)[1], sd, rtol=0.1)
    assert rmse((model.predict(UNSEEN.X) - mean) / sd) < 0.15


def test_merging_keeps_the_extent_of_an_input_that_does_not_matter(monkeypatch):
    monkeypatch.setattr("playfit.aim.predictors.gp.learning._CROWDED_PLACES", 3_000)
    random = np.random.default_rng(0)
    X = random.random((3_500, 2))
    model = GaussianProcess().fit(X, X[:, 0] + random.normal(size=len(X)))
    assert Gate(model).fires([[0, 0], [1, 1]]).all()


def test_repeats_keep_a_large_log_exact():
    hoops = simulate_makes(50, seed=0)
    y = np.tile(hoops.truth, 2_000) + 8 * np.random.default_rng(0).normal(size=100_000)
    model = GaussianProcess().fit(np.tile(hoops.X, (2_000, 1)), y)
    assert model.exact_ and rmse(model.predict(hoops.X) - hoops.truth) < 0.3


@pytest.mark.parametrize(("kernel", "error"), [("rbf", 1e-7), ("auto", 0.3)])
def test_inducing_points_follow_the_makes_to_new_ground(kernel, error):
    sample = simulate_makes(800, seed=1)
    X = np.vstack([sample.X, sample.X[:2], [[620, 880], [625, 870]]])
    y = np.append(sample.targets(8), [*sample.truth[:2], 640, 650])
    model = GaussianProcess(kernel).fit(X[:800], y[:800])
    for x, target in zip(X[800:], y[800:], strict=True):
        model.add(x, target)
    names = ("length_scale", "signal_sd", "noise_sd")
    refit = GaussianProcess(model.kernel_, **{name: getattr(model, f"{name}_") for name in names})
    queries = [*UNSEEN.X, [620, 870]]
    expected = refit.fit(X, y).predict(queries, True)
    np.testing.assert_allclose(model.predict(queries, True), expected, atol=error, rtol=0)
