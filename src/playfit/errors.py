"""The errors that playfit raises on purpose."""

from collections.abc import Iterable


class PlayfitError(Exception):
    """Something that the user can put right. The message says how."""


class InputError(PlayfitError, ValueError):
    """A file, frame or argument that cannot be used as given."""


def check_range(what: str, value: float, low: float, high: float) -> None:
    """Refuse a value outside `low` to `high`, or NaN."""
    if not low <= value <= high:
        raise InputError(f"{what} must be from {low:,} to {high:,}, not {value:,}.")


def listing(names: Iterable[object], most: int = 12) -> str:
    """Names for a message, cut short where there are many."""
    names = list(names)
    shown = ", ".join(str(name)[:60] for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def counted(count: int, noun: str) -> str:
    """`1 drive`, `5,847 drives`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
