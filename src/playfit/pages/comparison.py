"""The chart of `playfit aim compare`."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from playfit.aim.chance_grades import ChanceGrades
from playfit.aim.comparison import GP, PLANE, Comparison
from playfit.pages.figures import BLUE, GREEN, INK, MUTED, ORANGE, label, new_figure

_LEAST_SHARE = 0.1  # the RMSE of the first few makes is mostly chance


def plot_comparison(
    comparison: Comparison, target: str, grades: ChanceGrades | None = None
) -> Figure:
    figure, panels = new_figure(2, size=(9, 4)) if grades is None else new_figure(3, size=(13, 4))
    _draw_errors(panels[0], comparison, target)
    _draw_gate(panels[1], comparison, target)
    if grades is not None:
        _draw_calibration(panels[2], grades)
    return figure


def _colour(name: str) -> str:
    return {GP: BLUE, PLANE: GREEN}.get(name, ORANGE)


def _draw_errors(axes: Axes, comparison: Comparison, target: str) -> None:
    names = comparison.ranking
    for row, name in enumerate(names):
        difference = comparison.difference(name)
        decided = name == GP or not difference.covers(0)
        axes.plot([difference.low, difference.high], [row, row], color=_colour(name), linewidth=2)
        face = _colour(name) if decided else "white"
        axes.plot(
            difference.value, row, "o", color=_colour(name), markerfacecolor=face, markersize=8
        )
    axes.axvline(0, color=MUTED, linewidth=1, zorder=1)
    axes.set_yticks(range(len(names)), [f"{n}  ({comparison.rmse(n).value:.3g})" for n in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(axis="y", visible=False)
    label(
        axes,
        "Held-out RMSE against the GP's",
        f"extra RMSE in {target}, with 95% interval\nhollow: too close to call",
        "",
    )


def _draw_gate(axes: Axes, comparison: Comparison, target: str) -> None:
    makes = len(comparison.sd)
    shares = 100 * np.arange(1, makes + 1) / makes
    shown = shares >= 100 * _LEAST_SHARE
    best_knn = [name for name in comparison.ranking if name not in {GP, PLANE}][:1]
    for name, style in zip([GP, PLANE, *best_knn], ["-", "--", ":"], strict=False):
        errors = comparison.gated_rmse(name)
        axes.plot(shares[shown], errors[shown], style, color=_colour(name), linewidth=2, label=name)
    if (fired := comparison.fired_rmse(GP)) is not None:
        axes.plot(100 * comparison.fired.mean(), fired, "D", color=INK, label="gp with its gate")
    axes.set_ylim(bottom=0)
    axes.legend(frameon=False, loc="lower right")
    label(
        axes,
        "Error against shots let through",
        "makes let through, surest first (%)",
        f"RMSE in {target}",
    )


def _draw_calibration(axes: Axes, grades: ChanceGrades) -> None:
    axes.plot([0, 100], [0, 100], color=MUTED, linewidth=1)
    for band in grades.calibration():
        predicted, rate = 100 * (band.predicted or 0), band.rate
        axes.plot([predicted] * 2, [100 * rate.low, 100 * rate.high], color=BLUE, linewidth=2)
        axes.plot(predicted, 100 * rate.value, "o", color=BLUE)
    label(
        axes, "Calibration of the chance of a make", "predicted (%)", "made, with 95% interval (%)"
    )
