"""Print the forecaster's figures in docs/accuracy.md.

    python tools/grade_forecasts.py DATA [STUDY ...]

DATA holds the folders of real files that docs/architecture.md lists. Only `clean` and `prices` read
2022-2024, and nothing may be fitted to what they print.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from playfit import football
from playfit.football.forecasting.grading import CHANCE, OUTCOME, grade, with_grades
from playfit.football.forecasting.pricing import SPREADS, TOTALS, distributions
from playfit.football.game.market import Weights, given_market
from playfit.metrics import Interval, brier_scores, mean_interval, paired, rmse, slope

EARLIER = range(2017, 2022)
CLEAN = range(2022, 2025)
POWER = ["ACC", "Big 12", "Big Ten", "Pac-12", "SEC"]
ERROR = SPREADS.result - pl.col("home_margin")
GAP = (pl.col("home_margin") - pl.col("spread_line")).abs()
IS_FBS = [pl.col(f"{venue}_division") == "FBS" for venue in ("home", "away")]


def nfl_schedule(data, *, recent=False):
    files = [data / "football" / "games-1999-2021.csv"]
    files += [data / "recent-nfl" / "games-2022-2024.csv"] if recent else []
    return football.read_schedule(files)


def college_files(data, kind, *, recent):
    files = sorted((data / "college").glob(f"{kind}-*.csv"))
    return files + (
        sorted((data / "recent-college").glob(f"college-{kind}-*.csv")) if recent else []
    )


def college_schedule(data, *, recent=False):
    games, lines = (college_files(data, kind, recent=recent) for kind in ("games", "lines"))
    return football.read_schedule(games, lines=lines)


def summary(games):
    grades = grade(with_grades(games))
    return (
        f"{grades.games} games, Brier {grades.brier:.4f}, margin RMSE "
        f"{rmse(games.select(ERROR)):.2f}, MAE {grades.margin_mae:.2f}, total MAE "
        f"{grades.total_mae:.2f}, slope {grades.calibration.value:.2f}, "
        f"held {grades.coverage:.1%}, line gap {games.select(GAP).mean().item():.2f}, "
        f"won on spreads {grades.against_spread:.1%}, on totals {grades.against_total:.1%}"
    )


def graded(tracking, seasons):
    """The backtest's games, with the columns of `Tracking.games` as well."""
    games = tracking.backtest(seasons).to_frame()
    others = tracking.games.select("game_id", pl.exclude(games.columns))
    return games.join(others, "game_id", maintain_order="left")


def print_rivals(record):
    for row in record.comparison().iter_rows(named=True):
        gap = Interval(row["brier_gap"], row["brier_low"], row["brier_high"])
        errors = ", ".join(
            f"{name} {row[name]:.2f}" for name in ("margin_mae", "total_mae") if row[name]
        )
        name = f"{row['forecast']} ({row['games']} games)"
        print(f"  {name}: Brier {row['brier']:.4f}, gap {gap:+.4f}, {errors}")


def nfl(data):
    """2017-2021, beside published forecasts."""
    folder = data / "football"
    schedule = nfl_schedule(data)
    plays = sorted(folder.glob("plays-*-trimmed.parquet"))
    drives = football.read_drives([folder / "drives-2009-2018.csv", *plays])
    bare = ("season", "week", "game_type", "home_team", "away_team", "home_score", "away_score")
    trackings = {
        "scores alone": football.track(
            schedule.to_frame().select(*bare, "spread_line", "total_line")
        ),
        "schedule": football.track(schedule),
        "drives": football.track(schedule, drives),
        "past lines": football.track(schedule, past_lines=True),
    }
    for name, tracking in trackings.items():
        record = tracking.backtest(EARLIER, against=folder / "peer-forecasts-2012-2021.csv")
        print(f"{name}: {summary(record.to_frame())}")
        print_rivals(record)


def college(data):
    """2017-2021, which the settings saw."""
    schedule = college_schedule(data)
    home_power, away_power = (
        pl.col(f"{venue}_conference").is_in(POWER).cast(int) for venue in ("home", "away")
    )
    tier = home_power - away_power
    for past_lines in (False, True):
        games = graded(football.track(schedule, past_lines=past_lines), EARLIER)
        top = games.filter(IS_FBS)
        lower = games.filter(IS_FBS[0], ~IS_FBS[1]).select(ERROR.mean()).item()
        tiers = top.filter(tier != 0).select((tier * ERROR).mean()).item()
        print(f"past_lines={past_lines}: {summary(top)}")
        print(f"  bias: {lower:+.2f} against lower divisions, {tiers:+.2f} between tiers")


