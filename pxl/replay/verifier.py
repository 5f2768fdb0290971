"""Playing a replay from its edits alone, and comparing what results with its claims and with a picture."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pxl.color.pixels import packed, size_of, unpacked
from pxl.color.rgba import to_hex
from pxl.diagnostics import Finding, counted
from pxl.geometry.mask import Mask
from pxl.replay.canvas import canvases, figures_of
from pxl.replay.findings import Kind, not_closed
from pxl.replay.model import Figures, Replay
from pxl.semantics.drawing import Pixels

_ROUNDING = 2


class Verdict(NamedTuple):
    figures: Figures  # Of what was played.
    errors: list[Finding]


def verify(
    replay: Replay, image: Pixels | None, max_ops: int | None, trace: Callable[[int, Pixels], object] | None
) -> Verdict:
    end = len(replay) if max_ops is None else min(max_ops, len(replay))
    false_keyframes = []
    for number, pixels in canvases(replay, end):
        if trace:
            trace(number, pixels)
        if number in replay.keyframes and not np.array_equal(replay.keyframes[number], pixels):
            false_keyframes.append(number)
    false = [f"its keyframe at op {number:,} is not what its edits draw" for number in false_keyframes[:1]]
    figures = figures_of(end, pixels)
    if replay.claims and end == len(replay):
        false += _false_claims(replay.claims, figures)
    errors = [] if replay.is_closed else [replace(not_closed(replay.name), promoted=True)]
    errors += [Kind.FALSE_CLAIM.error(replay.name, text) for text in false]
    if image is not None and (differs := _difference(pixels, image)):
        errors.append(Kind.PICTURE_MISMATCH.error(replay.name, differs))
    return Verdict(figures, errors)


def _false_claims(claimed: Figures, true: Figures) -> list[str]:
    def words(figures: Figures) -> list[str]:
        size, last = "a size of {}x{}".format(*figures.size), f"the picture {figures.picture_sha256}"
        return [counted(figures.ops, "op"), size, counted(figures.colors, "colour"), last]

    return [
        f"it claims {claim}, and has {truth}" for claim, truth in zip(words(claimed), words(true)) if claim != truth
    ]


def _difference(canvas: Pixels, image: Pixels) -> str | None:
    """What differs, in words, or None if nothing does."""
    if canvas.shape != image.shape:
        return "the canvas is {}x{}, and the image {}x{}".format(*size_of(canvas), *size_of(image))
    differs = packed(canvas) != packed(image)
    if not (count := int(np.count_nonzero(differs))):
        return None
    y, x = divmod(int(differs.argmax()), differs.shape[1])
    drawn, given = (to_hex(unpacked(int(packed(pixels)[y, x]))) for pixels in (canvas, image))
    box = Mask.of(differs).box
    text = f"the image differs in {counted(count, 'pixel')}"
    if count > 1:
        text += f", from ({box.left}, {box.top}) to ({box.right - 1}, {box.bottom - 1})"
    text += f": at ({x}, {y}) the canvas has {drawn} and the image {given}"
    ours, theirs = canvas[differs].astype(np.int16), image[differs]
    if ours[:, 3].max() < 255 and np.abs(ours - theirs).max() <= _ROUNDING:
        text += "; all are translucent and nearly equal, as when another browser has rounded them"
    return text
