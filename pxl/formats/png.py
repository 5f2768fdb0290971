"""Writing PNG and APNG.

Pillow's writer holds every frame in memory, merges equal neighbours and pads a palette. So it only compresses here.
"""

import io
import struct
import zlib
from base64 import b64encode
from fractions import Fraction
from typing import IO

import numpy as np
from numpy.typing import NDArray

from pxl import limits
from pxl.color.pixels import Pixels
from pxl.formats.binary import overwrite
from pxl.formats.picture import Frames, Warn, changed_boxes
from pxl.formats.png_reader import chunks
from pxl.geometry.mask import Box
from pxl.semantics.metadata import XMP, Metadata

# These hold only for the mode, the size and the time of the file that they came from.
LAYOUT_CHUNKS = (b"bKGD", b"sBIT", b"hIST", b"tIME", b"oFFs", b"vpAg", b"caNv", b"grAb", b"npTc")
_BEFORE_PALETTE = (b"cHRM", b"gAMA", b"iCCP", b"sBIT", b"sRGB", b"cICP")
_KINDS = {"L": 0, "RGB": 2, "P": 3, "LA": 4, "RGBA": 6}
_CHANNELS = {"L": [0], "RGB": [0, 1, 2], "LA": [0, 3], "RGBA": [0, 1, 2, 3]}


def enlarged(pixels: Pixels, factor: int) -> Pixels:
    height, width = pixels.shape[:2]
    limits.check_size("the image", width * factor, height * factor, limits.IMAGE_SIDE, "use a smaller --scale")
    return pixels if factor == 1 else pixels.repeat(factor, 0).repeat(factor, 1)


def thinned(pixels: Pixels, side: int) -> Pixels:
    """With as many rows and columns left out as it takes to fit a square of this side."""
    step = -(-max(pixels.shape[:2]) // side)
    return np.ascontiguousarray(pixels[::step, ::step])


def data_url(pixels: Pixels) -> str:
    return f"data:image/png;base64,{b64encode(encode_png(pixels)).decode()}"


def fits_mode(pixels: Pixels, metadata: Metadata) -> bool:
    """Whether a mode that is not indexed holds these pixels exactly."""
    visible = pixels[pixels[..., 3] > 0] if metadata.key else pixels
    if metadata.key and (_samples(visible, metadata) == metadata.key).all(-1).any():
        return False
    step = 255 // ((1 << min(8, metadata.depth)) - 1)
    has_alpha = metadata.mode.endswith("A") or (visible[..., 3] == 255).all()
    has_color = metadata.mode.startswith("RGB") or (visible[..., :2] == visible[..., 1:3]).all()
    return bool(has_alpha and has_color and not (visible % step).any())


def _samples(pixels: Pixels, metadata: Metadata) -> NDArray[np.uint16]:
    """The numbers that a mode which is not indexed stores."""
    most = (1 << metadata.depth) - 1
    samples = (pixels[..., _CHANNELS[metadata.mode]].astype(np.uint32) * most // 255).astype(np.uint16)
    if metadata.key:
        samples[pixels[..., 3] == 0] = metadata.key
    return samples


def encode_png(pixels: Pixels, metadata: Metadata | None = None) -> bytes:
    metadata, box = metadata or Metadata(), Box(0, 0, pixels.shape[1], pixels.shape[0])
    return _header(box, metadata) + _chunk(b"IDAT", _rows(pixels, 0, box, metadata)) + _chunk(b"IEND", b"")


def write_apng(file: IO[bytes], frames: Frames, canvas: Box, metadata: Metadata, plays: int, warn: Warn) -> None:
    file.write(_header(canvas, metadata))
    count_at, count, sequence = file.tell(), 0, 0
    file.write(_chunk(b"acTL", bytes(8)))
    for pixels, box, duration in changed_boxes(frames, canvas):
        seconds = Fraction(duration, 1000)
        if seconds.numerator > 0xFFFF:
            warn("an APNG holds long durations only in whole seconds, up to 18 hours, so some were rounded")
            seconds = Fraction(min(0xFFFF, round(seconds)))
        place = (box.width, box.height, box.left, box.top)
        # The last two bytes: the frame stays, and replaces what lies under it.
        file.write(_chunk(b"fcTL", struct.pack(">5I2H2x", sequence, *place, *seconds.as_integer_ratio())))
        rows = _rows(pixels, count, box, metadata)
        file.write(_chunk(b"fdAT", struct.pack(">I", sequence + 1) + rows) if count else _chunk(b"IDAT", rows))
        sequence += 2 if count else 1
        count += 1
    file.write(_chunk(b"IEND", b""))
    overwrite(file, count_at, _chunk(b"acTL", struct.pack(">II", count, plays)))


def _chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def _header(canvas: Box, metadata: Metadata) -> bytes:
    """All that comes before the pixels."""
    parts = [(b"IHDR", struct.pack(">IIBB3x", canvas.width, canvas.height, metadata.depth, _KINDS[metadata.mode]))]
    parts += [(name, body) for name, body in metadata.chunks if name in _BEFORE_PALETTE]
    if metadata.mode == "P":
        parts.append((b"PLTE", b"".join(bytes(color[:3]) for color in metadata.palette)))
        if alphas := bytes(color[3] for color in metadata.palette).rstrip(b"\xff"):
            parts.append((b"tRNS", alphas))
    elif metadata.key:
        parts.append((b"tRNS", np.array(metadata.key, ">u2").tobytes()))
    for name, body in metadata.chunks:
        # By its last letter, a chunk says whether it still holds once the pixels have changed.
        if name not in _BEFORE_PALETTE and (name[3:].islower() or name in (b"bKGD", b"tIME")):
            parts.append((name, body))
    if metadata.pixel_ratio != (1, 1):
        parts = [part for part in parts if part[0] != b"pHYs"]
        parts.append((b"pHYs", struct.pack(">IIx", *metadata.pixel_ratio[::-1])))
    parts += [_text(key, value) for key, value in metadata.text.items()]
    return b"\x89PNG\r\n\x1a\n" + b"".join(_chunk(name, body) for name, body in parts)


def _text(key: str, value: str) -> tuple[bytes, bytes]:
    keyword = key.encode("latin-1", "replace") + b"\0"
    if key != XMP and max(value, default="") <= "\xff":
        return b"tEXt", keyword + value.encode("latin-1")
    return b"iTXt", keyword + bytes(4) + value.encode(errors="replace")


def _rows(pixels: Pixels, frame: int, box: Box, metadata: Metadata) -> bytes:
    """One box of a frame, compressed."""
    if (metadata.mode, metadata.depth) == ("RGBA", 8):
        from PIL import Image

        buffer = io.BytesIO()
        Image.fromarray(np.ascontiguousarray(pixels[box.slices])).save(buffer, "PNG")
        return b"".join(body for name, body in chunks(buffer.getvalue()) if name == b"IDAT")
    samples = metadata.indexes[frame][box.slices] if metadata.mode == "P" else _samples(pixels[box.slices], metadata)
    rows = np.ascontiguousarray(samples, ">u2" if metadata.depth == 16 else np.uint8).reshape(box.height, -1)
    if metadata.depth < 8:
        bits = np.unpackbits(rows[..., None], axis=-1)[..., -metadata.depth :]
        rows = np.packbits(bits.reshape(box.height, -1), axis=-1)
    return zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows))  # The 0 stands for no filter.
