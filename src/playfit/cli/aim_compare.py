"""The work of `playfit aim compare`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from playfit.aim.evaluate import (
    CHANCE_EDGES,
    GP,
    ChanceGrades,
    Comparison,
    TooFewMakes,
    compare,
    grade_chance,
)
from playfit.aim.log.shots import UNSCORED, ShotLog
from playfit.arrays import Bools
from playfit.cli.output import Format, note, print_frame, print_lines, progress_bar
from playfit.errors import InputError, counted, listing
from playfit.metrics import Interval, wilson

_SHARES = (0.25, 0.5, 0.75, 1.0)
_FEWEST_TO_GRADE = 10  # makes, and misses too


@dataclass(frozen=True)
class DirectionScores:
    """The results for one direction. `grades` is None if there are too few misses."""

    log: ShotLog
    comparison: Comparison
    grades: ChanceGrades | None


def score_directions(
    logs: dict[str, ShotLog], seed: int, **options: Any
) -> dict[str, DirectionScores]:
    """Compare within each direction that has enough makes. `options` are those of `compare`."""
    scores = {}
    for direction, shots in logs.items():
        log = shots.keep(shots.scored, UNSCORED)
        makes = log.clean_makes()
        with progress_bar("Comparing") as progress:
            try:
                comparison = compare(makes.X, makes.y, seed=seed, progress=progress, **options)
            except TooFewMakes as error:
                if not direction:
                    raise
                note(f"Skipped {log.name}. {error}")
                continue
            can_grade = min(log.made.sum(), (~log.made).sum()) >= _FEWEST_TO_GRADE
            grades = grade_chance(log, seed=seed, progress=progress) if can_grade else None
        rows = [f"row {row}" for row in makes.rows[list(comparison.outliers)]]
        if rows:
            note(f"Far from the rest, so not fitted by the GP, but still scored: {listing(rows)}.")
        scores[direction] = DirectionScores(log, comparison, grades)
    if not scores:
        raise InputError("No direction has enough makes to compare the predictors on.")
    return scores


def draw_scores(scores: dict[str, DirectionScores], plot: Path) -> None:
    """One chart, or one for each direction with its name added to the file's."""
    from playfit.pages.aim_plots import plot_comparison
    from playfit.pages.figures import save_figure

    for direction, found in scores.items():
        ending = re.sub(r"\W", "_", direction)
        path = plot.parent / f"{plot.stem}-{ending}{plot.suffix}" if direction else plot
        save_figure(plot_comparison(found.comparison, found.log.target, found.grades), path)
        note(f"Wrote {path}.")


def print_scores(scores: dict[str, DirectionScores], style: Format) -> None:
    if style is not Format.TABLE:
        frames = [_frame(direction, found) for direction, found in scores.items()]
        print_frame(pl.concat(frames, how="diagonal_relaxed"), style)
        return
    for at, (direction, found) in enumerate(scores.items()):
        if at:
            print_lines("")
        if direction:
            print_lines(f"Direction: {direction}", "")
        _print_errors(found.comparison, found.log.target)
        _print_gate(found.comparison)
        if found.grades is not None:
            _print_grades(found.grades)
        if not found.log.made.all():
            print_lines("")
            _print_rates(found.log.made, found.grades)


def _frame(direction: str, found: DirectionScores) -> pl.DataFrame:
    frames = [found.comparison.to_frame()]
    if found.grades is not None:
        frames.append(found.grades.to_frame())
    frame = pl.concat(frames, how="diagonal_relaxed")
    return frame.select(pl.lit(direction).alias("direction"), pl.all()) if direction else frame


def _print_errors(comparison: Comparison, target: str) -> None:
    names = comparison.ranking
    makes = counted(len(comparison.sd), "unseen make")
    how = "leaving out whole positions" if comparison.method == "position" else "walking forward"
    print_lines(
        f"Error in {target} on {makes}, {how} ({comparison.folds} fits each):",
        "",
    )
    spec = _spec(comparison)
    rows = {
        "predictor": names,
        "RMSE (95%)": [format(comparison.rmse(name), spec) for name in names],
        "minus gp's (95%)": [
            "" if name == GP else format(comparison.difference(name), f"+{spec}") for name in names
        ],
        "verdict": ["" if name == GP else comparison.verdict(name) for name in names],
    }
    print_frame(pl.DataFrame(rows), Format.TABLE)
    best, *others = names
    close = [name for name in others if comparison.difference(name, best).covers(0)]
    rivals = "each of the others" if close == others else listing(close)
    lead = f"its lead over {rivals} is too small to call" if close else "it beats all the others"
    print_lines("", f"{best} has the least error; {lead}.")
    print_lines(
        f"The GP's 95% intervals for a shot cover {comparison.coverage:.0%} of these makes."
    )


def _print_gate(comparison: Comparison) -> None:
    names = comparison.ranking
    makes = len(comparison.sd)
    counts = [max(1, round(share * makes)) for share in _SHARES]
    rows: dict[str, Sequence[object]] = {"predictor": names}
    for share, count in zip(_SHARES, counts, strict=True):
        rows[f"{share:.0%}"] = [comparison.gated_rmse(name)[count - 1] for name in names]
    rows[f"gate ({comparison.fired.mean():.0%})"] = [comparison.fired_rmse(name) for name in names]
    print_lines(
        "", "RMSE by the share of makes let through, those that the GP is surest of first:", ""
    )
    print_frame(pl.DataFrame(rows), Format.TABLE, dict.fromkeys(list(rows)[1:], _spec(comparison)))


def _print_grades(grades: ChanceGrades) -> None:
    print_lines(
        "",
        f"Chance of a make on {counted(len(grades.made), 'unseen shot')}, walking forward:",
        f"log loss {grades.log_loss:.3f}, against {grades.base_log_loss:.3f} for the base rate.",
        f"The difference is {grades.difference:+.3f}: {grades.verdict}.",
    )


def _print_rates(made: Bools, grades: ChanceGrades | None) -> None:
    """The make rate by the chance given, then by half, which shows whether the bot improved."""
    rows: list[tuple[str, int, float | None, Interval]] = []
    for band in grades.calibration() if grades else []:
        low, high = CHANCE_EDGES[band.number : band.number + 2]
        rows.append((f"given {low:.0%} to {high:.0%}", band.count, band.predicted, band.actual))
    half = len(made) // 2
    for name, part in {"all": made, "first half": made[:half], "second half": made[half:]}.items():
        rows.append((name, len(part), None, wilson(part.sum(), len(part))))
    frame = pl.DataFrame(
        [(*row, format(rate, ".0%")) for *row, rate in rows],
        schema=["shots", "count", "predicted", "made (95%)"],
        orient="row",
    )
    print_frame(frame, Format.TABLE, {"predicted": ".0%"})


def _spec(comparison: Comparison) -> str:
    """Decimals that give the least RMSE three figures."""
    least = comparison.rmse(comparison.ranking[0]).value
    exponent = int(f"{least:e}".partition("e")[2])
    return f".{max(0, 2 - exponent)}f" if abs(exponent) < 6 else ".2e"
