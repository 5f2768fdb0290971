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
    if not match or not int(match[1]) or not int(match[2] or 1):
        raise PxlError(f"{quoted(text)} is not a size", "write width x height, as 16x16")
    return int(match[1]), int(match[2] or match[1])


def grid_flags(grid: Grid) -> str:
    extras = "".join(f" --{name} {value}" for name in ("margin", "spacing") if (value := getattr(grid, name)))
    return f"--grid {grid.width}x{grid.height}{extras}"


@dataclass(frozen=True)
class ImageOptions:
    """None leaves a choice to `pxl.toml`. With none made, nothing in the image is changed."""

    grid: str | None = None
    margin: int | None = None
    spacing: int | None = None
    split: bool | None = None
    frames_from: str | bool | None = None  # The file that states a sheet's frames. False: read none.
    key: str | None = None
    pixel_size: str | None = None
    palette: str | None = None
    palette_folder: Path = Path()
    max_colors: int | None = None
    sequence: bool | None = None  # Whether numbered files are the frames of one animation.
    layers: tuple[str, ...] | None = None  # Of an Aseprite file: the only ones to show.
    ignore_layers: tuple[str, ...] | None = None
    # Of a replay: how many ops to play, and what a Pixie v0 file leaves out.
    at: int | None = None
    size: str | None = None
    parent: Path | None = None

    def __post_init__(self) -> None:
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

    def under(self, settings: dict[str, Any], root: Path) -> "ImageOptions":
        """These choices on top of a project's."""
        names = {"sequence", "margin", "spacing", "key", "pixel_size", "palette", *LAYER_KEYS}
        if not (self.grid or self.split):
            names |= {"grid", "split", "frames_from"}
        taken = {key: value for key, value in settings.items() if key in names and getattr(self, key) is None}
        taken |= {key: tuple(taken[key]) for key in LAYER_KEYS if key in taken}
        if isinstance(taken.get("frames_from"), str):
            taken["frames_from"] = str(root / taken["frames_from"])
        return replace(self, **taken, palette_folder=root if "palette" in taken else self.palette_folder)
