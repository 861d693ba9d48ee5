from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest

from playfit import football


@pytest.fixture(scope="session")
def simulated():
    """Simulated games with quarterbacks and lines. `truth` is each one's real mean margin."""

    @cache
    def simulated(seed=0, *, teams=12, seasons=3, weeks=10, spread=5.5, luck=13.0, level=23):
        random, rows = np.random.default_rng(seed), []
        strength = random.normal(0, spread, teams)
        for season, week in np.ndindex(seasons, weeks):
            if week == 0:
                strength = 0.8 * strength + random.normal(0, 0.6 * spread, teams)
            for home, away in random.permutation(teams).reshape(-1, 2):
                hurt = random.random(2) < 0.1
                truth = strength[home] - strength[away] + (2 - 4 * hurt @ [1, -1]) * luck / 13
                scores = random.normal([level + truth / 2, level - truth / 2], luck / 2**0.5)
                row = {"season": 2001 + season, "week": week + 1, "game_type": "REG"}
                for side, team, out, score in zip(
                    ("home", "away"), (home, away), hurt, scores, strict=True
                ):
                    row[f"{side}_team"] = f"T{team}"
                    row[f"{side}_score"] = max(0, round(score))
                    row[f"{side}_qb_name"] = f"{'Spare' if out else 'First'} Passer{team}"
                line = round(2 * random.normal(truth, 1)) / 2
                rows.append(row | {"spread_line": line, "total_line": 2.0 * level, "truth": truth})
        return pl.DataFrame(rows)

    return simulated


@pytest.fixture(scope="session")
def drives_of():
    """Simulated drives that agree with the games' scores."""

    def drives_of(games, seed=0):
        sides = pl.concat(
            games.select(
                "season",
                "week",
                offense=f"{own}_team",
                defense=f"{other}_team",
                change=f"{own}_score",
            )
            for own, other in (("home", "away"), ("away", "home"))
        )
        drives = pl.concat([sides] * 8)
        noise = np.random.default_rng(seed).normal(0, 2, len(drives))
        return drives.with_columns((pl.col("change") - 23) / 11 + noise)

    return drives_of


@pytest.fixture(scope="session")
def blanked():
    def blanked(games, condition):
        scores = pl.when(~condition).then(pl.col("home_score", "away_score")).name.keep()
        return games.with_columns(scores)

    return blanked


@pytest.fixture(scope="session")
def nfl_schedule(real_schedule):
    return real_schedule


@pytest.fixture(scope="session")
def recent(nfl_schedule):
    """The NFL's last three seasons."""
    return replace(nfl_schedule, frame=nfl_schedule.frame.filter(pl.col("season") >= 2019))


@pytest.fixture(scope="session")
def college(data):
    return football.read_schedule(data / "college")


@pytest.fixture(scope="session")
def nfl_drives(data):
    folder = data / "football"
    plays = sorted(folder.glob("plays-*-trimmed.parquet"))
    return football.read_drives([folder / "drives-2009-2018.csv", *plays])
