"""What every simulated task has: situations, settings on offer, and noisy shots."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from playfit.arrays import Floats

_FAIR_CHANCE = 0.6


@dataclass(frozen=True)
class Turn:
    """One situation, which stays until a shot is made.

    Attributes:
        situation: A value for each of the court's inputs.
        options: The control settings on offer, one a row.
        chances: Each option's true chance of going in. Only the oracle may look.
    """

    situation: Floats
    options: Floats
    chances: Floats


class Court(ABC):
    """A task whose physics are drawn at random when it is built.

    Attributes:
        inputs: Names of what a player is shown.
        controls: Names of what a player chooses.
        lost_share: The share of makes that are reported as misses.
    """

    inputs: tuple[str, ...]
    controls: tuple[str, ...]
    lost_share: float

    def next_turn(self, rng: np.random.Generator) -> Turn:
        """A situation that some option on offer is likely to make."""
        while True:
            turn = self._draw_turn(rng)
            if turn.chances.max() >= _FAIR_CHANCE:
                return turn

    @abstractmethod
    def change(self) -> None:
        """Alter the physics without warning, as an update or wear would."""

    @abstractmethod
    def _draw_turn(self, rng: np.random.Generator) -> Turn: ...


def chance_within(miss: Floats, tolerance: float, scatter: Floats | float) -> Floats:
    """The chance that a shot aimed `miss` off, with normal scatter, lands within `tolerance`."""
    return np.asarray(ndtr((tolerance - miss) / scatter) - ndtr((-tolerance - miss) / scatter))
