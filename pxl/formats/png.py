"""PNG and APNG, as the values that they store.

Pillow undoes the filters. The rest is done here, because Pillow drops the low byte that a 16-bit
colour key depends on, checks no pixel data, and blends an APNG's frames without their alpha.
Its writer holds every frame in memory, and merges equal neighbours.
"""

import io
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from pxl import limits
from pxl.color.pixels import Pixels, cleared
from pxl.formats.binary import Cursor, damaged, inflated, overwrite
from pxl.formats.picture import Frames, Picture, Warn, changed_boxes
from pxl.geometry.mask import Box
from pxl.semantics.animation import DEFAULT_DURATION

_GREY, _RGB, _INDEXED, _GREY_ALPHA, _RGBA = 0, 2, 3, 4, 6
_CHANNELS = {_GREY: 1, _RGB: 3, _INDEXED: 1, _GREY_ALPHA: 2, _RGBA: 4}
_DEPTHS = {_GREY: (1, 2, 4, 8, 16), _RGB: (8, 16), _INDEXED: (1, 2, 4, 8), _GREY_ALPHA: (8, 16), _RGBA: (8, 16)}
_MODES = {1: "P", 2: "LA", 3: "RGB", 4: "RGBA"}
_PASSES = ((0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2))
_NEEDED = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND", b"acTL", b"fcTL", b"fdAT")
_CLEAR_AFTER, _RESTORE_AFTER = 1, 2


@dataclass
class _Patch:
    """A frame as stored: a rectangle to put on the canvas."""

    width: int
    height: int
    left: int = 0
    top: int = 0
    delay: int = 0
    ticks: int = 0  # In a second.
    disposal: int = 0
    blends: int = 0
    parts: list[memoryview] = field(default_factory=list)


