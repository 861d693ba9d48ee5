"""Team names: the file's own, with one spelling for each team."""

import difflib
import unicodedata
from collections.abc import Collection, Iterable, Sequence

import polars as pl

from playfit.errors import InputError, listing

MAX_TEAMS = 1_000

NFL_DIVISIONS = {
    "AFC East": ("BUF", "MIA", "NE", "NYJ"),
    "AFC North": ("BAL", "CIN", "CLE", "PIT"),
    "AFC South": ("HOU", "IND", "JAX", "TEN"),
    "AFC West": ("DEN", "KC", "LAC", "LV"),
    "NFC East": ("DAL", "NYG", "PHI", "WAS"),
    "NFC North": ("CHI", "DET", "GB", "MIN"),
    "NFC South": ("ATL", "CAR", "NO", "TB"),
    "NFC West": ("ARI", "LA", "SEA", "SF"),
}
"""Each franchise under today's code, in the divisions used since 2002."""

NFL_TEAMS = tuple(team for division in NFL_DIVISIONS.values() for team in division)
"""In that order, so that team `t` is in division `t // 4` and conference `t // 16`."""

_TODAYS_CODE = {team: team for team in NFL_TEAMS} | {
    "JAC": "JAX",
    "SD": "LAC",
    "OAK": "LV",
    "STL": "LA",
    "LAR": "LA",
    "WSH": "WAS",
    # The league's own feeds and Pro Football Reference use these.
    "ARZ": "ARI",
    "BLT": "BAL",
    "CLV": "CLE",
    "HST": "HOU",
    "SL": "LA",
    "GNB": "GB",
    "KAN": "KC",
    "LVR": "LV",
    "NOR": "NO",
    "NWE": "NE",
    "SDG": "LAC",
    "SFO": "SF",
    "TAM": "TB",
}


def plain(name: str) -> str:
    """A name without the differences of case, spacing and encoding that people don't mean."""
    return " ".join(unicodedata.normalize("NFKC", name).upper().split()).rstrip(".")


def franchise(name: str) -> str:
    """Today's code for an NFL team, and the plain name of any other."""
    return _TODAYS_CODE.get(plain(name), plain(name))


def is_nfl(names: Iterable[str]) -> bool:
    """Whether these are all NFL codes. Elsewhere, LA and STL may well be two teams."""
    return all(plain(name) in _TODAYS_CODE for name in names)


def match_keys(names: Collection[str]) -> dict[str, str]:
    """For each name, a key that all spellings of its team share. Join on these."""
    key = franchise if is_nfl(names) else plain
    return {name: key(name) for name in names}


def find_team(name: str, teams: Collection[str]) -> str:
    """The team that a user means by `name`, as `teams` spells it."""
    if (team := match_team(name, teams)) is not None:
        return team
    spelled = {plain(team): team for team in teams}
    near = [team for team in spelled if plain(name) in team]
    near += difflib.get_close_matches(plain(name), spelled, n=3, cutoff=0.4)
    nearest = [spelled[team] for team in dict.fromkeys(near)][:4]
    hint = f"The nearest names are {listing(nearest)}" if near else f"Teams: {listing(teams)}"
    raise InputError(f"There is no team {name!r}. {hint}.")


def match_team(name: str, teams: Collection[str]) -> str | None:
    """As `find_team`, but None for a stranger."""
    if name in teams:
        return name
    keys = [plain, franchise] if is_nfl(teams) else [plain]
    return next((team for key in keys for team in teams if key(team) == key(str(name))), None)


def unify(frame: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    """Give each team its commonest spelling. A franchise's code may change between seasons."""
    written = pl.concat(frame[column].unique() for column in columns).unique().drop_nulls()
    check_team_count(len(written) // 4)  # before any work on each name
    check_team_count(len(set(map(plain, written))))
    keys = match_keys(written.to_list())
    if len(set(keys.values())) == len(written):
        return frame
    uses = pl.concat(frame.select("season", name=column) for column in columns)
    uses = uses.drop_nulls().group_by("season", "name").len()
    names = uses.group_by("name").agg(pl.sum("len")).sort("len", "name", descending=[True, False])
    commonest = {plain(name): name for name in reversed(names["name"].to_list())}
    chosen: dict[tuple[int, str], str] = {}
    for season, name, _ in uses.sort("len", "name", descending=[True, False]).iter_rows():
        chosen.setdefault((season, keys[name]), " ".join(commonest[plain(name)].split()))
    spelling = {f"{year} {name}": chosen[year, keys[name]] for year, name, _ in uses.iter_rows()}
    return frame.with_columns(
        pl.format("{} {}", "season", column).replace_strict(spelling, default=None).alias(column)
        for column in columns
    )


def check_team_count(count: int) -> None:
    if count > MAX_TEAMS:
        raise InputError(
            f"The team columns hold more than the limit of {MAX_TEAMS:,} different names. "
            "Check that they name teams, not games or drives."
        )
