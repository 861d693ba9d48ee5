"""The entry point. A command's module is imported only when it is needed."""

import importlib
import io
import itertools
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from playfit import InputError, PlayfitError, __version__
from playfit.cli.output import note, say

# Each command is the function of the same name in its module.
_GROUPS: dict[str, tuple[str, dict[str, str]]] = {
    "football": (
        "Rate teams, simulate games, forecast weeks and seasons.",
        {
            "fit": "ratings",
            "train": "ratings",
            "game": "game",
            "site": "game",
            "forecast": "forecast",
            "backtest": "forecast",
            "season": "season",
            "report": "report",
        },
    ),
    "aim": (
        "Learn where to fire from a log of shots.",
        {"predict": "aim", "compare": "aim", "playground": "aim", "practice": "practice"},
    ),
}
_OUTPUTS = {"--out", "--save", "--plot"}
_PLAIN: dict[str, Any] = {
    "no_args_is_help": True,
    "rich_markup_mode": None,  # importing Rich would double the time of --help
    "pretty_exceptions_enable": False,
    "context_settings": {"help_option_names": ["-h", "--help"], "max_content_width": 100},
}


def build_app(arguments: list[str]) -> typer.Typer:
    """The commands that these arguments could reach."""
    app = typer.Typer(**_PLAIN)
    app.callback()(_playfit)
    words = [word for word in arguments if not word.startswith("-")]
    completing = "_PLAYFIT_COMPLETE" in os.environ
    if not words or words[0] not in _GROUPS:
        app.command()(_command("demo", "demo"))
    for name, (summary, commands) in _GROUPS.items():
        group = typer.Typer(help=summary, **_PLAIN)
        app.add_typer(group, name=name)
        if completing or words[:1] == [name]:
            for command in [word for word in words[1:2] if word in commands] or commands:
                group.command()(_command(commands[command], command))
    return app


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Bad input exits with status 2 and one message."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the console may not be UTF-8
    try:
        _protect_inputs(arguments)
        build_app(arguments)(arguments, prog_name="playfit")
    except PlayfitError as error:
        note(f"Error: {error}")
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)


def _protect_inputs(arguments: list[str]) -> None:
    """Refuse to write over a file that the same command reads."""
    words = [part for word in arguments for part in word.split("=", word.startswith("--"))]
    written, read = set[Path](), set[Path]()
    for option, word in itertools.pairwise(words):
        if os.path.isfile(word):  # noqa: PTH113 (Path.is_file fails on words too long for a path)
            (written if option in _OUTPUTS else read).add(Path(word).resolve())
    for path in written & read:
        raise InputError(f"{path.name} is both an input and an output. Write to another file.")


def _command(module: str, name: str) -> Any:
    return getattr(importlib.import_module(f"playfit.cli.{module}"), name)


def _show_version(asked: bool) -> None:
    if asked:
        say(f"playfit {__version__}")
        raise typer.Exit


def _playfit(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Learn from past plays, predict the next one, and say how sure that is."""
