"""What `replay list` and `info` say of a replay, with the events of its history."""

from collections import deque
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from pxl.color.pixels import Size, packed, size_of, unpacked
from pxl.color.rgba import to_hex
from pxl.diagnostics import counted, json_path
from pxl.replay.canvas import PASTE_COLORS, Canvas, Change, canvas_at, changes, figures_of
from pxl.replay.model import Op, Replay, Resize
from pxl.replay.origins import contributions

# An edit is large if it paints at least this share of the canvas, and at least this many pixels.
_LARGE_SHARE = 0.05
_LARGE_PIXELS = 16


def summary(replay: Replay, size: Size | None = None) -> dict[str, Any]:
    """Return the facts that `list` shows. Give `size`, that of the last canvas, to save playing the replay."""
    return {
        "file": json_path(replay.name),
        "format": replay.format,
        "size": size or size_of(canvas_at(replay)),
        "size_guessed": replay.is_size_guessed,
        "ops": len(replay),
        "authors": replay.authors,
        "duration": replay.duration,
        "closed": replay.is_closed,
    }


def describe(replay: Replay, most_events: int | None = None) -> tuple[dict[str, Any], int]:
    """Return the facts that `info` shows, and how many events past `most_events` they leave out."""
    canvas = Canvas(replay.start)
    shown_events: list[dict[str, Any]] = []
    omitted = 0
    for op, kind, text, facts in events(replay, canvas):
        if len(shown_events) == most_events:
            omitted += 1
        else:
            shown_events.append(
                {"op": op.number, "time": op.time, "author": op.author, "type": kind, "text": text, **facts}
            )
    figures = figures_of(len(replay), canvas.pixels)
    details = {
        "start_size": size_of(replay.start),
        "started": replay.started,
        "pixel_count": int(np.count_nonzero(packed(canvas.pixels))),
        "color_count": figures.colors,
        "picture_sha256": figures.picture_sha256,
        "artwork": replay.artwork,
        "contributions": [share._asdict() for share in contributions(replay)] if replay.authors else [],
        "sources": None if replay.sources is None else list(map(asdict, replay.sources)),
        "events": shown_events,
    }
    return summary(replay, canvas.size) | details, omitted


class Event(NamedTuple):
    op: Op
    kind: str
    text: str
    facts: dict[str, Any]


def events(replay: Replay, canvas: Canvas) -> Iterator[Event]:
    """Play the replay on `canvas`, and yield its events in order."""
    used_colors = set(np.unique(packed(canvas.pixels)).tolist())
    size = canvas.size
    ops_with_notes: deque[Op] = deque()
    if any(track.notes for track in replay.tracks):
        ops_with_notes.extend(op for op in replay.ops() if op.note)
    for change in changes(replay, canvas):
        while ops_with_notes and ops_with_notes[0].number <= change.op.number:
            yield _note_event(ops_with_notes.popleft())
        if canvas.size != size:
            text = "from {}x{} to {}x{}".format(*size, *canvas.size)
            size = canvas.size
            yield Event(change.op, "resize", text, {"size": size})
        yield from _paint_events(change, used_colors, size[0] * size[1])
    yield from map(_note_event, ops_with_notes)


def _note_event(op: Op) -> Event:
    first_line = (op.note or "").strip().partition("\n")[0]
    return Event(op, "note", first_line, {"note": op.note})


def _color_event(op: Op, kind: str, what: str, color: int, facts: dict[str, Any]) -> Event:
    rgba = unpacked(color)
    return Event(op, kind, f"{what} of {to_hex(rgba)}", facts | {"color": to_hex(rgba, always_alpha=True)})


def _paint_events(change: Change, used_colors: set[int], canvas_area: int) -> Iterator[Event]:
    """Yield the paste, new colours, fill and erasure of one change, and add its colours to `used_colors`."""
    op = change.op
    colors = change.colors()
    painted = int(np.count_nonzero(change.after))
    erased = change.after.size - painted
    is_large = painted >= max(_LARGE_PIXELS, _LARGE_SHARE * canvas_area)
    is_paste = isinstance(change.edit, Resize) or (is_large and len(colors) >= PASTE_COLORS)
    if colors and is_paste:
        text = f"{counted(painted, 'pixel')} in {counted(len(colors), 'colour')}"
        yield Event(op, "paste", text, {"pixel_count": painted, "color_count": len(colors)})
    else:
        for color in colors:
            if color not in used_colors:
                yield _color_event(op, "color", "first use", color, {})
        if is_large and len(colors) == 1:
            yield _color_event(op, "fill", counted(painted, "pixel"), colors[0], {"pixel_count": painted})
    used_colors.update(colors)
    if erased:
        yield Event(op, "erase", counted(erased, "pixel"), {"pixel_count": erased})
