"""The options that say how to read a shot log, shared by the `aim` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from playfit import InputError, aim
from playfit.cli.output import note
from playfit.errors import listing

if TYPE_CHECKING:
    from playfit.aim import ShotLog

LOG_HELP = "A shot log: SQLite, CSV, TSV, Parquet or xlsx."

Log = Annotated[Path, typer.Argument(metavar="LOG", help=LOG_HELP)]
Inputs = Annotated[
    str | None,
    typer.Option(metavar="A,B", help="The columns to predict from.  [default: hoop_y,hoop_x]"),
]
Target = Annotated[
    str | None, typer.Option(metavar="NAME", help="The column to predict.  [default: platform_y]")
]
Controls = Annotated[
    str | None,
    typer.Option(
        metavar="A,B",
        help="Other columns that the bot chooses and that change the chance of a make; '' for "
        "none.  [default: platform_vy, if logged]",
    ),
]
Columns = Annotated[
    str | None, typer.Option(metavar="A,B,C", help="Names for all the columns of a headerless log.")
]
TableName = Annotated[str, typer.Option(metavar="NAME", help="The table, in a SQLite log.")]
Direction = Annotated[
    str | None, typer.Option(metavar="up|down", help="Use only the shots in this direction.")
]
Kernel = Annotated[
    Literal["rbf", "matern52", "matern32", "exponential", "auto"],
    typer.Option(
        metavar="NAME", help="The GP's kernel: rbf, matern52, matern32, exponential or auto."
    ),
]
Scale = Annotated[bool, typer.Option("--scale", help="Standardise the inputs for KNN.")]
MaxSd = Annotated[
    float | None,
    typer.Option(
        metavar="X",
        help="Hold fire above this sd, in the target's units.  [default: derived from the fit]",
    ),
]


def load_logs(
    path: Path,
    *,
    inputs: str | None,
    target: str | None,
    controls: str | None,
    columns: str | None,
    table: str,
    direction: str | None,
) -> dict[str, "ShotLog"]:
    """The log under the key "", or, if it has makes in several directions, each one's shots."""
    from playfit.aim.log import INPUTS, SPEED, TARGET

    chosen = [*(INPUTS if inputs is None else names(inputs)), TARGET if target is None else target]
    usual = [SPEED] if target in {None, TARGET} and SPEED not in chosen else []
    log = aim.read_shots(
        path,
        inputs=chosen[:-1],
        target=chosen[-1],
        controls=usual if controls is None else names(controls),
        table=table,
        columns=None if columns is None else names(columns),
    )
    if missing := [name for name in names(controls or "") if name not in log.controls]:
        raise InputError(f"{path} has no values for the control {listing(missing)}.")
    if direction is not None:
        logs = {"": log.facing(direction)}
    elif len(log.directions) > 1:
        logs = {name: log.facing(name) for name in log.directions}
    else:
        logs = {"": log.facing_its_makes()}
    summaries = [part.clean_makes().summary("make") for part in logs.values()]
    note(*log.notes, *summaries)
    return logs


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]
