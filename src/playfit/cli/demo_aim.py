"""The aim half of `playfit demo`."""

from pathlib import Path

import polars as pl

from playfit import aim
from playfit.aim.log import INPUTS, TARGET
from playfit.aim.playfield import simulate_makes
from playfit.cli.output import say
from playfit.files import csv_text, write_whole
from playfit.pages.comparison import plot_comparison
from playfit.pages.figures import save_figure
from playfit.pages.playground import synthetic_playground

_MAKES = 150
_NOISE = 6.0
_HOOPS = [[450, 715], [310, 810]]


def demo_aim(folder: Path, seed: int) -> None:
    """Log simulated makes, compare the predictors on them, and aim at two hoops."""
    sample = simulate_makes(_MAKES, seed)
    log = pl.DataFrame(sample.X, schema=INPUTS).with_columns(
        pl.Series(TARGET, sample.targets(_NOISE))
    )
    write_whole(folder / "makes.csv", csv_text(log.select(pl.all().round().cast(pl.Int64))))
    X, y = aim.fetch_makes(folder / "makes.csv")

    comparison = aim.compare(X, y, ks=[1, 3, 10], seed=seed)
    save_figure(plot_comparison(comparison, TARGET), folder / "predictors.png")
    scores = ", ".join(f"{name} {comparison.rmse(name).value:.1f}" for name in comparison.ranking)
    say(
        f"Aim: {_MAKES} simulated makes, each about {_NOISE:g} px from the true height.",
        f"  RMSE in px on unseen hoops: {scores}.",
    )
    answer = aim.Gate(aim.GaussianProcess().fit(X, y)).decide(_HOOPS, names=INPUTS)
    for at, (hoop_y, hoop_x) in enumerate(_HOOPS):
        action = f"fire at {TARGET} {answer.mean[at]:.0f}" if answer.fire[at] else "hold fire"
        say(f"  hoop_y {hoop_y}, hoop_x {hoop_x}: {action} ({answer.reasons[at]}).")

    write_whole(folder / "predictor_playground.html", synthetic_playground(seed=seed))
    say("  Wrote makes.csv, predictors.png and predictor_playground.html.")
