"""BMP. Pillow writes an old header, whose alpha readers ignore, so it only reads here."""

import struct
from dataclasses import replace
from fractions import Fraction

import numpy as np

from pxl.color.pixels import Pixels, packed, unpacked
from pxl.diagnostics import PxlError
from pxl.formats.binary import spliced
from pxl.formats.picture import CannotRepaint, Change, Picture
from pxl.formats.pillow import read_with_pillow
from pxl.semantics.metadata import Metadata

_DENSITY = 2835  # Pixels to the metre, at 72 to the inch.


def read_bmp(data: bytes) -> Picture:
    picture = read_with_pillow(data, "BMP", 1)
    across, down = struct.unpack_from("<II", data, 38) if data[14] >= 40 else (0, 0)
    ratio = Fraction(down, across).limit_denominator(16) if across else 0
    return replace(picture, metadata=replace(picture.metadata, pixel_ratio=(ratio or 1).as_integer_ratio()))


def repaint_bmp(data: bytes, change: Change) -> bytes:
    start, header_size, width, height, depth, compression = struct.unpack_from("<10xIIii2xHI", data)
    if header_size < 40 or compression not in (0, 3):
        raise CannotRepaint("it is compressed, or of an old kind")
    stride = (width * depth + 31) // 32 * 4
    place = slice(start, start + stride * abs(height))
    bits = np.unpackbits(np.frombuffer(data[place], np.uint8)).reshape(abs(height), -1)
    rows = bits[::-1] if height > 0 else bits
    values = rows[:, : width * depth].reshape(-1, width, depth).copy()
    before, after = packed(change.before.frames[0]), packed(change.after[0])
    old_values = values.copy()
    for color in np.unique(after[before != after]):
        red, green, blue, alpha = unpacked(color)
        # Another pixel of that colour shows how it is stored, whatever the depth and the palette.
        alike = old_values[before == color]
        written_out = np.unpackbits(np.array([blue, green, red, alpha], np.uint8))[:depth]
        values[(before != after) & (after == color)] = alike[0] if len(alike) else written_out
    rows[:, : width * depth] = values.reshape(len(rows), -1)
    return spliced(data, [(place, np.packbits(bits).tobytes())])


def encode_bmp(pixels: Pixels, metadata: Metadata) -> bytes:
    height, width = pixels.shape[:2]
    palette = [(grey, grey, grey, 255) for grey in range(256)] if metadata.mode == "L" else metadata.palette
    if palette:
        if pixels[..., 3].min() < 255:
            raise PxlError("an indexed BMP holds no transparency", "write a .png")
        samples = metadata.indexes[0] if metadata.mode == "P" else pixels[..., 0]
    else:
        samples = pixels[..., [2, 1, 0, 3][: len(metadata.mode)]].reshape(height, -1)
    rows = np.pad(samples[::-1], ((0, 0), (0, -samples.shape[1] % 4))).tobytes()
    bits = 8 * samples.shape[1] // width
    # Alpha needs a version 4 header, which says where each channel lies.
    masks = struct.pack("<4I4s48x", 0xFF0000, 0xFF00, 0xFF, 0xFF000000, b"BGRs") if bits == 32 else b""
    wide, high = (0, 0) if metadata.pixel_ratio == (1, 1) else metadata.pixel_ratio
    header = struct.pack("<IiiHHII", 40 + len(masks), width, height, 1, bits, 3 if masks else 0, len(rows))
    header += struct.pack("<III4x", _DENSITY * high, _DENSITY * wide, len(palette)) + masks
    header += b"".join(bytes((blue, green, red, 0)) for red, green, blue, _ in palette)
    start = 14 + len(header)
    return struct.pack("<2sI4xI", b"BM", start + len(rows), start) + header + rows
