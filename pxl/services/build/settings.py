"""What `pxl.toml` asks a build for."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pxl.diagnostics import PxlError, quoted
from pxl.formats.atlas.packer import Packing
from pxl.formats.files import safe_name
from pxl.workspace.settings import FILE_NAME, Config, find_config, read_config
from pxl.workspace.workspace import Workspace

EXPORTS = ("generic", "aseprite", "godot", "libgdx", "unity")


@dataclass(frozen=True)
class AtlasTarget:
    """One atlas at one size."""

    table: str
    sources: list[str]
    size: float
    scale: int
    packing: Packing
    names: str
    exports: dict[str, dict[str, Any]]
    project: str

    @property
    def name(self) -> str:
        return safe_name(self.table) + (f"@{self.size:g}x" if self.size != 1 else "")

    @property
    def keys(self) -> tuple[str, ...]:
        return "atlases", self.table

    @property
    def label(self) -> str:
        return f"the atlas {quoted(self.table)}" + (f" at size {self.size:g}" if self.size != 1 else "")


@dataclass(frozen=True)
class SheetTarget:
    """A sheet, and perhaps a preview, for each animation."""

    sources: list[str]
    scale: int
    preview: bool = False
    preview_scale: int = 1
    sheet_layout: str = "horizontal"
    size = 1
    name = "animations/"
    keys = ("animations",)
    label = "[animations]"


Target = AtlasTarget | SheetTarget


def open_project(folder: Path, src: Path | None = None, out: Path | None = None) -> Config:
    """The project that `folder` is in. `src` and `out` count from the current folder, and replace its own."""
    if not (path := find_config(folder)):
        where = "this folder" if folder == Path() else quoted(folder)
        raise PxlError(f"there is no {FILE_NAME} in {where} or above it", "run `pxl init` to start a project")
    config = read_config(path)
    if src:
        config.src = src
    if out:
        config.out = out
    return config


class ProjectWorkspace(Workspace):
    """Seeks names in the folders that this build was given, which need not be those of `pxl.toml`."""

    def __init__(self, project: Config) -> None:
        super().__init__(compat=project.compat)
        self.project = project

    def __reduce__(self) -> tuple[object, ...]:
        return _reopened, (self.project.root, self.project.src, self.project.out)

    def _folder_config(self, folder: Path) -> Config:
        nearest = super()._folder_config(folder)
        is_own = not nearest.root or os.path.realpath(nearest.root) == os.path.realpath(self.project.root or "")
        return self.project if is_own else nearest


def _reopened(root: Path, src: Path, out: Path) -> Workspace:
    return ProjectWorkspace(open_project(root, src, out))


def check_folders(config: Config) -> None:
    assert config.out
    if not os.path.isdir(config.src):  # noqa: PTH112 (never raises)
        message = f"the source folder {quoted(config.src)} does not exist"
        raise PxlError(message, "make it, or change src", rule="unreadable_file", span=config.span_of("project", "src"))
    if os.path.realpath(config.src) == os.path.realpath(config.out):
        message = f"{quoted(config.out)} is both the source folder and the output folder"
        raise PxlError(message, "give the output a folder of its own", span=config.span_of("project", "out"))


def targets(config: Config) -> Iterator[Target]:
    """A project that names no atlas gets one, called after it, with everything."""
    project, scale = config.get("project", "name", default="atlas"), config.get("defaults", "scale", default=1)
    tables = {name: dict(config.get("export", name, default={})) for name in EXPORTS}
    exports = {name: table for name, table in tables.items() if table.pop("enabled", name == "generic")}
    for name, own in (config.get("atlases") or {project: {"sources": ["**"]}}).items():
        table = config.get("defaults", default={}) | own
        if not table.get("sources"):
            advice = 'list its files, as in sources = ["cast/**"]'
            raise PxlError(f"the atlas {quoted(name)} has no sources", advice, span=config.span_of("atlases", name))
        width, height = table.get("max_size", (1024, 1024))
        packing = Packing(
            (width, height), table.get("padding", 1), table.get("extrude", 0), table.get("power_of_two", False)
        )
        for size in dict.fromkeys(map(float, table.get("sizes", [1]))):
            yield AtlasTarget(
                name, table["sources"], size, scale, packing, own.get("names", "sprite"), exports, project
            )
    sheets = {key: value for key, value in config.get("animations", default={}).items() if key != "exclude"}
    yield SheetTarget(**{"sources": ["animations/**"], "scale": scale} | sheets)
