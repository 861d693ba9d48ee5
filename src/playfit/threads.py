"""Keeping small matrix work on one thread.

NumPy and SciPy each bring a pool of BLAS threads that spin while they wait. On small matrices the
pools cost far more than they give: up to twenty times the time on two cores.
"""

import sys
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


def one_thread() -> AbstractContextManager[Any]:
    """Use one BLAS thread within a `with` block, then restore the caller's setting."""
    limit: AbstractContextManager[Any] = _pools("scipy.linalg" in sys.modules).limit(limits=1)
    return limit


@cache
def _pools(scipy_is_loaded: bool) -> Any:
    """Finding the pools is slow, so look again only once SciPy has brought its own."""
    return ThreadpoolController().select(user_api="blas")
