"""Building PNG, GIF and Aseprite files byte by byte."""

import struct
import zlib

import numpy as np
from PIL import GifImagePlugin, Image

from helpers import picture


def png_chunk(name, body=b""):
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))


def scanlines(rows):
    return zlib.compress(b"".join(b"\0" + bytes(row) for row in rows))


def png(width, height, depth, kind, *chunks):
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, kind, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + b"".join(png_chunk(*chunk) for chunk in chunks) + png_chunk(b"IEND")


def png_chunks(data):
    found, at = [], 8
    while at + 12 <= len(data):
        length, name = struct.unpack_from(">I4s", data, at)
        found.append((name, data[at + 8 : at + 8 + length]))
        at += length + 12
    return found


def all_but_pixels(data):
    return [(name, b"" if name in (b"IDAT", b"fdAT") else body) for name, body in png_chunks(data)]


def gif_frame(indexes, x=0, y=0, disposal=0, clear=None, colors=()):
    """`colors` are its own table, of 4 entries."""
    array = np.array(indexes, np.uint8)
    control = struct.pack("<3sBHBx", b"!\xf9\x04", disposal << 2 | (clear is not None), 10, clear or 0)
    place = struct.pack("<c4HB", b",", x, y, *array.shape[::-1], 0x81 if colors else 0)
    table = b"".join(bytes(color[:3]) for color in colors)
    return control + place + table + b"".join(GifImagePlugin.getdata(Image.fromarray(array)))[10:]


def gif(size, colors, *blocks):
    """Its table has 4 entries, of which the last is the background."""
    table = b"".join(bytes(color[:3]) for color in colors)
    return b"GIF89a" + struct.pack("<HHBBB", *size, 0xF1, 3, 0) + table + b"".join(blocks) + b";"


def _chunk(kind, body):
    return struct.pack("<IH", len(body) + 6, kind) + body


def _text(text):
    return struct.pack("<H", len(text.encode())) + text.encode()


def _array(pixels):
    return picture(pixels) if isinstance(pixels, str) else np.array(pixels, np.uint8)


def aseprite(size, *frames, depth=32, flags=1, transparent=0, durations=None):
    """Each frame is a list of chunks."""
    body = b""
    for chunks, duration in zip(frames, durations or [100] * len(frames)):
        data = b"".join(chunks)
        body += struct.pack("<IHHH2xI", len(data) + 16, 0xF1FA, min(len(chunks), 0xFFFF), duration, len(chunks)) + data
    header = struct.pack("<IHHHHHIH8xB", len(body) + 128, 0xA5E0, len(frames), *size, depth, flags, 100, transparent)
    return header.ljust(128, b"\0") + body


def layer(name="Layer 1", flags=1, group=False, level=0, blend=0, opacity=255, tileset=None):
    kind, tail = (int(group), b"") if tileset is None else (2, struct.pack("<I", tileset))
    return _chunk(0x2004, struct.pack("<HHH4xHB3x", flags, kind, level, blend, opacity) + _text(name) + tail)


def _cel(index, kind, body, x=0, y=0, opacity=255, z=0):
    return _chunk(0x2005, struct.pack("<HhhBHh5x", index, x, y, opacity, kind, z) + body)


def cel(index, pixels, raw=False, size=None, **place):
    array = _array(pixels)
    data = array.tobytes() if raw else zlib.compress(array.tobytes())
    return _cel(index, 0 if raw else 2, struct.pack("<HH", *(size or array.shape[1::-1])) + data, **place)


def linked(index, frame):
    return _cel(index, 1, struct.pack("<H", frame))


FLIP_X, FLIP_Y, FLIP_DIAGONAL = 1 << 31, 1 << 30, 1 << 29


def tilemap(index, tiles, **place):
    array = np.array(tiles, "<u4")
    header = struct.pack("<HHH4I10x", *array.shape[::-1], 32, FLIP_DIAGONAL - 1, FLIP_X, FLIP_Y, FLIP_DIAGONAL)
    return _cel(index, 3, header + zlib.compress(array.tobytes()), **place)


def tileset(*tiles, external=False):
    arrays = [_array(tile) for tile in tiles]
    data = zlib.compress(np.vstack(arrays).tobytes())
    header = struct.pack("<IIIHH16x", 0, 5 if external else 6, len(arrays), *arrays[0].shape[1::-1]) + _text("ground")
    return _chunk(0x2023, header + (bytes(8) if external else struct.pack("<I", len(data)) + data))


def palette(*colors):
    entries = b"".join(struct.pack("<H4B", 0, *color) for color in colors)
    return _chunk(0x2019, struct.pack("<III8x", len(colors), 0, max(0, len(colors) - 1)) + entries)


def tags(*entries):
    """Each is (name, start, end, direction, repeats)."""
    body = b"".join(struct.pack("<HHBH10x", *numbers) + _text(name) for name, *numbers in entries)
    return _chunk(0x2018, struct.pack("<H8x", len(entries)) + body)


def slice_of(name, *keys):
    """Each key is (frame, x, y, width, height), and may end in a pivot."""
    has_pivot = len(keys[0]) == 7
    body = b"".join(struct.pack("<IiiII" + "ii" * has_pivot, *key) for key in keys)
    return _chunk(0x2022, struct.pack("<II4x", len(keys), 2 * has_pivot) + _text(name) + body)


def user_data(text):
    return _chunk(0x2020, struct.pack("<I", 1) + _text(text))
