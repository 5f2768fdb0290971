"""Lossless WebP. Pillow only compresses single frames here, because its animation writer holds all in memory."""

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
_METADATA_FLAGS = {b"ICCP": 0x20, b"EXIF": 0x08, b"XMP ": 0x04}
_PIXEL_CHUNKS = (b"VP8X", b"VP8 ", b"VP8L", b"ALPH", b"ANIM", b"ANMF")
_ANIMATED, _HAS_ALPHA = 0x02, 0x10
# Where the fields of the extended header (VP8X) and the file's size lie in the file.
_FILE_SIZE, _FIRST_NAME, _HEADER_FLAGS = slice(4, 8), slice(12, 16), slice(20, 21)
_CANVAS_WIDTH, _CANVAS_HEIGHT = slice(24, 27), slice(27, 30)
_FRAME_HEADER_SIZE = 16
_NO_BLENDING = b"\x02"
_LONGEST_DURATION = 0xFFFFFF
_RIGHTS = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:rights><rdf:Alt>'
    '<rdf:li xml:lang="x-default">{}</rdf:li></rdf:Alt></dc:rights></rdf:Description></rdf:RDF></x:xmpmeta>'
)


def read_webp(data: bytes) -> Picture:
    if data[_FIRST_NAME] == b"VP8X":  # The file has the extended header.
        # Pillow allocates the canvas as it opens the file, so check the size first. Each side is stored less one.
        limits.check_frames(count=1, width=_number(data[_CANVAS_WIDTH]) + 1, height=_number(data[_CANVAS_HEIGHT]) + 1)
        flags = _number(data[_HEADER_FLAGS])
        if flags & _ANIMATED:
            # Pixels that no frame covers are transparent. Pillow makes them black, unless the alpha flag is set.
            data = spliced(data, [(_HEADER_FLAGS, bytes([flags | _HAS_ALPHA]))])
    picture = read_with_pillow(data, "WEBP")
    known = (*_METADATA_FLAGS, *_PIXEL_CHUNKS)
    unknown = [chunk.name.decode("latin-1") for chunk in _chunks(data) if chunk.name not in known]
    unread = [f"the WebP chunk {quoted(name)}" for name in dict.fromkeys(unknown)]
    return replace(picture, metadata=replace(picture.metadata, mode="RGBA", unread=unread))


def _number(data: bytes) -> int:
    return int.from_bytes(data, "little")


def _chunks(data: bytes) -> Iterator[Chunk]:
    end = _FILE_SIZE.stop + _number(data[_FILE_SIZE])  # The stored size counts only the bytes after its own field.
    cursor = Cursor(data[:end])
    cursor.take(_FIRST_NAME.start)  # Skip the file's header.
    while cursor.left >= struct.calcsize("<4sI"):
        start = cursor.position
        name, length = cursor.read("4sI")
        body = cursor.take(length)
        cursor.take(min(length % 2, cursor.left))  # A chunk is padded to an even length, but the last may not be.
        yield Chunk(name, body, slice(start, cursor.position))


def repaint_webp(data: bytes, change: Change) -> bytes:
    """Return the file with only the changed frames encoded again."""
    from PIL import Image

    edits = []
    frame_chunks = (chunk for chunk in _chunks(data) if chunk.name in (b"VP8 ", b"VP8L", b"ANMF"))
    for index, chunk in enumerate(frame_chunks):
        # An animation's frame (ANMF) is a header followed by the same chunk that a still image has.
        header = bytes(chunk.body[:_FRAME_HEADER_SIZE]) if chunk.name == b"ANMF" else b""
        still = bytes(chunk.body[_FRAME_HEADER_SIZE:]) if header else data[chunk.place]
        if not still.startswith(b"VP8L"):  # VP8L is the lossless kind.
            raise CannotRepaint("it is compressed with loss")
        still_file = _riff_chunk(b"RIFF", b"WEBP" + still)
        stored = np.array(Image.open(io.BytesIO(still_file)).convert("RGBA"))
        left, top = 2 * _number(header[0:3]), 2 * _number(header[3:6])  # Offsets are stored halved.
        painted = change.applied(stored, index, Box(0, 0, *size_of(stored)).moved(left, top))
        if not np.array_equal(stored, painted):
            still = _pixel_chunk(painted)
            edits.append((chunk.place, _riff_chunk(b"ANMF", header + still) if header else still))
    growth = sum(len(new) - len(data[place]) for place, new in edits)
    edits.append((_FILE_SIZE, struct.pack("<I", _number(data[_FILE_SIZE]) + growth)))
    return spliced(data, edits)


