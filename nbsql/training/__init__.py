"""Training. Start at `train.train`, which runs the queries of `sql/train`.

`options` has what a caller may ask for. Tuning and cross-validation share `groups` and `digests`.
"""

from collections.abc import Callable

Progress = Callable[[int, int, str], object]
"""Called with the steps done, the steps in all, and what comes next."""


def silent(done: int, total: int, what: str) -> None:
    """The Progress that reports nothing."""
