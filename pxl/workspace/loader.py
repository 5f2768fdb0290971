"""Any file as an Asset: source as it is declared, and an image through a palette or the analyser."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pxl.diagnostics import Finding, Span, listed, quoted
from pxl.formats.pillow import picture_of
from pxl.language.credit import read_credit
from pxl.language.document import Document
from pxl.language.nodes import Node
from pxl.resolve.animations import animate
from pxl.resolve.module import Module
from pxl.resolve.pictures import Drawn
from pxl.semantics.asset import Asset, Layout
from pxl.semantics.metadata import Metadata
from pxl.workspace.discovery import is_source
from pxl.workspace.image_assets import image_assets, load_images
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.workspace import Workspace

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


def load_pixels(image: Any, options: ImageOptions) -> Asset:
    """A Pillow image or an array."""
    from pxl.workspace.image_frames import cut_picture

    frames = cut_picture(picture_of(image), IN_MEMORY, options)
    return image_assets(Workspace(use_project=False), [(IN_MEMORY, frames)], options, name="sprite")[0]
