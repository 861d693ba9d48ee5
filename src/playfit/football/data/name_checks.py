"""Looking for one team under two names."""

from itertools import count

import polars as pl

from playfit.errors import argument
from playfit.football.data.expressions import PLAYOFF, SEASON
from playfit.football.data.findings import FILE, Findings, word_option
from playfit.football.data.leagues import COLLEGE, NFL, SHORT_COLLEGE_SEASON, League
from playfit.football.data.members import rows_by_team
from playfit.football.data.surprise import MODERN
from playfit.football.data.teams import NFL_TEAMS, match_keys, team_names
from playfit.io.tables import ROW, name_key

_SHORTEST_NAME = 5  # letters; shorter codes are often one letter apart

_GAMES = pl.col("games")


def check_names(games: pl.DataFrame, league: League, findings: Findings) -> None:
    """Tell of the names that have too few games, and of those that replace another.

    A name with few games, where nearly every team has a full schedule, cannot be a team of the NFL
    or the FBS. Elsewhere it may be a guest, so it stops the reading only if it looks like a typo.
    """
    keys = match_keys(team_names(games))
    if league == NFL and set(NFL_TEAMS).issuperset(keys.values()):
        return
    teams = (
        rows_by_team(games, "conference", "division", "playoff", FILE, ROW)
        .group_by("season", "team", maintain_order=True)
        .agg(pl.first("conference", "division", FILE, ROW), games=(~PLAYOFF).sum())
        .with_columns(key=pl.col("team").replace(keys))
    )
    # Byes and storms leave a real team two games behind at most. A list of some teams' games has
    # many opponents with few, and so is not judged.
    usual = _GAMES.median()
    has_few = _GAMES.is_between(1, pl.min_horizontal(usual / 2, usual - 3))
    stands_out = has_few & ((usual * 0.75 <= _GAMES).mean() >= 0.8)
    is_odd = stands_out.over("season", "conference", "division")
    is_franchise = pl.col("key").is_in(NFL_TEAMS)
    if league == NFL:
        is_odd |= ~is_franchise & (pl.len().over("season") > len(NFL_TEAMS))
    is_top = pl.col("division").eq_missing(pl.lit(league.top_division, pl.String))
    is_established = _GAMES.max().over("season") < 4 * _GAMES
    teams = teams.with_columns(odd=is_odd & is_top, franchise=is_franchise)

    established = teams.filter(is_established, is_top)
    _check_new_names(established, league, findings)

    is_guest = ~is_established & pl.col("conference").is_null()
    was_cut_short = (SEASON == SHORT_COLLEGE_SEASON) & (league == COLLEGE)
    vouched_for = [name for name in keys if name_key(name) in findings.words]
    is_vouched_for = pl.col("team").is_in(vouched_for)
    suspects = teams.filter(pl.col("odd") | is_guest, MODERN, ~was_cut_short, ~is_vouched_for)
    names = dict(established.group_by("season").agg("team").rows())
    meant = [
        _misspelt(name, names.get(year, [])) for name, year in suspects["team", "season"].rows()
    ]
    typos = pl.Series(meant, dtype=pl.String)
    suspects = suspects.with_columns(
        merge=_options(suspects["team"], typos.fill_null("OTHER_NAME")),
        vouch=_options(suspects["team"], suspects["team"]),
    )
    in_conference = pl.col("conference").is_not_null() & (league == COLLEGE)
    is_wrong = in_conference | (pl.col("odd") & (league == NFL)) | typos.is_not_null()
    remark = "'$team' plays only $games of the games of $season. If it has two names, give $merge."
    guests = findings.refuse(suspects, is_wrong, f"{remark} If the name is right, give $vouch.")
    findings.note(guests, pl.col("odd") & (league != COLLEGE), remark)


def _options(names: pl.Series, meanings: pl.Series) -> pl.Series:
    return pl.Series(list(map(word_option, names, meanings)), dtype=pl.String)


def _misspelt(name: str, teams: list[str]) -> str | None:
    """The team whose name this is but for one letter, or two that are swapped."""
    # A Team and B Team, or Team 1 and Team 2, are one letter apart on purpose.
    for team in teams:
        if team[0] != name[0] or team == name or name[-1].isdigit():
            continue
        start = next(at for at in count() if name[: at + 1] != team[: at + 1])
        typed = name[start:]
        meant = team[start:]
        is_one_letter = typed[1:] in (meant, meant[1:]) or typed == meant[1:]
        is_swapped = typed[1::-1] + typed[2:] == meant
        if is_swapped or (is_one_letter and len(team) >= _SHORTEST_NAME):
            return team
    return None


def _check_new_names(teams: pl.DataFrame, league: League, findings: Findings) -> None:
    """Tell of a team that appears from nowhere as one of its conference vanishes."""
    new = teams.filter(MODERN, season=SEASON.min().over("key"))
    gone = teams.filter(season=SEASON.max().over("key")).with_columns(SEASON + 1)
    pairs = new.join(gone, ["season", "conference"], nulls_equal=True).sort("season", "team")
    pairs = pairs.with_columns(merge=_options(pairs["team"], pairs["team_right"]))
    remark = (
        "$team is new in $season, with no past to go by, and $team_right is gone. If they are one "
        "team, give $merge."
    )
    is_unknown = ~(pl.col("franchise") & pl.col("franchise_right")) & (league == NFL)
    problem = f"{remark} For another league, give {argument('league', 'general')}."
    findings.note(findings.refuse(pairs, is_unknown, problem).reverse(), pl.lit(True), remark)
