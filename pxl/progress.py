"""Lets a slow loop show its progress, although the functions that call it do not pass a progress bar down."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Item = TypeVar("Item")
Progress = Callable[[Iterable[Any], int], Iterable[Any]]  # Given items and their count, it yields them and shows a bar.

_current: ContextVar[Progress | None] = ContextVar("progress", default=None)


@contextmanager
def shown_by(progress: Progress | None) -> Iterator[None]:
    previous_state = _current.set(progress)
    try:
        yield
    finally:
        _current.reset(previous_state)


def tracked(items: Sequence[Item]) -> Iterable[Item]:
    progress = _current.get()
    return progress(items, len(items)) if progress else items
