"""Which weeks of a season are fitted on, and which are tested."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from playfit.football.data.calendar import FIRST_YEAR, nfl_last_week
from playfit.football.data.drives import Drives


@dataclass(frozen=True)
class Periods:
    """The weeks of one season to test, and what was assumed in choosing them."""

    test_weeks: list[int]
    assumption: str | None


def choose_periods(drives: Drives, window: int, through_week: int | None) -> Periods:
    """Each week that has `window` weeks before it, short of the regular season's last week.

    Teams rest their starters in that last week, so it says little about their strength.
    """
    frame, year = drives.frame, drives.seasons[0]
    dated = year not in drives.undated and year >= FIRST_YEAR
    typed = "playoff" in frame and not frame["playoff"].has_nulls()
    regular = frame.filter(~pl.col("playoff")) if typed else frame
    weeks = np.flatnonzero(np.bincount(regular["week"].to_numpy())).tolist()
    if not weeks:
        return Periods([], None)

    assumption = None
    if through_week is None:
        last_week = nfl_last_week(year if dated else 0)
        if typed and (regular.height < frame.height or weeks[-1] > last_week):
            last_week = weeks[-1]
        elif dated:
            assumption = (
                "Took the regular season to end as the NFL's does, and tested through week 16 "
                "(17 from 2021). --through-week sets another."
            )
        else:
            assumption = (
                "The data does not show where its season ends, so it is tested through week 16. "
                "--through-week sets another."
            )
        through_week = last_week - 1
    test_weeks = [
        week
        for previous, week in pairwise(weeks)
        if weeks[0] + window <= week <= min(through_week, previous + window)
    ]
    return Periods(test_weeks, assumption)
