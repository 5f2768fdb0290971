"""An image's pixels, read as its settings say. Nothing here gives them tokens."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from pxl.color.pixels import Pixels
from pxl.formats.files import errors_located_in
from pxl.semantics.palette import Palette
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.sequences import Projects, sequence_name, sequence_of

if TYPE_CHECKING:
    from pxl.workspace.image_frames import ImageFrames


def options_for(workspace: Projects, path: Path, options: ImageOptions) -> ImageOptions:
    """Return the options, completed by the image's `[artwork]` settings."""
    config = workspace.checked_config(path)
    with errors_located_in(config.source.name):
        return options.with_settings(config.artwork(path), config.root) if config.root else options


def given_palette(workspace: Projects, path: Path, options: ImageOptions) -> Palette | None:
    """Return the palette that a flag or the settings give the image."""
    settings = options_for(workspace, path, options)
    return workspace.palette(settings.palette, settings.palette_folder) if settings.palette else None


def whole_frames(workspace: Projects, path: Path) -> Sequence[Pixels]:
    """Return the file's frames with the layers that its settings choose, but not keyed or cut."""
    config = workspace.config(path)
    options = ImageOptions().with_settings(config.artwork(path), config.root or Path())
    return workspace.files.picture(path, options.layer_choice).frames


def read_file(workspace: Projects, path: Path, options: ImageOptions, *, hints: bool = False) -> "ImageFrames":
    """Read the frames or cells of this file alone, even if it is part of a sequence.

    The file's settings complete the `options`. With `hints`, remarks suggest flags that the image seems to need.
    """
    from pxl.workspace.image_frames import read_frames

    return read_frames(path, workspace.files, options_for(workspace, path, options), hints=hints)


def read_image(workspace: Projects, path: Path, options: ImageOptions, *, hints: bool = False) -> "ImageFrames":
    """Read an image as `read_file` does, but with the other numbered frames if it is part of a sequence."""
    from pxl.workspace.image_animations import sequence_picture
    from pxl.workspace.image_frames import cut_picture, read_frames

    options = options_for(workspace, path, options)
    frame_paths = sequence_of(workspace, path, options)
    if not frame_paths:
        return read_frames(path, workspace.files, options, hints=hints)
    picture = sequence_picture(frame_paths, workspace.files, workspace.config(path), options)
    image = cut_picture(picture, path, options, hints=hints)
    return replace(image, layout=replace(image.layout, files=frame_paths, title=sequence_name(frame_paths)))
