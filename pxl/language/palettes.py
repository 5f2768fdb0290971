"""Reading palettes: colours, ramps, roles and relationships."""

from collections.abc import Mapping

import numpy as np

from pxl import limits
from pxl.color.css import Variables
from pxl.color.oklab import lightness
from pxl.color.rgba import MAGENTA, RGBA, Shift
from pxl.diagnostics import Finding, PxlError, Span, did_you_mean, quoted
from pxl.geometry.mask import Mask
from pxl.language import values
from pxl.language.nodes import Node
from pxl.language.values import Reader, token_name
from pxl.semantics.palette import Mark, Match, Meaning, Palette, Relation, Relationship, Role

FIELDS = frozenset({"type", "name", "colors", "roles", "relationships", "ramps", "pieces", "metadata"})
LINK_FIELDS = frozenset({"type", "target", "match", "optional"})
STEP_FIELDS = ("from", "shift")
RAMP_FIELDS = ("base", "steps", "shadow_shift", "highlight_shift")
PIECE_EXAMPLES = {"token": '"hair"', "at": "[4, 2]", "feet": "[8, 16]", "map": '["xx"]'}
_SHADOW_SHIFT = Shift(hue=10, saturation=5, lightness=-15)
_HIGHLIGHT_SHIFT = Shift(hue=-5, saturation=-10, lightness=12)


def read_palette(node: Node, name: str, reader: Reader) -> Palette:
    reader.expect_only(node, FIELDS, "a palette")
    if "ramps" not in node:
        values.require(node, f"palette {quoted(name)}", examples={"colors": '{ skin: "#ffd5b4" }'})
    builder = _Builder(reader)
    builder.read(reader.optional_mapping(node, "colors"), reader.optional_mapping(node, "ramps"))
    meaning = read_meaning(node, reader)
    # A ramp implies that its shades derive from its base. A written `derives-from`, or an empty list, cancels that.
    implied = {link.subject: link for link in builder.derivations}
    written: list[Relationship] = []
    for subject, links in meaning.relationships.items():
        written += links
        if not links or any(link.type is Relation.DERIVES_FROM for link in links):
            implied.pop(subject, None)
    roles = {**builder.roles, **meaning.roles}  # A role that is written as null cancels the role from a ramp.
    return Palette(
        name,
        builder.colors,
        roles={token: role for token, role in roles.items() if role},
        relationships=[*implied.values(), *written],
        variables=builder.variables,
        span=values.head_span(node),
        color_spans=builder.spans,
        role_spans=meaning.role_spans,
        marks=reader.optional(node, "pieces", _read_pieces, colors=builder.colors, reader=reader) or [],
    )


def read_inline_palette(colors: Node, reader: Reader, inherited: Mapping[str, str] | None = None) -> Palette:
    builder = _Builder(reader, inherited)
    builder.read(colors, ramps=Node())
    name = ""  # An inline palette has no name.
    return Palette(
        name, builder.colors, builder.roles, builder.derivations, builder.variables, colors.span, builder.spans
    )


def read_meaning(node: Node, reader: Reader) -> Meaning:
    """The `roles` and `relationships` of a palette or a sprite."""
    roles = reader.optional_mapping(node, "roles")
    links = reader.optional_mapping(node, "relationships")
    return Meaning(
        roles={token_name(key): reader.optional(roles, key, _role) for key in roles},
        relationships={token_name(key): reader.optional(links, key, _links, reader) or [] for key in links},
        role_spans={token_name(key): roles.key_span(key) for key in roles},
    )


def _read_pieces(node: Node, key: str, colors: Mapping[str, RGBA], reader: Reader) -> list[Mark]:
    marks = []
    for piece in values.mappings(node, key):
        reader.expect_only(piece, PIECE_EXAMPLES, "a piece")
        values.require(piece, "this piece", PIECE_EXAMPLES)
        token = values.token(piece, "token")
        rows = [row for row, _ in values.texts(piece, "map")]
        is_rectangular = len({len(row) for row in rows}) == 1
        painted_letters = set("".join(rows)) - {"."}
        if not is_rectangular or painted_letters != {"x"}:
            raise values.wrong(piece, "map", 'rows of one length, with "x" for the piece and "." around it')
        if token in colors:
            bits = np.array([list(row) for row in rows]) == "x"
            left, top = values.pair(piece, "at")
            marks.append(Mark(token, Mask.of(bits, left, top), feet=values.pair(piece, "feet")))
        else:
            message = f"this piece is given to {quoted(token)}, which the palette lacks"
            reader.report("undefined_token", piece.value_span("token"), message, did_you_mean(token, colors))
    return marks


