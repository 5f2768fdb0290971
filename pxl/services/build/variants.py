"""The variants of `pxl.toml`: art in other colours, the same at every size."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pxl.color.css import parse_color
from pxl.color.oklab import distances
from pxl.color.pixels import Pixels
from pxl.color.rgba import RGBA
from pxl.diagnostics import Finding, PxlError, quoted
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing
from pxl.services.sprite_sets import SpriteSet, named_drawings, sprites_of
from pxl.transforms.pixel_moves import resample_by_token
from pxl.workspace.discovery import is_source
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.project_art import SourceTable
from pxl.workspace.settings import Config
from pxl.workspace.workspace import Workspace

if TYPE_CHECKING:
    from pxl.services.transform.recolor import Recoloring
    from pxl.transforms.recolor.example import Example


@dataclass(frozen=True)
class Variant:
    table: SourceTable
    colors: Mapping[str, RGBA]
    hue: float | None
    tokens: tuple[str, ...]  # The tokens whose hue is turned. If it is empty, every hue is.
    onto: tuple[RGBA, ...] | None  # The colours of the `to_palette` setting, which are the only ones allowed.
    like: "Example | None" = None  # A frame before and after a recolouring that is to be imitated.

    @property
    def name(self) -> str:
        return self.table.key_path[-1]  # The keys of `[variants.red]` end in its name.

    @property
    def subjects(self) -> list[str]:
        """The names of the parts and colours that the variant changes."""
        return [*self.colors, *self.tokens]

    def recoloring(self, workspace: Workspace) -> "Recoloring":
        """Return the recolouring. It skips the parts that a file lacks, as a back view lacks eyes."""
        from pxl.services.transform.recolor import Recoloring

        return Recoloring(workspace, self.colors, self.hue, self.tokens, self.onto, self.like, allows_missing=True)


def read_variants(config: Config, workspace: Workspace, needs: set[Path]) -> Iterator[Variant]:
    """Yield the project's variants. Add the palette files and examples that they name to `needs`."""
    for name in config.get("variants", default={}):
        try:
            variant = _read_variant(config, workspace, name, needs)
        except PxlError as error:
            message = f"the variant {quoted(name)}: {error.message}"
            raise PxlError(message, error.suggestion, span=error.span or config.span_of("variants", name)) from None
        yield variant


def _read_variant(config: Config, workspace: Workspace, name: str, needs: set[Path]) -> Variant:
    settings = config.get("variants", name)
    if not name:
        raise PxlError("it needs a name", "write [variants.red]")
    if not settings.get("set") and settings.keys().isdisjoint({"like", "hue", "to_palette"}):
        raise PxlError("it changes nothing", 'give it set = { hair = "#c33" }, like, hue or to_palette')
    if "tokens" in settings and "hue" not in settings:
        raise PxlError("tokens are those whose hue turns", "give it a hue too")
    colors = {key: parse_color(color) for key, color in settings.get("set", {}).items()}
    example = _read_like(config, workspace, settings["like"], needs) if "like" in settings else None
    target_colors = None
    if "to_palette" in settings:
        palette = workspace.palette(settings["to_palette"], config.root or Path())
        target_colors = tuple(palette.colors.values())
        needs.add(Path(palette.span.source.name))  # This is the file that the palette is written in.
    table = SourceTable.of(config, "variants", name)
    return Variant(table, colors, settings.get("hue"), tuple(settings.get("tokens", ())), target_colors, example)


def _read_like(config: Config, workspace: Workspace, file_names: Sequence[str], needs: set[Path]) -> "Example":
    """Read the two files of a `like` setting, and add the files that they depend on to `needs`."""
    from pxl.services.transform.examples import read_example

    before, after = [(config.root or Path()) / name for name in file_names]
    needs.update([before, after])  # Add them before reading, so that --watch sees a faulty example being mended.
    if not is_source(before):
        needs.update(workspace.characters(ImageOptions()).inputs(before))  # These files decide the image's tokens.
    example = read_example(workspace, before, after, ImageOptions())
    if not example.changed_parts:
        raise PxlError("it changes nothing", f"recolour {after}")
    return example


