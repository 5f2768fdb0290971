"""The network's guess at what frames show, as tokens of one palette."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from pxl.analysis.mosaic import index_colors
from pxl.analysis.proposals import propose
from pxl.analysis.structure import MOST_COLORS, Structure
from pxl.analysis.tokens import Naming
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
    """Tokens, roles and relationships, leaving out each inference whose confidence is under `least`.

    Unless the frames are known to show one character, those that look alike are taken for one.
    """
    colors, indexed = index_colors(frames)
    if not 0 < len(colors) <= MOST_COLORS:
        return named_by_color(frames, name, names)
    names = names or {}
    return interpret(Structure(colors, indexed, evidence, least, names, is_one_character), name, names)


def interpret(structure: Structure, name: str, names: Mapping[RGBA, str]) -> Labelling:
    naming = Naming(structure, names)
    tokens, maps = naming.tokens, naming.flats()
    roles = {token.name: token.role for token in tokens if structure.keeps(token.role, token.why.confidence)}
    palette = Palette(name, {token.name: structure.colors[token.color] for token in tokens}, roles)
    links = [Relationship(token.name, Relation.DERIVES_FROM, token.parent) for token in tokens if token.parent]
    links = [link for link in links if shade_runs_right(palette, link, roles.get(link.subject))]
    palette = replace(palette, relationships=links)
    distinct = {(len(tokens), tokens.tobytes()): tokens for tokens in maps}
    proposals = propose(naming, Labelling(palette, list(distinct.values())).drawings(), palette)
    palette = replace(palette, relationships=[*links, *(link for link, _ in proposals)])
    return Labelling(palette, maps, reasons=dict([*((token.name, token.why) for token in tokens), *proposals]))
