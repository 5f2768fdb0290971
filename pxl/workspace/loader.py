"""Any file as an Asset: source as it is declared, and an image through a palette or the analyser."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from pxl.diagnostics import Finding, PxlError, Span, listed, quoted
from pxl.formats.pillow import picture_of
from pxl.language.credit import read_credit
from pxl.language.document import Document
from pxl.language.nodes import Node
from pxl.resolve.animations import animate
from pxl.resolve.module import Module
from pxl.resolve.pictures import Drawn
from pxl.semantics.asset import DEFAULT_CONFIDENCE, Asset, Layout
from pxl.semantics.metadata import Metadata
from pxl.workspace.discovery import Input, is_source
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.sequences import as_pieces
from pxl.workspace.workspace import Workspace

IN_MEMORY = Path("<memory>")
NamedPictures = Iterable[tuple[str, Drawn]]


def load(
    workspace: Workspace,
    path: Path,
    options: ImageOptions | None = None,
    *,
    analyze: bool = True,
    confidence: float = DEFAULT_CONFIDENCE,
    name: str | None = None,
) -> Asset:
    """Raises PxlError if the file cannot be read at all.

    The other arguments are for images. Without `analyze`, one gets a token for each colour, unless it has a palette.
    """
    if is_source(path):
        workspace.sound_config(path)
        return source_asset(workspace.open(path))
    from pxl.workspace.image_assets import load_image
    from pxl.workspace.image_tokens import Choices

    return load_image(workspace, path, Choices(options or ImageOptions(), analyze, confidence), name)


def load_as_one(workspace: Workspace, paths: Sequence[Path], options: ImageOptions) -> Asset:
    """Images as the frames of one character."""
    from pxl.workspace.image_assets import load_together
    from pxl.workspace.image_tokens import Choices

    if not paths or any(map(is_source, paths)):
        raise PxlError("a list must name one image or more, and no source")
    pieces = [piece.path for piece in as_pieces(workspace, map(Input, dict.fromkeys(paths)), options)]
    assets = load_together(workspace, pieces, Choices(options))
    if len(assets) == 1:
        return assets[0]
    drawings = [drawing for asset in assets for drawing in asset.drawings]
    animations = [animation for asset in assets for animation in asset.animations]
    remarks = [remark for asset in assets for remark in asset.remarks]
    return Asset(
        paths[0], drawings, animations, origins=assets[0].origins, remarks=remarks, metadata=assets[0].metadata
    )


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


def load_pixels(image: Any, options: ImageOptions) -> Asset:
    """A Pillow image or an array."""
    from pxl.workspace.characters import Character
    from pxl.workspace.image_assets import image_asset
    from pxl.workspace.image_frames import cut_picture
    from pxl.workspace.image_tokens import Choices, read_together

    frames = cut_picture(picture_of(image), IN_MEMORY, options)
    workspace, character = Workspace(use_project=False), Character("sprite", ())
    reading = read_together(workspace, [(IN_MEMORY, frames)], character, Choices(options))
    return image_asset(IN_MEMORY, frames, reading, "sprite")
