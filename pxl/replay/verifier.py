"""Playing a replay from its edits alone, and comparing what results with its claims, a picture or a sidecar.

A sidecar holds periodic canvas hashes. Kept apart from a replay, it shows where another copy goes its own way.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec
import numpy as np

from pxl import limits
from pxl.color.pixels import packed, picture_hash, size_of, unpacked
from pxl.color.rgba import to_hex
from pxl.diagnostics import Finding, counted
from pxl.formats.files import decode, read_bytes, unreadable
from pxl.geometry.mask import Mask
from pxl.replay.canvas import canvases, figures_of
from pxl.replay.findings import Kind, not_closed
from pxl.replay.model import Figures, Replay
from pxl.semantics.drawing import Pixels

_ROUNDING = 2
VERSION = 1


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
        if number in replay.keyframes and not np.array_equal(replay.keyframes[number](), pixels):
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


class Checkpoint(msgspec.Struct):
    op: Annotated[int, msgspec.Meta(ge=0, le=limits.REPLAY_OPS)]
    picture_sha256: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{64}\Z")]


class _Label(msgspec.Struct):
    format: Literal["pxl-checkpoints"]
    version: Annotated[int, msgspec.Meta(ge=1)]


class _Sidecar(_Label):
    checkpoints: Annotated[list[Checkpoint], msgspec.Meta(min_length=1)]


class Parting(NamedTuple):
    last_match: int | None
    first_mismatch: int
    text: str


def sidecar_of(replay: Path) -> Path:
    return replay.with_name(f"{replay.name}.chk")


def sidecar_bytes(replay: Replay, every: int) -> bytes:
    """The start, the canvas after every so many ops, and the end."""
    end = len(replay)
    marks = [Checkpoint(op, picture_hash(pixels)) for op, pixels in canvases(replay) if op % every == 0 or op == end]
    return msgspec.json.format(msgspec.json.encode(_Sidecar("pxl-checkpoints", VERSION, marks)), indent=1) + b"\n"


def read_checkpoints(path: Path) -> list[Checkpoint]:
    text = decode(read_bytes(path, limits.REPLAY_BYTES), path)
    remedy = "pxl replay convert --checkpoints N writes one"
    try:
        if (version := msgspec.json.decode(text, type=_Label).version) > VERSION:
            message = f"this is a version {version} sidecar, and this pxl reads up to version {VERSION}"
            raise unreadable(path, message, "upgrade pxl")
        marks = msgspec.json.decode(text, type=_Sidecar).checkpoints
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise unreadable(path, f"this is not a sidecar of checkpoints, or is damaged ({error})", remedy) from None
    if any(earlier.op >= later.op for earlier, later in pairwise(marks)):
        raise unreadable(path, "this sidecar is damaged: its checkpoints are not in order", remedy)
    return marks


def first_parting(replay: Replay, marks: list[Checkpoint]) -> Parting | None:
    """The last checkpoint is where the replay should end."""
    hashes, last_match, end = {mark.op: mark.picture_sha256 for mark in marks}, None, marks[-1].op
    for op, pixels in canvases(replay, min(end, len(replay))):
        if op not in hashes:
            continue
        if picture_hash(pixels) == hashes[op]:
            last_match = op
        elif not op:
            return Parting(None, 0, "the starting canvas differs")
        else:
            earliest = 0 if last_match is None else last_match + 1
            return Parting(
                last_match,
                op,
                f"they part at op {op:,}" if earliest == op else f"they part between ops {earliest:,} and {op:,}",
            )
    if end == len(replay):
        return None
    beyond = next((mark.op for mark in marks if mark.op > len(replay)), end + 1)
    return Parting(last_match, beyond, f"it has {counted(len(replay), 'op')}, and the checkpoints end at op {end:,}")
