"""Lossless WebP. Pillow's writer of animations holds every frame in memory, so it only compresses here."""

import io
import struct
from dataclasses import replace
from html import escape
from typing import IO

import numpy as np

from pxl import limits
from pxl.color.pixels import Pixels
from pxl.formats.binary import overwrite
from pxl.formats.picture import Frames, Picture, Warn, changed_boxes
from pxl.formats.pillow import read_with_pillow
from pxl.geometry.mask import Box
from pxl.semantics.metadata import XMP, Metadata

_OPTIONS = {b"ICCP": "icc_profile", b"EXIF": "exif", b"XMP ": "xmp"}
_FLAGS = {b"ICCP": 0x20, b"EXIF": 0x08, b"XMP ": 0x04}
_ANIMATED_WITH_ALPHA = 0x12
_RIGHTS = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:rights><rdf:Alt>'
    '<rdf:li xml:lang="x-default">{}</rdf:li></rdf:Alt></dc:rights></rdf:Description></rdf:RDF></x:xmpmeta>'
)


def read_webp(data: bytes) -> Picture:
    if data[12:16] == b"VP8X":  # Merely opening it allocates the canvas.
        limits.check_frames(1, *(int.from_bytes(data[at : at + 3], "little") + 1 for at in (24, 27)))
    picture = read_with_pillow(data, "WEBP")
    return replace(picture, metadata=replace(picture.metadata, mode="RGBA"))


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


def _riff_chunk(kind: bytes, data: bytes) -> bytes:
    return kind + struct.pack("<I", len(data)) + data + bytes(len(data) % 2)


def _three_bytes(*numbers: int) -> bytes:
    return b"".join(number.to_bytes(3, "little") for number in numbers)


def write_webp(file: IO[bytes], frames: Frames, canvas: Box, metadata: Metadata, plays: int, warn: Warn) -> None:
    start, extras, replaces, longest = file.tell(), _extras(metadata), b"\x02", 0xFFFFFF
    flags = _ANIMATED_WITH_ALPHA + sum(_FLAGS[name] for name in extras)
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
        still = encode_webp(pixels[box.slices], Metadata())
        file.write(_riff_chunk(b"ANMF", head + replaces + still[still.index(b"VP8L", 12) :]))
        if file.tell() - start >= 1 << 32:
            raise limits.exceeded("a WebP file holds at most 4 GiB", "write fewer or smaller frames")
    file.write(b"".join(_riff_chunk(name, body) for name, body in extras.items() if name != b"ICCP"))
    overwrite(file, start + 4, struct.pack("<I", file.tell() - start - 8))
