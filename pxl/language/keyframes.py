"""Reading keyframes, and the durations, rates and timing functions that pace them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from pxl import limits
from pxl.color.css import DECIMAL, NUMBER
from pxl.diagnostics import PxlError, Span, did_you_mean, listed, quoted
from pxl.language import values
from pxl.language.css_transforms import read_steps
from pxl.language.nodes import Node
from pxl.language.values import Reader, Reference, reference
from pxl.semantics.animation import DEFAULT_DURATION
from pxl.semantics.easing import NAMED, Bezier, Easing, Steps

FIELDS = ("sprite", "transform", "opacity", "offset")
_PERCENT = re.compile(rf"({DECIMAL})\s*%", re.ASCII)
_NAMED_TIMES = {"from": "0%", "to": "100%"}
_SAMPLE_TIME = 50  # Milliseconds between frames, unless `fps` is given. A GIF can store this time exactly.


class Pose(NamedTuple):
    """A CSS transform, taken apart so that each number can be eased. Angles are in degrees."""

    x: float = 0
    y: float = 0
    angle: float = 0
    scale_x: float = 1
    scale_y: float = 1
    skew_x: float = 0
    skew_y: float = 0
    flip_x: float = 1
    flip_y: float = 1


class Key(NamedTuple):
    """One keyframe. A property that it leaves out is None."""

    share: float  # When it comes, as a share of the whole duration, from 0 to 1.
    sprite: Reference | None
    transform: Pose | None
    opacity: float | None
    offset: tuple[int, int] | None


class Keyframes(NamedTuple):
    keys: Sequence[Key]  # In order of time. The first names a sprite.
    duration: int
    sample_time: float  # The milliseconds between the frames that are made from the keyframes.
    easing: Easing


def read_keyframes(node: Node, reader: Reader) -> Keyframes:
    written = values.mapping(node, "keyframes")
    by_share: dict[float, Key] = {}
    for time_text in written:
        with reader.catching(written, time_text):
            key = _read_keyframe(written, time_text, reader)
            if key.share in by_share:
                message = f"two keyframes lie at {key.share * 100:g}%, and the last counts"
                reader.report("duplicate_key", written.key_span(time_text), message, "merge them")
            by_share[key.share] = key
    keys = [by_share[share] for share in sorted(by_share)]
    first_sprite = next((key.sprite for key in keys if key.sprite), None)
    if "sprite" in node:  # The animation's own `sprite` is preferred to that of a later keyframe.
        first_sprite = reference(node, "sprite")
    if not (keys and first_sprite):
        advice = 'begin with "0%": { sprite: "its name" }'
        raise PxlError("these keyframes name no sprite", advice, span=node.key_span("keyframes"))
    if not keys[0].sprite:
        keys[0] = keys[0]._replace(sprite=first_sprite)
    duration = read_duration(node) or DEFAULT_DURATION
    sample_time = _frame_time(node)
    if sample_time and "duration" not in node:  # With only `fps`, each keyframe lasts one frame.
        duration = round(sample_time * len(keys))
    easing = reader.optional(node, "timing_function", _read_easing) or NAMED["linear"]
    return Keyframes(keys, duration, sample_time or _SAMPLE_TIME, easing)


def _read_keyframe(written: Node, time_text: str, reader: Reader) -> Key:
    text = time_text.strip().lower()
    percent = _PERCENT.fullmatch(_NAMED_TIMES.get(text, text))
    if not percent:
        advice = 'write a share of the duration, as "50%", or from, or to'
        raise PxlError(f"{quoted(time_text)} is no place for a keyframe", advice, span=written.key_span(time_text))
    node = values.mapping(written, time_text)
    reader.expect_only(node, FIELDS, "a keyframe")
    return Key(
        share=min(1, max(0, float(percent[1]) / 100)),
        sprite=reader.optional(node, "sprite", reference),
        transform=reader.optional(node, "transform", _pose),
        opacity=reader.optional(node, "opacity", values.fraction),
        offset=reader.optional(node, "offset", values.pair),
    )


def _pose(node: Node, key: str) -> Pose:
    """Read a CSS transform, and add its steps up into one pose."""
    pose = Pose()
    for kind, x, y in read_steps(values.text(node, key)):
        if kind == "translate":
            pose = pose._replace(x=pose.x + x, y=pose.y + y)
        elif kind == "rotate":
            pose = pose._replace(angle=pose.angle + x)  # A rotation holds its degrees in `x`.
        elif kind == "scale":
            pose = pose._replace(scale_x=pose.scale_x * x, scale_y=pose.scale_y * y)
        elif kind == "skew":
            pose = pose._replace(skew_x=pose.skew_x + x, skew_y=pose.skew_y + y)
        else:  # A flip holds -1 for the axis that it reverses.
            pose = pose._replace(flip_x=pose.flip_x * x, flip_y=pose.flip_y * y)
        if max(map(abs, pose)) > limits.COORDINATE:
            raise limits.exceeded(f"this transform adds up to more than the limit of ±{limits.COORDINATE:,}")
    if max(abs(pose.skew_x), abs(pose.skew_y)) >= 89:  # Near 90 degrees, a skew stretches a picture without end.
        raise PxlError("these skews add up to 89 degrees or more")
    return pose


_TIME = re.compile(r"[\s\xa0]*(\d{1,9}(?:\.\d*)?|\.\d+)[\s\xa0]*(ms|s|)[\s\xa0]*", re.ASCII | re.IGNORECASE)
_LONGEST_DURATION = 86_400_000  # A day, in milliseconds.
_CALL = re.compile(r"(cubic-bezier|steps)\s*\(([^()]*)\)")
_NUMBER = re.compile(NUMBER, re.ASCII)
# For each position that steps() takes: whether there is a jump at the start, and whether there is one at the end.
_JUMPS_OF_POSITION = {
    "jump-start": (True, False), "start": (True, False), "jump-end": (False, True), "end": (False, True),
    "jump-none": (False, False), "jump-both": (True, True),
}  # fmt: skip


def milliseconds(value: object, span: Span) -> int:
    """Read a duration that is a number of milliseconds, or text such as "100ms" or "0.4s"."""
    time = _TIME.fullmatch(value) if type(value) is str else None
    if time:
        number, unit = time.groups()
        value = round(float(number) * (1000 if unit.lower() == "s" else 1), 6)
    if isinstance(value, bool) or not isinstance(value, int | float) or not 1 <= value <= _LONGEST_DURATION:
        message = f"a duration must be from 1 ms to a day, not {values.described(value)}"
        raise PxlError(message, 'write milliseconds, as 100 or "100ms", or seconds, as "0.4s"', span=span)
    return int(value)


def read_fps(node: Node, key: str) -> float:
    return values.number(node, key, least=0.001, most=1000)


def _frame_time(node: Node) -> float | None:
    """The milliseconds that `fps` gives each frame."""
    return 1000 / read_fps(node, "fps") if "fps" in node else None


def read_duration(node: Node) -> int | None:
    """Read the milliseconds from `duration`, or else from `fps`."""
    if "duration" in node:
        return milliseconds(node["duration"], node.value_span("duration"))
    time = _frame_time(node)
    return round(time) if time else None


def _read_easing(node: Node, key: str) -> Easing:
    text = values.text(node, key).strip().lower()
    if text in NAMED:
        return NAMED[text]
    call = _CALL.fullmatch(text)
    if not call:
        advice = did_you_mean(text, NAMED) or f"use {listed(NAMED, 12)}, cubic-bezier(a, b, c, d) or steps(n)"
        raise PxlError(f"there is no timing function {quoted(text)}", advice)
    function, argument_text = call.groups()
    arguments = [argument.strip() for argument in argument_text.split(",")]
    return _steps(*arguments) if function == "steps" else _bezier(arguments)


def _bezier(arguments: list[str]) -> Bezier:
    if len(arguments) != 4 or not all(map(_NUMBER.fullmatch, arguments)):
        raise PxlError("cubic-bezier() takes four numbers", 'write it as "cubic-bezier(0.4, 0, 0.2, 1)"')
    curve = Bezier(*map(float, arguments))
    if not (0 <= curve.x1 <= 1 and 0 <= curve.x2 <= 1):
        raise PxlError("the first and third numbers of cubic-bezier() are times, and must be from 0 to 1")
    if max(abs(curve.y1), abs(curve.y2)) > limits.COORDINATE:
        raise limits.exceeded(f"a number of cubic-bezier() is past the limit of ±{limits.COORDINATE:,}")
    return curve


def _steps(count: str, position: str = "end", *extra_arguments: str) -> Steps:
    if extra_arguments or position not in _JUMPS_OF_POSITION:
        advice = did_you_mean(position, _JUMPS_OF_POSITION) or f"a position is one of {listed(_JUMPS_OF_POSITION, 12)}"
        raise PxlError("steps() takes a count and a position", advice)
    least = 2 if position == "jump-none" else 1  # "jump-none" needs one stop for the start and one for the end.
    if not re.fullmatch(r"\+?[0-9]{1,9}", count) or not least <= int(count) <= limits.FRAMES:
        raise PxlError(f"this steps() needs a whole number from {least} to {limits.FRAMES:,}, not {quoted(count)}")
    jumps_at_start, jumps_at_end = _JUMPS_OF_POSITION[position]
    return Steps(int(count), jumps_at_start, jumps_at_end)
