"""Making the files of one build target: an atlas, or a sheet for each animation."""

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
from pxl.formats.cells import cell_size, sheet_of_cells
from pxl.formats.files import check_distinct, errors_located_in, safe_name
from pxl.formats.images import encode_animation
from pxl.formats.picture import Warn
from pxl.formats.png import encode_png, enlarged
from pxl.semantics.metadata import Metadata
from pxl.services.build.targets import AtlasTarget, SheetTarget
from pxl.services.export import padded
from pxl.services.sprite_sets import SpriteSet, joined
from pxl.workspace.discovery import Input, is_source

_MAX_PALETTE_COLORS = 2048  # Every WebGL 2 device takes a texture this wide.
# Godot gives a transparent pixel its neighbours' colour, which would change its index. So index 0 is saved opaque.
_INDEX_ZERO = (0, 0, 0, 255)


def _index_colors(
    sprites: Sequence[Sprite], variants: Mapping[str, Mapping[str, Pixels]]
) -> tuple[list[Sprite], Pixels]:
    """Give each sprite an image of colour indexes. Also return the palette image in which a shader looks them up.

    `variants` holds the pixels by variant and then by sprite. The palette image has a row for the art's own colours,
    then a row for each variant, and a column for each index. Index 0 is transparent in every row.
    """
    transparent_column = (0,) * (len(variants) + 1)
    index_of_column = {transparent_column: 0}
    indexed_sprites = []
    for sprite in sprites:
        versions = [sprite.pixels, *(variant.get(sprite.name, sprite.pixels) for variant in variants.values())]
        # A pixel's "column" is its packed colour in each version. Pixels with equal columns share an index.
        pixel_columns = np.stack([packed(version).ravel() for version in versions], axis=-1)
        # `place_of_pixel` says where each pixel's column is in `distinct_columns`.
        distinct_columns, place_of_pixel = np.unique(pixel_columns, axis=0, return_inverse=True)
        columns = [tuple(column) for column in distinct_columns.tolist()]
        for column in columns:
            index_of_column.setdefault(column, len(index_of_column))  # A new column gets the next index.
        if len(index_of_column) > _MAX_PALETTE_COLORS:
            message = f"the palettes of this atlas have more colours than the limit of {_MAX_PALETTE_COLORS:,}"
            raise limits.exceeded(message, 'split the atlas, or set variants = "copies"')
        index_of_place = np.array([index_of_column[column] for column in columns])
        height, width, _ = sprite.pixels.shape
        indexes = index_of_place[place_of_pixel].reshape(height, width)
        indexed_sprites.append(sprite._replace(companions={**sprite.companions, INDEX: _index_image(indexes)}))
    packed_rows = np.array(list(index_of_column), np.uint32).T.copy()  # `view` needs the contiguous copy.
    return indexed_sprites, packed_rows[..., None].view(np.uint8)  # Each 32-bit colour becomes four channels.


def _index_image(indexes: np.ndarray) -> Pixels:
    """Encode each index as red + 256 * green. Index 0 is transparent."""
    green, red = np.divmod(indexes, 256)
    alpha = np.where(indexes > 0, 255, 0)
    return np.stack([red, green, np.zeros_like(indexes), alpha], axis=-1).astype(np.uint8)


class SizedAsset(NamedTuple):
    """The sprites and animations of one asset at one size, in its own colours and in each variant."""

    name: str  # Its path from the source folder.
    file: Input
    original: SpriteSet
    variants: Mapping[str, SpriteSet]

    def versions(self) -> Iterator[tuple[str, SpriteSet]]:
        """Yield the original and then each variant, with a description of its origin for messages."""
        yield str(self.file.path), self.original
        for name, sprite_set in self.variants.items():
            yield f"{self.file.path} (in the variant {name})", sprite_set.as_variant(name)

    def transformed(self, change: Callable[[SpriteSet], SpriteSet]) -> "SizedAsset":
        """Apply `change` to the original and to each variant."""
        with errors_located_in(self.file.path):
            original = change(self.original)
            variants = {name: change(variant) for name, variant in self.variants.items()}
        return self._replace(original=original, variants=variants)


