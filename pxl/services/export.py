"""An Asset as the bytes of files, in the format that a suffix names."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pxl import limits
from pxl.color.pixels import Pixels
from pxl.diagnostics import Finding, PxlError, Remark, Span, listed, quoted, raise_first_error
from pxl.formats.images import (
    ANIMATION_SUFFIXES,
    IMAGE_SUFFIXES,
    LAYERED_SUFFIXES,
    STILL_SUFFIXES,
    encode_picture,
    left_out,
    repainted,
)
from pxl.formats.indexed import MOST_COLORS, on_master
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
    name: str  # Of the sprite or animation in it; empty where it holds everything.
    data: bytes


def own_suffix(asset: Asset) -> str:
    """The format of a result when none is asked for."""
    suffix = asset.path.suffix.lower()
    if suffix in STILL_SUFFIXES:
        return suffix
    return ".pxl" if is_source(asset.path) or asset.animations else ".png"


def with_sprites(asset: Asset) -> Asset:
    if not asset.drawings:
        raise_first_error(asset.findings)
        raise PxlError(f"{asset.path} has no sprite")
    return asset


def export(asset: Asset, path: Path, *, indexed: bool = False) -> Report[None]:
    """The files for `path`: one, or one for each sprite. Nothing is written."""
    destination = Destination(file=path)
    if (suffix := destination.suffix) is None or suffix not in OUTPUT_SUFFIXES:
        raise PxlError(f"cannot tell a format from the name {quoted(path)}", f"end it in {', '.join(OUTPUT_SUFFIXES)}")
    report = Report(None, list(asset.findings))
    whole = asset if asset.palettes and suffix == ".pxl" else with_sprites(asset)
    files = encode(whole, suffix, report, indexed=indexed)
    for name, data in files:
        target = destination.path(Input(asset.path), name, suffix, beside=name, is_alone=len(files) == 1)
        report.outputs.append(Output(target, data, quoted(name)))
    return report


def encode(asset: Asset, suffix: str, report: Report[Any], *, indexed: bool = False) -> list[Encoded]:
    """Artwork gives one image. Source gives a PNG for each sprite, or a GIF, APNG or WebP for each animation.

    An Aseprite file holds everything. An image whose pixels are all in their places is repainted, if the format is
    its own, and so keeps all else. What the format cannot hold is added to the report.
    """

    def warn(message: str) -> None:
        report.findings.append(Finding("lost_promise", Span.of_file(asset.path), message, _KEEP_ORIGINAL))

    # An animation whose sprites could not be read has no frame left, and its finding.
    asset = replace(asset, animations=[animation for animation in asset.animations if animation.frames])
    if suffix == ".pxl":
        if indexed:
            raise PxlError("source cannot be indexed", "write an image, or leave out --indexed")
        return [Encoded("", _source(asset, report).encode("utf-8", "surrogateescape"))]
    files = []
    for name, picture in _pictures(asset, suffix):
        if indexed and asset.metadata.master:
            picture = on_master(picture, asset.metadata.master)
        frames = _whole_frames(asset) if suffix in LAYERED_SUFFIXES and picture.metadata.source else picture.frames
        keeps_mode = not indexed or picture.metadata.mode == "P"
        if keeps_mode and (data := repainted(picture.metadata, frames, suffix)):
            files.append(Encoded(name, data))
            continue
        lost = left_out(picture, suffix)
        if lost and asset.layout.is_image:
            warn(lost)
        elif lost and (remark := Remark(lost, file=str(asset.path))) not in report.remarks:
            report.remarks.append(remark)  # An image of source is only a view of it, so --strict lets this pass.
        files.append(Encoded(name, encode_picture(picture, suffix, indexed=indexed, warn=warn)))
    return files


def left_out_of_source(asset: Asset) -> str | None:
    metadata = asset.metadata
    ratio = [] if metadata.pixel_ratio == (1, 1) else ["the pixel ratio of {}:{}".format(*metadata.pixel_ratio)]
    text = [f"the text {listed(metadata.notes)}"] if metadata.notes else []
    lost = [*ratio, *text, *metadata.format_only, *metadata.unread]
    return f"the source leaves out {', '.join(lost)}" if lost else None


def _source(asset: Asset, report: Report[Any]) -> str:
    from pxl.language.writer import palette_text, source_text

    if asset.layout.text:
        return asset.layout.text
    report.findings += (finding for finding in asset.layout.unwritable if finding.sprite in (None, *asset.names))
    if lost := left_out_of_source(asset):
        report.findings.append(Finding("lost_promise", Span.of_file(asset.path), lost, _KEEP_ORIGINAL))
    text = source_text(asset.drawings, asset.animations) or "\n".join(map(palette_text, asset.palettes))
    return credit_comment(asset.metadata.credit) + text


def _pictures(asset: Asset, suffix: str) -> Iterator[tuple[str, Picture]]:
    is_image, metadata = asset.layout.is_image, asset.metadata
    if suffix in LAYERED_SUFFIXES:
        yield "", layered_picture(asset)
    elif asset.layout.files and (suffix == asset.path.suffix.lower() or suffix in (".png", ".bmp")):
        for file, drawing, own in zip(asset.layout.files, asset.drawings, metadata.files, strict=True):
            still = still_picture(drawing, replace(own, palette=own.palette or metadata.palette))
            yield file.stem, replace(still, frames=[_keyed(asset, drawing.pixels)])
    elif asset.animations and not asset.layout.cells and (is_image or suffix not in (".png", ".bmp")):
        if suffix not in ANIMATION_SUFFIXES:
            raise PxlError(f"a {suffix} file cannot hold an animation", f"use {listed(ANIMATION_SUFFIXES)}")
        for animation in asset.animations:
            picture = animated_picture(animation, metadata)
            frames = [_keyed(asset, pixels) for pixels in picture.frames]
            yield "" if is_image and len(asset.animations) == 1 else animation.name, replace(picture, frames=frames)
    elif is_image:
        yield "", replace(still_picture(asset.drawings[0], metadata), frames=[still_image(asset)])
    else:
        yield from ((drawing.name, still_picture(drawing, metadata)) for drawing in asset.drawings)


def _whole_frames(asset: Asset) -> list[Pixels]:
    """The frames of an image as its file has them: a sheet is one."""
    return [still_image(asset)] if asset.layout.cells else [_keyed(asset, drawing.pixels) for drawing in asset.drawings]


def still_image(asset: Asset) -> Pixels:
    """The whole sheet, or else the first drawing."""
    if not asset.layout.cells:
        return _keyed(asset, asset.drawings[0].pixels)
    if asset.layout.stated:
        return _keyed(asset, _repacked(asset.layout.stated, asset.drawings))
    sheet = np.zeros((*asset.layout.size[::-1], 4), np.uint8)
    for drawing, cell in zip(asset.drawings, asset.layout.cells):
        place = drawing.canvas.moved(cell.left, cell.top)
        np.copyto(sheet[place.slices], drawing.pixels, where=drawing.pixels[..., 3:] > 0)
    return _keyed(asset, sheet)


def _repacked(stated: SheetData, drawings: Sequence[Drawing]) -> Pixels:
    """What lies outside the frames stays, but a frame's extruded edge follows the pixel that it repeats."""
    from scipy.ndimage import distance_transform_edt

    assert stated.pixels is not None
    sheet, is_outside = stated.pixels.copy(), np.ones(stated.pixels.shape[:2], bool)
    for frame, drawing in zip(stated.frames, drawings, strict=True):
        sheet[frame.cell.slices] = frame.packed(drawing.pixels)
        is_outside[frame.cell.slices] = False
    if sheet[is_outside].any() and not stated.is_nine_patch:
        nearest = tuple(distance_transform_edt(is_outside, return_distances=False, return_indices=True))
        repeats = (stated.pixels == stated.pixels[nearest]).all(-1) & (stated.pixels[..., 3] > 0)
        sheet[repeats] = sheet[nearest][repeats]
    return sheet


