"""Writing a Picture as an Aseprite file, with the layers that the picture's evidence names."""

import struct
import zlib
from collections.abc import Iterator, Sequence

import numpy as np

from pxl import limits
from pxl.color.pixels import Pixels, as_colors, channels, distinct_colors
from pxl.color.rgba import RGBA, TRANSPARENT
from pxl.diagnostics import PxlError
from pxl.formats.aseprite import model
from pxl.formats.indexed import MOST_COLORS
from pxl.formats.picture import Picture, Warn
from pxl.geometry.mask import Mask
from pxl.semantics.animation import DEFAULT_DURATION, DIRECTIONS
from pxl.semantics.drawing import Borders

Chunk = tuple[int, bytes]  # Its kind and its body.

_OPAQUE = 255
_LONGEST = 0xFFFF  # The file stores durations, counts and the lengths of texts in 16 bits.


def encode_aseprite(picture: Picture, warn: Warn) -> bytes:
    height, width = picture.frames[0].shape[:2]
    limits.check_frames(len(picture.frames), width, height)
    is_indexed = picture.metadata.mode == "P"
    palette = _palette(picture)
    alphas = [color[3] for color in palette]
    empty_value = alphas.index(0) if is_indexed else 0  # A cel is filled with this byte where it is transparent.
    frames = list(_encoded_frames(picture, palette, empty_value, warn))
    ratio = picture.metadata.pixel_ratio
    if max(ratio) > 255:  # Each term is stored in one byte.
        warn("an Aseprite file cannot hold this pixel ratio, so it was left out")
        ratio = (1, 1)
    file_size = model.HEADER_SIZE + sum(map(len, frames))
    depth = 8 if is_indexed else 32
    header = struct.pack("<I5H", file_size, model.FILE_MARK, len(frames), width, height, depth)
    header += struct.pack("<IH8x", model.HAS_LAYER_OPACITY, DEFAULT_DURATION)  # Each x is a reserved byte.
    header += struct.pack("<B3xH", empty_value, len(palette))
    header += bytes(ratio)
    return header.ljust(model.HEADER_SIZE, b"\0") + b"".join(frames)


def _palette(picture: Picture) -> list[RGBA]:
    """Return the picture's own palette, or else as many of its frames' colours as a palette holds."""
    palette = list(picture.metadata.palette) or as_colors(channels(distinct_colors(picture.frames)[:MOST_COLORS]))
    # An indexed file needs a transparent entry, for the pixels at which a layer is empty.
    if picture.metadata.mode == "P" and all(color[3] > 0 for color in palette):
        if len(palette) == MOST_COLORS:
            raise PxlError(f"an indexed Aseprite file holds {MOST_COLORS - 1} visible colours", "leave out --indexed")
        palette.append(TRANSPARENT)
    return palette


def _encoded_frames(picture: Picture, palette: list[RGBA], empty_value: int, warn: Warn) -> Iterator[bytes]:
    masks_by_frame = [_layer_masks(picture, index) for index in range(len(picture.frames))]
    layer_names = list(dict.fromkeys(name for masks in masks_by_frame for name in masks))
    durations = _durations(picture, warn)
    for index, masks in enumerate(masks_by_frame):
        chunks = list(_first_chunks(picture, palette, layer_names, warn)) if index == 0 else []
        # `values` has the stored channels of each pixel. An indexed pixel has one channel.
        values = picture.metadata.indexes[index][..., None] if picture.metadata.mode == "P" else picture.frames[index]
        for number, name in enumerate(layer_names):
            if name in masks:
                chunks.append((model.CEL, cel_body(number, values, masks[name], empty_value)))
        yield encode_frame(chunks, durations[index])


def _layer_masks(picture: Picture, index: int) -> dict[str, Mask]:
    """Return a frame's pixels by layer. Pixels that no layer of the evidence covers go on "Layer 1"."""
    masks = dict(picture.evidence[index].layers) if picture.evidence else {}
    rest = picture.frames[index][..., 3] > 0
    for mask in masks.values():
        rest[mask.box.slices] &= ~mask.bits
    masks = {"Layer 1": Mask.of(rest)} | masks
    return {name: mask for name, mask in masks.items() if mask}


def _durations(picture: Picture, warn: Warn) -> list[int]:
    durations = list(picture.durations or [DEFAULT_DURATION])
    for name, tag in picture.tags.items():
        tagged = durations[tag.start : tag.end + 1]
        if tag.fps and any(duration != max(1, round(1000 / tag.fps)) for duration in tagged):
            warn(f"an Aseprite tag has no speed of its own, so {name} plays at that of its frames")
    if max(durations) > _LONGEST:
        warn("an Aseprite file holds durations of up to 65 seconds, so some were shortened")
    return [min(max(1, duration), _LONGEST) for duration in durations]


