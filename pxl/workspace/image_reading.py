"""An image's pixels, read as its settings say. Nothing here gives them tokens."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from pxl.color.pixels import Pixels
from pxl.formats.files import about
from pxl.semantics.palette import Palette
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.sequences import Projects, sequence_name, sequence_of
from pxl.workspace.settings import Config

if TYPE_CHECKING:
    from pxl.workspace.image_frames import ImageFrames


class Surroundings(Projects, Protocol):
    """What reading an image needs of a Workspace, which itself reads the images that source imports."""

    def sound_config(self, path: Path) -> Config: ...
    def palette(self, written: str, folder: Path = ...) -> Palette: ...


def options_for(workspace: Surroundings, path: Path, options: ImageOptions) -> ImageOptions:
    """These choices on top of the image's `[artwork]` settings."""
    config = workspace.sound_config(path)
    with about(config.source.name):
        return options.under(config.artwork(path), config.root) if config.root else options


def given_palette(workspace: Surroundings, path: Path, options: ImageOptions) -> Palette | None:
    """The one that a flag or the settings give the image."""
    own = options_for(workspace, path, options)
    return workspace.palette(own.palette, own.palette_folder) if own.palette else None


def whole_frames(workspace: Surroundings, path: Path) -> Sequence[Pixels]:
    """The file's frames with the layers that its settings choose, but not keyed or cut."""
    config = workspace.config(path)
    options = ImageOptions().under(config.artwork(path), config.root or Path())
    return workspace.files.picture(path, options.layer_choice).frames


def read_file(workspace: Surroundings, path: Path, options: ImageOptions, *, hints: bool = True) -> "ImageFrames":
    """The frames or cells of this file alone."""
    from pxl.workspace.image_frames import read_frames

    return read_frames(path, workspace.files, options, hints=hints)


def read_image(workspace: Surroundings, path: Path, options: ImageOptions, *, hints: bool = True) -> "ImageFrames":
    """Its pixels, and those of the other numbered frames if it is one of a sequence."""
    from pxl.workspace.image_animations import sequence_picture
    from pxl.workspace.image_frames import cut_picture

    if not (files := sequence_of(workspace, path, options)):
        return read_file(workspace, path, options, hints=hints)
    picture = sequence_picture(files, workspace.files, workspace.config(path), options)
    image = cut_picture(picture, path, options, hints=hints)
    return replace(image, layout=replace(image.layout, files=files, title=sequence_name(files)))