def _keyed(asset: Asset, pixels: Pixels) -> Pixels:
    """On the solid background that was taken out when the image was read."""
    key = asset.layout.key
    return np.where(pixels[..., 3:] > 0, pixels, np.array(key, np.uint8)) if key else pixels


def still_picture(drawing: Drawing, metadata: Metadata) -> Picture:
    return replace(animated_picture(Animation("", [Frame(drawing, DEFAULT_DURATION)]), metadata), durations=())


def animated_picture(animation: Animation, metadata: Metadata) -> Picture:
    """Each frame lies at the top left of a canvas that holds them all."""
    drawings, (width, height) = [frame.drawing for frame in animation.frames], animation.size
    pixels = {one: one.pixels for one in drawings}
    for one in (one for one in pixels if one.size != (width, height)):
        pixels[one] = np.pad(one.pixels, ((0, height - one.size[1]), (0, width - one.size[0]), (0, 0)))
    metadata = replace(metadata, repeat=animation.repeat)
    if not (metadata.palette or metadata.format):  # Source has a palette too.
        colors = {(token.name, token.color): None for one in pixels for token in one.tokens}
        metadata = replace(metadata, palette=[color for _, color in colors] if len(colors) < MOST_COLORS else ())
    return Picture(
        [pixels[one] for one in drawings],
        [frame.duration for frame in animation.frames],
        animation.loop,
        animation.tags,
        origins=[one.origin for one in drawings],
        boxes=[one.boxes for one in drawings],
        borders=[one.borders for one in drawings],
        metadata=metadata,
    )


