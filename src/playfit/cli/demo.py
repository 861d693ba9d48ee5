"""`playfit demo`."""

from pathlib import Path
from typing import Annotated

import typer

from playfit.cli.output import SeedOption, say
from playfit.errors import InputError


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write to.")] = Path(
        "playfit-demo"
    ),
    seed: SeedOption = 1,
) -> None:
    """Try both halves on simulated data, offline."""
    from playfit.cli.demo_aim import demo_aim
    from playfit.cli.demo_football import demo_football

    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {out}: {error.strerror}.") from error
    demo_football(out, seed)
    say("")
    demo_aim(out, seed)
    pages = sorted(path.name for path in out.glob("*.html"))
    say("", f"The results are in {out.resolve()}", f"Open in a browser: {', '.join(pages)}")
