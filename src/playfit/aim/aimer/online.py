"""Learning shot by shot, so that what is learned depends on the shots and nothing else.

A history of n shots is cut into blocks that halve towards the present, as n's binary digits do: 203
shots end blocks at 32, 64, 128, 192 and 200. The model is fitted at the end of each block, going on
from the fit before it. The last few shots, here three, are Kalman steps. A new shot keeps the
checkpoints whose blocks are unchanged, and as a rule adds one. A reopened log takes the very same
steps, and so ends in the very same state.
"""

import numpy as np

from playfit.aim.chance.imputation import donors_among, filled
from playfit.aim.chance.model import Model
from playfit.aim.chance.shots import Columns, Shots, thinned

_FIRST_BLOCK = 32
_LARGEST_BLOCK = 512
_FINEST_BLOCK = 32  # a block is a Kalman step if it is so many times shorter than the history
_ERA = 1_024  # each time that a long log grows by this many shots, its older ones thin to as many


class OnlineModel:
    """The shots that are learned from, and a checkpoint at the end of each of their blocks.

    Attributes:
        shots: The recent shots and a sample of older ones, with blanks estimated.
    """

    def __init__(self, columns: Columns, seed: int) -> None:
        self._columns = columns
        self._seed = seed
        self.shots = Shots.of(columns.bounds[:0])
        self._checkpoints: list[Model] = []

    def update(self, history: Shots, stand_ins: Shots) -> Model:
        """The model of these shots. It keeps what was learned before they differ from the last.

        `stand_ins` are further complete shots from which to estimate blanks.
        """
        rows = np.flatnonzero(history.is_informative)
        older = max(0, len(rows) // _ERA * _ERA - _ERA // 2)
        shots = history[np.append(rows[thinned(older, _ERA)], rows[older:])]
        if np.isnan(shots.points).any():
            shots = filled(
                shots, donors_among(shots).followed_by(stand_ins), self._columns.is_control
            )
        self._forget_after(self.shots.agreeing(shots))
        self.shots = shots
        return self._model_of(len(shots))

    def _model_of(self, count: int) -> Model:
        self._forget_after(count)
        if self._checkpoints and self._checkpoints[-1].count == count:
            return self._checkpoints[-1]
        block = count & -count  # the last binary digit that is 1
        before = model = None
        # A short block is Kalman steps, and the first block has no fit before it.
        if 0 < block <= count // _FINEST_BLOCK:
            before = self._model_of(count - 1)
            model = before.stepped(self.shots[count - 1 : count])
        elif block < count or count > _FIRST_BLOCK:
            before = self._model_of(count - min(block, count // 2, _LARGEST_BLOCK))
        model = model or Model.fit(self._columns, self.shots[:count], before, seed=self._seed)
        self._checkpoints.append(model)
        return model

    def _forget_after(self, count: int) -> None:
        self._checkpoints = [model for model in self._checkpoints if model.count <= count]
