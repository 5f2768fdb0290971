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
HAS_TABLE, INTERLACED = 0x80, 0x40
_XMP, _GAMMA = b"\x0bXMP DataXMP", b"\x0bImageMagick"
_CLEAR_AFTER, _RESTORE_AFTER = (2,), (3, 4)  # Some old programs wrote 4 for 3.
_GIF_COLORS = 255  # One index is kept for "transparent".


@dataclass
class Patch:
    """A frame as stored: a rectangle to put on the canvas."""

    box: Box
    flags: int
    table: bytes  # Its own, or else the file's.
    data: bytes
    place: slice  # In the file.
    delay: int
    disposal: int
    clear: int | None  # The index that leaves the canvas as it is.

    def indexes(self) -> Pixels:
        from PIL import Image

        size = self.box.width, self.box.height
        if self.box.is_empty:
            return np.zeros(size[::-1], np.uint8)
        head = struct.pack("<6sHH3xc4xHHB", b"GIF89a", *size, b",", *size, self.flags & INTERLACED)
        return np.asarray(Image.open(io.BytesIO(head + self.data + b";"), formats=["GIF"]))

    def palette(self) -> Pixels:
        """Of 256 entries. Those beyond the table are black."""
        palette = np.full((256, 4), 255, np.uint8)
        palette[:, :3] = np.frombuffer(self.table.ljust(3 * 256, b"\0"), np.uint8).reshape(-1, 3)
        if self.clear is not None:
            palette[self.clear, 3] = 0
        return palette


class GifFile:
    def __init__(self, data: bytes) -> None:
        self.patches: list[Patch] = []
        self.extensions: list[tuple[bytes, bytes]] = []  # The label and the blocks of each, but for the frames' own.
        cursor, control = Cursor(data), bytes(5)
        width, height, flags, self.aspect = cursor.read("6xHHBxB")
        self.table = _table(cursor, flags)
        while (kind := bytes(cursor.take(1))) != b";":
            if kind == b",":
                self.patches.append(self._patch(cursor, control))
                control = bytes(5)
            elif kind == b"!":
                label, blocks = bytes(cursor.take(1)), _blocks(cursor)
                if label == CONTROL:
                    control = blocks
                else:
                    self.extensions.append((label, blocks))
            elif kind != b"\0":  # Some writers pad between blocks.
                raise damaged("it holds a block of no known kind")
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

    def _patch(self, cursor: Cursor, control: bytes) -> Patch:
        start = cursor.at - 1
        left, top, width, height, flags = cursor.read("HHHHB")
        table = _table(cursor, flags) or self.table
        data = bytes(cursor.take(1)) + _blocks(cursor)
        options, delay, clear = Cursor(control).read("xBHB")
        box, place = Box(0, 0, width, height).moved(left, top), slice(start, cursor.at)
        return Patch(box, flags, table, data, place, delay, options >> 2 & 7, clear if options & 1 else None)


def _table(cursor: Cursor, flags: int) -> bytes:
    return bytes(cursor.take(6 << (flags & 7) if flags & HAS_TABLE else 0))


def _blocks(cursor: Cursor) -> bytes:
    """A run of blocks as it is stored: each after its length, and then a zero."""
    start = cursor.at
    while length := cursor.take(1)[0]:
        cursor.take(length)
    return bytes(cursor.data[start : cursor.at])


def _joined(blocks: bytes) -> bytes:
    cursor, parts = Cursor(blocks), []
    while length := cursor.take(1)[0]:
        parts.append(cursor.take(length))
    return b"".join(parts)


def read_gif(data: bytes) -> Picture:
    file = GifFile(data)
    durations = [10 * patch.delay if patch.delay >= SHORTEST_DELAY else DEFAULT_DURATION for patch in file.patches]
    frames = list(_shown(file))
    return Picture(frames, durations if len(frames) > 1 else (), _plays(file) == 0, metadata=_metadata(file))


def _shown(file: GifFile) -> Iterator[Pixels]:
    """The canvas begins clear, and disposal clears it: browsers never show the file's background colour."""
    canvas = np.zeros((file.canvas.height, file.canvas.width, 4), np.uint8)
    for patch in file.patches:
        window = canvas[patch.box.slices]
        before = window.copy()
        pixels = patch.palette().take(patch.indexes()[: window.shape[0], : window.shape[1]], 0)
        np.copyto(window, pixels, where=pixels[..., 3:] > 0)
        yield canvas.copy()
        if patch.disposal in _CLEAR_AFTER + _RESTORE_AFTER:
            window[:] = before if patch.disposal in _RESTORE_AFTER else 0


