"""Sidecars of periodic canvas hashes. Kept apart from a replay, they show where another copy of it goes its own way."""

from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec

from pxl import limits
from pxl.color.pixels import picture_hash
from pxl.diagnostics import counted
from pxl.formats.files import decode, read_bytes, unreadable
from pxl.replay.canvas import canvases
from pxl.replay.model import Replay

VERSION = 1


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
