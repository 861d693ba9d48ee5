"""The plot of fitted ratings against the known ones of a simulated league."""

from matplotlib.figure import Figure

from playfit.football.game.matchup import League
from playfit.pages.figures import BLUE, MUTED, label, new_figure


def plot_recovery(truth: League, fitted: League) -> Figure:
    figure, panels = new_figure(2, size=(9, 4.5))
    sides = {
        "Offenses": (truth.offense, fitted.offense),
        "Defenses": (truth.defense, fitted.defense),
    }
    widest = 1.1 * max(
        abs(value) for pair in sides.values() for side in pair for value in side.values()
    )
    for axes, (name, (true, found)) in zip(panels, sides.items(), strict=True):
        axes.axline((0, 0), slope=1, color=MUTED, lw=0.8)
        axes.scatter(list(true.values()), [found[team] for team in true], color=BLUE, zorder=3)
        axes.set(xlim=(-widest, widest), ylim=(-widest, widest))
        label(axes, f"{name} of a simulated league", "true points a game", "fitted and shrunk")
    return figure
