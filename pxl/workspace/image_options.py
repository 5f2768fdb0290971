"""How to read an image: from flags, and from `[artwork]` in `pxl.toml`."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pxl.color.css import parse_color
from pxl.diagnostics import PxlError, quoted
from pxl.semantics.asset import Grid
from pxl.semantics.metadata import LayerChoice

AUTO = "auto"
LAYER_KEYS = ("layers", "ignore_layers")


def parse_size(text: str) -> tuple[int, int]:
    """
    >>> parse_size("16x24"), parse_size("8")
    ((16, 24), (8, 8))
    """
    match = re.fullmatch(r"\s*([0-9]{1,7})(?:\s*[xX×]\s*([0-9]{1,7}))?\s*", text)
    if match:
        width = int(match[1])
        height = int(match[2] or width)
        if width and height:
            return width, height
    raise PxlError(f"{quoted(text)} is not a size", "write width x height, as 16x16")


def grid_flags(grid: Grid) -> str:
    gaps = {"margin": grid.margin, "spacing": grid.spacing}
    extras = "".join(f" --{name} {value}" for name, value in gaps.items() if value)
    return f"--grid {grid.width}x{grid.height}{extras}"


@dataclass(frozen=True)
class ImageOptions:
    """How to read an image. An option that is None is left to `pxl.toml`. By default, the image is read as it is."""

    grid: str | None = None
    margin: int | None = None
    spacing: int | None = None
    split: bool | None = None
    frames_from: str | bool | None = None  # The file that states a sheet's frames, or False to read no such file.
    key: str | None = None
    pixel_size: str | None = None
    palette: str | None = None
    palette_folder: Path = Path()
    max_colors: int | None = None
    sequence: bool | None = None  # Whether numbered files are the frames of one animation.
    layers: tuple[str, ...] | None = None  # The only layers of an Aseprite file to show.
    ignore_layers: tuple[str, ...] | None = None
    # These apply to a replay: how many ops to play, and the size and parent that a Pixie v0 file does not store.
    at: int | None = None
    size: str | None = None
    parent: Path | None = None

    def __post_init__(self) -> None:
        """Raise PxlError if an option is malformed. The values are parsed here only to check them."""
        if self.grid not in (None, AUTO):
            parse_size(str(self.grid))
        if self.size is not None:
            parse_size(self.size)
        if self.key not in (None, AUTO):
            parse_color(str(self.key))
        if self.pixel_size not in (None, AUTO) and not re.fullmatch("[1-9][0-9]{0,3}", str(self.pixel_size)):
            raise PxlError(f"{quoted(self.pixel_size)} is not a pixel size", 'give a whole number, or "auto"')
        if self.grid and self.split:
            raise PxlError("a sheet is cut by --grid or by --split, not by both")

    @property
    def layer_choice(self) -> LayerChoice:
        return LayerChoice(self.layers or (), self.ignore_layers or ())

    def with_settings(self, settings: dict[str, Any], root: Path) -> "ImageOptions":
        """Return these options, with each one that is None filled in from an image's `[artwork]` settings."""
        names = {"sequence", "margin", "spacing", "key", "pixel_size", "palette", *LAYER_KEYS}
        if not (self.grid or self.split):  # A flag that cuts the sheet overrides every setting that does.
            names |= {"grid", "split", "frames_from"}
        values = {name: value for name, value in settings.items() if name in names and getattr(self, name) is None}
        for name in values.keys() & LAYER_KEYS:
            values[name] = tuple(values[name])  # Options must be hashable, and a list is not.
        if isinstance(values.get("frames_from"), str):
            values["frames_from"] = str(root / values["frames_from"])
        if "palette" in values:
            values["palette_folder"] = root
        return replace(self, **values)
