"""What pxl reads from: the disk, a git revision, git's index, or unsaved content over any of them."""

import errno
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING
from unicodedata import normalize

from pxl import limits
from pxl.formats.files import decode, errors_located_in, read_bytes, too_large, unreadable
from pxl.formats.images import decode_image
from pxl.formats.picture import Picture
from pxl.semantics.metadata import AS_SAVED, LayerChoice

if TYPE_CHECKING:
    from pxl.formats.git import Repository

Entries = tuple[list[str], list[str]]  # The names of a folder's folders, and of its files.

# How `git ls-files --stage -v` describes an entry of the index.
_SUBMODULE_MODE = "160000"
_FILE_MODES = ("100644", "100755", "100664")
_NO_CONFLICT_STAGE = "0"
_ON_DISK_TAG = "H"  # With any other tag git ignores the file on the disk, as in a sparse checkout.


class Files(ABC):
    @abstractmethod
    def read(self, path: Path, most: int = limits.SOURCE_BYTES) -> bytes:
        """Raises PxlError if the file cannot be read, or has more than `most` bytes."""

    @abstractmethod
    def entries(self, folder: Path) -> Entries:
        """Return the sorted names of a folder's folders, and of its files. Raises OSError."""

    @abstractmethod
    def is_file(self, path: str | Path) -> bool: ...

    @abstractmethod
    def is_folder(self, path: str | Path) -> bool: ...

    def text(self, path: Path) -> str:
        return decode(self.read(path), path)

    def picture(self, path: Path, layers: LayerChoice = AS_SAVED) -> Picture:
        return decode_image(self.read(path, limits.IMAGE_BYTES), path, layers)

    def admits(self, path: str | Path) -> bool:
        """Whether pxl is allowed to read at this path."""
        return True

    def as_stored(self, path: str | Path) -> str:
        """Return a path with its accents encoded as on the disk. macOS stores "é" as two characters."""
        text = str(path)
        if text.isascii() or self.is_file(text) or self.is_folder(text):
            return text
        parent, name = os.path.split(text)
        if not name:  # The path is a root, or ends in a separator.
            return text
        parent = self.as_stored(parent)
        try:
            folders, files = self.entries(Path(parent))
        except (OSError, ValueError):
            return text
        matching = (entry for entry in folders + files if normalize("NFC", entry) == normalize("NFC", name))
        return os.path.join(parent, next(matching, name))

    def file_names(self, folder: Path) -> list[str]:
        """Return the names of a folder's files that are not hidden. An unreadable folder has none."""
        try:
            _, names = self.entries(folder)
        except (OSError, ValueError):
            return []
        return [name for name in names if not name.startswith(".")]


class Disk(Files):
    def read(self, path: Path, most: int = limits.SOURCE_BYTES) -> bytes:
        return read_bytes(path, most)

    def entries(self, folder: Path) -> Entries:
        folders, files = [], []
        with os.scandir(folder) as found:
            for entry in found:
                # A link is followed by `is_folder`, which a subclass may restrict.
                is_folder = self.is_folder(entry.path) if entry.is_symlink() else entry.is_dir()
                if is_folder:
                    folders.append(entry.name)
                else:
                    files.append(entry.name)
        return sorted(folders), sorted(files)

    def is_file(self, path: str | Path) -> bool:
        return os.path.isfile(path)

    def is_folder(self, path: str | Path) -> bool:
        return os.path.isdir(path)


DISK = Disk()


class Within(Disk):
    """The part of the disk that is in one folder. What lies outside, or is linked from there, does not exist."""

    REFUSAL = "lies outside the folder that pxl was given"

    def __init__(self, folder: Path) -> None:
        self.folder = Path(_real(folder))

    def admits(self, path: str | Path) -> bool:
        return Path(_real(path)).is_relative_to(self.folder)

    def read(self, path: Path, most: int = limits.SOURCE_BYTES) -> bytes:
        if not self.admits(path):
            raise unreadable(path, f"this {self.REFUSAL}")
        return super().read(path, most)

    def entries(self, folder: Path) -> Entries:
        if not self.admits(folder):
            raise PermissionError(errno.EACCES, f"it {self.REFUSAL}", str(folder))
        folders, files = super().entries(folder)
        links_out = {name for name in files if (folder / name).is_symlink() and not self.admits(folder / name)}
        return folders, [name for name in files if name not in links_out]

    def is_file(self, path: str | Path) -> bool:
        return self.admits(path) and super().is_file(path)

    def is_folder(self, path: str | Path) -> bool:
        return self.admits(path) and super().is_folder(path)


