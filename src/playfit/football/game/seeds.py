"""One rule for the seed of everything that football simulates.

Whatever estimates chances has the default `DEFAULT_SEED`, so that the same call gives the same
answer. None draws a new seed. That is the default for playing one game, which is an example.
"""

import numpy as np

from playfit.errors import check_seed

DEFAULT_SEED = 0


def generator(seed: int | None) -> np.random.Generator:
    """The random numbers for a seed. SFC64 is the quickest of NumPy's generators."""
    if seed is not None:
        check_seed(seed)
    return np.random.Generator(np.random.SFC64(seed))
