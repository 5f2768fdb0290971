"""What an image file holds, whatever its format."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from pxl.color.pixels import Pixels, packed
from pxl.diagnostics import Point
from pxl.geometry.mask import Bits, Box, Mask
from pxl.semantics.animation import Tag
from pxl.semantics.drawing import Borders
from pxl.semantics.evidence import Evidence
from pxl.semantics.metadata import Metadata

Frames = Iterable[tuple[Pixels, int]]  # Each with its duration in milliseconds.
Warn = Callable[[str], None]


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
    metadata: Metadata = field(default_factory=Metadata)


def box_around(bits: Bits) -> Box:
    """One pixel at least, so that a frame in which nothing changes is still a frame."""
    return Mask.of(bits).box if bits.any() else Box(0, 0, 1, 1)


def changed_boxes(frames: Frames, canvas: Box) -> Iterator[tuple[Pixels, Box, int]]:
    """Each frame with the box in which it differs from the one before, and its duration."""
    before = None
    for pixels, duration in frames:
        yield pixels, canvas if before is None else box_around(packed(pixels) != packed(before)), duration
        before = pixels
