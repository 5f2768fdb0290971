"""What `pxl.toml` asks a build for."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pxl.diagnostics import PxlError, quoted
from pxl.formats.atlas.packer import Packing
from pxl.formats.files import safe_name
from pxl.workspace.settings import FILE_NAME, Config, find_config, read_config
from pxl.workspace.files import DISK
from pxl.workspace.project_art import SourceTable, source_tables

EXPORTS = ("generic", "aseprite", "pixi", "godot", "libgdx", "unity")


@dataclass(frozen=True)
class AtlasTarget:
    """One atlas at one size."""

    table: SourceTable
    size: float
    scale: int
    packing: Packing
    names: str
    exports: dict[str, dict[str, Any]]
    project: str

    @property
    def name(self) -> str:
        return safe_name(self.title) + (f"@{self.size:g}x" if self.size != 1 else "")

    @property
    def title(self) -> str:
        return self.table.keys[1]

    @property
    def label(self) -> str:
        return f"the atlas {quoted(self.title)}" + (f" at size {self.size:g}" if self.size != 1 else "")


@dataclass(frozen=True)
class SheetTarget:
    """A sheet, and perhaps a preview, for each animation."""

    table: SourceTable
    scale: int
    preview: bool = False
    preview_scale: int = 1
    sheet_layout: str = "horizontal"
    size = 1
    name = "animations/"
    label = "[animations]"


Target = AtlasTarget | SheetTarget


def open_project(folder: Path, src: Path | None = None, out: Path | None = None) -> Config:
    """The project that `folder` is in. `src` and `out` count from the current folder, and replace its own."""
    if not (path := find_config(folder, DISK)):
        where = "this folder" if folder == Path() else quoted(folder)
        raise PxlError(f"there is no {FILE_NAME} in {where} or above it", "run `pxl init` to start a project")
    config = read_config(path, DISK)
    return replace(config, src=src or config.src, out=out or config.out)


def check_folders(config: Config) -> None:
    if not os.path.isdir(config.src):  # noqa: PTH112 (never raises)
        message = f"the source folder {quoted(config.src)} does not exist"
        raise PxlError(message, "make it, or change src", rule="unreadable_file", span=config.span_of("project", "src"))
    if os.path.realpath(config.src) == os.path.realpath(config.out):
        message = f"{quoted(config.out)} is both the source folder and the output folder"
        raise PxlError(message, "give the output a folder of its own", span=config.span_of("project", "out"))


def targets(config: Config) -> Iterator[Target]:
    project, scale = config.get("project", "name", default="atlas"), config.get("defaults", "scale", default=1)
    tables = {name: dict(config.get("export", name, default={})) for name in EXPORTS}
    exports = {name: table for name, table in tables.items() if table.pop("enabled", name == "generic")}
    *atlases, animations = source_tables(config)
    for table in atlases:
        if not table.sources:
            message, advice = f"the atlas {quoted(table.keys[1])} has no sources", 'list its files, as in sources = ["cast/**"]'
            raise PxlError(message, advice, span=config.span_of(*table.keys))
        own = config.get("defaults", default={}) | config.get(*table.keys, default={})
        width, height = own.get("max_size", (1024, 1024))
        packing = Packing((width, height), own.get("padding", 1), own.get("extrude", 0), own.get("power_of_two", False))
        for size in dict.fromkeys(map(float, own.get("sizes", [1]))):
            yield AtlasTarget(table, size, scale, packing, own.get("names", "sprite"), exports, project)
    sheets = config.get("animations", default={})
    yield SheetTarget(animations, scale, **{key: sheets[key] for key in sheets.keys() - {"sources", "exclude"}})
