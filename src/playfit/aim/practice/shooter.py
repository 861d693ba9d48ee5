"""A robot that lobs a ball into a raised goal. Metres, degrees and revolutions a minute."""

import numpy as np

from playfit.aim.practice.court import Court, Turn, chance_within
from playfit.arrays import Floats

_GRAVITY = 9.81
_ANGLES = np.linspace(45, 70, 6)
_SPEEDS = np.linspace(2000, 4000, 41)


class Shooter(Court):
    """The player sets a hood's angle and a flywheel's speed for the goal's distance.

    Every angle has a speed that scores, but some forgive more error than others, and a ball
    that never climbs above the goal cannot drop in.
    """

    inputs = ("distance",)
    controls = ("hood_angle", "flywheel_rpm")

    def __init__(self, rng: np.random.Generator) -> None:
        self.goal_height = rng.uniform(1.0, 1.9)
        self.speed_per_rpm = rng.uniform(0.0026, 0.0030)
        self.drag = rng.uniform(0.01, 0.04)
        self.tolerance = rng.uniform(0.35, 0.55)
        self.speed_jitter = rng.uniform(0.012, 0.02)
        self.angle_jitter = rng.uniform(0.5, 1.0)
        self.lost_share = rng.uniform(0.05, 0.15)

    def change(self) -> None:
        """A worn flywheel, which grips 7% less."""
        self.speed_per_rpm *= 0.93

    def _draw_turn(self, rng: np.random.Generator) -> Turn:
        distance = round(rng.uniform(2, 7), 2)
        angle, rpm = (grid.ravel() for grid in np.meshgrid(_ANGLES, _SPEEDS))
        carry = self._carry(angle, rpm)
        scatter = np.hypot(
            self._carry(angle, rpm * (1 + self.speed_jitter)) - carry,
            self._carry(angle + self.angle_jitter, rpm) - carry,
        )
        chances = np.nan_to_num(chance_within(carry - distance, self.tolerance, scatter))
        return Turn(np.array([distance]), np.column_stack([angle, rpm]), chances)

    def _carry(self, angle: Floats, rpm: Floats) -> Floats:
        """How far away the ball comes down to the goal's height; NaN if it never gets that high."""
        speed = self.speed_per_rpm * rpm
        forward, upward = speed * np.cos(np.radians(angle)), speed * np.sin(np.radians(angle))
        spare = upward**2 - 2 * _GRAVITY * self.goal_height
        flight = (upward + np.sqrt(np.where(spare > 0, spare, np.nan))) / _GRAVITY
        return np.asarray(np.log1p(self.drag * forward * flight) / self.drag)
