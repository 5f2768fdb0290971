"""Lossless WebP. Pillow's writer of animations holds every frame in memory, so it only compresses here."""

import io
import struct
from collections.abc import Iterator
from dataclasses import replace
from html import escape
from typing import IO

import numpy as np

from pxl import limits
from pxl.color.pixels import Pixels, size_of
from pxl.diagnostics import quoted
from pxl.formats.binary import Chunk, Cursor, overwrite, spliced
from pxl.formats.picture import CannotRepaint, Change, Frames, Picture, Warn, changed_boxes
from pxl.formats.pillow import read_with_pillow
from pxl.geometry.mask import Box
from pxl.semantics.metadata import XMP, Metadata

_OPTIONS = {b"ICCP": "icc_profile", b"EXIF": "exif", b"XMP ": "xmp"}
_FLAGS = {b"ICCP": 0x20, b"EXIF": 0x08, b"XMP ": 0x04}
_PIXEL_CHUNKS = (b"VP8X", b"VP8 ", b"VP8L", b"ALPH", b"ANIM", b"ANMF")
_ANIMATED, _HAS_ALPHA = 0x02, 0x10
_RIGHTS = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:rights><rdf:Alt>'
    '<rdf:li xml:lang="x-default">{}</rdf:li></rdf:Alt></dc:rights></rdf:Description></rdf:RDF></x:xmpmeta>'
)


def read_webp(data: bytes) -> Picture:
    if data[12:16] == b"VP8X":  # Merely opening it allocates the canvas.
        limits.check_frames(1, *(int.from_bytes(data[at : at + 3], "little") + 1 for at in (24, 27)))
        if int.from_bytes(data[20:21]) & _ANIMATED:
            # What no frame covers is clear. Pillow makes it black, unless the header says that there is alpha.
            data = spliced(data, [(slice(20, 21), bytes([data[20] | _HAS_ALPHA]))])
    picture = read_with_pillow(data, "WEBP")
    unknown = [chunk.name.decode("latin-1") for chunk in _chunks(data) if chunk.name not in (*_FLAGS, *_PIXEL_CHUNKS)]
    unread = [f"the WebP chunk {quoted(name)}" for name in dict.fromkeys(unknown)]
    return replace(picture, metadata=replace(picture.metadata, mode="RGBA", unread=unread))


def _chunks(data: bytes) -> Iterator[Chunk]:
    cursor = Cursor(data[: 8 + int.from_bytes(data[4:8], "little")])
    cursor.take(12)
    while cursor.left >= 8:
        start = cursor.at
        name, length = cursor.read("4sI")
        body = cursor.take(length)
        cursor.take(min(length % 2, cursor.left))
        yield Chunk(name, body, slice(start, cursor.at))


def repaint_webp(data: bytes, change: Change) -> bytes:
    from PIL import Image

    edits = []
    for index, chunk in enumerate(chunk for chunk in _chunks(data) if chunk.name in (b"VP8 ", b"VP8L", b"ANMF")):
        head = bytes(chunk.body[:16]) if chunk.name == b"ANMF" else b""
        still = bytes(chunk.body[16:]) if head else data[chunk.place]
        if not still.startswith(b"VP8L"):
            raise CannotRepaint("it is compressed with loss")
        stored = np.array(Image.open(io.BytesIO(_riff_chunk(b"RIFF", b"WEBP" + still))).convert("RGBA"))
        left, top = (2 * int.from_bytes(head[at : at + 3], "little") for at in (0, 3))
        painted = change.applied(stored, index, Box(0, 0, *size_of(stored)).moved(left, top))
        if not np.array_equal(stored, painted):
            still = _pixel_chunk(painted)
            edits.append((chunk.place, _riff_chunk(b"ANMF", head + still) if head else still))
    growth = sum(len(new) - len(data[place]) for place, new in edits)
    length = int.from_bytes(data[4:8], "little") + growth
    return spliced(data, [(slice(4, 8), struct.pack("<I", length)), *edits])


def _extras(metadata: Metadata) -> dict[bytes, bytes]:
    """WebP holds text only as XMP, so any other goes there, as the rights."""
    xmp = metadata.text.get(XMP)
    if xmp is None and metadata.text:
        xmp = _RIGHTS.format(escape(metadata.as_comment()))
    return dict(metadata.chunks) | ({b"XMP ": xmp.encode(errors="replace")} if xmp else {})


def encode_webp(pixels: Pixels, metadata: Metadata) -> bytes:
    from PIL import Image

    buffer = io.BytesIO()
    options = {_OPTIONS[name]: body for name, body in _extras(metadata).items()}
    Image.fromarray(np.ascontiguousarray(pixels)).save(buffer, "WEBP", lossless=True, exact=True, **options)
    return buffer.getvalue()


def _pixel_chunk(pixels: Pixels) -> bytes:
    still = encode_webp(pixels, Metadata())
    return still[still.index(b"VP8L", 12) :]


def _riff_chunk(kind: bytes, data: bytes) -> bytes:
    return kind + struct.pack("<I", len(data)) + data + bytes(len(data) % 2)


def _three_bytes(*numbers: int) -> bytes:
    return b"".join(number.to_bytes(3, "little") for number in numbers)


def write_webp(file: IO[bytes], frames: Frames, canvas: Box, metadata: Metadata, plays: int, warn: Warn) -> None:
    start, extras, replaces, longest = file.tell(), _extras(metadata), b"\x02", 0xFFFFFF
    flags = _ANIMATED + _HAS_ALPHA + sum(_FLAGS[name] for name in extras)
    file.write(b"RIFF\0\0\0\0WEBP")
    file.write(_riff_chunk(b"VP8X", struct.pack("<I", flags) + _three_bytes(canvas.width - 1, canvas.height - 1)))
    if b"ICCP" in extras:
        file.write(_riff_chunk(b"ICCP", extras[b"ICCP"]))
    file.write(_riff_chunk(b"ANIM", struct.pack("<4xH", min(plays, 0xFFFF))))
    for pixels, changed, duration in changed_boxes(frames, canvas):
        box = changed._replace(left=changed.left & ~1, top=changed.top & ~1)  # Offsets are stored halved.
        if duration > longest:
            warn("a WebP holds durations of up to 4.6 hours, so some were shortened")
        head = _three_bytes(box.left // 2, box.top // 2, box.width - 1, box.height - 1, min(duration, longest))
        file.write(_riff_chunk(b"ANMF", head + replaces + _pixel_chunk(pixels[box.slices])))
        if file.tell() - start >= 1 << 32:
            raise limits.exceeded("a WebP file holds at most 4 GiB", "write fewer or smaller frames")
    file.write(b"".join(_riff_chunk(name, body) for name, body in extras.items() if name != b"ICCP"))
    overwrite(file, start + 4, struct.pack("<I", file.tell() - start - 8))
