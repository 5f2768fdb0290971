"""An Asset as the bytes of files, in the format that a suffix names."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pxl import limits
from pxl.color.pixels import Pixels, Size, size_of
from pxl.diagnostics import Finding, PxlError, Remark, Span, listed, quoted, raise_first_error
from pxl.formats.images import (
    ANIMATION_SUFFIXES,
    IMAGE_SUFFIXES,
    LAYERED_SUFFIXES,
    STILL_SUFFIXES,
    describe_losses,
    encode_picture,
    repainted_file,
)
from pxl.formats.indexed import MOST_COLORS, with_master_palette
from pxl.formats.picture import Picture
from pxl.geometry.mask import Mask
from pxl.language.credit import credit_comment
from pxl.semantics.animation import DEFAULT_DURATION, Animation, Frame, Tag
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing
from pxl.semantics.evidence import Evidence
from pxl.semantics.metadata import Metadata
from pxl.semantics.sheet import SheetData
from pxl.services.report import Output, Report
from pxl.services.writer import Destination
from pxl.workspace.discovery import Input, is_source

OUTPUT_SUFFIXES = (".pxl", *IMAGE_SUFFIXES)

_KEEP_ORIGINAL = "keep the original file, or try another format"


class Encoded(NamedTuple):
    name: str  # The sprite or animation that the file holds. It is empty if the file holds everything.
    data: bytes


def own_suffix(asset: Asset) -> str:
    """Return the suffix that a result gets when no format is asked for."""
    suffix = asset.path.suffix.lower()
    if suffix in STILL_SUFFIXES:
        return suffix
    return ".pxl" if is_source(asset.path) or asset.animations else ".png"


def with_sprites(asset: Asset) -> Asset:
    """Return the asset, or raise PxlError if it has no sprite."""
    if not asset.drawings:
        raise_first_error(asset.findings)
        raise PxlError(f"{asset.path} has no sprite")
    return asset


def export(asset: Asset, path: Path, *, indexed: bool = False) -> Report[None]:
    """Return the outputs for `path`: a single file, or a file for each sprite. Nothing is written."""
    destination = Destination(file=path)
    suffix = destination.suffix
    if suffix is None or suffix not in OUTPUT_SUFFIXES:
        raise PxlError(f"cannot tell a format from the name {quoted(path)}", f"end it in {', '.join(OUTPUT_SUFFIXES)}")
    report = Report(None, list(asset.findings))
    if not (asset.palettes and suffix == ".pxl"):  # Source may hold palettes alone, but an image needs a sprite.
        asset = with_sprites(asset)  # This raises an error if there are none.
    files = encode(asset, suffix, report, indexed=indexed)
    for name, data in files:
        target = destination.path(Input(asset.path), name, suffix, is_alone=len(files) == 1)
        report.outputs.append(Output(target, data, quoted(name)))
    return report


def encode(asset: Asset, suffix: str, report: Report[Any], *, indexed: bool = False) -> list[Encoded]:
    """Encode an asset as the files of a format. What the format cannot hold is added to the report.

    An image gives one file. Source gives a PNG for each sprite, or a GIF, APNG or WebP for each animation. An Aseprite
    file holds everything. Where possible, the original file is repainted, so that it keeps all but its colours.
    """

    def warn(message: str) -> None:
        report.findings.append(Finding("lost_promise", Span.of_file(asset.path), message, _KEEP_ORIGINAL))

    # An animation whose sprites could not be read has no frames, and has been reported already.
    asset = replace(asset, animations=[animation for animation in asset.animations if animation.frames])
    if suffix == ".pxl":
        if indexed:
            raise PxlError("source cannot be indexed", "write an image, or leave out --indexed")
        return [Encoded("", _source(asset, report).encode("utf-8", "surrogateescape"))]
    files = []
    for name, picture in _pictures(asset, suffix):
        if indexed and asset.metadata.master:
            picture = with_master_palette(picture, asset.metadata.master)
        # The frames of an Aseprite picture are laid out anew, so repainting needs them as the original file has them.
        may_repaint_aseprite = suffix in LAYERED_SUFFIXES and picture.metadata.file_bytes
        frames_to_repaint = _frames_as_in_file(asset) if may_repaint_aseprite else picture.frames
        must_become_indexed = indexed and picture.metadata.mode != "P"  # "P" is Pillow's name for indexed.
        data = None if must_become_indexed else repainted_file(picture.metadata, frames_to_repaint, suffix)
        if data:
            files.append(Encoded(name, data))
            continue
        if lost := describe_losses(picture, suffix):
            remark = Remark(lost, file=str(asset.path))
            if asset.layout.is_image:
                warn(lost)
            elif remark not in report.remarks:
                report.remarks.append(remark)  # The source still has everything, so this is no warning.
        files.append(Encoded(name, encode_picture(picture, suffix, indexed=indexed, warn=warn)))
    return files


def left_out_of_source(asset: Asset) -> str | None:
    """Describe what an image holds that source cannot, if there is any such thing."""
    metadata = asset.metadata
    lost = []
    if metadata.pixel_ratio != (1, 1):
        lost.append("the pixel ratio of {}:{}".format(*metadata.pixel_ratio))
    if metadata.notes:
        lost.append(f"the text {listed(metadata.notes)}")
    lost += [*metadata.format_only, *metadata.unread]
    return f"the source leaves out {', '.join(lost)}" if lost else None


def _source(asset: Asset, report: Report[Any]) -> str:
    from pxl.language.writer import palette_text, source_text

    if asset.layout.text:  # The source was edited in place, and keeps its comments and layout.
        return asset.layout.text
    for finding in asset.layout.unwritable:
        is_about_whole_file = finding.sprite is None
        if is_about_whole_file or finding.sprite in asset.names:
            report.findings.append(finding)
    if lost := left_out_of_source(asset):
        report.findings.append(Finding("lost_promise", Span.of_file(asset.path), lost, _KEEP_ORIGINAL))
    text = source_text(asset.drawings, asset.animations) or "\n".join(map(palette_text, asset.palettes))
    return credit_comment(asset.metadata.credit) + text


def _pictures(asset: Asset, suffix: str) -> Iterator[tuple[str, Picture]]:
    """Yield the picture for each output file, with its name. The name is empty if the picture holds everything."""
    is_image, metadata = asset.layout.is_image, asset.metadata
    is_png_or_bmp = suffix in (".png", ".bmp")
    is_source_to_stills = is_png_or_bmp and not is_image
    is_animated = asset.animations and not asset.layout.cells  # A sheet stays one picture.
    if suffix in LAYERED_SUFFIXES:
        yield "", layered_picture(asset)
    elif asset.layout.files and (suffix == asset.path.suffix.lower() or is_png_or_bmp):
        # Numbered files stay numbered files.
        for file, drawing, file_metadata in zip(asset.layout.files, asset.drawings, metadata.files, strict=True):
            own_metadata = replace(file_metadata, palette=file_metadata.palette or metadata.palette)
            yield file.stem, still_picture(drawing, own_metadata, _with_background(asset, drawing.pixels))
    elif is_animated and not is_source_to_stills:
        if suffix not in ANIMATION_SUFFIXES:
            raise PxlError(f"a {suffix} file cannot hold an animation", f"use {listed(ANIMATION_SUFFIXES)}")
        for animation in asset.animations:
            picture = animated_picture(animation, metadata)
            frames = [_with_background(asset, pixels) for pixels in picture.frames]
            name = "" if is_image and len(asset.animations) == 1 else animation.name
            yield name, replace(picture, frames=frames)
    elif is_image:
        yield "", still_picture(asset.drawings[0], metadata, still_image(asset))
    else:  # A `.pxl` file gives a picture for each sprite.
        yield from ((drawing.name, still_picture(drawing, metadata)) for drawing in asset.drawings)


def _frames_as_in_file(asset: Asset) -> list[Pixels]:
    """Return an image's frames as its file has them, so a whole sheet is a single frame."""
    if asset.layout.cells:
        return [still_image(asset)]
    return [_with_background(asset, drawing.pixels) for drawing in asset.drawings]


