"""PNG and APNG, as the values that they store.

Pillow unpacks the rows. It is not given the whole file, because it drops the low byte of 16-bit colours, misses
the key of a 4-bit grey, takes missing rows for black, and blends an APNG's frames without their alpha.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pxl import limits
from pxl.color.pixels import Pixels, as_colors, cleared, packed, unpacked
from pxl.color.rgba import RGBA, TRANSPARENT
from pxl.formats.binary import Chunk, Cursor, damaged, inflated
from pxl.formats.picture import Picture
from pxl.formats.png_chunks import PIXEL_CHUNKS, chunks, encode_chunk, read_metadata, read_origin
from pxl.geometry.mask import Box, grow
from pxl.semantics.animation import DEFAULT_DURATION

MODES = {0: "L", 2: "RGB", 3: "P", 4: "LA", 6: "RGBA"}  # By the header's colour type. A letter is a channel.
_DEPTHS = {"L": (1, 2, 4, 8, 16), "RGB": (8, 16), "P": (1, 2, 4, 8), "LA": (8, 16), "RGBA": (8, 16)}
_BYTE_MODES = {1: "P", 2: "LA", 3: "RGB", 4: "RGBA"}
_INTERLACED = ((0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2))
_CLEAR_AFTER, _RESTORE_AFTER = 1, 2


@dataclass
class Patch:
    """A frame as stored: a rectangle to put on the canvas."""

    box: Box
    duration: int = DEFAULT_DURATION
    disposal: int = 0
    blends: bool = False
    parts: list[Chunk] = field(default_factory=list)


def _patch(control: Chunk) -> Patch:
    width, height, left, top, delay, ticks, disposal, blends = Cursor(control.body, ">").read("4xIIIIHHBB")
    duration = max(1, round(1000 * delay / (ticks or 100))) if delay else DEFAULT_DURATION
    return Patch(Box(0, 0, width, height).moved(left, top), duration, disposal, bool(blends))


class PngFile:
    def __init__(self, data: bytes) -> None:
        self.chunks = list(chunks(data))
        bodies = {chunk.name: chunk.body for chunk in reversed(self.chunks)}
        width, height, self.depth, kind, self.interlaced = Cursor(bodies.get(b"IHDR", b""), ">").read("IIBBxxB")
        self.mode, self.canvas = MODES.get(kind, ""), Box(0, 0, width, height)
        if self.depth not in _DEPTHS.get(self.mode, ()) or self.interlaced > 1 or self.canvas.is_empty:
            raise damaged("its header is not that of a PNG")
        count, self.plays = Cursor(bodies[b"acTL"], ">").read("II") if b"acTL" in bodies else (0, 0)
        limits.check_frames(count, width, height)
        self.patches = self._frames(count) if count else [Patch(self.canvas, parts=self.named(b"IDAT"))]
        self.has_cover = bool(self.named(b"IDAT")) and self.patches[0].parts != self.named(b"IDAT")
        colors, transparency = bodies.get(b"PLTE", b""), bodies.get(b"tRNS", b"")
        self.palette = np.full((len(colors) // 3, 4), 255, np.uint8)
        self.palette[:, :3] = np.frombuffer(colors, np.uint8, 3 * len(self.palette)).reshape(-1, 3)
        self.palette[: len(transparency), 3] = list(transparency[: len(self.palette)])
        self.key = None
        if self.mode in ("L", "RGB") and len(transparency) == 2 * len(self.mode):
            self.key = tuple((np.frombuffer(transparency, ">u2") & (1 << self.depth) - 1).tolist())

    def named(self, name: bytes) -> list[Chunk]:
        return [chunk for chunk in self.chunks if chunk.name == name]

    def _frames(self, count: int) -> list[Patch]:
        patches: list[Patch] = []
        for chunk in self.chunks:
            if chunk.name == b"fcTL":
                patches.append(_patch(chunk))
            elif chunk.name in (b"IDAT", b"fdAT") and patches:
                patches[-1].parts.append(chunk)
        if count != len(patches):
            raise damaged(f"it has {len(patches):,} of its {count:,} frames")
        if any(patch.box.is_empty or not self.canvas.holds(patch.box) for patch in patches):
            raise damaged("a frame lies outside the canvas")
        return patches

    def passes(self, values: NDArray[Any]) -> list[NDArray[Any]]:
        """The smaller pictures that an interlaced one is stored as, or else the whole."""
        views = [values[y::dy, x::dx] for x, y, dx, dy in _INTERLACED] if self.interlaced else [values]
        return [view for view in views if view.size]

    def samples(self, patch: Patch) -> NDArray[Any]:
        """The stored numbers, by row, column and channel."""
        from PIL import Image

        width, height, channels = patch.box.width, patch.box.height, len(self.mode)
        data = b"".join(part.body[4:] if part.name == b"fdAT" else part.body for part in patch.parts)
        shapes = [view.shape for view in self.passes(np.empty((height, width), bool))]
        inflated(data, sum(rows * (1 + (columns * channels * self.depth + 7) // 8) for rows, columns in shapes))

        def unfiltered(mode: str, layout: str) -> Pixels:
            image = Image.frombytes(mode, (width, height), data, "zip", layout, self.interlaced)
            return np.asarray(image).reshape(height, width, -1)

        mode = _BYTE_MODES[channels]
        if self.depth <= 8:
            return unfiltered(mode, mode if self.depth == 8 else f"P;{self.depth}")
        if channels <= 2:  # Read each byte as a channel.
            return unfiltered(_BYTE_MODES[2 * channels], _BYTE_MODES[2 * channels]).view(">u2")
        return unfiltered(mode, f"{mode};16B").astype(np.uint16) << 8 | unfiltered(mode, f"{mode};16L")

    def colors(self, samples: NDArray[Any]) -> Pixels:
        """As RGBA, still with the colour under alpha 0."""
        if self.mode == "P":
            if samples.max() >= len(self.palette):
                raise damaged(f"a pixel uses colour {samples.max()}, which its palette lacks")
            return self.palette.take(samples[..., 0], 0)
        most = (1 << self.depth) - 1
        values = samples if self.depth == 8 else np.rint(np.arange(most + 1) * 255 / most).astype(np.uint8)[samples]
        pixels = np.full((*samples.shape[:2], 4), 255, np.uint8)
        pixels[..., :3] = values[..., : 3 if self.mode.startswith("RGB") else 1]
        if self.mode.endswith("A"):
            pixels[..., 3] = values[..., -1]
        elif self.key:
            pixels[(samples == self.key).all(-1)] = 0
        return pixels


def read_png(data: bytes) -> Picture:
    file = PngFile(data)
    samples = [file.samples(patch) for patch in file.patches]
    stored = [file.colors(values) for values in samples]
    extras = [(chunk.name, bytes(chunk.body)) for chunk in file.chunks if chunk.name not in PIXEL_CHUNKS]
    said = read_metadata(extras)
    after_end = data[file.chunks[-1].place.stop :]  # Some programs write the last chunk twice.
    unread = {
        "the low 8 of its 16 bits": file.depth == 16 and any((values % 257).any() for values in samples),
        "the cover image": file.has_cover,
        "the suggested palette": file.mode != "P" and len(file.palette) > 0,
        "the data after its end": bool(after_end.replace(encode_chunk(b"IEND", b""), b"").strip(b"\0 \r\n")),
    }
    metadata = replace(
        said,
        mode=file.mode,
        depth=file.depth,
        palette=as_colors(file.palette) if file.mode == "P" else (),
        key=file.key,
        unread=[*said.unread, *(what for what, is_there in unread.items() if is_there)],
    )
    origin = read_origin(extras)
    origins = [origin] * len(stored) if origin else []
    if len(stored) == 1 and file.patches[0].box == file.canvas:
        indexes = [samples[0][..., 0]] if file.mode == "P" else []
        metadata = replace(metadata, indexes=indexes, backing=_backing(stored[0]))
        return Picture([cleared(stored[0])], origins=origins, metadata=metadata)
    durations = [patch.duration for patch in file.patches] if len(stored) > 1 else []
    metadata = replace(metadata, repeat=max(1, file.plays))
    return Picture(list(_shown(file, stored)), durations, not file.plays, origins=origins, metadata=metadata)


def _backing(pixels: Pixels) -> RGBA | None:
    """The colour under alpha 0. None if the art's own colours are bled into the pixels beside it."""
    is_clear = pixels[..., 3] == 0
    if not packed(pixels)[is_clear].any():
        return TRANSPARENT
    colors, counts = np.unique(packed(pixels)[is_clear], return_counts=True)
    usual = colors[counts.argmax()]
    beside = packed(pixels)[is_clear & grow(~is_clear)]
    return None if 2 * np.count_nonzero(beside != usual) > beside.size else unpacked(usual)


def _shown(file: PngFile, stored: list[Pixels]) -> Iterator[Pixels]:
    from PIL import Image

    canvas = np.zeros((file.canvas.height, file.canvas.width, 4), np.uint8)
    for patch, pixels in zip(file.patches, map(cleared, stored)):
        window = canvas[patch.box.slices]
        before = window.copy()
        if patch.blends:
            pixels = np.asarray(Image.alpha_composite(Image.fromarray(before), Image.fromarray(pixels)))
        window[:] = pixels
        yield canvas.copy()
        if patch.disposal in (_CLEAR_AFTER, _RESTORE_AFTER):
            window[:] = before if patch.disposal == _RESTORE_AFTER else 0
