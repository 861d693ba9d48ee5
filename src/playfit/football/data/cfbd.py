"""Downloading college games, lines, rankings and drives from CollegeFootballData's API.

The requests follow its published specification, as its own client (`cfbd` 5.33) does.
"""

import json
import math
import time
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

from playfit.errors import InputError
from playfit.football.data.downloads import Downloads, end_of, lifetime
from playfit.football.data.drive_reader import read_drives
from playfit.football.data.drives import Drives
from playfit.football.data.layouts import Sources
from playfit.football.data.rankings import read_rankings
from playfit.football.data.schedule import Schedule
from playfit.football.data.schedule_reader import read_schedule
from playfit.io.formats import Grid, Record, records_grid
from playfit.progress import Progress, silent

_ADDRESS = "https://api.collegefootballdata.com"
# For each endpoint: its first season, its further parameters, and a field that a record needs.
_ENDPOINTS = {
    "games": (1869, "seasonType=both", "id"),
    "lines": (2013, "seasonType=both", "lines"),
    "rankings": (2014, "poll=cfp", "polls"),
    "drives": (2001, "seasonType=both&classification=fbs", "gameId"),
}


class _EmptyError(InputError):
    """The service has no such records."""


def download_college_schedule(
    seasons: Iterable[int],
    *,
    games: Sources | None = None,
    lines: Sources | None = None,
    progress: Progress = silent,
    **reading: Any,
) -> Schedule:
    """These seasons' games and lines, with the playoff committee's lists as its `rankings`.

    It needs a key in the variable CFBD_API_KEY. `games` or `lines` that are given take the place
    of their download, and `reading` is passed to `read_schedule`.
    """
    seasons = sorted(set(seasons))
    downloads = Downloads("CFBD", _ADDRESS, "CFBD_API_KEY")
    if games is None:
        games = _tables(downloads, "games", seasons, progress)
    if lines is None:
        lines = _tables(downloads, "lines", seasons, progress)
    schedule = read_schedule(games, lines=lines, **reading)
    try:
        lists = _tables(downloads, "rankings", seasons, progress)
        schedule = replace(schedule, rankings=read_rankings(lists) if lists else None)
    except InputError as error:  # playoff odds can do without them, and nothing else needs them
        downloads.notes.append(f"Went on without the committee's rankings. {error}")
    return replace(schedule, notes=downloads.all_notes() + schedule.notes)


def download_college_drives(
    seasons: Iterable[int], *, progress: Progress = silent, **reading: Any
) -> Drives:
    """The drives of these seasons' FBS games. It needs a key in the variable CFBD_API_KEY.

    `reading` is passed to `read_drives`.
    """
    seasons = sorted(set(seasons))
    downloads = Downloads("CFBD", _ADDRESS, "CFBD_API_KEY")
    games = read_schedule(
        _tables(downloads, "games", seasons, progress), words=reading.get("words")
    )
    drives = read_drives(_tables(downloads, "drives", seasons, progress), schedule=games, **reading)
    return replace(drives, notes=downloads.all_notes() + drives.notes)


def _tables(
    downloads: Downloads, endpoint: str, seasons: list[int], progress: Progress
) -> list[Grid]:
    """A table for each season that has any such records. Games and drives must be found."""
    first_season, parameters, needed = _ENDPOINTS[endpoint]
    is_essential = endpoint in ("games", "drives")
    # Each request counts against the user's quota, so none is made for a season that cannot be.
    latest = datetime.now(UTC).year + 1
    possible = [season for season in seasons if first_season <= season <= latest]

    def parse(season: int, body: bytes) -> list[Record]:
        records = json.loads(body)
        if not isinstance(records, list) or not all(isinstance(each, dict) for each in records):
            raise ValueError
        # Only a season under way may truly have no lines or rankings. No other such reply is kept.
        if not records and (is_essential or end_of(season) < time.time()):
            raise _EmptyError("it has none")
        return [record for record in records if record.get(needed)]

    tables = []
    for done, season in enumerate(possible):
        progress(done, len(possible))
        what = f"{endpoint} for {season}"
        path = f"{endpoint}?year={season}&{parameters}"
        try:
            records = downloads.get(what, path, lifetime(season, math.inf), partial(parse, season))
        except InputError as error:
            if is_essential and not isinstance(error, _EmptyError):
                raise
            downloads.notes.append(f"{error} Went on without them.")
            continue
        if records:
            dated = [{"season": season} | record for record in records]
            tables.append(records_grid(dated, f"CFBD's {what}"))
    if is_essential and not tables:
        raise InputError(f"CFBD has no {endpoint} for those seasons. Choose others.")
    return tables
