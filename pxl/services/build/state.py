"""What a build remembers, in a hidden folder among its outputs. Losing any of it costs only time."""

import hashlib
import json
import os
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from pxl import limits
from pxl.color.pixels import Pixels
from pxl.color.rgba import RGBA
from pxl.diagnostics import PxlError
from pxl.formats.atomic import make_folders, remove_if_empty
from pxl.formats.files import open_input, read_bytes, write_bytes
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
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    except (PxlError, OSError):
        return ""


class SourceRecord(msgspec.Struct):
    key: str
    needs: dict[str, str]  # The digests of the other files that it draws on.
    subjects: dict[str, list[str]]  # For each variant, the parts and colours that it found here.
    tokens: dict[str, RGBA]
    draws: dict[str, str] = {}  # The keys of the images beside it that it was found to draw.


class TargetRecord(msgspec.Struct):
    key: str
    files: dict[str, str]  # Their digests.


class Characters(msgspec.Struct):
    key: str = ""  # Stands for the images that were compared.
    groups: list[list[str]] = []


class Record(msgspec.Struct):
    """Sources are named from the source folder, and outputs from the output folder."""

    project: str  # Its folder, from the output folder. Each project that builds into this one has its own record.
    sources: dict[str, SourceRecord] = {}
    targets: dict[str, TargetRecord] = {}
    survey: str = ""  # Stands for all the source text, as it was when each source's needs were last found.
    characters: Characters = msgspec.field(default_factory=Characters)

    @property
    def outputs(self) -> dict[str, str]:
        return {name: mark for target in self.targets.values() for name, mark in target.files.items() if mark}


def _read_record(path: Path) -> Record | None:
    # Python's json reads and writes the lone surrogates of a name that is not UTF-8, which msgspec's refuses.
    try:
        return msgspec.convert(json.loads(read_bytes(path, limits.IMAGE_BYTES)), Record)
    except (PxlError, ValueError, RecursionError, msgspec.ValidationError):
        return None


class State:
    def __init__(self, config: Config) -> None:
        self.out, self._top = config.out, config.out / STATE_FOLDER
        root = os.path.realpath(config.root or ".")
        try:
            project = Path(os.path.relpath(root, os.path.realpath(self.out))).as_posix()
        except ValueError:  # On another drive.
            project = root
        self.folder = self._top if project == ".." else self._top / key_of(project)[:8]
        self.lock_path = self._top / "lock"
        record = _read_record(self.folder / _RECORD)
        self.record = record if record and record.project == project else Record(project)

    def outputs_of_other_projects(self) -> dict[str, str]:
        """Their names in lower case, each with the project's folder. A project that is gone has none."""
        taken: dict[str, str] = {}
        for path in [self._top / _RECORD, *self._top.glob(f"*/{_RECORD}")]:
            other = None if path.parent == self.folder else _read_record(path)
            if other and os.path.isfile(os.path.join(os.path.realpath(self.out), other.project, FILE_NAME)):
                taken |= {name.casefold(): os.path.normpath(self.out / other.project) for name in other.outputs}
        return taken

    def prepare(self) -> None:
        made: list[Path] = []
        try:
            make_folders(self.folder, made)
            if not (self._top / ".gitignore").exists():
                (self._top / ".gitignore").write_bytes(b"*\n")
        except OSError:  # Writing the outputs tells why.
            remove_if_empty(made)

    def save(self, kept_parts: set[str]) -> None:
        write_bytes(self.folder / _RECORD, json.dumps(msgspec.to_builtins(self.record)).encode())
        for path in self.folder.glob("*.part"):
            if path.stem not in kept_parts:
                with suppress(OSError):
                    path.unlink()

    def keep_part(self, key: str, part: Part) -> None:
        """Not atomic, for speed: a file that was cut short fails its checksum, and is made again."""
        with suppress(OSError, UnicodeError):
            data = msgspec.msgpack.encode(part, enc_hook=_as_plain)
            (self.folder / f"{key}.part").write_bytes(zlib.compress(data, 1))

    def part(self, key: str) -> Part | None:
        try:
            return _PART_DECODER.decode(zlib.decompress((self.folder / f"{key}.part").read_bytes()))
        except (OSError, zlib.error, msgspec.DecodeError):
            return None


def _as_plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.shape, value.tobytes()
    return value.item() if isinstance(value, np.generic) else dict(value)


def _as_pixels(_: type, value: Any) -> Pixels:
    shape, data = value
    return np.frombuffer(data, np.uint8).reshape(shape)


_PART_DECODER = msgspec.msgpack.Decoder(Part, dec_hook=_as_pixels)
