"""Making a Click command from a function, whose annotations declare its options.

A parameter is `Annotated[type, Option(...)]`, or a dataclass of such fields that commands share.
Typer does the same job, but it imports Pydantic, which adds a quarter to a short command's time.
"""

import inspect
import itertools
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import is_dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click

from playfit.errors import InputError

# The types of options that can be repeated. They are empty when not given.
Texts = Sequence[str]
Files = Sequence[Path]

_OUTPUTS = {"out", "save", "plot"}
_INTERRUPTED = 130  # the status that shells give a program stopped by Ctrl-C


class Option:
    """How a parameter is typed. Its flag is its name, unless `flags` are given.

    `min` and `max` bound a number.
    """

    def __init__(self, *flags: str, help: str, metavar: str | None = None, **bounds: float) -> None:
        self.flags = flags
        self.help = help
        self.metavar = metavar
        self.bounds = bounds


class Argument(Option):
    """A parameter that is typed without a flag."""


class Command(click.Command):
    """Calls a function, and refuses what would quietly lose an argument or a file."""

    def __init__(self, function: Callable[..., None]) -> None:
        self._function = function
        description = inspect.cleandoc(function.__doc__ or "")
        summary, *_ = description.split("\n\n")
        super().__init__(function.__name__, help=description, short_help=summary)
        for parameter in _parameters(function):
            self._add(parameter)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:
            args = self._with_flag_for_each_file(args)
            *_, given = self.make_parser(ctx).parse_args(list(args))
            for option, times in Counter(given).items():
                if times > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                    raise InputError(f"{option.opts[0]} is given {times} times. Give it once.")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> None:
        values: dict[str, Any] = ctx.params
        for output in map(values.get, _OUTPUTS):
            if output and os.path.isfile(output):  # noqa: PTH113 (it never raises)
                _refuse_to_replace_inputs(output, map(values.get, values.keys() - _OUTPUTS))
        try:
            _call(self._function, values)
        except KeyboardInterrupt:
            ctx.exit(_INTERRUPTED)

    def _add(self, parameter: inspect.Parameter) -> None:
        kind, declared = get_args(parameter.annotation)
        is_list = get_origin(kind) is Sequence
        if is_list or type(None) in get_args(kind):
            kind, *_ = get_args(kind)
        default = parameter.default
        settings: dict[str, Any] = {
            "type": _click_type(kind, declared.bounds),
            "metavar": declared.metavar,
            "required": default is parameter.empty,
        }
        if default not in (None, (), parameter.empty):
            settings["default"] = str(default) if isinstance(default, StrEnum) else default

        if isinstance(declared, Argument):
            argument = click.Argument([parameter.name], nargs=-1 if is_list else 1, **settings)
            self.params.append(argument)
            self.help = f"{self.help}\n\n{argument.human_readable_name}  {declared.help}"
        else:
            flags = declared.flags or ["--" + parameter.name.replace("_", "-")]
            settings |= {"multiple": is_list, "show_default": True}
            if kind is bool:
                settings["is_flag"] = True
            self.params.append(
                click.Option([*flags, parameter.name], help=declared.help, **settings)
            )

    def _with_flag_for_each_file(self, args: list[str]) -> list[str]:
        """A shell turns `--schedule games-*.csv` into one flag and many words.

        Where the command has files of its own, those words are the flag's only once the command's
        own have been given.
        """
        options = [each for each in self.params if each.param_type_name == "option"]
        with_values = {each.opts[0] for each in options if not getattr(each, "is_flag", False)}
        with_files = {each.opts[0] for each in options if each.multiple and each.metavar == "FILE"}
        awaits_own_files = len(options) < len(self.params)
        words = []
        flag = ""
        own_files_since_flag = 0
        for before, word in itertools.pairwise(["", *args]):
            if word.startswith("-"):
                flag, _, _ = word.partition("=")
                own_files_since_flag = 0
            elif before in with_values:
                pass
            elif flag in with_files and not (awaits_own_files or own_files_since_flag):
                words.append(flag)
            elif flag == "--tune-on" and own_files_since_flag:
                raise InputError(
                    "It is not clear which files go with --tune-on. Put the files to fit first, "
                    "as in: fit now.csv --tune-on past-*.csv"
                )
            else:
                awaits_own_files = False
                own_files_since_flag += 1
            words.append(word)
        return words


def _parameters(function: Any) -> Iterator[inspect.Parameter]:
    """A function's parameters, with each dataclass replaced by its fields."""
    for parameter in inspect.signature(function).parameters.values():
        if is_dataclass(parameter.annotation):
            yield from _parameters(parameter.annotation)
        else:
            yield parameter


def _call(function: Any, values: dict[str, Any]) -> object:
    """Call a function with these values, building each dataclass that it takes from them."""
    keywords = {
        name: _call(each.annotation, values) if is_dataclass(each.annotation) else values[name]
        for name, each in inspect.signature(function).parameters.items()
    }
    return function(**keywords)


def _click_type(kind: Any, bounds: dict[str, Any]) -> Any:
    if get_origin(kind) is Literal:
        return click.Choice(get_args(kind))
    if issubclass(kind, StrEnum):
        return click.Choice(list(kind), case_sensitive=False)
    if bounds:
        return (click.IntRange if kind is int else click.FloatRange)(**bounds)
    return click.Path(path_type=Path) if kind is Path else kind


def _refuse_to_replace_inputs(output: Path, values: Iterable[Any]) -> None:
    """Any of a command's other values may be a file, a folder or a pattern that it reads."""
    from playfit.io.formats import files_at

    for value in values:
        for word in value if isinstance(value, tuple) else [value]:
            paths = files_at(word) if word and isinstance(word, str | Path) else []
            if os.path.realpath(output) in map(os.path.realpath, paths):
                raise InputError(f"{output} is both an input and an output. Write to another file.")
