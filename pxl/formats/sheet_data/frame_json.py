"""The JSON of Aseprite and TexturePacker, as a hash or an array, with what PixiJS and Phaser add to it."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct, field

from pxl import limits
from pxl.color.pixels import Size
from pxl.formats.sheet_data.fields import Length, Number, Position
from pxl.geometry.mask import Box
from pxl.semantics.animation import DEFAULT_DURATION, Tag
from pxl.semantics.drawing import Borders
from pxl.semantics.sheet import Clip, PackedFrame, SheetData, pivot_point


class _Size(Struct):
    w: Length
    h: Length


class _Rectangle(_Size):
    x: Position
    y: Position

    def borders_in(self, size: Size) -> Borders:
        """Return the borders of a nine-slice of this size that has this rectangle as its centre."""
        return Borders(self.x, size[0] - self.x - self.w, self.y, size[1] - self.y - self.h)


class _Point(Struct):
    x: Number
    y: Number


class _Frame(Struct, rename="camel"):
    frame: _Rectangle  # Its width and height are those before it was turned.
    filename: str | int = ""
    rotated: bool = False
    sprite_source_size: _Rectangle | None = None
    source_size: _Size | None = None
    duration: Length | None = None
    pivot: _Point | None = None
    anchor: _Point | None = None
    borders: dict[str, Length] | None = None
    scale9_borders: _Rectangle | None = None


class _Tag(Struct):
    name: str
    start: Length = field(name="from")
    end: Length = field(name="to")
    direction: Literal["forward", "reverse", "pingpong", "pingpong_reverse"] = "forward"
    repeat: Length = 0


class _SliceKey(Struct):
    frame: Length
    bounds: _Rectangle
    center: _Rectangle | None = None
    pivot: _Point | None = None


class _Slice(Struct):
    name: str
    keys: list[_SliceKey]


class _Page(Struct):
    frames: dict[str, _Frame] | list[_Frame] = []
    image: str = ""
    size: _Size | None = None


class _Meta(Struct, rename="camel"):
    image: str = ""
    size: _Size | None = None
    frame_tags: list[_Tag] = []
    slices: list[_Slice] = []


class _File(Struct):
    frames: dict[str, _Frame] | list[_Frame] = []
    textures: list[_Page] = []  # The pages of one of Phaser's multi-atlases.
    animations: dict[str, list[str]] = {}
    meta: _Meta = field(default_factory=_Meta)


def read(text: str, path: Path, size: Size) -> list[SheetData]:
    file = msgspec.convert(json.loads(text, object_pairs_hook=_with_unique_keys), _File, strict=False)
    pages = file.textures or [_Page(file.frames, file.meta.image, file.meta.size)]
    return [_sheet(page, file, path) for page in pages if page.frames]


def _with_unique_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """Build a JSON object, and rename repeated keys. Aseprite repeats a key if frame names lack the frame's number."""
    members: dict[str, object] = {}
    for place, (key, value) in enumerate(pairs):
        members[f"{key} {place}" if key in members else key] = value
    return members


def _sheet(page: _Page, file: _File, path: Path) -> SheetData:
    if isinstance(page.frames, dict):
        names, entries = list(page.frames), list(page.frames.values())
    else:
        names, entries = [str(entry.filename) for entry in page.frames], page.frames
    if len(entries) * sum(len(named_slice.keys) for named_slice in file.meta.slices) > limits.SLICE_KEYS:
        raise limits.exceeded(f"its slice keys times its frames are more than the limit of {limits.SLICE_KEYS:,}")
    frames = [_with_slices(_frame(entry), index, file.meta.slices) for index, entry in enumerate(entries)]
    size = (page.size.w, page.size.h) if page.size else None
    return SheetData(path, page.image, frames, list(_clips(names, entries, file)), size=size)


def _frame(entry: _Frame) -> PackedFrame:
    width, height = entry.frame.w, entry.frame.h
    cell = Box(0, 0, height, width) if entry.rotated else Box(0, 0, width, height)
    offset = (entry.sprite_source_size.x, entry.sprite_source_size.y) if entry.sprite_source_size else (0, 0)
    whole = entry.source_size or entry.frame
    # Aseprite's inner padding makes a cell larger than its sprite.
    size = max(whole.w, offset[0] + width), max(whole.h, offset[1] + height)
    pivot = entry.pivot or entry.anchor
    borders = entry.scale9_borders.borders_in(size) if entry.scale9_borders else None
    if entry.borders:
        borders = Borders(*(entry.borders.get(side, 0) for side in Borders._fields))
    origin = pivot_point(pivot.x, pivot.y, size) if pivot else None
    turns = -1 if entry.rotated else 0  # TexturePacker turns clockwise.
    return PackedFrame(cell.moved(entry.frame.x, entry.frame.y), size, offset, turns, origin, borders)


def _with_slices(frame: PackedFrame, index: int, slices: Sequence[_Slice]) -> PackedFrame:
    """Add the slices' boxes to the frame with this index. The first pivot and centre give its origin and borders."""
    for named_slice in slices:
        # A key describes its slice from its frame until the next key. A key of no size hides the slice.
        earlier = [key for key in named_slice.keys if key.frame <= index]
        key = max(earlier, key=lambda key: key.frame, default=None)
        if not key or not key.bounds.w or not key.bounds.h:
            continue
        box = key.bounds
        frame = frame._replace(boxes={**frame.boxes, named_slice.name: (box.x, box.y, box.w, box.h)})
        if key.pivot and not frame.origin:
            frame = frame._replace(origin=(box.x + round(key.pivot.x), box.y + round(key.pivot.y)))
        if key.center and not frame.borders:
            center = _Rectangle(key.center.w, key.center.h, box.x + key.center.x, box.y + key.center.y)
            frame = frame._replace(borders=center.borders_in(frame.size))
    return frame


def _tags(stored_tags: Sequence[_Tag], frame_count: int) -> dict[str, Tag]:
    """Return the tags by name. A name that is taken gets a number."""
    tags: dict[str, Tag] = {}
    for tag in stored_tags:
        if not tag.start <= tag.end < frame_count:
            raise ValueError(f"the tag {tag.name!r} has frames {tag.start} to {tag.end}, of {frame_count}")
        name = tag.name
        copies = 1
        while name in tags:
            copies += 1
            name = f"{tag.name}-{copies}"
        loop = False if tag.repeat else None
        tags[name] = Tag(tag.start, tag.end, loop, direction=tag.direction, repeat=tag.repeat or None)
    return tags


def _clips(names: Sequence[str], entries: Sequence[_Frame], file: _File) -> Iterator[Clip]:
    """Yield an unnamed clip of all frames if the file has Aseprite's tags or durations, and then PixiJS's clips."""
    tags = _tags(file.meta.frame_tags, len(entries))
    has_durations = len(entries) > 1 and entries[0].duration
    if tags or (has_durations and not file.animations):
        yield Clip("", range(len(entries)), [entry.duration or DEFAULT_DURATION for entry in entries], tags)
    index_of = {name: index for index, name in enumerate(names)}
    for name, members in file.animations.items():
        # An animation that goes on to another page cannot be played from this one.
        if members and all(member in index_of for member in members):
            yield Clip(name, [index_of[member] for member in members])
