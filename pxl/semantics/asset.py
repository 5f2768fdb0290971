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
    size: tuple[int, int] = (0, 0)  # The size of the whole image.
    cells: Sequence[Box] = ()  # Where each drawing lies, if the file is a sheet.
    files: Sequence[Path] = ()  # The file of each drawing, if they are a sequence.
    title: str = ""  # The name that the files of a sequence share, without their numbers.
    grid: Grid | None = None
    stated: SheetData | None = None  # What a file beside the sheet says about each cell, if there is one.
    key: RGBA | None = None  # The solid background that was taken out.
    key_is_backdrop: bool = False  # If so, the key was kept wherever the art encloses it, as in the white of an eye.
    pixel_size: int = 1
    seamless: str = ""  # The axes, "x" and "y", along which the settings say that each frame is tiled.
    max_colors: int | None = None
    text: str | None = None  # Source that was edited in place, to be written as it is.
    unwritable: Sequence[Finding] = ()  # What would be lost if the source were written anew from the drawings.

    def frame_name(self, stem: str, index: int) -> str:
        """Return the name of a cell or frame. A nine-patch such as `button.9.png` has only one, named `button`."""
        return stem.removesuffix(".9") if self.stated and self.stated.is_nine_patch else f"{stem}-{index}"

    def packed_frames(self) -> Sequence[PackedFrame]:
        """How each drawing lies in its cell. Only a file beside the sheet can trim or turn one."""
        if self.stated:
            return self.stated.frames
        return [PackedFrame(cell, (cell.width, cell.height)) for cell in self.cells]


class Doubt(NamedTuple):
    """What is not certain about the tokens of one frame of an image."""

    unsure: Mask = EMPTY  # Pixels that may well have another token.
    unchecked: frozenset[str] = frozenset()  # Tokens whose place is a guess, so their links are not checked.
    ambiguous: frozenset[str] = frozenset()  # The unchecked tokens that a given palette cannot tell apart.
    lost: Mapping[str, Mask] = {}  # The eyes that were painted over, and where they were.
    retouched: Mask = EMPTY  # The pixels that were painted over in eyes that still show.
    guessed: frozenset[str] = frozenset()  # Tokens of a given palette that only the network tells apart.
    redrawn: bool = False  # No labelled frame is like this one, so its tokens mean little.


@dataclass(frozen=True)
class TokenOrigins:
    """How the tokens of an image were found: in a label file, in a given palette, or by the network."""

    reasons: Mapping[str | Relationship, tuple[float, str]] = field(default_factory=dict)  # Confidence and reason.
    given: Palette | None = None
    label_file: Path | None = None
    confidence: Mapping[str, float] = field(default_factory=dict)  # For each guessed part. The lowest comes first.
    doubts: Mapping[str, Doubt] = field(default_factory=dict)  # Keyed by the name of a drawing.
    character: Sequence[Drawing] = ()  # All the frames of its character, in this file and in others.


@dataclass(frozen=True, eq=False)
class Asset:
    path: Path
    drawings: Sequence[Drawing] = ()
    animations: Sequence[Animation] = ()
    palettes: Sequence[Palette] = ()  # The palettes that a source defines.
    layout: Layout = field(default_factory=Layout)
    origins: TokenOrigins = field(default_factory=TokenOrigins)
    findings: Sequence[Finding] = ()
    remarks: Sequence[Remark] = ()
    metadata: Metadata = field(default_factory=Metadata)
    inputs: Sequence[Path] = ()  # The absolute paths that it was read from. Set only if it is kept for later requests.

    @property
    def stem(self) -> str:
        return self.layout.title or self.path.stem

    @property
    def names(self) -> list[str]:
        return [drawing.name for drawing in self.drawings] + [animation.name for animation in self.animations]

    def frames(self) -> Iterator[Drawing]:
        """Yield the drawing of every frame of every animation. Frames made by keyframes are not in `drawings`."""
        return (frame.drawing for animation in self.animations for frame in animation.frames)
