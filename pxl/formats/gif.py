"""Reading GIF as Chromium shows it, and writing and repainting it.

Pillow only unpacks and compresses here. Its reader fills with the background colour and loses transparency, and its
writer holds every frame in memory and merges equal neighbours.
"""

import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain, pairwise
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from pxl import limits
from pxl.color.pixels import Pixels, as_colors, channels, packed
from pxl.color.quantizer import reduce_colors
from pxl.formats.binary import Cursor, damaged, spliced
from pxl.formats.indexed import repainted_indexes
from pxl.formats.picture import CannotRepaint, Change, Frames, Picture, Warn, box_around
from pxl.geometry.mask import Box
from pxl.semantics.animation import DEFAULT_DURATION
from pxl.semantics.metadata import XMP, Metadata

SHORTEST_DELAY = 2  # In hundredths of a second. Browsers slow a shorter one down.
COMMENT, APPLICATION, CONTROL, _PLAIN_TEXT = b"\xfe", b"\xff", b"\xf9", b"\x01"
LOOPING = (b"\x0bNETSCAPE2.0", b"\x0bANIMEXTS1.0")
_REPEAT_COUNT = b"\x03\x01"  # In a looping extension, the number of repeats follows these bytes.
HAS_TABLE, INTERLACED, _EIGHT_BIT_CHANNELS = 0x80, 0x40, 0x70
_IMAGE, _EXTENSION, _TRAILER = b",", b"!", b";"  # The first byte of each part of the file.
_XMP, _GAMMA = b"\x0bXMP DataXMP", b"\x0bImageMagick"
_KEEP, _CLEAR, _RESTORE = 1, 2, (3, 4)  # What becomes of a frame once it was shown. Old programs wrote 4 for 3.
_NO_CONTROL = bytes(5)
_XMP_TRAILER_SIZE = 258
_LONGEST_BLOCK = 255
_MS_PER_DELAY = 10
_GIF_COLORS = 255  # One index is kept for "transparent".


@dataclass
class Patch:
    """A frame as stored: a rectangle to put on the canvas."""

    box: Box
    flags: int
    table: bytes  # The frame's own colour table, or else the file's.
    data: bytes
    place: slice  # Where the frame lies in the file.
    delay: int
    disposal: int
    transparent_index: int | None  # The index that leaves the canvas as it is.

    def indexes(self) -> Pixels:
        from PIL import Image

        if self.box.is_empty:
            return np.zeros((self.box.height, self.box.width), np.uint8)
        size = self.box.width, self.box.height
        # Pillow is given a GIF of this frame alone, so that it only decompresses the indexes.
        head = struct.pack("<6sHH3xc4xHHB", b"GIF89a", *size, _IMAGE, *size, self.flags & INTERLACED)
        return np.asarray(Image.open(io.BytesIO(head + self.data + _TRAILER), formats=["GIF"]))

    def palette(self) -> Pixels:
        """Return 256 RGBA colours. The entries beyond the end of the colour table are black."""
        palette = np.full((256, 4), 255, np.uint8)
        palette[:, :3] = np.frombuffer(self.table.ljust(3 * 256, b"\0"), np.uint8).reshape(-1, 3)
        if self.transparent_index is not None:
            palette[self.transparent_index, 3] = 0
        return palette


class GifFile:
    def __init__(self, data: bytes) -> None:
        self.patches: list[Patch] = []
        self.extensions: list[tuple[bytes, bytes]] = []  # The kind and the blocks of each, except for frame controls.
        cursor = Cursor(data)
        cursor.take(len(b"GIF89a"))
        width, height, flags, _background_index, self.aspect = cursor.read("HHBBB")
        self.table = _read_color_table(cursor, flags)
        self._read_frames_and_extensions(cursor)
        if not self.patches:
            raise damaged("it has no frames")
        # The first frame enlarges a canvas that is too small for it. Later ones are cut off.
        first = self.patches[0].box
        self.canvas = Box(0, 0, max(width, first.right), max(height, first.bottom))
        if self.canvas.is_empty:
            raise damaged("it has no size")
        widest = max(self.canvas.width, *(patch.box.width for patch in self.patches))
        highest = max(self.canvas.height, *(patch.box.height for patch in self.patches))
        limits.check_frames(len(self.patches), widest, highest)

    def _read_frames_and_extensions(self, cursor: Cursor) -> None:
        control = _NO_CONTROL  # A control extension holds the delay, disposal and transparency of the next frame.
        while True:
            marker = bytes(cursor.take(1))
            if marker == _TRAILER:
                return
            if marker == _IMAGE:
                self.patches.append(self._read_patch(cursor, control))
                control = _NO_CONTROL
            elif marker == _EXTENSION:
                kind = bytes(cursor.take(1))
                blocks = _read_blocks(cursor)
                if kind == CONTROL:
                    control = blocks
                else:
                    self.extensions.append((kind, blocks))
            elif marker != b"\0":  # Some writers pad between blocks.
                raise damaged("it holds a block of no known kind")

    def _read_patch(self, cursor: Cursor, control: bytes) -> Patch:
        start = cursor.position - len(_IMAGE)
        left, top, width, height, flags = cursor.read("HHHHB")
        table = _read_color_table(cursor, flags) or self.table
        data = bytes(cursor.take(1)) + _read_blocks(cursor)  # The first byte is the size of the LZW codes.
        _block_length, options, delay, color_index = Cursor(control).read("BBHB")
        # The lowest bit of the options says whether that colour is transparent, and bits 2 to 4 hold the disposal.
        transparent_index = color_index if options & 1 else None
        disposal = (options >> 2) & 0b111
        box = Box(left, top, left + width, top + height)
        return Patch(box, flags, table, data, slice(start, cursor.position), delay, disposal, transparent_index)


