"""The look that all plots share, and saving them."""

import io
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from playfit.errors import InputError
from playfit.files import PathLike, write_whole

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, PINK, SKY, AMBER = PALETTE = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#e69f00",
)
INK, MUTED, FAINT = "#1c2430", "#5d6877", "#e3e7ec"


def new_figure(panels: int = 1, *, size: tuple[float, float] = (8, 5)) -> tuple[Figure, list[Axes]]:
    """A figure with panels side by side. It needs no screen and leaves pyplot alone."""
    figure = Figure(figsize=size, dpi=140, layout="constrained")
    panel_axes = [figure.add_subplot(1, panels, at + 1) for at in range(panels)]
    for axes in panel_axes:
        axes.set_prop_cycle(color=PALETTE)
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(MUTED)
        axes.tick_params(colors=MUTED)
        axes.grid(color=FAINT, linewidth=0.8)
        axes.set_axisbelow(True)
    return figure, panel_axes


def label(axes: Axes, title: str, x: str, y: str) -> None:
    """Title a panel and its axes. A `$` in a user's name stays a dollar sign."""
    axes.set_title(title, loc="left", color=INK, fontweight="bold", parse_math=False)
    axes.set_xlabel(x, color=INK, parse_math=False)
    axes.set_ylabel(y, color=INK, parse_math=False)


def save_figure(figure: Figure, path: PathLike) -> None:
    """Write a PNG, SVG, PDF or JPEG, by the path's ending."""
    kind = Path(path).suffix.lower().removeprefix(".") or "png"
    if kind not in {"png", "svg", "pdf", "jpg", "jpeg"}:
        raise InputError(f"Cannot draw a plot as {path}. End its name in .png, .svg or .pdf.")
    image = io.BytesIO()
    figure.savefig(image, format=kind)
    write_whole(path, image.getvalue())
