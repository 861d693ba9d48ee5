"""Estimates for the controls that a shot was logged without, by nearest-neighbour imputation."""

from dataclasses import replace

import numpy as np

from playfit.aim.chance.shots import Shots
from playfit.aim.predictors.neighbours import spans, squared_distances
from playfit.arrays import Bools, batches

MOST_DONORS = 256
_NEIGHBOURS = 5
_INPUT_WEIGHT = 0.15  # controls may be tied to each other by the game, and to inputs only by habit


def donors_among(shots: Shots) -> Shots:
    """The first complete shots. Their number doubles, so that estimates seldom change."""
    complete = np.flatnonzero(~np.isnan(shots.points).any(axis=1))
    return shots[complete[: min(MOST_DONORS, 2 ** len(complete).bit_length() // 2)]]


def filled(shots: Shots, donors: Shots, is_control: Bools | bool = True) -> Shots:
    """Give each blank the middle value among the nearest donors, in its direction if there are any.

    A platform's speed, say, follows closely from its height and direction. With too few donors,
    the blanks stay.
    """
    is_blank = np.isnan(shots.points)
    if len(donors) < _NEIGHBOURS:
        return shots
    weights = np.where(is_control, 1, _INPUT_WEIGHT) / spans(donors.points)
    points = shots.points.copy()
    for blanks in np.unique(is_blank[is_blank.any(axis=1)], axis=0):
        alike = np.flatnonzero((is_blank == blanks).all(axis=1))
        theirs = (donors.points * weights)[:, ~blanks]
        for batch in batches(len(alike), len(donors)):
            rows = alike[batch]
            gaps = squared_distances((points[rows] * weights)[:, ~blanks], theirs)
            directions = shots.directions[rows, None]
            gaps += (directions != 0) & (directions != donors.directions)
            nearest = gaps.argsort(axis=1, kind="stable")[:, :_NEIGHBOURS]
            middle = np.sort(donors.points[nearest], axis=1)[:, _NEIGHBOURS // 2]
            points[rows] = np.where(blanks, middle, points[rows])
    return replace(shots, points=points)
