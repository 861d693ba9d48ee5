"""Which season each game belongs to: the one stated, or else its date's, or else its file's."""

import polars as pl

from playfit.football.data.expressions import DAY, GAME_ID, SEASON, WEEK
from playfit.football.data.findings import FILE, Findings, column_option
from playfit.football.data.leagues import GENERAL, League
from playfit.football.data.teams import TEAMS
from playfit.io.tables import ROW

SEASON_IN_ID = r"^(\d{4})_\d\d_"
"""nflverse's ids begin with the season and the week, as in 2021_01_DAL_TB."""

# A break of between these many days may be a winter's pause, or may end a long season.
_SHORTEST_OFF_SEASON = 60
_LONGEST_PAUSE = 180
_SAME_SEASON = 4  # games with the same results in two files, which chance would not give


def with_seasons(
    games: pl.DataFrame, league: League, result: pl.Expr, findings: Findings
) -> tuple[pl.DataFrame, frozenset[int]]:
    """Give every game a season, and refuse one that its date or its id contradicts.

    Args:
        games: As `read_rows` returns them, with their teams.
        league: Whose calendar tells the season of a date.
        result: A game's result, by which it is known again in another file.
        findings: Where problems and notes go.

    Returns:
        The games, and the seasons that were numbered for files that say nothing of theirs.
    """
    if league == GENERAL:
        of_date = _opening_year()
        # Stated seasons may follow one another closely, but none lasts for years.
        days_off = (DAY - DAY.median().over("season")).dt.total_days()
        implied: pl.Expr = pl.when(SEASON > 1900).then(SEASON + (days_off / 300).cast(pl.Int64))
    else:
        of_date = implied = DAY.dt.year() - (DAY.dt.month() <= 6)
    games = _in_agreement(games, implied, "gameday", findings)
    if "_" in str(games["game_id"].first()):
        of_id = GAME_ID.str.extract(SEASON_IN_ID).cast(pl.Int64)
        games = _in_agreement(games, of_id, "game_id", findings)
    if games["season"].has_nulls():
        # A game whose date is still to be set is in the season of the rows around it.
        nearby = pl.col("of_date").forward_fill().backward_fill().over(FILE)
        games = games.with_columns(of_date=of_date).with_columns(SEASON.fill_null(nearby))
        if league == GENERAL and games["of_date"].drop_nulls().n_unique() > 1:
            findings.notes.append(
                "Told the seasons by the long breaks. If that is wrong, add a season column."
            )
    if not games["season"].has_nulls():
        return games, frozenset()
    files = _numbered_files(games, result, findings)
    of_file = pl.col(FILE).replace_strict(files[FILE], files["number"], default=None)
    return games.with_columns(SEASON.fill_null(of_file)), frozenset(files["number"])


def _opening_year() -> pl.Expr:
    """The year in which each game's season opened, in a league whose calendar we do not know.

    After a break, a season opens if the weeks start again. Where there are no weeks, it opens if
    that is the time of year at which the table begins.
    """
    day = DAY.to_physical()
    is_same_time_of_year = (day - day.min() + 45) % 365 < 90
    starts_again = (WEEK <= 1).fill_null(is_same_time_of_year)
    is_opener = day.diff() > pl.when(starts_again).then(_SHORTEST_OFF_SEASON).otherwise(
        _LONGEST_PAUSE
    )
    return pl.when(is_opener.fill_null(True)).then(DAY.dt.year()).forward_fill().over(order_by=DAY)


def _in_agreement(
    games: pl.DataFrame, implied: pl.Expr, source: str, findings: Findings
) -> pl.DataFrame:
    """Refuse the rows whose season is not the one that the `source` column implies.

    A whole season may differ, as when it is named for the year in which it ends. So a row is wrong
    only if more rows pair its season, or its implied season, in another way.
    """
    both = games.with_columns(other_season=implied)
    if (both["season"] == both["other_season"]).all():
        return games
    agrees = pl.col("other_season") == SEASON  # which also settles a tie of counts
    count = pl.col("count")
    largest = pl.max_horizontal(count.max().over("season"), count.max().over("other_season"))
    agreeing = findings.refuse(
        both.with_columns(count=pl.count("other_season").over("season", "other_season") + agrees),
        ~agrees & (count < largest),
        f"the season is $season, but the {source} ${source} belongs to $other_season. Correct one "
        "of them. If the column holds calendar years, leave it out with "
        f"{column_option('season', 'none')}.",
    )
    return agreeing[games.columns]


def _numbered_files(games: pl.DataFrame, result: pl.Expr, findings: Findings) -> pl.DataFrame:
    """The files that have no season, each with a `number` that counts on from the file before."""
    is_repeated = pl.struct("week", *TEAMS, result.alias("result")).is_duplicated()
    files = (
        games.with_columns(repeated=is_repeated & result.is_not_null())
        .group_by(FILE, maintain_order=True)
        .agg(
            SEASON.max(),
            pl.first(ROW),
            pl.sum("repeated"),
            first=pl.min("week"),
            last=pl.max("week"),
        )
    )
    place = pl.int_range(pl.len())
    offset = (SEASON - place).forward_fill().backward_fill().fill_null(1)
    files = files.with_columns(number=place + offset)
    goes_on = pl.col("first") > pl.col("last").shift()
    repeats = (pl.col("repeated") >= _SAME_SEASON) & (pl.len() > 1)
    is_taken = pl.col("number").is_in(SEASON.implode())
    findings.refuse(
        files,
        SEASON.is_null() & (goes_on | repeats | is_taken),
        "this file has no season column, and may share its season with another file. Add a "
        f"season column, or name it, as in {column_option('season')}.",
    )
    files = files.filter(SEASON.is_null())
    # One file of drives needs no season.
    if games[FILE].n_unique() > 1 or "home_score" in games:
        findings.notes += [
            f"{findings.tables[file].name} has no seasons or dates: took it as season {number}. "
            f"If a column has its season, give {column_option('season')}."
            for file, number in files[FILE, "number"].rows()
        ]
    return files
