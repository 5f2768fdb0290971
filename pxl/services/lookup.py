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
    """Narrow an asset to the sprite of this name, or else to the animation of this name and its frames."""
    drawings = [drawing for drawing in asset.drawings if drawing.name == name]
    animations = []
    if not drawings:
        animations = [animation for animation in asset.animations if animation.name == name]
        drawings = list(dict.fromkeys(frame.drawing for animation in animations for frame in animation.frames))
    if not drawings:
        raise unknown_name("sprite", name, asset.names, [asset.path])
    # What is left is no longer a sheet, nor the source as it was written.
    layout = replace(asset.layout, cells=(), grid=None, text=None)
    if not animations:  # A single sprite is not a sequence of numbered files, even if it came from one.
        layout = replace(layout, files=())
    kept_names = {drawing.name for drawing in drawings}
    findings = [finding for finding in asset.findings if finding.sprite is None or finding.sprite in kept_names]
    return replace(asset, drawings=drawings, animations=animations, palettes=(), layout=layout, findings=findings)


def sole_sprite(workspace: Workspace, path: Path, options: ImageOptions | None = None) -> str:
    """Return the sprite that is meant when none is named: the file's only sprite, or the frame of a numbered file."""
    asset = load(workspace, path, options, analyze=False)
    names = [drawing.name for drawing in asset.drawings]
    if asset.layout.files and path.stem in names:
        return path.stem
    if len(names) != 1:
        raise UsageError(f"name a sprite; there are {listed(names, 50) or 'none'}", "--sprite")
    return names[0]


def unknown_name(kind: str, name: str | None, known: Iterable[str], inputs: Sequence[object]) -> PxlError:
    """Return the error for a name that is not among those `known`. With None, it says that there are none at all."""
    names = dict.fromkeys(known)
    span = Span.of_file(inputs[0])
    where = " here or in any other input" if len(inputs) > 1 else ""
    if name is None:
        return PxlError(f"there is no {kind}{where}", "name another file or folder", span=span)
    advice = did_you_mean(name, names) or (f"choose from {listed(names)}" if names else "name another file or folder")
    return PxlError(f"there is no {kind} {quoted(name)}{where}", advice, rule="unknown_reference", span=span)


def readable_assets(
    workspace: Workspace, inputs: Iterable[Input], options: ImageOptions, *, analyze: bool = False
) -> Iterator[Asset]:
    """Load the inputs of a batch, skipping those that cannot be read, which the batch itself reports."""
    for file in inputs:
        with suppress(PxlError):
            yield load(workspace, file.path, options, analyze=analyze)
