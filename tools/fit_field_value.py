"""Fit the value of field position, and write src/playfit/football/data/field_value.json.

    python tools/fit_field_value.py drives-2009-2018.csv

The drives are NFL GameCenter's, by way of nflgame.
"""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

import polars as pl
from scipy.optimize import least_squares

from playfit.football.data import field_position
from playfit.football.data.field_position import POINTS, FieldValue
from playfit.football.data.findings import Findings
from playfit.io.tables import open_table

YARDS = pl.col("start_yards_to_goal")
SECONDS = pl.col("seconds")


def with_next_score(drives):
    """The next score of the half, from the side of each drive's offense."""
    result = pl.col("result")
    offense = pl.col("offense")
    returned = result.is_in(["interception", "fumble"]) & (
        offense.shift(-1).over("half") == offense
    )
    points = pl.coalesce(result.replace_strict(POINTS, default=None), pl.when(returned).then(-7.0))
    side = pl.when(offense < pl.col("defense")).then(1).otherwise(-1)
    next_score = (points * side).backward_fill().over("half").fill_null(0) * side
    return drives.with_columns(next_score=next_score).drop_nulls("start_yards_to_goal")


def handover_yards(drives):
    handed = drives.with_columns(
        yards=pl.when(pl.col("defense").shift(-1) == pl.col("offense")).then(YARDS.shift(-1)),
    ).filter(pl.col("half").shift(-1) == pl.col("half"))
    results = ("punt", "missed_field_goal", "downs", "interception", "fumble")
    groups = {name: [name] for name in results} | {"turnover": ["interception", "fumble"]}
    return {
        name: round(handed.filter(pl.col("result").is_in(members))["yards"].mean(), 1)
        for name, members in groups.items()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("drives", type=Path)
    parser.add_argument("--through", type=int, default=2016, help="the last season to fit on")
    parser.add_argument(
        "--out", type=Path, default=Path(field_position.__file__).with_name("field_value.json")
    )
    arguments = parser.parse_args()

    findings = Findings([open_table(arguments.drives, field_position.COLUMNS)])
    drives = field_position.read_in_order(findings.tables[0], None, findings)
    findings.stop()
    drives = drives.filter(pl.col("season") <= arguments.through)
    # A team that leads late stops trying to score, so only first halves show the ball's worth.
    scored = with_next_score(drives).filter(pl.col("quarter") <= 2)

    def errors(figures):
        value = FieldValue(list(figures[:-1]), figures[-1], {}, "")
        return scored.select(value.at(YARDS, SECONDS) - pl.col("next_score")).to_series().to_numpy()

    *curve, seconds_per_yard = least_squares(errors, [6, -6, 0, 0, 1]).x.round(3).tolist()
    seasons = f"{drives['season'].min()}-{drives['season'].max()}"
    fitted = FieldValue(curve, seconds_per_yard, handover_yards(drives), seasons)
    arguments.out.write_text(json.dumps(asdict(fitted), indent=2) + "\n", "utf-8")
    print(fitted)


if __name__ == "__main__":
    main()
