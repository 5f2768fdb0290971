"""Any file as an Asset: source as it is declared, and an image through a palette or the analyser."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pxl.diagnostics import Finding, Span, listed, quoted
from pxl.formats.files import about
from pxl.formats.pillow import picture_of
from pxl.language.credit import read_credit
from pxl.language.document import Document
from pxl.language.nodes import Node
from pxl.resolve.animations import animate
from pxl.resolve.module import Module
from pxl.resolve.pictures import Drawn
from pxl.semantics.animation import Animation, Frame
from pxl.semantics.asset import DEFAULT_CONFIDENCE, Asset, Layout, TokenOrigins
from pxl.semantics.drawing import Drawing
from pxl.semantics.metadata import Metadata
from pxl.workspace.discovery import is_source
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.workspace import Workspace

if TYPE_CHECKING:
    from pxl.workspace.image_frames import ImageFrames

IN_MEMORY = Path("<memory>")
NamedPictures = Iterable[tuple[str, Drawn]]


def load(workspace: Workspace, path: Path, options: ImageOptions | None = None, *, analyze: bool = True) -> Asset:
    """Raises PxlError if the file cannot be read at all. Without `analyze`, an image gets no inferred roles."""
    if not is_source(path):
        return load_images(workspace, [path], options or ImageOptions(), analyze=analyze)[0]
    workspace.sound_config(path)
    return source_asset(workspace.open(path))


def pictures(module: Module) -> Iterator[tuple[str, Drawn]]:
    """Each sprite, variant and composition, drawn only when its turn comes, so that a check need not keep any."""
    return ((name, module.drawn(name)) for name in module.document.pictures)


def source_asset(module: Module, drawn: NamedPictures | None = None) -> Asset:
    """`drawn` is its `pictures`, if the caller has them already."""
    document, made = module.document, [one for _, one in drawn or pictures(module)]
    findings = [*document.findings, *module.names.check_imports(), *(f for one in made for f in one.findings)]
    animations = [animate(module, one, findings) for one in document.animations.values()]
    return Asset(
        module.path,
        [one.drawing for one in made if one.drawing],
        animations,
        list(document.palettes.values()),
        Layout(unwritable=list(_unwritable(document))),
        findings=list(dict.fromkeys(findings)),
        metadata=source_metadata(document),
    )


def source_metadata(document: Document) -> Metadata:
    return Metadata(text=read_credit(document.source.text))


def _unwritable(document: Document) -> Iterator[Finding]:
    def lost(what: str, span: Span, sprite: str | None = None) -> Finding:
        return Finding("lost_promise", span, f"the new source leaves out {what}", "add that to it by hand", sprite)

    for name, sprite in document.sprites.items():
        metadata = document.nodes["sprite", name].get("metadata")
        own = [key for key in metadata if key not in ("origin", "boxes")] if isinstance(metadata, Node) else []
        if own:
            yield lost(f"the metadata {listed(own)} of {quoted(name)}", sprite.span, name)
    for name in document.state_rules:
        node = document.nodes["state-rules", name]
        yield lost(f"the state rules {quoted(name)}", Span(document.source, node.start, node.end))


def options_for(workspace: Workspace, path: Path, options: ImageOptions) -> ImageOptions:
    """These choices on top of the image's `[artwork]` settings."""
    config = workspace.sound_config(path)
    with about(config.source.name):
        return options.under(config.artwork(path), config.root) if config.root else options


def load_pixels(image: Any, options: ImageOptions) -> Asset:
    """A Pillow image or an array."""
    from pxl.workspace.image_frames import cut_picture

    frames = cut_picture(picture_of(image), IN_MEMORY, options)
    return image_assets(Workspace(use_project=False), [(IN_MEMORY, frames)], options, name="sprite")[0]


def load_images(workspace: Workspace, paths: Sequence[Path], options: ImageOptions, **choices: Any) -> list[Asset]:
    """Images that share one palette and one analysis. The first one's settings choose the palette."""
    from pxl.workspace.image_frames import read_frames

    images = [(path, read_frames(path, workspace.files, options_for(workspace, path, options))) for path in paths]
    return image_assets(workspace, images, options_for(workspace, paths[0], options), **choices)


def image_assets(
    workspace: Workspace,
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
