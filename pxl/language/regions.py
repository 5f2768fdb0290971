"""Reading a sprite's regions: their shapes, SVG paths of straight lines among them, and their modifiers."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pxl import limits
from pxl.diagnostics import Point, PxlError, Span, quoted
from pxl.language import values
from pxl.language.css_transforms import Step, read_steps
from pxl.language.nodes import Node
from pxl.language.values import Reader, token_name
from pxl.semantics.palette import Relation, Relationship, Role

FIGURE = "*"  # In place of a region's name: all that shows of the other regions and the map.
_INSIDE = re.compile(r"\s*inside\((.+)\)\s*", re.DOTALL)
_PATH_PART = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)|([^\s,])", re.ASCII)
_PATH_ARGUMENTS = {"M": 2, "L": 2, "H": 1, "V": 1}


def read_path(text: str) -> list[list[list[int]]]:
    """Read an SVG path into rings of points. Coordinates are truncated to integers.

    >>> read_path("M1 1 h3 v2.9 Z")
    [[[1, 1], [4, 1], [4, 3]]]
    """
    rings: list[list[tuple[float, float]]] = []
    command = ""
    numbers: list[float] = []  # The arguments that the command has been given so far.
    x = y = 0.0
    is_closed = False
    for part in _PATH_PART.finditer(" ".join(text.split())):
        number, letter = part.groups()
        if letter:
            if numbers:
                break  # The previous command lacks a number, which is reported below.
            if letter not in "MLHVZmlhvz":
                raise PxlError(f"a path cannot use {quoted(letter)}", "use only M, L, H, V and Z; curves are not drawn")
            command = letter
        if not rings and command not in ("M", "m"):
            raise PxlError("a path must begin with M")
        if command in "Zz":
            if number:
                raise PxlError("Z in a path takes no numbers")
            x, y = rings[-1][0]
            is_closed = True
        elif number:
            numbers.append(float(number))
            if len(numbers) < _PATH_ARGUMENTS[command.upper()]:
                continue
            if command in "Mm":
                rings.append([])
            elif is_closed:  # A line after Z begins a new ring where the last ring began.
                rings.append([(x, y)])
            x, y = _moved(command, numbers, x, y)
            rings[-1].append((x, y))
            command = {"M": "L", "m": "l"}.get(command, command)  # In SVG, further numbers after a move draw lines.
            numbers = []
            is_closed = False
    if numbers:
        raise PxlError(f"{quoted(command)} in this path needs both an x and a y")
    return [[[int(x), int(y)] for x, y in ring] for ring in rings]


def _moved(command: str, numbers: list[float], x: float, y: float) -> tuple[float, float]:
    from_x, from_y = (x, y) if command.islower() else (0, 0)
    if command not in "Vv":
        x = from_x + numbers[0]
    if command not in "Hh":
        y = from_y + numbers[-1]
    if not (abs(x) <= limits.COORDINATE and abs(y) <= limits.COORDINATE):
        raise limits.exceeded(f"this path goes past the limit of ±{limits.COORDINATE:,}")
    return x, y


class Shape(NamedTuple):
    """A shape as written. `kind` is its key, such as "rect", and `value` is what that key holds."""

    kind: str
    value: Any = None
    subtract: Sequence["Shape"] = ()
    round: int = 0
    thickness: int = 1
    offset: Point = (1, 1)
    seed: Any = None  # A pixel for `fill`, a number for `jitter`.
    transform: Sequence[Step] = ()
    repeat: Point | None = None
    spacing: Point = (0, 0)
    staggered: bool = False
    jitter: tuple[Point, Point] | None = None
    x: Point | None = None
    y: Point | None = None
    excepted: Sequence[str] = ()
    symmetric: str | float | None = None


class RegionDef(NamedTuple):
    name: str
    token: str
    shape: Shape
    span: Span
    needs: dict[str, Span]  # The regions that its shape is made from, and where each is named.
    z: float | None = None
    role: Role | None = None
    relationships: Sequence[Relationship] = ()
    # On a sprite with a `source`, where it changes the source's region of the same name:
    names_token: bool = False  # If not, it keeps that region's token.
    move: Point | None = None


def _inside(node: Node, key: str) -> str:
    match = _INSIDE.fullmatch(node[key]) if type(node[key]) is str else None
    if not match:
        raise values.wrong(node, key, '"inside(name)"', "a region takes its colour from its name, or from token:")
    return token_name(match[1].strip())


def _text_in(read: Callable[[str], Any]) -> Callable[[Node, str], Any]:
    """Turn a function that reads text into a function that reads a field holding that text."""

    def read_field(node: Node, key: str) -> Any:
        with values.errors_at(node.value_span(key)):
            return read(values.text(node, key))

    return read_field


def _range(node: Node, key: str) -> Point:
    low, high = values.pair(node, key, "[min, max]")
    if low > high:
        raise values.wrong(node, key, "[min, max]", f"write [{high}, {low}]")
    return low, high


def _symmetric(node: Node, key: str) -> str | float:
    value = node[key]
    if value in ("x", "y", "xy", "yx"):
        return str(value)
    if type(value) in (int, float) and abs(value) <= limits.COORDINATE and not value % 0.5:
        return float(value)
    raise values.wrong(node, key, '"x", "y", "xy" or the mirror column')


# Each shape's reader, or None if it is made of other shapes. If a region has several, the first listed here counts.
SHAPES: dict[str, Callable[[Node, str], Any] | None] = {
    "points": values.point_list,
    "line": values.point_list,
    "rect": lambda node, key: values.wholes(node, key, "[x, y, w, h]", unsigned_from=2),
    "stroke": lambda node, key: values.wholes(node, key, "[x, y, w, h]", unsigned_from=2),
    "ellipse": lambda node, key: values.wholes(node, key, "[cx, cy, rx, ry]", unsigned_from=2),
    "circle": lambda node, key: values.wholes(node, key, "[cx, cy, r]", unsigned_from=2),
    "polygon": lambda node, key: [values.point_list(node, key)],
    "path": _text_in(read_path),
    "fill": _inside,
    "auto-shadow": values.token,
    "union": None,
    "base": None,
    "intersect": None,
    "auto-outline": values.tokens,
}
# Each modifier's field in Shape, its reader, and the keys of which it needs one beside it.
_MODIFIERS: dict[str, tuple[str, Callable[[Node, str], Any] | None, tuple[str, ...]]] = {
    "subtract": ("subtract", None, ("base",)),
    "round": ("round", lambda node, key: values.whole(node, key, 0), ("rect", "stroke")),
    "thickness": ("thickness", lambda node, key: values.whole(node, key, 0), ("stroke", "line", "auto-outline")),
    "offset": ("offset", values.pair, ("auto-shadow",)),
    "seed": ("seed", None, ("fill", "jitter")),
    "transform": ("transform", _text_in(read_steps), ()),
    "repeat": ("repeat", lambda node, key: values.pair(node, key, "[across, down]", 0), ()),
    "spacing": ("spacing", values.pair, ("repeat",)),
    "offset-alternate": ("staggered", values.flag, ("repeat",)),
    "jitter": ("jitter", None, ()),
    "x": ("x", _range, ()),
    "y": ("y", _range, ()),
    "except": ("excepted", values.tokens, ()),
    "symmetric": ("symmetric", _symmetric, ()),
}
_DECLARATIONS = {"within": Relation.CONTAINED_WITHIN, "adjacent-to": Relation.ADJACENT_TO}
REGION_ONLY = frozenset({"z", "token", "role", *_DECLARATIONS})
FIELDS = frozenset({*SHAPES, *_MODIFIERS, *REGION_ONLY})
CHANGE_FIELDS = FIELDS | {"move"}


def read_regions(regions: Node, reader: Reader, *, are_changes: bool = False) -> list[RegionDef]:
    """Read a sprite's regions. If they are changes to a source, a null region gets the shape "removed"."""
    found: dict[str, RegionDef] = {}
    for key in regions:
        try:
            region = _region(regions, key, reader, are_changes)
        except PxlError as error:
            reader.fail(error, regions.value_span(key))
            continue
        if found.pop(region.name, None):
            message = f"the region {quoted(region.name)} is written twice; the last counts"
            reader.note("duplicate_key", region.span, message)
        found[region.name] = region
    return list(found.values())


