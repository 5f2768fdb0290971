"""Reading PNG and APNG, down to the values that they store.

Pillow unpacks the rows. It is not given the whole file, because it drops the low byte of 16-bit colours, misses
the key of a 4-bit grey, takes missing rows for black, and blends an APNG's frames without their alpha.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pxl import limits
from pxl.color.pixels import Pixels, as_colors, clear_hidden_colors, packed, unpacked
from pxl.color.rgba import RGBA, TRANSPARENT
from pxl.formats.binary import Chunk, Cursor, damaged, inflated
from pxl.formats.picture import Picture
from pxl.formats.png_chunks import PIXEL_CHUNKS, chunks, encode_chunk, read_metadata, read_origin
from pxl.geometry.mask import Box, grow
from pxl.semantics.animation import DEFAULT_DURATION

MODES = {0: "L", 2: "RGB", 3: "P", 4: "LA", 6: "RGBA"}  # By colour type. A mode has a letter for each channel.
_DEPTHS = {"L": (1, 2, 4, 8, 16), "RGB": (8, 16), "P": (1, 2, 4, 8), "LA": (8, 16), "RGBA": (8, 16)}
# Pillow's mode for each number of bytes to a pixel.
_BYTE_MODES = {1: "P", 2: "LA", 3: "RGB", 4: "RGBA"}
# Each pass of an interlaced image takes every dx-th column from x, and every dy-th row from y: (x, y, dx, dy).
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


def _read_frame_control(control: Chunk) -> Patch:
    width, height, left, top, delay, ticks, disposal, blends = Cursor(control.body, ">").read("4xIIIIHHBB")
    ticks_per_second = ticks or 100  # The specification says that 0 means 100.
    duration = max(1, round(1000 * delay / ticks_per_second)) if delay else DEFAULT_DURATION
    return Patch(Box(0, 0, width, height).moved(left, top), duration, disposal, bool(blends))


def _palette(colors: bytes | memoryview, alphas: bytes | memoryview) -> Pixels:
    count = len(colors) // 3
    palette = np.full((count, 4), 255, np.uint8)
    palette[:, :3] = np.frombuffer(colors, np.uint8, 3 * count).reshape(-1, 3)
    palette[: len(alphas), 3] = list(alphas[:count])  # A file may have fewer alphas than colours, or more.
    return palette


class PngFile:
    def __init__(self, data: bytes) -> None:
        self.chunks = list(chunks(data))
        bodies = {chunk.name: chunk.body for chunk in reversed(self.chunks)}  # The first chunk of each name wins.
        header = Cursor(bodies.get(b"IHDR", b""), ">")
        width, height, self.depth, color_type, self.interlaced = header.read("IIBBxxB")
        self.mode = MODES.get(color_type, "")
        self.canvas = Box(0, 0, width, height)
        if self.depth not in _DEPTHS.get(self.mode, ()) or self.interlaced > 1 or self.canvas.is_empty:
            raise damaged("its header is not that of a PNG")
        frame_count, self.plays = Cursor(bodies[b"acTL"], ">").read("II") if b"acTL" in bodies else (0, 0)
        limits.check_frames(frame_count, width, height)
        still_chunks = self.named(b"IDAT")
        self.patches = self._frames(frame_count) if frame_count else [Patch(self.canvas, parts=still_chunks)]
        # A cover is a still image, for programs that cannot animate, which is not a frame of the animation.
        self.has_cover = bool(still_chunks) and self.patches[0].parts != still_chunks
        transparency = bodies.get(b"tRNS", b"")
        self.palette = _palette(bodies.get(b"PLTE", b""), transparency)
        self.key = None  # The key is the stored colour that stands for transparent, in a mode without alpha.
        channel_count = len(self.mode)
        if self.mode in ("L", "RGB") and len(transparency) == 2 * channel_count:  # Each channel has two bytes.
            key_samples = np.frombuffer(transparency, ">u2") & (2**self.depth - 1)  # Higher bits are ignored.
            self.key = tuple(key_samples.tolist())

    def named(self, name: bytes) -> list[Chunk]:
        return [chunk for chunk in self.chunks if chunk.name == name]

    def _frames(self, count: int) -> list[Patch]:
        patches: list[Patch] = []
        for chunk in self.chunks:
            if chunk.name == b"fcTL":
                patches.append(_read_frame_control(chunk))
            elif chunk.name in (b"IDAT", b"fdAT") and patches:
                patches[-1].parts.append(chunk)
        if count != len(patches):
            raise damaged(f"it has {len(patches):,} of its {count:,} frames")
        if any(patch.box.is_empty or not self.canvas.holds(patch.box) for patch in patches):
            raise damaged("a frame lies outside the canvas")
        return patches

    def passes(self, values: NDArray[Any]) -> list[NDArray[Any]]:
        """Split an array into the passes in which an interlaced file stores it. Other files have a single pass."""
        views = [values[y::dy, x::dx] for x, y, dx, dy in _INTERLACED] if self.interlaced else [values]
        return [view for view in views if view.size]

    def samples(self, patch: Patch) -> NDArray[Any]:
        """Return the numbers that the file stores for a frame, by row, column and channel."""
        from PIL import Image

        width, height = patch.box.width, patch.box.height
        # An fdAT chunk begins with a sequence number of four bytes.
        data = b"".join(part.body[4:] if part.name == b"fdAT" else part.body for part in patch.parts)
        inflated(data, self._uncompressed_size(width, height))  # This raises if rows are missing. Pillow would not.

        def decode(mode: str, raw_mode: str) -> Pixels:
            image = Image.frombytes(mode, (width, height), data, "zip", raw_mode, self.interlaced)
            return np.asarray(image).reshape(height, width, -1)

        channel_count = len(self.mode)  # A mode, such as "RGB", has one letter for each channel.
        pillow_mode = _BYTE_MODES[channel_count]
        if self.depth == 8:
            return decode(pillow_mode, raw_mode=pillow_mode)
        if self.depth < 8:
            return decode(pillow_mode, raw_mode=f"P;{self.depth}")  # "P;4" unpacks 4-bit values.
        # Pillow keeps only 8 bits of a sample. With one or two channels, each byte can be read as its own channel.
        if channel_count <= 2:
            byte_mode = _BYTE_MODES[2 * channel_count]
            return decode(byte_mode, raw_mode=byte_mode).view(">u2")
        # Otherwise decode twice. Read as big-endian, a sample gives its high byte, and as little-endian its low byte.
        high_bytes = decode(pillow_mode, f"{pillow_mode};16B").astype(np.uint16)
        low_bytes = decode(pillow_mode, f"{pillow_mode};16L")
        return (high_bytes << 8) | low_bytes

    def _uncompressed_size(self, width: int, height: int) -> int:
        size = 0
        for view in self.passes(np.empty((height, width), bool)):
            rows, columns = view.shape
            row_bits = columns * len(self.mode) * self.depth
            row_bytes = (row_bits + 7) // 8
            size += rows * (1 + row_bytes)  # Each row begins with a byte that names its filter.
        return size

    def colors(self, samples: NDArray[Any]) -> Pixels:
        """Convert stored samples to 8-bit RGBA. A stored alpha of 0 leaves the RGB, but the key becomes all zeros."""
        if self.mode == "P":
            if samples.max() >= len(self.palette):
                raise damaged(f"a pixel uses colour {samples.max()}, which its palette lacks")
            return self.palette.take(samples[..., 0], axis=0)
        values = samples
        if self.depth != 8:
            largest = 2**self.depth - 1
            to_8_bits = np.rint(np.arange(largest + 1) * 255 / largest).astype(np.uint8)
            values = to_8_bits[samples]
        pixels = np.full((*samples.shape[:2], 4), 255, np.uint8)
        pixels[..., :3] = values[..., :3] if self.mode.startswith("RGB") else values[..., :1]  # A grey fills all three.
        if self.mode.endswith("A"):
            pixels[..., 3] = values[..., -1]
        elif self.key:
            pixels[(samples == self.key).all(axis=-1)] = 0
        return pixels


def read_png(data: bytes) -> Picture:
    file = PngFile(data)
    samples = [file.samples(patch) for patch in file.patches]
    stored = [file.colors(values) for values in samples]
    extras = [(chunk.name, bytes(chunk.body)) for chunk in file.chunks if chunk.name not in PIXEL_CHUNKS]
    from_chunks = read_metadata(extras)
    metadata = replace(
        from_chunks,
        mode=file.mode,
        depth=file.depth,
        palette=as_colors(file.palette) if file.mode == "P" else (),
        key=file.key,
        unread=[*from_chunks.unread, *_unread(file, data, samples)],
    )
    origin = read_origin(extras)
    origins = [origin] * len(stored) if origin else []
    is_one_full_frame = len(stored) == 1 and file.patches[0].box == file.canvas
    if is_one_full_frame:
        indexes = [frame_samples[..., 0] for frame_samples in samples] if file.mode == "P" else []
        metadata = replace(metadata, indexes=indexes, backing=_backing(stored[0]))
        return Picture([clear_hidden_colors(stored[0])], origins=origins, metadata=metadata)
    durations = [patch.duration for patch in file.patches] if len(stored) > 1 else []
    metadata = replace(metadata, repeat=max(1, file.plays))
    frames = list(_composited_frames(file, stored))
    return Picture(frames, durations, loop=file.plays == 0, origins=origins, metadata=metadata)


def _unread(file: PngFile, data: bytes, samples: list[NDArray[Any]]) -> Iterator[str]:
    """Yield a phrase for each thing, other than a chunk, that the file holds and its Picture does not."""
    # An 8-bit value that was widened to 16 bits has two equal bytes, which makes it a multiple of 0x0101.
    if file.depth == 16 and any((values % 0x0101).any() for values in samples):
        yield "the low 8 of its 16 bits"
    if file.has_cover:
        yield "the cover image"
    if file.mode != "P" and len(file.palette) > 0:
        yield "the suggested palette"
    after_end = data[file.chunks[-1].place.stop :]
    # Padding is not data, and neither is a second copy of the last chunk, which some programs write.
    if after_end.replace(encode_chunk(b"IEND", b""), b"").strip(b"\0 \r\n"):
        yield "the data after its end"


def _backing(pixels: Pixels) -> RGBA | None:
    """Return the commonest colour of the transparent pixels, or None if most of those beside the art differ."""
    transparent = pixels[..., 3] == 0
    hidden_colors = packed(pixels)[transparent]
    if not hidden_colors.any():
        return TRANSPARENT
    colors, counts = np.unique(hidden_colors, return_counts=True)
    commonest = colors[counts.argmax()]
    next_to_art = packed(pixels)[transparent & grow(~transparent)]
    # Other colours there are a sign that an editor has spread the art's colours into the transparent pixels.
    mostly_differ = np.count_nonzero(next_to_art != commonest) > next_to_art.size / 2
    return None if mostly_differ else unpacked(commonest)


def _composited_frames(file: PngFile, stored: list[Pixels]) -> Iterator[Pixels]:
    """Yield the canvas after each stored frame is drawn on it."""
    from PIL import Image

    canvas = np.zeros((file.canvas.height, file.canvas.width, 4), np.uint8)
    for patch, pixels in zip(file.patches, map(clear_hidden_colors, stored)):
        window = canvas[patch.box.slices]
        before = window.copy()
        if patch.blends:
            pixels = np.asarray(Image.alpha_composite(Image.fromarray(before), Image.fromarray(pixels)))
        window[:] = pixels
        yield canvas.copy()
        if patch.disposal == _CLEAR_AFTER:
            window[:] = 0
        elif patch.disposal == _RESTORE_AFTER:
            window[:] = before
