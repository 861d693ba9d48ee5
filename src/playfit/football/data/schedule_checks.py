"""Checking games against what a schedule promises: one game at a time, and whole weeks."""

import polars as pl

from playfit.errors import argument
from playfit.football.data.expressions import (
    CANCELLED,
    DAY,
    GAMES,
    IS_FORFEIT,
    PLAYOFF,
    SEASON,
    WEEK,
)
from playfit.football.data.findings import FILE, Findings, word_option
from playfit.football.data.leagues import COLLEGE, GENERAL, LAST_NFL_WEEK, NFL, League, since
from playfit.football.data.members import rows_by_team
from playfit.football.data.schedule import game_status
from playfit.football.data.teams import TEAMS
from playfit.football.data.weeks import FIXED_CALENDAR
from playfit.io.tables import ROW

_FEWEST_NFL_GAMES = 13  # in a usual week of the whole league
_FEWEST_COLLEGE_GAMES = 30  # likewise; a week from the 2nd to the 12th has 45 to 85
_LAST_FULL_COLLEGE_WEEK = 12
_MOST_EARLY_OPENERS = 40  # FBS teams twice in week 1: under 20 open early, and 80 play in bowls
_MOST_FBS_HOSTS = 300  # over any run of seasons; an export of every division has 650
_FEWEST_LOST = 5  # college games in a week; a storm can take fewer from a conference

_LOST = pl.col("lost")
_MOMENT = pl.col("moment")
_REGULAR = pl.col("regular")


def check_seasons(games: pl.DataFrame, league: League, findings: Findings) -> None:
    """Refuse seasons that have lost games or scores, or have too many. `games` is in order."""
    status = game_status(league) if games["home_score"].has_nulls() else pl.lit("played")
    is_lost = (pl.col("status") == "cancelled") & ~CANCELLED
    games = games.with_columns(status=status).with_columns(lost=is_lost)
    how = f"below the {league.top_division} taken as cancelled"
    findings.tidied((games["lost"] & games["minor"]).sum(), "blank game", how)
    games = games.remove("minor")
    unsettled = games["unsettled"]
    problem = "$away_team at $home_team has only one score, or a tie that cannot be. Correct it."
    findings.refuse(games, unsettled & games["lost"] & (league == NFL), problem)
    findings.note(games, unsettled, f"{problem} Took it as not played.")
    findings.note(
        games[FILE, ROW, "game_id", "lost", *TEAMS].reverse(),
        _LOST,
        "took $away_team at $home_team ($game_id) as cancelled, since later weeks have results.",
    )
    findings.note(
        games,
        games["status"] == "postponed",
        "took $away_team at $home_team as postponed from week $week. It counts with the next "
        "week's games.",
    )
    weeks = games.group_by("season", "week", maintain_order=True).agg(
        pl.first(FILE, ROW),
        pl.len(),
        _LOST.sum(),
        regular=(~PLAYOFF).sum(),
        played=pl.count("home_score"),
    )
    if weeks["season"].n_unique() > 1:
        _check_stray_seasons(weeks, findings)

    # In earlier times strikes took weeks away, and rival leagues kept calendars of their own.
    if league != GENERAL:
        _check_weeks(weeks.filter(since(league.modern_since)), league, findings)
    # An export of every division, with nothing to tell them apart, has the lowest ones' slips.
    if league != COLLEGE or games["home_team"].n_unique() <= _MOST_FBS_HOSTS:
        _check_teams(games, league, findings)


