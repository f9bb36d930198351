"""Ctrl-C and `kill` as one exception, whatever the code that they interrupt makes of them."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager


class Stopped(BaseException):
    def __init__(self, number: int) -> None:
        self.number = number
        """The signal that arrived."""


@contextmanager
def stoppable(*signals: signal.Signals) -> Iterator[None]:
    """Unwind the block on one of the signals, so that drafts are removed, then raise `Stopped`."""
    arrived: list[int] = []

    def interrupt(number: int, frame: object) -> None:
        arrived.append(number)
        raise KeyboardInterrupt

    before = {number: signal.signal(number, interrupt) for number in signals}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        # DuckDB reports an interrupted query or UDF as an error of its own.
        if arrived:
            raise Stopped(arrived[0])
