"""Other forecasts of the same games: the closing line and the sparse ratings."""

import numpy as np
import polars as pl

from playfit.arrays import Floats
from playfit.football.forecasting.fixtures import Fixtures
from playfit.football.forecasting.matching import Matched
from playfit.football.forecasting.pricing import win_chance
from playfit.football.game.matchup import HOME_EDGE
from playfit.football.ratings.moments import Moments, Season, blocks
from playfit.football.ratings.path import follow_path
from playfit.football.ratings.trust import measure_trust

WINDOW = 6
PENALTY = 0.011
"""The best that `train` finds on the NFL's 2016 drives."""

_LINE_SD = 2.3  # with the simulator's luck, the 12.9 points by which games miss the line


def closing_line(games: pl.DataFrame) -> pl.DataFrame:
    """The market's forecasts. Chances come from the moneylines, or else from the spread."""
    games = games.drop_nulls("spread_line")

    def implied(side: str) -> pl.Expr:
        odds = pl.col(f"{side}_moneyline")
        return (
            pl.when(odds <= -100)
            .then(odds / (odds - 100))
            .when(odds >= 100)
            .then(100 / (odds + 100))
        )

    from_spread = win_chance(games, games["spread_line"].to_numpy(), _LINE_SD)
    return games.select(
        "game",
        chance=(implied("home") / (implied("home") + implied("away"))).fill_null(
            pl.lit(from_spread)
        ),
        margin="spread_line",
    )


def sparse_ratings(games: pl.DataFrame, fixtures: Fixtures, drives: Matched) -> pl.DataFrame:
    """What `fit` on the last six weeks and then `game` would say, wherever there are six weeks."""
    sides = fixtures.sides.select("season", "week", "team", "opponent")
    plays = sides[drives.frame["side"]].with_columns(drives.frame["side", "change"])
    games = games.with_columns(fixtures.games.select("home", "away")[games["game"]])
    margins = np.full(len(games), np.nan)
    for year in games["season"].unique():
        if not (own := plays.filter(season=year)).is_empty():
            rows = (games["season"] == year).to_numpy()
            margins[rows] = _season_margins(games.filter(rows), own, fixtures.roster(year))
    rated = ~np.isnan(margins)
    games, margins = games.filter(rated), margins[rated]
    return games.select("game", chance=win_chance(games, margins, 0.0), margin=margins)


def _season_margins(games: pl.DataFrame, drives: pl.DataFrame, roster: dict[str, int]) -> Floats:
    numbers = np.sort(list(roster.values()))
    offense, defense, home, away = (
        np.searchsorted(numbers, column.to_numpy())
        for column in (drives["team"], drives["opponent"], games["home"], games["away"])
    )
    season = Season(
        tuple(roster), drives["week"].to_numpy(), offense, defense, drives["change"].to_numpy()
    )
    known, game_weeks = set(season.week.tolist()), games["week"].to_numpy()
    weeks = [
        week for week in np.unique(game_weeks).tolist() if known >= set(range(week - WINDOW, week))
    ]
    margins = np.full(len(games), np.nan)
    for batch in season.batches(weeks):
        moments = season.moments([range(week - WINDOW, week) for week in batch])[0]
        fits = follow_path(moments, down_to=PENALTY).solve(np.array([PENALTY])).parameters[:, 0]
        for at, week in enumerate(batch):
            net, rows = _shrunk_net(moments, at, fits[at]), game_weeks == week
            margins[rows] = net[home[rows]] - net[away[rows]]
    drives_per_game = len(drives) / drives["side"].n_unique()
    return np.asarray(drives_per_game * margins + HOME_EDGE * ~games["neutral"].to_numpy())


def _shrunk_net(moments: Moments, window: int, parameters: Floats) -> Floats:
    one = Moments(*(part[window : window + 1] for part in vars(moments).values()))
    trust = measure_trust(one, parameters)
    _, defenses, offenses = blocks(len(parameters))
    return trust.offense * parameters[offenses] + trust.defense * parameters[defenses]
