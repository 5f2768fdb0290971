"""The variants of `pxl.toml`: art in other colours, the same at every size."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pxl.color.css import parse_color
from pxl.color.oklab import distances
from pxl.color.pixels import Pixels
from pxl.color.rgba import RGBA, to_hex
from pxl.diagnostics import Finding, PxlError, did_you_mean, listed, quoted
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing
from pxl.services.atlas_parts import Part, named_drawings, part_of
from pxl.transforms.following import followed
from pxl.workspace.discovery import is_source
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.project_art import SourceTable
from pxl.workspace.settings import Config
from pxl.workspace.workspace import Workspace

if TYPE_CHECKING:
    from pxl.services.transform.examples import Example
    from pxl.services.transform.recolor import Recoloring


@dataclass(frozen=True)
class Variant:
    table: SourceTable
    colors: Mapping[str, RGBA]
    hue: float | None
    tokens: tuple[str, ...]
    onto: tuple[RGBA, ...] | None
    like: "Example | None" = None

    @property
    def name(self) -> str:
        return self.table.keys[1]

    @property
    def subjects(self) -> list[str]:
        """The parts and colours that it names."""
        return [*self.colors, *self.tokens]

    def recoloring(self, workspace: Workspace) -> "Recoloring":
        """A file takes what applies to it: a back view has no eyes."""
        from pxl.services.transform.recolor import Recoloring

        return Recoloring(workspace, self.colors, self.hue, self.tokens, self.onto, self.like, allows_missing=True)


def read_variants(config: Config, workspace: Workspace, needs: set[Path]) -> Iterator[Variant]:
    """The palette files and examples that they name are added to `needs`."""
    for name, settings in config.get("variants", default={}).items():
        keys = ("variants", name)
        try:
            if not name:
                raise PxlError("it needs a name", "write [variants.red]")
            if not (settings.get("set") or settings.keys() & {"like", "hue", "to_palette"}):
                raise PxlError("it changes nothing", 'give it set = { hair = "#c33" }, like, hue or to_palette')
            if "tokens" in settings and "hue" not in settings:
                raise PxlError("tokens are those whose hue turns", "give it a hue too")
            colors = {key: parse_color(color) for key, color in settings.get("set", {}).items()}
            onto = like = None
            if "like" in settings:
                like = _read_like(config, workspace, settings["like"], needs)
            if "to_palette" in settings:
                palette = workspace.palette(settings["to_palette"], config.root or Path())
                onto = tuple(palette.colors.values())
                needs.add(Path(palette.span.source.name))
        except PxlError as error:
            message = f"the variant {quoted(name)}: {error.message}"
            raise PxlError(message, error.suggestion, span=error.span or config.span_of(*keys)) from None
        table = SourceTable.of(config, *keys)
        yield Variant(table, colors, settings.get("hue"), tuple(settings.get("tokens", ())), onto, like)


def _read_like(config: Config, workspace: Workspace, written: Sequence[str], needs: set[Path]) -> "Example":
    from pxl.services.transform.examples import read_example

    before, after = ((config.root or Path()) / name for name in written)
    needs.update([before, after])  # A watcher must see the save that mends a faulty example.
    if not is_source(before):
        needs.update(workspace.characters(ImageOptions()).inputs(before))
    example = read_example(workspace, before, after, ImageOptions())
    if not example.changed_parts:
        raise PxlError("it changes nothing", f"recolour {after}")
    return example


class Recolored(NamedTuple):
    """The colours of one file in one variant. They are chosen at full size, so every size gets the same."""

    variant: Variant
    originals: dict[str, Drawing]  # At full size, by the name of each sprite.
    made: dict[str, Drawing]
    found: list[str]  # The variant's subjects that the file has.
    findings: list[Finding]

    def part(self, scaled: Asset) -> Part:
        drawings, part = named_drawings(scaled), part_of(scaled)
        sprites = [one._replace(pixels=self._pixels(drawings[one.name], one.name)) for one in part.sprites]
        return part._replace(sprites=sprites)

    def _pixels(self, scaled: Drawing, name: str) -> Pixels:
        """Where an example gives a token several colours, a pixel follows the nearest of that token at full size."""
        pixels, original, made = self._drawing(scaled, name).pixels, self.originals[name], self.made[name]
        is_parted = made.token_map >= len(original.tokens)
        parted = {original.tokens[index].name for index in np.unique(original.token_map[is_parted])}
        if not parted:
            return pixels
        follows = np.array([token.name in parted for token in scaled.tokens] + [False])[scaled.token_map]
        return np.where(follows[..., None], followed(made.pixels, original, scaled), pixels)

    def _drawing(self, drawing: Drawing, name: str) -> Drawing:
        from pxl.transforms.recolor.shades import with_colors

        palette, onto = drawing.palette, self.variant.onto
        colors = {token: color for token, color in self.made[name].palette.colors.items() if token in palette.colors}
        if added := palette.colors.keys() - colors.keys():  # In a touch-up. They follow what they are shades of.
            colors = dict(with_colors(palette, colors).colors)
            if onto:
                colors |= {token: onto[distances(colors[token], onto).argmin()] for token in added}
        return replace(drawing, palette=replace(palette, colors={token: colors[token] for token in palette.colors}))


def recolored(workspace: Workspace, asset: Asset, variant: Variant) -> Recolored:
    recoloring = variant.recoloring(workspace)
    made, missing = recoloring(asset), recoloring.missing(asset)
    found = [subject for subject in variant.subjects if subject not in missing]
    findings = [replace(one, message=f"in the variant {quoted(variant.name)}, {one.message}") for one in made.findings]
    return Recolored(variant, named_drawings(asset), named_drawings(made), found, findings)


def unknown_subject(config: Config, variant: Variant, subject: str, tokens: Mapping[str, RGBA]) -> Finding:
    known = sorted(tokens)
    advice = did_you_mean(subject, known) or f"they have {listed(known, 20)}; `pxl show --roles` says which is which"
    if subject.startswith("#") and known:
        with suppress(PxlError):
            nearest = known[distances(parse_color(subject), [tokens[name] for name in known]).argmin()]
            advice = f"the nearest is {to_hex(tokens[nearest])}, of {quoted(nearest)}"
    message = f"no sprite of the variant {quoted(variant.name)} has {quoted(subject)}"
    span = config.span_of(*variant.table.keys, *(("set", subject) if subject in variant.colors else ("tokens",)))
    return Finding("invalid_value", span, message, advice)
