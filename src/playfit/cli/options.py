"""Options that many commands take, and the rules that hold for every command's options."""

import dataclasses
import functools
import inspect
import itertools
import os
import re
import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from playfit.cli.output import Format
from playfit.errors import InputError

FormatOption = Annotated[Format, typer.Option("--format", help="How to print the result.")]
SeedOption = Annotated[
    int, typer.Option(min=0, metavar="N", help="The same seed repeats the result exactly.")
]
PlotOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Draw the chart to a PNG, SVG or PDF file.")
]
ColumnOption = Annotated[
    list[str] | None,
    typer.Option(metavar="ROLE=HEADER", help="Say which column has which role. Repeatable."),
]
SheetOption = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet, in a workbook.")]

_OUTPUTS = {"out", "save", "plot"}
# Every other keyword of the library has a flag of the same name.
_FLAGS = {"quarterbacks": "--qb", "what_if": "--if", "ranges": "--range"}


class Command(TyperCommand):
    """Refuses what would quietly lose an argument or a file."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:
            args = self._with_flag_for_each_file(args)
            *_, given = self.make_parser(ctx).parse_args(list(args))
            for option, times in Counter(given).items():
                if times > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                    raise InputError(f"{option.opts[0]} is given {times} times. Give it once.")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        others = dict(ctx.params)
        outputs = [others.pop(name, None) for name in _OUTPUTS]
        for output in filter(os.path.isfile, filter(None, outputs)):
            _refuse_to_replace_inputs(output, others.values())
        return super().invoke(ctx)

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


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take a dataclass of options, whose fields Typer sees as the command's own."""
    groups: dict[str, Any] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if dataclasses.is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            parameters += inspect.signature(groups[name]).parameters.values()
        else:
            parameters.append(parameter)

    @functools.wraps(command)
    def with_groups_built(**values: Any) -> None:
        built = {}
        for name, group in groups.items():
            fields = dataclasses.fields(group)
            built[name] = group(*(values.pop(field.name) for field in fields))
        command(**built, **values)

    keywords = [each.replace(kind=each.KEYWORD_ONLY) for each in parameters]
    vars(with_groups_built)["__signature__"] = inspect.Signature(keywords)
    with_groups_built.__annotations__ = {}  # or Typer would prefer the command's own
    return with_groups_built


def as_flag(keyword: str, value: object) -> str:
    """One of the library's arguments, as it is typed in a shell."""
    flag = _FLAGS.get(keyword, f"--{keyword.replace('_', '-')}")
    if value is None or value is True:
        return flag
    if isinstance(value, Mapping):
        flag = {"columns": "--column", "words": "--word"}.get(keyword, flag)
        return " ".join(f"{flag} {_as_word(f'{key}={each}')}" for key, each in value.items())
    text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    return f"{flag} {_as_word(text)}"


def _as_word(text: str) -> str:
    """Quote text for a shell. Double quotes work in all, but Unix expands a few marks in them."""
    if shlex.quote(text) == text:
        return text
    if os.name == "posix" and re.search(r'[$`\\"!]', text):
        return shlex.quote(text)
    return '"' + text.replace('"', '""') + '"'


def parse_names(text: str) -> list[str]:
    """The names in `A,B`."""
    return [name.strip() for name in text.split(",") if name.strip()]


def parse_pairs(given: list[str] | None, flag: str, example: str) -> dict[str, str]:
    """The keys and values of a repeatable option that is written as `KEY=VALUE`."""
    pairs: dict[str, str] = {}
    for text in given or []:
        key, _, value = (part.strip().strip("\"'") for part in text.partition("="))
        if not key or not value:
            raise InputError(f"Write it as {flag} {example}, not {text!r}.")
        if pairs.setdefault(key, value) != value:
            raise InputError(f"{flag} gives {key} as both {pairs[key]} and {value}. Keep one.")
    return pairs


def parse_span(text: str, what: str, example: str) -> range:
    """The numbers from A to B in `A-B`, with both ends, or a single number."""
    found = re.fullmatch(r"\s*(\d{1,4})\s*(?:[-:\u2013]\s*(\d{1,4})\s*)?", text)
    span = range(int(found[1]), int(found[2] or found[1]) + 1) if found else None
    if not span:
        raise InputError(
            f"Give {what} as one number or a range such as {example}, the earlier first, "
            f"not {text!r}."
        )
    return span


def _refuse_to_replace_inputs(output: Path, values: Iterable[Any]) -> None:
    """Any of a command's other values may be a file, a folder or a pattern that it reads."""
    from playfit.io.formats import files_at

    for value in values:
        for word in value if isinstance(value, list | tuple) else [value]:
            paths = files_at(word) if word and isinstance(word, str | Path) else []
            if os.path.realpath(output) in map(os.path.realpath, paths):
                raise InputError(f"{output} is both an input and an output. Write to another file.")
