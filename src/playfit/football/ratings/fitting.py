"""Fitting one set of ratings."""

import numpy as np

from playfit.errors import InputError, counted, listing
from playfit.football.data.drives import Drives
from playfit.football.ratings import sparsity, ternary
from playfit.football.ratings.model import Ratings
from playfit.football.ratings.moments import Season, blocks
from playfit.football.ratings.options import (
    NONZERO,
    TOLERANCE,
    Solver,
    check_options,
    check_penalty,
)
from playfit.football.ratings.path import follow_path
from playfit.football.ratings.trust import measure_trust


def fit(
    drives: Drives,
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
    penalty = 0.0 if penalty is None else penalty
    check_penalty(penalty)
    notes = [f"Used the latest season, {drives.seasons[-1]}."] if len(drives.seasons) > 1 else []
    drives = drives.season()
    season = Season.of(drives)
    moments = season.all_weeks()
    size = moments.target.size
    if num_nonzero is not None and num_nonzero not in range(size + 1):
        raise InputError(
            f"The number of non-zero parameters must be a whole number from 0 to {size} "
            f"for {len(season.teams)} teams, not {num_nonzero}."
        )

    if solver == "exact":
        path = follow_path(moments, down_to=penalty)
        if num_nonzero is not None:
            penalty = sparsity.exact_penalty(path, num_nonzero, threshold)
        solutions = path.solve(np.array([penalty]))
    else:
        if num_nonzero is not None:
            penalty = sparsity.ternary_penalty(moments, num_nonzero, threshold, tolerance)
        solutions = ternary.solve(moments, np.array([penalty]), tolerance)
    parameters = solutions.parameters[0, 0]

    reached = sparsity.count_nonzero(parameters, threshold)
    if num_nonzero is not None and reached != num_nonzero:
        cause = "No penalty gives" if solver == "exact" else "Binary search did not find"
        notes.append(f"{cause} {num_nonzero} non-zero parameters; this model has {reached}.")
    constant, defenses, offenses = (parameters[block].tolist() for block in blocks(size))
    return Ratings(
        constant[0],
        dict(zip(season.teams, offenses, strict=True)),
        dict(zip(season.teams, defenses, strict=True)),
        float(penalty),
        drives_per_game=_drives_per_game(season),
        trust=measure_trust(moments, parameters),
        description=_describe(drives, season),
        notes=(*notes, *_absences(season)),
    )


def _drives_per_game(season: Season) -> float:
    teams = len(season.teams)
    outings = np.unique((season.week * teams + season.offense) * teams + season.defense)
    return len(season.week) / len(outings)


def _describe(drives: Drives, season: Season) -> str:
    first, last, year = season.week.min(), season.week.max(), drives.seasons[0]
    weeks = f"week {first}" if first == last else f"weeks {first}-{last}"
    of_year = "" if year in drives.undated else f" of {year}"
    return f"{counted(len(drives), 'drive')} in {weeks}{of_year}"


def _absences(season: Season) -> list[str]:
    teams = np.array(season.teams)
    no_offense, no_defense = (
        np.bincount(side, minlength=len(teams)) == 0 for side in (season.offense, season.defense)
    )
    cases = {
        "No drives in these weeks, so rated 0": no_offense & no_defense,
        "No drives on offense, so its rating is 0": no_offense & ~no_defense,
        "No drives on defense, so its rating is 0": no_defense & ~no_offense,
    }
    return [f"{case}: {listing(teams[found], 40)}." for case, found in cases.items() if found.any()]
