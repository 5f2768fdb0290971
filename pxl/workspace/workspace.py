"""Opening source files, with the project that each is in and the files that it refers to."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from pxl.diagnostics import PxlError, Source
from pxl.formats.files import read_text
from pxl.language.document import read_document
from pxl.resolve.module import Module
from pxl.workspace.index import Name, ProjectIndex, imported_paths, locate
from pxl.workspace.settings import Config, find_config, read_config


class Workspace:
    """One run's view of the disk. Only files that others refer to are kept, so memory stays flat."""

    def __init__(self, *, compat: bool = False, use_project: bool = True) -> None:
        self.compat = compat
        self.use_project = use_project
        self._configs: dict[Path | None, Config] = {None: Config()}
        self.folder_config: Callable[[Path], Config] = lru_cache(maxsize=None)(self._folder_config)
        self._by_folder: dict[str, Config] = {}
        self._indexes: dict[Path, ProjectIndex] = {}
        self.shared: Callable[[Path], Module] = lru_cache(maxsize=256)(self.open)

    def __reduce__(self) -> tuple[object, ...]:
        """A worker process starts with empty caches."""
        return _fresh, (self.compat, self.use_project)

    def _folder_config(self, folder: Path) -> Config:
        path = find_config(folder) if self.use_project else None
        if path and path not in self._configs:
            self._configs[path] = read_config(path)
        return self._configs[path]

    def config(self, path: Path) -> Config:
        folder = os.path.dirname(path)  # noqa: PTH120 (text is far quicker to look up than a new Path)
        if folder not in self._by_folder:
            self._by_folder[folder] = self.folder_config(path.parent)
        return self._by_folder[folder]

    def is_output(self, folder: Path) -> bool:
        """Whether a project builds into this folder. Searches leave it out."""
        out = self.config(folder).out
        return out is not None and os.path.realpath(out) == os.path.realpath(folder)

    def open(self, path: Path, source: Source | None = None) -> Module:
        document = read_document(source or Source(str(path), read_text(path)))
        return Module(document, path, self, self.compat or self.config(path).compat)

    def find(self, reference: str, beside: Path) -> Module:
        return self.shared(locate(reference, beside.parent))

    def imported(self, reference: str, beside: Path) -> list[Module]:
        return [self.shared(path) for path in imported_paths(reference, beside, self.config(beside))]

    def mentioning(self, group: str, name: str, beside: Path) -> list[Module]:
        modules = []
        for path in self.index(beside).homes(Name(name, group == "palette"), beside):
            with suppress(PxlError):
                modules.append(self.shared(path))
        return modules

    def index(self, path: Path) -> ProjectIndex:
        config = self.config(path)
        if (root := config.root or Path("<none>")) not in self._indexes:
            self._indexes[root] = ProjectIndex(config, self.is_output)
        return self._indexes[root]


def _fresh(compat: bool, use_project: bool) -> Workspace:
    return Workspace(compat=compat, use_project=use_project)
