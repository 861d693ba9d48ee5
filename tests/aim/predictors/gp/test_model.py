import numpy as np
import pytest

from playfit import InputError, PlayfitWarning
from playfit.aim import GaussianProcess
from playfit.aim.practice.playfield import simulate_makes

SAMPLE = simulate_makes(50, seed=0)
X, Y = SAMPLE.X, SAMPLE.targets(6)
QUERIES = simulate_makes(30, seed=1).X


def same_settings(model):
    names = ("length_scale", "signal_sd", "noise_sd")
    return GaussianProcess(model.kernel_, **{name: getattr(model, f"{name}_") for name in names})


@pytest.mark.parametrize("kernel", ["rbf", "exponential"])
def test_add_equals_a_refit_at_the_same_settings(kernel):
    model = GaussianProcess(kernel, noise_sd=6).fit(X[:40], Y[:40])
    rows = [40, 3, 41, 3, 40, 0, 17, 42, 42]  # new places, and repeats of old and new ones
    targets = Y[rows] + np.arange(len(rows))
    for row, target in zip(rows[:6], targets, strict=False):
        model.add(X[row], target)
    model.add(X[rows[6:]], targets[6:])
    refit = same_settings(model).fit(np.vstack([X[:40], X[rows]]), np.append(Y[:40], targets))
    np.testing.assert_allclose(
        model.predict(QUERIES, True), refit.predict(QUERIES, True), atol=1e-8, rtol=0
    )
    assert model.log_marginal_likelihood_ == pytest.approx(refit.log_marginal_likelihood_, abs=1e-8)


def test_far_from_data_it_falls_back_on_the_mean():
    model = GaussianProcess().fit(X, Y)
    mean, sd = model.predict([1e5, -1e5], return_std=True)
    assert (mean[0], sd[0]) == pytest.approx((Y.mean(), model.signal_sd_))


def test_units_and_origins_do_not_matter():
    pixels = GaussianProcess().fit(X, Y)
    other = GaussianProcess().fit(X * [1e3, 1e-3] + [1e9, 0], Y * 1e-3 + 50)
    mean, sd = other.predict(QUERIES * [1e3, 1e-3] + [1e9, 0], True)
    np.testing.assert_allclose(
        [(mean - 50) * 1e3, sd * 1e3], pixels.predict(QUERIES, True), rtol=1e-5
    )
    np.testing.assert_allclose(other.length_scale_, pixels.length_scale_ * [1e3, 1e-3], rtol=1e-5)


def test_repeats_with_different_targets_measure_the_noise():
    wobble = np.random.default_rng(0).normal(size=(3, 200))
    y = np.array([[400], [450], [430]]) + 8 * wobble
    model = GaussianProcess().fit(np.repeat(X[:3], 200, axis=0), y.ravel())
    mean, sd = model.predict(X[:3], return_std=True)
    assert model.noise_sd_ == pytest.approx(8, rel=0.1)
    np.testing.assert_allclose(mean, y.mean(axis=1), atol=0.2)
    np.testing.assert_allclose(sd, 8 / 200**0.5, rtol=0.1)


def test_a_log_pasted_twice_does_not_look_noise_free():
    twice = GaussianProcess().fit(np.vstack([X, X]), np.append(Y, Y))
    assert twice.noise_sd_ == pytest.approx(GaussianProcess().fit(X, Y).noise_sd_)


def test_one_make():
    mean, sd = GaussianProcess().fit([[450, 715]], [463]).predict([[450, 715], [300, 600]], True)
    assert mean.tolist() == [463, 463] and 1 < sd[0] < sd[1] / 2


@pytest.mark.parametrize("level", [0, 0.1, 463])
def test_a_constant_target(level):
    mean, sd = GaussianProcess().fit(X, np.full(50, level)).predict(QUERIES, True)
    np.testing.assert_allclose(mean, level, atol=1e-10)
    assert ((sd > 0) & (sd < 1)).all()


