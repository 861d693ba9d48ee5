"""Print the Aimer's accuracy tables, from simulated play.

    python tools/grade_aimer.py [--courts 8] [--seed 2027] [STUDY ...]

The defaults were chosen on other seeds of these games. Each shot counts as its true chance of going
in, which has the mean of its outcome and less noise.
"""

import argparse
from dataclasses import dataclass, replace

import numpy as np

from playfit.aim import Aimer
from playfit.aim.practice.courts import COURTS
from playfit.aim.practice.options import Feedback, Task
from playfit.aim.practice.players import Script
from playfit.aim.practice.trial import Conditions, play

WEAR = 3e-4
DISTANCE = Conditions(feedback=Feedback.DISTANCE)
ONE_AXIS = [Task.HOOPS, Task.SHOOTER, Task.FLYWHEEL, Task.CATAPULT]
WORDS = {np.inf: "long", -np.inf: "short"}
OFFERED = (Task.HOOPS, Task.SHOOTER)  # the others are played with `ranges`


@dataclass(frozen=True)
class Game:
    name: str
    task: Task
    conditions: Conditions
    hides_voltage: bool = False
    has_table: bool = False


class Bot:
    """Plays through an `Aimer`, with ranges if `is_free`. If `is_obedient`, it heeds `fire`."""

    def __init__(self, court, seed, is_free, is_obedient):
        ranges = None
        if is_free:
            ends = zip(court.options.min(axis=0), court.options.max(axis=0), strict=True)
            ranges = dict(zip(court.controls, ends, strict=True))
        self.aimer = Aimer(None, court.inputs, court.controls, ranges=ranges, seed=seed)
        self.court = court
        self.is_free = is_free
        self.is_obedient = is_obedient
        self.stated = []

    def choose(self, turn):
        situation = dict(zip(self.court.inputs, turn.situation, strict=True))
        options = dict(zip(self.court.controls, turn.options.T, strict=True))
        advice = self.aimer.advise(situation, None if self.is_free else options)
        if self.is_obedient and not advice.fire:
            return None
        self.stated.append(advice.make_probability)
        return np.array(list(advice.controls.values()))

    def learn(self, turn, setting, made, miss):
        names = self.court.inputs + self.court.controls
        shot = dict(zip(names, [*turn.situation, *setting], strict=True))
        said = [WORDS.get(reading, reading) for reading in miss if not np.isnan(reading)]
        self.aimer.observe(shot, made, miss=said or None)


class Graded:
    """A player, with the true chance of each of its shots and of the best on offer."""

    def __init__(self, player, court):
        self.player = player
        self.court = court
        self.learn = player.learn
        self.chances = []
        self.best = []
        self.stated = []

    def choose(self, turn):
        setting = self.player.choose(turn)
        chance = 0 if setting is None else self.court.chances(turn.situation, setting[None])[0]
        self.chances.append(chance)
        self.best.append(turn.chances.max())
        if setting is not None and isinstance(self.player, Bot):
            logged = chance * (1 - self.court.lost_share)
            self.stated.append((self.player.stated[-1], logged))
        return setting


class Study:
    def __init__(self, courts, seed):
        self.courts = courts
        self.seed = seed
        self.stated = {}

    def play(self, game, *, script=False, obedient=False):
        """The player's chances and the oracle's, each with a row for each court."""
        played = []
        for number in range(self.courts):
            rng = np.random.default_rng([self.seed, number])
            court = COURTS[game.task](rng)
            seed = int(rng.integers(2**32))
            if game.hides_voltage:
                court.inputs = court.inputs[:1]
            is_free = game.task not in OFFERED
            player = Bot(court, seed, is_free, obedient)
            played.append(Graded(Script(seed) if script else player, court))
            for distance in np.linspace(2.5, 7, 5 * game.has_table):
                turn = court.turn(np.array([distance, court.voltage]), court.options)
                player.learn(turn, turn.options[turn.chances.argmax()], True, np.full(2, np.nan))
            play(court, played[-1], rng, game.conditions)
            self.stated.setdefault(game.conditions.feedback, []).extend(played[-1].stated)
        return np.array([each.chances for each in played]), np.array([each.best for each in played])

    def miss(self):
        line("300 shots with a signed miss", "oracle", "Aimer, of the oracle's", "script")
        worn = replace(DISTANCE, wear=WEAR)
        games = [Game(task, task, worn if task is Task.FLYWHEEL else DISTANCE) for task in Task]
        rough = replace(DISTANCE, change_at=150, wild_share=0.05)
        games += [
            Game("flywheel, voltage hidden", Task.FLYWHEEL, worn, hides_voltage=True),
            Game("catapult, patched, 5% wild", Task.CATAPULT, rough),
        ]
        for game in games:
            ours, oracle = self.play(game)
            line(
                game.name,
                f"{oracle.mean():.0%}",
                share(ours, oracle),
                share(*self.play(game, script=True)),
            )

    def sides(self):
        line("misses in 300 shots", "outcomes alone", "long or short", "ratio")
        for task in ONE_AXIS:
            plain, sided = (
                (1 - self.play(Game(task, task, Conditions(feedback=each)))[0]).sum(axis=1).mean()
                for each in (Feedback.NONE, Feedback.SIDE)
            )
            line(task, f"{plain:.0f}", f"{sided:.0f}", f"{sided / plain:.2f}")

    def wear(self):
        line("outcomes alone, with wear", "of the oracle's, from shot 100")
        for task in ONE_AXIS:
            ours, oracle = self.play(Game(task, task, Conditions(wear=WEAR)))
            line(task, share(ours[:, 100:], oracle[:, 100:]))

    def patch(self):
        line("outcomes alone, obeying fire", "of the oracle's, 100-150 offers after a patch")
        for task in ONE_AXIS:
            ours, oracle = self.play(Game(task, task, Conditions(change_at=150)), obedient=True)
            line(task, share(ours[:, 250:], oracle[:, 250:]))

    def table(self):
        line("worn flywheel, from a table of five rows", "made of the first 100")
        for feedback in Feedback:
            conditions = Conditions(100, feedback, wear=WEAR)
            ours, _ = self.play(Game("", Task.FLYWHEEL, conditions, has_table=True))
            line(feedback, f"{ours.mean():.1%}")

    def calibration(self):
        line("stated against true chance", "under 50%", "50-80%", "over 80%")
        for feedback, pairs in self.stated.items():
            stated, true = np.transpose(pairs)
            bins = (np.digitize(stated, [0.5, 0.8]) == at for at in range(3))
            line(
                feedback, *(f"{stated[rows].mean():.0%}, {true[rows].mean():.0%}" for rows in bins)
            )


def share(ours, oracle):
    return f"{ours.sum() / oracle.sum():.1%}"


def line(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=["miss", "sides", "wear", "patch", "table"])
    parser.add_argument("--courts", type=int, default=8)
    parser.add_argument("--seed", type=int, default=2027)
    arguments = parser.parse_args()
    study = Study(arguments.courts, arguments.seed)
    for name in [*arguments.studies, "calibration"]:
        getattr(study, name)()
        print()
