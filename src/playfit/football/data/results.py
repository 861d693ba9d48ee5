"""Which scores are results: those that a game could end with, and that the table bears out."""

import polars as pl

from playfit.football.data.expressions import MARGIN, PLAYED, POINTS, SEASON, WEEK
from playfit.football.data.findings import Findings, column_option, word_option
from playfit.football.data.layouts import detail
from playfit.football.data.leagues import COLLEGE, GENERAL, NFL, League, since
from playfit.football.data.surprise import MODERN, far_outside, too_common
from playfit.football.data.teams import SCORES, home_or_away
from playfit.io import cells
from playfit.io.tables import Table

MAX_POINTS = 500

_FIRST_WITHOUT_NIL_NIL = {NFL: 1944, COLLEGE: 1996}  # after the last 0-0; the first with overtime
_FORFEIT_POINTS = 2  # A forfeit is recorded as 1-0 or 2-0.
_TIED_SHARE = 0.03  # of the NFL's games, at most

_MARGINS = (MARGIN, -MARGIN, MARGIN.abs())

WINNER = detail("winner", "text")
RESTATEMENTS = {
    detail("result", "text"): _MARGINS,
    detail("margin", "text", "point_diff", "point_differential", "score_diff", "mov"): _MARGINS,
    detail("total", "text", "total_points", "total_score"): (POINTS,),
    detail("home_win", "text", "home_won", "result1"): ((MARGIN.sign() + 1) / 2,),
    WINNER: (MARGIN.sign().replace(0, None),),
}
"""Columns that follow from the scores, each with the ways in which it may be worked out."""


def check_restatements(rows: pl.DataFrame, table: Table, findings: Findings) -> None:
    """Refuse the rows of one table whose scores go against a column that follows from them.

    A header such as `total` may mean something else. So a column is compared only if it agrees
    with a quarter of the scores, either row by row or when both are sorted.
    """
    for column, readings in RESTATEMENTS.items():
        name = column.name
        if not rows[name].count():
            continue
        stated = home_or_away(rows, name) if column is WINNER else cells.parse(rows[name], "number")
        compared = rows.with_columns(stated=stated).filter(
            stated.is_not_null(), POINTS > _FORFEIT_POINTS
        )
        stated = compared["stated"]
        ways = [compared.select(reading.round(3)).to_series() for reading in readings]
        worked_out = max(ways, key=lambda values: (values == stated).sum())
        differs = stated != worked_out
        if not differs.any():
            continue
        agreeing = max((~differs).sum(), (stated.sort() == worked_out.sort()).sum())
        if agreeing >= max(3, len(stated) / 4):
            findings.refuse(
                compared,
                differs,
                "$home_team $home_score, $away_team $away_score goes against the "
                f"{table.header_of(column)!r} of ${name}. Correct the row, or if that column is "
                f"wrong, give {column_option(name, 'none')}.",
            )
            return


def with_sound_scores(games: pl.DataFrame, league: League, findings: Findings) -> pl.DataFrame:
    """Refuse the scores that cannot be, and blank those that are no result.

    `one_score` marks the rows that had half of a result.
    """
    vouched_for = [float(word) for word in findings.words if word.isdecimal()]
    # Football gives 1 only in a forfeit and 4 almost never, but made-up scores have both.
    is_football = pl.any_horizontal(pl.col(SCORES) == 4).mean() < 1 / 500
    for name in SCORES:
        score = games[name]
        is_odd = pl.lit(far_outside(score, 0, league.most_points))
        is_impossible = ~score.is_between(0, MAX_POINTS)
        if league != GENERAL:
            is_odd |= is_football & (POINTS > 1) & (score == 1)
            is_impossible |= score % 1 != 0
        games = findings.refuse(
            games,
            (MODERN & is_odd & ~score.is_in(vouched_for)) | is_impossible,
            f"{name} is ${name}, which is not believable in {league.title}. Correct it, or vouch "
            f"for it with {word_option('SCORE', 'SCORE')}.",
        )
    if all((games[name] % 1 == 0).all() for name in SCORES):
        games = games.with_columns(pl.col(SCORES).cast(pl.Int64))

    if league == GENERAL:  # 0-0 is a result, except where a feed would write it for a game to come.
        order = SEASON * 1000 + WEEK
        cannot_be_nil = order.filter(POINTS > 0).max().fill_null(0) <= order
    else:
        cannot_be_nil = since(_FIRST_WITHOUT_NIL_NIL[league])
    games = games.with_columns(one_score=pl.col("away_score").is_null() == PLAYED)
    is_tie = MARGIN == 0
    false_results = {
        "at 0-0": (POINTS == 0) & cannot_be_nil,
        "with a tied score": is_tie & cannot_be_nil & (league == COLLEGE),
        "with one score": pl.col("one_score"),
    }
    for why, where in false_results.items():
        games = findings.blank(games, where, SCORES, "game", f"{why} taken as not played")

    # A made-up season may be full of ties, to try the tiebreakers, so this is only a note.
    if league == NFL:
        findings.note(
            games,
            too_common(is_tie, _TIED_SHARE, "season", "week") & since(NFL.modern_since),
            "so many games of week $week are tied that one column of scores may have been pasted "
            "over the other.",
        )
    return games


def with_early_results_moved(
    games: pl.DataFrame, league: League, findings: Findings
) -> pl.DataFrame:
    """Count a result that is entered weeks ahead in the last week played, lest the season skip.

    It is a forfeit or a game played early. The NFL and the FBS play no game early without giving
    its date, so there any score but a forfeit's is on the wrong row.
    """
    if not games["home_score"].has_nulls():
        return games
    is_forfeit = POINTS.is_between(1, _FORFEIT_POINTS)
    in_latest = SEASON.filter(PLAYED).max() == SEASON
    weeks = (
        games.filter(in_latest, minor=False, marked_cancelled=False)
        .group_by("week")
        .agg(share=(PLAYED & ~is_forfeit).mean(), waiting=~PLAYED.all())
    )
    # After the last week that is mostly played comes a first one that has not begun.
    share = pl.col("share")
    mostly_played = WEEK.filter(share > 0.5).max().fill_null(-1)
    coming = weeks.filter(mostly_played < WEEK, "waiting", share=0)["week"].min()
    if coming is None:
        return games
    reached = weeks.filter(WEEK.lt(coming))["week"].max() or coming
    is_ahead = WEEK.gt(coming) | (is_forfeit & WEEK.gt(reached))
    is_early = in_latest & PLAYED & is_ahead
    if league != GENERAL:
        games = findings.refuse(
            games,
            is_early & ~pl.col("minor") & ~is_forfeit,
            "$away_team at $home_team has a score in week $week, though earlier weeks are still "
            "to be played. Move the score to its own row, or correct its week or its date.",
        )
    findings.note(
        games,
        is_early,
        "$away_team at $home_team has a result ahead of week $week. Took it as forfeited or played "
        f"early, and counted it in week {reached!s}.",
    )
    return games.with_columns(
        week=pl.when(is_early).then(reached).otherwise("week"),
        gameday=pl.when(~is_early).then("gameday"),
    )
