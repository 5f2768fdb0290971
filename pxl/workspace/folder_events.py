"""Watching a set of folders that may itself change."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import NamedTuple

QUIET_MS = 100
_LONGEST_WAIT_MS = 1600  # For files that never stop changing.


class Events(NamedTuple):
    names: set[str]  # Of what has changed.
    is_first: bool  # Watching has just begun, or begun anew, so a save may have been missed.


def folder_events(
    folders: Callable[[], Iterable[Path]],
    matters: Callable[[object, str], bool] | None = None,
    quiet_ms: Callable[[], int] = lambda: QUIET_MS,
    stop: Event | None = None,
) -> Iterator[Events]:
    """Also gives empty ones, several times a second. `folders` and `quiet_ms` are asked again after any other.

    Each folder is watched by itself, as a game's root may hold a vast tree of other things. Files are never
    watched: one that is saved by renaming another is a new file.
    """
    import watchfiles

    def wanted() -> tuple[set[Path], int]:
        """In place of a folder that is not there yet, the nearest one above it."""
        return {next(filter(os.path.isdir, (one, *one.parents)), Path()) for one in folders()}, quiet_ms()

    while not (stop and stop.is_set()):
        (watched, quiet), is_first = wanted(), True
        with suppress(FileNotFoundError):  # A folder went before it could be watched.
            for changed in watchfiles.watch(
                *watched,
                recursive=False,
                watch_filter=matters,
                step=quiet,
                debounce=max(_LONGEST_WAIT_MS, 4 * quiet),
                stop_event=stop,
                rust_timeout=100,
                yield_on_timeout=True,
                ignore_permission_denied=True,
            ):
                names = {name for _, name in changed}
                yield Events(names, is_first)
                # A folder that was replaced under its old name must be watched anew too.
                if (names or is_first) and (wanted() != (watched, quiet) or not watched.isdisjoint(map(Path, names))):
                    break
                is_first = False
