"""Parsing the bytes of an Aseprite file into its layers, cels, tags and slices."""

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

_ORDINARY, _GROUP, _TILEMAP = range(3)  # The kinds of layer.
_ICC_PROFILE = 2
_HAS_NAME = 1  # The flag of a palette entry.
_LINKS_TO_FILE, _HAS_TILES, _ZERO_IS_EMPTY = 1, 2, 4  # The flags of a tileset.
_DEFAULT_COLORS = ((0, 0, 0, 0), (0, 0, 0, 255), (0, 0, 255, 255))  # Aseprite gives these to layers, tags and slices.


def read_sprite(data: bytes, choice: LayerChoice = AS_SAVED) -> Sprite:
    file = Cursor(data)
    # `read` takes a format of the `struct` module, in which "6x" skips six bytes.
    frame_count, width, height, bits_per_pixel, flags, default_duration = file.read("6xHHHHIH")
    transparent_index, pixel_width, pixel_height = file.read("8xB5xBB92x")
    if bits_per_pixel not in (8, 16, 32) or 0 in (frame_count, width, height):
        raise damaged("its header is not that of an Aseprite sprite")
    limits.check_frames(frame_count, width, height)
    pixel_ratio = Fraction(pixel_width, pixel_height) if pixel_width and pixel_height else Fraction(1)
    sprite = Sprite(
        width,
        height,
        mode=bits_per_pixel // 8,  # A colour mode's value is the number of bytes in a pixel.
        transparent_index=transparent_index,
        has_layer_opacity=bool(flags & model.HAS_LAYER_OPACITY),
        composes_groups=bool(flags & model.COMPOSES_GROUPS),
        has_layer_ids=bool(flags & model.HAS_LAYER_IDS),
        pixel_ratio=pixel_ratio.as_integer_ratio(),
    )
    reader = _Reader(sprite, frame_count, choice)
    for _ in range(frame_count):
        size, mark, old_chunk_count, duration, chunk_count = file.read("IHHH2xI")
        if mark != model.FRAME_MARK:
            raise damaged("a frame does not begin where it should")
        body = Cursor(file.take(size - model.FRAME_HEADER_SIZE))
        # A chunk count or a duration of 0 means that the older field for it applies.
        reader.read_frame(body, chunk_count or old_chunk_count, duration or default_duration or DEFAULT_DURATION)
    slice_key_count = sum(len(keys) for keys in sprite.slices.values())
    if frame_count * slice_key_count > limits.SLICE_KEYS:
        raise limits.exceeded(f"its slices, times its frames, are more than the limit of {limits.SLICE_KEYS:,}")
    user_data_length = sum(len(text) for frame in sprite.frames for text in frame.events.values())
    if user_data_length > limits.SOURCE_BYTES:
        raise limits.exceeded(f"the user data of its cels is more than the limit of {limits.SOURCE_BYTES:,} characters")
    return sprite


def _read_text(chunk: Cursor) -> str:
    (length,) = chunk.read("H")
    return bytes(chunk.take(length)).decode(errors="replace")


