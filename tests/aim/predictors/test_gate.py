import numpy as np
import pytest

from playfit import InputError
from playfit.aim import Gate, GaussianProcess, Knn, fetch_makes
from playfit.aim.practice.playfield import simulate_makes

FAR = [[900, 700], [425, 1200], [0, 0]]


@pytest.mark.parametrize("shots", [1, 2, 3, 5, 10, 100])
@pytest.mark.parametrize("noise", [0, 8])
def test_the_default_fires_among_the_makes_and_holds_far_outside(shots, noise):
    for seed in range(4):
        sample = simulate_makes(shots, seed)
        gate = Gate(GaussianProcess().fit(sample.X, sample.targets(noise)))
        assert gate.fires([*sample.X, sample.X.mean(axis=0)]).all()
        assert not gate.fires(FAR).any()


@pytest.mark.parametrize("noise", [0, 1])
def test_a_flat_fit_still_holds_far_outside(noise):
    distance = np.repeat(np.linspace(60, 260, 30), 5)
    angle = 28 + noise * np.tile([-10, -5, 0, 5, 10], 30)
    gate = Gate(GaussianProcess().fit(distance, angle))
    decision = gate.decide([120, 240, 600], names=["distance"])
    assert decision.fire.tolist() == [True, True, False]
    assert decision.sd[2] < gate.max_sd + 1
    assert decision.reasons[2] == "distance is far outside the makes' 60 to 260"


def test_it_holds_in_an_empty_corner_of_the_inputs_ranges():
    diagonal = np.linspace([300, 600], [500, 800], 30)
    decision = Gate(GaussianProcess().fit(diagonal, np.full(30, 400))).decide([[300, 800]])
    assert (decision.fire[0], decision.reasons) == (False, ["no make is near"])


def test_a_tighter_threshold_never_fires_more():
    sample = simulate_makes(40, seed=0)
    model = GaussianProcess().fit(sample.X, sample.targets(8))
    queries = np.random.default_rng(0).uniform([100, 400], [750, 1000], (400, 2))
    usual, sd = Gate(model), model.predict(queries, True)[1]
    for limit in (4, usual.max_sd, 30, np.inf):
        decision = Gate(model, limit).decide(queries)
        np.testing.assert_array_equal(decision.fire, usual.decide(queries).trusted & (sd <= limit))
        assert 0 < decision.fire.sum() < 300
    np.testing.assert_array_equal(Gate(model, usual.max_sd).fires(queries), usual.fires(queries))
    np.testing.assert_allclose(decision.shot_sd, np.hypot(sd, model.noise_sd_))
    assert "above the limit of 0.1" in Gate(model, 0.1).decide(sample.X[0]).reasons[0]


@pytest.mark.parametrize("seed", range(8))
def test_it_holds_across_a_jump_and_fires_elsewhere(seed):
    random = np.random.default_rng(seed)
    bearing, queries = random.uniform(0, 360, 60), np.arange(5.0, 356)
    model = GaussianProcess().fit(bearing, (bearing + 80) % 360 + random.normal(size=60))
    decision = Gate(model).decide(queries)
    assert np.abs(decision.mean - (queries + 80) % 360)[decision.fire].max() < 50  # of 360
    assert "disagree" in decision.reasons[275] and decision.fire.mean() > 0.7


def test_it_holds_past_an_outermost_make_that_was_set_aside():
    bearing = np.arange(0.0, 330, 12)
    gate = Gate(GaussianProcess().fit(bearing, (bearing + 40) % 360), max_sd=np.inf)
    assert gate.fires([-10, 305, 322]).tolist() == [True, True, False]


def test_one_mistyped_input_does_not_widen_the_ground_that_it_fires_on():
    distance = np.append(np.linspace(2, 6, 20), 45)
    assert Gate(GaussianProcess().fit(distance, np.full(21, 30))).fires([4, 9]).tolist() == [1, 0]


def shooter(count, seed=0):
    random = np.random.default_rng(seed)
    distance = np.linspace(2, 7, count) if count < 10 else random.uniform(2, 7, count)
    return distance, 2000 + 330 * distance + 20 * random.normal(size=count)


