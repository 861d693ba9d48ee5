"""The plots of the `football` commands."""

import itertools
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from playfit.metrics import bin_count
from playfit.pages.figures import (
    BLUE,
    INK,
    MUTED,
    ORANGE,
    draw_calibration,
    draw_gaps,
    label,
    legend_below,
    new_figure,
)

if TYPE_CHECKING:
    from playfit.football import Backtest, Ratings, Sweep
    from playfit.football.game.matchup import GameRatings

# No more names than these fit on a plot.
_MOST_NAMES = 60
_MOST_RIVALS = 12

# Pixels from a point to its name. A name beyond the first gets a line to its point.
_GAPS = (7, 30, 55)
_DIRECTIONS = np.array([(0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)])


def plot_sweep(sweep: "Sweep") -> Figure:
    """Each test's error against its fit's number of non-zero parameters."""
    figure, (axes,) = new_figure()
    results = sweep.searched
    conclusion = sweep.conclusion
    counts = results.nonzero
    errors = results.normalized_error
    axes.axvspan(*conclusion.near_counts, color=ORANGE, alpha=0.08, lw=0, label="nearly as good")
    opacity = np.clip(10 / errors.size**0.5, 0.08, 0.6)
    axes.scatter(counts, errors, s=14, alpha=opacity, lw=0, label="one fit, one test week")
    means = np.mean([counts, errors], axis=1)
    axes.plot(*means[:, results.penalties.argsort()], color=INK, lw=2, label="mean over test weeks")
    best = f"best: {conclusion.count} non-zero, at penalty {conclusion.penalty:.3g}"
    axes.plot(*means[:, results.best], "o", color=ORANGE, ms=10, mec="white", label=best)
    legend_below(axes)
    label(
        axes,
        "How many ratings does the next week reward?",
        "non-zero parameters",
        "squared error above that week's best fit",
    )
    return figure


def plot_ratings(ratings: "Ratings", **shown: str | None) -> Figure:
    """Each team's offense against its defense. `shown` is as for `Ratings.to_frame`."""
    figure, (axes,) = new_figure(size=(8, 7))
    table = ratings.to_frame(**shown)
    axes.axhline(color=MUTED, lw=0.8, alpha=0.4)
    axes.axvline(color=MUTED, lw=0.8, alpha=0.4)
    colours = np.where(table["net"] >= 0, BLUE, ORANGE)
    axes.scatter(table["offense"], table["defense"], c=colours, zorder=3)
    axes.margins(0.1)
    label(
        axes,
        f"Ratings from {ratings.description}" if ratings.description else "Ratings",
        "offense: points added to a drive (better \u2192)",
        "defense: points taken from a drive (better \u2192)",
    )
    figure.draw_without_rendering()  # which settles where each point is
    _name_points(axes, table)
    return figure


def _name_points(axes: Axes, table: pl.DataFrame) -> None:
    """Name the points farthest out first, each in the nearest free place."""
    # A sparse fit leaves several teams on one spot, and they share a name.
    spots = table.group_by(pl.col("offense", "defense").round(6), maintain_order=True).agg("team")
    points = spots.drop("team").to_numpy()
    pixels = axes.transData.transform(points)
    to_data = axes.transData.inverted().transform
    taken = [Bbox([pixel, pixel]).padded(5) for pixel in pixels]
    for at in np.argsort(-np.hypot(*points.T))[:_MOST_NAMES].tolist():
        teams = spots["team"][at].str.head(24)
        text = ", ".join(teams) if len(teams) <= 4 else f"{len(teams)} teams"
        name = axes.text(0, 0, text, size=8, color=INK, ha="center", va="center")
        name.set(position=points[at], parse_math=False, in_layout=False)
        box = name.get_window_extent().padded(1)
        for gap, direction in itertools.product(_GAPS, _DIRECTIONS):
            shift = direction * (gap + np.divide(box.size, 2))
            moved = box.translated(*shift)
            if not moved.count_overlaps(taken):
                taken.append(moved)
                name.set(position=to_data(pixels[at] + shift))
                if gap > _GAPS[0]:
                    line = to_data([pixels[at], pixels[at] + direction * gap])
                    axes.plot(*line.T, color=MUTED, lw=0.6, scalex=False, scaley=False)
                break
        else:
            name.remove()


def plot_recovery(truth: "GameRatings", fitted: "GameRatings") -> Figure:
    """Fitted ratings against the known ones of a simulated league."""
    figure, (left, right) = new_figure(2, size=(9, 4.5))
    right.sharex(left)
    right.sharey(left)
    for axes, name, true, found in (
        (left, "Offenses", truth.offense, fitted.offense),
        (right, "Defenses", truth.defense, fitted.defense),
    ):
        axes.axline((0, 0), slope=1, color=MUTED, lw=0.8)
        axes.scatter(list(true.values()), [found[team] for team in true], zorder=3)
        label(axes, f"{name} of a simulated league", "true points a game", "fitted and shrunk")
    return figure


def plot_backtest(record: "Backtest") -> Figure:
    """The calibration and, where there are other forecasts, the gaps to them."""
    others = record.comparison().drop_nulls("brier_low").head(_MOST_RIVALS)
    count = 2 if len(others) else 1
    figure, panels = new_figure(count, size=(5.2 * count, 5))
    games = record.grades.games
    bins = record.calibration(bin_count(games)).drop("games")
    first = record.seasons[0]
    last = record.seasons[-1]
    title = f"Calibration on {games:,} games, {first if first == last else f'{first}-{last}'}"
    draw_calibration(panels[0], bins.to_numpy(), title, "a home win")
    if len(others):
        names = [
            f"{name:.24}\n{shared:,} games" for name, shared in others["forecast", "games"].rows()
        ]
        gaps = others["brier_gap", "brier_low", "brier_high"].to_numpy()
        draw_gaps(
            panels[1], names, gaps, "Our Brier score minus theirs", "left of 0, we did better"
        )
    return figure
