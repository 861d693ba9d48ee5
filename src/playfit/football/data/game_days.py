"""Reading games' dates, which a spreadsheet may have saved in any country's form."""

import polars as pl

from playfit.tables import Table

_FORMS = ("%Y %m %d", "%m %d %Y", "%d %m %Y", "%m %d %y", "%d %m %y")
_NAMED_FORMS = ("%d %B %Y", "%B %d %Y", "%d %B %y")
_EXCEL_EPOCH = -25_569  # in days since 1970


def game_days(table: Table, frame: pl.DataFrame) -> pl.Series:
    """The `gameday` column as dates. 10/03/2021 is read as keeps each week's games together."""
    written = frame["gameday"]
    words = written.str.replace(r"[T ]\d\d?:\d\d.*", "").str.replace_all(r"[-/., ]+", " ")
    serial = written.cast(pl.Float64, strict=False)
    readings = [words.str.to_date(_FORMS[0], strict=False)]
    if not _is_whole(readings[0], written):
        forms = (*_FORMS[1:], *_NAMED_FORMS, "%Y%m%d")
        readings += [words.str.to_date(form, strict=False) for form in forms]
        readings.append((serial.clip(0, 1e6) + _EXCEL_EPOCH).cast(pl.Int32).cast(pl.Date))

    def scatter(days: pl.Series) -> float:
        day = pl.col("gameday").cast(pl.Int64)
        off_middle = (day - day.median().over("season", "week")).abs()
        return float(frame.with_columns(days).select(off_middle.sum()).item())

    whole = [days for days in readings if _is_whole(days, written)]
    if not whole:
        table.notes.append(f"{table.name}: ignored the dates, which are not all like 2021-10-03.")
        return readings[0].clear(len(frame))
    return whole[0] if len(whole) == 1 else min(whole, key=scatter)


def _is_whole(days: pl.Series, written: pl.Series) -> bool:
    return int(days.dt.year().is_between(1800, 3000).sum()) == written.count()
