"""Watching the project's files, so that the page can reload what has changed."""

import os
from collections import deque
from threading import Event

from pxl.services.studio.project import Project
from pxl.workspace.folder_events import folder_events

_QUIET_MS = 50
_CHANGES_KEPT = 100


class Changes:
    """Counts the times that files have changed. One thread watches, and any may ask."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._recent: deque[tuple[int, set[str]]] = deque([(0, set())], maxlen=_CHANGES_KEPT)
        self.is_watching = Event()

    @property
    def count(self) -> int:
        return self._recent[-1][0]

    def since(self, count: int) -> tuple[int, list[str] | None]:
        """Return the current count, and the files changed since `count`, or None if those are no longer known."""
        recent = list(self._recent)
        oldest_count, _ = recent[0]
        latest_count, _ = recent[-1]
        if not oldest_count <= count <= latest_count:
            return latest_count, None
        names = set()
        for number, changed_names in recent:
            if number > count:
                names |= changed_names
        return latest_count, sorted(names)

    def watch(self, stop: Event) -> None:
        for events in folder_events(self._project.folders, _is_relevant, lambda: _QUIET_MS, stop):
            # A restart of the watch, as for a new folder, counts as a change, because a save may have been missed.
            if events.names or (events.is_first and self.is_watching.is_set()):
                self._recent.append((self.count + 1, set(map(self._project.name_of, events.names))))
            self.is_watching.set()


def _is_relevant(change: object, path: str) -> bool:
    name = os.path.basename(path)  # noqa: PTH119
    return not (name.startswith(".") or name.endswith("~"))
