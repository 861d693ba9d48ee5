"""Reading cells as people type them: numbers, weeks, flags, dates, text and blanks.

A parser returns null for a cell that it cannot read, and `tables` reports the first one.
"""

import datetime
import math
import re
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Literal, cast

import polars as pl

from playfit.errors import argument

Kind = Literal["number", "integer", "week", "season", "flag", "outcome", "date", "text"]
DecimalMark = Literal[".", ","]

_EXPECTED: dict[Kind, str] = {
    "number": "a number",
    "integer": "a whole number",
    "week": "a week number",
    "season": "a season such as 2021 or 2021-22",
    "flag": "a flag such as 1/0, true/false or yes/no",
    "outcome": "an outcome such as 1/0, yes/no, hit/miss or made/missed",
    "date": "a date such as 2021-10-03, written one way throughout",
    "text": "text",
}

_BLANKS = r"|na|n/a|#n/a|<na>|nan|null|none|\\n|-|\u2014"
_UNTIDY = re.compile(rf'(?i)^[\s"\x00]|[\s"\x00]$|^({_BLANKS})$')
_FEW_VALUES = 100  # Python searches so many in the time that polars takes to start.
_TRUE = "1 1.0 1,0 1.00 true t yes y wahr vrai verdadero"
_FALSE = "0 0.0 0,0 0.00 false f no n falsch faux falso"
_MADE = "hit made make scored score success in goal good w win won"
_MISSED = (
    "miss missed fail failed failure out bad l loss lose lost "
    "long short left right high low wide blocked"
)
_FLAGS = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)
_OUTCOMES = _FLAGS | dict.fromkeys(_MADE.split(), True) | dict.fromkeys(_MISSED.split(), False)
_ISO_DAY = r"^(\d{4}-\d\d-\d\d)(?:$|[T ])"
_EXCEL_EPOCH = datetime.date(1899, 12, 30)
_BRACKETED = r"^\(\s*([\d.,]+)\s*\)$"
_MINUS = "[\u2212\u2012\u2013\u2014]"


def looks_numeric(cell: str) -> bool:
    """Whether a cell holds a number in any spelling, which a column's name would not."""
    return re.fullmatch(rf"\s*([-+]|{_MINUS})?[.,]?\d[\d.,]*([eE][-+]?\d+)?\s*", cell) is not None


def blank_column(name: str, height: int, dtype: type[pl.DataType]) -> pl.Series:
    return _one_blank(dtype).new_from_index(0, height).alias(name)


@cache
def _one_blank(dtype: type[pl.DataType]) -> pl.Series:
    return pl.Series([None], dtype=dtype)


def mapped(
    cells: pl.Series, read: Callable[[str], object], dtype: type[pl.DataType] = pl.String
) -> pl.Series:
    """What `read` makes of each cell of text. It is called once for each different one."""
    if not cells.count():
        return blank_column(cells.name, len(cells), dtype)
    values = cells.drop_nulls().unique()
    meanings = pl.Series(cells.name, list(map(read, values.to_list())), dtype)
    return meanings[cells.cast(pl.Enum(values)).to_physical()]


def tidy(cells: pl.Series) -> pl.Series:
    """Strip stray spaces and quotes, and make every spelling of a blank null."""
    cells = cells.alias("cells")  # polars would take some users' names for patterns
    if cells.dtype.is_float():
        return cells.fill_nan(None) if math.isnan(cells.sum()) else cells
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        return cells
    if cells.dtype == pl.Binary:
        cells = pl.Series("cells", [(cell or b"").decode(errors="replace") for cell in cells])
    elif cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Duration):
        cells = pl.Series("cells", list(map(str, cells.to_list())))
    cells = cells.cast(pl.String)
    if not cells.count():
        return cells
    # Real columns repeat a few values many times, so look at each value once.
    values = cells.drop_nulls().unique()
    if len(values) < _FEW_VALUES and not any(map(_UNTIDY.search, values.to_list())):
        return cells
    untidy = values.filter(values.str.contains(_UNTIDY.pattern))
    if untidy.is_empty():
        return cells
    stripped = untidy.str.strip_chars("\0").str.strip_chars()
    unquoted = stripped.str.replace(r'^"\s*([^"]*?)\s*"$', "${1}")
    return cells.replace(untidy, unquoted.set(unquoted.str.contains(f"(?i)^({_BLANKS})$"), None))


