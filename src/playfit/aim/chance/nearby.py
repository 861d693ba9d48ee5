"""Checking the model against what happened nearby, which a smooth model may overlook.

With each shot weighed by a Gaussian in its distance from x,

    share of expected = min(1, (makes + k) / (makes that the model expected + k))
    share of tries    = (makes + k') / (tries + k').

A shot is a try as far as it was on target, or was expected to go in. When the player is stuck, the
model's idea of what is on target is in doubt, so every shot counts.

A spot where the latest shots have all missed, for no reason that was read, may be blocked. Each
such miss multiplies the odds of that by _SPOT_MISS.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from playfit.aim.chance.coordinates import Coordinates
from playfit.aim.chance.design import Design
from playfit.arrays import Floats

# Tuned. Radii are in scaled units, where a column's range is about 3.3.
_INPUT_RADIUS = 0.9
_CONTROL_RADIUS = 0.27  # for one control, and twice that for more
_PRIOR_MAKES = 1.5  # k
_PRIOR_TRIES = 2.5  # k'
_SPOT_SHARPNESS = 50  # a spot's squared radius is this many times smaller
_BLOCKED_CHANCE = 0.02
_SPOT_MISS = 5.0
_STUCK = (7, 16)  # misses on a known side, since the latest make
_MOST_SHOTS = 500  # the latest, which bounds the time


@dataclass(frozen=True)
class Nearby:
    """The latest shots, oldest first.

    Attributes:
        places: Where each was, in the units of `places_of`.
        tallies: Columns of whether it was made, the chance expected of it, how far it was a try,
            whether it missed for no reason that was read, and whether on a known side.
    """

    places: Floats
    tallies: Floats

    @classmethod
    def of(cls, design: Design, expected: Floats, on_target: Floats) -> "Nearby":
        shots = design.shots
        is_known = shots.scored | shots.blocked
        expected = expected * is_known
        on_target = on_target * is_known
        unexplained = np.where(design.is_plain_miss, 1, on_target * ~shots.made)
        is_sided_miss = design.is_read & ~shots.made & (not design.scale.is_unsigned)
        tries = np.max([shots.made, on_target, expected], axis=0)
        tallies = np.column_stack([shots.made, expected, tries, unexplained, is_sided_miss])
        places = places_of(design.basis.coordinates, shots.points)
        return cls(places[-_MOST_SHOTS:], tallies[-_MOST_SHOTS:])

    def followed_by(self, later: "Nearby") -> "Nearby":
        return Nearby(
            np.vstack([self.places, later.places]), np.vstack([self.tallies, later.tallies])
        )

    @cached_property
    def stuck(self) -> float:
        """From 0 to 1, as misses on a known side pile up since the latest make."""
        return float(np.interp(self.tallies[self._since_make, 4].sum(), _STUCK, [0, 1]))

    @cached_property
    def _since_make(self) -> slice:
        return slice(np.flatnonzero(np.append(1, self.tallies[:, 0]))[-1], None)

    def check(self, places: Floats) -> tuple[Floats, Floats, Floats]:
        """At each place: the share of expected, the share of tries, and that the spot is clear."""
        weights = nearness(places, self.places)
        makes, expected, tries = (weights @ self.tallies[:, :3]).T
        tries += self.stuck * (weights.sum(axis=1) - tries)
        at_spot = weights[:, self._since_make].astype(float) ** _SPOT_SHARPNESS
        misses = np.minimum(at_spot @ self.tallies[self._since_make, 3], 20)
        return (
            np.minimum((makes + _PRIOR_MAKES) / (expected + _PRIOR_MAKES), 1),
            (makes + _PRIOR_TRIES) / (tries + _PRIOR_TRIES),
            1 / (1 + _BLOCKED_CHANCE * (_SPOT_MISS**misses - 1)),
        )


def places_of(coordinates: Coordinates, points: Floats) -> Floats:
    """Points in units such that shots weigh exp(-distance^2). Another name is far away."""
    control_radius = _CONTROL_RADIUS * min(2, coordinates.is_control.sum())
    radii = 2**0.5 * np.where(coordinates.is_control, control_radius, _INPUT_RADIUS)
    return np.hstack([coordinates.scaled(points) / radii, 2 * coordinates.indicators(points)])


def nearness(these: Floats, those: Floats) -> Floats:
    """The weight of each of `those` at each of `these`, to single precision, which is faster."""
    exponents = 2 * these @ those.T
    exponents -= (those**2).sum(axis=1)
    exponents -= (these**2).sum(axis=1)[:, None]
    return np.asarray(np.exp(exponents.clip(-20, 0), dtype=np.float32))
