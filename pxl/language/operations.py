"""Reading a `transform` list, whose items are `"op"`, `"op:arguments"` or `{ op, ... }`."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from pxl import limits
from pxl.color.css import DECIMAL
from pxl.diagnostics import PxlError, Span, did_you_mean, listed, quoted
from pxl.language import values
from pxl.language.nodes import Node
from pxl.language.values import Reader, token_name

_NUMBER = re.compile(rf"({DECIMAL})(?:deg|px)?", re.ASCII)
_REQUIRED: Any = object()  # This stands in place of the default of an argument that has none.


class Operation(NamedTuple):
    name: str
    arguments: tuple[Any, ...]
    span: Span


class _Kind(NamedTuple):
    """A kind of argument."""

    description: str
    read: Callable[[Any], Any]  # Converts a written value, or returns None if the value is invalid.


def _number(description: str, least: float, most: float = limits.COORDINATE, *, whole: bool = False) -> _Kind:
    """Make the kind of a numeric argument. Text such as "90deg" counts as a number."""

    def read(value: Any) -> float | None:
        match = _NUMBER.fullmatch(value.lower()) if type(value) is str else None
        if match:
            value = float(match[1])
        is_in_range = type(value) in (int, float) and least <= value <= most
        if not is_in_range or (whole and value % 1 != 0):
            return None
        return int(value) if whole else float(value)

    return _Kind(description, read)


def _token_mapping(value: Any) -> dict[str, str] | None:
    if isinstance(value, Node) and all(type(token) is str for token in value.values()):
        return {token_name(key): token_name(token) for key, token in value.items()}
    return None


_PLACE = _number("a whole number within ±1,000,000", -limits.COORDINATE, whole=True)
_COUNT = _number("a whole number from 0 to 1,000,000", 0, whole=True)
_SIDE = _number("a whole number from 1 to 1,000,000", 1, whole=True)
_ANGLE = _number("a number of degrees", -limits.COORDINATE)
_SLANT = _number("an angle of less than 89 degrees", -88.999, 88.999)
_FACTOR = _number("a number above 0", 1e-6)
_TOKEN = _Kind("a token", lambda value: token_name(value) if type(value) is str and value else None)
_SWITCH_WORDS = {"true": True, "exclude_ends": True, "false": False}
_SWITCH = _Kind("true or false", lambda value: _SWITCH_WORDS.get(str(value).lower()))
_X, _Y = ("x", _PLACE, _REQUIRED), ("y", _PLACE, _REQUIRED)

# Each operation's arguments, in the order of its text form: the key, the kind and the default.
ARGUMENTS: dict[str, list[tuple[str, _Kind, Any]]] = {
    "mirror-h": [],
    "mirror-v": [],
    "rotate": [("degrees", _ANGLE, _REQUIRED)],
    "scale": [("x", _FACTOR, _REQUIRED), ("y", _FACTOR, None)],
    "shift": [_X, _Y],
    "skew-x": [("degrees", _SLANT, _REQUIRED)],
    "skew-y": [("degrees", _SLANT, _REQUIRED)],
    "tile": [("w", _SIDE, _REQUIRED), ("h", _SIDE, _REQUIRED)],
    "pad": [("size", _COUNT, _REQUIRED)],
    "crop": [_X, _Y, ("w", _COUNT, _REQUIRED), ("h", _COUNT, _REQUIRED)],
    "outline": [("token", _TOKEN, None), ("width", _COUNT, 1)],
    "shadow": [_X, _Y, ("token", _TOKEN, None)],
    "sel-out": [
        ("fallback", _TOKEN, None),
        ("auto_darken", _number("a number from 0 to 1", 0, 1), 0.3),
        ("mapping", _Kind('an object, such as { skin: "skin_dark" }', _token_mapping), None),
    ],
    "reverse": [],
    "pingpong": [("exclude_ends", _SWITCH, False)],
    "frame-offset": [("offset", _PLACE, _REQUIRED)],
    "hold": [("frame", _COUNT, _REQUIRED), ("count", _COUNT, _REQUIRED)],
}
FRAME_OPERATIONS = frozenset({"reverse", "pingpong", "frame-offset", "hold"})
_UNSUPPORTED = frozenset({"dither", "dither-gradient", "subpixel", "sub-pixel", "squash", "stretch"})
_ALIASES = {
    **{alias + axis: f"mirror-{axis}" for axis in "hv" for alias in ("flip-", "flip:", "symmetry-", "mirror")},
    **{"flip-x": "mirror-h", "flip:x": "mirror-h", "flip-y": "mirror-v", "flip:y": "mirror-v"},
    **{"rot": "rotate", "skewx": "skew-x", "skewy": "skew-y", "selout": "sel-out", "frameoffset": "frame-offset"},
}


def read_operations(node: Node, reader: Reader) -> list[Operation]:
    """Read an object's `transform`, if it has one. An operation that cannot be read is skipped, with a finding."""
    if type(node.get("transform")) is str:
        written = [(node["transform"], node.value_span("transform"))]
    else:
        written = reader.optional(node, "transform", values.items) or []
    operations = []
    for item, span in written:
        try:
            operations.append(_operation(item, span, reader))
        except PxlError as error:
            reader.findings.append(error.finding(span, reader.sprite))
    return operations


