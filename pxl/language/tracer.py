"""Describing pixels in few, readable shapes.

A flat picture is split into overlapping regions, as an artist paints: a fill goes on beneath its shades and eyes.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from pxl.diagnostics import Point
from pxl.geometry.flood import bounding_boxes, enclosed
from pxl.geometry.mask import EMPTY, Bits, Box, Ints, Mask, as_integer
from pxl.language.layout import Rows
from pxl.semantics.palette import Relation, Relationship, Role

Definition = dict[str, Any]  # A shape as source writes it, such as {"rect": [0, 0, 2, 2]}.
# A row of pixels is held as an integer, whose bit x stands for column x.
# A _BitRect is its columns as such an integer, its top row, and the row below its bottom.
_BitRect = tuple[int, int, int]

# Past this many pixels in its box, a shape is described by runs alone, which is many times quicker.
_CAREFUL_UP_TO = 96 * 96
_MIN_RECT_PIXELS = 3  # Fewer pixels are shorter to write as points.
_MAX_UNDERPAINTED = 1 << 16  # A shape whose box has this many pixels or more does not run on beneath others.
_RANK_OF_ROLE: dict[Role | None, int] = {Role.BOUNDARY: 1, Role.ANCHOR: 2}  # Other roles are painted first, as 0.
# The steps along an edge come before the diagonal steps.
_STEPS = ((1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1))


def trace(needed: Mask, allowed: Bits) -> Definition:
    """Return a definition that covers `needed`, and nothing outside `allowed`, which is the size of the canvas."""
    box = needed.box
    if needed.bits.size > 1 and needed.bits.all():  # A single pixel is shorter to write as a point.
        return {"rect": [box.left, box.top, box.width, box.height]}
    if needed.bits.size > _CAREFUL_UP_TO:
        return _joined(_runs(needed))
    whole = _joined(_shapes(needed, allowed))
    canvas_width = allowed.shape[1]
    is_centered = box.left == canvas_width - box.right
    is_symmetric = is_centered and np.array_equal(needed.bits, np.fliplr(needed.bits))
    # Pixelsrc mirrors a canvas of odd width one pixel off, so symmetry is used only on even widths.
    if is_symmetric and canvas_width % 2 == 0:
        left_half = needed.clipped(box._replace(right=canvas_width // 2))
        allowed_on_both_sides = allowed & np.fliplr(allowed)
        mirrored = _joined(_shapes(left_half, allowed_on_both_sides)) | {"symmetric": "x"}
        if len(str(mirrored)) < len(str(whole)):
            return mirrored
    return whole


def _joined(shapes: list[Any]) -> Definition:
    """Make a union of the shapes, unless there is only one. An item that is not a dict can only stand in a list."""
    return shapes[0] if len(shapes) == 1 and isinstance(shapes[0], dict) else {"union": shapes}


def _shapes(needed: Mask, allowed: Bits) -> list[Definition]:
    """Cover `needed` with a stroke, then thick rectangles, lines, thin rectangles and at last single points."""
    box = needed.box
    left, top = box.left, box.top
    todo = {(x - left, y - top) for x, y in needed.points()}  # Uncovered pixels, counted from the box's corner.
    shapes: list[Definition] = []
    if thickness := _stroke_thickness(needed.bits):
        stroke: Definition = {"stroke": [left, top, box.width, box.height]}
        shapes.append(stroke if thickness == 1 else stroke | {"thickness": thickness})
        inside = Box(0, 0, box.width, box.height).grown(-thickness)
        todo = {(x, y) for x, y in todo if inside.left <= x < inside.right and inside.top <= y < inside.bottom}
    if len(todo) >= _MIN_RECT_PIXELS:
        candidates = list(_maximal_rects(rows=[as_integer(row) for row in allowed[box.slices]]))
        # Each of these three calls removes the pixels that it covers from `todo`.
        thick_rects = _take_rects(todo, candidates, box.height, allow_thin=False)
        lines = list(_take_lines(todo))
        thin_rects = _take_rects(todo, candidates, box.height, allow_thin=True)
        shapes += [{"rect": [x + left, y + top, w, h]} for x, y, w, h in thick_rects]
        shapes += [{"line": [[x + left, y + top] for x, y in line]} for line in lines]
        shapes += [{"rect": [x + left, y + top, w, h]} for x, y, w, h in thin_rects]
    if todo:
        shapes.append({"points": [[x + left, y + top] for x, y in sorted(todo, key=_reading_order)]})
    return shapes


def _reading_order(point: Point) -> Point:
    return point[1], point[0]  # By y, and then by x.


def _stroke_thickness(bits: Bits) -> int:
    """Return how many outer rings of the array are fully set, or 0 if what they surround is not mostly empty."""
    thickness = 0
    while min(bits.shape) > 2 and bits[0].all() and bits[-1].all() and bits[:, 0].all() and bits[:, -1].all():
        bits = bits[1:-1, 1:-1]  # The top row, the bottom row and both sides are set, so that ring is peeled off.
        thickness += 1
    return thickness if thickness and bits.mean() < 0.5 else 0


def _take_rects(todo: set[Point], candidates: list[_BitRect], height: int, *, allow_thin: bool) -> list[Sequence[int]]:
    """Choose rectangles greedily, and remove their pixels from `todo`. Returns the x, y, width and height of each."""
    if len(todo) < _MIN_RECT_PIXELS:
        return []
    rows = [0] * height  # The pixels of `todo`. Bit x of a row stands for column x.
    for x, y in todo:
        rows[y] |= 1 << x
    # The gain of a rectangle is how many pixels it would cover that are not yet covered.
    first_gains = {rect: _gain(rows, rect) for rect in candidates}
    candidates = sorted(candidates, key=lambda rect: (-first_gains[rect], rect))
    chosen: list[Sequence[int]] = []
    # Each choice lowers the gains of the others. Rather than sort again, make several passes that each ask for less.
    for min_gain in (24, 12, 6, 4, _MIN_RECT_PIXELS):
        for rect in candidates:
            if first_gains[rect] < min_gain:  # The candidates are sorted, so no later one gains enough either.
                break
            gain = _gain(rows, rect)
            if gain < min_gain:
                continue
            x, y, w, h = _trimmed(rows, rect)
            # Without `allow_thin`, thin or sparse rectangles are passed over: their pixels read better as lines.
            if allow_thin or (min(w, h) > 1 and gain >= w + h):
                chosen.append((x, y, w, h))
                column_bits, _top, _bottom = rect
                rows[y : y + h] = [row & ~column_bits for row in rows[y : y + h]]  # Clear the pixels that it covers.
    if chosen:
        todo -= {(x, y) for x, y in todo if not rows[y] & (1 << x)}  # These are the pixels whose bits were cleared.
    return chosen


def _trimmed(rows: list[int], rect: _BitRect) -> tuple[int, int, int, int]:
    """Return the x, y, width and height of the smallest box around the pixels of `rows` that lie in `rect`."""
    columns, top, bottom = rect
    ys = [y for y in range(top, bottom) if rows[y] & columns]
    used_columns = 0
    for y in ys:
        used_columns |= rows[y] & columns
    lowest_bit = used_columns & -used_columns  # A number and its negative share only their lowest set bit.
    left = lowest_bit.bit_length() - 1  # The bit of column x has a length of x + 1.
    right = used_columns.bit_length()
    top, bottom = ys[0], ys[-1] + 1
    return left, top, right - left, bottom - top


def _gain(rows: list[int], rect: _BitRect) -> int:
    """Count the pixels of `rows` that lie in `rect`."""
    columns, top, bottom = rect
    return sum([(row & columns).bit_count() for row in rows[top:bottom]])


def _maximal_rects(rows: list[int]) -> Iterator[_BitRect]:
    """Yield the fully set rectangles that cannot grow in any direction."""
    for top in range(len(rows)):
        shared = rows[top]  # The columns that are set in every row from top to bottom.
        above = rows[top - 1] if top else 0
        for bottom in range(top + 1, len(rows) + 1):
            below = rows[bottom] if bottom < len(rows) else 0
            ending_columns = shared & ~below
            unvisited = shared if ending_columns else 0  # A rectangle can end here only if some column does.
            while unvisited:  # Each pass takes the lowest run of adjacent set bits.
                lowest_bit = unvisited & -unvisited
                later_runs = unvisited & (unvisited + lowest_bit)  # The carry clears the lowest run.
                run = unvisited - later_runs
                unvisited = later_runs
                cannot_grow = (run & ~below) and (run & ~above)  # The rows below and above each lack a column of it.
                if cannot_grow and run.bit_count() * (bottom - top) >= _MIN_RECT_PIXELS:
                    yield run, top, bottom
            shared &= below
            if not shared & ~above:  # Whatever is left could grow upwards, so it was found from a higher row.
                break


def _take_lines(todo: set[Point]) -> Iterator[list[Point]]:
    """Yield the vertices of each chain of pixels that is shorter to write as a line, and remove it from `todo`."""
    free = set(todo)
    for start in sorted(todo, key=_reading_order):
        if start not in free:
            continue
        free.remove(start)
        ahead = _walk(start, free)
        behind = _walk(start, free)  # The first walk took its pixels out of `free`, so this one goes another way.
        chain = [*reversed(behind), start, *ahead]
        steps = [(x2 - x1, y2 - y1) for (x1, y1), (x2, y2) in pairwise(chain)]
        corners = [chain[index] for index in range(1, len(steps)) if steps[index - 1] != steps[index]]
        vertices = [chain[0], *corners, chain[-1]]
        saves_text = len(chain) >= len(vertices) + 2  # Listing the pixels takes at least two more points.
        if saves_text and (corners or _is_diagonal(steps[0])):  # A plain row or column is left to become a rectangle.
            todo.difference_update(chain)
            yield vertices


def _is_diagonal(step: Point) -> bool:
    return 0 not in step


def _walk(point: Point, free: set[Point]) -> list[Point]:
    """Follow neighbouring pixels of `free` from `point` until there are none, and remove them from `free`."""
    path: list[Point] = []
    direction = _STEPS[0]
    x, y = point
    while options := [(dx, dy) for dx, dy in _STEPS if (x + dx, y + dy) in free]:
        # Go straight on if possible, unless a diagonal step would skip a pixel that shares an edge.
        preferred = options[0]  # This is a step along an edge, if there is one.
        skips_neighbour = _is_diagonal(direction) and not _is_diagonal(preferred)
        if direction not in options or skips_neighbour:
            direction = preferred
        dx, dy = direction
        x, y = x + dx, y + dy
        free.remove((x, y))
        path.append((x, y))
    return path


def _runs(mask: Mask) -> list[Any]:
    """Describe a mask as rectangles, and those of one or two pixels as points."""
    rects = _stacked_runs(mask)
    _, _, widths, heights = rects.T
    is_small = widths * heights <= 2
    top_lefts, sizes = np.hsplit(rects[is_small], 2)  # The x and y of each, and then the width and height.
    has_two_pixels = sizes.max(axis=1) == 2
    bottom_rights = top_lefts + sizes - 1
    points = np.concatenate([top_lefts, bottom_rights[has_two_pixels]])
    shapes = Rows.items("{ rect: [%d, %d, %d, %d] }", rects[~is_small])
    if len(points):
        reading_order = np.lexsort(points.T)  # This sorts by the last column first: by y, and then by x.
        shapes.append({"points": Rows.items("[%d, %d]", points[reading_order])})
    return shapes


def _stacked_runs(mask: Mask) -> Ints:
    """Join equal horizontal runs of neighbouring rows. Returns rows of x, y, width and height, in reading order."""
    padded = np.pad(mask.bits, ((0, 0), (1, 1)))  # With an empty column at each side, no run goes on into the next row.
    changes = np.flatnonzero(np.diff(padded.ravel())).astype(np.int32)  # The starts and ends of runs alternate.
    starts, ends = changes[::2], changes[1::2]
    rows, columns = np.divmod(starts, padded.shape[1])
    xs, ys, widths = columns + mask.box.left, rows + mask.box.top, ends - starts
    # Sorted by x, then width, then y, the runs of one rectangle follow each other. lexsort takes its keys in reverse.
    order = np.lexsort((ys, widths, xs))
    xs, ys, widths = xs[order], ys[order], widths[order]
    continues_rect = (np.diff(xs) == 0) & (np.diff(widths) == 0) & (np.diff(ys) == 1)
    starts_rect = np.append(True, ~continues_rect)  # The very first run starts a rectangle too.
    first_runs = np.flatnonzero(starts_rect)
    heights = np.diff(first_runs, append=len(xs))  # A rectangle has one row for each run up to the next rectangle.
    rects = np.column_stack([xs[first_runs], ys[first_runs], widths[first_runs], heights])
    reading_order = np.lexsort((xs[first_runs], ys[first_runs]))
    return rects[reading_order]


class PlannedRegion(NamedTuple):
    """What becomes one region."""

    name: str
    token: str
    role: Role | None


def paint_order(regions: Sequence[PlannedRegion], links: Sequence[Relationship]) -> list[int]:
    """Order the indexes of the regions: fills and shades, then outlines, then anchors. Containers precede contents."""
    container_of = {link.subject: link.target for link in links if link.type is Relation.CONTAINED_WITHIN}
    rank_of = {region.token: _RANK_OF_ROLE.get(region.role, 0) for region in regions}
    shades = {link.subject for link in links if link.type is Relation.DERIVES_FROM}

    def sort_key(index: int) -> tuple[int, int, bool]:
        token = regions[index].token
        nesting = [token]  # The token, its container, that container's container, and so on.
        container = container_of.get(token)
        while container and container not in nesting:  # The second test stops a cycle.
            nesting.append(container)
            container = container_of.get(container)
        rank = max(rank_of.get(name, 0) for name in nesting)
        return rank, len(nesting), token in shades  # Other things being equal, a shade follows its fill.

    return sorted(range(len(regions)), key=sort_key)


def trace_regions(
    region_map: Ints, regions: Sequence[PlannedRegion], links: Sequence[Relationship]
) -> Iterator[tuple[int, Definition]]:
    """Yield the index and definition of each region. `regions` is in paint order, and `region_map` indexes it.

    A fill or a shade may go on beneath later outlines, anchors and regions of its ramp, if that is shorter to write.
    """
    parents = {link.subject: link.target for link in links if link.type is Relation.DERIVES_FROM}
    pairs = [link for link in links if link.type is Relation.PAIRED_WITH]
    paired = {link.subject for link in pairs} | {link.target for link in pairs}
    # A relationship measures the shapes of these tokens, so they must not run on beneath others.
    exact_tokens = paired | {link.subject for link in links if link.type is Relation.CONTAINED_WITHIN}
    # These two arrays have an extra last entry, which the index -1 of an empty pixel picks.
    is_outline_or_anchor = np.array([region.role in (Role.BOUNDARY, Role.ANCHOR) for region in regions] + [False])
    ramp_names = [parents.get(region.token, region.token) for region in regions] + [""]
    _, ramps = np.unique(ramp_names, return_inverse=True)  # Regions of one ramp get the same number.
    allowed = np.zeros(region_map.shape, bool)  # The pixels that the current region may cover. It is reused for speed.
    for index, needed in enumerate(_needed_shapes(region_map, regions, links, paired)):
        if not needed:
            continue
        region, window = regions[index], needed.box.slices
        allowed[window] = needed.bits
        can_underpaint = region.token not in exact_tokens and region.role in (Role.FILL, Role.SHADOW, Role.HIGHLIGHT)
        if can_underpaint and needed.bits.size < _MAX_UNDERPAINTED:
            can_hide_it = is_outline_or_anchor | (ramps == ramps[index])  # This has a bool for each region.
            can_hide_it[: index + 1] = False  # Only later regions are painted over this region.
            region_of_pixel = region_map[window]
            is_hidden_pixel = can_hide_it[region_of_pixel]
            allowed[window] |= is_hidden_pixel
        definition = trace(needed, allowed)
        allowed[window] = False
        yield index, definition


def _needed_shapes(
    region_map: Ints, regions: Sequence[PlannedRegion], links: Sequence[Relationship], paired: set[str]
) -> Iterator[Mask]:
    """Yield the pixels that each region must cover: those where it shows, and those of the regions within it."""
    boxes = list(bounding_boxes(region_map, len(regions)))
    containers: dict[int, Mask] = {}  # Other masks are made when needed, because on a sheet each is very large.

    def shape(index: int) -> Mask:
        if index in containers:
            return containers[index]
        box = boxes[index]
        return Mask(region_map[box.slices] == index, box) if box else EMPTY

    for outer_index, inner_index in _nestings(regions, links):
        outer, inner = shape(outer_index), shape(inner_index)
        if outer and inner:
            # `paired-with` compares shapes, so such a container does not grow if it already surrounds the inner region.
            keeps_shape = regions[outer_index].token in paired and enclosed(outer).holds(inner)
            containers[outer_index] = outer if keeps_shape else outer | inner
    return map(shape, range(len(regions)))


def _nestings(regions: Sequence[PlannedRegion], links: Sequence[Relationship]) -> list[tuple[int, int]]:
    """Return the index of each container with that of each later region within it, the topmost container first."""
    indexes_of: dict[str, list[int]] = {}
    for index, region in enumerate(regions):
        for name in {region.token, region.name}:
            indexes_of.setdefault(name, []).append(index)
    nestings = []
    for link in links:
        if link.type is Relation.CONTAINED_WITHIN:
            outers, inners = indexes_of.get(link.target, ()), indexes_of.get(link.subject, ())
            nestings += [(outer, inner) for outer, inner in product(outers, inners) if inner > outer]
    return sorted(nestings, key=itemgetter(0), reverse=True)
