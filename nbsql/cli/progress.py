"""A sign of life during a long job, on a terminal only."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console, RenderableType
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from nbsql.cli.terminal import visible

Report = Callable[[int, int, str], None]
"""Takes the steps done, the steps in all (0 if that is not known), and what comes next."""

_QUIET_SECONDS = 0.5


class _LateProgress(Progress):
    """Shows nothing for a job that ends at once."""

    def get_renderable(self) -> RenderableType:
        late = any((task.elapsed or 0) > _QUIET_SECONDS for task in self.tasks)
        return super().get_renderable() if late else ""


@contextmanager
def working(doing: str, *, prints: bool = False) -> Iterator[Report]:
    """Show a spinner, a bar and the time so far, and erase them after the block.

    `prints` says that the block writes to standard output. Unless that is a file, the rows may
    reach the same terminal, so nothing is shown.
    """
    if not sys.stderr.isatty() or (prints and not sys.stdout.seekable()):
        yield lambda done, total, what: None
        return
    with _LateProgress(
        SpinnerColumn("line"),
        TextColumn("{task.description}", markup=False),
        BarColumn(20),
        TimeElapsedColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=False,
    ) as progress:
        task = progress.add_task(doing, total=None)

        def report(done: int, total: int, what: str) -> None:
            progress.update(task, description=visible(what, sys.stderr), completed=done)
            progress.tasks[0].total = total or None

        yield report
