"""Valuing drives that come with yard lines and a result, but no expected points.

The expected next score of the half, with y yards to goal and t seconds left, is

    value(y, t) = p(y / 100) * (1 - exp(-t / (k * (y + 1))))

for a cubic p and a constant k, which `tools/fit_field_value.py` fits. A drive's change is the
value of its end (its points, or minus the value of the opponent's start) less that of its start.

Carter and Machol (1971), "Operations Research on Football", Operations Research 19(2).
"""

import json
import re
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import polars as pl

from playfit.football.data.calendar_columns import CALENDAR, GAME_ID_COLUMN, calendar_of, read_rows
from playfit.football.data.expressions import blanked
from playfit.football.data.findings import FILE, Findings
from playfit.football.data.layouts import CONFERENCES, DEFENSE, OFFENSE, optional
from playfit.football.data.leagues import COLLEGE, League
from playfit.football.data.members import league_of
from playfit.football.data.repeats import each_row_once, with_games, without_repeated_games
from playfit.football.data.surprise import too_common
from playfit.football.data.words import DRIVE_RESULTS
from playfit.io import cells
from playfit.io.tables import ROW, Column, Table

POINTS = {"touchdown": 7.0, "field_goal": 3.0, "safety": -2.0, "touchdown_against": -7.0}

_START = Column(
    "start_yards_to_goal", aliases=("start yardline 100", "start yards to endzone"), blanks=True
)
_END = optional("end_yards_to_goal", "number", "end yardline 100", "end yards to endzone")
_RESULT = Column("result", "text", aliases=("drive result", "outcome", "end event"), blanks=True)
_PERIODS = (*((f"q{period}", period) for period in range(1, 20)), ("ot", 5))  # overtimes count on
_OWN = (
    OFFENSE,
    DEFENSE,
    _START,
    _END,
    _RESULT,
    *CONFERENCES,
    optional("drive", "number", "drive number", "drive no"),
    replace(optional("quarter", "integer", "qtr", "start period"), words=_PERIODS),
    optional("clock", "text", "start clock"),
    optional("clock_minutes", "integer", "time_minutes_start"),
    optional("clock_seconds", "integer", "time_seconds_start"),
)
COLUMNS = (*_OWN, *CALENDAR)

_MOST_YARDS = 110  # a Canadian field
_LONGEST_RUN = 20  # drives in a row with one result; the NFL's most in 2009-2018 is 12 punts

_YARDS = pl.col(_START.name)
_OUTCOME = pl.col("result")
_QUARTER = pl.col("quarter")
_SECONDS = pl.col("seconds")


def yards_gained(start: pl.Expr, end: pl.Expr, scored: pl.Expr, out_of_time: pl.Expr) -> pl.Expr:
    """From the first snap to the last, or to the goal; null for a drive that the clock ended."""
    return pl.when(scored).then(start).when(~out_of_time).then(start - end)


@dataclass(frozen=True)
class FieldValue:
    """The expected next score of the half, for a team that starts a drive.

    Attributes:
        curve: A polynomial in the share of the field left to go, lowest power first.
        seconds_per_yard: The value fades as the clock runs below this for each yard to go.
        handover_yards: After each result, the yards to goal from which opponents usually start.
        seasons: The seasons that it was fitted on.
    """

    curve: list[float]
    seconds_per_yard: float
    handover_yards: dict[str, float]
    seasons: str

    def at(self, yards: pl.Expr, seconds: pl.Expr) -> pl.Expr:
        """The value with `yards` to goal and `seconds` left in the half, null if not known."""
        value = pl.lit(0.0)
        for weight in reversed(self.curve):
            value = value * yards / 100 + weight
        fade = 1 - (-seconds / (self.seconds_per_yard * (yards + 1))).exp()
        return value * fade.fill_null(1.0)


@cache
def field_value() -> FieldValue:
    """The curve that ships with playfit."""
    text = Path(__file__).with_name("field_value.json").read_text("utf-8")
    return FieldValue(**json.loads(text))


