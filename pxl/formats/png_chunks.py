"""Splitting a PNG into chunks, and reading the metadata from them."""

import struct
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress

from pxl import limits
from pxl.diagnostics import Point, listed
from pxl.formats.binary import Chunk, Cursor, damaged
from pxl.formats.picture import pixel_ratio_of
from pxl.formats.pillow import exif_credit, is_srgb
from pxl.semantics.metadata import Metadata

Extras = Sequence[tuple[bytes, bytes]]  # The name and the body of each chunk that has no bearing on the pixels.

PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND", b"acTL", b"fcTL", b"fdAT")
TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
BEFORE_PALETTE = (b"cHRM", b"gAMA", b"iCCP", b"sBIT", b"sRGB", b"cICP", b"mDCV", b"cLLI")
MODE_CHUNKS = (b"bKGD", b"sBIT", b"hIST")  # These are valid only for the file's mode and palette.
OFFSETS = b"grAb"  # Where Doom's engines put the origin.
DATA_INDEX = b"iDOT"  # Apple's index into the compressed data, which is wrong once that has changed.
_POSITIONS = (b"oFFs", b"vpAg", b"caNv", b"npTc", b"npLb", b"npOl")
_COPYABLE = (*BEFORE_PALETTE, *MODE_CHUNKS, b"tIME", b"sPLT")
# Losing these is not worth a warning, because editors add them unasked or their content is in the Metadata.
_ROUTINE = (*TEXT_CHUNKS, *MODE_CHUNKS, OFFSETS, b"tIME", b"pHYs", b"sRGB", b"cHRM")
_SRGB_GAMMAS = (struct.pack(">I", 45454), struct.pack(">I", 45455))
_LONGEST_TEXT = 1 << 20
_SIGNATURE_SIZE = 8


def chunks(data: bytes) -> Iterator[Chunk]:
    """Yield a PNG's chunks. A chunk with a wrong checksum is skipped, or is an error if the pixels depend on it."""
    cursor = Cursor(data, ">")
    cursor.take(_SIGNATURE_SIZE)
    name = b""
    while name != b"IEND":
        start = cursor.position
        length, name = cursor.read("I4s")
        body = cursor.take(length)
        (checksum,) = cursor.read("I")
        if _checksum(name, body) == checksum:
            yield Chunk(name, body, slice(start, cursor.position))
        # If the checksum fits the name of a pixel chunk, then this is that chunk with a damaged name.
        elif name in PIXEL_CHUNKS or any(_checksum(true_name, body) == checksum for true_name in PIXEL_CHUNKS):
            raise damaged("a checksum is wrong")


def _checksum(name: bytes, body: bytes | memoryview) -> int:
    return zlib.crc32(body, zlib.crc32(name))


def encode_chunk(name: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", _checksum(name, body))


def read_metadata(extras: Extras) -> Metadata:
    """Return the metadata in these chunks. Chunks that would be wrong once the pixels have changed are not kept."""
    kept, dropped = [], []
    for name, body in extras:
        # A name that ends in a lower-case letter marks a chunk as safe to copy after the pixels have changed.
        is_copyable = name in _COPYABLE or (name[-1:].islower() and name not in _POSITIONS)
        is_bad_origin = name == OFFSETS and read_origin(extras) is None
        if is_copyable and not is_bad_origin:
            kept.append((name, body))
        elif name != DATA_INDEX:
            dropped.append(name)
    notable = [name for name, body in kept if not _is_routine(name, body)]
    return Metadata(
        text=read_text(extras),
        pixel_ratio=read_pixel_ratio(extras),
        chunks=kept,
        format_only=_described(notable),
        unread=_described(dropped),
    )


def _described(names: list[bytes]) -> list[str]:
    """Return a list of one phrase that names all these chunks, or an empty list if there are none."""
    distinct = dict.fromkeys(name.decode("latin-1") for name in names)
    if not distinct:
        return []
    noun = "chunks" if len(distinct) > 1 else "chunk"
    return [f"the PNG {noun} {listed(distinct)}"]


def _is_routine(name: bytes, body: bytes) -> bool:
    """Return whether the chunk can be lost without a warning. A colour profile or a gamma can, if it is sRGB's."""
    if name == b"iCCP":
        with suppress(zlib.error):
            _, _, compressed = body.partition(b"\0\0")  # The name and the compression method, which is 0, come first.
            return is_srgb(zlib.decompressobj().decompress(compressed, _LONGEST_TEXT))
    return name in _ROUTINE or (name == b"gAMA" and body in _SRGB_GAMMAS)


def read_origin(extras: Extras) -> Point | None:
    body = dict(extras).get(OFFSETS, b"")
    if len(body) != struct.calcsize(">ii"):
        return None
    x, y = struct.unpack(">ii", body)
    return (x, y) if max(abs(x), abs(y)) <= limits.COORDINATE else None


def read_pixel_ratio(extras: Extras) -> tuple[int, int]:
    body = dict(extras).get(b"pHYs", b"")
    return pixel_ratio_of(*struct.unpack(">IIx", body)) if len(body) == struct.calcsize(">IIx") else (1, 1)


def read_text(extras: Extras) -> dict[str, str]:
    """Return the text of the chunks, by keyword. Text that is damaged, or unpacks to over 1 MiB in all, is skipped."""
    text: dict[str, str] = {}
    bytes_left = _LONGEST_TEXT
    for name, body in extras:
        if name in TEXT_CHUNKS:
            with suppress(ValueError, IndexError, zlib.error):
                keyword, value = _decode_text_chunk(name, body, bytes_left)
                text[keyword] = f"{text[keyword]}\n{value}" if keyword in text else value
                bytes_left = max(1, bytes_left - len(value))  # zlib would take 0 to mean no limit.
    exif = dict(extras).get(b"eXIf", b"")
    return exif_credit(exif) | text  # The credit in the EXIF data is added, unless a text chunk has the same keyword.


def _decode_text_chunk(name: bytes, body: bytes, max_bytes: int) -> tuple[str, str]:
    """Return the keyword and the text of a tEXt, zTXt or iTXt chunk. Raise ValueError if the text is too long."""
    keyword, value = body.split(b"\0", 1)
    is_compressed = name == b"zTXt"
    if name == b"zTXt":
        value = value[1:]  # Skip the compression method.
    elif name == b"iTXt":
        is_compressed = value[0] != 0
        # Skip the compression flag and method. The text follows its language and its translated keyword.
        _, _, value = value[2:].split(b"\0", 2)
    if is_compressed:
        unpacker = zlib.decompressobj()
        value = unpacker.decompress(value, max_bytes)
        if not unpacker.eof:
            raise ValueError(keyword)
    return keyword.decode("latin-1"), value.decode("utf-8" if name == b"iTXt" else "latin-1")
