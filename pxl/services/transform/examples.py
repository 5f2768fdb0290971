"""`--like BEFORE AFTER`: reading an example of a recolouring, and applying it to all that a file holds."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from pxl import limits
from pxl.color.pixels import Pixels, distinct_colors, size_of
from pxl.diagnostics import Finding, PxlError, Remark, Span, counted, listed, raise_first_error, xy
from pxl.formats.files import errors_located_in
from pxl.geometry.mask import Mask
from pxl.labels.swaps import read_as_original
from pxl.semantics.asset import Asset, Doubt, TokenOrigins
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette
from pxl.semantics.parts import part_of
from pxl.services.export import with_sprites
from pxl.services.transform.sheet_layout import with_drawings
from pxl.transforms.recolor.example import Example as Example
from pxl.transforms.recolor.example import Imitation
from pxl.workspace.discovery import is_label_file, is_same_place, is_source
from pxl.workspace.image_frames import cut_picture
from pxl.workspace.image_options import AUTO, ImageOptions, parse_size
from pxl.workspace.image_reading import options_for
from pxl.workspace.loader import load
from pxl.workspace.workspace import Workspace

_SAME_SHAPE_ADVICE = "recolour a copy of the original, and neither move, add nor erase a pixel"
# The cache lets all the files of a character share one Imitation for each variant.
_cached_imitation = lru_cache(maxsize=16)(Imitation)


def read_example(workspace: Workspace, before: Path, after: Path, options: ImageOptions) -> Example:
    """Read an example of a recolouring. Raise PxlError unless `after` is `before` in other colours."""
    if is_label_file(before) or is_label_file(after):
        return _example_of_swap(workspace, before, after, options)
    with errors_located_in(before):
        # The grid is meant for the sheets that will be recoloured. It is ignored if the example is just one cell.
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
            cells_from_data_file = original.layout.stated
            frames = cut_picture(picture, after, original_options, stated=cells_from_data_file).frames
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
    if asset.layout.files:
        return [drawing for drawing in drawings if drawing.name == asset.path.stem]
    return list(drawings)


def _checked(example: Example, original_name: object) -> Example:
    """Return the example, or raise PxlError if its two sides differ in shape or have too many colours."""
    before, after = example.before, example.after
    if len(before) != len(after):
        message = f"this example has {counted(len(after), 'frame')}, and {original_name} {len(before)}"
        raise PxlError(message, _SAME_SHAPE_ADVICE)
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
        message = f"this example is {size[0]}x{size[1]}, and {original_name} is {wanted[0]}x{wanted[1]}"
        raise PxlError(message, _SAME_SHAPE_ADVICE)


def _check_shape(drawing: Drawing, pixels: Pixels, original_name: object) -> None:
    differing = Mask.of((drawing.pixels[..., 3] > 0) != (pixels[..., 3] > 0))
    if differing:
        [first_point] = differing.points(1)
        where = f"{counted(len(differing), 'pixel')}, first at {xy(first_point)}"
        raise PxlError(f"the shape of this example differs from {original_name} in {where}", _SAME_SHAPE_ADVICE)


def _example_of_swap(workspace: Workspace, original: Path, swap: Path, options: ImageOptions) -> Example:
    """Make an example from the label files of an original and its swap.

    The "before" side is the swap's own frames in the original's colours, so this works after the original is redrawn.
    """
    with errors_located_in(swap):
        swap_labels = workspace.label_files.open(swap) if is_label_file(swap) else None
    its_original = swap_labels.original if swap_labels else None
    if not (swap_labels and its_original and is_same_place(its_original.path, original)):
        advice = "name two images, or the label files of an original and of its swap"
        raise PxlError(f"this is not the label file of a swap of {original}", advice, span=Span.of_file(swap))
    frames = workspace.characters(options).frames(swap_labels.images)
    if not frames:
        raise PxlError("none of the images that this file labels can be read", span=Span.of_file(swap))
    in_original_colors = read_as_original(swap_labels.labels, swap_labels.colors, frames)
    return Example(in_original_colors.drawings(), frames, (original, swap))


def character_frames(asset: Asset, palette: Palette) -> Sequence[Drawing]:
    """Return the frames of an image's character from all its files, or nothing if their colours are not `palette`'s."""
    frames = asset.origins.character
    return frames if frames and frames[0].palette.colors == palette.colors else ()


def imitation(example: Example, asset: Asset, palette: Palette, drawings: Sequence[Drawing]) -> Imitation:
    """Apply the example to one palette of the asset. `drawings` are the asset's drawings that use that palette."""
    if not asset.layout.is_image:
        no_guesses: frozenset[str] = frozenset()  # Source says what each of its tokens is.
        return _cached_imitation(example, palette, tuple(drawings), no_guesses, may_split=False)
    frames = tuple(character_frames(asset, palette) or drawings)
    unconfirmed = palette.colors.keys() & asset.origins.confidence  # Only a guessed part has a confidence.
    without_part = [name for name in palette.colors if part_of(name) in (None, "outline")]
    guessed = frozenset([*without_part, *unconfirmed])
    return _cached_imitation(example, frames[0].palette, frames, guessed, may_split=True)


def with_mixed_tokens(
    example: Example, asset: Asset, result: Asset, palettes: Sequence[tuple[Palette, Sequence[Drawing]]]
) -> Asset:
    """Handle the tokens to which the example gives several colours. So far, `result` gives each token one colour.

    In an image, such a token is split into several. A source file keeps its shapes, and gets a warning.
    `palettes` lists each palette of `asset` with the drawings that use it.
    """
    old_drawings = [*asset.drawings, *asset.frames()]
    new_drawings = [*result.drawings, *result.frames()]
    recolored = dict(zip(old_drawings, new_drawings, strict=True))
    replacements = {drawing: drawing for drawing in new_drawings}  # A drawing stays as it is unless it is split below.
    doubts = {}
    findings = list(result.findings)
    for palette, drawings in palettes:
        applied = imitation(example, asset, palette, drawings)
        if asset.layout.is_image:
            for drawing in drawings:
                token_map, uncertain = applied.split_tokens(drawing)
                new = recolored[drawing]
                # `applied` gives the roles and relationships. `new` has the final colour of every token, including
                # those that the example added for splitting.
                new_palette = replace(applied.palette, colors=new.palette.colors)
                replacements[new] = replace(new, palette=new_palette, flat=token_map)
                doubts[drawing.name] = Doubt(uncertain)
        else:
            mixed = [name for name in applied.mixed if any(name in drawing.drawn for drawing in drawings)]
            if mixed:
                message = f"the example gives several colours to {listed(mixed)}, and only the commonest was used"
                findings.append(Finding("lost_promise", Span.of_file(asset.path), message, "give each colour a token"))
    result = with_drawings(result, replacements)
    remarks = [*result.remarks, *_warning_if_unchanged(example, asset, result)]
    return replace(result, findings=findings, remarks=remarks, origins=TokenOrigins(doubts=doubts))


def _warning_if_unchanged(example: Example, asset: Asset, result: Asset) -> list[Remark]:
    has_changed = any((old.pixels != new.pixels).any() for old, new in zip(asset.drawings, result.drawings))
    if has_changed or not asset.drawings:
        return []
    parts = example.changed_parts
    text = f"it has no {listed(parts)} to recolour" if parts else "the example's two pictures are the same"
    return [Remark(text, "warning", file=str(asset.path))]