def clean(data):
    """2022-2024, which no setting of the forecaster saw, beside the line and college's Elo."""
    schedule = nfl_schedule(data, recent=True)
    plays = [*data.glob("football/plays-*-trimmed.parquet"), *data.glob("recent-nfl/plays-202?.*")]
    trackings = {
        "NFL": football.track(schedule),
        "NFL, drives": football.track(schedule, sorted(plays)),
        "NFL, past lines": football.track(schedule, past_lines=True),
    }
    for name, tracking in trackings.items():
        record = tracking.backtest(CLEAN)
        print(f"{name}: {summary(record.to_frame())}")
        print_rivals(record)

    schedule = college_schedule(data, recent=True)
    for past_lines in (False, True):
        games = graded(football.track(schedule, past_lines=past_lines), range(2015, 2025))
        games = games.filter(IS_FBS).join(college_elo(data), "game_id").drop_nulls("spread_line")
        earlier = games.filter(pl.col("season") < CLEAN.start)
        games = games.filter(pl.col("season") >= CLEAN.start)
        print(f"college, past_lines={past_lines}: {summary(games)}")
        # Elo becomes a margin by a fit to the earlier seasons, and both become chances as lines do.
        features = pl.col("elo_gap"), ~pl.col("neutral")
        fit = np.linalg.lstsq(earlier.select(features).to_numpy(), earlier.select(SPREADS.result))[
            0
        ]
        elo_margins = (games.select(features).to_numpy() @ fit).ravel()
        ours, outcome, result = games.select(CHANCE, OUTCOME, result=SPREADS.result).to_numpy().T
        elo = distributions(
            games.with_columns(home_margin=elo_margins, margin_sd=5.0, luck=1.0), schedule.league
        )
        line = given_lines(games, schedule.league, Weights())
        rivals = {"Elo": (elo, elo_margins), "line": (line, games["spread_line"].to_numpy())}
        for name, (scores, margins) in rivals.items():
            theirs = brier_scores(scores.home_win_probability, outcome)
            gap = paired(brier_scores(ours, outcome), theirs)
            error = np.abs(result - margins).mean()
            print(f"  {name}: Brier {theirs.mean():.4f}, gap {gap:+.4f}, margin MAE {error:.2f}")
        total_error = games.select((TOTALS.result - pl.col("total_line")).abs().mean()).item()
        print(f"  line's total MAE {total_error:.2f}")


def college_elo(data):
    files = college_files(data, "games", recent=True)
    gap = pl.col("home_pregame_elo").cast(float) - pl.col("away_pregame_elo").cast(float)
    games = pl.concat(
        pl.read_csv(path, infer_schema=False).select("game_id", elo_gap=gap) for path in files
    )
    return games.drop_nulls().unique("game_id")


def given_lines(games, league, weights):
    lines = games.select(SPREADS.line, TOTALS.line).to_numpy().T
    return given_market(distributions(games, league), *lines, weights=weights)


def prices(data):
    """2022-2024: stated chances and values, and moves from the opener."""
    pl.Config(tbl_cols=-1, tbl_width_chars=160, float_precision=4, tbl_hide_column_data_types=True)
    for schedule in (nfl_schedule(data, recent=True), college_schedule(data, recent=True)):
        tracking = football.track(schedule)
        print(schedule.league.name, tracking.backtest(CLEAN).prices(), sep="\n")
        games = graded(tracking, CLEAN).drop_nulls([SPREADS.line, TOTALS.line])
        print_best_bets(games)
        for past_lines in (False, True):
            openers = football.backtest(schedule, seasons=CLEAN, past_lines=past_lines).openers()
            if not openers.is_empty():
                print(f"past_lines={past_lines}", openers, sep="\n")


def print_best_bets(games):
    """The bets on the spread that our unblended forecast puts above +5%."""
    past_line = (SPREADS.result - pl.col(SPREADS.line)).sign()
    sides = zip((1, -1), SPREADS.profits(), SPREADS.values(), SPREADS.values("our_"), strict=True)
    bets = pl.concat(
        games.select(
            stated=stated,
            unblended=unblended,
            real=pl.when(sign * past_line > 0).then(profit).otherwise(sign * past_line),
        )
        for sign, profit, stated, unblended in sides
    )
    best = bets.filter(pl.col("unblended") > 0.05)
    print(
        f"  {len(best)} bets above +5% unblended ({best['unblended'].mean():+.1%}): stated "
        f"{best['stated'].mean():+.1%}, real {mean_interval(best['real']):+.1%}; "
        f"{(bets['stated'] > 0).sum()} of {len(bets)} have a stated value above 0"
    )


def weights(data):
    """What our disagreement with the line was worth through 2021, for `FORECAST_WEIGHTS`."""
    # The NFL's settings saw 1999-2016. College's saw all of these, which can only flatter them.
    for schedule, seasons in (
        (nfl_schedule(data), EARLIER),
        (college_schedule(data), range(2016, 2022)),
    ):
        games = graded(football.track(schedule), seasons).drop_nulls([SPREADS.line, TOTALS.line])
        market = given_lines(games, schedule.league, Weights())
        ours = given_lines(games, schedule.league, Weights(1, 1))
        for kind, mean in ((SPREADS, "mean_margin"), (TOTALS, "mean_total")):
            result = games.select(kind.result).to_series().to_numpy()
            weight = slope(
                getattr(ours, mean) - getattr(market, mean), result - getattr(market, mean)
            )
            print(f"{schedule.league.name} {kind.name}: {weight:+.2f}")


def market(data):
    """Before each season, four weeks' closing lines stand for posted ones, which know less."""
    schedule = nfl_schedule(data)
    lines = schedule.frame.select("game_id", "spread_line", "total_line", "week")
    gaps = {False: [], True: []}
    for season in EARLIER:
        before = schedule.through(season, 0)
        frame = before.frame.update(lines.filter(pl.col("week") <= 4), "game_id")
        for posted, found in gaps.items():
            tracking = football.track(replace(before, frame=frame), past_lines=True, market=posted)
            games = tracking.outlook().games.update(lines, "game_id")
            found.append(games.filter(pl.col("week").is_between(5, 8)).select(GAP))
    for posted, found in gaps.items():
        print(f"market={posted}: {pl.concat(found).mean().item():.2f} from the lines of weeks 5-8")


def main():
    studies = {each.__name__: each for each in (clean, prices, weights, nfl, college, market)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("studies", nargs="*", help=f"any of {', '.join(studies)}; by default all")
    arguments = parser.parse_args()
    for name in arguments.studies or studies:
        print(f"\n{name}: {studies[name].__doc__}")
        studies[name](arguments.data)


if __name__ == "__main__":
    main()
