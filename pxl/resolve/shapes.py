"""Drawing a written region: its shape, and each of its modifiers in turn."""

from collections.abc import Sequence
from functools import reduce
from operator import and_

import numpy as np

from pxl import limits
from pxl.diagnostics import PxlError, xy
from pxl.geometry import modifiers, raster
from pxl.geometry.flood import enclosed, pieces
from pxl.geometry.mask import EMPTY, Box, Mask, union
from pxl.language.css_transforms import Step
from pxl.language.regions import RegionDef, Shape
from pxl.semantics.drawing import Region
from pxl.semantics.palette import Role

_EVERYWHERE = Box(0, 0, 0, 0).grown(1 << 40)
_NOTHING = Box(0, 0, 0, 0).grown(-1 << 50)  # This box is inside out, so that `_NOTHING | box` is `box`.
_SMALL_AREA = 1 << 20  # A shape of up to this many pixels is cheap to draw whole, whatever the canvas.
_DEFAULT_Z = {None: 0, Role.FILL: 40, Role.SHADOW: 60, Role.HIGHLIGHT: 60, Role.BOUNDARY: 80, Role.ANCHOR: 100}
_SHAPE_COST = 2000  # The fixed cost of drawing a shape, counted in pixels.
_COPY_COST = 20_000  # The same for a shape that is transformed or repeated.


def matrix_of(steps: Sequence[Step]) -> tuple[modifiers.Matrix, list[float]]:
    """Combine the steps into one matrix and one move. They apply left to right, each about the shape's centre."""
    matrix, shift = np.eye(2), [0.0, 0.0]
    for kind, x, y in steps:
        if kind == "translate":
            shift = [shift[0] + x, shift[1] + y]
        elif kind == "rotate":  # Here `x` is the angle.
            matrix = modifiers.rotation_matrix(x) @ matrix
        elif kind == "skew":
            matrix = np.array([[1, modifiers.slope(x)], [modifiers.slope(y), 1]]) @ matrix
        else:  # A scale or a flip.
            matrix = np.diag([x, y]) @ matrix
        if np.abs(matrix).max() > limits.COORDINATE:
            raise limits.exceeded(f"this transform enlarges by more than the limit of {limits.COORDINATE:,}")
    return matrix, shift


