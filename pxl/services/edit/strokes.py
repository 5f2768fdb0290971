"""Drawing on a sprite: the work of `pxl draw`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from pxl.diagnostics import PxlError, did_you_mean, listed, quoted, xy
from pxl.formats.files import encoded_like
from pxl.geometry.flood import number_pieces
from pxl.geometry.mask import EMPTY, Mask
from pxl.labels.pointing import showing
from pxl.language.regions import Shape
from pxl.language.sprite_edits import ERASER
from pxl.language.tracer import Definition
from pxl.resolve.pictures import NO_PALETTE, Drawn
from pxl.resolve.shapes import Painter
from pxl.semantics.drawing import Drawing
from pxl.services.edit.draft import PICTURES, Draft, Object
from pxl.services.edit.proof import check_no_worse, snapshot
from pxl.services.edit.service import Edited, drafting
from pxl.services.edit.targets import chosen_object
from pxl.services.moved_source import moved_text
from pxl.services.report import Output, Report
from pxl.workspace.discovery import is_same_place, is_source
from pxl.workspace.workspace import Workspace


class Stroke(NamedTuple):
    """One shape to paint. Its `numbers` are as source writes them for that `kind`. For a flood, they are x and y."""

    kind: Literal["points", "rect", "line", "flood", "circle", "ellipse"]
    numbers: Sequence[int]
    token: str = ERASER


def draw(
    workspace: Workspace, path: Path, sprite: str, strokes: Sequence[Stroke], output: Path | None = None
) -> Report[Edited]:
    """Paint the strokes in order. The report holds the new file, named `output` if given. Nothing is written."""
    report = Report(Edited({}, []))
    with drafting(workspace, path, report) as draft:  # At its end, this puts the changed file into the report.
        workspace.checked_config(path)  # This raises an error if the project's settings are faulty.
        if not is_source(path):
            raise PxlError("only a source file can be drawn on", "make one with pxl import")
        draft.paths = [draft.first_spelling(path)]
        before = snapshot(draft)
        target = chosen_object(draft, path, sprite, PICTURES)
        # A sprite's `source` field names another sprite that it is made from.
        if target not in before.shapes or draft.definition(target).source:
            raise PxlError(f"{quoted(sprite)} has no shapes of its own", "draw on a sprite that it is made from")
        if draft.definition(target).operations:
            draft.note(f"the transform of {quoted(sprite)} is applied after what is drawn")
        for stroke in strokes:
            _paint(draft, target, stroke)
        check_no_worse(before, snapshot(draft))
    if output and not is_same_place(output, path) and not report.failed:
        report.outputs = []  # The original file stays as it is.
        with report.catching(path):
            text = report.data.texts.get(path) or workspace.files.text(path)
            data = encoded_like(moved_text(workspace, text, path, output), workspace.files.read(path))
            report.outputs = [Output(output, data, origin=str(path))]
    return report


def _paint(draft: Draft, sprite: Object, stroke: Stroke) -> None:
    drawing, token = draft.drawing(sprite), stroke.token
    if token != ERASER and token not in drawing.palette.colors:
        raise _unknown_token(draft.drawn(sprite), sprite.name, token)
    mask, shape = _pixels(stroke, drawing, draft.module(sprite.path).compat)
    if not mask:
        x, y, *_ = stroke.numbers
        width, height = drawing.size
        raise PxlError(f"this shape at {xy((x, y))} has no pixel on the canvas of {width}x{height}")
    if _shows(drawing, token, mask):
        return
    draft.sprite_editor(sprite).paint(token, mask, shape)
    draft.commit()
    # The stroke may have joined a region that another is made from, such as an outline, which then grows over it.
    if not _shows(draft.drawing(sprite), token, mask):
        draft.warn(f"a region that follows {quoted(token)} covers some of what was drawn")


def _unknown_token(drawn: Drawn, sprite: str, token: str) -> PxlError:
    if drawn.palette is NO_PALETTE and drawn.findings:
        cause = drawn.findings[0]  # The palette is looked up before anything is drawn.
        return PxlError(cause.message, cause.suggestion, rule=cause.rule, span=cause.span)
    tokens = drawn.palette.colors
    advice = did_you_mean(token, tokens) or f"there are {listed(tokens, most=12) or 'none'}"
    return PxlError(f"the palette of {quoted(sprite)} has no token {quoted(token)}", advice, rule="unknown_reference")


def _shows(drawing: Drawing, token: str, mask: Mask) -> bool:
    """Return whether every pixel of the mask shows the token. The eraser and a transparent token show as empty."""
    *_, alpha = drawing.palette.colors.get(token, (0, 0, 0, 0))  # The eraser is not in the palette.
    shows_token = showing(drawing, [token]) if alpha else drawing.token_map < 0
    return Mask.of(shows_token).holds(mask)


def _pixels(stroke: Stroke, drawing: Drawing, compat: bool) -> tuple[Mask, Definition | None]:
    """Return the pixels that a stroke covers, and its shape for the source. That is None if only the pixels will do."""
    kind, numbers = stroke.kind, list(stroke.numbers)
    if kind == "flood":
        x, y = numbers
        if (x, y) not in Mask.filled(drawing.canvas):
            return EMPTY, None
        pieces, _ = number_pieces(drawing.token_map == drawing.token_map[y, x], corners=False)
        return Mask.of(pieces == pieces[y, x]), None
    points = [numbers[start : start + 2] for start in range(0, len(numbers), 2)]
    value = points if kind in ("points", "line") else numbers
    painter = Painter(drawing.canvas, compat)
    mask = painter.draw(Shape(kind, value), drawing.canvas)
    # `reach` grows to hold what was drawn. A shape that leaves the canvas would get a warning if it were written.
    stays_on_canvas = painter.reach == drawing.canvas
    return mask, ({kind: value} if stays_on_canvas else None)
