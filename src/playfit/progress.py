"""How long work reports its progress without printing."""

from collections.abc import Callable

Progress = Callable[[int, int], None]
"""Called with the number of steps done and the number in all."""


def silent(done: int, total: int) -> None:
    """Report to no one."""
