"""Proposing relationships about shapes, and keeping those that the validator upholds in every frame."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from pxl.analysis.mosaic import contacts
from pxl.analysis.outline import Inference
from pxl.analysis.structure import LEFT, PLAIN, Structure
from pxl.analysis.tokens import Inferred
from pxl.geometry.flood import enclosed
from pxl.geometry.mask import Mask
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette, Relation, Relationship, Role
from pxl.semantics.relations import Status, judge, paired

Proposal = tuple[Relationship, Inference]


def upheld(link: Relationship, drawings: Sequence[Drawing]) -> Relationship | None:
    """The relationship, `optional` if some frame lacks a side, or None if it fails anywhere."""
    seen = set()
    for drawing in drawings:
        status = judge(drawing, link._replace(optional=False)).status
        if status is Status.BROKEN:
            return None
        seen.add(status)
    lacks = Status.MISSING_PARTNER in seen or (link.type is Relation.PAIRED_WITH and Status.NOT_DRAWN in seen)
    return link._replace(optional=link.optional or lacks) if Status.HOLDS in seen else None


def propose(
    structure: Structure, tokens: Sequence[Inferred], drawings: Sequence[Drawing], palette: Palette
) -> list[Proposal]:
    """One relationship a token at most, since Pixelsrc reads no more."""
    drawings = [replace(drawing, palette=palette) for drawing in drawings]
    borders = _borders(structure, drawings, len(tokens))
    by_name, found = {token.name: token for token in tokens}, []
    for index, token in enumerate(tokens):
        for link, reason in _candidates(index, tokens, by_name, borders[index], structure.painted_over):
            if kept := upheld(link, drawings):
                found.append((kept, Inference(token.why.confidence, reason)))
                break
    links = [link for link, _ in found]
    lopsided = {
        name for link in links if not _stays_paired(link, links, drawings) for name in (link.subject, link.target)
    }
    return [one for one in found if one[0].type is not Relation.CONTAINED_WITHIN or one[0].target not in lopsided]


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


def _borders(structure: Structure, drawings: Sequence[Drawing], count: int) -> list[dict[int, int]]:
    """For each token, the edges that it shares with each other."""
    grid = structure.mosaic.laid([drawing.token_map + 1 for drawing in drawings], np.int32) - 1
    borders: list[dict[int, int]] = [{} for _ in range(count)]
    for token, other, edges in np.column_stack(contacts(grid, grid)).tolist():
        borders[token][other] = edges
    return borders


def _candidates(
    index: int,
    tokens: Sequence[Inferred],
    by_name: Mapping[str, Inferred],
    border: dict[int, int],
    painted_over: Mapping[int, int],
) -> Iterator[tuple[Relationship, str]]:
    """What might hold for one token, the most telling first."""
    token = tokens[index]
    if token.role is Role.BOUNDARY and index == 0:
        fills = [other for other in border if other >= 0 and tokens[other].role is Role.FILL]
        for fill in sorted(fills)[:1]:
            yield Relationship(token.name, Relation.ADJACENT_TO, tokens[fill].name), "it runs round the main fill"
    if token.kind == PLAIN or token.parent:
        return
    around: dict[str, int] = {}
    for other, edges in border.items():
        if other >= 0 and tokens[other].role is not Role.BOUNDARY:
            name = (tokens[other].kind == PLAIN and tokens[other].parent) or tokens[other].name
            around[name] = around.get(name, 0) + edges
    under = [name for name in around if by_name[name].color == painted_over.get(token.color)]
    home = max(under or around, key=around.__getitem__, default=None)
    inside = []
    if home and around[home] >= 0.5 * sum(border.values()):
        reason = (
            "it was painted over it" if under else f"it makes {around[home] / sum(border.values()):.0%} of the surround"
        )
        inside = [(Relationship(token.name, Relation.CONTAINED_WITHIN, home), reason)]
    # A pupil must stay in its eye; the eyes themselves carry the pairing.
    if home and by_name[home].role is Role.ANCHOR:
        yield from inside
    if token.kind == LEFT:
        yield Relationship(token.name, Relation.PAIRED_WITH, tokens[index + 1].name), "mirror twins on the same rows"
    yield from inside
