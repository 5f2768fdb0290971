from collections.abc import Iterator

from pxl.diagnostics import Finding, counted, xy
from pxl.geometry.mask import Mask
from pxl.geometry.repairs import nearest_pixels
from pxl.rules.registry import rule
from pxl.rules.sketch import broken, side_place, sketch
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
    near, far = nearest_pixels(subject.shape, target.shape)
    move = [far[0] - near[0], far[1] - near[1]]
    if abs(move[0]) == abs(move[1]) == 1:
        message = f'"{subject.name}" meets "{target.name}" only at a corner, at {xy(near)} and {xy(far)},'
    else:
        gap = counted(abs(move[0]) + abs(move[1]) - 1, "pixel")
        message = f'a gap of {gap} parts "{subject.name}" at {xy(near)} from "{target.name}" at {xy(far)}'
    shorter = 0 if move[0] and (not move[1] or abs(move[0]) <= abs(move[1])) else 1
    move[shorter] -= 1 if move[shorter] > 0 else -1
    advice = f'moving "{subject.name}" by {xy(move)} makes them share an edge'
    ends = Mask.of_points([near, far])
    picture = sketch(
        sprite.canvas, [(target.name, target.shape), (subject.name, subject.shape)], ("the nearest two", ends)
    )
    yield broken("not_adjacent", sprite, verdict, side_place(sprite, subject, near), (message, advice), ends, picture)