def _plays(file: GifFile) -> int:
    """0 for a loop. The file counts how often it plays again."""
    for label, blocks in file.extensions:
        if label == APPLICATION and blocks.startswith(LOOPING) and blocks[12:14] == b"\x03\x01":
            again = int.from_bytes(blocks[14:16], "little")
            return again + 1 if again else 0
    return 1


def _metadata(file: GifFile) -> Metadata:
    kept = [(label, body) for label, body in file.extensions if label != _PLAIN_TEXT and not body.startswith(LOOPING)]
    comments = [_joined(body).decode(errors="replace") for label, body in kept if label == COMMENT]
    text = {"Comment": "\n".join(comments)} if comments else {}
    for _, body in kept:
        if body.startswith(_XMP):  # It is stored as it is, and then 258 bytes lead any reader of blocks to its end.
            text[XMP] = body[len(_XMP) : -258].decode(errors="replace")
    has_own_data = any(label != COMMENT and not body.startswith((_XMP, _GAMMA)) for label, body in kept)
    first = file.patches[0]
    palette = first.palette()[: len(first.table) // 3] if len({patch.table for patch in file.patches}) == 1 else None
    indexes = [first.indexes()] if len(file.patches) == 1 and first.box == file.canvas else []
    return Metadata(
        mode="P",
        palette=() if palette is None else as_colors(palette),
        indexes=[values for values in indexes if values.max() < len(first.table) // 3],
        text=text,
        pixel_ratio=Fraction(file.aspect + 15, 64).limit_denominator(16).as_integer_ratio() if file.aspect else (1, 1),
        repeat=max(1, _plays(file)),
        chunks=kept,
        format_only=["the GIF's application data"] if has_own_data else [],
        unread=["the GIF's plain text"] if any(label == _PLAIN_TEXT for label, _ in file.extensions) else [],
    )


def _header(canvas: Box, metadata: Metadata, plays: int, warn: Warn) -> bytes:
    # With no palette, a global table of two colours that is never used: some readers need one to find a background.
    bits, table = _color_table(np.array(metadata.palette or [(0, 0, 0, 0)], np.uint8))
    ratio = Fraction(*metadata.pixel_ratio)
    aspect = 0 if ratio == 1 else min(255, max(1, round(64 * ratio) - 15))
    if aspect and Fraction(aspect + 15, 64).limit_denominator(16) != ratio:
        warn("a GIF cannot hold this pixel ratio, so it was rounded")
    header = b"GIF89a" + struct.pack("<HHBBB", canvas.width, canvas.height, 0xF0 | (bits - 1), 0, aspect) + table
    if plays != 1:
        header += b"!" + APPLICATION + LOOPING[0] + struct.pack("<BBHx", 3, 1, min(0xFFFF, max(0, plays - 1)))
    comment = metadata.as_comment().encode(errors="replace")
    if comment and not metadata.chunks:  # The chunks of a GIF that was read hold its text already.
        parts = (comment[at : at + 255] for at in range(0, len(comment), 255))
        header += b"!" + COMMENT + b"".join(bytes([len(part)]) + part for part in parts) + b"\0"
    return header + b"".join(b"!" + kind + body for kind, body in metadata.chunks)


def write_gif(file: IO[bytes], frames: Frames, canvas: Box, metadata: Metadata, plays: int, warn: Warn) -> None:
    if any(0 < color[3] < 255 for color in metadata.palette):
        metadata = replace(metadata, palette=(), indexes=())
    file.write(_header(canvas, metadata, plays, warn))
    clear = next((entry for entry, color in enumerate(metadata.palette) if not color[3]), None)
    shown = np.zeros((canvas.height, canvas.width, 4), np.uint8)
    fitted = frames if metadata.palette else ((_fit_for_gif(pixels, warn), duration) for pixels, duration in frames)
    rounding_error = 0
    # After the last frame the canvas is wiped, so that it does not show through the first.
    for index, ((pixels, duration), (following, _)) in enumerate(pairwise(chain(fitted, [(shown.copy(), 0)]))):
        # A frame cannot paint a pixel clear. The one before it must cover that pixel, and be wiped.
        changed, to_wipe = packed(pixels) != packed(shown), pixels[..., 3] > following[..., 3]
        box, wipes = box_around(changed | to_wipe) if index else canvas, bool(to_wipe.any())
        delay = min(0xFFFF, max(SHORTEST_DELAY, (rounding_error + duration + 5) // 10))
        rounding_error += duration - 10 * delay
        if 10 * delay != duration:
            warn("a GIF holds only durations from 20 ms to 655 s in steps of 10 ms, so some were rounded")
        if metadata.palette:
            indexes = np.where(pixels[..., 3], metadata.indexes[index], clear or 0)[box.slices]
            file.write(_control(delay, wipes, clear) + _image(indexes, box))
        else:
            new = pixels[box.slices] * changed[box.slices][..., None]
            colors = _colors_of(new)
            file.write(_control(delay, wipes, 0) + _image(colors.searchsorted(packed(new)), box, channels(colors)))
        shown = pixels
        if wipes:
            shown[box.slices] = 0
    file.write(b";")


def repaint_gif(data: bytes, change: Change) -> bytes:
    edits = []
    for index, patch in enumerate(GifFile(data).patches):
        indexes, palette = patch.indexes(), patch.palette()
        stored = palette.take(indexes, 0)
        painted = change.applied(stored, index, patch.box)
        if np.array_equal(stored, painted):
            continue
        colors = as_colors(palette[: max(len(patch.table) // 3, (patch.clear or 0) + 1)])
        indexed = repainted_indexes(Metadata(mode="P", palette=colors), [indexes], [painted])
        if indexed.palette != colors and not patch.flags & HAS_TABLE:
            raise CannotRepaint("the palette that its frames share lacks the new colour")
        table = np.array(indexed.palette, np.uint8) if patch.flags & HAS_TABLE else None
        edits.append((patch.place, _image(indexed.indexes[0], patch.box, table, patch.flags & INTERLACED)))
    return spliced(data, edits)


def _fit_for_gif(pixels: Pixels, warn: Warn) -> Pixels:
    alpha = pixels[..., 3]
    if ((alpha > 0) & (alpha < 255)).any():
        warn("a GIF holds no translucency, so such pixels became opaque or clear")
    opaque = alpha >= 128
    pixels[..., 3] = 255
    pixels *= opaque[..., None]
    if np.count_nonzero(_colors_of(pixels)) > _GIF_COLORS:
        warn(f"a GIF holds {_GIF_COLORS} colours a frame, so some were merged")
        return np.array(reduce_colors([pixels], _GIF_COLORS)[0])
    return pixels


def _colors_of(pixels: Pixels) -> NDArray[np.uint32]:
    """Sorted, with 0 for clear always first. Only the first pixel of each run is sorted."""
    flat = packed(pixels).ravel()
    return np.unique(np.concatenate([np.zeros(1, flat.dtype), flat[:1], flat[1:][flat[1:] != flat[:-1]]]))


def _color_table(colors: Pixels) -> tuple[int, bytes]:
    bits = max(1, (len(colors) - 1).bit_length())
    return bits, colors[:, :3].tobytes().ljust(3 << bits, b"\0")


def _control(delay: int, wipes: bool, clear: int | None) -> bytes:
    return struct.pack("<3sBHBx", b"!\xf9\x04", (2 if wipes else 1) << 2 | (clear is not None), delay, clear or 0)


def _image(indexes: NDArray[Any], box: Box, own_colors: Pixels | None = None, flags: int = 0) -> bytes:
    from PIL import GifImagePlugin, Image

    table = b""
    if own_colors is not None:
        bits, table = _color_table(own_colors)
        flags |= HAS_TABLE | (bits - 1)
    if flags & INTERLACED:
        indexes = np.vstack([indexes[0::8], indexes[4::8], indexes[2::4], indexes[1::2]])
    place = struct.pack("<c4HB", b",", box.left, box.top, box.width, box.height, flags)
    compressed = b"".join(GifImagePlugin.getdata(Image.fromarray(indexes.astype(np.uint8))))[len(place) :]
    return place + table + compressed
