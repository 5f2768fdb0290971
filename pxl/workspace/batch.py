"""Running one job on many files, on all cores, with the results in order."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_order(job: Callable[[Item], Result], items: Sequence[Item], jobs: int | None, worth: int) -> Iterator[Result]:
    """Yield `job(item)` for each item. `worth` items take about as long as starting a process."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = min(jobs or min(cores, len(items) // worth), len(items), 61)  # Windows allows no more.
    if workers <= 1:
        yield from map(job, items)
        return
    from pxl.workspace.workers import in_workers

    step = max(1, min(worth // 4, len(items) // workers))
    yield from in_workers(job, [items[start : start + step] for start in range(0, len(items), step)], workers)
