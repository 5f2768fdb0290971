"""What a build remembers, in a hidden folder among its outputs. Losing any of it costs only time."""

import hashlib
import json
import os
import zlib
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from pxl.diagnostics import PxlError
from pxl.formats.atlas.model import Clip, Sprite
from pxl.formats.atomic import make_folders, remove_if_empty
from pxl.formats.files import open_input, write_bytes
from pxl.semantics.animation import Tag
from pxl.semantics.drawing import Borders
from pxl.services.atlas_parts import Part
from pxl.workspace.settings import FILE_NAME, Config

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

    out: Path
    project: str  # Its folder, from the output folder. Each project that builds into this one has its own state.
    # For each source: its "key", the digests of the other files that it "needs", and what variants found in it.
    sources: dict[str, Any] = field(default_factory=dict)
    # For each target: its "key", and the digests of its "files".
    targets: dict[str, Any] = field(default_factory=dict)
    # Stands for all the source text, as it was when each source's needs were last found.
    survey: str = ""
    # The "groups" of images that show one character, and the "key" of the images that were compared.
    characters: dict[str, Any] = field(default_factory=lambda: {"key": "", "groups": []})

    @classmethod
    def read(cls, config: Config, atlases: Collection[str]) -> "State":
        root, out = os.path.realpath(config.root or "."), os.path.realpath(config.out)
        try:
            project = Path(os.path.relpath(root, out)).as_posix()
        except ValueError:  # On another drive.
            project = root
        empty = cls(config.out, project)
        if (state := cls._at(config.out, empty.folder)).project == project:
            return state
        # A record that names no project is taken over by the one that builds the same atlas.
        unnamed = cls._at(config.out, config.out / STATE_FOLDER)
        is_own = not unnamed.project and not unnamed.targets.keys().isdisjoint(atlases)
        return replace(empty, targets=unnamed.targets) if is_own else empty

    @classmethod
    def _at(cls, out: Path, folder: Path) -> "State":
        with suppress(PxlError, OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            with open_input(folder / _RECORD) as file:
                record = json.load(file)
            if _is_sound(record["sources"], "needs") and _is_sound(record["targets"], "files"):
                return cls(out, **{"project": "", **record})
        return cls(out, "")

    def neighbours(self) -> list["State"]:
        """The states of the other projects that have built into this folder."""
        top = self.out / STATE_FOLDER
        folders = [top, *(record.parent for record in top.glob(f"*/{_RECORD}"))]
        states = (self._at(self.out, folder) for folder in folders if folder != self.folder or not self.targets)
        return [state for state in states if state.project != self.project]

    @property
    def is_alive(self) -> bool:
        return bool(self.project) and os.path.isfile(os.path.join(os.path.realpath(self.out), self.project, FILE_NAME))

    @cached_property
    def folder(self) -> Path:
        top = self.out / STATE_FOLDER
        return top if self.project == ".." else top / key_of(self.project)[:8]

    @property
    def lock_path(self) -> Path:
        return self.out / STATE_FOLDER / "lock"

    @property
    def outputs(self) -> dict[str, str]:
        return {path: mark for target in self.targets.values() for path, mark in target["files"].items() if mark}

    def prepare(self) -> None:
        # Not atomic: another build would take a temporary file here for litter.
        made: list[Path] = []
        try:
            make_folders(self.folder, made)
            if not (ignore := self.out / STATE_FOLDER / ".gitignore").exists():
                ignore.write_bytes(b"*\n")
        except OSError:  # Writing the outputs tells why.
            remove_if_empty(made)

    def save_record(self) -> None:
        self.prepare()
        record = {key: getattr(self, key) for key in ("project", "sources", "targets", "survey", "characters")}
        write_bytes(self.folder / _RECORD, json.dumps(record).encode())

    def save(self, kept_parts: set[str]) -> None:
        self.save_record()
        for name in os.listdir(self.folder):  # noqa: PTH208
            if name.endswith(".part") and name.removesuffix(".part") not in kept_parts:
                with suppress(OSError):
                    (self.folder / name).unlink()

    def keep_part(self, key: str, part: Part) -> None:
        """Not atomic, for speed: a file that was cut short fails its checksum, and is made again."""
        sprites = [
            (
                one.name,
                one.size,
                one.origin,
                dict(one.boxes),
                one.drawn_from,
                one.borders,
                dict(one.credit),
                one.pixel_ratio,
            )
            for one in part.sprites
        ]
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
