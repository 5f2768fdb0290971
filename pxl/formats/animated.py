"""Writing animations, frame by frame.

Pillow's writers hold every frame in memory, and merge equal neighbours. So the containers are
written here, and Pillow only compresses the part of each frame that changed.
"""

import io
import struct
import zlib
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import chain, pairwise
from typing import IO

import numpy as np
from numpy.typing import NDArray

from pxl import limits
from pxl.color.pixels import packed
from pxl.diagnostics import PxlError, listed, quoted
from pxl.formats.png import encode_png
from pxl.geometry.mask import Bits, Box, Mask
from pxl.semantics.drawing import Pixels

Frames = Iterable[tuple[Pixels, int]]  # Each with its duration in milliseconds.
Warn = Callable[[str], None]

ANIMATION_SUFFIXES = (".gif", ".apng", ".png", ".webp")
_GIF_COLORS = 255  # One index is kept for "transparent".
_SHORTEST_GIF_DELAY = 2  # In hundredths of a second. Browsers slow a shorter one down.


def write_animation(file: IO[bytes], frames: Frames, suffix: str, *, loop: bool, warn: Warn | None = None) -> None:
    """Write frames of one size to a seekable file. `warn` hears once of each thing that the format cannot hold."""
    writers = {".gif": _write_gif, ".apng": _write_apng, ".png": _write_apng, ".webp": _write_webp}
    if suffix.lower() not in writers:
        raise PxlError(f"a {quoted(suffix)} file cannot hold an animation", f"use {listed(ANIMATION_SUFFIXES)}")
    rest = iter(frames)
    if (first := next(rest, None)) is None:
        raise PxlError("an animation needs one frame or more")
    height, width = first[0].shape[:2]
    limits.check_size("the image", width, height, limits.IMAGE_SIDE)
    canvas, said = Box(0, 0, width, height), set()

    def warn_once(message: str) -> None:
        if warn and message not in said:
            said.add(message)
            warn(message)

    writers[suffix.lower()](file, _copied(chain([first], rest), canvas), canvas, loop, warn_once)


def encode_animation(frames: Frames, suffix: str, *, loop: bool, warn: Warn | None = None) -> bytes:
    buffer = io.BytesIO()
    write_animation(buffer, frames, suffix, loop=loop, warn=warn)
    return buffer.getvalue()


def _copied(frames: Frames, canvas: Box) -> Iterator[tuple[Pixels, int]]:
    """Copies, as the caller may go on painting on the array that it gave."""
    for pixels, duration in frames:
        if pixels.shape != (canvas.height, canvas.width, 4):
            raise PxlError(f"every frame must be {canvas.width}x{canvas.height}, as the first is")
        yield np.array(pixels, np.uint8, order="C"), int(duration)


def _box_around(bits: Bits) -> Box:
    """One pixel at least, so that a frame in which nothing changes is still a frame."""
    return Mask.of(bits).box if bits.any() else Box(0, 0, 1, 1)


def _changes(frames: Frames, canvas: Box) -> Iterator[tuple[Pixels, Box, int]]:
    before = None
    for pixels, duration in frames:
        yield pixels, canvas if before is None else _box_around(packed(pixels) != packed(before)), duration
        before = pixels


def _rewrite(file: IO[bytes], at: int, data: bytes) -> None:
    end = file.tell()
    file.seek(at)
    file.write(data)
    file.seek(end)


