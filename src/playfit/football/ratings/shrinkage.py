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
_MULTIPLES = np.geomspace(0.05, 1e4, 100)  # a finer grid moves no factor by more than about 0.001
_LOG_PRIOR = -2.5 * np.log1p((np.log(_MULTIPLES) / 0.2) ** 2 / 4)

# Real margins ran 1.2 times what expected ratings imply, in 2009-2015. In a league that obeys the
# model the figure is 1, so we take the middle.
_MARGIN_GAIN = 1.1

# A team counts toward the factor if it has this share of the upper quartile of teams' drives.
# That tells a team with one game from teams with four.
_REGULAR_SHARE = 1 / 3


def shrinkage_factors(moments: Moments, parameters: Floats) -> Floats:
    """What to scale each window's fitted offenses by, and its defenses: shape (2, windows)."""
    windows = (moments.gram, moments.target, moments.mean_square, moments.drives)
    expected = _MARGIN_GAIN * np.array(list(map(_posterior_means, *windows)))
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


def _posterior_means(gram: Floats, target: Floats, mean_square: float, drives: float) -> Floats:
    """One window's mean ratings, averaged over the league's spread. The constant's is left at 0."""
    teams = len(target) // 2
    sd = np.repeat([0, _DEFENSE_SD, _OFFENSE_SD], [1, teams, teams])
    # Centring takes out the constant, which has no prior.
    centred = gram - np.outer(gram[0], gram[0])
    eigenvalues, eigenvectors = np.linalg.eigh(drives * centred * np.outer(sd, sd))
    projections = drives * sd * (target - target[0] * gram[0]) @ eigenvectors
    sum_of_squares = drives * (mean_square - target[0] ** 2)
    if sum_of_squares <= 0:
        return np.zeros_like(target)

    # Each of these has a row for each multiple, and a column for each eigenvector.
    precision_ratios = 1 + np.outer(_MULTIPLES**2, eigenvalues.clip(min=0))
    means = np.outer(_MULTIPLES**2, projections) / precision_ratios
    unexplained = (1 - means @ projections / sum_of_squares).clip(min=1e-12)
    deviance = np.log(precision_ratios).sum(axis=1) + (drives - 1) * np.log(unexplained)
    log_posterior = _LOG_PRIOR - deviance / 2
    weights = np.exp(log_posterior - log_posterior.max())
    return np.asarray(sd * (eigenvectors @ (weights @ means)) / weights.sum())