class Painter:
    """Draws the regions of one sprite. A shape may be huge, so only its pixels in a window are made."""

    def __init__(self, canvas: Box, compat: bool) -> None:
        self.canvas = canvas
        self.compat = compat
        self.budget = limits.Budget()
        self.shapes: dict[str, Mask] = {}  # The regions drawn so far, on the canvas.
        # The next two hold the regions that may run off the canvas, each as its unclipped mask if that was drawn.
        # The `fill` shape reads this one, to see what a region encloses. For a huge region, its box is enough.
        self._overhanging_for_fill: dict[str, Mask | Box] = {}
        # `except`, outlines and shadows read this one. They need exact pixels, so the fallback is a shape to redraw.
        self._overhanging: dict[str, Mask | Shape] = {}
        self._depth = 0  # How many calls of `draw` are under way.
        # The rest is about the current region, and is updated as its shapes are drawn.
        self.reach = canvas  # This box starts as the canvas, and grows to hold what the region draws beyond it.
        self._may_exceed_reach = False  # An outline, for example, may leave the canvas without extending `reach`.
        self._open_walls: list[str] = []  # The regions that its `fill` shapes name, but that enclose nothing.
        self._applies_except = True  # Whether the `except` modifier is applied.

    def draw_region(self, region: RegionDef) -> Region:
        """Draw one region, and remember it for the regions that are made from it."""
        self.reach = self.canvas  # Drawing updates these three.
        self._open_walls = []
        self._may_exceed_reach = False
        shape = uncut = self.draw(region.shape, self.canvas)
        # These two are saved now, because drawing the shape again would change them.
        reach = self.reach
        open_walls = tuple(dict.fromkeys(self._open_walls))
        uses_other_regions = bool(region.needs)
        if uses_other_regions and _has_except(region.shape):  # Containment is judged on the shape without its `except`.
            self._applies_except = False
            try:
                uncut = self.draw(region.shape, self.canvas)
            finally:
                self._applies_except = True
        if self._may_exceed_reach:
            self._overhanging[region.name] = region.shape
        overhang = None if reach == self.canvas else self._record_overhang(region, reach)
        self.shapes[region.name] = shape
        z_is_given = region.z is not None
        z = _DEFAULT_Z[region.role] if region.z is None else region.z
        return Region(
            region.name, region.token, shape, uncut, region.role, z, z_is_given, region.span, region.relationships,
            overhang, open_walls,
        )  # fmt: skip

    def _record_overhang(self, region: RegionDef, reach: Box) -> Box | None:
        """Remember a region that reaches off the canvas, and return its box.

        Return None if a modifier has cut away all the pixels that lay off the canvas.
        """
        whole = self._whole_shape(region.shape, reach)
        if whole is None:  # It is too large to draw whole.
            self._overhanging_for_fill[region.name] = reach
            self._overhanging[region.name] = region.shape
            return reach
        if whole.box.is_empty or self.canvas.holds(whole.box):
            return None
        self._overhanging_for_fill[region.name] = self._overhanging[region.name] = whole
        return whole.box

    def _whole_shape(self, shape: Shape, reach: Box) -> Mask | None:
        """Draw a shape both on and off the canvas. Returns None if that would be far larger than the canvas."""
        canvas = self.canvas
        if reach.width * reach.height <= max(_SMALL_AREA, 2 * canvas.width * canvas.height):
            try:
                return self.draw(shape, _EVERYWHERE)
            except PxlError:
                return None
        # A huge shape that is clipped, and that has no pixel just off the canvas, is taken to lie wholly on the canvas.
        near_canvas = self.draw(shape, canvas.grown(1))
        x_range, y_range = shape.x, shape.y
        is_clipped = x_range or y_range or shape.kind == "intersect"
        return near_canvas if is_clipped and near_canvas and canvas.holds(near_canvas.box) else None

    def draw(self, shape: Shape, window: Box) -> Mask:
        """Return the pixels of a shape, with all its modifiers, that lie in `window`."""
        if self._depth == limits.DERIVATIONS:
            raise limits.exceeded(f"shapes are made from one another more than the limit of {self._depth} levels deep")
        self._depth += 1
        try:
            if shape.symmetric is None:
                return self._unmirrored(shape, window)
            return self._mirrored(shape, window, self._mirrors(shape.symmetric))
        finally:
            self._depth -= 1

    def _mirrors(self, symmetric: str | float) -> list[tuple[int, int]]:
        """Return the axis (0 is x) of each mirror that `symmetric` asks for, and twice the mirror's position."""
        if not isinstance(symmetric, str):  # A number is the x of a vertical mirror.
            return [(0, round(2 * symmetric))]
        mirrors = []
        for axis, letter, side in ((0, "x", self.canvas.width), (1, "y", self.canvas.height)):
            if letter in symmetric:
                if self.compat:  # Pixelsrc rounds an odd side down before it mirrors.
                    side -= side % 2
                mirrors.append((axis, side - 1))  # The mirror lies halfway between pixels 0 and side - 1.
        return mirrors

    def _mirrored(self, shape: Shape, window: Box, mirrors: list[tuple[int, int]]) -> Mask:
        """Draw the shape together with its image in each mirror."""
        if not mirrors:
            return self._unmirrored(shape, window)
        mirror, *rest = mirrors
        direct = self._mirrored(shape, window, rest)
        # The pixels that are reflected into the window come from the window's own mirror image.
        # If the window is symmetric, they are those of `direct`. Otherwise they must be drawn too.
        mirrored_window = modifiers.mirrored_box(window, *mirror)
        is_symmetric = window == mirrored_window or window == _EVERYWHERE  # An endless window is symmetric anywhere.
        to_reflect = direct if is_symmetric else self._mirrored(shape, mirrored_window, rest)
        if direct:
            self.reach |= modifiers.mirrored_box(direct.box, *mirror)
        return direct | modifiers.mirrored(to_reflect, *mirror)

    def _unmirrored(self, shape: Shape, window: Box) -> Mask:
        """Draw the shape with every modifier but `symmetric`."""
        if shape.x or shape.y:  # These modifiers clip the shape to a range, both of whose ends are included.
            left, right = shape.x or (_EVERYWHERE.left, _EVERYWHERE.right)
            top, bottom = shape.y or (_EVERYWHERE.top, _EVERYWHERE.bottom)
            window &= Box(left, top, right + 1, bottom + 1)
        if shape.transform or shape.repeat or shape.jitter:
            mask = self._rearranged(shape, window)
        else:
            mask = self._plain(shape, window)
        if self._applies_except:
            for name in shape.excepted:
                self.budget.spend(mask.bits.size)
                mask -= self._region(name, mask.box)
        self.budget.spend(mask.bits.size + _SHAPE_COST)
        return mask

    def _rearranged(self, shape: Shape, window: Box) -> Mask:
        """Apply `transform`, `repeat` and `jitter`, in that order. Each draws only the pixels that the next can use."""
        # Drawing grows `self.reach` to the box round what is drawn. It starts afresh, as jitter moves only this shape.
        outer_reach = self.reach
        self.reach = _NOTHING
        x_range, y_range = shape.jitter or ((0, 0), (0, 0))
        min_dx, max_dx = x_range
        min_dy, max_dy = y_range
        needed = window  # The pixels that jitter could move into the window.
        if window != _EVERYWHERE:
            needed = Box(window.left - max_dx, window.top - max_dy, window.right - min_dx, window.bottom - min_dy)
        mask = self._repeated(shape, needed) if shape.repeat else self._transformed(shape, needed)
        if shape.jitter:
            seed = shape.seed if type(shape.seed) is int else 0  # The seed of a `fill` is a pixel instead.
            mask = modifiers.jittered(mask, shape.jitter, seed, window, self.budget)
            if not self.reach.is_empty:
                self.reach = self.reach.moved(min_dx, min_dy) | self.reach.moved(max_dx, max_dy)
        self.reach = outer_reach if self.reach.is_empty else outer_reach | self.reach
        return mask

    def _repeated(self, shape: Shape, window: Box) -> Mask:
        """Draw the copies of a shape. A shape much larger than the window is redrawn for each copy that shows."""
        assert shape.repeat
        known_box = None if shape.transform else self._plain_box(shape)  # None if only drawing the shape can tell.
        if known_box is not None and known_box.width * known_box.height > 4 * window.width * window.height:
            tile = None  # The shape is too large to draw whole.
            box = known_box
        else:
            tile = self._transformed(shape, _EVERYWHERE)  # This is one whole copy.
            box = tile.box
        if box.is_empty:
            self.reach = _NOTHING
            return EMPTY
        gap_x, gap_y = shape.spacing
        step_x, step_y = box.width + gap_x, box.height + gap_y
        if min(step_x, step_y) < 1:
            raise PxlError("this spacing leaves no step between the copies", "make it less negative")
        tiling = modifiers.Tiling(box, *shape.repeat, step_x, step_y, shape.staggered)
        mask = EMPTY
        if tile is not None:
            mask = modifiers.tiled(tile, tiling, window, self.budget)
        elif not (tiling.box & window).is_empty:
            for row in tiling.visible_rows(window):
                dy = row * step_y
                for dx in tiling.x_offsets(row, window):
                    mask |= self._draw_plain_and_charge(shape, window.moved(-dx, -dy)).moved(dx, dy)
        self.reach = tiling.box
        return mask

    def _transformed(self, shape: Shape, window: Box) -> Mask:
        """Draw a shape with its `transform`, but without its other modifiers."""
        if not shape.transform:
            return self._draw_plain_and_charge(shape, window)
        matrix, shift = matrix_of(shape.transform)
        if box := self._plain_box(shape):
            part_landing_in_window = modifiers.unmapped_box(box, matrix, shift, window)
            mask = self._draw_plain_and_charge(shape, part_landing_in_window)
        else:  # The whole shape must be drawn to find its centre.
            mask = self._draw_plain_and_charge(shape, _EVERYWHERE)
            box = mask.box
        self.reach = _NOTHING if box.is_empty else modifiers.mapped_box(box, matrix, shift)
        return modifiers.mapped(mask, box, matrix, shift, window, self.budget)

    def _draw_plain_and_charge(self, shape: Shape, window: Box) -> Mask:
        """Draw a shape without its modifiers, and charge the budget for one copy of it."""
        mask = self._plain(shape, window)
        self.budget.spend(mask.bits.size + _COPY_COST)
        return mask

    def _plain_box(self, shape: Shape) -> Box | None:
        """Return the box of a shape before its modifiers, or None if only drawing it can tell."""
        kind, value = shape.kind, shape.value
        if kind in ("rect", "stroke"):
            x, y, width, height = value
            return Box(x, y, x + width, y + height) if shape.thickness else EMPTY.box
        if kind == "points":
            return Box.around(value) if value else EMPTY.box
        if kind == "line":
            if len(value) < 2 or not shape.thickness:
                return EMPTY.box
            box = Box.around(value)
            before, after = (shape.thickness - 1) // 2, shape.thickness // 2  # How far the brush sticks out.
            return Box(box.left - before, box.top - before, box.right + after, box.bottom + after)
        if kind in ("polygon", "path"):
            rings = [ring for ring in value if len(ring) >= 3]
            corners = [point for ring in rings for point in ring]
            return Box.around(corners) if corners else EMPTY.box
        if kind in ("circle", "ellipse"):
            cx, cy, rx, ry = _ellipse_numbers(value)
            if rx == 0 or ry == 0:
                return EMPTY.box
            self.budget.spend_steps(rx + ry)
            half_width = int(raster.half_widths(rx, ry, wide=self.compat).max())
            return Box(cx - half_width, cy - ry, cx + half_width + 1, cy + ry + 1)
        return None

    def _plain(self, shape: Shape, window: Box) -> Mask:
        """Draw a shape without its modifiers."""
        kind, value = shape.kind, shape.value
        if kind in ("union", "base"):  # A `base` is the shape from which `subtract` takes others away.
            mask = union([self.draw(inner, window) for inner in value])
            for inner in shape.subtract:
                mask -= self.draw(inner, window)
            return mask
        if kind == "intersect":
            return reduce(and_, (self.draw(inner, window) for inner in value)) if value else EMPTY
        if not value:  # It has no shape key, or no points.
            return EMPTY
        box = self._plain_box(shape)
        if box is None:  # It is a `fill`, an `auto-outline` or an `auto-shadow`.
            return self._from_regions(shape, window)
        if box.is_empty:
            return EMPTY
        self._extend_reach(box)
        if shape.round:  # This is the radius of a rectangle's corners.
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
        cx, cy, rx, ry = _ellipse_numbers(value)
        return raster.ellipse(cx, cy, raster.half_widths(rx, ry, wide=self.compat), window)

    def _extend_reach(self, box: Box) -> None:
        if not self.reach.holds(box) and not box.is_empty:
            self.reach |= box

    def _region(self, name: str, window: Box) -> Mask:
        """Return the pixels of an earlier region, including any that lie off the canvas but in `window`."""
        if name not in self._overhanging or self.canvas.holds(window):
            return self.shapes.get(name, EMPTY)
        region = self._overhanging[name]
        if isinstance(region, Mask):
            return region
        # Redrawing the earlier region must not change what has been recorded about the current one.
        saved = self.reach, self._open_walls, self._applies_except, self._may_exceed_reach
        self._open_walls = []
        self._applies_except = True
        try:
            return self.draw(region, window)
        finally:
            self.reach, self._open_walls, self._applies_except, self._may_exceed_reach = saved

    def _from_regions(self, shape: Shape, window: Box) -> Mask:
        """Draw a `fill`, an `auto-outline` or an `auto-shadow`, which are made from other regions."""
        if shape.kind == "fill":
            interior = self._inside(shape)
            self._extend_reach(interior.box)
            return interior.clipped(window)
        if shape.kind == "auto-outline":
            on_canvas = union([self.shapes.get(name, EMPTY) for name in shape.value])
            box = on_canvas.box.grown(shape.thickness) if on_canvas else EMPTY.box
            self._extend_reach(box & self.canvas)  # An outline may run off the canvas without a warning.
            if not self.canvas.holds(box) or any(name in self._overhanging for name in shape.value):
                self._may_exceed_reach = True
            inner = union([self._region(name, window.grown(shape.thickness)) for name in shape.value])
            return modifiers.outlined(inner, shape.thickness, window, self.budget)
        name = shape.value  # An `auto-shadow` is this region, moved by an offset.
        dx, dy = shape.offset
        self._extend_reach(self.shapes.get(name, EMPTY).moved(dx, dy).box)
        if name in self._overhanging:
            self._may_exceed_reach = True
        return self._region(name, window.moved(-dx, -dy)).moved(dx, dy).clipped(window)

    def _inside(self, shape: Shape) -> Mask:
        """Return what the named region encloses. With a seed pixel, return only the hole that holds the seed."""
        wall = self.shapes.get(shape.value, EMPTY)
        self.budget.spend(8 * wall.bits.size)  # A flood takes about 8 operations for each pixel.
        interior = _interior(wall, self._overhanging_for_fill.get(shape.value), self.canvas)
        if wall and not interior:
            self._open_walls.append(shape.value)
        has_seed_pixel = isinstance(shape.seed, tuple)  # The seed of `jitter` is a number instead.
        if not interior or not has_seed_pixel:
            return interior
        if shape.seed not in interior:
            message = f'the seed {xy(shape.seed)} is not a pixel that "{shape.value}" encloses'
            raise PxlError(message, f"one that it encloses is {xy(interior.first_point)}")
        return next(piece for piece in pieces(interior, corners=False) if shape.seed in piece)