DAMAGE = {
    "zeros": lambda rpm: 0 * rpm,
    "another unit": lambda rpm: rpm / 60,
    "a slipped digit": lambda rpm: 10 * rpm,
    "full scale": lambda rpm: 0 * rpm + 65_535,
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
@pytest.mark.parametrize(
    ("count", "share"), [(4, 0.25), (6, 0.17), (7, 0.3), (30, 0.2), (60, 0.35), (60, 0.5)]
)
@pytest.mark.parametrize("robust", [True, False])
def test_bad_rows_never_make_it_fire_a_wrong_shot(damage, count, share, robust):
    queries = np.linspace(2, 7, 50)
    for seed in range(2):
        distance, rpm = shooter(count, seed)
        rows = np.random.default_rng(seed).permutation(count)[: round(share * count)]
        rpm[rows] = damage(rpm[rows])
        model = GaussianProcess(robust=robust).fit(distance, rpm)
        decision = Gate(model).decide(queries)
        errors = np.abs(decision.mean - (2000 + 330 * queries))[decision.fire]
        assert (errors < (150 if count > 4 else 400)).all()  # three makes are drawn to their mean
        if robust and count >= 30 and share < 0.4:
            assert set(model.outliers_) == set(rows) and decision.fire.mean() > 0.85


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
@pytest.mark.parametrize(("low", "high"), [(2, 3), (4, 5), (6, 7)])
def test_bad_rows_are_set_aside_even_if_they_lie_together(damage, low, high):
    distance, rpm = shooter(40)
    is_bad = (low < distance) & (distance < high)
    rpm[is_bad] = damage(rpm[is_bad])
    assert (
        GaussianProcess().fit(distance, rpm).outliers_.tolist() == np.flatnonzero(is_bad).tolist()
    )


@pytest.mark.parametrize("bursts", [4, 6, 12])
@pytest.mark.parametrize("column", ["distance", "rpm"])
def test_a_whole_burst_logged_wrong_never_makes_it_fire_a_wrong_shot(bursts, column):
    random = np.random.default_rng(bursts)
    distance = np.repeat(np.linspace(1.4, 7, bursts), 6) + random.normal(0, 0.015, 6 * bursts)
    rpm = 2000 + 330 * distance + random.normal(0, 20, 6 * bursts)
    wrong = np.arange(6) + (column == "rpm") * 12
    if column == "distance":
        distance[wrong] *= 3.28  # in feet
    else:
        rpm[wrong] *= 0.6
    model = GaussianProcess().fit(distance, rpm)
    queries = np.linspace(2, 7, 100)
    decision = Gate(model).decide(queries)
    assert (np.abs(decision.mean - 2000 - 330 * queries)[decision.fire] < 150).all()
    if bursts == 12:
        assert model.outliers_.tolist() == wrong.tolist() and decision.fire.all()


@pytest.mark.parametrize(
    "errors",
    [[0, 0, 0, -900, -900, -900], [0, 0, 700, 0, 0, 0], [0, -1500, 0, 0, -1100, 0]],
    ids=["a gear change", "a wrong digit", "two read while spinning up"],
)
def test_six_makes_that_disagree_do_not_make_it_fire_between_them(errors):
    distance, rpm = shooter(6)
    queries = np.linspace(2, 7, 100)
    decision = Gate(GaussianProcess().fit(distance, rpm + errors)).decide(queries)
    truths = 2000 + 330 * queries + np.array([[0], [errors[-1]]])
    assert (np.abs(decision.mean - truths).min(axis=0)[decision.fire] < 170).all()


@pytest.mark.parametrize("rpm", [[2600, 3100, 3650, 4200, 4200, 4200], [70, 50, 40, 35, 32, 31]])
def test_six_makes_on_a_curve_are_fired_on(rpm):
    assert Gate(GaussianProcess().fit(range(6), rpm)).fires(np.linspace(0, 5, 50)).mean() > 0.9


def test_the_far_side_of_a_wrap_is_not_taken_for_another_unit():
    bearing = np.linspace(0, 80, 30)
    assert not len(GaussianProcess().fit(bearing, (bearing + 300) % 360).outliers_)


@pytest.mark.parametrize("placeholder", [0, -1, 999])
def test_it_holds_at_the_distance_that_a_lost_target_is_logged_as(placeholder):
    distance, rpm = shooter(40)
    distance[::10] = placeholder
    model = GaussianProcess().fit(distance, rpm)
    assert model.outliers_.tolist() == [0, 10, 20, 30]
    assert Gate(model).fires([placeholder, 4]).tolist() == [False, True]


def test_a_mistyped_distance_in_a_small_table_leaves_the_rest_alone():
    distance, rpm = shooter(6)
    distance[2] *= 100
    decision = Gate(GaussianProcess().fit(distance, rpm)).decide([4.2, 30])
    assert decision.fire.tolist() == [True, False]
    assert decision.mean[0] == pytest.approx(3386, abs=60)


def test_it_is_steady_on_a_real_robots_bursts(data):
    path = data / "faults/robot-bursts-fire-flickers.csv"
    X, y = fetch_makes(path, inputs=["distance"], target="rpm")
    gate = Gate(GaussianProcess().fit(X, y))
    assert gate.fires(X).all()
    assert np.diff(gate.fires(np.linspace(X.min(), X.max(), 1_000))).sum() <= 2


def test_it_does_not_hold_in_small_gaps_where_the_setting_hops_along_a_ridge():
    random = np.random.default_rng(0)
    distance = random.uniform(2, 7, 120)
    angle = random.choice([45, 55, 60, 70], 16)[((distance - 2) * 3).astype(int)]
    gate = Gate(GaussianProcess().fit(distance, angle))
    _, sd = gate.model.predict(np.linspace(distance.min(), distance.max(), 500), True)
    assert (sd <= gate.max_sd).mean() > 0.99


def test_it_follows_the_model_as_that_learns():
    sample = simulate_makes(40, seed=0)
    model = GaussianProcess().fit(sample.X, sample.targets(8))
    gate = Gate(model)
    assert not gate.fires(FAR[0])
    model.add(FAR[0], 880)
    assert gate.fires(FAR[0])


def test_bad_arguments():
    for model in (Knn().fit([1], [1]), GaussianProcess()):
        with pytest.raises(InputError, match="needs a fitted GaussianProcess"):
            Gate(model)
    with pytest.raises(InputError, match="0 or more"):
        Gate(GaussianProcess().fit([1], [1]), max_sd=np.nan)


def test_hood_angle_against_distance_on_the_real_shooter(data):
    path, columns = data / "aim/robot-shooter-no-header.csv", ["distance", "angle", "speed"]
    makes = fetch_makes(path, columns=columns, inputs=["distance"], target="angle")
    fires = Gate(GaussianProcess().fit(*makes)).fires([60, 140, 180, 260, 400, 2_000])
    assert fires.tolist() == [True] * 4 + [False] * 2


def test_the_farthest_distance_of_a_real_sweep_is_not_taken_for_a_lost_target(data):
    sweep = np.loadtxt(data / "aim/robot-shooter-no-header.csv", delimiter=",")
    assert not len(GaussianProcess().fit(sweep[:, :2], sweep[:, 2]).outliers_)


def test_it_fires_on_every_row_of_an_uneven_tuned_table(data):
    distance, rpm = np.loadtxt(data / "aim/robot-table-one-target.csv", delimiter=",", skiprows=1).T
    assert Gate(GaussianProcess().fit(distance, rpm)).fires(distance).all()


def test_it_holds_at_a_gear_change_in_a_small_table():
    distance = np.linspace(2, 6, 14)
    rpm = 1500 + 450 * distance - 900 * (distance > 4) + 10 * np.sin(distance**3)
    assert Gate(GaussianProcess().fit(distance, rpm)).fires([2.5, 4, 5.5]).tolist() == [1, 0, 1]
