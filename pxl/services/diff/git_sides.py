"""The two versions of a file that git hands to a diff driver."""

import difflib
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from pxl.diagnostics import raise_first_error
from pxl.formats.files import read_text
from pxl.services.diff.versions import Version, open_version
from pxl.workspace.art import Art
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.workspace import Workspace

ABSENT, LINK = ".", "120000"  # Modes.
_MOST_LINES = 5000  # difflib's time grows with the square of this.


class Side(NamedTuple):
    label: str
    path: Path
    copy: Path
    mode: str

    def open(self, workspace: Workspace, images: ImageOptions) -> Version:
        if self.mode == ABSENT:
            return Version(Art(self.path))
        version = open_version(self.path, workspace, images, self.copy)
        raise_first_error(version.art.findings)
        return version

    def lines(self) -> list[str]:
        text = "" if self.mode == ABSENT else read_text(self.copy)
        return text.removesuffix("\n").split("\n") if text else []


def changed_lines(old: Side, new: Side) -> list[str]:
    """The text's own changes, so that the driver hides none: comments, and shapes that draw the same."""
    before, after = old.lines(), new.lines()
    if before == after:
        return []
    if min(len(before), len(after)) > _MOST_LINES:
        return ["(the text is long; git diff --no-ext-diff shows its changes)"]
    return list(islice(difflib.unified_diff(before, after, lineterm=""), 2, None))
