"""Pixie Engine's second format: a starting image and a history of commands, with lz-string pixels.

The structure is checked on reading. Pixels are unpacked each time that an op is played, so one image is held at a time.
"""

import base64
import binascii
import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from pxl import limits
from pxl.color.pixels import Size, clear_hidden_colors, packed, size_of, unpacked
from pxl.color.rgba import to_hex
from pxl.diagnostics import Finding, counted, quoted
from pxl.replay.canvas import Canvas, blank, canvas_at, errors_at_op, errors_prefixed
from pxl.replay.findings import Kind
from pxl.replay.model import Edit, Put, Replay, Resize, Track
from pxl.replay.pixie.lzstring import compress, decompress
from pxl.replay.pixie.values import NoReplayError, checked_value, damage_error, describe_value, whole_number
from pxl.semantics.drawing import Pixels

_EDITOR_SIZE = (64, 64)
_MOST_CACHED_PIXELS = 64  # Small images are cached, as the same brush marks recur.
_CACHED_TEXT_LIMIT = 1024  # Data of this many characters or more is not cached, as it would fill the memory.
_UNKNOWN_SHOWN = 5
_PALETTE_COLORS = 32  # As many as the editor's own palette has.


def _unpack(data: str, width: int, height: int) -> Pixels:
    """Return the read-only pixels of an image, whose data is base64 that was then packed by lz-string."""
    byte_count = 4 * width * height
    base64_length = 4 * math.ceil(byte_count / 3)  # Base64 has four digits for every three bytes.
    compressed = data.split(";", 1)[-1]  # The data may begin with a prefix such as "lz;", which is ignored.
    with errors_prefixed(f"the {width}x{height} image is damaged"):
        try:
            raw = binascii.a2b_base64(decompress(compressed, most=base64_length), strict_mode=True)
        except binascii.Error:
            raise damage_error("its data does not unpack to pixels") from None
        if len(raw) != byte_count:
            raise damage_error(f"its data unpacks to {counted(len(raw), 'byte')}, not {byte_count:,}")
    pixels = clear_hidden_colors(np.frombuffer(raw, np.uint8).reshape(height, width, 4).copy())
    pixels.flags.writeable = False
    return pixels


unpack_small = lru_cache(maxsize=2048)(_unpack)


class Packed(NamedTuple):
    data: str
    width: int
    height: int

    def pixels(self) -> Pixels:
        is_small = self.width * self.height <= _MOST_CACHED_PIXELS and len(self.data) < _CACHED_TEXT_LIMIT
        return unpack_small(*self) if is_small else _unpack(*self)


class Command(NamedTuple):
    """A resize if it has a size, and otherwise an image to put at (x, y)."""

    image: Packed | None
    size: Size | None = None
    x: int = 0
    y: int = 0


@dataclass(eq=False, slots=True)
class Entry:
    """A top-level entry of the history, with any nesting flattened."""

    name: str
    commands: list[Command]

    def __iter__(self) -> Iterator[Edit]:
        for image, size, x, y in self.commands:
            if size:
                yield Resize(*size, image.pixels() if image else None)
            elif image:
                yield Put(x, y, image.pixels())


@dataclass(frozen=True, eq=False)
class History:
    start: Packed | None
    entries: list[Entry]
    warnings: list[Finding]

    def __len__(self) -> int:
        return len(self.entries)

    @property
    def start_size(self) -> Size:
        return (self.start.width, self.start.height) if self.start else _EDITOR_SIZE

    @property
    def size(self) -> Size:
        """Return the size of the last canvas."""
        for entry in reversed(self.entries):
            for command in reversed(entry.commands):
                if command.size:
                    return command.size
        return self.start_size

    def replay(self, name: str) -> Replay:
        limits.check_size("the starting canvas", *self.start_size, limits.SPRITE_SIDE)
        self._check_limits()
        with errors_prefixed("initialState"):
            start = self.start.pixels() if self.start else blank(*_EDITOR_SIZE)
        return Replay(name, "pixie-v1", start, [Track(self.entries)], self.warnings)

    def _check_limits(self) -> None:
        """Refuse a history whose images are too large, or that would write too many pixels in all."""
        pixels_written = 0
        for number, entry in enumerate(self.entries, 1):
            with errors_at_op(number):
                for image, size, _, _ in entry.commands:
                    if size:
                        limits.check_size("the canvas", *size, limits.SPRITE_SIDE)
                        pixels_written += math.prod(size)
                    if image:
                        limits.check_size("its image", image.width, image.height, limits.SPRITE_SIDE)
                        pixels_written += image.width * image.height
                limits.check_replay_work(pixels_written)


def _image(owner: dict[str, Any], key: str, least: int = 0) -> Packed:
    image = checked_value(owner, key, dict, "an image")
    data = checked_value(image, "data", str, "text")
    return Packed(data, whole_number(image, "width", least), whole_number(image, "height", least))


