"""The entry point, and the list of commands."""

import atexit
import errno
import gc
import importlib
import io
import sys
from pathlib import Path
from typing import Annotated

import click

from playfit import PlayfitError, __version__
from playfit.cli.command import Command, Option
from playfit.cli.options import SeedOption, as_flag
from playfit.cli.output import note
from playfit.errors import spelling

# Each half's commands. Each is the function of that name in the module beside it.
_COMMANDS = {
    "football": {
        "fit": "ratings",
        "train": "ratings",
        "game": "game",
        "site": "pages",
        "forecast": "forecast",
        "rank": "forecast",
        "backtest": "forecast",
        "season": "season",
        "report": "pages",
    },
    "aim": {
        "predict": "aim",
        "compare": "aim",
        "table": "aim",
        "serve": "serve",
        "playground": "aim",
        "practice": "practice",
    },
}


class _Half(click.Group):
    """A half's commands. Each is built only when it is asked for, to keep start-up short."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS[str(self.name)])

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        modules = _COMMANDS[str(self.name)]
        # After a slip in typing all are built, so that Click can suggest the nearest.
        for each in [name] if name in modules else modules:
            module = importlib.import_module(f"playfit.cli.{modules[each]}")
            self.add_command(Command(getattr(module, each)))
        return self.commands.get(name)


def demo(
    out: Annotated[
        Path,
        Option(metavar="DIR", help="The folder to write to."),
    ] = Path("playfit-demo"),
    seed: SeedOption = 1,
) -> None:
    """Try both halves on simulated data, offline."""
    from playfit.cli.demo import tour

    tour(out, seed)


@click.group(
    commands=[
        Command(demo),
        _Half("football", help="Rate teams, simulate games, and forecast weeks and seasons."),
        _Half("aim", help="Learn where to fire from a log of shots."),
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="playfit %(version)s")
def app() -> None:
    """Learn from past plays, predict the next one, and say how sure that is."""


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Whatever the user can put right exits with status 2 and one message."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the console may not be UTF-8
    if arguments is None:
        # The process is ours, and collecting garbage would take a tenth of a short command's time.
        gc.set_threshold(1_000_000)
        atexit.register(gc.freeze)
    previous_spelling = spelling.set(as_flag)
    try:
        app(arguments, prog_name="playfit")
    except PlayfitError as error:
        _fail(str(error))
    except MemoryError:
        _fail("Ran out of memory. Give less data at once, or close other programs.")
    except OSError as error:
        if error.errno not in {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}:
            raise
        _fail(f"Cannot write the result: {error.strerror}. Free some space.")
    finally:
        spelling.reset(previous_spelling)


def _fail(message: str) -> None:
    note(f"Error: {message}")
    sys.exit(2)
