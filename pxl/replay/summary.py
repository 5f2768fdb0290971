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

_LARGE_SHARE = 0.05  # Of the canvas.
_LARGE_LEAST = 16


def summary(replay: Replay, size: Size | None = None) -> dict[str, Any]:
    """`size` is that of the last canvas, if the caller has played to it."""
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
    """The description, and how many events it leaves out."""
    canvas, kept, more = Canvas(replay.start), list[dict[str, Any]](), 0
    for op, kind, text, facts in events(replay, canvas):
        if len(kept) == most_events:
            more += 1
        else:
            kept.append({"op": op.number, "time": op.time, "author": op.author, "type": kind, "text": text} | facts)
    figures = figures_of(len(replay), canvas.pixels)
    details = {
        "start_size": size_of(replay.start),
        "started": replay.started,
        "pixel_count": int(np.count_nonzero(packed(canvas.pixels))),
        "color_count": figures.colors,
        "picture_sha256": figures.picture_sha256,
        "artwork": replay.artwork,
        "contributions": [one._asdict() for one in contributions(replay)] if replay.authors else [],
        "sources": None if replay.sources is None else list(map(asdict, replay.sources)),
        "events": kept,
    }
    return summary(replay, canvas.size) | details, more


class Event(NamedTuple):
    op: Op
    kind: str
    text: str
    facts: dict[str, Any]


def events(replay: Replay, canvas: Canvas) -> Iterator[Event]:
    """Play on `canvas`, which ends as the last picture."""
    used, size = set(np.unique(packed(canvas.pixels)).tolist()), canvas.size
    noted = deque(op for op in replay.ops() if op.note) if any(track.notes for track in replay.tracks) else deque()
    for change in changes(replay, canvas):
        while noted and noted[0].number <= change.op.number:
            yield _note(noted.popleft())
        if canvas.size != size:
            text = "from {}x{} to {}x{}".format(*size, *canvas.size)
            yield Event(change.op, "resize", text, {"size": (size := canvas.size)})
        yield from _painting(change, used, size[0] * size[1])
    yield from map(_note, noted)


def _note(op: Op) -> Event:
    return Event(op, "note", (op.note or "").strip().partition("\n")[0], {"note": op.note})


def _colored(op: Op, kind: str, what: str, color: int, facts: dict[str, Any]) -> Event:
    rgba = unpacked(color)
    return Event(op, kind, f"{what} of {to_hex(rgba)}", facts | {"color": to_hex(rgba, always_alpha=True)})


def _painting(change: Change, used: set[int], area: int) -> Iterator[Event]:
    op, colors, painted = change.op, change.colors(), int(np.count_nonzero(change.after))
    is_large = painted >= max(_LARGE_LEAST, _LARGE_SHARE * area)
    if colors and (isinstance(change.edit, Resize) or (is_large and len(colors) >= PASTE_COLORS)):
        text = f"{counted(painted, 'pixel')} in {counted(len(colors), 'colour')}"
        yield Event(op, "paste", text, {"pixel_count": painted, "color_count": len(colors)})
    else:
        for color in colors:
            if color not in used:
                yield _colored(op, "color", "first use", color, {})
        if is_large and len(colors) == 1:
            yield _colored(op, "fill", counted(painted, "pixel"), colors[0], {"pixel_count": painted})
    used.update(colors)
    if erased := change.after.size - painted:
        yield Event(op, "erase", counted(erased, "pixel"), {"pixel_count": erased})
