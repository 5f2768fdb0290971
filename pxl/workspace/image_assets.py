"""Images as Assets."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from pxl.diagnostics import Remark, Span, counted, listed, xy
from pxl.labels.labelling import joined
from pxl.semantics.animation import Animation, Frame
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing
from pxl.workspace.characters import Character, Characters
from pxl.workspace.discovery import Input
from pxl.workspace.image_animations import sheet_animations
from pxl.workspace.image_frames import ImageFrames
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.image_reading import options_for, read_image
from pxl.workspace.image_tokens import Choices, LabelledFrames, label_together
from pxl.workspace.label_files import LabelFile
from pxl.workspace.sequences import Projects, join_sequences

_MOST_UNSURE_LISTED = 4


class LabelledProjects(Projects, Protocol):
    """The part of a Workspace that loading an image needs."""

    def characters(self, options: ImageOptions) -> Characters: ...
    def labelled_frames(self, character: Character, choices: Choices, /) -> LabelledFrames | None: ...


def load_together(
    workspace: LabelledProjects, paths: Sequence[Path], choices: Choices, name: str | None = None
) -> list[Asset]:
    """Load images so that they share one palette. Those that have no labels are read as one character.

    A single image is read with the other frames of its character. A numbered frame stands for its whole sequence.
    """
    images = {path: read_image(workspace, path, choices.options, hints=True) for path in paths}
    first = paths[0]
    if len(paths) == 1:
        labelled = label_with_character(workspace, first, images[first], choices)
        assets = [image_asset(first, images[first], labelled, name)]
    else:
        labelled = _label_by_label_file(workspace, images, choices, name or first.stem)
        assets = [image_asset(path, image, labelled) for path, image in images.items()]
    return [_with_settings(workspace, asset, choices.options) for asset in assets]


def load_as_one(
    workspace: LabelledProjects, paths: Sequence[Path], options: ImageOptions, name: str | None = None
) -> Asset:
    """Load images as `load_together` does, and join them into one Asset."""
    inputs = join_sequences(workspace, map(Input, dict.fromkeys(paths)), options)
    assets = load_together(workspace, [file.path for file in inputs], Choices(options), name)
    first = assets[0]
    if len(assets) == 1:
        return first
    drawings = [drawing for asset in assets for drawing in asset.drawings]
    animations = [animation for asset in assets for animation in asset.animations]
    remarks = [remark for asset in assets for remark in asset.remarks]
    return Asset(first.path, drawings, animations, origins=first.origins, remarks=remarks, metadata=first.metadata)


def label_with_character(
    workspace: LabelledProjects, path: Path, image: ImageFrames, choices: Choices
) -> LabelledFrames:
    """Give an image its tokens, together with the other images of its character if it has any."""
    needs_character = choices.analyze or options_for(workspace, path, choices.options).palette
    if needs_character:
        character = workspace.characters(choices.options).of(path)
    else:  # The tokens will only be named after their colours, so the other images do not matter.
        character = Character(image.layout.title or path.stem, images=(path,))
    if len(character.images) > 1:
        labelled = workspace.labelled_frames(character, choices)
        if labelled and labelled.has(image):  # They include every frame of this image.
            return labelled
    return label_together(workspace, [(path, image)], character, choices)


def _label_by_label_file(
    workspace: LabelledProjects, images: dict[Path, ImageFrames], choices: Choices, name: str
) -> LabelledFrames:
    """Give tokens to the images of each label file together, and to those with none together. Join the results."""
    groups: dict[LabelFile | None, list[tuple[Path, ImageFrames]]] = {}
    for path, image in images.items():
        label_file = workspace.characters(choices.options).label_file(path) if choices.analyze else None
        groups.setdefault(label_file, []).append((path, image))
    results = []
    for label_file, group in groups.items():
        result = label_together(workspace, group, Character(name, images=(), label_file=label_file), choices)
        if label_file and result.labelling.palette.colors != label_file.token_colors:
            # What a new colour stands for may show only in the character's other frames. Any image leads to them all.
            first_path, first_image = group[0]
            whole = label_with_character(workspace, first_path, first_image, choices)
            if all(whole.has(image) for _, image in group):
                result = whole
        results.append(result)
    frames = [frame for result in results for frame in result.frames]
    labelling = joined([result.labelling for result in results])
    return replace(results[0], frames=frames, labelling=labelling)


def _with_settings(workspace: Projects, asset: Asset, options: ImageOptions) -> Asset:
    """Apply the `seamless` and animation settings of `[artwork]`."""
    config = workspace.config(asset.path)
    seamless = config.artwork(asset.path).get("seamless")
    if seamless:
        asset = replace(asset, layout=replace(asset.layout, seamless=seamless))
    if asset.layout.cells:
        # On a sheet, the `sequence` option means that each row is one animation.
        by_rows = bool(options_for(workspace, asset.path, options).sequence)
        asset = replace(asset, animations=list(sheet_animations(asset, config, by_rows=by_rows)))
    return asset


def image_asset(path: Path, image: ImageFrames, labelled: LabelledFrames, name: str | None = None) -> Asset:
    """Make the Asset of an image from its frames and the tokens that `labelled` gave them."""
    stem = name or image.layout.title or path.stem
    picture = image.picture
    drawings = [
        _named_drawing(drawing, index, path, image, stem) for index, drawing in enumerate(labelled.drawings(image))
    ]
    doubts = {drawing.name: doubt for drawing, doubt in zip(drawings, labelled.doubts(image))}
    token_origins = replace(labelled.origins, doubts=doubts)

    metadata = picture.metadata
    # The picture's origin points and boxes are its slices. They belong to the whole picture, so cells cannot keep them.
    has_slices = any(picture.origins) or any(picture.boxes)
    if image.layout.cells and has_slices:
        metadata = replace(metadata, unread=[*metadata.unread, "the slices of the sheet"])
    if token_origins.given and not metadata.palette:  # A given palette stands in for the one that the file lacks.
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
    is_single_picture = not layout.cells and len(image.frames) <= 1
    name = stem if is_single_picture else layout.frame_name(stem, index)
    if index < len(layout.files):  # Each frame of a sequence has a file of its own.
        path = layout.files[index]
        if stem == layout.title:  # The caller did not ask for another name.
            name = path.stem
    if layout.stated:  # A file beside the sheet describes its frames.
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
    redrawn = [name for name, doubt in asset.origins.doubts.items() if doubt.redrawn]
    if redrawn:
        which = f" in {listed(redrawn, _MOST_UNSURE_LISTED)}" if len(asset.drawings) > 1 else ""
        return [Remark(f"redrawn{which}, so its labels no longer fit; pxl label reads it anew", file=str(asset.path))]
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
    advice = "keep the guess with pxl label, or correct it with pxl edit"
    return [Remark(f"unsure of the part of {count}: {where}; {advice}", file=str(asset.path))]
