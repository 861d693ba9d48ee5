"""The options that say how to read a shot log, and the others that the `aim` commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from playfit import InputError, aim
from playfit.cli.command import Argument, Option, Texts
from playfit.cli.options import ColumnOption, SheetOption, parse_names, parse_pairs
from playfit.cli.output import note
from playfit.errors import listing

LOG_HELP = "A shot log: SQLite, CSV, TSV, JSON, Parquet or xlsx."
LogArgument = Annotated[Path, Argument(metavar="LOG", help=LOG_HELP)]
DirectionOption = Annotated[
    str | None,
    Option(metavar="WORD", help="Use only the shots in this direction, such as up."),
]
TableOption = Annotated[
    str | None, Option(metavar="NAME", help="The table, in a SQLite log.  [default: shots]")
]
OutcomeOption = Annotated[
    str | None,
    Option(
        metavar="HEADER",
        help="The column that says which shots went in. Give HEADER=VALUE if a make is that "
        "value, HEADER=blank if it is an empty cell, or `none` if every row is a make.  "
        "[default: made]",
    ),
]
MissOption = Annotated[
    Texts,
    Option(
        metavar="HEADER",
        help="The column that says how each shot missed, as a signed number or a word such as "
        "long. Give A,B for a pair.",
    ),
]
ScoreOption = Annotated[
    str | None,
    Option(
        metavar="HEADER", help="The column that says how close each shot came. Higher is closer."
    ),
]
MinProbabilityOption = Annotated[
    float, Option(min=0, max=1, metavar="P", help="Hold fire below this chance of a make.")
]


@dataclass(frozen=True)
class LogOptions:
    """Which of a log's columns and rows to use."""

    direction: DirectionOption = None
    inputs: Annotated[
        str | None,
        Option(
            metavar="A,B",
            help="The columns to predict from.  [default: the log's own, or hoop_y,hoop_x]",
        ),
    ] = None
    target: Annotated[
        Texts,
        Option(
            metavar="NAME",
            help="A column to predict. Repeatable.  [default: the log's own, or platform_y]",
        ),
    ] = ()
    controls: Annotated[
        str | None,
        Option(
            metavar="A,B",
            help='The other columns that the bot chooses, which may be partly blank. Give "" for '
            "none.  [default: the log's own, or platform_vy]",
        ),
    ] = None
    outcome: OutcomeOption = None
    miss: MissOption = ()
    score: ScoreOption = None
    shot: Annotated[
        str | None,
        Option(
            metavar="HEADER",
            help="In a robot's log with a row for each tick, the column that marks a shot. "
            "Give HEADER=VALUE if that value marks it, or `row` if every row is a shot.",
        ),
    ] = None
    column: ColumnOption = ()
    columns: Annotated[
        str | None,
        Option(metavar="A,B,C", help="Names for all the columns of a file with no header."),
    ] = None
    sheet: SheetOption = None
    table: TableOption = None

    def load(
        self, path: Path, *, several_targets: bool = False, makes_only: bool = False
    ) -> dict[str, "aim.ShotLog"]:
        """The log under the key "", or, if it has makes in several directions, each one's shots.

        It prints how many rows are in use. With `makes_only`, it counts only the makes.
        """
        if self.column and self.columns:
            raise InputError("Give either --columns, which names them all, or --column.")
        if len(self.target) > 1 and not several_targets:
            raise InputError("This command takes one --target at a time.")
        roles = parse_pairs(self.column, "--column", "hoop_y=Height")
        controls = parse_names(self.controls or "")
        log = aim.read_shots(
            path,
            inputs=None if self.inputs is None else parse_names(self.inputs),
            target=self.target or None,
            controls=None if self.controls is None else controls,
            table=self.table,
            columns=parse_names(self.columns) if self.columns else roles,
            sheet=self.sheet,
            outcome=self.outcome,
            miss=parse_names(",".join(self.miss)) if self.miss else None,
            score=self.score,
            shot=self.shot,
        )
        if not several_targets:
            log = log.for_target(log.target)
        missing = [name for name in controls if name not in log.names]
        if missing:
            raise InputError(f"{path} has no values for the control {listing(missing)}.")
        if self.direction is not None:
            logs = {"": log.facing(self.direction)}
        elif len(log.directions) > 1:
            logs = {name: log.facing(name) for name in log.directions}
        else:
            logs = {"": log.facing_its_makes()}
        note(*log.notes)
        for part in logs.values():
            uses_every_shot = part.needs_aimer and not makes_only
            note(part.summary() if uses_every_shot else part.clean_makes().summary("make"))
        return logs


def parse_ranges(given: Texts, *, with_names: bool = False) -> dict[str, Any]:
    """Each `--range`: NAME=LOW:HIGH as a pair of numbers, and NAME=A,B as a list of names."""
    ranges: dict[str, Any] = {}
    for name, text in parse_pairs(given, "--range", "NAME=LOW:HIGH").items():
        low, colon, high = text.partition(":")
        if colon:
            ranges[name] = parse_number(low, "--range"), parse_number(high, "--range")
        elif with_names and "," in text and any(map(str.isalpha, text)):
            ranges[name] = parse_names(text)
        else:
            raise InputError(f"Write it as --range {name}=LOW:HIGH, not {name}={text}.")
    return ranges


def parse_number(text: str, flag: str) -> float:
    try:
        return float(text)
    except ValueError as error:
        raise InputError(f"{flag} needs a number, such as 2.5, not {text!r}.") from error
