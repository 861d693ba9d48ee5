"""What a bot's author can tell the Aimer, and what it must get right unasked."""

import json
from dataclasses import asdict

import numpy as np
import polars as pl
import pytest

from playfit import InputError
from playfit.aim import Aimer, read_shots

RPM = {"rpm": (1500, 4500)}
CLUBS = {"wedge": 110, "iron": 170, "driver": 250}


def play(aimer, shots, deal, land, say=lambda miss: {"miss": miss}):
    """Whether each shot landed within 1. `land` gives None for a shot that was blocked."""
    rng = np.random.default_rng(0)
    made = []
    for _ in range(shots):
        situation = deal(rng)
        shot = situation | aimer.advise(situation).controls
        miss = land(**shot)
        miss = miss if miss is None else miss + rng.normal(0, 0.25, np.shape(miss))
        made.append(miss is not None and bool(np.linalg.norm(miss) < 1))
        aimer.record(shot, made[-1], **say(miss))
    return np.array(made)


def distance(rng):
    return {"distance": rng.uniform(2, 6)}


def flywheel(distance, rpm):
    return 4 * ((rpm / 1400) ** 2 - distance)


def shooter(path=None, **options):
    return Aimer(path, ["distance"], ["rpm"], ranges=RPM, **options)


def hole(rng):
    return {"distance": rng.uniform(60, 190), "lie": rng.choice(["fairway", "rough"])}


def golf(distance, lie, club, swing):
    return (CLUBS[club] * swing * (0.85 if lie == "rough" else 1) - distance) / 6


def golfer(path=None, clubs=CLUBS, **options):
    ranges = {"club": list(clubs), "swing": (0.4, 1)}
    return Aimer(path, ["distance", "lie"], ["club", "swing"], ranges=ranges, **options)


@pytest.fixture(scope="module")
def practised():
    aimer = shooter()
    play(aimer, 30, distance, flywheel)
    return aimer


def test_a_good_guess_scores_from_the_first_shot_and_a_bad_one_is_outgrown():
    good = shooter(guess=lambda at: {"rpm": 1410 * at["distance"] ** 0.5})
    assert play(good, 10, distance, flywheel, lambda miss: {}).mean() >= 0.8
    backwards = shooter(guess=lambda at: 5000 - 500 * at["distance"])
    assert play(backwards, 35, distance, flywheel)[20:].mean() >= 0.85


def test_the_log_holds_real_settings_so_it_can_be_used_without_the_guess(tmp_path):
    with shooter(tmp_path / "bot.db", guess=lambda at: 1000 + 400 * at["distance"]) as aimer:
        play(aimer, 25, distance, flywheel)
    with Aimer(tmp_path / "bot.db", ["distance"], ["rpm"]) as reopened:
        assert reopened.ranges == RPM
    log = read_shots(tmp_path / "bot.db")
    plain = Aimer(None, log.inputs, log.targets, **log.options)
    plain.observe_log(log)
    assert plain.ranges == RPM
    assert plain.advise({"distance": 4}).controls["rpm"] == pytest.approx(2800, abs=50)


def test_a_table_is_followed_between_its_rows_with_its_names_and_the_short_way_round():
    table = {"bearing": [0, 120, 240], "club": ["iron"] * 3, "yaw": [300, 60, 180]}
    aimer = Aimer(
        None,
        ["bearing", "wind"],
        ["club", "yaw"],
        ranges={"club": ["driver", "iron"]},
        periods={"bearing": 360, "yaw": 360},
        guess=pl.DataFrame(table),
    )
    for bearing, yaw in [(120, 60), (40, 340), (350, 290)]:
        controls = aimer.advise({"bearing": bearing, "wind": 3}).controls
        assert controls == {"club": "iron", "yaw": pytest.approx(yaw, abs=8)}


@pytest.mark.parametrize(
    ("guess", "message"),
    [
        (lambda at: at["range"], "The guess for .*4.* failed: KeyError"),
        (lambda at: {"speed": 1}, "lacks rpm"),
        (lambda at: float("nan"), "has nan for rpm"),
        ({2: 2500, 4: 3100}, "The guess cannot be read"),
        (pl.DataFrame({"range": [1, 2], "rpm": [3, 4]}), "cannot be the guess"),
    ],
)
def test_a_faulty_guess_is_named_and_nothing_is_logged(tmp_path, guess, message):
    with pytest.raises(InputError, match=message), shooter(tmp_path / "a.db", guess=guess) as aimer:
        aimer.record({"distance": 4, "rpm": 3000}, True)
    with shooter(tmp_path / "a.db") as aimer:
        assert aimer.shots == 0


