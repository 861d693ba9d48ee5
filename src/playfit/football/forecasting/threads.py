"""The filter's matrices are small: on a busy machine, BLAS threads make it ten times slower."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_pools = cache(ThreadpoolController)


def one_thread() -> AbstractContextManager[Any]:
    limit: AbstractContextManager[Any] = _pools().limit(limits=1)
    return limit
