"""Drawings and animations as the Pictures that image files are written from."""

import re
from dataclasses import replace

import numpy as np

from pxl import limits
from pxl.formats.indexed import MOST_COLORS
from pxl.formats.picture import Picture
from pxl.geometry.mask import Mask
from pxl.semantics.animation import DEFAULT_DURATION, Animation, Frame, Tag
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing
from pxl.semantics.evidence import Evidence
from pxl.semantics.metadata import Metadata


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
