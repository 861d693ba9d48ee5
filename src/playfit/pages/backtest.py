"""The plot of a backtest: its calibration, and its Brier score beside the others'."""

import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from playfit.football.forecasting.record import Backtest
from playfit.pages.figures import BLUE, INK, MUTED, ORANGE, label, new_figure

_GAMES_A_BIN = 40
_MOST_RIVALS = 12


def plot_backtest(record: Backtest) -> Figure:
    """The calibration and, where there are other forecasts, the gaps to them."""
    others = record.comparison().drop_nulls("brier_low").head(_MOST_RIVALS)
    panels = 1 if others.is_empty() else 2
    figure, axes = new_figure(panels, size=(5.2 * panels, 4.6))
    _draw_calibration(axes[0], record)
    if not others.is_empty():
        _draw_gaps(axes[1], others)
    return figure


def _draw_calibration(axes: Axes, record: Backtest) -> None:
    grades, first, last = record.grades, record.seasons[0], record.seasons[-1]
    bins = record.calibration(min(10, max(1, grades.games // _GAMES_A_BIN)))
    reach = [(bins["actual"] - bins["low"]).abs(), (bins["high"] - bins["actual"]).abs()]
    axes.plot([0, 1], [0, 1], color=MUTED, linewidth=1, linestyle="--", label="perfect calibration")
    axes.errorbar(
        bins["forecast"],
        bins["actual"],
        reach,
        fmt="o",
        color=BLUE,
        label="games, with 95% interval",
    )
    axes.set(xlim=(0, 1), ylim=(0, 1))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False, loc="upper left")
    seasons = f"{first}" if first == last else f"{first}-{last}"
    title = f"Calibration on {grades.games:,} games, {seasons}"
    label(axes, title, "Forecast chance of a home win", "Share that the home team won")


def _draw_gaps(axes: Axes, others: pl.DataFrame) -> None:
    axes.axvline(0, color=INK, linewidth=1)
    for place, row in enumerate(others.iter_rows(named=True)):
        colour = BLUE if row["brier_high"] < 0 else ORANGE if row["brier_low"] > 0 else MUTED
        axes.plot([row["brier_low"], row["brier_high"]], [place, place], color=colour)
        axes.plot(row["brier_gap"], place, "o", color=colour)
    names = [f"{name[:24]}\n{games:,} games" for name, games in others["forecast", "games"].rows()]
    axes.set_yticks(range(len(names)), names, parse_math=False, color=INK)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.xaxis.set_major_locator(MaxNLocator(5))
    label(
        axes, "Our Brier score less theirs", "Gap with 95% interval; left of 0, we did better", ""
    )
