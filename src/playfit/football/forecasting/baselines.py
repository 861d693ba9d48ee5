"""Two other forecasts of the same games: the closing line, and the lasso ratings."""

import numpy as np
import polars as pl

from playfit.arrays import Floats, Ints
from playfit.football.data.leagues import League
from playfit.football.forecasting.inputs import Inputs
from playfit.football.forecasting.pricing import distributions, market_alone, profit_at
from playfit.football.game.market import no_vig_share
from playfit.football.game.score_table import ScoreDistributions
from playfit.football.ratings.fitting import shrunk_nets
from playfit.football.ratings.moments import SEASON_LENGTH, NumberedDrives

WINDOW = 6
PENALTY = 0.011
"""The best that `train` finds on the NFL's 2016 drives."""

_TIME = pl.col("season") * SEASON_LENGTH + pl.col("week")


def closing_line(games: pl.DataFrame, league: League) -> pl.DataFrame:
    """The market's forecasts. Chances come from the moneylines, or else from the spread."""
    from_moneylines = no_vig_share(profit_at("home_moneyline"), profit_at("away_moneyline"))
    games = games.drop_nulls("spread_line").with_columns(chance=from_moneylines)
    unquoted = games.filter(pl.col("chance").is_null())
    from_spread = unquoted.select("game", chance=_win_chance(market_alone(unquoted, league)))
    forecasts = games.select("game", "chance", home_margin="spread_line", total="total_line")
    return forecasts.update(from_spread, "game")


def six_week_ratings(games: pl.DataFrame, inputs: Inputs) -> pl.DataFrame:
    """What `fit` on the last six weeks and then `game` would say, wherever there are six weeks."""
    league = inputs.fixtures.league
    team_games = inputs.fixtures.team_games
    time = team_games.select(_TIME).to_series().to_numpy()
    drive_rows = inputs.drives["row"].to_numpy()
    times_with_drives = time[np.unique(drive_rows)]  # one for each offense in each game, in order
    # A game's home team has row 2 x game of `team_games`.
    weeks_before = time[2 * games["game"], None] - 1 - np.arange(WINDOW)
    games = games.filter(np.isin(weeks_before, times_with_drives).sum(axis=1) == WINDOW)
    home_rows = 2 * games["game"]
    times, window = np.unique(time[home_rows], return_inverse=True)

    # A schedule may have many more teams than are needed here, and each would slow the fits.
    pairs = team_games["number", "opponent"].to_numpy().T
    teams = np.unique(pairs[:, np.union1d(drive_rows, home_rows)])
    team, opponent = np.searchsorted(teams, pairs)
    changes = inputs.drives["change"].to_numpy()
    drives = NumberedDrives(
        len(teams), time[drive_rows], team[drive_rows], opponent[drive_rows], changes
    )
    nets = shrunk_nets(drives, times, WINDOW, PENALTY)

    def count_in_windows(sorted_times: Ints) -> Ints:
        starts, stops = np.searchsorted(sorted_times, [times - WINDOW, times])
        return np.asarray(stops - starts)

    drives_per_game = count_in_windows(np.sort(drives.time)) / count_in_windows(times_with_drives)
    lead = nets[window, team[home_rows]] - nets[window, opponent[home_rows]]
    margins = lead * drives_per_game[window] + league.home_edge * ~games["neutral"].to_numpy()
    games = games.with_columns(home_margin=margins, margin_sd=0.0)
    return games.select("game", "home_margin", chance=_win_chance(distributions(games, league)))


def _win_chance(scores: ScoreDistributions) -> Floats:
    return scores.home_win_probability + scores.tie_probability / 2
