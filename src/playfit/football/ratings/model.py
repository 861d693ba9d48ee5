"""Ratings: what each offense adds to a drive, and what each defense takes away.

They are saved as versioned JSON, which every later release must open.
"""

import json
import warnings
from collections.abc import Mapping
from dataclasses import KW_ONLY, asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import polars as pl

from playfit.arrays import Floats
from playfit.errors import InputError, PlayfitWarning, counted, listing
from playfit.football.data.drive_reader import DrivesLike, read_drives
from playfit.football.data.drives import DRIVES_PER_GAME
from playfit.football.data.leagues import GENERAL, NFL, league_named
from playfit.football.data.members import LOWER, shown_members
from playfit.football.data.teams import MAX_TEAMS, find_team, is_nfl, match_team
from playfit.football.ratings.options import NONZERO
from playfit.io.writing import PathLike, write_whole
from playfit.notebook import Tabular

FORMAT = "playfit-ratings"
VERSION = 2
_MAX_BYTES = 10 * 2**20
_LARGEST = 1e15
_NEVER_NEGATIVE = ("penalty", "drives_per_game", "margin_sd", "luck", "easing_from")
_MAY_BE_UNSET = ("home_edge", "mean_total", "easing_from")
_MEMBERS = {
    "team": str,
    "conference": str,
    "division": str,
    "top": bool,
    "offense": float,
    "defense": float,
}


@dataclass(frozen=True)
class Trust:
    """The share of the offense ratings, and of the defense ratings, that the data supports."""

    offense: float = 1.0
    defense: float = 1.0


class ByTeam(dict[str, float]):
    """A figure for each team, found under any of its spellings: `JAX` finds `JAC`."""

    def __missing__(self, name: str) -> float:
        team = match_team(name, self.keys())
        if team is None:
            raise KeyError(name)
        return self[team]

    def __contains__(self, name: object) -> bool:
        return match_team(str(name), self.keys()) is not None

    def get(self, name: str, default: Any = None) -> Any:
        return super().get(match_team(name, self.keys()) or name, default)


@dataclass(frozen=True, repr=False)
class Ratings(Tabular):
    """The model `end - start = offense[A] - defense[B] + constant`, in points a drive.

    Attributes:
        constant: The change on a drive between teams rated 0.
        offense: What each team's offense adds. Higher is better.
        defense: What each team's defense takes away. Higher is better.
        penalty: The penalty that they were fitted with.
        drives_per_game: The number of drives that one team has in a game.
        trust: What `shrunk` scales them by.
        home_edge: The home team's advantage in points, where it was learned.
        mean_total: The points in a game between average teams, where that was learned.
        margin_sd: Their own uncertainty about a matchup's margin, in points.
        league: "nfl", "college" or "general": whose rules and style their games are played by.
        luck: The sd of a game's margin as a multiple of that style's, where it was learned.
        easing_from: The mean margin past which a favourite eases off, where that was learned.
        conferences: Each team's conference, where it is known.
        top_division: The teams to show unless asked for more; empty if that is all of them.
        description: What they were fitted on.
        notes: What was assumed in fitting.
    """

    constant: float
    offense: Mapping[str, float]
    defense: Mapping[str, float]
    penalty: float = 0.0
    _: KW_ONLY
    drives_per_game: float = DRIVES_PER_GAME
    trust: Trust = Trust()
    home_edge: float | None = None
    mean_total: float | None = None
    margin_sd: float = 0.0
    league: str = GENERAL.name
    luck: float = 1.0
    easing_from: float | None = None
    conferences: Mapping[str, str] = field(default_factory=dict)
    top_division: tuple[str, ...] = ()
    description: str = ""
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        # The class is frozen, so its fields can be tidied only through `object`.
        object.__setattr__(self, "offense", ByTeam(self.offense))
        object.__setattr__(self, "defense", ByTeam(self.defense))
        object.__setattr__(self, "league", league_named(self.league).name)
        known = {team: name for team, name in self.conferences.items() if name}
        object.__setattr__(self, "conferences", known)
        object.__setattr__(self, "top_division", tuple(self.top_division))
        unrated = sorted({*known, *self.top_division} - self.offense.keys())
        if unrated:
            raise InputError(
                f"conferences and top_division may name only rated teams, not {listing(unrated)}"
            )

    def __repr__(self) -> str:
        source = f", from {self.description}" if self.description else ""
        return f"<Ratings: {counted(len(self.offense), 'team')}{source}>"

    @property
    def teams(self) -> tuple[str, ...]:
        return tuple(self.offense)

    def predict(self, offense: str, defense: str) -> float:
        """The expected change on one of `offense`'s drives against `defense`."""
        added = self.offense[find_team(offense, self.teams)]
        taken_away = self.defense[find_team(defense, self.teams)]
        return added - taken_away + self.constant

    def loss(self, drives: DrivesLike, penalty: float = 0.0) -> float:
        """The mean squared error on `drives`, plus `penalty` x the sum of absolute parameters."""
        drives = read_drives(drives)
        unrated = [team for team in drives.teams if team not in self.offense]
        if unrated:
            message = f"Teams without ratings count as 0: {listing(unrated)}."
            warnings.warn(message, PlayfitWarning, stacklevel=2)

        def per_drive(unit: str, ratings: Mapping[str, float]) -> Floats:
            values = np.array([ratings.get(team, 0) for team in drives.categories])
            return values.take(drives.frame[unit].to_physical())

        predicted = per_drive("offense", self.offense) - per_drive("defense", self.defense)
        errors = drives.frame["change"].to_numpy() - predicted - self.constant
        return float(np.mean(errors**2) + penalty * sum(map(abs, self._parameters())))

    def count_nonzero(self, threshold: float = NONZERO) -> int:
        """The number of parameters, the constant included, of size `threshold` or more."""
        return sum(value != 0 and abs(value) >= threshold for value in self._parameters())

    def shrunk(self) -> "Ratings":
        """The ratings shrunk toward the league's average, by the shares in `trust`."""

        def scaled(ratings: Mapping[str, float], share: float) -> dict[str, float]:
            mean = fmean(ratings.values())
            return {team: value - (1 - share) * (value - mean) for team, value in ratings.items()}

        return replace(
            self,
            offense=scaled(self.offense, self.trust.offense),
            defense=scaled(self.defense, self.trust.defense),
            trust=Trust(),
        )

    def to_frame(self, division: str | None = None, conference: str | None = None) -> pl.DataFrame:
        """`rank`, `team`, `offense`, `defense`, `net` and `constant`, the best team first.

        It has the top division's teams, unless another `division`, "all" or a `conference` is
        named. Where conferences are known, they follow `team`.
        """
        teams = shown_members(self._members(), division, conference, "This set of ratings")
        net = pl.col("offense") + pl.col("defense")
        # Rounding keeps teams that are rated alike level.
        rank = net.round(10).rank("min", descending=True)
        table = teams.select(
            rank.alias("rank"),
            "team",
            "conference",
            "offense",
            "defense",
            net=net,
            constant=self.constant,
        )
        return table.sort("rank", "team").drop([] if self.conferences else "conference")

    def save(self, path: PathLike) -> None:
        """Write versioned JSON, which `load_ratings` reads."""
        document = {"format": FORMAT, "version": VERSION, **asdict(self)}
        text = json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False)
        write_whole(path, text + "\n")

    def _members(self) -> pl.DataFrame:
        """The teams as `shown_members` takes them, with their ratings."""
        league = league_named(self.league)
        top = set(self.top_division or self.teams)
        # Many teams share a conference, so each one's division is looked up once.
        division_of = cache(league.division_of)
        rows = []
        for team, offense in self.offense.items():
            conference = self.conferences.get(team)
            lower_division = (conference and division_of(conference)) or LOWER
            division = league.top_division if team in top else lower_division
            rows.append((team, conference, division, team in top, offense, self.defense[team]))
        return pl.DataFrame(rows, _MEMBERS, orient="row")

    def _parameters(self) -> list[float]:
        return [self.constant, *self.defense.values(), *self.offense.values()]


