"""What drives do in each situation, as fitted by tools/game/fit_drives.py.

A situation is a stretch of the clock, a range of leads and a zone of the field. Each list of edges
holds the upper end of every class. A table's last axis holds equally likely values, so one random
index draws from it. `duration`, `next_start` and `end` run from the shortest drives to the longest.

The tables are today's NFL's. Other leagues and earlier seasons play them in their own `Style`.
"""

from bisect import bisect
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from playfit.football.data.leagues import COLLEGE, League, is_year


class Outcome(IntEnum):
    """How a drive ended. The offense's scores come first, and the defense's last."""

    TOUCHDOWN = 0
    FIELD_GOAL = 1
    MISSED_FIELD_GOAL = 2
    OUT_OF_TIME = 3
    PUNT = 4
    DOWNS = 5
    FUMBLE = 6
    INTERCEPTION = 7
    SAFETY = 8
    KICK_RETURN_TOUCHDOWN = 9
    TURNOVER_RETURN_TOUCHDOWN = 10


class Period(IntEnum):
    FIRST_HALF = 0
    SECOND_HALF = 1
    OVERTIME = 2


QUARTER = 900
HALF = 2 * QUARTER
LONGEST_DRIVE = 600
TOUCHBACK = 80
ONSIDE_CLOCK = 180
"""With at most this many seconds left, a team that scores and still trails may kick onside."""

KICKOFF_CHANGES = (2011, 2016, 2024, 2025)
"""The seasons in which the NFL's kickoff changed. The eras between are numbered from 0.

The kick moved up to the 35 in 2011. A touchback came out to the 25 from 2016, to the 30 in 2024,
and to the 35 from 2025.
"""

CLOCK_EDGES = {
    Period.FIRST_HALF: (10, 20, 35, 60, 90, 120, 180, 300, 420, 600, HALF),
    Period.SECOND_HALF: (10, 20, 35, 60, 90, 120, 150, 180, 240, 300, 420, 600, 900, HALF),
    Period.OVERTIME: (10, 20, 35, 60, 90, 120, 150, 180, 240, 300, HALF),
}
LEAD_EDGES = (-25, -17, -14, -12, -10, -9, -7, -5, -4, -3, -1, 0, 2, 3, 5, 7, 8, 10, 13, 16, 24, 32)
WIDEST_LEAD = LEAD_EDGES[-1]
# In yards to the goal. A drive that starts at 0 is a kickoff returned all the way.
ZONE_EDGES = (0, 10, 20, 30, 40, 50, 60, 70, 75, 80, 90, 99)

STRETCHES = [(period, edge) for period in Period for edge in CLOCK_EDGES[period]]
SHAPE = (len(STRETCHES), len(LEAD_EDGES), len(ZONE_EDGES))

# Look-ups by [period, seconds left], by lead + WIDEST_LEAD, and by yards to the goal.
STRETCH_OF = np.array(
    [
        STRETCHES.index((period, edges[0])) + np.searchsorted(edges, np.arange(HALF + 1))
        for period, edges in CLOCK_EDGES.items()
    ]
)
LEAD_CLASS_OF = np.searchsorted(LEAD_EDGES, np.arange(-WIDEST_LEAD, WIDEST_LEAD + 1))
ZONE_OF = np.searchsorted(ZONE_EDGES, np.arange(100))


PATH = Path(__file__).with_name("drive_tables.npz")
DRAWS = 256
DURATION_DRAWS = 16
WHOLE_CLOCK = 255
ONSIDE = len(Outcome)
"""The row of `next_start` for a kickoff that may be onside."""


@dataclass(frozen=True)
class DriveTables:
    """The fitted tables. A situation's axes are those of `SHAPE`.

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


@dataclass(frozen=True)
class Style:
    """How a league's or a season's games differ from those of today's NFL.

    Attributes:
        name: What its tables of scores are called.
        pace: The time that a drive takes, as a multiple, until a half's last ten minutes.
        touchdown_shift: Added to the log odds of a touchdown, at the cost of field goals.
        gap_sd: How much half the gap between two teams' tilts varies from game to game.
        level_sd: How much the mean of their tilts does.
        short_extra_point: Whether it is kicked from the 3, and so fails or is passed up half as
            often as from the NFL's 15.
        kick_setback: How far behind the line of scrimmage a missed field goal is taken over.
        kickoff_era: Whose kickoffs it plays: see `KICKOFF_CHANGES`.
    """

    name: str = "nfl"
    pace: float = 1.0
    touchdown_shift: float = 0.0
    gap_sd: float = 0.0
    level_sd: float = 0.08  # it gives the NFL's totals their real sd about the line
    short_extra_point: bool = False
    kick_setback: int = 8
    kickoff_era: int = len(KICKOFF_CHANGES)


NFL_STYLE = Style()
# The pace gives a team 13 drives a game. tools/game/fit_college_style.py fits the next three
# figures to the FBS games of 2019-2024.
COLLEGE_STYLE = Style(
    "college",
    pace=0.8,
    touchdown_shift=0.38,
    gap_sd=0.11,
    level_sd=0.29,
    short_extra_point=True,
    kick_setback=0,
    kickoff_era=bisect(KICKOFF_CHANGES, 2023),  # a touchback comes out to the 25
)


def style_of(league: League, season: int | None = None) -> Style:
    """How a season is played. Today's style applies if it is not given, or is not a year."""
    if league == COLLEGE:
        return COLLEGE_STYLE
    if season is None or not is_year(season):
        return NFL_STYLE
    return Style(kickoff_era=bisect(KICKOFF_CHANGES, season))


@cache
def drive_tables(style: Style = NFL_STYLE) -> DriveTables:
    with np.load(PATH) as stored:
        by_era = {name: stored[name][style.kickoff_era] for name in ("next_start", "kickoff")}
        tables = DriveTables(**dict(stored) | by_era)
    if style.name == NFL_STYLE.name:
        return tables

    unhurried = [edge > LONGEST_DRIVE for _, edge in STRETCHES]
    at_pace = np.ceil(style.pace * np.arange(WHOLE_CLOCK + 1))
    tables.duration[unhurried] = at_pace.take(tables.duration[unhurried])

    after_miss = tables.next_start[Outcome.MISSED_FIELD_GOAL]
    further_back = after_miss + np.int8(NFL_STYLE.kick_setback - style.kick_setback)
    after_miss[:] = np.maximum(after_miss, np.minimum(further_back, TOUCHBACK))

    shifted = tables.touchdown + np.float32(style.touchdown_shift)
    tables.touchdown[:] = np.minimum(shifted, tables.score)

    if style.short_extra_point:
        # Wherever the usual conversion is a kick, every second draw becomes a good one.
        usual = np.median(tables.points, axis=-1, keepdims=True).astype(np.int8)
        tables.points[..., ::2] = np.where(np.abs(usual) == 7, usual, tables.points[..., ::2])
    return tables
