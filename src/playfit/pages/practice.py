"""Learning curves from the practice courts."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from playfit.aim.practice.options import Policy
from playfit.aim.practice.trial import Practice
from playfit.arrays import Floats
from playfit.errors import counted
from playfit.pages.figures import AMBER, BLUE, GREEN, INK, MUTED, PINK, label, new_figure

_LINES = {
    Policy.ORACLE: ("oracle", INK, ":", 1.6),
    Policy.AIMER: ("Aimer", BLUE, "-", 2.6),
    Policy.GP: ("GP with its gate", GREEN, "-", 1.4),
    Policy.PLANE: ("plane", AMBER, "--", 1.4),
    Policy.KNN: ("KNN", PINK, "-.", 1.4),
}


def plot_practice(practices: Sequence[Practice]) -> Figure:
    """Each policy's make rate as its log grows, with a panel for each task."""
    figure, panels = new_figure(len(practices), size=(3 + 3.5 * len(practices), 4.4))
    for axes, practice in zip(panels, practices, strict=True):
        courts, shots = practice.made(Policy.ORACLE).shape
        window = max(1, shots // 12)
        for policy, (name, colour, dashes, width) in _LINES.items():
            if policy in practice.runs:
                rates = _running_mean(practice.made(policy).mean(axis=0), window)
                axes.plot(range(1, shots + 1), rates, dashes, color=colour, lw=width, label=name)
        if practice.change_at is not None:
            axes.axvline(practice.change_at, color=MUTED, lw=1, label="the game changes")
        axes.set(xlim=(0, shots), ylim=(0, 1.02))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        title = f"{practice.task.capitalize()}: {counted(courts, 'simulated court')}"
        label(axes, title, "shots fired", f"share made of the last {window}")
    figure.legend(
        *panels[0].get_legend_handles_labels(),
        loc="outside lower center",
        ncols=3 * len(panels),
        frameon=False,
    )
    return figure


def _running_mean(values: Floats, window: int) -> Floats:
    totals = np.convolve(values, np.ones(window))[: len(values)]
    return np.asarray(totals / np.minimum(np.arange(1, len(values) + 1), window))
