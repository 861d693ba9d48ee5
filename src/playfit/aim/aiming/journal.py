"""Between a bot's shots and the rows of its log: directions, experiments and extra columns."""

from typing import Any

import numpy as np

from playfit.aim.aiming.names import Names, Values, is_name
from playfit.aim.aiming.store import Cell, Store
from playfit.aim.log import DIRECTION, EXPERIMENT, SPEED, ShotLog, read_shots
from playfit.aim.ridge.shots import Shots
from playfit.errors import InputError, check_range, counted, listing
from playfit.files import PathLike

_SIDE_NAMES = {-1.0: "up", 1.0: "down"}


class Journal:
    """Applies the same rules to a shot as it is fired and when it is read back after a restart."""

    def __init__(
        self,
        path: PathLike | None,
        names: Names,
        *,
        direction: str | None = None,
        timeout: float = 5.0,
    ) -> None:
        check_range("timeout", timeout, 0, 86_400)
        self._names, self._direction = names, _tidy(direction)
        self._store = None
        if path is not None and path != ":memory:":
            self._store = Store(path, names.all, timeout=timeout)
        self._unwritten: list[dict[str, Any]] = []

    def close(self) -> None:
        if self._store is not None:
            self._store.close()

    def read(self) -> ShotLog | None:
        """The shots in the log, if it has any."""
        if self._store is None:
            return None
        inputs, controls = self._names.inputs, self._names.controls
        rows, counts = self._store.count_values(controls)
        if not rows:
            return None
        # The reader leaves out the rows that lack its target, so that is the fullest control.
        target = controls[int(np.argmax(counts))]
        others = [name for name in controls if name != target]
        return read_shots(self._store.path, inputs=inputs, target=target, controls=others)

    def add(self, shot: Values, made: bool | None, make_probability: float | None = None) -> int:
        """Log a shot with whatever else it holds, and return its id."""
        point, names = self._names.shot(shot), self._names.all
        extras = {
            name: value
            for name, value in dict(shot).items()
            if name not in ("id", *DIRECTION.aliases)
        }
        side = _SIDE_NAMES.get(float(self._names.sides(point[None])[0]))
        row = extras | dict(zip(names, point, strict=True))
        row |= {"made": made, DIRECTION.name: self._direction_of(shot) or side}
        cells = {name: _cell(name, value) for name, value in row.items()}
        if self._store is None:
            self._unwritten.append(cells)
            return len(self._unwritten)
        return self._store.add(cells, make_probability)

    def correct(self, shot: int, made: bool | None) -> tuple[Values, bool | None]:
        """Change a shot's outcome. Returns the shot, and its outcome until now."""
        if self._store is not None:
            wanted = [*self._names.all, "made", DIRECTION.name, EXPERIMENT.name]
            cells = self._store.correct(shot, made, wanted)
        elif 1 <= shot <= len(self._unwritten):
            cells = self._unwritten[shot - 1]
            self._unwritten[shot - 1] = cells | {"made": made}
        else:
            raise InputError(f"There is no shot {shot}. Give the id that record() returned.")
        return cells, None if cells["made"] is None else cells["made"] in (1, "1")

    def lesson(self, shot: Values, made: bool | None) -> Shots:
        """The shot to learn from; or none, if it is unknown, an experiment or facing elsewhere."""
        point, direction = self._names.shot(shot)[None], self._direction_of(shot)
        shots = Shots(point, np.array([bool(made)]), self._names.sides(point, direction))
        is_experiment = _tidy(dict(shot).get(EXPERIMENT.name)) != ""
        counts = made is not None and not is_experiment and self._direction in ("", direction)
        return shots if counts else shots[:0]

    def lessons(self, log: ShotLog) -> tuple[Shots, list[str]]:
        """The shots of a log to learn from, and notes on them."""
        if self._direction:
            log = log.keep(np.isin(log.direction, ["", self._direction]), "in another direction")
        names = (*log.inputs, log.target, *log.controls)
        found = dict(zip(names, log.points.T, strict=True))
        if missing := [name for name in self._names.inputs if name not in found]:
            raise InputError(f"{log.name} was read without the inputs {listing(missing)}.")
        points = np.column_stack(
            [found.get(name, np.full(len(log), np.nan)) for name in self._names.all]
        )
        notes = [*log.notes, log.summary()]
        for name, blanks in zip(self._names.all, np.isnan(points).sum(axis=0), strict=True):
            if blanks:
                notes.append(
                    f"{log.name}: {name} is estimated for {counted(blanks, 'shot')} without it."
                )
        if len(log.directions) > 1 and SPEED not in self._names.all:
            notes.append(
                f"{log.name} has makes in the directions {listing(log.directions)}. Unless a "
                f"control tells them apart, choose one, as in direction={log.directions[-1]!r}."
            )
        return Shots(points, log.made, self._names.sides(points, log.direction)), notes

    def _direction_of(self, shot: Values) -> str:
        given = dict(shot)
        names = [
            name for name in (DIRECTION.name, *DIRECTION.aliases) if name not in self._names.all
        ]
        return next(filter(None, (_tidy(given.get(name)) for name in names)), self._direction)


def _tidy(text: Any) -> str:
    return "" if text is None or text != text else str(text).strip().lower()


def _cell(name: Any, value: Any) -> Cell:
    if not is_name(name):
        raise InputError(f"The shot has a value under {name!r}, which cannot name a column.")
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, int | float | str | None):
        raise InputError(f"The shot has {value!r:.60} for {name}. A log holds numbers and text.")
    return None if value != value else int(value) if isinstance(value, bool) else value