def _region(regions: Node, key: str, reader: Reader, is_change: bool) -> RegionDef:
    name = token_name(key)
    node = regions[key]
    span = regions.key_span(key)
    if not name:
        raise PxlError("a region's name cannot be empty", "name it after its token", span=span)
    if not isinstance(node, Node):
        if node == "background":
            return RegionDef(name, name, Shape("background"), span, {})
        if node is None and is_change:
            return RegionDef(name, name, Shape("removed"), span, {})
        raise values.wrong(regions, key, 'a shape, such as { rect: [0, 0, 4, 4] }, or "background"')
    needs: dict[str, Span] = {}
    shape = _shape(node, needs, reader, CHANGE_FIELDS if is_change else FIELDS, is_nested=False)
    links = []
    for field, relation in _DECLARATIONS.items():
        for target, target_span in values.token_spans(node, field):
            if target == name:
                message = f"{quoted(name)} is declared {relation} itself"
                raise PxlError(message, "name another region", rule="circular_relationship", span=target_span)
            links.append(Relationship(name, relation, target, span=target_span, of_region=True))
    return RegionDef(
        name,
        token=values.token(node, "token") if "token" in node else name,
        shape=shape,
        span=span,
        needs=needs,
        z=values.number(node, "z", -(2**31), 2**31) if "z" in node else None,
        role=values.choice(node, "role", Role) if "role" in node else None,
        relationships=links,
        names_token="token" in node,
        move=values.pair(node, "move") if is_change and "move" in node else None,
    )


