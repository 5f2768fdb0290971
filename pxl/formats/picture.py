"""What an image file holds, whatever its format."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import IO, NamedTuple

from pxl.color.pixels import Pixels, packed
from pxl.diagnostics import Point
from pxl.geometry.mask import Bits, Box, Mask
from pxl.semantics.animation import Tag
from pxl.semantics.drawing import Borders
from pxl.semantics.evidence import Evidence
from pxl.semantics.metadata import Metadata

Frames = Iterable[tuple[Pixels, int]]  # Each frame comes with its duration in milliseconds.
Warn = Callable[[str], None]


@dataclass(frozen=True, eq=False)
class Picture:
    """Frames of one size, in 8-bit straight RGBA. Every fully transparent pixel is (0, 0, 0, 0)."""

    frames: Sequence[Pixels]
    durations: Sequence[int] = ()  # Milliseconds for each frame; empty for a still picture.
    loop: bool = True
    tags: Mapping[str, Tag] = field(default_factory=dict)
    # Each of the next four fields is either empty or has one entry for each frame.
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
        """Return a copy of `stored` with the change painted on it. `stored` is what the file holds for `box`.

        Transparent pixels are not changed, because they may hide a colour or let an earlier frame show through.
        """
        before, after = self.before.frames[frame][box.slices], self.after[frame][box.slices]
        result = stored.copy()
        on_canvas = result[: after.shape[0], : after.shape[1]]  # The box may reach beyond the canvas.
        changes = (packed(before) != packed(after)) & (on_canvas[..., 3] > 0)
        on_canvas[changes] = after[changes]
        return result


class Format(NamedTuple):
    name: str
    suffixes: tuple[str, ...]  # What a folder is searched for, and what an output may be called.
    signature: bytes  # A regular expression for the start of the file.
    read: Callable[[bytes], Picture]
    holds: Sequence[str] = ()  # Which of "palette", "text" and "pixel ratio" the format can store.
    repaint: Callable[[bytes, Change], bytes] | None = None
    encode_still: Callable[[Pixels, Metadata], bytes] | None = None
    # The integer is how often the animation plays, which is 0 for an endless loop.
    write_animation: Callable[[IO[bytes], Frames, Box, Metadata, int, Warn], None] | None = None
    encode_whole: Callable[[Picture, Warn], bytes] | None = None  # This writes layers, tags and slices too.


def pixel_ratio_of(horizontal_density: int, vertical_density: int) -> tuple[int, int]:
    """Return a pixel's ratio of width to height. Densities are in pixels per metre, and 0 means square pixels."""
    if not horizontal_density:
        return 1, 1
    ratio = Fraction(vertical_density, horizontal_density).limit_denominator(16)
    return ratio.as_integer_ratio() if ratio else (1, 1)


def is_all_grey(pixels: Pixels) -> bool:
    red, green, blue = pixels[..., 0], pixels[..., 1], pixels[..., 2]
    return bool(((red == green) & (green == blue)).all())


def box_around(bits: Bits) -> Box:
    """Return the box around the true pixels. With none, return a 1x1 box, because no frame may be empty."""
    return Mask.of(bits).box if bits.any() else Box(0, 0, 1, 1)


def changed_boxes(frames: Frames, canvas: Box) -> Iterator[tuple[Pixels, Box, int]]:
    """Yield each frame, the box in which it differs from the frame before, and its duration."""
    before = None
    for pixels, duration in frames:
        box = canvas if before is None else box_around(packed(pixels) != packed(before))
        yield pixels, box, duration
        before = pixels