def matches(table: Table) -> bool:
    return table.has(_START) or table.has(_RESULT)


def read(table: Table, league: League | None, findings: Findings) -> pl.DataFrame:
    """The drives, each valued from where it began to its score or the next drive's start."""
    drives = read_in_order(table, league, findings)
    scored = _OUTCOME == "touchdown"
    drives = drives.with_columns(
        change=_changes(drives, field_value()),
        yards=yards_gained(_YARDS, pl.col(_END.name), scored, _OUTCOME == "end_of_half"),
        # Overtime's starts at the 25 are no sign of mirrored yard lines.
        start=pl.when(_QUARTER > 4).then(None).otherwise(_YARDS),
    )
    # Kick returns are under 1% of the NFL's rows, and unclassified drives 2% of colleges'.
    most = max(10, len(drives) / 10)
    lack = "with no start on the field or no known result"
    drives = findings.leave_out(drives, pl.col("change").is_null(), "row", lack, most)
    return drives if drives[_END.name].count() else drives.drop("yards")


def read_in_order(table: Table, league: League | None, findings: Findings) -> pl.DataFrame:
    """The rows in order of play, with `half` (null if that is unknown) and its `seconds` left."""
    drives = with_games(read_rows(table, [*_OWN, *calendar_of(table, GAME_ID_COLUMN)], findings))
    drives = _with_sound_values(drives, findings)
    seconds = _clock_seconds(drives, findings) + 900 * (_QUARTER % 2) * (_QUARTER < 4)
    drives = _each_drive_once(drives.with_columns(seconds=seconds), findings)

    # Teams take turns with the ball. Where the rows do not, they are in some other order.
    new_game = pl.col("game").diff() != 0
    if drives.select((pl.col("has_ball").diff() == 0).filter(~new_game).mean() > 0.25).item():
        table.notes.append(
            f"{table.name} is not in order of play, or lacks some drives, so punts and "
            "turnovers are valued at the usual field position."
        )
        return drives.with_columns(half=None)
    runs = drives["result"].rle_id()
    if drives["result"].n_unique() > 3:
        findings.refuse(
            drives,
            runs == runs.shift(-_LONGEST_RUN),
            f"from here, over {_LONGEST_RUN} drives in a row have one result, as if it were filled "
            "down. Correct them.",
        )
    opens_half = (_OUTCOME.shift() == "end_of_half") | (((_QUARTER + 1) // 2).diff() != 0)
    if league_of(drives, league, ["offense"]) == COLLEGE:
        # A round of overtime has no clock, and where the next starts owes nothing to it.
        opens_half |= _QUARTER > 4
        drives = blanked(drives, _QUARTER > 4, "seconds")
    return drives.with_columns(half=(opens_half | new_game).fill_null(False).cum_sum())


def _with_sound_values(drives: pl.DataFrame, findings: Findings) -> pl.DataFrame:
    """Read the results, and blank the odd yard line that a feed puts off the field."""
    results = findings.meanings(drives, "result", DRIVE_RESULTS)
    drives = drives.with_columns(result=results.fill_null("unknown"))
    for name in (_START.name, _END.name):
        is_off = ~drives[name].is_between(0, _MOST_YARDS)
        drives = findings.blank(drives, is_off, [name], "yard line", "off the field taken as blank")
    kicks = drives[FILE, ROW, "season", "week", _END.name].filter(results == "field_goal")
    is_long = kicks[_END.name] > 50
    findings.refuse(
        kicks,
        is_long & too_common(is_long, 0.05, kicks["season", "week"]),
        "many field goals are from the offense's own half, so the results are in the wrong rows, "
        "or the yard lines look mirrored. Give the yards to the goal that the offense attacks.",
    )
    return drives


def _each_drive_once(drives: pl.DataFrame, findings: Findings) -> pl.DataFrame:
    """The drives in order, without those that are listed again, even under a new number.

    No team starts from one yard line twice at one moment, though an old feed may leave the clock
    at 0. With no clock, a renumbered copy is known only by following straight after its original.
    """
    moment = ["quarter", "seconds"]
    values = [_START.name, _END.name, "result"]
    is_numbered = not drives["drive"].has_nulls()
    order = [] if drives["seconds"].has_nulls() else [_QUARTER, -_SECONDS]
    if is_numbered:
        drives = each_row_once(drives, ["drive", "has_ball", *moment], values, findings)
        order.insert(0, pl.col("drive"))
    else:
        drives = without_repeated_games(drives, moment + values, findings)
    drives = drives.sort("game", *order, ROW)
    keys = drives["game", "has_ball", *moment, *values].hash_rows()
    has_clock = (_SECONDS % 900 > 0) | (_SECONDS == 1800)
    is_copy = (has_clock & ~keys.is_first_distinct()) | ((keys == keys.shift()) & is_numbered)
    in_regulation = (_QUARTER <= 4).fill_null(True)
    return findings.leave_out(drives, is_copy & in_regulation, "row", "listed twice")


def _changes(drives: pl.DataFrame, value: FieldValue) -> pl.Series:
    """Each drive's change, or null for a row that cannot be valued."""
    start = pl.col("value")
    drives = drives.with_columns(
        value=value.at(_YARDS, _SECONDS),
        points=cells.mapped(drives["result"], (POINTS | {"end_of_half": 0.0}).get, pl.Float64),
    )
    if drives["half"].has_nulls():
        usual_start = cells.mapped(drives["result"], value.handover_yards.get, pl.Float64)
        handover = -value.at(pl.lit(usual_start), _SECONDS)
    else:
        # A row with no start is a kick return: it is worth its score, or a fumble to the kicker.
        worth = pl.coalesce(start, "points", pl.when(result="fumble").then(-start.shift(-1)), 0.0)
        kept_ball = pl.col("has_ball").diff(-1) == 0
        handover = (
            pl.when(result="unknown")
            .then(None)
            .when(pl.col("half").diff(-1).ne_missing(0))
            .then(0.0)
            # A turnover returned for a touchdown may show only in who has the ball next.
            .when(kept_ball & _OUTCOME.is_in(["interception", "fumble", "turnover"]))
            .then(POINTS["touchdown_against"])
            .otherwise((2 * kept_ball - 1) * worth.shift(-1))
        )
    return drives.select(pl.coalesce("points", handover) - start).to_series()


def _clock_seconds(drives: pl.DataFrame, findings: Findings) -> pl.Series:
    """The seconds left in the quarter."""
    if drives["clock_minutes"].count():
        return 60 * drives["clock_minutes"].fill_null(0) + drives["clock_seconds"].fill_null(0)
    # A spreadsheet takes 13:16 for a time of day, and saves it as 13:16:00. Others write 00:13:16.
    has_hours = drives["clock"].unique().str.contains(r"(^|\s)0?0:\d\d:([1-9]\d|0[1-9])").any()
    hours = r"(?:0?0:)?" if has_hours else ""
    clock = re.compile(rf"(?:^|\s){hours}(\d?\d):(\d\d)(?::00)?(?:\.0+)?$")

    def seconds_of(cell: str) -> int | None:
        cell = clock.sub(r"minutes \1 seconds \2", cell)
        # CollegeFootballData writes {'minutes': 13, 'seconds': 16}, but omits a part that is 0.
        parts = dict(re.findall(r"(minutes|seconds)\W+(\d{1,4})", cell))
        total = 60 * int(parts.get("minutes", 0)) + int(parts.get("seconds", 0))
        return total if re.search(r"minutes|seconds|^\{\}$", cell) else None

    seconds = cells.mapped(drives["clock"], seconds_of, pl.Int64)
    is_unread = seconds.is_null() & drives["clock"].is_not_null()
    findings.refuse(drives, is_unread, "the clock is '$clock', not like 13:16.")
    return seconds
