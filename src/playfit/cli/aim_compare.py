"""The work of `playfit aim compare`."""

import re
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
from playfit.aim.log.shots import ShotLog
from playfit.aim.makes import described
from playfit.arrays import Bools
from playfit.cli.output import Format, note, print_frame, print_lines, print_table, progress_bar
from playfit.errors import InputError, counted, listing
from playfit.metrics import wilson

_SHARES = (0.25, 0.5, 0.75, 1.0)
_FEWEST_TO_GRADE = 10  # makes, and misses too


def compare_directions(
    logs: dict[str, ShotLog], style: Format, plot: Path | None, seed: int, **options: Any
) -> None:
    """Compare within each direction that has enough makes. `options` are those of `compare`."""
    frames = []
    for direction, log in logs.items():
        makes = log.clean_makes()
        made = log.made[log.scored]
        with progress_bar("Comparing") as progress:
            try:
                comparison = compare(makes.X, makes.y, seed=seed, progress=progress, **options)
            except TooFewMakes as error:
                if not direction:
                    raise
                note(f"Skipped {log.name}. {error}")
                continue
            can_grade = min(made.sum(), (~made).sum()) >= _FEWEST_TO_GRADE
            grades = grade_chance(log, seed=seed, progress=progress) if can_grade else None
        if comparison.outliers:
            rows = described(makes, comparison.outliers)
            note(f"The GP sets aside makes far from the rest, but they are still scored: {rows}.")
        if style is Format.TABLE:
            if direction:
                print_lines("", f"Direction: {direction}", "")
            _print_errors(comparison, log.target)
            if not made.all():
                _print_chances(made, grades)
        heading = [pl.lit(direction).alias("direction")] if direction else []
        for result in filter(None, [comparison, grades]):
            frames.append(result.to_frame().select(*heading, pl.all()))
        if plot:
            from playfit.pages.aim_plots import plot_comparison
            from playfit.pages.figures import save_figure

            ending = re.sub(r"\W", "_", direction)
            path = plot.with_stem(f"{plot.stem}-{ending}") if direction else plot
            save_figure(plot_comparison(comparison, log.target, grades), path)
            note(f"Wrote {path}.")
    if not frames:
        raise InputError("No direction has enough makes to compare the predictors on.")
    if style is not Format.TABLE:
        print_frame(pl.concat(frames, how="diagonal_relaxed"), style)


def _print_errors(comparison: Comparison, target: str) -> None:
    names = comparison.ranking
    best, *others = names
    makes = len(comparison.sd)
    spec = _spec(comparison.rmse(best).value)
    errors = []
    gated = []
    for name in names:
        errors.append(
            {
                "predictor": name,
                "RMSE (95%)": f"{comparison.rmse(name):{spec}}",
                "minus gp's (95%)": "" if name == GP else f"{comparison.difference(name):+{spec}}",
                "verdict": "" if name == GP else comparison.verdict(name),
            }
        )
        by_count = comparison.gated_rmse(name)
        scores = {f"{share:.0%}": by_count[max(1, round(share * makes)) - 1] for share in _SHARES}
        scores[f"gate ({comparison.fired.mean():.0%})"] = comparison.fired_rmse(name)
        gated.append({"predictor": name, **scores})

    how = "leaving out whole positions" if comparison.method == "position" else "walking forward"
    unseen = counted(makes, "unseen make")
    print_lines(f"Error in {target} on {unseen}, {how} ({comparison.folds} fits each):", "")
    print_table(pl.DataFrame(errors), {})
    close = [name for name in others if comparison.difference(name, best).covers(0)]
    rivals = "each of the others" if close == others else listing(close)
    lead = f"its lead over {rivals} is too small to call" if close else "it beats all the others"
    print_lines(
        "",
        f"{best} has the least error; {lead}.",
        f"The GP's 95% intervals for a shot cover {comparison.coverage:.0%} of these makes.",
        "",
        "RMSE by the share of makes let through, those that the GP is surest of first:",
        "",
    )
    print_table(pl.DataFrame(gated), dict.fromkeys(scores, spec))


def _print_chances(made: Bools, grades: ChanceGrades | None) -> None:
    """The make rate by the chance given, then by half, which shows whether the bot improved."""
    rows: list[Any] = []
    if grades:
        print_lines(
            "",
            f"Chance of a make on {counted(len(grades.made), 'unseen shot')}, walking forward:",
            f"log loss {grades.log_loss:.3f}, "
            f"against {grades.base_log_loss:.3f} for the base rate.",
            f"The difference is {grades.difference:+.3f}: {grades.verdict}.",
        )
        for band in grades.calibration():
            low, high = CHANCE_EDGES[band.number : band.number + 2]
            given = f"given {low:.0%} to {high:.0%}"
            rows.append((given, band.count, band.predicted, f"{band.actual:.0%}"))
    half = len(made) // 2
    for name, part in {"all": made, "first half": made[:half], "second half": made[half:]}.items():
        rows.append((name, len(part), None, f"{wilson(part.sum(), len(part)):.0%}"))
    frame = pl.DataFrame(rows, ["shots", "count", "predicted", "made (95%)"], orient="row")
    print_lines("")
    print_table(frame, {"predicted": ".0%"})


def _spec(rmse: float) -> str:
    """The format that gives this RMSE three figures."""
    exponent = int(f"{rmse:e}".partition("e")[2])
    return f".{max(0, 2 - exponent)}f" if abs(exponent) < 6 else ".2e"
