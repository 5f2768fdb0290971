"""The network's guess at what frames show, as tokens of one palette."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from pxl.analysis.mosaic import index_colors
from pxl.analysis.proposals import propose
from pxl.analysis.structure import MOST_COLORS, Structure
from pxl.analysis.tokens import Inference, Naming
from pxl.color.pixels import array_key
from pxl.color.rgba import RGBA
from pxl.labels.labelling import Labelling, named_by_color
from pxl.semantics.asset import DEFAULT_CONFIDENCE
from pxl.semantics.drawing import Pixels
from pxl.semantics.evidence import Evidence
from pxl.semantics.palette import Palette, Relation, Relationship
from pxl.semantics.relations import shade_runs_right


def infer_roles(
    frames: Sequence[Pixels],
    name: str,
    evidence: Sequence[Evidence] = (),
    least: float = DEFAULT_CONFIDENCE,
    names: Mapping[RGBA, str] | None = None,
    is_one_character: bool = False,
) -> Labelling:
    """Guess tokens, roles and relationships, leaving out each guess whose confidence is under `least`.

    `names` has the colours that are named already. Unless `is_one_character` is set, frames that look alike are taken
    to show one character.
    """
    colors, indexed = index_colors(frames)
    if not colors or len(colors) > MOST_COLORS:
        return named_by_color(frames, name, names)
    names = names or {}
    structure = Structure(colors, indexed, evidence, least, names, is_one_character)
    return interpret(structure, name, names)


def interpret(structure: Structure, name: str, names: Mapping[RGBA, str]) -> Labelling:
    """Name the structure's tokens, and build a palette called `name` with their roles and relationships."""
    naming = Naming(structure, names)
    tokens = naming.tokens
    maps = naming.token_maps()
    colors = {token.name: structure.colors[token.color] for token in tokens}
    roles = {token.name: token.role for token in tokens if structure.keeps_role(token.role, token.why.confidence)}
    palette = Palette(name, colors, roles)

    shade_links = [Relationship(token.name, Relation.DERIVES_FROM, token.parent) for token in tokens if token.parent]
    shade_links = [link for link in shade_links if shade_runs_right(palette, link, roles.get(link.subject))]
    palette = replace(palette, relationships=shade_links)

    distinct_maps = {array_key(token_map): token_map for token_map in maps}
    drawings = Labelling(palette, list(distinct_maps.values())).drawings()
    proposals = propose(naming, drawings, palette)
    palette = replace(palette, relationships=shade_links + [proposal.link for proposal in proposals])

    reasons: dict[str | Relationship, Inference] = {token.name: token.why for token in tokens}
    reasons.update({proposal.link: proposal.why for proposal in proposals})
    return Labelling(palette, maps, reasons=reasons)
