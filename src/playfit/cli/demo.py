"""The tour that `playfit demo` gives of both halves, on simulated data."""

from pathlib import Path

import numpy as np
import polars as pl

from playfit import aim, football
from playfit.aim.log.layout import HOOPS
from playfit.aim.practice.options import Feedback, Policy, Task
from playfit.aim.practice.playfield import simulate_makes
from playfit.aim.practice.trial import practise
from playfit.cli.output import print_lines
from playfit.errors import InputError
from playfit.football import Ratings
from playfit.football.game.lines import spread_text
from playfit.football.game.matchup import game_ratings
from playfit.football.game.synthetic import WEEKS_PLAYED, synthetic_league
from playfit.io.writing import csv_text, write_whole
from playfit.metrics import rmse
from playfit.pages.aim_plots import plot_comparison, plot_practice
from playfit.pages.figures import save_figure
from playfit.pages.football_plots import plot_recovery, plot_sweep
from playfit.pages.playground import synthetic_playground
from playfit.pages.report import write_report
from playfit.pages.site import write_site

_PAST_SEASONS = 2  # one is too little to tune on reliably
_MAKES = 150
_NOISE = 6.0
_HOOPS = [[450, 715], [310, 810]]
_PRACTICE_SHOTS = 100
_FIRST_SHOTS = 10


def tour(out: Path, seed: int) -> None:
    """Write the demo's files into the folder `out`, and say what they show."""
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {out}: {error.strerror}.") from error
    demo_football(out, seed)
    print_lines("")
    demo_aim(out, seed)
    print_lines("")
    demo_aimer(out, seed)
    pages = sorted(path.name for path in out.glob("*.html"))
    print_lines("", f"The results are in {out.resolve()}", f"Open in a browser: {', '.join(pages)}")


def demo_football(folder: Path, seed: int) -> None:
    """Play a simulated league, rate it from its files, and write its pages into `folder`."""
    made_up = synthetic_league(seed, seasons=_PAST_SEASONS + 1)
    files = [folder / "past-drives.csv", folder / "drives.csv"]
    latest = made_up.drives["season"] == made_up.drives["season"].max()
    for file, rows in zip(files, (~latest, latest), strict=True):
        write_whole(file, csv_text(made_up.drives.filter(rows)))
    write_whole(folder / "schedule.csv", csv_text(made_up.schedule))
    print_lines(
        f"Played a simulated league, twice as uneven as the NFL: {_PAST_SEASONS} seasons and "
        f"{WEEKS_PLAYED} weeks ({made_up.drives.height:,} drives)."
    )

    sweep = football.train(files[0])
    save_figure(plot_sweep(sweep), folder / "sparsity.png")
    print_lines(
        "",
        f"$ playfit football train {files[0].name} --plot sparsity.png",
        f"The next week is predicted best with about {sweep.conclusion.count} non-zero parameters.",
    )

    ratings = football.fit(files[1], num_nonzero=sweep.conclusion.count)
    ratings.save(folder / "ratings.json")
    print_lines(
        "", f"$ playfit football fit {files[1].name} --tune-on {files[0].name} --save ratings.json"
    )
    _show_recovery(made_up.truth, ratings, folder / "recovery.png")

    home, away = ratings.to_frame()["team"][:2]
    games = football.simulate(ratings, home, away, seed=seed)
    write_site(ratings, folder / "site.html", title="Who wins in a simulated league?", seed=seed)
    print_lines(
        "",
        f"$ playfit football game {home} {away} --ratings ratings.json",
        f"{home} wins {games.home_win_probability:.0%} of {len(games):,} games. The fair spread is "
        f"{spread_text(games.spread, home, away)}, and the total {games.total:g}.",
        "",
        "$ playfit football site --ratings ratings.json --out site.html",
    )

    schedule = football.read_schedule(folder / "schedule.csv")
    tracking = football.track(schedule, files)
    write_report(schedule, tracking, folder / "report.html", title="A simulated league", seed=seed)
    sources = " ".join(f"--drives {file.name}" for file in files)
    print_lines(f"$ playfit football report --schedule schedule.csv {sources} --out report.html")


