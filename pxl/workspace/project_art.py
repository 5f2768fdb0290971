"""Which files a project treats as its art: those that it packs into atlases or sheets of animations, or checks."""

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
    """A table of `pxl.toml` that chooses files for a build."""

    key_path: tuple[str, ...]  # The table's name, split at its dots.
    sources: list[str]
    exclude: list[str]

    @classmethod
    def of(cls, config: Config, *keys: str) -> "SourceTable":
        """Read the table of a variant or a companion, which takes all the art unless it says otherwise."""
        sources = config.get(*keys, "sources", default=["**"])
        return cls(keys, sources, exclude=config.get(*keys, "exclude", default=[]))

    def __str__(self) -> str:
        return f"[{'.'.join(self.key_path)}]"

    def takes(self, path: Path, config: Config) -> bool:
        """Whether the globs choose this file. The caller makes sure that it lies in the source folder."""
        return config.matches(path, self.sources) and not config.matches(path, self.exclude)


def source_tables(config: Config) -> list[SourceTable]:
    """Return the table of each atlas, and then `[animations]`. A project with no atlas gets one of all its art."""
    default_atlas = {config.get("project", "name", default="atlas"): {"sources": ["**"]}}
    atlases = config.get("atlases") or default_atlas
    tables: dict[tuple[str, ...], Any] = {("atlases", name): table for name, table in atlases.items()}
    tables[("animations",)] = {"sources": ["animations/**"]} | config.get("animations", default={})
    return [SourceTable(keys, table.get("sources", []), table.get("exclude", [])) for keys, table in tables.items()]


def tables_taking(path: Path, config: Config) -> list[SourceTable]:
    is_build_input = config.root and not _lies_below(path, config.out) and _lies_below(path, config.src)
    return [table for table in source_tables(config) if table.takes(path, config)] if is_build_input else []


def overlap_warning(results: Iterable[Path], workspace: Workspace) -> Remark | None:
    """Return one warning for a whole run, if its results lie where a project would take them for its own art."""
    taken = [path for path in results if _use_as_art(path, workspace.config(path))]
    if not taken:
        return None
    path, *others = taken
    config = workspace.config(path)
    use = _use_as_art(path, config)
    more = f" (and {counted(len(others), 'more result')})" if others else ""
    remedy = f"unless you mean that, delete it and write to -o {config.out}{os.sep} or outside the project"
    return Remark(f"{config.source.name} takes this for art, {use}; {remedy}", "warning", file=f"{path}{more}")


def _use_as_art(path: Path, config: Config) -> str | None:
    """Describe what the project would do with a file at this path, or return None if it would ignore the file."""
    may_be_art = path.suffix.lower() in ART_SUFFIXES and not is_touchup(path)
    if not may_be_art or not config.root or _lies_below(path, config.out):
        return None
    if path.suffix.lower() in IMAGE_SUFFIXES and _lies_below(path, config.root):
        for glob in reversed(config.get("artwork", default={})):  # A later table overrides an earlier one.
            if config.matches(path, [glob]):
                return f"to be cut and checked as [artwork.{quoted(glob)}] says"
    for table in tables_taking(path, config):
        match table.key_path:
            case ("atlases", name) if config.get("atlases", name):  # Only an atlas that pxl.toml declares counts.
                return f"to be packed into the atlas {quoted(name)}"
    return None


def _lies_below(path: Path, folder: Path) -> bool:
    """Whether a search of the folder would find this file, directly or through a link. It skips hidden names."""
    for resolve in (os.path.abspath, os.path.realpath):
        file, top = Path(resolve(path)), resolve(folder)
        if file.is_relative_to(top):
            return not any(part.startswith(".") for part in file.relative_to(top).parts)
    return False
