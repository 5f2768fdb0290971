"""Checking that a field holds the kind of value that it should.

Each function takes an object and a key, and returns the value or raises an error that points at it.
"""

import json
import math
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from enum import StrEnum
from typing import Any, NamedTuple, TypeVar

from pxl import limits
from pxl.diagnostics import Finding, PxlError, Span, did_you_mean, listed, quoted
from pxl.language.nodes import Node, item_spans

Choice = TypeVar("Choice", bound=StrEnum)
Value = TypeVar("Value")
_MAX = limits.COORDINATE


class Reference(NamedTuple):
    """A name or other text, and where it is written."""

    name: str
    span: Span


def token_name(text: str) -> str:
    """Remove the braces in which a token may be written.

    >>> token_name("{skin}"), token_name("skin")
    ('skin', 'skin')
    """
    is_in_braces = len(text) > 2 and text[0] == "{" and text[-1] == "}"
    return text[1:-1] if is_in_braces else text


def described(value: Any) -> str:
    """Describe a value briefly, for an error message."""
    if isinstance(value, dict):
        return "an object"
    is_nested = isinstance(value, list) and any(isinstance(item, dict | list) for item in value)
    if isinstance(value, list) and (is_nested or len(value) > 8):
        return f"a list of {len(value):,}"
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 60 else f"{text[:57]}..."


def wrong(node: Node, key: str, wanted: str, suggestion: str | None = None) -> PxlError:
    """Make the error for a field whose value is not what is `wanted`."""
    message = f"{quoted(key)} must be {wanted}, not {described(node[key])}"
    return PxlError(message, suggestion, span=node.value_span(key))


def require(node: Node, owner: str, examples: Mapping[str, str]) -> None:
    """Raise an error if the object lacks a key of `examples`. The error suggests the example value of that key."""
    for key, example in examples.items():
        if key not in node:
            raise PxlError(f"{owner} has no {quoted(key)}", f"add {key}: {example}", span=head_span(node))


@contextmanager
def errors_at(span: Span) -> Iterator[None]:
    """Make any PxlError that is raised in the block point at `span`."""
    try:
        yield
    except PxlError as error:
        error.span = span
        raise


def head_span(node: Node) -> Span:
    """The place to point at for an object as a whole: its name, or else its opening brace."""
    return node.value_span("name") if "name" in node else Span(node.source, node.start, node.start + 1)


def text(node: Node, key: str) -> str:
    value = node[key]
    if type(value) is not str or not value:
        raise wrong(node, key, "some text in quotes")
    return value


def reference(node: Node, key: str) -> Reference:
    return Reference(text(node, key), node.value_span(key))


def token(node: Node, key: str) -> str:
    return token_name(text(node, key))


def tokens(node: Node, key: str) -> list[str]:
    """Read a field that holds one name or a list of names."""
    names = node[key] if isinstance(node[key], list) else [node[key]]
    if not all(type(name) is str for name in names):
        raise wrong(node, key, "a name or a list of names")
    return [token_name(name) for name in names]


def token_references(node: Node, key: str) -> list[Reference]:
    """Read one name or a list of names, each with its span. A field that is absent gives an empty list."""
    if key not in node:
        return []
    span = node.value_span(key)
    spans = item_spans(node[key], span) if isinstance(node[key], list) else [span]
    return list(map(Reference, tokens(node, key), spans))


def flag(node: Node, key: str) -> bool:
    value = node[key]
    if type(value) is not bool:
        raise wrong(node, key, "true or false")
    return value


def mapping(node: Node, key: str) -> Node:
    value = node[key]
    if not isinstance(value, Node):
        raise wrong(node, key, "an object, { ... }")
    return value


def items(node: Node, key: str) -> list[tuple[Any, Span]]:
    value = node[key]
    if not isinstance(value, list):
        raise wrong(node, key, "a list, [ ... ]")
    return list(zip(value, item_spans(value, node.value_span(key))))


def texts(node: Node, key: str) -> list[Reference]:
    """Read a list of strings, such as the rows of a map, each with its span."""
    references = []
    for value, span in items(node, key):
        if type(value) is not str:
            raise PxlError(f"each item of {quoted(key)} must be text in quotes, not {described(value)}", span=span)
        references.append(Reference(value, span))
    return references


def mappings(node: Node, key: str) -> list[Node]:
    for value, span in items(node, key):
        if not isinstance(value, Node):
            raise PxlError(f"each item of {quoted(key)} must be an object, not {described(value)}", span=span)
    return list(node[key])


def choice(node: Node, key: str, options: type[Choice]) -> Choice:
    value = node[key]
    try:
        return options(value)
    except ValueError:
        raise wrong(node, key, f"one of {listed(options, 12)}", did_you_mean(str(value), options)) from None


def number(node: Node, key: str, least: float = -_MAX, most: float = _MAX) -> float:
    value = node[key]
    if type(value) not in (int, float) or not least <= value <= most:
        raise wrong(node, key, f"a number from {least:,} to {most:,}")
    return value  # type: ignore[no-any-return]


