"""An image's pixels, read as its settings say. Nothing here gives them tokens."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from pxl.color.pixels import Pixels
from pxl.formats.files import errors_located_in
from pxl.semantics.palette import Palette
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.sequences import Projects, sequence_name, sequence_of
from pxl.workspace.settings import Config

if TYPE_CHECKING:
    from pxl.workspace.image_frames import ImageFrames


class Surroundings(Projects, Protocol):
    """The part of a Workspace that reading an image needs. Importing Workspace here would be circular."""

    def sound_config(self, path: Path) -> Config: ...
    def palette(self, written: str, folder: Path = ...) -> Palette: ...


def options_for(workspace: Surroundings, path: Path, options: ImageOptions) -> ImageOptions:
    """Return the options, completed by the image's `[artwork]` settings."""
    config = workspace.sound_config(path)
    with errors_located_in(config.source.name):
        return options.under(config.artwork(path), config.root) if config.root else options


def given_palette(workspace: Surroundings, path: Path, options: ImageOptions) -> Palette | None:
    """Return the palette that a flag or the settings give the image."""
    settings = options_for(workspace, path, options)
    return workspace.palette(settings.palette, settings.palette_folder) if settings.palette else None


def whole_frames(workspace: Surroundings, path: Path) -> Sequence[Pixels]:
    """Return the file's frames with the layers that its settings choose, but not keyed or cut."""
    config = workspace.config(path)
    options = ImageOptions().under(config.artwork(path), config.root or Path())
    return workspace.files.picture(path, options.layer_choice).frames


def read_file(workspace: Surroundings, path: Path, options: ImageOptions, *, hints: bool = True) -> "ImageFrames":
    """Read the frames or cells of this file alone, even if it is part of a sequence."""
    from pxl.workspace.image_frames import read_frames

    return read_frames(path, workspace.files, options, hints=hints)


def read_image(workspace: Surroundings, path: Path, options: ImageOptions, *, hints: bool = True) -> "ImageFrames":
    """Read an image, together with the other numbered frames if it is part of a sequence."""
    from pxl.workspace.image_animations import sequence_picture
    from pxl.workspace.image_frames import cut_picture

    files = sequence_of(workspace, path, options)
    if not files:
        return read_file(workspace, path, options, hints=hints)
    picture = sequence_picture(files, workspace.files, workspace.config(path), options)
    image = cut_picture(picture, path, options, hints=hints)
    return replace(image, layout=replace(image.layout, files=files, title=sequence_name(files)))