def _show_recovery(truth: Ratings, ratings: Ratings, plot: Path) -> None:
    leagues = game_ratings(truth), game_ratings(ratings), game_ratings(ratings, raw=True)
    save_figure(plot_recovery(*leagues[:2]), plot)
    true, shrunk, raw = (
        np.array([each.offense[team] + each.defense[team] for team in truth.teams])
        for each in leagues
    )
    print_lines(
        f"Fitted and true net ratings correlate at {np.corrcoef(true, shrunk)[0, 1]:.2f} "
        f"({plot.name}).",
        f"Their RMS error is {rmse(shrunk - true):.1f} points a game once shrunk, "
        f"{rmse(raw - true):.1f} at face value, and {rmse(true):.1f} with no ratings.",
    )


def demo_aim(folder: Path, seed: int) -> None:
    """Log simulated makes, compare the predictors on them, and aim at two hoops."""
    sample = simulate_makes(_MAKES, seed)
    log = pl.DataFrame(sample.X, schema=HOOPS.inputs).with_columns(
        pl.Series(HOOPS.targets[0], sample.targets(_NOISE))
    )
    write_whole(folder / "makes.csv", csv_text(log.select(pl.all().round().cast(pl.Int64))))
    X, y = aim.fetch_makes(folder / "makes.csv")

    comparison = aim.compare(X, y, ks=[1, 3, 10], seed=seed)
    save_figure(plot_comparison(comparison, HOOPS.targets[0]), folder / "predictors.png")
    scores = ", ".join(f"{name} {comparison.rmse(name).value:.1f}" for name in comparison.ranking)
    print_lines(
        f"Aim: {_MAKES} simulated makes, each about {_NOISE:g} px from the true height.",
        f"  RMSE in px on unseen hoops: {scores}.",
    )
    answer = aim.Gate(aim.GaussianProcess().fit(X, y)).decide(_HOOPS, names=HOOPS.inputs)
    for at, (hoop_y, hoop_x) in enumerate(_HOOPS):
        action = (
            f"fire at {HOOPS.targets[0]} {answer.mean[at]:.0f}" if answer.fire[at] else "hold fire"
        )
        print_lines(f"  hoop_y {hoop_y}, hoop_x {hoop_x}: {action} ({answer.reasons[at]}).")

    write_whole(folder / "predictor_playground.html", synthetic_playground(seed=seed))
    print_lines("  Wrote makes.csv, predictors.png and predictor_playground.html.")


def demo_aimer(folder: Path, seed: int) -> None:
    """Let an Aimer learn simulated artillery from an empty log, told how far each shell missed."""
    played = practise(
        Task.ARTILLERY,
        [Policy.AIMER, Policy.SCRIPT],
        shots=_PRACTICE_SHOTS,
        courts=1,
        feedback=Feedback.DISTANCE,
        seed=seed,
    )
    save_figure(plot_practice([played]), folder / "practice.png")
    aimer, script, oracle = (
        played.made(policy)[0] for policy in (Policy.AIMER, Policy.SCRIPT, Policy.ORACLE)
    )
    print_lines(
        f"The Aimer: {_PRACTICE_SHOTS} simulated shells in a wind, from an empty log.",
        f"  It hit {aimer[:_FIRST_SHOTS].sum()} of its first {_FIRST_SHOTS}, and "
        f"{aimer[_FIRST_SHOTS:].mean():.0%} of the rest (practice.png).",
        f"  On those, a script that corrects by the miss hit {script[_FIRST_SHOTS:].mean():.0%}, "
        f"and an oracle {oracle[_FIRST_SHOTS:].mean():.0%}.",
    )
