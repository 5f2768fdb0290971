"""The role graph of a file, and its text for Graphviz."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from pxl.color.oklab import lightness
from pxl.color.rgba import over, to_hex
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Match, Palette, Relation, Relationship, Role, Token
from pxl.services.describe.plain_data import derivation_verdicts, verdicts

_SHAPES = {
    Role.BOUNDARY: "shape=box, peripheries=2",
    Role.ANCHOR: "shape=octagon",
    Role.FILL: "shape=box",
    Role.SHADOW: "shape=ellipse",
    Role.HIGHLIGHT: "shape=ellipse",
    None: "shape=box",
}
_LINES = {
    Relation.DERIVES_FROM: "style=solid",
    Relation.CONTAINED_WITHIN: "style=bold, arrowhead=odot",
    Relation.ADJACENT_TO: "style=dashed",
    Relation.PAIRED_WITH: "style=dotted, dir=both",
}
_LONGEST_LABEL = 80
_WHITE = (255, 255, 255, 255)
_LIGHT_FILL = 0.6  # A fill of greater lightness gets black text.


def link_options(link: Relationship) -> str:
    options = []
    if link.match is not Match.SYMMETRIC:
        options.append(f"match {link.match}")
    if link.optional:
        options.append("optional")
    return f" ({', '.join(options)})" if options else ""


def link_text(link: Relationship) -> str:
    return f"{link}{link_options(link)}"


@dataclass
class Edge:
    link: Relationship
    only_in: list[str] = field(default_factory=list)  # The pictures that declare it, if the palette does not.
    broken_in: list[str] = field(default_factory=list)


@dataclass
class RoleGraph:
    title: str
    tokens: Sequence[Token]
    edges: dict[str, Edge]  # The key is the `link_text` of the edge's link.

    def mark_broken(self, judged: list[tuple[Relationship, bool]], name: str) -> None:
        broken = {link_text(link): link for link, holds in judged if not holds}
        for text, link in broken.items():
            edge = self.edges.setdefault(text, Edge(link, only_in=[name]))
            edge.broken_in.append(name)


def role_graphs(palettes: Sequence[Palette], drawings: Sequence[Drawing]) -> list[RoleGraph]:
    """Return a graph for each palette, which its pictures share, and for each picture with tokens of its own."""
    graphs: dict[object, RoleGraph] = {}

    def graph_of(palette: Palette, tokens: Sequence[Token], title: str) -> RoleGraph:
        """Return the graph that has these tokens and the palette's relationships, adding it if it is new."""
        edges = {link_text(link): Edge(link) for link in palette.relationships}
        contents = (tuple(tokens), frozenset(edges))
        return graphs.setdefault(contents, RoleGraph(title, tokens, edges))

    for palette in palettes:
        graph = graph_of(palette, palette.tokens, f"palette {palette.name}")
        graph.mark_broken(derivation_verdicts(palette), palette.name)
    for drawing in drawings:
        palette = drawing.palette
        has_named_palette_tokens = palette.name and drawing.tokens == palette.tokens
        title = f"palette {palette.name}" if has_named_palette_tokens else drawing.name
        graph = graph_of(palette, drawing.tokens, title)
        region_links = {link_text(link): link for region in drawing.regions for link in region.relationships}
        for text, link in region_links.items():
            is_in_palette = text in graph.edges and not graph.edges[text].only_in
            if not is_in_palette:
                graph.edges.setdefault(text, Edge(link)).only_in.append(drawing.name)
        graph.mark_broken(verdicts(drawing), drawing.name)
    return list(graphs.values())


def _label(*lines: str) -> str:
    r"""Join lines into a DOT string in ASCII, escaped so that Graphviz shows them literally.

    >>> print(_label('a"\\N', "é"))
    "a\"\\N\n&#233;"
    """
    escaped_lines = ["".join(map(_escaped, _clipped(line))) for line in lines if line]
    return '"' + "\\n".join(escaped_lines) + '"'


def _clipped(line: str) -> str:
    return line if len(line) <= _LONGEST_LABEL else f"{line[: _LONGEST_LABEL - len('...')]}..."


def _escaped(letter: str) -> str:
    if letter in '"\\':
        return f"\\{letter}"
    if not letter.isprintable() or letter > "\uffff":  # Older Graphviz writes characters above U+FFFF as broken UTF-8.
        return "?"
    return letter if letter.isascii() and letter != "&" else f"&#{ord(letter)};"


def dot_text(graphs: Sequence[RoleGraph]) -> str:
    lines = ["digraph roles {", "  rankdir=RL;", '  fontname="Helvetica";']
    lines += ['  node [fontname="Helvetica", style=filled];', '  edge [fontname="Helvetica", fontsize=10];']
    for number, graph in enumerate(graphs):
        lines.append(f"  subgraph cluster_{number} {{")
        lines += [f"    {statement};" for statement in _statements(graph, number)]
        lines.append("  }")
    return "\n".join([*lines, "}\n"])


def _statements(graph: RoleGraph, number: int) -> Iterator[str]:
    """Yield the DOT statements of a graph: its title, its nodes and its edges. `number` keeps its node ids unique."""
    yield f"label={_label(graph.title)}"
    linked = dict.fromkeys(name for edge in graph.edges.values() for name in (edge.link.subject, edge.link.target))
    by_name: dict[str, list[Token]] = {}  # A token that is drawn in two roles is listed twice.
    for token in graph.tokens:
        is_visible = token.color[3] > 0
        if is_visible or token.role or token.name in linked:
            by_name.setdefault(token.name, []).append(token)
    names = dict.fromkeys([*by_name, *linked])
    node_ids = {name: f"n{number}_{index}" for index, name in enumerate(names)}
    for name, node_id in node_ids.items():
        yield f"{node_id} [{_node_attributes(name, by_name.get(name, []))}]"
    for edge in graph.edges.values():
        yield f"{node_ids[edge.link.subject]} -> {node_ids[edge.link.target]} [{_edge_attributes(edge)}]"


def _node_attributes(name: str, tokens: Sequence[Token]) -> str:
    if not tokens:  # The name is a region's, or is missing from the palette.
        return f"label={_label(name)}, shape=box, style=dashed"
    fill = over(tokens[0].color, _WHITE)  # These tokens differ only in their roles.
    label = _label(name, ", ".join(token.role for token in tokens if token.role))
    font_color = "black" if lightness(fill) > _LIGHT_FILL else "white"
    return f'label={label}, {_SHAPES[tokens[0].role]}, fillcolor="{to_hex(fill)}", fontcolor={font_color}'


def _edge_attributes(edge: Edge) -> str:
    pictures = {"in": edge.only_in, "broken in": edge.broken_in}
    notes = [f"{heading} {', '.join(dict.fromkeys(names))}" for heading, names in pictures.items() if names]
    label = _label(edge.link.type, link_options(edge.link).strip(), *notes)
    color = ", color=red, fontcolor=red" if edge.broken_in else ""
    return f"label={label}, {_LINES[edge.link.type]}{color}"
