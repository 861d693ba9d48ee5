"""The features from which the miss distance is built.

    g(x) = shape(x) @ w

On scaled coordinates, the shape is a cubic polynomial plus random Fourier features (Rahimi and
Recht, 2007), here called waves. Each name has a plane of its own on top.

If the user has a guess, which at x's inputs gives the point x*, this becomes

    (shape(x) - shape(x*)) @ w + shape(x*) @ v.

So `v` says how far off the guess is. Its prior is small, and grows if the guess turns out bad.
"""

from functools import cache
from itertools import combinations_with_replacement

import numpy as np

from playfit.aim.chance.coordinates import Coordinates
from playfit.aim.chance.regression import Prior
from playfit.aim.chance.shots import Columns, Shots
from playfit.arrays import Floats, Ints

CONSTANT, STRAIGHT, QUADRATIC, CUBIC, WAVE, NAME, GUESS, TREND, WALK, STEP = range(10)
"""The groups of weights. A polynomial term's group is its degree."""

# Tuned. The ranges of the controls must cover every situation, so an input usually does less.
_INPUT_RELEVANCE = 0.5
_RELEVANCE_SPREAD = 0.6  # the sd of its log, for each coordinate
_TILT = 0.5  # tuned: the sd with which a name or the drift tilts the plane, beside that of a shift
_GUESS_ERROR = np.array([1, 0.6, 0.3, 0.05, 0.1, 1])  # tuned: each group's relative sd in `v`
_CLIP = 3.5  # beyond this many scaled units, polynomials are not to be trusted
_MOST_CROSSED = (1, 1, 8, 5)  # for each degree; with more coordinates, its terms are plain powers
_MOST_NAME_FEATURES = 100  # beyond this, a name shifts the plane but does not tilt it
_WAVES = np.geomspace(1.0, 2.5, 24)  # radians in a scaled unit; the polynomial does slower ones


class Basis:
    """The shape's features.

    Attributes:
        plane: The first features, which are the constant and the coordinates themselves.
        tilts: The size of each of those, where a name or the drift moves the plane.
        groups: The group of each feature.
        powers: A row for each feature, of its share in the relevance of each coordinate.
    """

    def __init__(self, columns: Columns, shots: Shots) -> None:
        self.coordinates = Coordinates(columns, shots)
        width = len(self.coordinates.is_control)
        self.plane = slice(1 + width)
        self.tilts = np.append(1, np.full(width, _TILT))
        self._terms, self._waves, groups, powers = _terms_and_waves(width)
        names = sum(map(len, self.coordinates.names.values()))
        each = 1 + width if names * (1 + width) <= _MOST_NAME_FEATURES else 1
        self._name_tilts = self.tilts[:each, None]
        self.groups = np.append(groups, np.full(names * each, NAME))
        self.powers = np.vstack([powers, *[powers[:each]] * names])

    def features(self, points: Floats) -> tuple[Floats, Floats]:
        """The shape at each point, and the features that go with `w` and `v`."""
        shape = self._shape(points)
        guess = self.coordinates.columns.guess
        if not guess:
            return shape, shape
        at_guess = self._shape(guess(points))
        return shape, np.hstack([shape - at_guess, at_guess * _GUESS_ERROR[self.groups]])

    def prior(self, table: Floats, groups: Ints, powers: Floats) -> Prior:
        """The prior of some features. Its scales are each group's, the size, and the relevances.

        `table` has a row for each group: the usual sd of a weight, the sd of the log of that, and
        the sd that its log shares with the others.
        """
        usual, spread, shared = table[groups].T
        is_input = ~self.coordinates.is_control
        relevance = _INPUT_RELEVANCE / max(1, is_input.sum() / 2) ** 0.5
        log_sds = np.log(usual) + powers @ is_input * np.log(relevance)
        own = np.eye(len(table))[:, groups] * spread
        return Prior(log_sds, np.vstack([own, shared, _RELEVANCE_SPREAD * powers.T]))

    def _shape(self, points: Floats) -> Floats:
        scaled = self.coordinates.scaled(points).clip(-_CLIP, _CLIP).T
        plane = np.concatenate([np.ones((1, len(points))), scaled])
        parts = [plane[self._terms].prod(axis=0), np.cos(self._waves @ plane) / _WAVES[:, None]]
        for has_name in self.coordinates.indicators(points).T:
            parts.append(has_name * self._name_tilts * plane[: len(self._name_tilts)])
        return np.concatenate(parts).T


@cache
def _terms_and_waves(width: int) -> tuple[Ints, Floats, Ints, Floats]:
    """The terms' factors in the plane, the waves' phases and frequencies, groups and powers."""
    terms = []
    for degree, most in enumerate(_MOST_CROSSED):
        for term in combinations_with_replacement(range(1, 1 + width), degree):
            if width <= most or len(set(term)) <= 1:
                terms.append((*term, 0, 0, 0)[:3])
    factors = np.transpose(terms)
    counts = np.eye(1 + width)[factors, 1:].sum(axis=0)

    rng = np.random.default_rng(0)  # a fixed design
    directions = rng.normal(size=(len(_WAVES), width))
    frequencies = directions * (_WAVES / (np.linalg.norm(directions, axis=1) + 1e-9))[:, None]
    waves = np.column_stack([rng.uniform(0, 2 * np.pi, len(_WAVES)), frequencies])

    groups = np.append(np.count_nonzero(factors, axis=0), np.full(len(_WAVES), WAVE))
    sizes = np.vstack([counts, np.abs(frequencies)])
    return factors, waves, groups, sizes / (sizes.sum(axis=1, keepdims=True) + 1e-9)
