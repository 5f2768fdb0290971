"""What a build remembers, in a hidden folder among its outputs. Losing any of it costs only time."""

import hashlib
import json
import os
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from pxl.diagnostics import PxlError
from pxl.formats.atlas.model import Clip, Sprite
from pxl.formats.files import open_input, write_bytes
from pxl.services.atlas_parts import Part
from pxl.semantics.drawing import Borders
from pxl.semantics.animation import Tag

STATE_FOLDER = ".pxl-build"
_RECORD = "record.json"


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def key_of(*things: object) -> str:
    return digest(ascii(things).encode())


def file_digest(path: Path) -> str:
    """Empty for a file that cannot be read. Times are not trusted: a checkout resets them, and a copy keeps them."""
    try:
        with open_input(path) as file:
            hashed = hashlib.sha256()
            while block := file.read(1 << 16):
                hashed.update(block)
            return hashed.hexdigest()[:32]
    except (PxlError, OSError):
        return ""


@dataclass
class State:
    """Sources are named from the source folder, and outputs from the output folder."""

    folder: Path
    # For each source: its "key", and the digests of the other files that it "needs".
    sources: dict[str, Any] = field(default_factory=dict)
    # For each target: its "key", and the digests of its "files".
    targets: dict[str, Any] = field(default_factory=dict)
    # Stands for all the source text, as it was when each source's needs were last found.
    survey: str = ""

    @classmethod
    def read(cls, out: Path) -> "State":
        state = cls(out / STATE_FOLDER)
        with suppress(PxlError, OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            with open_input(state.folder / _RECORD) as file:
                record = json.load(file)
            if _is_sound(record["sources"], "needs") and _is_sound(record["targets"], "files"):
                state.sources, state.targets = record["sources"], record["targets"]
                state.survey = record["survey"]
        return state

    @property
    def outputs(self) -> dict[str, str]:
        return {path: mark for target in self.targets.values() for path, mark in target["files"].items()}

    def prepare(self) -> None:
        if not (self.folder / ".gitignore").exists():
            write_bytes(self.folder / ".gitignore", b"*\n")

    def save(self, kept_parts: set[str]) -> None:
        self.prepare()
        record = {"sources": self.sources, "targets": self.targets, "survey": self.survey}
        write_bytes(self.folder / _RECORD, json.dumps(record).encode())
        for name in os.listdir(self.folder):  # noqa: PTH208
            if name.endswith(".part") and name.removesuffix(".part") not in kept_parts:
                with suppress(OSError):
                    (self.folder / name).unlink()

    def keep_part(self, key: str, part: Part) -> None:
        """Not atomic, for speed: a file that was cut short fails its checksum, and is made again."""
        sprites = [(one.name, one.size, one.origin, dict(one.boxes), one.drawn_from, one.borders, dict(one.credit), one.pixel_ratio) for one in part.sprites]
        head = json.dumps([sprites, part.clips]).encode()
        data = zlib.compress(b"".join([head, b"\n", *(one.pixels.tobytes() for one in part.sprites)]), 1)
        path = self.folder / f"{key}.part"
        try:
            path.write_bytes(data)
        except OSError:
            with suppress(OSError):
                path.unlink()

    def part(self, key: str) -> Part | None:
        try:
            head, _, data = zlib.decompress((self.folder / f"{key}.part").read_bytes()).partition(b"\n")
            (sprites, clips), part, at = json.loads(head), Part([], []), 0
            for name, (width, height), origin, boxes, drawn_from, borders, credit, ratio in sprites:
                pixels = np.frombuffer(data, np.uint8, 4 * width * height, at).reshape(height, width, 4)
                origin, borders = origin and tuple(origin), borders and Borders(*borders)
                part.sprites.append(Sprite(name, pixels, origin, boxes, drawn_from, borders, credit, tuple(ratio)))
                at += pixels.size
            for name, frames, durations, loop, tags, repeat in clips:
                part.clips.append(Clip(name, frames, durations, loop, {tag: Tag(*tags[tag]) for tag in tags}, repeat))
        except (OSError, zlib.error, ValueError, TypeError):
            return None
        return part


def _is_sound(entries: Any, digests: str) -> bool:
    return all(
        isinstance(entry["key"], str) and all(isinstance(mark, str) for mark in entry[digests].values())
        for entry in entries.values()
    )
