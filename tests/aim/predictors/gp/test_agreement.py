"""The Gaussian process against scikit-learn, finite differences and published figures."""

import numpy as np
import polars as pl
import pytest
from scipy.interpolate import interp1d
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern, WhiteKernel

from playfit.aim import GaussianProcess, fetch_makes
from playfit.aim.practice.playfield import simulate_makes
from playfit.aim.predictors.gp.kernels import KERNELS
from playfit.aim.predictors.gp.objective import Constraints, Iterate, Objective, SearchSpace
from playfit.aim.predictors.gp.sparse import lay_out
from playfit.aim.predictors.places import gather
from playfit.metrics import coverage, rmse
from playfit.threads import one_thread

ORDERS = {"rbf": np.inf, "matern52": 2.5, "matern32": 1.5, "exponential": 0.5}
QUERIES = simulate_makes(20, seed=9).X


def with_repeats(shots, seed=0):
    random, sample = np.random.default_rng(seed), simulate_makes(shots, seed)
    rows = np.append(np.arange(shots), random.integers(0, 4, shots // 3))
    return sample.X[rows], sample.truth[rows] + 6 * random.normal(size=len(rows))


@pytest.mark.parametrize("kernel", ORDERS)
@pytest.mark.parametrize("scale", [80.0, [60.0, 130.0]])
def test_at_equal_settings_it_matches_scikit_learn(kernel, scale):
    X, y = with_repeats(40)
    ours = GaussianProcess(kernel, length_scale=scale, signal_sd=50, noise_sd=7, mean=400).fit(X, y)
    covariance = ConstantKernel(50**2) * Matern(scale, nu=ORDERS[kernel])
    theirs = GaussianProcessRegressor(covariance, alpha=7**2, optimizer=None).fit(X, y - 400)
    mean, sd = theirs.predict(QUERIES, return_std=True)
    close = {"atol": 1e-8, "rtol": 0}
    np.testing.assert_allclose(ours.predict(QUERIES), mean + 400, **close)
    for rows in (slice(None), slice(1)):
        np.testing.assert_allclose(
            ours.predict(QUERIES[rows], True), [mean[rows] + 400, sd[rows]], **close
        )
        _, shot_sd = ours.predict(QUERIES[rows], return_std=True, include_noise=True)
        np.testing.assert_allclose(shot_sd, np.hypot(sd[rows], 7), **close)
    assert ours.log_marginal_likelihood_ == pytest.approx(
        theirs.log_marginal_likelihood_value_, abs=1e-8
    )


@pytest.mark.parametrize("kernel", ["rbf", "matern52"])
def test_a_named_kernel_stays_exact_on_a_log_large_enough_for_inducing_points(kernel):
    X, y = with_repeats(700)
    ours = GaussianProcess(kernel, length_scale=120, signal_sd=50, noise_sd=7, mean=400).fit(X, y)
    covariance = ConstantKernel(50**2) * Matern(120, nu=ORDERS[kernel])
    theirs = GaussianProcessRegressor(covariance, alpha=7**2, optimizer=None).fit(X, y - 400)
    for queries, error in ((QUERIES, 1e-8), (3 * QUERIES - 2 * QUERIES.mean(axis=0), 1e-7)):
        mean, sd = theirs.predict(queries, return_std=True)
        singly = np.hstack([ours.predict(query, True) for query in queries])
        for answer in (ours.predict(queries, True), singly):
            np.testing.assert_allclose(answer, [mean + 400, sd], atol=error, rtol=0)
    expected = theirs.log_marginal_likelihood_value_
    assert ours.log_marginal_likelihood_ == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("kernel", KERNELS.values(), ids=KERNELS)
@pytest.mark.parametrize("inducing", [0, 15])
@pytest.mark.parametrize(
    "fixed",
    [Constraints(), Constraints(signal_sd=40, shared_scale=True), Constraints(noise_sd=5)],
)
def test_gradients_match_finite_differences(kernel, inducing, fixed):
    X, y = with_repeats(130)
    places = gather(X, y)
    space = SearchSpace(places, fixed)
    vector = space.at(0.6, 0.05)
    layout = (
        lay_out(space.hyperparameters(kernel, vector), places, inducing, 0) if inducing else None
    )
    objective = Objective(kernel, space, places, y.mean(), layout)
    expected = approx_fprime(vector, lambda vector: Iterate(objective, vector).value, 1e-6)
    gradient, _ = Iterate(objective, vector).gradient_and_hessian
    np.testing.assert_allclose(gradient, expected, atol=1e-3)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("shots", "options"),
    [
        (40, {}),
        (40, {"shared_scale": True}),
        (40, {"noise_sd": 9}),
        (40, {"signal_sd": 30}),
        (40, {"length_scale": [70, 90]}),
        (150, {}),
        (350, {}),
    ],
)
def test_it_finds_as_good_a_likelihood_as_scikit_learn_with_restarts(shots, options):
    X, y = with_repeats(shots, seed=3)

    def setting(name, start, power):
        fixed = name in options
        return (np.power(options[name], power) * 1.0, "fixed") if fixed else (start, (1e-2, 1e7))

    scale = 100.0 if options.get("shared_scale") else [100.0, 100.0]
    kernel = ConstantKernel(*setting("signal_sd", 1e3, 2)) * RBF(*setting("length_scale", scale, 1))
    kernel += WhiteKernel(*setting("noise_sd", 30, 2))
    with one_thread():
        theirs = GaussianProcessRegressor(
            kernel, n_restarts_optimizer=int(shots < 200), random_state=0
        )
        theirs.fit(X, y - y.mean())
    ours = GaussianProcess("rbf", **options).fit(X, y)
    assert ours.log_marginal_likelihood_ == pytest.approx(
        theirs.log_marginal_likelihood_value_, abs=0.02
    )
    for name in options.keys() - {"shared_scale"}:
        np.testing.assert_allclose(getattr(ours, f"{name}_"), options[name])


@pytest.mark.parametrize(("shots", "logs"), [(50, 40), (1_000, 5)])
def test_intervals_cover_simulated_shots_and_their_surface(shots, logs):
    shares = []
    for seed in range(logs):
        sample, unseen = simulate_makes(shots, seed), simulate_makes(500, 1_000 + seed)
        model = GaussianProcess().fit(sample.X, sample.targets(8))
        mean, sd = model.predict(unseen.X, return_std=True)
        shot_sd = np.hypot(sd, model.noise_sd_)
        shares.append(
            [coverage(mean - unseen.targets(8), shot_sd), coverage(mean - unseen.truth, sd)]
        )
    of_shots, of_surface = np.mean(shares, axis=0)
    assert 0.92 <= of_shots <= 0.97 and of_surface > 0.88


def leave_one_out(model, X, y):
    fits = (model.fit(np.delete(X, at, axis=0), np.delete(y, at)) for at in range(len(y)))
    return rmse([fit.predict(x)[0] - target for fit, x, target in zip(fits, X, y, strict=True)])


def test_real_makes(data):
    assert leave_one_out(GaussianProcess(), *fetch_makes(data / "aim/hoops-makes.csv")) <= 17.32


def test_meuse_is_no_worse_than_ordinary_kriging(data):
    X, zinc = fetch_makes(data / "aim/meuse.csv", inputs=["x", "y"], target="zinc", outcome="none")
    assert leave_one_out(GaussianProcess(), X, np.log(zinc)) <= 0.3936


def test_jura_agrees_with_the_published_figure(data):
    train, test = (pl.read_csv(data / f"aim/jura-{part}.csv") for part in ("train", "test"))
    model = GaussianProcess().fit(train["Xloc", "Yloc"], train["Cd"])
    assert np.abs(model.predict(test) - test["Cd"].to_numpy()).mean() <= 0.585


def test_a_tuned_table_is_predicted_better_than_by_straight_lines(data):
    table = pl.read_csv(data / "aim/robot-table-four-targets.csv").to_numpy()
    distance, speed = table[:, 0], table[:, 2]
    lines = [
        interp1d(np.delete(distance, at), np.delete(speed, at), fill_value="extrapolate")(x) - y
        for at, (x, y) in enumerate(zip(distance, speed, strict=True))
    ]
    assert leave_one_out(GaussianProcess(), distance, speed) < rmse(lines)