def still_image(asset: Asset) -> Pixels:
    """Return the whole sheet, or the first drawing if the asset is not a sheet."""
    if not asset.layout.cells:
        return _with_background(asset, asset.drawings[0].pixels)
    if asset.layout.stated:  # A data file, or a nine-patch's marks, gave the cells.
        return _with_background(asset, _repacked(asset.layout.stated, asset.drawings))
    width, height = asset.layout.size
    sheet = np.zeros((height, width, 4), np.uint8)
    for drawing, cell in zip(asset.drawings, asset.layout.cells):
        place = drawing.canvas.moved(cell.left, cell.top)
        np.copyto(sheet[place.slices], drawing.pixels, where=drawing.pixels[..., 3:] > 0)
    return _with_background(asset, sheet)


def _repacked(stated: SheetData, drawings: Sequence[Drawing]) -> Pixels:
    """Put the drawings back into the sheet that they were cut from, and update the extruded edges around them."""
    from scipy.ndimage import distance_transform_edt

    original = stated.pixels
    assert original is not None
    sheet = original.copy()
    between_cells = np.ones(original.shape[:2], bool)
    for frame, drawing in zip(stated.frames, drawings, strict=True):
        sheet[frame.cell.slices] = frame.packed(drawing.pixels)
        between_cells[frame.cell.slices] = False
    if sheet[between_cells].any() and not stated.is_nine_patch:
        # A visible pixel that had the colour of the nearest pixel in a frame is extruded, and takes its new colour.
        # For every pixel, SciPy gives the position of the nearest pixel that lies in a cell.
        nearest_ys, nearest_xs = distance_transform_edt(between_cells, return_distances=False, return_indices=True)
        old_nearest_colors = original[nearest_ys, nearest_xs]
        new_nearest_colors = sheet[nearest_ys, nearest_xs]
        is_extruded = (original == old_nearest_colors).all(axis=-1) & (original[..., 3] > 0)
        sheet[is_extruded] = new_nearest_colors[is_extruded]
    return sheet


