"""A ball thrown from a bobbing platform at a hoop. Pixels and seconds, with y downwards."""

import numpy as np

from playfit.aim.practice.court import Court, Turn, chance_within
from playfit.arrays import Floats

_MOMENTS = 100
_PLATFORM_X, _PLATFORM_Y = 140.0, 400.0


class Hoops(Court):
    """The player only chooses when to fire, which sets the platform's height and speed.

    The ball inherits some of that speed, so most hoops have two good heights, one rising and
    one falling. It leaves `lag` seconds late, give or take `jitter`.
    """

    inputs = ("hoop_y", "hoop_x")
    controls = ("platform_y", "platform_vy")

    def __init__(self, rng: np.random.Generator) -> None:
        self.reach = rng.uniform(95, 125)
        self.pace = 2 * np.pi / rng.uniform(4, 6)
        self.gravity = rng.uniform(500, 800)
        self.forward_speed = rng.uniform(420, 560)
        self.inherited = rng.uniform(0.3, 1.0)
        self.tolerance = rng.uniform(16, 24)
        self.scatter = rng.uniform(4, 7)
        self.lag = rng.uniform(0, 0.12)
        self.jitter = rng.uniform(0.03, 0.055)
        self.lost_share = rng.uniform(0.05, 0.15)
        # Thrown hard enough that a shot from rest comes down near the middle of the hoops.
        flight = (680 - _PLATFORM_X) / self.forward_speed
        self.upward_speed = self.gravity * flight / 2 - rng.uniform(0, 50) / flight

    def change(self) -> None:
        """A quarter of a second more input lag."""
        self.lag += 0.25

    def _draw_turn(self, rng: np.random.Generator) -> Turn:
        hoop = np.round([rng.uniform(300, 550), rng.uniform(575, 790)])
        phases = 2 * np.pi * (np.arange(_MOMENTS) + rng.random()) / _MOMENTS
        released = phases + self.pace * self.lag
        miss = self._miss(hoop, released)
        mistimed = (self._miss(hoop, released + self.pace * self.jitter / 10) - miss) * 10
        chances = chance_within(miss, self.tolerance, np.hypot(self.scatter, mistimed))
        return Turn(hoop, self._platform(phases).round(1), chances)

    def _platform(self, phases: Floats) -> Floats:
        height = _PLATFORM_Y + self.reach * np.sin(phases)
        return np.column_stack([height, self.reach * self.pace * np.cos(phases)])

    def _miss(self, hoop: Floats, phases: Floats) -> Floats:
        """How far below the hoop the ball passes."""
        height, speed = self._platform(phases).T
        flight = (hoop[1] - _PLATFORM_X) / self.forward_speed
        launch = self.inherited * speed - self.upward_speed
        return np.asarray(height + launch * flight + self.gravity * flight**2 / 2 - hoop[0])
