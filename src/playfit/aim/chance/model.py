"""The chance of a make, from all that has been seen.

    chance(x) = FLUKE + aimed(x) * height(x) * check(x) * support(x)

aimed     The chance of being on target, P(|g(x) + scatter| < 1), by the best of the rival ridges.
          Until there are enough makes or readings to fit a ridge, `sampling` stands in.
height    The chance that such a shot is logged as a make (`height`).
check     How shots nearby really did, against what was expected of them (`nearby`).
support   1 among the numbers that have been seen, and falling to 0 outside them (`coordinates`).

A point's promise is what its chance may become once it has been tried: with the miss distance and
the height some sds kinder than expected, with little scatter, and with most of the miss distance's
variance gone. It is an upper confidence bound. Less variance is left when the player is stuck, or
for a bolder bound.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from playfit.aim.chance.basis import Basis
from playfit.aim.chance.design import Design
from playfit.aim.chance.height import Height, height_of, logits_so_far
from playfit.aim.chance.likelihood import FLUKE, Cavity, Sites, inside
from playfit.aim.chance.nearby import Nearby, places_of
from playfit.aim.chance.readings import MissScale
from playfit.aim.chance.ridge import Hypothesis, Ridge
from playfit.aim.chance.rivals import ALARM, cusum, fit_rivals, is_searching
from playfit.aim.chance.sampling import USUAL_HEIGHT, Particles
from playfit.aim.chance.shots import Columns, Shots
from playfit.arrays import Floats, batches, row_dots
from playfit.threads import one_thread

_DRAW_SIZE = 0.45  # tuned: as a share of a true draw from the posterior
_CELLS_EACH = 512  # about the working numbers that one prediction takes
_HEIGHT_OPTIMISM = 2.0  # tuned: sds of the height's logit, in a promise
_HOPED_SCATTER = 0.15  # tuned: wide scatter may belong only to the settings tried so far
_VARIANCE_LEFT = 0.01  # tuned: the share of the miss distance's variance that a promise keeps


class Estimate(NamedTuple):
    """A prediction for each of some points. `cavity` is the best rival's, if there is one."""

    chance: Floats
    promise: Floats
    support: Floats
    cavity: Cavity | None = None


@dataclass(frozen=True)
class Leader:
    """The best ridge as it stands now, without its past drift. Arrays begin with the axes.

    Attributes:
        mean: The posterior mean of the shape's weights.
        covariance: Their covariance.
    """

    hypothesis: Hypothesis
    mean: Floats
    covariance: Floats

    @classmethod
    def of(cls, ridge: Ridge) -> "Leader":
        size = ridge.design.features.shape[1]
        factors = ridge.posterior.factors[:, :, :size]
        covariance = factors.swapaxes(1, 2) @ factors
        mean = ridge.posterior.mean[:, :size].copy()
        mean[:, ridge.design.basis.plane] += ridge.hypothesis.slopes
        return cls(ridge.hypothesis, mean, covariance)

    def at(self, features: Floats) -> Cavity:
        variance = np.maximum(row_dots(features @ self.covariance, features), 0)
        return Cavity(self.mean @ features.T, variance, *self.hypothesis.spreads())

    def after(self, shot: Design, height: Floats) -> tuple["Leader", Sites]:
        """A Kalman step, which takes in the shot's site. Drift waits for the next full fit."""
        cavity = self.at(shot.features)
        sites = Sites(shot, cavity, height, self.hypothesis.word_sign)
        moved = self.covariance @ shot.features[0]
        precisions, shifts = sites.parameters
        gain = moved / (1 + precisions * cavity.variance)
        mean = self.mean + gain * (shifts - precisions * cavity.mean)
        covariance = self.covariance - moved[:, :, None] * (gain * precisions)[:, None]
        return replace(self, mean=mean, covariance=covariance), sites


