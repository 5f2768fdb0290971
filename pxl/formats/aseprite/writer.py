"""From a Picture to an Aseprite file. The layers are those of its evidence."""

import struct
import zlib
from collections.abc import Iterator, Sequence

import numpy as np

from pxl import limits
from pxl.color.pixels import Pixels, as_colors, distinct_colors
from pxl.color.rgba import RGBA, TRANSPARENT
from pxl.diagnostics import PxlError
from pxl.formats.aseprite import model
from pxl.formats.indexed import MOST_COLORS
from pxl.formats.picture import Picture, Warn
from pxl.geometry.mask import Mask
from pxl.semantics.animation import DEFAULT_DURATION, DIRECTIONS

Chunk = tuple[int, bytes]  # Its kind and its body.

_LONGEST = 0xFFFF  # Of a duration, a text and a count.
_VISIBLE_AND_EDITABLE, _HAS_LAYER_OPACITY, _PACKED_CEL = 3, 1, 2
_NINE_PATCH, _PIVOT = 1, 2


def encode_aseprite(picture: Picture, warn: Warn) -> bytes:
    height, width = picture.frames[0].shape[:2]
    limits.check_frames(len(picture.frames), width, height)
    metadata, is_indexed = picture.metadata, picture.metadata.mode == "P"
    palette = list(metadata.palette) or as_colors(distinct_colors(picture.frames)[:MOST_COLORS].view(np.uint8))
    if is_indexed and all(color[3] for color in palette):  # Every layer needs an entry for where it is empty.
        if len(palette) == MOST_COLORS:
            raise PxlError(f"an indexed Aseprite file holds {MOST_COLORS - 1} visible colours", "leave out --indexed")
        palette.append(TRANSPARENT)
    clear = [color[3] for color in palette].index(0) if is_indexed else 0
    masks = [_layer_masks(picture, index) for index in range(len(picture.frames))]
    layers = {name: at for at, name in enumerate(dict.fromkeys(name for frame in masks for name in frame))}
    durations = _durations(picture, warn)
    frames = []
    for index, frame in enumerate(masks):
        chunks = list(_first_chunks(picture, palette, list(layers), warn)) if not index else []
        values = metadata.indexes[index][..., None] if is_indexed else picture.frames[index]
        for name in sorted(frame, key=layers.__getitem__):
            chunks.append((model.CEL, cel_body(layers[name], values, frame[name], clear)))
        frames.append(encode_frame(chunks, durations[index]))
    size, ratio = 128 + sum(map(len, frames)), metadata.pixel_ratio
    if max(ratio) > 255:
        warn("an Aseprite file cannot hold this pixel ratio, so it was left out")
        ratio = (1, 1)
    header = struct.pack("<I5H", size, model.FILE_MARK, len(frames), width, height, 8 if is_indexed else 32)
    header += struct.pack("<IH8xB3xHBB", _HAS_LAYER_OPACITY, DEFAULT_DURATION, clear, len(palette), *ratio)
    return header.ljust(128, b"\0") + b"".join(frames)


def _layer_masks(picture: Picture, index: int) -> dict[str, Mask]:
    """What no layer of the evidence covers goes on one more."""
    masks = dict(picture.evidence[index].layers) if picture.evidence else {}
    rest = picture.frames[index][..., 3] > 0
    for mask in masks.values():
        rest[mask.box.slices] &= ~mask.bits
    return {name: mask for name, mask in {"Layer 1": Mask.of(rest), **masks}.items() if mask}


def _durations(picture: Picture, warn: Warn) -> list[int]:
    durations = list(picture.durations or [DEFAULT_DURATION])
    for name, tag in picture.tags.items():
        if tag.fps and any(one != max(1, round(1000 / tag.fps)) for one in durations[tag.start : tag.end + 1]):
            warn(f"an Aseprite tag has no speed of its own, so {name} plays at that of its frames")
    if max(durations) > _LONGEST:
        warn("an Aseprite file holds durations of up to 65 seconds, so some were shortened")
    return [min(max(1, one), _LONGEST) for one in durations]


def encode_frame(chunks: Sequence[Chunk], duration: int) -> bytes:
    data, count = b"".join(struct.pack("<IH", 6 + len(body), kind) + body for kind, body in chunks), len(chunks)
    return struct.pack("<IHHH2xI", 16 + len(data), model.FRAME_MARK, min(count, _LONGEST), duration, count) + data


def palette_body(palette: Sequence[RGBA]) -> bytes:
    entries = b"".join(bytes((0, 0, *color)) for color in palette)
    return struct.pack("<III8x", len(palette), 0, len(palette) - 1) + entries


def layer_body(name: str) -> bytes:
    return struct.pack("<H10xB3x", _VISIBLE_AND_EDITABLE, 255) + _text(name)


def _text(text: str) -> bytes:
    data = text.encode(errors="replace")[:_LONGEST]
    return struct.pack("<H", len(data)) + data


def _first_chunks(picture: Picture, palette: list[RGBA], layers: list[str], warn: Warn) -> Iterator[Chunk]:
    yield model.PALETTE, palette_body(palette)
    if comment := picture.metadata.as_comment():
        if len(comment.encode(errors="replace")) > _LONGEST:
            warn("an Aseprite file holds 64 KiB of text, so the rest was cut off")
        yield model.USER_DATA, struct.pack("<I", 1) + _text(comment)
    if picture.tags:
        yield _tags(picture)
    for name in layers or ["Layer 1"]:
        yield model.LAYER, layer_body(name)
    yield from _slices(picture)


def _tags(picture: Picture) -> Chunk:
    body = struct.pack("<H8x", len(picture.tags))
    for name, tag in picture.tags.items():
        once = 2 if tag.direction.startswith("pingpong") else 1
        repeat = tag.repeat or (once if tag.loop is False else 0)
        fields = tag.start, tag.end, DIRECTIONS.index(tag.direction), min(repeat, _LONGEST)
        body += struct.pack("<HHBH10x", *fields) + _text(name)
    return model.TAGS, body


def cel_body(layer: int, values: Pixels, mask: Mask, clear: int) -> bytes:
    box = mask.box
    data = np.where(mask.bits[..., None], values[box.slices], np.uint8(clear)).tobytes()
    head = struct.pack("<HhhBH7xHH", layer, box.left, box.top, 255, _PACKED_CEL, box.width, box.height)
    return head + zlib.compress(data)


def _slices(picture: Picture) -> Iterator[Chunk]:
    height, width = picture.frames[0].shape[:2]
    whole = (0, 0, width, height)
    if any(picture.origins):
        yield _slice(model.ORIGIN_SLICE, _PIVOT, [origin and (*whole, *origin) for origin in picture.origins])
    if any(picture.borders):
        keys = [
            one and (*whole, one.left, one.top, width - one.left - one.right, height - one.top - one.bottom)
            for one in picture.borders
        ]
        yield _slice(model.BORDERS_SLICE, _NINE_PATCH, keys)
    for name in dict.fromkeys(name for boxes in picture.boxes for name in boxes):
        yield _slice(name, 0, [boxes.get(name) for boxes in picture.boxes])


def _slice(name: str, flags: int, frames: Sequence[tuple[int, ...] | None]) -> Chunk:
    """A key is written where the numbers change. One of no size hides the slice."""
    count = max(len(numbers) for numbers in frames if numbers)
    keys = [
        struct.pack(f"<I{count}i", index, *(numbers or [0] * count))
        for index, (before, numbers) in enumerate(zip([None, *frames], frames))
        if numbers != before
    ]
    return model.SLICE, struct.pack("<II4x", len(keys), flags) + _text(name) + b"".join(keys)
