import threading

import numpy as np
import polars as pl
import pytest

from playfit import InputError
from playfit.aim import Aimer, read_shots

HOOP = {"hoop_y": 400, "hoop_x": 680}


def test_learns_from_an_empty_log_and_fires_once_it_is_sure(game):
    aimer, threads = game.aimer(), threading.active_count()
    first = aimer.advise(HOOP, game.options)
    assert first.fire
    assert first.probe
    assert not aimer.advise(HOOP, game.options, explore=False).fire
    assert "to find where shots go in" in first.reason
    assert first.controls == {name: at[first.option] for name, at in game.options.items()}
    assert game.play(aimer, 100)[-40:].mean() >= 0.85
    last = aimer.advise(HOOP, game.options)
    assert last.fire
    assert not last.probe
    assert threading.active_count() == threads


def test_a_seed_repeats_a_run_however_often_it_is_asked(game):
    def run(seed, asks):
        aimer, chosen = game.aimer(seed=seed), []
        game.rng = np.random.default_rng(1)
        for _ in range(12):
            hoop = game.hoop()
            advice = [aimer.advise(hoop, game.options) for _ in range(asks)][-1]
            aimer.record(hoop | advice.controls, game.goes_in(hoop | advice.controls))
            chosen.append(advice)
        return chosen

    assert run(1, asks=1) == run(1, asks=3) != run(2, asks=1)


def test_it_tries_new_settings_while_everything_misses(game):
    aimer, tried = game.aimer(), set()
    for _ in range(20):
        advice = aimer.advise(HOOP, game.options)
        tried.add(advice.option)
        aimer.observe(HOOP | advice.controls, made=False)
    assert len(tried) == 20


def test_it_leaves_a_sure_shot_that_keeps_missing(game, trained):
    blocked = trained.advise(HOOP, game.options)
    for _ in range(4):
        trained.observe(HOOP | blocked.controls, made=False)
    assert abs(trained.advise(HOOP, game.options).option - blocked.option) > 3
    assert trained.make_probability(HOOP | blocked.controls) < 0.3 < blocked.make_probability


def test_far_from_its_shots_it_fires_only_to_learn(game, trained):
    far = {"hoop_y": 400, "hoop_x": 5000}
    assert trained.advise(far, game.options).probe
    advice = trained.advise(far, game.options, explore=False)
    assert not advice.fire
    assert set(advice.controls) == set(game.controls)
    assert trained.advise(HOOP, game.options).fire


def test_it_holds_fire_when_every_option_is_bad(trained):
    advice = trained.advise(HOOP, {"platform_y": [500, 300], "platform_vy": [57, -57]})
    assert not advice.fire
    assert advice.make_probability < 0.1


def test_it_never_aims_between_two_good_heights():
    rng = np.random.default_rng(0)
    hoops, heights = rng.uniform(380, 420, 400), rng.uniform(290, 510, 400)
    frame = pl.DataFrame({"hoop": hoops, "y": heights, "made": abs(abs(heights - hoops) - 50) < 12})
    aimer = Aimer(None, ["hoop"], ["y"])
    aimer.observe_log(read_shots(frame, inputs=["hoop"], target="y"))
    for hoop in range(385, 420, 5):
        assert abs(aimer.advise({"hoop": hoop}).controls["y"] - hoop) == pytest.approx(50, abs=12)
        assert aimer.make_probability({"hoop": hoop, "y": hoop}) < 0.05


def test_wild_settings_in_the_log_do_not_coarsen_the_search():
    hoops = np.random.default_rng(0).uniform(300, 550, 110)
    made = np.arange(110) < 80
    frame = pl.DataFrame({"hoop": hoops, "y": np.where(made, hoops + 12, 9999), "made": made})
    aimer = Aimer(None, ["hoop"], ["y"])
    aimer.observe_log(read_shots(frame, inputs=["hoop"], target="y"))
    assert aimer.advise({"hoop": 450}, explore=False).controls["y"] == pytest.approx(462, abs=3)


