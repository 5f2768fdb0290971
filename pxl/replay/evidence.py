"""What a replay tells the analyser: the colour under each pixel, and the walls (lines that bounded a flood fill)."""

from collections.abc import Iterator

import numpy as np

from pxl.color.pixels import Colors, channels, packed
from pxl.formats.files import errors_located_in
from pxl.geometry.flood import number_pieces
from pxl.geometry.mask import Bits, Box, grow
from pxl.replay.canvas import Canvas, Change, box_of_points, distinct_visible, resized_canvas
from pxl.replay.model import Replay, Resize
from pxl.semantics.drawing import Pixels
from pxl.semantics.evidence import Evidence

_SMALLEST_FLOOD = 4
_SPARSEST_FLOOD = 64  # A flood fills at least one in this many pixels of its bounding box.
_WALL_SHARE = 0.75  # This share of the pixels round a flood must belong to one thin line.
_MARGIN = 4  # This many pixels are enough to see across a line, and to tell it from the edge of a larger shape.
_MOST_REPLACED = 8  # An edit that paints over more colours than this is not a recolouring.


def picture_with_evidence(replay: Replay, at: int | None = None) -> tuple[Pixels, Evidence]:
    """Return the picture after op `at`, with the colour that each pixel was painted over, and the walls of floods."""
    with errors_located_in(replay.name):
        at = replay.position(at)
    picture, known_colors, final_colors = _final_colors(replay, at)

    def to_final(colors: Colors) -> Colors:
        """Return what each colour becomes in the picture, or 0 for a colour that is not known."""
        indexes = known_colors.searchsorted(colors)
        indexes = np.minimum(indexes, len(known_colors) - 1)  # A colour above all known ones would index past the end.
        is_known = known_colors[indexes] == colors
        return np.where(is_known, final_colors[indexes], 0).astype(np.uint32)

    canvas = Canvas(replay.start)
    under = np.zeros_like(packed(canvas.pixels))
    walls = np.zeros(under.shape, bool)
    for change in _changes(replay, canvas, at):
        if isinstance(change.edit, Resize):
            under = resized_canvas(under, *canvas.size)
            walls = resized_canvas(walls, *canvas.size)
            # A pasted picture was not painted on what it replaces, so the evidence there is cleared.
            under[change.places] = walls[change.places] = 0
            continue
        final_before, final_after = to_final(change.before), to_final(change.after)
        # If a pixel's old and new colours become the same visible colour, it was only recoloured and keeps its
        # evidence. Every other changed pixel was repainted.
        repainted = (final_before != final_after) | (final_after == 0)
        rows, columns = change.places
        places = rows[repainted], columns[repainted]
        covered_colors = np.where(change.after == 0, 0, final_before)  # Nothing is under an erased pixel.
        under[places] = covered_colors[repainted]
        walls[places] = False
        if wall := _wall_round_flood(change, packed(canvas.pixels)):
            box, is_wall = wall
            walls[box.slices] |= is_wall
    return picture, Evidence(under=channels(under), walls=walls)


def _changes(replay: Replay, canvas: Canvas, until: int) -> Iterator[Change]:
    for op in replay.ops(until=until):
        yield from canvas.play_changes(replay, op)


def _final_colors(replay: Replay, at: int) -> tuple[Pixels, Colors, Colors]:
    """Return the picture after op `at`, a sorted array of colours, and what each of them becomes in that picture.

    A colour that is in the picture stays itself. Any other becomes the colour that last painted over it, or else 0.
    """
    canvas = Canvas(replay.start)
    replaced_by: dict[int, int] = {}
    for change in _changes(replay, canvas, at):
        old_colors, new_colors = distinct_visible(change.before), change.colors()
        replaced_count = len(old_colors) + int(0 in change.before)  # Transparent counts as a colour here.
        if isinstance(change.edit, Resize) or replaced_count > _MOST_REPLACED:
            continue
        for old in old_colors:
            replaced_by.pop(old, None)  # This keeps the dict in the order in which colours were last replaced.
            replaced_by[old] = new_colors[0] if len(new_colors) == 1 else 0  # 0 means that no one colour replaced it.
    final = {color: color for color in np.unique(packed(canvas.pixels)).tolist()}
    # The latest replacement comes first, so that a chain of replacements is followed to its end.
    for old, new in reversed(replaced_by.items()):
        if old not in final:
            final[old] = final.get(new, 0)
    known = sorted(final)
    return canvas.pixels, np.array(known, np.uint32), np.array([final[color] for color in known], np.uint32)


def _wall_round_flood(change: Change, canvas: Colors) -> tuple[Box, Bits] | None:
    """If the change flooded a closed area with one colour, return a box and the thin line round the area within it."""
    if change.after.size < _SMALLEST_FLOOD:
        return None
    old_color, new_color = change.before[0], change.after[0]
    is_uniform = (change.after == new_color).all() and (change.before == old_color).all()
    if new_color == 0 or not is_uniform:
        return None
    ys, xs = change.places
    flood_box = box_of_points(xs, ys)
    canvas_box = Box(0, 0, canvas.shape[1], canvas.shape[0])
    touches_edge = not canvas_box.holds(flood_box.grown(1))
    is_too_sparse = flood_box.width * flood_box.height > _SPARSEST_FLOOD * change.after.size
    if touches_edge or is_too_sparse:
        return None
    box = flood_box.grown(_MARGIN) & canvas_box
    colors = canvas[box.slices]
    flooded = box.blank()
    flooded[ys - box.top, xs - box.left] = True
    border = grow(flooded) & ~flooded
    if (colors[border] == old_color).any():  # A flood would have filled these pixels too.
        return None
    # Keep only the outer border. Islands, such as eyes drawn before the flood, do not bound it.
    area_numbers, _ = number_pieces(~flooded, corners=True)
    outside_number = area_numbers[0, 0]  # The box has a margin, so its corner lies outside the flood.
    border &= area_numbers == outside_number
    border_colors, counts = np.unique(colors[border], return_counts=True)
    line_color = border_colors[counts.argmax()]
    if line_color in (0, new_color):  # The border is transparent, or cannot be told from the flood.
        return None
    line = colors == line_color
    # The line is thin wherever it is not part of a solid block of 3x3 pixels.
    block_centers = ~grow(~line, corners=True)  # These pixels have only the line's colour all round them.
    thin = line & ~grow(block_centers, corners=True)
    if np.count_nonzero(border & thin) < _WALL_SHARE * np.count_nonzero(border):
        return None
    first_row = grow(border & thin, corners=True) & thin  # This takes in the line's corners.
    wall = grow(first_row) & thin  # This adds a second row of pixels, where the line has one.
    return box, wall
