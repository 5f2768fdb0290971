"""Finding the palette that a flag or a setting names."""

import os
from pathlib import Path

from pxl.diagnostics import Finding, PxlError, did_you_mean, raise_first_error
from pxl.formats.palette_files import PALETTE_SUFFIXES, read_palette_file
from pxl.resolve.builtins import builtin_names, builtin_palette
from pxl.semantics.palette import Palette
from pxl.workspace.index import locate
from pxl.workspace.workspace import Workspace


def find_palette(written: str, workspace: Workspace, folder: Path = Path()) -> Palette:
    """The palette "@pico8", "pico8", "file.pxl", "file.pxl#name" or "file.gpl". Paths count from `folder`."""
    reference, name = written, ""
    if not os.path.isfile(folder / written):  # noqa: PTH113 (never raises)
        if written in builtin_names() or (written.startswith("@") and not Path(written).suffix):
            return builtin_palette(written)
        if "#" in written:
            reference, _, name = written.rpartition("#")
    try:
        path = locate(reference, folder)
    except PxlError as error:
        advice = None if Path(reference).suffix else did_you_mean(written, builtin_names())
        raise PxlError(error.message, advice or error.suggestion, rule="missing_palette") from None
    if path.suffix.lower() in PALETTE_SUFFIXES:
        if name:
            raise PxlError(f"{path} holds one palette, which has no name", "leave out the # and what follows it")
        return read_palette_file(path)
    findings: list[Finding] = []
    try:
        return workspace.shared(path).exported_palette(name, findings)
    finally:  # What is wrong in the file says more than that the palette is missing.
        raise_first_error(findings)
