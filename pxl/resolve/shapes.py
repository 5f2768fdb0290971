"""A definition's pixels: its shape, then each modifier in turn."""

import math
from collections.abc import Sequence
from functools import reduce
from operator import and_, or_

import numpy as np

from pxl import limits
from pxl.diagnostics import PxlError, xy
from pxl.geometry import modifiers, raster
from pxl.geometry.flood import enclosed, pieces
from pxl.geometry.mask import EMPTY, Box, Mask, union
from pxl.language.css_transforms import Step
from pxl.language.regions import Shape

EVERYWHERE = Box(0, 0, 0, 0).grown(1 << 40)
_NOTHING = Box(0, 0, 0, 0).grown(-1 << 50)  # Joined with any box, it gives that box.


def matrix_of(steps: Sequence[Step]) -> tuple[modifiers.Matrix, list[float]]:
    """The steps as one matrix and a move. They apply left to right, each about the shape's own centre."""
    matrix, shift = np.eye(2), [0.0, 0.0]
    for kind, x, y in steps:
        if kind == "translate":
            shift = [shift[0] + x, shift[1] + y]
        elif kind == "rotate":
            matrix = modifiers.turn(x) @ matrix
        elif kind == "skew":
            across, down = (round(math.tan(math.radians(angle)), 12) for angle in (x, y))
            matrix = np.array([[1, across], [down, 1]]) @ matrix
        else:
            matrix = np.diag([x, y]) @ matrix
        if np.abs(matrix).max() > limits.COORDINATE:
            raise limits.exceeded(f"this transform enlarges by more than the limit of {limits.COORDINATE:,}")
    return matrix, shift


