"""Switch off each mechanism of the default Gaussian process and its gate, and see what changes.

    python tools/ablate_predictors.py [--sizes 8:30,20:30,50:30,200:10,1000:2] [NAME ...]
    python tools/ablate_predictors.py --shooters --sizes 6:8,12:8,25:8,60:8

Every run fits the same simulated logs, so the differences are paired. They are those of
`grade_gp.py` or, with `--shooters`, the whole and damaged logs of `grade_gate.py`. A size `50:30`
is thirty logs of 50 shots from each family. A mechanism should stay only if some column gets worse
without it, by more than its standard error.
"""

import argparse
import time
from unittest.mock import patch

import grade_gate
import grade_gp
import numpy as np

from playfit.aim import Gate, GaussianProcess
from playfit.aim.predictors.gp.kernels import KERNELS
from playfit.metrics import coverage, rmse


def no_rows(inputs, targets):
    return np.zeros(len(targets), dtype=bool)


# Each mechanism, with the name under playfit.aim.predictors to replace and its replacement.
SWITCHES = {
    "favouring rough kernels": ("gp.learning._HANDICAP", dict.fromkeys(KERNELS, 0)),
    "giving up on a kernel early": ("gp.learning._HOPELESS", np.inf),
    "the prior on small logs": ("gp.objective._FEW_PLACES", [0, 1]),
    "the BFGS correction": ("gp.objective._corrected", lambda hessian, *_: hessian),
    "setting outliers aside": ("gp.outliers._FEWEST_SHOTS", np.inf),
    "gross errors by the trend": ("gp.outliers._GROSS", np.inf),
    "targets off the scale": ("faults._off_scale", no_rows),
    "placeholder inputs": ("faults._placeholders", no_rows),
    "screening whole bursts": ("gp.outliers._wrong_bursts", no_rows),
    "a neighbour's agreement": ("gp.outliers._AGREEMENT", -1),
    "leeway on exact logs": ("gp.outliers._EXACT_LEEWAY", 0),
    "the least error": ("gp.outliers._LEAST_ERROR", 0),
    "the gate's rule on jumps": ("gate._JUMP_OVER_SPREAD", np.inf),
    "its stricter rule among few stations": ("gate._FEWEST_TO_SHOW_USUAL", 0),
    "its allowance for a curve among those": ("gate._FEWEST_TO_CURVE", np.inf),
    "its allowance for bends": ("gate._JUMP_OVER_BEND", 0),
    "its rule on wrecked fits": ("gate._WRECK_OVER_SCATTER", np.inf),
    "its floor by the targets' size": ("gate._WRECK_OVER_SIZE", 0),
    "its stations": ("gate._STATION_WIDTH", 1e-9),
    "its allowance for small gaps": ("gate._SMALL_GAP", 0),
}
COLUMNS = ("RMSE", "shots covered", "surface covered", "fires well", "fires badly", "CPU time")
BAD_SHOT = 0.5  # an error of the fit, where the surface's own sd is about 1


def measure(log):
    """A value for each of `COLUMNS`. The first and last are logarithms."""
    X, y, unseen, truth, shots = log
    started = time.process_time()
    model = GaussianProcess().fit(X, y)
    seconds = time.process_time() - started
    answer = Gate(model).decide(unseen)
    errors = answer.mean - truth
    is_bad = np.abs(errors) > BAD_SHOT
    return [
        np.log(rmse(errors) + 0.01),
        coverage(answer.mean - shots, answer.shot_sd),
        coverage(errors, answer.sd),
        np.mean(answer.fire & ~is_bad),
        np.mean(answer.fire & is_bad),
        np.log(seconds),
    ]


def report(name, changes, groups):
    """Print the mean changes in percent, and the family and size whose RMSE suffers most."""
    means = 100 * changes.mean(axis=0)
    errors = 100 * changes.std(axis=0) / len(changes) ** 0.5
    cells = [f"{mean:+.2f} ± {error:.2f}" for mean, error in zip(means, errors, strict=True)]
    by_group = {group: 100 * changes[groups == group, 0].mean() for group in set(groups)}
    worst = max(by_group, key=by_group.get)
    print(f"| {name} | {' | '.join(cells)} | {worst}: {by_group[worst]:+.1f} |", flush=True)


def shooter_log(kind, shots, seed):
    """A log of `grade_gate.py`, in units that make its bad shots about `BAD_SHOT`."""
    X, y, queries, truth = grade_gate.simulate(kind, shots, seed)
    return X, y / 350, queries, truth / 350, truth / 350


def simulated_logs(sizes, families, simulate):
    """The logs, and the family and size of each."""
    logs = []
    groups = []
    for size in sizes.split(","):
        shots, count = map(int, size.split(":"))
        for family in families:
            logs += [simulate(family, shots, seed) for seed in range(count)]
            groups += [f"{family} {shots}"] * count
    return logs, np.array(groups)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(SWITCHES))
    parser.add_argument("--sizes", default="8:30,20:30,50:30,200:10,1000:2")
    parser.add_argument("--shooters", action="store_true")
    options = parser.parse_args()
    if options.shooters:
        kinds = [*grade_gate.WHOLE, *grade_gate.DAMAGE]
        logs, groups = simulated_logs(options.sizes, kinds, shooter_log)
    else:
        logs, groups = simulated_logs(options.sizes, grade_gp.FAMILIES, grade_gp.simulate)
    with_everything = np.array([measure(log) for log in logs])
    print(f"| change in % without | {' | '.join(COLUMNS)} | worst RMSE |")
    print("|---" * (len(COLUMNS) + 2) + "|")
    for name in options.names:
        target, replacement = SWITCHES[name]
        with patch(f"playfit.aim.predictors.{target}", replacement):
            without = np.array([measure(log) for log in logs])
        report(name, without - with_everything, groups)


if __name__ == "__main__":
    main()
