"""Putting inputs and controls on one scale, so that nothing depends on their units.

A number is scaled by its usual range. An input that wraps around becomes its cosine and sine. A
control that wraps around is unwrapped, as its turn from a reference and a zero,

    turn = (control - reference - zero + period / 2) mod period - period / 2,

where the reference is nothing, the user's guess, or plus or minus an input that wraps. The miss
then grows steadily with the turn, and jumps only where the shot points straight away.
"""

import numpy as np

from playfit.aim.chance.shots import Columns, Shots
from playfit.aim.predictors.neighbours import usual_range
from playfit.arrays import Floats

_SPAN = 3.3  # of a column's range, once scaled: evenly spread values then have an sd near 1
_UNSEEN_RANGE = 4  # tuned: over the number of shots, as a share of the range seen
_ZEROS = np.arange(72) / 72  # that are tried, in periods
_CONTROL_REACH = 4  # times that of an input, since what a control does is soon learned
_SUPPORT = 0.1  # a chance halves at this share of a range beyond the values seen
_FEW_SHOTS = 6  # with so few shots, that distance is a whole range longer


class Coordinates:
    """The scale of each column, as these shots show it.

    Attributes:
        is_control: Whether each scaled coordinate is a control's. Columns of names have none.
        names: For each column of names, the codes of those that were listed or seen.
    """

    def __init__(self, columns: Columns, shots: Shots) -> None:
        self.columns = columns
        is_control = columns.is_control
        wraps = columns.periods > 0
        self.names = {
            column: distinct(np.append(listed, shots.points[:, column]))
            for column, listed in columns.names.items()
        }
        self._plain = np.flatnonzero(~wraps & ~columns.is_named)
        self._circles = np.flatnonzero(wraps & ~is_control)
        turns = np.flatnonzero(wraps & is_control).tolist()
        self._turns = {column: self._best_unwrapping(column, shots) for column in turns}
        self.is_control = is_control[[*self._plain, *self._circles, *self._circles, *turns]]

        values = shots.points[:, self._plain]
        seen = seen_range(values)
        bounds = columns.bounds[:, self._plain]
        low = np.nan_to_num(np.fmin(seen[0], bounds[0]))
        high = np.nan_to_num(np.fmax(seen[1], bounds[1]))
        self._centre = (low + high) / 2
        # A few values understate the range that they come from.
        spans = (high - low) * (1 + np.isnan(bounds[0]) * _UNSEEN_RANGE / (1 + len(shots)))
        # Nothing says which way a column that has never varied would move a shot.
        self._gain = _SPAN / np.where(spans > 1e-100, spans, np.inf)
        # A column that has hardly moved, such as a battery's voltage, may move a little more.
        reach = np.maximum(spans, np.abs(high) / 8 + 1e-100)
        reach *= _SUPPORT + (_FEW_SHOTS / (1 + len(shots))) ** 2
        reach *= np.where(is_control[self._plain], _CONTROL_REACH, 1)
        # Columns that move together have also been seen only so far along their principal axes.
        offsets = np.nan_to_num(values.clip(*seen) - self._centre)
        axes = np.linalg.eigh(offsets.T @ offsets / np.outer(reach, reach))[1]
        self._axes = np.hstack([np.eye(len(axes)), axes]) / reach[:, None]
        along = offsets @ self._axes
        self._seen = along.min(axis=0, initial=0), along.max(axis=0, initial=0)

    def scaled(self, points: Floats) -> Floats:
        """Points in units of about one sd, with a blank at the centre."""
        parts = [(points[:, self._plain] - self._centre) * self._gain]
        if len(self._circles):
            angles = 2 * np.pi * points[:, self._circles] / self.columns.periods[self._circles]
            parts += [np.cos(angles), np.sin(angles)]
        for column, (weights, zero) in self._turns.items():
            turns = the_short_way(self._angles(column, points) @ weights - zero)
            parts.append(_SPAN * turns)
        scaled = np.column_stack(parts)
        scaled[np.isnan(scaled)] = 0
        return scaled

    def indicators(self, points: Floats) -> Floats:
        """A column for each name, with 1 where a point has that name."""
        matches = [points[:, [column]] == names for column, names in self.names.items()]
        return np.hstack([points[:, :0], *matches])

    def support(self, points: Floats) -> Floats:
        """1 for a point among the numbers and names seen, and falling towards 0 outside them."""
        along = (points[:, self._plain] - self._centre) @ self._axes
        outside = np.fmax(self._seen[0] - along, along - self._seen[1])
        farthest = np.fmin(np.nanmax(outside, axis=1, initial=0), 4)
        new_names = len(self.names) - self.indicators(points).sum(axis=1)
        return np.asarray(1 / (1 + farthest**3 + 2 * new_names))

    def _angles(self, column: int, points: Floats) -> Floats:
        """In periods: the control, its guess if there is one, and the inputs that wrap."""
        angles = points[:, [column, *self._circles]]
        periods = self.columns.periods[[column, *self._circles]]
        if self.columns.guess:
            guessed = self.columns.guess(points)[:, column]
            return np.insert(angles / periods, 1, guessed / periods[0], axis=1)
        return angles / periods

    def _best_unwrapping(self, column: int, shots: Shots) -> tuple[Floats, float]:
        """The angles' weights and the zero under which shots are worse, the more they turn."""
        angles = np.nan_to_num(self._angles(column, shots.points))
        own, *others = np.eye(angles.shape[1])
        choices = own + np.array([*np.negative(others), 0 * own, *others])
        turns = the_short_way((choices @ angles.T)[:, None] - _ZEROS[:, None])
        sizes = np.abs(turns)
        sides = np.where(np.isinf(shots.miss), np.sign(shots.miss), shots.miss).T
        fits = [_correlation(turns, side) ** 2 + _correlation(sizes, abs(side)) for side in sides]
        fit = 2 * np.max(fits, axis=0) - _correlation(sizes, shots.score)
        # Makes lie near the zero. With nothing else to go on, the first reference is likeliest.
        fit += (1 - 4 * sizes) @ shots.made / (1 + shots.made.sum())
        fit[0] += 0.3
        choice, zero = np.unravel_index(fit.argmax(), fit.shape)
        return choices[choice], float(_ZEROS[zero])


def seen_range(values: Floats) -> Floats:
    """A row of each column's low and a row of its high, without blanks and mistyped values."""
    ends = np.full((2, values.shape[1]), np.nan)
    for at, column in enumerate(map(distinct, values.T)):
        if len(column):
            ends[:, at] = usual_range(column[:, None])[:, 0]
    return ends


def distinct(values: Floats) -> Floats:
    return np.unique(values[~np.isnan(values)])


def the_short_way(angles: Floats, periods: Floats | float = 1.0) -> Floats:
    """The same angles, within half a period of zero. A period of 0 leaves a value as it is."""
    return angles - periods * np.rint(angles / np.where(periods, periods, np.inf))


def _correlation(rows: Floats, values: Floats) -> Floats:
    """Each row's correlation with the values, over the shots that have one."""
    is_known = ~np.isnan(values)
    if is_known.sum() < 2:
        return np.zeros(rows.shape[:-1])
    values = values[is_known] - values[is_known].mean()
    rows = rows[..., is_known]
    spreads = (rows.std(axis=-1) + 1e-9) * values.std() * len(values)
    return np.asarray(rows @ values / (spreads + 1e-300))
