"""Images as Assets."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from pxl.diagnostics import Remark, Span, counted, xy
from pxl.semantics.animation import Animation, Frame
from pxl.semantics.asset import Asset
from pxl.workspace.characters import Character, Characters
from pxl.workspace.image_animations import sheet_animations
from pxl.workspace.image_frames import ImageFrames
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.image_reading import Surroundings, options_for, read_image
from pxl.workspace.image_tokens import Choices, Reading, joined_readings, read_together
from pxl.workspace.label_files import LabelFile

_UNSURE_NAMED = 4


class Readings(Surroundings, Protocol):
    """What loading an image needs of a Workspace."""

    def characters(self, options: ImageOptions) -> Characters: ...
    def reading(self, character: Character, choices: Choices) -> Reading | None: ...


def load_image(workspace: Readings, path: Path, choices: Choices, name: str | None = None) -> Asset:
    """It is read with the other frames of its character. One numbered frame stands for its whole sequence."""
    options = options_for(workspace, path, choices.options)
    image = read_image(workspace, path, options)
    asset = image_asset(path, image, reading_of(workspace, path, image, choices), name)
    return _with_settings(workspace, asset, options)


def reading_of(workspace: Readings, path: Path, image: ImageFrames, choices: Choices) -> Reading:
    character = Character(image.layout.title or path.stem, (path,))
    if choices.analyze or options_for(workspace, path, choices.options).palette:
        character = workspace.characters(choices.options).of(path)
    if len(character.images) > 1:
        reading = workspace.reading(character, choices)
        if reading and reading.has(image):
            return reading
    return read_together(workspace, [(path, image)], character, choices)


def load_together(workspace: Readings, paths: Sequence[Path], choices: Choices, name: str | None = None) -> list[Asset]:
    """Images with one palette. Those that have no labels are read as one character."""
    if len(paths) == 1:
        return [load_image(workspace, paths[0], choices, name)]
    images = {path: read_image(workspace, path, options_for(workspace, path, choices.options)) for path in paths}
    groups: dict[LabelFile | None, list[tuple[Path, ImageFrames]]] = {}
    for path, image in images.items():
        label_file = workspace.characters(choices.options).label_file(path) if choices.analyze else None
        groups.setdefault(label_file, []).append((path, image))
    title = name or paths[0].stem
    readings = [read_together(workspace, own, Character(title, (), file), choices) for file, own in groups.items()]
    reading = joined_readings(readings)
    assets = [image_asset(path, image, reading) for path, image in images.items()]
    return [_with_settings(workspace, one, options_for(workspace, one.path, choices.options)) for one in assets]


def _with_settings(workspace: Readings, asset: Asset, options: ImageOptions) -> Asset:
    """With what `[artwork]` says of it besides how it is read."""
    config = workspace.config(asset.path)
    seamless = config.artwork(asset.path).get("seamless")
    if seamless:
        asset = replace(asset, layout=replace(asset.layout, seamless=seamless))
    if asset.layout.cells:
        asset = replace(asset, animations=list(sheet_animations(asset, config, by_rows=bool(options.sequence))))
    return asset


def image_asset(path: Path, image: ImageFrames, reading: Reading, name: str | None = None) -> Asset:
    stem, drawings, origins = name or image.layout.title or path.stem, reading.drawings(image), reading.origins
    picture, span, is_sheet = image.picture, Span.of_file(path), bool(image.layout.cells)
    named, animations, metadata = [], [], picture.metadata
    if is_sheet and (any(picture.origins) or any(picture.boxes)):
        metadata = replace(metadata, unread=[*metadata.unread, "the slices of the sheet"])
    if origins.given and not metadata.palette:
        metadata = replace(metadata, palette=list(origins.given.colors.values()))
    for index, drawing in enumerate(drawings):
        origin = picture.origins[index] if picture.origins and not is_sheet else None
        boxes = picture.boxes[index] if picture.boxes and not is_sheet else {}
        borders = picture.borders[index] if picture.borders and not is_sheet else None
        if image.layout.stated:
            stated = image.layout.stated.frames[index]
            origin, boxes, borders = stated.origin, stated.boxes, stated.borders
        name = image.layout.frame_name(stem, index) if is_sheet or len(drawings) > 1 else stem
        named.append(replace(drawing, name=name, span=span, origin=origin, boxes=boxes, borders=borders))
    for index, file in enumerate(image.layout.files):
        name = file.stem if stem == image.layout.title else named[index].name
        named[index] = replace(named[index], name=name, span=Span.of_file(file))
    if len(picture.frames) > 1:
        frames = [Frame(drawing, max(1, duration)) for drawing, duration in zip(named, picture.durations)]
        animations.append(Animation(stem, frames, picture.loop, picture.tags, span, repeat=metadata.repeat))
    origins = replace(origins, doubts={drawing.name: doubt for drawing, doubt in zip(named, reading.doubts(image))})
    asset = Asset(path, named, animations, layout=image.layout, origins=origins, metadata=metadata)
    return replace(asset, remarks=[*image.remarks, *unsure_remarks(asset)])


def unsure_remarks(asset: Asset) -> list[Remark]:
    """One line that says which pixels were not in the labels, and could not be told from them."""
    unsure = {name: doubt.unsure for name, doubt in asset.origins.doubts.items() if doubt.unsure}
    if not unsure:
        return []
    name, first = next(iter(unsure.items()))
    places = ", ".join(map(xy, first.points(_UNSURE_NAMED))) + (" and more" if len(first) > _UNSURE_NAMED else "")
    where = f"{places} in {name}" if len(asset.drawings) > 1 else places
    others = f", and others in {counted(len(unsure) - 1, 'frame')}" if len(unsure) > 1 else ""
    count = counted(sum(map(len, unsure.values())), "changed pixel")
    return [Remark(f"unsure of the part of {count}: {where}{others}", file=str(asset.path))]
