"""Counting a game once, however often the tables list it."""

import polars as pl

from playfit.football.data.expressions import (
    GAME_ID,
    HOME,
    MARGIN,
    NEUTRAL,
    PLAYED,
    PLAYOFF,
    POINTS,
    SPREAD,
    WEEK,
    blanked,
)
from playfit.football.data.findings import FILE, Findings
from playfit.football.data.leagues import COLLEGE, GENERAL, League, since
from playfit.football.data.teams import PAIR, SCORES, TEAMS
from playfit.io.tables import ROW


def each_game_once(games: pl.DataFrame, league: League, findings: Findings) -> pl.DataFrame:
    """Merge the copies of a game, and refuse those that disagree. A result outdates a blank.

    Two rows of one season and one pair of teams are copies if they share a week or an id. But
    early NFL teams met twice in a week, and a league that we do not know may too. There the rows
    must also share their host and their kickoff, or else their score and one of those.
    """
    count = len(games)
    games = games.with_columns(pair=pl.struct("season", *PAIR).hash())
    may_meet_twice = ~since(league.modern_since) | (league == GENERAL)
    keys = [WEEK.hash()]
    if games.select(may_meet_twice.any()).item():
        host, day, kickoff = (
            pl.when(may_meet_twice, detail.is_not_null().all().over("pair", "week")).then(detail)
            for detail in map(pl.col, ("home_team", "gameday", "gametime"))
        )
        score = pl.when(PLAYED).then(pl.sum_horizontal(pl.col(SCORES).hash() // 2))
        keys = [
            pl.struct("week", host, day, kickoff).hash(),
            pl.struct("week", host).hash() + score,
            pl.struct("week", day).hash() + score,
        ]
    keys.append(pl.when(GAME_ID.is_not_null()).then(GAME_ID.hash()))
    for key in keys:
        copy = pl.col("pair") + key
        is_copy = games.select(copy.is_duplicated() & copy.is_not_null()).to_series()
        if is_copy.any():
            copies = games.with_columns(copy=copy).filter(is_copy)
            games = games.remove(is_copy).vstack(_merged(copies, league, findings)[games.columns])
    findings.tidied(count - len(games), "repeated game", "left out")

    # A feed may list a postponed game's new date as a new game.
    if league != GENERAL and games["marked_postponed"].any():
        is_listed_later = WEEK.max().over("season", "playoff", *TEAMS) > WEEK
        games = games.remove("marked_postponed", is_listed_later)
    findings.refuse(
        games,
        pl.struct("season", GAME_ID).hash().is_duplicated() & GAME_ID.is_not_null(),
        "another game has the id $game_id. Give each its own, or remove the column.",
    )
    return games


def _merged(copies: pl.DataFrame, league: League, findings: Findings) -> pl.DataFrame:
    """One row for each value of `copy`, with the first of each detail that its rows give."""
    copies = copies.sort(~PLAYED, FILE, ROW)
    is_current = PLAYED.first() == PLAYED

    def differs(fact: pl.Expr) -> pl.Expr:
        return (fact.filter(is_current).drop_nulls().n_unique() > 1).over("copy")

    sign = pl.when(PAIR[0] == HOME).then(1).otherwise(-1)
    margin = sign * MARGIN
    scores_differ = differs(margin) | differs(POINTS)
    # CollegeFootballData's second listing of a played game differs in all but the score.
    is_compared = differs(pl.col(FILE)) | ~PLAYED | (league != COLLEGE)
    disputes = {
        "the score": scores_differ,
        "the week": is_compared & (differs(WEEK) | differs(PLAYOFF)),
        "who is at home": is_compared & differs(sign * ~NEUTRAL),
        "the line": is_compared & (differs(sign * SPREAD) | differs(pl.col("total_line"))),
    }
    undisputed = copies.remove("minor")
    for fact, is_disputed in disputes.items():
        undisputed = findings.refuse(
            undisputed,
            is_disputed,
            f"$away_team at $home_team is listed twice, and the rows disagree about {fact}. Keep "
            "only the right one. If they are two games of one day, give each its time.",
        )
    # A minor game with two scores is not worth stopping for, so it goes without one.
    copies = blanked(copies, scores_differ & pl.col("minor"), *SCORES)
    has_same_host = pl.first("home_team").over("copy") == HOME
    return copies.filter(has_same_host).group_by("copy").agg(pl.all().drop_nulls().first())
