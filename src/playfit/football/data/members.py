"""Who plays in a league each season: one name a team, its conference and its division."""

from collections.abc import Sequence

import polars as pl

from playfit.errors import InputError, argument, counted
from playfit.football.data.expressions import NO_TEXT, PLAYS_OFTEN, SEASON, involves
from playfit.football.data.findings import FILE, Findings
from playfit.football.data.leagues import (
    COLLEGE,
    NFL,
    League,
    league_named,
    recognise_league,
    since,
)
from playfit.football.data.teams import (
    FIRST_NFL_SEASON,
    NFL_DIVISIONS,
    NFL_TEAMS,
    PAIR,
    TEAMS,
    is_nfl,
    match_keys,
    nearest_names,
    plain,
    team_names,
)
from playfit.football.data.words import DIVISIONS
from playfit.io.tables import ROW, name_key

LOWER = "lower"
"""The division of a team below the declared ones, where the table does not name it."""

ARMY_NAVY = (PAIR[0] == "Army") & (PAIR[1] == "Navy")
"""It follows the title games, and is no conference game, though both joined one in 2024."""

_WHOLE_DIVISION = 100  # teams; fewer are a list of some teams' games


def rows_by_team(games: pl.DataFrame, *columns: str) -> pl.DataFrame:
    """Two rows a game, with `season`, `team` and `columns`: the game's, or else that team's."""
    names = ("season", *columns, "team")
    home, away = (
        pl.DataFrame({name: games[name if name in games else f"{venue}_{name}"] for name in names})
        for venue in ("home", "away")
    )
    return home.vstack(away)


def with_team_columns(games: pl.DataFrame, appearances: pl.DataFrame) -> pl.DataFrame:
    """The reverse of `rows_by_team`: set the games' home and away columns from these rows."""
    home = appearances.head(len(games)).rename("home_{}".format)
    away = appearances.tail(len(games)).rename("away_{}".format)
    return games.with_columns(*home, *away)


def league_of(
    games: pl.DataFrame, named: str | League | None, teams: Sequence[str] = TEAMS
) -> League:
    """The league that the user named, or else the one that the teams belong to."""
    if named is not None:
        return league_named(named)
    conferences = games.select("^.*_conference$")
    return recognise_league(team_names(games, teams), team_names(conferences, conferences.columns))


def members_of(games: pl.DataFrame, league: League) -> pl.DataFrame:
    """Each season's teams, with `conference`, `division` and whether that is the `top` one."""
    appearances = rows_by_team(games, "conference", "division")
    members = appearances.group_by("season", "team").agg(pl.all().drop_nulls().first())
    top = pl.col("division").eq_missing(league.top_division or "")
    return members.with_columns(top=top | ~top.any().over("season")).sort("season", "team")


def shown_members(
    members: pl.DataFrame, division: str | None, conference: str | None, whose: str
) -> pl.DataFrame:
    """The top division's rows, unless a division (or "all") or a conference is asked for.

    `whose` begins the message about a name that is not there, as in "The schedule".
    """
    if division is None and conference is None:
        return members.filter("top")
    for column, name in (("division", division), ("conference", conference)):
        if name is None or (column == "division" and plain(name) == "ALL"):
            continue
        groups = members[column] if members[column].count() else _nfl_groups(members, column)
        known = groups.drop_nulls().unique().sort().to_list()
        wanted = [each for each in known if _group_key(each) == _group_key(name)]
        if not wanted:
            choices = nearest_names(name, known) if known else "It names none"
            if column == "division":
                choices += f"; {argument('division', 'all')} shows every team"
            raise InputError(f"{whose} has no {column} {name!r}. {choices}.")
        members = members.filter(groups.is_in(wanted))
    return members


def _group_key(name: str) -> str:
    return name_key(COLLEGE.conference_named(name) or name)


def _nfl_groups(members: pl.DataFrame, column: str) -> pl.Series:
    """Each row's NFL `conference` or `division`; null in other leagues, and before 2002."""
    codes = match_keys(members["team"].to_list())
    letters = 3 if column == "conference" else None
    groups = {code: name[:letters] for name, own in NFL_DIVISIONS.items() for code in own}
    group = pl.col("team").replace(codes).replace_strict(groups, default=None)
    aligned = SEASON >= FIRST_NFL_SEASON if "season" in members else True
    return members.select(pl.when(aligned, is_nfl(codes)).then(group)).to_series()


