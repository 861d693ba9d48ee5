import numpy as np
import pytest
from scipy.stats import norm

from playfit.aim.chance.basis import Basis
from playfit.aim.chance.design import Design
from playfit.aim.chance.likelihood import FLUKE, Cavity, Sites
from playfit.aim.chance.readings import MissScale
from playfit.aim.chance.shots import Columns, Shots


@pytest.mark.parametrize(("made", "mean"), [(True, 0.0), (True, 1.5), (False, 3.0)])
def test_a_site_gives_the_moments_that_integration_does(made, mean):
    shots = Shots.of(np.zeros((1, 1)), np.array([made]))
    basis = Basis(Columns.plain(0, 1), shots)
    design = Design(basis, MissScale(shots, basis.coordinates), shots, drifts=False)
    cavity = Cavity(*np.reshape([mean, 0.8, 0.25, 0.15], (4, 1, 1)))
    sites = Sites(design, cavity, np.array([0.9]), 1)

    grid = np.linspace(-10, 12, 20_001)
    chance = FLUKE + 0.9 * (norm.cdf(1, grid, 0.5) - norm.cdf(-1, grid, 0.5))
    density = norm.pdf(grid, mean, 0.8**0.5) * (chance if made else 1 - chance)
    true_mean = np.average(grid, weights=density)
    site_precision, shift = sites.parameters.ravel()
    precision = 1 / 0.8 + site_precision
    assert (mean / 0.8 + shift) / precision == pytest.approx(true_mean)
    assert 1 / precision == pytest.approx(np.average((grid - true_mean) ** 2, weights=density))
    assert np.exp(sites.log_likelihoods.item()) == pytest.approx(density.sum() * 22 / 20_000)
