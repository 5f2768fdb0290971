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

    by: float = 1.0  # The scale factor.
    method: "Method" = "roles"
    outline: bool = True
    layers: LayerChoice = AS_SAVED  # The layers that the atlas takes from a layered image.

    def scaling(self) -> "Scaling":
        from pxl.services.transform.resize import Scaling

        return Scaling(self.by, method=self.method, outline=self.outline)

    @property
    def needs_roles(self) -> bool:
        """The same as Scaling.needs_roles. It is repeated so that a build with nothing to do avoids a slow import."""
        only_repeats_pixels = self.method == "nearest" or (self.method == "roles" and self.by % 1 == 0)
        return not only_repeats_pixels or not self.outline


FULL_SIZE = Sizing()


@dataclass(frozen=True)
class AtlasTarget:
    """One atlas at one size."""

    table: SourceTable
    sizing: Sizing
    scale: int  # After `sizing`, each pixel is enlarged to a square of this side.
    packing: Packing
    names: str  # "sprite", or "path" if each name starts with its file's path.
    variants: str  # "copies", or "indexed" if a shader swaps the colours.
    exports: dict[str, dict[str, Any]]  # The options of each export that is switched on.
    project: str
    fills: dict[str, RGBA]  # By companion.

    @property
    def name(self) -> str:
        return safe_name(self.title) + (f"@{self.sizing.by:g}x" if self.sizing.by != 1 else "")

    @property
    def title(self) -> str:
        return self.table.key_path[-1]  # The keys of `[atlases.cast]` end in its name.

    @property
    def description(self) -> str:
        return f"the atlas {quoted(self.title)}" + (f" at size {self.sizing.by:g}" if self.sizing.by != 1 else "")


@dataclass(frozen=True)
class SheetTarget:
    """A sheet, and perhaps a preview, for each animation."""

    table: SourceTable
    scale: int
    preview: bool = False
    preview_scale: int = 1
    sheet_layout: str = "horizontal"
    sizing = FULL_SIZE
    name = "animations/"
    description = "[animations]"


Target = AtlasTarget | SheetTarget


def open_project(folder: Path, src: Path | None = None, out: Path | None = None) -> Config:
    """Return the project that `folder` is in. `src` and `out` override its settings. They are relative to the cwd."""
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


def _atlas_settings(config: Config, atlas: SourceTable) -> dict[str, Any]:
    return {**config.get("defaults", default={}), **config.get(*atlas.key_path, default={})}


def sizings(config: Config, atlas: SourceTable, sizes: Sequence[float] = ()) -> list[Sizing]:
    """Return how to scale the atlas for each of its sizes. `sizes`, if given, replaces those of the settings."""
    settings = _atlas_settings(config, atlas)
    factors = dict.fromkeys(map(float, sizes or settings.get("sizes", [1])))
    scaling_options = {key: settings[key] for key in ("method", "outline") if key in settings}
    return [FULL_SIZE if factor == 1 else Sizing(factor, **scaling_options) for factor in factors]


def targets(config: Config) -> Iterator[Target]:
    """Yield each atlas at each of its sizes, and then the target for the sheets of animations."""
    project = config.get("project", "name", default="atlas")
    scale = config.get("defaults", "scale", default=1)
    exports = _enabled_exports(config)
    fills = {companion.name: companion.fill for companion in read_companions(config)}
    *atlas_tables, animations_table = source_tables(config)
    for table in atlas_tables:
        if not table.sources:
            message = f"the atlas {quoted(table.key_path[-1])} has no sources"  # The last key is the atlas's name.
            raise PxlError(message, 'list its files, as in sources = ["cast/**"]', span=config.span_of(*table.key_path))
        settings = _atlas_settings(config, table)
        width, height = settings.get("max_size", (1024, 1024))
        packing_options = {key: settings[key] for key in ("extrude", "power_of_two", "trim") if key in settings}
        packing = Packing((width, height), settings.get("padding", 1), **packing_options)
        names = settings.get("names", "sprite")
        variants = settings.get("variants", "copies")
        layers = LayerChoice(only=tuple(settings.get("layers", ())), ignored=tuple(settings.get("ignore_layers", ())))
        for sizing in sizings(config, table):
            sizing = sizing._replace(layers=layers)
            yield AtlasTarget(table, sizing, scale, packing, names, variants, exports, project, fills)
    sheet_settings = config.get("animations", default={})
    sheet_options = {key: value for key, value in sheet_settings.items() if key not in ("sources", "exclude")}
    yield SheetTarget(animations_table, scale, **sheet_options)


def _enabled_exports(config: Config) -> dict[str, dict[str, Any]]:
    """Return the options of each export that is switched on. Only the generic export is on by default."""
    exports = {}
    for name in EXPORTS:
        options = dict(config.get("export", name, default={}))
        is_on_by_default = name == "generic"
        if options.pop("enabled", is_on_by_default):
            exports[name] = options
    return exports