def layered_picture(asset: Asset) -> Picture:
    """For an editor: each animation under a tag, then the sprites that none shows, with a layer for each part."""
    frames: list[Frame] = []
    tags: dict[str, Tag] = {}
    for animation in asset.animations:
        start = len(frames)
        frames += animation.frames
        # An image's only animation is the file itself, and its tags are the artist's own.
        is_whole_file = asset.layout.is_image and len(asset.animations) == 1 and not asset.layout.cells
        if not (is_whole_file and animation.loop):
            tags[animation.name] = Tag(start, len(frames) - 1, repeat=None if animation.loop else animation.repeat)
        for name, tag in animation.tags.items():
            moved = tag._replace(start=start + tag.start, end=start + tag.end)
            tags[name if is_whole_file else f"{animation.name}.{name}"] = moved
    shown = {one.name for one in asset.frames()} | {one.name for each in asset.animations for one in each.made_from}
    for drawing in (drawing for drawing in asset.drawings if drawing.name not in shown):
        if len(asset.drawings) > 1 and not asset.layout.is_image:
            tags.setdefault(drawing.name, Tag(len(frames), len(frames)))
        frames.append(Frame(drawing, DEFAULT_DURATION))
    whole = Animation("", frames, tags=tags)
    limits.check_frames(len(frames), *whole.size)
    layers = {drawing: _layers(drawing, asset.metadata) for drawing in {frame.drawing for frame in frames}}
    return replace(animated_picture(whole, asset.metadata), evidence=[layers[frame.drawing] for frame in frames])


def _layers(drawing: Drawing, metadata: Metadata) -> Evidence:
    """The file's only layer, or else one for each part: the first word of a token, after any "left" or "right"."""
    if len(metadata.layers) == 1:
        return Evidence({metadata.layers[0]: Mask.of(drawing.pixels[..., 3] > 0)})
    tokens: dict[str, list[int]] = {}
    for index, token in enumerate(drawing.tokens):
        if drawing.pixel_counts[index]:
            word = re.search(r"(?:(?:left|right)[-_ ])?([^\W_]+)", token.name)
            tokens.setdefault(word[1] if word else token.name, []).append(index)
    return Evidence({part: Mask.of(np.isin(drawing.token_map, own)) for part, own in tokens.items()})
