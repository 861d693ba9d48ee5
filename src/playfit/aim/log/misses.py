"""How a shot missed: a signed distance, a word, or a pair of them."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from playfit.aim.predictors.base import MAX_MAGNITUDE
from playfit.arrays import Bools, Floats
from playfit.errors import InputError, listing

Miss = float | str | Sequence[float | str | None] | Floats | None
MissCells = tuple[float | str | None, ...]

# A word shares its column with the numbers, under a code that lies far past MAX_MAGNITUDE.
_SIDEWAYS = 2.0**1000
_BLOCKED = 2.0**1001
MISS_CODES: dict[Any, float] = {
    "long": np.inf,
    "short": -np.inf,
    "high": np.inf,
    "low": -np.inf,
    "right": _SIDEWAYS,
    "left": -_SIDEWAYS,
    "blocked": _BLOCKED,
}
# A bot's column may give the outcome and the miss together. These words say nothing of the miss.
OUTCOME_WORDS = ("hit", "made", "make", "in", "good", "miss", "missed")


def miss_cells(miss: Miss) -> MissCells:
    """The two cells in which a log stores this miss."""
    given: Any = miss.tolist() if isinstance(miss, np.ndarray) else miss
    halves = list(given) if isinstance(given, list | tuple) else [given]
    halves += [None] * (2 - len(halves))
    if len(halves) > 2 or not all(map(_is_half, halves)):
        raise InputError(
            f"miss must be a finite number, one of the words {listing(MISS_CODES)}, or a pair of "
            f"those, not {miss!r:.60}."
        )
    return tuple(map(_cell, halves))


def _is_half(half: Any) -> bool:
    if isinstance(half, str):
        return _cell(half) in MISS_CODES
    is_number = isinstance(half, Real) and not isinstance(half, bool)
    return half is None or (is_number and not abs(float(half)) > MAX_MAGNITUDE)


def _cell(half: Any) -> float | str | None:
    if isinstance(half, str):
        return half.strip().lower()
    return None if half is None or math.isnan(half) else float(half)


def miss_arrays(cells: MissCells) -> tuple[Floats, Bools]:
    """`decode_misses` for the cells of one shot."""
    return decode_misses(np.array([[MISS_CODES.get(cell, cell) for cell in cells]], float))


def decode_misses(coded: Floats) -> tuple[Floats, Bools]:
    """`ShotLog.miss` and `ShotLog.blocked`, from two columns of numbers and `MISS_CODES`.

    "left" and "right" go in the second column, so that a bot can say "left" of one shot and
    "short" of the next. Beside a number, they stay where they were put.
    """
    is_blocked = coded == _BLOCKED
    is_sideways = np.abs(coded) == _SIDEWAYS
    signed = np.where(is_sideways, np.copysign(np.inf, coded), coded)
    signed[is_blocked] = np.nan
    is_swapped = is_sideways[:, 0] & ~np.isfinite(signed[:, 1])
    signed[is_swapped] = signed[is_swapped, ::-1]
    return signed, is_blocked.any(axis=1)