def _read_color_table(cursor: Cursor, flags: int) -> bytes:
    index_bits = (flags & 0b111) + 1  # The lowest three bits of the flags hold this number, less one.
    color_count = 2**index_bits if flags & HAS_TABLE else 0
    return bytes(cursor.take(3 * color_count))


def _read_blocks(cursor: Cursor) -> bytes:
    """Return a run of blocks as it is stored. Each block starts with its length, and a zero ends the run."""
    start = cursor.position
    while length := cursor.take(1)[0]:
        cursor.take(length)
    return bytes(cursor.data[start : cursor.position])


def _block_contents(blocks: bytes) -> bytes:
    cursor, parts = Cursor(blocks), []
    while length := cursor.take(1)[0]:
        parts.append(cursor.take(length))
    return b"".join(parts)


def _as_block(content: bytes) -> bytes:
    return bytes([len(content)]) + content


def read_gif(data: bytes) -> Picture:
    file = GifFile(data)
    delays = [patch.delay for patch in file.patches]
    durations = [_MS_PER_DELAY * delay if delay >= SHORTEST_DELAY else DEFAULT_DURATION for delay in delays]
    frames = list(_composited_frames(file))
    return Picture(frames, durations if len(frames) > 1 else (), loop=_play_count(file) == 0, metadata=_metadata(file))


def _composited_frames(file: GifFile) -> Iterator[Pixels]:
    """Yield the canvas after each frame. As in browsers, the background is transparent, whatever the file says."""
    canvas = np.zeros((file.canvas.height, file.canvas.width, 4), np.uint8)
    for patch in file.patches:
        window = canvas[patch.box.slices]
        before = window.copy()
        indexes = patch.indexes()[: window.shape[0], : window.shape[1]]  # What lies beyond the canvas is cut off.
        pixels = patch.palette().take(indexes, axis=0)
        np.copyto(window, pixels, where=pixels[..., 3:] > 0)
        yield canvas.copy()
        if patch.disposal == _CLEAR:
            window[:] = 0
        elif patch.disposal in _RESTORE:
            window[:] = before


def _play_count(file: GifFile) -> int:
    """Return how often the animation plays, or 0 if it loops for ever. The file stores the number of repeats."""
    for kind, blocks in file.extensions:
        name, rest = blocks[:12], blocks[12:]  # An application's extension begins with its name, in a 12-byte block.
        if kind == APPLICATION and name in LOOPING and rest.startswith(_REPEAT_COUNT):
            repeats = int.from_bytes(rest.removeprefix(_REPEAT_COUNT)[:2], "little")
            return repeats + 1 if repeats else 0
    return 1


def _metadata(file: GifFile) -> Metadata:
    kept = [(kind, body) for kind, body in file.extensions if kind != _PLAIN_TEXT and not body.startswith(LOOPING)]
    has_application_data = any(kind != COMMENT and not body.startswith((_XMP, _GAMMA)) for kind, body in kept)
    has_plain_text = any(kind == _PLAIN_TEXT for kind, _ in file.extensions)
    first = file.patches[0]
    color_count = len(first.table) // 3
    has_one_table = all(patch.table == first.table for patch in file.patches)
    is_one_full_frame = len(file.patches) == 1 and first.box == file.canvas
    indexes = [first.indexes()] if is_one_full_frame else []
    indexes_fit_palette = all(values.max() < color_count for values in indexes)
    return Metadata(
        mode="P",
        palette=as_colors(first.palette()[:color_count]) if has_one_table else (),
        indexes=indexes if indexes_fit_palette else [],
        text=_text(kept),
        pixel_ratio=_pixel_ratio(file.aspect).as_integer_ratio(),
        repeat=max(1, _play_count(file)),
        chunks=kept,
        format_only=["the GIF's application data"] if has_application_data else [],
        unread=["the GIF's plain text"] if has_plain_text else [],
    )


