from collections.abc import Iterator

from pxl.diagnostics import Finding, xy
from pxl.geometry.repairs import closing_pixels
from pxl.rules.registry import rule
from pxl.rules.sketch import pixels_of, sketch
from pxl.semantics.drawing import Drawing


@rule("sprite")
def open_boundary(sprite: Drawing) -> Iterator[Finding]:
    """A region fills `inside(x)`, and `x` encloses nothing.

    An outline may step diagonally, but one missing pixel opens it.

    Example:
        { type: "sprite", name: "s", size: [5, 5], palette: "@1bit", regions: {
          black: { line: [[1, 0], [0, 0], [0, 4], [4, 4], [4, 0], [3, 0]] }, white: { fill: "inside(black)" } } }
    """
    for region in sprite.regions:
        for name in region.open_walls:  # Each is the `x` of an `inside(x)` that encloses nothing.
            wall = sprite.regions_by_name.get(name)  # It is None if the name is a token of the sprite's map.
            shape = wall.shape if wall else sprite.flat_shape(name)
            gap = closing_pixels(shape, sprite.canvas)
            message = f'"{name}" encloses nothing, so "{region.name}" has no inside to fill in sprite "{sprite.name}"'
            advice = f'"{name}" must be a closed outline with room inside, not a solid shape or an open line'
            if gap:
                advice = f'adding {" and ".join(xy(point) for point in gap.points())} to "{name}" closes it'
            picture = sketch(sprite.canvas, [(name, shape)], "the gap", gap)
            notes = ((region.span, f'"{region.name}" fills inside({name})'),) if wall else ()
            span = wall.span if wall else region.span
            yield Finding("open_boundary", span, message, advice, sprite.name, pixels_of(gap), picture, notes)
