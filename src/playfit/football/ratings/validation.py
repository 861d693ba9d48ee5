"""Choosing the lasso's penalty by walk-forward validation: fit on some weeks, test on the next."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from playfit.arrays import Floats, Ints
from playfit.errors import InputError, argument, check_range, listing
from playfit.football.data.drive_reader import DrivesLike, read_drives
from playfit.football.data.drives import Drives
from playfit.football.data.leagues import NFL, is_year
from playfit.football.data.weeks import MAX_WEEK
from playfit.football.ratings import ternary
from playfit.football.ratings.fitting import count_nonzero
from playfit.football.ratings.lasso_path import follow_path
from playfit.football.ratings.moments import SEASON_LENGTH, NumberedDrives
from playfit.football.ratings.options import (
    MAX_PENALTIES,
    NONZERO,
    TOLERANCE,
    Solver,
    check_options,
    check_penalty,
)
from playfit.metrics import Interval, mean_interval
from playfit.notebook import Tabular
from playfit.progress import Progress, silent

PENALTIES = np.arange(50, -1, -1) / 1000
_USUAL_LAST_WEEK = 17  # the NFL's until 2020


@dataclass(frozen=True)
class SweepErrors:
    """Test results, with a row for each period and a column for each penalty.

    Attributes:
        penalties: The penalties, in the order tried.
        nonzero: The number of non-zero parameters in each fit.
        error: Each fit's mean squared error on its test week.
        passes: Passes of coordinate descent, or steps along the exact path.
        baseline: Each period's error with no ratings: the fitted weeks' mean for every drive.
    """

    penalties: Floats
    nonzero: Ints
    error: Floats
    passes: Ints
    baseline: Floats

    @property
    def normalized_error(self) -> Floats:
        """The error less its period's least."""
        return np.asarray(self.error - self.error.min(axis=1, keepdims=True))

    @property
    def best(self) -> int:
        """The column with the least mean error; among equals, the sparsest."""
        return int(np.lexsort((-self.penalties, self.error.mean(axis=0)))[0])


@dataclass(frozen=True)
class Conclusion:
    """The best penalty. The same test weeks chose it and grade it, so `gain` is a little high.

    Attributes:
        penalty: The penalty with the least mean error over periods.
        count: Its mean number of non-zero parameters, rounded: the best count.
        near_penalties: The range whose error is within one standard error of the best's.
        near_counts: The mean counts at the ends of that range.
        gain: The share of squared error saved against no ratings, with its interval.
    """

    penalty: float
    count: int
    near_penalties: tuple[float, float]
    near_counts: tuple[int, int]
    gain: Interval


@dataclass(frozen=True, repr=False)
class Sweep(Tabular):
    """What `train` returns.

    Attributes:
        seasons: Each period's season.
        test_weeks: Each period's test week.
        results: The results at the penalties asked for.
        searched: Those, and larger penalties if the largest asked for was the best.
        notes: What was assumed.
    """

    seasons: Ints
    test_weeks: Ints
    results: SweepErrors
    searched: SweepErrors
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return f"<Sweep: {len(self.test_weeks)} periods x {len(self.results.penalties)} penalties>"

    @property
    def conclusion(self) -> Conclusion:
        """The best of the penalties that were searched."""
        results = self.searched
        best = results.best
        periods = len(self.test_weeks)
        counts = results.nonzero.mean(axis=0).round().astype(int)
        excess = results.error - results.error[:, [best]]
        standard_error = excess.std(axis=0, ddof=1) / periods**0.5 if periods > 1 else 0
        near = excess.mean(axis=0) <= standard_error
        near_penalties = results.penalties[near].tolist()
        near_counts = counts[near].tolist()
        saved = (results.baseline - results.error[:, best]) / (results.baseline.mean() or 1)
        return Conclusion(
            float(results.penalties[best]),
            int(counts[best]),
            (min(near_penalties), max(near_penalties)),
            (min(near_counts), max(near_counts)),
            mean_interval(saved),
        )

    def to_frame(self) -> pl.DataFrame:
        """A row for each result, period by period."""
        results = self.results
        periods, penalties = results.error.shape
        return pl.DataFrame(
            {
                "season": self.seasons.repeat(penalties),
                "test_week": self.test_weeks.repeat(penalties),
                "penalty": np.tile(results.penalties, periods),
                "nonzero": results.nonzero.ravel(),
                "error": results.error.ravel(),
                "normalized_error": results.normalized_error.ravel(),
                "passes": results.passes.ravel(),
            }
        )


