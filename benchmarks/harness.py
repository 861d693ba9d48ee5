"""Timing side by side, and the table that every benchmark prints."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

PLAYFIT = [sys.executable, "-m", "playfit"]


@dataclass(frozen=True)
class Race:
    """playfit against one peer. `accuracy` says how closely their answers agree."""

    task: str
    seconds: float
    peer: str
    peer_seconds: float
    accuracy: str = ""


def real_data() -> Path:
    if not os.environ.get("PLAYFIT_DATA"):
        sys.exit("Set PLAYFIT_DATA to the folder of real data (see docs/architecture.md).")
    return Path(os.environ["PLAYFIT_DATA"]).resolve()


def best_times(*calls, rounds=5):
    """Each call's least time. They take turns, so that a busy moment hurts all alike.

    A turn repeats a quick call for 0.2 s, which outlasts the last one's spinning BLAS threads.
    """
    best = [float("inf")] * len(calls)
    for _ in range(rounds):
        for at, call in enumerate(calls):
            turn_ends = time.perf_counter() + 0.2
            while (started := time.perf_counter()) < turn_ends:
                call()
                best[at] = min(best[at], time.perf_counter() - started)
    return best


def run_process(*command):
    """Run a command to its end; return its seconds and its peak memory in MB."""
    # Linux starts a child's peak at its parent's size, so a small process does the measuring.
    watcher = (
        "import resource, subprocess, sys, time; started = time.perf_counter(); "
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
        "print(time.perf_counter() - started, "
        "resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    done = subprocess.run(
        [sys.executable, "-c", watcher, *map(str, command)], capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr}")
    seconds, peak = map(float, done.stdout.split())
    return seconds, peak / (2**20 if sys.platform == "darwin" else 2**10)


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= size:
            return f"{float(f'{seconds / size:.3g}'):g} {unit}"
    return f"{seconds * 1e6:.3g} us"


def print_races(races):
    print("| task | playfit | peer | its time | ratio | accuracy |\n|---|---|---|---|---|---|")
    for race in races:
        print(
            f"| {race.task} | {duration(race.seconds)} | {race.peer} | "
            f"{duration(race.peer_seconds)} | {race.peer_seconds / race.seconds:,.1f}x | "
            f"{race.accuracy} |",
            flush=True,
        )


def process_figure(what, *arguments):
    """A row for the table of figures: a playfit command's time and peak memory."""
    seconds, peak = run_process(*PLAYFIT, *arguments)
    return f"| {what} | {duration(seconds)}, {peak:.0f} MB |"


def print_results(races, figures):
    print_races(races)
    print("\n| what | measured |\n|---|---|")
    for row in figures:
        print(row, flush=True)
