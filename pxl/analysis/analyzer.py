"""Frames of pixels to drawings that share one palette."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from pxl.analysis.matching import match_tokens
from pxl.analysis.meanings import guessed_links
from pxl.analysis.mosaic import index_colors
from pxl.analysis.proposals import propose, upheld
from pxl.analysis.structure import MOST_COLORS, Structure
from pxl.analysis.tokens import Inference, Namer, Naming
from pxl.color.names import color_name
from pxl.color.rgba import RGBA
from pxl.geometry.mask import Ints
from pxl.semantics.asset import DEFAULT_CONFIDENCE
from pxl.semantics.drawing import Drawing, Pixels
from pxl.semantics.evidence import Evidence
from pxl.semantics.palette import Palette, Relation, Relationship
from pxl.semantics.relations import Status, judge, shade_runs_right

_FAILURES = Status.BROKEN, Status.MISSING_PARTNER


@dataclass
class Analysis:
    palette: Palette
    flats: list[Ints]  # Each frame as indexes into the palette.
    # Why each token has its role, and why each relationship is proposed.
    reasons: dict[str | Relationship, Inference] = field(default_factory=dict)
    # With a given palette: the tokens added for colours that it lacks, and those that could not be told apart.
    off_palette: list[str] = field(default_factory=list)
    unsettled: Sequence[set[str]] = ()
    guessed: Sequence[Relationship] = ()  # A frame in which one of these fails goes without it.

    def drawings(self) -> list[Drawing]:
        drawings = [Drawing("", (flat.shape[1], flat.shape[0]), self.palette, flat=flat) for flat in self.flats]
        for index, drawing in enumerate(drawings):
            if failing := [link for link in self.guessed if judge(drawing, link).status in _FAILURES]:
                kept = [link for link in self.palette.relationships if link not in failing]
                drawings[index] = replace(drawing, palette=replace(self.palette, relationships=kept))
        return drawings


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
    names = names or {}
    return interpret(Structure(colors, indexed, evidence, least, unsplit=names), name, names)


def interpret(structure: Structure, name: str, names: Mapping[RGBA, str]) -> Analysis:
    naming = Naming(structure, names)
    tokens, flats = naming.tokens, naming.flats()
    roles = {token.name: token.role for token in tokens if token.why.confidence >= structure.least}
    palette = Palette(name, {token.name: structure.colors[token.color] for token in tokens}, roles)
    links = [Relationship(token.name, Relation.DERIVES_FROM, token.parent) for token in tokens if token.parent]
    links = [link for link in links if shade_runs_right(palette, link, roles.get(link.subject))]
    palette = replace(palette, relationships=links)
    proposals = propose(naming, _distinct(Analysis(palette, flats)), palette)
    # The hook will meet this picture knowing only the palette, and it must pass there too.
    alone = structure.for_matching() if proposals else structure
    while True:
        palette = replace(palette, relationships=[*links, *(link for link, _ in proposals)])
        if not proposals:
            break
        matched = match_tokens(alone, palette)
        unsure = set().union(*matched.unsettled)
        if not unsure and all(map(np.array_equal, flats, matched.flats)):
            break
        drawings = _distinct(Analysis(palette, [*flats, *matched.flats]))
        checked = [(upheld(link, drawings), why) for link, why in proposals]
        kept = [(link, why) for link, why in checked if link and not unsure & {link.subject, link.target}]
        if kept == proposals:
            break
        proposals = kept
    return Analysis(palette, flats, dict([*((token.name, token.why) for token in tokens), *proposals]))


def _distinct(analysis: Analysis) -> list[Drawing]:
    flats = {(len(flat), flat.tobytes()): flat for flat in analysis.flats}
    return replace(analysis, flats=list(flats.values())).drawings()


def apply_palette(frames: Sequence[Pixels], palette: Palette, evidence: Sequence[Evidence] = ()) -> Analysis:
    """Use a palette's own tokens, roles and relationships. Each colour that it lacks gets a new token."""
    colors, indexed = index_colors(frames)
    known, namer = set(palette.colors.values()), Namer(palette.colors)
    if added := {namer.claim(color_name(color)): color for color in colors if color not in known}:
        palette = replace(palette, colors={**palette.colors, **added})
    flats, unsettled = match_tokens(Structure(colors, indexed, evidence, is_pooled=False), palette)
    return Analysis(palette, flats, off_palette=list(added), unsettled=unsettled, guessed=guessed_links(palette))
