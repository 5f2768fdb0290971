"""Folders whose images are not the game's own art."""

import os
from pathlib import Path

from pxl.formats.git import ignored_paths
from pxl.services.build.state import STATE_FOLDER
from pxl.workspace.settings import FILE_NAME

_ANYWHERE = {
    "vendored": "vendor vendored third_party third-party thirdparty 3rdparty addons plugins site-packages",
    "screenshots": "screenshots screenshot",
    "photos": "photos",
    "generated": "generated",
}
# Deeper down, these may well be the names of things in the game.
_AT_THE_TOP = {
    "vendored": "external extern deps",
    "generated": "build builds dist out target bin",
    "documentation": "doc docs",
}
_IN_UNITY = {"vendored": "packages", "generated": "library temp logs obj"}
_MARKS = {".git": "vendored", "pyvenv.cfg": "vendored", STATE_FOLDER: "generated", FILE_NAME: "another project"}


class Foreign:
    def __init__(self, root: Path) -> None:
        self._root, self._ignored = root, ignored_paths(root)
        self._is_unity = os.path.isdir(root / "ProjectSettings")

    def reason(self, path: Path) -> str | None:
        """Why a folder is left alone, if it is."""
        tables = [_ANYWHERE]
        if path.parent == self._root:
            tables += [_AT_THE_TOP, _IN_UNITY] if self._is_unity else [_AT_THE_TOP]
        for table in tables:
            for reason, names in table.items():
                if path.name.lower() in names.split():
                    return reason
        if self.is_ignored(path):
            return "ignored by git"
        return next((reason for mark, reason in _MARKS.items() if os.path.lexists(path / mark)), None)

    def is_ignored(self, path: Path) -> bool:
        return path in self._ignored
