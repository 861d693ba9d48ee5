"""Learning from the miss, drift and probing, on a game simple enough to read."""

import numpy as np
import pytest

from playfit.aim import Aimer, read_shots
from playfit.aim.aimer import online
from playfit.aim.aimer.learner import Learner
from playfit.aim.chance.shots import Columns, Shots
from playfit.aim.practice.courts import Darts
from playfit.aim.practice.options import Feedback
from playfit.aim.practice.players import AimerPlayer
from playfit.aim.practice.trial import Conditions, play


class Range:
    """A shot goes in if it lands within 0.25 of the distance, a twentieth of the wheel's reach."""

    def __init__(self, inputs=("distance",)):
        self.rng, self.grip, self.wear, self.fired = np.random.default_rng(0), 1.0, 0.0, 0
        self.aimer = Aimer(None, inputs, ["rpm"], ranges={"rpm": (1500, 4500)})

    def best(self, distance):
        return 1400 * distance**0.5 / self.grip

    def play(self, offers, read=lambda miss: None, *, obey=False):
        made = np.zeros(offers, dtype=bool)
        for at in range(offers):
            self.grip *= 1 - self.wear
            shot = {"distance": self.rng.uniform(2, 7), "voltage": self.rng.uniform(12, 12.5)}
            advice = self.aimer.advise(shot)
            if advice.fire or not obey:
                carry = (self.grip * advice.controls["rpm"] / 1400) ** 2
                miss = carry - shot["distance"] + self.rng.normal(0, 0.07)
                made[at], self.fired = abs(miss) < 0.25, self.fired + 1
                self.aimer.observe(shot | advice.controls, made[at], miss=read(miss))
        return made


def side(miss):
    return None if abs(miss) < 0.25 else "long" if miss > 0 else "short"


READINGS = {
    "metres": lambda miss: miss,
    "negative microns": lambda miss: -1e6 * miss,
    "off centre": lambda miss: miss + 0.12,
    "only of misses": lambda miss: miss if abs(miss) > 0.25 else None,
    "zero for makes": lambda miss: miss if abs(miss) > 0.25 else 0,
    "from the edge": lambda miss: np.sign(miss) * max(abs(miss) - 0.25, 0),
    "words": side,
    "1 and -1": lambda miss: np.sign(miss) * (abs(miss) > 0.25),
    "off the scale": lambda miss: np.clip(miss, -0.5, 0.5),
    "a tenth wild": lambda miss: 40.0 if int(1000 * miss) % 10 == 0 else miss,
    "words and numbers of the other sign": lambda miss: (
        side(miss) if int(1000 * miss) % 2 else -miss
    ),
    "half absent": lambda miss: miss if int(1000 * miss) % 2 else None,
}


@pytest.mark.parametrize("reading", READINGS)
def test_any_reading_of_the_miss_soon_teaches_the_game(reading):
    assert Range().play(50, READINGS[reading])[20:].mean() >= 0.85


def test_the_unit_of_a_miss_changes_nothing():
    games = Range(), Range()
    for game, unit in zip(games, (1, 1024), strict=True):
        game.play(20, lambda miss, unit=unit: unit * miss)
    first, second = (game.aimer.advise({"distance": 4}) for game in games)
    assert first.controls == pytest.approx(second.controls)


@pytest.mark.parametrize("sign", [1, -1])
def test_readings_that_begin_late_are_put_to_use(sign):
    game = Range()
    game.play(70)
    game.play(10, lambda miss: sign * miss)
    game.grip = 0.92
    assert game.play(30, lambda miss: sign * miss).mean() >= 0.7


def test_a_first_make_that_bounced_in_does_not_set_the_targets_size():
    game = Range()
    game.aimer.observe({"distance": 4, "rpm": game.best(4)}, True, miss=500)
    assert game.play(30, READINGS["metres"])[10:].mean() >= 0.85


def test_a_miss_teaches_though_the_outcome_is_unknown():
    aimer = Range().aimer
    for rpm in (2000, 3500, 2500, 3000):
        aimer.observe({"distance": 4, "rpm": rpm}, None, miss=(rpm / 1400) ** 2 - 4)
    assert aimer.advise({"distance": 4}).controls["rpm"] == pytest.approx(2800, abs=60)


def test_a_pair_gets_two_things_right_at_once():
    rng = np.random.default_rng(0)
    court = Darts(rng)
    court.scatter /= 2
    run = play(court, AimerPlayer(court, 0), rng, Conditions(45, Feedback.DISTANCE))
    assert run.made[15:].mean() >= 0.85


def test_it_follows_wear_from_outcomes_alone():
    game = Range()
    game.wear = 3e-4
    assert game.play(250)[100:].mean() >= 0.85
    for distance in (3, 4.5, 6):
        rpm = game.aimer.advise({"distance": distance}).controls["rpm"]
        assert abs((rpm / game.best(distance)) ** 2 - 1) * distance < 0.25


def test_an_obedient_bot_starts_from_nothing_and_recovers_from_a_patch():
    game = Range()
    assert game.play(100, obey=True)[-25:].mean() >= 0.85
    game.grip = 0.88
    assert game.play(100, obey=True)[-25:].mean() >= 0.85


