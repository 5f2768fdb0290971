"""Reading the two files of `--like BEFORE AFTER`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pxl import limits
from pxl.color.pixels import Pixels, distinct_colors, size_of
from pxl.diagnostics import PxlError, Span, counted, raise_first_error, xy
from pxl.formats.files import about
from pxl.geometry.mask import Mask
from pxl.labels.swaps import read_as_original
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing
from pxl.services.export import with_sprites
from pxl.transforms.recolor.example import Example as Example
from pxl.workspace.discovery import is_label_file, is_same_place, is_source
from pxl.workspace.image_frames import cut_picture
from pxl.workspace.image_options import AUTO, ImageOptions, parse_size
from pxl.workspace.image_reading import options_for
from pxl.workspace.loader import load
from pxl.workspace.workspace import Workspace

_SAME_SHAPE = "recolour a copy of the original, and neither move, add nor erase a pixel"


def read_example(workspace: Workspace, before: Path, after: Path, options: ImageOptions) -> Example:
    """Raises PxlError unless `after` is `before` in other colours."""
    if is_label_file(before) or is_label_file(after):
        return _example_of_swap(workspace, before, after, options)
    with about(before):
        if options.grid and options.grid != AUTO and not is_source(before):
            # The grid is that of the sheets to be recoloured. Their example may be one cell.
            size = size_of(workspace.files.picture(before).frames[0])
            if all(side < 2 * cell for side, cell in zip(size, parse_size(options.grid))):
                options = replace(options, grid=None, margin=None, spacing=None)
        asset = load(workspace, before, options)
        drawings = _own_drawings(asset)
    with about(after):
        if is_source(after):
            frames: Sequence[Pixels] = [drawing.pixels for drawing in _own_drawings(load(workspace, after))]
        else:
            # A copy is keyed and cut like its original, wherever it lies.
            own = options_for(workspace, before, options)
            picture = workspace.files.picture(after, own.layer_choice)
            if asset.layout.is_image:
                _check_size(size_of(picture.frames[0]), size_of(workspace.files.picture(before).frames[0]), before)
            frames = cut_picture(picture, after, own, hints=False, stated=asset.layout.stated).frames
        return _checked(Example(drawings, frames, (before, after)), before)


def example_of(before: Asset, after: Asset) -> Example:
    """From art that has been read already."""
    frames = [drawing.pixels for drawing in _own_drawings(after)]
    return _checked(Example(_own_drawings(before), frames), "its original")


def _own_drawings(asset: Asset) -> list[Drawing]:
    """Here a numbered frame stands for itself, and not for its animation."""
    raise_first_error(asset.findings)
    drawings = with_sprites(asset).drawings
    return [drawing for drawing in drawings if not asset.layout.files or drawing.name == asset.path.stem]


def _checked(example: Example, original: object) -> Example:
    before, after = example.before, example.after
    if len(before) != len(after):
        raise PxlError(f"this example has {counted(len(after), 'frame')}, and {original} {len(before)}", _SAME_SHAPE)
    for drawing, pixels in zip(before, after):
        _check_size(size_of(pixels), drawing.size, original)
        _check_shape(drawing, pixels, f"{drawing.name} of {original}" if len(before) > 1 else original)
    count = len(distinct_colors([*after, *(drawing.pixels for drawing in before)]))
    if count > limits.EXAMPLE_COLORS:
        message = f"this example and {original} have {count:,} colours; the limit is {limits.EXAMPLE_COLORS:,}"
        raise limits.exceeded(message, "recolour with flat colours")
    return example


def _check_size(size: tuple[int, int], wanted: tuple[int, int], original: object) -> None:
    if size != wanted:
        raise PxlError("this example is {}x{}, and {} is {}x{}".format(*size, original, *wanted), _SAME_SHAPE)


def _check_shape(drawing: Drawing, pixels: Pixels, original: object) -> None:
    differing = Mask.of((drawing.pixels[..., 3] > 0) != (pixels[..., 3] > 0))
    if differing:
        where = f"{counted(len(differing), 'pixel')}, first at {xy(differing.points(1)[0])}"
        raise PxlError(f"the shape of this example differs from {original} in {where}", _SAME_SHAPE)


def _example_of_swap(workspace: Workspace, original: Path, swap: Path, options: ImageOptions) -> Example:
    """The swap's labels tell how its frames would look in the original's colours, even after that was redrawn."""
    with about(swap):
        file = workspace.label_files.open(swap) if is_label_file(swap) else None
    if not (file and file.original and is_same_place(file.original.path, original)):
        advice = "name two images, or the label files of an original and of its swap"
        raise PxlError(f"this is not the label file of a swap of {original}", advice, span=Span.of_file(swap))
    frames = workspace.characters(options).frames(file.images)
    if not frames:
        raise PxlError("none of the images that this file labels can be read", span=Span.of_file(swap))
    return Example(read_as_original(file.labels, file.colors, frames).drawings(), frames, (original, swap))
