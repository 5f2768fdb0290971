"""Images as Assets, read through a palette or the analyser."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from pxl.color.names import hex_name
from pxl.diagnostics import Span
from pxl.formats.files import about
from pxl.semantics.animation import Animation, Frame
from pxl.semantics.asset import DEFAULT_CONFIDENCE, Asset, TokenOrigins
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette
from pxl.workspace.discovery import Input
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.sequences import Projects, as_pieces, sequence_name, sequence_of
from pxl.workspace.settings import Config

if TYPE_CHECKING:
    from pxl.workspace.image_frames import ImageFrames


class Surroundings(Projects, Protocol):
    """What reading an image needs of a Workspace, which itself reads the images that source imports."""

    def sound_config(self, path: Path) -> Config: ...
    def palette(self, written: str, folder: Path = ...) -> Palette: ...


def options_for(workspace: Surroundings, path: Path, options: ImageOptions) -> ImageOptions:
    """These choices on top of the image's `[artwork]` settings."""
    config = workspace.sound_config(path)
    with about(config.source.name):
        return options.under(config.artwork(path), config.root) if config.root else options


def load_images(workspace: Surroundings, paths: Sequence[Path], options: ImageOptions, **choices: Any) -> list[Asset]:
    """Images that share one palette and one analysis. The first one's settings choose the palette.

    One numbered frame stands for its whole sequence. Where several of them are given, each stands for itself.
    """
    if len(as_pieces(workspace, map(Input, paths), options)) < len(paths):
        options = replace(options, sequence=False)
    images = [(path, read_image(workspace, path, options_for(workspace, path, options))) for path in paths]
    assets = image_assets(workspace, images, options_for(workspace, paths[0], options), **choices)
    return [_with_sheet_animations(workspace, asset, options) for asset in assets]


def read_image(workspace: Surroundings, path: Path, options: ImageOptions, *, hints: bool = True) -> "ImageFrames":
    """Its pixels, and those of the other numbered frames if it is one of a sequence."""
    from pxl.workspace.image_animations import sequence_picture
    from pxl.workspace.image_frames import cut_picture, read_frames

    if not (files := sequence_of(workspace, path, options)):
        return read_frames(path, workspace.files, options, hints=hints)
    image = cut_picture(sequence_picture(files, workspace.files, workspace.config(path)), path, options, hints=hints)
    return replace(image, layout=replace(image.layout, files=files, title=sequence_name(files)))


def _with_sheet_animations(workspace: Surroundings, asset: Asset, options: ImageOptions) -> Asset:
    from pxl.workspace.image_animations import sheet_animations

    if not asset.layout.cells:
        return asset
    by_rows = bool(options_for(workspace, asset.path, options).sequence)
    return replace(asset, animations=list(sheet_animations(asset, workspace.config(asset.path), by_rows=by_rows)))


def image_assets(
    workspace: Surroundings,
    images: Sequence[tuple[Path, "ImageFrames"]],
    options: ImageOptions,
    *,
    analyze: bool = True,
    confidence: float = DEFAULT_CONFIDENCE,
    name: str | None = None,
) -> list[Asset]:
    from pxl.analysis import analyzer, marks

    frames = [frame for _, image in images for frame in image.frames]
    has_evidence = all(image.evidence for _, image in images)
    evidence = [one for _, image in images for one in image.evidence] if has_evidence else []
    title = name or images[0][1].layout.title or images[0][0].stem
    with about(images[0][0]):
        given = workspace.palette(options.palette, options.palette_folder) if options.palette else None
        if given and (given.roles or given.relationships or given.marks or not analyze):
            analysis = analyzer.apply_palette(frames, given, evidence)
            analysis.flats, analysis.unsettled = marks.corrected(analysis.flats, analysis.unsettled, analysis.palette)
        elif analyze and all(image.is_pixel_art for _, image in images):
            names = {color: token for token, color in reversed(list(given.colors.items()))} if given else {}
            names = {color: token for color, token in names.items() if token != hex_name(color)}
            analysis = analyzer.infer_roles(frames, title, evidence, confidence, names)
        else:
            analysis = analyzer.name_colors(frames, title)
    reasons = {subject: (why.confidence, why.reason) for subject, why in analysis.reasons.items()}
    assets, drawings, start = [], analysis.drawings(), 0
    for path, image in images:
        own = slice(start, start := start + len(image.frames))
        origins = TokenOrigins(reasons, given, analysis.off_palette, analysis.unsettled[own])
        stem = title if len(images) == 1 else image.layout.title or path.stem
        assets.append(_image_asset(path, stem, image, drawings[own], origins))
    return assets


def _image_asset(path: Path, stem: str, image: "ImageFrames", drawings: list[Drawing], origins: TokenOrigins) -> Asset:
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
        name = f"{stem}-{index}" if is_sheet or len(drawings) > 1 else stem
        named.append(replace(drawing, name=name, span=span, origin=origin, boxes=boxes, borders=borders))
    for index, file in enumerate(image.layout.files):
        name = file.stem if stem == image.layout.title else named[index].name
        named[index] = replace(named[index], name=name, span=Span.of_file(file))
    if len(picture.frames) > 1:
        frames = [Frame(drawing, max(1, duration)) for drawing, duration in zip(named, picture.durations)]
        animations.append(Animation(stem, frames, picture.loop, picture.tags, span, repeat=metadata.repeat))
    return Asset(
        path, named, animations, layout=image.layout, origins=origins, remarks=image.remarks, metadata=metadata
    )
