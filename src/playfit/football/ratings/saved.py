"""The saved form of ratings: versioned JSON that every later release must open."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from playfit.errors import InputError
from playfit.files import PathLike, write_whole
from playfit.football.data.teams import MAX_TEAMS
from playfit.football.ratings.model import Ratings, Trust

FORMAT = "playfit-ratings"
VERSION = 1
_MAX_BYTES = 10 * 2**20
_LARGEST = 1e15


def save_ratings(ratings: Ratings, path: PathLike) -> None:
    document = {"format": FORMAT, "version": VERSION, **asdict(ratings)}
    write_whole(path, json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def load_ratings(path: PathLike) -> Ratings:
    """Read the ratings that `Ratings.save` or `--save` wrote."""
    remedy = "Save it again with `playfit football fit DRIVES --save FILE`."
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
        if (version := _number(document, "version", low=1)) <= VERSION:
            return _ratings(document)
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}. {remedy}") from error
    raise InputError(
        f"{path} was saved by a newer playfit (format version {version:g}; "
        f"this one reads up to {VERSION}). Upgrade playfit to open it."
    )


def _ratings(document: dict[str, Any]) -> Ratings:
    offense, defense, trust = (
        _typed(document, key, dict) for key in ("offense", "defense", "trust")
    )
    if offense.keys() != defense.keys() or not 2 <= len(offense) <= MAX_TEAMS:
        raise ValueError(f"'offense' and 'defense' must rate the same 2 to {MAX_TEAMS:,} teams")
    "".join(
        [*offense, _typed(document, "description", str)]
    ).encode()  # JSON allows half characters
    return Ratings(
        _number(document, "constant"),
        {team: _number(offense, team) for team in offense},
        {team: _number(defense, team) for team in offense},
        _number(document, "penalty", low=0),
        drives_per_game=_number(document, "drives_per_game", low=0),
        trust=Trust(*(_number(trust, side, low=0, high=1) for side in ("offense", "defense"))),
        home_edge=_number_if_set(document, "home_edge"),
        mean_total=_number_if_set(document, "mean_total"),
        margin_sd=_number(document, "margin_sd", low=0),
        description=document["description"],
        notes=tuple(map(str, _typed(document, "notes", list))),
    )


def _typed(document: dict[str, Any], key: str, kind: type) -> Any:
    if not isinstance(document.get(key), kind):
        raise ValueError(f"{key!r} is missing or of the wrong kind")
    return document[key]


def _number(
    document: dict[str, Any], key: str, low: float = -_LARGEST, high: float = _LARGEST
) -> float:
    value = document.get(key)
    if not isinstance(value, int | float) or isinstance(value, bool) or not low <= value <= high:
        raise ValueError(f"{key!r} is missing, out of range or not a number")
    return float(value)


def _number_if_set(document: dict[str, Any], key: str) -> float | None:
    return None if document.get(key) is None else _number(document, key)
