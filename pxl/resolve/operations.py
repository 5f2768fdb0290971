"""Applying a `transform` list to a drawing."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pxl import limits
from pxl.diagnostics import Finding, PxlError
from pxl.geometry.mask import Box
from pxl.geometry.modifiers import rotation_matrix, slope
from pxl.language.operations import FRAME_OPERATIONS, Operation, argument_keys
from pxl.semantics.drawing import Borders, Drawing
from pxl.semantics.palette import Relation
from pxl.transforms import edges
from pxl.transforms.pixel_moves import reframed, remapped, with_metadata
from pxl.transforms.result import Transformed

_MIRRORS = {"mirror-h": [-1.0, 1.0], "mirror-v": [1.0, -1.0]}  # The factors for x and y.
_ONE_EMPTY_PIXEL = Box(-1, -1, 0, 0)  # As a new canvas, it shows nothing, because it lies just outside the old one.
_MIN_PIXEL_COST = 1000  # However small a region is, transforming it is charged as this many pixels.


def transformed(drawing: Drawing, operations: Sequence[Operation], compat: bool, findings: list[Finding]) -> Drawing:
    """Apply the operations in order. A failing one is skipped with a finding, and frame operations are ignored."""
    budget = limits.Budget()
    for operation in operations:
        if operation.name in FRAME_OPERATIONS:
            continue
        try:
            uses_roles = not compat and any(token.role for token in drawing.tokens)
            result, new_findings = _applied(drawing, operation, uses_roles, budget)
        except PxlError as error:
            findings.append(error.finding(operation.span, drawing.name))
            if budget.left < 0:  # The limit on drawing is passed, so every later operation would fail too.
                break
        else:
            findings += [replace(finding, span=operation.span) for finding in new_findings]
            drawing = result
    return drawing


def _applied(drawing: Drawing, operation: Operation, uses_roles: bool, budget: limits.Budget) -> Transformed:
    """Apply one operation. With `uses_roles`, scaling and skewing protect details instead of just sampling pixels."""
    width, height = drawing.size
    name, arguments, _ = operation

    def check_and_charge(new_width: int, new_height: int) -> tuple[int, int]:
        """Check the size of the result against the limit, charge the budget for it, and return it."""
        limits.check_size(f'the result of "{name}"', new_width, new_height, limits.SPRITE_SIDE)
        pixels = max(_MIN_PIXEL_COST, new_width * new_height, width * height)
        budget.spend(pixels * (1 + len(drawing.regions)))  # The map and each region are transformed separately.
        return new_width, new_height

    if name in ("mirror-h", "mirror-v", "rotate"):
        from pxl.transforms.scale.rotation import warp, warped_size

        matrix = rotation_matrix(*arguments) if name == "rotate" else np.diag(_MIRRORS[name])
        return warp(drawing, matrix, check_and_charge(*warped_size(drawing.size, matrix)))
    if name == "scale":
        factor_x, factor_y = arguments  # If only one factor is written, it applies to both sides.
        size = check_and_charge(_scaled_side(width, factor_x), _scaled_side(height, factor_y or factor_x))
        return _scaled(drawing, size, uses_roles)
    if name in ("skew-x", "skew-y"):
        skew = slope(*arguments)
        if name == "skew-x":
            size = check_and_charge(width + math.ceil(height * abs(skew)), height)
        else:
            size = check_and_charge(width, height + math.ceil(width * abs(skew)))
        return _skewed(drawing, skew, size, uses_roles, along_x=name == "skew-x")
    if name == "tile":
        columns, rows = arguments
        return Transformed(_tiled(drawing, check_and_charge(width * columns, height * rows)), [])
    # The other operations first change the canvas, and some of them then draw on it.
    box = _new_canvas(drawing.canvas, name, dict(zip(argument_keys(name), arguments)))
    check_and_charge(box.width, box.height)
    drawing = reframed(drawing, box)
    if name == "outline":
        drawing = edges.outlined(drawing, *arguments)
    elif name == "shadow":
        x, y, token = arguments
        drawing = edges.shadowed(drawing, (x, y), token)
    elif name == "sel-out":
        drawing = edges.selectively_outlined(drawing, *arguments)
    return Transformed(drawing, [])


def _scaled_side(side: int, factor: float) -> int:
    return max(1, int(side * factor + 0.5 + 1e-9))  # Halves round up, even if floating point falls just short.


def _new_canvas(canvas: Box, name: str, given: dict[str, Any]) -> Box:
    """Return the canvas of an operation's result, in the coordinates of the old canvas."""
    if name == "shift":
        return canvas.moved(-given["x"], -given["y"])
    if name == "pad":
        return canvas.grown(given["size"])
    if name == "outline":
        return canvas.grown(given["width"])
    if name == "shadow":
        return canvas | canvas.moved(given["x"], given["y"])
    if name == "crop":
        box = Box(0, 0, given["w"], given["h"]).moved(given["x"], given["y"]) & canvas
        return _ONE_EMPTY_PIXEL if box.is_empty else box
    return canvas


