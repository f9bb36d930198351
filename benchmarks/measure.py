"""Time and peak memory of a job. Memory is read from /proc, so this needs Linux."""

import multiprocessing
import re
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

Result = TypeVar("Result")


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def measure(job: Callable[[], object]) -> Cost:
    """The best time of 2 to 20 runs, and the peak memory of the process or its commands."""
    Path("/proc/self/clear_refs").write_text("5")
    times: list[float] = []
    while len(times) < 2 or (len(times) < 20 and sum(times) < 2):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    [peak] = re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())
    commands = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    return Cost(min(times), max(int(peak), commands) / 1024)


def apart(function: Callable[..., Result], *arguments: Any) -> Result:
    """Run in a new process, so that one side's memory and caches are not the other's."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print("|---" * len(titles) + "|")
