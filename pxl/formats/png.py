"""Writing and repainting PNG and APNG.

Pillow only compresses here, because its writer holds every frame in memory, merges equal frames and pads palettes.
"""

import io
import itertools
import math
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
from pxl.formats.binary import Chunk, overwrite, spliced
from pxl.formats.indexed import repainted_indexes
from pxl.formats.picture import CannotRepaint, Change, Frames, Warn, changed_boxes, is_all_grey
from pxl.formats.png_chunks import BEFORE_PALETTE, TEXT_CHUNKS, chunks, encode_chunk
from pxl.formats.png_reader import MODES, PngFile
from pxl.geometry.mask import Box
from pxl.semantics.metadata import XMP, Metadata

_COLOR_TYPES = {mode: color_type for color_type, mode in MODES.items()}
_CHANNELS = {"L": [0], "RGB": [0, 1, 2], "LA": [0, 3], "RGBA": [0, 1, 2, 3]}


def enlarged(pixels: Pixels, factor: int) -> Pixels:
    height, width = pixels.shape[:2]
    limits.check_size("the image", width * factor, height * factor, limits.IMAGE_SIDE, "use a smaller --scale")
    return pixels if factor == 1 else pixels.repeat(factor, 0).repeat(factor, 1)


def shrunk_to_fit(pixels: Pixels, side: int) -> Pixels:
    """Return the picture with enough rows and columns skipped for it to fit a square of this side."""
    step = math.ceil(max(pixels.shape[:2]) / side)
    return np.ascontiguousarray(pixels[::step, ::step])


def data_url(pixels: Pixels) -> str:
    return f"data:image/png;base64,{b64encode(encode_png(pixels)).decode()}"


def fits_mode(pixels: Pixels, metadata: Metadata) -> bool:
    """Return whether the metadata's colour mode, which must not be indexed, can store these pixels exactly."""
    # With a key, transparent pixels are stored as the key. Then only the visible ones must fit, and none may equal it.
    to_store = pixels[pixels[..., 3] > 0] if metadata.key else pixels
    if metadata.key and (_samples(to_store, metadata) == metadata.key).all(axis=-1).any():
        return False
    alpha_fits = metadata.mode.endswith("A") or (to_store[..., 3] == 255).all()
    color_fits = metadata.mode.startswith("RGB") or is_all_grey(to_store)
    step = 255 // (2 ** min(8, metadata.depth) - 1)  # With fewer than 8 bits, only multiples of this can be stored.
    return bool(alpha_fits and color_fits and (to_store % step == 0).all())


