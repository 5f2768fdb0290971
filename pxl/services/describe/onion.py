"""Choosing frames to look at, with their neighbours as ghosts behind them."""

from dataclasses import dataclass

import numpy as np

from pxl.color.rgba import RGBA
from pxl.diagnostics import PxlError, counted, quoted
from pxl.geometry.mask import Ints
from pxl.semantics.animation import Animation
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette


@dataclass(frozen=True)
class Onion:
    reach: int  # Frames on each side.
    opacity: float
    before: RGBA
    after: RGBA
    fades: bool

    def around(self, animation: Animation, index: int) -> Drawing:
        """Each ghost is a token of its own. A nearer one hides a farther one, and a loop wraps round."""
        frames, count = animation.frames, len(animation.frames)
        drawing, ghosts = frames[index].drawing, dict[int, RGBA]()
        for distance in range(1, min(self.reach, count - 1) + 1):
            share = self.opacity * (1 - (distance - 1) / self.reach if self.fades else 1)
            for other, (r, g, b, a) in ((index - distance, self.before), (index + distance, self.after)):
                if animation.loop or 0 <= other < count:
                    ghosts.setdefault(other % count, (r, g, b, round(a * share)))
        colors = {token.name: token.color for token in drawing.tokens}
        colors |= {f"frame {other}": color for other, color in ghosts.items()}
        palette = Palette(drawing.palette.name, colors, drawing.palette.roles)
        flat = np.full(animation.size[::-1], -1, np.int32)
        for other in reversed(ghosts):
            _paint(flat, frames[other].drawing, [palette.indexes[f"frame {other}"]] * len(frames[other].drawing.tokens))
        _paint(flat, drawing, [palette.indexes[token.name] for token in drawing.tokens])
        return Drawing(drawing.name, animation.size, palette, flat=flat, origin=drawing.origin, boxes=drawing.boxes)


def _paint(flat: Ints, drawing: Drawing, indexes: list[int]) -> None:
    shows = drawing.token_map >= 0
    flat[drawing.canvas.slices][shows] = np.array(indexes, np.int32)[drawing.token_map[shows]]


def chosen_frames(animation: Animation, frame: int | None, onion: Onion | None) -> dict[int, Drawing]:
    """One frame, or with neither `frame` nor `onion`, all, by their places."""
    count = len(animation.frames)
    if frame is not None and frame >= count:
        message = f"there is no frame {frame}: {quoted(animation.name)} has {counted(count, 'frame')}"
        raise PxlError(message, "frames are counted from 0")
    indexes = range(count) if frame is None and not onion else [frame or 0][:count]
    return {index: onion.around(animation, index) if onion else animation.frames[index].drawing for index in indexes}
