"""Training. Start at `train.train`, which goes from a file to a model.

`options` has what a caller may ask for, and `stages` runs the queries of `sql/train`. Tuning and
cross-validation share `groups` and `digests`.
"""

from collections.abc import Callable

Progress = Callable[[int, int, str], object]
"""Called with the steps done, the steps in all, and what comes next."""


def silent(done: int, total: int, what: str) -> None:
    """The Progress that reports nothing."""