def _samples(pixels: Pixels, metadata: Metadata) -> NDArray[np.uint16]:
    """Return the numbers that the file stores for these pixels. The mode must not be indexed."""
    largest: int = 2**metadata.depth - 1
    values = pixels[..., _CHANNELS[metadata.mode]].astype(np.uint32)
    samples = (values * largest // 255).astype(np.uint16)
    if metadata.key:
        samples[pixels[..., 3] == 0] = metadata.key
    return samples


def encode_png(pixels: Pixels, metadata: Metadata | None = None) -> bytes:
    metadata = metadata or Metadata()
    box = Box(0, 0, pixels.shape[1], pixels.shape[0])
    if metadata.mode.endswith("A"):
        pixels = _with_hidden_colors(pixels, metadata.backing)
    rows = _compressed_box(pixels, box, metadata, frame_index=0)
    return _header(box, metadata) + encode_chunk(b"IDAT", rows) + encode_chunk(b"IEND", b"")


def _with_hidden_colors(pixels: Pixels, backing: RGBA | None) -> Pixels:
    """Give the transparent pixels the RGB of `backing`, or that of the nearest visible pixel if `backing` is None."""
    if backing == TRANSPARENT:
        return pixels
    alpha = pixels[..., 3]
    if backing:
        return np.where(alpha[..., None] == 0, np.array(backing, np.uint8), pixels)
    from scipy.ndimage import distance_transform_edt

    # For each pixel, this finds the position of the nearest visible pixel.
    nearest_ys, nearest_xs = distance_transform_edt(alpha == 0, return_distances=False, return_indices=True)
    return np.dstack([pixels[nearest_ys, nearest_xs, :3], alpha])


def write_apng(file: IO[bytes], frames: Frames, canvas: Box, metadata: Metadata, plays: int, warn: Warn) -> None:
    """Write an animation. Each frame after the first stores only the box in which it changes."""
    file.write(_header(canvas, metadata))
    # The acTL chunk holds the number of frames, which is not known yet. It is overwritten at the end.
    control_position = file.tell()
    file.write(encode_chunk(b"acTL", bytes(8)))
    sequence_numbers = itertools.count()  # The fcTL and fdAT chunks are numbered together.
    frame_count = 0
    for pixels, box, duration in changed_boxes(frames, canvas):
        file.write(_frame_control(next(sequence_numbers), box, duration, warn))
        rows = _compressed_box(pixels, box, metadata, frame_index=frame_count)
        if frame_count == 0:
            file.write(encode_chunk(b"IDAT", rows))
        else:
            file.write(encode_chunk(b"fdAT", struct.pack(">I", next(sequence_numbers)) + rows))
        frame_count += 1
    file.write(encode_chunk(b"IEND", b""))
    overwrite(file, control_position, encode_chunk(b"acTL", struct.pack(">II", frame_count, plays)))


def _frame_control(sequence_number: int, box: Box, duration: int, warn: Warn) -> bytes:
    seconds = Fraction(duration, 1000)
    if seconds.numerator > 0xFFFF:  # The file stores the duration as a fraction of two 16-bit numbers.
        warn("an APNG holds long durations only in whole seconds, up to 18 hours, so some were rounded")
        seconds = Fraction(min(0xFFFF, round(seconds)))
    fields = (sequence_number, box.width, box.height, box.left, box.top, seconds.numerator, seconds.denominator)
    # The two zero bytes at the end say that the frame stays on the canvas, and replaces the pixels under it.
    return encode_chunk(b"fcTL", struct.pack(">5I2H2x", *fields))


def repaint_png(data: bytes, change: Change) -> bytes:
    """Return the file with new data for the frames that changed, and with a new palette if that changed."""
    file = PngFile(data)
    if file.has_cover:
        raise CannotRepaint("its cover image would no longer match")
    metadata = change.before.metadata
    old_samples = [file.samples(patch) for patch in file.patches]
    stored = [file.colors(samples) for samples in old_samples]
    painted = [change.applied(stored[index], index, patch.box) for index, patch in enumerate(file.patches)]
    # Apple's index into the compressed data would be wrong for the new data, so it is deleted.
    edits = [(chunk.place, b"") for chunk in file.named(png_chunks.DATA_INDEX)]
    if file.mode == "P":  # An indexed image has one channel, which holds the indexes.
        indexed = repainted_indexes(metadata, [samples[..., 0] for samples in old_samples], painted)
        new_samples = [indexes[..., None] for indexes in indexed.indexes]
        edits += _palette_edits(file, metadata.palette, indexed.palette)
    else:
        new_samples = []
        for samples, before, after in zip(old_samples, stored, painted):
            changed = packed(before) != packed(after)  # The other pixels keep their samples, which may have 16 bits.
            new_samples.append(np.where(changed[..., None], _samples(after, metadata), samples))
    for patch, old, new in zip(file.patches, old_samples, new_samples):
        if not np.array_equal(old, new):
            edits += _data_edits(patch.parts, _compressed(file.passes(new), file.depth))
    return spliced(data, edits)


def _palette_edits(file: PngFile, old: Sequence[RGBA], new: Sequence[RGBA]) -> Iterator[tuple[slice, bytes]]:
    old_bodies = dict(_palette_chunks(old))
    for name, new_body in _palette_chunks(new):
        if new_body != old_bodies[name]:
            for chunk in file.named(name):
                yield chunk.place, encode_chunk(name, new_body or b"\xff")  # An empty tRNS chunk gets one opaque alpha.


def _data_edits(old_chunks: Sequence[Chunk], data: bytes) -> Iterator[tuple[slice, bytes]]:
    """Spread a frame's data over as many chunks as it had, because the chunks of an animation are numbered."""
    parts = np.array_split(np.frombuffer(data, np.uint8), len(old_chunks))
    for chunk, part in zip(old_chunks, parts):
        sequence_number = bytes(chunk.body[:4]) if chunk.name == b"fdAT" else b""
        yield chunk.place, encode_chunk(chunk.name, sequence_number + part.tobytes())


def _header(canvas: Box, metadata: Metadata) -> bytes:
    """Return the signature and all the chunks that come before the pixels."""
    extras = list(_extra_chunks(metadata))
    fields = struct.pack(">IIBB3x", canvas.width, canvas.height, metadata.depth, _COLOR_TYPES[metadata.mode])
    parts = [(b"IHDR", fields)]
    parts += [(name, body) for name, body in extras if name in BEFORE_PALETTE]
    if metadata.mode == "P":
        parts += [(name, body) for name, body in _palette_chunks(metadata.palette) if body]
    elif metadata.key:
        parts.append((b"tRNS", np.array(metadata.key, ">u2").tobytes()))
    parts += [(name, body) for name, body in extras if name not in BEFORE_PALETTE]
    return b"\x89PNG\r\n\x1a\n" + b"".join(encode_chunk(name, body) for name, body in parts)


def _palette_chunks(palette: Sequence[RGBA]) -> list[tuple[bytes, bytes]]:
    colors = b"".join(bytes(color[:3]) for color in palette)
    alphas = bytes(color[3] for color in palette).rstrip(b"\xff")  # An alpha that is left off means opaque.
    return [(b"PLTE", colors), (b"tRNS", alphas)]


def _extra_chunks(metadata: Metadata) -> Iterator[tuple[bytes, bytes]]:
    """Yield the chunks that were read. If the text or the pixel ratio has changed, yield new chunks for it instead."""
    is_new_ratio = metadata.pixel_ratio != png_chunks.read_pixel_ratio(metadata.chunks)
    is_new_text = metadata.text != png_chunks.read_text(metadata.chunks)
    for name, body in metadata.chunks:
        is_outdated = (is_new_ratio and name == b"pHYs") or (is_new_text and name in TEXT_CHUNKS)
        if not is_outdated:
            yield name, body
    if is_new_ratio:
        pixel_width, pixel_height = metadata.pixel_ratio
        yield b"pHYs", struct.pack(">IIx", pixel_height, pixel_width)  # The chunk holds densities, and not sizes.
    if is_new_text:
        yield from (_text_chunk(key, value) for key, value in metadata.text.items())


def _text_chunk(key: str, value: str) -> tuple[bytes, bytes]:
    keyword = key.encode("latin-1", "replace") + b"\0"
    is_latin_1 = max(value, default="") <= "\xff"
    if key != XMP and is_latin_1:
        return b"tEXt", keyword + value.encode("latin-1")
    return b"iTXt", keyword + bytes(4) + value.encode(errors="replace")  # The zeros mean no compression or language.


def _compressed_box(pixels: Pixels, box: Box, metadata: Metadata, frame_index: int) -> bytes:
    """Return the compressed PNG data of one box of a frame."""
    if (metadata.mode, metadata.depth) == ("RGBA", 8):  # Pillow compresses these better, as it filters the rows.
        from PIL import Image

        buffer = io.BytesIO()
        Image.fromarray(np.ascontiguousarray(pixels[box.slices])).save(buffer, "PNG")
        return b"".join(chunk.body for chunk in chunks(buffer.getvalue()) if chunk.name == b"IDAT")
    if metadata.mode == "P":
        return _compressed([metadata.indexes[frame_index][box.slices]], metadata.depth)
    return _compressed([_samples(pixels[box.slices], metadata)], metadata.depth)


def _compressed(passes: Sequence[NDArray[Any]], depth: int) -> bytes:
    """Return compressed PNG data, from the samples of each pass of an interlaced image or from one whole image."""
    lines = []
    for samples in passes:
        rows = np.ascontiguousarray(samples, ">u2" if depth == 16 else np.uint8).reshape(len(samples), -1)
        if depth < 8:  # Several samples share a byte, so keep only the low bits of each.
            bits = np.unpackbits(rows[..., None], axis=-1)[..., -depth:]
            rows = np.packbits(bits.reshape(len(samples), -1), axis=-1)
        lines += [b"\0" + row.tobytes() for row in rows]  # The 0 stands for no filter.
    return zlib.compress(b"".join(lines))
