"""The JSON of Aseprite and TexturePacker, as a hash or an array, with what PixiJS and Phaser add to it."""

import json
from collections import Counter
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
        width, height = size
        return Borders(left=self.x, right=width - self.x - self.w, top=self.y, bottom=height - self.y - self.h)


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
    end: Position = field(name="to")  # Aseprite writes -1 if it left out every frame of the tag.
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
    parsed = json.loads(text, object_pairs_hook=_with_unique_keys)
    file = msgspec.convert(parsed, _File, strict=False)
    pages = file.textures or [_Page(file.frames, file.meta.image, file.meta.size)]
    return [_sheet(page, file, path) for page in pages if page.frames]


def _with_unique_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """Build a JSON object, and rename repeated keys. Aseprite repeats a key if frame names lack the frame's number."""
    members: dict[str, object] = {}
    for index, (key, value) in enumerate(pairs):
        unique_key = f"{key} {index}" if key in members else key
        members[unique_key] = value
    return members


def _sheet(page: _Page, file: _File, path: Path) -> SheetData:
    if isinstance(page.frames, dict):
        names, entries = list(page.frames), list(page.frames.values())
    else:
        names, entries = [str(entry.filename) for entry in page.frames], page.frames
    if len(entries) * len(file.meta.slices) > limits.SLICE_KEYS:
        raise limits.exceeded(f"its slices times its frames are more than the limit of {limits.SLICE_KEYS:,}")
    frames = [_frame(entry) for entry in entries]
    for named_slice in file.meta.slices:
        _add_slice(frames, named_slice)
    tags = file.meta.frame_tags
    warning = ""
    # Aseprite numbers a tag's frames as in the whole sprite, even if it exports only some of them.
    if not all(tag.start <= tag.end < len(frames) for tag in tags):
        tags = []
        warning = "its tags are not used, because they count frames that were not exported"
    clips = list(_clips(names, entries, _tags_by_name(tags), file.animations))
    size = (page.size.w, page.size.h) if page.size else None
    return SheetData(path, page.image, frames, clips, size=size, warning=warning)


def _frame(entry: _Frame) -> PackedFrame:
    width, height = entry.frame.w, entry.frame.h
    cell = Box(0, 0, height, width) if entry.rotated else Box(0, 0, width, height)
    left, top = (entry.sprite_source_size.x, entry.sprite_source_size.y) if entry.sprite_source_size else (0, 0)
    untrimmed = entry.source_size or entry.frame
    # Aseprite's inner padding can make a cell larger than the untrimmed sprite, so the size grows to hold the cell.
    size = max(untrimmed.w, left + width), max(untrimmed.h, top + height)
    pivot = entry.pivot or entry.anchor
    borders = entry.scale9_borders.borders_in(size) if entry.scale9_borders else None
    if entry.borders:
        borders = Borders(*(entry.borders.get(side, 0) for side in Borders._fields))
    origin = pivot_point(pivot.x, pivot.y, size) if pivot else None
    turns = -1 if entry.rotated else 0  # Quarter turns count anticlockwise, and TexturePacker turns clockwise.
    return PackedFrame(cell.moved(entry.frame.x, entry.frame.y), size, (left, top), turns, origin, borders)


def _add_slice(frames: list[PackedFrame], named_slice: _Slice) -> None:
    """Give each frame the slice's box. The first slice with a pivot or a centre also gives the origin or borders."""
    keys_by_frame = {key.frame: key for key in named_slice.keys}
    key = None
    for index, frame in enumerate(frames):
        # A slice's keys are keyframes: each one holds until the next. A key of no size hides the slice.
        key = keys_by_frame.get(index, key)
        if not key or not key.bounds.w or not key.bounds.h:
            continue
        box = key.bounds
        frame = frame._replace(boxes={**frame.boxes, named_slice.name: (box.x, box.y, box.w, box.h)})
        if key.pivot and not frame.origin:
            frame = frame._replace(origin=(box.x + round(key.pivot.x), box.y + round(key.pivot.y)))
        if key.center and not frame.borders:
            center = _Rectangle(x=box.x + key.center.x, y=box.y + key.center.y, w=key.center.w, h=key.center.h)
            frame = frame._replace(borders=center.borders_in(frame.size))
        frames[index] = frame


def _tags_by_name(stored_tags: Sequence[_Tag]) -> dict[str, Tag]:
    """Aseprite lets tags share a name or have none, so a name that is taken gets a number."""
    tags: dict[str, Tag] = {}
    name_clashes: Counter[str] = Counter()
    for tag in stored_tags:
        name = base = tag.name or "tag"
        while name in tags:
            name_clashes[base] += 1
            name = f"{base}-{name_clashes[base] + 1}"
        loop = False if tag.repeat else None  # A tag with a repeat count stops. For any other, looping is not stated.
        tags[name] = Tag(tag.start, tag.end, loop, direction=tag.direction, repeat=tag.repeat or None)
    return tags


def _clips(
    names: Sequence[str], entries: Sequence[_Frame], tags: dict[str, Tag], animations: dict[str, list[str]]
) -> Iterator[Clip]:
    """Yield an unnamed clip of all frames if there are Aseprite's tags or durations, and then PixiJS's animations."""
    is_timed_animation = len(entries) > 1 and entries[0].duration  # Aseprite gives even a single frame a duration.
    if tags or (is_timed_animation and not animations):
        yield Clip("", range(len(entries)), [entry.duration or DEFAULT_DURATION for entry in entries], tags)
    index_of = {name: index for index, name in enumerate(names)}
    for name, members in animations.items():
        # An animation that goes on to another page cannot be played from this one.
        if members and all(member in index_of for member in members):
            yield Clip(name, [index_of[member] for member in members])
