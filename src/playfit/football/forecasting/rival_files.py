"""Reading other people's forecasts, to grade beside ours."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

import polars as pl

from playfit.cells import looks_numeric
from playfit.errors import InputError, counted, listing
from playfit.football.data.teams import franchise, plain
from playfit.tables import ROW, Column, Source, Table, each_source, open_table

_GAME_ID = Column("game_id", "text")
_WIN = Column("home_win_probability", aliases=("home_win_prob", "home_wp"), blanks=True)
_TIE = Column("tie_probability", optional=True, blanks=True)
_MARGIN = Column("home_margin", optional=True, blanks=True)
_NOT_FORECASTS = r"(?i)(game.?id|season|week|neutral|playoff|result|total|.*(score|line))"


@dataclass(frozen=True)
class Rivals:
    """Forecasts from files.

    Attributes:
        frames: For each forecaster: `game` (a row of the schedule's games), `chance`, `margin`.
        notes: What was left out.
    """

    frames: dict[str, pl.DataFrame]
    notes: tuple[str, ...]


def read_rivals(source: Source | Sequence[Source], games: pl.DataFrame) -> Rivals:
    """Each table has `game_id`, and either our own columns or a column for each forecaster."""
    frames: dict[str, pl.DataFrame] = {}
    notes: list[str] = []
    for each in each_source(source):
        table = open_table(each, [_GAME_ID, _WIN])
        for name, frame in _read(table, games).items():
            frames[f"{name} ({len(frames) + 1})" if name in frames else name] = frame
        notes += table.notes
    return Rivals(frames, tuple(notes))


def _read(table: Table, games: pl.DataFrame) -> dict[str, pl.DataFrame]:
    ours = table.has(_WIN)
    chances = [_WIN] if ours else _chance_columns(table)
    frame = table.read([_GAME_ID, *chances, *([_TIE, _MARGIN] if ours else [])])
    for column in chances:
        if not (found := frame.filter(~pl.col(column.name).is_between(0, 1))).is_empty():
            raise table.error(
                found[ROW][0],
                f"{column.name} is {found[column.name][0]:g}, but each column of numbers must be "
                "the home team's chance of winning, from 0 to 1. Correct it or remove the column.",
            )
    frame = _with_games(table, frame, games)
    if not ours:
        return {
            column.name: frame.select("_game", chance=column.name, margin=pl.lit(None, pl.Float64))
            .rename({"_game": "game"})
            .drop_nulls("chance")
            for column in chances
        }
    tie = pl.col(_TIE.name).fill_null(0) if _TIE.name in frame else pl.lit(0)
    margin = _MARGIN.name if _MARGIN.name in frame else pl.lit(None, pl.Float64)
    own = frame.select(game="_game", chance=pl.col(_WIN.name) + tie / 2, margin=margin)
    return {PurePath(table.name).stem: own.drop_nulls("chance")}


def _chance_columns(table: Table) -> list[Column]:
    names = [name for name in table.columns if not re.fullmatch(_NOT_FORECASTS, name)]
    cells = table.read([_GAME_ID, *(Column(name, "text", blanks=True) for name in names)])
    numeric = [name for name in names if any(map(looks_numeric, cells[name].drop_nulls().head(20)))]
    if not numeric:
        raise InputError(
            f"{table.name} has no column of home win probabilities, from 0 to 1, beside game_id."
        )
    if skipped := [name for name in names if name not in numeric]:
        table.notes.append(f"{table.name}: no numbers, so not forecasts: {listing(skipped)}.")
    return [Column(name, blanks=True) for name in numeric]


def _with_games(table: Table, frame: pl.DataFrame, games: pl.DataFrame) -> pl.DataFrame:
    ids = games["game_id"].to_list()
    exact = {plain(name): at for at, name in enumerate(ids)}
    by_franchise = {_by_franchise(name): at for at, name in enumerate(ids)}
    rows = [
        exact.get(plain(name), by_franchise.get(_by_franchise(name))) for name in frame["game_id"]
    ]
    frame = frame.with_columns(_game=pl.Series(rows, dtype=pl.Int64))
    if not (strays := frame.filter(pl.col("_game").is_null())).is_empty():
        table.notes.append(
            f"{table.name}: left out {counted(len(strays), 'row')} with no game in the schedule: "
            f"{listing(strays['game_id'], 3)}."
        )
    frame = frame.drop_nulls("_game")
    if not (repeats := frame.filter(~pl.col("_game").is_first_distinct())).is_empty():
        raise table.error(repeats[ROW][0], f"{repeats['game_id'][0]} is listed twice. Keep one.")
    return frame


def _by_franchise(game_id: str) -> str:
    return "_".join(map(franchise, game_id.split("_")))
