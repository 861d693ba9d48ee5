"""Shots made ready for fitting: their features, their prior, and their misses in half-widths.

The game's drift has features too, which are zero at age 0, so a prediction does not need them. It
is a random walk (straight between knots that spread with age), a trend, and a step at each change.
"""

import numpy as np

from playfit.aim.chance.basis import GUESS, STEP, TREND, WALK, Basis
from playfit.aim.chance.readings import MissScale
from playfit.aim.chance.regression import Prior
from playfit.aim.chance.shots import Shots
from playfit.arrays import Floats

# Tuned: the prior of the miss distance, in half-widths, as `Basis.prior` takes it.
_PRIOR = np.array(
    [
        [3.0, 0.3, 0.6],  # constant
        [5.0, 0.0, 0.6],  # straight
        [0.3, 0.7, 0.6],  # quadratic
        [0.04, 1.0, 0.6],  # cubic
        [0.06, 2.0, 0.6],  # wave
        [3.5, 0.5, 0.6],  # name
        [1.3, 0.8, 0.3],  # the guess's error
        [0.3, 0.9, 0.0],  # trend, in 100 shots
        [0.035, 1.3, 0.0],  # walk, in one shot
        [1.8, 1.0, 0.0],  # step
    ]
)
_KNOTS = np.array([0.0, 2, 4, 7, 11, 16, 23, 32, 45, 65, 95, 140, 200, 300, 500, 1000, 3000])
_OPENING_MAKES = 14  # tuned: with outcomes alone, a Gaussian is a fair summary from here
_DISTANCE_WORTH = 0.25  # tuned: the share of a make that an unsigned distance counts for there


class Design:
    """Shots on a basis.

    Args:
        drifts: Whether the shots are in the order fired, so that the game may have drifted.

    Attributes:
        shape: The shape at each shot, a row for each.
        features: The same, relative to the user's guess.
        numbers: With a row for each axis, how far each shot missed, or NaN.
        is_number: Whether each of those is there.
        has_numbers: Whether any is.
        words: With a row for each axis, 1 or -1 for the side on which it passed, or else 0.
        is_read: Whether each shot has a number or a word.
        is_judged: Whether its outcome says anything of its aim.
        is_plain_miss: Whether it did not go in, with no word of why.
        is_sided: Whether most misses say on which side they passed, which leaves few ridges to try.
        is_opening: Whether so many ridges are still possible that they must be sampled.
        ages: How many shots ago each was fired, or 0 if the game cannot drift.
    """

    def __init__(self, basis: Basis, scale: MissScale, shots: Shots, *, drifts: bool) -> None:
        self.basis = basis
        self.scale = scale
        self.shots = shots
        self.shape, self.features = basis.features(shots.points)
        self.numbers, self.words = scale.read(shots)
        self.is_number = ~np.isnan(self.numbers)
        self.has_numbers = self.is_number.any()
        self.is_read = (self.is_number | (self.words != 0)).any(axis=0)
        self.is_judged = shots.made | (shots.scored & ~shots.blocked)
        self.is_plain_miss = self.is_judged & ~shots.made & ~self.is_read
        readings = self.is_read.sum()
        self.is_sided = readings > self.is_plain_miss.sum() and not scale.is_unsigned
        known = shots.made.sum() + readings * (_DISTANCE_WORTH if scale.is_unsigned else 1)
        self.is_opening = not self.is_sided and known < _OPENING_MAKES
        self.ages = np.arange(len(shots), 0, -1) * drifts
        self._with_drift: dict[tuple[int, ...], tuple[Floats, Prior]] = {}

    def __len__(self) -> int:
        return len(self.shots)

    def with_drift(self, changes: tuple[int, ...]) -> tuple[Floats, Prior]:
        """The features and then the drift's, which begin with the walk's, and their prior."""
        if changes not in self._with_drift:
            basis = self.basis
            ages = self.ages[:, None]
            gaps = np.diff(_KNOTS[: _KNOTS.searchsorted(ages.max(initial=1)) + 1])
            walk = np.clip(ages - _KNOTS[: len(gaps)], 0, gaps) / np.sqrt(gaps)
            tilted = self.shape[:, basis.plane] * basis.tilts
            steps = [tilted * (ages > len(self) - change) for change in changes]
            features = np.hstack([self.features, walk, tilted * ages / 100, *steps])

            guess_powers = basis.powers[: self.features.shape[1] - len(basis.groups)]
            plane_powers = basis.powers[basis.plane]
            parts = [(GUESS, guess_powers), (WALK, basis.powers[[0] * len(gaps)])]
            parts += [(TREND, plane_powers)] + [(STEP, plane_powers)] * len(changes)
            groups = np.concatenate([basis.groups, *([group] * len(rows) for group, rows in parts)])
            powers = np.vstack([basis.powers, *(rows for _, rows in parts)])
            self._with_drift[changes] = features, basis.prior(_PRIOR, groups.astype(int), powers)
        return self._with_drift[changes]