def _role(roles: Node, key: str) -> Role:
    try:
        return values.choice(roles, key, Role)
    except PxlError as error:
        raise PxlError(f"the role of {error.message}", error.suggestion, span=error.span) from None


def _links(node: Node, key: str, reader: Reader) -> list[Relationship]:
    if isinstance(node[key], list):
        return [_link(item, key, values.head_span(item), reader) for item in values.mappings(node, key)]
    if not isinstance(node[key], Node):
        raise values.wrong(node, key, 'a relationship, such as { type: "contained-within", target: "eye" }')
    return [_link(node[key], key, node.key_span(key), reader)]


def _link(node: Node, key: str, span: Span, reader: Reader) -> Relationship:
    subject = token_name(key)
    if node.keys() != {"type", "target"}:  # For speed, the usual two keys skip the checks below.
        reader.expect_only(node, LINK_FIELDS, "a relationship")
        examples = {"type": '"contained-within"', "target": '"the other token"'}
        values.require(node, f"the relationship of {quoted(subject)}", examples)
    kind, target = values.choice(node, "type", Relation), values.token(node, "target")
    if target == subject:
        message = f"{quoted(subject)} is declared {kind} itself"
        raise PxlError(message, "name another token as the target", rule="circular_relationship", span=span)
    if "match" in node and kind is not Relation.PAIRED_WITH:
        reader.report("unknown_field", node.key_span("match"), '"match" has no effect on ' + kind, "remove it")
    match = values.choice(node, "match", Match) if "match" in node else Match.SYMMETRIC
    is_optional = "optional" in node and values.flag(node, "optional")
    return Relationship(subject, kind, target, match, is_optional, span)


