"""Finding the game that each drive belongs to."""

from dataclasses import dataclass

import polars as pl

from playfit.errors import InputError, counted, listing
from playfit.football.data.calendar import FIRST_YEAR
from playfit.football.data.drives import Drives
from playfit.football.data.teams import match_team
from playfit.football.forecasting.fixtures import Fixtures

_PAIRING = ["week", "team", "opponent"]


@dataclass(frozen=True)
class Matched:
    """The drives of played games.

    Attributes:
        frame: `side` (a row of `Fixtures.sides`), `change` and `yards` for each drive.
        notes: The drives that were left out, and the seasons that were assumed.
    """

    frame: pl.DataFrame
    notes: tuple[str, ...]


def match_drives(fixtures: Fixtures, drives: Drives) -> Matched:
    """Match by game id where it is shared, and otherwise by season, week and teams."""
    notes: list[str] = []
    spelled = [match_team(name, fixtures.numbers) for name in drives.categories]
    numbers = pl.Series([fixtures.numbers.get(name or "") for name in spelled], dtype=pl.Int64)
    absent = {"game_id": pl.String, "yards": pl.Float64}
    outings = (
        drives.frame.with_columns(
            pl.lit(None, kind).alias(name)
            for name, kind in absent.items()
            if name not in drives.frame
        )
        .group_by("season", "week", "offense", "defense", maintain_order=True)
        .agg("change", "yards", pl.first("game_id"), drives=pl.len())
        .with_columns(
            team=pl.lit(numbers).gather(pl.col("offense").to_physical()),
            opponent=pl.lit(numbers).gather(pl.col("defense").to_physical()),
        )
    )
    sides = fixtures.sides.select("season", "game_id", "played", *_PAIRING).with_row_index("side")
    outings = _dated(outings, drives, sides, notes)

    def look_up(*keys: str) -> pl.Series:
        found = sides.unique(keys, keep="first").select(*keys, "side")
        return outings.select(keys).join(found, keys, "left", maintain_order="left")["side"]

    side = look_up("season", "game_id", "team").fill_null(look_up("season", *_PAIRING))
    outings = outings.with_columns(side, played=sides["played"].gather(side).fill_null(False))
    _report(outings.filter(~pl.col("played")), fixtures, notes)
    kept = outings.filter("played").select("side", "change", "yards")
    return Matched(kept.explode("change", "yards", empty_as_null=False), tuple(notes))


def _dated(
    outings: pl.DataFrame, drives: Drives, sides: pl.DataFrame, notes: list[str]
) -> pl.DataFrame:
    """Where either table had no season column, tell the season by who played whom and when."""
    scheduled = set(sides["season"].unique())
    years = {}
    for season in set(drives.seasons) - scheduled:
        if season not in drives.undated and max(scheduled) >= FIRST_YEAR:
            continue
        own = outings.filter(season=season).select(_PAIRING)
        shared = sides.join(own, _PAIRING).group_by("season").len()
        fitting = shared.filter(2 * pl.col("len") > len(own))["season"].sort()
        if len(fitting) > 1:
            raise InputError(
                f"The drives of season {season} fit seasons {listing(fitting)} of the schedule "
                "alike. Give both tables a season column."
            )
        if len(fitting):
            years[season] = fitting[0]
    notes += [
        f"Took the drives' season {season} to be the schedule's {year}, by their games."
        for season, year in sorted(years.items())
    ]
    return outings.with_columns(pl.col("season").replace(years)) if years else outings


def _report(unused: pl.DataFrame, fixtures: Fixtures, notes: list[str]) -> None:
    last = fixtures.last_played
    is_later = pl.col("side").is_not_null() | (last.compare() > 0 if last else True)
    if later := int(unused.filter(is_later)["drives"].sum()):
        notes.append(f"Left out {counted(later, 'drive')} of games with no result in the schedule.")
    if not (strays := unused.filter(~is_later)).is_empty():
        teams = pl.col("offense", "defense").cast(pl.String)
        games = strays.select(
            pl.format(
                "{}-{} in week {} of {}",
                pl.min_horizontal(teams),
                pl.max_horizontal(teams),
                "week",
                "season",
            ).unique(maintain_order=True)
        )
        notes.append(
            f"Left out {counted(int(strays['drives'].sum()), 'drive')} that match no game in the "
            f"schedule: {listing(games.to_series(), 4)}."
        )
