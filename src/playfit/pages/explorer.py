"""The numbers behind the matchup explorer, which the site and the report share.

The page gets the league's table of scores and blends it as `ScoreDistributions` does, so its size
does not grow with the square of the number of teams. A game of the schedule brings its own means.

Replays come from one stock of simulated games, which the page weights to suit the matchup.
"""

from collections.abc import Collection, Iterable
from dataclasses import asdict

import numpy as np
import polars as pl

from playfit.football.data.leagues import GENERAL
from playfit.football.data.teams import spellings
from playfit.football.game.bets import possible_means
from playfit.football.game.distribution import Quantity
from playfit.football.game.drive_log import NOTES, RESULTS, logged_games
from playfit.football.game.lines import BET_FORMS
from playfit.football.game.market import MOST_DISAGREEMENT
from playfit.football.game.matchup import EASED, GameRatings
from playfit.football.game.score_table import (
    FEWEST_POINTS,
    Rules,
    chances_on_grid,
    game_sd,
    score_table,
)
from playfit.football.game.seeds import generator
from playfit.pages.html import Json, pack

REPLAYS = 3_000  # about 0.8 MB
_GAME_FIELDS = {
    "id": "game_id",
    "name": "week_name",
    "home": "home_team",
    "away": "away_team",
    "neutral": "neutral",
    "margin": "home_margin",
    "total": "mean_total",
    "marginSd": "margin_sd",
    "luck": "luck",
    "spreadLine": "spread_line",
    "totalLine": "total_line",
    "coverChance": "market_cover_chance",
    "overChance": "market_over_chance",
}
"""What the page calls each column of a scheduled game."""


def rated_teams(played: GameRatings, listed: Collection[str]) -> list[Json]:
    """Each team's ratings in points a game, and its chance against an average team.

    Any team can be searched for, but only one that is `listed` is in the tables and on the map.
    Those come first, from the best down.
    """
    teams = pl.DataFrame(
        [
            {
                "name": name,
                "conference": played.conferences.get(name),
                "listed": name in listed,
                "offense": offense,
                "defense": played.defense[name],
                "net": offense + played.defense[name],
            }
            for name, offense in played.offense.items()
        ],
        infer_schema_length=None,
    )
    chances = played.distributions(teams["net"], played.mean_total).home_win_probability
    teams = teams.with_columns(beats_average=chances)
    return teams.sort(~pl.col("listed"), -pl.col("net").round(9), "name").to_dicts()


def explorer_data(
    played: GameRatings,
    teams: list[Json],
    *,
    seed: int,
    season: int | None = None,
    playoff: bool = False,
    games: Iterable[Json] = (),
) -> Json:
    """What matchups.js looks up. A link can open any of the scheduled `games`."""
    table = score_table(played.league)
    rules = Rules.of(played.league, season, playoff)
    home_favoured = table.mean_margins >= 0
    return {
        "teams": teams,
        "spellings": list(spellings([team["name"] for team in teams]).items()),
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
            "margins": pack(chances_on_grid(rules, Quantity.MARGIN)[home_favoured], np.float32),
            "totals": pack(chances_on_grid(rules, Quantity.TOTAL)[home_favoured], np.float32),
        },
        "games": [{name: game[column] for name, column in _GAME_FIELDS.items()} for game in games],
        "replays": _replays(played, teams, rules, seed),
    }


def _replays(played: GameRatings, teams: list[Json], rules: Rules, seed: int) -> Json:
    """Games from all over the league's range of matchups, most of them close."""
    rng = generator(seed)
    gap = np.ptp([team["net"] for team in teams]) + abs(played.home_edge)
    widest = min(gap, rules.table.mean_margins[-1]) + 2 * played.margin_sd
    margin = rng.triangular(0, 0, max(widest, 1), REPLAYS)
    scoring = sorted(team["offense"] - team["defense"] for team in teams)
    edges = rng.uniform(sum(scoring[:2]), sum(scoring[-2:]), REPLAYS)
    total = played.mean_total + played.total_share * edges
    drives = logged_games(margin, total, rules, rng)
    finals = drives.group_by("game", maintain_order=True).agg(
        pl.last("home_points", "away_points"), pl.len()
    )
    # A result or a note is sent as its place in the list of them.
    told = drives.select(pl.all().to_physical().cast(pl.Int16).fill_null(-1))
    told = told.drop("game", "seconds", "home_points", "away_points")
    return {
        "margins": pack(finals["home_points"] - finals["away_points"], np.int16),
        "totals": pack(finals["home_points"] + finals["away_points"], np.int16),
        "firstDrives": pack([0, *finals["len"].cum_sum()], np.int32),
        "drives": {
            each.name: pack(each, np.int16 if each.name == "clock" else np.int8) for each in told
        },
        "results": RESULTS.categories.to_list(),
        "notes": NOTES.categories.to_list(),
    }