def test_without_options_it_names_only_settings_that_the_platform_can_have(game, trained):
    for hoop in (game.hoop() for _ in range(10)):
        advice = trained.advise(hoop)
        height, speed = advice.controls.values()
        assert np.hypot((height - 400) / 110, speed / 138) == pytest.approx(1, abs=0.03)
        assert abs(game.miss(hoop | advice.controls)) < 20
        assert advice.option is None


def test_ranges_let_it_start_with_no_options(game):
    with pytest.raises(InputError, match="Give `options`, or open the Aimer with ranges"):
        game.aimer().advise(HOOP)
    aimer = game.aimer(ranges={"platform_y": (290, 510), "platform_vy": (-138, 138)})
    assert game.play(aimer, 90, offer=False)[-30:].mean() >= 0.8


def test_it_follows_a_game_that_changes_also_after_a_restart(game, trained, tmp_path):
    game.shift = 45
    assert game.accuracy(trained) < 0.1
    assert game.play(trained, 80)[-40:].mean() >= 0.8
    with game.aimer(tmp_path / "trained.db") as resumed:
        assert game.accuracy(resumed) >= 0.85


def test_a_run_of_bad_luck_is_not_taken_for_a_change(game, trained):
    for _ in range(5):
        hoop = game.hoop()
        trained.observe(hoop | trained.advise(hoop, game.options).controls, made=False)
    assert game.play(trained, 30).mean() >= 0.8


def test_advice_does_not_depend_on_units(game):
    log = pl.DataFrame([shot | {"made": made} for shot, made in game.random_shots(200)])
    columns = [*game.inputs, *game.controls]
    chances = []
    for table in (log, log.with_columns(pl.col(columns) / 1000 + 7)):
        aimer = game.aimer()
        aimer.observe_log(read_shots(table, controls=["platform_vy"]))
        chances.append(aimer.make_probabilities(table))
    np.testing.assert_allclose(*chances, atol=0.02)


def test_options_may_be_columns_a_frame_or_a_list(game, trained):
    frame = pl.DataFrame(game.options)
    expected = trained.advise(HOOP, game.options)
    assert trained.advise(HOOP, frame) == trained.advise(HOOP, frame.to_dicts()) == expected
    at_rest = trained.advise(HOOP, {"platform_y": range(300, 500), "platform_vy": 0})
    assert at_rest.controls["platform_y"] == pytest.approx(400, abs=15)


@pytest.mark.parametrize(
    ("situation", "options", "message"),
    [
        ({"hoop_y": 1}, None, "The situation lacks hoop_x"),
        (HOOP | {"hoop_x": float("nan")}, None, "has nan for hoop_x"),
        (HOOP | {"hoop_x": " "}, None, "has ' ' for hoop_x"),
        ([400, 680], None, "must be a dict of hoop_y, hoop_x"),
        (HOOP, {"platform_y": [1]}, "options lack platform_vy"),
        (HOOP, {"platform_y": [1, 2], "platform_vy": [1]}, r"shapes are \(2,\), \(1,\)"),
        (HOOP, {"platform_y": [], "platform_vy": []}, "no options"),
        (HOOP, {"platform_y": [1, np.inf], "platform_vy": 0}, "Option 1 has inf for platform_y"),
    ],
)
def test_bad_questions_get_one_clear_message(game, situation, options, message):
    with pytest.raises(InputError, match=message):
        game.aimer().advise(situation, options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"controls": []}, "at least one target or control"),
        ({"controls": ["X"]}, "must all differ"),
        ({"controls": ["made"]}, "Rename made"),
        ({"ranges": {"y": (2, 1)}}, r"needs \(low, high\) or a list of names for y"),
        ({"min_probability": 50}, "must be from 0 to 1"),
    ],
)
def test_bad_settings_are_refused_before_a_file_is_made(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        Aimer(tmp_path / "shots.db", **{"inputs": ["x"], "controls": ["y"]} | options)
    assert list(tmp_path.iterdir()) == []