def atlas_files(
    target: AtlasTarget, assets: Sequence[SizedAsset], span: Span, findings: list[Finding]
) -> Iterator[File]:
    """Yield the files of an atlas. Each engine gets a folder with all that it needs, images included."""
    enlarge = partial(SpriteSet.enlarged, factor=target.scale)
    assets = [asset.transformed(enlarge) for asset in with_atlas_names(target, assets)]
    contents = _checked_contents(target, assets, findings)
    if contents is None:
        return
    sprites = contents.sprites
    shader_files: list[File] = []  # These hold data, not colours, so an engine must load them unchanged.
    if target.variants == "indexed":
        variants = _variant_pixels(assets)
        sprites, palettes = _index_colors(sprites, variants)
        shader_files += _palette_files(target.name, palettes, list(variants))
    atlas = pack(target.name, sprites, contents.clips, target.packing)
    fills_by_companion = target.fills | {INDEX: _INDEX_ZERO}  # The image of indexes counts as one more companion.
    shader_files += atlas.companion_images(fills_by_companion)
    data_images = [name for name, _ in shader_files if name.endswith(".png")]
    shared_files = [*atlas.images(), *shader_files]

    def report_missing_animation(message: str) -> None:
        # An export leaves out an animation that it cannot hold. That is an error, as the game would fail without it.
        findings.append(Finding("limit_exceeded", span, message, "raise max_size, or switch that export off"))

    findings += [Finding("lost_promise", span, loss) for loss in atlas.losses()]
    if "generic" in target.exports or not target.exports:  # With no export at all, the images are still written.
        yield from shared_files
    for export in target.exports:
        if export == "generic":
            yield from generic_files(atlas)
        else:
            engine_files = _engine_files(export, atlas, target, data_images, report_missing_animation)
            for path, data in (*shared_files, *engine_files):
                yield f"{export}/{path}", data


def _palette_files(atlas_name: str, palettes: Pixels, variant_names: Sequence[str]) -> list[File]:
    """Return the palette image, and a JSON file that gives each variant's row in it."""
    image_name = f"{atlas_name}.palettes.png"
    rows = {name: row for row, name in enumerate(variant_names, 1)}  # Row 0 has the art's own colours.
    description = json_file(f"{atlas_name}.palettes.json", {"image": image_name, "rows": rows})
    return [(image_name, encode_png(palettes)), description]


def _checked_contents(target: AtlasTarget, assets: Sequence[SizedAsset], findings: list[Finding]) -> SpriteSet | None:
    """Join the assets' sprites. Return None, and add findings, if a sprite is too large or a name is used twice."""
    problems: list[Finding] = []
    for asset in assets:
        advice = f"raise max_size of the atlas {quoted(target.title)}"
        if not is_source(asset.file.path):
            advice += ", or give a sheet its grid under [artwork]"
        for sprite in asset.original.sprites:
            if too_large_message := target.packing.misfit(sprite):
                problems.append(Finding("limit_exceeded", Span.of_file(asset.file.path), too_large_message, advice))
                break  # One finding for each file is enough.
    contents = join_assets(target, assets, problems)
    findings += problems
    if problems:
        return None
    if not contents.sprites:
        raise PxlError(f"the sources of the atlas {quoted(target.title)} hold no sprite")
    return contents


def with_atlas_names(target: AtlasTarget, assets: Sequence[SizedAsset]) -> Sequence[SizedAsset]:
    """Give the sprites and animations the names that they have in the atlas."""
    if target.names != "path":
        return assets
    renamed = []
    for asset in assets:
        add_path = partial(_name_with_path, asset)
        rename_all = partial(SpriteSet.renamed, rename=add_path)
        renamed.append(asset.transformed(rename_all))
    return renamed


def join_assets(target: AtlasTarget, assets: Sequence[SizedAsset], problems: list[Finding]) -> SpriteSet:
    """Return all that the atlas holds. Add a finding to `problems` for each name that is used twice."""
    path_advice = "" if target.names == "path" else ', or set names = "path"'
    advice = f"rename one, or list it under exclude{path_advice} for the atlas {quoted(target.title)}"
    # The originals are joined first, because a clash among them needs other advice than a clash with a variant.
    contents = joined({str(asset.file.path): asset.original for asset in assets}, problems, advice)
    has_variant_copies = target.variants == "copies" and any(asset.variants for asset in assets)
    if has_variant_copies and not problems:
        versions = {origin: version for asset in assets for origin, version in asset.versions()}
        contents = joined(versions, problems, "rename it, or the variant")
    return contents


