"""What an image file holds, whatever its format."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO, NamedTuple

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


class CannotRepaint(Exception):
    """A file cannot take new pixels and stay as it is in every other way. The message says why."""


@dataclass(frozen=True)
class Change:
    """The picture that a file shows, and the frames that it should show."""

    before: Picture
    after: Sequence[Pixels]

    def applied(self, stored: Pixels, frame: int, box: Box) -> Pixels:
        """A copy of the rectangle that a file stores for a frame, with new colours where that frame changes.

        Its transparent pixels stay as they are. They may hide a colour, or let an earlier frame show.
        """
        before, after = self.before.frames[frame][box.slices], self.after[frame][box.slices]
        result = stored.copy()
        on_canvas = result[: after.shape[0], : after.shape[1]]
        changes = (packed(before) != packed(after)) & (on_canvas[..., 3] > 0)
        on_canvas[changes] = after[changes]
        return result


class Format(NamedTuple):
    name: str
    suffixes: tuple[str, ...]  # What a folder is searched for, and what an output may be called.
    signature: bytes  # A regular expression for the start of the file.
    read: Callable[[bytes], Picture]
    holds: Sequence[str] = ()  # Of a palette, text and a pixel ratio.
    repaint: Callable[[bytes, Change], bytes] | None = None
    encode_still: Callable[[Pixels, Metadata], bytes] | None = None
    # It is told how often the animation plays, which is 0 for a loop.
    write_animation: Callable[[IO[bytes], Frames, Box, Metadata, int, Warn], None] | None = None
    encode_whole: Callable[[Picture, Warn], bytes] | None = None  # With its layers, tags and slices.


def box_around(bits: Bits) -> Box:
    """One pixel at least, so that a frame in which nothing changes is still a frame."""
    return Mask.of(bits).box if bits.any() else Box(0, 0, 1, 1)


def changed_boxes(frames: Frames, canvas: Box) -> Iterator[tuple[Pixels, Box, int]]:
    """Each frame with the box in which it differs from the one before, and its duration."""
    before = None
    for pixels, duration in frames:
        yield pixels, canvas if before is None else box_around(packed(pixels) != packed(before)), duration
        before = pixels
