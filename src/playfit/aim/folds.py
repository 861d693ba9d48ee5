"""Splitting a log so that every shot is predicted by a fit that has not seen it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from playfit.arrays import Ints
from playfit.errors import InputError, check_range, counted

Method = Literal["position", "time"]

MOST_SCORED = 5_000
_LEAST_PLACES = 3
_LEAST_START = 5


class TooFewMakes(InputError):
    """The log is too small to hold any of it out."""


@dataclass(frozen=True)
class Fold:
    """The rows to fit on, and the rows to predict."""

    train: Ints
    test: Ints


def split(place: Ints, method: Method, seed: int, most: int | None = None) -> list[Fold]:
    """Folds for shots in time order, given the number of each one's place.

    Every fold costs a fit, so larger logs get fewer, and score a sample of `MOST_SCORED` shots.
    """
    places = int(place.max()) + 1
    if most is None:
        most = 100 if places <= 100 else 20 if places <= 450 else 10 if places <= 1_000 else 5
    check_range("The number of folds", most, 2, MOST_SCORED)
    if method == "time":
        return walk_forward(len(place), most, seed)
    if method != "position":
        raise InputError(f"The method must be 'position' or 'time', not {method!r}.")
    if places < _LEAST_PLACES:
        raise TooFewMakes(
            f"The makes are at {counted(places, 'position')}. Leaving one out at a time needs "
            f"{_LEAST_PLACES}; log more, or use --method time."
        )
    # All the shots at a position are held out together, so that repeats do not leak.
    group = (np.random.default_rng(seed).permutation(places) % most)[place]
    needed = min(places, most, -(-MOST_SCORED * most // places))
    folds = [Fold(np.flatnonzero(group != at), np.flatnonzero(group == at)) for at in range(needed)]
    return _sampled(folds, seed)


def walk_forward(shots: int, most: int, seed: int) -> list[Fold]:
    """After the first fifth, each of `most` stretches is predicted from all the shots before it."""
    start = max(_LEAST_START, shots // 5)
    if shots < start + 2:
        raise TooFewMakes(f"Walking forward needs {start + 2} makes, not {shots}. Log more.")
    stretches = np.array_split(np.arange(start, shots), min(most, shots - start))
    return _sampled([Fold(np.arange(test[0]), test) for test in stretches], seed)


def _sampled(folds: list[Fold], seed: int) -> list[Fold]:
    share = MOST_SCORED / sum(len(fold.test) for fold in folds)
    if share >= 1:
        return folds
    random = np.random.default_rng(seed)
    tests = (random.permutation(fold.test)[: max(1, int(share * len(fold.test)))] for fold in folds)
    return [Fold(fold.train, np.sort(test)) for fold, test in zip(folds, tests, strict=True)]
