"""Plots of ratings and of their validation."""

import itertools

import numpy as np
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from playfit.arrays import Floats
from playfit.football.ratings.model import Ratings
from playfit.football.ratings.sweep import Sweep
from playfit.pages.figures import BLUE, INK, MUTED, ORANGE, label, new_figure

_MOST_NAMES = 60
_NEAR = 7  # pixels from a point to its name; a name any farther gets a line to its point
_STRAIGHT = [(0, 1), (1, 0), (0, -1), (-1, 0)]
_SLANTED = [(1, 1), (-1, 1), (1, -1), (-1, -1)]
_PLACES = [
    *itertools.product([_NEAR], np.array(_STRAIGHT)),
    *itertools.product([30, 55], np.array(_STRAIGHT + _SLANTED)),
]


def plot_sweep(sweep: Sweep) -> Figure:
    """Each test's error against its fit's number of non-zero parameters."""
    figure, (axes,) = new_figure()
    results, conclusion = sweep.searched, sweep.conclusion
    counts, errors = results.nonzero, results.normalized_error
    order = np.argsort(results.penalties)
    axes.axvspan(*conclusion.near_counts, color=ORANGE, alpha=0.08, lw=0, label="nearly as good")
    alpha = float(np.clip(10 / errors.size**0.5, 0.08, 0.6))
    axes.scatter(
        counts, errors, s=14, color=BLUE, alpha=alpha, lw=0, label="one fit, one test week"
    )
    mean_counts, mean_errors = counts.mean(axis=0), errors.mean(axis=0)
    axes.plot(mean_counts[order], mean_errors[order], color=INK, lw=2, label="mean over test weeks")
    axes.plot(
        mean_counts[results.best],
        mean_errors[results.best],
        "o",
        color=ORANGE,
        markersize=10,
        markeredgecolor="white",
        label=f"best: {conclusion.count} non-zero, at penalty {conclusion.penalty:.3g}",
    )
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    label(
        axes,
        "How many ratings does the next week reward?",
        "non-zero parameters",
        "squared error above that week's best fit",
    )
    return figure


def plot_ratings(ratings: Ratings) -> Figure:
    """Each team's offense against its defense."""
    figure, (axes,) = new_figure(size=(8, 7))
    table = ratings.to_frame()
    axes.axhline(0, color=MUTED, lw=0.8, alpha=0.4)
    axes.axvline(0, color=MUTED, lw=0.8, alpha=0.4)
    colours = [BLUE if net >= 0 else ORANGE for net in table["net"]]
    axes.scatter(table["offense"], table["defense"], s=36, color=colours, zorder=3)
    axes.margins(0.1)
    label(
        axes,
        f"Ratings from {ratings.description}" if ratings.description else "Ratings",
        "offense: points added to a drive (better \u2192)",
        "defense: points taken from a drive (better \u2192)",
    )
    _name_points(figure, table["team"].to_list(), table.select("offense", "defense").to_numpy())
    return figure


def _name_points(figure: Figure, names: list[str], points: Floats) -> None:
    """Name the points farthest out first, each in the nearest free place."""
    figure.draw_without_rendering()
    axes = figure.axes[0]
    # A sparse fit leaves several teams on one spot, and they share a label.
    spots, spot_of = np.unique(points.round(6) + 0.0, axis=0, return_inverse=True)
    pixels, to_data = axes.transData.transform(spots), axes.transData.inverted()
    taken = [Bbox.from_bounds(x - 5, y - 5, 10, 10) for x, y in pixels]
    for spot in np.argsort(-np.hypot(*spots.T))[:_MOST_NAMES]:
        here = [name[:24] for name, at in zip(names, spot_of, strict=True) if at == spot]
        text = ", ".join(here) if len(here) <= 4 else f"{len(here)} teams"
        name = axes.text(0, 0, text, size=8, color=INK, ha="center", va="center")
        name.set(position=spots[spot], parse_math=False, in_layout=False)
        box = name.get_window_extent().padded(1)
        for gap, side in _PLACES:
            shift = side * (gap + np.array(box.size) / 2)
            if not box.translated(*shift).count_overlaps(taken):
                taken.append(box.translated(*shift))
                name.set(position=to_data.transform(pixels[spot] + shift))
                if gap > _NEAR:
                    leader = to_data.transform([pixels[spot], pixels[spot] + side * gap])
                    axes.plot(*leader.T, color=MUTED, lw=0.6, scalex=False, scaley=False)
                break
        else:
            name.remove()
