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


def key_of(*values: object) -> str:
    return digest(ascii(values).encode())


def file_digest(path: Path) -> str:
    """Hash a file's content, or return "" if it cannot be read.

    Times are not trusted: a checkout resets them, and a copy keeps them.
    """
    try:
        with open_input(path) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    except (PxlError, OSError):
        return ""


class SourceRecord(msgspec.Struct):
    key: str
    needs: dict[str, str]  # The key of each other file that the source depends on.
    subjects: dict[str, list[str]]  # For each variant, the parts and colours that it found here.
    tokens: dict[str, RGBA]
    draws: dict[str, str] = {}  # The key of each image that this source file was found to match.


class TargetRecord(msgspec.Struct):
    key: str
    files: dict[str, str]  # The digest of each output.


class Characters(msgspec.Struct):
    key: str = ""  # A hash of the images and label files that the groups were found from.
    groups: list[list[str]] = []


class Record(msgspec.Struct):
    """Sources are named from the source folder, and outputs from the output folder."""

    project: str  # The project's path from the output folder. Projects that share that folder each have a record.
    sources: dict[str, SourceRecord] = {}
    targets: dict[str, TargetRecord] = {}
    survey: str = ""  # A hash of all the source text, as it was when each source's needs were last found.
    characters: Characters = msgspec.field(default_factory=Characters)

    @property
    def outputs(self) -> dict[str, str]:
        return {
            name: checksum for target in self.targets.values() for name, checksum in target.files.items() if checksum
        }


def _read_record(path: Path) -> Record | None:
    # Python's json reads and writes the lone surrogates of a name that is not UTF-8, which msgspec's refuses.
    try:
        return msgspec.convert(json.loads(read_bytes(path, limits.IMAGE_BYTES)), Record)
    except (PxlError, ValueError, RecursionError, msgspec.ValidationError):
        return None


class State:
    def __init__(self, config: Config) -> None:
        self.out = config.out
        self._shared_folder = config.out / STATE_FOLDER
        root = os.path.realpath(config.root or ".")
        try:
            project = Path(os.path.relpath(root, os.path.realpath(self.out))).as_posix()
        except ValueError:  # The project is on another drive.
            project = root
        # The project just above the output folder uses the shared folder itself. Any other gets a subfolder.
        self.folder = self._shared_folder if project == ".." else self._shared_folder / key_of(project)[:8]
        self.lock_path = self._shared_folder / "lock"
        record = _read_record(self.folder / _RECORD)
        self.record = record if record and record.project == project else Record(project)

    def outputs_of_other_projects(self) -> dict[str, str]:
        """Map the lower-case name of each such output to its project's folder. Deleted projects are left out."""
        projects: dict[str, str] = {}
        for path in [self._shared_folder / _RECORD, *self._shared_folder.glob(f"*/{_RECORD}")]:
            record = None if path.parent == self.folder else _read_record(path)
            if record and os.path.isfile(os.path.join(os.path.realpath(self.out), record.project, FILE_NAME)):
                projects |= {name.casefold(): os.path.normpath(self.out / record.project) for name in record.outputs}
        return projects

    def prepare(self) -> None:
        """Create the state folder, and make git ignore it."""
        new_folders: list[Path] = []
        try:
            make_folders(self.folder, new_folders)
            if not (self._shared_folder / ".gitignore").exists():
                (self._shared_folder / ".gitignore").write_bytes(b"*\n")
        except OSError:  # The same error is reported later, when the outputs are written.
            remove_if_empty(new_folders)

    def save(self, kept_parts: set[str]) -> None:
        write_bytes(self.folder / _RECORD, json.dumps(msgspec.to_builtins(self.record)).encode())
        for path in self.folder.glob("*.part"):
            if path.stem not in kept_parts:
                with suppress(OSError):
                    path.unlink()

    def keep_part(self, key: str, part: Part) -> None:
        """Cache these sprites. The write is not atomic, for speed: a truncated file fails its checksum when read."""
        with suppress(OSError, UnicodeError):
            data = msgspec.msgpack.encode(part, enc_hook=_encode_value)
            (self.folder / f"{key}.part").write_bytes(zlib.compress(data, 1))

    def part(self, key: str) -> Part | None:
        try:
            return _PART_DECODER.decode(zlib.decompress((self.folder / f"{key}.part").read_bytes()))
        except (OSError, zlib.error, msgspec.DecodeError):
            return None


def _encode_value(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.shape, value.tobytes()
    return value.item() if isinstance(value, np.generic) else dict(value)


def _decode_pixels(_: type, value: Any) -> Pixels:
    shape, data = value
    return np.frombuffer(data, np.uint8).reshape(shape)


_PART_DECODER = msgspec.msgpack.Decoder(Part, dec_hook=_decode_pixels)
