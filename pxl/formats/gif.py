"""GIF. Pillow's writer holds every frame in memory and merges equal neighbours, so it only compresses here."""

import struct
from itertools import chain, pairwise
from typing import IO

import numpy as np
from numpy.typing import NDArray

from pxl import limits
from pxl.color.pixels import Pixels, packed
from pxl.color.quantizer import reduce_colors
from pxl.formats.binary import Cursor, damaged
from pxl.formats.picture import Frames, Picture, Warn, box_around
from pxl.formats.pillow import read_with_pillow
from pxl.geometry.mask import Box

_GIF_COLORS = 255  # One index is kept for "transparent".
_SHORTEST_GIF_DELAY = 2  # In hundredths of a second. Browsers slow a shorter one down.


def read_gif(data: bytes) -> Picture:
    return read_with_pillow(data, "GIF", _count_gif_frames(data), 10 * _SHORTEST_GIF_DELAY)


def _count_gif_frames(data: bytes) -> int:
    """Walk the blocks, for Pillow takes a file that is cut short for a shorter animation."""
    cursor, count = Cursor(data), 0

    def skip_palette(flags: int) -> None:
        cursor.take(6 << (flags & 7) if flags & 0x80 else 0)

    width, height, flags = cursor.read("6xHHB2x")
    skip_palette(flags)
    while (kind := bytes(cursor.take(1))) != b";":
        if kind == b",":
            left, top, across, down, flags = cursor.read("HHHHB")
            width, height, count = max(width, left + across), max(height, top + down), count + 1
            skip_palette(flags)
        elif kind == b"\0":  # Some writers pad between blocks.
            continue
        elif kind != b"!":
            raise damaged("it holds a block of no known kind")
        cursor.take(1)
        while length := cursor.take(1)[0]:
            cursor.take(length)
    limits.check_frames(count, width, height)
    if not count:
        raise damaged("it has no frames")
    return count


def write_gif(file: IO[bytes], frames: Frames, canvas: Box, loop: bool, warn: Warn) -> None:
    # A global table of two colours, never used: some readers need one to find a background.
    file.write(b"GIF89a" + struct.pack("<HHBBB", canvas.width, canvas.height, 0xF0, 0, 0) + bytes(6))
    if loop:
        file.write(b"!\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00")
    shown = np.zeros((canvas.height, canvas.width, 4), np.uint8)
    fitted = ((_fit_for_gif(pixels, warn), duration) for pixels, duration in frames)
    rounding_error = 0
    # After the last frame the canvas is wiped, so that it does not show through the first.
    for index, ((pixels, duration), (following, _)) in enumerate(pairwise(chain(fitted, [(shown.copy(), 0)]))):
        # A frame cannot paint a pixel clear. The one before it must cover that pixel, and be wiped.
        changed, to_wipe = packed(pixels) != packed(shown), pixels[..., 3] > following[..., 3]
        box, wipes = box_around(changed | to_wipe) if index else canvas, bool(to_wipe.any())
        delay = min(0xFFFF, max(_SHORTEST_GIF_DELAY, (rounding_error + duration + 5) // 10))
        rounding_error += duration - 10 * delay
        if 10 * delay != duration:
            warn("a GIF holds only durations from 20 ms to 655 s in steps of 10 ms, so some were rounded")
        file.write(_gif_frame(pixels[box.slices] * changed[box.slices][..., None], box, delay, wipes))
        shown = pixels
        if wipes:
            shown[box.slices] = 0
    file.write(b";")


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


def _gif_frame(pixels: Pixels, box: Box, delay: int, wipes: bool) -> bytes:
    from PIL import GifImagePlugin, Image

    colors = _colors_of(pixels)
    indexes = np.searchsorted(colors, packed(pixels)).astype(np.uint8)
    bits = max(1, (len(colors) - 1).bit_length())
    table = colors.view(np.uint8).reshape(-1, 4)[:, :3].tobytes().ljust(3 << bits, b"\0")
    control = struct.pack("<3sBHBx", b"!\xf9\x04", (2 if wipes else 1) << 2 | 1, delay, 0)
    place = struct.pack("<c4HB", b",", box.left, box.top, box.width, box.height, 0x80 | (bits - 1))
    compressed = b"".join(GifImagePlugin.getdata(Image.fromarray(indexes)))[len(place) :]
    return control + place + table + compressed
