"""Frames of pixels to drawings that share one palette."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from pxl.analysis.anchors import DEFAULT_CONFIDENCE
from pxl.analysis.matching import match_tokens
from pxl.analysis.mosaic import Mosaic, index_colors
from pxl.analysis.outline import Inference
from pxl.analysis.proposals import propose, upheld
from pxl.analysis.structure import MOST_COLORS, PLAIN, Structure
from pxl.analysis.tokens import Namer, infer_tokens
from pxl.color.names import color_name
from pxl.color.rgba import RGBA
from pxl.geometry.mask import Ints
from pxl.semantics.drawing import Drawing, Pixels
from pxl.semantics.evidence import Evidence
from pxl.semantics.palette import Palette, Relation, Relationship
from pxl.semantics.relations import shade_runs_right


@dataclass
class Analysis:
    palette: Palette
    flats: list[Ints]  # Each frame as indexes into the palette.
    # Why each token has its role, and why each relationship is proposed.
    reasons: dict[str | Relationship, Inference] = field(default_factory=dict)
    # With a given palette: the tokens added for colours that it lacks, and those that could not be told apart.
    off_palette: list[str] = field(default_factory=list)
    unsettled: Sequence[set[str]] = ()

    def drawings(self) -> list[Drawing]:
        return [Drawing("", (flat.shape[1], flat.shape[0]), self.palette, flat=flat) for flat in self.flats]


def name_colors(frames: Sequence[Pixels], name: str) -> Analysis:
    """One token for each colour, the most used first, with no roles."""
    return _plainly_named(*index_colors(frames), name, {})


def _plainly_named(colors: list[RGBA], frames: list[Ints], name: str, names: Mapping[RGBA, str]) -> Analysis:
    counts = sum((np.bincount(frame.ravel() + 1, minlength=len(colors) + 1) for frame in frames), np.zeros(1, int))[1:]
    order, namer = np.argsort(-counts, kind="stable").tolist(), Namer(names.values())
    palette = Palette(name, {names.get(colors[i]) or namer.claim(color_name(colors[i])): colors[i] for i in order})
    places = np.append(np.argsort(order), -1).astype(np.int32)
    return Analysis(palette, [places[frame] for frame in frames])


def infer_roles(
    frames: Sequence[Pixels],
    name: str,
    evidence: Sequence[Evidence] = (),
    least: float = DEFAULT_CONFIDENCE,
    names: Mapping[RGBA, str] | None = None,
) -> Analysis:
    """Tokens, roles and relationships, leaving out each inference whose confidence is under `least`."""
    colors, indexed = index_colors(frames)
    if not 0 < len(colors) <= MOST_COLORS:
        return _plainly_named(colors, indexed, name, names or {})
    structure = Structure(Mosaic(colors, indexed), evidence)
    kinds = structure.kinds((structure.confidence >= least) & (structure.confidence > 0))
    tokens = infer_tokens(structure, kinds, least, names or {})
    places = np.full((len(colors), 4), -1)
    for index, token in enumerate(tokens):
        places[token.color, token.kind] = index
    roles = {token.name: token.role for token in tokens if token.role and token.why.confidence >= least}
    palette = Palette(name, {token.name: colors[token.color] for token in tokens}, roles)
    analysis = Analysis(palette, structure.painted(places[structure.pieces.color, kinds], places[:, PLAIN]))
    analysis.reasons = {token.name: token.why for token in tokens}
    links = []
    for token in tokens:
        link = Relationship(token.name, Relation.DERIVES_FROM, token.parent or "")
        if token.parent and shade_runs_right(palette, link, token.role):
            links.append(link)
    analysis.palette = replace(palette, relationships=list(links))
    proposals = propose(structure, tokens, _distinct(analysis.drawings()), analysis.palette)
    analysis.palette = replace(palette, relationships=[*links, *(link for link, _ in proposals)])
    # The hook will meet this picture knowing only the palette, and it must pass there too.
    while proposals:
        matched = match_tokens(colors, indexed, analysis.palette, structure=structure)
        if not any(matched.unsettled) and all(map(np.array_equal, matched.flats, analysis.flats)):
            break
        again, unsure = _distinct(Analysis(analysis.palette, matched.flats).drawings()), set().union(*matched.unsettled)
        checked = ((upheld(link, again), why) for link, why in proposals if not unsure & {link.subject, link.target})
        if (kept := [(link, why) for link, why in checked if link]) == proposals:
            break
        proposals = kept
        analysis.palette = replace(palette, relationships=[*links, *(link for link, _ in proposals)])
    analysis.reasons |= dict(proposals)
    return analysis


def _distinct(drawings: list[Drawing]) -> list[Drawing]:
    return list({(drawing.size, drawing.token_map.tobytes()): drawing for drawing in drawings}.values())


def apply_palette(frames: Sequence[Pixels], palette: Palette, evidence: Sequence[Evidence] = ()) -> Analysis:
    """Use a palette's own tokens, roles and relationships. Each colour that it lacks gets a new token."""
    colors, indexed = index_colors(frames)
    known, namer = set(palette.colors.values()), Namer(palette.colors)
    if added := {namer.claim(color_name(color)): color for color in colors if color not in known}:
        palette = replace(palette, colors={**palette.colors, **added})
    flats, unsettled = match_tokens(colors, indexed, palette, evidence)
    return Analysis(palette, flats, off_palette=list(added), unsettled=unsettled)
