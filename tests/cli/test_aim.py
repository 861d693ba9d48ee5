import csv
import io
import json

import numpy as np
import polars as pl
import pytest

from playfit.aim import Aimer, GaussianProcess, Knn, Plane
from playfit.aim.practice.playfield import simulate_makes, true_height
from playfit.cli.demo import demo_aim

AT = ["--at", "hoop_x=700", "--at", "Hoop Y = 450"]
SAMPLE = simulate_makes(160, seed=0)
HOOPS = pl.DataFrame(SAMPLE.X, schema=["hoop_y", "hoop_x"])
MAKES = HOOPS.with_columns(platform_y=SAMPLE.targets(4)).head(14)
SHOTS = HOOPS.with_columns(platform_y=SAMPLE.targets(30), made=np.abs(SAMPLE.wobble) < 0.6)


@pytest.fixture
def save(tmp_path):
    def save(frame, name="log.csv"):
        frame.write_csv(tmp_path / name)
        return tmp_path / name

    return save


def rows(result):
    assert result.status == 0, result.err
    return list(csv.DictReader(io.StringIO(result.out)))


@pytest.mark.parametrize(
    ("name", "kind"), [("gp", GaussianProcess), ("knn", Knn), ("plane", Plane)]
)
def test_predict_gives_the_librarys_answer_from_the_makes(run, save, name, kind):
    result = run("aim", "predict", save(SHOTS), *AT, "--predictor", name, "--format", "csv")
    (row,) = rows(result)
    makes = SHOTS.filter("made")
    expected = kind().fit(makes["hoop_y", "hoop_x"], makes["platform_y"]).predict([450, 700])
    assert list(row)[:6] == ["hoop_y", "hoop_x", "platform_y", "sd", "shot_sd", "fire"]
    assert float(row["platform_y"]) == pytest.approx(expected[0])
    assert f"left out {160 - len(makes)} missed" in result.err


def test_predict_uses_misses_where_the_log_has_them(run, save):
    log = save(SHOTS.with_columns(platform_vy=pl.when(pl.col("hoop_x") > 650).then(-60.0)))
    (row,) = rows(run("aim", "predict", log, *AT, "--format", "csv"))
    assert float(row["platform_y"]) == pytest.approx(true_height(np.array([[450, 700]]))[0], abs=12)
    assert float(row["make_probability"]) > 0.6 and float(row["platform_vy"]) == -60
    assert row["fire"] == "true" and 0 < float(row["sd"]) < float(row["shot_sd"])
    for stricter in (["--max-sd", 0], ["--min-probability", 1]):
        assert (
            rows(run("aim", "predict", log, *AT, *stricter, "--format", "csv"))[0]["fire"]
            == "false"
        )


def test_a_file_of_queries_and_the_gate(run, save, tmp_path):
    queries = tmp_path / "queries.csv"
    for text in ("note;hoop_x;hoop_y\na;700;450,0\nb;2000;450\n", "450,700\n450,2000\n"):
        queries.write_text(text)
        result = run("aim", "predict", save(MAKES), "--queries", queries, "--format", "json")
        near, far = json.loads(result.out)
        assert (near["hoop_x"], near["fire"], far["fire"]) == (700, True, False)
        assert "hoop_x is far outside" in far["reason"]


def test_each_direction_gets_its_own_fit(run, save, tmp_path):
    up = MAKES.with_columns(required_direction=pl.lit("up"))
    down = up.with_columns(pl.col("platform_y") - 90, required_direction=pl.lit("down"))
    log = save(pl.concat([up, down]))
    both = {
        row["direction"]: row for row in rows(run("aim", "predict", log, *AT, "--format", "csv"))
    }
    assert float(both["up"]["platform_y"]) - float(both["down"]["platform_y"]) == pytest.approx(
        90, abs=0.01
    )
    (one,) = rows(run("aim", "predict", log, *AT, "--direction", "up", "--format", "csv"))
    assert one["platform_y"] == both["up"]["platform_y"]
    scores = rows(
        run("aim", "compare", log, "-k", 2, "--format", "csv", "--plot", tmp_path / "c.svg")
    )
    assert [row["direction"] for row in scores] == ["down"] * 3 + ["up"] * 3
    assert sorted(path.name for path in tmp_path.glob("*.svg")) == ["c-down.svg", "c-up.svg"]
    assert (
        "directions down, up. Choose one with --direction"
        in run("aim", "playground", log, "--out", tmp_path / "p.html").err
    )


def test_a_headerless_table_with_other_names(run, tmp_path):
    path = tmp_path / "shooter.csv"
    path.write_text(
        "".join(f"{d},{a},{20 + d / 10 - a / 5}\n" for d in (60, 90, 150) for a in (18, 28))
    )
    options = ["--columns", "distance,hood_angle,speed", "--inputs", "distance,hood_angle"]
    options += ["--target", "speed", "--at", "distance=100", "--at", "hood_angle=20"]
    result = run("aim", "predict", path, *options, "--predictor", "plane")
    assert result.out.splitlines()[-1].split() == ["100", "20", "26"]


