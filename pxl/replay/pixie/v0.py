"""Pixie Engine's first format: a list of strokes, each a list of pixels with the colour that resulted."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from pxl import limits
from pxl.color.pixels import Size, size_of
from pxl.color.rgba import from_hex
from pxl.diagnostics import Finding, PxlError, quoted
from pxl.replay.canvas import at_op, blank, refitted
from pxl.replay.findings import Kind
from pxl.replay.model import Dots, Edit, Replay, Track
from pxl.replay.pixie.values import NoReplayError, broken, described, member, whole
from pxl.semantics.drawing import Pixels

_CHANNEL = r"\s*([0-9]{1,3})\s*"
_ALPHA = r"\s*((?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+)?)\s*"
_COLOR = re.compile(rf"rgba?\({_CHANNEL},{_CHANNEL},{_CHANNEL}(?:,{_ALPHA})?\)")


def as_stored(pixels: Pixels) -> Pixels:
    """What a browser's canvas gives back, having kept each channel multiplied by alpha. Halves round up."""
    result, translucent = pixels.copy(), pixels[..., 3] < 255
    some = pixels[translucent].astype(np.int32)
    alpha = some[:, 3:]
    kept = (2 * some[:, :3] * alpha + 255) // 510
    some[:, :3] = (510 * kept + alpha) // np.maximum(2 * alpha, 1)
    result[translucent] = some
    return result


@lru_cache(maxsize=4096)
def _color(text: str) -> bytes:
    if text == "transparent":
        return bytes(4)
    if match := _COLOR.fullmatch(text):
        alpha = math.floor(min(1, float(match[4] or 1)) * 255 + 0.5)
        color = (*(min(255, int(channel)) for channel in match.groups()[:3]), alpha)
    elif not (color := from_hex(text) or ()):
        raise broken(f"{quoted(text)} is not a colour")
    return as_stored(np.array([[color]], np.uint8)).tobytes()


@dataclass(frozen=True, eq=False)
class Strokes:
    """The whole file. All its pixels lie in one `Dots`, as arrays for each stroke would outweigh a short one."""

    dots: Dots
    ends: list[int]
    warnings: list[Finding]

    def __len__(self) -> int:
        return len(self.ends)

    @property
    def extent(self) -> Size:
        on = (self.dots.xs >= 0) & (self.dots.ys >= 0)
        return int(self.dots.xs[on].max(initial=0)) + 1, int(self.dots.ys[on].max(initial=0)) + 1

    def replay(self, name: str, size: Size | None, parent: Pixels | None) -> Replay:
        known = size or (None if parent is None else size_of(parent))
        width, height = known or self.extent
        warnings = list(self.warnings)
        if not known:
            limits.check_size("the drawn extent", width, height, limits.SPRITE_SIDE, "give the true size with --size")
            message = f"a v0 file stores no size, so the drawn extent, {width}x{height}, is used"
            warnings.append(Kind.GUESSED_SIZE.warning(name, message, "give --size"))
        start = blank(width, height) if parent is None else as_stored(refitted(parent, width, height))
        frames = [_Stroke(self.dots, first, end) for first, end in zip([0, *self.ends], self.ends)]
        return Replay(name, "pixie-v0", start, [Track(frames)], warnings, is_size_guessed=not known)


@dataclass(eq=False, slots=True)
class _Stroke:
    dots: Dots
    first: int
    end: int

    def __iter__(self) -> Iterator[Edit]:
        part = slice(self.first, self.end)
        yield Dots(self.dots.xs[part], self.dots.ys[part], self.dots.colors[part])


def read_strokes(strokes: list[Any], source: str) -> Strokes:
    if strokes and not any(type(stroke) is list and (not stroke or dict in map(type, stroke)) for stroke in strokes):
        raise NoReplayError("this is not a Pixie replay: it holds no list of pixels")
    limits.check_replay_length(len(strokes))
    places: list[tuple[int, int]] = []
    colors, ends, sheets = bytearray(), [], set()
    for number, stroke in enumerate(strokes, 1):
        last = {}
        try:
            if type(stroke) is not list:
                raise broken(f"it is {described(stroke)}, not a list of pixels")
            for dot in stroke:
                if type(dot) is not dict:
                    raise broken(f"it holds {described(dot)} where a pixel should be")
                last[whole(dot, "x"), whole(dot, "y")] = _color(member(dot, "color", str, "a colour"))
                if len(dot) > 3:
                    sheets.add((described(dot.get("z")), described(dot.get("f"))))
        except PxlError as error:
            raise at_op(error, number) from None
        places += last
        colors += b"".join(last.values())
        ends.append(len(places))
    xs, ys = np.array(places, np.int32).reshape(-1, 2).T
    flattened = "it was drawn on several layers or frames, which are played on one canvas"
    warnings = [Kind.PARTLY_READ.warning(source, flattened)] * (len(sheets) > 1)
    return Strokes(Dots(xs, ys, np.frombuffer(colors, np.uint8).reshape(-1, 4)), ends, warnings)