def _with_background(asset: Asset, pixels: Pixels) -> Pixels:
    """Put back the solid background that was removed when the image was read."""
    key = asset.layout.key
    return np.where(pixels[..., 3:] > 0, pixels, np.array(key, np.uint8)) if key else pixels


def still_picture(drawing: Drawing, metadata: Metadata, pixels: Pixels | None = None) -> Picture:
    """Return a drawing as a Picture. If `pixels` are given, as for a whole sheet, they replace the drawing's own."""
    picture = animated_picture(Animation("", [Frame(drawing, DEFAULT_DURATION)]), metadata)
    return replace(picture, frames=picture.frames if pixels is None else [pixels], durations=())


def animated_picture(animation: Animation, metadata: Metadata) -> Picture:
    """Return an animation as a Picture. Each frame lies at the top left of a canvas that is large enough for all."""
    size = animation.size
    drawings = [frame.drawing for frame in animation.frames]
    pixels = {drawing: padded(drawing.pixels, size) for drawing in dict.fromkeys(drawings)}
    metadata = replace(metadata, repeat=animation.repeat)
    is_from_source = not metadata.format  # Only an image has a format.
    if is_from_source and not metadata.palette:  # The tokens then give the file's palette.
        tokens = dict.fromkeys((token.name, token.color) for drawing in pixels for token in drawing.tokens)
        colors = [color for _, color in tokens]
        metadata = replace(metadata, palette=colors if len(colors) < MOST_COLORS else ())
    return Picture(
        [pixels[drawing] for drawing in drawings],
        [frame.duration for frame in animation.frames],
        animation.loop,
        animation.tags,
        origins=[drawing.origin for drawing in drawings],
        boxes=[drawing.boxes for drawing in drawings],
        borders=[drawing.borders for drawing in drawings],
        metadata=metadata,
    )


def padded(pixels: Pixels, size: Size) -> Pixels:
    """Add empty pixels at the right and the bottom, up to this size."""
    extra_width, extra_height = np.subtract(size, size_of(pixels))
    return np.pad(pixels, ((0, extra_height), (0, extra_width), (0, 0))) if extra_width or extra_height else pixels


def layered_picture(asset: Asset) -> Picture:
    """Lay out an asset for Aseprite: each animation under a tag, then the other sprites, with a layer for each part."""
    frames: list[Frame] = []
    tags: dict[str, Tag] = {}
    # An animated image needs no tag for the whole file, unless it must say that the animation does not loop.
    is_whole_file = asset.layout.is_image and len(asset.animations) == 1 and not asset.layout.cells
    for animation in asset.animations:
        start = len(frames)
        frames += animation.frames
        if not (is_whole_file and animation.loop):
            tags[animation.name] = Tag(start, end=len(frames) - 1, repeat=None if animation.loop else animation.repeat)
        for name, tag in animation.tags.items():
            moved = tag._replace(start=start + tag.start, end=start + tag.end)
            tags[name if is_whole_file else f"{animation.name}.{name}"] = moved
    animated = {drawing.name for drawing in asset.frames()}
    animated |= {drawing.name for animation in asset.animations for drawing in animation.made_from}
    for drawing in asset.drawings:
        if drawing.name in animated:
            continue
        if len(asset.drawings) > 1 and not asset.layout.is_image:
            tags.setdefault(drawing.name, Tag(start=len(frames), end=len(frames)))  # It tags the frame added next.
        frames.append(Frame(drawing, DEFAULT_DURATION))
    whole = Animation("", frames, tags=tags)
    limits.check_frames(len(frames), *whole.size)
    layers = {drawing: _layers(drawing, asset.metadata) for drawing in {frame.drawing for frame in frames}}
    frame_layers = [layers[frame.drawing] for frame in frames]
    picture = animated_picture(whole, asset.metadata)
    return replace(picture, evidence=frame_layers)  # A Picture keeps each frame's layers in `evidence`.


def _layers(drawing: Drawing, metadata: Metadata) -> Evidence:
    """Return the file's only layer, or else one for each part. `left-eye` and `eye-shade` both go on layer `eye`."""
    if len(metadata.layers) == 1:
        return Evidence({metadata.layers[0]: Mask.of(drawing.pixels[..., 3] > 0)})
    indexes_by_part: dict[str, list[int]] = {}
    for index, token in enumerate(drawing.tokens):
        if drawing.pixel_counts[index]:
            match = re.search(r"((left|right)[-_ ])?(?P<first_word>[^\W_]+)", token.name)  # A word has no "_" in it.
            indexes_by_part.setdefault(match["first_word"] if match else token.name, []).append(index)
    return Evidence({part: Mask.of(np.isin(drawing.token_map, indexes)) for part, indexes in indexes_by_part.items()})
