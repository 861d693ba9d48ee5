"""Checking team games, each of which is one offense's drives in one game."""

import polars as pl

from playfit.football.data.expressions import WEEK
from playfit.football.data.findings import FILE, Findings, column_option
from playfit.football.data.leagues import GENERAL, NFL, League
from playfit.football.data.name_checks import check_names
from playfit.football.data.teams import MOST_FRANCHISES, PAIR, TEAMS

_FEWEST_DRIVES = 5  # of a whole team game; real ones have 6 to 18


def check_team_games(
    games: pl.DataFrame, league: League, may_hide_seasons: bool, findings: Findings
) -> None:
    """Refuse what cannot be a season's games. A column that was not read `may_hide_seasons`."""
    if league != GENERAL:
        check_names(games, league, findings)
    game = pl.struct("week", *PAIR).hash()
    findings.refuse(
        games.drop_nulls("game_id").sort("drives", maintain_order=True).with_columns(game=game),
        pl.col("game") != pl.last("game").over("season", "game_id"),
        "the week or the teams are not those of the other drives of $game_id. Correct them.",
    )
    games = games.filter(pl.col("drives") >= _FEWEST_DRIVES)

    # Constant or rounded changes may well come twice, and a table that is mostly copies was made
    # that way on purpose.
    is_repeat = ~pl.struct("season", *TEAMS, "fingerprint").hash().is_first_distinct()
    is_telling = pl.col("varied") & ((pl.col("total") * 2).round(6) % 1 != 0)
    findings.refuse(
        games,
        is_repeat & is_telling & (is_repeat.mean() <= 0.5),
        "$home_team's drives against $away_team in week $week repeat those of another week. "
        "Remove the copy.",
    )

    # One real drive in nine starts in the opponent's half.
    is_mirrored = pl.col("short_field") >= 0.8
    are_many = is_mirrored.sum() >= pl.max_horizontal(2, pl.len() / 4)
    findings.refuse(
        games,
        is_mirrored
        & (are_many.over(FILE, "season", "week") | are_many.over("season", "home_team")),
        "nearly all of $home_team's drives against $away_team start in the opponent's half, so "
        "the yard lines look mirrored. Give the yards to the goal that the offense attacks.",
    )

    # A team with several opponents in a week is the sign of seasons run together. But a simulation
    # whose drives pair teams at random has no games to check.
    opponents = pl.col("opponents")
    teams = pl.n_unique("home_team")
    plays_twice = (opponents > 1) & (WEEK > 0)
    is_random = 2 * opponents.mean() > teams + 2
    is_whole_nfl = (teams >= MOST_FRANCHISES) & (league == NFL)
    is_merged = (plays_twice.mean() > 0.25) & may_hide_seasons
    findings.refuse(
        games.with_columns(opponents=pl.n_unique("away_team").over("season", "week", "home_team")),
        plays_twice & ~is_random & (is_whole_nfl | is_merged),
        "$home_team plays $away_team and another team in week $week. If the table holds several "
        f"seasons, name their column, as in {column_option('season')}. If not, correct the row.",
    )
