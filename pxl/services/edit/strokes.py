"""Drawing on a sprite: the work of `pxl draw`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from pxl.diagnostics import PxlError, Remark, did_you_mean, listed, quoted, xy
from pxl.formats.files import encoded_like
from pxl.geometry.flood import number_pieces
from pxl.geometry.mask import EMPTY, Mask
from pxl.labels.pointing import showing
from pxl.language.formatter import formatted_like
from pxl.language.regions import Shape
from pxl.language.sprite_edits import ERASER
from pxl.language.tracer import Definition
from pxl.resolve.shapes import Painter
from pxl.semantics.drawing import Drawing
from pxl.services.edit.draft import PICTURES, Draft, Object
from pxl.services.edit.frames import sprite_editor
from pxl.services.edit.proof import check_no_worse, snapshot
from pxl.services.edit.service import Edited, chosen_object, drafting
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
        draft.paths = [draft.spelt(path)]
        before, one = snapshot(draft), chosen_object(draft, path, sprite, PICTURES)
        if one.kind != "sprite" or draft.definition(one).source or one not in before.shapes:
            raise PxlError(f"{quoted(sprite)} has no shapes of its own", "draw on a sprite that it is made from")
        if draft.definition(one).operations:
            draft.note(f"the transform of {quoted(sprite)} is applied after what is drawn")
        for stroke in strokes:
            _paint(draft, one, stroke)
        check_no_worse(before, snapshot(draft))
        if output and not is_same_place(output, path):
            copy = Output(
                output,
                encoded_like(
                    formatted_like(draft.workspace.files.text(path), workspace.files.text(path)),
                    workspace.files.read(path),
                ),
                str(path),
            )
            return Report(Edited(draft.texts, []), remarks=draft.remarks, outputs=[copy])
    return report


def _paint(draft: Draft, one: Object, stroke: Stroke) -> None:
    drawing, token = draft.drawing(one), stroke.token
    if token != ERASER and token not in drawing.palette.colors:
        advice = did_you_mean(token, drawing.palette.colors) or f"there are {listed(drawing.palette.colors, 12)}"
        raise PxlError(
            f"the palette of {quoted(one.name)} has no token {quoted(token)}", advice, rule="unknown_reference"
        )
    mask, shape = _pixels(stroke, drawing, draft.module(one.path).compat)
    if not mask:
        width, height = drawing.size
        raise PxlError(f"this shape at {xy(stroke.numbers[:2])} has no pixel on the canvas of {width}x{height}")
    if _shows(drawing, token, mask):
        return
    sprite_editor(draft, one).paint(token, mask, shape)
    draft.commit()
    # A region that is made from the one that was added to, such as its outline, may have grown over the stroke.
    if not _shows(draft.drawing(one), token, mask):
        draft.remarks.append(Remark(f"a region that follows {quoted(token)} covers some of what was drawn", "warning"))


def _shows(drawing: Drawing, token: str, mask: Mask) -> bool:
    is_clear = not drawing.palette.colors.get(token, (0, 0, 0, 0))[3]
    return Mask.of(drawing.token_map < 0 if is_clear else showing(drawing, [token])).holds(mask)


def _pixels(stroke: Stroke, drawing: Drawing, compat: bool) -> tuple[Mask, Definition | None]:
    """What a stroke covers of the canvas, and how to write it, unless it must be traced."""
    kind, numbers = stroke.kind, list(stroke.numbers)
    if kind == "flood":
        x, y = numbers
        if (x, y) not in Mask.filled(drawing.canvas):
            return EMPTY, None
        labels = number_pieces(drawing.token_map == drawing.token_map[y, x], corners=False)[0]
        return Mask.of(labels == labels[y, x]), None
    value = {"points": [numbers], "line": [numbers[:2], numbers[2:]]}.get(kind, numbers)
    painter = Painter(drawing.canvas, compat)
    mask = painter.draw(Shape(kind, value), drawing.canvas)
    return mask, {kind: value} if painter.reach == drawing.canvas else None
