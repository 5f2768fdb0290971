"""Lossless WebP. Pillow's writer of animations holds every frame in memory, so it only compresses here."""

import io
import struct
from typing import IO

import numpy as np

from pxl import limits
from pxl.color.pixels import Pixels
from pxl.formats.binary import overwrite
from pxl.formats.picture import Frames, Picture, Warn, changed_boxes
from pxl.formats.pillow import read_with_pillow
from pxl.geometry.mask import Box


def read_webp(data: bytes) -> Picture:
    if data[12:16] == b"VP8X":  # Merely opening it allocates the canvas.
        limits.check_frames(1, *(int.from_bytes(data[at : at + 3], "little") + 1 for at in (24, 27)))
    return read_with_pillow(data, "WEBP")


def encode_webp(pixels: Pixels) -> bytes:
    from PIL import Image

    buffer = io.BytesIO()
    Image.fromarray(np.ascontiguousarray(pixels)).save(buffer, "WEBP", lossless=True, exact=True)
    return buffer.getvalue()


def _riff_chunk(kind: bytes, data: bytes) -> bytes:
    return kind + struct.pack("<I", len(data)) + data + bytes(len(data) % 2)


def _three_bytes(*numbers: int) -> bytes:
    return b"".join(number.to_bytes(3, "little") for number in numbers)


def write_webp(file: IO[bytes], frames: Frames, canvas: Box, loop: bool, warn: Warn) -> None:
    start, is_animated_with_alpha, replaces, longest = file.tell(), b"\x12\0\0\0", b"\x02", 0xFFFFFF
    file.write(b"RIFF\0\0\0\0WEBP")
    file.write(_riff_chunk(b"VP8X", is_animated_with_alpha + _three_bytes(canvas.width - 1, canvas.height - 1)))
    file.write(_riff_chunk(b"ANIM", struct.pack("<4xH", not loop)))
    for pixels, changed, duration in changed_boxes(frames, canvas):
        box = changed._replace(left=changed.left & ~1, top=changed.top & ~1)  # Offsets are stored halved.
        if duration > longest:
            warn("a WebP holds durations of up to 4.6 hours, so some were shortened")
        head = _three_bytes(box.left // 2, box.top // 2, box.width - 1, box.height - 1, min(duration, longest))
        still = encode_webp(pixels[box.slices])
        file.write(_riff_chunk(b"ANMF", head + replaces + still[still.index(b"VP8L", 12) :]))
        if file.tell() - start >= 1 << 32:
            raise limits.exceeded("a WebP file holds at most 4 GiB", "write fewer or smaller frames")
    overwrite(file, start + 4, struct.pack("<I", file.tell() - start - 8))
