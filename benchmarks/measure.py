"""Time and peak memory of a job. Memory is read from /proc, so this needs Linux."""

import multiprocessing
import re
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


def measure(job: Callable[[], object], repeats: int = 3) -> Cost:
    """The best time of a few runs, and the process's peak resident memory during them."""
    Path("/proc/self/clear_refs").write_text("5")
    times: list[float] = []
    while len(times) < repeats and sum(times) < 20:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    [peak] = re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())
    return Cost(min(times), int(peak) / 1024)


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
