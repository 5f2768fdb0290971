"""Images as Assets, read through a palette or the analyser."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from pxl.diagnostics import Span
from pxl.formats.files import about
from pxl.semantics.animation import Animation, Frame
from pxl.semantics.asset import DEFAULT_CONFIDENCE, Asset, TokenOrigins
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette
from pxl.workspace.files import Files
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.settings import Config

if TYPE_CHECKING:
    from pxl.workspace.image_frames import ImageFrames


class Surroundings(Protocol):
    """What reading an image needs of a Workspace, which itself reads the images that source imports."""

    files: Files

    def sound_config(self, path: Path) -> Config: ...
    def palette(self, written: str, folder: Path = ...) -> Palette: ...


def options_for(workspace: Surroundings, path: Path, options: ImageOptions) -> ImageOptions:
    """These choices on top of the image's `[artwork]` settings."""
    config = workspace.sound_config(path)
    with about(config.source.name):
        return options.under(config.artwork(path), config.root) if config.root else options


def load_images(workspace: Surroundings, paths: Sequence[Path], options: ImageOptions, **choices: Any) -> list[Asset]:
    """Images that share one palette and one analysis. The first one's settings choose the palette."""
    from pxl.workspace.image_frames import read_frames

    images = [(path, read_frames(path, workspace.files, options_for(workspace, path, options))) for path in paths]
    return image_assets(workspace, images, options_for(workspace, paths[0], options), **choices)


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
    title = name or images[0][0].stem
    with about(images[0][0]):
        given = workspace.palette(options.palette, options.palette_folder) if options.palette else None
        if given and (given.roles or given.relationships or given.marks or not analyze):
            analysis = analyzer.apply_palette(frames, given, evidence)
            analysis.flats, analysis.unsettled = marks.corrected(analysis.flats, analysis.unsettled, analysis.palette)
        elif analyze and all(image.is_pixel_art for _, image in images):
            names = {color: token for token, color in reversed(list(given.colors.items()))} if given else {}
            analysis = analyzer.infer_roles(frames, title, evidence, confidence, names)
        else:
            analysis = analyzer.name_colors(frames, title)
    reasons = {subject: (why.confidence, why.reason) for subject, why in analysis.reasons.items()}
    assets, drawings, start = [], analysis.drawings(), 0
    for path, image in images:
        own = slice(start, start := start + len(image.frames))
        origins = TokenOrigins(reasons, given, analysis.off_palette, analysis.unsettled[own])
        assets.append(_image_asset(path, title if len(images) == 1 else path.stem, image, drawings[own], origins))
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
    if len(picture.frames) > 1:
        frames = [Frame(drawing, max(1, duration)) for drawing, duration in zip(named, picture.durations)]
        animations.append(Animation(stem, frames, picture.loop, picture.tags, span, repeat=metadata.repeat))
    return Asset(
        path, named, animations, layout=image.layout, origins=origins, remarks=image.remarks, metadata=metadata
    )
