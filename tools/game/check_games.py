"""Print the simulator's figures of docs/accuracy.md, and plot simulated against real margins.

python tools/game/check_games.py FOLDER_OF_REAL_DATA docs/images/margins.png
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
from fit_college_style import FIRST_SEASON, real_college_games
from real_drives import real_drives, real_games

from playfit import football
from playfit.football.data.leagues import COLLEGE, NFL
from playfit.football.game.drive_log import logged_games
from playfit.football.game.drive_model import Outcome, style_of
from playfit.football.game.engine import play_games
from playfit.football.game.market import Weights, given_market
from playfit.football.game.matchup import GameRatings
from playfit.football.game.score_table import Rules, score_table
from playfit.football.game.seeds import generator
from playfit.metrics import brier_scores, slope
from playfit.pages.figures import BLUE, INK, label, new_figure, save_figure

REPEATS = 200
WIDEST = 28
SEASON = 2022  # whose rules most of those games had


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("plot", type=Path)
    arguments = parser.parse_args()
    schedule = arguments.folder / "football" / "games-1999-2021.csv"
    recent = pl.col("season") >= FIRST_SEASON
    nfl = real_games(arguments.folder).filter(recent, game_type="REG")
    college = real_college_games(arguments.folder).filter(recent)
    figure, panels = new_figure(2, size=(11, 3.9))
    compare_scores(NFL, nfl.rename({"result": "margin", "spread_line": "spread"}), panels[0])
    compare_scores(COLLEGE, college, panels[1])
    save_figure(figure, arguments.plot)
    todays_drives(arguments.folder)
    next_week_games(schedule.parent, football.read_schedule(schedule).to_frame())


def compare_scores(league, games, axes):
    """Real games of 2019-2024, and the same matchups simulated from their lines."""
    line = games["spread"].to_numpy()
    total = games["total_line"].to_numpy()
    at_lines = football.score_distributions(line, total, league=league, season=SEASON)
    means = given_market(at_lines, line, total, weights=Weights())
    style = style_of(league, SEASON)
    margins = [means.mean_margin, -means.mean_margin]
    tilts = np.tile(score_table(league, SEASON).tilt(margins, means.mean_total), REPEATS)
    played = play_games(*tilts, league.overtime(SEASON), generator(0), style=style)
    overtime = games["overtime"].mean() if "overtime" in games else np.nan
    rows = {
        "real": (games["margin"].to_numpy(), games["total"].to_numpy(), overtime),
        "simulated": (played.margin, played.total, played.overtime.mean()),
    }
    print(f"{games.height:,} games | by 3 | 5 or 6 | by 7 | tied | overtime | total | both sds")
    for name, (margins, totals, overtime) in rows.items():
        shares = [np.isin(np.abs(margins), sizes).mean() for sizes in (3, (5, 6), 7, 0)]
        shares.append(overtime)
        spreads = [
            np.std(values - np.resize(mean, len(values)))
            for values, mean in ((margins, line), (totals, total))
        ]
        points = [f"{value:.1f}" for value in (np.mean(totals), *spreads)]
        print(name, *(f"{share:.2%}" for share in shares), *points, sep=" | ")

    real, simulated = (
        np.bincount(np.abs(margins).astype(int))[: WIDEST + 1] / len(margins)
        for margins, *_ in rows.values()
    )
    sizes = np.arange(WIDEST + 1)
    axes.bar(sizes, 100 * simulated, color=BLUE, alpha=0.6, label="simulated, same matchups")
    error = 196 * np.sqrt(real * (1 - real) / games.height)
    name = f"{games.height:,} real games of 2019-2024, with 95% intervals"
    axes.errorbar(sizes, 100 * real, error, fmt="o", color=INK, markersize=4, lw=1, label=name)
    axes.set_xticks([0, 3, 7, 10, 14, 17, 21, 24, 28])
    axes.set_ylim(0, 135 * real.max())
    axes.legend(frameon=False)
    label(axes, f"Winning margins in {league.title}", "points", "% of games")


def todays_drives(folder):
    """Each season's starts after a kickoff, punts and turnovers on downs: real, then simulated."""
    real = real_drives(folder)
    print("\nseason | start after a kickoff | punts | turnovers on downs")
    for season in range(2021, 2026):
        drives = real.filter(season=season)
        games = drives["game_id"].n_unique()
        scored = drives.filter(pl.col("outcome") <= Outcome.FIELD_GOAL, pl.col("next_start") > 0)
        counts = [
            (drives["outcome"] == each).sum() / games for each in (Outcome.PUNT, Outcome.DOWNS)
        ]
        real_row = [100 - scored["next_start"].mean(), *counts]

        rng = generator(0)
        margins, totals = rng.normal([[1.7], [45.5]], [[6], [4]], (2, 20_000))
        log = logged_games(margins, totals, Rules.of(NFL, season), rng)
        after_score = (pl.col("points").shift() >= 3) & (pl.col("game").diff() == 0)
        received = log.filter(after_score, pl.col("note").is_null(), pl.col("quarter") <= 4)
        counts = [(log["result"] == each).sum() / len(totals) for each in ("Punt", "Downs")]
        simulated = [100 - received["start_yards_to_goal"].mean(), *counts]
        pairs = zip(real_row, simulated, strict=True)
        print(season, *(f"{one:.2f}, {other:.2f}" for one, other in pairs), sep=" | ")


def next_week_games(folder, games):
    """Each of weeks 7-16, forecast from ratings of the six weeks before it."""
    sources = {
        "2016": [folder / "course-drives-2016.csv"],
        "2009-2018": [folder / "drives-2009-2018.csv"],
        "2019-2021": sorted(folder.glob("plays-*-trimmed.parquet")),
    }
    print("\nseasons | penalty | ratings | games | Brier | slope of margins | slope of totals")
    for name, files in sources.items():
        drives = football.read_drives(files)
        years = [2016] if name == "2016" else drives.seasons
        for penalty in (0.0, 0.011):
            fits = {
                (year, week): football.fit(drives.season(season).weeks(week - 6, week - 1), penalty)
                for season, year in zip(drives.seasons, years, strict=True)
                for week in range(7, 17)
            }
            for raw in (False, True):
                print(
                    name, penalty, "raw" if raw else "shrunk", *grade(fits, games, raw), sep=" | "
                )


def grade(fits, games, raw):
    rows = []
    for (season, week), ratings in fits.items():
        played = GameRatings(ratings, raw=raw)
        for game in games.filter(season=season, week=week).iter_rows(named=True):
            matchup = played.matchup(game["home_team"], game["away_team"], neutral=game["neutral"])
            rows.append(
                (matchup.home_margin, matchup.total, game["home_score"], game["away_score"])
            )
    margin, total, home, away = np.array(rows).T
    chances = football.score_distributions(margin, total)
    half_wins = chances.home_win_probability + chances.tie_probability / 2
    brier = brier_scores(half_wins, (np.sign(home - away) + 1) / 2).mean()
    slopes = slope(margin, home - away), slope(total, home + away)
    return len(rows), f"{brier:.3f}", *(f"{each:.2f}" for each in slopes)


if __name__ == "__main__":
    main()
