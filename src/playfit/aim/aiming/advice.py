"""What the aimer answers."""

from dataclasses import dataclass

from playfit.aim.aiming.learner import Learner
from playfit.aim.aiming.memory import OPENING_MAKES
from playfit.errors import counted


@dataclass(frozen=True)
class Advice:
    """The shot to try.

    Attributes:
        controls: A value for each control. Always filled, since some games don't let you pass.
        make_probability: The chance that this shot will be logged as a make.
        fire: Whether that chance is good enough to fire on, for a bot that can wait.
        reason: Why, in words.
        option: The shot's position among the options on offer; None if none were given.
    """

    controls: dict[str, float]
    make_probability: float
    fire: bool
    reason: str
    option: int | None


def explain(chance: float, wanted: float, learner: Learner) -> str:
    verdict = f"{chance:.0%} chance of a make, {'at least' if chance >= wanted else 'below'}"
    verdict += f" the {wanted:.0%} wanted"
    if learner.makes < OPENING_MAKES:
        record = f"{counted(learner.makes, 'make')} in {counted(learner.shots, 'shot')}"
        return f"{verdict}; still exploring, with {record}"
    if learner.suspects_change:
        return f"{verdict}; relearning, as the game seems to have changed"
    return verdict
