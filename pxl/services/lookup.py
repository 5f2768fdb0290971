"""Choosing a sprite or an animation by its name."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pxl.diagnostics import PxlError, Span, UsageError, did_you_mean, listed, quoted
from pxl.semantics.asset import Asset
from pxl.workspace.discovery import Input
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.loader import load
from pxl.workspace.workspace import Workspace


def only(asset: Asset, name: str) -> Asset:
    """One sprite, or else one animation with its frames. A cell or a frame becomes a picture of its own."""
    drawings = [drawing for drawing in asset.drawings if drawing.name == name]
    animations = [] if drawings else [animation for animation in asset.animations if animation.name == name]
    drawings += dict.fromkeys(frame.drawing for animation in animations for frame in animation.frames)
    if not drawings:
        raise unknown_name("sprite", name, asset.names, [asset.path])
    layout = replace(asset.layout, cells=(), grid=None, text=None)
    if not animations:
        layout = replace(layout, files=())
    findings = [finding for finding in asset.findings if finding.sprite in {None, *(one.name for one in drawings)}]
    return replace(asset, drawings=drawings, animations=animations, palettes=(), layout=layout, findings=findings)


def sole_sprite(workspace: Workspace, path: Path, options: ImageOptions | None = None) -> str:
    """The name of a file's only sprite, or of the frame that a numbered file is, for a command that was given none."""
    asset = load(workspace, path, options, analyze=False)
    names = [drawing.name for drawing in asset.drawings]
    if asset.layout.files and path.stem in names:
        return path.stem
    if len(names) != 1:
        raise UsageError(f"name a sprite; there are {listed(names, 50) or 'none'}", "--sprite")
    return names[0]


def unknown_name(kind: str, name: str | None, known: Iterable[str], inputs: Sequence[object]) -> PxlError:
    """`known` are the names that could have been chosen. With no `name`, any one would have done."""
    names, span = dict.fromkeys(known), Span.of_file(inputs[0])
    where = " here or in any other input" if len(inputs) > 1 else ""
    if name is None:
        return PxlError(f"there is no {kind}{where}", "name another file or folder", span=span)
    advice = did_you_mean(name, names) or (f"choose from {listed(names)}" if names else "name another file or folder")
    return PxlError(f"there is no {kind} {quoted(name)}{where}", advice, rule="unknown_reference", span=span)


def readable_assets(
    workspace: Workspace, inputs: Iterable[Input], options: ImageOptions, *, analyze: bool = False
) -> Iterator[Asset]:
    """The inputs of a batch, for the names in them. One that cannot be read is reported by the batch itself."""
    for source in inputs:
        with suppress(PxlError):
            yield load(workspace, source.path, options, analyze=analyze)
