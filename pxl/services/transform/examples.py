"""Reading the two files of `--like BEFORE AFTER`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pxl import limits
from pxl.color.pixels import Pixels, distinct_colors, size_of
from pxl.diagnostics import PxlError, Span, counted, raise_first_error, xy
from pxl.formats.files import errors_located_in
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
    """Read an example of a recolouring. Raise PxlError unless `after` is `before` in other colours."""
    if is_label_file(before) or is_label_file(after):
        return _example_of_swap(workspace, before, after, options)
    with errors_located_in(before):
        # The grid is meant for the sheets that will be recoloured, and their example may be a single cell.
        if _is_single_cell(workspace, before, options):
            options = replace(options, grid=None, margin=None, spacing=None)
        original = load(workspace, before, options)
        drawings = _own_drawings(original)
    with errors_located_in(after):
        if is_source(after):
            frames: Sequence[Pixels] = [drawing.pixels for drawing in _own_drawings(load(workspace, after))]
        else:
            # The copy is read with its original's settings, such as the key colour and the grid.
            original_options = options_for(workspace, before, options)
            picture = workspace.files.picture(after, original_options.layer_choice)
            if original.layout.is_image:
                _check_size(size_of(picture.frames[0]), _image_size(workspace, before), before)
            frames = cut_picture(picture, after, original_options, hints=False, stated=original.layout.stated).frames
        return _checked(Example(drawings, frames, (before, after)), before)


def _image_size(workspace: Workspace, path: Path) -> tuple[int, int]:
    return size_of(workspace.files.picture(path).frames[0])


def _is_single_cell(workspace: Workspace, path: Path, options: ImageOptions) -> bool:
    """Return whether the options give a grid, and this image is too small to hold two of its cells."""
    if not options.grid or options.grid == AUTO or is_source(path):
        return False
    width, height = _image_size(workspace, path)
    cell_width, cell_height = parse_size(options.grid)
    return width < 2 * cell_width and height < 2 * cell_height


def example_of(before: Asset, after: Asset) -> Example:
    """Make an example from two assets that are already loaded."""
    frames = [drawing.pixels for drawing in _own_drawings(after)]
    return _checked(Example(_own_drawings(before), frames), "its original")


def _own_drawings(asset: Asset) -> list[Drawing]:
    """Return the asset's drawings. For a numbered file, return only that file's frame, not its whole animation."""
    raise_first_error(asset.findings)
    drawings = with_sprites(asset).drawings
    return [drawing for drawing in drawings if not asset.layout.files or drawing.name == asset.path.stem]


def _checked(example: Example, original_name: object) -> Example:
    """Return the example, or raise PxlError if its two sides differ in shape or have too many colours."""
    before, after = example.before, example.after
    if len(before) != len(after):
        raise PxlError(
            f"this example has {counted(len(after), 'frame')}, and {original_name} {len(before)}", _SAME_SHAPE
        )
    for drawing, pixels in zip(before, after):
        _check_size(size_of(pixels), drawing.size, original_name)
        frame_name = f"{drawing.name} of {original_name}" if len(before) > 1 else original_name
        _check_shape(drawing, pixels, frame_name)
    before_pixels = [drawing.pixels for drawing in before]
    count = len(distinct_colors([*after, *before_pixels]))
    if count > limits.EXAMPLE_COLORS:
        message = f"this example and {original_name} have {count:,} colours; the limit is {limits.EXAMPLE_COLORS:,}"
        raise limits.exceeded(message, "recolour with flat colours")
    return example


def _check_size(size: tuple[int, int], wanted: tuple[int, int], original_name: object) -> None:
    if size != wanted:
        raise PxlError("this example is {}x{}, and {} is {}x{}".format(*size, original_name, *wanted), _SAME_SHAPE)


def _check_shape(drawing: Drawing, pixels: Pixels, original_name: object) -> None:
    differing = Mask.of((drawing.pixels[..., 3] > 0) != (pixels[..., 3] > 0))
    if differing:
        where = f"{counted(len(differing), 'pixel')}, first at {xy(differing.points(1)[0])}"
        raise PxlError(f"the shape of this example differs from {original_name} in {where}", _SAME_SHAPE)


def _example_of_swap(workspace: Workspace, original: Path, swap: Path, options: ImageOptions) -> Example:
    """Make an example from the label files of an original and its swap.

    The "before" side is the swap's own frames in the original's colours, so this works after the original is redrawn.
    """
    with errors_located_in(swap):
        swap_labels = workspace.label_files.open(swap) if is_label_file(swap) else None
    if not (swap_labels and swap_labels.original and is_same_place(swap_labels.original.path, original)):
        advice = "name two images, or the label files of an original and of its swap"
        raise PxlError(f"this is not the label file of a swap of {original}", advice, span=Span.of_file(swap))
    frames = workspace.characters(options).frames(swap_labels.images)
    if not frames:
        raise PxlError("none of the images that this file labels can be read", span=Span.of_file(swap))
    return Example(
        read_as_original(swap_labels.labels, swap_labels.colors, frames).drawings(), frames, (original, swap)
    )
