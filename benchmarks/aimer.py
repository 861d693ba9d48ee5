"""Make probability against scikit-learn's classifier, and the Aimer's delays inside a bot's loop.

`--slow` adds the closed-loop trials behind docs/aimer.md.
"""

import sqlite3
import sys
import tempfile
import time
import tracemalloc
import warnings
from contextlib import closing
from pathlib import Path

import numpy as np
from harness import PLAYFIT, Race, best_times, duration, print_races, real_data, run_process
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import RBF, ConstantKernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from playfit.aim import Aimer, MakeProbability
from playfit.aim.practice.hoops import Hoops
from playfit.aim.practice.options import Task
from playfit.aim.practice.trial import practise
from playfit.metrics import log_losses

PEER = "scikit-learn GP classifier"
LOOP_SHOTS = 600


def classifier():
    kernel = ConstantKernel() * RBF(np.ones(4))
    return make_pipeline(StandardScaler(), GaussianProcessClassifier(kernel))


def simulated(court, count, rng):
    """Shots of a middling bot, which fires within a few moments of the best one."""
    turns = [court.next_turn(rng) for _ in range(min(count, 2_000))]
    points, made = np.empty((count, 4)), np.empty(count, dtype=bool)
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

    ours, theirs = best_times(fit(MakeProbability), fit(classifier), rounds=rounds)
    accuracy = f"log loss {loss(MakeProbability):.3f} against {loss(classifier):.3f}"
    return Race(task, ours / len(folds), PEER, theirs / len(folds), accuracy)


def fit_races(court, rng):
    table = np.loadtxt(real_data() / "aim" / "hoops-shots.csv", delimiter=",", skiprows=1)
    folds = [(start, start + 25) for start in range(150, len(table), 25)]
    yield race("MakeProbability fit, 150-300 real shots", table[:, :4], table[:, 4], folds, 2)
    X, made = simulated(court, 3_000, rng)
    yield race("MakeProbability fit, 1,000 simulated shots", X, made, [(1_000, 3_000)], 1)


def print_growth(court, rng):
    print("\n| MakeProbability, simulated shots | fit | peak memory |\n|---|---|---|")
    for count in (10_000, 100_000):
        X, made = simulated(court, count, rng)
        (seconds,) = best_times(lambda X=X, made=made: MakeProbability().fit(X, made), rounds=2)
        tracemalloc.start()
        MakeProbability().fit(X, made)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"| {count:,} | {duration(seconds)} | {peak / 2**20:.0f} MB |")


def print_loop(court, rng, folder):
    print(
        "\n| logged shots | opening the log | advise, 100 options: median | 99th percentile", end=""
    )
    print(" | record: median | 99th percentile | longest |\n|---|---|---|---|---|---|---|")
    for count in (0, 1_000, 100_000):
        path = Path(folder, f"{count}.db")
        Aimer(path, court.inputs, court.controls).close()
        with closing(sqlite3.connect(path)) as log, log:
            log.executemany(
                "INSERT INTO shots (hoop_y, hoop_x, platform_y, platform_vy, made) "
                "VALUES (?, ?, ?, ?, ?)",
                np.column_stack(simulated(court, count, rng)).tolist(),
            )
        started = time.perf_counter()
        with Aimer(path, court.inputs, court.controls) as aimer:
            opening = time.perf_counter() - started
            advising, recording = np.transpose(
                [timed_shot(aimer, court, rng) for _ in range(LOOP_SHOTS)]
            )
        times = [
            opening,
            *np.quantile(advising, [0.5, 0.99]),
            *np.quantile(recording, [0.5, 0.99, 1]),
        ]
        print(f"| {count:,} | {' | '.join(map(duration, times))} |", flush=True)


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


def main():
    warnings.filterwarnings("ignore", module="sklearn")
    rng = np.random.default_rng(7)
    court = Hoops(rng)
    print_races(fit_races(court, rng))
    print_growth(court, rng)
    with tempfile.TemporaryDirectory() as folder:
        print_loop(court, rng, folder)
    seconds, peak = run_process(*PLAYFIT, "aim", "practice")
    print(f"\n`playfit aim practice` (12,000 shots): {duration(seconds)}, {peak:.0f} MB")
    if "--slow" in sys.argv:
        for task in Task:
            print(practise(task, courts=40, seed=2024).to_frame())


if __name__ == "__main__":
    main()
