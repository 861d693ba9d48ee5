import json
import shutil
import subprocess

import numpy as np
import polars as pl
import pytest
from scipy.interpolate import RegularGridInterpolator

from playfit import InputError
from playfit.aim import Aimer, LookupTable, Recommender, lookup_table, read_shots
from playfit.aim.practice.playfield import simulate_makes

DISTANCE = np.linspace(2, 6, 21)
TUNED = pl.DataFrame({"distance": DISTANCE, "rpm": 100 * DISTANCE**2, "hood": 80 - 4 * DISTANCE})


def log_of(frame=TUNED, target=("rpm", "hood")):
    return read_shots(frame, inputs=["distance"], target=list(target))


def look_up(table, queries):
    axes = list(table.axes.values())
    chance = {} if table.chance is None else {"chance": table.chance}
    columns = table.settings | chance | {"fire": table.fire.astype(float)}
    return {name: RegularGridInterpolator(axes, each)(queries) for name, each in columns.items()}


@pytest.mark.parametrize(("error", "rows"), [(30, 5), (5, 11), (0.5, 31)])
def test_a_parabola_takes_the_rows_that_calculus_says(error, rows):
    """A chord of length h strays 25 h^2 from it, and a twentieth of the error is kept in hand."""
    assert rows == 1 + np.ceil(4 / np.sqrt(0.95 * error / 25))
    table = lookup_table(log_of(), max_error={"rpm": error}, predictor="gp")
    assert abs(table.fire.size - rows) <= (rows > 20)


@pytest.mark.parametrize("width", [1, 2, 3])
def test_interpolating_stays_within_the_stated_error(width):
    sample, random = simulate_makes(80, seed=0), np.random.default_rng(0)
    X, inputs = np.column_stack([sample.X, random.random(80)])[:, :width], list("abc")[:width]
    frame = pl.DataFrame(X, schema=inputs).with_columns(y=sample.targets(5), z=np.sin(X[:, 0] / 40))
    log = read_shots(frame, inputs=inputs, target=["y", "z"])
    table, queries = lookup_table(log), random.uniform(X.min(axis=0), X.max(axis=0), (500, width))
    model, found = Recommender(log), look_up(table, queries)
    for name, values in model.recommend(queries).settings.items():
        assert np.abs(found[name] - values).max() <= table.errors[name]
    rows = table.to_frame()
    assert rows["fire"].to_list() == model.recommend(rows).fire.tolist()


def test_rows_mark_where_the_gate_holds_between_makes():
    distance = np.append(np.linspace(2, 3, 20), np.linspace(9, 10, 20))
    log = log_of(pl.DataFrame({"distance": distance, "rpm": 500 * distance}), ["rpm"])
    queries = np.linspace(1, 14, 300)
    fires = look_up(lookup_table(log, ranges={"distance": (1, 14)}), queries)["fire"] == 1
    expected = Recommender(log).recommend(queries).fire
    assert 0.1 < expected.mean() < 0.9 and (fires != expected).sum() <= 2


def test_neighbouring_rows_stay_on_one_branch(artillery):
    queries = np.linspace(45, 82, 200)
    for frame, fixed in ((artillery.shots(500), {}), (artillery.two_arcs(1_000), {"power": 30})):
        log = log_of(frame, [name for name in ("angle", "power") if name in frame])
        found = look_up(lookup_table(log), queries)
        del found["chance"]
        assert found.pop("fire").mean() > 0.9 and np.abs(np.diff(found["angle"])).max() < 1
        model = artillery.hits(queries, **fixed, **Recommender(log).recommend(queries).settings)
        assert artillery.hits(queries, **fixed, **found).mean() >= model.mean() - 0.02


TUNED_ROWS = {
    "a ceiling": ([1, 2, 3, 4, 5, 6], [2600, 3100, 3650, 4200, 4200, 4200]),
    "out of order": ([3, 1.5, 6, 2.25], [0.875, 0.5, 1.3675, 0.625]),
    "two rows": ([2, 5], [2500, 4000]),
    "a deliberate bump": (range(12), [3000 + 100 * row + 150 * (row == 7) for row in range(12)]),
    "a step": (range(12), [74] * 9 + [66] * 3),
    "a steep hood": (np.arange(1, 6.5, 0.5), np.round(20 + 50 / np.arange(1, 6.5, 0.5), 1)),
    "a short steep hood": (range(1, 7), [70, 45, 36.5, 32.5, 30, 28.5]),
    "a close shot apart": (range(1, 8), [1500, 2800, 2920, 3040, 3160, 3280, 3400]),
    "a far row that clamps": ([1, 2, 3, 4, 100], [2000, 2500, 3000, 3500, 3500]),
    "a copied row": ([1, 2, 3, 3, 4, 5, 6], [2000, 2500, 3000, 3000, 3500, 4000, 4000]),
    "a long ceiling": (range(14), [min(2600 + 400 * row, 3800) for row in range(14)]),
}