class Recolored(NamedTuple):
    """The colours of one file in one variant. They are chosen at full size, so every size gets the same."""

    variant: Variant
    originals: dict[str, Drawing]  # The full-size drawings, by sprite name.
    results: dict[str, Drawing]  # The same drawings in the variant's colours.
    found: list[str]  # Those of the variant's `subjects` that occur in the file.
    findings: list[Finding]

    def sprites(self, scaled: Asset) -> SpriteSet:
        """Return the sprites of a scaled copy of the file, in the variant's colours."""
        pixels = {name: self._pixels(drawing, name) for name, drawing in named_drawings(scaled).items()}
        sprites, clips = sprites_of(scaled)
        return SpriteSet([sprite._replace(pixels=pixels[sprite.name]) for sprite in sprites], clips)

    def _pixels(self, scaled: Drawing, name: str) -> Pixels:
        """Return the pixels of one scaled sprite in the variant's colours."""
        from pxl.labels.pointing import showing

        pixels = self._with_new_palette(scaled, name).pixels
        original = self.originals[name]
        result = self.results[name]
        # An example can split one token into several colours. The new tokens then have indexes after the old ones.
        pixels_with_new_token = result.token_map >= len(original.tokens)
        if not pixels_with_new_token.any():
            return pixels
        split_indexes = np.unique(original.token_map[pixels_with_new_token])
        split_tokens = {original.tokens[index].name for index in split_indexes}
        # Each scaled pixel of a split token copies the nearest pixel of that token at full size.
        copied_pixels = resample_by_token(result.pixels, original, scaled)
        has_split_token = showing(scaled, split_tokens)
        return np.where(has_split_token[..., None], copied_pixels, pixels)

    def _with_new_palette(self, drawing: Drawing, name: str) -> Drawing:
        """Give a scaled drawing the colours that the variant gave to the sprite `name` at full size."""
        from pxl.transforms.recolor.shades import with_colors

        palette = drawing.palette
        variant_colors = self.results[name].palette.colors
        colors = {token: color for token, color in variant_colors.items() if token in palette.colors}
        touchup_tokens = palette.colors.keys() - colors.keys()  # Only a touch-up adds tokens to a scaled drawing.
        if touchup_tokens:
            colors = dict(with_colors(palette, colors).colors)  # Each added token changes with the base of its ramp.
            if allowed := self.variant.onto:  # It then takes the nearest colour of the variant's palette.
                colors |= {token: allowed[distances(colors[token], allowed).argmin()] for token in touchup_tokens}
        colors_in_order = {token: colors[token] for token in palette.colors}
        return replace(drawing, palette=replace(palette, colors=colors_in_order))


def recolored(workspace: Workspace, asset: Asset, variant: Variant) -> Recolored:
    recoloring = variant.recoloring(workspace)
    result = recoloring(asset)
    missing = recoloring.missing(asset)
    found = [subject for subject in variant.subjects if subject not in missing]
    prefix = f"in the variant {quoted(variant.name)}, "
    findings = [replace(finding, message=prefix + finding.message) for finding in result.findings]
    return Recolored(variant, named_drawings(asset), named_drawings(result), found, findings)


def unknown_subject(config: Config, variant: Variant, subject: str, tokens: Mapping[str, RGBA]) -> Finding:
    """Return the finding for a part or a colour in the variant's settings that occurs in none of its sprites."""
    from pxl.transforms.recolor.materials import advice_for_unknown

    advice = advice_for_unknown(subject, dict(sorted(tokens.items())))
    message = f"no sprite of the variant {quoted(variant.name)} has {quoted(subject)}"
    setting_keys = ("set", subject) if subject in variant.colors else ("tokens",)
    return Finding("invalid_value", config.span_of(*variant.table.key_path, *setting_keys), message, advice)
