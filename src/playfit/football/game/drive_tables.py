"""What drives do in each situation, as fitted by tools/game/fit_drives.py.

A table's last axis holds equally likely values, so one random index draws from it. `duration`,
`next_start` and `end` run from the shortest drives to the longest.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from playfit.football.game.situations import Outcome

PATH = Path(__file__).with_name("drive_tables.npz")
DRAWS = 256
DURATION_DRAWS = 16
WHOLE_CLOCK = 255
ONSIDE = len(Outcome)
"""The row of `next_start` for a kickoff that may be onside."""


@dataclass(frozen=True)
class DriveTables:
    """The fitted tables. A situation's axes are those of `situations.SHAPE`.

    Attributes:
        touchdown: By situation, the log odds of a touchdown for an average offense.
        score: By situation, the log odds of a touchdown or a field goal.
        failure: By situation, the outcomes of drives that don't score.
        duration: By situation and outcome, the time taken, in `WHOLE_CLOCK` parts of the time
            left or of `LONGEST_DRIVE`, whichever is less.
        next_start: By outcome and zone, the next drive's yards to the goal. It is -1 - yards
            where the same team has the ball again.
        end: By outcome and zone, the yards to the goal at the last play.
        kickoff: The yards to the goal after the kickoff that opens a period.
        points: By outcome, whether the drive ends in the fourth quarter, and the offense's lead
            before it: the offense's points with any conversion, or minus the defense's.
    """

    touchdown: NDArray[np.float32]
    score: NDArray[np.float32]
    failure: NDArray[np.uint8]
    duration: NDArray[np.uint8]
    next_start: NDArray[np.int8]
    end: NDArray[np.int8]
    kickoff: NDArray[np.int8]
    points: NDArray[np.int8]


@cache
def drive_tables() -> DriveTables:
    with np.load(PATH) as stored:
        return DriveTables(**stored)