def _operation(item: Any, span: Span, reader: Reader) -> Operation:
    given: dict[str, Any]
    if isinstance(item, Node):
        values.require(item, "this transform", examples={"op": '"mirror-h"'})
        name = _canonical_name(values.text(item, "op"), reader)
        reader.expect_only(item, ["op", *argument_keys(name)], f"the transform {quoted(name)}")
        given = item
    elif type(item) is str:
        written_name, _, argument_text = item.partition(":")
        if item.strip().lower() in _ALIASES:  # An alias such as "flip:h" has a colon, but no arguments.
            written_name, argument_text = item, ""
        name = _canonical_name(written_name, reader)
        given = _by_position(name, argument_text)
    else:
        raise PxlError(f'a transform must be text, such as "mirror-h", or an object, not {values.described(item)}')
    return Operation(name, tuple(_arguments(name, given)), span)


def _arguments(name: str, given: dict[str, Any]) -> Iterator[Any]:
    """Yield the checked value or the default of each argument of an operation."""
    for key, kind, default in ARGUMENTS[name]:
        if given.get(key) is None:
            if default is _REQUIRED:
                raise PxlError(f"the transform {quoted(name)} has no {quoted(key)}", _usage(name))
            yield default
            continue
        value = kind.read(given[key])
        if value is None:
            message = f"{quoted(key)} of {quoted(name)} must be {kind.description}, not {values.described(given[key])}"
            raise PxlError(message, _usage(name))
        yield value


def _canonical_name(written: str, reader: Reader) -> str:
    """Return the name that an operation has in ARGUMENTS. Raises an error if it is not there."""
    name = written.strip().lower().replace("_", "-")
    name = _ALIASES.get(name, name)
    if name in ARGUMENTS:
        return name
    if name in _UNSUPPORTED or written in reader.own_transforms:
        raise PxlError(f"pxl does not draw the transform {quoted(written)}, so it is skipped", rule="unsupported")
    advice = did_you_mean(name, ARGUMENTS) or f"use one of {listed(ARGUMENTS, 20)}"
    raise PxlError(f"there is no transform {quoted(written)}", advice)


def argument_keys(name: str) -> list[str]:
    return [key for key, _, _ in ARGUMENTS.get(name, ())]


def _by_position(name: str, text: str) -> dict[str, str]:
    """Split the text after the colon of "op:a,b", and give each value the key of its argument."""
    separator = "[,xX]" if name == "tile" else "[,:]"  # A tile's size may be written as "tile:3x2".
    given = [value.strip() for value in re.split(separator, text)] if text.strip() else []
    if name == "outline" and len(given) == 1 and given[0].isdecimal():  # In "outline:2", the token is left out.
        return {"width": given[0]}
    if len(given) > len(ARGUMENTS[name]):
        raise PxlError(f"the transform {quoted(name)} has too many arguments", _usage(name))
    return dict(zip(argument_keys(name), given))


def _usage(name: str) -> str:
    keys = ",".join(argument_keys(name)).upper()
    return f'write "{name}:{keys}"' if keys else f'write "{name}" alone'
