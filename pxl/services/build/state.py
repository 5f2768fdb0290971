"""What a build remembers, in a hidden folder among its outputs. Losing any of it costs only time.

A fingerprint is a hash of all that a result depends on, so the result is current while its fingerprint is the same.
"""

import hashlib
import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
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
from pxl.services.sprite_sets import SpriteSet
from pxl.workspace.settings import FILE_NAME, Config

STATE_FOLDER = ".pxl-build"
_RECORD = "record.json"
_CACHE_SUFFIX = ".part"
_DIGEST_LENGTH = 32


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:_DIGEST_LENGTH]


def fingerprint(*values: object) -> str:
    return digest(ascii(values).encode())


def file_digest(path: Path) -> str:
    """Hash a file's content, or return "" if it cannot be read.

    Modification times cannot tell what has changed, because a git checkout resets them, and a copy may keep them.
    """
    try:
        with open_input(path) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:_DIGEST_LENGTH]
    except (PxlError, OSError):
        return ""


class AssetRecord(msgspec.Struct):
    fingerprint: str
    needs: dict[str, str]  # The fingerprint of each other file that the asset depends on.
    found: dict[str, list[str]]  # By variant: which of the parts and colours to be changed occur in the asset.
    tokens: dict[str, RGBA]
    matched_images: dict[str, str] = {}  # For a source: the fingerprint of each image with the same pixels.


class TargetRecord(msgspec.Struct):
    files: dict[str, str]  # The digest of each output.
    fingerprint: str = ""


class Record(msgspec.Struct):
    """An asset's name is its path from the source folder. An output's name is its path from the output folder."""

    project: str  # The project's path from the output folder. Projects that share that folder each have a record.
    assets: dict[str, AssetRecord] = {}
    targets: dict[str, TargetRecord] = {}
    text_fingerprint: str = ""  # This covers all the source files, as they were when their needs were last found.
    character_files: list[list[str]] = []
    characters_fingerprint: str = ""  # This covers the images and label files that decided `character_files`.

    @property
    def outputs(self) -> dict[str, str]:
        """The digest of each output file that has one, by the file's name."""
        digests: dict[str, str] = {}
        for target in self.targets.values():
            digests |= {name: digest for name, digest in target.files.items() if digest}
        return digests


def _read_record(path: Path) -> Record | None:
    try:
        data = read_bytes(path, limits.IMAGE_BYTES)  # A record has the same size limit as an image.
        # Python's json is used because msgspec's parser refuses file names that are not valid UTF-8.
        return msgspec.convert(json.loads(data), Record)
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
        # The project just above the output folder uses the shared folder itself. Others get a hash-named subfolder.
        self.folder = self._shared_folder if project == ".." else self._shared_folder / fingerprint(project)[:8]
        record = _read_record(self.folder / _RECORD)
        self.record = record if record and record.project == project else Record(project)
        self._plain_record_at_start = msgspec.to_builtins(self.record)

    def outputs_of_other_projects(self) -> dict[str, str]:
        """Map each output of another project, in lower case, to that project's folder. Deleted projects are skipped."""
        projects: dict[str, str] = {}
        real_out = Path(os.path.realpath(self.out))
        for path in [self._shared_folder / _RECORD, *self._shared_folder.glob(f"*/{_RECORD}")]:
            record = None if path.parent == self.folder else _read_record(path)
            if record and os.path.isfile(real_out / record.project / FILE_NAME):  # Its pxl.toml still exists.
                projects |= {name.casefold(): os.path.normpath(self.out / record.project) for name in record.outputs}
        return projects

    def create_folder(self) -> None:
        """Create the state folder, and make git ignore it."""
        new_folders: list[Path] = []
        try:
            make_folders(self.folder, new_folders)  # This adds each folder that it creates to the list.
            if not (self._shared_folder / ".gitignore").exists():
                (self._shared_folder / ".gitignore").write_bytes(b"*\n")
        except OSError:  # The same error is reported later, when the outputs are written.
            remove_if_empty(new_folders)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Lock the output folder. If locking is not possible, as on some shared drives, go on without the lock."""
        from filelock import FileLock

        lock = FileLock(self._shared_folder / "lock")
        self.create_folder()
        with suppress(OSError, NotImplementedError):
            if os.path.isdir(self.folder):
                lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def save(self, used_cache_names: set[str]) -> None:
        """If the record has changed, save it, and delete the cached sprites that are no longer used."""
        plain_record = msgspec.to_builtins(self.record)
        if plain_record == self._plain_record_at_start:
            return
        with self.locked():
            write_bytes(self.folder / _RECORD, json.dumps(plain_record).encode())
            for path in self.folder.glob(f"*{_CACHE_SUFFIX}"):
                if path.stem not in used_cache_names:
                    with suppress(OSError):
                        path.unlink()

    def cache_sprites(self, cache_name: str, sprites: SpriteSet) -> None:
        # The write is not atomic, for speed. A truncated file fails its checksum when it is read.
        with suppress(OSError, UnicodeError):
            data = msgspec.msgpack.encode(sprites, enc_hook=_encode_value)
            (self.folder / f"{cache_name}{_CACHE_SUFFIX}").write_bytes(zlib.compress(data, zlib.Z_BEST_SPEED))

    def cached_sprites(self, cache_name: str) -> SpriteSet | None:
        try:
            compressed = (self.folder / f"{cache_name}{_CACHE_SUFFIX}").read_bytes()
            return _SPRITES_DECODER.decode(zlib.decompress(compressed))
        except (OSError, zlib.error, msgspec.DecodeError):
            return None


def _encode_value(value: Any) -> Any:
    """Convert what msgspec cannot encode: an array, a NumPy number, or a mapping that is not a dict."""
    if isinstance(value, np.ndarray):
        return value.shape, value.tobytes()
    return value.item() if isinstance(value, np.generic) else dict(value)


def _decode_pixels(_: type, value: Any) -> Pixels:
    shape, data = value
    return np.frombuffer(data, np.uint8).reshape(shape)


_SPRITES_DECODER = msgspec.msgpack.Decoder(SpriteSet, dec_hook=_decode_pixels)