@pytest.mark.parametrize(("distance", "rpm"), TUNED_ROWS.values(), ids=TUNED_ROWS)
def test_a_tuned_table_is_exported_and_predicted_through_its_own_rows(distance, rpm):
    frame = pl.DataFrame({"distance": np.array(distance, float), "rpm": np.array(rpm, float)})
    log = log_of(frame, ["rpm"])
    rows = frame.unique().sort("distance")
    assert lookup_table(log).to_frame().equals(rows.with_columns(fire=True))
    queries = np.linspace(min(distance), max(distance), 50)
    answer = Recommender(log).recommend(queries)
    np.testing.assert_allclose(answer.settings["rpm"], np.interp(queries, *rows.to_numpy().T))
    assert answer.fire.all()


def test_real_tuned_tables_come_out_as_they_went_in(data):
    for name in ("robot-table-one-target", "robot-table-four-targets"):
        frame = pl.read_csv(data / f"aim/{name}.csv", infer_schema=False)
        frame = frame.select(pl.all().str.strip_chars().cast(pl.Float64)).rename(str.strip)
        log = read_shots(frame, inputs=frame.columns[:1], target=frame.columns[1:])
        assert lookup_table(log).to_frame().equals(frame.with_columns(fire=True))


def test_a_tuned_grid_of_two_inputs_keeps_its_rows_too():
    rows = [(a, b, min(900.0 * a + b, 3000)) for a in (1.0, 2, 3, 4) for b in (10.0, 20, 40)]
    frame = pl.DataFrame(rows, ["distance", "hood", "rpm"], orient="row")
    table = lookup_table(read_shots(frame, inputs=["distance", "hood"], target="rpm"))
    assert table.to_frame().equals(frame.with_columns(fire=True))


@pytest.mark.parametrize("row", range(6))
@pytest.mark.parametrize(("column", "slip"), [("rpm", 10), ("rpm", 0.1), ("distance", 100)])
def test_a_mistyped_row_of_a_tuned_table_is_named_and_left_out(row, column, slip):
    frame = pl.DataFrame({"distance": np.arange(2.0, 8), "rpm": np.arange(52.0, 68, 3) ** 2})
    frame[row, column] *= slip
    table = lookup_table(log_of(frame, ["rpm"]))
    rest = frame.filter(pl.int_range(6) != row)
    assert table.to_frame().equals(rest.with_columns(fire=True))
    assert any(f"from the rest: row {row + 1} (" in note for note in table.notes)


@pytest.mark.parametrize(
    ("distance", "rpm"),
    [
        ([1.5, 2.3, 3.2, 4.3, 5.2, 5.9], [2510, 2890, 34400, 3980, 0, 5000]),
        ([1.5, 2.5, 3.5, 4, 5, 6], [2450, 2940, 3530, 4980, 4660, 5280]),
        ([1.49, 2.52, 5.28, 4.27, 5.19, 6], [2490, 2980, 3420, 4030, 4680, 5220]),
        ([1.5, 2.5, 3.5, 4, 5, 6], [2486, 3006, 3576, 4380, 4525, 5220]),
        (range(1, 7), [0, 0, 0, 3880, 4525, 5220]),
        (range(1, 7), [2245, 2740, 3285, 3880, 75, 87]),
    ],
    ids=[
        "two typos",
        "a wrong digit",
        "a wrong distance",
        "in order",
        "half zeros",
        "ends in another unit",
    ],
)
def test_a_small_damaged_table_never_fires_a_wrong_shot(distance, rpm):
    frame = pl.DataFrame({"distance": np.array(distance, float), "rpm": np.array(rpm, float)})
    queries = np.linspace(1.5, 5.9, 100)
    model = Recommender(log_of(frame, ["rpm"]))
    answer = model.recommend(queries)
    errors = answer.settings["rpm"] / (1800 + 420 * queries + 25 * queries**2) - 1
    assert (np.abs(errors[answer.fire]) < 0.08).all()