def _has_except(shape: Shape) -> bool:
    inner_shapes = shape.value if shape.kind in ("union", "base", "intersect") else ()
    return bool(shape.excepted) or any(map(_has_except, inner_shapes))


def _ellipse_numbers(numbers: Sequence[int]) -> tuple[int, int, int, int]:
    """Return the centre and both radii of an ellipse, or of a circle, which is written with one radius."""
    cx, cy, *radii = numbers
    return cx, cy, radii[0], radii[-1]


def _interior(wall: Mask, unclipped: Mask | Box | None, canvas: Box) -> Mask:
    """Return what `wall`, which is clipped to the canvas, encloses there.

    `unclipped` is the same wall before it was clipped, or just its box. It is None if the wall fits on the canvas.
    """
    if unclipped is None:
        return enclosed(wall)
    if isinstance(unclipped, Mask):
        # If the wall encloses more with its pixels off the canvas than without them, that whole interior counts.
        interior = enclosed(unclipped).clipped(canvas)
        if interior and interior != enclosed(wall):
            return interior
        unclipped = unclipped.box
    # Otherwise each side of the canvas that the wall crosses counts as part of the wall.
    around_both = unclipped | canvas  # This box sticks out of the canvas only on the sides that the wall crosses.
    grown_where_crossed = around_both & canvas.grown(1)  # Now it sticks out by just one pixel.
    crossed_sides = Mask.filled(grown_where_crossed) - Mask.filled(canvas)
    return enclosed(wall | crossed_sides).clipped(canvas)
