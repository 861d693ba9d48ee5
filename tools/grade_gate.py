"""Grade the default Gaussian process and its gate on simulated shooter logs, whole and damaged.

    python tools/grade_gate.py [--sizes 6,12,25,60,300] [--logs 12] [--first-seed 0] [KIND ...]

Each cell gives the percent of the range at which the gate fires a good shot, the percent at which
it fires a bad one, and how often its verdict changes along the first input. A bad shot is off by
more than 5% of the speed, which is over three times the noise.
"""

import argparse

import numpy as np

from playfit.aim import Gate, GaussianProcess

BAD_SHOT = 0.05


def some_rows(random, count, low, high):
    """At least one row, and a share of them between `low` and `high`."""
    return random.permutation(count)[: max(1, round(random.uniform(low, high) * count))]


def one_typo(random, X, y):
    y[random.integers(len(y))] *= random.choice([10, 0.1, -1])


def two_typos(random, X, y):
    y[random.permutation(len(y))[:2]] *= random.choice([10, 0.1], 2)


def some_zeros(random, X, y):
    y[some_rows(random, len(y), 0.1, 0.35)] = 0


def many_zeros(random, X, y):
    y[some_rows(random, len(y), 0.4, 0.8)] = 0


def sensor_full_scale(random, X, y):
    y[some_rows(random, len(y), 0.05, 0.3)] = 65_535


def change_of_unit(random, X, y):
    y[some_rows(random, len(y), 0.15, 0.45)] *= random.choice([1 / 60, np.pi / 30, 2, 60])


def spinning_up(random, X, y):
    rows = some_rows(random, len(y), 0.15, 0.35)
    y[rows] *= random.uniform(0, 0.8, len(rows))


def target_lost(random, X, y):
    X[some_rows(random, len(y), 0.05, 0.25), 0] = random.choice([0, -1, 999])


def stale_distance(random, X, y):
    rows = some_rows(random, len(y), 0.1, 0.25)
    X[rows] = X[rows - 1]


def stuck_distance(random, X, y):
    X[-(len(y) // 5) - 1 :] = X[-1]


def zeros_together(random, X, y):
    y[np.argsort(np.abs(X[:, 0] - random.uniform(2, 7)))[: max(1, len(y) // 6)]] = 0


def wrong_digit(random, X, y):
    y[random.integers(len(y))] += random.choice([-1, 1]) * random.choice([400, 600, 1_000])


def burst_in_feet(random, X, y):
    """The nearest burst's distances are too large, and so land among the others."""
    X[X[:, 0] < X[:, 0].min() + 0.02, 0] *= random.uniform(1.5, 3.28)


def burst_too_slow(random, X, y):
    y[np.abs(X[:, 0] - random.choice(X[:, 0])) < 0.02] *= random.uniform(0.4, 0.8)


DAMAGE = {
    damage.__name__: damage
    for damage in (
        one_typo,
        two_typos,
        some_zeros,
        many_zeros,
        sensor_full_scale,
        change_of_unit,
        spinning_up,
        target_lost,
        stale_distance,
        stuck_distance,
        zeros_together,
        wrong_digit,
        burst_in_feet,
        burst_too_slow,
    )
}
WHOLE = ("clean", "tuned", "ceiling", "bursts", "rounded", "heavy_tails", "gear_change", "steep")


def simulate(kind, shots, seed):
    """The log's inputs and speeds, then queries along the first input and their true speeds."""
    random = np.random.default_rng([seed, shots])
    width = 2 if shots >= 25 and seed % 3 == 0 else 1
    power = random.uniform(0.3, 1.8)
    edge = random.uniform(3.5, 5.5)

    def truth(X):
        distance = np.minimum(X[:, 0], edge) if kind == "ceiling" else X[:, 0]
        speed = 2200 + 2200 * (distance / 7) ** power + 8 * ((X[:, 1:] - 4.5) ** 3).sum(axis=1)
        speed += (kind == "steep") * 9000 * np.exp(-power * distance)
        return speed - 900 * (kind == "gear_change") * (distance > edge)

    X = random.uniform(2, 7, (shots, width))
    noise = random.uniform(5, 45) * random.normal(size=shots)
    if kind in {"tuned", "ceiling"} or shots < 10:
        X[:, 0] = np.linspace(2, 7, shots)
        noise *= random.choice([0, 0.5])
    if "burst" in kind:
        burst = np.sort(random.integers(max(3, int(shots**0.5)), size=shots))
        X = X[burst] + 0.002 * random.normal(size=X.shape)
        noise += 25 * random.normal(size=shots)[burst] - 250 * (random.random(shots) < 0.08)
    if kind == "heavy_tails":
        noise = 25 * random.standard_t(2.5, shots)
    y = truth(X) + noise
    if kind == "rounded":
        y = np.round(y / 250) * 250
    queries = np.tile(np.median(X, axis=0), (200, 1))
    queries[:, 0] = np.linspace(X[:, 0].min(), X[:, 0].max(), 200)
    if kind in DAMAGE:
        DAMAGE[kind](random, X, y)
    return X, y, queries, truth(queries)


def grade(kind, shots, seed):
    X, y, queries, truth = simulate(kind, shots, seed)
    answer = Gate(GaussianProcess().fit(X, y)).decide(queries)
    is_bad = np.abs(answer.mean / truth - 1) > BAD_SHOT
    flips = np.count_nonzero(np.diff(answer.fire))
    return 100 * np.mean(answer.fire & ~is_bad), 100 * np.mean(answer.fire & is_bad), flips


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=[*WHOLE, *DAMAGE])
    parser.add_argument("--sizes", default="6,12,25,60,300")
    parser.add_argument("--logs", type=int, default=12)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    sizes = [int(size) for size in options.sizes.split(",")]
    seeds = range(options.first_seed, options.first_seed + options.logs)
    print(f"{'makes':18}" + "".join(f"{size:>16}" for size in sizes))
    for kind in options.kinds:
        means = [np.mean([grade(kind, size, seed) for seed in seeds], axis=0) for size in sizes]
        print(f"{kind:18}" + "".join("{:7.0f}{:5.1f}{:4.1f}".format(*mean) for mean in means))


if __name__ == "__main__":
    main()
