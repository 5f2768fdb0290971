"""What `replay list` and `info` say of a replay, with the events of its history."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import islice
from typing import Any

import numpy as np

from pxl.color.pixels import Size, packed, size_of, unpacked
from pxl.color.rgba import to_hex
from pxl.diagnostics import counted, json_path
from pxl.replay.canvas import PASTE_COLORS, Canvas, Change, figures_of
from pxl.replay.model import Op, Replay, Resize
from pxl.replay.origins import contributions

# An edit is large if it paints at least this share of the canvas, and at least this many pixels.
_LARGE_SHARE = 0.05
_LARGE_PIXELS = 16
Facts = dict[str, Any]


def summary(replay: Replay, last_size: Size) -> Facts:
    """Return the facts that `list` shows."""
    return {
        "file": json_path(replay.name),
        "format": replay.format,
        "size": last_size,
        "size_guessed": replay.is_size_guessed,
        "ops": len(replay),
        "authors": replay.authors,
        "duration": replay.duration,
        "closed": replay.is_closed,
    }


def describe(replay: Replay, most_events: int | None) -> tuple[Facts, int]:
    """Return the facts that `info` shows, and how many events past `most_events` they leave out."""
    canvas = Canvas(replay.start)
    events = _events(replay, canvas)
    shown_events = list(islice(events, most_events))
    omitted = sum(1 for _ in events)  # Taking the remaining events also plays the rest of the replay on the canvas.
    final = figures_of(len(replay), canvas.pixels)
    details = {
        "start_size": size_of(replay.start),
        "started": replay.started,
        "pixel_count": int(np.count_nonzero(packed(canvas.pixels))),
        "color_count": final.colors,
        "picture_sha256": final.picture_sha256,
        "artwork": replay.artwork,
        "contributions": [share._asdict() for share in contributions(replay)] if replay.authors else [],
        "sources": None if replay.sources is None else list(map(asdict, replay.sources)),
        "events": shown_events,
    }
    return (summary(replay, canvas.size) | details), omitted


def _event(op: Op, kind: str, text: str, **facts: object) -> Facts:
    return {"op": op.number, "time": op.time, "author": op.author, "type": kind, "text": text, **facts}


def _events(replay: Replay, canvas: Canvas) -> Iterator[Facts]:
    """Play the replay on `canvas`, and yield its events in order."""
    used_colors = set(np.unique(packed(canvas.pixels)).tolist())
    size = canvas.size
    for op in replay.ops():
        if op.note:
            first_line, _, _ = op.note.strip().partition("\n")
            yield _event(op, "note", first_line, note=op.note)
        for change in canvas.play_changes(replay, op):
            if canvas.size != size:
                yield _event(op, "resize", "from {}x{} to {}x{}".format(*size, *canvas.size), size=canvas.size)
                size = canvas.size
            yield from _paint_events(op, change, used_colors, canvas_area=size[0] * size[1])


def _color_event(op: Op, kind: str, what: str, color: int, **facts: object) -> Facts:
    rgba = unpacked(color)
    return _event(op, kind, f"{what} of {to_hex(rgba)}", **facts, color=to_hex(rgba, always_alpha=True))


def _paint_events(op: Op, change: Change, used_colors: set[int], canvas_area: int) -> Iterator[Facts]:
    """Yield the paste, new colours, fill and erasure of one change, and add its colours to `used_colors`."""
    colors = change.colors()
    painted = int(np.count_nonzero(change.after))  # `after` has the new colour of each changed pixel, or 0 if erased.
    erased = change.after.size - painted
    is_large = painted >= max(_LARGE_PIXELS, _LARGE_SHARE * canvas_area)
    # A resize has colours only if it brings an image with it, and that image counts as pasted.
    is_paste = isinstance(change.edit, Resize) or (is_large and len(colors) >= PASTE_COLORS)
    if colors and is_paste:
        text = f"{counted(painted, 'pixel')} in {counted(len(colors), 'colour')}"
        yield _event(op, "paste", text, pixel_count=painted, color_count=len(colors))
    else:
        for color in colors:
            if color not in used_colors:
                yield _color_event(op, "color", "first use", color)
        if is_large and len(colors) == 1:
            yield _color_event(op, "fill", counted(painted, "pixel"), colors[0], pixel_count=painted)
    used_colors.update(colors)
    if erased:
        yield _event(op, "erase", counted(erased, "pixel"), pixel_count=erased)
