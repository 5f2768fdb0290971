"""Watching the project's files, so that the page can reload what has changed."""

import os
from threading import Event

from pxl.services.studio.project import Project
from pxl.workspace.folder_events import folder_events

_QUIET_MS = 50


class Changes:
    """Counts the times that files have changed. One thread runs `watch`, and any thread may call `since`."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._count_at_change: dict[str, int] = {}  # For each file that has changed, the count at its last change.
        self.count = 0
        self.is_watching = Event()

    def since(self, count: int) -> list[str]:
        """Return the names of the files that have changed since `self.count` had this value."""
        count_at_change = self._count_at_change.copy()  # The watching thread may add to the original meanwhile.
        return sorted(name for name, changed_at in count_at_change.items() if changed_at > count)

    def watch(self, stop: Event) -> None:
        for events in folder_events(self._project.folders, _is_relevant, lambda: _QUIET_MS, stop):
            # A restart of the watch, as for a new folder, counts as a change, because a save may have been missed.
            is_restart = events.is_first and self.is_watching.is_set()
            if events.names or is_restart:
                self._count_at_change |= {self._project.name_of(path): self.count + 1 for path in events.names}
                self.count += 1
            self.is_watching.set()


def _is_relevant(change: object, path: str) -> bool:
    name = os.path.basename(path)  # noqa: PTH119
    return not (name.startswith(".") or name.endswith("~"))
