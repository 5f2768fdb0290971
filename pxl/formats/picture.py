"""What an image file holds, whatever its format."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from pxl.color.pixels import Pixels, packed
from pxl.color.rgba import RGBA
from pxl.diagnostics import Point
from pxl.geometry.mask import Bits, Box, Mask
from pxl.semantics.animation import Tag
from pxl.semantics.drawing import Borders
from pxl.semantics.evidence import Evidence

Frames = Iterable[tuple[Pixels, int]]  # Each with its duration in milliseconds.
Warn = Callable[[str], None]

XMP = "XML:com.adobe.xmp"
_CREDIT = re.compile(r"author|artist|creator|copyright|licen[cs]e|credit|attribution|source|rights|disclaimer", re.I)
_XMP_CREDIT = re.compile(r"dc:creator|dc:rights|cc:license|xmpRights:|photoshop:Credit")
_STOCK_COMMENT = re.compile(r"\W*(created|made|edited|optimi[sz]ed|resized|cropped) (with|using)\b", re.I)


@dataclass(frozen=True, eq=False)
class Metadata:
    """What a file says of itself, beside its pixels."""

    format: str = ""  # Its name in the table of formats.
    mode: str = "RGBA"  # As Pillow names them: RGBA, RGB, LA, L, or P for indexed.
    depth: int = 8  # Bits in a channel, or in an index.
    palette: Sequence[RGBA] = ()  # In the file's order, with unused entries and the colour under alpha 0.
    indexes: Sequence[Pixels] = ()  # Into the palette, for each frame, if they are known.
    key: tuple[int, ...] | None = None  # The samples that stand for transparent, in a mode with no alpha.
    text: Mapping[str, str] = field(default_factory=dict)  # By PNG's keywords, such as Author and Copyright.
    pixel_ratio: tuple[int, int] = (1, 1)  # A pixel's width to its height.
    repeat: int = 1  # How often it plays, if it does not loop.
    chunks: Sequence[tuple[bytes, bytes]] = ()  # Kept unread, for a file of the same format: colour profile, EXIF.
    unread: Sequence[str] = ()  # What the file has that pxl does not carry.

    @property
    def credit(self) -> dict[str, str]:
        """The text that may say who made it and on what terms, without what programs say of themselves."""
        return {key: value for key, value in self.text.items() if value.strip() and _is_credit(key, value)}

    def as_comment(self) -> str:
        """The text, for a format that holds only one."""
        lines = (value if key == "Comment" else f"{key}: {value}" for key, value in self.text.items())
        return "\n".join(lines)


def _is_credit(key: str, value: str) -> bool:
    if key == XMP:
        return bool(_XMP_CREDIT.search(value))
    return not _STOCK_COMMENT.match(value) if key == "Comment" else bool(_CREDIT.search(key))


@dataclass(frozen=True, eq=False)
class Picture:
    """Frames of one size, in 8-bit straight RGBA. Every fully transparent pixel is (0, 0, 0, 0)."""

    frames: Sequence[Pixels]
    durations: Sequence[int] = ()  # Milliseconds for each frame; empty for a still picture.
    loop: bool = True
    tags: Mapping[str, Tag] = field(default_factory=dict)
    # From slices. Each of these, like `evidence`, is empty or has one entry for each frame.
    origins: Sequence[Point | None] = ()
    boxes: Sequence[Mapping[str, tuple[int, int, int, int]]] = ()
    evidence: Sequence[Evidence] = ()
    borders: Sequence[Borders | None] = ()
    metadata: Metadata = Metadata()


def box_around(bits: Bits) -> Box:
    """One pixel at least, so that a frame in which nothing changes is still a frame."""
    return Mask.of(bits).box if bits.any() else Box(0, 0, 1, 1)


def changed_boxes(frames: Frames, canvas: Box) -> Iterator[tuple[Pixels, Box, int]]:
    """Each frame with the box in which it differs from the one before, and its duration."""
    before = None
    for pixels, duration in frames:
        yield pixels, canvas if before is None else box_around(packed(pixels) != packed(before)), duration
        before = pixels
