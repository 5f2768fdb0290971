"""Running one job on many items, in worker processes that are always stopped when their batch ends.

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

_CHUNKS_AHEAD = 4  # Each worker may run this many chunks ahead of the caller, which bounds the memory used.
_CHUNKS_PER_WORKER = 4  # With several small chunks each, the workers finish at about the same time.
_MOST_WORKERS = 61  # Windows allows no more.


def parallel_map(
    job: Callable[[Item], Result], items: Sequence[Item], jobs: int | None, items_per_worker: int
) -> Iterator[Result]:
    """Yield `job(item)` for each item, in order, using `jobs` processes.

    If `jobs` is None, one process is started for every `items_per_worker` items, up to the number of cores. That many
    items should take about as long as starting a process.
    """
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    wanted = jobs or min(cores, len(items) // items_per_worker)
    workers = min(wanted, len(items), _MOST_WORKERS)
    if workers <= 1:
        yield from map(job, items)
        return
    preferred_size = items_per_worker // _CHUNKS_PER_WORKER
    even_share = len(items) // workers  # Larger chunks would leave some worker with none.
    chunk_size = max(1, min(preferred_size, even_share))
    chunks = [items[start : start + chunk_size] for start in range(0, len(items), chunk_size)]
    yield from _in_workers(job, chunks, workers)


def _in_workers(job: Job, chunks: Sequence[Sequence[Any]], count: int) -> Iterator[Any]:
    """Yield `job(item)` for each item of each chunk, in order, using `count` worker processes."""
    from multiprocessing.connection import wait

    with _worker_pipes(job, count) as idle:
        busy: dict[Pipe, int] = {}  # The index of the chunk that each worker has.
        done: dict[int, list[Any] | Exception] = {}  # The results that are not yet yielded, by the chunk's index.
        next_to_send = 0
        for current in range(len(chunks)):
            send_limit = min(len(chunks), current + _CHUNKS_AHEAD * count)
            try:
                while True:
                    while idle and next_to_send < send_limit:
                        pipe = idle.pop()
                        pipe.send(chunks[next_to_send])
                        busy[pipe] = next_to_send
                        next_to_send += 1
                    # Once the current chunk is done, collect what else is ready, but do not wait for more.
                    timeout = 0 if current in done else None
                    ready: list[Pipe] = wait(list(busy), timeout) if busy else []
                    if not ready:  # This happens only once the current chunk is done.
                        break
                    for pipe in ready:
                        chunk_index = busy.pop(pipe)
                        done[chunk_index] = pipe.recv()
                        idle.append(pipe)
            except (EOFError, OSError):
                raise PxlError("a worker process was killed, perhaps for want of memory", "try --jobs 1") from None
            results = done.pop(current)
            if isinstance(results, Exception):
                raise results
            yield from results


@contextmanager
def _worker_pipes(job: Job, count: int) -> Iterator[list[Pipe]]:
    """Start worker processes and give a pipe to each. The workers are killed when the block ends."""
    import multiprocessing

    # Other threads must spawn, because a fork would copy the locks that the main thread holds. None is the default way.
    is_main_thread = threading.current_thread() is threading.main_thread()
    context: Any = multiprocessing.get_context(None if is_main_thread else "spawn")
    processes, pipes = [], []
    try:
        for _ in range(count):
            try:
                parent_end, worker_end = context.Pipe()
                pipes.append(parent_end)
                with worker_end, _ignoring_interrupts():  # The parent closes its copy of the worker's end.
                    process = context.Process(target=_serve, args=(job, worker_end), daemon=True)
                    process.start()
                    processes.append(process)
            except (EOFError, OSError) as error:
                raise PxlError(f"cannot start a worker process: {error}", "try --jobs 1") from None
        yield pipes.copy()  # The caller changes its list, and all the pipes must still be closed below.
    finally:
        for process in processes:
            process.kill()  # Workers write no file, so nothing is cut short.
        for process in processes:
            process.join()
        for pipe in pipes:
            pipe.close()


@contextmanager
def _ignoring_interrupts() -> Iterator[None]:
    """Ignore Ctrl-C within the block. A worker inherits this, and so prints nothing for a Ctrl-C while it starts."""
    if threading.current_thread() is not threading.main_thread():  # Only the main thread may set a handler.
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _serve(job: Job, pipe: Pipe) -> None:
    """Run in a worker: receive chunks of items, and send back each chunk's results or its exception."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent reports Ctrl-C, once.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):  # These mean that the parent has closed the pipe.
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
        parent.join()  # This waits until the parent process has ended.
        os._exit(1)
