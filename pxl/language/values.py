"""Checking that a field holds the kind of value that it should.

Each function takes an object and a key, and returns the value or raises an error that points at it.
"""

import json
import math
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import Any, TypeVar

from pxl import limits
from pxl.diagnostics import Finding, PxlError, Span, did_you_mean, listed, quoted
from pxl.language.nodes import Items, Node, item_spans

Choice = TypeVar("Choice", bound=StrEnum)
Value = TypeVar("Value")
_MAX = limits.COORDINATE


def token_name(text: str) -> str:
    """
    >>> token_name("{skin}"), token_name("skin")
    ('skin', 'skin')
    """
    return text[1:-1] if text[:1] == "{" and text[-1] == "}" and len(text) > 2 else text


def described(value: Any) -> str:
    """Describe a value briefly, for an error message."""
    if isinstance(value, dict):
        return "an object"
    if isinstance(value, list) and (len(value) > 8 or any(isinstance(item, dict | list) for item in value)):
        return f"a list of {len(value):,}"
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 60 else f"{text[:57]}..."


def wrong(node: Node, key: str, wanted: str, suggestion: str | None = None) -> PxlError:
    """Make the error for a field whose value is not what is `wanted`."""
    return PxlError(
        f"{quoted(key)} must be {wanted}, not {described(node[key])}", suggestion, span=node.value_span(key)
    )


def require(node: Node, key: str, owner: str, example: str) -> None:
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


def token(node: Node, key: str) -> str:
    return token_name(text(node, key))


def tokens(node: Node, key: str) -> list[str]:
    """One name, or a list of names."""
    names = node[key] if isinstance(node[key], list) else [node[key]]
    if not all(type(name) is str for name in names):
        raise wrong(node, key, "a name or a list of names")
    return [token_name(name) for name in names]


def token_spans(node: Node, key: str) -> list[tuple[str, Span]]:
    """The names of `tokens`, if the field is there, each with its place."""
    if key not in node:
        return []
    span = node.value_span(key)
    spans = item_spans(node[key], span) if isinstance(node[key], list) else [span]
    return list(zip(tokens(node, key), spans))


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
    spans = value.spans if isinstance(value, Items) else [node.value_span(key)] * len(value)
    return list(zip(value, spans))


def rows(node: Node, key: str) -> list[tuple[str, Span]]:
    found = items(node, key)
    for row, span in found:
        if type(row) is not str:
            raise PxlError(f"each row of a map must be text in quotes, not {described(row)}", span=span)
    return found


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


def whole(node: Node, key: str, least: int = -_MAX, most: int = _MAX) -> int:
    value = node[key]
    if type(value) not in (int, float) or not least <= value <= most or value % 1:
        raise wrong(node, key, f"a whole number from {least:,} to {most:,}")
    return int(value)


def wholes(node: Node, key: str, form: str, unsigned_from: int | None = None) -> list[int]:
    """A list such as `[x, y, w, h]`, in which the items from index `unsigned_from` on may not be negative."""
    value = _as_wholes(node[key], form.count(",") + 1)
    if value is None:
        raise _wholes_error(node[key], f"{quoted(key)} must be {form}", node.value_span(key))
    if unsigned_from is not None and min(value[unsigned_from:]) < 0:
        raise wrong(node, key, f"{form} with no negative size")
    return value


def pair(node: Node, key: str, form: str = "[x, y]", unsigned_from: int | None = None) -> tuple[int, int]:
    first, second = wholes(node, key, form, unsigned_from)
    return first, second


def point_list(node: Node, key: str) -> list[list[int]]:
    value = node[key]
    if not isinstance(value, list):
        raise wrong(node, key, "a list of points, [[x, y], ...]")
    points = []
    for index, item in enumerate(value):
        point = _as_wholes(item, 2)
        if point is None:
            span = item_spans(value, node.value_span(key))[index]
            raise _wholes_error(item, f"each point of {quoted(key)} must be [x, y]", span)
        points.append(point)
    return points


def _as_wholes(value: Any, count: int) -> list[int] | None:
    """Return the value as a list of `count` integers within the limit, or None if it is not one."""
    if not isinstance(value, list) or len(value) != count:
        return None
    for item in value:
        if type(item) is not int or not -_MAX <= item <= _MAX:
            # A float such as 2.0 is accepted too. That is rare, so it is checked only here.
            fits = all(type(item) in (int, float) and -_MAX <= item <= _MAX and not item % 1 for item in value)
            return [int(item) for item in value] if fits else None
    return value


def _wholes_error(value: Any, demand: str, span: Span) -> PxlError:
    if isinstance(value, list) and any(type(item) in (int, float) and _MAX < abs(item) < math.inf for item in value):
        return PxlError(f"{demand}, each within the limit of ±{_MAX:,}", rule="limit_exceeded", span=span)
    return PxlError(f"{demand} in whole numbers, not {described(value)}", span=span)


class Reader:
    """Collects the findings about one object, so that one mistake does not hide the next."""

    def __init__(self, own_transforms: Collection[str] = ()) -> None:
        self.own_transforms = own_transforms  # The names of the file's "transform" objects, which pxl does not draw.
        self.findings: list[Finding] = []
        self.sprite: str | None = None
        self.is_damaged = False  # Some part was dropped, so what remains would mislead the rules.

    def note(self, rule: str, span: Span, message: str, suggestion: str | None = None) -> None:
        self.findings.append(Finding(rule, span, message, suggestion, self.sprite))

    def fail(self, error: PxlError, span: Span) -> None:
        self.findings.append(error.finding(span, self.sprite))
        self.is_damaged = True

    @contextmanager
    def catching(self, node: Node, key: str) -> Iterator[None]:
        """Report an error in this field, and carry on after the block."""
        try:
            yield
        except PxlError as error:
            self.fail(error, node.value_span(key))

    def optional(self, node: Node, key: str, read: Callable[..., Value], default: Value, *details: Any) -> Value:
        """Return `read(node, key, *details)`, or `default` if the field is absent, null or reported as invalid."""
        if node.get(key) is not None:
            try:
                return read(node, key, *details)
            except PxlError as error:
                self.fail(error, node.value_span(key))
        return default

    def table(self, node: Node, key: str) -> Node:
        """Return the object in an optional field, or an empty object."""
        return self.optional(node, key, mapping, Node())

    def expect_only(self, node: Node, known: Collection[str], owner: str, unsupported: Collection[str] = ()) -> None:
        for key in node:
            if key in unsupported:
                self.note("unsupported", node.key_span(key), f"pxl does not draw {quoted(key)} on {owner}")
            elif key not in known:
                advice = did_you_mean(key, known) or f"remove it; {owner} takes {listed(sorted(known), 12)}"
                self.note("unknown_field", node.key_span(key), f"{owner} has no field {quoted(key)}", advice)
