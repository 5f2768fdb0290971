"""How long work deep in one job shows how far it is, without each function on the way passing that on."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Item = TypeVar("Item")
Progress = Callable[[Iterable[Any], int], Iterable[Any]]  # Passes on so many items, and may show how far it is.

_current: ContextVar[Progress | None] = ContextVar("progress", default=None)


@contextmanager
def shown_by(progress: Progress | None) -> Iterator[None]:
    token = _current.set(progress)
    try:
        yield
    finally:
        _current.reset(token)


def tracked(items: Sequence[Item]) -> Iterable[Item]:
    progress = _current.get()
    return progress(items, len(items)) if progress else items
