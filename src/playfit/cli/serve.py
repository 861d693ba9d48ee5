"""`playfit aim serve`."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from playfit import InputError, aim
from playfit.cli.command import Argument, Option, Texts
from playfit.cli.log_options import (
    DirectionOption,
    MinProbabilityOption,
    MissOption,
    OutcomeOption,
    ScoreOption,
    TableOption,
    parse_number,
    parse_ranges,
)
from playfit.cli.options import SeedOption, parse_names, parse_pairs
from playfit.cli.output import note, write_bytes

_NO_INPUTS = "none"


def serve(
    log: Annotated[Path, Argument(metavar="LOG", help="The SQLite log, which is made if need be.")],
    inputs: Annotated[
        str,
        Option(metavar="A,B", help="What the bot is shown, or `none` for a fixed target."),
    ],
    controls: Annotated[str, Option(metavar="C,D", help="What the bot chooses.")],
    ranges: Annotated[
        Texts,
        Option(
            "--range",
            metavar="C=LOW:HIGH",
            help="The values that a control can take. Give C=NAME,NAME for a choice. Repeatable.",
        ),
    ] = (),
    period: Annotated[
        Texts,
        Option(metavar="A=360", help="An input or control that wraps around. Repeatable."),
    ] = (),
    guess: Annotated[
        Path | None, Option(metavar="FILE", help="A rough table of settings to start from.")
    ] = None,
    http: Annotated[
        int | None,
        Option(
            metavar="PORT",
            min=0,
            max=65535,
            help="Take requests over HTTP, from this computer only. Port 0 picks a free port.",
        ),
    ] = None,
    allow_origin: Annotated[
        Texts,
        Option(metavar="URL", help="A site whose pages may call the server. Repeatable."),
    ] = (),
    min_probability: MinProbabilityOption = 0.5,
    direction: DirectionOption = None,
    table: TableOption = None,
    outcome: OutcomeOption = None,
    miss: MissOption = (),
    score: ScoreOption = None,
    timeout: Annotated[
        float, Option(metavar="SECONDS", help="How long to wait for a locked log.")
    ] = 5.0,
    seed: SeedOption = 0,
) -> None:
    """Run the Aimer for a bot in any language, through JSON lines or HTTP."""
    from playfit.aim import server

    if allow_origin and http is None:
        raise InputError("--allow-origin is for the HTTP server. Give --http PORT too.")
    origins = [server.origin_of(address) for address in allow_origin]
    periods = parse_pairs(period, "--period", "yaw=360")
    with ExitStack() as stack:
        listener = None if http is None else stack.enter_context(server.listen(http))
        aimer = aim.Aimer(
            log,
            [] if inputs == _NO_INPUTS else parse_names(inputs),
            parse_names(controls),
            ranges=parse_ranges(ranges, with_names=True),
            periods={name: parse_number(text, "--period") for name, text in periods.items()},
            guess=guess,
            min_probability=min_probability,
            direction=direction,
            table=table,
            outcome=outcome,
            miss=parse_names(",".join(miss)),
            score=score,
            timeout=timeout,
            seed=seed,
        )
        stack.enter_context(aimer)
        note(*aimer.notes)
        if listener is None:
            note("Reading a JSON request from each line of standard input.")
            server.serve_lines(aimer, sys.stdin.buffer, write_bytes)
        else:
            note(f"Listening on http://{server.LOOPBACK}:{listener.getsockname()[1]}")
            server.serve_http(aimer, listener, origins)
