"""The palettes of an adopted game: one with named parts for a character, and a plain one for art that shares it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from math import ceil
from pathlib import Path

from pxl.analysis import analyzer
from pxl.analysis.proposals import upheld
from pxl.color.names import hex_name
from pxl.color.pixels import Pixels, color_counts, unpacked
from pxl.color.rgba import RGBA
from pxl.diagnostics import PxlError
from pxl.formats.palette_files import read_palette_file
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette, Relation, Relationship, Role
from pxl.semantics.parts import part_of
from pxl.services.adopt.survey import Piece
from pxl.workspace.files import DISK
from pxl.workspace.image_frames import read_frames
from pxl.workspace.image_options import ImageOptions

_FRAMES_ANALYSED = 12


def _colors(pieces: Sequence[Piece]) -> list[RGBA]:
    """The most used first."""
    counts = sum((piece.colors for piece in pieces), Counter[int]())
    return [unpacked(color) for color, _ in counts.most_common()]


def shared_palette(pieces: Sequence[Piece]) -> Palette:
    """Its tokens have no names of their own, so that each image's parts are still inferred."""
    return Palette("", {hex_name(color): color for color in _colors(pieces)})


def file_with_colors(pieces: Sequence[Piece], palette_files: Sequence[Path]) -> Path | None:
    """The team's own palette file, if one has all the colours of this art."""
    colors = set(_colors(pieces))
    for path in palette_files:
        with suppress(PxlError):
            if colors.issubset(read_palette_file(path).colors.values()):
                return path
    return None


def character_palette(pieces: Sequence[Piece]) -> Palette | None:
    """None for a still picture with no face: it may be any prop, and a palette of its own would tell little."""
    frames = [
        frame
        for piece in pieces
        for path in piece.paths
        for frame in read_frames(path, DISK, ImageOptions().under(piece.reading, Path()), hints=False).frames
    ]
    analysis = analyzer.infer_roles(_sample(frames), "")
    palette = analysis.palette
    eyes = [name for name in palette.colors if part_of(name) == "eye" and palette.roles.get(name) is Role.ANCHOR]
    if not (eyes or any(piece.is_animated for piece in pieces)):
        return None
    links = list(palette.relationships)
    for eye in eyes:
        drawings = replace(analysis, palette=replace(palette, relationships=links)).drawings()
        links += _ties(eye, links, drawings)
    return replace(palette, relationships=links)


def _sample(frames: Sequence[Pixels]) -> list[Pixels]:
    """Frames from all over, and any other that brings a colour of its own."""
    step = ceil(len(frames) / _FRAMES_ANALYSED)
    chosen, seen = [], set[int]()
    for index in sorted(range(len(frames)), key=lambda index: index % step):
        colors = color_counts(frames[index])
        if not index % step or not seen.issuperset(colors):
            chosen.append(frames[index])
            seen.update(colors)
    return chosen


def _ties(eye: str, known: Sequence[Relationship], drawings: Sequence[Drawing]) -> Iterator[Relationship]:
    """A pair of eyes is still a pair when both are erased, or moved. So each is also tied to what it lies in."""
    palette = drawings[0].palette
    shades = {link.subject for link in palette.derivations}
    fills = [name for name, role in palette.roles.items() if role is Role.FILL and name not in shades]
    fills.sort(key=lambda name: part_of(name) != "skin")
    others = [name for name in palette.colors if name not in fills and palette.roles.get(name) is not Role.ANCHOR]
    if not any(link.subject == eye and link.type is Relation.CONTAINED_WITHIN for link in known):
        yield from _first_upheld([Relationship(eye, Relation.CONTAINED_WITHIN, fill) for fill in fills], drawings)
    if not any(link.target == eye and link.type is Relation.ADJACENT_TO for link in known):
        yield from _first_upheld(
            [Relationship(name, Relation.ADJACENT_TO, eye) for name in [*fills, *others]], drawings
        )


def _first_upheld(links: Sequence[Relationship], drawings: Sequence[Drawing]) -> list[Relationship]:
    return next(([held] for link in links if (held := upheld(link, drawings))), [])