class _Decoder:
    def __init__(self, chunks: dict[bytes, memoryview]) -> None:
        header = Cursor(chunks.get(b"IHDR", b""), ">").read("IIBBxxB")
        self.width, self.height, self.depth, self.kind, self.interlaced = header
        if self.depth not in _DEPTHS.get(self.kind, ()) or self.interlaced > 1 or not self.width * self.height:
            raise damaged("its header is not that of a PNG")
        self.channels = _CHANNELS[self.kind]
        self.palette = chunks.get(b"PLTE", b"")
        self.transparency = chunks.get(b"tRNS", b"")

    def _stored_size(self, width: int, height: int) -> int:
        passes = _PASSES if self.interlaced else ((0, 0, 1, 1),)
        sizes = ((len(range(x, width, dx)), len(range(y, height, dy))) for x, y, dx, dy in passes)
        return sum(rows * (1 + (columns * self.channels * self.depth + 7) // 8) for columns, rows in sizes if columns)

    def _samples(self, patch: _Patch) -> NDArray[Any]:
        from PIL import Image

        size, data = (patch.width, patch.height), b"".join(patch.parts)
        inflated(data, self._stored_size(*size))

        def unfiltered(mode: str, layout: str) -> Pixels:
            image = Image.frombytes(mode, size, data, "zip", layout, self.interlaced)
            return np.asarray(image).reshape(patch.height, patch.width, -1)

        mode = _MODES[self.channels]
        if self.depth <= 8:
            return unfiltered(mode, mode if self.depth == 8 else f"P;{self.depth}")
        if self.channels <= 2:  # Read each byte as a channel.
            return unfiltered(_MODES[2 * self.channels], _MODES[2 * self.channels]).view(">u2")
        return unfiltered(mode, f"{mode};16B").astype(np.uint16) << 8 | unfiltered(mode, f"{mode};16L")

    def pixels(self, patch: _Patch) -> Pixels:
        samples = self._samples(patch)
        if self.kind == _INDEXED:
            table = np.full((len(self.palette) // 3, 4), 255, np.uint8)
            if samples.max() >= len(table):
                raise damaged(f"a pixel uses colour {samples.max()}, which its palette lacks")
            table[:, :3] = np.frombuffer(self.palette, np.uint8, 3 * len(table)).reshape(-1, 3)
            table[: len(self.transparency), 3] = list(self.transparency[: len(table)])
            return cleared(table).take(samples[..., 0], 0)
        most = (1 << self.depth) - 1
        values = samples if self.depth == 8 else np.rint(np.arange(most + 1) * 255 / most).astype(np.uint8)[samples]
        pixels = np.full((patch.height, patch.width, 4), 255, np.uint8)
        pixels[..., :3] = values[..., : 1 if self.channels <= 2 else 3]
        if self.kind in (_GREY_ALPHA, _RGBA):
            pixels[..., 3] = values[..., -1]
        elif len(self.transparency) == 2 * self.channels:
            pixels[(samples == np.frombuffer(self.transparency, ">u2") & most).all(-1)] = 0
        return cleared(pixels)


def _chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    cursor, name = Cursor(data, ">"), b""
    cursor.take(8)
    while name != b"IEND":
        length, name = cursor.read("I4s")
        body, (checksum,) = cursor.take(length), cursor.read("I")
        # A chunk that has no bearing on the pixels may be faulty. One whose name was hit may have had.
        if zlib.crc32(body, zlib.crc32(name)) != checksum and (
            name in _NEEDED or any(zlib.crc32(body, zlib.crc32(other)) == checksum for other in _NEEDED)
        ):
            raise damaged("a checksum is wrong")
        if name in _NEEDED:
            yield name, body


def read_png(data: bytes) -> Picture:
    single: dict[bytes, memoryview] = {}
    still: list[memoryview] = []
    patches: list[_Patch] = []
    for name, body in _chunks(data):
        if name == b"fcTL":
            patches.append(_Patch(*Cursor(body, ">").read("4xIIIIHHBB")))
        elif name in (b"IDAT", b"fdAT"):
            if name == b"IDAT":
                still.append(body)
            if patches:
                patches[-1].parts.append(body if name == b"IDAT" else body[4:])
        else:
            single.setdefault(name, body)
    decoder = _Decoder(single)
    count, plays = Cursor(single[b"acTL"], ">").read("II") if b"acTL" in single else (0, 0)
    limits.check_frames(count, decoder.width, decoder.height)
    if not count:
        return Picture([decoder.pixels(_Patch(decoder.width, decoder.height, parts=still))])
    if count != len(patches):
        raise damaged(f"it has {len(patches):,} of its {count:,} frames")
    durations = [max(1, round(1000 * p.delay / (p.ticks or 100))) if p.delay else DEFAULT_DURATION for p in patches]
    return Picture(list(_frames(decoder, patches)), durations if count > 1 else (), loop=not plays)


def _frames(decoder: _Decoder, patches: list[_Patch]) -> Iterator[Pixels]:
    from PIL import Image

    canvas = np.zeros((decoder.height, decoder.width, 4), np.uint8)
    for patch in patches:
        window = canvas[patch.top : patch.top + patch.height, patch.left : patch.left + patch.width]
        if not window.size or window.shape[:2] != (patch.height, patch.width):
            raise damaged("a frame lies outside the canvas")
        before, pixels = window.copy(), decoder.pixels(patch)
        window[:] = Image.alpha_composite(Image.fromarray(before), Image.fromarray(pixels)) if patch.blends else pixels
        yield canvas.copy()
        if patch.disposal in (_CLEAR_AFTER, _RESTORE_AFTER):
            window[:] = before if patch.disposal == _RESTORE_AFTER else 0


def enlarged(pixels: Pixels, factor: int) -> Pixels:
    height, width = pixels.shape[:2]
    limits.check_size("the image", width * factor, height * factor, limits.IMAGE_SIDE, "use a smaller --scale")
    return pixels if factor == 1 else pixels.repeat(factor, 0).repeat(factor, 1)


def encode_png(pixels: Pixels) -> bytes:
    from PIL import Image

    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "PNG")
    return buffer.getvalue()


def _png_chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def write_apng(file: IO[bytes], frames: Frames, canvas: Box, loop: bool, warn: Warn) -> None:
    file.write(b"\x89PNG\r\n\x1a\n" + _png_chunk(b"IHDR", struct.pack(">IIBB3x", canvas.width, canvas.height, 8, 6)))
    count_at, count, sequence = file.tell(), 0, 0
    file.write(_png_chunk(b"acTL", bytes(8)))
    for pixels, box, duration in changed_boxes(frames, canvas):
        seconds = Fraction(duration, 1000)
        if seconds.numerator > 0xFFFF:
            warn("an APNG holds long durations only in whole seconds, up to 18 hours, so some were rounded")
            seconds = Fraction(min(0xFFFF, round(seconds)))
        place = (box.width, box.height, box.left, box.top)
        # The last two bytes: the frame stays, and replaces what lies under it.
        file.write(_png_chunk(b"fcTL", struct.pack(">5I2H2x", sequence, *place, *seconds.as_integer_ratio())))
        rows = b"".join(body for name, body in _chunks(encode_png(pixels[box.slices])) if name == b"IDAT")
        file.write(_png_chunk(b"fdAT", struct.pack(">I", sequence + 1) + rows) if count else _png_chunk(b"IDAT", rows))
        sequence += 2 if count else 1
        count += 1
    file.write(_png_chunk(b"IEND", b""))
    overwrite(file, count_at, _png_chunk(b"acTL", struct.pack(">II", count, not loop)))
