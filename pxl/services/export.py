"""An Asset as the bytes of files, in the format that a suffix names."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from pxl.color.pixels import Pixels
from pxl.diagnostics import Finding, PxlError, Span, listed, quoted, raise_first_error
from pxl.formats.animated import ANIMATION_SUFFIXES, encode_animation
from pxl.formats.stills import STILL_SUFFIXES, encode_still
from pxl.semantics.asset import Asset
from pxl.services.report import Output, Report
from pxl.services.writer import Destination
from pxl.workspace.discovery import Input, is_source

OUTPUT_SUFFIXES = (".pxl", *STILL_SUFFIXES)


class Encoded(NamedTuple):
    name: str  # Of the sprite or animation in it; empty where it holds everything.
    data: bytes


def own_suffix(asset: Asset) -> str:
    """The format of a result when none is asked for."""
    suffix = asset.path.suffix.lower()
    if suffix in STILL_SUFFIXES:
        return suffix
    return ".pxl" if is_source(asset.path) or asset.animations else ".png"


def with_sprites(asset: Asset) -> Asset:
    if not asset.drawings:
        raise_first_error(asset.findings)
        raise PxlError(f"{asset.path} has no sprite")
    return asset


def export(asset: Asset, path: Path) -> Report[None]:
    """The files for `path`: one, or one for each sprite. Nothing is written."""
    destination = Destination(file=path)
    if (suffix := destination.suffix) is None or suffix not in OUTPUT_SUFFIXES:
        raise PxlError(f"cannot tell a format from the name {quoted(path)}", f"end it in {', '.join(OUTPUT_SUFFIXES)}")
    report = Report(None, list(asset.findings))
    files = encode(asset if asset.palettes and suffix == ".pxl" else with_sprites(asset), suffix, report.findings)
    for name, data in files:
        target = destination.path(Input(asset.path), name, suffix, beside=name, is_alone=len(files) == 1)
        report.outputs.append(Output(target, data, quoted(name)))
    return report


def encode(asset: Asset, suffix: str, losses: list[Finding]) -> list[Encoded]:
    """Artwork gives one image. Source gives a PNG for each sprite, or a GIF, APNG or WebP for each animation."""

    def warn(message: str) -> None:
        losses.append(Finding("lost_promise", Span.of_file(asset.path), message, "choose another format"))

    layout = asset.layout
    # An animation whose sprites could not be read has no frame left, and its finding.
    animations = [animation for animation in asset.animations if animation.frames]
    if suffix == ".pxl":
        from pxl.language.writer import palette_text, source_text

        if not layout.text:
            losses += (finding for finding in layout.unwritable if finding.sprite in (None, *asset.names))
        text = layout.text or source_text(asset.drawings, animations) or "\n".join(map(palette_text, asset.palettes))
        return [Encoded("", text.encode("utf-8", "surrogateescape"))]
    if animations and (layout.is_image or suffix not in (".png", ".bmp")):
        if suffix not in ANIMATION_SUFFIXES:
            raise PxlError(f"a {suffix} file cannot hold an animation", f"use {listed(ANIMATION_SUFFIXES)}")
        files = []
        for animation in animations:
            frames = ((_keyed(asset, pixels), duration) for pixels, duration in animation.pictures())
            data = encode_animation(frames, suffix, loop=animation.loop, warn=warn)
            files.append(Encoded("" if layout.is_image else animation.name, data))
        return files
    if layout.is_image:
        return [Encoded("", encode_still(still_image(asset), suffix, warn))]
    return [Encoded(drawing.name, encode_still(drawing.pixels, suffix, warn)) for drawing in asset.drawings]


def still_image(asset: Asset) -> Pixels:
    """The whole sheet, or else the first drawing."""
    if not asset.layout.cells:
        return _keyed(asset, asset.drawings[0].pixels)
    sheet = np.zeros((*asset.layout.size[::-1], 4), np.uint8)
    for drawing, cell in zip(asset.drawings, asset.layout.cells):
        place = drawing.canvas.moved(cell.left, cell.top)
        np.copyto(sheet[place.slices], drawing.pixels, where=drawing.pixels[..., 3:] > 0)
    return _keyed(asset, sheet)


def _keyed(asset: Asset, pixels: Pixels) -> Pixels:
    """On the solid background that was taken out when the image was read."""
    key = asset.layout.key
    return np.where(pixels[..., 3:] > 0, pixels, np.array(key, np.uint8)) if key else pixels