class _Builder:
    """Works out the colours, and the roles and relationships that ramps and derived colours imply."""

    def __init__(self, reader: Reader, inherited: Mapping[str, str] | None = None) -> None:
        self.reader = reader
        self.colors: dict[str, RGBA] = {}
        self.spans: dict[str, Span] = {}
        self.roles: dict[str, Role] = {}
        self.derivations: list[Relationship] = []
        self.variables = dict(inherited or {})
        self.color_parser = Variables(self.variables)  # It shares the dict, so it sees variables that are added later.

    def read(self, colors: Node, ramps: Node) -> None:
        count = len(colors.keys() - {"_", "{_}"})  # The transparent token does not count towards the limit.
        if count > limits.COLORS:
            raise limits.exceeded(f"this palette has {count:,} colours; the limit is {limits.COLORS:,}")
        self._read_variables(colors)
        derived = self._read_colors(colors)
        for key in ramps:
            with self.reader.catching(ramps, key):
                ramp_tokens = self._read_ramp(values.mapping(ramps, key), token_name(key), ramps.key_span(key))
                for token in ramp_tokens:
                    derived.pop(token, None)  # A ramp overrides a derived colour of the same name.
        self._derive(derived)

    def _read_variables(self, node: Node) -> None:
        for key, value in node.items():
            if key.startswith("--"):
                with self.reader.catching(node, key):
                    if type(value) not in (int, float, str):
                        raise values.wrong(node, key, "some text in quotes")
                    self.variables[key] = str(value)

    def _read_colors(self, node: Node) -> dict[str, tuple[str, Shift]]:
        """Read the colours. Returns the parent and the shift of each derived colour, which is worked out later."""
        derived = {}
        for key, written in node.items():
            if key.startswith("--"):
                continue
            token, span = token_name(key), node.key_span(key)
            if token in self.spans:
                message = f"the token {quoted(token)} is written twice; the last counts"
                notes = ((self.spans[token], "first here"),)
                self.reader.findings.append(Finding("duplicate_key", span, message, notes=notes))
            self.spans[token] = span
            if isinstance(written, Node):
                self.colors[token] = MAGENTA  # This stays if the colour cannot be derived.
                with self.reader.catching(node, key):
                    self.reader.expect_only(written, STEP_FIELDS, "a derived colour")
                    values.require(written, f"the colour {quoted(token)}", examples={"from": '"another token"'})
                    parent = values.token(written, "from")
                    derived[token] = parent, self._shift(written, "shift", default=Shift())
            else:
                self.colors[token] = self._color(node, key)
        return derived

    def _color(self, node: Node, key: str) -> RGBA:
        try:
            if type(node[key]) is not str:
                message = f"{values.described(node[key])} is not a colour"
                raise PxlError(message, 'write it in quotes, such as "#4169e1"', rule="invalid_color")
            return self.color_parser.color(node[key])
        except PxlError as error:
            self.reader.findings.append(error.finding(node.value_span(key), self.reader.sprite))
            return MAGENTA

    def _shift(self, node: Node, key: str, default: Shift) -> Shift:
        if key not in node:
            return default
        shift = values.mapping(node, key)
        self.reader.expect_only(shift, Shift._fields, "a shift")
        return Shift(*(values.number(shift, field) if field in shift else 0 for field in Shift._fields))

    def _read_ramp(self, ramp: Node, name: str, span: Span) -> list[str]:
        """Add the tokens of a ramp, from darkest to lightest, and return their names."""
        self.reader.expect_only(ramp, RAMP_FIELDS, "a ramp")
        values.require(ramp, f"the ramp {quoted(name)}", examples={"base": '"#4080c0"'})
        steps = values.integer(ramp, "steps", least=1) if "steps" in ramp else 3
        color_count = len(self.colors) - 1 if "_" in self.colors else len(self.colors)  # "_" is not counted.
        if color_count + steps > limits.COLORS:
            raise limits.exceeded(f"this ramp takes its palette past the limit of {limits.COLORS:,} colours")
        base = self._color(ramp, "base")
        darker = self._shift(ramp, "shadow_shift", _SHADOW_SHIFT)
        lighter = self._shift(ramp, "highlight_shift", _HIGHLIGHT_SHIFT)
        shadow_count = (steps - 1) // 2
        highlight_count = steps - 1 - shadow_count  # One of the steps is the base.
        tokens = [(f"{name}_{step}", darker.applied(base, step), Role.SHADOW) for step in range(shadow_count, 0, -1)]
        tokens.append((name, base, Role.FILL))
        for step in range(1, highlight_count + 1):
            tokens.append((f"{name}+{step}", lighter.applied(base, step), Role.HIGHLIGHT))
        for token, color, role in tokens:
            self.colors[token] = color
            self.roles[token] = role
            self.spans[token] = span
            if token != name:
                self.derivations.append(Relationship(token, Relation.DERIVES_FROM, name, span=span))
        return [token for token, _, _ in tokens]

    def _derive(self, derived: dict[str, tuple[str, Shift]]) -> None:
        """Work out each derived colour from its parent, parents first."""
        children: dict[str, list[str]] = {}
        for token, (parent, _) in derived.items():
            if parent == token:
                self.reader.report("circular_relationship", self.spans[token], f"{quoted(token)} derives from itself")
            elif parent in self.colors:
                children.setdefault(parent, []).append(token)
                self.derivations.append(Relationship(token, Relation.DERIVES_FROM, parent, span=self.spans[token]))
            else:
                message = f"{quoted(token)} is made from {quoted(parent)}, which this palette lacks"
                self.reader.report("unknown_reference", self.spans[token], message, did_you_mean(parent, self.colors))
        # Colours in a cycle never become ready. They stay magenta, and a rule reports them.
        ready = [parent for parent in children if parent not in derived]
        for parent in ready:  # The list grows as the loop runs.
            for token in children.get(parent, ()):
                ready.append(token)
                _, shift = derived[token]
                self.colors[token] = shift.applied(self.colors[parent])
                lightness_gain = lightness(self.colors[token]) - lightness(self.colors[parent])
                if shift.lightness and lightness_gain:  # A shift of only hue or saturation does not make a shade.
                    self.roles[token] = Role.HIGHLIGHT if lightness_gain > 0 else Role.SHADOW
