from collections.abc import Iterator
from itertools import islice

from pxl.diagnostics import Finding, counted, xy
from pxl.geometry.flood import pieces
from pxl.geometry.repairs import move_into
from pxl.rules.registry import rule
from pxl.rules.sketch import relationship_finding, side_span, sketch
from pxl.semantics.drawing import Drawing
from pxl.semantics.relations import Verdict

_MOST_PIECES = 200
_MOST_MOVES = 3


@rule("relationship")
def not_contained(sprite: Drawing, verdict: Verdict) -> Iterator[Finding]:
    """Something declared `contained-within` another lies partly outside it.

    A pupil that slips off its eye reads as a stray dot. Inside means on the
    target's shape, painted over or not, or in a hole that the shape encloses.

    Example:
        { type: "sprite", name: "s", size: [5, 4], palette: "@1bit",
          regions: { white: { rect: [1, 1, 2, 2] }, black: { points: [[3, 2]], within: "white" } } }
    """
    subject, target, outside = verdict.subject, verdict.target, verdict.outside
    if not outside:
        return
    verb = "lies" if len(outside) == 1 else "lie"
    message = f'{counted(len(outside), "pixel")} of "{subject.name}" {verb} outside "{target.name}"'
    context = [(target.name, target.shape), (subject.name, subject.shape)]
    picture = sketch(sprite.canvas, context, f"{subject.name}, outside", outside)
    span = side_span(sprite, subject, outside.first_point)
    yield relationship_finding("not_contained", sprite, verdict, span, message, _advice(verdict), outside, picture)


def _advice(verdict: Verdict) -> str:
    """Name a move of the whole subject that brings it inside, or else moves of its stray pieces."""
    subject, target = verdict.subject, verdict.target
    inside = target.filled_shape()
    all_pieces = list(islice(pieces(subject.shape), _MOST_PIECES))
    strays = [piece for piece in all_pieces if piece & verdict.outside]
    if len(strays) == len(all_pieces):
        move = move_into(subject.shape, inside)
        if move:
            return f'moving "{subject.name}" by {xy(move)} puts it inside'
    steps = []
    for piece in strays[:_MOST_MOVES]:
        if move := move_into(piece, inside):
            steps.append(f"the piece at {xy(piece.first_point)} by {xy(move)}")
    if len(steps) == len(strays):  # Every stray piece has a move.
        return f'moving {" and ".join(steps)} puts "{subject.name}" inside'
    return f'no one move fits "{subject.name}" inside: remove the marked pixels, or enlarge "{target.name}"'
