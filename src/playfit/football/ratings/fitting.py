"""Fitting one set of ratings by the lasso, at a given penalty or a given number of parameters.

    minimise   mean of (change - offense[A] + defense[B] - constant)^2 + penalty x sum |parameter|

Tibshirani (1996), "Regression shrinkage and selection via the lasso", JRSS B 58.
"""

import numpy as np

from playfit.arrays import Bools, Floats, Ints
from playfit.errors import InputError, counted, listing
from playfit.football.data.drive_reader import DrivesLike, read_drives
from playfit.football.data.drives import Drives
from playfit.football.ratings import ternary
from playfit.football.ratings.lasso_path import LassoPath, follow_path
from playfit.football.ratings.model import Ratings, Trust, affiliations
from playfit.football.ratings.moments import Moments, NumberedDrives, blocks
from playfit.football.ratings.options import (
    NONZERO,
    TOLERANCE,
    Solver,
    check_options,
    check_penalty,
)
from playfit.football.ratings.shrinkage import shrinkage_factors


def fit(
    drives: DrivesLike,
    penalty: float | None = None,
    *,
    num_nonzero: int | None = None,
    solver: Solver = "exact",
    tolerance: float = TOLERANCE,
    threshold: float = NONZERO,
) -> Ratings:
    """Minimise mean squared error + penalty x the sum of the parameters' absolute values.

    The constant is penalised too. scikit-learn's `alpha` is `penalty / 2`.

    Args:
        drives: The drives. Of several seasons, the latest is used: see `Drives.season`.
        penalty: 0 by default.
        num_nonzero: In place of a penalty, the number of non-zero parameters wanted.
        solver: "exact" finds the true minimiser; "ternary" is coordinate descent.
        tolerance: "ternary" stops when no parameter moved this far in a pass.
        threshold: The size from which a parameter counts as non-zero.
    """
    check_options(solver, tolerance, threshold)
    if penalty is not None and num_nonzero is not None:
        raise InputError("Give a penalty or a number of non-zero parameters, not both.")
    penalty = penalty or 0.0
    check_penalty(penalty)
    drives = read_drives(drives)
    notes = list(drives.notes)
    if len(drives.seasons) > 1:
        notes.append(f"Used the latest season, {drives.seasons[-1]}.")
    drives = drives.season()
    teams = drives.teams
    numbered = NumberedDrives.of(drives)
    moments = numbered.moments(
        numbered.time.min(keepdims=True), numbered.time.max(keepdims=True) + 1
    )
    size = moments.target.size
    if num_nonzero is not None and num_nonzero not in range(size + 1):
        raise InputError(
            f"The number of non-zero parameters must be a whole number from 0 to {size} "
            f"for {len(teams)} teams, not {num_nonzero}."
        )

    if solver == "exact":
        path = follow_path(moments, down_to=penalty)
        if num_nonzero is not None:
            penalty = exact_penalty(path, num_nonzero, threshold)
        solutions = path.solve(np.array([penalty]))
    else:
        if num_nonzero is not None:
            penalty = ternary_penalty(moments, num_nonzero, threshold, tolerance)
        solutions = ternary.solve(moments, np.array([penalty]), tolerance)
    parameters = solutions.parameters[0, 0]

    reached = count_nonzero(parameters, threshold)
    if num_nonzero is not None and reached != num_nonzero:
        cause = "No penalty gives" if solver == "exact" else "Binary search did not find"
        notes.append(f"{cause} {num_nonzero} non-zero parameters; this model has {reached}.")
    _, defenses, offenses = blocks(size)
    # Without weeks, a game is told by its id.
    game = ["game_id"] if drives.unplaced else ["week", "defense"]
    return Ratings(
        parameters[0].item(),
        dict(zip(teams, parameters[offenses].tolist(), strict=True)),
        dict(zip(teams, parameters[defenses].tolist(), strict=True)),
        float(penalty),
        drives_per_game=len(drives) / drives.frame.n_unique([*game, "offense"]),
        trust=Trust(*shrinkage_factors(moments, parameters[None])[:, 0].tolist()),
        league=drives.league.name,
        description=_describe(drives),
        notes=(*notes, *_absences(drives)),
        **affiliations(drives.members),
    )


