"""Looking for one team under two names."""

from functools import partial
from itertools import takewhile
from operator import eq

import polars as pl

from playfit.errors import argument
from playfit.football.data.expressions import ALWAYS, GAMES, PLAYOFF, PLAYS_OFTEN, SEASON
from playfit.football.data.findings import FILE, Findings, word_option
from playfit.football.data.leagues import COLLEGE, NFL, SHORT_COLLEGE_SEASON, League
from playfit.football.data.members import rows_by_team
from playfit.football.data.surprise import MODERN
from playfit.football.data.teams import NFL_TEAMS, match_keys, team_names
from playfit.io.tables import ROW, name_key

_SHORTEST_NAME = 5  # letters; shorter codes are often one letter apart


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
    )
    # Byes and storms leave a real team two games behind at most. A list of some teams' games has
    # many opponents with few, and so is not judged.
    usual = GAMES.median()
    has_few = GAMES.is_between(1, pl.min_horizontal(usual / 2, usual - 3))
    stands_out = has_few & ((usual * 0.75 <= GAMES).mean() >= 0.75)
    is_odd = stands_out.over("season", "conference", "division")
    key = pl.col("team").replace(keys)
    if league == NFL:
        is_odd |= ~key.is_in(NFL_TEAMS) & (pl.len().over("season") > len(NFL_TEAMS))
    is_top = pl.col("division").eq_missing(pl.lit(league.top_division, pl.String))
    teams = teams.with_columns(odd=is_odd & is_top)
    established = teams.filter(PLAYS_OFTEN, is_top)
    if teams["season"].n_unique() > 1:
        _check_new_names(established.with_columns(key=key), league, findings)

    is_guest = ~PLAYS_OFTEN & pl.col("conference").is_null()
    was_cut_short = (SEASON == SHORT_COLLEGE_SEASON) & (league == COLLEGE)
    suspects = teams.filter(pl.col("odd") | is_guest, MODERN, ~was_cut_short)
    teams_of = dict(established.group_by("season").agg("team").rows())
    details = suspects["team", "season", "conference", "odd"].rows()
    for at, (name, season, conference, odd) in enumerate(details):
        if name_key(name) in findings.words:
            continue
        # A Team and B Team are one letter apart on purpose.
        others = (team for team in teams_of.get(season, []) if team[0] == name[0])
        meant = next(filter(partial(_is_misspelt, name), others), None)
        remark = (
            "'$team' plays only $games of the games of $season. If it has two names, give "
            f"{word_option(name, meant or 'OTHER_NAME')}."
        )
        if meant or (conference and league == COLLEGE) or (odd and league == NFL):
            vouch = word_option(name, name)
            findings.refuse(suspects[at], ALWAYS, f"{remark} If the name is right, give {vouch}.")
        elif odd and league != COLLEGE:
            findings.note(suspects[at], ALWAYS, remark)


def _is_misspelt(name: str, team: str) -> bool:
    """Whether the name is the team's but for punctuation, or one letter, or two swapped."""
    if team == name or name[-1].isdigit():  # as Team 1 and Team 2 are, on purpose
        return False
    if name_key(name) == name_key(team):
        return True
    start = sum(takewhile(bool, map(eq, name, team)))  # the letters that they share at first
    typed = name[start:]
    meant = team[start:]
    is_one_letter = typed[1:] in (meant, meant[1:]) or typed == meant[1:]
    return typed[1::-1] + typed[2:] == meant or (is_one_letter and len(team) >= _SHORTEST_NAME)


def _check_new_names(teams: pl.DataFrame, league: League, findings: Findings) -> None:
    """Tell of a team that appears from nowhere as one of its conference vanishes."""
    new = teams.filter(MODERN, season=SEASON.min().over("key"))
    gone = teams.filter(season=SEASON.max().over("key")).with_columns(SEASON + 1)
    pairs = new.join(gone, ["season", "conference"], nulls_equal=True).sort("season", "team")
    options = list(map(word_option, pairs["team"], pairs["team_right"]))
    pairs = pairs.with_columns(merge=pl.Series(options))
    remark = (
        "$team is new in $season, with no past to go by, and $team_right is gone. If they are one "
        "team, give $merge."
    )
    is_unknown = ~pl.all_horizontal(pl.col("^key.*$").is_in(NFL_TEAMS)) & (league == NFL)
    problem = f"{remark} For another league, give {argument('league', 'general')}."
    findings.note(findings.refuse(pairs, is_unknown, problem).reverse(), ALWAYS, remark)
