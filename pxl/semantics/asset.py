"""The Asset: all that one file holds, whatever its format."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pxl.color.rgba import RGBA
from pxl.diagnostics import Finding, Remark
from pxl.geometry.mask import EMPTY, Box, Mask
from pxl.semantics.animation import Animation
from pxl.semantics.drawing import Drawing
from pxl.semantics.metadata import Metadata
from pxl.semantics.palette import Palette, Relationship
from pxl.semantics.parts import DEFAULT_CONFIDENCE as DEFAULT_CONFIDENCE
from pxl.semantics.sheet import Grid as Grid
from pxl.semantics.sheet import PackedFrame, SheetData


@dataclass(frozen=True)
class Layout:
    """How an asset's drawings lie in their file, so that changed ones can be written the same way."""

    is_image: bool = False
    size: tuple[int, int] = (0, 0)  # Of the whole image.
    cells: Sequence[Box] = ()  # On a sheet: where each drawing lies.
    files: Sequence[Path] = ()  # Of numbered frames: the file of each drawing.
    title: str = ""  # Their name without a number.
    grid: Grid | None = None
    stated: SheetData | None = None  # If a file beside the sheet gave the cells. It has a frame for each.
    key: RGBA | None = None  # The solid background that was taken out.
    key_is_backdrop: bool = False  # Then it was left wherever the art encloses it, as in the white of an eye.
    pixel_size: int = 1
    seamless: str = ""  # The axes, "x" and "y", along which the settings say that each frame is tiled.
    max_colors: int | None = None
    text: str | None = None  # Source that was edited in place, to be written as it is.
    unwritable: Sequence[Finding] = ()  # What source that is written anew from the drawings would lack.

    def frame_name(self, stem: str, index: int) -> str:
        """The name of a cell or frame. The only one of `button.9.png` is `button`."""
        return stem.removesuffix(".9") if self.stated and self.stated.is_nine_patch else f"{stem}-{index}"

    def packed_frames(self) -> Sequence[PackedFrame]:
        """How each drawing lies in its cell. Only a file beside the sheet can trim or turn one."""
        if self.stated:
            return self.stated.frames
        return [PackedFrame(cell, (cell.width, cell.height)) for cell in self.cells]


class Doubt(NamedTuple):
    """What is not certain about the tokens of one frame of an image."""

    unsure: Mask = EMPTY  # Pixels that may well have another token.
    unchecked: frozenset[str] = frozenset()  # Tokens whose place is a guess, so that no relationship can judge them.
    ambiguous: frozenset[str] = frozenset()  # Those of them that a given palette offers no way to tell apart.
    lost: Mapping[str, Mask] = {}  # The eyes that were painted over, and where they were.
    retouched: Mask = EMPTY  # The pixels that were painted over in eyes that still show.
    guessed: frozenset[str] = frozenset()  # Tokens of a given palette that only the network tells apart.


@dataclass(frozen=True)
class TokenOrigins:
    """How the tokens of an image were found: in a label file, in a given palette, or by the network."""

    reasons: Mapping[str | Relationship, tuple[float, str]] = field(default_factory=dict)  # Confidence and reason.
    given: Palette | None = None
    label_file: Path | None = None
    confidence: Mapping[str, float] = field(default_factory=dict)  # Of each guessed part, the least sure first.
    doubts: Mapping[str, Doubt] = field(default_factory=dict)  # By the name of a drawing.
    character: Sequence[Drawing] = ()  # All the frames of its character, in this file and in others.


@dataclass(frozen=True, eq=False)
class Asset:
    path: Path
    drawings: Sequence[Drawing] = ()
    animations: Sequence[Animation] = ()
    palettes: Sequence[Palette] = ()  # Those that a source defines.
    layout: Layout = field(default_factory=Layout)
    origins: TokenOrigins = field(default_factory=TokenOrigins)
    findings: Sequence[Finding] = ()
    remarks: Sequence[Remark] = ()
    metadata: Metadata = field(default_factory=Metadata)
    inputs: Sequence[Path] = ()  # The absolute paths that it was read from. Only set if it outlives a request.

    @property
    def stem(self) -> str:
        return self.layout.title or self.path.stem

    @property
    def names(self) -> list[str]:
        return [drawing.name for drawing in self.drawings] + [animation.name for animation in self.animations]

    def frames(self) -> Iterator[Drawing]:
        """Yield the drawing of every frame of every animation. Frames made by keyframes are not in `drawings`."""
        return (frame.drawing for animation in self.animations for frame in animation.frames)
