"""The files of one folder, for a server that must reach no others."""

import os
from pathlib import Path

from pxl import limits
from pxl.formats.files import unreadable
from pxl.workspace.files import DISK, Entries, Files


class Confined(Files):
    """What lies outside `root`, or is reached by a link that leaves it, does not exist."""

    def __init__(self, root: Path, below: Files = DISK) -> None:
        self.root, self._below = root, below
        self._prefix = os.path.join(os.path.normcase(os.path.realpath(root)), "")

    def holds(self, path: str | Path) -> bool:
        try:
            return os.path.join(os.path.normcase(os.path.realpath(path)), "").startswith(self._prefix)
        except ValueError:  # No file has such a name.
            return False

    def read(self, path: Path, most: int = limits.SOURCE_BYTES) -> bytes:
        if not self.holds(path):
            raise unreadable(path, "this lies outside the folder that is served")
        return self._below.read(path, most)

    def entries(self, folder: Path) -> Entries:
        if not self.holds(folder):
            return [], []
        folders, files = self._below.entries(folder)

        def stays(name: str) -> bool:
            path = os.path.join(folder, name)
            return not os.path.islink(path) or self.holds(path)  # noqa: PTH114 (text is far quicker than a Path)

        return [name for name in folders if self.holds(folder / name)], list(filter(stays, files))

    def is_file(self, path: str | Path) -> bool:
        return self._below.is_file(path) and self.holds(path)

    def is_folder(self, path: str | Path) -> bool:
        return self._below.is_folder(path) and self.holds(path)
