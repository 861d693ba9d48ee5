"""Grade the Aimer on the hard games of `aim_games.py`, and show what each part of it earns.

    python tools/grade_aimer_games.py [--seeds 6] [--first-seed 100] [--shots 200] [GAME:TOLD ...]
    python tools/grade_aimer_games.py --without all [GAME:TOLD ...]

TOLD is what the bot gives: miss, guess (and the miss), blocked (and the miss), score, outcome, or
one of the faulty misses zero, flag and unsigned. Figures are shares of the oracle's makes, with the
second half of the shots in brackets. Runs with a part switched off face the same situations and the
same jitter as those with it. All of it is simulated.
"""

import argparse
from functools import cache
from unittest.mock import patch

import aim_games
import numpy as np

from playfit.aim import Aimer

# Each part of the model, and the constant and value that switch it off.
PARTS = {
    "exploring": ("aimer.learner._EXPLORATION", 0),
    "a ridge drawn at random": ("chance.model._DRAW_SIZE", 0),
    "optimism in the height": ("chance.model._HEIGHT_OPTIMISM", 0),
    "the check nearby": ("chance.nearby._CONTROL_RADIUS", 1e-3),
    "going elsewhere when stuck": ("chance.nearby._STUCK", (998, 999)),
    "a pile of misses left unread": ("chance.readings._PILE", np.inf),
    "blocked spots": ("chance.nearby._BLOCKED_CHANCE", 0),
    "far misses held loosely": ("chance.likelihood.RELATIVE_ERROR", 0),
    "wild readings where spoiled": ("chance.likelihood._WILD_IF_SPOILED", 0),
    "the slopes' prior mean": ("chance.sampling._USUAL_SLOPE", 0),
    "changes of the game": ("chance.rivals.ALARM", np.inf),
    "scores that flatten out": ("chance.readings._FLATTENING", 0.01),
    "the opening by sampling": ("chance.design._OPENING_MAKES", 1),
}
_ORACLE_EVERY = 10  # shots
_REPEATS = 60  # that estimate a shot's true chance; one, in a physics engine


def deal(name, seed, shots):
    """The game as it stands at each shot, with that shot's situation."""
    game = getattr(aim_games, name)(np.random.default_rng([seed, 0]))
    rng = np.random.default_rng([seed, 1])
    for _ in range(shots):
        game.wait(rng)
        yield game, game.situation(rng)


@cache
def oracle_rate(name, seed, shots):
    rng = np.random.default_rng([seed, 3])
    every = _ORACLE_EVERY * (4 if issubclass(getattr(aim_games, name), aim_games.Engine) else 1)
    dealt = enumerate(deal(name, seed, shots))
    return np.mean([game.best_chance(at, rng) for shot, (game, at) in dealt if shot % every == 0])


def report(game, told, miss, is_clear, made, rng):
    """What the bot passes to `observe`, besides the outcome."""
    distance = float(np.linalg.norm(miss))
    return {
        "outcome": {},
        "score": {"score": game.score(distance)},
        "blocked": {"miss": miss if is_clear else "blocked"},
        "zero": {"miss": miss * (rng.random() > 0.3)},
        "flag": {"miss": 1 - made},
        "unsigned": {"miss": distance},
    }.get(told, {"miss": miss})


def play(name, told, seed, shots):
    """A row for each shot: its true chance, and the chance that the Aimer stated."""
    jitter, other = np.random.default_rng([seed, 2]).spawn(2)
    aimer = None
    rows = []
    for game, situation in deal(name, seed, shots):
        aimer = aimer or Aimer(
            None,
            list(game.inputs),
            list(game.ranges),
            ranges=game.ranges,
            periods=game.periods,
            guess=game.guess if told == "guess" else None,
            seed=seed,
        )
        advice = aimer.advise(situation)
        miss, is_clear, made = game.shoot(situation, advice.controls, jitter)
        chance = made = bool(made[0])
        if not isinstance(game, aim_games.Engine):
            chance = game.chances(situation, advice.controls, other, _REPEATS)[0]
        rows.append((chance, advice.make_probability))
        said = report(game, told, miss[:, 0], is_clear[0], made, other)
        aimer.observe(situation | advice.controls, made, **said)
    return rows


def grade(runs, seeds, shots):
    """The shares of the oracle's makes as (runs, seeds, 2), and every shot's row from `play`."""
    shares = []
    rows = []
    for name, told in runs:
        played = np.array([play(name, told, seed, shots) for seed in seeds])
        oracle = np.mean([oracle_rate(name, seed, shots) for seed in seeds])
        rates = [played[:, first:, 0].mean(axis=1) for first in (0, shots // 2)]
        shares.append(100 * np.transpose(rates) / oracle)
        rows.append(played.reshape(-1, 2))
    return np.array(shares), np.vstack(rows)


def print_games(runs, seeds, shots):
    print("| game | told | of the oracle's | worst seed, second half |")
    rows = []
    for name, told in runs:
        (shares,), played = grade([(name, told)], seeds, shots)
        whole, late = shares.mean(axis=0)
        worst = shares[:, 1].min()
        print(f"| {name} | {told} | {whole:.0f}% ({late:.0f}%) | {worst:.0f}% |", flush=True)
        rows.append(played)
    true, stated = np.vstack(rows).T
    bands = np.digitize(stated, [0.5, 0.8])
    for band, label in enumerate(["under 50%", "50-80%", "over 80%"]):
        these = bands == band
        print(f"Stated {label}: {stated[these].mean():.0%}, and true {true[these].mean():.0%}.")


def print_parts(parts, runs, seeds, shots):
    print("| without | points gained, and the standard error | the same in the second half |")
    usual = grade(runs, seeds, shots)[0]
    for part in parts:
        constant, value = PARTS[part]
        with patch(f"playfit.aim.{constant}", value):
            gains = (grade(runs, seeds, shots)[0] - usual).reshape(-1, 2)
        errors = gains.std(axis=0, ddof=1) / len(gains) ** 0.5
        cells = [
            f"{gain:+.1f} ± {error:.1f}" for gain, error in zip(gains.mean(0), errors, strict=True)
        ]
        print(f"| {part} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("runs", nargs="*", metavar="GAME:TOLD")
    parser.add_argument("--seeds", type=int, default=6)
    parser.add_argument("--first-seed", type=int, default=1000, help="tuning used lower ones")
    parser.add_argument("--shots", type=int, default=200)
    parser.add_argument("--without", action="append", choices=[*PARTS, "all"])
    arguments = parser.parse_args()
    games = aim_games.TUNED_ON + aim_games.HELD_OUT
    runs = [run.split(":") for run in arguments.runs] or [(game.__name__, "miss") for game in games]
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    if arguments.without:
        parts = PARTS if "all" in arguments.without else arguments.without
        print_parts(parts, runs, seeds, arguments.shots)
    else:
        print_games(runs, seeds, arguments.shots)
