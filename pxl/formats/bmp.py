"""BMP files. Pillow only reads them here, because it writes an old header for which readers ignore alpha."""

import struct
from dataclasses import replace

import numpy as np

from pxl.color.pixels import Pixels, packed, unpacked
from pxl.diagnostics import PxlError
from pxl.formats.binary import spliced
from pxl.formats.picture import CannotRepaint, Change, Picture, pixel_ratio_of
from pxl.formats.pillow import read_with_pillow
from pxl.semantics.metadata import Metadata

_DENSITY = 2835  # Pixels to the metre, at 72 to the inch.
_FILE_HEADER_SIZE, _INFO_HEADER_SIZE = 14, 40
_UNCOMPRESSED, _BIT_FIELDS = 0, 3  # Values of the header's compression field. Neither compresses the pixels.
_BGRA = [2, 1, 0, 3]
# Alpha needs a version 4 header, which ends with a bit mask for each channel and the colour space.
_VERSION_4_FIELDS = struct.pack("<4I4s48x", 0xFF0000, 0xFF00, 0xFF, 0xFF000000, b"BGRs")


def read_bmp(data: bytes) -> Picture:
    picture = read_with_pillow(data, "BMP", frame_count=1)
    header_size = data[_FILE_HEADER_SIZE]
    has_densities = header_size >= _INFO_HEADER_SIZE  # The oldest kind of header is shorter.
    densities = struct.unpack_from("<38xII", data) if has_densities else (0, 0)  # In pixels per metre, across and down.
    return replace(picture, metadata=replace(picture.metadata, pixel_ratio=pixel_ratio_of(*densities)))


def repaint_bmp(data: bytes, change: Change) -> bytes:
    """Return the file with the changed pixels overwritten, and every other byte as it was."""
    _signature, _file_size, _reserved, pixels_start = struct.unpack_from("<2sIII", data)
    header_size, width, height, _planes, depth, compression = struct.unpack_from("<IiiHHI", data, _FILE_HEADER_SIZE)
    if header_size < _INFO_HEADER_SIZE or compression not in (_UNCOMPRESSED, _BIT_FIELDS):
        raise CannotRepaint("it is compressed, or of an old kind")
    row_bytes = (width * depth + 31) // 32 * 4  # Each row is padded to a multiple of 32 bits, or 4 bytes.
    place = slice(pixels_start, pixels_start + row_bytes * abs(height))
    bits = np.unpackbits(np.frombuffer(data[place], np.uint8)).reshape(abs(height), -1)
    # A positive height means that the bottom row is stored first. Writing to `rows` also changes `bits`.
    rows = bits[::-1] if height > 0 else bits
    old_bits = rows[:, : width * depth].reshape(-1, width, depth)
    new_bits = _repainted_bits(old_bits, change)
    rows[:, : width * depth] = new_bits.reshape(len(rows), -1)
    return spliced(data, [(place, np.packbits(bits).tobytes())])


def _repainted_bits(old_bits: Pixels, change: Change) -> Pixels:
    """Return the stored bits of each pixel, by row and column, after the change."""
    before, after = packed(change.before.frames[0]), packed(change.after[0])
    changed = before != after
    new_bits = old_bits.copy()
    depth = old_bits.shape[2]
    for color in np.unique(after[changed]):
        red, green, blue, alpha = unpacked(color)
        bgra_bits = np.unpackbits(np.array([blue, green, red, alpha], np.uint8))[:depth]  # 24 bits leave alpha out.
        # Copying a pixel that already has the colour works for every depth and palette, so it is preferred.
        examples = old_bits[before == color]
        new_bits[changed & (after == color)] = examples[0] if len(examples) else bgra_bits
    return new_bits


def encode_bmp(pixels: Pixels, metadata: Metadata) -> bytes:
    height, width = pixels.shape[:2]
    palette = [(grey, grey, grey, 255) for grey in range(256)] if metadata.mode == "L" else metadata.palette
    if palette:
        if pixels[..., 3].min() < 255:
            raise PxlError("an indexed BMP holds no transparency", "write a .png")
        samples = metadata.indexes[0] if metadata.mode == "P" else pixels[..., 0]  # A grey's value is its index.
    else:
        channel_count = len(metadata.mode)  # The mode is "RGB" or "RGBA".
        samples = pixels[..., _BGRA[:channel_count]].reshape(height, -1)
    # Rows are stored from the bottom up, each padded to a multiple of four bytes.
    padding = -samples.shape[1] % 4
    rows = np.pad(samples[::-1], ((0, 0), (0, padding))).tobytes()
    depth = 8 * samples.shape[1] // width
    compression, extra_fields = (_BIT_FIELDS, _VERSION_4_FIELDS) if depth == 32 else (_UNCOMPRESSED, b"")
    header_size = _INFO_HEADER_SIZE + len(extra_fields)
    plane_count = 1
    header = struct.pack("<IiiHHII", header_size, width, height, plane_count, depth, compression, len(rows))
    pixel_width, pixel_height = metadata.pixel_ratio
    # The wider the pixels, the fewer fit across a metre. Square pixels need no densities, so they get zeros.
    densities = (0, 0) if metadata.pixel_ratio == (1, 1) else (_DENSITY * pixel_height, _DENSITY * pixel_width)
    header += struct.pack("<II", *densities)
    header += struct.pack("<II", len(palette), 0) + extra_fields  # The 0 says that all the colours are important.
    header += b"".join(bytes((blue, green, red, 0)) for red, green, blue, _ in palette)
    start = _FILE_HEADER_SIZE + len(header)
    return struct.pack("<2sI4xI", b"BM", start + len(rows), start) + header + rows
