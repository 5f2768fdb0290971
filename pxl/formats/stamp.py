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

_STAMP_TEXT = re.compile(rb"pxl stamp 1 (?P<kind>art|report)(?P<digests>(?: [0-9a-f]{8})+)")
_PNG_END_SIZE = 12
_TEXT_STARTS = (b"GIMP Palette", b"<!doctype html>")


class Stamp(NamedTuple):
    kind: str  # "art", or "report" for a file that only describes art.
    companions: Sequence[str] = ()  # The digests of the data files that were written with it.


def short_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:8]


def text_digest(data: bytes) -> str:
    """Return a digest that ignores the kind of line end, because git may change those in a checkout."""
    return short_digest(data.replace(b"\r\n", b"\n"))


def with_stamp(data: bytes, stamp: Stamp) -> bytes:
    """Return the file with the stamp added, or unchanged if its format has no room for a stamp."""
    text = " ".join(["pxl stamp 1", stamp.kind, short_digest(data), *stamp.companions]).encode()
    parts = _stamp_block(data, text)
    if parts is None:
        return data
    block, body_end = parts
    return _with_true_size(data[:body_end] + block + data[body_end:])


def split_stamp(data: bytes) -> tuple[bytes, Stamp | None]:
    """Return the file without its stamp, and the stamp. The stamp is None if the file has none or has been edited."""
    is_text_file = data.startswith(_TEXT_STARTS)
    stamped = data.replace(b"\r\n", b"\n") if is_text_file else data  # Git may have changed the line ends.
    text_start = stamped.rfind(b"pxl stamp 1 ")
    if text_start < 0:
        return data, None
    match = _STAMP_TEXT.match(stamped, text_start)
    block_and_end = _stamp_block(stamped, match[0]) if match else None
    if not match or not block_and_end:
        return data, None
    # A real stamp is this very block, and is the last thing in the file's body.
    block, body_end = block_and_end
    block_start = body_end - len(block)
    if block_start < 0 or stamped[block_start:body_end] != block:
        return data, None
    unstamped = _with_true_size(stamped[:block_start] + stamped[body_end:])
    digest, *companions = match["digests"].decode().split()
    is_unedited = short_digest(unstamped) == digest
    stamp = Stamp(match["kind"].decode(), companions) if is_unedited else None
    return unstamped, stamp


def _stamp_block(data: bytes, text: bytes) -> tuple[bytes, int] | None:
    """Wrap the text in a block that readers of the file's format skip, or return None if the format has none.

    Also return where the body of `data` ends. After the body come only the bytes that must end a file of its format.
    """
    if data.startswith(b"\x89PNG"):
        # The capital at the end of the name tells editors to drop the chunk when they change the pixels.
        body = b"pxLS" + text
        chunk = struct.pack(">I", len(text)) + body + struct.pack(">I", zlib.crc32(body))
        return chunk, len(data) - _PNG_END_SIZE
    if data.startswith(b"GIF8") and len(text) < 256:  # A GIF's application extension holds the text in one block.
        return b"!\xff\x0bPXLSTAMP1.0" + bytes([len(text)]) + text + b"\0", len(data) - len(b";")
    if data.startswith(b"RIFF"):  # A WebP chunk is padded to an even length.
        return b"pxLS" + struct.pack("<I", len(text)) + text + bytes(len(text) % 2), len(data)
    if data.startswith(b"BM"):
        return text, len(data)
    if data.startswith(b"GIMP Palette"):
        return b"# " + text + b"\n", len(data)
    if data.startswith(b"<!doctype html>"):
        return b"<!-- " + text + b" -->\n", len(data)
    return None


def _with_true_size(data: bytes) -> bytes:
    """Correct the size that a WebP or BMP file states in its header."""
    if data.startswith(b"RIFF") and len(data) >= 8:  # The size leaves out the first 8 bytes: "RIFF" and itself.
        return data[:4] + struct.pack("<I", len(data) - 8) + data[8:]
    if data.startswith(b"BM"):
        return data[:2] + struct.pack("<I", len(data)) + data[6:]
    return data
