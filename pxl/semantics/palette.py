"""Roles, relationships, and the palette that holds them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from pxl.color.rgba import MAGENTA, RGBA, TRANSPARENT
from pxl.diagnostics import NOWHERE, Point, Span
from pxl.geometry.mask import Mask

if TYPE_CHECKING:
    import networkx as nx


class Role(StrEnum):
    """What a token is for."""

    BOUNDARY = "boundary"
    ANCHOR = "anchor"
    FILL = "fill"
    SHADOW = "shadow"
    HIGHLIGHT = "highlight"


class Relation(StrEnum):
    DERIVES_FROM = "derives-from"
    CONTAINED_WITHIN = "contained-within"
    ADJACENT_TO = "adjacent-to"
    PAIRED_WITH = "paired-with"


class Match(StrEnum):
    """How alike the two sides of a pair must be."""

    SYMMETRIC = "symmetric"
    SHAPE = "shape"
    SIZE = "size"


class Relationship(NamedTuple):
    subject: str
    type: Relation
    target: str
    match: Match = Match.SYMMETRIC
    optional: bool = False
    span: Span = NOWHERE
    # Whether a region declares it. If so, each name is looked up as a region first, and then as a token.
    of_region: bool = False

    def __str__(self) -> str:
        return f"{self.subject} {self.type} {self.target}"


class Token(NamedTuple):
    """A named colour, and what it is for."""

    name: str
    color: RGBA
    role: Role | None = None


def missing_color(token: str) -> RGBA:
    """The colour of a token that its palette lacks. The token `_` is always available, as an eraser."""
    return TRANSPARENT if token == "_" else MAGENTA


class Mark(NamedTuple):
    """An entry of a palette's `pieces`: pixels that a person gave to this token, before there were label files."""

    token: str
    shape: Mask
    feet: Point  # The middle of the figure's bottom edge, by which the piece is found when the figure moves.


@dataclass(frozen=True, eq=False)
class Palette:
    name: str
    colors: Mapping[str, RGBA]
    roles: Mapping[str, Role] = field(default_factory=dict)
    relationships: Sequence[Relationship] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    span: Span = NOWHERE
    color_spans: Mapping[str, Span] = field(default_factory=dict)
    role_spans: Mapping[str, Span] = field(default_factory=dict)
    marks: Sequence[Mark] = ()

    @cached_property
    def tokens(self) -> tuple[Token, ...]:
        return tuple(Token(name, color, self.roles.get(name)) for name, color in self.colors.items())

    @cached_property
    def indexes(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.colors)}

    @cached_property
    def derivations(self) -> list[Relationship]:
        return [link for link in self.relationships if link.type is Relation.DERIVES_FROM]

    @cached_property
    def placements(self) -> dict[str, list[Relationship]]:
        """The relationships about shapes, by subject. A pair is listed under both of its tokens."""
        found: dict[str, list[Relationship]] = {}
        for link in self.relationships:
            if link.type is not Relation.DERIVES_FROM:
                found.setdefault(link.subject, []).append(link)
            if link.type is Relation.PAIRED_WITH:
                found.setdefault(link.target, []).append(link)
        return found

    @cached_property
    def lineage(self) -> "nx.DiGraph[str]":
        """A graph of the tokens, with an edge from each parent to each of its shades."""
        import networkx as nx

        lineage: nx.DiGraph[str] = nx.DiGraph()
        lineage.add_nodes_from(self.colors)
        for link in self.derivations:
            lineage.add_edge(link.target, link.subject, link=link)
        return lineage

    @cached_property
    def _has_chains(self) -> bool:
        """Whether some shade has a shade. Most palettes have none, and then networkx is never loaded."""
        return any(link.target in self._parents for link in self.derivations)

    def parent_of(self, token: str) -> str | None:
        return self._parents.get(token)

    @cached_property
    def _parents(self) -> dict[str, str]:
        """The parent of each shade. If several are declared, the first counts."""
        return {link.subject: link.target for link in reversed(self.derivations)}

    def ancestors(self, token: str) -> list[str]:
        """The token, its parent, that one's parent, and so on."""
        chain = [token]
        parent = self.parent_of(token)
        while parent and parent not in chain:
            chain.append(parent)
            parent = self.parent_of(parent)
        return chain

    def base_of(self, token: str) -> str:
        return self.ancestors(token)[-1]

    @cached_property
    def tokens_by_color(self) -> dict[RGBA, list[str]]:
        found: dict[RGBA, list[str]] = {}
        for name, color in self.colors.items():
            found.setdefault(color, []).append(name)
        return found

    def shades_of(self, token: str) -> set[str]:
        """Every token that derives from `token`, directly or through others."""
        if not self._has_chains or token not in self.lineage:  # Then only direct shades need to be sought.
            return {link.subject for link in self.derivations if link.target == token}
        import networkx as nx

        return set(nx.descendants(self.lineage, token))

    def cycles(self) -> list[list[Relationship]]:
        """Return the shortest cycle of derivations in each group of tokens that derive from one another."""
        if not self._has_chains:
            return []
        import networkx as nx

        groups = nx.strongly_connected_components(self.lineage)
        cycles = []
        starts = [min(group) for group in groups if len(group) > 1]  # Each group's first token by name.
        for start in sorted(starts):
            # The shortest path from `start` down to one of its own parents, and then back to `start`, is the cycle.
            paths = nx.single_source_shortest_path(self.lineage, start)
            paths_to_parents = [paths[parent] for parent in self.lineage.predecessors(start) if parent in paths]
            tokens = [*min(paths_to_parents, key=len), start]
            links = [self.lineage.edges[parent, shade]["link"] for parent, shade in pairwise(tokens)]
            cycles.append(links[::-1])  # The cycle now runs from shade to parent: "a derives from b, b from c".
        return cycles

    def overridden(self, meaning: "Meaning") -> "Palette":
        """Return this palette with a sprite's own roles and relationships replacing those of the same tokens."""
        if not (meaning.roles or meaning.relationships):
            return self
        merged_roles = {**self.roles, **meaning.roles}  # The sprite removes a role by setting it to None.
        roles = {token: role for token, role in merged_roles.items() if role is not None}
        links = [link for link in self.relationships if link.subject not in meaning.relationships]
        for own_links in meaning.relationships.values():
            links += own_links
        return replace(self, roles=roles, relationships=links, role_spans={**self.role_spans, **meaning.role_spans})


class Meaning(NamedTuple):
    """Roles and relationships as written. A role of None, or no relationships, switches off what was there."""

    roles: Mapping[str, Role | None] = {}
    relationships: Mapping[str, Sequence[Relationship]] = {}
    role_spans: Mapping[str, Span] = {}
