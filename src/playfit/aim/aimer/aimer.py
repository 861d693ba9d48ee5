"""The one object that a bot needs."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from playfit.aim.aimer.advice import Advice, advice_for
from playfit.aim.aimer.guess import as_guess
from playfit.aim.aimer.learner import Learner
from playfit.aim.aimer.names import Names, Values, code_of
from playfit.aim.chance.shots import NO_ID, Shots
from playfit.aim.log.entries import Entry, as_outcome, as_score, read_back
from playfit.aim.log.journal import Journal
from playfit.aim.log.layout import DIRECTION, LogLayout, as_names, without
from playfit.aim.log.misses import Miss, miss_arrays, miss_cells
from playfit.aim.log.shots import UNSCORED, ShotLog
from playfit.arrays import Floats, batches
from playfit.errors import InputError, check_range, check_seed, counted, listing
from playfit.io.writing import PathLike

_CELLS_EACH = 2**14  # so that 16 situations are searched at once


class Aimer:
    """Chooses shots, logs them, and learns from makes and misses alike. Threads may share one.

    Args:
        path: A SQLite log to resume from and add to, made if need be. None keeps no log.
        inputs: Names of what the bot is shown. There may be none.
        controls: Names of what the bot chooses.
        table: The table in which the bot logs its own shots, if it is not `shots`.
        outcome: That table's column for whether a shot went in, as in `read_shots`.
        miss: Its column for how a shot missed, or two.
        score: Its column for how close a shot came.
        seed: The same seed, log and calls give the same advice.
        ranges: Each control's (low, high) or list of names, to search when `advise` is given no
            options.
        periods: The period of each input or control that wraps around, such as 360 for degrees.
        guess: A rough start: a function from a situation to controls, or a table of them.
        direction: Learn only from shots in this direction, and log new ones under it.
        min_probability: The least chance of a make at which `fire` is true.
        timeout: Seconds to wait for a log that another program has locked.
    """

    def __init__(
        self,
        path: PathLike | None,
        inputs: Sequence[str],
        controls: Sequence[str],
        *,
        table: str | None = None,
        outcome: str | None = None,
        miss: str | Sequence[str] | None = None,
        score: str | None = None,
        seed: int = 0,
        ranges: Values | None = None,
        periods: Mapping[str, float] | None = None,
        guess: Any = None,
        direction: str | None = None,
        min_probability: float = 0.5,
        timeout: float = 5.0,
    ) -> None:
        check_range("min_probability", min_probability, 0, 1)
        check_seed(seed)
        self.min_probability = min_probability
        names = Names(inputs, controls, ranges or {}, periods or {})
        self._seed = seed
        self._direction: str = read_back(DIRECTION, direction)
        self._lock = threading.RLock()
        self._log_notes: list[str] = []
        self._other_notes: list[str] = []
        layout = LogLayout(
            names.inputs,
            names.controls,
            table=table,
            outcome=outcome,
            miss=as_names(miss or ()),
            score=score,
            categorical=names.named,
            options={"ranges": names.ranges, "periods": names.periods},
        )
        self._journal = Journal(path, layout, timeout=timeout)
        try:
            self._journal.recall_layout()
            self._names = Names(inputs, controls, **self._journal.layout.options)
            self._guess = None if guess is None else as_guess(guess, self._names)
            self._learner = self._new_learner()
            self._reread()
        except BaseException:
            self._journal.close()
            raise

    def __repr__(self) -> str:
        names = f"{listing(self._names.inputs)} -> {listing(self._names.controls)}"
        return f"<Aimer {names}: {counted(self.makes, 'make')} in {counted(self.shots, 'shot')}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the log. Every recorded shot is in it already."""
        with self._lock:
            self._journal.close()

    @property
    def shots(self) -> int:
        """The number of shots learned from."""
        return int(self._learner.history.is_informative.sum())

    @property
    def makes(self) -> int:
        """How many of them were makes."""
        return int(self._learner.history.made.sum())

    @property
    def notes(self) -> list[str]:
        """What was assumed, left out or distrusted in the shots that it learned from."""
        blanks = np.isnan(self._learner.history.points).sum(axis=0)
        gaps = [
            f"{name} is missing from {counted(count, 'shot')}, so it is estimated from the others."
            for name, count in zip(self._names.all, blanks, strict=True)
            if count
        ]
        return self._log_notes + self._other_notes + gaps + self._learner.model.design.scale.notes

    @property
    def ranges(self) -> dict[str, Any]:
        """What is searched: each control's range as given, or else what its settings span."""
        names = self._names
        space = self._learner.space
        ranges: dict[str, Any] = {}
        for at, name in enumerate(names.controls, len(names.inputs)):
            # Names that were only offered cannot be searched until one has been recorded.
            is_only_offered = name not in names.holds_names and names.spellings[name]
            if at in space.names:
                ranges[name] = sorted(names.spellings[name][code] for code in space.names[at])
            elif not (np.isnan(space.spans[at]) or is_only_offered):
                ranges[name] = tuple(space.ends[:, at].tolist())
        return ranges

    def advise(
        self, situation: Values | None = None, options: Any = None, *, explore: bool = True
    ) -> Advice:
        """The best shot to try.

        Args:
            situation: A value for each input.
            options: The settings on offer: a frame, a list of dicts, or a list of values for each
                control, which are paired by position and not crossed. Without them, it searches
                its `ranges`.
            explore: Favour shots that may turn out better than they look.
        """
        names = self._names
        with self._lock:
            situation = {} if situation is None else situation
            inputs = names.row(situation, names.inputs, "The situation")
            settings = None if options is None else names.rows(options, names.controls, "option")
            if settings is None:
                self._require_ranges()
            elif not len(settings):
                raise InputError("There are no options. Give some, or leave `options` out.")
            return self._advised(inputs[None], settings, explore)[0]

    def likeliest(self, situations: Any) -> list[Advice]:
        """`advise(situation, explore=False)` for many situations: a frame, or rows of inputs."""
        with self._lock:
            self._require_ranges()
            inputs = self._names.queries(situations, self._names.inputs)
            blocks = batches(len(inputs), _CELLS_EACH)
            return [one for rows in blocks for one in self._advised(inputs[rows], None, False)]

    def make_probability(self, shot: Values) -> float:
        """The chance that a shot with these inputs and controls would be logged as a make."""
        with self._lock:
            point = self._names.row(shot, self._names.all, "The shot")
            return self._learner.model.chances(point[None]).item()

    def make_probabilities(self, points: Any) -> Floats:
        """The same for many shots: a frame, or rows of the inputs and then the controls."""
        with self._lock:
            return self._learner.model.chances(self._names.queries(points, self._names.all))

    def record(
        self,
        shot: Values,
        made: bool | None = None,
        *,
        miss: Miss = None,
        score: float | None = None,
    ) -> int:
        """Commit a shot to the log with its predicted chance, learn from it, and return its id.

        If the log cannot be written, nothing is learned.

        Args:
            shot: The inputs, the controls, and anything else to keep beside them.
            made: Whether it went in, or None if that is not known yet.
            miss: How far off it was, signed and in any unit; or a word, such as "long", "left" or
                "blocked"; or a pair of those.
            score: How close it came, on any scale where higher is closer.
        """
        with self._lock:
            point, entry = self._entry(shot, made, miss, score)
            number = self._journal.add([entry], self._learner.model.chances(point[None]).item())
            self._learn(entry.as_log(self._journal.layout), number)
        return number

    def correct(
        self, shot: int, made: bool | None, *, miss: Miss = None, score: float | None = None
    ) -> None:
        """Change the outcome of the shot whose id `record` returned, and any miss or score."""
        made = as_outcome(made)
        cells = None if miss is None else miss_cells(miss)
        score = as_score(score)
        with self._lock:
            self._journal.correct(shot, made, cells, score)
            history = self._learner.history
            row = np.flatnonzero(history.ids == shot)[-1:]
            if not len(row):
                self._reread()
                return
            history.made[row] = bool(made)
            history.scored[row] = made is not None
            if cells is not None:
                history.miss[row], history.blocked[row] = miss_arrays(cells)
            if score is not None:
                history.score[row] = score
            self._learner.relearn(history)

    def refresh(self) -> None:
        """Learn the rows that others have added to the log, changed or deleted. Writes nothing."""
        with self._lock:
            if self._journal.has_news():
                self._reread()

    def observe(
        self, shot: Values, made: bool | None, *, miss: Miss = None, score: float | None = None
    ) -> None:
        """Learn from a shot without writing it anywhere."""
        with self._lock:
            _, entry = self._entry(shot, made, miss, score)
            self._learn(entry.as_log(self._journal.layout))

    def observe_log(self, log: ShotLog) -> None:
        """Learn from a whole log that `read_shots` has read, without writing it anywhere."""
        names = self._names
        if not set(names.inputs) <= set(log.names) or set(names.controls).isdisjoint(log.names):
            raise InputError(
                f"{log.name} was read with {listing(log.names)}, but needs {listing(names.all)}."
            )
        with self._lock:
            self._learn(log)
            self._other_notes += self._notes(log)

    def _require_ranges(self) -> None:
        unseen = without(self._names.controls, self.ranges)
        if unseen:
            raise InputError(
                f"No value of {listing(unseen)} has been seen, so there is nothing to search. Give "
                "`options`, or open the Aimer with ranges, a (low, high) for each control."
            )

    def _advised(self, inputs: Floats, options: Floats | None, explore: bool) -> list[Advice]:
        wanted = self.min_probability
        points, guide = self._learner.choose(inputs, options, explore, wanted)
        option = None
        if options is not None:
            option = int((options == points[:, inputs.size :]).all(axis=1).argmax())
        explorer = guide if explore else None
        return [
            advice_for(point, self._learner, self._names, wanted, explorer, option)
            for point in points
        ]

    def _entry(self, shot: Values, made: Any, miss: Miss, score: Any) -> tuple[Floats, Entry]:
        """The shot as the model takes it, and as the log does."""
        names = self._names
        point = names.row(shot, names.all, "The shot", blanks=True)
        cells = names.values(names.all, point).values()
        return point, Entry.of(
            self._journal.layout, cells, made, miss, shot, self._direction, score
        )

    def _learn(self, log: ShotLog, number: int = NO_ID) -> None:
        shots = self._shots_of(log)  # first, as it may replace the learner
        shots.ids[:] = number
        self._learner.relearn(self._learner.history.followed_by(shots))

    def _reread(self) -> None:
        """Take the log's shots afresh. Those only observed keep their places among them."""
        log = self._journal.read()
        self._log_notes = self._notes(log)
        logged = self._shots_of(log)
        history = self._learner.history
        is_observed = history.ids == NO_ID
        observed_places = np.cumsum(~is_observed)[is_observed] - 0.5
        order = np.argsort(np.append(np.arange(len(logged)), observed_places), kind="stable")
        self._learner.relearn(logged.followed_by(history[is_observed])[order])

    def _new_learner(self) -> Learner:
        columns = replace(self._names.columns(), guess=self._guess)
        return Learner(columns, self._seed, self._default_direction)

    def _default_direction(self, point: Floats) -> int:
        shot = self._names.values(self._names.all, point)
        return code_of(self._journal.layout.default_direction(shot) or "")

    def _shots_of(self, log: ShotLog) -> Shots:
        """A log as the model takes it. The model is told of any new variable of names."""
        log = log.not_against(self._direction)
        points = self._names.points(log)
        named = self._names.named
        if len(named) > len(self._learner.columns.names):
            self._journal.layout = replace(self._journal.layout, categorical=named)
            history = self._learner.history
            self._learner = self._new_learner()
            self._learner.relearn(history)
        words, positions = np.unique(log.direction, return_inverse=True)
        directions = np.fromiter(map(code_of, words), int)[positions]
        return Shots(
            points,
            log.made,
            log.scored,
            log.miss,
            log.score,
            log.blocked,
            directions,
            log.rows.copy(),
        )

    def _notes(self, log: ShotLog) -> list[str]:
        log = log.not_against(self._direction)
        log = log.keep(log.scored | log.measured, UNSCORED)
        notes = list(log.notes)
        if len(log) or log.left_out:
            notes.append(log.summary())
        if not self._journal.layout.is_hoops:
            try:
                log.facing_its_makes()
            except InputError as error:
                notes.append(f"{error} Ignore this if a control tells them apart.")
        return notes
