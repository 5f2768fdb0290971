"""Playing a replay from its edits alone, and comparing what results with its claims, a picture or a sidecar.

A sidecar holds periodic canvas hashes. It shows at which op another copy of the replay begins to differ.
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

_ROUNDING = 2  # Browsers' rounding of a translucent pixel can change a channel by this much.
VERSION = 1


class Verdict(NamedTuple):
    summary: Figures  # The op count, size, colour count and hash of the canvas at which playing stopped.
    errors: list[Finding]


def verify(
    replay: Replay, image: Pixels | None, max_ops: int | None, trace: Callable[[int, str], object] | None
) -> Verdict:
    """Play the replay, and check its keyframes, its claims and that it ends in `image`. `trace` gets each hash."""
    end = len(replay) if max_ops is None else min(max_ops, len(replay))
    false_keyframes = []
    for number, pixels in canvases(replay, end):
        if trace:
            trace(number, picture_hash(pixels))
        load_keyframe = replay.keyframes.get(number)
        if load_keyframe and not np.array_equal(load_keyframe(), pixels):
            false_keyframes.append(number)
    false_claims = []
    if false_keyframes:
        false_claims.append(f"its keyframe at op {false_keyframes[0]:,} is not what its edits draw")
    summary = figures_of(ops=end, pixels=pixels)  # The loop has left the last canvas in `pixels`.
    if replay.claims and end == len(replay):
        false_claims += _false_claims(replay.claims, actual=summary)
    errors = [] if replay.is_closed else [replace(not_closed(replay.name), promoted=True)]  # Elsewhere it only warns.
    errors += [Kind.FALSE_CLAIM.error(replay.name, text) for text in false_claims]
    difference = None if image is None else _difference(pixels, image)
    if difference:
        errors.append(Kind.PICTURE_MISMATCH.error(replay.name, difference))
    return Verdict(summary, errors)


def _false_claims(claimed: Figures, actual: Figures) -> list[str]:
    pairs = zip(_in_words(claimed), _in_words(actual))
    return [f"it claims {claim}, and has {truth}" for claim, truth in pairs if claim != truth]


def _in_words(summary: Figures) -> list[str]:
    size = "a size of {}x{}".format(*summary.size)
    picture = f"the picture {summary.picture_sha256}"
    return [counted(summary.ops, "op"), size, counted(summary.colors, "colour"), picture]


def _difference(canvas: Pixels, image: Pixels) -> str | None:
    """Describe how the canvas and the image differ, or return None if they are the same."""
    if canvas.shape != image.shape:
        return "the canvas is {}x{}, and the image {}x{}".format(*size_of(canvas), *size_of(image))
    canvas_colors, image_colors = packed(canvas), packed(image)
    differs = canvas_colors != image_colors
    count = int(np.count_nonzero(differs))
    if not count:
        return None
    y, x = np.unravel_index(differs.argmax(), differs.shape)  # This is the first pixel that differs.
    drawn = to_hex(unpacked(int(canvas_colors[y, x])))
    given = to_hex(unpacked(int(image_colors[y, x])))
    box = Mask.of(differs).box
    text = f"the image differs in {counted(count, 'pixel')}"
    if count > 1:
        text += f", from ({box.left}, {box.top}) to ({box.right - 1}, {box.bottom - 1})"
    text += f": at ({x}, {y}) the canvas has {drawn} and the image {given}"
    are_translucent = canvas[differs][:, 3].max() < 255
    largest_difference = np.abs(canvas[differs].astype(np.int16) - image[differs]).max()
    if are_translucent and largest_difference <= _ROUNDING:
        text += "; all are translucent and nearly equal, as when another browser has rounded them"
    return text


class Checkpoint(msgspec.Struct):
    op: Annotated[int, msgspec.Meta(ge=0, le=limits.REPLAY_OPS)]
    picture_sha256: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{64}\Z")]


class _SidecarHeader(msgspec.Struct):
    format: Literal["pxl-checkpoints"]
    version: Annotated[int, msgspec.Meta(ge=1)]


class _Sidecar(_SidecarHeader):
    checkpoints: Annotated[list[Checkpoint], msgspec.Meta(min_length=1)]


class Divergence(NamedTuple):
    last_match: int | None
    first_mismatch: int
    text: str


def sidecar_of(replay: Path) -> Path:
    return replay.with_name(f"{replay.name}.chk")


def sidecar_bytes(replay: Replay, every: int) -> bytes:
    """Return a sidecar with hashes of the starting canvas, the canvas after every `every` ops, and the last."""
    end = len(replay)
    checkpoints = [
        Checkpoint(op, picture_hash(pixels)) for op, pixels in canvases(replay) if op % every == 0 or op == end
    ]
    compact_json = msgspec.json.encode(_Sidecar("pxl-checkpoints", VERSION, checkpoints))
    return msgspec.json.format(compact_json, indent=1) + b"\n"


def read_checkpoints(path: Path) -> list[Checkpoint]:
    text = decode(read_bytes(path, limits.REPLAY_BYTES), path)
    remedy = "pxl replay convert --checkpoints N writes one"
    try:
        version = msgspec.json.decode(text, type=_SidecarHeader).version
        if version > VERSION:
            message = f"this is a version {version} sidecar, and this pxl reads up to version {VERSION}"
            raise unreadable(path, message, "upgrade pxl")
        checkpoints = msgspec.json.decode(text, type=_Sidecar).checkpoints
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise unreadable(path, f"this is not a sidecar of checkpoints, or is damaged ({error})", remedy) from None
    if any(earlier.op >= later.op for earlier, later in pairwise(checkpoints)):
        raise unreadable(path, "this sidecar is damaged: its checkpoints are not in order", remedy)
    return checkpoints


def first_divergence(replay: Replay, checkpoints: list[Checkpoint]) -> Divergence | None:
    """Return where the replay first differs from the checkpoints. It must end at the last checkpoint."""
    hashes = {checkpoint.op: checkpoint.picture_sha256 for checkpoint in checkpoints}
    end = checkpoints[-1].op
    last_match = None
    for op, pixels in canvases(replay, min(end, len(replay))):
        if op not in hashes:
            continue
        if picture_hash(pixels) == hashes[op]:
            last_match = op
        elif op == 0:
            return Divergence(None, 0, "the starting canvas differs")
        else:
            earliest = 0 if last_match is None else last_match + 1
            where = f"at op {op:,}" if earliest == op else f"between ops {earliest:,} and {op:,}"
            return Divergence(last_match, op, f"they part {where}")
    if end == len(replay):
        return None
    # A shorter replay fails at the first checkpoint that it lacks, and a longer one at its first extra op.
    mismatch = min(op for op in hashes if op > len(replay)) if len(replay) < end else end + 1
    text = f"it has {counted(len(replay), 'op')}, and the checkpoints end at op {end:,}"
    return Divergence(last_match, mismatch, text)
