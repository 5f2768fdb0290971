from collections.abc import Iterator

from pxl.color.rgba import MAGENTA
from pxl.diagnostics import Finding
from pxl.geometry.mask import grow
from pxl.rules.registry import rule
from pxl.semantics.animation import Animation
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Role


@rule("animation", optional=True)
def anchor_flicker(animation: Animation) -> Iterator[Finding]:
    """An anchor is missing from one frame, and shows in both its neighbours.

    An eye that is gone for one frame reads as a glitch. Ignore the rule on a blink.

    Example:
        { type: "palette", name: "p", colors: { fur: "#a63", eye: "#000" }, roles: { eye: "anchor" } }
        { type: "sprite", name: "a", palette: "p", legend: { f: "fur", e: "eye" }, map: ["fef"] }
        { type: "sprite", name: "b", palette: "p", legend: { f: "fur" }, map: ["fff"] }
        { type: "animation", name: "idle", frames: ["a", "b", "a"] }
    """
    drawings = [frame.drawing for frame in animation.frames]
    anchors = {drawing: _anchor_names(drawing) for drawing in set(drawings)}
    count = len(drawings)
    wraps_around = animation.loop and count > 2
    with_two_neighbors = range(count) if wraps_around else range(1, count - 1)
    for index in with_two_neighbors:
        before, drawing, after = drawings[index - 1], drawings[index], drawings[(index + 1) % count]
        missing = (anchors[before] & anchors[after]) - anchors[drawing]
        for name in sorted(missing):
            if _is_renamed(name, before, drawing):
                continue
            where = f'frame {index} of "{animation.name}", sprite "{drawing.name}"'
            message = f'the anchor "{name}" is missing from {where}'
            advice = "draw it there too, or ignore this rule if it is a blink"
            yield Finding("anchor_flicker", drawing.span, message, advice, drawing.name, notes=((animation.span, ""),))


def _is_renamed(name: str, before: Drawing, drawing: Drawing) -> bool:
    """Whether the anchor's colour still shows near its old position, in a token that is not the outline."""
    old_place = before.shape(name).window(drawing.canvas)
    within_two_pixels = grow(grow(old_place))
    color = before.palette.colors.get(name, MAGENTA)  # A token that has no colour is drawn magenta.
    in_color = (drawing.pixels == color).all(axis=-1)
    return bool((within_two_pixels & in_color & ~drawing.has_role(Role.BOUNDARY)).any())


def _anchor_names(drawing: Drawing) -> set[str]:
    token_counts = zip(drawing.tokens, drawing.pixel_counts)
    return {token.name for token, count in token_counts if count and token.role is Role.ANCHOR}
