"""Recolouring all that a file holds. In source, the shapes and comments stay as they are written."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from pxl.analysis.sheets import without_key
from pxl.color.css import parse_color
from pxl.color.names import COLOR_WORDS
from pxl.color.rgba import RGBA, to_hex
from pxl.diagnostics import NOWHERE, Finding, PxlError, Remark, Span, UsageError, checking, has_error, listed, quoted
from pxl.formats.files import errors_located_in
from pxl.language.nodes import Node
from pxl.language.text_edits import Editor
from pxl.language.token_edits import colors_field, spell_out
from pxl.language.token_mentions import object_field
from pxl.language.values import Reference, token_name
from pxl.language.writer import palette_text
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette, Role
from pxl.semantics.parts import Namer, part_of
from pxl.services.transform.examples import character_frames, imitation, with_mixed_tokens
from pxl.services.transform.sheet_layout import with_drawings
from pxl.transforms.recolor.example import Example
from pxl.transforms.recolor.legibility import color_losses
from pxl.transforms.recolor.materials import Materials, advice_for_unknown
from pxl.transforms.recolor.palette_mapping import onto_colors
from pxl.transforms.recolor.shades import with_hue_turned
from pxl.workspace.discovery import is_source
from pxl.workspace.files import Unsaved
from pxl.workspace.loader import load
from pxl.workspace.workspace import Workspace

PaletteKey = tuple[object, ...]
Colors = Mapping[str, RGBA]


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


class _PaletteUse(NamedTuple):
    """One palette of an asset, and the drawings that use it."""

    original: Palette  # The palette as the file has it.
    after_example: Palette  # The same palette after the example, if there is one, has been applied.
    drawings: list[Drawing]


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

    def _palette_uses(self, asset: Asset) -> dict[PaletteKey, _PaletteUse]:
        uses = _palettes_of(asset)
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
        result = replace(_with_new_colors(asset, uses, new_colors), findings=findings, remarks=remarks)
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
        text = _recolored_text(result, new_colors, self.workspace) if is_source(asset.path) else None
        return replace(result, layout=replace(result.layout, text=text))

    def _new_palette(self, asset: Asset, use: _PaletteUse) -> Palette:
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


def _palettes_of(asset: Asset) -> dict[PaletteKey, _PaletteUse]:
    """Return each palette of the asset, with the drawings that use it."""
    palettes = {_palette_key(palette): palette for palette in asset.palettes}
    users: dict[PaletteKey, list[Drawing]] = {key: [] for key in palettes}
    animated_sprites = [drawing for animation in asset.animations for drawing in animation.made_from]
    for drawing in dict.fromkeys([*asset.drawings, *animated_sprites]):
        users.setdefault(_palette_key(drawing.palette), []).append(drawing)
    uses = {}
    for key, drawings in users.items():
        palette = _merged_palette(drawings) if drawings else palettes[key]
        uses[key] = _PaletteUse(original=palette, after_example=palette, drawings=drawings)
    return uses


def _with_new_colors(
    asset: Asset, uses: Mapping[PaletteKey, _PaletteUse], new_colors: Mapping[PaletteKey, Colors]
) -> Asset:
    """Put the new colours into every palette, drawing and frame of the asset."""
    drawings = [drawing for use in uses.values() for drawing in use.drawings]
    drawings += asset.frames()
    new_palettes = {}
    for palette in dict.fromkeys([*asset.palettes, *(drawing.palette for drawing in drawings)]):
        colors = new_colors.get(_palette_key(palette))
        if not colors:  # An animation made this palette for one frame, by cycling or fading its sprite's colours.
            colors = _animated_frame_colors(palette, uses, new_colors)
        new_palettes[palette] = replace(palette, colors=colors)
    new_drawings = {drawing: replace(drawing, palette=new_palettes[drawing.palette]) for drawing in drawings}
    result = with_drawings(asset, new_drawings)
    return replace(result, palettes=[new_palettes[palette] for palette in asset.palettes])


def no_such_token(name: str, assets: Sequence[Asset]) -> PxlError:
    """Return the error for a token or a colour that none of the assets has, with a suggestion."""
    colors: dict[str, RGBA] = {}
    for asset in assets:
        for use in _palettes_of(asset).values():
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


def _animated_frame_colors(
    palette: Palette, uses: Mapping[PaletteKey, _PaletteUse], new_colors: Mapping[PaletteKey, Colors]
) -> Colors:
    """Return the new colours for a frame whose animation has cycled or faded the colours of its sprite."""
    # Each entry is an old and a new colour. Cycling moves colours between tokens, so one table ignores the token.
    by_token_and_rgb: dict[object, tuple[RGBA, RGBA]] = {}
    by_rgb: dict[object, tuple[RGBA, RGBA]] = {}
    for key, use in uses.items():
        is_origin_of_frame_palette = _declared_at(use.original) == _declared_at(palette)
        if is_origin_of_frame_palette:
            for token, color in use.original.colors.items():
                change = color, new_colors[key][token]
                by_token_and_rgb.setdefault((token, color[:3]), change)
                by_rgb.setdefault(color[:3], change)
    colors = {}
    for token, color in palette.colors.items():
        rgb, faded_alpha = color[:3], color[3]
        unchanged = color, color
        old, new = by_token_and_rgb.get((token, rgb)) or by_rgb.get(rgb) or unchanged
        old_alpha = old[3]
        red, green, blue, alpha = new
        if old_alpha:  # The new colour is faded as much as the old colour was.
            alpha = min(255, round(alpha * faded_alpha / old_alpha))
        colors[token] = red, green, blue, alpha
    return colors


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


def _merged_palette(drawings: Sequence[Drawing]) -> Palette:
    """Return the palette that these drawings share, with the roles and relationships that any of them adds."""
    palettes = list(dict.fromkeys(drawing.palette for drawing in drawings))
    roles: dict[str, Role] = {}
    for drawing in drawings:
        for token in drawing.tokens:
            if token.role:
                roles.setdefault(token.name, token.role)
    relationships = dict.fromkeys(relationship for palette in palettes for relationship in palette.relationships)
    return replace(palettes[0], roles=roles, relationships=list(relationships))


def _declared_at(palette: Palette) -> tuple[str, int]:
    """Return the file and the offset at which a palette is written."""
    return palette.span.source.name, palette.span.start


def _palette_key(palette: Palette) -> PaletteKey:
    """Identify a palette by its place and its colours, ignoring any roles that a sprite adds to it."""
    return _declared_at(palette), *palette.colors.items()


def _recolored_text(result: Asset, new_colors: Mapping[PaletteKey, Colors], workspace: Workspace) -> str | None:
    """Return the source text of `result` with the new colours written in, or None if that would not draw `result`."""
    try:
        module = workspace.open(result.path)
    except PxlError:  # A script may have removed the file since it was read.
        return None
    document = module.document
    editor = Editor(document.source.text, document.comments)
    for name, palette in document.palettes.items():
        colors = new_colors.get(_palette_key(palette), palette.colors)
        _write_colors(editor, document.nodes["palette", name], palette, colors)
    copy_names: dict[PaletteKey, str] = {}
    namer = Namer(document.palettes)
    for name, sprite in document.sprites.items():
        refers_to_local_palette = isinstance(sprite.palette, Reference) and sprite.palette.name in document.palettes
        if sprite.palette is None or refers_to_local_palette:
            continue
        node = document.nodes["sprite", name]
        palette = module.palette(sprite.palette, findings=[])
        key = _palette_key(palette)
        colors = new_colors.get(key, palette.colors)
        if isinstance(sprite.palette, Palette):  # The palette is written inside the sprite.
            _write_colors(editor, node, palette, colors)
            continue
        # A palette from another file is copied in, so that the result can be saved in any folder.
        if key not in copy_names:
            copy_names[key] = namer.claim(palette.name or "palette")
            copy = replace(palette, name=copy_names[key], colors=colors)
            first_sprite = document.nodes["sprite", next(iter(document.sprites))]
            editor.insert(editor.above(first_sprite), palette_text(copy) + "\n")
        editor.put(node, "palette", copy_names[key])
    text = editor.result()
    return text if _text_draws(text, result, module.compat) else None


def _write_colors(editor: Editor, owner: Node, old: Palette, new: Colors) -> None:
    """Write the changed colours into `owner`. A colour that was computed from a changed one is written out too."""
    changed = {token for token, color in old.colors.items() if new[token] != color}
    entries = object_field(owner, colors_field(owner))
    # A computed colour is written as an object, whose "from" names its parent.
    parents = {token_name(key): token_name(value["from"]) for key, value in entries.items() if isinstance(value, Node)}
    computed_from_changed = {token for token, parent in parents.items() if parent in changed}
    spell_out(editor, owner, replace(old, colors=new), changed | computed_from_changed)


def _text_draws(text: str, expected: Asset, compat: bool) -> bool:
    """Return whether this source text, read without any other file, has the same content as `expected`."""
    only_this_file = Unsaved({expected.path: text}, below=None)
    actual = load(Workspace(only_this_file, compat=compat), expected.path)
    return not has_error(actual.findings) and _comparable_content(actual) == _comparable_content(expected)


def _comparable_content(asset: Asset) -> list[object]:
    """Return the asset's pixels, tokens and relationships, without their positions in the text."""
    if not asset.drawings:
        return [dict(palette.colors) for palette in asset.palettes]
    content: list[object] = []
    for drawing in asset.drawings:
        links = {link._replace(span=NOWHERE, of_region=False) for link in drawing.palette.relationships}
        content.append((drawing.name, drawing.pixels.tobytes(), set(drawing.tokens), links))
    return content
