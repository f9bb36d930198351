"""A sign of life during a long job, on a terminal only."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Report = Callable[[int, int, str], None]
"""Takes the steps done, the steps in all (0 if that is not known), and what comes next."""


@contextmanager
def working(doing: str, *, prints: bool = False) -> Iterator[Report]:
    """Show a spinner, a bar and the time so far, and erase them after the block.

    `prints` says that the block writes to standard output. Unless that is a file, the rows may
    reach the same terminal, so nothing is shown.
    """
    if not sys.stderr.isatty() or (prints and not sys.stdout.seekable()):
        yield lambda done, total, what: None
        return
    from nbsql.cli.views.spinner import spinning

    with spinning(doing) as report:
        yield report
