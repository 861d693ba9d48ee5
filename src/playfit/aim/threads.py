"""Keeping small matrix work on one thread.

NumPy and SciPy each bring a pool of BLAS threads that spin while they wait. On small matrices the
pools cost far more than they give: up to twenty times the time on two cores.
"""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import scipy.linalg  # noqa: F401  (its BLAS must be loaded for the controller to find it)
from threadpoolctl import ThreadpoolController


def one_thread() -> AbstractContextManager[Any]:
    """Use one BLAS thread within a `with` block, then restore the caller's setting."""
    limit: AbstractContextManager[Any] = _pools().limit(limits=1)
    return limit


@cache
def _pools() -> Any:
    return ThreadpoolController().select(user_api="blas")