class _Listed(Files):
    """Files that are known from a list of real paths. Any other path is looked up in the fallback `below`."""

    def __init__(self, paths: Iterable[str], below: Files | None) -> None:
        self._paths = set(paths)
        self._below = below
        # These give the names in each folder, by its real path.
        self._file_names: dict[str, set[str]] = {}
        self._folder_names: dict[str, set[str]] = {}
        for path in map(Path, self._paths):
            self._file_names.setdefault(str(path.parent), set()).add(path.name)
            for folder in path.parents[:-1]:  # The last parent is the root, which is in no folder.
                self._folder_names.setdefault(str(folder.parent), set()).add(folder.name)

    @abstractmethod
    def _size(self, real: str) -> int: ...

    @abstractmethod
    def _content(self, real: str) -> bytes: ...

    def read(self, path: Path, most: int = limits.SOURCE_BYTES) -> bytes:
        real = _real(path)
        if real in self._paths:
            if self._size(real) > most:
                raise too_large(path, most)
            with errors_located_in(path):
                return self._content(real)
        if self._below:
            return self._below.read(path, most)
        raise unreadable(path, "there is no such file")

    def entries(self, folder: Path) -> Entries:
        if not self.is_folder(folder):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(folder))
        real = _real(folder)
        folders = set(self._folder_names.get(real, ()))
        files = set(self._file_names.get(real, ()))
        if self._below and self._below.is_folder(folder):
            folders_below, files_below = self._below.entries(folder)
            folders.update(folders_below)
            files.update(files_below)
        return sorted(folders), sorted(files)

    def admits(self, path: str | Path) -> bool:
        return not self._below or self._below.admits(path)

    def is_file(self, path: str | Path) -> bool:
        return _real(path) in self._paths or bool(self._below and self._below.is_file(path))

    def is_folder(self, path: str | Path) -> bool:
        real = _real(path)
        is_listed = real in self._file_names or real in self._folder_names
        return is_listed or bool(self._below and self._below.is_folder(path))


class Unsaved(_Listed):
    """Content that is not saved, such as an editor's. If `below` is None, no other file exists."""

    def __init__(self, contents: Mapping[Path, str | bytes], below: Files | None = DISK) -> None:
        self._contents = {
            _real(path): content.encode(errors="surrogateescape") if isinstance(content, str) else content
            for path, content in contents.items()
        }
        super().__init__(self._contents, below)

    def _size(self, real: str) -> int:
        return len(self._contents[real])

    def _content(self, real: str) -> bytes:
        return self._contents[real]


class GitRevision(_Listed):
    """The files of one commit, at the paths where a checkout would put them."""

    def __init__(self, repository: "Repository", commit: str) -> None:
        self._repository = repository
        self._blobs = {str(repository.top / path): blob for path, blob in repository.blobs(commit).items()}
        super().__init__(self._blobs, below=None)

    def _size(self, real: str) -> int:
        return self._blobs[real].size

    def _content(self, real: str) -> bytes:
        return self._repository.content(self._blobs[real].name)  # The name of a blob is its hash.


