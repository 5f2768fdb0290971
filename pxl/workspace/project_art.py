"""Which files a project takes for its art: into an atlas, into sheets of animations, or to check."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from pxl.diagnostics import Remark, counted, quoted
from pxl.formats.images import IMAGE_SUFFIXES
from pxl.workspace.discovery import ART_SUFFIXES, is_touchup
from pxl.workspace.settings import Config
from pxl.workspace.workspace import Workspace


class SourceTable(NamedTuple):
    """A table of `pxl.toml` that takes files for a build."""

    keys: tuple[str, ...]
    sources: list[str]
    exclude: list[str]

    @classmethod
    def of(cls, config: Config, *keys: str) -> "SourceTable":
        """A variant or a companion, which takes all the art unless it says otherwise."""
        return cls(keys, config.get(*keys, "sources", default=["**"]), config.get(*keys, "exclude", default=[]))

    def __str__(self) -> str:
        return f"[{'.'.join(self.keys)}]"

    def takes(self, path: Path, config: Config) -> bool:
        """`path` is one that a build's search comes to."""
        return config.matches(path, self.sources) and not config.matches(path, self.exclude)


def source_tables(config: Config) -> list[SourceTable]:
    """Each atlas, and then `[animations]`. A project that names no atlas gets one, called after it, with everything."""
    atlases = config.get("atlases") or {config.get("project", "name", default="atlas"): {"sources": ["**"]}}
    tables: dict[tuple[str, ...], Any] = {("atlases", name): table for name, table in atlases.items()}
    sheets = {"sources": ["animations/**"]} | config.get("animations", default={})
    return [
        SourceTable(keys, table.get("sources", []), table.get("exclude", []))
        for keys, table in {**tables, ("animations",): sheets}.items()
    ]


def tables_taking(path: Path, config: Config) -> list[SourceTable]:
    if not config.root or _lies_below(path, config.out) or not _lies_below(path, config.src):
        return []
    return [table for table in source_tables(config) if table.takes(path, config)]


def overlap_warning(results: Iterable[Path], workspace: Workspace) -> Remark | None:
    """One line for a whole run, if its results lie where a project would take them for its own art."""
    taken = [(path, use) for path in results if (use := _use(path, workspace.config(path)))]
    if not taken:
        return None
    path, use = taken[0]
    config = workspace.config(path)
    more = f" (and {counted(len(taken) - 1, 'more result')})" if len(taken) > 1 else ""
    remedy = f"unless you mean that, delete it and write to -o {config.out}{os.sep} or outside the project"
    return Remark(f"{config.source.name} takes this for art, {use}; {remedy}", "warning", file=f"{path}{more}")


def _use(path: Path, config: Config) -> str | None:
    if is_touchup(path) or not config.root or path.suffix.lower() not in ART_SUFFIXES or _lies_below(path, config.out):
        return None
    if path.suffix.lower() in IMAGE_SUFFIXES and _lies_below(path, config.root):
        for glob in reversed(config.get("artwork", default={})):
            if config.matches(path, [glob]):
                return f"to be cut and checked as [artwork.{quoted(glob)}] says"
    for table in tables_taking(path, config):
        if table.keys[0] == "atlases" and config.get(*table.keys):
            return f"to be packed into the atlas {quoted(table.keys[1])}"
    return None


def _lies_below(path: Path, folder: Path) -> bool:
    """Whether a search of the folder comes to this file, which it also does through a link."""
    for spelt in (os.path.abspath, os.path.realpath):
        file, top = Path(spelt(path)), spelt(folder)
        if file.is_relative_to(top):
            return not any(part.startswith(".") for part in file.relative_to(top).parts)
    return False
