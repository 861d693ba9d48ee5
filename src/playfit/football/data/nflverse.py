"""Downloading nflverse's schedule and play-by-play."""

import io
import time
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import polars as pl

from playfit.errors import InputError, listing
from playfit.football.data import plays
from playfit.football.data.downloads import (
    DAY,
    HOUR,
    MINUTE,
    Downloads,
    NotPublishedError,
    end_of,
    lifetime,
)
from playfit.football.data.drive_reader import read_drives
from playfit.football.data.drives import Drives
from playfit.football.data.expressions import SEASON
from playfit.football.data.findings import Notes
from playfit.football.data.schedule import Schedule
from playfit.football.data.schedule_reader import read_schedule
from playfit.progress import Progress, silent

FIRST_SEASON = 1999

_ADDRESS = "https://github.com/nflverse/nflverse-data/releases/download"
# nflverse updates the schedule every few minutes in season and play-by-play after each game day.
# A finished season changes only when it is corrected.
_SCHEDULE_LIFE = 5 * MINUTE
_FINISHED_SEASON_LIFE = 30 * DAY


def download_schedule(last_season: int | None = None, **reading: Any) -> Schedule:
    """The NFL's games from 1999 to `last_season`, by default the latest that is scheduled.

    `reading` is passed to `read_schedule`, as in `cancelled=["2022_17_BUF_CIN"]`.
    """
    downloads = Downloads("nflverse", _ADDRESS)
    games = downloads.get("schedule", "schedules/games.parquet", _SCHEDULE_LIFE, pl.read_parquet)
    if last_season is not None:
        if last_season not in games["season"]:
            raise InputError(
                f"nflverse's schedule has {FIRST_SEASON}-{games['season'].sort()[-1]}, "
                f"not {last_season}. Choose seasons among those."
            )
        games = games.filter(last_season >= SEASON)
    schedule = read_schedule(games, **reading)
    return replace(schedule, notes=downloads.all_notes() + schedule.notes)


def download_drives(
    seasons: Iterable[int], *, progress: Progress = silent, **reading: Any
) -> Drives:
    """The drives of these NFL seasons. One that has no plays yet is left out, with a note.

    `reading` is passed to `read_drives`.
    """
    seasons = sorted(set(seasons))
    drives, notes = download_plays(seasons, None, progress, **reading)
    if drives is None:
        raise InputError(
            f"nflverse has no play-by-play for {listing(seasons)} yet. Choose earlier seasons."
        )
    return replace(drives, notes=notes + drives.notes)


def download_plays(
    seasons: Iterable[int], schedule: Schedule | None, progress: Progress, **reading: Any
) -> tuple[Drives | None, Notes]:
    """The drives of the seasons that have begun, by any `schedule`, and notes on the download."""
    seasons = sorted(seasons)
    listed = schedule.seasons if schedule else ()
    latest = max([datetime.now(UTC).year, *listed])
    if not seasons or seasons[0] < FIRST_SEASON or seasons[-1] > latest:
        raise InputError(
            f"nflverse has play-by-play from {FIRST_SEASON} to the season under way. "
            "Choose seasons among those."
        )
    downloads = Downloads("nflverse", _ADDRESS)
    frames = []
    for done, season in enumerate(seasons):
        progress(done, len(seasons))
        statuses = set(schedule.games(season)["status"]) if schedule and season in listed else set()
        if statuses and "played" not in statuses:
            continue
        is_under_way = "scheduled" in statuses or time.time() < end_of(season)
        life = HOUR if is_under_way else lifetime(season, _FINISHED_SEASON_LIFE)
        what = f"play-by-play for {season}"
        try:
            frame = downloads.get(what, f"pbp/play_by_play_{season}.parquet", life, _read_plays)
        except NotPublishedError:
            if not is_under_way:
                raise
            downloads.notes.append(f"nflverse has no {what} yet, so went on without it.")
            continue
        if not frame.is_empty():
            frames.append(frame)
    progress(len(seasons), len(seasons))
    drives = read_drives(frames, schedule=schedule, **reading) if frames else None
    return drives, downloads.all_notes()


def _read_plays(body: bytes) -> pl.DataFrame:
    """Only the columns that we use, of some 370."""
    needed = [name for column in plays.COLUMNS for name in (column.name, *column.aliases)]
    table = pl.scan_parquet(io.BytesIO(body))
    return table.select(pl.selectors.by_name(needed, require_all=False)).collect()
