import pickle

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.special import ndtr
from sklearn.utils.estimator_checks import check_estimator

from playfit import InputError
from playfit.aim import MakeProbability
from playfit.metrics import log_losses

RIDGES = {
    "straight": lambda x, y, z: y - 0.6 * x + 0.3 * z,
    "curved": lambda x, y, z: y - 0.5 * np.sin(3 * x),
    "two branches": lambda x, y, z: abs(y - 0.2 * x) - 0.5,
    "ring": lambda x, y, z: np.hypot(x, y) - 0.65,
}


def shots(ridge="straight", count=800, lost=0.1, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (count, 3))
    miss = RIDGES[ridge](*X.T)
    chance = (1 - lost) * (ndtr((0.12 - miss) / 0.05) - ndtr((-0.12 - miss) / 0.05))
    return X, rng.random(count) < chance, chance


def chances(model, X):
    return model.predict_proba(X)[:, 1]


@pytest.mark.parametrize("ridge", RIDGES)
def test_it_finds_a_thin_ridge(ridge):
    model = MakeProbability().fit(*shots(ridge)[:2])
    X, _, truth = shots(ridge, seed=1)
    assert np.mean((chances(model, X) - truth) ** 2) < 0.15 * truth.var()


@pytest.mark.parametrize("lost", [0.0, 0.35])
def test_the_height_allows_for_lost_makes_and_a_long_log_sharpens_the_fit(lost):
    X, made, truth = shots(count=12_000, lost=lost)
    model = MakeProbability().fit(X, made)
    assert model.height_ == pytest.approx(1 - lost, abs=0.12)
    brief = MakeProbability().fit(X[:500], made[:500])
    errors = [np.mean((chances(fit, X[:3000]) - truth[:3000]) ** 2) for fit in (model, brief)]
    assert errors[0] < 0.8 * errors[1]


def test_its_sd_matches_its_errors_and_shrinks_with_more_shots():
    X, _, truth = shots(seed=1)
    sds = []
    for count in (150, 1500):
        model = MakeProbability().fit(*shots(count=count)[:2])
        sds.append(np.mean(model.predict_sd(X) ** 2) ** 0.5)
        assert 0.4 < np.mean((chances(model, X) - truth) ** 2) ** 0.5 / sds[-1] < 1.6
    assert sds[1] < 0.7 * sds[0]


def test_pure_noise_gives_about_the_base_rate():
    rng = np.random.default_rng(0)
    X, made = rng.normal(size=(2400, 3)), rng.random(2400) < 0.3
    model = MakeProbability().fit(X[:400], made[:400])
    assert (
        log_losses(chances(model, X[400:]), made[400:]).mean()
        < log_losses(0.3, made[400:]).mean() + 0.04
    )


def test_units_and_row_order_do_not_matter_and_inputs_are_unchanged():
    X, made, _ = shots(count=300)
    before = X.copy()
    expected = chances(MakeProbability().fit(X, made), X)
    moved = X * [1e-4, 1, 1e5] + [3, -500, 0]
    model = MakeProbability().fit(moved[::-1], made[::-1])
    np.testing.assert_allclose(chances(model, moved), expected, atol=1e-4)
    np.testing.assert_array_equal(X, before)


def test_rows_with_blanks_teach_when_allowed():
    X, made, _ = shots()
    new, _, truth = shots(seed=1)
    X, new = (np.column_stack([points, points[:, 0] ** 2]) for points in (X, new))
    X[30:, 3] = np.nan
    with pytest.raises(InputError, match="NaN"):
        MakeProbability().fit(X, made)
    fits = [MakeProbability(allow_blanks=True).fit(X[:rows], made[:rows]) for rows in (800, 30)]
    errors = [np.mean((chances(fit, new) - truth) ** 2) for fit in fits]
    assert errors[0] < 0.5 * errors[1]


@pytest.mark.parametrize(("made", "low", "high"), [(0, 0, 0.1), (1, 0.85, 1)])
def test_one_outcome_alone_still_gives_two_columns(made, low, high):
    X = shots(count=60)[0]
    table = MakeProbability().fit(X, [made] * 60).predict_proba(X)
    assert table.shape == (60, 2)
    assert low < table[:, 1].mean() < high


