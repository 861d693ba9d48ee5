"""What is seen of a shot, and the Gaussian site that stands for it in expectation propagation.

Along each axis a shot passes its target's centre by y = g + e, with e ~ N(0, scatter), in
half-widths of the target. Whatever is seen of the shot is a view of that:

    outcome   P(logged make | y) = FLUKE + height [|y| < 1 on every axis]
    word      sign(y), but for a few that are wrong
    number    N(g, noise + (RELATIVE_ERROR number)^2), but for a wild share that is Cauchy
    distance  the same, for a number that may lie in any direction

The cavity N(m, v) is what the other shots say of g. With Z(m) the likelihood averaged over it,
slope = Z'/Z and curvature = slope^2 - Z''/Z, the site that gives the true mean and variance has

    precision = curvature / (1 - curvature v),   shift = (slope + curvature m) / (1 - curvature v).

Reference: Rasmussen and Williams, Gaussian Processes for Machine Learning (2006), section 3.6.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from playfit.aim.chance.design import Design
from playfit.arrays import Floats

FLUKE = 0.003  # the chance of a make that the ridge does not explain
NOISE = 0.18  # the usual variance of shots about their aim, in a game that can be won
_SPOILED_NOISE = 6.0  # tuned: what a number's variance gains if something surely kept the shot out
RELATIVE_ERROR = 0.2  # the shape need fit a far miss only to this share of it
_WILD_SHARE = 0.04  # of numbers, thrown off by a bounce or misread
_WILD_IF_SPOILED = 0.5  # and of those of shots that something kept out
_EDGES = np.array([-1.0, 0.0, 1.0])[:, None, None]  # between the four stretches of an axis
# In each stretch, the share of words that say "long" less the share that say "short".
_WORD_AGREEMENT = np.array([-0.96, -0.7, 0.7, 0.96])[:, None, None]
_IS_INNER = np.array([0.0, 1, 1, 0])[:, None, None]
_TURNS = np.exp(2j * np.pi * np.arange(12) / 12)[:, None]  # directions in which a distance may lie


class Cavity(NamedTuple):
    """What is expected of each shot without seeing it. Arrays have a row for each axis.

    Attributes:
        mean: Of its miss distance.
        variance: Of its miss distance.
        scatter: The variance of the shot about that, as outcomes and words show it.
        noise: The variance of a number about it.
    """

    mean: Floats
    variance: Floats
    scatter: Floats
    noise: Floats


class Sites:
    """What each shot adds to its cavity.

    Attributes:
        parameters: Each site's precision, and then its shift, each with a row for each axis.
        aimed: The chance that each shot would be on target, judged without it.
        on_target: The same, given also its reading. A shot thrown off its path counts as on target.
        log_likelihoods: Of all that was seen of each shot.
        surprises: The log of how much likelier that would be if the model had gone stale.
        scatter_scores: The derivative of each log likelihood by the log of the scatter.
        noise_scores: And by the log of the noise.
        noise_information: The Fisher information of those.
    """

    on_target: Floats

    def __init__(self, design: Design, cavity: Cavity, heights: Floats, word_sign: float) -> None:
        self._design = design
        self._cavity = cavity
        self._heights = heights
        self.noise_scores = self.noise_information = np.zeros_like(cavity.mean)
        self._weigh_outcomes(word_sign * design.words)
        if design.has_numbers:
            self._weigh_numbers()
        self.on_target = np.maximum(self.on_target, design.shots.blocked)

    def _weigh_outcomes(self, words: Floats) -> None:
        """An outcome and a word each have one likelihood in each stretch between the edges."""
        mean, variance, scatter, _ = self._cavity
        spread = np.sqrt(variance + scatter)
        edges = (_EDGES - mean) / spread
        below = ndtr(edges)
        within = below[2] - below[0]
        self.aimed = within.prod(axis=0)
        self.on_target = np.where(words.any(axis=0), self._design.shots.made, self.aimed)
        across = within[::-1] if len(within) == 2 else 1.0
        stretches = self._of_outcome(FLUKE + _IS_INNER * (self._heights * across))
        stretches = stretches * (1 + _WORD_AGREEMENT * words)
        jumps = stretches[1:] - stretches[:-1]
        likelihood = stretches[-1] - (jumps * below).sum(axis=0)
        at_edges = np.exp(np.minimum(edges**2, 200) / -2) / np.sqrt(2 * np.pi)
        pulls = jumps * at_edges / likelihood
        slope = pulls.sum(axis=0) / spread
        bend = (pulls * edges).sum(axis=0) / spread**2
        self.scatter_scores = bend * scatter / 2
        # One outcome cannot place a shot more closely than its scatter allows.
        curvature = np.minimum(slope**2 - bend, 1 / (variance + scatter / 2))
        self.parameters = self._site(slope, curvature)

        chances = FLUKE + self._heights * self.aimed
        # Each axis's likelihood holds the outcome, which must count once.
        repeats = (len(within) - 1) * np.log(self._of_outcome(chances))
        self.log_likelihoods = np.log(likelihood).sum(axis=0) - repeats
        usual = chances.clip(0.01, 0.95)
        stale = 0.35 * usual + 0.02  # a model gone stale would keep about a third of its makes
        self.surprises = np.log(self._of_outcome(stale) / self._of_outcome(usual))

    def _weigh_numbers(self) -> None:
        """A number is a mixture over where the shot landed, and over whether it is wild."""
        design = self._design
        mean, variance, _, noise = self._cavity
        is_number = design.is_number
        has_number = is_number.any(axis=0)
        numbers = np.where(is_number, design.numbers, 0)
        landings = _around(mean, numbers[0]) if design.scale.is_unsigned else numbers[None]
        spoiled = ~design.shots.made * (1 - self._heights)
        total = variance + noise + (RELATIVE_ERROR * numbers) ** 2 + _SPOILED_NOISE * spoiled**2
        residuals = is_number * (landings - mean)
        squares = np.minimum(residuals**2 / total, 200)
        deviances = is_number * (squares + np.log(2 * np.pi * total))
        densities = np.exp(deviances.sum(axis=1) / -2)  # a row for each landing
        usual = densities.mean(axis=0)
        shares = (densities / densities.sum(axis=0))[:, None]
        residual = (shares * residuals).sum(axis=0)
        ambiguity = (shares * residuals**2).sum(axis=0) - residual**2
        site = self._site(residual / total, (1 - ambiguity / total) / total)

        # A wild number may be off by about its own size, and by a few half-widths at least.
        wild_scale = 2 + 2 * np.sqrt(total) + np.abs(numbers)
        wild_spread = wild_scale**2 + residual**2
        wild = np.where(is_number, wild_scale / (np.pi * wild_spread), 1).prod(axis=0)
        wild_share = _WILD_SHARE + _WILD_IF_SPOILED * spoiled
        density = (1 - wild_share) * usual + wild_share * wild
        trust = is_number * (1 - wild_share) * usual / density
        # A number holds all that the outcome could say. A wild one keeps a slight pull, so that a
        # fit that has gone wrong can come back.
        pull = is_number * 2 / wild_spread
        wild_site = self.parameters + np.array([pull, pull * (mean + residual)])
        self.parameters = trust * site + (1 - trust) * wild_site
        self.log_likelihoods += np.log(density)
        self.surprises = np.where(has_number, np.log(wild / density), self.surprises)
        # A reading places a shot to within about 0.15 of a half-width.
        is_inside = np.where(is_number, ndtr((1 - np.abs(numbers)) / 0.15), 1).prod(axis=0)
        believed = trust.max(axis=0)
        self.on_target = np.where(has_number, believed * is_inside + 1 - believed, self.on_target)
        noise_share = noise / total
        self.noise_scores = trust * noise_share * ((shares * squares).sum(axis=0) - 1) / 2
        self.noise_information = trust * noise_share**2 / 2

    def _of_outcome(self, chances: Floats) -> Floats:
        return np.where(self._design.shots.made, chances, 1 - self._design.is_judged * chances)

    def _site(self, slope: Floats, curvature: Floats) -> Floats:
        # A miss may widen the true posterior. Its site may not, which keeps the fit stable.
        curvature = np.maximum(curvature, 0)
        gain = 1 / np.maximum(1 - curvature * self._cavity.variance, 1e-12)
        return gain * np.array([curvature, slope + curvature * self._cavity.mean])


def _around(mean: Floats, distances: Floats) -> Floats:
    """Where shots at these distances may have landed, as (directions, axes, shots)."""
    if len(mean) == 1:
        return np.array([distances, -distances])[:, None]
    landings = distances * np.exp(1j * np.arctan2(mean[1], mean[0])) * _TURNS
    return np.stack([landings.real, landings.imag], axis=1)


def inside(mean: Floats, variance: Floats) -> Floats:
    """The chance that normal variables, a row for each axis, all lie between -1 and 1."""
    sd = np.sqrt(variance)
    return np.asarray((ndtr((1 - mean) / sd) - ndtr((-1 - mean) / sd)).prod(axis=0))
