"""Worker processes that end with their batch, however it ends.

The standard pools share one pipe for results, and wait for ever if a worker is killed while writing to it. They also
finish running jobs after Ctrl-C, and outlive a parent that is killed. Here each worker has a pipe of its own.
"""

import multiprocessing
import os
import signal
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import wait
from threading import Thread
from typing import Any

from pxl.diagnostics import PxlError

Job = Callable[[Any], Any]
Pipe = Any  # Its class differs between systems.

_AHEAD = 4  # Parts done, for each worker, that may wait for their reader.


def in_workers(job: Job, parts: Sequence[Sequence[Any]], count: int) -> Iterator[Any]:
    """Yield `job(item)` for each item of each part."""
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
    processes, pipes = [], []
    try:
        for _ in range(count):
            # A worker inherits this, and so prints nothing for a Ctrl-C that comes while it starts.
            handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
            try:
                ours, theirs = multiprocessing.Pipe()
                pipes.append(ours)
                with theirs:
                    (process := multiprocessing.Process(target=_serve, args=(job, theirs), daemon=True)).start()
                processes.append(process)
            except (EOFError, OSError) as error:
                raise PxlError(f"cannot start a worker process: {error}", "try --jobs 1") from None
            finally:
                signal.signal(signal.SIGINT, handler)
        yield pipes.copy()
    finally:
        for process in processes:
            process.kill()  # Workers write no file, so nothing is cut short.
        for process in processes:
            process.join()
        for pipe in pipes:
            pipe.close()


def _serve(job: Job, pipe: Pipe) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent reports Ctrl-C, once.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):
        while True:
            items = pipe.recv()
            try:
                pipe.send([job(item) for item in items])
            except Exception as error:
                error.add_note(f"In a worker:\n{traceback.format_exc()}")
                pipe.send(error)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
