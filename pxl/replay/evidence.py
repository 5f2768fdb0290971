"""What a history tells the analyser: what each pixel was painted over, and which strokes were walls for a flood."""

from collections.abc import Iterator

import numpy as np

from pxl.color.pixels import Colors, packed
from pxl.formats.files import about
from pxl.geometry.flood import label
from pxl.geometry.mask import Bits, Box, grow
from pxl.replay.canvas import Canvas, Change, carried, changes, distinct
from pxl.replay.model import Replay, Resize
from pxl.semantics.drawing import Pixels
from pxl.semantics.evidence import Evidence

_SMALLEST_FLOOD = 4
_WALL_SHARE = 0.75  # Of the pixels round a flood, so many must be one thin stroke.
_MARGIN = 4  # Enough to see across a stroke, and tell it from the edge of a larger shape.
_MOST_RETIRED = 8


def picture_with_evidence(replay: Replay, at: int | None = None) -> tuple[Pixels, Evidence]:
    with about(replay.name):
        at = replay.position(at)
    last, known, heirs = _heirs(replay, at)

    def as_it_ends(colors: Colors) -> Colors:
        found = np.minimum(known.searchsorted(colors), len(known) - 1)
        return np.where(known[found] == colors, heirs[found], 0).astype(np.uint32)

    canvas = Canvas(replay.start)
    under, walls = np.zeros((2, *replay.start.shape[:2]), np.uint32)
    for change in changes(replay, canvas, at):
        if isinstance(change.edit, Resize):
            under, walls = carried(under, change.edit), carried(walls, change.edit)
            under[change.places] = walls[change.places] = 0  # What a pasted picture replaces is not its base.
            continue
        before, after = as_it_ends(change.before), as_it_ends(change.after)
        # Recolouring a part leaves it the same part.
        is_new = (before != after) | (after == 0)
        places = change.places[0][is_new], change.places[1][is_new]
        under[places], walls[places] = np.where(change.after == 0, 0, before)[is_new], 0
        for box, stroke in _walls_of(change, packed(canvas.pixels)):
            walls[box.slices] |= stroke
    return last, Evidence(under=np.ascontiguousarray(under).view(np.uint8).reshape(last.shape), walls=walls > 0)


def _heirs(replay: Replay, at: int) -> tuple[Pixels, Colors, Colors]:
    """The last picture, colours in order, and what each ends as: itself, or what was painted over the last of it."""
    canvas = Canvas(replay.start)
    replaced: dict[int, int] = {}
    for change in changes(replay, canvas, at):
        if change.before.size and not isinstance(change.edit, Resize):
            colors, olds = change.colors(), distinct(change.before)
            for old in olds if len(olds) <= _MOST_RETIRED else ():
                if old:
                    replaced.pop(old, None)  # To keep them in the order of their going.
                    replaced[old] = colors[0] if len(colors) == 1 else 0
    ends = {color: color for color in np.unique(packed(canvas.pixels)).tolist()}
    for old, new in reversed(replaced.items()):
        ends.setdefault(old, ends.get(new, 0))
    known = sorted(ends)
    return canvas.pixels, np.array(known, np.uint32), np.array([ends[color] for color in known], np.uint32)


def _walls_of(change: Change, canvas: Colors) -> Iterator[tuple[Box, Bits]]:
    """If this change filled a closed room with one colour, the thin stroke round it."""
    (ys, xs), before, after = change.places, change.before, change.after
    if after.size < _SMALLEST_FLOOD or not after[0] or (after != after[0]).any() or (before != before[0]).any():
        return
    room = Box(int(xs.min()), int(ys.min()), int(xs.max()) + 1, int(ys.max()) + 1)
    whole = Box(0, 0, canvas.shape[1], canvas.shape[0])
    if not whole.holds(room.grown(1)) or room.width * room.height > 64 * after.size:
        return
    box = room.grown(_MARGIN) & whole
    view, flooded = canvas[box.slices], box.blank()
    flooded[ys - box.top, xs - box.left] = True
    shore = grow(flooded) & ~flooded
    if (view[shore] == before[0]).any():  # A flood would have run on.
        return
    # Islands, such as eyes drawn before the flood, do not hold it in.
    parts = label(~flooded, corners=True)[0]
    shore &= parts == parts[0, 0]
    colors, counts = np.unique(view[shore], return_counts=True)
    ink = colors[counts.argmax()]
    if ink in (0, after[0]):
        return
    drawn = view == ink
    thin = drawn & ~grow(~grow(~drawn, corners=True), corners=True)
    if np.count_nonzero(shore & thin) >= _WALL_SHARE * np.count_nonzero(shore):
        near = grow(shore & thin, corners=True) & thin
        yield box, grow(near) & thin
