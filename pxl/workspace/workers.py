"""Running one job on many items, in worker processes that end with their batch, however it ends.

The standard pools share one pipe for results, and wait for ever if a worker is killed while writing to it. They also
finish running jobs after Ctrl-C, and outlive a parent that is killed. Here each worker has a pipe of its own.
"""

import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from pxl.diagnostics import PxlError

Item = TypeVar("Item")
Result = TypeVar("Result")
Job = Callable[[Any], Any]
Pipe = Any  # Its class differs between systems.

_AHEAD = 4  # Parts done, for each worker, that may wait for their reader.
_MOST_WORKERS = 61  # Windows allows no more.


def in_order(job: Callable[[Item], Result], items: Sequence[Item], jobs: int | None, worth: int) -> Iterator[Result]:
    """Yield `job(item)` for each item. `worth` items take about as long as starting a process."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = min(jobs or min(cores, len(items) // worth), len(items), _MOST_WORKERS)
    if workers <= 1:
        yield from map(job, items)
        return
    step = max(1, min(worth // 4, len(items) // workers))
    yield from _in_workers(job, [items[start : start + step] for start in range(0, len(items), step)], workers)


def _in_workers(job: Job, parts: Sequence[Sequence[Any]], count: int) -> Iterator[Any]:
    """Yield `job(item)` for each item of each part."""
    from multiprocessing.connection import wait

    with _started(job, count) as idle:
        busy: dict[Pipe, int] = {}
        done: dict[int, list[Any] | Exception] = {}
        given = 0
        for due in range(len(parts)):
            try:
                while True:
                    while idle and given < min(len(parts), due + _AHEAD * count):
                        busy[pipe := idle.pop()] = given
                        pipe.send(parts[given])
                        given += 1
                    ready: list[Pipe] = wait(list(busy), 0 if due in done else None) if busy else []
                    if not ready:
                        break
                    for pipe in ready:
                        done[busy.pop(pipe)] = pipe.recv()
                        idle.append(pipe)
            except (EOFError, OSError):
                raise PxlError("a worker process was killed, perhaps for want of memory", "try --jobs 1") from None
            if isinstance(results := done.pop(due), Exception):
                raise results
            yield from results


@contextmanager
def _started(job: Job, count: int) -> Iterator[list[Pipe]]:
    import multiprocessing

    # From another thread, a fork would copy the locks that the main one holds.
    context: Any = multiprocessing.get_context(
        None if threading.current_thread() is threading.main_thread() else "spawn"
    )
    processes, pipes = [], []
    try:
        for _ in range(count):
            try:
                ours, theirs = context.Pipe()
                pipes.append(ours)
                with theirs, _ignoring_interrupts():
                    (process := context.Process(target=_serve, args=(job, theirs), daemon=True)).start()
                    processes.append(process)
            except (EOFError, OSError) as error:
                raise PxlError(f"cannot start a worker process: {error}", "try --jobs 1") from None
        yield pipes.copy()
    finally:
        for process in processes:
            process.kill()  # Workers write no file, so nothing is cut short.
        for process in processes:
            process.join()
        for pipe in pipes:
            pipe.close()


@contextmanager
def _ignoring_interrupts() -> Iterator[None]:
    """A worker inherits this, and so prints nothing for a Ctrl-C that comes while it starts."""
    if threading.current_thread() is not threading.main_thread():  # Only that one may set a handler.
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _serve(job: Job, pipe: Pipe) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent reports Ctrl-C, once.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):
        while True:
            items = pipe.recv()
            try:
                pipe.send([job(item) for item in items])
            except Exception as error:
                import traceback

                error.add_note(f"In a worker:\n{traceback.format_exc()}")
                pipe.send(error)


def _end_with_parent() -> None:
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
