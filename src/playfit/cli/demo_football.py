"""The football half of `playfit demo`."""

from pathlib import Path
from typing import TYPE_CHECKING

from playfit import football
from playfit.cli.output import say
from playfit.files import csv_text, write_whole

if TYPE_CHECKING:
    from playfit.football import Ratings

_PAST_SEASONS = 2  # one is too little to tune on reliably


def demo_football(folder: Path, seed: int) -> None:
    """Play a simulated league, rate it from its files, and write its pages into `folder`."""
    from playfit.football.game.lines import spread_text
    from playfit.football.game.made_up_league import WEEKS_PLAYED, made_up_league
    from playfit.pages.figures import save_figure
    from playfit.pages.ratings import plot_sweep
    from playfit.pages.report import write_report
    from playfit.pages.site import write_site

    made_up = made_up_league(seed, seasons=_PAST_SEASONS + 1)
    files = [folder / "past-drives.csv", folder / "drives.csv"]
    latest = made_up.drives["season"] == made_up.drives["season"].max()
    for file, rows in zip(files, (~latest, latest), strict=True):
        write_whole(file, csv_text(made_up.drives.filter(rows)))
    write_whole(folder / "schedule.csv", csv_text(made_up.schedule))
    say(
        f"Played a simulated league, twice as uneven as the NFL: {_PAST_SEASONS} seasons and "
        f"{WEEKS_PLAYED} weeks ({made_up.drives.height:,} drives)."
    )

    sweep = football.train(football.read_drives(files[0]))
    save_figure(plot_sweep(sweep), folder / "sparsity.png")
    say(
        "",
        f"$ playfit football train {files[0].name} --plot sparsity.png",
        f"The next week is predicted best with about {sweep.conclusion.count} non-zero parameters.",
    )

    ratings = football.fit(football.read_drives(files[1]), num_nonzero=sweep.conclusion.count)
    ratings.save(folder / "ratings.json")
    say("", f"$ playfit football fit {files[1].name} --tune-on {files[0].name} --save ratings.json")
    _show_recovery(made_up.truth, ratings, folder / "recovery.png")

    home, away = ratings.to_frame()["team"][:2]
    games = football.simulate(ratings, home, away, seed=seed)
    write_site(ratings, folder / "site.html", title="Who wins in a simulated league?", seed=seed)
    say(
        "",
        f"$ playfit football game {home} {away} --ratings ratings.json",
        f"{home} wins {games.home_win_probability:.0%} of {len(games):,} games. The fair spread is "
        f"{spread_text(games.spread, home, away)}, and the total {games.total:g}.",
        "",
        "$ playfit football site --ratings ratings.json --out site.html",
    )

    schedule = football.read_schedule(folder / "schedule.csv")
    tracking = football.track(schedule, football.read_drives(files))
    write_report(schedule, tracking, folder / "report.html", title="A simulated league", seed=seed)
    sources = " ".join(f"--drives {file.name}" for file in files)
    say(f"$ playfit football report --schedule schedule.csv {sources} --out report.html")


def _show_recovery(truth: "Ratings", ratings: "Ratings", plot: Path) -> None:
    import numpy as np

    from playfit.football.game.matchup import league
    from playfit.metrics import rmse
    from playfit.pages.figures import save_figure
    from playfit.pages.recovery import plot_recovery

    leagues = league(truth), league(ratings), league(ratings, raw=True)
    save_figure(plot_recovery(*leagues[:2]), plot)
    true, shrunk, raw = (
        np.array([each.offense[team] + each.defense[team] for team in truth.teams])
        for each in leagues
    )
    say(
        f"Fitted and true net ratings correlate at {np.corrcoef(true, shrunk)[0, 1]:.2f} "
        f"({plot.name}).",
        f"Their RMS error is {rmse(shrunk - true):.1f} points a game once shrunk, "
        f"{rmse(raw - true):.1f} at face value, and {rmse(true):.1f} with no ratings.",
    )
