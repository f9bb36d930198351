"""Telling a caller how far a long job is."""

from collections.abc import Callable

Progress = Callable[[int, int, str], object]
"""Called with the steps done, the steps in all, and what comes next."""


def silent(done: int, total: int, what: str) -> None:
    """A Progress that tells nobody."""
