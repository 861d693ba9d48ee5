"""Walk-forward validation: fit on some weeks, test on the next, at each penalty."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from playfit.arrays import Floats
from playfit.errors import InputError, check_range, listing
from playfit.football.data.calendar import MAX_WEEK
from playfit.football.data.drives import Drives
from playfit.football.ratings import ternary
from playfit.football.ratings.moments import Season
from playfit.football.ratings.options import (
    MAX_PENALTIES,
    NONZERO,
    TOLERANCE,
    Solver,
    check_options,
    check_penalty,
)
from playfit.football.ratings.path import follow_path
from playfit.football.ratings.periods import choose_periods
from playfit.football.ratings.sparsity import count_nonzero
from playfit.football.ratings.sweep import Results, Sweep
from playfit.progress import Progress, silent

PENALTIES = np.arange(50, -1, -1) / 1000


@dataclass(frozen=True)
class _Plan:
    year: int
    season: Season
    test_weeks: list[int]


def train(
    drives: Drives,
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
        through_week: The last week to test; by default the regular season's last but one.
    """
    check_options(solver, tolerance, threshold)
    check_range("The window", window, 1, MAX_WEEK)
    grid = _checked(penalties)
    plans, notes = _plan(drives, window, through_week)
    periods = sum(len(plan.test_weeks) for plan in plans)
    zeroing_penalty = 0.0

    def evaluate(tried: Floats) -> Results:
        nonlocal zeroing_penalty
        parts, done = [], 0
        for season, weeks in _batches(plans, len(tried)):
            progress(done, periods)
            fitted, tested = season.moments(
                [range(week - window, week) for week in weeks],
                [range(week, week + 1) for week in weeks],
            )
            if solver == "exact":
                solutions = follow_path(fitted, down_to=tried.min()).solve(tried)
            else:
                solutions = ternary.solve(fitted, tried, tolerance)
            mean = fitted.target[:, 0]
            baseline = tested.mean_square - 2 * mean * tested.target[:, 0] + mean**2
            counts = count_nonzero(solutions.parameters, threshold)
            parts.append((counts, tested.error(solutions.parameters), solutions.passes, baseline))
            zeroing_penalty = max(zeroing_penalty, fitted.zeroing_penalty)
            done += len(weeks)
        return Results(tried, *map(np.concatenate, zip(*parts, strict=True)))

    results = searched = evaluate(grid)
    if grid[results.best] == grid.max() < zeroing_penalty:
        larger = np.geomspace(zeroing_penalty, grid.max() or zeroing_penalty / 1000, 60, False)
        searched = evaluate(np.append(larger, grid))
        notes.append(f"The largest penalty, {grid.max():g}, did best, so larger ones were tried.")
    seasons = np.array([plan.year for plan in plans for _ in plan.test_weeks])
    test_weeks = np.array([week for plan in plans for week in plan.test_weeks])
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


def _plan(drives: Drives, window: int, through_week: int | None) -> tuple[list[_Plan], list[str]]:
    plans, short, notes = [], [], []
    for year in drives.seasons:
        season = drives.season(year)
        periods = choose_periods(season, window, through_week)
        if periods.assumption and periods.assumption not in notes:
            notes.append(periods.assumption)
        if periods.test_weeks:
            plans.append(_Plan(year, Season.of(season), periods.test_weeks))
        else:
            short.append(year)
    if not plans:
        weeks = drives.frame["week"].unique().sort()
        raise InputError(
            f"Too few weeks: training needs {window + 1} in a row, before the regular season's "
            f"last, and the data has weeks {listing(weeks, 25)}. "
            "Give more weeks, a smaller --window or a later --through-week."
        )
    if short:
        notes.append(f"Left out, with too few weeks to train on: season {listing(short)}.")
    return plans, notes


def _batches(plans: list[_Plan], penalties: int) -> Iterator[tuple[Season, list[int]]]:
    for plan in plans:
        for weeks in plan.season.batches(plan.test_weeks, penalties):
            yield plan.season, weeks