def train(
    drives: DrivesLike,
    *,
    window: int = 6,
    penalties: ArrayLike = PENALTIES,
    solver: Solver = "exact",
    through_week: int | None = None,
    tolerance: float = TOLERANCE,
    threshold: float = NONZERO,
    progress: Progress = silent,
) -> Sweep:
    """For each run of `window` weeks and each penalty, fit, and test on the week after.

    Args:
        drives: The drives. Several seasons pool their periods.
        window: The number of weeks in each fit.
        penalties: By default 0.050 down to 0, in steps of 0.001.
        solver: As in `fit`, like `tolerance` and `threshold`.
        through_week: The last week to test; by default the regular season's last but one, or in
            college its last.
    """
    check_options(solver, tolerance, threshold)
    check_range("The window", window, 1, MAX_WEEK)
    grid = _checked(penalties)
    drives = read_drives(drives)
    times, notes = _test_times(drives, window, through_week)
    numbered = NumberedDrives.of(drives)

    def evaluate(tried: Floats) -> tuple[SweepErrors, float]:
        """The results at these penalties, and the least that leaves every parameter at 0."""
        parts = []
        zeroing_penalty = 0.0
        for batch in numbered.batches(len(times), len(tried)):
            progress(batch.start, len(times))
            tests = times[batch]
            both = numbered.moments(np.append(tests - window, tests), np.append(tests, tests + 1))
            fitted = both[: len(tests)]
            tested = both[len(tests) :]
            if solver == "exact":
                parameters, passes = follow_path(fitted, down_to=tried.min()).solve(tried)
            else:
                parameters, passes = ternary.solve(fitted, tried, tolerance)
            mean = fitted.target[:, 0]
            baseline = tested.mean_square - 2 * mean * tested.target[:, 0] + mean**2
            counts = count_nonzero(parameters, threshold)
            parts.append((counts, tested.error(parameters), passes, baseline))
            zeroing_penalty = max(zeroing_penalty, fitted.zeroing_penalty)
        columns = map(np.concatenate, zip(*parts, strict=True))
        return SweepErrors(tried, *columns), zeroing_penalty

    results, zeroing_penalty = evaluate(grid)
    searched = results
    largest = grid.max()
    if grid[results.best] == largest < zeroing_penalty:
        larger = np.geomspace(
            zeroing_penalty, largest or zeroing_penalty / 1000, 60, endpoint=False
        )
        searched, _ = evaluate(np.append(larger, grid))
        notes.append(f"The largest penalty, {largest:g}, did best, so larger ones were tried.")
    seasons, test_weeks = np.divmod(times, SEASON_LENGTH)
    return Sweep(seasons, test_weeks, results, searched, tuple(notes))


def _checked(penalties: ArrayLike) -> Floats:
    try:
        grid = np.array(penalties, dtype=float).ravel()
    except (TypeError, ValueError) as error:
        raise InputError(f"The penalties must be a list of numbers: {error}.") from error
    check_range("The number of penalties", grid.size, 1, MAX_PENALTIES)
    check_penalty(grid.min())
    check_penalty(grid.max())
    return grid


def _test_times(drives: Drives, window: int, through_week: int | None) -> tuple[Ints, list[str]]:
    """The times of the regular weeks that have `window` weeks before them, and notes."""
    drives.require_weeks()
    times = []
    too_short = []
    notes = list(drives.notes)
    for year in drives.seasons:
        weeks, last_tested, assumption = _calendar(drives.season(year))
        if through_week is not None:
            last_tested = through_week
        elif assumption and assumption not in notes:
            notes.append(assumption)
        tested = [
            year * SEASON_LENGTH + week
            for previous, week in pairwise(weeks)
            if weeks[0] + window <= week <= min(last_tested, previous + window)
        ]
        times += tested
        if not tested:
            too_short.append(year)
    if not times:
        raise InputError(
            f"Too few weeks: training needs {window + 1} in a row within the weeks that it tests, "
            f"and the data has weeks {listing(drives.frame['week'].unique().sort(), 25)}. "
            f"Give more weeks, a smaller {argument('window')} "
            f"or a later {argument('through_week')}."
        )
    if too_short:
        notes.append(f"Left out, with too few weeks to train on: season {listing(too_short)}.")
    return np.array(times), notes


def _calendar(drives: Drives) -> tuple[list[int], int, str]:
    """One season's regular weeks, the last of them to test, and what was assumed.

    The regular season's last week is left out if starters rest in it.
    """
    frame = drives.frame
    has_game_types = "playoff" in frame and not frame["playoff"].has_nulls()
    regular = frame.filter(playoff=False) if has_game_types else frame
    weeks = np.flatnonzero(np.bincount(regular["week"].to_numpy())).tolist()
    if not (weeks and drives.league.rests_starters):
        return weeks, MAX_WEEK, ""
    (year,) = drives.seasons
    dated = year not in drives.undated and is_year(year)
    last_week = (dated and NFL.last_week(year)) or _USUAL_LAST_WEEK
    has_playoffs = len(regular) < len(frame)
    if has_game_types and (has_playoffs or weeks[-1] > last_week):
        return weeks, weeks[-1] - 1, ""
    assumed = (
        "The data does not show where its season ends, so it is tested through "
        f"week {last_week - 1}. {argument('through_week')} sets another."
    )
    return weeks, last_week - 1, assumed
