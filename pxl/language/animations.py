"""Reading animations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pxl import limits
from pxl.diagnostics import PxlError, Span, did_you_mean, listed, quoted
from pxl.language import values
from pxl.language.keyframes import Keyframes, milliseconds, read_duration, read_fps, read_keyframes
from pxl.language.nodes import Node
from pxl.language.operations import Operation, read_operations
from pxl.language.sprites import read_boxes
from pxl.language.values import Reader, Reference, reference
from pxl.semantics.animation import DEFAULT_DURATION, DIRECTIONS, Tag

CYCLE_FIELDS = ("tokens", "duration", "fps", "direction")
FIELDS = frozenset({
    "type", "name", "frames", "keyframes", "source", "sprite", "duration", "durations", "fps", "loop",
    "timing_function", "palette_cycle", "transform", "tags", "frame_metadata", "metadata", "repeat",
})  # fmt: skip

Boxes = Mapping[str, tuple[int, int, int, int] | None]  # None turns a sprite's box off.


class Cycle(NamedTuple):
    tokens: Sequence[Reference]
    duration: int  # The time of one step, in milliseconds.
    stride: int  # 1, or -1 in reverse.


@dataclass
class AnimationDef:
    """An animation as written: from `frames`, `keyframes` or a `source`. A field that is None was not given."""

    name: str
    span: Span
    frames: Sequence[Reference]
    durations: Sequence[int]
    keyframes: Keyframes | None = None
    source: Reference | None = None
    duration: int | None = None
    loop: bool | None = None
    tags: Mapping[str, tuple[Tag, Span]] = field(default_factory=dict)
    boxes: Sequence[tuple[Boxes, Span]] = ()
    operations: Sequence[Operation] = ()
    cycles: Sequence[Cycle] = ()
    repeat: int | None = None

    @property
    def pictures(self) -> list[Reference]:
        """Every picture that it names."""
        if self.keyframes:
            return [keyframe.sprite for keyframe in self.keyframes.keys if keyframe.sprite]
        return list(self.frames)


def read_animation(node: Node, name: str, reader: Reader) -> AnimationDef:
    reader.expect_only(node, FIELDS, "an animation", unsupported=["attachments"])
    content_key = _content_key(node, name)
    for key, needed in (("timing_function", "keyframes"), ("durations", "frames")):
        if key in node and needed not in node:
            reader.report("unknown_field", node.key_span(key), f"{quoted(key)} has no effect without {quoted(needed)}")
    frames = _frames(node) if content_key in ("frames", "sprite") else []
    duration = read_duration(node)
    frame_duration = duration or DEFAULT_DURATION
    loop, repeat = _looping(node, reader)
    return AnimationDef(
        name=name,
        span=values.head_span(node),
        frames=frames,
        durations=_durations(node, len(frames)) or [frame_duration] * len(frames),
        keyframes=read_keyframes(node, reader) if "keyframes" in node else None,
        source=reference(node, "source") if "source" in node else None,
        duration=duration,
        loop=loop,
        tags=reader.optional(node, "tags", _tags, reader) or {},
        boxes=reader.optional(node, "frame_metadata", _frame_boxes, reader) or [],
        operations=read_operations(node, reader),
        cycles=reader.optional(node, "palette_cycle", _cycles, frame_duration, reader) or [],
        repeat=repeat,
    )


def _content_key(node: Node, name: str) -> str:
    """Return the key that the frames come from. An animation must have exactly one such key."""
    keys = [key for key in ("frames", "keyframes", "source") if key in node]
    if "sprite" in node and keys != ["keyframes"]:  # Beside keyframes, `sprite` is only their first picture.
        keys.append("sprite")
    if not keys:
        # This raises the error for a missing `frames`.
        values.require(node, f"animation {quoted(name)}", examples={"frames": '["a sprite", "another"]'})
    if len(keys) > 1:
        message = f"an animation is made from {quoted(keys[0])} or from {quoted(keys[1])}, not from both"
        raise PxlError(message, "remove one", span=node.key_span(keys[1]))
    return keys[0]


def _looping(node: Node, reader: Reader) -> tuple[bool | None, int | None]:
    """Read `loop` and `repeat`. Giving `repeat` turns looping off."""
    loop = reader.optional(node, "loop", values.flag)
    repeat = reader.optional(node, "repeat", values.integer, least=1, most=2**31)
    if loop and repeat:
        reader.report("unknown_field", node.key_span("repeat"), '"repeat" has no effect with loop: true')
        return True, None
    if repeat:
        loop = False
    return loop, repeat


def _frames(node: Node) -> list[Reference]:
    if "frames" not in node:
        return [reference(node, "sprite")]
    frames = [_frame(item, span) for item, span in values.items(node, "frames")]
    if not frames:
        raise values.wrong(node, "frames", "the names of one sprite or more")
    limits.check_frame_count(len(frames))
    return frames


def _frame(item: object, span: Span) -> Reference:
    if isinstance(item, Node) and item.keys() == {"sprite"}:
        return reference(item, "sprite")
    if type(item) is not str:
        raise PxlError(f"a frame must be the name of a sprite, not {values.described(item)}", span=span)
    return Reference(item, span)


def _durations(node: Node, count: int) -> list[int]:
    if "durations" not in node or "frames" not in node:
        return []
    durations = [milliseconds(value, span) for value, span in values.items(node, "durations")]
    if len(durations) != count:
        raise values.wrong(node, "durations", f"{count} durations, one for each frame")
    return durations


def _direction(node: Node, directions: Sequence[str]) -> str:
    direction = node.get("direction", "forward")
    if direction not in directions:
        raise values.wrong(node, "direction", f"one of {listed(directions)}", did_you_mean(str(direction), directions))
    return str(direction)


def _tags(node: Node, key: str, reader: Reader) -> dict[str, tuple[Tag, Span]]:
    """Read the tags by name. Each comes with the span of its `end`, for a later error if that is too large."""
    written = values.mapping(node, key)
    tags = {}
    for name in written:
        with reader.catching(written, name):
            fields = values.mapping(written, name)
            reader.expect_only(fields, Tag._fields, "a tag")
            values.require(fields, f"the tag {quoted(name)}", examples={"start": "0", "end": "0"})
            start = values.integer(fields, "start", least=0)
            loop, repeat = _looping(fields, reader)
            fps = reader.optional(fields, "fps", read_fps)
            end = values.integer(fields, "end", least=start)
            tag = Tag(start, end, loop, fps, _direction(fields, DIRECTIONS), repeat)
            tags[name] = tag, fields.value_span("end")
    return tags


def _frame_boxes(node: Node, key: str, reader: Reader) -> list[tuple[Boxes, Span]]:
    found: list[tuple[Boxes, Span]] = []
    for entry in values.mappings(node, key):
        reader.expect_only(entry, ["boxes"], "a frame's metadata")
        boxes: Boxes = {}
        if entry.get("boxes"):
            # `read_boxes` skips a box that is null. Here it must stay, as None, to turn the sprite's box off.
            boxes = dict.fromkeys(values.mapping(entry, "boxes")) | read_boxes(entry, "boxes", reader)
        found.append((boxes, values.head_span(entry)))
    return found


def _cycles(node: Node, key: str, default_duration: int, reader: Reader) -> list[Cycle]:
    """Read one palette cycle or a list of them."""
    cycles = []
    written = [node[key]] if isinstance(node[key], Node) else values.mappings(node, key)
    for cycle in written:
        reader.expect_only(cycle, CYCLE_FIELDS, "a palette cycle")
        values.require(cycle, "this palette cycle", examples={"tokens": '["a token", "another"]'})
        tokens = [Reference(values.token_name(text), span) for text, span in values.texts(cycle, "tokens")]
        if not tokens:
            raise values.wrong(cycle, "tokens", "the names of one token or more")
        stride = 1 if _direction(cycle, ("forward", "reverse")) == "forward" else -1
        cycles.append(Cycle(tokens, read_duration(cycle) or default_duration, stride))
    return cycles