def are_tidy(columns: list[pl.Series]) -> bool:
    """Whether `tidy` would change none of this text. Short columns are quicker to search as one."""
    return not pl.concat(columns).unique().str.contains(_UNTIDY.pattern).any()


def cast_if_plain(cells: pl.Series) -> pl.Series:
    """Text as numbers, if a cast reads every cell beyond doubt. Such cells need no tidying."""
    if cells.dtype != pl.String:
        return cells
    whole = cells.cast(pl.Int64, strict=False)
    if whole.count() == cells.count():
        return whole
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.count() < cells.count():
        return cells
    # Every point could be marking thousands. The first one nearly always shows that they are not.
    pointed = cells.filter(whole.is_null()).drop_nulls()
    grouped = _grouped(".") + "$"
    may_be_grouped = re.match(grouped, pointed[0]) and pointed.str.contains(grouped).all()
    return cells if may_be_grouped else numbers


def unbracketed(cells: pl.Series) -> pl.Series:
    """Tidied text with (3.5) as -3.5, if that is how the column writes its negative numbers.

    It is so only if it also has bare numbers, and none with a minus sign.
    """
    cells = cells.str.replace(rf"^\(\s*((?:[-+]|{_MINUS})[\d.,]+)\s*\)$", "${1}")
    has_bare = cells.str.contains(r"^\+?[\d.,]+$").any()
    has_minus = cells.str.contains(f"^(-|{_MINUS})").any()
    return cells.str.replace(_BRACKETED, "-${1}") if has_bare and not has_minus else cells


def decimal_mark(columns: Iterable[pl.Series], separator: str = "") -> DecimalMark | None:
    """The decimal mark of a table with these columns of numbers, unless it is in doubt."""
    text = [cells.str.strip_chars() for cells in columns if cells.dtype == pl.String]
    # Commas, or semicolons between cells, mean that a point could be marking thousands.
    if separator != ";" and not any(cells.str.contains(",", literal=True).any() for cells in text):
        return "."
    return _proven_mark(text)


def parse(cells: pl.Series, kind: Kind, mark: DecimalMark | None = None) -> pl.Series:
    """Tidied cells as `kind`. `mark` settles numbers such as 1,234 that read two ways."""
    if kind == "text":
        text = cells.cast(pl.String)
        return text.str.strip_suffix(".0") if cells.dtype.is_float() else text  # as in team 7.0
    if kind == "date":
        return _dates(cells)
    if kind in {"flag", "outcome"}:
        meanings = _FLAGS if kind == "flag" else _OUTCOMES
        return mapped(cells.cast(pl.String), lambda cell: meanings.get(cell.lower()), pl.Boolean)
    if kind == "number":
        numbers = _numbers(cells, mark)
        return numbers if math.isfinite(numbers.sum()) else numbers.set(~numbers.is_finite(), None)
    cells = cast_if_plain(cells)
    if cells.dtype.is_integer():
        return cells.cast(pl.Int64, strict=False)
    if cells.dtype == pl.String:
        if kind == "week":
            cells = cells.str.replace(r"(?i)^(week|wk|w)[\s._#-]*", "")
        if kind == "season":
            cells = mapped(cells, _first_year)
        # 2,016 and 2.016 can only be thousands here, and 7.000 is 7.
        cells = cells.str.replace(r"[.,]0+$", "").str.replace(r"^(\d{1,3})[.,](\d{3})$", "${1}${2}")
    numbers = _numbers(cells, ".")
    is_whole = (numbers == numbers.round()) & (numbers.abs() < 2**53)
    return numbers.set(~is_whole, None).cast(pl.Int64)


def explain(cell: object, kind: Kind) -> tuple[str, str]:
    """What is wrong with a cell that `parse` could not read, and what to do about it."""
    text = str(cell)[:40]
    if kind == "number" and re.fullmatch(r"-?\d{1,3}[.,]\d{3}", text):
        return (
            f"holds {text!r}, whose {text[-4]!r} could mark decimals or thousands",
            f"Write such numbers as {re.sub('[.,]', '', text)}, or as {text}0.",
        )
    if kind == "number" and re.fullmatch(_BRACKETED, text):
        problem = f"holds {text!r}, whose brackets may or may not stand for a minus sign"
        return problem, "Write such numbers without brackets."
    found = "is blank or NaN" if cell is None else f"holds {text!r}"
    remedy = "Correct it or remove the row."
    if kind == "outcome":
        remedy = f"Correct it, or say which is a make, with {argument(kind, 'HEADER=VALUE')}."
    return f"should hold {_EXPECTED[kind]}, but {found}", remedy


