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
from playfit.football.data.expressions import SEASON
from playfit.football.game.lines import spread_text
from playfit.football.game.matchup import GameRatings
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
    for part in (demo_football, demo_aim, demo_aimer):
        part(out, seed)
        print_lines("")
    pages = sorted(path.name for path in out.glob("*.html"))
    print_lines(f"The results are in {out.resolve()}", f"Open in a browser: {', '.join(pages)}")


def demo_football(folder: Path, seed: int) -> None:
    """Play a simulated league, rate it from its files, and write its pages into `folder`."""
    league = synthetic_league(seed, seasons=_PAST_SEASONS + 1)
    past = folder / "past-drives.csv"
    present = folder / "drives.csv"
    is_present = SEASON.max() == SEASON
    write_whole(past, csv_text(league.drives.remove(is_present)))
    write_whole(present, csv_text(league.drives.filter(is_present)))
    write_whole(folder / "schedule.csv", csv_text(league.schedule))
    print_lines(
        f"Played a simulated league, twice as uneven as the NFL: {_PAST_SEASONS} seasons and "
        f"{WEEKS_PLAYED} weeks ({league.drives.height:,} drives)."
    )

    sweep = football.train(past)
    save_figure(plot_sweep(sweep), folder / "sparsity.png")
    print_lines(
        "",
        "$ playfit football train past-drives.csv --plot sparsity.png",
        f"The next week is predicted best with about {sweep.conclusion.count} non-zero parameters.",
    )

    ratings = football.fit(present, num_nonzero=sweep.conclusion.count)
    ratings.save(folder / "ratings.json")
    print_lines(
        "", "$ playfit football fit drives.csv --tune-on past-drives.csv --save ratings.json"
    )
    _show_recovery(league.truth, ratings, folder)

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

    tracking = football.track(folder / "schedule.csv", [past, present])
    write_report(
        tracking.schedule, tracking, folder / "report.html", title="A simulated league", seed=seed
    )
    print_lines(
        "$ playfit football report --schedule schedule.csv --drives past-drives.csv drives.csv "
        "--out report.html"
    )


def _show_recovery(truth: Ratings, ratings: Ratings, folder: Path) -> None:
    leagues = [GameRatings(truth), GameRatings(ratings)]
    save_figure(plot_recovery(*leagues), folder / "recovery.png")
    true, fitted = (
        np.array([each.offense[team] + each.defense[team] for team in truth.teams])
        for each in leagues
    )
    print_lines(
        f"Fitted and true ratings correlate at {np.corrcoef(true, fitted)[0, 1]:.2f} "
        "(recovery.png).",
        f"The typical error is {rmse(fitted - true):.1f} points a game, against {rmse(true):.1f} "
        "if every team is taken as average.",
    )


def demo_aim(folder: Path, seed: int) -> None:
    """Log simulated makes, compare the predictors on them, and aim at two hoops."""
    sample = simulate_makes(_MAKES, seed)
    cells = np.column_stack([sample.X, sample.targets(_NOISE)]).round().astype(int)
    makes = pl.DataFrame(cells, HOOPS.inputs + HOOPS.targets)
    write_whole(folder / "makes.csv", csv_text(makes))
    X, y = aim.fetch_makes(folder / "makes.csv")

    comparison = aim.compare(X, y, ks=[1, 3, 10], seed=seed)
    save_figure(plot_comparison(comparison, "platform_y"), folder / "predictors.png")
    scores = ", ".join(f"{name} {comparison.rmse(name).value:.1f}" for name in comparison.ranking)
    print_lines(
        f"Aim: {_MAKES} simulated makes, each about {_NOISE:g} px from the true height.",
        f"  Typical error in px, on hoops that were left out: {scores}.",
    )
    answer = aim.Gate(aim.GaussianProcess().fit(X, y)).decide(_HOOPS, names=HOOPS.inputs)
    for at, (hoop_y, hoop_x) in enumerate(_HOOPS):
        action = f"fire at platform_y {answer.mean[at]:.0f}" if answer.fire[at] else "hold fire"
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
    first_hits = played.made(Policy.AIMER)[:, :_FIRST_SHOTS].sum()
    later = {policy: played.made(policy)[:, _FIRST_SHOTS:].mean() for policy in played.runs}
    print_lines(
        f"The Aimer: {_PRACTICE_SHOTS} simulated shells in a wind, from an empty log.",
        f"  It hit {first_hits} of its first {_FIRST_SHOTS}, and "
        f"{later[Policy.AIMER]:.0%} of the rest (practice.png).",
        f"  On those, a script that corrects by the miss hit {later[Policy.SCRIPT]:.0%}, "
        f"and an oracle {later[Policy.ORACLE]:.0%}.",
    )