def affiliations(members: pl.DataFrame) -> dict[str, Any]:
    """`conferences` and `top_division`, as `Ratings` takes them, from one season's members."""
    return {
        "conferences": dict(members["team", "conference"].rows()),
        "top_division": () if members["top"].all() else members.filter("top")["team"],
    }


def load_ratings(path: PathLike) -> Ratings:
    """Read the ratings that `Ratings.save` wrote."""
    remedy = "Fit the ratings again, and save them."
    try:
        with Path(path).open("rb") as file:
            document = json.loads(file.read(_MAX_BYTES))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged, or not a ratings file: {error}. {remedy}") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is damaged, or not a playfit ratings file. {remedy}")
    try:
        version = _number(document, "version", low=1)
        if version <= VERSION:
            return _ratings(_upgraded(document) if version < 2 else document)
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}. {remedy}") from error
    raise InputError(
        f"{path} was saved by a newer playfit (format version {version:g}; "
        f"this one reads up to {VERSION}). Upgrade playfit to open it."
    )


def _upgraded(document: dict[str, Any]) -> dict[str, Any]:
    """Version 1 named no league, and all of its ratings were played as the NFL's are."""
    league = NFL if is_nfl(_typed(document, "offense", dict)) else GENERAL
    return document | {"league": league.name, "luck": 1, "conferences": {}, "top_division": []}


def _ratings(document: dict[str, Any]) -> Ratings:
    offense, defense, trust, conferences = (
        _typed(document, key, dict) for key in ("offense", "defense", "trust", "conferences")
    )
    if offense.keys() != defense.keys() or not 2 <= len(offense) <= MAX_TEAMS:
        raise ValueError(f"'offense' and 'defense' must rate the same 2 to {MAX_TEAMS:,} teams")
    fields: dict[str, Any] = {
        key: _number(document, key, low=0 if key in _NEVER_NEGATIVE else -_LARGEST)
        for key in ("constant", *_NEVER_NEGATIVE, *_MAY_BE_UNSET)
        if key not in _MAY_BE_UNSET or document.get(key) is not None
    }
    fields |= {key: _typed(document, key, str) for key in ("league", "description")}
    for key in ("top_division", "notes"):
        fields[key] = tuple(map(str, _typed(document, key, list)))
    return Ratings(
        offense={team: _number(offense, team) for team in offense},
        defense={team: _number(defense, team) for team in offense},
        trust=Trust(*(_number(trust, unit, low=0, high=1) for unit in ("offense", "defense"))),
        conferences={team: _typed(conferences, team, str) for team in conferences},
        **fields,
    )


def _typed(document: dict[str, Any], key: str, kind: type) -> Any:
    if not isinstance(document.get(key), kind):
        raise ValueError(f"{key!r} is missing or of the wrong kind")
    return document[key]


def _number(
    document: dict[str, Any], key: str, low: float = -_LARGEST, high: float = _LARGEST
) -> float:
    value: Any = document.get(key)
    value_is_number = type(value) in (int, float)  # `isinstance` would let True through
    if not (value_is_number and low <= value <= high):
        raise ValueError(f"{key!r} is missing, out of range or not a number")
    return float(value)