def _scaled(drawing: Drawing, size: tuple[int, int], uses_roles: bool) -> Transformed:
    (old_width, old_height), (width, height) = drawing.size, size
    is_whole_multiple = width % old_width == 0 and height % old_height == 0  # Sampling then loses no detail.
    if uses_roles and not is_whole_multiple:
        from pxl.transforms.scale.methods import scale_drawings

        return scale_drawings([drawing], size)[0]
    columns = _nearest_samples(old_width, width)
    rows = _nearest_samples(old_height, height)
    result = remapped(drawing, rows[:, None], columns[None, :])
    matrix = np.diag([width / old_width, height / old_height])
    return Transformed(with_metadata(result, matrix, drawing.size), [])


def _nearest_samples(old_length: int, new_length: int) -> NDArray[np.intp]:
    """Return, for each new pixel along one axis, the old pixel that lies under its centre."""
    return (2 * np.arange(new_length) + 1) * old_length // (2 * new_length)


def _skewed(drawing: Drawing, skew: float, size: tuple[int, int], uses_roles: bool, *, along_x: bool) -> Transformed:
    """Skew by this slope. A positive slope moves the top to the right, or the left side down."""
    matrix = np.array([[1, -skew], [0, 1]] if along_x else [[1, 0], [-skew, 1]])
    if uses_roles:
        from pxl.transforms.scale.rotation import warp

        return warp(drawing, matrix, size)
    width, height = size
    rows, columns = np.ogrid[:height, :width]
    # Each row, or each column, slides as a whole. How far it slides grows with its distance from the fixed edge.
    lines, line_count = (rows, height) if along_x else (columns, width)
    from_fixed_edge = line_count - lines if skew > 0 else lines
    moves = np.floor(from_fixed_edge * abs(skew) + 0.5).astype(int)
    result = remapped(drawing, rows, columns - moves) if along_x else remapped(drawing, rows - moves, columns)
    return Transformed(with_metadata(result, matrix, drawing.size), [])


def _tiled(drawing: Drawing, size: tuple[int, int]) -> Drawing:
    """Repeat the drawing to fill `size`. `paired-with` links are dropped, as they do not hold across copies."""
    old_width, old_height = drawing.size
    width, height = size
    rows, columns = np.ogrid[:height, :width]
    result = remapped(drawing, rows % old_height, columns % old_width)
    links = [link for link in drawing.palette.relationships if link.type is not Relation.PAIRED_WITH]
    return replace(result, palette=replace(result.palette, relationships=links))


def nine_sliced(drawing: Drawing, borders: Borders, size: tuple[int, int]) -> Drawing:
    """Resize a drawing so that its corners stay as they are, and its edges and its middle stretch."""
    limits.check_size("the stretched sprite", *size, limits.SPRITE_SIDE)

    def old_positions(axis: int, first: int, last: int) -> NDArray[np.intp]:
        """Return the old position of each new pixel along an axis. `first` and `last` are its borders' widths."""
        old_middle = drawing.size[axis] - first - last
        new_middle = size[axis] - first - last
        has_nothing_to_stretch = old_middle <= 0 and new_middle != old_middle
        if new_middle < 0 or has_nothing_to_stretch:
            culprit = "sprite" if old_middle <= 0 else "size asked for"
            width, height = drawing.size if old_middle <= 0 else size
            message = f"the nine-slice borders of {first} and {last} leave no room in the {culprit}, {width}x{height}"
            raise PxlError(message, "it is drawn at its own size", rule="cell_mismatch")
        middle = first + np.arange(new_middle) * old_middle // max(1, new_middle)
        return np.concatenate([np.arange(first), middle, first + old_middle + np.arange(last)])

    columns = old_positions(axis=0, first=borders.left, last=borders.right)
    rows = old_positions(axis=1, first=borders.top, last=borders.bottom)
    return remapped(drawing, rows[:, None], columns[None, :])
