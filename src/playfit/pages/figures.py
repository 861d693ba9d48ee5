"""The look that all plots share, and the panels that both halves draw."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike

from playfit.errors import InputError
from playfit.io.writing import PathLike, write_whole

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE = "#0072b2"
ORANGE = "#d55e00"
GREEN = "#009e73"
PINK = "#cc79a7"
AMBER = "#e69f00"

INK = "#1c2430"
MUTED = "#5d6877"
FAINT = "#e3e7ec"


def new_figure(panels: int = 1, *, size: tuple[float, float] = (8, 5)) -> tuple[Figure, list[Axes]]:
    """A figure with panels side by side. It needs no screen and leaves pyplot alone."""
    figure = Figure(figsize=size, dpi=140, layout="constrained")
    figure.subplots(ncols=panels)
    for axes in figure.axes:
        axes.set_prop_cycle(color=[BLUE, ORANGE, GREEN, PINK, AMBER])
        axes.spines[:].set_color(MUTED)
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(colors=MUTED)
        axes.grid(color=FAINT)
        axes.set_axisbelow(True)
    return figure, figure.axes


def label(axes: Axes, title: str, x: str, y: str = "") -> None:
    """Title a panel and its axes. A `$` in a user's name stays a dollar sign."""
    axes.set_title(title, loc="left", color=INK, fontweight="bold", parse_math=False)
    axes.set_xlabel(x, color=INK, parse_math=False)
    axes.set_ylabel(y, color=INK, parse_math=False)


def legend_below(axes: Axes) -> None:
    """Put the legend under the axis's label, since data can fall in any corner of the panel."""
    axes.legend(frameon=False, loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=2)


def save_figure(figure: Figure, path: PathLike) -> None:
    """Write a PNG, SVG, PDF or JPEG, by the path's ending."""
    kind = Path(path).suffix.lower().removeprefix(".") or "png"
    if kind not in {"png", "svg", "pdf", "jpg", "jpeg"}:
        raise InputError(f"Cannot draw a plot as {path}. End its name in .png, .svg or .pdf.")
    image = io.BytesIO()
    figure.savefig(image, format=kind)
    write_whole(path, image.getvalue())


def draw_calibration(axes: Axes, bins: ArrayLike, title: str, event: str) -> None:
    """Each row of `bins` holds a mean forecast, the share that came true, and its interval."""
    forecast, actual, low, high = np.transpose(bins)
    axes.plot([0, 1], [0, 1], "--", color=MUTED, lw=1, label="perfect")
    axes.vlines(forecast, low, high, BLUE)
    axes.plot(forecast, actual, "o", label="seen, with 95% interval")
    axes.axis((0, 1, 0, 1))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    legend_below(axes)
    label(axes, title, f"forecast chance of {event}", "share that came true")


def draw_gaps(axes: Axes, names: Sequence[str], gaps: ArrayLike, title: str, meaning: str) -> None:
    """Each row of `gaps` holds a difference and its interval. One that spans 0 is drawn hollow."""
    gap, low, high = np.transpose(gaps)
    places = range(len(names))
    axes.axvline(0, color=MUTED, lw=1)
    axes.hlines(places, low, high, BLUE, lw=2)
    faces = np.where(low * high >= 0, BLUE, "white")
    axes.scatter(gap, places, s=60, c=faces, edgecolors=BLUE, zorder=3)
    axes.set_yticks(places, names, parse_math=False)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.locator_params("x", nbins=5)
    label(axes, title, f"{meaning}\nbars: 95% intervals; hollow: too close to call")
