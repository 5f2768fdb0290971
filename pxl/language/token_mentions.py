"""Every place where an object names a token."""

from collections.abc import Collection, Iterator
from typing import Any, Literal, NamedTuple

from pxl.diagnostics import Span
from pxl.language.nodes import Node, item_spans, text_of
from pxl.language.operations import read_operations
from pxl.language.scalars import string_value
from pxl.language.states import SELECTOR_PART
from pxl.language.values import Reader, token_name

# "color" is a key of `colors` or `ramps`. "entry" is a key of another table, such as `roles`. "region" is the key of a
# region that is named after its token. "shape" is a reference from one region to another. "value" is any other text.
Use = Literal["color", "entry", "region", "shape", "value"]

_FIELDS_THAT_NAME_REGIONS = ("within", "adjacent-to", "except", "auto-outline", "auto-shadow")


class Mention(NamedTuple):
    token: str
    use: Use
    span: Span  # The span of the whole key or string, with its quotes.
    before: str = ""  # The text before and after the name in that string, such as "inside(" and ")".
    after: str = ""
    member: tuple[Node, str] | None = None  # If it is a key: the object, and the key.

    @property
    def name_span(self) -> Span:
        """The span of the name alone, or of the whole string if that has escapes."""
        text = text_of(self.span)
        if "\\" in text:
            return self.span
        quote_length = 1 if text[0] in "\"'" else 0
        start = self.span.start + quote_length + len(self.before)
        return Span(self.span.source, start, start + len(self.token))


def token_mentions(kind: str, node: Node, inherited: Collection[str] = ()) -> Iterator[Mention]:
    """Yield every mention of a token in a top-level object of this type.

    A region with a `token` field is not named after a token. A derived sprite may change such a region of its original
    without repeating that field, so `inherited` lists the names of the original's regions that have one.
    """
    if kind == "palette":
        yield from _colors(object_field(node, "colors"))
        yield from _keys(object_field(node, "ramps"), use="color")
        for piece in _objects_in(node, "pieces"):
            yield from _values(piece, "token")
    if kind in ("sprite", "variant"):
        yield from _colors(object_field(node, "palette"))
    if kind in ("palette", "sprite"):
        yield from _keys(object_field(node, "roles"), use="entry")
        links = object_field(node, "relationships")
        yield from _keys(links, use="entry")
        for subject in links:
            for link in _objects_in(links, subject):
                yield from _values(link, "target")
    if kind == "sprite":
        yield from _values(node, "background")
        yield from _all_values(object_field(node, "legend"))
        yield from _regions(object_field(node, "regions"), inherited)
    if kind == "state-rules":
        yield from _state_rules(node)
    for cycle in _objects_in(node, "palette_cycle"):
        yield from _values(cycle, "tokens")
    for owner in (node, *_objects_in(node, "layers")):
        yield from _operations(owner)


def object_field(node: Node, key: str) -> Node:
    """The object that a field holds, or an empty one."""
    value = node.get(key)
    return value if isinstance(value, Node) else Node()


def _objects_in(node: Node, key: str) -> list[Node]:
    """Return the objects in a field that holds either one object or a list of them."""
    value = node.get(key)
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, Node)]


def _mention(text: str, token: str, use: Use, span: Span, member: tuple[Node, str] | None = None) -> Mention:
    before, _, after = text.rpartition(token)
    return Mention(token, use, span, before, after, member)


def _key(node: Node, key: str, use: Use) -> Mention:
    return _mention(key, token_name(key), use, node.key_span(key), member=(node, key))


def _keys(node: Node, use: Use) -> Iterator[Mention]:
    """Yield a mention for each key, except for the variables, which begin with "--"."""
    return (_key(node, key, use) for key in node if key and not key.startswith("--"))


def _values(node: Node, key: str, use: Use = "value") -> Iterator[Mention]:
    """Yield the mentions in a field that holds a name or a list of names."""
    if key not in node:
        return
    value, span = node[key], node.value_span(key)
    items: Any = zip(value, item_spans(value, span)) if isinstance(value, list) else [(value, span)]
    for text, text_span in items:
        if text and type(text) is str:
            yield _mention(text, token_name(text), use, text_span)


def _all_values(node: Node) -> Iterator[Mention]:
    for key in node:
        yield from _values(node, key)


def _colors(colors: Node) -> Iterator[Mention]:
    yield from _keys(colors, use="color")
    for key in colors:
        yield from _values(object_field(colors, key), "from")


def _regions(regions: Node, inherited: Collection[str]) -> Iterator[Mention]:
    # The name of a region that has a `token` field is not the name of a token.
    non_token_names = set(inherited) | {token_name(key) for key in regions if "token" in object_field(regions, key)}
    for key in regions:
        if key and token_name(key) not in non_token_names:
            yield _key(regions, key, use="region")
        region = object_field(regions, key)
        yield from _values(region, "token")
        yield from (mention for mention in _shape(region) if mention.token not in non_token_names)


def _shape(shape: Node) -> Iterator[Mention]:
    for key in _FIELDS_THAT_NAME_REGIONS:
        yield from _values(shape, key, use="shape")
    fill = shape.get("fill")
    if type(fill) is str:
        name = fill.strip().removeprefix("inside(").removesuffix(")").strip()
        if name:
            yield _mention(fill, token_name(name), "shape", shape.value_span("fill"))
    for key in ("union", "intersect", "base", "subtract"):
        for inner in _objects_in(shape, key):
            yield from _shape(inner)


def _operations(owner: Node) -> Iterator[Mention]:
    """Yield the mentions in the `transform` of an object or a layer."""
    for operation in _objects_in(owner, "transform"):
        yield from _values(operation, "token")
        yield from _values(operation, "fallback")
        yield from _keys(object_field(operation, "mapping"), use="entry")
        yield from _all_values(object_field(operation, "mapping"))
    # In an operation that is written as text, such as "outline:ink", every text argument is a token.
    for _, arguments, span in read_operations(owner, Reader()):
        if not text_of(span).startswith("{"):  # Operations that are written as objects were handled above.
            text = string_value(text_of(span))
            yield from (_mention(text, token, "value", span) for token in arguments if type(token) is str)


def _state_rules(node: Node) -> Iterator[Mention]:
    """Yield the mentions in state rules, which are written either as one object or as a list."""
    rules = object_field(node, "rules")
    for selector in rules:
        yield from _selected(selector, rules.key_span(selector))
        yield from _values(object_field(rules, selector), "color")
    for rule in _objects_in(node, "rules"):
        if type(rule.get("selector")) is str:
            yield from _selected(rule["selector"], rule.value_span("selector"))
        yield from _values(object_field(rule, "apply"), "color")


def _selected(selector: str, span: Span) -> Iterator[Mention]:
    for clause in SELECTOR_PART.finditer(selector):
        if clause["field"] != "token" or clause["operator"] != "=":  # Only [token=name] holds a token's whole name.
            continue
        if token := token_name(clause["value"].strip()):
            start = selector.index(token, clause.start("value"))
            yield Mention(token, "value", span, before=selector[:start], after=selector[start + len(token) :])
