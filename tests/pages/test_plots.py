from playfit.aim import compare
from playfit.aim.practice import playfield
from playfit.pages.aim_plots import plot_comparison


def test_the_comparisons_legend_covers_neither_its_panel_nor_its_label():
    sample = playfield.simulate_makes(30, seed=1)
    figure = plot_comparison(compare(sample.X, sample.targets(30)), "platform_y")
    figure.draw_without_rendering()
    axes = figure.axes[1]
    legend = axes.get_legend().get_window_extent()
    assert not legend.overlaps(axes.bbox)
    assert not legend.overlaps(axes.xaxis.label.get_window_extent())
    assert figure.bbox.contains(*legend.min) and figure.bbox.contains(*legend.max)