@pytest.mark.parametrize("row", range(1, 6))
@pytest.mark.parametrize("slip", [-300, 300])
def test_a_typo_that_leaves_a_table_in_order_is_named_and_not_fired_on(row, slip):
    distance = np.arange(1.0, 8)
    rpm = 1800 + 420 * distance + 10 * distance**2
    typed = pl.DataFrame({"distance": distance, "rpm": rpm + slip * (np.arange(7) == row)})
    table = lookup_table(log_of(typed, ["rpm"]))
    found = look_up(table, distance)
    assert np.abs(found["rpm"] - rpm)[found["fire"] == 1].max(initial=0) < 20
    assert any(f"row {row + 1}" in note for note in table.notes)
    assert lookup_table(log_of(typed, ["rpm"]), keep_outliers=True).fire.all()


@pytest.mark.parametrize(("row", "slip"), [(0, 0.6), (11, 1.2), (11, 2), (11, 1)])
def test_an_end_row_is_named_if_it_leaves_the_tables_curve(row, slip):
    distance = np.arange(1, 13) / 2
    frame = pl.DataFrame({"distance": distance, "rpm": 2000 + 400 * distance + 10 * distance**2})
    frame[row, "rpm"] *= slip
    notes = lookup_table(log_of(frame, ["rpm"])).notes
    assert any(f"leaves its curve at row {row + 1} (" in note for note in notes) == (slip != 1)


def test_a_long_noisy_sweep_is_smoothed_and_a_long_smooth_table_is_not():
    distance = np.linspace(2, 7, 35)
    line = 2000 + 330 * distance
    for rpm, is_tuned in ((line + 80 * np.sin(distance**4), False), (line.clip(0, 3500), True)):
        answer = Recommender(log_of(pl.DataFrame({"distance": distance, "rpm": rpm}), ["rpm"]))
        assert np.allclose(answer.recommend(distance).settings["rpm"], rpm) == is_tuned


@pytest.mark.parametrize("name", ["default", "frc.new.Shots", "String", "my table", ""])
def test_a_class_name_that_java_would_refuse_is_refused(name):
    table = LookupTable({"a": DISTANCE}, {"b": DISTANCE}, DISTANCE > 0, None, {"b": 1}, ())
    with pytest.raises(InputError, match="cannot name a Java class"):
        table.to_java(name)


def test_a_ceiling_stays_flat_beyond_the_last_row():
    distance, rpm = TUNED_ROWS["a ceiling"]
    log = log_of(pl.DataFrame({"distance": distance, "rpm": rpm}), ["rpm"])
    assert lookup_table(log, ranges={"distance": (1, 7)}).settings["rpm"].max() == 4200


def test_a_tuned_table_still_holds_where_an_angle_wraps():
    for step, fires_elsewhere in ((20, True), (45, False)):  # few rows leave it unsure of all
        bearing = np.arange(0.0, 360, step)
        frame = pl.DataFrame({"distance": bearing, "turret": (bearing + 170) % 360})
        answer = Recommender(log_of(frame, ["turret"])).recommend([60, 190, 300])
        assert answer.fire.tolist() == [fires_elsewhere, False, fires_elsewhere]


def test_a_control_that_wraps_runs_on_past_a_full_turn(tmp_path):
    random = np.random.default_rng(0)
    options = {"ranges": {"yaw": (0, 360)}, "periods": {"yaw": 360}}
    with Aimer(tmp_path / "bot.db", ["bearing"], ["yaw"], **options) as aimer:
        for bearing, miss in zip(random.uniform(0, 120, 40), random.normal(0, 8, 40), strict=True):
            shot = {"bearing": bearing, "yaw": (bearing + 300 + miss) % 360}
            aimer.record(shot, abs(miss) < 8, miss=miss)
    log = read_shots(tmp_path / "bot.db")
    queries = np.linspace(10, 110, 50)
    found = look_up(lookup_table(log), queries)
    assert (np.abs((found["yaw"] - queries - 120) % 360 - 180) < 4).all()
    assert found["fire"].min() > 0.999
    assert "sd" not in Recommender(log).recommend(queries).to_frame()


REACH = {"iron": 100, "wood": 200}
DRAG = {"fairway": 1.0, 'r"ough\\u000a é': 0.8}


def carry(club, power, lie):
    return np.vectorize(REACH.get)(club) * np.vectorize(DRAG.get)(lie) * power


@pytest.fixture(scope="module")
def golf_table():
    """Simulated: an iron cannot reach the far holes, and a wood cannot be hit softly enough."""
    random = np.random.default_rng(0)
    club = random.choice(list(REACH), 300)
    lie = random.choice(list(DRAG), 300)
    power = random.uniform(0.45, 1, 300)
    miss = random.normal(0, 6, 300)
    shots = {"lie": lie, "distance": carry(club, power, lie) - miss, "club": club, "power": power}
    frame = pl.DataFrame(shots | {"made": np.abs(miss) < 5, "off": miss})
    log = read_shots(frame, inputs=["lie", "distance"], target=["club", "power"], miss="off")
    return lookup_table(log, ranges={"distance": (55, 150)})


