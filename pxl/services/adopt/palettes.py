"""The plain palette of art that shares its colours."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pxl.color.names import hex_name
from pxl.color.pixels import unpacked
from pxl.color.rgba import RGBA
from pxl.diagnostics import PxlError
from pxl.formats.palette_files import read_palette_file
from pxl.semantics.palette import Palette
from pxl.services.adopt.survey import Piece


def _colors(pieces: Sequence[Piece]) -> list[RGBA]:
    """The most used first."""
    counts = sum((piece.colors for piece in pieces), Counter[int]())
    return [unpacked(color) for color, _ in counts.most_common()]


def shared_palette(pieces: Sequence[Piece]) -> Palette:
    """Its tokens have no names of their own, so that each image's parts are still inferred."""
    return Palette("", {hex_name(color): color for color in _colors(pieces)})


def file_with_colors(pieces: Sequence[Piece], palette_files: Sequence[Path]) -> Path | None:
    """The team's own palette file, if one has all the colours of this art."""
    colors = set(_colors(pieces))
    for path in palette_files:
        with suppress(PxlError):
            if colors.issubset(read_palette_file(path).colors.values()):
                return path
    return None
