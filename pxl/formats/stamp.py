"""The stamp by which pxl knows a file as its own, unedited output.

A stamp holds a digest of the rest of its file. So it travels with a clone or a copy, and any edit breaks it, even in an
editor that keeps metadata. Data files such as JSON have no room for one, so the PNG that they come with lists them.
"""

import hashlib
import re
import struct
import zlib
from collections.abc import Sequence
from typing import NamedTuple

_TEXT = re.compile(rb"pxl stamp 1 (art|report)((?: [0-9a-f]{8})+)")
_TEXT_STARTS = (b"GIMP Palette", b"<!doctype html>")


class Stamp(NamedTuple):
    kind: str  # "art", or "report" for a file that only describes art.
    companions: Sequence[str] = ()  # The digests of the data files that were written with it.


def short_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:8]


def text_digest(data: bytes) -> str:
    """The same for either kind of line end, since git may change those in a checkout."""
    return short_digest(data.replace(b"\r\n", b"\n"))


def with_stamp(data: bytes, stamp: Stamp) -> bytes:
    """The data comes back unchanged if its format has no room for a stamp."""
    text = " ".join(["pxl stamp 1", stamp.kind, short_digest(data), *stamp.companions]).encode()
    parts = _parts(data, text)
    if parts is None:
        return data
    block, place = parts
    return _with_true_size(data[:place] + block + data[place:])


def split_stamp(data: bytes) -> tuple[bytes, Stamp | None]:
    """The file without its stamp, and the stamp. That is None if the file has none, or was edited since."""
    whole = data.replace(b"\r\n", b"\n") if data.startswith(_TEXT_STARTS) else data
    found = _TEXT.match(whole, max(0, whole.rfind(b"pxl stamp 1 ")))
    if not found:
        return data, None
    digest, *companions = found[2].decode().split()
    parts = _parts(whole, found[0])
    if parts is None:
        return data, None
    block, end = parts
    start = end - len(block)
    if start < 0 or whole[start:end] != block:
        return data, None
    plain = _with_true_size(whole[:start] + whole[end:])
    return plain, Stamp(found[1].decode(), companions) if short_digest(plain) == digest else None


def _parts(data: bytes, text: bytes) -> tuple[bytes, int] | None:
    """The text as a block that readers of this format skip, and the place of the file's closing bytes."""
    if data.startswith(b"\x89PNG"):
        # The name's last capital tells editors to drop the chunk when they change the pixels.
        body = b"pxLS" + text
        return struct.pack(">I", len(text)) + body + struct.pack(">I", zlib.crc32(body)), len(data) - 12
    if data.startswith(b"GIF8") and len(text) < 256:
        return b"!\xff\x0bPXLSTAMP1.0" + bytes([len(text)]) + text + b"\0", len(data) - 1
    if data.startswith(b"RIFF"):
        return b"pxLS" + struct.pack("<I", len(text)) + text + bytes(len(text) % 2), len(data)
    if data.startswith(b"BM"):
        return text, len(data)
    if data.startswith(b"GIMP Palette"):
        return b"# " + text + b"\n", len(data)
    if data.startswith(b"<!doctype html>"):
        return b"<!-- " + text + b" -->\n", len(data)
    return None


def _with_true_size(data: bytes) -> bytes:
    """WebP and BMP files state their own size."""
    if data.startswith(b"RIFF") and len(data) >= 8:
        return data[:4] + struct.pack("<I", len(data) - 8) + data[8:]
    if data.startswith(b"BM"):
        return data[:2] + struct.pack("<I", len(data)) + data[6:]
    return data
