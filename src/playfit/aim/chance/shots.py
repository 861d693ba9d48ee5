"""Shots as the model takes them: rows of numbers, and what is known of each column."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from playfit.arrays import Bools, Floats, Ints

NO_ID = -(2**63)

_GOLDEN_RATIO = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Columns:
    """What is known of the inputs and then the controls, before any shot.

    Attributes:
        is_control: Whether each column is a control, and not an input.
        bounds: A row of lows and a row of highs, NaN where they are not known.
        periods: The period of each column that wraps around, and 0 for the others.
        names: For each column that holds names, the codes of any that were listed for it.
        guess: Gives the point that the user would fire, for each row that begins with the inputs.
    """

    is_control: Bools
    bounds: Floats
    periods: Floats
    names: dict[int, Floats]
    guess: Callable[[Floats], Floats] | None = None

    @classmethod
    def plain(cls, inputs: int, width: int) -> "Columns":
        """So many inputs and then the controls, all ordinary numbers with no bounds."""
        return cls(np.arange(width) >= inputs, np.full((2, width), np.nan), np.zeros(width), {})

    @cached_property
    def is_named(self) -> Bools:
        return np.isin(range(len(self.periods)), list(self.names))


@dataclass(frozen=True)
class Shots:
    """Shots in the order that they were fired.

    Attributes:
        points: A row for each shot: its inputs and then its controls, with NaN for a control that
            was not logged.
        made: Whether each was logged as a make.
        scored: Whether it is known if the shot went in.
        miss: Two columns of signed readings of how far off each shot was, in any units. NaN is no
            reading, and an infinity is a word that gives only the side.
        score: A number that is higher for a closer shot, or NaN.
        blocked: Whether something got in the shot's way.
        directions: A code for each direction that shots were fired in, and 0 for none.
        ids: Each shot's id in the Aimer's log, or `NO_ID`.
    """

    points: Floats
    made: Bools
    scored: Bools
    miss: Floats
    score: Floats
    blocked: Bools
    directions: Ints
    ids: Ints

    @classmethod
    def of(cls, points: Floats, made: Bools | None = None, **known: Any) -> "Shots":
        """Shots of which nothing else is known, unless it is given by name."""
        count = len(points)
        unknown = {
            "scored": np.full(count, made is not None),
            "miss": np.full((count, 2), np.nan),
            "score": np.full(count, np.nan),
            "blocked": np.zeros(count, dtype=bool),
            "directions": np.zeros(count, dtype=np.int64),
            "ids": np.full(count, NO_ID),
        }
        return cls(points, np.zeros(count, bool) if made is None else made, **unknown | known)

    def __len__(self) -> int:
        return len(self.made)

    def __getitem__(self, rows: slice | Bools | Ints) -> "Shots":
        return Shots(*(column[rows] for column in vars(self).values()))

    def followed_by(self, later: "Shots") -> "Shots":
        return Shots(
            *map(np.concatenate, zip(vars(self).values(), vars(later).values(), strict=True))
        )

    @property
    def missed(self) -> Bools:
        return self.scored & ~self.made

    @property
    def is_informative(self) -> Bools:
        """Whether anything is known of how each shot went. If not, it may still be in flight."""
        is_unread = np.isnan(np.fmax(np.fmax(*self.miss.T), self.score))
        return self.scored | self.blocked | ~is_unread

    def agreeing(self, others: "Shots") -> int:
        """How many shots, from the first on, are the same in both."""
        count = min(len(self), len(others))
        these = np.column_stack(list(vars(self[:count]).values()))
        those = np.column_stack(list(vars(others[:count]).values()))
        is_same = these.view(np.int64) == those.view(np.int64)  # by bits, so that NaN equals NaN
        return int(np.append(is_same.all(axis=1), False).argmin())


def thinned(count: int, most: int) -> Ints:
    """At most so many of `count` positions, spread evenly but with no rhythm that a grid shares."""
    if count <= most:
        return np.arange(count)
    return np.unique((np.arange(most) * _GOLDEN_RATIO % 1 * count).astype(np.int64))
