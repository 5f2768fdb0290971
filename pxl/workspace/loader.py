"""Loading any file as an Asset."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from pxl.diagnostics import Finding, Span, listed, quoted
from pxl.language.credit import read_credit
from pxl.language.document import Document
from pxl.language.nodes import Node
from pxl.resolve.animations import animate
from pxl.resolve.module import Module
from pxl.resolve.pictures import Drawn
from pxl.semantics.asset import DEFAULT_CONFIDENCE, Asset, Layout
from pxl.semantics.metadata import Metadata
from pxl.workspace.discovery import is_source
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.workspace import Workspace

IN_MEMORY = Path("<memory>")  # The path of an image that has no file.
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
    """Load a source file or an image. Raises PxlError if the file cannot be read at all.

    The arguments after `path` apply to images. Without `analyze`, an image that has no palette gets a token per colour.
    """
    if is_source(path):
        workspace.checked_config(path)  # This raises any error in the project's settings.
        return source_asset(workspace.open(path))
    from pxl.workspace.image_assets import load_together
    from pxl.workspace.image_tokens import Choices

    choices = Choices(options or ImageOptions(), analyze, confidence)
    [asset] = load_together(workspace, [path], choices, name)
    return asset


def pictures(module: Module) -> Iterator[tuple[str, Drawn]]:
    """Draw each sprite, variant and composition lazily, so that a check need not keep them all in memory."""
    return ((name, module.drawn(name)) for name in module.document.pictures)


def source_asset(module: Module, drawn: NamedPictures | None = None) -> Asset:
    """Make the Asset of a source file. `drawn` is the result of `pictures`, if the caller has it already."""
    document = module.document
    results = [result for _, result in drawn or pictures(module)]
    findings = [*document.findings, *module.names.check_imports()]
    findings += [finding for result in results for finding in result.findings]
    # `animate` appends its own findings to the list.
    animations = [animate(module, definition, findings) for definition in document.animations.values()]
    return Asset(
        module.path,
        [result.drawing for result in results if result.drawing],
        animations,
        list(document.palettes.values()),
        Layout(unwritable=list(_unwritable(document))),
        findings=list(dict.fromkeys(findings)),  # Repeated findings are dropped.
        metadata=source_metadata(document),
    )


def source_metadata(document: Document) -> Metadata:
    return Metadata(text=read_credit(document.source.text))


def _unwritable(document: Document) -> Iterator[Finding]:
    """Yield a finding for each thing that would be lost if this source were written anew from its drawings."""

    def lost(what: str, span: Span, sprite: str | None = None) -> Finding:
        return Finding("lost_promise", span, f"the new source leaves out {what}", "add that to it by hand", sprite)

    for name, sprite in document.sprites.items():
        metadata = document.nodes["sprite", name].get("metadata")
        custom_keys = [key for key in metadata if key not in ("origin", "boxes")] if isinstance(metadata, Node) else []
        if custom_keys:
            yield lost(f"the metadata {listed(custom_keys)} of {quoted(name)}", sprite.span, name)
    for name in document.state_rules:
        node = document.nodes["state-rules", name]
        yield lost(f"the state rules {quoted(name)}", Span(document.source, node.start, node.end))
