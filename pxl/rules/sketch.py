"""What findings about pixels share: a small picture in text, and the place to point at."""

from collections.abc import Sequence

import numpy as np

from pxl.diagnostics import Finding, Point, Span
from pxl.geometry.mask import Box, Mask
from pxl.language.sprites import cell_span
from pxl.semantics.drawing import Drawing
from pxl.semantics.relations import Side, Verdict

_WIDEST, _TALLEST = 26, 14
PIXELS_LISTED = 10_000


def sketch(canvas: Box, context: Sequence[tuple[str, Mask]], fault: tuple[str, Mask]) -> tuple[str, ...]:
    """Draw the fault as X among named shapes, with rulers and a legend."""
    layers: list[tuple[str, str, Mask]] = []
    for name, mask in context:
        taken = [mark for mark, _, _ in layers]
        letter = next(c for c in name.lower() + "abc" if "a" <= c <= "w" and c not in taken)
        layers.append((letter, name, mask))
    layers.append(("X", *fault))
    box = _view([mask for _, _, mask in layers if mask], fault[1], canvas)
    xs = range(box.left, box.right)
    cell, margin = len(str(box.right - 1)) + 1, len(str(box.bottom - 1))
    lines = [" " * margin + "".join(f"{x:>{cell}}" for x in xs)]
    marks = np.full((box.height, box.width), ".")
    for mark, _, mask in layers:
        marks[mask.window(box)] = mark
    for y, row in enumerate(marks.tolist(), box.top):
        lines.append(f"{y:>{margin}}" + "".join(mark.rjust(cell) for mark in row))
    legend = [f"{mark} {name[:60]}" for mark, name, _ in layers if any(mark in line for line in lines)]
    lines += [" " * len(lines[0])] * (len(legend) + 1 - len(lines))
    for row, entry in enumerate(legend, 1):
        lines[row] = f"{lines[row]}    {entry}".rstrip()
    return tuple(lines)


def _view(masks: list[Mask], fault: Mask, canvas: Box) -> Box:
    """All of the shapes if they fit, and otherwise the part round the fault's first pixel."""
    box = masks[0].box
    for mask in masks:
        box |= mask.box
    box = box.grown(1) & canvas
    x, y = (fault or masks[0]).points(1)[0]
    left = max(box.left, min(x - _WIDEST // 2, box.right - _WIDEST))
    top = max(box.top, min(y - _TALLEST // 3, box.bottom - _TALLEST))
    return box & Box(left, top, left + _WIDEST, top + _TALLEST)


def place(drawing: Drawing, point: Point, token: str | None = None) -> Span:
    """Where the source draws this pixel: with `token` if given, and otherwise on top."""
    for region in reversed(drawing.regions):
        if point in region.shape and token in (None, region.token):
            return region.span
    if not drawing.row_spans:
        return drawing.span
    row = drawing.row_spans[point[1]]
    return cell_span(row, point[0], max(1, (row.end - row.start - 2) // drawing.size[0]))


def side_place(drawing: Drawing, side: Side, point: Point) -> Span:
    own = next((region.span for region in side.regions if point in region.shape), None)
    return own or place(drawing, point if point in side.shape else side.shape.points(1)[0], side.name)


def pixels_of(mask: Mask) -> tuple[Point, ...]:
    return tuple(mask.points(PIXELS_LISTED))


def broken(
    rule: str,
    drawing: Drawing,
    verdict: Verdict,
    span: Span,
    words: tuple[str, str],
    fault: Mask,
    picture: Sequence[str],
) -> Finding:
    """The finding for a relationship, with its declaration. An ignore comment on either side silences it."""
    link = verdict.link
    declared = f'"{link.subject}" is declared {link.type} "{link.target}"'
    sides = [(region.span, "") for side in (verdict.subject, verdict.target) for region in side.regions]
    problem, advice = words
    message = f'{problem} in sprite "{drawing.name}"'
    notes = ((link.span, declared), *sides)
    about = (link.subject, link.type, link.target)
    return Finding(rule, span, message, advice, drawing.name, pixels_of(fault), tuple(picture), notes, about=about)
