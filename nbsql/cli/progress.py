"""A spinner, a bar and the time so far, on standard error where that is a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from nbsql.cli.terminal import visible
from nbsql.training import Progress, silent

_QUIET_SECONDS = 0.5


@contextmanager
def working(doing: str, *, prints: bool = False) -> Iterator[Progress]:
    """Show the progress of a block that takes a while, and erase it afterwards.

    `prints` says that the block writes to standard output. Unless that is a file, the rows may
    reach the same terminal, so nothing is shown.
    """
    if not sys.stderr.isatty() or (prints and not sys.stdout.seekable()):
        yield silent
        return
    from rich import progress
    from rich.console import Console, RenderableType

    class LateProgress(progress.Progress):
        def get_renderable(self) -> RenderableType:
            late = any((task.elapsed or 0) > _QUIET_SECONDS for task in self.tasks)
            return super().get_renderable() if late else ""

    with LateProgress(
        progress.SpinnerColumn("line"),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(20),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=False,
    ) as shown:
        task = shown.add_task(doing, total=None)

        def report(done: int, total: int, what: str) -> None:
            shown.update(task, description=visible(what, sys.stderr), completed=done)
            shown.tasks[0].total = total or None

        yield report
