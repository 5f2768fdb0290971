"""Recolouring all that a file holds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pxl.analysis.sheets import without_key
from pxl.color.css import parse_color
from pxl.color.names import COLOR_WORDS
from pxl.color.rgba import RGBA, to_hex
from pxl.diagnostics import Finding, PxlError, Remark, Span, UsageError, checking, listed, quoted
from pxl.formats.files import errors_located_in
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette, Role
from pxl.semantics.parts import part_of
from pxl.services.transform.examples import character_frames, imitation, with_mixed_tokens
from pxl.services.transform.palette_uses import (
    PaletteKey,
    PaletteUse,
    palettes_of,
    with_new_colors,
)
from pxl.services.transform.recolored_source import recolored_text
from pxl.transforms.recolor.example import Example
from pxl.transforms.recolor.legibility import color_losses
from pxl.transforms.recolor.materials import Materials, advice_for_unknown
from pxl.transforms.recolor.palette_mapping import onto_colors
from pxl.transforms.recolor.shades import with_hue_turned
from pxl.workspace.discovery import is_source
from pxl.workspace.workspace import Workspace


def parse_assignments(assignments: Sequence[str]) -> dict[str, RGBA]:
    """Parse the values of `--set`.

    >>> parse_assignments(["skin=#f80"])
    {'skin': (255, 136, 0, 255)}
    """
    colors: dict[str, RGBA] = {}
    for text in assignments:
        left, _, right = text.rpartition("=")
        token, color = left.strip(), right.strip()
        if not (token and color):
            raise PxlError(f"{quoted(text)} is not a token and a colour", 'write it as "skin=#8d5524"')
        if token.startswith("#"):
            token = to_hex(parse_color(token))
        if token in colors:
            raise PxlError(f"{quoted(token)} is given two colours")
        colors[token] = parse_color(color)
    return colors


@dataclass(frozen=True)
class Recoloring:
    """A change of colours, in up to four steps: follow an example, set tokens, turn hues, and map onto a palette.

    A name in `colors` or `tokens` may be a token, a hex colour or a colour word.
    """

    workspace: Workspace
    colors: Mapping[str, RGBA] = field(default_factory=dict)
    hue: float | None = None
    tokens: Sequence[str] = ()  # If this is not empty, only the hues of these names are turned.
    onto: Sequence[RGBA] | None = None
    like: Example | None = None
    allows_missing: bool = False  # If true, a name that matches nothing in a file is a warning instead of an error.
    # For some files, the mapping onto the palette has been chosen already, together with similar files.
    fixed_mappings: Mapping[Path, Mapping[RGBA, RGBA]] = field(default_factory=dict)

    needs_roles = True

    @property
    def name_ending(self) -> str:
        return "_recolored" if self.hue is None else f"_hue{round(self.hue)}"

    def missing(self, asset: Asset) -> list[str]:
        """Return the names in `colors` and `tokens` that match nothing in the asset."""
        names = list(dict.fromkeys([*self.colors, *self.tokens]))
        if not names:
            return []
        all_materials = [Materials(use.after_example, use.drawings) for use in self._palette_uses(asset).values()]
        return [name for name in names if not any(materials.find(name) for materials in all_materials)]

    def _palette_uses(self, asset: Asset) -> dict[PaletteKey, PaletteUse]:
        uses = palettes_of(asset)
        if self.like:
            for key, use in uses.items():
                applied = imitation(self.like, asset, use.original, use.drawings)
                uses[key] = use._replace(after_example=applied.palette)
        return uses

    def __call__(self, asset: Asset) -> Asset:
        """Return the asset in its new colours, with a finding for any colours that can no longer be told apart."""
        uses = self._palette_uses(asset)
        findings = list(asset.findings)
        remarks = list(asset.remarks)
        if missing := self.missing(asset):
            if not self.allows_missing:
                raise no_such_token(missing[0], [asset])
            remarks.append(Remark(f"it has no {listed(missing)} to recolour", "warning", file=str(asset.path)))
        new_colors = {}
        with errors_located_in(asset.path):
            for key, use in uses.items():
                new_palette = self._new_palette(asset, use)
                new_colors[key] = new_palette.colors
                findings += color_losses(use.after_example, new_palette, use.drawings)
                for hint in self._unchanged_twin_hints(use.after_example, new_palette, use.drawings):
                    remarks.append(Remark(hint, "hint", file=str(asset.path)))
        result = replace(with_new_colors(asset, uses, new_colors), findings=findings, remarks=remarks)
        only_assigns_colors = self.colors and not (self.like or self.hue or self.onto)
        should_change_pixels = only_assigns_colors and asset.drawings and not missing
        if should_change_pixels and not _changes_a_pixel(asset, result):
            warning = f"no pixel changes: none shows {listed(self.colors)} in another colour"
            result = replace(result, remarks=[*remarks, Remark(warning, "warning", file=str(asset.path))])
        if self.like:
            palettes = [(use.original, use.drawings) for use in uses.values()]
            result = with_mixed_tokens(self.like, asset, result, palettes)
        result = replace(result, findings=[*result.findings, *_key_color_losses(result)])
        if self.onto:
            file_palette = asset.metadata.palette or self.onto
            # With --indexed, the `master` palette is written in place of the file's own.
            metadata = replace(asset.metadata, palette=file_palette, master=self.onto)
            result = replace(result, metadata=metadata)
        text = recolored_text(result, new_colors, self.workspace) if is_source(asset.path) else None
        return replace(result, layout=replace(result.layout, text=text))

    def _new_palette(self, asset: Asset, use: PaletteUse) -> Palette:
        # All the frames of a character are considered, so that each of its files gets the same colours.
        frames = character_frames(asset, use.original) or use.drawings
        palette = self._with_colors_and_hue(use.after_example, frames)
        if self.onto is not None:
            palette = onto_colors(palette, self.onto, frames)
        if fixed_mapping := self.fixed_mappings.get(asset.path):
            # The mapping is looked up by the colours that this file's own drawings have before the `onto` step.
            before_onto = self._with_colors_and_hue(use.after_example, use.drawings).colors
            colors = dict(palette.colors)
            for token, color in before_onto.items():
                if color in fixed_mapping:
                    colors[token] = fixed_mapping[color]
            palette = replace(palette, colors=colors)
        return palette

    def color_table(self, asset: Asset) -> dict[RGBA, RGBA]:
        """Return the colour of the target palette for each colour that the asset's character uses in any file."""
        mapping: dict[RGBA, RGBA] = {}
        for use in self._palette_uses(asset).values():
            frames = character_frames(asset, use.original) or use.drawings
            before_onto = self._with_colors_and_hue(use.after_example, frames).colors
            after_onto = self._new_palette(asset, use).colors
            drawn = dict.fromkeys(token for frame in frames for token in frame.drawn)
            mapping |= {before_onto[token]: after_onto[token] for token in drawn if token in before_onto}
        return mapping

    def _with_colors_and_hue(self, palette: Palette, drawings: Sequence[Drawing]) -> Palette:
        """Apply `colors`, and then `hue`."""
        materials = Materials(palette, drawings)
        tokens_to_turn: list[str] = []
        for name in self.tokens:
            found = materials.find(name)
            if name in found:  # It is a token's name.
                tokens_to_turn += found
            else:  # It is a colour, so the base of its ramp is turned, and the shades follow their base.
                tokens_to_turn += map(materials.base_of, found)
        if self.colors:
            palette = materials.recolored(self.colors)
        lacks_named_tokens = self.tokens and not tokens_to_turn  # Given no tokens, `with_hue_turned` would turn all.
        if self.hue and not lacks_named_tokens:
            palette = with_hue_turned(palette, self.hue, tokens_to_turn)
        return palette

    def _unchanged_twin_hints(self, old: Palette, new: Palette, drawings: Sequence[Drawing]) -> Iterator[str]:
        """Yield a hint for each token that kept its colour while another token of that colour, its twin, changed."""
        if self.onto is not None or not (self.colors or self.tokens):
            return
        changed_by_color: dict[RGBA, str] = {}
        for token, color in old.colors.items():
            if new.colors[token] != color:
                changed_by_color.setdefault(color, token)
        drawn = {token for drawing in drawings for token in drawing.drawn}
        for token, color in old.colors.items():
            was_left_alone = new.colors[token] == color and token not in self.colors
            if not (was_left_alone and token in drawn and color in changed_by_color):
                continue
            twin = changed_by_color[color]
            part = _named_part(old, token)
            is_another_part = part and part != _named_part(old, twin)
            if not is_another_part:
                yield (
                    f"{quoted(token)} keeps {to_hex(color)}, which {quoted(twin)} had too; "
                    "to change it, name it as well, or declare that it derives-from that"
                )


