from collections.abc import Iterator

from pxl.diagnostics import Finding, xy
from pxl.rules.registry import rule
from pxl.semantics.drawing import Drawing


@rule("sprite")
def out_of_canvas(sprite: Drawing) -> Iterator[Finding]:
    """A region reaches off the canvas, and is clipped.

    Where that is meant, cut it yourself with `x: [min, max]` or `y: [min, max]`.
    An outline that is cut so is open: if a region fills its inside, use an ignore comment.

    Example:
        { type: "sprite", name: "s", size: [4, 4], palette: "@1bit", regions: { black: { rect: [2, 0, 4, 4] } } }
    """
    width, height = sprite.size
    for region in sprite.regions:
        box = region.overhang  # This is the region's whole box before clipping, or None if it fits on the canvas.
        if not box:
            continue
        past = {"left": -box.left, "top": -box.top, "right": box.right - width, "bottom": box.bottom - height}
        sides = " and ".join(f"{distance:,} past the {side}" for side, distance in past.items() if distance > 0)
        message = f'"{region.name}" reaches {sides} edge of the {width}x{height} sprite "{sprite.name}"'
        dx = max(0, past["left"]) - max(0, past["right"])
        dy = max(0, past["top"]) - max(0, past["bottom"])
        if box.width <= width and box.height <= height:
            advice = f"moving it by {xy((dx, dy))} brings it onto the canvas"
        else:
            cut = f"x: [0, {width - 1}], y: [0, {height - 1}]"
            advice = f"make it smaller, cut it on purpose with {cut}, or allow it with // pxl: ignore[out_of_canvas]"
        yield Finding("out_of_canvas", region.span, message, advice, sprite.name)
