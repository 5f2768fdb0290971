"""The files of one target, from the pixels of its sources."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import ceil, sqrt
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from pxl import limits
from pxl.color.pixels import Pixels, packed
from pxl.diagnostics import Finding, PxlError, Span, quoted
from pxl.formats.atlas.godot import GodotOptions, godot_files
from pxl.formats.atlas.json_data import aseprite_files, generic_files, pixi_files
from pxl.formats.atlas.libgdx import libgdx_files
from pxl.formats.atlas.model import INDEX, Atlas, File, Sprite, json_file
from pxl.formats.atlas.packer import pack
from pxl.formats.atlas.unity import UnityOptions, unity_files
from pxl.formats.cells import cell_size, laid_out
from pxl.formats.files import about, check_distinct, safe_name
from pxl.formats.images import encode_animation
from pxl.formats.picture import Warn
from pxl.formats.png import encode_png, enlarged
from pxl.semantics.metadata import Metadata
from pxl.services.atlas_parts import Part, joined
from pxl.services.build.targets import AtlasTarget, SheetTarget
from pxl.workspace.discovery import Input, is_source

_MOST_COLUMNS = 2048  # Every WebGL 2 device takes a texture this wide.
# Godot gives a clear pixel the colour of its neighbours, which would be another index. So no index is left clear.
_INDEX_ZERO = (0, 0, 0, 255)


def indexed(sprites: Sequence[Sprite], variants: Mapping[str, Mapping[str, Pixels]]) -> tuple[list[Sprite], Pixels]:
    """The sprites, each with its indexes as a companion, and the strip of palettes that a shader looks those up in.

    `variants` has each one's pixels by sprite, and the strip has a row for each after the art's own colours. Two pixels
    share an index if they agree in every row. An index is red + 256 * green, and index 0 is clear in every row.
    """
    columns = {(0,) * (len(variants) + 1): 0}
    made = []
    for sprite in sprites:
        layers = [sprite.pixels, *(own.get(sprite.name, sprite.pixels) for own in variants.values())]
        numbers = np.stack([packed(layer).ravel() for layer in layers], -1)
        distinct, places = np.unique(numbers, axis=0, return_inverse=True)
        own = np.array([columns.setdefault(tuple(column), len(columns)) for column in distinct.tolist()])
        if len(columns) > _MOST_COLUMNS:
            message = f"the palettes of this atlas have more colours than the limit of {_MOST_COLUMNS:,}"
            raise limits.exceeded(message, 'split the atlas, or set variants = "copies"')
        index = own[places].reshape(sprite.pixels.shape[:2])
        pixels = np.stack([index % 256, index // 256, np.zeros_like(index), 255 * (index > 0)], -1)
        made.append(sprite._replace(companions={**sprite.companions, INDEX: pixels.astype(np.uint8)}))
    strip = np.ascontiguousarray(np.array(list(columns), np.uint32).T)[..., None].view(np.uint8)
    return made, strip


class Piece(NamedTuple):
    """One piece of art at one size."""

    name: str  # Its path from the source folder.
    source: Input
    part: Part
    variants: Mapping[str, Part]

    def each(self) -> Iterator[tuple[str, Part]]:
        """Itself and each variant of it, with words for where it comes from."""
        yield str(self.source.path), self.part
        for name, part in self.variants.items():
            yield f"{self.source.path} (in the variant {name})", part.as_variant(name)

    def changed(self, change: Callable[[Part], Part]) -> "Piece":
        with about(self.source.path):
            return self._replace(
                part=change(self.part), variants={name: change(one) for name, one in self.variants.items()}
            )


def atlas_files(target: AtlasTarget, pieces: Sequence[Piece], span: Span, findings: list[Finding]) -> Iterator[File]:
    """Each engine gets a folder with all that it needs, images included."""
    pieces = [piece.changed(lambda part: part.enlarged(target.scale)) for piece in named(target, pieces)]
    if not (whole := _whole(target, pieces, findings)):
        return
    sprites = whole.sprites
    for_shaders: list[File] = []
    if target.variants == "indexed":
        variants = _variant_pixels(pieces)
        sprites, strip = indexed(sprites, variants)
        image = f"{target.name}.palettes.png"
        rows = {"image": image, "rows": {name: row for row, name in enumerate(variants, 1)}}
        for_shaders += [(image, encode_png(strip)), json_file(f"{target.name}.palettes.json", rows)]
    atlas = pack(target.name, sprites, whole.clips, target.packing)
    for_shaders += atlas.companion_images(target.fills | {INDEX: _INDEX_ZERO})
    data_images = [name for name, _ in for_shaders if name.endswith(".png")]
    images = [*atlas.images(), *for_shaders]

    def warn(message: str) -> None:
        # A game would fail later, and less clearly, on asking for the animation that its atlas lacks.
        findings.append(Finding("limit_exceeded", span, message, "raise max_size, or switch that export off"))

    findings += (Finding("lost_promise", span, loss) for loss in atlas.losses())
    if "generic" in target.exports or not target.exports:
        yield from images
    for export in target.exports:
        if export == "generic":
            yield from generic_files(atlas)
        else:
            for path, data in (*images, *_engine_files(export, atlas, target, data_images, warn)):
                yield f"{export}/{path}", data


def _whole(target: AtlasTarget, pieces: Sequence[Piece], findings: list[Finding]) -> Part | None:
    problems: list[Finding] = []
    for piece in pieces:
        if reason := next(filter(None, map(target.packing.misfit, piece.part.sprites)), None):
            grid = "" if is_source(piece.source.path) else ", or give a sheet its grid under [artwork]"
            advice = f"raise max_size of the atlas {quoted(target.title)}{grid}"
            problems.append(Finding("limit_exceeded", Span.of_file(piece.source.path), reason, advice))
    whole = joined_pieces(target, pieces, problems)
    findings += problems
    if not (problems or whole.sprites):
        raise PxlError(f"the sources of the atlas {quoted(target.title)} hold no sprite")
    return None if problems else whole


def named(target: AtlasTarget, pieces: Sequence[Piece]) -> Sequence[Piece]:
    """With the names that they have in the atlas."""
    if target.names != "path":
        return pieces
    return [piece.changed(partial(Part.renamed, rename=partial(_with_path, piece))) for piece in pieces]


def joined_pieces(target: AtlasTarget, pieces: Sequence[Piece], problems: list[Finding]) -> Part:
    """All that the atlas holds. Each name that is used twice is added to `problems`."""
    by_paths = "" if target.names == "path" else ', or set names = "path"'
    advice = f"rename one, or list it under exclude{by_paths} for the atlas {quoted(target.title)}"
    whole = joined({str(piece.source.path): piece.part for piece in pieces}, problems, advice)
    if target.variants == "copies" and not problems and any(piece.variants for piece in pieces):
        whole = joined(dict(each for piece in pieces for each in piece.each()), problems, "rename it, or the variant")
    return whole


def _variant_pixels(pieces: Sequence[Piece]) -> dict[str, dict[str, Pixels]]:
    found: dict[str, dict[str, Pixels]] = {}
    for piece in pieces:
        for name, part in piece.variants.items():
            found.setdefault(name, {}).update((sprite.name, sprite.pixels) for sprite in part.sprites)
    return found


def _with_path(piece: Piece, name: str) -> str:
    """What is named after its file, as all of an image and of its import is, does not get the stem twice."""
    file, stem = PurePosixPath(piece.name), piece.source.stem
    has_stem = piece.source.frames or re.fullmatch(rf"{re.escape(stem)}([-.]\d+)?", name)
    return "/".join([*(file.parent if has_stem else file.with_suffix("")).parts, name])


def _engine_files(export: str, atlas: Atlas, target: AtlasTarget, data_images: list[str], warn: Warn) -> Iterator[File]:
    table = {key: value for key, value in target.exports[export].items() if key != "atlas_format"}
    if export == "godot":
        return godot_files(atlas, GodotOptions(**table))
    if export == "unity":
        options = UnityOptions(**table)
        # At every size, a sprite takes the same room in the scene.
        options = replace(options, pixels_per_unit=options.pixels_per_unit * target.sizing.by)
        return unity_files(atlas, options, target.project, data_images)
    if export == "pixi":
        return pixi_files(atlas, warn)
    return libgdx_files(atlas) if export == "libgdx" else aseprite_files(atlas, warn)


def sheet_files(target: SheetTarget, pieces: Sequence[Piece], findings: list[Finding]) -> Iterator[File]:
    """Named after the animations, in the folders that their files are in."""
    parts = [(piece.name, origin, part) for piece in pieces for origin, part in piece.each()]
    check_distinct(
        (f"{_sheet_stem(name, clip.name)}.png", f"the animation {quoted(clip.name)} of {origin}")
        for name, origin, part in parts
        for clip in part.clips
    )
    for name, origin, part in parts:
        span = Span.of_file(origin)

        def warn(message: str, span: Span = span) -> None:
            findings.append(Finding("lost_promise", span, message))

        with about(origin):
            pixels = {sprite.name: sprite.pixels for sprite in part.enlarged(target.scale).sprites}
            for clip in part.clips:
                stem = _sheet_stem(name, clip.name)
                frames = [pixels[frame] for frame in clip.frames]
                metadata = Metadata(
                    text=part.sprites[0].credit, pixel_ratio=part.sprites[0].pixel_ratio, repeat=clip.repeat
                )
                yield f"{stem}.png", encode_png(_sheet(frames, target.sheet_layout), metadata)
                if target.preview:
                    shown = (enlarged(frame, target.preview_scale) for frame in _of_one_size(frames))
                    yield (
                        f"{stem}.gif",
                        encode_animation(
                            zip(shown, clip.durations), ".gif", loop=clip.loop, warn=warn, metadata=metadata
                        ),
                    )


def _sheet_stem(file: str, animation: str) -> PurePosixPath:
    return PurePosixPath("animations", file.removeprefix("animations/")).with_name(safe_name(animation))


def _of_one_size(frames: list[Pixels]) -> Iterator[Pixels]:
    width, height = cell_size(frames)
    return (np.pad(one, ((0, height - one.shape[0]), (0, width - one.shape[1]), (0, 0))) for one in frames)


def _sheet(frames: list[Pixels], layout: str) -> Pixels:
    columns = {"horizontal": len(frames), "vertical": 1, "grid": ceil(sqrt(len(frames)))}[layout]
    return laid_out(frames, columns, 'try sheet_layout = "grid"')
