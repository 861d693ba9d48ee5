"""Time sportsdataverse's season simulation. It needs polars 1, so it has its own environment."""

import sys
import time

import polars as pl
from sportsdataverse.nfl import nfl_simulations

path, season, week, runs = sys.argv[1], *map(int, sys.argv[2:])
games = pl.read_csv(path, infer_schema_length=None).filter(season=season, game_type="REG")
games = games.with_columns(result=pl.when(pl.col("week") <= week).then("result"))
started = time.perf_counter()
nfl_simulations(games, simulations=runs, sim_include="POST", seed=0)
print(time.perf_counter() - started)
