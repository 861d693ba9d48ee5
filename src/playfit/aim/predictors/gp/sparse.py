"""The process given its shots, through m inducing points, in time proportional to the log.

The surface is a broad part plus a remainder. The broad part is phi(x) . w with w ~ N(0, I), where
phi(x) = L^-1 k(inducing points, x) and L L' is their own correlation. The remainder is correlated
only over short distances, so the likelihood keeps it only within blocks of neighbouring places:

    A = Phi Phi' + D,        D = blockdiag(K - Phi Phi') + nugget,
    B = I + Phi' D^-1 Phi,   A^-1 = D^-1 - D^-1 Phi B^-1 Phi' D^-1,   |A| = |D| |B|.

A query's remainder is predicted from its nearest places. A smooth kernel in a few dimensions has a
low numerical rank, so there the remainder vanishes, and the result is the exact one.

This is the partially independent training conditional of Quinonero-Candela and Rasmussen, A
Unifying View of Sparse Approximate Gaussian Process Regression, JMLR 6 (2005).
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from playfit.aim.predictors.gp.kernels import LEAST_RATIO, Hyperparameters
from playfit.aim.predictors.gp.likelihood import (
    Derivatives,
    Terms,
    factorise,
    gap_sums,
    invert,
    log_det,
    solve_right,
)
from playfit.aim.predictors.neighbours import Neighbours, partition
from playfit.aim.predictors.places import Places
from playfit.arrays import Floats, Ints, row_dots
from playfit.threads import one_thread

_BLOCK = 100  # about where a block's arithmetic outweighs Python's overhead
_NEIGHBOURS = 48  # keeps the mean within 0.15 sd of the exact one in tests/, on rough surfaces
_CANDIDATES = 3_000
_PIVOTS_AT_ONCE = 40
_ROUNDING = 1e-12  # of the signal's variance
_EXACT_SHARE = 2e-9  # of the noise's variance: what may be lost to rounding
_SLACK = 30  # a remainder within this factor of the tolerance still counts as none


class SparseLayout(NamedTuple):
    """What a sparse posterior holds fixed while its hyperparameters move.

    Attributes:
        inducing: The inducing points.
        blocks: The places in each block.
        tolerance: The remainder's variance, over s^2, that counts as none.
        complete: Whether the inducing points left no more than that.
    """

    inducing: Floats
    blocks: list[Ints]
    tolerance: float
    complete: bool


def lay_out(
    hyperparameters: Hyperparameters, places: Places, most: int, share: float
) -> SparseLayout:
    """Choose inducing points by pivoted Cholesky: each is one that those before explain badly.

    Candidates are drawn a few dozen at a time, in proportion to what is left of them, so that the
    work is in matrix products. It stops at `most`, or when the remainder's variance is at most
    `share` of the noise's, or is lost in rounding.
    """
    noise = float(hyperparameters.nugget(places.counts).min())
    tolerance = max(share * noise, _ROUNDING)
    random = np.random.default_rng(0)
    scaled = hyperparameters.scaled(places.points)
    pool = random.permutation(len(places))[: min(_CANDIDATES, 20 * most)]
    points = scaled[pool]
    remainders = np.ones(len(pool))
    features = np.empty((len(pool), most), order="F")
    chosen: list[int] = []
    while len(chosen) < most and remainders.max() > tolerance:  # each round takes one or more
        priority = remainders / random.exponential(size=len(pool))
        priority[remainders.argmax()] = np.inf
        drawn = np.argsort(-priority)[:_PIVOTS_AT_ONCE]
        known = features[:, : len(chosen)]
        columns = hyperparameters.kernel.between(points[drawn], points) - known[drawn] @ known.T
        least_pivot = max(tolerance, remainders.max() / 100)
        factor, pivots, rank, _ = lapack.dpstrf(columns[:, drawn], least_pivot, True)
        taken = pivots[: min(max(rank, 1), most - len(chosen))] - 1
        new = solve_right(columns[taken].T, factor[: len(taken), : len(taken)])
        features[:, len(chosen) : len(chosen) + len(taken)] = new
        remainders -= row_dots(new, new)
        chosen += drawn[taken].tolist()
    complete = remainders.max() / _SLACK <= tolerance <= max(share, _EXACT_SHARE) * noise
    return SparseLayout(places.points[pool[chosen]], partition(scaled, _BLOCK), tolerance, complete)


class _Block(NamedTuple):
    """Some places' part in the equations above.

    Attributes:
        places: Which.
        features: Their rows of Phi.
        factor: The Cholesky factor of their block of D.
        own_slope: The kernel's slopes among them.
        cross_slope: Its slopes between them and the inducing points.
    """

    places: Places
    features: Floats
    factor: Floats
    own_slope: Floats
    cross_slope: Floats


class SparsePosterior:
    """Costs O(n m^2) to make, and O(m^2) for a query. Its methods are `ExactPosterior`'s."""

    def __init__(
        self,
        hyperparameters: Hyperparameters,
        places: Places,
        mean: float,
        layout: SparseLayout,
        *,
        slopes: bool = False,
    ) -> None:
        self.hyperparameters = hyperparameters
        self.places = places
        self._layout = layout
        self._first_mean = mean
        self._inducing = inducing = hyperparameters.scaled(layout.inducing)
        correlation, self._slope = hyperparameters.kernel.with_slopes(inducing, inducing)
        self._root = factorise(correlation, layout.tolerance / 10)
        # [Phi, 1, target]' D^-1 [Phi, 1, target], to which each block adds its own part.
        self._sums = np.zeros([len(inducing) + 2] * 2)
        self._log_det = 0.0
        self._largest_remainder = 0.0
        self._kept = list(self._blocks(places, layout.blocks)) if slopes else []
        self._take_in(self._kept or self._blocks(places, layout.blocks), mean)

    @property
    def complete(self) -> bool:
        """Whether the broad part leaves nothing at any place."""
        return not self._is_correlated(self._largest_remainder)

    def add(self, new: Places, mean: float) -> None:
        """Take in more shots, as blocks of their own."""
        self.places = self.places.followed_by(new)
        vars(self).pop("_search", None)
        vars(self).pop("_all_features", None)
        groups = partition(self.hyperparameters.scaled(new.points), _BLOCK)
        self._take_in(self._blocks(new, groups), mean)

    @one_thread()
    def predict(self, queries: Floats, with_variance: bool) -> tuple[Floats, Floats]:
        queries = self.hyperparameters.scaled(queries)
        mean = np.zeros(len(queries))
        variance = np.empty(len(queries))
        for rows in partition(queries, _BLOCK):  # queries that lie together share their neighbours
            features = self._features(queries[rows])
            variance[rows] = 1 - row_dots(features, features)
            local = self._is_correlated(variance[rows])
            if local.any():
                shift, explained, overlap = self._krige(queries[rows[local]], features[local])
                mean[rows[local]] = shift
                variance[rows[local]] -= explained
                features[local] -= overlap
            mean[rows] += features @ self._weights
            if with_variance:
                whitened = solve_right(features, self._precision_factor)
                variance[rows] += row_dots(whitened, whitened)
        return mean, variance

    def predict_one(self, query: Floats) -> tuple[float, float]:
        cross = self.hyperparameters.correlations(query, self._inducing)
        features = blas.dtrsv(self._root, cross, lower=True)
        remainder = 1 - blas.ddot(features, features)
        if self._is_correlated(remainder):
            mean, variance = self.predict(query, True)
            return mean[0], variance[0]
        whitened = blas.dtrsv(self._precision_factor, features, lower=True)
        return blas.ddot(features, self._weights), remainder + blas.ddot(whitened, whitened)

    def leave_one_out(self) -> tuple[Floats, Floats]:
        groups = self._layout.blocks
        alphas, diagonal = np.empty((2, len(self.places)))
        solved = self._solved(self._kept or self._blocks(self.places, groups))
        for rows, (alpha, inverse, _) in zip(groups, solved, strict=True):
            alphas[rows] = alpha
            diagonal[rows] = inverse.diagonal()
        return alphas, diagonal

    def derivatives(self) -> Derivatives:
        """With P = Phi L^-1, the broad part changes by dK_nm P' + P dK_mn - P dK_mm P'.

        That is how A changes between blocks. Within a block, A is exact and changes by dK.
        """
        hyperparameters = self.hyperparameters
        inducing = self._inducing
        inverse_root = invert(self._root)
        traces: Any = 0.0
        inner: Any = 0.0
        parts = []
        solved = self._solved(self._kept)
        for block, (alpha, inverse, to_features) in zip(self._kept, solved, strict=True):
            points = hyperparameters.scaled(block.places.points)
            nugget = hyperparameters.nugget(block.places.counts)
            from_others = to_features - inverse @ block.features
            inner += block.features.T @ from_others
            sums = gap_sums(block.own_slope * inverse, points, points)
            sums += 2 * gap_sums(block.cross_slope * (from_others @ inverse_root), points, inducing)
            traces += np.append(sums.sum(axis=0), inverse.diagonal() @ nugget)
            # P' alpha and dK_mn alpha are what a block passes on to the others.
            weights = alpha @ block.features @ inverse_root
            passed = gap_sums(block.cross_slope.T, inducing, points, alpha)
            passed -= gap_sums(self._slope, inducing, inducing, weights)
            parts.append((block, points, alpha, nugget, weights, passed))
        inner = inverse_root.T @ inner @ inverse_root
        traces[:-1] -= gap_sums(self._slope * inner, inducing, inducing).sum(axis=0)

        *_, all_weights, all_passed = zip(*parts, strict=True)
        total_weights = sum(all_weights)
        total_passed = sum(all_passed)
        quadratic: Any = 0.0
        information: Any = 0.0
        projected: Any = 0.0
        for block, points, alpha, nugget, weights, passed in parts:
            by_scales = gap_sums(block.own_slope, points, points, alpha)
            by_scales += gap_sums(block.cross_slope, points, inducing, total_weights - weights)
            by_scales += block.features @ (inverse_root @ (total_passed - passed))
            changes = np.column_stack([by_scales, nugget * alpha])
            divided = lapack.dpotrs(block.factor, changes, lower=True)[0]
            quadratic -= alpha @ changes
            information += changes.T @ divided
            projected += divided.T @ block.features
        self._kept = []
        whitened = solve_right(projected, self._precision_factor)
        return Derivatives(traces, quadratic, information - whitened @ whitened.T)

    def _features(self, scaled: Floats) -> Floats:
        """phi for each point."""
        return solve_right(self.hyperparameters.kernel.between(scaled, self._inducing), self._root)

    def _blocks(self, places: Places, groups: list[Ints]) -> Iterator[_Block]:
        """One at a time, since a large log's would not all fit in memory."""
        kernel = self.hyperparameters.kernel
        for rows in groups:
            members = places.take(rows)
            points = self.hyperparameters.scaled(members.points)
            cross, cross_slope = kernel.with_slopes(points, self._inducing)
            features = solve_right(cross, self._root)
            remainder, own_slope = kernel.with_slopes(points, points)
            remainder -= features @ features.T
            self._largest_remainder = max(self._largest_remainder, remainder.diagonal().max())
            factor = factorise(remainder, self.hyperparameters.nugget(members.counts))
            yield _Block(members, features, factor, own_slope, cross_slope)

    def _take_in(self, blocks: Iterable[_Block], mean: float) -> None:
        """Add these blocks to the sums, and solve for w."""
        sums = self._sums
        for block in blocks:
            targets = block.places.means - self._first_mean
            columns = np.column_stack([block.features, np.ones(len(targets)), targets])
            whitened = solve_right(columns.T, block.factor)
            sums += whitened @ whitened.T
            self._log_det += log_det(block.factor)
        self._mean = mean
        residual = np.array([self._first_mean - mean, 1.0])  # r, from the last two columns
        with_residual = residual @ sums[-2:]
        self._precision_factor = factor = factorise(sums[:-2, :-2].copy(), 1.0)
        whitened = blas.dtrsv(factor, with_residual[:-2], lower=True)
        self._weights: Floats = blas.dtrsv(factor, whitened, lower=True, trans=True)
        ratio = self.hyperparameters.ratio
        quadratic = with_residual[-2:] @ residual - whitened @ whitened
        rounding = LEAST_RATIO * sums[-1, -1] * ratio
        self.terms = Terms.of_shots(
            self._log_det + log_det(factor), max(quadratic, rounding), self.places, ratio
        )

    def _solved(self, blocks: Iterable[_Block]) -> Iterator[tuple[Floats, Floats, Floats]]:
        """Each block's rows of alpha, its block of A^-1, and its rows of A^-1 Phi."""
        inverse_factor = invert(self._precision_factor)
        for block in blocks:
            root = invert(block.factor)
            inverse = root.T @ root
            alpha = inverse @ (block.places.means - self._mean - block.features @ self._weights)
            half = inverse @ block.features @ inverse_factor.T
            yield alpha, inverse - half @ half.T, half @ inverse_factor

    def _is_correlated(self, remainder: Any) -> Any:
        """Whether a remainder with this variance could tell anything about any place's."""
        return remainder * self._largest_remainder > (_SLACK * self._layout.tolerance) ** 2

    def _krige(self, queries: Floats, features: Floats) -> tuple[Floats, Floats, Floats]:
        """Predict each query's remainder from its nearest places, or from all, with weights v.

        It returns v . r, the variance that this explains, and v' Phi, which the broad part loses.
        """
        kernel = self.hyperparameters.kernel
        points = self._search.points
        nuggets = self.hyperparameters.nugget(self.places.counts)
        residuals = self.places.means - self._mean
        if self.complete and len(points) <= _CANDIDATES:  # D is the nugget, so all can take part
            cross = kernel.between(queries, points) - features @ self._all_features.T
            weights = cross / nuggets
            return weights @ residuals, row_dots(weights, cross), weights @ self._all_features
        distances, near = self._search.nearest(queries, _NEIGHBOURS)
        distinct, position = np.unique(near, return_inverse=True)
        theirs = self._features(points[distinct])[position.reshape(near.shape)]
        cross = kernel.of_squares(distances**2)[0] - row_dots(theirs, features[:, None])
        weights = np.empty_like(cross)
        for at, rows in enumerate(near):
            remainder = kernel.between(points[rows], points[rows]) - theirs[at] @ theirs[at].T
            factor = factorise(remainder, nuggets[rows])
            weights[at], _ = lapack.dpotrs(factor, cross[at], lower=True)
        overlap = (weights[:, None] @ theirs)[:, 0]
        return row_dots(weights, residuals[near]), row_dots(weights, cross), overlap

    @cached_property
    def _all_features(self) -> Floats:
        return self._features(self._search.points)

    @cached_property
    def _search(self) -> Neighbours:
        return Neighbours(self.hyperparameters.scaled(self.places.points))
