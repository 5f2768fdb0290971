"""The companions of `pxl.toml`: a map or a mask for each sprite, on pages that are laid out as the atlas is."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pxl.color.css import parse_color
from pxl.color.oklab import lightness
from pxl.color.pixels import Pixels, size_of
from pxl.color.rgba import RGBA, TRANSPARENT
from pxl.diagnostics import Finding, PxlError, Source, Span, counted, did_you_mean, listed, quoted
from pxl.formats.atlas.model import INDEX
from pxl.formats.files import about, safe_name
from pxl.formats.images import IMAGE_SUFFIXES
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing
from pxl.semantics.parts import part_of
from pxl.services.atlas_parts import named_drawings
from pxl.workspace.discovery import Input, is_source
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.image_reading import options_for, whole_frames
from pxl.workspace.loader import load
from pxl.workspace.maps import map_of
from pxl.workspace.project_art import SourceTable
from pxl.workspace.sequences import as_pieces, sequence_of
from pxl.workspace.settings import Config
from pxl.workspace.workspace import Workspace


class Companion(NamedTuple):
    """It has either a suffix, which names the artist's maps, or a mask."""

    table: SourceTable
    suffix: str
    mask: Sequence[str]  # Parts and tokens.
    fill: RGBA

    @property
    def name(self) -> str:
        return self.table.keys[1]


def read_companions(config: Config) -> Iterator[Companion]:
    for name, settings in config.get("companions", default={}).items():
        keys = ("companions", name)
        if name.lower() in ("", INDEX, "palettes") or name != safe_name(name):
            message = f"a companion cannot be called {quoted(name)}, which would be part of its file's name"
            raise PxlError(message, "give it another name", span=config.span_of(*keys))
        suffix, mask = settings.get("suffix", ""), settings.get("mask", [])
        if bool(suffix) == bool(mask):
            message = f"the companion {quoted(name)} needs either a suffix or a mask"
            raise PxlError(message, 'write suffix = "_n" or mask = ["hair"]', span=config.span_of(*keys))
        table = SourceTable.of(config, *keys)
        yield Companion(table, suffix, mask, parse_color(settings["fill"]) if "fill" in settings else TRANSPARENT)


def unknown_parts(config: Config, companion: Companion, tokens: Collection[str]) -> Iterator[Finding]:
    """Each name in a mask that stands for none of these tokens."""
    known = sorted({*tokens, *filter(None, map(part_of, tokens))})
    for name in companion.mask:
        if known and name not in known:
            message = f"no sprite of the companion {quoted(companion.name)} has {quoted(name)}"
            advice = did_you_mean(name, known) or f"they have {listed(known, 20)}"
            yield Finding("invalid_value", config.span_of(*companion.table.keys, "mask"), message, advice)


def unused_suffix(workspace: Workspace, config: Config, companion: Companion, art: Sequence[Path]) -> Iterator[Finding]:
    taken = (path for path in art if companion.table.takes(path, config))
    if companion.suffix and not any(map_of(workspace, path, companion.suffix) for path in taken):
        message = f"no art has a map whose name ends in {quoted(companion.suffix)}"
        advice = f"the map of hero.png is hero{companion.suffix}.png, in the same folder"
        yield Finding("unknown_field", config.span_of(*companion.table.keys, "suffix"), message, advice)


def mapped_files(workspace: Workspace, path: Path) -> Sequence[Path]:
    """The files whose maps a piece of art takes. A source takes those of the image that it was imported from."""
    if not is_source(path):
        return sequence_of(workspace, path) or [path]
    names = workspace.files.file_names(path.parent)
    images = [path.with_name(name) for name in names if name.lower().endswith(IMAGE_SUFFIXES)]
    alike = (Input(image) for image in images if image.name.startswith(path.stem) or image.stem.isdecimal())
    return next((piece.files for piece in as_pieces(workspace, alike) if piece.stem == path.stem), [path])


