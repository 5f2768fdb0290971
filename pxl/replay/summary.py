"""What `replay list` and `info` say of a replay, with the keys of their JSON."""

from typing import Any

import numpy as np

from pxl.color.pixels import packed
from pxl.diagnostics import json_path
from pxl.replay.canvas import Canvas, canvas_at, figures_of, size_of
from pxl.replay.model import Replay, Size
from pxl.replay.origins import contributions
from pxl.replay.timeline import events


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
        "events": kept,
    }
    return summary(replay, canvas.size) | details, more
