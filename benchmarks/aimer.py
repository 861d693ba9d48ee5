"""Make probability against scikit-learn, the Aimer against Optuna, and its delays in a loop."""

import sqlite3
import tempfile
import time
import warnings
from contextlib import closing
from pathlib import Path

import numpy as np
import optuna
from harness import Race, best_times, duration, print_results, real_data
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import RBF, ConstantKernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from playfit.aim import Aimer, MakeProbability
from playfit.aim.practice.courts import Hoops
from playfit.metrics import log_losses
from playfit.threads import one_thread

PEER = "scikit-learn GP classifier"
LOOP_SHOTS = 600
THROWS = 60
THROW_RANGES = {"angle": (20, 70), "speed": (10, 30)}


def classifier():
    kernel = ConstantKernel() * RBF(np.ones(4))
    return make_pipeline(StandardScaler(), GaussianProcessClassifier(kernel))


def simulated(court, count, rng):
    """Shots of a middling bot, which fires within a few moments of the best one."""
    turns = [court.next_turn(rng) for _ in range(min(count, 2_000))]
    points = np.empty((count, 4))
    made = np.empty(count, dtype=bool)
    for row, at in enumerate(rng.integers(len(turns), size=count)):
        turn = turns[at]
        option = (turn.chances.argmax() + round(rng.normal(0, 8))) % len(turn.options)
        points[row] = [*turn.situation, *turn.options[option]]
        made[row] = rng.random() < turn.chances[option] * (1 - court.lost_share)
    return points, made


def race(task, X, made, folds, rounds):
    """Each fold fits on the rows before its start, and is graded from there to its stop."""
    fitted = {}

    def fit(new):
        return lambda: fitted.update({new: [new().fit(X[:at], made[:at]) for at, _ in folds]})

    def loss(new):
        pairs = zip(fitted[new], folds, strict=True)
        chances = [model.predict_proba(X[start:stop])[:, 1] for model, (start, stop) in pairs]
        return log_losses(np.concatenate(chances), made[folds[0][0] :]).mean()

    with one_thread():  # at these sizes, more threads only slow the peer down
        ours, theirs = best_times(fit(MakeProbability), fit(classifier), rounds=rounds)
    accuracy = f"log loss {loss(MakeProbability):.3f} against {loss(classifier):.3f}"
    return Race(task, ours / len(folds), PEER, theirs / len(folds), accuracy)


def throws(seed):
    """A simulated throw at a fixed target, since Optuna cannot be told a situation."""
    rng = np.random.default_rng(seed)
    distance = rng.uniform(20, 50)

    def miss(angle, speed):
        reach = rng.normal(speed, 0.1) ** 2 * np.sin(2 * np.radians(rng.normal(angle, 0.5))) / 9.81
        return reach - distance

    return miss


def aimer_misses(miss, seed):
    aimer = Aimer(None, [], list(THROW_RANGES), ranges=THROW_RANGES, seed=seed)
    for _ in range(THROWS):
        controls = aimer.advise().controls
        off = miss(**controls)
        aimer.record(controls, abs(off) < 1, miss=off)
        yield off


def optuna_misses(miss, seed):
    study = optuna.create_study(sampler=optuna.samplers.GPSampler(seed=seed, n_startup_trials=4))
    for _ in range(THROWS):
        trial = study.ask()
        off = miss(*(trial.suggest_float(name, *ends) for name, ends in THROW_RANGES.items()))
        study.tell(trial, abs(off))
        yield off


def optuna_race(games=5):
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    steps = []
    makes = []
    for player in (aimer_misses, optuna_misses):
        list(player(throws(games), games))  # so that imports are not timed
        started = time.perf_counter()
        misses = [list(player(throws(seed), seed)) for seed in range(games)]
        steps.append((time.perf_counter() - started) / np.size(misses))
        makes.append(np.mean(np.abs(misses) < 1))
    accuracy = f"makes {makes[0]:.0%} against {makes[1]:.0%}"
    task = f"a step of the Aimer, in its first {THROWS} shots"
    return Race(task, steps[0], "Optuna's GP sampler", steps[1], accuracy)


def races():
    warnings.filterwarnings("ignore", module="sklearn")
    rng = np.random.default_rng(7)
    table = np.loadtxt(real_data() / "aim" / "hoops-shots.csv", delimiter=",", skiprows=1)
    folds = [(start, start + 25) for start in range(150, len(table), 25)]
    yield race("MakeProbability fit, 150-300 real shots", table[:, :4], table[:, 4], folds, 2)
    X, made = simulated(Hoops(rng), 3_000, rng)
    yield race("MakeProbability fit, 1,000 simulated shots", X, made, [(1_000, 3_000)], 1)
    yield optuna_race()


def figures():
    rng = np.random.default_rng(7)
    court = Hoops(rng)
    for count in (0, 1_000, 100_000):
        with tempfile.TemporaryDirectory() as folder:
            path = simulated_log(Path(folder, "shots.db"), court, count, rng)
            started = time.perf_counter()
            with Aimer(path, court.inputs, court.controls) as aimer:
                opening = time.perf_counter() - started
                times = np.transpose([timed_shot(aimer, court, rng) for _ in range(LOOP_SHOTS)])
        yield f"| opening an `Aimer` on {count:,} logged shots | {duration(opening)} |"
        yield from delays(times, f"{LOOP_SHOTS} shots on from {count:,} logged")
    aimer = Aimer(None, court.inputs, court.controls)
    times = np.transpose([timed_shot(aimer, court, rng) for _ in range(LOOP_SHOTS)])
    yield from delays(times, f"{LOOP_SHOTS} shots with no file")


def delays(times, setting):
    for call, seconds in zip(("`advise` over 100 options", "`record`"), times, strict=True):
        median, slow = map(duration, np.quantile(seconds, [0.5, 0.99]))
        mean = duration(seconds.mean())
        yield f"| {call}, {setting} | median {median}, mean {mean}, 99th percentile {slow} |"


def simulated_log(path, court, count, rng):
    Aimer(path, court.inputs, court.controls).close()
    with closing(sqlite3.connect(path)) as log, log:
        log.executemany(
            "INSERT INTO shots (hoop_y, hoop_x, platform_y, platform_vy, made) VALUES (?,?,?,?,?)",
            np.column_stack(simulated(court, count, rng)).tolist(),
        )
    return path


def timed_shot(aimer, court, rng):
    turn = court.next_turn(rng)
    situation = dict(zip(court.inputs, turn.situation, strict=True))
    options = dict(zip(court.controls, turn.options.T, strict=True))
    started = time.perf_counter()
    advice = aimer.advise(situation, options)
    advised = time.perf_counter()
    made = rng.random() < turn.chances[advice.option] * (1 - court.lost_share)
    aimer.record(situation | advice.controls, made)
    return advised - started, time.perf_counter() - advised


if __name__ == "__main__":
    print_results(races(), figures())
