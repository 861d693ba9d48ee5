"""The process given its shots, by Cholesky's method: A = K + nugget = L L'.

With k the correlations of a query with the places, and r their residuals from the mean,

    mean = k' A^-1 r,        variance / s^2 = 1 - k' A^-1 k.

Rasmussen and Williams, Gaussian Processes for Machine Learning (2006), algorithm 2.1.
"""

import numpy as np
from scipy.linalg import blas, lapack

from playfit.aim.predictors.gp.kernels import Hyperparameters
from playfit.aim.predictors.gp.likelihood import (
    Derivatives,
    Terms,
    factorise,
    gap_sums,
    invert,
    log_det,
    solve_right,
)
from playfit.aim.predictors.neighbours import squared_distances
from playfit.aim.predictors.places import Places
from playfit.arrays import Floats, batches, row_dots


class ExactPosterior:
    """Costs O(n^3) to make, and O(n^2) for each query's variance or further shot.

    Attributes:
        terms: Those of the marginal likelihood.
        complete: True, as nothing is left out; see `SparsePosterior`.
    """

    complete = True

    def __init__(
        self, hyperparameters: Hyperparameters, places: Places, mean: float, *, slopes: bool = False
    ) -> None:
        """`slopes` keeps what `derivatives` needs."""
        self.hyperparameters = hyperparameters
        self.places = places
        self._points = points = hyperparameters.scaled(places.points)
        # The matrix is symmetric, so the kernel is worked out for one triangle, packed end to end.
        squares, _ = lapack.dtrttp(squared_distances(points, points).T, "L")
        correlation, slope = hyperparameters.kernel.at(squares)
        self._slope = slope if slopes else None
        self._factor = factorise(self._unpacked(correlation), hyperparameters.nugget(places.counts))
        self._solve(mean)

    def add(self, new: Places, mean: float) -> None:
        """Take in more shots. L gains a row for each new place, and is otherwise unchanged."""
        hyperparameters = self.hyperparameters
        known = len(self.places)
        self.places = self.places.followed_by(new)
        self._points = points = hyperparameters.scaled(self.places.points)
        cross = hyperparameters.kernel.between(points[known:], points)
        rows = solve_right(cross[:, :known], self._factor)
        corner = factorise(cross[:, known:] - rows @ rows.T, hyperparameters.nugget(new.counts))
        factor = np.zeros((len(points), len(points)), order="F")
        factor[:known, :known] = self._factor
        factor[known:] = np.hstack([rows, corner])
        self._factor = factor
        self._solve(mean)

    def predict(self, queries: Floats, with_variance: bool) -> tuple[Floats, Floats]:
        """The means less the prior's, and the variances over s^2 if they are asked for."""
        kernel = self.hyperparameters.kernel
        queries = self.hyperparameters.scaled(queries)
        mean = np.empty(len(queries))
        variance = np.ones(len(queries))
        for rows in batches(len(queries), min(len(self._points), 500)):
            cross = kernel.between(queries[rows], self._points)
            mean[rows] = row_dots(cross, self._alpha)
            if with_variance:
                whitened = blas.dtrsm(1.0, self._factor, cross.T, lower=True, overwrite_b=True).T
                variance[rows] -= row_dots(whitened, whitened)
        return mean, variance

    def predict_one(self, query: Floats) -> tuple[float, float]:
        """`predict` for one row, as a bot calls it, where the overhead of arrays would dominate."""
        cross = self.hyperparameters.correlations(query, self._points)
        whitened = blas.dtrsv(self._factor, cross, lower=True)
        return blas.ddot(cross, self._alpha), 1 - blas.ddot(whitened, whitened)

    def leave_one_out(self) -> tuple[Floats, Floats]:
        """alpha and the diagonal of A^-1, from which `outliers` has each shot's residual."""
        columns = invert(self._factor).T
        return self._alpha, row_dots(columns, columns)

    def derivatives(self) -> Derivatives:
        """They cost about as much as the terms."""
        points = self._points
        nugget = self.hyperparameters.nugget(self.places.counts)
        inverse, _ = lapack.dlauum(invert(self._factor), lower=True, overwrite_c=True)  # a triangle
        slope = self._unpacked(self._slope)
        np.fill_diagonal(slope, 0)
        by_scales = gap_sums(slope + slope.T, points, points, self._alpha)
        changes = np.column_stack([by_scales, nugget * self._alpha])
        whitened = solve_right(changes.T, self._factor)
        slope *= inverse.T
        traces = 2 * gap_sums(slope, points, points).sum(axis=0)
        traces = np.append(traces, inverse.diagonal() @ nugget)
        return Derivatives(traces, -(self._alpha @ changes), whitened @ whitened.T)

    def _unpacked(self, triangle: Floats | None) -> Floats:
        """A packed triangle as an upper triangular matrix."""
        return np.asarray(lapack.dtpttr(len(self._points), triangle, "L")[0].T)

    def _solve(self, mean: float) -> None:
        whitened = blas.dtrsv(self._factor, self.places.means - mean, lower=True)
        self._alpha: Floats = blas.dtrsv(self._factor, whitened, lower=True, trans=True)
        self.terms = Terms.of_shots(
            log_det(self._factor),
            float(whitened @ whitened),
            self.places,
            self.hyperparameters.ratio,
        )