def read_maps(workspace: Workspace, asset: Asset, suffix: str) -> dict[str, Pixels]:
    """The map of each sprite that has one, at full size. Raises PxlError for a map that does not fit its art."""
    files = mapped_files(workspace, asset.path)
    paths = [map_of(workspace, file, suffix) for file in files]
    if not any(paths):
        return {}
    if is_source(asset.path) and not is_source(files[0]):
        return _imported_maps(workspace, asset, files[0], suffix)
    frames: list[Pixels] = []
    for file, path in zip(files, paths):
        if not path:
            message = f"this has no map, as the other frames of {quoted(asset.stem)} have"
            raise PxlError(message, f"add {file.stem}{suffix}{file.suffix}", span=Span.of_file(file))
        art = [drawing.pixels for drawing in asset.drawings] if is_source(file) else whole_frames(workspace, file)
        with about(path):
            frames += _fitting_frames(whole_frames(workspace, path), art, file, asset.layout.pixel_size)
    if asset.layout.cells:
        frames = [cell.unpacked(frames[0]) for cell in asset.layout.packed_frames()]
    return {drawing.name: frame for drawing, frame in zip(asset.drawings, frames, strict=True)}


def _fitting_frames(frames: Sequence[Pixels], art: Sequence[Pixels], file: Path, pixel_size: int) -> list[Pixels]:
    from pxl.analysis.sheets import native_frames

    if len(frames) != len(art):
        message = f"this map has {counted(len(frames), 'frame')}, but {file.name} has {len(art):,}"
        raise PxlError(message, "give it one for each")
    for frame, wanted in zip(frames, art):
        if frame.shape != wanted.shape:
            message = "this map is {}x{}, but {} is {}x{}".format(*size_of(frame), file.name, *size_of(wanted))
            raise PxlError(message, "give the two the same canvas")
    # With the art, so that both are cut into the same blocks.
    return native_frames([*frames, *art], pixel_size)[: len(frames)]


def _imported_maps(workspace: Workspace, source: Asset, path: Path, suffix: str) -> dict[str, Pixels]:
    """Sprites are known by their pixels, as they may have been renamed. Among equal ones, the name decides."""
    from pxl.services.pairing import look
    from pxl.services.update.import_comment import as_imported

    text = Source(str(source.path), workspace.files.text(source.path))
    image = load(workspace, path, as_imported(options_for(workspace, path, ImageOptions()), text), analyze=False)
    maps = read_maps(workspace, image, suffix)
    by_look: dict[object, dict[str, Pixels]] = {}
    for drawing in image.drawings:
        by_look.setdefault(look(drawing.pixels), {})[drawing.name] = maps[drawing.name]
    found = {}
    for name, drawing in named_drawings(source).items():
        if equal := by_look.get(look(drawing.pixels)):
            found[name] = equal[name if name in equal else min(equal)]
    return found


def companion_pixels(
    companions: Sequence[Companion], maps: Mapping[str, Mapping[str, Pixels]], asset: Asset, scaled: Asset
) -> dict[str, dict[str, Pixels]]:
    """For each sprite of `scaled`, by companion. `maps` has what `read_maps` gave for each suffix."""
    from pxl.transforms.following import followed

    originals = named_drawings(asset)
    found: dict[str, dict[str, Pixels]] = {}
    for name, drawing in named_drawings(scaled).items():
        found[name] = {}
        for companion in companions:
            if name in maps.get(companion.suffix, ()):
                found[name][companion.name] = followed(maps[companion.suffix][name], originals[name], drawing)
            elif colors := _mask_colors(companion.mask, drawing):
                inks = [colors.get(token.name, TRANSPARENT) for token in drawing.tokens]
                found[name][companion.name] = np.array([*inks, TRANSPARENT], np.uint8)[drawing.token_map]
    return found


def _mask_colors(names: Sequence[str], drawing: Drawing) -> dict[str, RGBA]:
    """Greys, by token. The lightest of each part is white and the rest keep their steps, so that a tint is shaded."""
    from pxl.transforms.recolor.shades import families

    colors = drawing.palette.colors
    greys: dict[str, RGBA] = {}
    for name in names:
        heads = [token for token in colors if name in (token, part_of(token))]
        shades = [shade for ramp in families(drawing.palette, heads).values() for shade in ramp]
        levels = {token: lightness(colors[token]) for token in [*heads, *shades]}
        lightest = max(levels.values(), default=1)
        for token, level in levels.items():
            grey = round(255 * (1 - lightest + level))
            greys[token] = (grey, grey, grey, colors[token][3])
    return greys
