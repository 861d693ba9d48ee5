"""The exact posterior, by Cholesky's method. Variances here are shares of the signal's."""

import numpy as np
from scipy.linalg import blas

from playfit.aim.gp.evidence import Terms, with_repeats
from playfit.aim.gp.settings import Settings, factorise, nugget
from playfit.aim.neighbours import batches
from playfit.aim.places import Places
from playfit.arrays import Floats

_PANEL = 48


class ExactPosterior:
    """mean = k' A^-1 r and variance = 1 - k' A^-1 k, where A = K + noise = L L'."""

    def __init__(self, settings: Settings, places: Places, mean: float) -> None:
        self.settings = settings
        self._points = places.points / settings.length_scale
        correlation = settings.kernel.between(self._points, self._points)
        self._factor = factorise(correlation, nugget(settings.ratio, places.counts))
        self._counts = places.counts
        self.condition(places, mean)

    def condition(self, places: Places, mean: float) -> None:
        """Take in more shots, in O(n^2) for each place that is new or has more shots."""
        known = len(self._points)
        before = nugget(self.settings.ratio, self._counts)
        after = nugget(self.settings.ratio, places.counts)
        for at in np.flatnonzero(after[:known] != before).tolist():
            self._lower_noise(at, before[at] - after[at])
        for at in range(known, len(places)):
            self._append(places.points[at] / self.settings.length_scale, after[at])
        self._counts = places.counts
        white = blas.dtrsv(self._factor, places.means - mean, lower=True)
        self._weights: Floats = blas.dtrsv(self._factor, white, lower=True, trans=True)
        log_det = 2 * float(np.log(self._factor.diagonal()).sum())
        self.terms: Terms = with_repeats(log_det, float(white @ white), places, self.settings.ratio)

    def predict(self, queries: Floats, with_variance: bool) -> tuple[Floats, Floats]:
        """The means, and the variances if they are asked for."""
        kernel, queries = self.settings.kernel, queries / self.settings.length_scale
        mean, variance = np.empty(len(queries)), np.ones(len(queries))
        for rows in batches(len(queries), min(len(self._points), 500)):
            cross = kernel.between(queries[rows], self._points)
            # vecdot, unlike @, does not wake NumPy's threads to fight with SciPy's.
            mean[rows] = np.vecdot(cross, self._weights)
            if with_variance:
                white = blas.dtrsm(1.0, self._factor, cross.T, lower=True, overwrite_b=True).T
                variance[rows] -= np.vecdot(white, white)
        return mean, variance

    def predict_one(self, query: Floats) -> tuple[float, float]:
        """`predict` for one row, as a bot calls it, where the overhead of arrays would dominate."""
        cross = self.settings.kernel.between(query / self.settings.length_scale, self._points)[0]
        white = blas.dtrsv(self._factor, cross, lower=True)
        return blas.ddot(cross, self._weights), 1 - blas.ddot(white, white)

    def _append(self, point: Floats, noise: float) -> None:
        cross = self.settings.kernel.between(point[None], self._points)[0]
        row = blas.dtrsv(self._factor, cross, lower=True)
        factor = np.zeros((len(row) + 1, len(row) + 1), order="F")
        factor[:-1, :-1], factor[-1, :-1] = self._factor, row
        factor[-1, -1] = np.sqrt(max(1 - float(row @ row), 0) + noise)
        self._factor, self._points = factor, np.vstack([self._points, point])

    def _lower_noise(self, at: int, drop: float) -> None:
        """Subtract `drop` from A[at, at]: L L' - drop e e' = L (I - p p') L', where L p is
        sqrt(drop) e, and the factor of I - p p' is known in closed form."""
        p = np.zeros(len(self._factor))
        p[at] = np.sqrt(drop)
        p = blas.dtrsv(self._factor, p, lower=True)
        left = 1 - np.cumsum(p * p)
        left_before = np.append(1.0, left[:-1])
        diagonal, below = np.sqrt(left / left_before), p / np.sqrt(left * left_before)
        later = np.zeros(len(p))  # L p, over the columns to the right
        for start in reversed(range(at, len(p), _PANEL)):
            cut = slice(start, start + _PANEL)
            panel = self._factor[start:, cut]
            mixer = np.diag(diagonal[cut]) - np.tril(np.outer(p[cut], below[cut]), -1)
            updated = mixer.T @ panel.T - np.outer(below[cut], later[start:])
            later[start:] += panel @ p[cut]
            panel[:] = updated.T
