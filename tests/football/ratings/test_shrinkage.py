import numpy as np
import polars as pl
import pytest

from playfit import football


def fitted(frame, penalty=0):
    return football.fit(football.read_drives(frame), penalty)


@pytest.mark.parametrize("spread", [0.25, 0.8])
@pytest.mark.parametrize(("weeks", "penalties"), [(2, [0]), (6, [0, 0.01]), (16, [0])])
def test_shrunk_ratings_do_not_overstate_the_true_ones(random_drives, spread, weeks, penalties):
    seeds = range(96 // weeks)
    leagues = [
        random_drives(seed, teams=32, weeks=weeks, drives=11, spread=spread) for seed in seeds
    ]
    seasons = [frame.with_columns(season=2000 + seed) for seed, frame in enumerate(leagues)]
    drives = football.read_drives(pl.concat(seasons))
    true = [np.random.default_rng(seed).normal(0, spread, (2, 32)).sum(axis=0) for seed in seeds]
    for penalty in penalties:
        shrunk = []
        for season in drives.seasons:
            table = football.fit(drives.season(season), penalty).shrunk().to_frame().sort("team")
            shrunk += list(table["net"] - table["net"].mean())
        assert np.polyfit(shrunk, np.ravel(true), 1)[0] == pytest.approx(1, abs=0.3)


def test_opponents_seen_once_do_not_shrink_the_regular_teams(random_drives):
    league, random = random_drives(teams=40, weeks=12, drives=11), np.random.default_rng(0)
    pairs = [(f"T{at:03}", f"visitor {at}")[::way] for at in range(40) for way in (1, -1)] * 11
    rows = [(*pair, 13, 0.0, random.normal(0.2, 2.5)) for pair in pairs]
    alone = fitted(league).trust
    visited = fitted(pl.concat([league, pl.DataFrame(rows, league.columns, orient="row")])).trust
    assert visited.offense == pytest.approx(alone.offense, abs=0.1)


def test_trust_grows_with_the_evidence(random_drives):
    few, many = (fitted(random_drives(teams=16, weeks=weeks)).trust.offense for weeks in (2, 30))
    assert few < 0.5 < 0.7 < many
    assert fitted(random_drives(noise=0)).trust.defense == pytest.approx(1, abs=1e-3)
