"""Applying a `transform` list to a drawing."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pxl import limits
from pxl.diagnostics import Finding, PxlError
from pxl.geometry.mask import Box
from pxl.geometry.modifiers import turn
from pxl.language.operations import FRAME_OPERATIONS, Operation
from pxl.language.sprites import Borders
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Relation
from pxl.transforms import edges
from pxl.transforms.pixel_moves import reframed, remapped, with_metadata
from pxl.transforms.result import Transformed


def transformed(drawing: Drawing, operations: Sequence[Operation], compat: bool, findings: list[Finding]) -> Drawing:
    """Left to right. A step that fails is skipped, with a finding; those on lists of frames are passed over."""
    budget = limits.Budget()
    for operation in operations:
        if operation.name in FRAME_OPERATIONS:
            continue
        try:
            by_roles = not compat and any(token.role for token in drawing.tokens)
            result, losses = _applied(drawing, operation, by_roles, budget)
        except PxlError as error:
            findings.append(error.finding(operation.span, drawing.name))
            if budget.left < 0:
                break
        else:
            findings += [replace(loss, span=operation.span) for loss in losses]
            drawing = result
    return drawing


def _applied(drawing: Drawing, operation: Operation, by_roles: bool, budget: limits.Budget) -> Transformed:
    (width, height), (name, arguments, _) = drawing.size, operation

    def checked_size(across: int, down: int) -> tuple[int, int]:
        limits.check_size(f'the result of "{name}"', across, down, limits.SPRITE_SIDE)
        budget.spend(max(1000, across * down, width * height) * (1 + len(drawing.regions)))
        return across, down

    if name in ("mirror-h", "mirror-v", "rotate"):
        from pxl.transforms.scale.rotation import warp, warped_size

        matrix = turn(*arguments) if name == "rotate" else np.diag([-1.0, 1] if name == "mirror-h" else [1.0, -1])
        return warp(drawing, matrix, checked_size(*warped_size(drawing.size, matrix)))
    if name == "scale":
        factors = arguments[0], arguments[1] or arguments[0]
        size = checked_size(*(max(1, int(side * factor + 0.5 + 1e-9)) for side, factor in zip(drawing.size, factors)))
        return _scaled(drawing, size, by_roles)
    if name in ("skew-x", "skew-y"):
        slope, is_across = round(math.tan(math.radians(arguments[0])), 12), name == "skew-x"
        more = math.ceil((height if is_across else width) * abs(slope))
        size = checked_size(width + more, height) if is_across else checked_size(width, height + more)
        return _skewed(drawing, slope, is_across, size, by_roles)
    if name == "tile":
        return Transformed(_tiled(drawing, checked_size(width * arguments[0], height * arguments[1])), [])
    box = _window(drawing.canvas, operation)
    checked_size(box.width, box.height)
    drawing = reframed(drawing, box)
    if name == "outline":
        drawing = edges.outlined(drawing, *arguments)
    elif name == "shadow":
        drawing = edges.shadowed(drawing, arguments[:2], arguments[2])
    elif name == "sel-out":
        drawing = edges.selectively_outlined(drawing, *arguments)
    return Transformed(drawing, [])


def _window(canvas: Box, operation: Operation) -> Box:
    """The part of the plane that the result shows."""
    name, arguments, _ = operation
    if name == "shift":
        return canvas.moved(-arguments[0], -arguments[1])
    if name in ("pad", "outline"):
        return canvas.grown(arguments[-1])
    if name == "shadow":
        return canvas | canvas.moved(*arguments[:2])
    if name == "crop":
        x, y, width, height = arguments
        box = Box(x, y, x + width, y + height) & canvas
        return Box(-1, -1, 0, 0) if box.is_empty else box
    return canvas


def _scaled(drawing: Drawing, size: tuple[int, int], by_roles: bool) -> Transformed:
    if by_roles and (size[0] % drawing.size[0] or size[1] % drawing.size[1]):
        from pxl.transforms.scale.methods import scale_drawings

        return scale_drawings([drawing], size)[0]
    columns, rows = ((2 * np.arange(new) + 1) * old // (2 * new) for old, new in zip(drawing.size, size))
    result = remapped(drawing, rows[:, None], columns[None, :])
    return Transformed(with_metadata(result, np.diag(np.divide(size, drawing.size)), drawing.size), [])


def _skewed(drawing: Drawing, slope: float, is_across: bool, size: tuple[int, int], by_roles: bool) -> Transformed:
    """A positive slope moves the top to the right, or the left side down."""
    matrix = np.array([[1, -slope], [0, 1]] if is_across else [[1, 0], [-slope, 1]])
    if by_roles:
        from pxl.transforms.scale.rotation import warp

        return warp(drawing, matrix, size)
    rows, columns = np.arange(size[1])[:, None], np.arange(size[0])[None, :]
    along, count = (rows, size[1]) if is_across else (columns, size[0])
    moves = np.floor((count - along if slope > 0 else along) * abs(slope) + 0.5).astype(int)
    result = remapped(drawing, rows, columns - moves) if is_across else remapped(drawing, rows - moves, columns)
    return Transformed(with_metadata(result, matrix, drawing.size), [])


def _tiled(drawing: Drawing, size: tuple[int, int]) -> Drawing:
    """Paired tokens mirror each other within a copy, and not across all of them."""
    width, height = drawing.size
    result = remapped(drawing, np.arange(size[1])[:, None] % height, np.arange(size[0])[None, :] % width)
    links = [link for link in drawing.palette.relationships if link.type is not Relation.PAIRED_WITH]
    return replace(result, palette=replace(result.palette, relationships=links))


def nine_sliced(drawing: Drawing, borders: Borders, size: tuple[int, int]) -> Drawing:
    """The corners stay as they are, and the edges and the middle stretch."""
    limits.check_size("the stretched sprite", *size, limits.SPRITE_SIDE)
    reads = []
    for old, new, first, last in zip(drawing.size, size, (borders.left, borders.top), (borders.right, borders.bottom)):
        if (first + last >= old and new != old) or first + last > new:
            which, (width, height) = ("sprite", drawing.size) if first + last >= old else ("size asked for", size)
            message = f"the nine-slice borders of {first} and {last} leave no room in the {which}, {width}x{height}"
            raise PxlError(message, "it is drawn at its own size", rule="cell_mismatch")
        span = new - first - last
        middle = first + np.arange(span) * (old - first - last) // max(1, span)
        reads.append(np.concatenate([np.arange(first), middle, np.arange(old - last, old)]))
    return remapped(drawing, reads[1][:, None], reads[0][None, :])
