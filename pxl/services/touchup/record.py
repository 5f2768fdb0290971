"""A touch-up's files: the picture, which is the artist's, and the record of what it was made from."""

import re
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec

from pxl import limits
from pxl.color.pixels import Pixels, picture_hash
from pxl.diagnostics import PxlError, Span
from pxl.geometry.mask import Box
from pxl.workspace.discovery import ART_SUFFIXES, TOUCHUP_SUFFIX, Input, is_source
from pxl.workspace.files import Files
from pxl.workspace.sequences import frame_number, join_sequences
from pxl.workspace.workspace import Workspace

VERSION = 1
_NAME = re.compile(r"(?P<stem>.+)@(?P<factor>[0-9]+(?:\.[0-9]+)?)x(?:-(?P<number>[0-9]{1,4}))?")
_Place = Annotated[int, msgspec.Meta(ge=0, le=limits.IMAGE_SIDE)]


class Cell(msgspec.Struct, frozen=True):
    """One sprite in the picture."""

    sprite: str
    rectangle: tuple[_Place, _Place, _Place, _Place]  # x, y, width and height.
    original: str  # The fingerprint of the sprite at its own size.
    scaled: str  # The fingerprint of the cell before anyone painted on it.

    @property
    def box(self) -> Box:
        x, y, width, height = self.rectangle
        return Box(x, y, x + width, y + height)


class Record(msgspec.Struct):
    version: int
    size: tuple[_Place, _Place]
    cells: list[Cell]

    def encoded(self) -> bytes:
        """Return JSON with one cell on each line, so that a change reads well in a diff."""
        lines = [msgspec.json.format(msgspec.json.encode(cell), indent=0) for cell in self.cells]
        cells = b",\n".join(b"  " + line for line in lines)
        return b'{"version": %d, "size": [%d, %d], "cells": [\n%s\n]}\n' % (self.version, *self.size, cells)


class _Versioned(msgspec.Struct):
    version: int


def fingerprint(pixels: Pixels) -> str:
    """Hash the pixels alone, so that saving a file anew changes nothing."""
    return picture_hash(pixels)[:16]


class Touchup(NamedTuple):
    """A file such as `run@0.5x.touchup.png`. Sprites that were added later are in `run@0.5x-2.touchup.png`."""

    path: Path
    stem: str
    factor: float
    number: int = 1

    @classmethod
    def at(cls, path: Path) -> "Touchup":
        match = _NAME.fullmatch(path.name[: -len(TOUCHUP_SUFFIX)])
        if not match:
            advice = f"name it after its original and its size, as hero@0.5x{TOUCHUP_SUFFIX}"
            raise PxlError("this touch-up's name does not tell its size", advice, span=Span.of_file(path))
        return cls(path, match["stem"], float(match["factor"]), int(match["number"] or 1))

    @classmethod
    def new(cls, folder: Path, stem: str, factor: float, number: int) -> "Touchup":
        numbering = f"-{number}" if number > 1 else ""
        return cls(folder / f"{stem}@{factor:g}x{numbering}{TOUCHUP_SUFFIX}", stem, factor, number)

    def is_at(self, factor: float) -> bool:
        """Whether this touch-up is for that scale factor, to the six digits that a file name keeps."""
        return f"{self.factor:g}" == f"{factor:g}"

    @property
    def record_path(self) -> Path:
        return self.path.with_suffix(".json")

    def record(self, files: Files) -> Record | None:
        if not files.is_file(self.record_path):
            return None
        text = files.text(self.record_path)
        span = Span.of_file(self.record_path)
        try:
            version = msgspec.json.decode(text, type=_Versioned).version
            if version != VERSION:
                raise PxlError(f"this record has version {version}, and pxl reads {VERSION}", "upgrade pxl", span=span)
            return msgspec.json.decode(text, type=Record)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            advice = "restore it, or delete it and run `pxl touchup --confirm` on the picture"
            raise PxlError(f"this is not the record of a touch-up: {error}", advice, span=span) from None

    def originals(self, workspace: Workspace) -> list[Path]:
        """Return the files that this may be a touch-up of. Source comes first, as it replaces an imported image."""
        folder = self.path.parent
        names = [name for name in workspace.files.file_names(folder) if name.lower().endswith(ART_SUFFIXES)]
        # Frames that are named only by a number, such as `1.png`, take their name from their folder.
        candidates = [folder / name for name in names if name.startswith(self.stem) or name[0].isdigit()]
        images = [Input(path) for path in candidates if not is_source(path) and self._may_be_named_after(path)]
        matching = []
        for image in join_sequences(workspace, images):
            if image.stem == self.stem or any(frame.stem == self.stem for frame in image.frames):
                matching.append(image)
        stems = {self.stem, *(image.stem for image in matching)}
        sources = [path for path in map(folder.joinpath, names) if is_source(path) and path.stem in stems]
        return [*sources, *(image.files[0] for image in matching)]

    def _may_be_named_after(self, image: Path) -> bool:
        numbered = frame_number(image)
        may_be_frame = numbered and numbered.stem in (self.stem, "")  # The stem of "1.png" is empty.
        return image.stem == self.stem or bool(may_be_frame)