def encode_frame(chunks: Sequence[Chunk], duration: int) -> bytes:
    data = b"".join(struct.pack("<IH", model.CHUNK_HEADER_SIZE + len(body), kind) + body for kind, body in chunks)
    size = model.FRAME_HEADER_SIZE + len(data)
    old_chunk_count = min(len(chunks), _LONGEST)  # The count is stored twice: in an old 16-bit field, and in 32 bits.
    return struct.pack("<IHHH2xI", size, model.FRAME_MARK, old_chunk_count, duration, len(chunks)) + data


def palette_body(palette: Sequence[RGBA]) -> bytes:
    entries = b"".join(bytes((0, 0, *color)) for color in palette)  # Each entry begins with two bytes of flags.
    return struct.pack("<III8x", len(palette), 0, len(palette) - 1) + entries  # The size, first index and last index.


def layer_body(name: str) -> bytes:
    return struct.pack("<H10xB3x", model.VISIBLE | model.EDITABLE, _OPAQUE) + _encode_text(name)


def _encode_text(text: str) -> bytes:
    data = text.encode(errors="replace")[:_LONGEST]
    return struct.pack("<H", len(data)) + data


def _first_chunks(picture: Picture, palette: list[RGBA], layers: list[str], warn: Warn) -> Iterator[Chunk]:
    """Yield the chunks that describe the whole sprite. They belong at the start of the first frame."""
    yield model.PALETTE, palette_body(palette)
    if comment := picture.metadata.as_comment():
        if len(comment.encode(errors="replace")) > _LONGEST:
            warn("an Aseprite file holds 64 KiB of text, so the rest was cut off")
        yield model.USER_DATA, struct.pack("<I", model.HAS_TEXT) + _encode_text(comment)
    if picture.tags:
        yield _tags(picture)
    for name in layers or ["Layer 1"]:
        yield model.LAYER, layer_body(name)
    yield from _slices(picture)


def _tags(picture: Picture) -> Chunk:
    body = struct.pack("<H8x", len(picture.tags))
    for name, tag in picture.tags.items():
        # With 0 repeats the tag loops. Playing a ping-pong once takes 2 repeats: one forward and one back.
        repeats_for_once = 2 if tag.direction.startswith("pingpong") else 1
        repeat = tag.repeat or (repeats_for_once if tag.loop is False else 0)
        fields = tag.start, tag.end, DIRECTIONS.index(tag.direction), min(repeat, _LONGEST)
        body += struct.pack("<HHBH10x", *fields) + _encode_text(name)
    return model.TAGS, body


def cel_body(layer: int, values: Pixels, mask: Mask, empty_value: int) -> bytes:
    box = mask.box
    data = np.where(mask.bits[..., None], values[box.slices], np.uint8(empty_value)).tobytes()
    head = struct.pack("<HhhBH7xHH", layer, box.left, box.top, _OPAQUE, model.PACKED_CEL, box.width, box.height)
    return head + zlib.compress(data)


def _slices(picture: Picture) -> Iterator[Chunk]:
    """Yield a slice for each named box. The origin and the borders each get a slice that covers the canvas."""
    height, width = picture.frames[0].shape[:2]
    canvas = (0, 0, width, height)

    def center(borders: Borders) -> tuple[int, int, int, int]:
        return borders.left, borders.top, width - borders.left - borders.right, height - borders.top - borders.bottom

    if any(picture.origins):
        with_pivots = [(*canvas, *origin) if origin else None for origin in picture.origins]
        yield _slice(model.ORIGIN_SLICE, model.PIVOT, with_pivots)
    if any(picture.borders):
        with_centers = [(*canvas, *center(borders)) if borders else None for borders in picture.borders]
        yield _slice(model.BORDERS_SLICE, model.NINE_PATCH, with_centers)
    for name in dict.fromkeys(name for boxes in picture.boxes for name in boxes):
        yield _slice(name, flags=0, fields_by_frame=[boxes.get(name) for boxes in picture.boxes])


def _slice(name: str, flags: int, fields_by_frame: Sequence[tuple[int, ...] | None]) -> Chunk:
    """Encode a slice, with a key at each frame where its fields change. A key of zeros hides the slice."""
    field_count = max(len(fields) for fields in fields_by_frame if fields)
    zeros = (0,) * field_count
    keys = []
    previous = None
    for frame, fields in enumerate(fields_by_frame):
        if fields != previous:
            keys.append(struct.pack(f"<I{field_count}i", frame, *(fields or zeros)))
        previous = fields
    return model.SLICE, struct.pack("<II4x", len(keys), flags) + _encode_text(name) + b"".join(keys)
