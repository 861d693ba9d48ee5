"""Every command and library call, at the usual size and at ten times that, on fresh inputs.

Each runs in a process of its own, whose peak memory is reported.
"""

import contextlib
import secrets
import shlex
import sys
import tempfile
from pathlib import Path

from harness import PLAYFIT, duration, run_process
from inputs import write_inputs

SIZES = (1, 10)
HISTORY = "--schedule schedule.csv --drives all-drives.csv"
HOOP = "--at hoop_y=450 --at hoop_x=715"

# What grows, its usual amount, and the command. {n} is the amount.
COMMANDS = [
    ("teams", 32, "football fit teams.csv --num-nonzero 40"),
    ("seasons", 1, "football train drives.csv"),
    ("seasons", 1, "football train drives.csv --solver ternary"),
    ("games", 100_000, "football game T1 T2 --ratings ratings.json --games {n}"),
    ("teams", 32, "football site --ratings ratings.json --out site.html"),
    ("seasons", 10, f"football forecast {HISTORY}"),
    ("seasons", 10, f"football backtest {HISTORY}"),
    ("runs", 20_000, "football season --schedule ../1/schedule.csv --runs {n}"),
    ("seasons", 10, f"football report {HISTORY} --out report.html"),
    ("makes", 200, f"aim predict makes.csv {HOOP}"),
    ("shots", 1_000, f"aim predict shots.csv {HOOP}"),
    ("makes", 200, "aim compare makes.csv"),
    ("shots", 1_000, "aim compare shots.csv"),
    ("makes", 200, "aim playground makes.csv --out playground.html"),
    ("shots", 300, "aim practice --task hoops --courts 1 --shots {n}"),
]

DRIVES = "drives = football.read_drives('drives.csv')"
RATINGS = "ratings = football.load_ratings('ratings.json')"
LEAGUE = "games = football.read_schedule('schedule.csv')"
LEAGUE += "; drives = football.read_drives('all-drives.csv')"
MAKES = "X, y = aim.fetch_makes('makes.csv')"
GP = f"{MAKES}; gp = aim.GaussianProcess().fit(X, y)"
SHOTS = "log = aim.read_shots('shots.csv')"
AIMER = f"{SHOTS}; aimer = aim.Aimer(None, log.inputs, [log.target]); aimer.observe_log(log)"

# What grows, its usual amount, the set-up, and the call.
CALLS = [
    ("seasons", 1, "", "football.read_drives('drives.csv')"),
    ("teams", 32, "drives = football.read_drives('teams.csv')", "football.fit(drives)"),
    ("seasons", 1, DRIVES, "football.train(drives)"),
    ("teams", 32, "", "football.load_ratings('ratings.json')"),
    ("games", 100_000, RATINGS, "football.simulate(ratings, 'T1', 'T2', games=n)"),
    ("matchups", 300, "edges = [3.0] * n", "football.score_distributions(edges, 45).spread"),
    ("seasons", 10, "", "football.read_schedule('schedule.csv')"),
    ("seasons", 10, LEAGUE, "football.forecast(games, drives)"),
    ("seasons", 10, LEAGUE, "football.backtest(games, drives).summary()"),
    (
        "runs",
        20_000,
        "games = football.read_schedule('../1/schedule.csv')",
        "football.simulate_season(games, runs=n)",
    ),
    ("shots", 1_000, "", "aim.fetch_makes('shots.csv')"),
    ("makes", 200, MAKES, "aim.Knn().fit(X, y).predict(X)"),
    ("makes", 200, MAKES, "aim.Plane().fit(X, y).predict(X)"),
    ("makes", 200, MAKES, "aim.GaussianProcess().fit(X, y)"),
    ("makes", 200, GP, "gp.predict(X[:1], return_std=True)"),
    ("makes", 200, f"{GP}; import random", "gp.add(X[0] + random.random(), y[0])"),
    ("makes", 200, f"{GP}; gate = aim.Gate(gp)", "gate.fires(X[:1])"),
    ("makes", 200, MAKES, "aim.compare(X, y)"),
    ("shots", 1_000, SHOTS, "aim.MakeProbability().fit(log.points, log.made)"),
    ("shots", 1_000, AIMER, "aimer.advise({'hoop_y': 450, 'hoop_x': 715})"),
]

TIMER = """
import pathlib, timeit
from playfit import aim, football
n = {n}
{setup}
call = lambda: {call}
times = [timeit.timeit(call, number=1)]
while len(times) < 2 or (sum(times) < 0.5 and len(times) < 30):
    times.append(timeit.timeit(call, number=1))
pathlib.Path("seconds").write_text(str(min(times)))
"""


def time_command(command, n):
    return min(run_process(*PLAYFIT, *shlex.split(command.format(n=n))) for _ in range(2))


def time_call(setup, call, n):
    _, peak = run_process(sys.executable, "-c", TIMER.format(n=n, setup=setup, call=call))
    return float(Path("seconds").read_text()), peak


def print_table(title, rows, measure, folder):
    print(f"\n| {title} | usual size | time | MB | time at 10x | MB |\n|---|---|---|---|---|---|")
    for unit, usual, *code in rows:
        cells = []
        for size in SIZES:
            with contextlib.chdir(folder / str(size)):
                seconds, peak = measure(*code, usual * size)
            cells += [duration(seconds), f"{peak:.0f}"]
        print(f"| `{short(code[-1])}` | {unit}: {usual:,} | {' | '.join(cells)} |", flush=True)


def short(code):
    if "(" in code:
        return code
    words = code.split()
    return " ".join(words[:2] + words[-2:] * ("--solver" in words))


def main():
    seed = secrets.randbelow(10**6)
    print(f"Simulated inputs, from seed {seed}.", file=sys.stderr)
    with tempfile.TemporaryDirectory() as name:
        for size in SIZES:
            (folder := Path(name) / str(size)).mkdir()
            write_inputs(folder, size, seed)
        print_table("command", COMMANDS, time_command, Path(name))
        print_table("call", CALLS, time_call, Path(name))
        print("\n| start-up | time | MB |\n|---|---|---|")
        for task, command in {
            "python -c pass": [sys.executable, "-c", "pass"],
            "playfit --help": [*PLAYFIT, "--help"],
            "playfit demo": [*PLAYFIT, "demo", "--out", name],
        }.items():
            seconds, peak = min(run_process(*command) for _ in range(3))
            print(f"| `{task}` | {duration(seconds)} | {peak:.0f} |")


if __name__ == "__main__":
    main()
