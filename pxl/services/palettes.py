"""`palettes import` for one file."""

from dataclasses import replace

from pxl.diagnostics import PxlError
from pxl.formats.palette_files import PALETTE_SUFFIXES, read_palette_file
from pxl.language.writer import palette_text
from pxl.services.outputs import Destination, Outcome, Result
from pxl.workspace.discovery import Input

# Most .txt files in a folder are no palettes, so those have to be named.
SEARCHED_SUFFIXES = tuple(suffix for suffix in PALETTE_SUFFIXES if suffix != ".txt")


def import_palette(source: Input, destination: Destination, name: str | None, is_alone: bool) -> Outcome:
    try:
        palette = read_palette_file(source.path)
    except PxlError as error:
        return Outcome().fail(error, source.path)
    text = palette_text(replace(palette, name=name or palette.name))
    path = destination.path(source, source.path.stem, ".pxl", beside=source.path.stem, is_alone=is_alone)
    return Outcome([Result(path, text.rstrip("\n").encode(errors="replace") + b"\n", str(source.path))])
