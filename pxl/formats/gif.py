"""Writing and repainting GIF.

Pillow's writer holds every frame in memory and merges equal neighbours, so it only compresses here.
"""

import struct
from dataclasses import replace
from fractions import Fraction
from itertools import chain, pairwise
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from pxl.color.pixels import Pixels, as_colors, channels, packed
from pxl.color.quantizer import reduce_colors
from pxl.formats.binary import spliced
from pxl.formats.gif_reader import APPLICATION, COMMENT, HAS_TABLE, INTERLACED, LOOPING, SHORTEST_DELAY, GifFile
from pxl.formats.indexed import repainted_indexes
from pxl.formats.picture import CannotRepaint, Change, Frames, Warn, box_around
from pxl.geometry.mask import Box
from pxl.semantics.metadata import Metadata

_GIF_COLORS = 255  # One index is kept for "transparent".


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
