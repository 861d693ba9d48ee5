"""One account of the game: a Gaussian posterior over the weights of the miss distance.

The sites of `likelihood` are refined all at once, in sweeps of expectation propagation (Minka,
2001). Each sweep also takes part of a Fisher step on the prior's scales, and on the logs of the
shots' scatter and of the numbers' noise.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from playfit.aim.chance.basis import STEP
from playfit.aim.chance.design import Design
from playfit.aim.chance.likelihood import NOISE, Cavity, Sites
from playfit.aim.chance.regression import Regression, fisher_step
from playfit.arrays import Bools, Floats

_LOG_VARIANCE = 0.4  # tuned: the prior variance of the logs of the scatter and of the noise
_MOST_SCATTER = 2.0  # numbers that are noisier than this are poorly read, if a game can be won
_DAMPING = 0.7  # tuned: everything moves at once in a sweep, so full steps would overshoot
# Tuned, for each miss before the first make after a change. A ridge that is free to move explains
# any run of misses, so without this cost a bot would never go back after some bad luck.
_PROBE_COST = 0.5


@dataclass(frozen=True)
class Hypothesis:
    """All that one fit hands on to the next. Arrays have a row for each axis.

    Attributes:
        sites: The natural parameters of each shot's site, along an extra first axis: its
            precision, and that times its mean.
        scales: Those of the prior.
        noise: The log of the numbers' variance over its usual size.
        scatter: The log of the shots' own variance over that, as their outcomes show it.
        slopes: The prior mean of the plane's weights. Makes alone fit a flat game best, in which
            everything scores, so a start drawn at random keeps its controls' slopes.
        word_sign: -1 if "long" goes with a negative number, and otherwise 1.
        changes: The position of the first shot after each change of the game.
    """

    sites: Floats
    scales: Floats
    noise: Floats
    scatter: Floats
    slopes: Floats
    word_sign: float = 1.0
    changes: tuple[int, ...] = ()

    @classmethod
    def blank(cls, design: Design) -> "Hypothesis":
        """With no sites, and a prior that is as steep as the numbers are large."""
        axes = design.scale.dimensions
        scales = np.zeros((axes, len(design.with_drift(())[1].loadings)))
        farthest = np.abs(design.numbers).max(axis=1, where=design.is_number, initial=8)
        scales[:, STEP + 1] = np.minimum(np.log(farthest / 8), 3)
        usual = np.zeros((axes, 1))
        return cls(
            np.zeros((2, axes, len(design))), scales, usual, usual, 0 * design.basis.tilts[None]
        )

    @property
    def last_change(self) -> int:
        return max(self.changes, default=0)

    def extended(self, count: int) -> "Hypothesis":
        """With empty sites for new shots, up to this many in all."""
        added = count - self.sites.shape[2]
        return replace(self, sites=np.pad(self.sites, [(0, 0), (0, 0), (0, added)]))

    def with_sites(self, rows: Bools, precisions: Floats, means: Floats) -> "Hypothesis":
        """With these sites for some shots."""
        return replace(self, sites=np.where(rows, [precisions, precisions * means], self.sites))

    def spreads(self) -> tuple[Floats, Floats]:
        """The scatter and the noise."""
        noise = NOISE * np.exp(self.noise)
        return np.exp(self.scatter) * np.minimum(noise, _MOST_SCATTER), noise


class Ridge:
    """The posterior that follows from a hypothesis. Arrays have a row for each axis.

    Attributes:
        posterior: Over the shape's weights and then the drift's.
        cavity: What the other shots say of each shot.
    """

    def __init__(self, design: Design, hypothesis: Hypothesis, heights: Floats) -> None:
        self.design = design
        self.hypothesis = hypothesis
        self._heights = heights
        features, self._prior = design.with_drift(hypothesis.changes)
        priors = self._prior.variances(hypothesis.scales)
        precisions, shifts = hypothesis.sites
        expected = hypothesis.slopes @ features.T[design.basis.plane]
        shifts = shifts - precisions * expected
        self.posterior = Regression(features, precisions, shifts, priors)

        variance = self.posterior.variances(features)
        others = np.maximum(1 - precisions * variance, 1e-9)
        mean = expected + (self.posterior.mean @ features.T - variance * shifts) / others
        self.cavity = Cavity(mean, variance / others, *hypothesis.spreads())

    @cached_property
    def sites(self) -> Sites:
        return Sites(self.design, self.cavity, self._heights, self.hypothesis.word_sign)

    @cached_property
    def score(self) -> float:
        """The leave-one-out log likelihood, less a cost for each change, as in Schwarz (1978)."""
        made = np.append(self.design.shots.made, True)
        cost = sum(
            np.log(len(made)) + _PROBE_COST * made[change:].argmax()
            for change in self.hypothesis.changes
        )
        return float(self.sites.log_likelihoods.sum() - cost)

    def improved(self, sweeps: int) -> "Ridge":
        if not sweeps:
            return self
        old = self.hypothesis
        sites = self.sites
        new = replace(
            old,
            sites=old.sites + _DAMPING * (sites.parameters - old.sites),
            scales=self._prior.improved(old.scales, self.posterior),
            noise=_next_log(old.noise, sites.noise_scores, sites.noise_information),
            scatter=_next_log(old.scatter, sites.scatter_scores, sites.scatter_scores**2),
        )
        return Ridge(self.design, new, self._heights).improved(sweeps - 1)


def _next_log(log: Floats, scores: Floats, information: Floats) -> Floats:
    """A Fisher step on the log of a variance, from each shot's score and information."""
    score, total = _LOG_VARIANCE * np.sum([scores, information], axis=2, keepdims=True)
    return fisher_step(log, (score - log) / (total + 1))
