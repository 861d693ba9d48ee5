"""One account of how the game works, kept up to date at a bounded cost for each shot."""

import numpy as np

from playfit.aim.ridge import search
from playfit.aim.ridge.basis import Basis
from playfit.aim.ridge.design import Design, Past
from playfit.aim.ridge.fit import Fit, Outlook
from playfit.aim.ridge.sample import Sample
from playfit.aim.ridge.shots import Shots
from playfit.aim.ridge.update import summarise
from playfit.arrays import Bools, Floats

OPENING_MAKES = 14
KEPT_SHOTS = 300
HORIZON = 3_000  # a shot's say falls to 1/e after this many more
_MOST_SHOTS = 800
_FOLD_SHOTS = 100
_FOLD_MAKES = 60
_RIVALS = 4
_NEWCOMER_EVERY = 5
_BASIS_EVERY = 10
_CHANGE_SDS = (1.5, 1.0)  # how far a change may move the ridge: as a whole, and by tilting it


class Memory:
    """The latest shots in full, and a summary of those before.

    Until there are `OPENING_MAKES` makes it predicts from a sample of ridges, then from a fit.
    `seen` is always a spread of settings that were offered or used, for the basis to cover.
    """

    def __init__(self, shots: Shots, seen: Shots, past: Past, rng: np.random.Generator) -> None:
        self.shots, self._rng = shots, rng
        self._design = Design.of(past, shots, seen)
        self._learned = 0
        self._model: Fit | Sample = self._start()

    @property
    def basis(self) -> Basis:
        return self._design.past.basis

    @property
    def knows_a_ridge(self) -> bool:
        return isinstance(self._model, Fit) or not self._design.past.is_empty

    @property
    def lacks_donors(self) -> bool:
        """Whether blanks are poorly estimated, even in shots whose direction is known."""
        return bool(
            np.abs(self.shots.sides) @ self._design.blur.sum(axis=1) > 0.1 * len(self.shots)
        )

    def predict(self, points: Floats) -> Outlook:
        if isinstance(self._model, Fit) and np.isnan(points).any():
            return self._model.predict(points, self.basis.blur(points))
        return self._model.predict(points)

    def learn(self, shots: Shots, seen: Shots) -> None:
        """Take in one shot or a block of them."""
        self.shots += shots
        before, self._learned = self._learned, self._learned + len(shots)

        def is_due(every: int) -> bool:
            return self._learned // every > before // every

        if self._design.past.is_empty:
            stale = isinstance(self._model, Sample) or is_due(_BASIS_EVERY)
        else:  # A new basis would lose the summary, so it takes a game that has moved on.
            stale = is_due(_BASIS_EVERY) and self.basis.strays(self.shots.points[-30:]).mean() > 0.3
        self._design = self._covering(seen) if stale else self._design.plus(shots, seen)
        self._relearn(sweeps=2 if len(shots) == 1 else 5, newcomer=is_due(_NEWCOMER_EVERY))
        self._trim()

    def cover(self, seen: Shots) -> None:
        """Rebuild the basis for settings that it did not foresee."""
        self._design = self._covering(seen)
        self._relearn(sweeps=3)

    def forget(self, point: Floats, made: bool) -> None:
        """Unlearn the latest such shot, if it is still held in full."""
        self._keep(self.shots.all_but(point, made))

    def after_change(self, since: int, seen: Shots) -> "Memory":
        """The account in which the game changed just before its latest `since` shots."""
        older, past = max(0, len(self.shots) - since), self._design.past
        if isinstance(self._model, Fit):
            past = summarise(self._model, older)
        moves = self.basis.group_variances[self.basis.groups] / 4
        moves[0], moves[1 : 1 + self.basis.width] = np.square(_CHANGE_SDS)
        past = Past(self.basis, past.distance.loosened(moves), Past.none(self.basis).height)
        return Memory(self.shots[older:], seen, past, self._rng)

    def _covering(self, seen: Shots) -> Design:
        known = self.shots + seen
        return Design.of(Past.none(Basis(known.points)), self.shots, known)

    def _start(self) -> Fit | Sample:
        if self.shots.made.sum() < OPENING_MAKES:
            return Sample(self._design, self._rng)
        return search.first_fit(self._design, self._rng, rivals=6, keep=_RIVALS)

    def _relearn(self, *, sweeps: int, newcomer: bool = False) -> None:
        if isinstance(self._model, Sample):
            self._model = self._start()
            return
        rivals = self._model.rivals
        if newcomer:
            rivals = search.with_newcomer(self._design, self._model, self._rng, rivals=_RIVALS)
        self._model = search.refit(self._design, rivals, sweeps=sweeps + newcomer)

    def _trim(self) -> None:
        """Summarising commits to one ridge, so it waits for plenty of makes where it can."""
        spare, is_full = len(self.shots) - KEPT_SHOTS, len(self.shots) > _MOST_SHOTS
        settled = self.shots.made.sum() >= _FOLD_MAKES or not self._design.past.is_empty
        if isinstance(self._model, Fit) and (is_full or (settled and spare >= _FOLD_SHOTS)):
            self._model = search.fold(self._model, spare, kept=np.exp(-spare / HORIZON))
            self.shots, self._design = self.shots[spare:], self._model.design
        elif is_full:
            self._keep(self.shots.made | (np.arange(len(self.shots)) >= spare))

    def _keep(self, rows: Bools) -> None:
        self.shots, self._design = self.shots[rows], self._design.of_rows(rows)
        if isinstance(self._model, Fit):
            self._model = Fit(self._design, self._model.rivals.of_shots(rows))
        self._relearn(sweeps=2)
