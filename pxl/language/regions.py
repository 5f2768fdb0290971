"""Reading a sprite's regions: their shapes, which include SVG paths of straight lines, and their modifiers."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pxl import limits
from pxl.color.css import NUMBER
from pxl.diagnostics import Point, PxlError, Span, quoted
from pxl.language import values
from pxl.language.css_transforms import Step, read_steps
from pxl.language.nodes import Node
from pxl.language.values import Reader, token_name
from pxl.semantics.palette import Relation, Relationship, Role

FIGURE = "*"  # Written in place of a region's name, this means all that the other regions and the map paint.
_INSIDE = re.compile(r"\s*inside\((.+)\)\s*", re.DOTALL)
_PATH_PART = re.compile(rf"({NUMBER})|([^\s,])", re.ASCII)  # A number, or a letter.
_ARGUMENT_COUNTS = {"M": 2, "L": 2, "H": 1, "V": 1}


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
    plainly_spaced = " ".join(text.split())  # The pattern knows only ASCII spaces.
    for part in _PATH_PART.finditer(plainly_spaced):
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
            x, y = rings[-1][0]  # Z goes back to the first point of the ring.
            is_closed = True
        elif number:
            numbers.append(float(number))
            if len(numbers) < _ARGUMENT_COUNTS[command.upper()]:
                continue
            if command in "Mm":
                rings.append([])
            elif is_closed:  # A line after Z begins a new ring where the last ring began.
                rings.append([(x, y)])
            x, y = _moved(command, numbers, x, y)
            rings[-1].append((x, y))
            if command in "Mm":  # In SVG, further numbers after a move draw lines.
                command = "L" if command == "M" else "l"
            numbers = []
            is_closed = False
    if numbers:
        raise PxlError(f"{quoted(command)} in this path needs both an x and a y")
    return [[[int(x), int(y)] for x, y in ring] for ring in rings]


def _moved(command: str, numbers: list[float], x: float, y: float) -> tuple[float, float]:
    """Return the point to which a command leads from (x, y). H has only an x, V has only a y, and M and L have both."""
    from_x, from_y = (x, y) if command.islower() else (0, 0)  # A command in lower case is relative.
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
    # These two are for a derived sprite, whose region changes the original's region of the same name.
    names_token: bool = False  # Whether it has a `token` field. If not, the original region's token is kept.
    move: Point | None = None


def _read_inside(node: Node, key: str) -> str:
    match = _INSIDE.fullmatch(node[key]) if type(node[key]) is str else None
    if not match:
        raise values.wrong(node, key, '"inside(name)"', "a region takes its colour from its name, or from token:")
    return token_name(match[1].strip())


def _field_reader(read: Callable[[str], Any]) -> Callable[[Node, str], Any]:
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
    is_coordinate = type(value) in (int, float) and abs(value) <= limits.COORDINATE
    if is_coordinate and value % 0.5 == 0:  # The mirror may lie on a column, or halfway between two.
        return float(value)
    raise values.wrong(node, key, '"x", "y", "xy" or the mirror column')


# Each shape's reader, or None if it is made of other shapes. If a region has several, the first listed here counts.
SHAPES: dict[str, Callable[[Node, str], Any] | None] = {
    "points": values.point_list,
    "line": values.point_list,
    "rect": lambda node, key: values.integers(node, key, "[x, y, w, h]", sizes=2),
    "stroke": lambda node, key: values.integers(node, key, "[x, y, w, h]", sizes=2),
    "ellipse": lambda node, key: values.integers(node, key, "[cx, cy, rx, ry]", sizes=2),
    "circle": lambda node, key: values.integers(node, key, "[cx, cy, r]", sizes=1),
    "polygon": lambda node, key: [values.point_list(node, key)],
    "path": _field_reader(read_path),
    "fill": _read_inside,
    "auto-shadow": values.token,
    "union": None,
    "base": None,
    "intersect": None,
    "auto-outline": values.tokens,
}
# For each modifier: its field in Shape, its reader, and its partners. A reader of None stands for `_compound_modifier`.
# If a modifier has partners, it has an effect only in a shape that also has one of those keys.
_MODIFIERS: dict[str, tuple[str, Callable[[Node, str], Any] | None, tuple[str, ...]]] = {
    "subtract": ("subtract", None, ("base",)),
    "round": ("round", lambda node, key: values.integer(node, key, least=0), ("rect", "stroke")),
    "thickness": (
        "thickness",
        lambda node, key: values.integer(node, key, least=0),
        ("stroke", "line", "auto-outline"),
    ),
    "offset": ("offset", values.pair, ("auto-shadow",)),
    "seed": ("seed", None, ("fill", "jitter")),
    "transform": ("transform", _field_reader(read_steps), ()),
    "repeat": ("repeat", lambda node, key: values.pair(node, key, "[across, down]", sizes=2), ()),
    "spacing": ("spacing", values.pair, ("repeat",)),
    "offset-alternate": ("staggered", values.flag, ("repeat",)),
    "jitter": ("jitter", None, ()),
    "x": ("x", _range, ()),
    "y": ("y", _range, ()),
    "except": ("excepted", values.tokens, ()),
    "symmetric": ("symmetric", _symmetric, ()),
}
RELATION_FIELDS = {"within": Relation.CONTAINED_WITHIN, "adjacent-to": Relation.ADJACENT_TO}
REGION_ONLY = frozenset({"z", "token", "role", *RELATION_FIELDS})
FIELDS = frozenset({*SHAPES, *_MODIFIERS, *REGION_ONLY})
CHANGE_FIELDS = FIELDS | {"move"}


def read_regions(regions: Node, reader: Reader, *, are_changes: bool = False) -> list[RegionDef]:
    """Read a sprite's regions. If they are changes to another sprite's, a null region gets the shape "removed"."""
    found: dict[str, RegionDef] = {}
    for key in regions:
        try:
            region = _region(regions, key, reader, are_changes)
        except PxlError as error:
            reader.fail(error, regions.value_span(key))
            continue
        if region.name in found:
            del found[region.name]  # The later region takes the later place in the order too.
            message = f"the region {quoted(region.name)} is written twice; the last counts"
            reader.report("duplicate_key", region.span, message)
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
            return RegionDef(name, token=name, shape=Shape("background"), span=span, needs={})
        if node is None and is_change:
            return RegionDef(name, token=name, shape=Shape("removed"), span=span, needs={})
        raise values.wrong(regions, key, 'a shape, such as { rect: [0, 0, 4, 4] }, or "background"')
    needs: dict[str, Span] = {}  # `_shape` fills this with the regions that the shape is made from.
    shape = _shape(node, needs, reader, CHANGE_FIELDS if is_change else FIELDS, is_nested=False)
    links = []
    for field, relation in RELATION_FIELDS.items():
        for target, target_span in values.token_references(node, field):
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
        z=values.number(node, "z", least=-(2**31), most=2**31) if "z" in node else None,
        role=values.choice(node, "role", Role) if "role" in node else None,
        relationships=links,
        names_token="token" in node,
        move=values.pair(node, "move") if is_change and "move" in node else None,
    )


def _shape(
    node: Node, needs: dict[str, Span], reader: Reader, known: frozenset[str] = FIELDS, *, is_nested: bool = True
) -> Shape:
    """Read a shape and its modifiers. The regions that it is made from are added to `needs`."""
    kinds = [key for key in node if key in SHAPES] or ["nothing"]  # A node without a shape has the kind "nothing".
    kind = kinds[0]
    if len(kinds) > 1:  # Only one shape counts: the one that SHAPES lists first.
        kind = next(key for key in SHAPES if key in kinds)
    if not known.issuperset(node):
        reader.expect_only(node, known, "a region")
        if kind == "nothing":  # The unknown key is probably a misspelt shape.
            reader.is_damaged = True
    fields: dict[str, Any] = {}
    for key in node:
        if key in _MODIFIERS:
            field, read_simple, partners = _MODIFIERS[key]
            if partners and not any(_is_in_effect(partner, node, kind) for partner in partners):
                _report_no_effect(node, key, f"without {' or '.join(map(quoted, partners))}", "remove it", reader)
            elif read_simple:
                fields[field] = read_simple(node, key)
            else:
                fields[field] = _compound_modifier(node, key, needs, reader)
        elif key != kind and key in SHAPES:
            _report_no_effect(node, key, f"beside {quoted(kind)}", "to draw both, list them in union: [ ... ]", reader)
        elif is_nested and key in REGION_ONLY:
            _report_no_effect(node, key, "inside another shape", "move it out to the region", reader)
    value: Any = None
    if read_shape := SHAPES.get(kind):
        value = read_shape(node, kind)
    elif kind != "nothing":  # A union, a base or an intersection is made of other shapes.
        inner_nodes = [values.mapping(node, kind)] if kind == "base" else values.mappings(node, kind)
        value = [_shape(inner, needs, reader) for inner in inner_nodes]
    if kind in ("fill", "auto-shadow"):  # The value of these is the name of a region.
        needs[value] = node.value_span(kind)
    elif kind == "auto-outline":
        needs.update(values.token_references(node, kind))
    for name in fields.get("excepted", ()):
        needs[name] = node.value_span("except")
    return Shape(kind, value, **fields)


def _is_in_effect(key: str, node: Node, kind: str) -> bool:
    """Whether the node has this key. A key that names a shape counts only if it is `kind`, the shape that is drawn."""
    return key == kind if key in SHAPES else key in node


def _compound_modifier(node: Node, key: str, needs: dict[str, Span], reader: Reader) -> Any:
    """Read `subtract`, `seed` or `jitter`, whose reading needs more than a node and a key."""
    if key == "subtract":
        return [_shape(inner, needs, reader) for inner in values.mappings(node, key)]
    if key == "seed":  # A fill's seed is a pixel, and a jitter's is a number.
        has_both = "fill" in node and "jitter" in node
        is_pixel = isinstance(node[key], list) if has_both else "fill" in node
        return values.pair(node, key) if is_pixel else values.integer(node, key, least=-(2**63), most=2**64)
    jitter = values.mapping(node, key)
    reader.expect_only(jitter, ("x", "y"), "jitter")
    return tuple(_range(jitter, axis) if axis in jitter else (0, 0) for axis in "xy")


def _report_no_effect(node: Node, key: str, where: str, suggestion: str, reader: Reader) -> None:
    reader.report("unknown_field", node.key_span(key), f"{quoted(key)} has no effect {where}", suggestion)