def shrunk_nets(drives: NumberedDrives, times: Ints, window: int, penalty: float) -> Floats:
    """For each of `times`, the net ratings that `fit(...).shrunk()` gives on the weeks before it.

    They are in points a drive. Only their differences are the same as `fit`'s.
    """
    _, defenses, offenses = blocks(1 + 2 * drives.team_count)
    nets = np.empty((len(times), drives.team_count))
    for batch in drives.batches(len(times)):
        moments = drives.moments(times[batch] - window, times[batch])
        fits = follow_path(moments, down_to=penalty).solve(np.array([penalty])).parameters[:, 0]
        offense_share, defense_share = shrinkage_factors(moments, fits)[:, :, None]
        nets[batch] = offense_share * fits[:, offenses] + defense_share * fits[:, defenses]
    return nets


def _describe(drives: Drives) -> str:
    weeks = drives.frame["week"].unique().sort()
    period = f"weeks {weeks[0]}-{weeks[-1]}" if len(weeks) > 1 else f"week {weeks[0]}"
    if drives.unplaced:
        period = counted(drives.frame["game_id"].n_unique(), "game")
    (year,) = drives.seasons
    of_year = "" if year in drives.undated else f" of {year}"
    return f"{counted(len(drives), 'drive')} in {period}{of_year}"


def _absences(drives: Drives) -> list[str]:
    """Notes that name the teams with no drives to rate them by."""
    no_offense, no_defense = (
        set(drives.teams).difference(drives.frame[unit].unique()) for unit in ("offense", "defense")
    )
    cases = {
        "No drives in these weeks, so rated 0": no_offense & no_defense,
        "No drives on offense, so its rating is 0": no_offense - no_defense,
        "No drives on defense, so its rating is 0": no_defense - no_offense,
    }
    return [f"{case}: {listing(sorted(teams), 40)}." for case, teams in cases.items() if teams]


def count_nonzero(parameters: Floats, threshold: float) -> Ints:
    return np.asarray((np.abs(parameters) >= threshold).sum(axis=-1))


def exact_penalty(path: LassoPath, wanted: int, threshold: float) -> float:
    """The least penalty with `wanted` non-zero parameters, or else with the nearest fewer.

    The count can rise and fall along the path, so every crossing of the threshold is visited.
    """
    penalties, parameters = _corners(path)
    past_threshold = np.hstack([parameters - threshold, parameters + threshold])
    before = past_threshold[:-1]
    after = past_threshold[1:]
    crosses = before * after < 0
    piece, _ = crosses.nonzero()
    share = before[crosses] / (before - after)[crosses]
    crossings = penalties[piece] + share * np.diff(penalties)[piece]
    # Each candidate is just past its crossing, so that rounding cannot undo the count.
    candidates = np.union1d(crossings, penalties[[0, -1]]) * (1 + 1e-8)
    counts = count_nonzero(path.solve(candidates).parameters[0], threshold)
    allowed_counts = np.where(counts <= wanted, counts, -1)
    return float(candidates[allowed_counts.argmax()])


def _corners(path: LassoPath) -> tuple[Floats, Floats]:
    """Rising penalties between which the parameters are straight lines, and the parameters."""
    top = path.moments.zeroing_penalty
    penalties = np.union1d(path.penalties, [0, top])
    parameters = path.solve(penalties).parameters[0]
    rounding = 1e-9 * np.abs(parameters).max()
    # Breaking ties can bend a line between two knots, so pieces are split until none is bent.
    ends = np.arange(1, len(penalties))  # of the pieces that are still to be checked
    while ends.size:
        inner = 0.55 * penalties[ends - 1] + 0.45 * penalties[ends]
        if_straight = 0.55 * parameters[ends - 1] + 0.45 * parameters[ends]
        solved = path.solve(inner).parameters[0]
        is_off_line = np.abs(solved - if_straight).max(axis=1) > rounding
        bent = is_off_line & (penalties[ends] - inner > 1e-9 * top)
        penalties = np.insert(penalties, ends[bent], inner[bent])
        parameters = np.insert(parameters, ends[bent], solved[bent], axis=0)
        added = penalties.searchsorted(inner[bent])
        ends = np.union1d(added, added + 1)
    return penalties, parameters


def ternary_penalty(moments: Moments, wanted: int, threshold: float, tolerance: float) -> float:
    """A penalty at which the count falls to `wanted` or fewer, by binary search."""

    def few_enough(penalty: Floats) -> Bools:
        fitted = ternary.solve(moments, penalty, tolerance).parameters[0]
        return count_nonzero(fitted, threshold) <= wanted

    zero = np.zeros(1)
    if few_enough(zero):
        return 0.0
    top = moments.zeroing_penalty
    return ternary.binary_search(few_enough, zero, zero + top, bracket=1e-6 * top).item()