def test_compare_reports_errors_the_gate_and_chances(run, save, tmp_path):
    result = run(
        "aim", "compare", save(SHOTS.head(70)), "--method", "time", "--plot", tmp_path / "c.png"
    )
    assert result.status == 0
    for phrase in (
        "walking forward",
        "knn k=10",
        "intervals for a shot cover",
        "gate (",
        "log loss",
    ):
        assert phrase in result.out
    assert f"{SHOTS.head(70)['made'].mean():.0%} (" in result.out.splitlines()[-3]
    assert (tmp_path / "c.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["predict"], "either --at"),
        (["predict", "--at", "hoop_y=450"], "needs 2 inputs"),
        (["predict", *AT, "--at", "spin=1"], "needs 2 inputs"),
        (["predict", "--at", "hoop_y=nan", "--at", "hoop_x=1"], "hoop_y=nan needs a finite"),
        (["predict", *AT, "--target", "speed"], "no column for speed"),
        (["predict", *AT, "--target", "hoop_x"], "must all differ"),
        (["predict", *AT, "--controls", "spin"], "no values for the control spin"),
        (["predict", *AT, "--predictor", "chance"], "learned from misses too"),
        (["predict", *AT, "--predictor", "knn", "--max-sd", "3"], "knn gives no sd"),
        (["predict", *AT, "--max-sd", "-1"], "0 or more"),
        (["compare", "--k", "0,x"], "whole numbers"),
        (["table", "--format", "java", "--out", "my-table.java"], "cannot name a Java class"),
        (["table", "--max-error", "3px"], "--max-error needs a number"),
        (["table", "--range", "hoop_y=3"], "hoop_y=LOW:HIGH"),
    ],
)
def test_bad_input_gives_one_message(run, save, arguments, message):
    result = run("aim", arguments[0], save(MAKES), *arguments[1:])
    assert (result.status, result.out, result.err.count("Error:")) == (2, "", 1)
    assert message in result.err


def test_a_page_never_replaces_its_log(run, save):
    log = save(MAKES)
    assert run("aim", "playground", log, "--out", log).status == 2
    assert pl.read_csv(log).equals(MAKES)


def test_the_demo_writes_what_it_says_and_its_log_works(run, tmp_path, capsys):
    demo_aim(tmp_path, seed=1)
    said = capsys.readouterr().out
    written = [path.name for path in tmp_path.iterdir()]
    assert "simulated" in said and len(written) == 3 and all(name in said for name in written)
    assert rows(run("aim", "predict", tmp_path / "makes.csv", *AT, "--format", "csv"))


def test_compare_skips_a_direction_with_too_few_makes(run, save):
    log = save(MAKES.with_columns(direction=pl.Series(["down"] + ["up"] * 13)))
    result = run("aim", "compare", log)
    assert result.status == 0 and "Direction: up" in result.out and "Skipped" in result.err


def test_a_measurement_called_direction_is_not_fitted_value_by_value(run, save):
    result = run("aim", "predict", save(MAKES.with_columns(direction=pl.int_range(14))), *AT)
    assert result.status == 2 and "14 directions" in result.err


def test_a_typo_is_named_by_its_row_and_a_wrap_is_held(run, data):
    typo = [data / "faults/one-typo.csv", "--inputs", "distance", "--target", "rpm"]
    result = run("aim", "predict", *typo, "--at", "distance=4.2", "--format", "csv")
    (row,) = rows(result)
    assert float(row["rpm"]) == pytest.approx(3390, abs=20) and row["fire"] == "true"
    assert "row 12 (distance 4.11, rpm 33380" in result.err
    assert "still scored: row 12 (" in run("aim", "compare", *typo).err
    assert "Set aside" not in run("aim", "table", *typo, "--keep-outliers").err
    wrap = [data / "faults/bearing-wraps.csv", "--inputs", "bearing", "--target", "turret"]
    (row,) = rows(run("aim", "predict", *wrap, "--at", "bearing=322", "--format", "csv"))
    assert row["fire"] == "false" and "disagree" in row["reason"]


def test_a_table_of_several_targets_agrees_with_predict(run, save, tmp_path):
    log = save(MAKES.rename({"hoop_x": "=hood"}))
    names = ["--inputs", "hoop_y", "--target", "platform_y", "--target", "=hood"]
    options = [*names, "--max-error", "Platform Y=2", "--range", "hoop_y=380:480"]
    table = rows(result := run("aim", "table", log, *options))
    assert list(table[0]) == ["hoop_y", "platform_y", "'=hood", "fire"]
    assert table[0]["hoop_y"] == "380.0" and "platform_y within 2 and" in result.err
    (answer,) = rows(run("aim", "predict", log, *names, "--at", "hoop_y=380", "--format", "csv"))
    for name in ("platform_y", "'=hood"):
        assert float(table[0][name]) == pytest.approx(float(answer[name]), abs=0.05)
    assert len(json.loads(run("aim", "table", log, *options, "--format", "json").out)) == len(table)
    for _ in range(2):
        assert not run(
            "aim", "table", log, *options, "--format", "java", "--out", tmp_path / "t"
        ).out
    assert "public static double getHood(double hoopY)" in (tmp_path / "t").read_text()


