"""Checking drives, and team games, each of which is one offense's drives in one game."""

import polars as pl

from playfit.football.data.expressions import WEEK
from playfit.football.data.findings import FILE, Findings, column_option
from playfit.football.data.leagues import GENERAL, NFL, League
from playfit.football.data.name_checks import check_names
from playfit.football.data.surprise import check_copies, too_common
from playfit.football.data.teams import MOST_FRANCHISES, PAIR

_FEWEST_DRIVES = 5  # of a whole team game; real ones have 6 to 18
_FEWEST_VALUES = 30  # different ones; a column with fewer was rounded or made up
_COMMONEST_SHARE = 0.6  # Some files end every drive without a score at 0.
_LONGEST_RUN = 10  # drives; college's overtimes often repeat a shorter run


def check_drives(drives: pl.DataFrame, league: League, findings: Findings) -> None:
    """Tell of values that were filled down, pasted again, exchanged or mirrored."""
    values = drives.head(2_000).select("change", "^(start|end)_points$")
    varied = [each.name for each in values if each.n_unique() >= _FEWEST_VALUES]
    if "change" in varied:
        shares = dict.fromkeys(varied, _COMMONEST_SHARE)
        check_copies(drives, shares, _LONGEST_RUN, league, findings)
    report = findings.note if league == GENERAL else findings.refuse
    if "start_points" in varied and (is_seven := drives["start_points"] == 7).any():
        report(
            drives,
            is_seven & too_common(is_seven, 0.02, drives["season", "week"]),
            "many drives start at a touchdown's 7 points, as if start and end were swapped.",
        )
    if "start" in drives:
        is_short = drives["start"] < 50  # as one real drive in nine is
        report(
            drives,
            is_short & too_common(is_short, 0.25, drives[FILE, "season"]),
            "too many drives start in the opponent's half, so the yard lines look mirrored. "
            "Give the yards to the goal that the offense attacks.",
        )


def check_team_games(
    games: pl.DataFrame, league: League, may_hide_seasons: bool, findings: Findings
) -> None:
    """Refuse what cannot be a season's games. A column that was not read `may_hide_seasons`."""
    if league != GENERAL:
        check_names(games, league, findings)
    games = games.sort("drives", maintain_order=True)  # A stray drive is then named first.
    findings.refuse(
        games.drop_nulls("game_id"),
        pl.struct("week", *PAIR).hash().n_unique().over("season", "game_id") > 1,
        "the week or the teams are not those of the other drives of $game_id. Correct them.",
    )
    # Both teams have the ball in a game. A table of only some teams' offenses is not judged.
    is_one_sided = games.select("season", "week", *PAIR).hash_rows().is_unique()
    findings.note(
        games,
        is_one_sided & (is_one_sided.sum() < len(games) / 10),
        "$home_team has drives against $away_team in week $week, but $away_team has none against "
        "$home_team. Check for a wrong team or week, or for lost rows.",
    )
    games = games.filter(games["drives"] >= _FEWEST_DRIVES)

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
