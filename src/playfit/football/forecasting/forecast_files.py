"""Reading other people's forecasts, to grade beside ours."""

import re
from collections.abc import Sequence
from pathlib import PurePath

import polars as pl

from playfit.errors import InputError, counted, listing
from playfit.football.data.teams import franchise
from playfit.io.tables import ROW, Column, Source, Table, each_source, name_key, open_table

_GAME_ID = Column("game_id", "text")
_WIN = Column("home_win_probability", aliases=("home_win_prob", "home_wp"), blanks=True)
_TIE = Column("tie_probability", optional=True, blanks=True)
_MARGIN = Column("home_margin", optional=True, blanks=True)
_ABOUT_THE_GAME = (
    "game_id game_type gameday season week date neutral playoff result total home_team away_team "
    "home_score away_score spread_line total_line home_moneyline away_moneyline"
)
_OTHER_CHANCES = {"away", "visitor", "road", "tie", "draw", "cover", "push", "over", "under"}
_FEWEST_TO_CHECK = 20
_REVERSED = -0.3  # a correlation with our margins; a real forecaster's is about +0.9


def read_forecast_files(
    source: Source | Sequence[Source], games: pl.DataFrame
) -> tuple[dict[str, pl.DataFrame], tuple[str, ...]]:
    """Each forecaster's `game` (a row of `games`), `chance` and any `home_margin`; and notes.

    A table has `game_id`, and either our own columns or a column for each forecaster.
    """
    forecasters: dict[str, pl.DataFrame] = {}
    notes: tuple[str, ...] = ()
    for each in each_source(source):
        table = open_table(each, [_GAME_ID, _WIN])
        has_our_columns = table.has(_WIN)
        chances = [_WIN] if has_our_columns else _chance_columns(table)
        extras = [_TIE, _MARGIN] if has_our_columns else []
        frame = table.read([_GAME_ID, *chances, *extras])
        game = _find_games(table, frame, games)
        for column in chances:
            chance = frame[column.name]
            _check_chances(table, frame[ROW], chance, games["home_margin"].gather(game))
            if has_our_columns and _TIE.name in frame:
                chance += frame[_TIE.name].fill_null(0) / 2
            forecasts = pl.DataFrame({"game": game, "chance": chance})
            if has_our_columns and _MARGIN.name in frame:
                forecasts = forecasts.with_columns(frame[_MARGIN.name])
            name = PurePath(table.name).stem if has_our_columns else column.name
            if name in forecasters:
                name += f" ({len(forecasters) + 1})"
            forecasters[name] = forecasts.drop_nulls(["game", "chance"])
        notes += tuple(table.notes)
    return forecasters, notes


def _chance_columns(table: Table) -> list[Column]:
    """By the documented layout, every column is a forecaster's but those that describe the game."""
    about_the_game = set(map(name_key, _ABOUT_THE_GAME.split()))
    names = [name for name in table.columns if name_key(name) not in about_the_game]
    cells = table.read([_GAME_ID, *(Column(name, "text", blanks=True) for name in names)])
    # One digit anywhere is enough, so that a forecast with bad cells is refused and not skipped.
    numeric = [name for name in names if cells[name].str.contains(r"^[^A-Za-z]*\d").any()]
    if not numeric:
        raise InputError(
            f"{table.name} has no column of home win probabilities, from 0 to 1, beside game_id."
        )
    others = [name for name in numeric if _OTHER_CHANCES & set(re.findall("[a-z]+", name.lower()))]
    if others:
        raise InputError(
            f"{table.name}: by its name, {listing(others)} is not the home team's chance of "
            f"winning. Remove it, or call the column to be graded {_WIN.name}."
        )
    skipped = [name for name in names if name not in numeric]
    if skipped:
        table.notes.append(f"{table.name}: no numbers, so not forecasts: {listing(skipped)}.")
    return [Column(name, blanks=True) for name in numeric]


def _find_games(table: Table, frame: pl.DataFrame, games: pl.DataFrame) -> pl.Series:
    """Each row's place in `games`, or null. An id may spell its teams by other codes."""
    places = {_id_key(game_id): game for game_id, game in games["game_id", "game"].rows()}
    found = pl.Series([places.get(_id_key(each)) for each in frame["game_id"]], dtype=pl.UInt32)
    strays = frame["game_id"].filter(found.is_null())
    if len(strays):
        table.notes.append(
            f"{table.name}: left out {counted(len(strays), 'row')} with no game in the schedule: "
            f"{listing(strays, 3)}."
        )
    repeats = frame.filter(found.is_not_null() & ~found.is_first_distinct())
    if len(repeats):
        raise table.error(repeats[ROW][0], f"{repeats['game_id'][0]} is listed twice. Keep one.")
    return found


def _id_key(game_id: str) -> str:
    return "_".join(map(franchise, game_id.split("_")))


def _check_chances(
    table: Table, rows: pl.Series, chances: pl.Series, our_margins: pl.Series
) -> None:
    """Refuse percentages, and what lies from 0 to 1 but is not the home team's chance."""
    impossible = ~chances.is_between(0, 1)
    if impossible.any():
        raise table.error(
            rows.filter(impossible)[0],
            f"{chances.name} is {chances.filter(impossible)[0]:g}, but each column of numbers must "
            "be the home team's chance of winning, from 0 to 1. Correct it or remove the column.",
        )
    known = (chances + our_margins).count()
    if known < _FEWEST_TO_CHECK:
        return
    what = f"{table.name}: {chances.name}"
    if chances.is_in([0.0, 1.0]).sum() > 0.9 * chances.count():
        raise InputError(f"{what} is nearly all 0 or 1, so it is no forecast. Remove the column.")
    if pl.select(pl.corr(chances, our_margins)).item() < _REVERSED:
        raise InputError(
            f"{what} is lowest where the home team is strongest, so it seems to be the away "
            "team's chance. Give the home team's."
        )