def test_a_java_class_is_named_after_its_file_and_its_folders(run, save, tmp_path):
    out = tmp_path / "src/main/java/frc/robot/Shots.java"
    out.parent.mkdir(parents=True)
    assert run("aim", "table", save(MAKES), "--format", "java", "--out", out).status == 0
    assert out.read_text().startswith("package frc.robot;") and "class Shots {" in out.read_text()


SHOOTER = ["--inputs", "distance", "--target", "rpm"]


@pytest.mark.parametrize("name", ["table-one-typo", "rpm-zero-for-unread", "rpm-then-rps"])
def test_bad_rows_are_named_and_the_rest_give_the_answer(run, data, name):
    log = data / f"faults/{name}.csv"
    result = run("aim", "predict", log, *SHOOTER, "--at", "distance=4.2", "--format", "csv")
    (row,) = rows(result)
    assert float(row["rpm"]) == pytest.approx(3386, abs=20) and row["fire"] == "true"
    assert "Set aside" in result.err
    for row in rows(run("aim", "table", log, *SHOOTER)):
        assert float(row["rpm"]) == pytest.approx(2000 + 330 * float(row["distance"]), abs=30)


def test_a_lost_target_logged_as_zero_is_neither_fired_at_nor_tabulated(run, data):
    log = data / "faults/target-lost-as-zero.csv"
    (row,) = rows(run("aim", "predict", log, *SHOOTER, "--at", "distance=0", "--format", "csv"))
    assert row["fire"] == "false"
    assert float(rows(run("aim", "table", log, *SHOOTER))[0]["distance"]) > 2


def test_a_good_practice_gives_a_table_that_fires_throughout(run, data):
    table = rows(run("aim", "table", data / "faults/practice-at-five-distances.db"))
    assert all(row["fire"] == "true" and float(row["make_probability"]) > 0.5 for row in table)


@pytest.mark.parametrize(
    ("situation", "options"),
    [
        ({"lie": "rough", "distance": 4}, {"ranges": {"club": ["iron", "wood"], "aim": (0, 9)}}),
        (
            {"distance": 355},
            {"ranges": {"aim": (0, 360)}, "periods": {"distance": 360, "aim": 360}},
        ),
        ({}, {"ranges": {"aim": (0, 9)}}),
    ],
    ids=["names", "periods", "no inputs"],
)
def test_predict_gives_the_advice_of_the_aimer_that_wrote_the_log(
    run, tmp_path, situation, options
):
    with Aimer(tmp_path / "bot.db", list(situation), list(options["ranges"]), **options) as aimer:
        for number in range(14):
            shown = situation | ({"distance": 25 * number + 4} if situation else {})
            controls = aimer.advise(shown).controls
            miss = controls["aim"] - 5
            aimer.record(shown | controls, abs(miss) < 1, miss=miss)
        advice = aimer.advise(situation, explore=False)
    at = [word for name, value in situation.items() for word in ("--at", f"{name}={value}")]
    (row,) = json.loads(run("aim", "predict", tmp_path / "bot.db", *at, "--format", "json").out)
    expected = situation | advice.controls | {"make_probability": advice.make_probability}
    assert {name: row[name] for name in expected} == pytest.approx(expected)
    assert advice.reason in run("aim", "predict", tmp_path / "bot.db", *at).out


def test_the_users_own_limits_reach_a_table_of_chances(run, save):
    names = ["--inputs", "hoop_y", "--target", "platform_y", "--min-probability"]
    assert any(row["fire"] == "true" for row in rows(run("aim", "table", save(SHOTS), *names, 0)))
    for limit in ([1], [0, "--max-sd", 0]):
        result = run("aim", "table", save(SHOTS), *names, *limit)
        assert all(row["fire"] == "false" for row in rows(result))
        assert "holds fire everywhere" in result.err


def test_signed_misses_with_no_make_are_enough_for_an_answer(run, save):
    distance = np.tile([2.0, 4.0, 6.0], 7)
    error = np.repeat([-400, -300, -200, 200, 300, 400, 500], 3)
    shots = {"distance": distance, "rpm": 2000 + 330 * distance + error, "off": error / 100}
    log = save(pl.DataFrame(shots).with_columns(made=False))
    options = [*SHOOTER, "--miss", "off"]
    (row,) = rows(run("aim", "predict", log, *options, "--at", "distance=4", "--format", "csv"))
    assert float(row["rpm"]) == pytest.approx(3320, abs=60)
    assert rows(run("aim", "table", log, *options))
