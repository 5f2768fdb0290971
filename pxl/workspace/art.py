"""Any input as drawings: source as it is declared, and artwork through a palette or the analyser."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pxl.analysis.anchors import DEFAULT_CONFIDENCE
from pxl.diagnostics import Finding, Remark, Span, listed, quoted, raise_first_error
from pxl.formats.files import about
from pxl.formats.images import IMAGE_SUFFIXES, pixels_of
from pxl.formats.picture import Picture
from pxl.language.document import Document
from pxl.language.nodes import Node
from pxl.resolve.animations import animate
from pxl.semantics.animation import Animation, Frame
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette
from pxl.workspace.discovery import SOURCE_SUFFIXES, is_source
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.palette_lookup import find_palette
from pxl.workspace.settings import Config
from pxl.workspace.workspace import Workspace

if TYPE_CHECKING:
    from pxl.analysis.analyzer import Analysis
    from pxl.workspace.cutting import Cut

ART_SUFFIXES = (*SOURCE_SUFFIXES, *IMAGE_SUFFIXES)
IN_MEMORY = Path("<memory>")


@dataclass
class Art:
    """What one file holds."""

    path: Path
    drawings: list[Drawing] = field(default_factory=list)
    animations: list[Animation] = field(default_factory=list)
    palettes: list[Palette] = field(default_factory=list)  # Of a source: those that it defines.
    findings: list[Finding] = field(default_factory=list)
    # Of artwork: how it was cut, how its tokens were found, and the palette that was given for it.
    cut: "Cut | None" = None
    analysis: "Analysis | None" = None
    given: Palette | None = None
    text: str | None = None  # Source that was edited in place, to be written as it is.
    not_redrawn: list[Finding] = field(default_factory=list)  # What source that is written anew would lack.
    hints: list[Remark] = field(default_factory=list)  # Of a change that was made to it.

    @property
    def remarks(self) -> list[Remark]:
        return [*(self.cut.remarks if self.cut else ()), *self.hints]


def open_art(path: Path, workspace: Workspace, options: ImageOptions) -> Art:
    """Raises PxlError if the file cannot be read at all."""
    return open_source(path, workspace) if is_source(path) else open_artwork([path], workspace, options)[0]


def _sound_config(path: Path, workspace: Workspace) -> Config:
    """Without its settings a file would be read in another way, and no one told."""
    config = workspace.config(path)
    raise_first_error(config.findings)
    return config


def open_source(path: Path, workspace: Workspace) -> Art:
    _sound_config(path, workspace)
    module = workspace.open(path)
    document = module.document
    art = Art(path, palettes=list(document.palettes.values()))
    pictures = [module.drawn(name) for name in document.pictures]
    findings = [*document.findings, *module.names.check_imports(), *(f for one in pictures for f in one.findings)]
    art.drawings = [one.drawing for one in pictures if one.drawing]
    art.animations = [animate(module, one, findings) for one in document.animations.values()]
    art.findings, art.not_redrawn = list(dict.fromkeys(findings)), list(_not_redrawn(document))
    return art


def _not_redrawn(document: Document) -> Iterator[Finding]:
    def lost(what: str, span: Span, sprite: str | None = None) -> Finding:
        return Finding("lost_promise", span, f"the new source leaves out {what}", "add that to it by hand", sprite)

    for name, sprite in document.sprites.items():
        metadata = document.nodes["sprite", name].get("metadata")
        own = [key for key in metadata if key not in ("origin", "boxes")] if isinstance(metadata, Node) else []
        if sprite.borders:
            yield lost(f"the nine_slice of {quoted(name)}", sprite.span, name)
        if own:
            yield lost(f"the metadata {listed(own)} of {quoted(name)}", sprite.span, name)
    for name in document.state_rules:
        node = document.nodes["state-rules", name]
        yield lost(f"the state rules {quoted(name)}", Span(document.source, node.start, node.end))


def open_pixels(image: Any, options: ImageOptions) -> Art:
    """A Pillow image or an array."""
    picture = Picture([pixels_of(image)])
    return open_artwork([IN_MEMORY], Workspace(use_project=False), options, name="sprite", picture=picture)[0]


def options_for(path: Path, workspace: Workspace, options: ImageOptions) -> ImageOptions:
    config = _sound_config(path, workspace)
    with about(config.source.name):
        return options.under(config.artwork(path), config.root) if config.root else options


def open_artwork(
    paths: Sequence[Path],
    workspace: Workspace,
    options: ImageOptions,
    *,
    analyze: bool = True,
    confidence: float = DEFAULT_CONFIDENCE,
    name: str | None = None,
    picture: Picture | None = None,
) -> list[Art]:
    """Images that share one palette and one analysis. The first one's settings choose the palette."""
    from pxl.analysis import analyzer
    from pxl.workspace.cutting import cut_image

    cuts = [cut_image(path, options_for(path, workspace, options), picture) for path in paths]
    frames = [frame for cut in cuts for frame in cut.frames]
    evidence = [one for cut in cuts for one in cut.evidence] if all(cut.evidence for cut in cuts) else []
    options, title = options_for(paths[0], workspace, options), name or paths[0].stem
    with about(paths[0]):
        given = find_palette(options.palette, workspace, options.palette_folder) if options.palette else None
        if given and (given.roles or given.relationships or not analyze):
            analysis = analyzer.apply_palette(frames, given, evidence)
        elif analyze and all(cut.is_pixel_art for cut in cuts):
            names = {color: token for token, color in reversed(list(given.colors.items()))} if given else {}
            analysis = analyzer.infer_roles(frames, title, evidence, confidence, names)
        else:
            analysis = analyzer.name_colors(frames, title)
    drawings = iter(analysis.drawings())
    arts = []
    for path, cut in zip(paths, cuts):
        art = Art(path, cut=cut, analysis=analysis, given=given)
        _name_frames(art, [next(drawings) for _ in cut.frames], title if len(paths) == 1 else path.stem)
        arts.append(art)
    return arts


def _name_frames(art: Art, drawings: list[Drawing], stem: str) -> None:
    assert art.cut
    picture, span, is_sheet = art.cut.picture, Span.of_file(art.path), bool(art.cut.cells)
    for index, drawing in enumerate(drawings):
        origin = picture.origins[index] if picture.origins and not is_sheet else None
        boxes = picture.boxes[index] if picture.boxes and not is_sheet else {}
        name = f"{stem}-{index}" if is_sheet or len(drawings) > 1 else stem
        art.drawings.append(replace(drawing, name=name, span=span, origin=origin, boxes=boxes))
    if len(picture.frames) > 1:
        frames = [Frame(drawing, max(1, duration)) for drawing, duration in zip(art.drawings, picture.durations)]
        art.animations.append(Animation(stem, frames, picture.loop, picture.tags, span))
