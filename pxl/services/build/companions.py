"""The companions of `pxl.toml`: extra images that are laid out exactly as the atlas is.

A companion holds either a map that the artist drew for each sprite, such as a normal map, or a mask of some parts.
"""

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
from pxl.formats.files import errors_located_in, safe_name
from pxl.formats.images import IMAGE_SUFFIXES
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing
from pxl.semantics.parts import part_of
from pxl.services.sprite_sets import named_drawings
from pxl.workspace.discovery import Input, is_source
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.image_reading import options_for, whole_frames
from pxl.workspace.loader import load
from pxl.workspace.maps import map_of
from pxl.workspace.project_art import SourceTable
from pxl.workspace.sequences import join_sequences, sequence_of
from pxl.workspace.settings import Config
from pxl.workspace.workspace import Workspace


class Companion(NamedTuple):
    """One `[companions.NAME]` table. It has either a suffix, which ends the file names of the maps, or a mask."""

    table: SourceTable
    suffix: str
    mask: Sequence[str]  # The names of the parts and tokens that the mask shows.
    fill: RGBA  # The colour of the companion's image wherever no map or mask gives one.

    @property
    def name(self) -> str:
        return self.table.key_path[-1]  # The keys of `[companions.normal]` end in its name.


def read_companions(config: Config) -> Iterator[Companion]:
    for name, settings in config.get("companions", default={}).items():
        keys = ("companions", name)
        is_reserved = name.lower() in (INDEX, "palettes")  # An indexed atlas has images with these names.
        if not name or is_reserved or name != safe_name(name):
            message = f"a companion cannot be called {quoted(name)}, which would be part of its file's name"
            raise PxlError(message, "give it another name", span=config.span_of(*keys))
        suffix, mask = settings.get("suffix", ""), settings.get("mask", [])
        if bool(suffix) == bool(mask):  # It has both, or neither.
            message = f"the companion {quoted(name)} needs either a suffix or a mask"
            raise PxlError(message, 'write suffix = "_n" or mask = ["hair"]', span=config.span_of(*keys))
        table = SourceTable.of(config, *keys)
        fill = parse_color(settings["fill"]) if "fill" in settings else TRANSPARENT
        yield Companion(table, suffix, mask, fill)


def unknown_parts(config: Config, companion: Companion, tokens: Collection[str]) -> Iterator[Finding]:
    """Yield a finding for each name in the companion's mask that is not among these tokens or their parts."""
    parts = {part for token in tokens if (part := part_of(token))}
    known = sorted({*tokens, *parts})
    for name in companion.mask:
        if known and name not in known:
            message = f"no sprite of the companion {quoted(companion.name)} has {quoted(name)}"
            advice = did_you_mean(name, known) or f"they have {listed(known, most=20)}"
            yield Finding("invalid_value", config.span_of(*companion.table.key_path, "mask"), message, advice)


def unused_suffix(workspace: Workspace, config: Config, companion: Companion, art: Sequence[Path]) -> Iterator[Finding]:
    """Yield a finding if none of the companion's art has a map with its suffix."""
    own_art = (path for path in art if companion.table.takes(path, config))
    if companion.suffix and not any(map_of(workspace, path, companion.suffix) for path in own_art):
        message = f"no art has a map whose name ends in {quoted(companion.suffix)}"
        advice = f"the map of hero.png is hero{companion.suffix}.png, in the same folder"
        yield Finding("unknown_field", config.span_of(*companion.table.key_path, "suffix"), message, advice)


def original_images(workspace: Workspace, path: Path) -> Sequence[Path]:
    """Return an image's own files, or those that a source was imported from. Companion maps lie beside these."""
    if not is_source(path):
        return sequence_of(workspace, path) or [path]
    names = workspace.files.file_names(path.parent)
    images = [path.with_name(name) for name in names if name.lower().endswith(IMAGE_SUFFIXES)]
    # The original is `hero.png`, or numbered files such as `hero_1.png`, or `1.png` in a folder `hero`.
    candidates = [Input(image) for image in images if image.name.startswith(path.stem) or image.stem.isdecimal()]
    for candidate in join_sequences(workspace, candidates):
        if candidate.stem == path.stem:
            return candidate.files
    return [path]


def read_maps(workspace: Workspace, asset: Asset, suffix: str) -> dict[str, Pixels]:
    """Return each sprite's map at full size, by sprite name. Raise PxlError if a map does not fit its art."""
    files = original_images(workspace, asset.path)
    map_paths = [map_of(workspace, file, suffix) for file in files]
    if not any(map_paths):
        return {}
    is_imported = is_source(asset.path) and asset.path not in files  # `files` are then the original images.
    if is_imported:
        return _imported_maps(workspace, asset, image_path=files[0], suffix=suffix)
    frames: list[Pixels] = []
    for file, map_path in zip(files, map_paths):
        if not map_path:
            message = f"this has no map, as the other frames of {quoted(asset.stem)} have"
            raise PxlError(message, f"add {file.stem}{suffix}{file.suffix}", span=Span.of_file(file))
        art = [drawing.pixels for drawing in asset.drawings] if is_source(file) else whole_frames(workspace, file)
        with errors_located_in(map_path):
            frames += _checked_map_frames(whole_frames(workspace, map_path), art, file, asset.layout.pixel_size)
    if asset.layout.cells:  # The map of a sheet is cut into the same cells as the sheet.
        sheet = frames[0]
        frames = [cell.unpacked(sheet) for cell in asset.layout.packed_frames()]
    return {drawing.name: frame for drawing, frame in zip(asset.drawings, frames, strict=True)}


