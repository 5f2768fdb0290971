"""From the bytes of an Aseprite file to its layers, cels, tags and slices."""

from collections import Counter
from collections.abc import Container
from fractions import Fraction

import numpy as np

from pxl import limits
from pxl.formats.aseprite import model
from pxl.formats.aseprite.model import Bitmap, Cel, Layer, SliceKey, Sprite, StoredFrame, Tileset
from pxl.formats.binary import Cursor, damaged
from pxl.formats.pillow import is_srgb
from pxl.geometry.mask import Box
from pxl.semantics.animation import DEFAULT_DURATION, DIRECTIONS, Tag
from pxl.semantics.metadata import AS_SAVED, LayerChoice

_VISIBLE, _BACKGROUND, _REFERENCE = 1, 8, 64
_GROUP, _TILEMAP = 1, 2
_RAW_CEL, _LINKED_CEL, _PACKED_CEL, _TILEMAP_CEL = range(4)
_ICC_PROFILE = 2
_DEFAULT_COLORS = ((0, 0, 0, 0), (0, 0, 0, 255), (0, 0, 255, 255))  # Of a layer, a tag and a slice.


def read_sprite(data: bytes, choice: LayerChoice = AS_SAVED) -> Sprite:
    file = Cursor(data)
    count, width, height, depth, flags, speed, transparent, wide, high = file.read("6xHHHHIH8xB5xBB92x")
    if depth not in (8, 16, 32) or not count * width * height:
        raise damaged("its header is not that of an Aseprite sprite")
    limits.check_frames(count, width, height)
    ratio = Fraction(wide, high).as_integer_ratio() if wide and high else (1, 1)
    options = bool(flags & 1), bool(flags & 2), bool(flags & 4)
    reader = _Reader(Sprite(width, height, depth // 8, transparent, *options, ratio), count, choice)
    for _ in range(count):
        size, mark, few_chunks, duration, chunks = file.read("IHHH2xI")
        if mark != model.FRAME_MARK:
            raise damaged("a frame does not begin where it should")
        reader.frame(Cursor(file.take(size - 16)), chunks or few_chunks, duration or speed or DEFAULT_DURATION)
    reader.sprite.slices = {name: sorted(keys, key=lambda key: key.frame) for name, keys in reader.slices.items()}
    if count * sum(map(len, reader.slices.values())) > limits.SLICE_KEYS:
        raise limits.exceeded(f"its slices, times its frames, are more than the limit of {limits.SLICE_KEYS:,}")
    if sum(len(text) for frame in reader.sprite.frames for text in frame.events.values()) > limits.SOURCE_BYTES:
        raise limits.exceeded(f"the user data of its cels is more than the limit of {limits.SOURCE_BYTES:,} characters")
    return reader.sprite


def _text(chunk: Cursor) -> str:
    return bytes(chunk.take(*chunk.read("H"))).decode(errors="replace")


class _Reader:
    def __init__(self, sprite: Sprite, frame_count: int, choice: LayerChoice) -> None:
        self.sprite = sprite
        self.frame_count = frame_count
        self.choice = choice
        self.cel_layer = 0  # That of the last cel.
        self.slices: dict[str, list[SliceKey]] = {}
        self.groups: list[Layer] = []  # Those that the next layer may be in, outermost first.
        self.children: Counter[Layer | None] = Counter()
        self.has_new_palette = False
        self.repeats: Counter[tuple[str, str]] = Counter()

    def frame(self, body: Cursor, chunks: int, duration: int) -> None:
        frames = self.sprite.frames
        frames.append(StoredFrame(duration, frames[-1].palette.copy() if frames else np.zeros((256, 4), np.uint8)))
        self.has_new_palette = False
        readers = {
            model.OLD_PALETTE: lambda chunk: self.old_palette(chunk, 255),
            model.OLDEST_PALETTE: lambda chunk: self.old_palette(chunk, 63),
            model.LAYER: self.layer,
            model.CEL: self.cel,
            model.TAGS: self.tags,
            model.PALETTE: self.palette,
            model.SLICE: self.slice,
            model.TILESET: self.tileset,
            model.COLOR_PROFILE: self.color_profile,
        }
        before = None
        for _ in range(chunks):
            size, kind = body.read("IH")
            chunk = Cursor(body.take(size - 6))
            frames[-1].chunks.append((kind, chunk.data))
            if kind in readers:
                readers[kind](chunk)
            elif kind == model.USER_DATA:
                self.user_data(chunk, before)
            elif kind != model.CEL_EXTRA:
                self.sprite.unread[f"the Aseprite chunk {kind:#06x}"] = None
            before = kind
        if len(frames) > 1 and not np.array_equal(frames[-1].palette, frames[0].palette):
            self.sprite.has_plain_palette = False

    def user_data(self, chunk: Cursor, before: int | None) -> None:
        """It belongs to the chunk before it. After the first palette, that is the sprite."""
        is_of_sprite = len(self.sprite.frames) == 1 and before in (model.PALETTE, model.OLD_PALETTE)
        (flags,) = chunk.read("I")
        text = _text(chunk) if flags & 1 else ""
        has_color = flags & 2 and chunk.read("4B") not in _DEFAULT_COLORS
        if is_of_sprite:
            self.sprite.text = text
        elif text and before in (model.CEL, model.CEL_EXTRA):
            self.sprite.frames[-1].events[self.cel_layer] = text
        if (text and not is_of_sprite) or has_color or flags & 4:
            self.sprite.unread["the user data"] = None

    def color_profile(self, chunk: Cursor) -> None:
        kind, has_gamma = chunk.read("HH")
        if has_gamma or (kind == _ICC_PROFILE and not is_srgb(bytes(chunk.data))):
            self.sprite.unread["the colour profile"] = None

    def unique(self, name: str, kind: str, taken: Container[str]) -> str:
        """Aseprite lets tags, and slices, share a name or have none."""
        base = name = name or kind
        while name in taken:
            self.repeats[kind, base] += 1
            name = f"{base}-{self.repeats[kind, base] + 1}"
        return name

    def old_palette(self, chunk: Cursor, most: int) -> None:
        if self.has_new_palette:
            return
        index = 0
        for _ in range(*chunk.read("H")):
            skipped, count = chunk.read("BB")
            colors = np.frombuffer(chunk.take(3 * (count or 256)), np.uint8).reshape(-1, 3)
            entries = self.sprite.frames[-1].palette[index + skipped :][: len(colors)]
            entries[:, :3] = (colors if most == 255 else colors << 2 | colors >> 4)[: len(entries)]
            entries[:, 3] = 255
            index += skipped + len(colors)
        self.sprite.palette_size = max(self.sprite.palette_size, index)

    def palette(self, chunk: Cursor) -> None:
        size, first, last = chunk.read("III8x")
        if not size:
            return
        self.has_new_palette = True
        self.sprite.palette_size = max(self.sprite.palette_size, size)
        for index in range(first, min(last, 255) + 1):  # A pixel can refer to no more.
            flags, *color = chunk.read("H4B")
            self.sprite.frames[-1].palette[index] = color
            if flags & 1:
                _text(chunk)
            if flags & 1 or size > 256:
                self.sprite.has_plain_palette = False

    def layer(self, chunk: Cursor) -> None:
        flags, kind, level, blend, opacity = chunk.read("HHH4xHB3x")
        name, sprite = _text(chunk), self.sprite
        if level > len(self.groups) or kind > _TILEMAP:
            raise damaged("a layer is of no known kind, or in no group")
        if level > limits.NESTING:
            raise limits.exceeded(f"its groups are nested deeper than the limit of {limits.NESTING}")
        del self.groups[level:]
        parent = self.groups[-1] if self.groups else None
        path = f"{parent.path}/{name}" if parent else name
        shows, is_left_out = self.visibility({name, path}, flags, parent)
        is_reference, is_background, is_group = bool(flags & _REFERENCE), bool(flags & _BACKGROUND), kind == _GROUP
        if is_background or sprite.pixel_bytes == 1:  # Aseprite exports indexes, which cannot be blended.
            blend, opacity = 0, 255
        elif not (sprite.has_layer_opacity or is_group):
            opacity = 255
        tileset = chunk.read("I")[0] if kind == _TILEMAP else None
        index = len(sprite.layers)
        place = self.children[parent] if sprite.composes_groups else index
        self.children[parent] += 1
        layer = Layer(
            index,
            place,
            name,
            path,
            shows,
            is_left_out,
            is_reference,
            is_background,
            is_group,
            blend,
            opacity,
            tileset,
            parent,
        )
        sprite.layers.append(layer)
        if is_group:
            self.groups.append(layer)

    def visibility(self, names: set[str], flags: int, parent: Layer | None) -> tuple[bool, bool]:
        """Whether a layer shows, and whether the choice leaves it out. One that is not named follows its group."""
        only, ignored = self.choice
        if names.intersection(only):
            return not flags & _REFERENCE, False
        if names.intersection(ignored) or (parent.is_left_out if parent else only):
            return False, True
        is_visible = flags & (_VISIBLE | _REFERENCE) == _VISIBLE
        return is_visible and (parent is None or parent.shows), False

    def cel(self, chunk: Cursor) -> None:
        layer, x, y, opacity, kind, z = chunk.read("HhhBHh5x")
        if layer >= len(self.sprite.layers) or self.sprite.layers[layer].is_group or kind > _TILEMAP_CEL:
            raise damaged("a cel is of no known kind, or on no layer")
        frames = self.sprite.frames
        self.cel_layer = layer
        content: Bitmap | int
        if kind == _LINKED_CEL:
            (content,) = chunk.read("H")
            # Linked cels share their user data, which is stored only with the first.
            if content < len(frames) and layer in frames[content].events:
                frames[-1].events[layer] = frames[content].events[layer]
        elif kind == _TILEMAP_CEL:
            width, height, bits, *masks = chunk.read("HHH4I10x")
            if bits not in (8, 16, 32):
                raise damaged(f"a tilemap has tiles of {bits} bits")
            content = Bitmap(width, height, chunk.take(chunk.left), True, bits // 8, tuple(masks))
        else:
            width, height = chunk.read("HH")
            content = Bitmap(width, height, chunk.take(chunk.left), kind == _PACKED_CEL)
        frames[-1].cels[layer] = Cel(x, y, opacity, z, content)

    def tags(self, chunk: Cursor) -> None:
        for _ in range(*chunk.read("H8x")):
            start, end, direction, repeats = chunk.read("HHBH10x")
            name = self.unique(_text(chunk), "tag", self.sprite.tags)
            end = min(end, self.frame_count - 1)
            if start <= end:
                way = DIRECTIONS[direction if direction < len(DIRECTIONS) else 0]
                usual = 2 if way.startswith("pingpong") else 1  # What not looping means, with no count.
                repeat = repeats if repeats not in (0, usual) else None
                self.sprite.tags[name] = Tag(start, end, False if repeats else None, direction=way, repeat=repeat)

    def slice(self, chunk: Cursor) -> None:
        count, flags = chunk.read("II4x")
        keys = self.slices.setdefault(self.unique(_text(chunk), "slice", self.slices), [])
        for _ in range(count):
            frame, x, y, width, height = chunk.read("IiiII")
            left, top, across, down = chunk.read("iiII") if flags & 1 else (0, 0, 0, 0)
            center = Box(left, top, left + across, top + down).moved(x, y) if flags & 1 else None
            dx, dy = chunk.read("ii") if flags & 2 else (0, 0)
            if max(map(abs, (x, y, width, height, x + dx, y + dy))) > limits.COORDINATE:
                raise damaged("a slice lies far outside the canvas")
            keys.append(SliceKey(frame, (x, y, width, height), (x + dx, y + dy) if flags & 2 else None, center))

    def tileset(self, chunk: Cursor) -> None:
        number, flags, tiles, width, height = chunk.read("IIIHH16x")
        name = _text(chunk)
        if not width * height:
            raise damaged("a tileset's tiles have no size")
        chunk.take(8 if flags & 1 else 0)  # A link to another file.
        data = chunk.take(*chunk.read("I")) if flags & 2 else None
        self.sprite.tilesets[number] = Tileset(name, tiles, width, height, data, bool(flags & 4))
