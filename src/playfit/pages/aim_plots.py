"""The plots of the `aim` commands."""

from collections.abc import Sequence
from dataclasses import astuple
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from playfit.aim.evaluate import GP, PLANE, ChanceGrades, Comparison
from playfit.aim.practice.options import Policy
from playfit.errors import counted
from playfit.metrics import bin_count, calibration_table
from playfit.pages.figures import (
    AMBER,
    BLUE,
    GREEN,
    INK,
    MUTED,
    PINK,
    draw_calibration,
    draw_gaps,
    label,
    legend_below,
    new_figure,
)

if TYPE_CHECKING:
    from playfit.aim.practice.trial import Practice

_LEAST_PERCENT = 10  # the RMSE of the first few makes is mostly chance

# Each policy's name, colour, dashes and width.
_LINES = {
    Policy.ORACLE: ("oracle", INK, ":", 1.6),
    Policy.AIMER: ("Aimer", BLUE, "-", 2.6),
    Policy.SCRIPT: ("script", MUTED, "-", 1.4),
    Policy.GP: ("GP with its gate", GREEN, "-", 1.4),
    Policy.PLANE: ("plane", AMBER, "--", 1.4),
    Policy.KNN: ("KNN", PINK, "-.", 1.4),
}


def plot_comparison(
    comparison: Comparison, target: str, grades: ChanceGrades | None = None
) -> Figure:
    """The predictors' errors, what the gate saves, and the calibration of any chances."""
    count = 2 if grades is None else 3
    figure, panels = new_figure(count, size=(4.5 * count, 4.6))
    draw_gaps(
        panels[0],
        [f"{name}  ({comparison.rmse(name).value:.3g})" for name in comparison.ranking],
        [astuple(comparison.difference(name)) for name in comparison.ranking],
        "Held-out RMSE against the GP's",
        f"extra RMSE in {target}",
    )
    _draw_gate(panels[1], comparison, target)
    if grades is not None:
        shots = len(grades.made)
        bins = calibration_table(grades.chance, grades.made, bin_count(shots))
        rows = [(each.predicted, *astuple(each.actual)) for each in bins]
        draw_calibration(panels[2], rows, f"Calibration on {shots:,} shots", "a make")
    return figure


def _draw_gate(axes: Axes, comparison: Comparison, target: str) -> None:
    percents = np.linspace(0, 100, len(comparison.sd) + 1)[1:]
    shown = percents >= _LEAST_PERCENT
    knns = [name for name in comparison.ranking if name not in {GP, PLANE}]
    for name, dashes in zip([GP, PLANE, *knns], ["-", "--", ":"], strict=False):
        axes.plot(percents[shown], comparison.gated_rmse(name)[shown], dashes, lw=2, label=name)
    fired = comparison.fired_rmse(GP)
    if fired is not None:
        axes.plot(100 * comparison.fired.mean(), fired, "D", color=INK, label="gp with its gate")
    axes.set_ylim(bottom=0)
    legend_below(axes)
    label(
        axes,
        "Error against shots let through",
        "makes let through, surest first (%)",
        f"RMSE in {target}",
    )


def plot_practice(practices: Sequence["Practice"]) -> Figure:
    """Each policy's make rate as its log grows, with a panel for each task."""
    figure, panels = new_figure(len(practices), size=(3 + 3.5 * len(practices), 4.4))
    for axes, practice in zip(panels, practices, strict=True):
        courts, shots = practice.made(Policy.ORACLE).shape
        window = max(1, shots // 12)
        for policy, (name, colour, dashes, width) in _LINES.items():
            if policy in practice.runs:
                rates = pl.Series(practice.made(policy).mean(axis=0))
                rates = rates.rolling_mean(window, min_samples=1)
                axes.plot(range(1, shots + 1), rates, dashes, color=colour, lw=width, label=name)
        if practice.change_at is not None:
            axes.axvline(practice.change_at, color=MUTED, lw=1, label="the game changes")
        axes.axis((0, shots, 0, 1.02))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        title = f"{practice.task.capitalize()}: {counted(courts, 'simulated court')}"
        label(axes, title, "shots fired", f"share made of the last {window}")
    lines, _ = panels[0].get_legend_handles_labels()
    figure.legend(handles=lines, loc="outside lower center", ncols=3 * len(panels), frameon=False)
    return figure
