"""Watching the project's files, so that the page can reload what has changed."""

import os
from threading import Event

from pxl.services.studio.project import Project
from pxl.workspace.folder_events import folder_events

_QUIET_MS = 50


class Changes:
    """Counts the times that files have changed. One thread watches, and any may ask."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._count_at_change: dict[str, int] = {}  # For each file that has changed, the count at its last change.
        self.count = 0
        self.is_watching = Event()

    def since(self, count: int) -> list[str]:
        """Return the names of the files that have changed since `self.count` had this value."""
        return sorted(name for name, at in self._count_at_change.copy().items() if at > count)

    def watch(self, stop: Event) -> None:
        for events in folder_events(self._project.folders, _is_relevant, lambda: _QUIET_MS, stop):
            # A restart of the watch, as for a new folder, counts as a change, because a save may have been missed.
            if events.names or (events.is_first and self.is_watching.is_set()):
                self._count_at_change |= dict.fromkeys(map(self._project.name_of, events.names), self.count + 1)
                self.count += 1
            self.is_watching.set()


def _is_relevant(change: object, path: str) -> bool:
    name = os.path.basename(path)  # noqa: PTH119
    return not (name.startswith(".") or name.endswith("~"))