def test_names_are_learned_in_any_order_and_are_the_same_on_reopening(tmp_path):
    with golfer(tmp_path / "golf.db") as aimer:
        assert play(aimer, 45, hole, golf)[25:].mean() >= 0.8
        live = aimer.advise({"distance": 180, "lie": "rough"})
    assert live.controls["club"] == "driver"
    with golfer(tmp_path / "golf.db", clubs=reversed(CLUBS)) as aimer:
        assert aimer.advise({"distance": 180, "lie": "Rough"}) == live
        asked = pl.DataFrame({"distance": [100, 100], "lie": ["rough", "sand"]})
        assert [advice.fire for advice in aimer.likeliest(asked)] == [True, False]
        with pytest.raises(InputError, match="has 'far' for distance"):
            aimer.advise({"distance": "far", "lie": "rough"})


@pytest.mark.parametrize("sign", [1, -1])
def test_angles_that_wrap_are_learned_all_the_way_round(sign):
    aimer = Aimer(None, ["bearing"], ["yaw"], periods={"bearing": 360, "yaw": 360})
    made = play(
        aimer,
        30,
        lambda rng: {"bearing": rng.uniform(-180, 180)},
        lambda bearing, yaw: ((yaw - sign * bearing - 130 + 180) % 360 - 180) / 3,
    )
    assert made[12:].mean() >= 0.9


def test_scores_alone_find_a_target_with_no_inputs():
    aimer = Aimer(None, [], ["x", "y"], ranges={"x": (-8, 8), "y": (-8, 8)})
    made = play(
        aimer,
        50,
        lambda rng: {},
        lambda x, y: np.array([x - 3, y + 4]),
        lambda miss: {"score": 10 - int(2 * np.linalg.norm(miss))},
    )
    assert made[30:].mean() >= 0.8
    assert aimer.advise().controls == pytest.approx({"x": 3, "y": -4}, abs=0.7)


@pytest.mark.parametrize("when_blocked", ["blocked", -12.0, None])
def test_it_finds_its_way_over_a_wall(when_blocked):
    aimer = Aimer(None, ["distance"], ["rpm", "hood"], ranges=RPM | {"hood": (20, 70)})
    made = play(
        aimer,
        70,
        distance,
        lambda distance, rpm, hood: flywheel(distance, rpm) if hood > 52 else None,
        lambda miss: {"miss": when_blocked if miss is None else miss},
    )
    assert made[50:].mean() >= 0.8
    assert aimer.advise({"distance": 4}, explore=False).controls["hood"] > 52


@pytest.mark.parametrize(
    ("reading", "note"),
    [
        (lambda miss: 0 if int(1000 * miss) % 2 else miss, "miss of exactly 0"),
        (lambda miss: int(abs(miss) > 1), "miss of exactly 1"),
        (abs, "the same sign"),
        (lambda miss: np.sin(1e6 * miss), "does not tell good shots"),
    ],
)
def test_a_miss_that_the_outcomes_contradict_is_distrusted_with_a_note(reading, note):
    aimer = shooter()
    rng = np.random.default_rng(0)
    for at, rpm in zip(rng.uniform(2, 6, 150), rng.uniform(1800, 3600, 150), strict=True):
        miss = flywheel(at, rpm)
        aimer.observe({"distance": at, "rpm": rpm}, abs(miss) < 1, miss=reading(miss))
    assert any(note in each for each in aimer.notes)
    assert aimer.advise({"distance": 4}).controls["rpm"] == pytest.approx(2800, abs=70)


def test_shots_in_flight_count_as_tried_also_after_reopening(tmp_path):
    tried = []
    for _ in range(4):
        with shooter(tmp_path / "bot.db") as aimer:
            tried.append(aimer.advise({"distance": 4}).controls["rpm"])
            aimer.record({"distance": 4, "rpm": tried[-1]})
    assert np.diff(np.sort(tried)).min() > 200


