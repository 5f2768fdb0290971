"""What a front end, such as the command line, needs to call a service. It may import nothing from lower packages."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pxl.diagnostics import PxlError
from pxl.formats.images import STILL_SUFFIXES
from pxl.formats.pillow import picture_of
from pxl.rules.selection import Selection, rule_names
from pxl.semantics.asset import Asset
from pxl.services.batch import Run
from pxl.services.writer import Destination
from pxl.workspace.discovery import Input, is_label_file, is_source
from pxl.workspace.files import DISK, Files, Unsaved
from pxl.workspace.image_options import AUTO, ImageOptions, parse_size
from pxl.workspace.layer_names import check_layer_names, layered_files
from pxl.workspace.loader import IN_MEMORY, load
from pxl.workspace.workspace import Workspace

__all__ = [
    "AUTO", "DISK", "STILL_SUFFIXES", "Destination", "Files", "ImageOptions", "Input", "Run", "Selection", "Unsaved",
    "Workspace", "check_layer_names", "is_label_file", "is_source", "layered_files", "load", "load_as_one",
    "load_pixels", "parse_size", "rule_names",
]  # fmt: skip


def load_as_one(workspace: Workspace, paths: Sequence[Path], options: ImageOptions) -> Asset:
    """Load a list of images from the Python API as the frames of one character."""
    from pxl.workspace import image_assets

    if not paths or any(map(is_source, paths)):
        raise PxlError("a list must name one image or more, and no source")
    return image_assets.load_as_one(workspace, paths, options)


def load_pixels(image: Any, options: ImageOptions) -> Asset:
    """Load a Pillow image or an array from the Python API."""
    from pxl.workspace.characters import Character
    from pxl.workspace.image_assets import image_asset
    from pxl.workspace.image_frames import cut_picture
    from pxl.workspace.image_tokens import Choices, label_together

    frames = cut_picture(picture_of(image), IN_MEMORY, options, hints=True)
    workspace = Workspace(use_project=False)
    labelled = label_together(workspace, [(IN_MEMORY, frames)], Character("sprite", images=()), Choices(options))
    return image_asset(IN_MEMORY, frames, labelled, "sprite")
