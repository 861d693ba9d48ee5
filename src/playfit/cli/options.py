"""Options that many commands take, and how options' text is read and written."""

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from playfit.cli.command import Option, Texts
from playfit.cli.output import Format
from playfit.errors import InputError

FormatOption = Annotated[Format, Option("--format", help="How to print the result.")]
SeedOption = Annotated[
    int, Option(min=0, metavar="N", help="The same seed repeats the result exactly.")
]
PlotOption = Annotated[
    Path | None, Option(metavar="FILE", help="Draw the chart to a PNG, SVG or PDF file.")
]
PageOption = Annotated[Path, Option(metavar="FILE.html", help="Where to write the page.")]
SaveOption = Annotated[
    Path | None, Option(metavar="FILE", help="Save the ratings, to use with `game` and `site`.")
]
SeasonOption = Annotated[int | None, Option(metavar="Y", help="The season.  [default: the latest]")]
ColumnOption = Annotated[
    Texts,
    Option(metavar="ROLE=HEADER", help="Say which column has which role. Repeatable."),
]
SheetOption = Annotated[str | None, Option(metavar="NAME", help="The sheet, in a workbook.")]

# Every other keyword of the library has a flag of the same name.
_FLAGS = {"quarterbacks": "--qb", "what_if": "--if", "ranges": "--range"}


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


def parse_pairs(given: Texts, flag: str, example: str) -> dict[str, str]:
    """The keys and values of a repeatable option that is written as `KEY=VALUE`."""
    pairs: dict[str, str] = {}
    for text in given:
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