def _write_gif(file: IO[bytes], frames: Frames, canvas: Box, loop: bool, warn: Warn) -> None:
    # A global table of two colours, never used: some readers need one to find a background.
    file.write(b"GIF89a" + struct.pack("<HHBBB", canvas.width, canvas.height, 0xF0, 0, 0) + bytes(6))
    if loop:
        file.write(b"!\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00")
    shown = np.zeros((canvas.height, canvas.width, 4), np.uint8)
    fitted = ((_fit_for_gif(pixels, warn), duration) for pixels, duration in frames)
    owed = 0
    # After the last frame the canvas is wiped, so that it does not show through the first.
    for index, ((pixels, duration), (following, _)) in enumerate(pairwise(chain(fitted, [(shown.copy(), 0)]))):
        # A frame cannot paint a pixel clear. The one before it must cover that pixel, and be wiped.
        changed, to_wipe = packed(pixels) != packed(shown), pixels[..., 3] > following[..., 3]
        box, wipes = _box_around(changed | to_wipe) if index else canvas, bool(to_wipe.any())
        delay = min(0xFFFF, max(_SHORTEST_GIF_DELAY, (owed + duration + 5) // 10))
        owed += duration - 10 * delay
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
        from pxl.color.quantizer import reduce_colors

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


def _png_chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def _png_rows(pixels: Pixels) -> bytes:
    data, at, parts = encode_png(np.ascontiguousarray(pixels)), 8, []
    while at < len(data):
        length, kind = struct.unpack_from(">I4s", data, at)
        if kind == b"IDAT":
            parts.append(data[at + 8 : at + 8 + length])
        at += length + 12
    return b"".join(parts)


def _write_apng(file: IO[bytes], frames: Frames, canvas: Box, loop: bool, warn: Warn) -> None:
    file.write(b"\x89PNG\r\n\x1a\n" + _png_chunk(b"IHDR", struct.pack(">IIBB3x", canvas.width, canvas.height, 8, 6)))
    count_at, count, sequence = file.tell(), 0, 0
    file.write(_png_chunk(b"acTL", bytes(8)))
    for pixels, box, duration in _changes(frames, canvas):
        seconds = Fraction(duration, 1000)
        if seconds.numerator > 0xFFFF:
            warn("an APNG holds long durations only in whole seconds, up to 18 hours, so some were rounded")
            seconds = Fraction(min(0xFFFF, round(seconds)))
        place = (box.width, box.height, box.left, box.top)
        # The last two bytes: the frame stays, and replaces what lies under it.
        file.write(_png_chunk(b"fcTL", struct.pack(">5I2H2x", sequence, *place, *seconds.as_integer_ratio())))
        rows = _png_rows(pixels[box.slices])
        file.write(_png_chunk(b"fdAT", struct.pack(">I", sequence + 1) + rows) if count else _png_chunk(b"IDAT", rows))
        sequence += 2 if count else 1
        count += 1
    file.write(_png_chunk(b"IEND", b""))
    _rewrite(file, count_at, _png_chunk(b"acTL", struct.pack(">II", count, not loop)))


def encode_webp(pixels: Pixels) -> bytes:
    from PIL import Image

    buffer = io.BytesIO()
    Image.fromarray(np.ascontiguousarray(pixels)).save(buffer, "WEBP", lossless=True, exact=True)
    return buffer.getvalue()


def _riff_chunk(kind: bytes, data: bytes) -> bytes:
    return kind + struct.pack("<I", len(data)) + data + bytes(len(data) % 2)


def _three_bytes(*numbers: int) -> bytes:
    return b"".join(number.to_bytes(3, "little") for number in numbers)


def _write_webp(file: IO[bytes], frames: Frames, canvas: Box, loop: bool, warn: Warn) -> None:
    start, is_animated_with_alpha, replaces, longest = file.tell(), b"\x12\0\0\0", b"\x02", 0xFFFFFF
    file.write(b"RIFF\0\0\0\0WEBP")
    file.write(_riff_chunk(b"VP8X", is_animated_with_alpha + _three_bytes(canvas.width - 1, canvas.height - 1)))
    file.write(_riff_chunk(b"ANIM", struct.pack("<4xH", not loop)))
    for pixels, changed, duration in _changes(frames, canvas):
        box = changed._replace(left=changed.left & ~1, top=changed.top & ~1)  # Offsets are stored halved.
        if duration > longest:
            warn("a WebP holds durations of up to 4.6 hours, so some were shortened")
        head = _three_bytes(box.left // 2, box.top // 2, box.width - 1, box.height - 1, min(duration, longest))
        still = encode_webp(pixels[box.slices])
        file.write(_riff_chunk(b"ANMF", head + replaces + still[still.index(b"VP8L", 12) :]))
        if file.tell() - start >= 1 << 32:
            raise limits.exceeded("a WebP file holds at most 4 GiB", "write fewer or smaller frames")
    _rewrite(file, start + 4, struct.pack("<I", file.tell() - start - 8))
