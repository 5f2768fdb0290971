"""What `pxl.toml` asks a build for."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from pxl.color.rgba import RGBA
from pxl.diagnostics import PxlError, quoted
from pxl.formats.atlas.packer import Packing
from pxl.formats.files import safe_name
from pxl.semantics.metadata import AS_SAVED, LayerChoice
from pxl.services.build.companions import read_companions
from pxl.workspace.files import DISK
from pxl.workspace.project_art import SourceTable, source_tables
from pxl.workspace.settings import FILE_NAME, Config, find_config, read_config

if TYPE_CHECKING:
    from pxl.services.transform.resize import Scaling
    from pxl.transforms.scale.methods import Method

EXPORTS = ("generic", "aseprite", "pixi", "godot", "libgdx", "unity")


class Sizing(NamedTuple):
    """One size of an atlas, and how its sprites are brought to it."""

    by: float = 1.0
    method: "Method" = "roles"
    outline: bool = True
    layers: LayerChoice = AS_SAVED  # The atlas's own choice, as for one piece of a paper doll.

    def scaling(self) -> "Scaling":
        from pxl.services.transform.resize import Scaling

        return Scaling(self.by, method=self.method, outline=self.outline)

    @property
    def needs_roles(self) -> bool:
        """Told without loading the scaler, which a build with nothing to do has no use for."""
        is_repeated = self.method == "nearest" or (self.method == "roles" and self.by % 1 == 0)
        return not (is_repeated and self.outline)


@dataclass(frozen=True)
class AtlasTarget:
    """One atlas at one size."""

    table: SourceTable
    sizing: Sizing
    scale: int
    packing: Packing
    names: str
    variants: str
    exports: dict[str, dict[str, Any]]
    project: str
    fills: dict[str, RGBA]  # By companion.

    @property
    def name(self) -> str:
        return safe_name(self.title) + (f"@{self.sizing.by:g}x" if self.sizing.by != 1 else "")

    @property
    def title(self) -> str:
        return self.table.keys[1]

    @property
    def label(self) -> str:
        return f"the atlas {quoted(self.title)}" + (f" at size {self.sizing.by:g}" if self.sizing.by != 1 else "")


@dataclass(frozen=True)
class SheetTarget:
    """A sheet, and perhaps a preview, for each animation."""

    table: SourceTable
    scale: int
    preview: bool = False
    preview_scale: int = 1
    sheet_layout: str = "horizontal"
    sizing = Sizing()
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
    if not os.path.isdir(config.src):
        message = f"the source folder {quoted(config.src)} does not exist"
        raise PxlError(message, "make it, or change src", rule="unreadable_file", span=config.span_of("project", "src"))
    if os.path.realpath(config.src) == os.path.realpath(config.out):
        message = f"{quoted(config.out)} is both the source folder and the output folder"
        raise PxlError(message, "give the output a folder of its own", span=config.span_of("project", "out"))


def _settings(config: Config, atlas: SourceTable) -> dict[str, Any]:
    return {**config.get("defaults", default={}), **config.get(*atlas.keys, default={})}


def sizings(config: Config, atlas: SourceTable, sizes: Sequence[float] = ()) -> list[Sizing]:
    """With `sizes`, those that it would have if these were its own."""
    own = _settings(config, atlas)
    factors = dict.fromkeys(map(float, sizes or own.get("sizes", [1])))
    choices = {key: own[key] for key in ("method", "outline") if key in own}
    return [Sizing() if by == 1 else Sizing(by, **choices) for by in factors]


def targets(config: Config) -> Iterator[Target]:
    project, scale = config.get("project", "name", default="atlas"), config.get("defaults", "scale", default=1)
    tables = {name: dict(config.get("export", name, default={})) for name in EXPORTS}
    exports = {name: table for name, table in tables.items() if table.pop("enabled", name == "generic")}
    fills = {companion.name: companion.fill for companion in read_companions(config)}
    *atlases, animations = source_tables(config)
    for table in atlases:
        if not table.sources:
            message, advice = (
                f"the atlas {quoted(table.keys[1])} has no sources",
                'list its files, as in sources = ["cast/**"]',
            )
            raise PxlError(message, advice, span=config.span_of(*table.keys))
        own = _settings(config, table)
        width, height = own.get("max_size", (1024, 1024))
        choices = {key: own[key] for key in ("extrude", "power_of_two", "trim") if key in own}
        packing = Packing((width, height), own.get("padding", 1), **choices)
        names, variants = own.get("names", "sprite"), own.get("variants", "copies")
        layers = LayerChoice(tuple(own.get("layers", ())), tuple(own.get("ignore_layers", ())))
        for sizing in sizings(config, table):
            sizing = sizing._replace(layers=layers)
            yield AtlasTarget(table, sizing, scale, packing, names, variants, exports, project, fills)
    sheets = config.get("animations", default={})
    yield SheetTarget(animations, scale, **{key: sheets[key] for key in sheets.keys() - {"sources", "exclude"}})
