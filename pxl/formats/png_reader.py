"""PNG and APNG, as the values that they store.

Pillow undoes the filters. The rest is done here, because Pillow drops the low byte that a 16-bit
colour key depends on, checks no pixel data, and blends an APNG's frames without their alpha.
"""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pxl import limits
from pxl.color.pixels import Pixels, as_colors, cleared
from pxl.formats.binary import Cursor, damaged, inflated
from pxl.formats.picture import Picture
from pxl.formats.pillow import exif_credit
from pxl.semantics.animation import DEFAULT_DURATION
from pxl.semantics.metadata import Metadata

_GREY, _RGB, _INDEXED, _GREY_ALPHA, _RGBA = 0, 2, 3, 4, 6
_CHANNELS = {_GREY: 1, _RGB: 3, _INDEXED: 1, _GREY_ALPHA: 2, _RGBA: 4}
_DEPTHS = {_GREY: (1, 2, 4, 8, 16), _RGB: (8, 16), _INDEXED: (1, 2, 4, 8), _GREY_ALPHA: (8, 16), _RGBA: (8, 16)}
_MODES = {1: "P", 2: "LA", 3: "RGB", 4: "RGBA"}
_PASSES = ((0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2))
_NEEDED = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND", b"acTL", b"fcTL", b"fdAT")
_MODE_NAMES = {_GREY: "L", _RGB: "RGB", _INDEXED: "P", _GREY_ALPHA: "LA", _RGBA: "RGBA"}
_TEXT = (b"tEXt", b"zTXt", b"iTXt")
_LONGEST_TEXT = 1 << 20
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
        self.table = np.full((len(self.palette) // 3, 4), 255, np.uint8)
        self.table[:, :3] = np.frombuffer(self.palette, np.uint8, 3 * len(self.table)).reshape(-1, 3)
        self.table[: len(self.transparency), 3] = list(self.transparency[: len(self.table)])
        self.indexes: list[Pixels] = []  # Of each patch that has been decoded.
        self.is_rounded = False

    @property
    def key(self) -> tuple[int, ...] | None:
        if self.kind not in (_GREY, _RGB) or len(self.transparency) != 2 * self.channels:
            return None
        return tuple((np.frombuffer(self.transparency, ">u2") & (1 << self.depth) - 1).tolist())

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
            if samples.max() >= len(self.table):
                raise damaged(f"a pixel uses colour {samples.max()}, which its palette lacks")
            self.indexes.append(samples[..., 0])
            return cleared(self.table.copy()).take(samples[..., 0], 0)
        self.is_rounded |= self.depth == 16 and bool((samples % 257).any())
        most = (1 << self.depth) - 1
        values = samples if self.depth == 8 else np.rint(np.arange(most + 1) * 255 / most).astype(np.uint8)[samples]
        pixels = np.full((patch.height, patch.width, 4), 255, np.uint8)
        pixels[..., :3] = values[..., : 1 if self.channels <= 2 else 3]
        if self.kind in (_GREY_ALPHA, _RGBA):
            pixels[..., 3] = values[..., -1]
        elif self.key:
            pixels[(samples == self.key).all(-1)] = 0
        return cleared(pixels)


def chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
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
        if name in _NEEDED or zlib.crc32(body, zlib.crc32(name)) == checksum:
            yield name, body


def read_png(data: bytes) -> Picture:
    single: dict[bytes, memoryview] = {}
    still: list[memoryview] = []
    patches: list[_Patch] = []
    extras: list[tuple[bytes, bytes]] = []
    for name, body in chunks(data):
        if name == b"fcTL":
            patches.append(_Patch(*Cursor(body, ">").read("4xIIIIHHBB")))
        elif name in (b"IDAT", b"fdAT"):
            if name == b"IDAT":
                still.append(body)
            if patches:
                patches[-1].parts.append(body if name == b"IDAT" else body[4:])
        elif name in _NEEDED:
            single.setdefault(name, body)
        else:
            extras.append((name, bytes(body)))
    decoder = _Decoder(single)
    count, plays = Cursor(single[b"acTL"], ">").read("II") if b"acTL" in single else (0, 0)
    limits.check_frames(count, decoder.width, decoder.height)
    if not count:
        pixels = decoder.pixels(_Patch(decoder.width, decoder.height, parts=still))
        return Picture([pixels], metadata=replace(_metadata(decoder, extras), indexes=decoder.indexes))
    if count != len(patches):
        raise damaged(f"it has {len(patches):,} of its {count:,} frames")
    durations = [max(1, round(1000 * p.delay / (p.ticks or 100))) if p.delay else DEFAULT_DURATION for p in patches]
    frames = list(_frames(decoder, patches))
    metadata = replace(_metadata(decoder, extras), repeat=max(1, plays))
    if still and not any(part is still[0] for part in patches[0].parts):
        metadata = replace(metadata, unread=[*metadata.unread, "the cover image"])
    return Picture(frames, durations if count > 1 else (), loop=not plays, metadata=metadata)


def _metadata(decoder: _Decoder, extras: list[tuple[bytes, bytes]]) -> Metadata:
    text: dict[str, str] = {}
    ratio, room = Fraction(1), _LONGEST_TEXT
    unread = ["the low 8 of its 16 bits"] if decoder.is_rounded else []
    for name, body in extras:
        if name in _TEXT:
            try:
                key, value = _text(name, body, room)
            except (ValueError, IndexError, zlib.error):
                unread.append("text that is damaged or longer than 1 MiB")
                continue
            text[key], room = f"{text[key]}\n{value}" if key in text else value, max(1, room - len(value))
        elif name == b"pHYs" and len(body) == 9:
            across, down = Cursor(body, ">").read("II")  # Pixels to the metre.
            ratio = Fraction(down, across).limit_denominator(16) if across and down else ratio
    return Metadata(
        mode=_MODE_NAMES[decoder.kind],
        depth=decoder.depth,
        palette=as_colors(decoder.table) if decoder.kind == _INDEXED else (),
        key=decoder.key,
        text=exif_credit(dict(extras).get(b"eXIf", b"")) | text,
        pixel_ratio=(ratio or Fraction(1)).as_integer_ratio(),
        chunks=[(name, body) for name, body in extras if name not in _TEXT],
        unread=list(dict.fromkeys(unread)),
    )


def _text(name: bytes, body: bytes, most: int) -> tuple[str, str]:
    key, value = body.split(b"\0", 1)
    is_packed = name == b"zTXt" or (name == b"iTXt" and value[0])
    if name != b"tEXt":
        value = value[1:] if name == b"zTXt" else value[2:].split(b"\0", 2)[2]  # After the language and its keyword.
    if is_packed:
        unpacker = zlib.decompressobj()
        value = unpacker.decompress(value, most)
        if not unpacker.eof:
            raise ValueError(key)
    return key.decode("latin-1"), value.decode("utf-8" if name == b"iTXt" else "latin-1")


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