def with_one_name_each(games: pl.DataFrame, league: League, findings: Findings) -> pl.DataFrame:
    """Give each team its commonest spelling of the season."""
    if findings.words:
        meant = {name: findings.words.get(name_key(name), name) for name in team_names(games)}
        games = games.with_columns(pl.col(TEAMS).replace(meant))
    keys = match_keys(team_names(games))
    if league == NFL and not set(NFL_TEAMS).issuperset(keys.values()):
        # All-star teams never meet a franchise.
        franchises = [name for name, key in keys.items() if key in NFL_TEAMS]
        in_league = team_names(games.filter(involves(franchises)))
        is_outside = ~involves(in_league or keys)
        why = "between teams outside the NFL"
        games = findings.leave_out(games, is_outside & since(NFL.modern_since), "game", why)
    if len(set(keys.values())) < len(keys):
        teams = rows_by_team(games)
        key = pl.col("team").replace(keys)
        if teams.unique().with_columns(key).is_duplicated().any():
            commonest = pl.col("team").mode().min().over("season", key)
            games = with_team_columns(games, teams.select(commonest))
    is_alone = games["home_team"] == games["away_team"]
    return findings.refuse(games, is_alone, "$home_team plays itself. Correct a team.")


def with_divisions(games: pl.DataFrame, league: League, findings: Findings) -> pl.DataFrame:
    """Each team's division: the table's, or else its conference's, or else by its games."""
    if league.top_division is None:
        return games.with_columns(home_division=NO_TEXT, away_division=NO_TEXT)
    appearances = rows_by_team(games, "conference", "division", FILE, ROW)
    # Most of a team's rows outvote a stray one.
    appearances = appearances.with_columns(key=appearances["season", "team"].hash_rows())
    conferences = pl.col("conference").drop_nulls().mode()
    teams = appearances.group_by("key", maintain_order=True).agg(
        conferences.min(),
        pl.col("division").drop_nulls().mode().min(),
        pl.first("season", "team", FILE, ROW),
        games=pl.len(),
        rival=conferences.max(),
    )
    is_major = pl.col("conference", "rival").is_in(league.divisions[league.top_division])
    findings.refuse(
        teams,
        pl.any_horizontal(is_major) & (pl.col("conference") != pl.col("rival")),
        "$team is in $conference in some rows, and in $rival in as many. Correct one.",
    )
    declared = list(map(league.division_of, teams["conference"], teams["season"]))
    stated = DIVISIONS.read(teams["division"], findings.words)
    teams = teams.with_columns(division=stated.fill_null(pl.Series(declared, dtype=pl.String)))
    placed = appearances.select("key").join(teams, "key", maintain_order="left")
    if placed["division"].has_nulls():
        placed = _placed_by_games(placed, league, findings)
    return with_team_columns(games, placed["conference", "division"])


def _placed_by_games(appearances: pl.DataFrame, league: League, findings: Findings) -> pl.DataFrame:
    """Fill in the divisions that neither the table nor the league declares."""
    top, second = map(pl.lit, league.divisions)
    division = pl.col("division")
    # A team with no conference is judged alone.
    group = pl.coalesce("conference", "team")
    opposite = (pl.int_range(pl.len()) + pl.len() // 2) % pl.len()  # the opponent's row
    meets_top = pl.when(group != group.gather(opposite)).then(
        division.gather(opposite).eq_missing(top)
    )
    appearances = appearances.with_columns(
        meets_top=meets_top,
        is_told=division.is_not_null().any().over("season"),
        is_whole=pl.n_unique("team").over("season") >= _WHOLE_DIVISION,
    )
    # An FBS conference plays about 75% of its other games in the FBS, and an FCS one about 35%.
    share = pl.when(pl.count("meets_top") >= 8).then(pl.mean("meets_top")).over("season", group)
    by_opponents = pl.when(share > 0.6).then(top).when(share > 0.1).then(second)
    # A list of the top division's games has the others only as their opponents.
    below = appearances.filter(~PLAYS_OFTEN, is_told=False, is_whole=True)["team"].n_unique()
    if below:
        findings.notes.append(
            f"No divisions are given: took {counted(below, 'team')} with only a few games to be "
            f"below the {league.top_division}."
        )
    return appearances.with_columns(
        division=pl.when("is_told")
        .then(pl.coalesce(division, by_opponents, pl.lit(LOWER)))
        .when("is_whole")
        .then(pl.when(PLAYS_OFTEN).then(top).otherwise(second))
    )


def is_minor(league: League) -> pl.Expr:
    """Whether a game has no team of the top division, in a table that is about that division.

    Records of such games are poorly kept.
    """
    if league.top_division is None:
        return pl.lit(False)
    top = pl.col("home_division", "away_division") == league.top_division
    return (~pl.any_horizontal(top) & pl.all_horizontal(top).any()).fill_null(False)
