"""Writing results: files whole or not at all, and CSV that a spreadsheet will not run."""

import os
import re
import stat
from pathlib import Path
from typing import TYPE_CHECKING

from playfit.errors import InputError

if TYPE_CHECKING:
    import polars as pl

PathLike = str | os.PathLike[str]

# How each kind of file begins. Of plain text, the first line tells: a table's header, for one.
_KINDS = {
    "a SQLite database": rb"SQLite format 3",
    "a PNG image": rb"\x89PNG",
    "a JPEG image": rb"\xff\xd8\xff",
    "a PDF": rb"%PDF",
    "a Parquet file": rb"PAR1",
    "an SVG image": rb"(<\?xml[^>]*>\s*)?<(!DOCTYPE )?svg",
    "a web page": rb"(?i)\s*<(!doctype )?html",
    "saved ratings": rb'\W*format\W*playfit-ratings"',
}
_OPENING_BYTES = 4096


def write_whole(path: PathLike, content: str | bytes, *, any_kind: bool = False) -> None:
    """Replace `path` in one step, so that an interruption leaves the old file as it was.

    Only a writable file of the same kind is replaced, unless `any_kind` is given, as for a copy in
    our own cache. It keeps its permissions.
    """
    data = content.encode() if isinstance(content, str) else content
    try:
        if Path(path).exists() and not Path(path).is_file():
            Path(path).write_bytes(data)  # a device or pipe must not be replaced
            return
        target = Path(path).resolve()
        draft = target.with_name(f".{target.name}.{os.getpid()}.part")
        try:
            with draft.open("wb") as file:
                if target.exists() and not any_kind:
                    _check_replaceable(path, data)
                    draft.chmod(stat.S_IMODE(target.stat().st_mode))
                file.write(data)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except FileNotFoundError as error:
        raise InputError(f"Cannot write {path}: its folder does not exist.") from error
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another path.") from error


def _check_replaceable(path: PathLike, new: bytes) -> None:
    remedy = "Choose another path, or remove it first."
    if not (Path(path).stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise InputError(f"{path} is read-only. {remedy}")
    with Path(path).open("rb") as file:
        old = file.read(_OPENING_BYTES)
    was = _kind(old)
    wanted = _first_words(new)
    is_other_text = was is None and 2 * len(_first_words(old) & wanted) <= len(wanted)
    if old.strip() and (was != _kind(new) or is_other_text):
        raise InputError(f"{path} exists, and is {was or 'another kind of file'}. {remedy}")


def _kind(data: bytes) -> str | None:
    return next((kind for kind, opening in _KINDS.items() if re.match(opening, data)), None)


def _first_words(data: bytes) -> set[bytes]:
    """The words of the first line that has any."""
    line = re.search(rb"[A-Za-z].*", data[:_OPENING_BYTES])
    return set(re.findall(rb"[A-Za-z]\w*", line[0])) if line else set()


def csv_text(frame: "pl.DataFrame") -> str:
    """The frame as CSV, with an apostrophe before any text that would start a formula."""
    import polars as pl

    def inert(text: pl.Expr) -> pl.Expr:
        return text.str.replace(r"^(\s*[=+\-@]|[\t\r])", "'${1}")

    names = pl.select(inert(pl.lit(pl.Series(frame.columns)))).to_series()
    frame = frame.with_columns(inert(pl.col(pl.String, pl.Categorical, pl.Enum).cast(pl.String)))
    return frame.rename(dict(zip(frame.columns, names, strict=True))).write_csv()