def fraction(node: Node, key: str) -> float:
    return number(node, key, least=0, most=1)


def integer(node: Node, key: str, least: int = -_MAX, most: int = _MAX) -> int:
    value = node[key]
    if type(value) not in (int, float) or not least <= value <= most or value % 1 != 0:
        raise wrong(node, key, f"a whole number from {least:,} to {most:,}")
    return int(value)


def integers(node: Node, key: str, form: str, *, sizes: int = 0) -> list[int]:
    """Read a list of the same length as `form`, such as "[x, y, w, h]". Its last `sizes` items may not be negative."""
    length = form.count(",") + 1
    numbers = _as_integers(node[key], length)
    if numbers is None:
        raise _integers_error(node[key], f"{quoted(key)} must be {form}", node.value_span(key))
    if sizes and min(numbers[-sizes:]) < 0:
        raise wrong(node, key, f"{form} with no negative size")
    return numbers


def pair(node: Node, key: str, form: str = "[x, y]", *, sizes: int = 0) -> tuple[int, int]:
    first, second = integers(node, key, form, sizes=sizes)
    return first, second


def point_list(node: Node, key: str) -> list[list[int]]:
    value = node[key]
    if not isinstance(value, list):
        raise wrong(node, key, "a list of points, [[x, y], ...]")
    points = []
    for index, item in enumerate(value):
        point = _as_integers(item, 2)
        if point is None:
            span = item_spans(value, node.value_span(key))[index]
            raise _integers_error(item, f"each point of {quoted(key)} must be [x, y]", span)
        points.append(point)
    return points


def _as_integers(value: Any, length: int) -> list[int] | None:
    """Return the value as a list of integers within the limit, or None if it is not one. 2.0 counts as an integer."""
    if not isinstance(value, list) or len(value) != length:
        return None
    has_floats = False
    for item in value:
        if type(item) is float and item.is_integer():
            has_floats = True
        elif type(item) is not int:
            return None
        if not -_MAX <= item <= _MAX:
            return None
    return list(map(int, value)) if has_floats else value


def _integers_error(value: Any, requirement: str, span: Span) -> PxlError:
    numbers = [item for item in value if type(item) in (int, float)] if isinstance(value, list) else []
    if any(_MAX < abs(number) < math.inf for number in numbers):  # Infinity is reported below, as not being whole.
        return PxlError(f"{requirement}, each within the limit of ±{_MAX:,}", rule="limit_exceeded", span=span)
    return PxlError(f"{requirement} in whole numbers, not {described(value)}", span=span)


class Reader:
    """Collects the findings about one object, so that one mistake does not hide the next."""

    def __init__(self, own_transforms: Collection[str] = (), sprite: str | None = None) -> None:
        self.own_transforms = own_transforms  # The names of the file's "transform" objects, which pxl does not draw.
        self.findings: list[Finding] = []
        self.sprite = sprite  # The name that the findings carry, if the object is a picture.
        self.is_damaged = False  # Whether some of the object was dropped. Rules would then misjudge the rest of it.

    def report(self, rule: str, span: Span, message: str, suggestion: str | None = None) -> None:
        self.findings.append(Finding(rule, span, message, suggestion, self.sprite))

    def fail(self, error: PxlError, span: Span) -> None:
        """Report an error for which some of the object is dropped. `span` is used if the error has none."""
        self.findings.append(error.finding(span, self.sprite))
        self.is_damaged = True

    @contextmanager
    def catching(self, node: Node, key: str) -> Iterator[None]:
        """Report an error in this field, and carry on after the block."""
        try:
            yield
        except PxlError as error:
            self.fail(error, node.value_span(key))

    def optional(self, node: Node, key: str, read: Callable[..., Value], *more: Any, **options: Any) -> Value | None:
        """Read a field by calling `read`. Returns None if the field is absent or null, or has an error to report."""
        if node.get(key) is not None:
            try:
                return read(node, key, *more, **options)
            except PxlError as error:
                self.fail(error, node.value_span(key))
        return None

    def optional_mapping(self, node: Node, key: str) -> Node:
        """Return the object in an optional field, or an empty object."""
        value = self.optional(node, key, mapping)
        return Node() if value is None else value

    def expect_only(self, node: Node, known: Collection[str], owner: str, unsupported: Collection[str] = ()) -> None:
        """Report each key of the object that is not `known`. `owner` describes the object, as in "a sprite"."""
        for key in node:
            if key in unsupported:
                self.report("unsupported", node.key_span(key), f"pxl does not draw {quoted(key)} on {owner}")
            elif key not in known:
                advice = did_you_mean(key, known) or f"remove it; {owner} takes {listed(sorted(known), 12)}"
                self.report("unknown_field", node.key_span(key), f"{owner} has no field {quoted(key)}", advice)
