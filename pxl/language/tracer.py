"""Describing pixels in few, readable shapes.

A flat picture is laid out in layers, as an artist would: the fill runs on beneath its shades and its eyes.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from pxl.diagnostics import Point
from pxl.geometry.flood import boxes_of, enclosed
from pxl.geometry.mask import EMPTY, Bits, Ints, Mask
from pxl.language.layout import Rows
from pxl.semantics.palette import Relation, Relationship, Role

Definition = dict[str, Any]

# Past this many pixels in its box, a shape is described by runs alone, which is many times quicker.
_CAREFUL_UP_TO = 96 * 96
_STEPS = ((1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1))


def trace(needed: Mask, allowed: Bits) -> Definition:
    """A definition that covers `needed`, and nothing outside `allowed`, which is the size of the canvas."""
    if needed.bits.size > 1 and needed.bits.all():
        return {"rect": [*needed.box[:2], needed.box.width, needed.box.height]}
    if needed.bits.size > _CAREFUL_UP_TO:
        return _joined(_runs(needed))
    whole = _joined(_shapes(needed, allowed))
    width, box = allowed.shape[1], needed.box
    # Pixelsrc mirrors an odd width one pixel off, so only an even one is used.
    if width % 2 == 0 and box.left + box.right == width and np.array_equal(needed.bits, needed.bits[:, ::-1]):
        half = needed.clipped(box._replace(right=width // 2))
        mirrored = _joined(_shapes(half, allowed & allowed[:, ::-1])) | {"symmetric": "x"}
        return min(whole, mirrored, key=lambda definition: len(str(definition)))
    return whole


def _joined(shapes: list[Any]) -> Definition:
    return shapes[0] if len(shapes) == 1 and isinstance(shapes[0], dict) else {"union": shapes}


def _shapes(needed: Mask, allowed: Bits) -> list[Definition]:
    left, top = needed.box[:2]
    todo = {(x - left, y - top) for x, y in needed.points()}
    rows = [int.from_bytes(row.tobytes(), "little") for row in np.packbits(allowed[needed.box.slices], 1, "little")]
    shapes: list[Definition] = []
    if ring := _ring(needed.bits):
        shapes.append(
            {"stroke": [left, top, needed.box.width, needed.box.height]} | ({"thickness": ring} if ring > 1 else {})
        )
        todo = {(x, y) for x, y in todo if ring <= x < needed.box.width - ring and ring <= y < needed.box.height - ring}
    maximal = list(_maximal(rows)) if len(todo) > 2 else []
    for is_thin in (False, True):
        if len(todo) > 2:
            shapes += [{"rect": [x + left, y + top, w, h]} for x, y, w, h in _rects(todo, maximal, len(rows), is_thin)]
        if not is_thin and len(todo) > 3:
            shapes += [{"line": [[x + left, y + top] for x, y in line]} for line in _lines(todo)]
    if todo:
        shapes.append({"points": [[x + left, y + top] for x, y in sorted(todo, key=lambda point: point[::-1])]})
    return shapes


def _ring(bits: Bits) -> int:
    """How many whole rings of the box are set, if it is hollow inside them."""
    depth = 0
    while min(bits.shape) > 2 and bits[0, 0] and bits[[0, -1]].all() and bits[:, [0, -1]].all():
        bits, depth = bits[1:-1, 1:-1], depth + 1
    return depth if depth and bits.mean() < 0.5 else 0


def _rects(
    todo: set[Point], maximal: list[tuple[int, int, int]], height: int, is_thin: bool
) -> list[tuple[int, int, int, int]]:
    """Take from `todo`, largest first, the rectangles that shorten the text. Rows are sets of bits."""
    wanted = [0] * height
    for x, y in todo:
        wanted[y] |= 1 << x
    found = []
    candidates = sorted([(-_gain(wanted, *rect), rect) for rect in maximal])
    for floor in (24, 12, 6, 4, 3):
        for first_gain, (span, top, bottom) in candidates:
            if -first_gain < floor:
                break
            if _gain(wanted, span, top, bottom) < floor:
                continue
            used = [y for y in range(top, bottom) if wanted[y] & span]
            columns = 0
            for y in used:
                columns |= wanted[y] & span
            x = (columns & -columns).bit_length() - 1
            w, h = columns.bit_length() - x, used[-1] - used[0] + 1
            # A stretch of a thin line reads better as part of that line, and a sparse box as points.
            if is_thin or (min(w, h) > 1 and _gain(wanted, span, top, bottom) >= max(4, w + h)):
                found.append((x, used[0], w, h))
                for y in used:
                    wanted[y] &= ~span
    if found:
        todo -= {(x, y) for x, y in todo if not wanted[y] >> x & 1}
    return found


def _gain(wanted: list[int], span: int, top: int, bottom: int) -> int:
    return sum([(row & span).bit_count() for row in wanted[top:bottom]])


def _maximal(rows: list[int]) -> Iterator[tuple[int, int, int]]:
    """The rectangles that cannot grow, each as its columns, its top and its bottom."""
    for top, common in enumerate(rows):
        above = rows[top - 1] if top else 0
        for bottom in range(top + 1, len(rows) + 1):
            below = rows[bottom] if bottom < len(rows) else 0
            rest = common if common & ~below else 0
            while rest:
                span = rest & ~(rest + (rest & -rest))
                rest ^= span
                if span & ~below and span & ~above and span.bit_count() * (bottom - top) >= 3:
                    yield span, top, bottom
            common &= below
            if not common & ~above:
                break


def _lines(todo: set[Point]) -> Iterator[list[Point]]:
    """Take from `todo` the chains of pixels that are shorter to write as their corners."""
    free = set(todo)
    for start in sorted(todo, key=lambda point: point[::-1]):
        if start not in free:
            continue
        free.remove(start)
        ahead, behind = _walk(start, free), _walk(start, free)
        chain = [*behind[::-1], start, *ahead]
        turns = [
            b for a, b, c in zip(chain, chain[1:], chain[2:]) if (2 * b[0], 2 * b[1]) != (a[0] + c[0], a[1] + c[1])
        ]
        is_straight = not turns and (chain[0][0] == chain[-1][0] or chain[0][1] == chain[-1][1])
        if len(chain) >= len(turns) + 4 and not is_straight:
            todo.difference_update(chain)
            yield [chain[0], *turns, chain[-1]]


def _walk(point: Point, free: set[Point]) -> list[Point]:
    path: list[Point] = []
    way = _STEPS[0]
    while True:
        ways = [step for step in _STEPS if (point[0] + step[0], point[1] + step[1]) in free]
        if not ways:
            return path
        # Straight on, unless a diagonal would skip a pixel that lies beside it.
        way = way if way in ways and (0 in way or 0 not in ways[0]) else ways[0]
        point = point[0] + way[0], point[1] + way[1]
        free.remove(point)
        path.append(point)


def _runs(mask: Mask) -> list[Any]:
    """Level runs, with equal ones in neighbouring rows joined."""
    padded = np.zeros((mask.box.height, mask.box.width + 2), bool)
    padded[:, 1:-1] = mask.bits
    ys, xs = np.divmod(np.flatnonzero(np.diff(padded.ravel())).astype(np.int32), mask.box.width + 2)
    y, x, w = ys[::2] + mask.box.top, xs[::2] + mask.box.left, xs[1::2] - xs[::2]
    order = np.lexsort((y, w, x))
    y, x, w = y[order], x[order], w[order]
    firsts = np.flatnonzero(np.append(True, (np.diff(x) != 0) | (np.diff(w) != 0) | (np.diff(y) != 1)))
    rects = np.column_stack([x[firsts], y[firsts], w[firsts], np.diff(firsts, append=len(x))])
    rects = rects[np.lexsort((rects[:, 0], rects[:, 1]))]
    is_small = rects[:, 2] * rects[:, 3] <= 2
    small = rects[is_small]
    points = np.concatenate([small[:, :2], (small[:, :2] + small[:, 2:] - 1)[small[:, 2] != small[:, 3]]])
    shapes = Rows.items("{ rect: [%d, %d, %d, %d] }", rects[~is_small])
    if len(points):
        shapes.append({"points": Rows.items("[%d, %d]", points[np.lexsort(points.T)])})
    return shapes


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
    paired = {name for link in placed if link.type is Relation.PAIRED_WITH for name in (link.subject, link.target)}
    # Where a relationship measures a shape, it must be no more than what shows.
    exact = paired | {link.subject for link in placed}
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