def test_it_stops_probing_a_shot_that_keeps_missing():
    aimer, shot = Range().aimer, {"distance": 4, "rpm": 2000}
    assert aimer.advise(shot, {"rpm": [2000]}).probe
    for _ in range(8):
        aimer.observe(shot, False)
    assert not aimer.advise(shot, {"rpm": [2000]}).fire


def test_a_hand_tuned_table_is_a_good_start_though_it_left_an_input_out():
    game = Range(inputs=("distance", "voltage"))
    for distance in np.linspace(2, 7, 5):
        row = {"distance": distance, "voltage": 12.5, "rpm": game.best(distance)}
        game.aimer.observe(row, True)
    assert game.play(30).mean() >= 0.8
    assert Range(inputs=("distance", "voltage")).play(30).mean() < 0.5


@pytest.mark.parametrize("read", [READINGS["metres"], lambda miss: None])
def test_asking_changes_nothing(read):
    quiet, asked = Range(), Range()
    for _ in range(6):
        asked.aimer.make_probability({"distance": 90, "rpm": 1})
        asked.aimer.advise({"distance": -3}, {"rpm": [0, 9e4]})
        asked.aimer.likeliest([[3], [30]])
        np.testing.assert_array_equal(quiet.play(3, read), asked.play(3, read))
        assert quiet.aimer.advise({"distance": 4}) == asked.aimer.advise({"distance": 4})


def history(count):
    """A game that is patched twice, with readings from halfway and some controls blank."""
    rng = np.random.default_rng(3)
    points = rng.uniform(-1, 1, (count, 3))
    miss = 3 * (points[:, 1] - points[:, 0]) + 3 * (np.arange(count) // (count // 3))
    miss = miss - 3 + rng.normal(0, 0.3, count)
    readings = np.full((count, 2), np.nan)
    readings[count // 2 :, 0] = miss[count // 2 :]
    points[rng.random(count) < 0.05, 2] = np.nan
    return Shots.of(points, abs(miss) < 1, miss=readings)


def test_how_a_history_is_split_or_corrected_makes_no_difference(monkeypatch):
    monkeypatch.setattr(online, "_ERA", 256)
    shots, learners = history(537), []
    for ends in ([537], [1, 2, 30, 324, 326, 499, 501, 530, 536, 537]):
        learners.append(Learner(Columns.plain(1, 3)))
        for end in ends:
            learners[-1].relearn(shots[:end])
    whole, split = (each.model.chances(shots.points) for each in learners)
    np.testing.assert_array_equal(whole, split)
    learners[1].relearn(shots[:480].followed_by(shots[481:]))
    assert (learners[1].model.chances(shots.points) != whole).any()
    learners[1].relearn(shots)
    np.testing.assert_array_equal(learners[1].model.chances(shots.points), whole)


def test_best_shots_in_a_batch_are_those_asked_singly_under_any_seed(data):
    log = read_shots(data / "aim" / "hoops-shots.csv", controls=["platform_vy"])
    aimers = [Aimer(None, log.inputs, log.names[2:], seed=seed) for seed in (0, 1)]
    hoops = np.random.default_rng(0).uniform([300, 575], [550, 790], (40, 2))
    for aimer in aimers:
        aimer.observe_log(log)
    for hoop, batched in zip(hoops, aimers[0].likeliest(hoops), strict=True):
        single = aimers[1].advise(dict(zip(log.inputs, hoop, strict=True)), explore=False)
        assert batched.controls == pytest.approx(single.controls)
        assert batched.make_probability == pytest.approx(single.make_probability)


@pytest.mark.parametrize("seed", range(12))
def test_any_history_gives_advice_within_its_ranges(seed):
    rng = np.random.default_rng(seed)
    count, inputs, controls = rng.choice([1, 3, 19, 61]), rng.choice([1, 2, 9]), rng.choice([1, 3])
    sizes = 10.0 ** rng.integers(-9, 9, inputs + controls) * (rng.random(inputs + controls) < 0.8)
    points = rng.standard_t(2, (count, inputs + controls)).round(rng.choice([0, 6])) * sizes
    points[:, inputs + 1 :][rng.random((count, controls - 1)) < rng.choice([0, 0.5, 1])] = np.nan
    readings = [np.nan, np.inf, -np.inf, 0, 1e-300, 1e100, *rng.normal(0, 3, 30)]
    miss = rng.choice(readings, (count, 2), p=rng.dirichlet(np.full(len(readings), 0.2)))
    miss[:, rng.random(2) < 0.4] = np.nan
    scored = np.isnan(miss).all(axis=1) | (rng.random(count) < rng.choice([0, 0.8, 1]))
    made = scored & (rng.random(count) < rng.choice([0, 0.5, 1]))
    columns = Columns.plain(inputs, inputs + controls)
    columns.bounds[:, inputs:] = -sizes[inputs:], sizes[inputs:]
    learner = Learner(columns)
    learner.relearn(Shots.of(points, made, miss=miss, scored=scored))
    for situation in (points[0, :inputs], np.full(inputs, 1e12)):
        points, _ = learner.choose(situation[None], None, explore=True, wanted=0.5)
        assert 0 < learner.model.chances(points)[0] < 1
        assert (np.abs(points[0, inputs:]) <= sizes[inputs:] * (1 + 1e-9)).all()
