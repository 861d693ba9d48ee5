"""CSV and its relatives, as people and spreadsheets save them.

polars parses the cells. It needs UTF-8, ordinary line ends, and quotes that only enclose cells, so
a file that has anything else is first put right in memory. The others are streamed from disk.
"""

import csv
import gzip
import io
import itertools
import re
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

_SEPARATORS = "\t;,|"  # by preference: a comma beside a tab or semicolon is a decimal comma
_BLOCK_BYTES = 2**19  # stays in the processor's cache
_LONGEST_LINE = 2**20
_MARK = "\ufeff".encode()
_BORDERS = np.isin(np.arange(256), list(f'{_SEPARATORS}\r\n"'.encode()))


class DelimitedText:
    """A text file's cells. `count_names` says how many known column names some cells hold.

    Attributes:
        separator: What lies between cells.
        head: The first rows.
    """

    def __init__(self, path: Path, rows: int, count_names: Callable[[list[str]], int]) -> None:
        with _open(path) as file:
            encoding, is_regular = _survey(file)
            file.seek(0)
            stream = io.TextIOWrapper(file, encoding)
            lines = _first_lines(stream, rows)
            if "\0" in "".join(lines[:1]):
                raise UnicodeError("it is not text in UTF-8, UTF-16 or Windows-1252")
            self.separator = _separator(lines, count_names)
            self._source: Path | bytes = path
            self._skipped = 0
            if not is_regular or isinstance(file, io.BytesIO):
                stream.seek(0)
                text = stream.read().replace("\ufeff", "")  # joined files have several
                if _has_stray_quotes(text.encode()):
                    text = _requoted(text, self.separator)
                lines = _first_lines(io.StringIO(text), rows)
                # Without a line in front, polars would take a header such as x^2 for zlib's mark.
                self._source = f"\n{text}".encode()
                self._skipped = 1
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        self.head = []
        self._starts = [0]  # the line on which each row starts
        for row in reader:
            self.head.append(row)
            self._starts.append(reader.line_num)

    def load(self, first: int) -> pl.LazyFrame:
        """The rows from `first` on, with a spare column for cells that spill past the header."""
        return pl.scan_csv(
            self._source,
            has_header=False,
            separator=self.separator,
            skip_lines=self._skipped + self._starts[first],
            schema={str(at): pl.String for at in range(max(map(len, self.head)) + 1)},
            missing_columns="insert",
            truncate_ragged_lines=True,
            raise_if_empty=False,
            glob=False,
        )


def _open(path: Path) -> BinaryIO:
    if path.suffix.lower() == ".gz":
        return io.BytesIO(gzip.decompress(path.read_bytes()))
    return path.open("rb") if path.is_file() else io.BytesIO(path.read_bytes())  # such as a pipe


def _first_lines(stream: io.TextIOBase, count: int) -> list[str]:
    lines = iter(lambda: stream.readline(_LONGEST_LINE), "")
    return [line.replace("\ufeff", "") for line in itertools.islice(lines, count)]


def _survey(file: BinaryIO) -> tuple[str, bool]:
    """The file's encoding, and whether polars can parse the file as it is."""
    sample = b""
    is_regular = file.read(2) != b"x^"
    file.seek(0)
    for block in iter(lambda: file.read(_BLOCK_BYTES) + file.readline(), b""):
        if not (sample or block.isascii()):
            sample = block + b"\n" * (len(block) % 2)  # UTF-16 comes in pairs of bytes
        is_regular = is_regular and _is_regular(block)
    if not sample:
        return "utf-8", is_regular
    from bs4.dammit import UnicodeDammit

    encoding = UnicodeDammit(sample, user_encodings=["utf-8", "cp1252"]).original_encoding
    return encoding or "utf-8", is_regular and encoding == "utf-8"


def _is_regular(lines: bytes) -> bool:
    # The search for one byte is many times quicker than the checks that it spares.
    has_mark = _MARK[:1] in lines and _MARK in lines
    has_bare_return = b"\r" in lines and re.search(rb"\r(?!\n)", lines)
    return not (has_mark or has_bare_return or _has_stray_quotes(lines))


def _separator(lines: list[str], count_names: Callable[[list[str]], int]) -> str:
    """The separator of the header, if its names are known, and otherwise of a row of data."""
    unquoted = [re.sub(r'"[^"]*"(?=.)', _without_separators, line) for line in lines]
    filled = [line for line in unquoted if line.strip()] or [""]
    counts: list[int] = []
    for line in filled:
        counts.append(count_names(re.split(f"[{_SEPARATORS}]", line)))
        if counts[-1] > 3:  # No title holds so many names.
            break
    is_known = max(counts) > 1 or count_names(filled[:1]) > 0
    table = filled[counts.index(max(counts)) if is_known else len(filled) * 3 // 4 :]
    usual = [each for each in _SEPARATORS if 2 * sum(each in line for line in table) > len(table)]
    # A single column has none, and a tab will do for it.
    return next((each for each in usual or _SEPARATORS if each in table[0]), "\t")


def _without_separators(quoted: re.Match[str]) -> str:
    return re.sub(f"[{_SEPARATORS}]", "", quoted[0])


def _has_stray_quotes(lines: bytes) -> bool:
    """Whether any quote does something other than enclose a cell that lies on one line."""
    if b'"' not in lines:
        return False
    codes = np.frombuffer(lines, np.uint8)
    quotes = np.flatnonzero(codes == ord('"'))
    quotes_before_line_ends = quotes.searchsorted(np.flatnonzero(codes == ord("\n")))
    if len(quotes) % 2 or (quotes_before_line_ends % 2).any():
        return True
    opening = quotes[::2]
    closing = quotes[1::2]
    ditto_pairs = (closing - opening == 2) & _BORDERS[codes[opening + 1]]
    before, after = codes.take([opening - 1, closing + 1], mode="clip")
    return bool((ditto_pairs | ~_BORDERS[before] | ~_BORDERS[after]).any())


def _requoted(text: str, separator: str) -> str:
    """Make inch and ditto marks part of their cells.

    Two ditto marks look like a quoted cell that holds the rows between them. A real cell of several
    lines is told apart by holding no number that stands between separators.
    """
    gap = re.escape(separator)
    number = r" *-?[\d.,]*\d *"
    rows = rf'(?=[^"]*\n)[^"]*?(?:[\n{gap}]{number}{gap}|{gap}{number}\n)'
    quoted = rf' *("(?!{gap}"|{rows})(?:[^"]++|"")*+") *(?![^\n{gap}])'
    stray = rf'[^\n{gap}"]*+"[^\n{gap}]*'
    return re.sub(
        rf"(?<![^\n{gap}])(?:{quoted}|{stray})",
        lambda cell: cell[1] or '"' + cell[0].replace('"', '""') + '"',
        text,
    )