def _variant_pixels(assets: Sequence[SizedAsset]) -> dict[str, dict[str, Pixels]]:
    """Return the pixels by variant and then by sprite."""
    pixels: dict[str, dict[str, Pixels]] = {}
    for asset in assets:
        for name, sprite_set in asset.variants.items():
            pixels.setdefault(name, {}).update((sprite.name, sprite.pixels) for sprite in sprite_set.sprites)
    return pixels


def _name_with_path(asset: SizedAsset, name: str) -> str:
    """Put the asset's path before a name. The file's stem is left out if the name already starts with it."""
    file = PurePosixPath(asset.name)
    stem_with_optional_number = rf"{re.escape(asset.file.stem)}([-.]\d+)?"
    is_named_after_file = asset.file.frames or re.fullmatch(stem_with_optional_number, name)  # A sequence always is.
    prefix = file.parent if is_named_after_file else file.with_suffix("")
    return "/".join([*prefix.parts, name])


def _engine_files(export: str, atlas: Atlas, target: AtlasTarget, data_images: list[str], warn: Warn) -> Iterator[File]:
    # The settings accept `atlas_format`, which has no effect.
    settings = {key: value for key, value in target.exports[export].items() if key != "atlas_format"}
    if export == "godot":
        return godot_files(atlas, GodotOptions(**settings))
    if export == "unity":
        options = UnityOptions(**settings)
        # Multiplying by the atlas's scale factor keeps a sprite equally large in the scene at every size.
        options = replace(options, pixels_per_unit=options.pixels_per_unit * target.sizing.by)
        return unity_files(atlas, options, target.project, data_images)
    if export == "pixi":
        return pixi_files(atlas, warn)
    return libgdx_files(atlas) if export == "libgdx" else aseprite_files(atlas, warn)


def sheet_files(target: SheetTarget, assets: Sequence[SizedAsset], findings: list[Finding]) -> Iterator[File]:
    """Yield a sheet for each animation, and a GIF preview if the target asks for one."""
    versions = [(asset.name, origin, version) for asset in assets for origin, version in asset.versions()]
    check_distinct(  # This raises if two animations would write the same file.
        (f"{_sheet_stem(name, clip.name)}.png", f"the animation {quoted(clip.name)} of {origin}")
        for name, origin, version in versions
        for clip in version.clips
    )
    for name, origin, version in versions:
        with errors_located_in(origin):
            yield from _animation_files(target, name, version, Span.of_file(origin), findings)


def _animation_files(
    target: SheetTarget, asset_name: str, contents: SpriteSet, span: Span, findings: list[Finding]
) -> Iterator[File]:
    def warn(message: str) -> None:
        findings.append(Finding("lost_promise", span, message))

    pixels = {sprite.name: sprite.pixels for sprite in contents.enlarged(target.scale).sprites}
    for clip in contents.clips:
        stem = _sheet_stem(asset_name, clip.name)
        frames = [pixels[sprite_name] for sprite_name in clip.frames]
        first_sprite = contents.sprites[0]  # The sprites are of one file, so any of them has its metadata.
        metadata = Metadata(text=first_sprite.credit, pixel_ratio=first_sprite.pixel_ratio, repeat=clip.repeat)
        columns = {"horizontal": len(frames), "vertical": 1, "grid": ceil(sqrt(len(frames)))}[target.sheet_layout]
        sheet = sheet_of_cells(frames, columns, advice='try sheet_layout = "grid"')  # For a sheet that is too large.
        yield f"{stem}.png", encode_png(sheet, metadata)
        if target.preview:
            size = cell_size(frames)
            previews = (enlarged(padded(frame, size), target.preview_scale) for frame in frames)
            gif = encode_animation(zip(previews, clip.durations), ".gif", loop=clip.loop, warn=warn, metadata=metadata)
            yield f"{stem}.gif", gif


def _sheet_stem(file: str, animation: str) -> PurePosixPath:
    """Return the path of an animation's sheet without its suffix. It mirrors the file's folder, under `animations`."""
    folder = PurePosixPath(file.removeprefix("animations/")).parent  # This avoids "animations/animations".
    return "animations" / folder / safe_name(animation)