def _grouped(marks: str) -> str:
    return rf"^[-+\u2212]?[1-9]\d{{0,2}}([{marks}]\d{{3}})+"


def _proven_mark(columns: list[pl.Series]) -> DecimalMark | None:
    """The mark that ends a number which it could not be grouping, if just one does."""

    def proves(cells: pl.Series, mark: str) -> bool:
        last_mark = cells.str.contains(rf"^[^{mark}]*[{mark}]\d+([eE][-+]?\d+)?$")
        return (last_mark & ~cells.str.contains(_grouped(mark) + "$")).any()

    marks: tuple[DecimalMark, ...] = (".", ",")
    proven = [mark for mark in marks if any(proves(cells, mark) for cells in columns)]
    return proven[0] if len(proven) == 1 else None


def _numbers(cells: pl.Series, table_mark: DecimalMark | None) -> pl.Series:
    cells = cast_if_plain(cells)
    if cells.dtype != pl.String:
        return cells.cast(pl.Float64, strict=False)
    cells = cells.str.replace_all(_MINUS, "-")
    spaced = cells.str.contains("^[-+]?\\d{1,3}([\\s'\u2019]\\d{3})+([.,]\\d+)?$")
    cells = cells.str.replace_all("[\\s'\u2019]", "").zip_with(spaced, cells)
    mark = _proven_mark([cells])
    if mark is None and not (table_mark and _continues_whole_numbers(cells, table_mark)):
        mark = table_mark
    # With no mark, a number that could be grouped cannot be read.
    group = {".": ",", ",": ".", None: ".,"}[mark]
    is_grouped = cells.str.contains(_grouped(group) + (rf"([{mark}]\d+)?$" if mark else "$"))
    ungrouped = cells.str.replace_all(f"[{group}]", "" if mark else "?").zip_with(is_grouped, cells)
    return ungrouped.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def _continues_whole_numbers(cells: pl.Series, mark: DecimalMark) -> bool:
    """Whether the column is like 948, 995, 1.038, which as decimals would make no sense."""
    marked = cells.str.contains(mark, literal=True)
    sizes = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).abs()
    whole = cast(float, sizes.filter(~marked).max() or 0)
    fraction = cast(float, sizes.filter(marked).max() or 0)
    return 0 < 10 * fraction < whole < 1000


def _first_year(season: str) -> str:
    years = re.fullmatch(rf"(\d{{4}})\s*(?:[-/]|{_MINUS})\s*(\d\d|\d{{4}})", season)
    return years[1] if years and str(int(years[1]) + 1).endswith(years[2]) else season


def _dates(cells: pl.Series) -> pl.Series:
    """Days as written, in any time zone. 10/03/2021 is read as the rest of its column is."""
    text = cells.cast(pl.String)
    if not text.count():
        return blank_column(cells.name, len(cells), pl.Date)
    days = text.str.extract(_ISO_DAY).str.to_date("%Y-%m-%d", strict=False)
    if days.count() == text.count():
        return days
    # The order that reads more cells, or else that keeps the days together, as a season's are.
    readings = [mapped(text, partial(_date, day_first), pl.Date) for day_first in (False, True)]
    return min(readings, key=lambda days: (days.null_count(), days.to_physical().std() or 0))


def _date(day_first: bool, cell: str) -> datetime.date | None:
    from dateutil import parser

    if re.fullmatch(r"\d{5}(\.\d*)?", cell):  # a spreadsheet's count of days
        return _EXCEL_EPOCH + datetime.timedelta(int(cell[:5]))
    numbers = re.match(r"(?:[A-Za-z]+\W+)??(\d\d?)\W(\d\d?)\W\d", cell)
    # The parser would swap a day and a month that do not fit, and make up a missing year.
    if numbers and int(numbers[1 + day_first]) > 12:
        return None
    try:
        day = parser.parse(
            cell[:60],
            default=datetime.datetime(4, 1, 1),
            dayfirst=day_first and bool(numbers),
            ignoretz=True,
        )
    except (ValueError, OverflowError):
        return None
    return day.date() if day.year >= 1800 else None
