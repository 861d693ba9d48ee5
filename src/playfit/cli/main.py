"""The entry point, and the list of commands."""

import atexit
import errno
import gc
import importlib
import io
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from playfit import PlayfitError, __version__
from playfit.cli.options import Command, SeedOption, as_flag, with_groups
from playfit.cli.output import note, print_lines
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
_PLAIN: dict[str, Any] = {
    "no_args_is_help": True,
    "rich_markup_mode": None,  # importing Rich would double the time of --help
    "pretty_exceptions_enable": False,
    "context_settings": {"help_option_names": ["-h", "--help"], "max_content_width": 100},
}


class _Half(TyperGroup):
    """A half's commands. Each is built only when it is asked for, to keep start-up short."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(_COMMANDS[str(self.name)])

    def get_command(self, ctx: Any, name: str) -> Any:
        modules = _COMMANDS[str(self.name)]
        if name not in modules:
            self.commands = {each: self.get_command(ctx, each) for each in modules}
            return None  # and Typer suggests the nearest of them
        module = importlib.import_module(f"playfit.cli.{modules[name]}")
        alone = typer.Typer(add_completion=False, rich_markup_mode=None)
        alone.command(cls=Command)(with_groups(getattr(module, name)))
        return typer.main.get_command(alone)


app = typer.Typer(**_PLAIN)
for half, summary in (
    ("football", "Rate teams, simulate games, forecast weeks and seasons."),
    ("aim", "Learn where to fire from a log of shots."),
):
    app.add_typer(typer.Typer(cls=_Half, help=summary, **_PLAIN), name=half)


@app.command(cls=Command)
def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write to.")] = Path(
        "playfit-demo"
    ),
    seed: SeedOption = 1,
) -> None:
    """Try both halves on simulated data, offline."""
    from playfit.cli.demo import tour

    tour(out, seed)


def _show_version(asked: bool) -> None:
    if asked:
        print_lines(f"playfit {__version__}")
        raise typer.Exit


@app.callback()
def _playfit(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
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