def test_it_claims_no_chance_far_outside_its_shots(practised):
    assert not practised.notes
    for far in (1, 7.5):
        advice = practised.advise({"distance": far}, explore=False)
        assert advice.make_probability < 0.3
        assert "outside the shots so far" in advice.reason
    assert "unlike any so far" in practised.advise({"distance": 7.5}).reason


def test_it_says_what_miss_to_expect_and_which_settings_should_score(practised):
    advice = practised.advise({"distance": 4})
    shortest, longest = (np.array(advice.windows["rpm"]) / 1400) ** 2
    assert 3.75 < shortest < 3.9 < 4.1 < longest < 4.25  # the target reaches from 3.75 to 4.25
    assert advice.expected_miss == pytest.approx(0, abs=0.2)
    assert advice.miss_sd == pytest.approx(0.25, abs=0.12)
    assert "rpm should score from 27" in advice.reason
    json.dumps(asdict(advice))
    long = practised.advise({"distance": 4}, {"rpm": [3100]})
    assert long.expected_miss == pytest.approx(flywheel(4, 3100), abs=0.4)


def test_a_practice_at_a_few_distances_serves_those_between(data):
    log = read_shots(data / "faults/practice-at-five-distances.db")
    aimer = Aimer(None, log.inputs, log.targets)
    aimer.observe_log(log)
    assert all(advice.fire for advice in aimer.likeliest(np.linspace(2, 6, 81)))


def test_it_claims_no_chance_where_inputs_that_moved_together_part():
    aimer = Aimer(None, ["distance", "height"], ["rpm"], ranges=RPM)

    def deal(rng):
        at = rng.uniform(2, 6)
        return {"distance": at, "height": at + rng.uniform(-0.1, 0.1)}

    play(aimer, 30, deal, lambda distance, height, rpm: flywheel(distance, rpm))
    assert aimer.advise({"distance": 3, "height": 3}).make_probability > 0.8
    assert aimer.advise({"distance": 3, "height": 5}).make_probability < 0.3


def test_a_steady_shooter_is_not_given_a_tiny_target():
    aimer = shooter()
    for at, miss in enumerate([3, -2, 1.5, *np.linspace(-0.03, 0.03, 40)]):
        far = 2 + at % 5
        aimer.observe({"distance": far, "rpm": 600 * far + 100 * miss}, abs(miss) < 1, miss=miss)
    assert aimer.make_probability({"distance": 4, "rpm": 2410}) > 0.5


def test_a_score_that_runs_the_wrong_way_is_given_up():
    aimer = shooter()
    made = play(aimer, 85, distance, flywheel, lambda miss: {"score": abs(miss)})
    assert "the score is ignored" in aimer.notes[-1]
    assert made.any()


def test_a_guess_must_keep_to_the_listed_names():
    with pytest.raises(InputError, match="The guess has 'irn' for club, not driver, iron, wedge"):
        golfer(guess=lambda at: {"club": "irn", "swing": 1}).advise({"distance": 99, "lie": "a"})


def test_old_readings_still_place_the_target_after_many_shots_without_one():
    aimer = shooter()
    play(aimer, 30, distance, flywheel, lambda miss: {"miss": 50 * miss})
    for at in np.random.default_rng(0).uniform(2, 6, 330):
        aimer.observe({"distance": at, "rpm": 1400 * at**0.5}, True)
    assert aimer.make_probability({"distance": 4, "rpm": 2800}) > 0.9
    assert aimer.advise({"distance": 4}).miss_sd > 5


def test_a_log_remembers_that_an_input_holds_names(tmp_path):
    with golfer(tmp_path / "golf.db") as aimer:
        for lie in ("rough", "3"):
            aimer.record({"distance": 100, "lie": lie, "club": "iron", "swing": 0.6}, True)
        live = aimer.advise({"distance": 100, "lie": "3"})
    with golfer(tmp_path / "golf.db") as aimer:
        assert aimer.advise({"distance": 100, "lie": "3"}) == live


def test_a_table_that_leaves_out_a_named_input_is_still_followed_between_its_rows():
    table = {"distance": [2, 6], "rpm": [2000, 4000]}
    ranges = RPM | {"ball": ["new", "old"]}
    aimer = Aimer(None, ["distance", "ball"], ["rpm"], ranges=ranges, guess=table)
    assert aimer.advise({"distance": 3, "ball": "old"}).controls["rpm"] == pytest.approx(
        2500, abs=5
    )