def _shape(
    node: Node, needs: dict[str, Span], reader: Reader, known: frozenset[str] = FIELDS, *, is_nested: bool = True
) -> Shape:
    """Read a shape and its modifiers. The regions that it is made from are added to `needs`."""
    kinds = [key for key in node if key in SHAPES]
    kind = kinds[0] if len(kinds) == 1 else min(kinds, key=list(SHAPES).index, default="nothing")
    if not known.issuperset(node):
        reader.expect_only(node, known, "a region")
        if not kinds:  # The unknown key is probably a misspelt shape.
            reader.is_damaged = True
    fields: dict[str, Any] = {}
    for key in node:
        if key in _MODIFIERS:
            field, read, partners = _MODIFIERS[key]
            if partners and not any(_is_in_effect(partner, node, kind) for partner in partners):
                _note_no_effect(node, key, f"without {' or '.join(map(quoted, partners))}", "remove it", reader)
            else:
                fields[field] = read(node, key) if read else _compound_modifier(node, key, needs, reader)
        elif key != kind and key in SHAPES:
            _note_no_effect(node, key, f"beside {quoted(kind)}", "to draw both, list them in union: [ ... ]", reader)
        elif is_nested and key in REGION_ONLY:
            _note_no_effect(node, key, "inside another shape", "move it out to the region", reader)
    value: Any
    if read := SHAPES.get(kind):
        value = read(node, kind)
    elif kinds:
        parts = [values.mapping(node, kind)] if kind == "base" else values.mappings(node, kind)
        value = [_shape(part, needs, reader) for part in parts]
    else:
        value = None
    if kind in ("fill", "auto-shadow"):
        needs[value] = node.value_span(kind)
    elif kind == "auto-outline":
        needs.update(values.token_spans(node, kind))
    for name in fields.get("excepted", ()):
        needs[name] = node.value_span("except")
    return Shape(kind, value, **fields)


def _is_in_effect(key: str, node: Node, kind: str) -> bool:
    """Whether the node has this key. Of its shape keys, only `kind` counts."""
    return key == kind if key in SHAPES else key in node


def _compound_modifier(node: Node, key: str, needs: dict[str, Span], reader: Reader) -> Any:
    """Read `subtract`, `seed` or `jitter`, which need more than their own field to be read."""
    if key == "subtract":
        return [_shape(part, needs, reader) for part in values.mappings(node, key)]
    if key == "seed":
        is_pixel = "fill" in node and (isinstance(node[key], list) or "jitter" not in node)
        return values.pair(node, key) if is_pixel else values.whole(node, key, -(2**63), 2**64)
    jitter = values.mapping(node, key)
    reader.expect_only(jitter, ("x", "y"), "jitter")
    return tuple(_range(jitter, axis) if axis in jitter else (0, 0) for axis in "xy")


def _note_no_effect(node: Node, key: str, where: str, suggestion: str, reader: Reader) -> None:
    reader.note("unknown_field", node.key_span(key), f"{quoted(key)} has no effect {where}", suggestion)