class _Reader:
    """Adds what each chunk holds to `sprite`. Chunks must be read in the order of the file."""

    def __init__(self, sprite: Sprite, frame_count: int, choice: LayerChoice) -> None:
        self.sprite = sprite
        self.frame_count = frame_count
        self.choice = choice
        self.layer_of_last_cel = 0
        self.open_groups: list[Layer] = []  # The groups that the next layer may be in, outermost first.
        self.child_counts: Counter[Layer | None] = Counter()
        self.frame_has_palette_chunk = False
        self.name_repeats: Counter[tuple[str, str]] = Counter()

    def read_frame(self, body: Cursor, chunk_count: int, duration: int) -> None:
        frames = self.sprite.frames
        palette = frames[-1].palette.copy() if frames else np.zeros((256, 4), np.uint8)
        frame = StoredFrame(duration, palette)
        frames.append(frame)
        self.frame_has_palette_chunk = False
        readers = {
            model.OLD_PALETTE: lambda chunk: self.read_old_palette(chunk, has_6_bit_channels=False),
            model.OLDEST_PALETTE: lambda chunk: self.read_old_palette(chunk, has_6_bit_channels=True),
            model.LAYER: self.read_layer,
            model.CEL: self.read_cel,
            model.TAGS: self.read_tags,
            model.PALETTE: self.read_palette,
            model.SLICE: self.read_slice,
            model.TILESET: self.read_tileset,
            model.COLOR_PROFILE: self.read_color_profile,
        }
        previous_kind = None
        for _ in range(chunk_count):
            size, kind = body.read("IH")
            chunk = Cursor(body.take(size - model.CHUNK_HEADER_SIZE))
            frame.chunks.append((kind, chunk.data))
            if kind in readers:
                readers[kind](chunk)
            elif kind == model.USER_DATA:
                self.read_user_data(chunk, previous_kind)
            elif kind != model.CEL_EXTRA:
                self.note_unread(f"the Aseprite chunk {kind:#06x}")
            previous_kind = kind
        if not np.array_equal(frame.palette, frames[0].palette):  # The palette changes from frame to frame.
            self.sprite.has_plain_palette = False

    def note_unread(self, phrase: str) -> None:
        self.sprite.unread[phrase] = None

    def read_user_data(self, chunk: Cursor, previous_kind: int | None) -> None:
        """User data belongs to the chunk before it. After the first frame's palette, it belongs to the sprite."""
        is_of_sprite = len(self.sprite.frames) == 1 and previous_kind in (model.PALETTE, model.OLD_PALETTE)
        (flags,) = chunk.read("I")
        text = _read_text(chunk) if flags & model.HAS_TEXT else ""
        color = chunk.read("4B") if flags & model.HAS_COLOR else None
        has_chosen_color = color is not None and color not in _DEFAULT_COLORS
        if is_of_sprite:
            self.sprite.text = text
        elif text and previous_kind in (model.CEL, model.CEL_EXTRA):
            self.sprite.frames[-1].events[self.layer_of_last_cel] = text
        # Only the sprite's own text is written to a new file. A cel's text serves as an event, but is lost too.
        loses_text = bool(text) and not is_of_sprite
        if loses_text or has_chosen_color or flags & model.HAS_PROPERTIES:
            self.note_unread("the user data")

    def read_color_profile(self, chunk: Cursor) -> None:
        kind, has_gamma = chunk.read("HH")
        if has_gamma or (kind == _ICC_PROFILE and not is_srgb(bytes(chunk.data))):
            self.note_unread("the colour profile")

    def unique_name(self, name: str, kind: str, taken: Container[str]) -> str:
        """Add a number to a name that is taken. Aseprite lets tags and slices share a name or have none."""
        name = base = name or kind
        while name in taken:
            self.name_repeats[kind, base] += 1
            name = f"{base}-{self.name_repeats[kind, base] + 1}"  # The first repeat gets the number 2.
        return name

    def read_old_palette(self, chunk: Cursor, has_6_bit_channels: bool) -> None:
        """Read a palette chunk of an old kind, unless the frame has one of the current kind."""
        if self.frame_has_palette_chunk:
            return
        (run_count,) = chunk.read("H")
        index = 0
        for _ in range(run_count):
            skipped, count = chunk.read("BB")
            count = count or 256  # The count is one byte, so 256 is stored as 0.
            index += skipped
            colors = np.frombuffer(chunk.take(3 * count), np.uint8).reshape(-1, 3)
            if has_6_bit_channels:
                colors = ((colors << 2) | (colors >> 4)).astype(np.uint8)  # This stretches 0-63 to 0-255.
            entries = self.sprite.frames[-1].palette[index : index + count]
            entries[:, :3] = colors[: len(entries)]  # Colours past the palette's 256 entries are dropped.
            entries[:, 3] = 255
            index += count
        self.sprite.palette_size = max(self.sprite.palette_size, index)

    def read_palette(self, chunk: Cursor) -> None:
        size, first, last = chunk.read("III8x")
        if not size:
            return
        self.frame_has_palette_chunk = True
        self.sprite.palette_size = max(self.sprite.palette_size, size)
        for index in range(first, min(last, 255) + 1):  # A pixel is one byte, so it cannot use a later entry.
            flags, *color = chunk.read("H4B")
            self.sprite.frames[-1].palette[index] = color
            if flags & _HAS_NAME:
                _read_text(chunk)  # The name is skipped.
            if flags & _HAS_NAME or size > 256:
                self.sprite.has_plain_palette = False

    def read_layer(self, chunk: Cursor) -> None:
        flags, kind, group_depth, blend, opacity = chunk.read("HHH4xHB3x")
        name = _read_text(chunk)
        if kind not in (_ORDINARY, _GROUP, _TILEMAP) or group_depth > len(self.open_groups):
            raise damaged("a layer is of no known kind, or in no group")
        if group_depth > limits.NESTING:
            raise limits.exceeded(f"its groups are nested deeper than the limit of {limits.NESTING}")
        del self.open_groups[group_depth:]  # The groups that this layer is not in have ended.
        parent = self.open_groups[-1] if self.open_groups else None
        path = f"{parent.path}/{name}" if parent else name
        shows, is_left_out = self.visibility({name, path}, flags, parent)
        is_background = bool(flags & model.BACKGROUND)
        # A background has nothing below it to blend with, and Aseprite exports an indexed sprite without blending.
        if is_background or self.sprite.is_indexed:
            blend, opacity = 0, 255  # Blend mode 0 is "normal".
        elif not self.sprite.has_layer_opacity and kind != _GROUP:
            opacity = 255
        (tileset,) = chunk.read("I") if kind == _TILEMAP else (None,)
        index = len(self.sprite.layers)
        layer = Layer(
            index=index,
            place=self.child_counts[parent] if self.sprite.composes_groups else index,
            name=name,
            path=path,
            shows=shows,
            is_left_out=is_left_out,
            is_reference=bool(flags & model.REFERENCE),
            is_background=is_background,
            is_group=kind == _GROUP,
            blend=blend,
            opacity=opacity,
            tileset=tileset,
            parent=parent,
        )
        self.child_counts[parent] += 1
        self.sprite.layers.append(layer)
        if layer.is_group:
            self.open_groups.append(layer)

    def visibility(self, names: set[str], flags: int, parent: Layer | None) -> tuple[bool, bool]:
        """Return whether a layer shows, and whether the user's choice of layers leaves it out."""
        chosen, ignored = self.choice
        is_reference = flags & model.REFERENCE  # A reference layer is an image to trace over, and never shows.
        if names.intersection(chosen):
            shows = not is_reference
            return shows, False
        # A layer that is not chosen follows its group. Outside a group, it is left out if other layers are chosen.
        is_left_out_by_default = parent.is_left_out if parent else bool(chosen)
        if names.intersection(ignored) or is_left_out_by_default:
            return False, True
        shows = bool(flags & model.VISIBLE) and not is_reference and (parent is None or parent.shows)
        return shows, False

    def read_cel(self, chunk: Cursor) -> None:
        layer, x, y = chunk.read("Hhh")
        opacity, kind = chunk.read("BH")
        z_index, _reserved = chunk.read("h5s")  # The z-index moves the cel up or down in the order of the layers.
        is_known_kind = kind <= model.TILEMAP_CEL
        if not is_known_kind or layer >= len(self.sprite.layers) or self.sprite.layers[layer].is_group:
            raise damaged("a cel is of no known kind, or on no layer")
        frames = self.sprite.frames
        self.layer_of_last_cel = layer
        content: Bitmap | int
        if kind == model.LINKED_CEL:
            (linked_frame,) = chunk.read("H")
            content = linked_frame
            # Linked cels share their user data, which is stored only with the first of them.
            if linked_frame < len(frames) and layer in frames[linked_frame].events:
                frames[-1].events[layer] = frames[linked_frame].events[layer]
        elif kind == model.TILEMAP_CEL:
            width, height, bits, *masks = chunk.read("HHH4I10x")
            if bits not in (8, 16, 32):
                raise damaged(f"a tilemap has tiles of {bits} bits")
            content = Bitmap(width, height, chunk.take(chunk.left), tile_bytes=bits // 8, tile_masks=tuple(masks))
        else:
            width, height = chunk.read("HH")
            content = Bitmap(width, height, chunk.take(chunk.left), is_packed=kind == model.PACKED_CEL)
        frames[-1].cels[layer] = Cel(x, y, opacity, z_index, content)

    def read_tags(self, chunk: Cursor) -> None:
        (count,) = chunk.read("H8x")
        for _ in range(count):
            start, end, direction_number, repeats = chunk.read("HHBH10x")
            name = self.unique_name(_read_text(chunk), "tag", self.sprite.tags)
            end = min(end, self.frame_count - 1)
            if start > end:
                continue
            direction = DIRECTIONS[direction_number] if direction_number < len(DIRECTIONS) else "forward"
            # With 0 repeats the tag loops. Playing a ping-pong once takes 2 repeats: one forward and one back.
            repeats_for_once = 2 if direction.startswith("pingpong") else 1
            loop = False if repeats else None  # None leaves the choice to the animation, which loops.
            repeat = None if repeats in (0, repeats_for_once) else repeats
            self.sprite.tags[name] = Tag(start, end, loop, direction=direction, repeat=repeat)

    def read_slice(self, chunk: Cursor) -> None:
        count, flags = chunk.read("II4x")
        name = self.unique_name(_read_text(chunk), "slice", self.sprite.slices)
        keys = [_read_slice_key(chunk, flags) for _ in range(count)]
        self.sprite.slices[name] = sorted(keys, key=lambda key: key.frame)

    def read_tileset(self, chunk: Cursor) -> None:
        number, flags, tiles, width, height = chunk.read("IIIHH16x")
        name = _read_text(chunk)
        if not width or not height:
            raise damaged("a tileset's tiles have no size")
        if flags & _LINKS_TO_FILE:
            chunk.read("II")  # The link is skipped.
        data = None
        if flags & _HAS_TILES:
            (length,) = chunk.read("I")
            data = chunk.take(length)
        self.sprite.tilesets[number] = Tileset(name, tiles, width, height, data, bool(flags & _ZERO_IS_EMPTY))


def _read_slice_key(chunk: Cursor, flags: int) -> SliceKey:
    """Read a slice's keyframe. Its centre and pivot are stored relative to the slice, and returned on the canvas."""
    frame, x, y, width, height = chunk.read("IiiII")
    center = pivot = None
    if flags & model.NINE_PATCH:
        left, top, center_width, center_height = chunk.read("iiII")
        center = Box(left, top, left + center_width, top + center_height).moved(x, y)
    if flags & model.PIVOT:
        dx, dy = chunk.read("ii")
        pivot = (x + dx, y + dy)
    pivot_x, pivot_y = pivot or (0, 0)
    if any(abs(number) > limits.COORDINATE for number in (x, y, width, height, pivot_x, pivot_y)):
        raise damaged("a slice lies far outside the canvas")
    return SliceKey(frame, (x, y, width, height), pivot, center)
