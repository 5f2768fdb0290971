"""Art as the bytes of files, in the format that a suffix names."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from pxl.diagnostics import Finding, PxlError, Span, listed, raise_first_error
from pxl.formats.animated import ANIMATION_SUFFIXES, encode_animation
from pxl.formats.stills import STILL_SUFFIXES, encode_still
from pxl.semantics.animation import Animation
from pxl.semantics.drawing import Pixels
from pxl.services.choosing import unknown_name
from pxl.workspace.art import Art
from pxl.workspace.discovery import is_source

OUTPUT_SUFFIXES = (".pxl", *STILL_SUFFIXES)


class ArtFile(NamedTuple):
    name: str  # Of the sprite or animation in it; empty where it holds everything.
    data: bytes


def own_suffix(art: Art) -> str:
    """The format of a result when none is asked for."""
    suffix = art.path.suffix.lower()
    if suffix in STILL_SUFFIXES:
        return suffix
    return ".pxl" if is_source(art.path) or art.animations else ".png"


def names_in(art: Art) -> list[str]:
    return [one.name for one in art.drawings] + [one.name for one in art.animations]


def only(art: Art, name: str) -> Art:
    """One sprite, or else one animation with its frames. A cell or a frame becomes a picture of its own."""
    drawings = [drawing for drawing in art.drawings if drawing.name == name]
    animations = [] if drawings else [animation for animation in art.animations if animation.name == name]
    drawings += dict.fromkeys(frame.drawing for animation in animations for frame in animation.frames)
    if not drawings:
        raise unknown_name("sprite", name, names_in(art), [art.path])
    cut = art.cut
    if cut:
        frames = [drawing.pixels for drawing in drawings]
        cut = replace(cut, picture=replace(cut.picture, frames=frames), frames=frames, cells=[], grid=None, evidence=[])
    findings = [finding for finding in art.findings if finding.sprite in {None, *(one.name for one in drawings)}]
    return replace(art, drawings=drawings, animations=animations, cut=cut, findings=findings, palettes=[], text=None)


def with_sprites(art: Art) -> Art:
    if not art.drawings:
        raise_first_error(art.findings)
        raise PxlError(f"{art.path} has no sprite")
    return art


def art_files(art: Art, suffix: str, losses: list[Finding]) -> list[ArtFile]:
    """Artwork gives one image. Source gives a PNG for each sprite, or a GIF, APNG or WebP for each animation."""
    # One whose sprites could not be read has no frame left, and its finding.
    art = replace(art, animations=[animation for animation in art.animations if animation.frames])
    if suffix == ".pxl":
        from pxl.language.writer import palette_text, source_text

        if not art.text:
            losses += (finding for finding in art.not_redrawn if finding.sprite in (None, *names_in(art)))
        text = art.text or source_text(art.drawings, art.animations) or "\n".join(map(palette_text, art.palettes))
        return [ArtFile("", text.encode("utf-8", "surrogateescape"))]
    warn = partial(_note_loss, art, losses)
    if art.animations and (art.cut or suffix not in (".png", ".bmp")):
        if suffix not in ANIMATION_SUFFIXES:
            raise PxlError(f"a {suffix} file cannot hold an animation", f"use {listed(ANIMATION_SUFFIXES)}")
        return [
            ArtFile("" if art.cut else one.name, encode_animation(_frames(art, one), suffix, loop=one.loop, warn=warn))
            for one in art.animations
        ]
    if art.cut:
        return [ArtFile("", encode_still(still_image(art), suffix, warn))]
    return [ArtFile(drawing.name, encode_still(drawing.pixels, suffix, warn)) for drawing in art.drawings]


def still_image(art: Art) -> Pixels:
    return _keyed(art, art.cut.picture.frames[0]) if art.cut else art.drawings[0].pixels


def _note_loss(art: Art, losses: list[Finding], message: str) -> None:
    losses.append(Finding("lost_promise", Span.of_file(art.path), message, "choose another format"))


def _frames(art: Art, animation: Animation) -> Iterator[tuple[Pixels, int]]:
    return ((_keyed(art, pixels), duration) for pixels, duration in animation.pictures())


def _keyed(art: Art, pixels: Pixels) -> Pixels:
    """On the solid background that was taken out when the image was read."""
    if not (art.cut and art.cut.key):
        return pixels
    return np.where(pixels[..., 3:] > 0, pixels, np.array(art.cut.key, np.uint8))