def _check_teams(games: pl.DataFrame, league: League, findings: Findings) -> None:
    """A team plays one game at a time, and its regular games before its playoff games."""
    # A game takes a week in the NFL, three days in college, and elsewhere only its kickoff.
    day = DAY.to_physical()
    kickoff = day * 10_000 + pl.col("gametime").str.replace(":", "").cast(pl.Int64)
    moment = {NFL: WEEK, COLLEGE: day, GENERAL: kickoff}[league]
    takes_time = ~(_LOST | CANCELLED | IS_FORFEIT.fill_null(False))
    games = games.with_columns(moment=moment, stands=takes_time)
    teams = rows_by_team(games, "moment", "stands", "week", "playoff", FILE, ROW)
    teams = teams.filter(since(league.modern_since))
    # With a key for the team's season in front, one sorted list of moments serves for them all.
    keys = (teams["season", "team"].hash_rows() // 4).cast(pl.Int64)
    teams = teams.with_columns(_MOMENT + keys, key=keys)
    if league == NFL:
        _check_nfl_counts(teams, findings)
    teams = teams.filter("stands").sort("moment")
    follows = _MOMENT.diff() < (3 if league == COLLEGE else 1)
    findings.refuse(
        teams,
        follows | follows.shift(-1),
        "$team cannot play both this game and another, in week $week of $season. Check their "
        "teams, weeks and dates, or name the game that will not be played with "
        f"{argument('cancelled', 'GAME_ID')}. If the teams are of another league, give "
        f"{argument('league', 'general')}.",
    )

    # The NFL's playoffs wait for every team's last game. Other leagues' wait only for their own.
    last_regular = pl.when(~PLAYOFF).then(WEEK).max()
    if league == NFL:
        is_early = last_regular.over("season") >= WEEK
    else:
        is_early = last_regular.over("key") > WEEK
    findings.refuse(
        teams,
        PLAYOFF & is_early,
        "this is marked as a playoff game, but the regular season goes on. Correct its week or "
        f"its type. If a word there means a regular game, give {word_option('WORD', 'REG')}.",
    )

    if league == NFL:
        return
    plays_twice = ~(pl.col("key") + WEEK).is_first_distinct()
    if league == COLLEGE:
        teams = teams.filter(_MOMENT.is_null())  # Dates have settled the others.
        # CollegeFootballData calls the postseason week 1, so without types or dates it comes first.
        findings.refuse(
            teams.filter(plays_twice, ~PLAYOFF.any().over("season"), week=1),
            pl.len().over("season") > _MOST_EARLY_OPENERS,
            "so many teams play twice in week 1 of $season that it seems to hold the bowls. Keep "
            "the season_type or start_date column, or number the bowls' weeks.",
        )
        plays_twice &= (WEEK > 1) & ~PLAYOFF
    # Two games in a week are worth a look where they are rare.
    is_rare = plays_twice.mean() <= 1 / 40
    findings.note(teams, plays_twice & is_rare, "check that $team plays twice in week $week.")


def _check_nfl_counts(teams: pl.DataFrame, findings: Findings) -> None:
    """Every team has the same number of regular games, though a cancelled one may be replaced."""
    counts = (
        teams.remove("playoff")
        .group_by("key")
        .agg(pl.first("season", "team"), pl.max(FILE, ROW), pl.len(), games=pl.sum("stands"))
        .sort("season", "team")
    )
    usual = GAMES.median().over("season")
    due = LAST_NFL_WEEK - 1
    findings.refuse(
        counts,
        (usual < GAMES) & (due < GAMES),
        "$team would play $games regular games in $season. Look for a wrong team or a game under "
        "two weeks, and mark playoff games in a game_type column.",
    )
    findings.note(
        counts,
        (due > pl.col("len")) & (usual == due) & (SEASON.max() == SEASON),
        "$team has only $len regular games in $season. Check that no row was lost.",
    )


def _check_stray_seasons(weeks: pl.DataFrame, findings: Findings) -> None:
    """Refuse a season that is only a few rows of another, under the wrong number.

    A table may begin near a season's end, or end with a season's first games or with only those to
    be forecast. So a short season is stray if two of these hold: it starts late, it has results,
    and the one before is unfinished.
    """
    seasons = weeks.group_by("season", maintain_order=True).agg(
        pl.first(FILE, ROW, "week", "played"),
        games=pl.sum("len"),
        unfinished=pl.last("played") == 0,
        last_week=WEEK.filter(_REGULAR > 0).max(),
    )
    signs = pl.sum_horizontal(WEEK > 3, pl.col("played") > 0, pl.col("unfinished").shift())
    is_short = pl.max("games") > 4 * GAMES
    # The table's first season may well be short, but not a game or two from the middle of one.
    is_alone = (GAMES <= 2) & (pl.col("last_week").diff(-1) < -1)
    is_stray = is_short & pl.when(year=pl.min("year")).then(is_alone).otherwise(signs >= 2)
    # Which season the rows are of is not known, so the problem touches every one.
    findings.refuse(
        seasons.rename({"season": "year"}),
        is_stray,
        "season $year starts in week $week, and has only $games of the games. Correct their "
        "season. If the column holds calendar years, give January's games the year before.",
    )


def _check_weeks(weeks: pl.DataFrame, league: League, findings: Findings) -> None:
    """Refuse a season of the NFL or the FBS that has lost a week's scores, or its games."""
    usual = _REGULAR.filter(_REGULAR > 0).median()
    is_whole = usual >= (_FEWEST_NFL_GAMES if league == NFL else _FEWEST_COLLEGE_GAMES)

    # The NFL has cancelled one game since its last strike. Weather takes a few from the colleges.
    lost_week = (_LOST >= _FEWEST_LOST) & (0.9 * pl.col("len") <= _LOST)
    lost_several = is_whole & (_LOST.sum() > 1) & (_LOST > 0) & (league == NFL)
    findings.refuse(
        weeks,
        lost_week | lost_several.over("season"),
        "week $week of $season has no score for $lost of its games, though a later week has "
        "results. Fill them in, or blank a score that is on the wrong row, or name each game that "
        f"will not be played with {argument('cancelled', 'GAME_ID')}.",
    )

    # A table may begin and end anywhere, but between those it lacks no week. Byes leave the NFL 13
    # games of 16, and a list of the colleges' conference games has few in September.
    is_full = usual * (0.7 if league == NFL else 0.05) <= _REGULAR
    is_playoff = _REGULAR == 0
    due = WEEK.shift().over("season") + 1
    last = pl.lit(_LAST_FULL_COLLEGE_WEEK)
    if league == NFL:
        is_fixed = SEASON >= FIXED_CALENDAR
        follows_another = (SEASON.min() < SEASON) & (pl.col("played") > 0)
        due = due.fill_null(pl.when(is_fixed, follows_another).then(1))
        last = pl.when(is_fixed).then(LAST_NFL_WEEK).otherwise(16)
    full = weeks.filter((is_whole & (is_full | is_playoff)).over("season"))
    findings.refuse(
        full.with_columns(due=due),
        (due <= last) & (is_playoff | (due < WEEK)),
        "week $due of $season lacks some or all of its games. Add them, or correct a "
        f"mistyped week, or for another league give {argument('league', 'general')}.",
    )
