"""The list of what a person has looked at already, which a scan leaves out."""

import os
from pathlib import Path

from pxl.formats.files import read_text
from pxl.replay.scan.log import printable


def whole_path(path: str) -> str:
    return os.path.normcase(os.path.abspath(path))


class Reviewed:
    """A list of sources or ids, one to a line."""

    def __init__(self, path: Path | None) -> None:
        lines = filter(None, map(str.strip, read_text(path).split("\n"))) if path else ()
        self._names = {name for line in lines for name in (line, whole_path(line))}

    def holds(self, source: str, sprite_id: int | None = None) -> bool:
        if not self._names:
            return False
        other = whole_path(source) if sprite_id is None else str(sprite_id)
        return printable(source) in self._names or other in self._names