@dataclass(frozen=True)
class Model:
    """What is known after `count` shots.

    Attributes:
        design: The shots of the latest full fit. Kalman steps may have added a few.
        height: The chance that a shot on target is logged as a make.
        rivals: Best first. There are none while particles drawn with `seed` stand in.
        leader: The best of them.
        nearby: What became of the latest shots.
        alarm: The best rival's CUSUM.
    """

    design: Design
    count: int
    height: Height
    rivals: list[Hypothesis]
    leader: Leader | None
    nearby: Nearby
    alarm: float
    seed: int

    @classmethod
    def fit(
        cls,
        columns: Columns,
        shots: Shots,
        before: "Model | None" = None,
        *,
        seed: int = 0,
        drifts: bool = True,
    ) -> "Model":
        """`before` is a fit to the first of these shots, to go on from."""
        basis = Basis(columns, shots)
        scale = MissScale(shots, basis.coordinates)
        design = Design(basis, scale, shots, drifts=drifts)
        height = before.height if before else None
        rivals = []
        leader = None
        aimed = on_target = (shots.blocked | shots.made | (design.numbers[0] ** 2 < 1)) * 1.0
        alarm = 0
        if not design.is_opening:
            # A fit that read the misses in another way is no place to start.
            earlier = before.rivals if before and before.design.scale.kind == scale.kind else []
            heights = height_of(logits_so_far(design, height))
            ridges = fit_rivals(design, heights, earlier)
            rivals = [ridge.hypothesis for ridge in ridges]
            leader = Leader.of(ridges[0])
            aimed = ridges[0].sites.aimed
            on_target = ridges[0].sites.on_target
            alarm = cusum(ridges[0])[-1]
        height = Height(design, on_target, height)
        nearby = Nearby.of(design, aimed * height_of(height.logits), on_target)
        return cls(design, len(shots), height, rivals, leader, nearby, alarm, seed)

    def stepped(self, shot: Shots) -> "Model | None":
        """After one more shot, by a Kalman step, or None if the shot calls for a full fit."""
        basis = self.design.basis
        is_strange = basis.coordinates.support(shot.points) < 0.5
        if not self.leader or is_strange or self.is_searching:
            return None
        design = Design(basis, self.design.scale, shot, drifts=True)
        height = height_of(self.height.at(design.shape)[0])
        leader, sites = self.leader.after(design, height)
        alarm = max(0, self.alarm + sites.surprises[0])
        if alarm > max(ALARM, self.alarm):
            return None
        nearby = self.nearby.followed_by(Nearby.of(design, sites.aimed * height, sites.on_target))
        return replace(self, count=self.count + 1, leader=leader, nearby=nearby, alarm=alarm)

    @property
    def is_searching(self) -> bool:
        """Whether the game seems to have changed, with few makes since."""
        return bool(self.rivals) and is_searching(self.design, self.rivals[0])

    def drawn(self) -> "Model":
        """With a ridge drawn near the best, as in Thompson sampling. Draws come in opposite pairs.

        Shots that are all aimed at the same ridge never show on which side of it they miss.
        """
        leader = self.leader
        assert leader
        size = leader.mean.shape[1]
        normals = np.random.default_rng(self.count // 2).normal(0, _DRAW_SIZE, size)
        factors = np.linalg.cholesky(leader.covariance + 1e-9 * np.eye(size))
        mean = leader.mean + factors @ normals * (-1) ** self.count
        return replace(self, leader=replace(leader, mean=mean))

    def misses(self, points: Floats) -> Floats:
        """The best rival's mean miss distances: (..., columns) in, and (..., axes) out."""
        assert self.leader
        features = self.design.basis.features(points.reshape(-1, points.shape[-1]))[1]
        return np.reshape(features @ self.leader.mean.T, (*points.shape[:-1], -1))

    def chances(self, points: Floats) -> Floats:
        return in_batches(lambda batch: self.predict(batch).chance, points)

    def predict(self, points: Floats, optimism: float = 1.0) -> Estimate:
        """The promise has a miss distance that is `optimism` sds kinder than expected."""
        basis = self.design.basis
        shape, features = basis.features(points)
        of_expected, of_tries, is_clear = self.nearby.check(places_of(basis.coordinates, points))
        logit, logit_variance = self.height.at(shape)
        height = height_of(logit)
        support = basis.coordinates.support(points)
        if not self.leader:
            aimed = self._particles.chances(features)
            promise = aimed * np.minimum(height / USUAL_HEIGHT, 1) * is_clear
            return Estimate(FLUKE + promise * support, promise, support)

        cavity = self.leader.at(features)
        mean, variance, scatter, _ = cavity
        left = _VARIANCE_LEFT * (1 - self.nearby.stuck) / optimism**4
        optimism += self.nearby.stuck
        nearest = np.maximum(np.abs(mean) - optimism * np.sqrt(variance), 0)
        aimed = inside(mean * self.design.scale.doubts, scatter + variance)
        hoped = inside(nearest, _HOPED_SCATTER + left * variance)
        highest = height_of(logit + _HEIGHT_OPTIMISM * np.sqrt(logit_variance))
        chance = FLUKE + aimed * height * of_expected * is_clear * support
        return Estimate(chance, hoped * highest * of_tries * is_clear, support, cavity)

    @cached_property
    def _particles(self) -> Particles:
        return Particles(self.design, Hypothesis.blank(self.design), self.seed)


@one_thread()
def in_batches(estimate: Callable[[Floats], Floats], points: Floats) -> Floats:
    """An estimate for each of any number of points."""
    estimates = np.empty(len(points))
    for rows in batches(len(points), _CELLS_EACH):
        estimates[rows] = estimate(points[rows])
    return estimates