def _read_commands(op: Any, unknown_names: list[str], depth: int = 0) -> Iterator[Command]:
    """Yield the op's commands, flattening nested ones. An unknown one is skipped, and added to `unknown_names`."""
    if type(op) is not dict:
        raise damage_error(f"it is {describe_value(op)}, not a command")
    name = op.get("name")
    if name == "Composite":
        if depth >= limits.NESTING:
            raise limits.exceeded(f"it is nested deeper than the limit of {limits.NESTING} levels")
        for inner in checked_value(op, "commands", list, "a list"):
            yield from _read_commands(inner, unknown_names, depth + 1)
    elif name == "Resize":
        size = checked_value(op, "size", dict, "a size")
        width, height = whole_number(size, "width", least=1), whole_number(size, "height", least=1)
        image = None if op.get("imageData") is None else _image(op, "imageData")
        yield Command(image, size=(width, height))
    elif name == "PutImageData" or all(op.get(key) is not None for key in ("imageData", "x", "y")):
        # A command of any other name is read in the same way, if it has an image and a place.
        yield Command(_image(op, "imageData"), x=whole_number(op, "x"), y=whole_number(op, "y"))
    else:
        unknown_names.append(quoted(name) if isinstance(name, str) else "a command without a name")


def read_history(file: dict[str, Any], file_name: str) -> History:
    """Check the JSON of a v1 file, and return its history."""
    if "history" not in file:
        message = 'this is not a Pixie replay: it has no "history"'
        is_damaged_replay = "initialState" in file
        raise damage_error(message) if is_damaged_replay else NoReplayError(message)
    history = checked_value(file, "history", list, "a list")
    limits.check_replay_length(len(history))
    warnings = []
    start = None
    if file.get("version", "1") not in ("1", 1):
        warnings.append(f"its version is {describe_value(file['version'])}, and it is read as version 1")
    if file.get("initialState") is None:
        warnings.append('it has no "initialState", so it starts from a blank 64x64 canvas')
    else:
        with errors_prefixed("initialState"):
            start = _image(file, "initialState", least=1)
    entries, entry_warnings = _read_entries(history)
    return History(start, entries, [Kind.PARTLY_READ.warning(file_name, text) for text in warnings + entry_warnings])


def _read_entries(history: list[Any]) -> tuple[list[Entry], list[str]]:
    """Return the entries of a history, and warnings about its unknown commands."""
    entries, warnings = [], []
    unknown: list[tuple[int, str]] = []  # The op's number and the name of each unknown command.
    for number, op in enumerate(history, 1):
        unknown_names: list[str] = []
        with errors_at_op(number):
            commands = list(_read_commands(op, unknown_names))  # This fills `unknown_names`.
        unknown += [(number, name) for name in unknown_names]
        entries.append(Entry(str(op.get("name")), commands))
    for number, name in unknown[:_UNKNOWN_SHOWN]:
        warnings.append(f"op {number}: {name} is unknown and has no image with a place, so it changes nothing")
    if len(unknown) > _UNKNOWN_SHOWN:
        warnings.append(f"the same goes for {counted(len(unknown) - _UNKNOWN_SHOWN, 'more command')}")
    return entries, warnings


def _size_fields(size: Size) -> dict[str, int]:
    return {"width": size[0], "height": size[1]}


def _image_fields(pixels: Pixels) -> dict[str, Any]:
    return {"data": compress(base64.b64encode(pixels.tobytes())), **_size_fields(size_of(pixels))}


def _apply_as_command(edit: Edit, canvas: Canvas) -> dict[str, Any] | None:
    """Apply the edit to the canvas, and return it as a Pixie command, or None if it lies off the canvas."""
    if isinstance(edit, Resize):
        command = {
            "name": "Resize",
            "size": _size_fields((edit.width, edit.height)),
            "sizePrevious": _size_fields(canvas.size),
        }
        image_field = {} if edit.pixels is None else {"imageData": _image_fields(edit.pixels)}
        before = _image_fields(canvas.pixels)
        canvas.apply(edit)
        return command | image_field | {"imageDataPrevious": before}
    box = canvas.affected_box(edit)
    if box.is_empty:
        return None
    before = _image_fields(canvas.pixels[box.slices])
    canvas.apply(edit)
    after = _image_fields(canvas.pixels[box.slices])
    return {"name": "PutImageData", "x": box.left, "y": box.top, "imageData": after, "imageDataPrevious": before}


def _palette(pixels: Pixels) -> list[str]:
    """Return the commonest opaque colours."""
    is_opaque = pixels[..., 3] == 255
    colors, counts = np.unique(packed(pixels)[is_opaque], return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:_PALETTE_COLORS]
    return [to_hex(unpacked(color)) for color in colors[commonest].tolist()]


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def pixie_text(replay: Replay) -> Iterator[str]:
    """Yield the text of a v1 file, an op at a time, with the fields that Pixie's editor needs for undo."""
    final_palette = _palette(canvas_at(replay))
    yield '{"version":"1","palette":' + _json(final_palette) + ',"history":['
    canvas = Canvas(replay.start)
    for op in replay.ops():
        with errors_at_op(op.number, replay.name):
            commands = [command for edit in op.edits if (command := _apply_as_command(edit, canvas))]
        entry = commands[0] if len(commands) == 1 else {"name": "Composite", "commands": commands}
        separator = "," if op.number > 1 else ""
        yield separator + _json(entry)
    yield '],"initialState":' + _json(_image_fields(replay.start)) + "}\n"