class Painter:
    """Draws definitions through a window, and notes how far they reach beyond it."""

    def __init__(self, canvas: Box, compat: bool) -> None:
        self.canvas = canvas
        self.compat = compat
        self.budget = limits.Budget()
        self.shapes: dict[str, Mask] = {}  # The regions drawn so far, on the canvas.
        self.overhangs: dict[str, Mask | Box] = {}  # Those that leave it: whole, or their box if too large.
        # What the regions made from those need: the whole of each, or its definition to draw a part from.
        self.beyond: dict[str, Mask | Shape] = {}
        self.reach = canvas
        self.is_cut = False  # Whether there may be pixels outside `reach`, which no warning is to mention.
        self._depth = 0
        self.open_walls: list[str] = []
        self.excepts = True

    def draw(self, shape: Shape, window: Box) -> Mask:
        if self._depth == limits.DERIVATIONS:
            raise limits.exceeded(f"shapes are made from one another more than the limit of {self._depth} levels deep")
        self._depth += 1
        try:
            if shape.symmetric is None:
                return self._half(shape, window)
            return self._mirrored(shape, window, self._mirrors(shape.symmetric))
        finally:
            self._depth -= 1

    def _mirrors(self, symmetric: str | float) -> list[tuple[int, int]]:
        if not isinstance(symmetric, str):
            return [(0, round(2 * symmetric))]
        sides = ((axis, side) for axis, side in enumerate(self.canvas[2:]) if "xy"[axis] in symmetric)
        return [(axis, side // 2 * 2 - 1 if self.compat else side - 1) for axis, side in sides]

    def _mirrored(self, shape: Shape, window: Box, mirrors: list[tuple[int, int]]) -> Mask:
        if not mirrors:
            return self._half(shape, window)
        mirror, *rest = mirrors
        opposite = window if window == EVERYWHERE else modifiers.mirrored_box(window, *mirror)
        near = self._mirrored(shape, window, rest)
        far = near if opposite == window else self._mirrored(shape, opposite, rest)
        if near:
            self.reach |= modifiers.mirrored_box(near.box, *mirror)
        return near | modifiers.mirrored(far, *mirror)

    def _half(self, shape: Shape, window: Box) -> Mask:
        if shape.x or shape.y:
            left, right = shape.x or (EVERYWHERE.left, EVERYWHERE.right)
            top, bottom = shape.y or (EVERYWHERE.top, EVERYWHERE.bottom)
            window &= Box(left, top, right + 1, bottom + 1)
        if shape.transform or shape.repeat or shape.jitter:
            mask = self._rearranged(shape, window)
        else:
            mask = self._plain(shape, window)
        if self.excepts:
            for name in shape.excepted:
                self.budget.spend(mask.bits.size)
                mask -= self._region(name, mask.box)
        self.budget.spend(mask.bits.size + 2000)
        return mask

    def _rearranged(self, shape: Shape, window: Box) -> Mask:
        """Each of these modifiers asks the one before it for just those pixels that can land in its window."""
        reach, self.reach, spread = self.reach, _NOTHING, window
        if shape.jitter and window != EVERYWHERE:
            (left, right), (top, bottom) = shape.jitter
            spread = Box(window.left - right, window.top - bottom, window.right - left, window.bottom - top)
        mask = self._repeated(shape, spread) if shape.repeat else self._transformed(shape, spread)
        if shape.jitter:
            mask = modifiers.jittered(
                mask, shape.jitter, shape.seed if type(shape.seed) is int else 0, window, self.budget
            )
            if not self.reach.is_empty:
                (left, right), (top, bottom) = shape.jitter
                self.reach = self.reach.moved(left, top) | self.reach.moved(right, bottom)
        self.reach = reach if self.reach.is_empty else reach | self.reach
        return mask

    def _repeated(self, shape: Shape, window: Box) -> Mask:
        assert shape.repeat
        box = None if shape.transform else self._known_box(shape)
        is_huge = box is not None and box.width * box.height > 4 * window.width * window.height
        tile = EMPTY if is_huge else self._transformed(shape, EVERYWHERE)
        box = box if box and is_huge else tile.box
        if box.is_empty:
            self.reach = _NOTHING
            return EMPTY
        pitch = box.width + shape.spacing[0], box.height + shape.spacing[1]
        if min(pitch) < 1:
            raise PxlError("this spacing leaves no step between the copies", "make it less negative")
        tiling = modifiers.Tiling(box, shape.repeat, pitch, shape.staggered)
        if is_huge:
            copies = (
                self._part(shape, window.moved(-dx, -dy)).moved(dx, dy) for dx, dy in tiling.visible_offsets(window)
            )
            mask = reduce(or_, copies, EMPTY)
        else:
            mask = modifiers.tiled(tile, tiling, window, self.budget)
        self.reach = tiling.box
        return mask

    def _transformed(self, shape: Shape, window: Box) -> Mask:
        if not shape.transform:
            return self._part(shape, window)
        matrix, shift = matrix_of(shape.transform)
        if box := self._known_box(shape):
            mask = self._part(shape, modifiers.unmapped_box(box, matrix, shift, window))
        else:  # Only drawing it tells where its centre is.
            box = (mask := self._part(shape, EVERYWHERE)).box
        self.reach = _NOTHING if box.is_empty else modifiers.mapped_box(box, matrix, shift)
        return modifiers.mapped(mask, box, matrix, shift, window, self.budget)

    def _part(self, shape: Shape, window: Box) -> Mask:
        mask = self._plain(shape, window)
        self.budget.spend(mask.bits.size + 20_000)
        return mask

    def _known_box(self, shape: Shape) -> Box | None:
        """The box of a shape before its modifiers, where its numbers alone tell."""
        kind, value = shape.kind, shape.value
        if kind in ("rect", "stroke"):
            x, y, width, height = value
            return Box(x, y, x + width, y + height) if shape.thickness else EMPTY.box
        if kind == "points":
            return Box.around(value) if value else EMPTY.box
        if kind == "line":
            if len(value) < 2 or not shape.thickness:
                return EMPTY.box
            box, before, after = Box.around(value), (shape.thickness - 1) // 2, shape.thickness // 2
            return Box(box.left - before, box.top - before, box.right + after, box.bottom + after)
        if kind in ("polygon", "path"):
            corners = [point for ring in value if len(ring) >= 3 for point in ring]
            return Box.around(corners) if corners else EMPTY.box
        if kind in ("circle", "ellipse"):
            cx, cy, a, b = value[0], value[1], value[2], value[-1]
            if not (a and b):
                return EMPTY.box
            self.budget.spend_steps(a + b)
            reach = int(raster.half_widths(a, b, self.compat).max())
            return Box(cx - reach, cy - b, cx + reach + 1, cy + b + 1)
        return None

    def _plain(self, shape: Shape, window: Box) -> Mask:
        kind, value = shape.kind, shape.value
        if kind in ("union", "base"):
            mask = union([self.draw(part, window) for part in value])
            return reduce(lambda left, part: left - self.draw(part, window), shape.subtract, mask)
        if kind == "intersect":
            return reduce(and_, (self.draw(part, window) for part in value)) if value else EMPTY
        if not value:
            return EMPTY
        if (box := self._known_box(shape)) is None:
            return self._derived(shape, window)
        if box.is_empty:
            return EMPTY
        self._note(box)
        if shape.round:
            self.budget.spend_steps(2 * min(shape.round, box.width, box.height))
        if kind == "rect":
            return raster.rounded_rect(box, shape.round, window)
        if kind == "stroke":
            return raster.stroke(box, shape.thickness, shape.round, window)
        if kind == "points":
            return raster.points(value, window)
        if kind == "line":
            return raster.line(value, window, self.budget, shape.thickness)
        if kind in ("polygon", "path"):
            return raster.polygon(value, window, self.budget)
        return raster.ellipse(value[0], value[1], raster.half_widths(value[2], value[-1], self.compat), window)

    def _note(self, box: Box) -> None:
        if not self.reach.holds(box) and not box.is_empty:
            self.reach |= box

    def _region(self, name: str, window: Box) -> Mask:
        """Another region, with what of it lies off the canvas and in `window`."""
        if name not in self.beyond or self.canvas.holds(window):
            return self.shapes.get(name, EMPTY)
        if isinstance(whole := self.beyond[name], Mask):
            return whole
        noted = self.reach, self.open_walls, self.excepts, self.is_cut
        self.open_walls, self.excepts = [], True
        try:
            return self.draw(whole, window)
        finally:
            self.reach, self.open_walls, self.excepts, self.is_cut = noted

    def _derived(self, shape: Shape, window: Box) -> Mask:
        if shape.kind == "fill":
            self._note((interior := self._inside(shape)).box)
            return interior.clipped(window)
        if shape.kind == "auto-outline":
            seen = union([self.shapes.get(name, EMPTY) for name in shape.value])
            box = seen.box.grown(shape.thickness) if seen else EMPTY.box
            # An outline may run off the canvas without a warning.
            self._note(box & self.canvas)
            self.is_cut |= not self.beyond.keys().isdisjoint(shape.value) or not self.canvas.holds(box)
            inner = union([self._region(name, window.grown(shape.thickness)) for name in shape.value])
            return modifiers.outlined(inner, shape.thickness, window, self.budget)
        name = shape.value
        seen = self.shapes.get(name, EMPTY)
        dx, dy = shape.offset
        self._note(seen.moved(dx, dy).box)
        self.is_cut |= name in self.beyond
        return self._region(name, window.moved(-dx, -dy)).moved(dx, dy).clipped(window)

    def _inside(self, shape: Shape) -> Mask:
        other = self.shapes.get(shape.value, EMPTY)
        self.budget.spend(8 * other.bits.size)
        interior = _interior(other, self.overhangs.get(shape.value), self.canvas)
        if other and not interior:
            self.open_walls.append(shape.value)
        if not (interior and isinstance(shape.seed, tuple)):
            return interior
        if shape.seed not in interior:
            message = f'the seed {xy(shape.seed)} is not a pixel that "{shape.value}" encloses'
            raise PxlError(message, f"one that it encloses is {xy(interior.points(1)[0])}")
        return next(piece for piece in pieces(interior, corners=False) if shape.seed in piece)


def _interior(wall: Mask, overhang: Mask | Box | None, canvas: Box) -> Mask:
    """What `wall` encloses. Each side of the canvas that cuts it off counts as part of it."""
    if overhang is None:
        return enclosed(wall)
    if isinstance(overhang, Mask):
        # Closed beyond the canvas, it says itself which corners are outside.
        if (whole := enclosed(overhang).clipped(canvas)) and whole != enclosed(wall):
            return whole
        overhang = overhang.box
    frame = (overhang | canvas) & canvas.grown(1)
    return enclosed(wall | (Mask.filled(frame) - Mask.filled(canvas))).clipped(canvas)