@settings(max_examples=20)
@given(
    arrays(float, st.tuples(st.integers(1, 30), st.integers(1, 10)), elements=st.floats(-1e9, 1e9)),
    st.randoms(),
)
def test_any_table_gives_probabilities(X, random):
    model = MakeProbability().fit(X, [random.random() < 0.5 for _ in X])
    queries = np.vstack([X, X + 1e12])
    assert ((model.predict_proba(queries) > 0) & (model.predict_proba(queries) < 1)).all()
    assert (model.predict_sd(queries) <= 0.5).all()


def test_it_works_in_scikit_learn_and_on_frames():
    from sklearn.model_selection import cross_val_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    X, made, _ = shots(count=450)
    pipeline = make_pipeline(StandardScaler(), MakeProbability(seed=3))
    assert cross_val_score(pipeline, X, made, cv=3, scoring="roc_auc").min() > 0.9
    frame = pl.DataFrame(X, schema=["x", "y", "z"])
    model = pickle.loads(pickle.dumps(MakeProbability().fit(frame, made)))
    np.testing.assert_array_equal(chances(model, frame["z", "x", "y"]), chances(model, X))
    assert model.score(X, made) == np.mean((chances(model, X) > 0.5) == made)


def test_bad_input_gets_one_clear_message():
    with pytest.raises(InputError, match="1 or 0"):
        MakeProbability().fit([[1], [2]], [0, 0.5])
    with pytest.raises(InputError, match="not fitted yet"):
        MakeProbability().predict_proba([[1]])
    with pytest.raises(InputError, match="needs 2 inputs"):
        MakeProbability().fit([[1, 2]], [1]).predict_proba([[1, 2, 3]])


def test_walking_forward_on_real_shots_beats_the_gaussian_process_classifier(data):
    table = np.loadtxt(data / "aim" / "hoops-shots.csv", delimiter=",", skiprows=1)
    X, made = table[:, :4], table[:, 4]
    predicted = [
        chances(MakeProbability().fit(X[:start], made[:start]), X[start : start + 25])
        for start in range(150, len(X), 25)
    ]
    assert log_losses(np.concatenate(predicted), made[150:]).mean() < 0.40  # scikit-learn: 0.461


@pytest.mark.filterwarnings("ignore:Estimator .* does not inherit")
def test_it_passes_scikit_learns_checks():
    deliberate = {
        "check_fit1d": "a flat list is one input",
        "check_fit2d_predict1d": "a flat list is one query",
        "check_estimators_unfitted": "NotFittedError belongs to scikit-learn, which is not needed",
        "check_supervised_y_2d": "a column of outcomes is taken without a warning",
        "check_classifiers_one_label": "makes alone do not show that every other shot goes in",
    }
    results = check_estimator(MakeProbability(), on_fail=None, on_skip=None)
    failed = {result["check_name"] for result in results if result["status"] == "failed"}
    assert failed <= set(deliberate)


def test_readings_of_the_miss_teach_more_than_outcomes():
    X, made, _ = shots("curved", count=80, lost=0)
    miss = 100 * RIDGES["curved"](*X.T) + np.random.default_rng(0).normal(0, 5, 80)
    new, _, truth = shots("curved", lost=0, seed=1)
    plain, sided, read = (
        np.mean((chances(MakeProbability().fit(X, made, miss=each), new) - truth) ** 2)
        for each in (None, np.copysign(np.inf, miss), miss)
    )
    assert read < sided < plain
    with pytest.raises(InputError, match="a number or a pair for each of 80 shots"):
        MakeProbability().fit(X, made, miss=miss[1:])


@pytest.mark.parametrize("labels", [("miss", "hit"), ("no", "yes"), ("blue", "red")])
def test_words_for_outcomes_give_the_same_chances_as_0_and_1(labels):
    X, made, _ = shots(count=200)
    words = np.array(labels)[made.astype(int)]
    model = MakeProbability().fit(X, words)
    assert tuple(model.classes_) == labels
    np.testing.assert_array_equal(chances(model, X), chances(MakeProbability().fit(X, made), X))
    assert model.score(X, words) == np.mean(model.predict(X) == words) > 0.8
