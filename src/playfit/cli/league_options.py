"""The options that say where a command's games and drives come from."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any

from playfit import football
from playfit.cli.command import Argument, Files, Option, Texts
from playfit.cli.options import ColumnOption, SheetOption, parse_pairs, parse_span
from playfit.cli.output import progress_bar
from playfit.errors import InputError

if TYPE_CHECKING:
    from playfit.football import Drives, Schedule
    from playfit.football.data.schedule_reader import About
    from playfit.io.tables import Column

_OR_DOWNLOAD = "or seasons to download, as in --nflverse 2019-2025 or --cfbd 2023-2026."


@dataclass(frozen=True)
class _SourceOptions:
    """What to download, and how to read files."""

    nflverse: Annotated[
        str | None,
        Option(metavar="A-B", help="Download these NFL seasons from nflverse."),
    ] = None
    cfbd: Annotated[
        str | None,
        Option(
            metavar="A-B",
            help="Download these college seasons from CollegeFootballData. Put your key in the "
            "variable CFBD_API_KEY.",
        ),
    ] = None
    league: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Whose rules to use: nfl, college or general.  [default: told from the teams]",
        ),
    ] = None
    column: ColumnOption = ()
    word: Annotated[
        Texts,
        Option(
            metavar="WORD=MEANING",
            help="Say what a word or a team's name in the files means. Repeatable.",
        ),
    ] = ()
    sheet: SheetOption = None

    def __post_init__(self) -> None:
        if self.nflverse and self.cfbd:
            raise InputError("Give --nflverse or --cfbd, not both.")

    def _reading(self, games: Files, drives: Files) -> tuple[dict[str, Any], dict[str, Any]]:
        """The keywords for reading these files of games, and for these files of drives."""
        words = parse_pairs(self.word, "--word", "Division=REG")
        shared = {"league": self.league, "words": words, "sheet": self.sheet}
        of_games, of_drives = _share_columns(self.column, games, drives, self.sheet)
        return shared | {"columns": of_games}, shared | {"columns": of_drives}


@dataclass(frozen=True)
class LeagueOptions(_SourceOptions):
    """A schedule, and any lines and drives. A file takes the place of its download."""

    schedule: Annotated[
        Files,
        Option(
            metavar="FILE",
            help="The games: weeks or dates, teams and scores. Repeat it, or give a folder or a "
            "pattern.",
        ),
    ] = ()
    lines: Annotated[
        Files,
        Option(metavar="FILE", help="Betting lines, a row for each game or bookmaker. Repeatable."),
    ] = ()
    drives: Annotated[
        Files,
        Option(metavar="FILE", help="Drives or play-by-play. Repeatable."),
    ] = ()
    cancelled: Annotated[
        Texts,
        Option(metavar="GAME_ID", help="A blank game that will not be played. Repeatable."),
    ] = ()

    def load(self, about: "About" = None) -> "tuple[Schedule, Drives | None]":
        """`about` is the season or seasons that the command asks about, as for `read_schedule`."""
        files = [*self.schedule, *self.lines]
        of_games, of_drives = self._reading(files, self.drives)
        if not self.drives:  # the roles are then for the games, even if those are downloaded
            of_games["columns"] |= of_drives.pop("columns")
        of_games |= {"cancelled": self.cancelled, "about": about}
        if self.cfbd:
            with progress_bar("Downloading") as progress:
                games = football.download_college_schedule(
                    parse_seasons(self.cfbd),
                    games=self.schedule or None,
                    lines=self.lines or None,
                    progress=progress,
                    **of_games,
                )
        elif self.schedule:
            games = football.read_schedule(self.schedule, lines=self.lines, **of_games)
        elif self.nflverse:
            last_season = parse_seasons(self.nflverse)[-1]
            games = football.download_schedule(last_season, lines=self.lines, **of_games)
        else:
            raise InputError(f"Give --schedule FILE, {_OR_DOWNLOAD}")
        if self.drives:
            return games, _read_drives(self.drives, games, of_drives)
        if not self.nflverse:
            return games, None
        from playfit.football.data.nflverse import download_plays

        with progress_bar("Downloading play-by-play") as progress:
            drives, notes = download_plays(
                parse_seasons(self.nflverse), games, progress, words=of_games["words"]
            )
        return replace(games, notes=(*games.notes, *notes)), drives


@dataclass(frozen=True)
class DriveOptions(_SourceOptions):
    """Drives, and the schedule that places them if they name only their games."""

    files: Annotated[
        Files,
        Argument(
            metavar="DRIVES...", help="Drives or play-by-play: CSV, TSV, JSON, Parquet or xlsx."
        ),
    ] = ()
    schedule: Annotated[
        Files,
        Option(metavar="FILE", help="The games, for drives that have no weeks. Repeatable."),
    ] = ()

    def load(self) -> "Drives":
        seasons = self.nflverse or self.cfbd
        if bool(self.files) == bool(seasons):
            raise InputError(f"Give either files of drives, {_OR_DOWNLOAD}")
        of_games, of_drives = self._reading(self.schedule, self.files)
        if seasons:
            download = football.download_college_drives if self.cfbd else football.download_drives
            with progress_bar("Downloading drives") as progress:
                return download(parse_seasons(seasons), progress=progress, **of_drives)
        games = football.read_schedule(self.schedule, **of_games) if self.schedule else None
        return _read_drives(self.files, games, of_drives)


@dataclass(frozen=True)
class ShownOptions:
    """Which teams a table shows."""

    division: Annotated[
        str | None,
        Option(metavar="NAME|all", help="Show this division, such as FCS.  [default: the top one]"),
    ] = None
    conference: Annotated[
        str | None,
        Option(metavar="NAME", help="Show only the teams of this conference."),
    ] = None


def parse_seasons(text: str) -> range:
    """`2019-2025`, or one season."""
    return parse_span(text, "seasons", "2019-2025")


def _share_columns(
    given: Texts, games: Files, drives: Files, sheet: str | None
) -> tuple[dict[str, str], dict[str, str]]:
    """The roles for the games' files and for the drives'. Each goes where it fits best."""
    roles = parse_pairs(given, "--column", "season=Year")
    if not (roles and games and drives):
        return (roles, {}) if games else ({}, roles)
    from playfit.football.data import drive_reader, game_rows
    from playfit.io.tables import name_key, open_tables

    def fit(role: str, files: Files, known: "Sequence[Column]") -> int:
        """0 if these files have no such role, 1 if they lack its header, and otherwise 2."""
        with suppress(InputError):
            open_tables(files, known, sheet=sheet, roles={role: roles[role]})
            return 2
        return any(name_key(role) in column.keys for column in known)

    of_games = {}
    of_drives = {}
    for role, header in roles.items():
        lead = fit(role, games, game_rows.COLUMNS) - fit(role, drives, drive_reader.COLUMNS)
        if lead >= 0:
            of_games[role] = header
        if lead <= 0:
            of_drives[role] = header
    return of_games, of_drives


def _read_drives(files: Files, games: "Schedule | None", reading: dict[str, Any]) -> "Drives":
    with progress_bar("Reading drives") as progress:
        return football.read_drives(files, schedule=games, progress=progress, **reading)
