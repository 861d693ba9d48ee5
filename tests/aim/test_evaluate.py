import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from playfit import InputError
from playfit.aim import Comparison, compare, grade_chance, read_shots
from playfit.aim.evaluate import MOST_SCORED, leave_out_positions, walk_forward
from playfit.aim.practice.playfield import simulate_makes
from playfit.metrics import rmse


@pytest.mark.parametrize("places", [10, 300, 60_000])
def test_no_fold_sees_its_own_positions_or_its_future(places):
    place = np.random.default_rng(0).permutation(np.arange(2 * places) % places)
    for method in ("position", "time"):
        by_time = method == "time"
        folds = walk_forward(len(place), 5) if by_time else leave_out_positions(place, 5, seed=0)
        scored = np.concatenate([fold.test for fold in folds])
        assert len(set(scored)) == len(scored) <= MOST_SCORED
        assert len(scored) >= min(0.7 * len(place), 0.99 * MOST_SCORED)
        for fold in folds:
            if by_time:
                assert fold.train.max() < fold.test.min()
            else:
                assert not np.isin(place[fold.test], place[fold.train]).any()


def test_scores_match_scikit_learns_leave_one_group_out():
    sample, hoop = simulate_makes(24, seed=0), np.arange(24) % 12
    X, y = sample.X[hoop], sample.truth[hoop] + 5 * sample.wobble
    expected = cross_val_predict(LinearRegression(), X, y, groups=hoop, cv=LeaveOneGroupOut())
    assert compare(X, y).rmse("plane").value == pytest.approx(rmse(expected - y))


def test_a_clear_winner_is_called_and_the_gate_lowers_the_error():
    sample = simulate_makes(200, seed=0)
    result = compare(sample.X, sample.targets(2), ks=[3])
    assert result.to_frame()["predictor"][0] == "gp"
    assert result.verdict("plane") == result.verdict("knn k=3") == "worse than gp"
    assert result.coverage.covers(0.95)
    errors = result.gated_rmse("knn k=3")
    assert errors[99] < errors[-1] == pytest.approx(result.rmse("knn k=3").value)


def test_equally_good_predictors_are_rarely_told_apart():
    random, called, covered = np.random.default_rng(0), [], []
    place = np.arange(120) // 3
    for _ in range(300):
        errors = {name: random.normal(size=40)[place] for name in ("gp", "plane")}
        result = Comparison(errors, *[np.ones(120)] * 3, place, "position", 40)
        called.append(result.verdict("plane") != "too close to call")
        covered.append(result.rmse("gp").covers(1))
    assert 0.01 < np.mean(called) < 0.09 and np.mean(covered) > 0.9


def test_a_perfect_fit_has_no_winner():
    result = compare([1, 2, 3, 4], [7, 7, 7, 7], ks=[1])
    assert result.verdict("plane") == "too close to call" and result.rmse("gp").high == 0


@pytest.mark.parametrize(("method", "message"), [("position", "2 positions"), ("time", "7 makes")])
def test_too_few_makes(method, message):
    with pytest.raises(InputError, match=message):
        compare([1, 1, 2], [1, 2, 3], method=method)


def test_chances_are_graded_on_later_shots_only():
    random = np.random.default_rng(0)
    x, y = random.random((2, 150))
    made = np.abs(y - x) < 0.15

    def graded(made):
        frame = pl.DataFrame({"x": x, "y": y, "made": made})
        return grade_chance(read_shots(frame, inputs=["x"], target="y"))

    grades = graded(made)
    assert grades.verdict == "better than the base rate"
    assert sum(band.count for band in grades.calibration()) == len(grades.made) == 120
    np.testing.assert_array_equal(graded(made ^ (np.arange(150) >= 138)).chance, grades.chance)


def test_a_burst_is_left_out_whole_although_its_distances_jitter():
    random = np.random.default_rng(0)
    distance = np.repeat([2, 5, 3, 6, 4, 2.5], 5) + 0.015 * random.normal(size=30)
    comparison = compare(distance, 2000 + 400 * distance + 25 * random.normal(size=30))
    assert comparison.folds == 6 and not comparison.ranking[0].startswith("knn")
