"""Which scores are results: those that a game could end with, and that the table bears out."""

import polars as pl

from playfit.football.data.expressions import (
    IS_FORFEIT,
    MARGIN,
    PLAYED,
    POINTS,
    SEASON,
    SPREAD,
    WEEK,
)
from playfit.football.data.findings import FILE, Findings, column_option, word_option
from playfit.football.data.layouts import detail
from playfit.football.data.leagues import COLLEGE, GENERAL, NFL, League, since
from playfit.football.data.surprise import (
    COMMONEST_SHARE,
    MODERN,
    check_copies,
    far_outside,
)
from playfit.football.data.teams import SCORES, home_or_away
from playfit.io import cells
from playfit.io.tables import ROW, Table

MAX_POINTS = 500

_FIRST_WITHOUT_NIL_NIL = {NFL: 1944, COLLEGE: 1996}  # after the last 0-0; the first with overtime
_IS_RESULT = POINTS > 2
_FEWEST_SCORES = 13  # different ones; with fewer they were made up, or are a sport's few goals
_LONGEST_RUN = 5  # results; two games share one about once in 1,000, so chance repeats no such run
# The NFL's commonest result is 20-17, at under 0.02 of games.
_SHARES = {"result": 0.04} | dict.fromkeys(
    (*SCORES, "margin", "margin_over_the_spread"), COMMONEST_SHARE
)

_MARGINS = (MARGIN, -MARGIN, MARGIN.abs())

WINNER = detail("winner", "text")
RESTATEMENTS = {
    detail("result", "text"): _MARGINS,
    detail("margin", "text", "point_diff", "point_differential", "score_diff", "diff", "mov"): (
        _MARGINS
    ),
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
    rows = rows.filter(_IS_RESULT)
    for column, readings in RESTATEMENTS.items():
        name = column.name
        if not rows[name].count():
            continue
        stated = home_or_away(rows, name) if column is WINNER else cells.parse(rows[name], "number")
        ways = (rows.select(reading.round(3)).to_series() for reading in readings)
        worked_out = max(ways, key=lambda values: (values == stated).sum())
        differs = stated != worked_out
        if not differs.any():
            continue
        is_compared = differs.is_not_null()
        when_sorted = stated.filter(is_compared).sort() == worked_out.filter(is_compared).sort()
        if max((~differs).sum(), when_sorted.sum()) >= max(3, differs.count() / 4):
            findings.refuse(
                rows,
                differs,
                "$home_team $home_score, $away_team $away_score goes against the "
                f"{table.header_of(column)!r} of ${name}. Correct the row, or if that column is "
                f"wrong, give {column_option(name, 'none')}.",
            )
            return  # The other columns would only say the same.


def check_copied_scores(games: pl.DataFrame, league: League, findings: Findings) -> None:
    """Tell of scores that were filled down, pasted over another column, or pasted again."""
    if min(games[name].n_unique() for name in SCORES) < _FEWEST_SCORES:
        return
    games = games[FILE, ROW, "season", "week", "spread_line", *SCORES]
    games = games.filter(MODERN, _IS_RESULT).sort(FILE, ROW)
    games = games.with_columns(
        result=1000 * POINTS + MARGIN,  # both scores as one number
        margin=MARGIN,
        margin_over_the_spread=MARGIN - SPREAD,
    )
    if len(games):
        check_copies(games, _SHARES, _LONGEST_RUN, league, findings)


def with_sound_scores(games: pl.DataFrame, league: League, findings: Findings) -> pl.DataFrame:
    """Refuse the scores that cannot be, and blank those that are no result.

    `unsettled` marks the rows that had one score, or a tie where there can be none.
    """
    vouched_for = [float(word) for word in findings.words if word.isdecimal()]
    for name in SCORES:
        score = games[name]
        is_odd = pl.lit(far_outside(score, 0, league.most_points))
        is_impossible = ~score.is_between(0, MAX_POINTS)
        if league != GENERAL:
            # Football gives 1 only in a forfeit and 4 almost never, but made-up scores have both.
            is_odd |= _IS_RESULT & (score == 1) & ((score == 4).sum() < len(score) / 500)
            is_impossible |= score != score.floor()
        games = findings.refuse(
            games,
            (MODERN & is_odd & ~pl.col(name).is_in(vouched_for)) | is_impossible,
            f"{name} is ${name}, which is not believable in {league.title}. Correct it, or if it "
            f"is right, give {word_option('SCORE', 'SCORE')} with that number.",
        )
    whole = games[SCORES].cast(pl.Int64)
    if whole.equals(games[SCORES]):
        games = games.with_columns(whole)

    if league == GENERAL:  # 0-0 is a result, except where a feed would write it for a game to come.
        order = 1000 * SEASON + WEEK
        cannot_be_nil = order.filter(POINTS > 0).max().fill_null(0) <= order
    else:
        cannot_be_nil = since(_FIRST_WITHOUT_NIL_NIL[league])
    is_nil = (POINTS == 0) & cannot_be_nil
    games = findings.blank(games, is_nil, SCORES, "game", "at 0-0 taken as not played")
    has_one_score = pl.col("away_score").is_null() == PLAYED
    is_false_tie = (MARGIN == 0) & cannot_be_nil & (league == COLLEGE)
    games = games.with_columns(unsettled=has_one_score | is_false_tie)
    how = "with one score or a college's tie taken as not played"
    return findings.blank(games, games["unsettled"], SCORES, "game", how)


def with_early_results_moved(
    games: pl.DataFrame, league: League, findings: Findings
) -> pl.DataFrame:
    """Count a result that is entered weeks ahead in the last week played, lest the season skip.

    It is a forfeit or a game played early. The NFL and the FBS play no game early without giving
    its date, so there any score but a forfeit's is on the wrong row.
    """
    if not games["home_score"].has_nulls():
        return games
    in_latest = SEASON.filter(PLAYED).max() == SEASON
    weeks = (
        games.filter(in_latest, minor=False, marked_cancelled=False)
        .group_by("week")
        .agg(share=(PLAYED & ~IS_FORFEIT).mean(), waiting=~PLAYED.all())
    )
    # After the last week that is mostly played comes a first one that has not begun.
    share = pl.col("share")
    mostly_played = WEEK.filter(share > 0.5).max().fill_null(-1)
    coming = weeks.filter(mostly_played < WEEK, "waiting", share=0)["week"].min()
    if coming is None:
        return games
    reached = weeks.filter(WEEK.lt(coming))["week"].max() or coming
    is_ahead = WEEK.gt(coming) | (IS_FORFEIT & WEEK.gt(reached))
    is_early = in_latest & PLAYED & is_ahead
    if league != GENERAL:
        games = findings.refuse(
            games,
            is_early & ~pl.col("minor") & ~IS_FORFEIT,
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
