"""Laying a flat picture out in layers, as an artist would: the fill runs on beneath its shades and its eyes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pxl.geometry.flood import boxes_of, enclosed
from pxl.geometry.mask import EMPTY, Ints, Mask
from pxl.language.tracer import Definition, trace
from pxl.semantics.palette import Relation, Relationship, Role


class Part(NamedTuple):
    """What becomes one region."""

    name: str
    token: str
    role: Role | None


def paint_order(parts: Sequence[Part], links: Sequence[Relationship]) -> list[int]:
    """Fills with their shades, then the outline, then the details; a container always before what it holds."""
    container_of = {link.subject: link.target for link in links if link.type is Relation.CONTAINED_WITHIN}
    ranks = {part.token: {Role.BOUNDARY: 1, Role.ANCHOR: 2}.get(part.role, 0) for part in parts}  # type: ignore[arg-type]
    parents = {link.subject for link in links if link.type is Relation.DERIVES_FROM}

    def place(index: int) -> tuple[int, int, bool, int]:
        chain = [parts[index].token]
        while (container := container_of.get(chain[-1])) and container not in chain:
            chain.append(container)
        return max(ranks.get(token, 0) for token in chain), len(chain), parts[index].token in parents, index

    return sorted(range(len(parts)), key=place)


def trace_parts(top: Ints, parts: Sequence[Part], links: Sequence[Relationship]) -> Iterator[tuple[int, Definition]]:
    """The definition of each part, in the order given, which is the paint order. `top` holds indexes into `parts`."""
    parents = {link.subject: link.target for link in links if link.type is Relation.DERIVES_FROM}
    placed = [link for link in links if link.type in (Relation.CONTAINED_WITHIN, Relation.PAIRED_WITH)]
    # Where a relationship measures a shape, it must be no more than what shows.
    exact = {link.subject for link in placed} | {link.target for link in placed if link.type is Relation.PAIRED_WITH}
    paired = {name for link in placed if link.type is Relation.PAIRED_WITH for name in (link.subject, link.target)}
    covers_all = np.array([part.role in (Role.BOUNDARY, Role.ANCHOR) for part in parts] + [False])
    families = np.unique([*(parents.get(part.token, part.token) for part in parts), ""], return_inverse=True)[1]
    boxes = list(boxes_of(top, len(parts)))
    containers: dict[int, Mask] = {}  # Only these shapes are kept: on a sheet, each is as large as the canvas.

    def shape(index: int) -> Mask:
        box = boxes[index]
        return containers.get(index) or (Mask(top[box.slices] == index, box) if box else EMPTY)

    for index, inner in _nestings(parts, placed):
        if (outer := shape(index)) and (held := shape(inner)):
            is_kept_apart = parts[index].token in paired and enclosed(outer).holds(held)
            containers[index] = outer if is_kept_apart else outer | held
    allowed = np.zeros(top.shape, bool)
    for index, part in enumerate(parts):
        if not (needed := shape(index)):
            continue
        place = needed.box.slices
        allowed[place] = needed.bits
        if (
            part.token not in exact
            and part.role in (Role.FILL, Role.SHADOW, Role.HIGHLIGHT)
            and needed.bits.size < 1 << 16
        ):
            may_cover = (covers_all | (families == families[index])) & (np.arange(len(parts) + 1) > index)
            allowed[place] |= may_cover[top[place]]
        definition = trace(needed, allowed)
        allowed[place] = False
        yield index, definition


def _nestings(parts: Sequence[Part], links: Sequence[Relationship]) -> list[tuple[int, int]]:
    """Each part with each later one that lies within it, the topmost container first."""
    named: dict[str, list[int]] = {}
    for index, part in enumerate(parts):
        for name in {part.token, part.name}:
            named.setdefault(name, []).append(index)
    nestings = [
        (outer, inner)
        for link in links
        if link.type is Relation.CONTAINED_WITHIN
        for outer in named.get(link.target, ())
        for inner in named.get(link.subject, ())
        if inner > outer
    ]
    return sorted(nestings, key=lambda pair: -pair[0])