def test_asking_about_a_name_leaves_no_trace():
    swings = {"rough": 0.8}
    aimer = golfer(guess=lambda at: {"club": "iron", "swing": swings[at["lie"]]})
    with pytest.raises(InputError, match="KeyError"):
        aimer.advise({"distance": 100, "lie": "ROUGH"})
    assert aimer.advise({"distance": 100, "lie": "rough"}).controls["club"] == "iron"

    aimer = golfer()
    aimer.likeliest([{"distance": 100, "lie": f"lie {at}"} for at in range(200)])
    aimer.record({"distance": 100, "lie": "sand", "club": "iron", "swing": 1}, True)
    assert aimer.makes == 1


def test_names_that_were_only_offered_are_not_searched_as_numbers():
    aimer = Aimer(None, ["distance"], ["club"])
    controls = aimer.advise({"distance": 100}, {"club": list(CLUBS)}).controls
    assert aimer.ranges == {}
    with pytest.raises(InputError, match="No value of club"):
        aimer.advise({"distance": 100})
    aimer.record({"distance": 100} | controls, True)
    assert aimer.advise({"distance": 100}).controls["club"] in CLUBS


def test_a_misspelt_control_is_named_at_once():
    aimer = Aimer(None, ["distance"], ["rpm", "hood"])
    shot = {"distance": 4, "rmp": 3000, "hood": 50}
    with pytest.raises(InputError, match="lacks rpm"):
        aimer.make_probability(shot)
    aimer.record(shot, True)
    assert "rpm is missing from 1 shot" in aimer.notes[0]


@pytest.mark.parametrize("seed", [1.5, -1, "1"])
def test_a_seed_must_be_a_whole_number(seed):
    with pytest.raises(InputError, match="whole number"):
        shooter(seed=seed)


@pytest.mark.parametrize("code", [-1, 99])
@pytest.mark.parametrize("reading", [float, abs])
def test_a_code_for_an_unseen_miss_is_found_among_real_numbers(code, reading):
    aimer = shooter()
    rng = np.random.default_rng(0)

    def say(miss):
        return {"miss": code if rng.random() < 0.3 else reading(400 * miss)}

    assert play(aimer, 60, distance, flywheel, say)[40:].mean() >= 0.8
    assert any(f"exactly {code}," in note for note in aimer.notes)


@pytest.mark.parametrize("first", ["4.2m", "4,2"])
def test_a_mistyped_number_does_not_start_a_list_of_names(first):
    with pytest.raises(InputError, match="Give a finite number"):
        shooter().record({"distance": first, "rpm": 3000}, True)


def test_a_measurement_is_not_taken_for_a_name():
    aimer = shooter()
    aimer.record({"distance": "unknown", "rpm": 3000}, True)
    with pytest.raises(InputError, match="Give a name"):
        aimer.record({"distance": 4.2, "rpm": 3000}, True)


def test_a_window_keeps_to_what_is_known_when_every_shot_has_gone_in():
    for seed in range(3):
        aimer = shooter(seed=seed)
        play(aimer, 40, distance, flywheel)
        assert (
            max(abs(flywheel(4, rpm)) for rpm in aimer.advise({"distance": 4}).windows["rpm"]) < 1
        )


def test_shots_that_bounce_off_a_wall_do_not_hide_the_gap_in_it():
    def land(distance, rpm, hood):
        is_through = abs(hood + rpm / 200 - 35) < 5
        return flywheel(distance, rpm) if is_through else -4 * distance - rpm / 300

    late = []
    for seed in range(4):
        aimer = Aimer(
            None, ["distance"], ["rpm", "hood"], ranges=RPM | {"hood": (10, 80)}, seed=seed
        )
        late.append(play(aimer, 130, distance, land)[100:].mean())
    assert np.mean(late) >= 0.3


def test_a_second_branch_is_found_where_the_first_runs_out_of_range():
    """An angle that wraps, with no period given."""
    aimer = Aimer(None, ["bearing"], ["yaw"], ranges={"yaw": (0, 360)})
    made = play(
        aimer,
        120,
        lambda rng: {"bearing": rng.uniform(0, 360)},
        lambda bearing, yaw: ((yaw - bearing - 150 + 180) % 360 - 180) / 3,
    )
    assert made[80:].mean() >= 0.75
