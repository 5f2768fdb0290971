"""The rule `lost_palette`: images that a new name has parted from their settings."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from pxl.color.pixels import as_colors, channels, distinct_colors
from pxl.color.rgba import RGBA
from pxl.diagnostics import Finding, PxlError, Span
from pxl.formats.images import IMAGE_SUFFIXES
from pxl.rules.lost_palette import lost_palette
from pxl.rules.selection import Selection
from pxl.workspace.discovery import walk
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.image_reading import options_for, read_image
from pxl.workspace.settings import FILE_NAME
from pxl.workspace.workspace import Workspace


def renamed_images(
    workspace: Workspace, root: Path, paths: Sequence[Path], selection_for: Callable[[Path], Selection]
) -> Iterator[Finding]:
    """Of these files, in the project at `root`. A hook is handed the new name, and never the old."""
    config, selection = workspace.config(root / FILE_NAME), selection_for(root / FILE_NAME)
    tables = config.get("artwork", default={})
    if not (selection.is_on("lost_palette") and any("palette" in table for table in tables.values())):
        return
    images = (path for path in paths if path.suffix.lower() in IMAGE_SUFFIXES and workspace.config(path).root == root)
    if not (bare := [path for path in images if "palette" not in config.artwork(path)]):
        return
    everything = list(walk(root, IMAGE_SUFFIXES, [], workspace.is_output, workspace.files))
    colors_of = cache(partial(_colors_of, workspace))
    for glob in (glob for glob in config.unused_globs(everything) if "palette" in tables[glob]):
        for path in bare:
            with suppress(PxlError):  # What cannot be read is for other checks to report.
                palette = workspace.palette(tables[glob]["palette"], root)
                yield from selection.sifted(lost_palette(Span.of_file(path), colors_of(path), glob, palette))


def _colors_of(workspace: Workspace, path: Path) -> set[RGBA]:
    image = read_image(workspace, path, options_for(workspace, path, ImageOptions()), hints=False)
    return set(as_colors(channels(distinct_colors(image.frames))))