def _text(extensions: list[tuple[bytes, bytes]]) -> dict[str, str]:
    comments = [_block_contents(body).decode(errors="replace") for kind, body in extensions if kind == COMMENT]
    text = {"Comment": "\n".join(comments)} if comments else {}
    for _, body in extensions:
        if body.startswith(_XMP):  # XMP is not split into blocks. It is stored whole, followed by a fixed trailer.
            text[XMP] = body[len(_XMP) : -_XMP_TRAILER_SIZE].decode(errors="replace")
    return text


def _pixel_ratio(aspect: int) -> Fraction:
    """Decode the header's aspect byte by the formula of the GIF specification. Zero means square pixels."""
    return Fraction(aspect + 15, 64).limit_denominator(16) if aspect else Fraction(1)


def _aspect_byte(ratio: Fraction, warn: Warn) -> int:
    aspect = 0 if ratio == 1 else min(255, max(1, round(64 * ratio) - 15))  # This reverses `_pixel_ratio`.
    if _pixel_ratio(aspect) != ratio:
        warn("a GIF cannot hold this pixel ratio, so it was rounded")
    return aspect


def _header(canvas: Box, metadata: Metadata, plays: int, warn: Warn) -> bytes:
    """Return everything that comes before the first frame."""
    # A global colour table is written even without a palette, because some readers need it to find a background.
    bits, table = _color_table(np.array(metadata.palette or [(0, 0, 0, 0)], np.uint8))
    flags = HAS_TABLE | _EIGHT_BIT_CHANNELS | (bits - 1)
    aspect = _aspect_byte(Fraction(*metadata.pixel_ratio), warn)
    header = b"GIF89a" + struct.pack("<HHBxB", canvas.width, canvas.height, flags, aspect) + table
    if plays != 1:  # A GIF without a looping extension plays once.
        repeats = min(plays - 1, 0xFFFF) if plays > 0 else 0  # Zero plays, like zero repeats, means an endless loop.
        header += _EXTENSION + APPLICATION + LOOPING[0] + _REPEAT_COUNT + struct.pack("<Hx", repeats)
    comment = metadata.as_comment().encode(errors="replace")
    if comment and not metadata.chunks:  # If the metadata was read from a GIF, its chunks already hold the comment.
        blocks = (comment[start : start + _LONGEST_BLOCK] for start in range(0, len(comment), _LONGEST_BLOCK))
        header += _EXTENSION + COMMENT + b"".join(map(_as_block, blocks)) + b"\0"
    return header + b"".join(_EXTENSION + kind + body for kind, body in metadata.chunks)


def write_gif(file: IO[bytes], frames: Frames, canvas: Box, metadata: Metadata, plays: int, warn: Warn) -> None:
    """Write an animation. Each frame after the first stores only the box in which the canvas has to change."""
    has_translucent_entry = any(0 < color[3] < 255 for color in metadata.palette)
    if has_translucent_entry:  # A GIF cannot hold this palette, so each frame gets a colour table of its own.
        metadata = replace(metadata, palette=(), indexes=())
    file.write(_header(canvas, metadata, plays, warn))
    transparent_index = next((entry for entry, color in enumerate(metadata.palette) if color[3] == 0), None)
    if not metadata.palette:
        frames = ((_fit_for_gif(pixels, warn), duration) for pixels, duration in frames)
    on_canvas = np.zeros((canvas.height, canvas.width, 4), np.uint8)
    # The last frame is compared with a blank frame, so that it is cleared before the animation starts again.
    blank_frame = (np.zeros_like(on_canvas), 0)
    rounding_error = 0  # In milliseconds. It is made up for in the next frame.
    frames_with_next = pairwise(chain(frames, [blank_frame]))
    for index, (frame, next_frame) in enumerate(frames_with_next):
        pixels, duration = frame
        next_pixels, _ = next_frame
        changed = packed(pixels) != packed(on_canvas)
        # The next frame cannot erase pixels. So this frame's box must include those that vanish, and be cleared.
        vanishing = pixels[..., 3] > next_pixels[..., 3]
        disposal = _CLEAR if vanishing.any() else _KEEP
        box = canvas if index == 0 else box_around(changed | vanishing)
        delay = _nearest_delay(duration + rounding_error)
        rounding_error += duration - _MS_PER_DELAY * delay
        if _MS_PER_DELAY * delay != duration:
            warn("a GIF holds only durations from 20 ms to 655 s in steps of 10 ms, so some were rounded")
        if metadata.palette:
            indexes = np.where(pixels[..., 3] > 0, metadata.indexes[index], transparent_index or 0)
            file.write(_encode_control(delay, disposal, transparent_index) + _encode_image(indexes[box.slices], box))
        else:
            changed_pixels = pixels[box.slices] * changed[box.slices][..., None]  # The others become transparent.
            colors = _colors_of(changed_pixels)
            indexes = colors.searchsorted(packed(changed_pixels))
            file.write(_encode_control(delay, disposal, transparent_index=0))
            file.write(_encode_image(indexes, box, own_colors=channels(colors)))
        on_canvas = pixels
        if disposal == _CLEAR:
            on_canvas[box.slices] = 0
    file.write(_TRAILER)