def _checked_map_frames(frames: Sequence[Pixels], art: Sequence[Pixels], file: Path, pixel_size: int) -> list[Pixels]:
    """Check that a map's frames match those of its art, and shrink them by the art's `pixel_size`."""
    from pxl.analysis.sheets import native_frames

    if len(frames) != len(art):
        message = f"this map has {counted(len(frames), 'frame')}, but {file.name} has {len(art):,}"
        raise PxlError(message, "give it one for each")
    for frame, art_frame in zip(frames, art):
        if frame.shape != art_frame.shape:
            map_width, map_height = size_of(frame)
            art_width, art_height = size_of(art_frame)
            message = f"this map is {map_width}x{map_height}, but {file.name} is {art_width}x{art_height}"
            raise PxlError(message, "give the two the same canvas")
    # The two are shrunk together, so that the map is cut into the same blocks as the art.
    shrunk_maps_then_art = native_frames([*frames, *art], pixel_size)
    return shrunk_maps_then_art[: len(frames)]


def _imported_maps(workspace: Workspace, source: Asset, image_path: Path, suffix: str) -> dict[str, Pixels]:
    """Return the maps of the image that `source` was imported from, by the names of the source's sprites.

    Sprites may have been renamed, so they are matched by their pixels. Among equal pictures, the name decides.
    """
    from pxl.services.pairing import look_key
    from pxl.services.update.import_comment import as_imported

    text = Source(str(source.path), workspace.files.text(source.path))
    options = options_for(workspace, image_path, ImageOptions())
    options = as_imported(options, text)  # A comment in the source records the flags that it was imported with.
    image = load(workspace, image_path, options, analyze=False)
    image_maps = read_maps(workspace, image, suffix)
    maps_by_picture: dict[object, dict[str, Pixels]] = {}
    for drawing in image.drawings:
        maps_by_name = maps_by_picture.setdefault(look_key(drawing.pixels), {})
        maps_by_name[drawing.name] = image_maps[drawing.name]
    source_maps = {}
    for name, drawing in named_drawings(source).items():
        if candidates := maps_by_picture.get(look_key(drawing.pixels)):
            chosen_name = name if name in candidates else min(candidates)  # The alphabetically first.
            source_maps[name] = candidates[chosen_name]
    return source_maps


def companion_pixels(
    companions: Sequence[Companion], maps: Mapping[str, Mapping[str, Pixels]], asset: Asset, scaled: Asset
) -> dict[str, dict[str, Pixels]]:
    """Return the companions' pixels for `scaled`, by sprite and companion. `maps` is by suffix and then by sprite."""
    from pxl.transforms.pixel_moves import resample_by_token

    originals = named_drawings(asset)
    pixels: dict[str, dict[str, Pixels]] = {}
    for name, drawing in named_drawings(scaled).items():
        pixels[name] = {}
        for companion in companions:
            full_size_map = maps.get(companion.suffix, {}).get(name)
            if full_size_map is not None:
                pixels[name][companion.name] = resample_by_token(full_size_map, originals[name], drawing)
            elif colors := _mask_colors(companion.mask, drawing):
                token_colors = [colors.get(token.name, TRANSPARENT) for token in drawing.tokens]
                token_colors.append(TRANSPARENT)  # An empty pixel has the index -1, which picks this last entry.
                pixels[name][companion.name] = np.array(token_colors, np.uint8)[drawing.token_map]
    return pixels


def _mask_colors(names: Sequence[str], drawing: Drawing) -> dict[str, RGBA]:
    """Return a grey for each token of the named parts.

    The lightest token of a part is white. Differences in lightness are kept, so a game that tints it keeps the shading.
    """
    from pxl.transforms.recolor.shades import families

    colors = drawing.palette.colors
    greys: dict[str, RGBA] = {}
    for name in names:
        named_tokens = [token for token in colors if token == name or part_of(token) == name]
        shades = [shade for ramp in families(drawing.palette, named_tokens).values() for shade in ramp]
        lightnesses = {token: lightness(colors[token]) for token in [*named_tokens, *shades]}
        lightest = max(lightnesses.values(), default=1)
        for token, token_lightness in lightnesses.items():
            grey = round(255 * (1 - lightest + token_lightness))  # Lightness runs from 0 to 1.
            greys[token] = (grey, grey, grey, colors[token][3])  # The token keeps its alpha.
    return greys
