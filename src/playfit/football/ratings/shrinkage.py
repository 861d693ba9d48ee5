"""Empirical Bayes shrinkage: how much of a fit the data supports.

    change ~ Normal(X p, s^2)      rating_j ~ Normal(0, (multiple x sd_j x s)^2)

For each multiple the posterior mean is a ridge regression's, and one eigendecomposition gives them
all. They are averaged by the multiple's posterior, with s integrated out. The shrinkage factor of a
fit is the slope of that mean on the fit, so it serves any penalty and any number of weeks.

Efron and Morris (1975), "Data analysis using Stein's estimator and its generalizations", JASA 70.
"""

import numpy as np

from playfit.arrays import Floats, row_dots
from playfit.football.ratings.moments import Moments, blocks

# The spread of NFL ratings as a share of a single drive's: maximum likelihood on 2016 and
# 2019-2021, rounded.
_DEFENSE_SD = 0.09
_OFFENSE_SD = 0.12

# Another league's spread is some multiple of that. The prior on its logarithm is Student's t,
# whose heavy tails let a plainly uneven league speak for itself.
MULTIPLES = np.geomspace(0.05, 1e4, 250)
_LOG_PRIOR = -2.5 * np.log1p((np.log(MULTIPLES) / 0.2) ** 2 / 4)

# Real margins ran 1.2 times what expected ratings imply, in 2009-2015. In a league that obeys the
# model the figure is 1, so we take the middle.
_MARGIN_GAIN = 1.1

# A team counts toward the factor if it has this share of the upper quartile of teams' drives.
# That tells a team with one game from teams with four.
_REGULAR_SHARE = 1 / 3


def shrinkage_factors(moments: Moments, parameters: Floats) -> Floats:
    """What to scale each window's fitted offenses by, and its defenses: shape (2, windows)."""
    # The padding stands for the constant, so that the blocks line up with the parameters'.
    expected = _MARGIN_GAIN * np.pad(_posterior_means(moments), ((0, 0), (1, 0)))
    _, defenses, offenses = blocks(parameters.shape[1])

    def slope(block: slice) -> Floats:
        # A lower division's team, seen once, is mostly noise that says nothing of the others' fits.
        played = moments.gram.diagonal(axis1=1, axis2=2)[:, block]
        regular = played >= _REGULAR_SHARE * np.quantile(played, 0.75, axis=1, keepdims=True)
        mean = parameters[:, block].mean(axis=1, keepdims=True, where=regular)
        fitted = (parameters[:, block] - mean) * regular
        squares = row_dots(fitted, fitted)
        # Where all the teams are rated alike, there is nothing to shrink.
        differ = squares > 1e-20 * row_dots(parameters, parameters)
        slopes = row_dots(fitted, expected[:, block]) / np.where(differ, squares, 1)
        return np.where(differ, slopes.clip(0, 1), 1.0)

    return np.stack([slope(offenses), slope(defenses)])


def _posterior_means(moments: Moments) -> Floats:
    """For each window, the defenses' and offenses' means, averaged over the league's spread."""
    gram = moments.gram
    target = moments.target
    drives = moments.drives[:, None]
    sd = np.repeat([_DEFENSE_SD, _OFFENSE_SD], target.shape[1] // 2)
    # Centring takes out the constant, which has no prior.
    design_mean = gram[:, 0, 1:]
    mean = target[:, :1]
    variance = moments.mean_square[:, None] - mean**2
    centred = gram[:, 1:, 1:] - design_mean[:, :, None] * design_mean[:, None]
    centred *= np.outer(sd, sd)
    eigenvalues, eigenvectors = np.linalg.eigh(centred)
    centred_target = target[:, 1:] - mean * design_mean
    projections = (drives * sd * centred_target)[:, None] @ eigenvectors

    # The axes are window, multiple and eigenvector.
    precision = (drives * eigenvalues.clip(min=0))[:, None] + MULTIPLES[:, None] ** -2
    means = projections / precision
    explained = (means @ projections.transpose(0, 2, 1))[:, :, 0]
    sum_of_squares = drives * np.where(variance > 0, variance, np.inf)
    unexplained = 1 - explained / sum_of_squares
    log_determinant = np.log(precision).sum(axis=2) + 2 * len(sd) * np.log(MULTIPLES)
    log_evidence = -0.5 * (log_determinant + (drives - 1) * np.log(unexplained.clip(min=1e-12)))
    log_posterior = _LOG_PRIOR + log_evidence
    weights = np.exp(log_posterior - log_posterior.max(axis=1, keepdims=True))
    weights /= weights.sum(axis=1, keepdims=True)
    averaged = weights[:, None] @ means
    in_sds = averaged @ eigenvectors.transpose(0, 2, 1)
    return np.asarray(sd * in_sds[:, 0])
