"""Looking for one team under two names."""

from itertools import count

import polars as pl

from playfit.errors import argument, counted, listing
from playfit.football.data.findings import FILE, Findings, word_option
from playfit.football.data.leagues import COLLEGE, NFL, SHORT_COLLEGE_SEASON, League
from playfit.football.data.members import rows_by_team
from playfit.football.data.surprise import MODERN
from playfit.football.data.teams import NFL_TEAMS, match_keys, team_names
from playfit.io.tables import ROW, name_key

_SHORTEST_NAME = 5  # letters; shorter codes are often one letter apart

_SEASON = pl.col("season")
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
        .agg(pl.first("conference", "division", FILE, ROW), games=(~pl.col("playoff")).sum())
        .with_columns(key=pl.col("team").replace(keys))
        .sort("games", maintain_order=True)
    )
    # Byes and storms leave a real team two games behind at most. A list of some teams' games has
    # many opponents with few, and so is not judged.
    usual = _GAMES.median()
    has_few = _GAMES.is_between(1, pl.min_horizontal(usual / 2, usual - 3))
    stands_out = has_few & ((usual * 0.75 <= _GAMES).mean() >= 0.8)
    is_odd = stands_out.over("season", "conference", "division") | stands_out.over(
        "season", "division"
    )
    is_franchise = pl.col("key").is_in(NFL_TEAMS)
    if league == NFL:
        is_odd |= ~is_franchise & (pl.len().over("season") > len(NFL_TEAMS))
    is_top = pl.col("division").eq_missing(pl.lit(league.top_division, pl.String))
    is_established = _GAMES.max().over("season") < 4 * _GAMES
    teams = teams.with_columns(
        odd=is_odd & is_top, established=is_established & is_top, franchise=is_franchise
    )

    is_guest = ~is_established & pl.col("conference").is_null()
    was_cut_short = (_SEASON == SHORT_COLLEGE_SEASON) & (league == COLLEGE)
    established = dict(teams.filter("established").group_by("season").agg("team").rows())
    for row in teams.filter(pl.col("odd") | is_guest, MODERN, ~was_cut_short).iter_rows(named=True):
        name = row["team"]
        meant = _misspelt(name, established.get(row["season"], []))
        if name_key(name) in findings.words or not (meant or row["odd"]):
            continue
        # The team that lost these games to the name has the fewest left in its conference.
        is_peer = pl.col("conference").eq_missing(row["conference"]) & (pl.col("team") != name)
        peers = teams.filter(is_peer, is_top, season=row["season"])
        other = meant or str(peers["team"].first() or "TEAM")
        problem = (
            f"{name!r} plays only {counted(row['games'], 'game')} in season {row['season']}. If it "
            f"and {other!r} are one team, give {word_option(name, other)}."
        )
        if meant or league == NFL or (league == COLLEGE and row["conference"]):
            problem += f" If the name is right, give {word_option(name, name)}."
            findings.refuse(pl.DataFrame([row]), pl.lit(True), problem)
        elif league != COLLEGE:
            findings.notes.append(problem)
    if len(established) > 1:
        _check_new_names(teams, league, findings)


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
    new = teams.filter("established", MODERN, season=_SEASON.min().over("key"))
    gone = teams.filter("established", season=_SEASON.max().over("key"))
    pairs = new.join(gone.with_columns(_SEASON + 1), ["season", "conference"], nulls_equal=True)
    for own in pairs.sort("season", "team", "team_right").partition_by("season"):
        names = own["team"].unique().sort()
        old_names = own["team_right"].unique().sort()
        text = (
            f"New in {own['season'][0]}, with no past to go by: {listing(names, 4)}. "
            f"Gone: {listing(old_names, 4)}. "
            f"If a team was renamed, give {word_option(names[0], own['team_right'][0])}."
        )
        if league == NFL and not (own["franchise"] & own["franchise_right"]).all():
            findings.add(f"{text} For another league, give {argument('league', 'general')}.", own)
        else:
            findings.notes.append(text)
