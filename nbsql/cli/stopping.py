"""Ctrl-C, `kill` and a hang-up as one exception, whatever the interrupted code makes of them."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType

ENDINGS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


class Stopped(BaseException):
    def __init__(self, number: int) -> None:
        self.number = number
        """The signal that arrived."""


@contextmanager
def stoppable(*signals: signal.Signals) -> Iterator[None]:
    """Unwind the block on one of the signals, so that drafts are removed, then raise `Stopped`."""
    arrived: list[int] = []

    def interrupt(number: int, frame: FrameType | None) -> None:
        arrived.append(number)
        _cancel_queries(frame)
        # A hang-up comes twice, from the terminal and from its shell. Tidying goes on.
        if len(arrived) == 1 or number == signal.SIGINT:
            raise KeyboardInterrupt

    # Under nohup, a hang-up stays ignored.
    heeded = [
        number
        for number in signals
        if number.name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN
    ]
    before = {number: signal.signal(number, interrupt) for number in heeded}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        # DuckDB reports an interrupted query or UDF as an error of its own.
        if arrived:
            raise Stopped(arrived[0])


def _cancel_queries(frame: FrameType | None) -> None:
    """DuckDB answers a KeyboardInterrupt only once its threads have finished their scans.

    The Python interface opens cursors of its own, so they are looked for on the stack.
    """
    connection = getattr(sys.modules.get("duckdb"), "DuckDBPyConnection", None)
    while frame and connection:
        for value in list(frame.f_locals.values()):
            if isinstance(value, connection):
                with suppress(sys.modules["duckdb"].Error):
                    value.interrupt()
        frame = frame.f_back
