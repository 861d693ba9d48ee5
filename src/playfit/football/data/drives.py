"""A league's drives, and picking weeks and seasons from them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import polars as pl

from playfit.errors import InputError, argument, counted, listing
from playfit.football.data.expressions import SEASON, WEEK
from playfit.football.data.findings import Notes
from playfit.football.data.leagues import League
from playfit.notebook import Tabular

DRIVES_PER_GAME = 11.4
"""The number that one NFL team has in a game."""


@dataclass(frozen=True, eq=False, repr=False)
class Drives(Tabular):
    """One row a drive, as `read_drives` returns them.

    Attributes:
        frame: As `to_frame`, but with `offense` and `defense` as an Enum of all the teams.
        members: Each `season`'s `team`s, with `conference`, `division` and whether that is the
            `top` one. Picking weeks keeps the teams that did not play in them.
        undated: Seasons that we numbered, because their file has no season column.
        notes: What was assumed or left out in reading.
        league: Whose rules the games follow.
        unplaced: The ids of games whose week is not known. Their drives are in week 0.
    """

    frame: pl.DataFrame
    members: pl.DataFrame
    undated: frozenset[int]
    notes: Notes
    league: League
    unplaced: frozenset[str] = frozenset()

    def __len__(self) -> int:
        return self.frame.height

    def __repr__(self) -> str:
        teams = counted(len(self.teams), "team")
        seasons = counted(len(self.seasons), "season")
        return f"<Drives: {counted(len(self), 'drive')}, {teams}, {seasons}>"

    @cached_property
    def seasons(self) -> tuple[int, ...]:
        return tuple(self.members["season"].unique().sort())

    @cached_property
    def teams(self) -> tuple[str, ...]:
        return tuple(self.members["team"].unique().sort())

    @property
    def categories(self) -> list[str]:
        """The teams in the order of their codes in `frame`."""
        return cast(pl.Enum, self.frame["offense"].dtype).categories.to_list()

    def require_weeks(self) -> None:
        """Refuse drives that name only their game, for work that needs their weeks."""
        if self.unplaced:
            raise InputError(
                "These drives name their games but not their weeks. "
                f"Give the games too, as in {argument('schedule', 'games.csv')}."
            )

    def to_frame(self) -> pl.DataFrame:
        """`season`, `week`, `offense`, `defense`, `change`, and what else the file told."""
        return self.frame.with_columns(pl.col("offense", "defense").cast(pl.String))

    def season(self, season: int | None = None) -> "Drives":
        """One season's drives; by default the latest's."""
        season = self.seasons[-1] if season is None else season
        if season not in self.seasons:
            numbered = " (files without a season column are numbered)" if self.undated else ""
            raise InputError(
                f"There are no drives in season {season}. "
                f"The seasons are {listing(self.seasons, 30)}{numbered}."
            )
        if len(self.seasons) == 1:
            return self
        return self._keep(self.frame.filter(season=season))

    def weeks(self, first: int, last: int | None = None) -> "Drives":
        """The drives of weeks `first` to `last`, both included, in every season."""
        self.require_weeks()
        last = first if last is None else last
        kept = self.frame.filter(WEEK.is_between(first, last))
        if kept.is_empty():
            weeks = self.frame["week"].sort()
            raise InputError(
                f"There are no drives in weeks {first}-{last}. "
                f"The data has weeks {weeks[0]}-{weeks[-1]}."
            )
        return self._keep(kept)

    def last_weeks(self, count: int) -> "Drives":
        """The drives of the latest season's last `count` weeks."""
        if count < 1:
            raise InputError(f"The number of last weeks must be 1 or more, not {count}.")
        latest = self.season()
        weeks = latest.frame["week"].unique().sort().to_list()[-count:]
        return latest.weeks(weeks[0], weeks[-1])

    def _keep(self, frame: pl.DataFrame) -> "Drives":
        is_kept = SEASON.is_in(frame["season"].unique().implode())
        return replace(self, frame=frame, members=self.members.filter(is_kept))
