"""The posterior for large logs, in time proportional to their size.

The surface is split into a broad part, spanned by the kernel at a few hundred landmarks, and the
remainder. The broad part is fitted to every shot. The remainder is correlated only over short
distances, so a query's nearest neighbours are enough to predict it. On a smooth surface the
remainder vanishes and the result is exact; on a rough one the neighbours do the work.
"""

import numpy as np
from scipy.linalg import blas, lapack

from playfit.aim.gp.evidence import Terms, with_repeats
from playfit.aim.gp.settings import Settings, factorise, nugget
from playfit.aim.neighbours import Neighbours, batches
from playfit.aim.places import Places
from playfit.arrays import Floats, Ints

_CANDIDATES = 2_000
_LANDMARKS = 300
_NEIGHBOURS = 40


class ApproximatePosterior:
    """Has the methods of `ExactPosterior`."""

    cells_per_query = _NEIGHBOURS * _LANDMARKS // 2

    def __init__(self, settings: Settings, places: Places) -> None:
        self._settings = settings
        self._choose_landmarks(places)
        self._places = places.take(np.arange(0))
        self._features = np.empty((0, len(self._landmarks)))
        self.condition(places)
