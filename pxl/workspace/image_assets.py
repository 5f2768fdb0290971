"""Images as Assets."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from pxl.diagnostics import Remark, Span, counted, xy
from pxl.semantics.animation import Animation, Frame
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing
from pxl.workspace.characters import Character, Characters
from pxl.workspace.image_animations import sheet_animations
from pxl.workspace.image_frames import ImageFrames
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.image_reading import Surroundings, options_for, read_image
from pxl.workspace.image_tokens import Choices, Reading, joined_readings, read_together
from pxl.workspace.label_files import LabelFile

_MOST_UNSURE_LISTED = 4


class Readings(Surroundings, Protocol):
    """What loading an image needs of a Workspace."""

    def characters(self, options: ImageOptions) -> Characters: ...
    def reading(self, character: Character, choices: Choices) -> Reading | None: ...


def load_together(workspace: Readings, paths: Sequence[Path], choices: Choices, name: str | None = None) -> list[Asset]:
    """Load images so that they share one palette. Those that have no labels are read as one character.

    A single image is read with the other frames of its character. A numbered frame stands for its whole sequence.
    """
    images = {path: read_image(workspace, path, options_for(workspace, path, choices.options)) for path in paths}
    if len(paths) == 1:
        path = paths[0]
        assets = [image_asset(path, images[path], reading_of(workspace, path, images[path], choices), name)]
    else:
        reading = _shared_reading(workspace, images, choices, name or paths[0].stem)
        assets = [image_asset(path, image, reading) for path, image in images.items()]
    return [_with_settings(workspace, asset, choices.options) for asset in assets]


def reading_of(workspace: Readings, path: Path, image: ImageFrames, choices: Choices) -> Reading:
    """Give an image its tokens, together with the other images of its character if it has any."""
    if choices.analyze or options_for(workspace, path, choices.options).palette:
        character = workspace.characters(choices.options).of(path)
    else:
        character = Character(image.layout.title or path.stem, (path,))
    if len(character.images) > 1:
        reading = workspace.reading(character, choices)
        if reading and reading.has(image):
            return reading
    return read_together(workspace, [(path, image)], character, choices)


def _shared_reading(workspace: Readings, images: dict[Path, ImageFrames], choices: Choices, name: str) -> Reading:
    """Read the images of each label file together, and those with none together, and join the results."""
    groups: dict[LabelFile | None, list[tuple[Path, ImageFrames]]] = {}
    for path, image in images.items():
        label_file = workspace.characters(choices.options).label_file(path) if choices.analyze else None
        groups.setdefault(label_file, []).append((path, image))
    readings = []
    for label_file, group in groups.items():
        readings.append(read_together(workspace, group, Character(name, (), label_file), choices))
    return joined_readings(readings)


def _with_settings(workspace: Readings, asset: Asset, options: ImageOptions) -> Asset:
    """Apply the `seamless` and animation settings of `[artwork]`."""
    config = workspace.config(asset.path)
    seamless = config.artwork(asset.path).get("seamless")
    if seamless:
        asset = replace(asset, layout=replace(asset.layout, seamless=seamless))
    if asset.layout.cells:
        by_rows = bool(options_for(workspace, asset.path, options).sequence)
        asset = replace(asset, animations=list(sheet_animations(asset, config, by_rows=by_rows)))
    return asset


def image_asset(path: Path, image: ImageFrames, reading: Reading, name: str | None = None) -> Asset:
    """Make the Asset of an image from its frames and the tokens that `reading` gave them."""
    stem = name or image.layout.title or path.stem
    picture = image.picture
    drawings = [
        _named_drawing(drawing, index, path, image, stem) for index, drawing in enumerate(reading.drawings(image))
    ]
    doubts = {drawing.name: doubt for drawing, doubt in zip(drawings, reading.doubts(image))}
    token_origins = replace(reading.origins, doubts=doubts)

    metadata = picture.metadata
    if image.layout.cells and (any(picture.origins) or any(picture.boxes)):
        metadata = replace(metadata, unread=[*metadata.unread, "the slices of the sheet"])
    if token_origins.given and not metadata.palette:
        metadata = replace(metadata, palette=list(token_origins.given.colors.values()))

    animations = []
    if len(picture.frames) > 1:
        frames = [Frame(drawing, max(1, duration)) for drawing, duration in zip(drawings, picture.durations)]
        span = Span.of_file(path)
        animations.append(Animation(stem, frames, picture.loop, picture.tags, span, repeat=metadata.repeat))
    asset = Asset(path, drawings, animations, layout=image.layout, origins=token_origins, metadata=metadata)
    return replace(asset, remarks=[*image.remarks, *unsure_remarks(asset)])


def _named_drawing(drawing: Drawing, index: int, path: Path, image: ImageFrames, stem: str) -> Drawing:
    """Give the drawing of frame `index` its name, its file, and the origin, boxes and borders of that frame."""
    layout, picture = image.layout, image.picture
    name = layout.frame_name(stem, index) if layout.cells or len(image.frames) > 1 else stem
    if index < len(layout.files):  # Each frame of a sequence has a file of its own.
        path = layout.files[index]
        if stem == layout.title:  # The caller did not ask for another name.
            name = path.stem
    if layout.stated:
        frame = layout.stated.frames[index]
        origin, boxes, borders = frame.origin, frame.boxes, frame.borders
    elif layout.cells:
        origin, boxes, borders = None, {}, None
    else:
        origin = picture.origins[index] if picture.origins else None
        boxes = picture.boxes[index] if picture.boxes else {}
        borders = picture.borders[index] if picture.borders else None
    return replace(drawing, name=name, span=Span.of_file(path), origin=origin, boxes=boxes, borders=borders)


def unsure_remarks(asset: Asset) -> list[Remark]:
    """Return a remark that lists the changed pixels whose part the labels could not settle, if there are any."""
    masks = {name: doubt.unsure for name, doubt in asset.origins.doubts.items() if doubt.unsure}
    if not masks:
        return []
    first_name, first_mask = next(iter(masks.items()))
    where = ", ".join(map(xy, first_mask.points(_MOST_UNSURE_LISTED)))
    if len(first_mask) > _MOST_UNSURE_LISTED:
        where += " and more"
    if len(asset.drawings) > 1:
        where += f" in {first_name}"
    if len(masks) > 1:
        where += f", and others in {counted(len(masks) - 1, 'frame')}"
    count = counted(sum(map(len, masks.values())), "changed pixel")
    return [Remark(f"unsure of the part of {count}: {where}", file=str(asset.path))]
