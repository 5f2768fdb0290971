"""The folder that the studio is opened on, and what one request reads of it."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from pxl import limits
from pxl.diagnostics import PxlError, Span, json_path, quoted
from pxl.services.report import Output
from pxl.workspace.discovery import ART_SUFFIXES, walk
from pxl.workspace.files import DISK, Entries, Unsaved, Within
from pxl.workspace.maps import art_with_map
from pxl.workspace.settings import FILE_NAME, FIRST_SETTINGS, find_config
from pxl.workspace.workspace import Workspace


class NotOfProject(PxlError):
    """A request names a file that is not among the project's art."""


class FilesRead(Within):
    """The project's files as one request reads them. Their contents are kept, so that later changes can be detected."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self.contents: dict[str, bytes] = {}
        self.folders: list[Path] = []  # The folders that were searched.

    def read(self, path: Path, most: int = limits.SOURCE_BYTES) -> bytes:
        """Read a file. If it is read again, the content from the first time is returned."""
        return self.contents.setdefault(os.path.realpath(path), super().read(path, most))

    def entries(self, folder: Path) -> Entries:
        self.folders.append(folder)
        return super().entries(folder)

    def version(self) -> str:
        """Return a hash of the contents of all the files that have been read so far."""
        hashes = (hashlib.sha256(data).digest() for _, data in sorted(self.contents.items()))
        return hashlib.sha256(b"".join(hashes)).hexdigest()[:16]


class Project:
    """The project that contains `path`. For a folder, only its art is shown. For a file, the page starts on it."""

    def __init__(self, path: Path) -> None:
        path = Path(os.path.abspath(path))
        is_folder = DISK.is_folder(path)
        is_art = DISK.is_file(path) and path.suffix.lower() in ART_SUFFIXES
        if not (is_folder or is_art):
            cause = "this is neither an image nor source" if DISK.is_file(path) else "there is no such file or folder"
            raise PxlError(cause, "name a folder of art, or one of its files", span=Span.of_file(path))
        folder = path if is_folder else path.parent
        settings = find_config(folder, DISK)
        self.root = settings.parent if settings else folder
        self.files = Within(self.root)
        if not self.files.admits(path):
            message = f"this is a link that leaves {self.root}"
            raise PxlError(message, "name the place that it leads to", span=Span.of_file(path))
        self.shown = path if is_folder else self.root
        self.file_to_open_first = None if is_folder else self.name_of(path)
        self._workspace = Workspace(self.files)

    def open(self) -> tuple[Workspace, FilesRead]:
        """Return a workspace of the files as they are now, and the record of what is read through it."""
        files_read = FilesRead(self.root)
        return self._workspace.with_files(files_read), files_read

    def art(self, folder: Path) -> list[Path]:
        """Return the art below a folder, without build outputs and companion maps."""
        workspace, files_read = self.open()
        found = walk(folder, ART_SUFFIXES, findings=[], skips=workspace.is_output, files=files_read)
        return [path for path in found if not art_with_map(workspace, path)]

    def first_settings(self, workspace: Workspace, path: Path) -> list[Output]:
        """Return a new pxl.toml if `path` is in no project. A variant or an accepted finding needs one."""
        if workspace.config(path).root:
            return []
        return [Output(self.root / FILE_NAME, FIRST_SETTINGS.encode(), "the settings")]

    def with_settings(self, workspace: Workspace, path: Path) -> Workspace:
        """Return the workspace as it will be once `first_settings` has been saved."""
        unsaved = {output.path: output.data for output in self.first_settings(workspace, path)}
        return workspace.with_files(Unsaved(unsaved, workspace.files)) if unsaved else workspace

    def folders(self) -> list[Path]:
        """Return the folders in which a change can affect the art."""
        files_read = FilesRead(self.root)
        workspace = Workspace(self.files)  # This runs in the watcher's thread, so it needs its own workspace.
        # This finds no files. It is run only because walking records the folders in `files_read`.
        list(walk(self.root, suffixes=(), findings=[], skips=workspace.is_output, files=files_read))
        return [self.shown, *files_read.folders]

    def path_of(self, name: str) -> Path:
        with suppress(ValueError):  # This is raised for a name that no file can have, such as one with a NUL.
            path = Path(os.path.abspath(self.root / name))
            if path.suffix.lower() in ART_SUFFIXES and path.is_relative_to(self.root) and self.files.admits(path):
                return path
        raise NotOfProject(f"{quoted(name)} is not among this project's art")

    def name_of(self, path: object) -> str:
        return json_path(self.shortened(os.path.normpath(str(path))))

    def shortened(self, text: object) -> str:
        """Return the text with its paths made relative to the root."""
        root_with_slash = os.path.join(self.root, "")
        return str(text).replace(root_with_slash, "")
