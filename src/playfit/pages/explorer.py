"""The numbers behind the matchup explorer, which the site and the report share.

The page gets the league's table of scores and blends it as `ScoreDistributions` does, so its size
does not grow with the square of the number of teams. A game of the schedule brings its own means.

Replays come from one stock of simulated games, which the page weights to suit the matchup.
"""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass

import numpy as np
import polars as pl

from playfit.football.data.leagues import GENERAL
from playfit.football.data.teams import spellings
from playfit.football.game.bets import possible_means
from playfit.football.game.drive_log import NOTES, RESULTS, logged_games
from playfit.football.game.lines import BET_FORMS
from playfit.football.game.market import MOST_DISAGREEMENT
from playfit.football.game.matchup import EASED, GameRatings
from playfit.football.game.score_table import (
    FEWEST_POINTS,
    Rules,
    ScoreDistributions,
    final_margins,
    game_sd,
    score_table,
)
from playfit.football.game.seeds import generator
from playfit.pages.html import Json, pack

REPLAYS = 3_000  # about 0.8 MB
_DRIVE_TYPES = {
    "at_home": np.int8,
    "quarter": np.int8,
    "clock": np.int16,
    "start_yards_to_goal": np.int8,
    "end_yards_to_goal": np.int8,
    "result": np.int8,
    "points": np.int8,
    "note": np.int8,
}


@dataclass(frozen=True)
class RatedTeam:
    """A team's ratings in points a game, and its chance against an average team.

    Any team can be searched for, but only one that is `listed` is in the tables and on the map.
    """

    name: str
    conference: str | None
    listed: bool
    offense: float
    defense: float
    net: float
    beats_average: float


def rated_teams(played: GameRatings, listed: Collection[str]) -> list[RatedTeam]:
    """Every team: the listed ones, and then the others, each from the best down."""
    net = {name: played.offense[name] + played.defense[name] for name in played.offense}
    names = sorted(net, key=lambda name: (name not in listed, -round(net[name], 9), name))
    chances = played.distributions([net[name] for name in names], played.mean_total)
    return [
        RatedTeam(
            name,
            played.conferences.get(name),
            name in listed,
            played.offense[name],
            played.defense[name],
            net[name],
            chance,
        )
        for name, chance in zip(names, chances.home_win_probability.tolist(), strict=True)
    ]


def explorer_data(
    played: GameRatings,
    teams: Sequence[RatedTeam],
    *,
    seed: int,
    season: int | None = None,
    playoff: bool = False,
    games: Sequence[Json] = (),
) -> Json:
    """What matchups.js looks up. Each of `games` is from `scheduled_game`."""
    table = score_table(played.league)
    rules = Rules.of(played.league, season, playoff)
    home_favoured = table.mean_margins >= 0
    return {
        "teams": [asdict(team) for team in teams],
        "spellings": list(spellings([team.name for team in teams]).items()),
        "homeEdge": played.home_edge,
        "meanTotal": played.mean_total,
        "totalShare": played.total_share,
        "easingFrom": played.easing_from,
        "eased": EASED,
        "marginSd": played.margin_sd,
        "luck": played.luck,
        # JavaScript names a regular expression's groups without the P.
        "betForms": {market: form.replace("?P<", "?<") for market, form in BET_FORMS.items()},
        "weights": asdict(played.market_weights),
        "mostDisagreement": MOST_DISAGREEMENT * game_sd(played.league),
        "possibleMeans": possible_means(played.league),
        "hasOwnTable": played.league != GENERAL,
        "table": {
            "widestMargin": table.mean_margins[-1],
            "meanTotals": table.mean_totals.tolist(),
            "gameSds": table.game_sds.tolist(),
            "fewestPoints": FEWEST_POINTS,
            "mostPoints": table.most_points,
            "allowsTies": rules.overtime.allows_ties,
            "margins": pack(final_margins(rules)[home_favoured], np.float32),
            "totals": pack(rules.table.total[home_favoured], np.float32),
        },
        "games": list(games),
        "replays": _replays(played, rules, seed),
    }


def scheduled_game(game: Json, name: str, forecasts: ScoreDistributions, row: int) -> Json:
    """A row of a forecast, with its own means and lines, for a link to open by `game_id`."""
    return {
        "id": game["game_id"],
        "name": name,
        "home": game["home_team"],
        "away": game["away_team"],
        "neutral": bool(game["neutral"]),
        "margin": forecasts.mean_margin[row],
        "total": forecasts.mean_total[row],
        "marginSd": forecasts.margin_sd[row],
        "luck": forecasts.luck[row],
        "spreadLine": game["spread_line"],
        "totalLine": game["total_line"],
        "coverChance": game["market_cover_chance"],
        "overChance": game["market_over_chance"],
    }


def _replays(played: GameRatings, rules: Rules, seed: int) -> Json:
    """Games from all over the league's range of matchups, most of them close."""
    rng = generator(seed)
    reach = played.reach()
    table = score_table(played.league)
    widest = min(reach.margin, table.mean_margins[-1]) + 2 * played.margin_sd
    margin = rng.triangular(0, 0, max(widest, 1), REPLAYS)
    total = rng.uniform(reach.low_total, reach.high_total, REPLAYS)
    drives = logged_games(margin, total, rules, rng)
    drives = drives.with_columns(pl.col("result", "note").to_physical().cast(pl.Int8).fill_null(-1))
    finals = drives.group_by("game", maintain_order=True).agg(
        pl.last("home_points", "away_points"), pl.len()
    )
    return {
        "margins": pack(finals["home_points"] - finals["away_points"], np.int16),
        "totals": pack(finals["home_points"] + finals["away_points"], np.int16),
        "firstDrives": pack(np.pad(finals["len"].cum_sum().to_numpy(), (1, 0)), np.int32),
        "drives": {name: pack(drives[name], kind) for name, kind in _DRIVE_TYPES.items()},
        "results": RESULTS.categories.to_list(),
        "notes": NOTES.categories.to_list(),
    }
