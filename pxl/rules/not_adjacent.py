from collections.abc import Iterator

from pxl.diagnostics import Finding, counted, xy
from pxl.geometry.mask import Mask
from pxl.geometry.repairs import nearest_pixels
from pxl.rules.registry import rule
from pxl.rules.sketch import relationship_finding, side_span, sketch
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Relation
from pxl.semantics.relations import Status, Verdict


@rule("relationship")
def not_adjacent(sprite: Drawing, verdict: Verdict) -> Iterator[Finding]:
    """Something declared `adjacent-to` another does not touch it.

    The shapes must overlap, or share the edge of a pixel. A corner is not enough.

    Example:
        { type: "sprite", name: "s", size: [5, 3], palette: "@1bit",
          regions: { white: { rect: [0, 0, 2, 3] }, black: { points: [[4, 1]], "adjacent-to": "white" } } }
    """
    if verdict.status is not Status.BROKEN or verdict.link.type is not Relation.ADJACENT_TO:
        return
    subject, target = verdict.subject, verdict.target
    start, end = nearest_pixels(subject.shape, target.shape)
    (start_x, start_y), (end_x, end_y) = start, end
    dx, dy = end_x - start_x, end_y - start_y
    if abs(dx) == abs(dy) == 1:
        message = f'"{subject.name}" meets "{target.name}" only at a corner, at {xy(start)} and {xy(end)},'
    else:
        gap = counted(abs(dx) + abs(dy) - 1, "pixel")
        message = f'a gap of {gap} parts "{subject.name}" at {xy(start)} from "{target.name}" at {xy(end)}'
    # Moving the whole way would make the two overlap, so the move stops a pixel short.
    # A diagonal move does so on its shorter axis.
    is_horizontal = dy == 0
    is_steep_diagonal = dx != 0 and abs(dx) <= abs(dy)
    if is_horizontal or is_steep_diagonal:
        dx -= 1 if dx > 0 else -1
    else:
        dy -= 1 if dy > 0 else -1
    advice = f'moving "{subject.name}" by {xy((dx, dy))} makes them share an edge'
    ends = Mask.of_points([start, end])
    context = [(target.name, target.shape), (subject.name, subject.shape)]
    picture = sketch(sprite.canvas, context, "the nearest two", ends)
    span = side_span(sprite, subject, start)
    yield relationship_finding("not_adjacent", sprite, verdict, span, message, advice, ends, picture)
