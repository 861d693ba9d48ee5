"""The options that say where a command's games and drives come from."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from playfit import football
from playfit.cli.output import note, progress_bar
from playfit.cli.spans import parse_span
from playfit.errors import InputError

if TYPE_CHECKING:
    from playfit.football.data.drives import Drives
    from playfit.football.data.schedule import Schedule

ScheduleOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Games: season, week, home and away teams, and scores."),
]
DrivesOption = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="Drives or play-by-play. Repeat it for more files."),
]
NflverseOption = Annotated[
    str | None,
    typer.Option(metavar="A-B", help="Download these seasons from nflverse, in place of files."),
]
CancelledOption = Annotated[
    list[str] | None,
    typer.Option(metavar="GAME_ID", help="A blank game that will not be played. Repeatable."),
]
PastLinesOption = Annotated[
    bool, typer.Option("--past-lines", help="Also learn from earlier weeks' closing lines.")
]
QuarterbackOption = Annotated[
    list[str] | None,
    typer.Option("--qb", metavar='TEAM="NAME"', help="A team's starting quarterback. Repeatable."),
]
ThroughWeekOption = Annotated[
    int | None, typer.Option(metavar="W", help="Replay the end of week W, seeing nothing later.")
]
RunsOption = Annotated[int, typer.Option(help="The number of seasons to simulate.")]


@dataclass(frozen=True)
class League:
    """What the options led to. There may be no drives."""

    schedule: "Schedule"
    drives: "Drives | None"


def load_drives(files: list[Path] | None, nflverse: str | None) -> "Drives":
    """Read or download the drives, and print what was assumed."""
    if bool(files) == bool(nflverse):
        raise InputError(
            "Give either files of drives or --nflverse with seasons, such as 2019-2025."
        )
    if nflverse:
        return _download_drives(parse_seasons(nflverse))
    with progress_bar("Reading drives") as progress:
        drives = football.read_drives(files or [], progress=progress)
    note(*drives.notes)
    return drives


def _download_drives(seasons: range) -> "Drives":
    with progress_bar("Downloading play-by-play") as progress:
        drives = football.download_drives(seasons, progress=progress)
    note(*drives.notes)
    return drives


def load_league(
    schedule: Path | None,
    drives: list[Path] | None,
    nflverse: str | None,
    cancelled: list[str] | None = None,
) -> League:
    """Read or download the schedule and any drives. A file takes the place of its download."""
    if schedule is not None:
        games = football.read_schedule(schedule, cancelled=cancelled or ())
    elif nflverse:
        last = parse_seasons(nflverse)[-1]
        games = football.download_schedule(last, cancelled=cancelled or ())
    else:
        raise InputError("Give --schedule FILE, or --nflverse with seasons, such as 2019-2025.")
    note(*games.notes)
    if drives or not nflverse:
        return League(games, load_drives(drives, None) if drives else None)
    # A season has no play-by-play until its first game has been played.
    begun = set(games.frame.drop_nulls("home_score")["season"])
    seasons = [
        each for each in parse_seasons(nflverse) if each in begun or each not in games.seasons
    ]
    return League(games, _download_drives(range(seasons[0], seasons[-1] + 1)) if seasons else None)


def parse_seasons(text: str) -> range:
    """`2019-2025`, or one season."""
    return parse_span(text, "seasons", "2019-2025")


def parse_quarterbacks(choices: list[str] | None) -> dict[str, str]:
    """Each `--qb TEAM=NAME` as team and name."""
    starters = {}
    for choice in choices or []:
        team, _, name = (part.strip().strip("\"'") for part in choice.partition("="))
        if not team or not name:
            raise InputError(f'Give a quarterback as --qb KC="Patrick Mahomes", not {choice!r}.')
        starters[team] = name
    return starters
