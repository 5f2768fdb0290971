"""Drawings in time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pxl.diagnostics import NOWHERE, Span
from pxl.semantics.drawing import Drawing, Pixels

DEFAULT_DURATION = 100


class Tag(NamedTuple):
    """A named run of frames, counted from 0, both ends included."""

    start: int
    end: int
    loop: bool | None = None
    fps: int | float | None = None  # `int` is listed so that the build's cache does not turn 12 into 12.0.
    direction: str = "forward"
    repeat: int | None = None  # How often it plays before it stops. In ping-pong, each way counts as once.


DIRECTIONS = ("forward", "reverse", "pingpong", "pingpong_reverse")


class Frame(NamedTuple):
    drawing: Drawing
    duration: int  # Milliseconds.


@dataclass(frozen=True, eq=False)
class Animation:
    name: str
    frames: Sequence[Frame]
    loop: bool = True
    tags: Mapping[str, Tag] = field(default_factory=dict)
    span: Span = NOWHERE
    made_from: Sequence[Drawing] = ()  # The pictures that the animation names, before any cycle, fade or transform.
    repeat: int = 1  # How often it plays, if it does not loop.

    @property
    def size(self) -> tuple[int, int]:
        """The canvas that holds every frame."""
        width = max((frame.drawing.size[0] for frame in self.frames), default=1)
        height = max((frame.drawing.size[1] for frame in self.frames), default=1)
        return width, height

    def pictures(self) -> Iterator[tuple[Pixels, int]]:
        """Yield the pixels of each frame, padded at the right and the bottom to the canvas, and its duration."""
        width, height = self.size
        for drawing, duration in self.frames:
            frame_width, frame_height = drawing.size
            margins = (0, height - frame_height), (0, width - frame_width), (0, 0)  # For y, x and the channels.
            yield np.pad(drawing.pixels, margins), duration
