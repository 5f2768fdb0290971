"""What findings about pixels share: a small picture in text, and the place to point at."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from pxl.diagnostics import Finding, Point, Span
from pxl.geometry.mask import Box, Mask
from pxl.language.sprites import cell_span
from pxl.semantics.drawing import Drawing
from pxl.semantics.relations import Side, Verdict

_WIDEST, _TALLEST = 26, 14
_LONGEST_NAME = 60
PIXELS_LISTED = 10_000  # A finding lists at most this many of its pixels.


def sketch(canvas: Box, context: Sequence[tuple[str, Mask]], fault_name: str, fault: Mask) -> tuple[str, ...]:
    """Draw the fault as X among the named shapes of `context`, with rulers and a legend."""
    shapes: dict[str, tuple[str, Mask]] = {}  # Each shape's name and mask, by the letter that draws it.
    for name, mask in context:
        # A shape takes the first free letter of its name, or of "abc". x, y and z look too much like the fault's X.
        letter = next(letter for letter in name.lower() + "abc" if "a" <= letter < "x" and letter not in shapes)
        shapes[letter] = (name, mask)
    shapes["X"] = (fault_name, fault)
    box = _view([mask for _, mask in shapes.values() if mask], fault, canvas)
    picture = np.full((box.height, box.width), ".")
    for letter, (_, mask) in shapes.items():
        picture[mask.window(box)] = letter
    lines = _with_rulers(picture.tolist(), box)
    shown_letters = set(picture.ravel().tolist())  # A shape may be covered, or lie out of view.
    legend = [f"{letter} {name[:_LONGEST_NAME]}" for letter, (name, _) in shapes.items() if letter in shown_letters]
    for row, entry in enumerate(legend, 1):  # The legend stands to the right, and begins below the ruler.
        if row == len(lines):  # The legend is taller than the picture.
            lines.append(" " * len(lines[0]))
        lines[row] = f"{lines[row]}    {entry}".rstrip()
    return tuple(lines)


def _with_rulers(rows: list[list[str]], box: Box) -> list[str]:
    column_width = len(str(box.right - 1)) + 1
    margin = len(str(box.bottom - 1))
    lines = [" " * margin + "".join(str(x).rjust(column_width) for x in range(box.left, box.right))]
    for y, row in enumerate(rows, box.top):
        lines.append(str(y).rjust(margin) + "".join(letter.rjust(column_width) for letter in row))
    return lines


def _view(masks: list[Mask], fault: Mask, canvas: Box) -> Box:
    """Return a box that shows all the shapes if they fit, and otherwise the part round the fault's first pixel."""
    around_all = reduce(Box.__or__, [mask.box for mask in masks])
    box = around_all.grown(1) & canvas
    x, y = (fault or masks[0]).first_point  # If the fault has no pixels, the view is of the first shape.
    left = max(box.left, min(x - _WIDEST // 2, box.right - _WIDEST))
    top = max(box.top, min(y - _TALLEST // 3, box.bottom - _TALLEST))
    return box & Box(left, top, left + _WIDEST, top + _TALLEST)


def source_span(drawing: Drawing, point: Point, token: str | None = None) -> Span:
    """Return where the source draws this pixel with `token`. If that is None, the pixel's topmost token is taken."""
    for region in reversed(drawing.regions):
        if point in region.shape and token in (None, region.token):
            return region.span
    if not drawing.row_spans:  # The sprite has no map.
        return drawing.span
    x, y = point
    row = drawing.row_spans[y]
    row_length = row.end - row.start - len('""')  # The span includes the row's two quotes.
    characters_per_pixel = max(1, row_length // drawing.size[0])
    return cell_span(row, x, characters_per_pixel)


def side_span(drawing: Drawing, side: Side, point: Point) -> Span:
    """Return where the source draws this pixel of one side of a relationship, or else that side's first pixel."""
    region_span = next((region.span for region in side.regions if point in region.shape), None)
    return region_span or source_span(drawing, point if point in side.shape else side.shape.first_point, side.name)


def pixels_of(mask: Mask) -> tuple[Point, ...]:
    return tuple(mask.points(PIXELS_LISTED))


def relationship_finding(
    rule: str,
    drawing: Drawing,
    verdict: Verdict,
    span: Span,
    message: str,
    advice: str,
    fault: Mask,
    picture: tuple[str, ...] = (),
) -> Finding:
    """Make the finding for a broken relationship."""
    link = verdict.link
    declared = f'"{link.subject}" is declared {link.type} "{link.target}"'
    # These notes have no words. They let an ignore comment on either side silence the finding.
    sides = [(region.span, "") for region in (*verdict.subject.regions, *verdict.target.regions)]
    message += f' in sprite "{drawing.name}"'
    notes = ((link.span, declared), *sides)
    about = (link.subject, link.type, link.target)
    return Finding(rule, span, message, advice, drawing.name, pixels_of(fault), picture, notes, about=about)
