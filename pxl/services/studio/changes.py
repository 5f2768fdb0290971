"""Following saves."""

import os
from collections import deque
from threading import Event

from pxl.services.studio.project import Project
from pxl.workspace.folder_events import folder_events

_QUIET_MS = 50
_KEPT = 100


class Changes:
    """Counts the times that files have changed. One thread watches, and any may ask."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._recent: deque[tuple[int, set[str]]] = deque([(0, set())], maxlen=_KEPT)
        self.is_watching = Event()

    @property
    def count(self) -> int:
        return self._recent[-1][0]

    def since(self, count: int) -> tuple[int, list[str] | None]:
        """The count now, and the files that have changed, if that is still known."""
        recent = list(self._recent)
        names = {name for number, own in recent if number > count for name in own}
        is_known = recent[0][0] <= count <= recent[-1][0]
        return recent[-1][0], sorted(names) if is_known else None

    def watch(self, stop: Event) -> None:
        for events in folder_events(self._project.folders, _matters, lambda: _QUIET_MS, stop):
            # A save may have been missed while a new folder was taken in.
            if events.names or (events.is_first and self.is_watching.is_set()):
                self._recent.append((self.count + 1, set(map(self._project.name_of, events.names))))
            self.is_watching.set()


def _matters(change: object, path: str) -> bool:
    name = os.path.basename(path)  # noqa: PTH119
    return not (name.startswith(".") or name.endswith("~"))
