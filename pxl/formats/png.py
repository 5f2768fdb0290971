"""Writing and repainting PNG and APNG.

Pillow's writer holds every frame in memory, merges equal neighbours and pads a palette. So it only compresses here.
"""

import io
import struct
import zlib
from base64 import b64encode
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from pxl import limits
from pxl.color.pixels import Pixels, packed
from pxl.color.rgba import RGBA, TRANSPARENT
from pxl.formats import png_chunks
from pxl.formats.binary import overwrite, spliced
from pxl.formats.indexed import repainted_indexes
from pxl.formats.picture import CannotRepaint, Change, Frames, Warn, changed_boxes
from pxl.formats.png_chunks import BEFORE_PALETTE, TEXT_CHUNKS, chunks, encode_chunk
from pxl.formats.png_reader import MODES, PngFile
from pxl.geometry.mask import Box
from pxl.semantics.metadata import XMP, Metadata

_KINDS = {mode: kind for kind, mode in MODES.items()}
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
    rows = _rows(_backed(pixels, metadata.backing) if metadata.mode.endswith("A") else pixels, 0, box, metadata)
    return _header(box, metadata) + encode_chunk(b"IDAT", rows) + encode_chunk(b"IEND", b"")


def _backed(pixels: Pixels, backing: RGBA | None) -> Pixels:
    """With a colour under alpha 0, as its file had: the one given, or else that of the nearest visible pixel."""
    if backing == TRANSPARENT:
        return pixels
    is_clear = pixels[..., 3] == 0
    if backing:
        return np.where(is_clear[..., None], np.array(backing, np.uint8), pixels)
    from scipy.ndimage import distance_transform_edt

    nearest = distance_transform_edt(is_clear, return_distances=False, return_indices=True)
    return np.dstack([pixels[..., :3][tuple(nearest)], pixels[..., 3]])


def write_apng(file: IO[bytes], frames: Frames, canvas: Box, metadata: Metadata, plays: int, warn: Warn) -> None:
    file.write(_header(canvas, metadata))
    count_at, count, sequence = file.tell(), 0, 0
    file.write(encode_chunk(b"acTL", bytes(8)))
    for pixels, box, duration in changed_boxes(frames, canvas):
        seconds = Fraction(duration, 1000)
        if seconds.numerator > 0xFFFF:
            warn("an APNG holds long durations only in whole seconds, up to 18 hours, so some were rounded")
            seconds = Fraction(min(0xFFFF, round(seconds)))
        place = (box.width, box.height, box.left, box.top)
        # The last two bytes: the frame stays, and replaces what lies under it.
        file.write(encode_chunk(b"fcTL", struct.pack(">5I2H2x", sequence, *place, *seconds.as_integer_ratio())))
        rows = _rows(pixels, count, box, metadata)
        name, number = (b"fdAT", struct.pack(">I", sequence + 1)) if count else (b"IDAT", b"")
        file.write(encode_chunk(name, number + rows))
        sequence += 2 if count else 1
        count += 1
    file.write(encode_chunk(b"IEND", b""))
    overwrite(file, count_at, encode_chunk(b"acTL", struct.pack(">II", count, plays)))


def repaint_png(data: bytes, change: Change) -> bytes:
    file = PngFile(data)
    if file.has_cover:
        raise CannotRepaint("its cover image would no longer match")
    layout = change.before.metadata
    old = [file.samples(patch) for patch in file.patches]
    stored = [file.colors(samples) for samples in old]
    painted = [change.applied(stored[index], index, patch.box) for index, patch in enumerate(file.patches)]
    edits = [(chunk.place, b"") for chunk in file.named(png_chunks.DATA_INDEX)]
    if file.mode == "P":
        indexed = repainted_indexes(layout, [samples[..., 0] for samples in old], painted)
        new = [indexes[..., None] for indexes in indexed.indexes]
        bodies, old_bodies = dict(_palette_chunks(indexed.palette)), dict(_palette_chunks(layout.palette))
        for name, body in old_bodies.items():
            if bodies[name] != body:
                edits += [(chunk.place, encode_chunk(name, bodies[name] or b"\xff")) for chunk in file.named(name)]
    else:
        new = [
            np.where((packed(before) != packed(after))[..., None], _samples(after, layout), samples)
            for samples, before, after in zip(old, stored, painted)
        ]
    for patch, old_samples, samples in zip(file.patches, old, new):
        if not np.array_equal(old_samples, samples):
            rows = np.frombuffer(_compressed(file.passes(samples), file.depth), np.uint8)
            # As many chunks as before, because those of an animation are numbered.
            for part, piece in zip(patch.parts, np.array_split(rows, len(patch.parts))):
                number = bytes(part.body[:4]) if part.name == b"fdAT" else b""
                edits.append((part.place, encode_chunk(part.name, number + piece.tobytes())))
    return spliced(data, edits)


def _header(canvas: Box, metadata: Metadata) -> bytes:
    """All that comes before the pixels."""
    extras = list(_extras(metadata))
    parts = [(b"IHDR", struct.pack(">IIBB3x", canvas.width, canvas.height, metadata.depth, _KINDS[metadata.mode]))]
    parts += [(name, body) for name, body in extras if name in BEFORE_PALETTE]
    if metadata.mode == "P":
        parts += [(name, body) for name, body in _palette_chunks(metadata.palette) if body]
    elif metadata.key:
        parts.append((b"tRNS", np.array(metadata.key, ">u2").tobytes()))
    parts += [(name, body) for name, body in extras if name not in BEFORE_PALETTE]
    return b"\x89PNG\r\n\x1a\n" + b"".join(encode_chunk(name, body) for name, body in parts)


def _palette_chunks(palette: Sequence[RGBA]) -> list[tuple[bytes, bytes]]:
    colors = b"".join(bytes(color[:3]) for color in palette)
    return [(b"PLTE", colors), (b"tRNS", bytes(color[3] for color in palette).rstrip(b"\xff"))]


def _extras(metadata: Metadata) -> Iterator[tuple[bytes, bytes]]:
    """The chunks that were read, as they were. Those that the metadata now contradicts are written anew."""
    is_new_ratio = metadata.pixel_ratio != png_chunks.read_pixel_ratio(metadata.chunks)
    is_new_text = metadata.text != png_chunks.read_text(metadata.chunks)
    for name, body in metadata.chunks:
        if not ((is_new_ratio and name == b"pHYs") or (is_new_text and name in TEXT_CHUNKS)):
            yield name, body
    if is_new_ratio:
        yield b"pHYs", struct.pack(">IIx", *metadata.pixel_ratio[::-1])
    if is_new_text:
        yield from (_text(key, value) for key, value in metadata.text.items())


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
        return b"".join(chunk.body for chunk in chunks(buffer.getvalue()) if chunk.name == b"IDAT")
    samples = metadata.indexes[frame][box.slices] if metadata.mode == "P" else _samples(pixels[box.slices], metadata)
    return _compressed([samples], metadata.depth)


def _compressed(passes: Sequence[NDArray[Any]], depth: int) -> bytes:
    lines = []
    for samples in passes:
        rows = np.ascontiguousarray(samples, ">u2" if depth == 16 else np.uint8).reshape(len(samples), -1)
        if depth < 8:
            bits = np.unpackbits(rows[..., None], axis=-1)[..., -depth:]
            rows = np.packbits(bits.reshape(len(samples), -1), axis=-1)
        lines += [b"\0" + row.tobytes() for row in rows]  # The 0 stands for no filter.
    return zlib.compress(b"".join(lines))
