"""The errors that playfit raises on purpose, and the wording that its messages share."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from numbers import Integral


class PlayfitError(Exception):
    """Something that the user can put right. The message says how."""


class InputError(PlayfitError, ValueError):
    """A file, frame or argument that cannot be used as given."""


class PlayfitWarning(UserWarning):
    """An assumption that could change the answer, from a call whose result has no `notes`."""


def _as_keyword(keyword: str, value: object) -> str:
    return f"{keyword}=" if value is None else f"{keyword}={value!r}"


spelling: ContextVar[Callable[[str, object], str]] = ContextVar("spelling", default=_as_keyword)
"""How the caller writes an argument. The command line sets its own."""


def argument(keyword: str, value: object = None) -> str:
    """An argument as its caller would type it: `sheet='2021'` in Python, `--sheet 2021` in a shell.

    Messages name arguments through this, so that the library knows nothing of flags.
    """
    return spelling.get()(keyword, value)


def check_range(what: str, value: float, low: float, high: float) -> None:
    """Refuse a value outside `low` to `high`, or NaN."""
    if not low <= value <= high:
        raise InputError(f"{what} must be from {low:,} to {high:,}, not {value:,}.")


def check_seed(seed: int) -> None:
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"The seed must be a whole number, 0 or more, not {seed!r:.60}.")


def listing(names: Iterable[object], most: int = 12) -> str:
    """Names for a message, cut short where there are many."""
    names = list(names)
    shown = ", ".join(str(name)[:60] for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def counted(count: int, noun: str) -> str:
    """`1 drive`, `5,847 drives`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
