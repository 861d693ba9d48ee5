"""Results go to standard output; notes and progress go to standard error."""

import errno
import io
import os
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from enum import StrEnum
from operator import methodcaller
from typing import TYPE_CHECKING

from playfit.io.writing import csv_text
from playfit.progress import Progress

if TYPE_CHECKING:
    import polars as pl

_QUIET_SECONDS = 0.5


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def print_lines(*lines: str) -> None:
    """Print results."""
    with _flushing():
        sys.stdout.write("".join(f"{_printable(line)}\n" for line in lines))


def write_bytes(data: bytes) -> None:
    """Print UTF-8 for a program to read, whatever the console's encoding is."""
    with _flushing():
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.buffer.write(data)
        else:  # as in a notebook
            sys.stdout.write(data.decode())


def note(*lines: str) -> None:
    """Print what was assumed, left out or written."""
    sys.stderr.write("".join(f"{_printable(line)}\n" for line in lines))


def print_frame(
    frame: "pl.DataFrame", style: Format, specs: Mapping[str, str] | None = None
) -> None:
    """Print a result in the user's format. `specs` are for `print_table`."""
    if style is Format.TABLE:
        print_table(frame, specs or {})
    else:
        write_bytes(as_text(frame, style).encode())


def as_text(frame: "pl.DataFrame", style: str) -> str:
    """A frame as CSV or as JSON."""
    return csv_text(frame) if style == Format.CSV else frame.write_json() + "\n"


@contextmanager
def progress_bar(description: str) -> Iterator[Progress]:
    """A bar that appears only on a terminal, and only once the work proves slow."""
    started = time.monotonic()
    bar = None

    def report(done: int, total: int) -> None:
        nonlocal bar
        if bar is None and sys.stderr.isatty() and time.monotonic() - started > _QUIET_SECONDS:
            import rich.console
            import rich.progress

            console = rich.console.Console(stderr=True)
            bar = stack.enter_context(rich.progress.Progress(console=console, transient=True))
            bar.add_task(description)
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done, total=total)

    with ExitStack() as stack:
        yield report


@contextmanager
def _flushing() -> Iterator[None]:
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        # What is still in the buffer would fail again when Python exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno == errno.EINVAL:  # Windows' way to say that the reader has gone
            raise BrokenPipeError(errno.EPIPE, "Broken pipe") from error
        raise


def print_table(frame: "pl.DataFrame", specs: Mapping[str, str]) -> None:
    """Print the columns that are not empty. `specs` gives some a format, such as `+.2f`.

    Columns are never cut to fit the terminal, since a cut number misleads.

    5,000 rows take 20 ms here, 110 ms in tabulate and 1.8 s in Rich. Importing either of those
    would also add a tenth to a short command.
    """
    columns = []
    for column in filter(methodcaller("count"), frame):
        spec = specs.get(column.name, ".4g" if column.dtype.is_float() else "")
        cells = [column.name, *("" if cell is None else format(cell, spec) for cell in column)]
        cells = [_printable(cell).replace("\n", " ") for cell in cells]
        width = max(map(_width, cells))
        cells.insert(1, "-" * width)
        align = str.rjust if column.dtype.is_numeric() or column.name in specs else str.ljust
        columns.append([align(cell, width + len(cell) - _width(cell)) for cell in cells])
    print_lines(*("  ".join(row).rstrip() for row in zip(*columns, strict=True)))


def _width(text: str) -> int:
    """The places that text takes on the screen. Some letters, such as Chinese ones, take two."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _printable(text: str) -> str:
    """Keep control codes in users' text from reaching the terminal."""
    if text.isprintable():
        return text
    letters = text.replace("\r", " ")
    return "".join(each if each.isprintable() or each.isspace() else "?" for each in letters)
