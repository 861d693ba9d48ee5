"""Print the accuracy tables of docs/forecasts.md.

    python tools/grade_forecasts.py DATA/football

The folder holds the real files that docs/architecture.md lists.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import polars as pl

from playfit import football
from playfit.metrics import Interval

SPANS = (range(2012, 2022), range(2012, 2017), range(2017, 2022))
RIVALS = ("qb_elo", "nfelo", "closing line")


def line(*cells):
    print(f"| {' | '.join(map(str, cells))} |")


def gap(row):
    return f"{Interval(row['brier_gap'], row['brier_low'], row['brier_high']):+.4f}"


def print_span(trackings, seasons, peers):
    print(f"\n{seasons[0]}-{seasons[-1]}\n")
    line("forecast", "games", "Brier", "log loss", "margin MAE", "total MAE", "slope", "80% held")
    comparisons = {}
    for name, tracking in trackings.items():
        record = tracking.backtest(seasons, against=peers)
        grades, comparisons[name] = record.grades, record.comparison()
        scores = (f"{grades.brier:.4f}", f"{grades.log_loss:.4f}")
        errors = (f"{grades.margin_mae:.2f}", f"{grades.total_mae:.2f}")
        line(
            name,
            grades.games,
            *scores,
            *errors,
            f"{grades.calibration:.2f}",
            f"{grades.coverage:.1%}",
        )
        print(f"  {grades.verdict}")
    line("gap to", *RIVALS)
    for name, comparison in comparisons.items():
        gaps = {row["forecast"]: gap(row) for row in comparison.iter_rows(named=True)}
        line(name, *(gaps.get(each, "") for each in RIVALS))
    for row in comparisons["drives"].iter_rows(named=True):
        line(
            row["forecast"],
            row["games"],
            *(row[each] and round(row[each], 4) for each in ("brier", "log_loss", "margin_mae")),
            gap(row),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder

    schedule = football.read_schedule(folder / "games-1999-2021.csv")
    plays = sorted(folder.glob("plays-*-trimmed.parquet"))
    drives = football.read_drives([folder / "drives-2009-2018.csv", *plays])
    bare = ("season", "week", "game_type", "home_team", "away_team", "home_score", "away_score")
    trackings = {
        "scores alone": football.track(football.read_schedule(schedule.to_frame().select(bare))),
        "schedule": football.track(schedule),
        "drives": football.track(schedule, drives),
        "past lines": football.track(schedule, past_lines=True),
        "drives and past lines": football.track(schedule, drives, past_lines=True),
    }
    # Only the games that the other forecasters have, so that every figure is on the same ones.
    peers = pl.read_csv(folder / "peer-forecasts-2012-2021.csv")
    shared = pl.when(pl.col("game_id").is_in(peers["game_id"].to_list())).then("status")
    for name, tracking in trackings.items():
        trackings[name] = replace(tracking, games=tracking.games.with_columns(shared))
    for seasons in SPANS:
        print_span(trackings, seasons, peers)


if __name__ == "__main__":
    main()
