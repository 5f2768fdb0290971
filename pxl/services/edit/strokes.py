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
    """The numbers are those of the region's shape of the same name. A flood starts at a point."""

    kind: Literal["points", "rect", "line", "flood", "circle", "ellipse"]
    numbers: Sequence[int]
    token: str = ERASER


def draw(
    workspace: Workspace, path: Path, sprite: str, strokes: Sequence[Stroke], output: Path | None = None
) -> Report[Edited]:
    """Paint each stroke over what is there by then. Nothing is written. The result is for `output`, if given."""
    report = Report(Edited({}, []))
    with drafting(workspace, path, report) as draft:
        workspace.checked_config(path)
        if not is_source(path):
            raise PxlError("only a source file can be drawn on", "make one with pxl import")
        draft.paths = [draft.unique_path(path)]
        before = snapshot(draft)
        target = chosen_object(draft, path, sprite, PICTURES)
        if target not in before.shapes or draft.definition(target).source:
            raise PxlError(f"{quoted(sprite)} has no shapes of its own", "draw on a sprite that it is made from")
        if draft.definition(target).operations:
            draft.note(f"the transform of {quoted(sprite)} is applied after what is drawn")
        for stroke in strokes:
            _paint(draft, target, stroke)
        check_no_worse(before, snapshot(draft))
    if output and not is_same_place(output, path) and not report.failed:
        report.outputs = []
        with report.catching(path):
            text = report.data.texts.get(path) or workspace.files.text(path)
            data = encoded_like(moved_text(workspace, text, path, output), workspace.files.read(path))
            report.outputs = [Output(output, data, str(path))]
    return report


def _paint(draft: Draft, sprite: Object, stroke: Stroke) -> None:
    drawing, token = draft.drawing(sprite), stroke.token
    if token != ERASER and token not in drawing.palette.colors:
        message = f"the palette of {quoted(sprite.name)} has no token {quoted(token)}"
        advice = did_you_mean(token, drawing.palette.colors) or f"there are {listed(drawing.palette.colors, 12)}"
        raise PxlError(message, advice, rule="unknown_reference")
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


def _shows(drawing: Drawing, token: str, mask: Mask) -> bool:
    """Return whether every pixel of the mask shows the token. The eraser and a transparent token show as empty."""
    *_, alpha = drawing.palette.colors.get(token, (0, 0, 0, 0))
    pixels = showing(drawing, [token]) if alpha else drawing.token_map < 0
    return Mask.of(pixels).holds(mask)


def _pixels(stroke: Stroke, drawing: Drawing, compat: bool) -> tuple[Mask, Definition | None]:
    """Return the pixels that a stroke covers, and its shape as source writes it, or None if it must be traced."""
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
    stays_on_canvas = painter.reach == drawing.canvas  # Source would be warned of a shape that does not.
    return mask, {kind: value} if stays_on_canvas else None