def test_a_constant_input_changes_nothing_until_a_query_leaves_it():
    def beside(inputs, value):
        return np.column_stack([inputs, np.full(len(inputs), value)])

    model = GaussianProcess().fit(beside(X, 30), Y)
    expected = GaussianProcess().fit(X, Y).predict(QUERIES, True)
    np.testing.assert_allclose(model.predict(beside(QUERIES, 30), True), expected, rtol=1e-3)
    assert (model.predict(beside(QUERIES, 60), True)[1] > 3 * expected[1]).all()


@pytest.mark.parametrize("kernel", ["rbf", "matern52", "auto"])
def test_noise_free_points_on_a_plane(kernel):
    model = GaussianProcess(kernel).fit(X, X @ [1.1, -0.2] + 40)
    mean, sd = model.predict(np.vstack([X, QUERIES]), return_std=True)
    np.testing.assert_allclose(mean, np.vstack([X, QUERIES]) @ [1.1, -0.2] + 40, atol=0.05)
    assert ((sd >= 0) & (sd < 0.1)).all()


def test_a_handful_of_pure_noise_does_not_make_it_sure_everywhere():
    for seed in range(30):
        random = np.random.default_rng(seed)
        y = random.normal(size=6)
        model = GaussianProcess().fit(random.random((6, 2)), y)
        assert np.median(model.predict(random.random((50, 2)), True)[1]) > 0.15 * y.std()
        assert model.predict([5, 5], True)[1] > 0.5 * y.std()


def test_one_mistyped_input_does_not_spoil_the_rest():
    model = GaussianProcess().fit(np.vstack([X, [450, 715_000]]), np.append(Y, 460))
    assert model.noise_sd_ == pytest.approx(6, rel=0.3)


def test_auto_picks_the_kernel_with_the_best_evidence():
    steps = np.arange(100.0)
    walk = np.random.default_rng(0).normal(size=100).cumsum()
    assert GaussianProcess().fit(steps, walk).kernel_ == "exponential"
    assert GaussianProcess().fit(steps, np.sin(steps / 5) + walk[::-1] % 0.01).kernel_ == "rbf"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kernel": "cubic"}, "Choose from rbf"),
        ({"length_scale": [1, 2, 3]}, "3 values for 2 inputs"),
        ({"length_scale": 0}, "length_scale must be a positive"),
        ({"signal_sd": np.nan}, "signal_sd must be"),
        ({"mean": "high"}, "mean must be"),
        ({"noise_sd": 0}, "same inputs have different targets"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        GaussianProcess(**options).fit([[1, 2], [1, 2], [3, 4]], [1, 2, 3])


@pytest.mark.parametrize("kernel", ["auto", "rbf"])
@pytest.mark.parametrize("shots", [20, 200])
def test_makes_at_one_spot_pin_it_down_as_their_mean_does(kernel, shots):
    y = 460 + 8 * np.random.default_rng(shots).normal(size=shots)
    model = GaussianProcess(kernel).fit([[450, 715]] * shots, y)
    assert model.predict([450, 715], True)[1] == pytest.approx(y.std(ddof=1) / shots**0.5, rel=0.15)
    assert model.signal_sd_ < 40


@pytest.mark.parametrize("kernel", ["auto", "rbf"])
@pytest.mark.parametrize("width", [30, 50])
def test_many_useless_inputs_do_not_stop_it_from_finishing(kernel, width):
    random = np.random.default_rng(5)
    X = random.normal(size=(150, width))
    model = GaussianProcess(kernel).fit(X[:100], X[:100, 0] + 0.1 * random.normal(size=100))
    assert model.score(X[100:], X[100:, 0]) > 0.95


def test_it_says_when_it_runs_out_of_steps(monkeypatch):
    monkeypatch.setattr("playfit.aim.predictors.gp.objective._MOST_STEPS", 1)
    with pytest.warns(PlayfitWarning, match="limit of steps"):
        GaussianProcess("rbf").fit(X, Y)