class Staged(Disk):
    """The files as the next commit will record them.

    A file that is unchanged on the disk is read from there, which is quicker and gives Git LFS files their content.
    So is any file outside the repository, or in a submodule.
    """

    def __init__(self, repository: "Repository") -> None:
        self._repository = repository
        self._top = os.path.join(repository.top, "")  # The path ends in a separator.
        self._blobs: dict[str, str] = {}  # The staged blob of each file that differs on the disk, by real path.
        self._folders: dict[str, set[str]] = {str(repository.top): set()}  # The names in each tracked folder.
        self._submodules: tuple[str, ...] = ()  # Their paths, each ending in a separator.
        self._plain_files: set[str] = set()  # The real paths of the entries that are neither links nor submodules.
        self._real_paths: dict[str, str] = {}
        differences = repository.differences(commit=None, staged=False)  # This compares the disk with the index.
        unstaged = {change.old_path for change in differences}
        # A file that was added with `git add -N` is in the index, but will not be committed.
        # Git reports such a file as added ("A") or renamed ("R") on the disk.
        intended_to_add = {change.path for change in differences if change.status in ("A", "R")}
        for line in repository.ls_files("--stage", "-v"):
            entry, _, name = line.partition("\t")
            tag, mode, blob, stage = entry.split()
            if name in intended_to_add:
                continue
            path = self._top + name.replace("/", os.sep)
            self._add(path)
            may_differ_on_disk = tag != _ON_DISK_TAG or name in unstaged
            if mode == _SUBMODULE_MODE:
                self._submodules += (path + os.sep,)
            elif mode in _FILE_MODES and stage == _NO_CONFLICT_STAGE:
                self._plain_files.add(path)
                if may_differ_on_disk:
                    self._blobs[path] = blob

    def _add(self, path: str) -> None:
        """List a path in its folder, and each new folder in the folder above."""
        folder, _, name = path.rpartition(os.sep)
        if folder not in self._folders and folder.startswith(self._top):
            self._add(folder)
        self._folders.setdefault(folder, set()).add(name)

    def _real(self, path: str | Path) -> str:
        """Return the path with its links followed. The disk is not asked about a file that git knows is no link."""
        folder, name = os.path.split(path)
        in_real_folder = os.path.join(self._follow_links(folder), name)
        return in_real_folder if in_real_folder in self._plain_files else self._follow_links(os.fspath(path))

    def _follow_links(self, path: str) -> str:
        if path not in self._real_paths:
            self._real_paths[path] = _real(path)
        return self._real_paths[path]

    def _is_outside_repository(self, real: str) -> bool:
        with_separator = os.path.join(real, "")
        return not with_separator.startswith(self._top) or with_separator.startswith(self._submodules)

    def _is_visible(self, real: str) -> bool:
        """Whether a file will be in the commit, or lies outside the repository or in a submodule."""
        folder, name = os.path.split(real)
        return self._is_outside_repository(real) or name in self._folders.get(folder, ())

    def differs_on_disk(self, path: Path) -> bool:
        real = self._real(path)
        is_untracked = os.path.lexists(real) and not self._is_visible(real)
        return real in self._blobs or is_untracked

    def read(self, path: Path, most: int = limits.SOURCE_BYTES) -> bytes:
        real = self._real(path)
        if not self._is_visible(real):
            raise unreadable(path, "there is no such file in this commit")
        with errors_located_in(path):
            if real in self._blobs:
                data = self._repository.content(self._blobs[real])
            else:
                data = self._repository.resolve_lfs_pointer(super().read(path, most))
        if len(data) > most:
            raise too_large(path, most)
        return data

    def entries(self, folder: Path) -> Entries:
        real = self._real(folder)
        if self._is_outside_repository(real):
            return super().entries(folder)
        if real not in self._folders:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(folder))
        folders, files = [], []
        for name in sorted(self._folders[real]):
            path = f"{real}{os.sep}{name}"
            # A submodule, or a link to a folder, is one entry in the index and a folder on the disk.
            if path in self._folders or (path not in self._plain_files and os.path.isdir(path)):
                folders.append(name)
            else:
                files.append(name)
        return folders, files

    def is_file(self, path: str | Path) -> bool:
        # If no staged file differs on the disk, a file that the disk lacks cannot exist. This saves following links.
        if not self._blobs and not super().is_file(path):
            return False
        real = self._real(path)
        return real in self._blobs or (self._is_visible(real) and super().is_file(path))

    def is_folder(self, path: str | Path) -> bool:
        real = self._real(path)
        return real in self._folders or (self._is_outside_repository(real) and super().is_folder(path))


def _real(path: str | Path) -> str:
    """Return the path with its links followed. A path with a NUL character, which `realpath` refuses, gives ""."""
    return "" if "\0" in str(path) else os.path.realpath(path)
