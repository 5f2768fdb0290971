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


def link_options(link: Relationship) -> str:
    options = [f"match {link.match}"] * (link.match is not Match.SYMMETRIC) + ["optional"] * link.optional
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
    edges: dict[str, Edge]  # By `link_text`.

    def mark(self, judged: list[tuple[Relationship, bool]], name: str) -> None:
        for text, link in {link_text(link): link for link, holds in judged if not holds}.items():
            self.edges.setdefault(text, Edge(link, [name])).broken_in.append(name)


def role_graphs(palettes: Sequence[Palette], drawings: Sequence[Drawing]) -> list[RoleGraph]:
    """One for each palette, which its pictures share, and for each picture that has colours or roles of its own."""
    graphs: dict[object, RoleGraph] = {}

    def graph_of(palette: Palette, tokens: Sequence[Token], title: str) -> RoleGraph:
        edges = {link_text(link): Edge(link) for link in palette.relationships}
        return graphs.setdefault((tuple(tokens), frozenset(edges)), RoleGraph(title, tokens, edges))

    for palette in palettes:
        graph_of(palette, palette.tokens, f"palette {palette.name}").mark(derivation_verdicts(palette), palette.name)
    for drawing in drawings:
        palette = drawing.palette
        is_shared = palette.name and drawing.tokens == palette.tokens
        graph = graph_of(palette, drawing.tokens, f"palette {palette.name}" if is_shared else drawing.name)
        for text, link in {link_text(one): one for region in drawing.regions for one in region.relationships}.items():
            if text not in graph.edges or graph.edges[text].only_in:
                graph.edges.setdefault(text, Edge(link)).only_in.append(drawing.name)
        graph.mark(verdicts(drawing), drawing.name)
    return list(graphs.values())


def _label(*lines: str) -> str:
    r"""A DOT string in ASCII, in which no user's text is an escape or an entity.

    >>> print(_label('a"\\N', "é"))
    "a\"\\N\n&#233;"
    """
    return '"' + "\\n".join("".join(map(_escaped, _clipped(line))) for line in lines if line) + '"'


def _clipped(line: str) -> str:
    return line if len(line) <= _LONGEST_LABEL else f"{line[: _LONGEST_LABEL - 3]}..."


def _escaped(letter: str) -> str:
    if letter in '"\\':
        return f"\\{letter}"
    if not letter.isprintable() or letter > "\uffff":  # Older Graphviz writes the latter as broken UTF-8.
        return "?"
    return letter if letter.isascii() and letter != "&" else f"&#{ord(letter)};"


def dot_text(graphs: Sequence[RoleGraph]) -> str:
    lines = ["digraph roles {", "  rankdir=RL;", '  fontname="Helvetica";']
    lines += ['  node [fontname="Helvetica", style=filled];', '  edge [fontname="Helvetica", fontsize=10];']
    for number, graph in enumerate(graphs):
        lines += [f"  subgraph cluster_{number} {{", *(f"    {line};" for line in _statements(graph, number)), "  }"]
    return "\n".join([*lines, "}\n"])


def _statements(graph: RoleGraph, number: int) -> Iterator[str]:
    yield f"label={_label(graph.title)}"
    ends = dict.fromkeys(end for edge in graph.edges.values() for end in (edge.link.subject, edge.link.target))
    by_name: dict[str, list[Token]] = {}
    for token in graph.tokens:
        if token.color[3] or token.role or token.name in ends:
            by_name.setdefault(token.name, []).append(token)
    ids = {name: f"n{number}_{index}" for index, name in enumerate(dict.fromkeys([*by_name, *ends]))}
    for name, node in ids.items():
        if not (tokens := by_name.get(name)):  # A region, or a name that the palette lacks.
            yield f"{node} [label={_label(name)}, shape=box, style=dashed]"
            continue
        fill = over(tokens[0].color, (255, 255, 255, 255))
        label = _label(name, ", ".join(token.role for token in tokens if token.role))
        ink = "black" if lightness(fill) > 0.6 else "white"
        yield f'{node} [label={label}, {_SHAPES[tokens[0].role]}, fillcolor="{to_hex(fill)}", fontcolor={ink}]'
    for edge in graph.edges.values():
        link, places = edge.link, {"in": edge.only_in, "broken in": edge.broken_in}
        notes = [f"{word} {', '.join(dict.fromkeys(names))}" for word, names in places.items() if names]
        label = _label(link.type, link_options(link).strip(), *notes)
        alarm = ", color=red, fontcolor=red" if edge.broken_in else ""
        yield f"{ids[link.subject]} -> {ids[link.target]} [label={label}, {_LINES[link.type]}{alarm}]"
