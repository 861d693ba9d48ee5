import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import settings

from playfit import football
from playfit.cli.main import main
from playfit.football.data.teams import NFL_DIVISIONS

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """A newcomer may go without the real data or Chromium; `.ci/run` may not."""
    report = yield
    if report.skipped and os.environ.get("PLAYFIT_NO_SKIPS") and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", report.longrepr[-1]
    return report


@pytest.fixture(scope="session")
def data():
    """The folder of real data, which is not part of the repository."""
    if not os.environ.get("PLAYFIT_DATA"):
        pytest.skip("needs real data: set PLAYFIT_DATA to its folder")
    return Path(os.environ["PLAYFIT_DATA"]).resolve()


@pytest.fixture(scope="session")
def random_drives():
    """Simulated drives with random pairings. `whole` rounds the changes, which makes many ties."""

    def random_drives(seed=0, *, teams=8, weeks=10, drives=6, spread=0.5, noise=2.5, whole=False):
        random = np.random.default_rng(seed)
        offense, defense = random.normal(0, spread, (2, teams))
        names = pl.Series([f"T{team:03}" for team in range(teams)])
        columns = []
        for week in range(1, weeks + 1):
            games = random.permutation(teams)[: teams // 2 * 2].reshape(-1, 2)
            attacking = np.tile(games, drives).ravel()
            defending = np.tile(games[:, ::-1], drives).ravel()
            change = 0.2 + offense[attacking] - defense[defending]
            change += random.normal(0, noise, len(change))
            columns.append((attacking, defending, np.full(len(change), week), change))
        attacking, defending, week, change = map(np.concatenate, zip(*columns, strict=True))
        frame = pl.DataFrame({"offense": names[attacking], "defense": names[defending]})
        end = 1 + (change.round() if whole else change)
        return frame.with_columns(week=week.astype(np.int64), start=1.0, end=end)

    return random_drives


@pytest.fixture(scope="session")
def real_schedule(data):
    return football.read_schedule(data / "football/games-1999-2021.csv")


@pytest.fixture(scope="session")
def nfl_games():
    """A simulated season shaped like the NFL's: 16 games a team, blank after week `through`."""

    divisions = list(NFL_DIVISIONS.values())

    def weeks():
        for shift in (1, 2, 3, 1, 2, 3):  # twice against each team of the division
            yield [((d, t), (d, t ^ shift)) for d in range(8) for t in range(4)]
        for other in (1, 4):  # a division of each conference
            for shift in range(4):
                yield [((d, t), (d ^ other, t ^ shift)) for d in range(8) for t in range(4)]
        for other in (2, 3):
            yield [((d, t), (d ^ other, t)) for d in range(8) for t in range(4)]

    def nfl_games(seed=0, *, through=16, season=2020, ties=0.02):
        random, rows = np.random.default_rng(seed), []
        for week, pairs in enumerate(weeks(), start=1):
            for pair in [pair for pair in pairs if pair[0] < pair[1]]:
                home, away = (divisions[d][t] for d, t in pair[:: (-1) ** week])
                margin = 0 if random.random() < ties else int(random.choice([-7, 7]))
                scores = (20 + margin, 20) if week <= through else (None, None)
                rows.append((season, week, "REG", home, away, *scores))
        names = ["season", "week", "game_type", "home_team", "away_team"]
        frame = pl.DataFrame(rows, [*names, "home_score", "away_score"], orient="row")
        return frame.cast({"home_score": pl.Int64, "away_score": pl.Int64})

    return nfl_games


@dataclass
class Result:
    status: int
    out: str
    err: str


@pytest.fixture
def run(capsys):
    """Run the command line in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Result(stop.value.code, *capsys.readouterr())

    return run
