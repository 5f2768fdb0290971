"""Watching a set of folders that may itself change."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import NamedTuple

QUIET_MS = 100
_LONGEST_WAIT_MS = 1600  # Files that never stop changing are reported after this time.
_POLL_MS = 100


class Events(NamedTuple):
    names: set[str]  # The paths that have changed.
    is_first: bool  # Watching has just begun, or begun anew, so a save may have been missed.


def folder_events(
    folders: Callable[[], Iterable[Path]],
    matters: Callable[[object, str], bool] | None = None,
    quiet_ms: Callable[[], int] = lambda: QUIET_MS,
    stop: Event | None = None,
) -> Iterator[Events]:
    """Yield the changes in some folders, and an empty `Events` several times a second while nothing changes.

    `matters` filters the changes. They are yielded once nothing has changed for `quiet_ms`. The functions `folders` and
    `quiet_ms` are called again after each change. Subfolders are not watched, because a game's root may hold a vast
    tree of other things. Nor are single files, because many editors save by replacing the file.
    """
    import watchfiles

    def current_settings() -> tuple[set[Path], int]:
        return {_nearest_existing(folder) for folder in folders()}, quiet_ms()

    while not (stop and stop.is_set()):
        watched, quiet = current_settings()
        is_first = True
        with suppress(FileNotFoundError):  # A folder was deleted before it could be watched.
            for changed in watchfiles.watch(
                *watched,
                recursive=False,
                watch_filter=matters,
                step=quiet,  # Changes are reported once nothing has changed for this long,
                debounce=max(_LONGEST_WAIT_MS, 4 * quiet),  # or at the latest after this long, a few quiet periods.
                stop_event=stop,
                rust_timeout=_POLL_MS,
                yield_on_timeout=True,
                ignore_permission_denied=True,
            ):
                names = {name for _, name in changed}
                yield Events(names, is_first)
                if names or is_first:
                    # A folder that was replaced under its old name must be watched anew too.
                    was_replaced = any(Path(name) in watched for name in names)
                    if current_settings() != (watched, quiet) or was_replaced:
                        break  # The outer loop starts a new watch.
                is_first = False


def _nearest_existing(folder: Path) -> Path:
    return next(filter(os.path.isdir, (folder, *folder.parents)), Path())
