from collections.abc import Iterator
from itertools import islice

from pxl.diagnostics import Finding, counted, xy
from pxl.geometry.flood import pieces
from pxl.geometry.repairs import move_into
from pxl.rules.registry import rule
from pxl.rules.sketch import broken, side_place, sketch
from pxl.semantics.drawing import Drawing
from pxl.semantics.relations import Verdict


@rule("relationship")
def not_contained(sprite: Drawing, verdict: Verdict) -> Iterator[Finding]:
    """Something declared `contained-within` another lies partly outside it.

    A pupil that slips off its eye reads as a stray dot. Inside means on the
    target's shape, painted over or not, or in a hole that the shape encloses.

    Example:
        { type: "sprite", name: "s", size: [5, 4], palette: "@1bit",
          regions: { white: { rect: [1, 1, 2, 2] }, black: { points: [[3, 2]], within: "white" } } }
    """
    if not (outside := verdict.outside):
        return
    subject, target, count = verdict.subject, verdict.target, len(outside)
    message = f'{counted(count, "pixel")} of "{subject.name}" {"lies" if count == 1 else "lie"} outside "{target.name}"'
    context = [(target.name, target.shape), (subject.name, subject.shape)]
    picture = sketch(sprite.canvas, context, (f"{subject.name}, outside", outside))
    span = side_place(sprite, subject, outside.points(1)[0])
    yield broken("not_contained", sprite, verdict, span, (message, _advice(verdict)), outside, picture)


def _advice(verdict: Verdict) -> str:
    subject, target, area = verdict.subject, verdict.target, verdict.target.area()
    parts = list(islice(pieces(subject.shape), 200))
    strays = [part for part in parts if part & verdict.outside]
    if len(strays) == len(parts) and (move := move_into(subject.shape, area)):
        return f'moving "{subject.name}" by {xy(move)} puts it inside'
    moves = [(part.points(1)[0], move_into(part, area)) for part in strays[:3]]
    if len(strays) <= 3 and all(move for _, move in moves):
        steps = " and ".join(f"the piece at {xy(start)} by {xy(move or ())}" for start, move in moves)
        return f'moving {steps} puts "{subject.name}" inside'
    return f'no one move fits "{subject.name}" inside: remove the marked pixels, or enlarge "{target.name}"'