def _metadata_chunks(metadata: Metadata) -> dict[bytes, bytes]:
    """Return the metadata chunks by name. WebP holds text only as XMP, so other text is stored as XMP's rights."""
    xmp = metadata.text.get(XMP)
    if xmp is None and metadata.text:
        xmp = _RIGHTS.format(escape(metadata.as_comment()))
    return dict(metadata.chunks) | ({b"XMP ": xmp.encode(errors="replace")} if xmp else {})


def encode_webp(pixels: Pixels, metadata: Metadata) -> bytes:
    from PIL import Image

    buffer = io.BytesIO()
    options = {_OPTIONS[name]: body for name, body in _metadata_chunks(metadata).items()}
    Image.fromarray(np.ascontiguousarray(pixels)).save(buffer, "WEBP", lossless=True, exact=True, **options)
    return buffer.getvalue()


def _pixel_chunk(pixels: Pixels) -> bytes:
    still = encode_webp(pixels, Metadata())
    return still[still.index(b"VP8L", _FIRST_NAME.start) :]


def _riff_chunk(kind: bytes, data: bytes) -> bytes:
    return kind + struct.pack("<I", len(data)) + data + bytes(len(data) % 2)  # It is padded to an even length.


def _three_bytes(*numbers: int) -> bytes:
    return b"".join(number.to_bytes(3, "little") for number in numbers)


def write_webp(file: IO[bytes], frames: Frames, canvas: Box, metadata: Metadata, plays: int, warn: Warn) -> None:
    """Write an animation. Each frame after the first stores only the box in which it changes."""
    start = file.tell()
    extras = _metadata_chunks(metadata)
    flags = _ANIMATED + _HAS_ALPHA + sum(_METADATA_FLAGS[name] for name in extras)
    file.write(b"RIFF\0\0\0\0WEBP")  # The zeros are overwritten with the file's size at the end.
    canvas_size = _three_bytes(canvas.width - 1, canvas.height - 1)  # Every side in a WebP is stored less one.
    file.write(_riff_chunk(b"VP8X", struct.pack("<I", flags) + canvas_size))
    if b"ICCP" in extras:  # The colour profile must come before the frames, and other metadata after them.
        file.write(_riff_chunk(b"ICCP", extras[b"ICCP"]))
    file.write(_riff_chunk(b"ANIM", struct.pack("<4xH", min(plays, 0xFFFF))))
    for pixels, changed, duration in changed_boxes(frames, canvas):
        # Offsets are stored halved, so the box must start at even coordinates.
        box = changed._replace(left=changed.left // 2 * 2, top=changed.top // 2 * 2)
        if duration > _LONGEST_DURATION:
            warn("a WebP holds durations of up to 4.6 hours, so some were shortened")
            duration = _LONGEST_DURATION
        header = _three_bytes(box.left // 2, box.top // 2, box.width - 1, box.height - 1, duration) + _NO_BLENDING
        file.write(_riff_chunk(b"ANMF", header + _pixel_chunk(pixels[box.slices])))
        if file.tell() - start >= 2**32:
            raise limits.exceeded("a WebP file holds at most 4 GiB", "write fewer or smaller frames")
    file.write(b"".join(_riff_chunk(name, body) for name, body in extras.items() if name != b"ICCP"))
    size_field_end = start + _FILE_SIZE.stop  # The stored size counts only the bytes after this field.
    overwrite(file, start + _FILE_SIZE.start, struct.pack("<I", file.tell() - size_field_end))