def _nearest_delay(milliseconds: int) -> int:
    delay = (milliseconds + _MS_PER_DELAY // 2) // _MS_PER_DELAY  # A half is rounded up.
    return min(0xFFFF, max(SHORTEST_DELAY, delay))


def repaint_gif(data: bytes, change: Change) -> bytes:
    """Return the file with only the changed frames encoded again."""
    edits = []
    for index, patch in enumerate(GifFile(data).patches):
        indexes, palette = patch.indexes(), patch.palette()
        stored = palette.take(indexes, axis=0)
        painted = change.applied(stored, index, patch.box)
        if np.array_equal(stored, painted):
            continue
        # The transparent index may lie beyond the end of the colour table.
        color_count = max(len(patch.table) // 3, (patch.transparent_index or 0) + 1)
        colors = as_colors(palette[:color_count])
        # Each patch may have its own palette, so it is repainted as an indexed image of one frame.
        old_metadata = Metadata(mode="P", palette=colors)
        new_metadata = repainted_indexes(old_metadata, [indexes], [painted])
        new_colors, new_indexes = new_metadata.palette, new_metadata.indexes[0]
        has_own_table = patch.flags & HAS_TABLE
        if new_colors != colors and not has_own_table:
            raise CannotRepaint("the palette that its frames share lacks the new colour")
        table = np.array(new_colors, np.uint8) if has_own_table else None
        edits.append((patch.place, _encode_image(new_indexes, patch.box, table, patch.flags & INTERLACED)))
    return spliced(data, edits)


def _fit_for_gif(pixels: Pixels, warn: Warn) -> Pixels:
    """Make each pixel opaque or transparent, in place, and return the frame with no more colours than a GIF holds."""
    alpha = pixels[..., 3]
    if ((alpha > 0) & (alpha < 255)).any():
        warn("a GIF holds no translucency, so such pixels became opaque or clear")
    opaque = alpha >= 128
    pixels[..., 3] = 255
    pixels *= opaque[..., None]  # The other pixels become (0, 0, 0, 0).
    visible_color_count = np.count_nonzero(_colors_of(pixels))
    if visible_color_count > _GIF_COLORS:
        warn(f"a GIF holds {_GIF_COLORS} colours a frame, so some were merged")
        (reduced,) = reduce_colors([pixels], _GIF_COLORS)
        return np.array(reduced)
    return pixels


def _colors_of(pixels: Pixels) -> NDArray[np.uint32]:
    """Return the distinct packed colours, sorted. The first is always 0, which is transparent."""
    flat = packed(pixels).ravel()
    run_starts = flat[1:][flat[1:] != flat[:-1]]  # Sorting only the first pixel of each run is much quicker.
    return np.unique(np.concatenate([np.zeros(1, flat.dtype), flat[:1], run_starts]))


def _color_table(colors: Pixels) -> tuple[int, bytes]:
    """Return the number of bits in an index, and the RGB table, padded to have an entry for every index."""
    bits = max(1, (len(colors) - 1).bit_length())
    return bits, colors[:, :3].tobytes().ljust(3 * 2**bits, b"\0")


def _encode_control(delay: int, disposal: int, transparent_index: int | None) -> bytes:
    has_transparency = 0 if transparent_index is None else 1
    options = (disposal << 2) | has_transparency
    return _EXTENSION + CONTROL + _as_block(struct.pack("<BHB", options, delay, transparent_index or 0)) + b"\0"


def _encode_image(indexes: NDArray[Any], box: Box, own_colors: Pixels | None = None, flags: int = 0) -> bytes:
    from PIL import GifImagePlugin, Image

    table = b""
    if own_colors is not None:
        bits, table = _color_table(own_colors)
        flags |= HAS_TABLE | (bits - 1)
    if flags & INTERLACED:  # The rows are stored in four passes.
        indexes = np.vstack([indexes[0::8], indexes[4::8], indexes[2::4], indexes[1::2]])
    descriptor = _IMAGE + struct.pack("<4HB", box.left, box.top, box.width, box.height, flags)
    from_pillow = b"".join(GifImagePlugin.getdata(Image.fromarray(indexes.astype(np.uint8))))
    compressed = from_pillow[len(descriptor) :]  # Pillow's own descriptor is dropped.
    return descriptor + table + compressed
