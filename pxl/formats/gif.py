"""GIF. Pillow's writer holds every frame in memory and merges equal neighbours, so it only compresses here."""

import struct
from dataclasses import replace
from fractions import Fraction
from itertools import chain, pairwise
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from pxl import limits
from pxl.color.pixels import Pixels, packed
from pxl.color.quantizer import reduce_colors
from pxl.formats.binary import Cursor, damaged
from pxl.formats.picture import Frames, Picture, Warn, box_around
from pxl.formats.pillow import read_with_pillow
from pxl.geometry.mask import Box
from pxl.semantics.metadata import XMP, Metadata

_GIF_COLORS = 255  # One index is kept for "transparent".
_SHORTEST_GIF_DELAY = 2  # In hundredths of a second. Browsers slow a shorter one down.
_COMMENT, _APPLICATION = b"\xfe", b"\xff"
_LOOPING = (b"\x0bNETSCAPE2.0", b"\x0bANIMEXTS1.0")
_XMP = b"\x0bXMP DataXMP"


def read_gif(data: bytes) -> Picture:
    count, extensions = _blocks(data)
    picture = read_with_pillow(data, "GIF", count, 10 * _SHORTEST_GIF_DELAY)
    comments = [_joined(body).decode(errors="replace") for kind, body in extensions if kind == _COMMENT]
    chunks = [(kind, body) for kind, body in extensions if kind == _APPLICATION and not body.startswith(_LOOPING)]
    text = {"Comment": "\n".join(comments)} if comments else {}
    # XMP is stored as it is, and followed by 258 bytes that lead any reader of blocks to its end.
    if xmp := next((body for _, body in chunks if body.startswith(_XMP)), None):
        text[XMP] = xmp[len(_XMP) : -258].decode(errors="replace")
    # The file counts how often it plays again.
    repeat = 1 + picture.metadata.repeat if any(body.startswith(_LOOPING) for _, body in extensions) else 1
    ratio = Fraction(data[12] + 15, 64).limit_denominator(16).as_integer_ratio() if data[12] else (1, 1)
    metadata = replace(picture.metadata, text=text, pixel_ratio=ratio, chunks=chunks)
    return replace(picture, metadata=replace(metadata, repeat=1 if picture.loop else repeat))


def _blocks(data: bytes) -> tuple[int, list[tuple[bytes, bytes]]]:
    """The number of frames, and the extensions. Pillow takes a file that is cut short for a shorter animation."""
    cursor, count, extensions = Cursor(data), 0, []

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
        label, start = bytes(cursor.take(1)), cursor.at
        while length := cursor.take(1)[0]:
            cursor.take(length)
        if kind == b"!":
            extensions.append((label, data[start : cursor.at]))
    limits.check_frames(count, width, height)
    if not count:
        raise damaged("it has no frames")
    return count, extensions


def _joined(blocks: bytes) -> bytes:
    cursor, parts = Cursor(blocks), []
    while length := cursor.take(1)[0]:
        parts.append(cursor.take(length))
    return b"".join(parts)


def _header(canvas: Box, metadata: Metadata, plays: int, warn: Warn) -> bytes:
    # With no palette, a global table of two colours that is never used: some readers need one to find a background.
    bits, table = _color_table(np.array(metadata.palette or [(0, 0, 0, 0)], np.uint8))
    ratio = Fraction(*metadata.pixel_ratio)
    aspect = 0 if ratio == 1 else min(255, max(1, round(64 * ratio) - 15))
    if aspect and Fraction(aspect + 15, 64).limit_denominator(16) != ratio:
        warn("a GIF cannot hold this pixel ratio, so it was rounded")
    header = b"GIF89a" + struct.pack("<HHBBB", canvas.width, canvas.height, 0xF0 | (bits - 1), 0, aspect) + table
    if plays != 1:
        header += b"!" + _APPLICATION + _LOOPING[0] + struct.pack("<BBHx", 3, 1, min(0xFFFF, max(0, plays - 1)))
    if any(body.startswith(_XMP) for _, body in metadata.chunks):
        metadata = replace(metadata, text={key: value for key, value in metadata.text.items() if key != XMP})
    if comment := metadata.as_comment().encode(errors="replace"):
        parts = (comment[at : at + 255] for at in range(0, len(comment), 255))
        header += b"!" + _COMMENT + b"".join(bytes([len(part)]) + part for part in parts) + b"\0"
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
        delay = min(0xFFFF, max(_SHORTEST_GIF_DELAY, (rounding_error + duration + 5) // 10))
        rounding_error += duration - 10 * delay
        if 10 * delay != duration:
            warn("a GIF holds only durations from 20 ms to 655 s in steps of 10 ms, so some were rounded")
        if metadata.palette:
            indexes = np.where(pixels[..., 3], metadata.indexes[index], clear or 0)[box.slices]
            file.write(_control(delay, wipes, clear) + _image(indexes, box))
        else:
            new = pixels[box.slices] * changed[box.slices][..., None]
            colors = _colors_of(new)
            file.write(_control(delay, wipes, 0) + _image(colors.searchsorted(packed(new)), box, colors))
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


def _color_table(colors: Pixels) -> tuple[int, bytes]:
    bits = max(1, (len(colors) - 1).bit_length())
    return bits, colors[:, :3].tobytes().ljust(3 << bits, b"\0")


def _control(delay: int, wipes: bool, clear: int | None) -> bytes:
    return struct.pack("<3sBHBx", b"!\xf9\x04", (2 if wipes else 1) << 2 | (clear is not None), delay, clear or 0)


def _image(indexes: NDArray[Any], box: Box, own_colors: NDArray[np.uint32] | None = None) -> bytes:
    from PIL import GifImagePlugin, Image

    flags, table = 0, b""
    if own_colors is not None:
        bits, table = _color_table(own_colors.view(np.uint8).reshape(-1, 4))
        flags = 0x80 | (bits - 1)
    place = struct.pack("<c4HB", b",", box.left, box.top, box.width, box.height, flags)
    compressed = b"".join(GifImagePlugin.getdata(Image.fromarray(indexes.astype(np.uint8))))[len(place) :]
    return place + table + compressed
