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

OPENING_MAKES = 10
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
        self._fit: Fit | None = None
        self._sample: Sample | None = None
        self._learned = 0

    @property
    def basis(self) -> Basis:
        return self._design.past.basis

    @property
    def is_opening(self) -> bool:
        return self._fit is None

    @property
    def knows_a_ridge(self) -> bool:
        return not self.is_opening or not self._design.past.is_empty

    def predict(self, points: Floats) -> Outlook:
        blur = self.basis.blur(points) if np.isnan(points).any() else None
        if self._fit is not None:
            return self._fit.predict(points, blur)
        if self._sample is None:
            self._sample = Sample(self._design, self._rng)
        return self._sample.predict(points)

    def learn(self, shots: Shots, seen: Shots) -> None:
        """Take in one shot or a block of them."""
        self.shots += shots
        before, self._learned = self._learned, self._learned + len(shots)

        def is_due(every: int) -> bool:
            return self._learned // every > before // every

        if self._design.past.is_empty:
            stale = self.is_opening or is_due(_BASIS_EVERY)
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
        if self._fit is not None:
            past = summarise(self._fit, older)
        moves = self.basis.group_variances[self.basis.groups] / 4
        moves[0], moves[1 : 1 + self.basis.width] = np.square(_CHANGE_SDS)
        past = Past(self.basis, past.distance.loosened(moves), Past.none(self.basis).height)
        changed = Memory(self.shots[older:], seen, past, self._rng)
        changed._relearn(sweeps=0)
        return changed

    def _covering(self, seen: Shots) -> Design:
        known = self.shots + seen
        return Design.of(Past.none(Basis(known.points)), self.shots, known)

    def _relearn(self, *, sweeps: int, newcomer: bool = False) -> None:
        self._sample = None
        if self._fit is not None:
            rivals = self._fit.rivals
            if newcomer:
                rivals = search.with_newcomer(self._design, self._fit, self._rng, rivals=_RIVALS)
            self._fit = search.refit(self._design, rivals, sweeps=sweeps + newcomer)
        elif self.shots.made.sum() >= OPENING_MAKES:
            self._fit = search.first_fit(self._design, self._rng, rivals=6, keep=_RIVALS)

    def _trim(self) -> None:
        """Summarising commits to one ridge, so it waits for plenty of makes where it can."""
        spare = len(self.shots) - KEPT_SHOTS
        settled = self.shots.made.sum() >= _FOLD_MAKES or not self._design.past.is_empty
        if self._fit is not None and (
            len(self.shots) > _MOST_SHOTS or (settled and spare >= _FOLD_SHOTS)
        ):
            self._fit = search.fold(self._fit, spare, kept=np.exp(-spare / HORIZON))
            self.shots, self._design = self.shots[spare:], self._fit.design
        elif len(self.shots) > _MOST_SHOTS:
            self._keep(self.shots.made | (np.arange(len(self.shots)) >= spare))

    def _keep(self, rows: Bools) -> None:
        self.shots, self._design, self._sample = self.shots[rows], self._design.of_rows(rows), None
        if self._fit is not None:
            self._fit = search.refit(self._design, self._fit.rivals.of_shots(rows), sweeps=2)
