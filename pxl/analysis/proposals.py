"""Proposing relationships about shapes, and keeping those that the validator upholds in every frame."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from pxl.analysis.tokens import Inference, Inferred, Naming
from pxl.geometry.contacts import contacts
from pxl.geometry.flood import enclosed
from pxl.geometry.mask import Mask
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette, Relation, Relationship, Role
from pxl.semantics.parts import part_of
from pxl.semantics.relations import Status, judge, paired

Proposal = tuple[Relationship, Inference]

# On a large uncut sheet, or in a large cast, a token is many figures' at once. Little holds, and judging is slow.
_LARGEST_FRAME = 256 * 256
_MOST_CHARACTERS = 64


def upheld(link: Relationship, drawings: Sequence[Drawing]) -> Relationship | None:
    """The relationship, `optional` if some frame lacks a side, or None if it fails anywhere."""
    seen = set()
    for drawing in drawings:
        if not {link.subject, link.target}.isdisjoint(drawing.drawn):
            status = judge(drawing, link._replace(optional=False)).status
            if status is Status.BROKEN:
                return None
            seen.add(status)
    lacks = Status.MISSING_PARTNER in seen
    # Such a link is there to miss its target, so an optional one says nothing.
    if Status.HOLDS not in seen or (lacks and link.type is Relation.ADJACENT_TO and part_of(link.target) == "eye"):
        return None
    return link._replace(optional=link.optional or lacks)


def propose(naming: Naming, drawings: Sequence[Drawing], palette: Palette) -> list[Proposal]:
    """For each token the first of its candidates that holds: one at most, since Pixelsrc reads no more."""
    structure = naming.structure
    if not structure.figures.all or max(frame.size for frame in structure.frames) > _LARGEST_FRAME:
        return []
    if structure.character_of_figure.max() >= _MOST_CHARACTERS:
        return []
    tokens, borders = naming.tokens, _borders(naming)
    is_animated = len(drawings) > 1
    waiting = [list(_candidates(index, tokens, borders[index], is_animated)) for index in range(len(tokens))]
    # Whether a pupil counts against its eye's lying in the skin depends on the pupil's own relationship.
    while True:
        waiting = [candidates for candidates in waiting if candidates]
        trial = replace(palette, relationships=[*palette.relationships, *(first[0] for first, *_ in waiting)])
        tried = [replace(drawing, palette=trial) for drawing in drawings]
        kept = [upheld(candidates[0][0], tried) for candidates in waiting]
        if all(kept):
            break
        waiting = [candidates if link else candidates[1:] for candidates, link in zip(waiting, kept)]
    links = [link for link in kept if link]
    lopsided = {name for link in links if not _stays_paired(link, links, tried) for name in (link.subject, link.target)}
    return [
        (link, candidates[0][1])
        for link, candidates in zip(links, waiting)
        if link.type is not Relation.CONTAINED_WITHIN or link.target not in lopsided
    ]


def _stays_paired(link: Relationship, links: Sequence[Relationship], drawings: Sequence[Drawing]) -> bool:
    """In source a container runs on beneath what it holds. That must not make a pair differ."""
    if link.type is not Relation.PAIRED_WITH:
        return True
    homes = {one.subject: one.target for one in links if one.type is Relation.CONTAINED_WITHIN}
    sides = link.subject, link.target

    def laid_out(name: str, drawing: Drawing, outer: tuple[str, ...]) -> Mask:
        shape = drawing.shape(name)
        for inner in (inner for inner, home in homes.items() if home == name and inner not in outer):
            held = laid_out(inner, drawing, (*outer, inner))
            if shape and held and not (name in sides and enclosed(shape).holds(held)):
                shape |= held
        return shape

    if set(sides).isdisjoint(homes.values()):
        return True
    for drawing in drawings:
        one, other = (laid_out(name, drawing, (name,)) for name in sides)
        if one and other and not paired(one, other, link.match):
            return False
    return True


def _borders(naming: Naming) -> list[dict[int, int]]:
    """For each token, the edges that it shares with each other, and with -1 for nothing."""
    structure = naming.structure
    grid = structure.mosaic.spread(naming.of_swatch[structure.swatches.of_pixel])
    borders: list[dict[int, int]] = [{} for _ in naming.tokens]
    for token, other, edges in np.column_stack(contacts(grid, grid)).tolist():
        borders[token][other] = edges
    return borders


def _candidates(
    index: int, tokens: Sequence[Inferred], border: dict[int, int], is_animated: bool
) -> Iterator[Proposal]:
    """What might hold for one token, the most telling first."""
    token = tokens[index]
    beside = [tokens[other] for other in sorted(border, key=lambda other: -border[other]) if other >= 0]

    def proposal(relation: Relation, target: str, reason: str) -> Proposal:
        return Relationship(token.name, relation, target), Inference(token.why.confidence, reason)

    if token.parent:
        return
    if token.role is Role.BOUNDARY and index == 0:
        for fill in [other for other in beside if other.role is Role.FILL][:1]:
            yield proposal(Relation.ADJACENT_TO, fill.name, "it runs round the main fill")
    if token.role is Role.FILL and is_animated:
        for eye in beside:
            if eye.is_eye and part_of(token.name) in ("skin", None):
                yield proposal(Relation.ADJACENT_TO, eye.name, "every frame that shows it shows the eye")
    if token.role is not Role.ANCHOR:
        return
    around: dict[str, int] = {}
    for other, edges in border.items():
        if other >= 0 and tokens[other].role is not Role.BOUNDARY:
            name = (tokens[other].role is not Role.ANCHOR and tokens[other].parent) or tokens[other].name
            around[name] = around.get(name, 0) + edges
    under = [other.name for other in beside if other.color == token.under and other.name in around][:1]
    anchors = {other.name for other in beside if other.role is Role.ANCHOR}
    # A pupil must stay in its eye; the eyes themselves carry the pairing.
    earlier = {other.name for other in tokens[:index]}
    homes = [name for name in sorted(around, key=lambda name: -around[name]) if name in earlier]
    inside = []
    for home in under or homes:
        share = around[home] / sum(border.values())
        if share >= 0.5 or (token.is_eye and home not in anchors and part_of(home) in ("skin", None)):
            reason = "it was painted over it" if home in under else f"it makes {share:.0%} of the surround"
            inside.append(proposal(Relation.CONTAINED_WITHIN, home, reason))
    yield from (one for one in inside if one[0].target in anchors)
    if token.partner:
        yield proposal(Relation.PAIRED_WITH, token.partner, "mirror images on the same rows")
    yield from [one for one in inside if one[0].target not in anchors][:1]