def _changes_a_pixel(old: Asset, new: Asset) -> bool:
    return any(before.pixels.tobytes() != after.pixels.tobytes() for before, after in zip(old.drawings, new.drawings))


def _named_part(palette: Palette, token: str) -> str | None:
    """Return the part that a token shows. If pxl knows none, use the first word of a fill's name, unless a colour."""
    if known := part_of(token):
        return known
    base = palette.base_of(token)
    first_word, _, _ = base.partition("-")
    is_color_name = first_word in COLOR_WORDS or first_word == "hex"  # A name such as `hex-ff8800` is a colour too.
    return first_word if palette.roles.get(base) is Role.FILL and not is_color_name else None


def no_such_token(name: str, assets: Sequence[Asset]) -> PxlError:
    """Return the error for a token or a colour that none of the assets has, with a suggestion."""
    colors: dict[str, RGBA] = {}
    for asset in assets:
        for use in palettes_of(asset).values():
            colors |= use.original.colors
    where = " here or in any other input" if len(assets) > 1 else ""
    message = f"nothing has the colour {name}" if name.startswith("#") else f"there is no token {quoted(name)}"
    advice = advice_for_unknown(name, colors)
    return PxlError(message + where, advice, rule="unknown_reference", span=Span.of_file(assets[0].path))


def recolorings(
    workspace: Workspace,
    assignments: Sequence[str],
    hues: int | None,
    tokens: Sequence[str],
    to_palette: str | None,
    like: Example | None = None,
) -> list[Recoloring]:
    """Return the recolourings that the flags of `pxl recolor` ask for: one, or with `hues`, one for each hue."""
    if not assignments and not hues and to_palette is None and not like:
        raise UsageError("give one of them", "--set / --like / --hues / --to-palette")
    if tokens and not hues:
        raise UsageError("it goes with --hues", "--token")
    with checking("--set"):
        colors = parse_assignments(assignments)
    with checking("--to-palette"):
        onto = None if to_palette is None else list(workspace.palette(to_palette).colors.values())
    turns = [360 * step / hues for step in range(hues)] if hues else [None]
    return [Recoloring(workspace, colors, turn, tokens, onto, like) for turn in turns]


def _key_color_losses(asset: Asset) -> Iterator[Finding]:
    """Yield a finding if some of the art now has the key colour, which is read as background."""
    key = asset.layout.key
    outside_only = asset.layout.key_is_backdrop
    frames = (drawing.pixels for drawing in asset.drawings)
    if not key:
        return
    if any((without_key(frame, key, outside_only=outside_only) != frame).any() for frame in frames):
        message = f"some of the art is now {to_hex(key)}, the key colour, and will be taken for background"
        yield Finding("lost_promise", Span.of_file(asset.path), message, "choose another colour")
