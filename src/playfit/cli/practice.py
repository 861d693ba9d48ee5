"""`playfit aim practice`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from playfit.aim.practice.options import Feedback, Policy, Task
from playfit.cli.command import Option
from playfit.cli.options import (
    FormatOption,
    SeedOption,
    parse_names,
)
from playfit.cli.output import Format, note, print_frame, progress_bar
from playfit.errors import counted

_SHARES = ("make_rate", "low", "high", "of_oracle", "late_rate", "late_of_oracle")


def practice(
    task: Annotated[
        Sequence[Task],
        Option(help="A task to play; repeat for more.  [default: hoops, shooter]"),
    ] = (),
    policy: Annotated[
        Sequence[Policy],
        Option(help="A policy to play beside the oracle; repeat for more.  [default: all]"),
    ] = (),
    shots: Annotated[int, Option(help="Shots on each court, from an empty log.")] = 300,
    courts: Annotated[int, Option(help="Courts for each task, each with new physics.")] = 4,
    miss: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Tell the players how far each shot missed. --out keeps that under this name.",
        ),
    ] = None,
    sides: Annotated[bool, Option(help="Tell them only whether a miss was long or short.")] = False,
    wear: Annotated[
        float, Option(help="The share of the thrower's strength that each shot takes.")
    ] = 0.0,
    change_at: Annotated[
        int | None, Option(metavar="N", help="Change the physics after N shots.")
    ] = None,
    plot: Annotated[
        Path | None, Option(help="Draw the learning curves to a PNG, SVG or PDF file.")
    ] = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="SHOTS.db",
            help="Write a new log of the first court's shots: the Aimer's, if it plays.",
        ),
    ] = None,
    seed: SeedOption = 0,
    style: FormatOption = Format.TABLE,
) -> None:
    """Play the aiming policies against each other on simulated courts."""
    import polars as pl

    from playfit.aim.practice.trial import LATE_SHOTS, practise, refuse_existing

    if out is not None:
        refuse_existing(out)
    feedback = Feedback.SIDE if sides else Feedback.DISTANCE if miss else Feedback.NONE
    played = []
    for one in dict.fromkeys(task or [Task.HOOPS, Task.SHOOTER]):
        with progress_bar(f"Playing {one}") as progress:
            played.append(
                practise(
                    one,
                    policy,
                    shots=shots,
                    courts=courts,
                    feedback=feedback,
                    change_at=change_at,
                    wear=wear,
                    seed=seed,
                    progress=progress,
                )
            )
    frame = pl.concat(each.to_frame() for each in played)
    print_frame(frame, style, dict.fromkeys(_SHARES, ".1%") | {"misses": ".1f"})
    note(
        f"Simulated: {counted(shots, 'shot')} on {counted(courts, 'court')} a task. Low to high is "
        f"a 95% interval over courts; late is the last {min(shots, LATE_SHOTS)} shots."
    )
    if out is not None:
        runs = played[0].runs
        logged = Policy.AIMER if Policy.AIMER in runs else next(iter(runs))
        run = runs[logged][0]
        run.save(out, parse_names(miss) if miss else ())
        note(
            f"Wrote {logged}'s simulated shots to {out}, with inputs {','.join(run.inputs)} "
            f"and controls {','.join(run.controls)}."
        )
    if plot is not None:
        from playfit.pages.aim_plots import plot_practice
        from playfit.pages.figures import save_figure

        save_figure(plot_practice(played), plot)
        note(f"Drew {plot}.")
