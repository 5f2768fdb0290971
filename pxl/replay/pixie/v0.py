"""Pixie Engine's first format: a list of strokes, each a list of pixels with the colour that resulted."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from pxl import limits
from pxl.color.pixels import Size, size_of
from pxl.color.rgba import from_hex
from pxl.diagnostics import Finding, quoted
from pxl.replay.canvas import blank, errors_at_op, resized_canvas
from pxl.replay.findings import Kind
from pxl.replay.model import Dots, Edit, Replay, Track
from pxl.replay.pixie.values import NoReplayError, checked_value, damage_error, describe_value, whole_number
from pxl.semantics.drawing import Pixels

_CHANNEL = r"\s*([0-9]{1,3})\s*"
_ALPHA = r"\s*((?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+)?)\s*"
_COLOR = re.compile(rf"rgba?\({_CHANNEL},{_CHANNEL},{_CHANNEL}(?:,{_ALPHA})?\)")


def as_stored(pixels: Pixels) -> Pixels:
    """Return the pixels as a browser's canvas gives them back. It stores colours multiplied by alpha, losing detail."""
    is_translucent = pixels[..., 3] < 255
    translucent = pixels[is_translucent].astype(np.int32)
    rgb, alpha = translucent[:, :3], translucent[:, 3:]
    premultiplied = _divide_rounding(rgb * alpha, 255)
    translucent[:, :3] = _divide_rounding(premultiplied * 255, np.maximum(alpha, 1))  # Never divide by alpha 0.
    result = pixels.copy()
    result[is_translucent] = translucent
    return result


def _divide_rounding(dividend: Any, divisor: Any) -> Any:
    """Divide whole numbers, rounding halves up."""
    return (2 * dividend + divisor) // (2 * divisor)


@lru_cache(maxsize=4096)
def _color(text: str) -> bytes:
    """Return the RGBA bytes of a CSS colour, as a browser's canvas stores it."""
    if text == "transparent":
        return bytes(4)
    color: tuple[int, ...] | None
    if match := _COLOR.fullmatch(text):
        *rgb_texts, opacity_text = match.groups()
        rgb = [min(255, int(channel)) for channel in rgb_texts]
        opacity = min(1, float(opacity_text or 1))
        color = (*rgb, math.floor(opacity * 255 + 0.5))  # A browser rounds halves up, unlike `round`.
    else:
        color = from_hex(text)
    if not color:
        raise damage_error(f"{quoted(text)} is not a colour")
    one_pixel_image = np.array([[color]], np.uint8)
    return as_stored(one_pixel_image).tobytes()


@dataclass(frozen=True, eq=False)
class Strokes:
    """A whole v0 file. All strokes share one `Dots`, as separate arrays would take far more memory."""

    dots: Dots
    ends: list[int]  # For each stroke, the index in `dots` after its last pixel.
    warnings: list[Finding]

    def __len__(self) -> int:
        return len(self.ends)

    @property
    def extent(self) -> Size:
        xs, ys = self.dots.xs, self.dots.ys
        on_canvas = (xs >= 0) & (ys >= 0)
        return int(xs[on_canvas].max(initial=0)) + 1, int(ys[on_canvas].max(initial=0)) + 1

    def replay(self, name: str, size: Size | None, parent: Pixels | None) -> Replay:
        """Return the replay. Its size is `size`, or that of the `parent` picture, or else what was drawn on."""
        known_size = size or (None if parent is None else size_of(parent))
        width, height = known_size or self.extent
        warnings = list(self.warnings)
        if not known_size:
            limits.check_size("the drawn extent", width, height, limits.SPRITE_SIDE, "give the true size with --size")
            message = f"a v0 file stores no size, so the drawn extent, {width}x{height}, is used"
            warnings.append(Kind.GUESSED_SIZE.warning(name, message, "give --size"))
        start = blank(width, height) if parent is None else as_stored(resized_canvas(parent, width, height))
        strokes = [_Stroke(self.dots, first, end) for first, end in pairwise([0, *self.ends])]
        return Replay(name, "pixie-v0", start, [Track(strokes)], warnings, is_size_guessed=not known_size)


@dataclass(eq=False, slots=True)
class _Stroke:
    dots: Dots
    first: int
    end: int

    def __iter__(self) -> Iterator[Edit]:
        part = slice(self.first, self.end)
        yield Dots(self.dots.xs[part], self.dots.ys[part], self.dots.colors[part])


def read_strokes(strokes: list[Any], file_name: str) -> Strokes:
    """Check the JSON of a v0 file, and return its strokes."""
    if strokes and not any(map(_looks_like_stroke, strokes)):
        raise NoReplayError("this is not a Pixie replay: it holds no list of pixels")
    limits.check_replay_length(len(strokes))
    places: list[tuple[int, int]] = []
    colors = bytearray()
    ends = []
    layers_and_frames = set()
    for number, stroke in enumerate(strokes, 1):
        color_at = {}  # If a stroke paints a pixel twice, the last colour counts.
        with errors_at_op(number):
            if type(stroke) is not list:
                raise damage_error(f"it is {describe_value(stroke)}, not a list of pixels")
            for dot in stroke:
                if type(dot) is not dict:
                    raise damage_error(f"it holds {describe_value(dot)} where a pixel should be")
                color = _color(checked_value(dot, "color", str, what="a colour"))
                color_at[whole_number(dot, "x"), whole_number(dot, "y")] = color
                if len(dot) > 3:  # Besides x, y and color, it may have a layer (z) and a frame (f).
                    layers_and_frames.add((describe_value(dot.get("z")), describe_value(dot.get("f"))))
        places.extend(color_at.keys())
        colors += b"".join(color_at.values())
        ends.append(len(places))
    xs, ys = np.array(places, np.int32).reshape(-1, 2).T
    dots = Dots(xs, ys, np.frombuffer(colors, np.uint8).reshape(-1, 4))
    message = "it was drawn on several layers or frames, which are played on one canvas"
    warnings = [Kind.PARTLY_READ.warning(file_name, message)] if len(layers_and_frames) > 1 else []
    return Strokes(dots, ends, warnings)


def _looks_like_stroke(value: Any) -> bool:
    return type(value) is list and (not value or any(type(item) is dict for item in value))
