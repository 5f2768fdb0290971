"""The chunks of a PNG, and what those beside the pixels say."""

import struct
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

from pxl import limits
from pxl.diagnostics import Point, listed
from pxl.formats.binary import Chunk, Cursor, damaged
from pxl.formats.pillow import exif_credit, is_srgb
from pxl.semantics.metadata import Metadata

Extras = Sequence[tuple[bytes, bytes]]  # The name and the body of each chunk that has no bearing on the pixels.

PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND", b"acTL", b"fcTL", b"fdAT")
TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
BEFORE_PALETTE = (b"cHRM", b"gAMA", b"iCCP", b"sBIT", b"sRGB", b"cICP", b"mDCV", b"cLLI")
MODE_CHUNKS = (b"bKGD", b"sBIT", b"hIST")  # These hold only for the file's mode and palette.
OFFSETS = b"grAb"  # Where Doom's engines put the origin.
DATA_INDEX = b"iDOT"  # Apple's index into the compressed data, which is wrong once that has changed.
_POSITIONS = (b"oFFs", b"vpAg", b"caNv", b"npTc", b"npLb", b"npOl")
_COPYABLE = (*BEFORE_PALETTE, *MODE_CHUNKS, b"tIME", b"sPLT")
# Editors add these unasked, or the Metadata has what they say. Another format does not miss them.
_ROUTINE = (*TEXT_CHUNKS, *MODE_CHUNKS, OFFSETS, b"tIME", b"pHYs", b"sRGB", b"cHRM")
_SRGB_GAMMAS = (struct.pack(">I", 45454), struct.pack(">I", 45455))
_LONGEST_TEXT = 1 << 20


def chunks(data: bytes) -> Iterator[Chunk]:
    """A chunk with a wrong checksum is left out, or refused if the pixels may depend on it."""
    cursor, name = Cursor(data, ">"), b""
    cursor.take(8)
    while name != b"IEND":
        start = cursor.at
        length, name = cursor.read("I4s")
        body, (checksum,) = cursor.take(length), cursor.read("I")
        if zlib.crc32(body, zlib.crc32(name)) == checksum:
            yield Chunk(name, body, slice(start, cursor.at))
        # The damage may have hit the name itself.
        elif name in PIXEL_CHUNKS or any(zlib.crc32(body, zlib.crc32(other)) == checksum for other in PIXEL_CHUNKS):
            raise damaged("a checksum is wrong")


def encode_chunk(name: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))


def read_metadata(extras: Extras) -> Metadata:
    kept, bound = [], []
    for name, body in extras:
        # By the case of its last letter, a chunk says whether it still holds once the pixels have changed.
        is_copyable = name in _COPYABLE or (name[3:].islower() and name not in _POSITIONS)
        if is_copyable and (name != OFFSETS or read_origin(extras)):
            kept.append((name, body))
        elif name != DATA_INDEX:
            bound.append(name)
    notable = [name for name, body in kept if not _is_routine(name, body)]
    return Metadata(
        text=read_text(extras),
        pixel_ratio=read_pixel_ratio(extras),
        chunks=kept,
        format_only=_described(notable),
        unread=_described(bound),
    )


def _described(names: list[bytes]) -> list[str]:
    distinct = dict.fromkeys(name.decode("latin-1") for name in names)
    if not distinct:
        return []
    noun = "chunks" if len(distinct) > 1 else "chunk"
    return [f"the PNG {noun} {listed(distinct)}"]


def _is_routine(name: bytes, body: bytes) -> bool:
    if name == b"iCCP":
        with suppress(zlib.error):
            profile = zlib.decompressobj().decompress(body.partition(b"\0")[2][1:], _LONGEST_TEXT)
            return is_srgb(profile)
    return name in _ROUTINE or (name == b"gAMA" and body in _SRGB_GAMMAS)


def read_origin(extras: Extras) -> Point | None:
    body = dict(extras).get(OFFSETS, b"")
    if len(body) != 8:
        return None
    x, y = struct.unpack(">ii", body)
    return (x, y) if max(abs(x), abs(y)) <= limits.COORDINATE else None


def read_pixel_ratio(extras: Extras) -> tuple[int, int]:
    body = dict(extras).get(b"pHYs", b"")
    across, down = struct.unpack(">IIx", body) if len(body) == 9 else (0, 0)  # Pixels to the metre.
    ratio = Fraction(down, across).limit_denominator(16) if across else 0
    return (ratio or 1).as_integer_ratio()


def read_text(extras: Extras) -> dict[str, str]:
    """Text that is damaged, or that unpacks to more than 1 MiB in all, is not read."""
    text: dict[str, str] = {}
    room = _LONGEST_TEXT
    for name, body in extras:
        if name in TEXT_CHUNKS:
            with suppress(ValueError, IndexError, zlib.error):
                key, value = _text(name, body, room)
                text[key] = f"{text[key]}\n{value}" if key in text else value
                room = max(1, room - len(value))
    return exif_credit(dict(extras).get(b"eXIf", b"")) | text


def _text(name: bytes, body: bytes, most: int) -> tuple[str, str]:
    key, value = body.split(b"\0", 1)
    is_packed = name == b"zTXt" or (name == b"iTXt" and value[0])
    if name != b"tEXt":
        value = value[1:] if name == b"zTXt" else value[2:].split(b"\0", 2)[2]  # After the language and its keyword.
    if is_packed:
        unpacker = zlib.decompressobj()
        value = unpacker.decompress(value, most)
        if not unpacker.eof:
            raise ValueError(key)
    return key.decode("latin-1"), value.decode("utf-8" if name == b"iTXt" else "latin-1")