def test_a_table_with_names_scores_wherever_it_fires(golf_table):
    frame = golf_table.to_frame()
    assert set(frame["lie"]) == set(DRAG) and list(golf_table.errors) == ["power"]
    for (lie,), rows in frame.group_by("lie"):
        before = rows.head(-1)
        after = rows.tail(-1)
        fires = (before["fire"] & after["fire"]).to_numpy()
        assert (before["club"] == after["club"]).to_numpy()[fires].all()
        distance, power = ((before[name] + after[name]) / 2 for name in ("distance", "power"))
        misses = carry(before["club"], power.to_numpy(), lie) - distance.to_numpy()
        assert np.abs(misses[fires]).max() < 5
        assert np.diff(rows["distance"])[fires].sum() > 80 and set(rows["club"]) == set(REACH)


JAVA_CALLER = """
public class Main {
  public static void main(String[] arguments) {
%s
  }
}
"""


def test_the_java_compiles_and_gives_the_tables_answers(artillery, golf_table, tmp_path):
    if not shutil.which("javac"):
        pytest.skip("needs a Java compiler")
    random = np.random.default_rng(0)
    hostile = ['x"); System.exit(1); //', "a\\u000a */ b", "A b", "á b", "class", "9 é", "速度"]
    named = read_shots(
        pl.DataFrame(dict.fromkeys(hostile, DISTANCE)), inputs=["class"], target=hostile[:4]
    )
    axes = {name: np.sort(random.normal(size=22)) for name in ("double", "速度", "9 é")}
    shape = (22, 22, 22)
    values = {"rpm": random.normal(size=shape).round(6)}
    large = LookupTable(axes, values, random.random(shape) < 0.9, None, {"rpm": 1}, ())
    tables = {
        "Tuned": (lookup_table(log_of()), ["Rpm", "Hood"]),
        "Named": (lookup_table(named), ["XSystemExit1", "AU000aB", "AB", "AB4"]),
        "Large": (large, ["Rpm"]),
        "robot.Chances": (
            lookup_table(log_of(artillery.shots(80), ["angle", "power"])),
            ["Angle", "Power", "MakeProbability"],
        ),
    }
    calls = []
    expected = []
    for name, (table, getters) in tables.items():
        source = table.to_java(name)
        assert source.isascii() and "import" not in source
        (tmp_path / f"{name.split('.')[-1]}.java").write_text(source)
        low, high = np.array([axis[[0, -1]] for axis in table.axes.values()]).T
        queries = np.vstack([low, high, high + 1, random.uniform(low, high, (20, len(low)))])
        found = look_up(table, np.clip(queries, low, high))
        fires = (found.pop("fire") > 1 - 1e-12) & (queries <= high).all(axis=1)
        for query, fire, *answers in zip(queries.tolist(), fires, *found.values(), strict=True):
            arguments = ", ".join(map(repr, query))
            calls += [f"{name}.get{getter}({arguments})" for getter in getters]
            calls.append(f"{name}.shouldFire({arguments}) ? 1 : 0")
            expected += [*answers, fire]
    (tmp_path / "Golf.java").write_text(golf_table.to_java("Golf"))
    for lie, distance, club, power, fire, _ in golf_table.to_frame().rows():
        arguments = f"{json.dumps(lie.upper())}, {distance}"
        calls.append(f'Golf.getClub({arguments}).equals("{club}") ? Golf.getPower({arguments}) : 0')
        calls.append(f"Golf.shouldFire({arguments}) ? 1 : 0")
        expected += [power, fire]
    calls += ['Golf.shouldFire("sand", 100) ? 1 : 0', "Tuned.shouldFire(Double.NaN) ? 1 : 0"]
    lines = "\n".join(f"System.out.println({call});" for call in calls)
    (tmp_path / "Main.java").write_text(JAVA_CALLER % lines)
    sources = list(tmp_path.glob("*.java"))
    subprocess.run(["javac", "-Xlint:all", "-Werror", "-d", tmp_path, *sources], check=True)
    printed = subprocess.check_output(["java", "-cp", tmp_path, "Main"], text=True)
    np.testing.assert_allclose(np.array(printed.split(), float), [*expected, 0, 0], atol=1e-9)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_error": {"spin": 1}}, "for spin. It takes rpm, hood"),
        ({"max_error": {"rpm": 0}}, "above 0"),
        ({"max_error": {"rpm": 1e-7}}, "No table is that close"),
        ({"ranges": {"distance": (6, 2)}}, "from 6 to 2"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        lookup_table(log_of(), predictor="gp", **options)
