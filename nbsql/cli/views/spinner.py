"""A spinner, a bar and the time so far, on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console, RenderableType
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from nbsql.cli.terminal import visible

_QUIET_SECONDS = 0.5


class _LateProgress(Progress):
    """Shows nothing for a job that ends at once."""

    def get_renderable(self) -> RenderableType:
        late = any((task.elapsed or 0) > _QUIET_SECONDS for task in self.tasks)
        return super().get_renderable() if late else ""


@contextmanager
def spinning(doing: str) -> Iterator[Callable[[int, int, str], None]]:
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
