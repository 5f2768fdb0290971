"""Recolouring all that a file holds. In source, the shapes and comments stay as they are written."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pxl.analysis.sheets import without_key
from pxl.color.css import parse_color
from pxl.color.oklab import distances
from pxl.color.rgba import RGBA, to_hex
from pxl.diagnostics import (
    NOWHERE,
    Finding,
    PxlError,
    Remark,
    Span,
    UsageError,
    checking,
    did_you_mean,
    has_error,
    listed,
    quoted,
)
from pxl.formats.files import about
from pxl.language.nodes import Node
from pxl.language.sprites import Reference
from pxl.language.text_edits import Editor
from pxl.language.token_edits import colors_field, spell_out
from pxl.language.token_mentions import table
from pxl.language.values import token_name
from pxl.language.writer import palette_text
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette
from pxl.semantics.parts import Namer, part_of
from pxl.services.transform.imitation import character_of, imitation, with_mixed_tokens
from pxl.services.transform.sheet_layout import with_drawings
from pxl.transforms.recolor.example import Example
from pxl.transforms.recolor.legibility import color_losses
from pxl.transforms.recolor.materials import Materials
from pxl.transforms.recolor.palette_mapping import onto_colors
from pxl.transforms.recolor.shades import with_hue_turned
from pxl.workspace.discovery import is_source
from pxl.workspace.files import Unsaved
from pxl.workspace.loader import load
from pxl.workspace.workspace import Workspace

_FILES_SUGGESTED = 20  # Those whose tokens are offered in place of a name that no file has.
PaletteKey = tuple[object, ...]
Colors = Mapping[str, RGBA]


def parse_assignments(written: Sequence[str]) -> dict[str, RGBA]:
    """
    >>> parse_assignments(["skin=#f80"])
    {'skin': (255, 136, 0, 255)}
    """
    colors: dict[str, RGBA] = {}
    for text in written:
        token, _, color = (part.strip() for part in text.rpartition("="))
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
    """An example is followed, then tokens are set, then hues are turned, and then all is mapped onto a palette."""

    workspace: Workspace
    colors: Mapping[str, RGBA] = field(default_factory=dict)
    hue: float | None = None
    tokens: Sequence[str] = ()  # Those whose hue turns, if not all. Both take tokens, colours and colour words.
    onto: Sequence[RGBA] | None = None
    like: Example | None = None
    allows_missing: bool = False  # A name that stands for nothing in a file is only remarked on.
    # For some files, the colours that were chosen for them together with other frames.
    settled: Mapping[Path, Mapping[RGBA, RGBA]] = field(default_factory=dict)

    needs_roles = True

    @property
    def label(self) -> str:
        return "_recolored" if self.hue is None else f"_hue{round(self.hue)}"

    def missing(self, asset: Asset) -> list[str]:
        """The names that stand for nothing in it."""
        names = list(dict.fromkeys([*self.colors, *self.tokens]))
        palettes, users = self._starting_palettes(asset) if names else ({}, {})
        materials = [Materials(palette, users[key]) for key, palette in palettes.items()]
        return [name for name in names if not any(one.find(name) for one in materials)]

    def check_names(self, assets: Iterable[Asset]) -> None:
        """Raise for a name that stands for nothing in any of them. No more are read than it takes to tell."""
        missing, read = [*self.colors, *self.tokens], list[Asset]()
        if not missing:
            return
        for asset in assets:
            read = [*read[:_FILES_SUGGESTED], asset]
            if not (missing := [name for name in self.missing(asset) if name in missing]):
                break
        if missing and read:
            raise _no_such_material(missing[0], read)

    def _starting_palettes(self, asset: Asset) -> tuple[dict[PaletteKey, Palette], dict[PaletteKey, list[Drawing]]]:
        """Each palette in the example's colours, if there is one, and the drawings that use it."""
        palettes, users = _palettes_of(asset)
        if self.like:
            palettes = {key: imitation(self.like, asset, old, users[key]).palette for key, old in palettes.items()}
        return palettes, users

    def __call__(self, asset: Asset) -> Asset:
        written, _ = _palettes_of(asset)
        palettes, users = self._starting_palettes(asset)
        drawings = [drawing for own in users.values() for drawing in own]
        findings, colors, hints = list(asset.findings), {}, list(asset.remarks)
        if missing := self.missing(asset):
            if not self.allows_missing:
                raise _no_such_material(missing[0], [asset])
            hints.append(Remark(f"it has no {listed(missing)} to recolour", "warning", file=str(asset.path)))
        with about(asset.path):
            for key, old in palettes.items():
                # All the frames of a character get the same colours, whichever of its files is asked for.
                new = self._recolored(old, character_of(asset, written[key]) or users[key])
                if settled := self.settled.get(asset.path):
                    wanted = self._dyed(old, users[key]).colors
                    new = replace(new, colors={name: settled.get(wanted[name], new.colors[name]) for name in wanted})
                colors[key] = new.colors
                findings += color_losses(old, new, users[key])
                left = self._left_behind(old, new, users[key])
                hints += (Remark(hint, "hint", file=str(asset.path)) for hint in left)
        drawings += asset.frames()
        changed = {
            old: replace(old, colors=colors.get(palette_key(old)) or _following(old, written, colors))
            for old in dict.fromkeys([*asset.palettes, *(drawing.palette for drawing in drawings)])
        }
        made = with_drawings(asset, {one: replace(one, palette=changed[one.palette]) for one in drawings}, (1, 1))
        made = replace(made, palettes=[changed[palette] for palette in asset.palettes], remarks=hints)
        made = replace(made, findings=findings)
        if self.like:
            made = with_mixed_tokens(self.like, asset, made, [(written[key], users[key]) for key in written])
        made = replace(made, findings=[*made.findings, *_keyed_out(made)])
        if self.onto:
            metadata = replace(asset.metadata, palette=asset.metadata.palette or self.onto, master=self.onto)
            made = replace(made, metadata=metadata)
        text = recolored_text(made, colors, self.workspace) if is_source(asset.path) else None
        return replace(made, layout=replace(made.layout, text=text))

    def color_table(self, asset: Asset) -> dict[RGBA, RGBA]:
        """The colour of the target palette that each colour of its character is mapped to, in any of its files."""
        written, _ = _palettes_of(asset)
        palettes, users = self._starting_palettes(asset)
        table: dict[RGBA, RGBA] = {}
        for key, palette in palettes.items():
            frames = character_of(asset, written[key]) or users[key]
            wanted, mapped = self._dyed(palette, frames).colors, self._recolored(palette, frames).colors
            drawn = dict.fromkeys(token for drawing in frames for token in drawing.drawn if token in wanted)
            table |= {wanted[token]: mapped[token] for token in drawn}
        return table

    def _recolored(self, palette: Palette, drawings: Sequence[Drawing]) -> Palette:
        palette = self._dyed(palette, drawings)
        return palette if self.onto is None else onto_colors(palette, self.onto, drawings)

    def _dyed(self, palette: Palette, drawings: Sequence[Drawing]) -> Palette:
        materials = Materials(palette, drawings)
        # A colour names the whole of its material.
        found = ((name, token) for name in self.tokens for token in materials.find(name))
        tokens = [token if token == name else materials.base_of(token) for name, token in found]
        palette = materials.recolored(self.colors) if self.colors else palette
        if self.hue and (tokens or not self.tokens):
            palette = with_hue_turned(palette, self.hue, tokens)
        return palette

    def _left_behind(self, old: Palette, new: Palette, drawings: Sequence[Drawing]) -> Iterator[str]:
        """Other tokens of a changed colour stay as they are, which looks like a fault if they were one thing."""
        if self.onto is not None or not (self.colors or self.tokens):
            return
        changed = {color: token for token, color in reversed(list(old.colors.items())) if new.colors[token] != color}
        drawn = {token for drawing in drawings for token in drawing.drawn}
        for token, color in old.colors.items():
            if color not in changed or new.colors[token] != color or token not in drawn or token in self.colors:
                continue
            parts = part_of(token), part_of(changed[color])
            if not all(parts) or parts[0] == parts[1]:  # Hair and shoes are known to be two things.
                yield (
                    f"{quoted(token)} keeps {to_hex(color)}, which {quoted(changed[color])} had too; "
                    "to change it, name it as well, or declare that it derives-from that"
                )


def _palettes_of(asset: Asset) -> tuple[dict[PaletteKey, Palette], dict[PaletteKey, list[Drawing]]]:
    """Each palette as it is written, and the drawings that use it."""
    users: dict[PaletteKey, list[Drawing]] = {palette_key(palette): [] for palette in asset.palettes}
    made_from = (drawing for animation in asset.animations for drawing in animation.made_from)
    for drawing in dict.fromkeys([*asset.drawings, *made_from]):
        users.setdefault(palette_key(drawing.palette), []).append(drawing)
    palettes = {palette_key(palette): palette for palette in asset.palettes}
    return palettes | {key: _merged(own) for key, own in users.items() if own}, users


def _no_such_material(name: str, assets: Sequence[Asset]) -> PxlError:
    colors = {
        token: color
        for one in assets
        for palette in _palettes_of(one)[0].values()
        for token, color in palette.colors.items()
    }
    where = " here or in any other input" if len(assets) > 1 else ""
    if name.startswith("#") and colors:
        nearest = list(colors.values())[int(distances(parse_color(name), list(colors.values())).argmin())]
        message, advice = f"nothing has the colour {name}{where}", f"the nearest is {to_hex(nearest)}"
    else:
        message = f"there is no token {quoted(name)}{where}"
        advice = did_you_mean(name, colors) or f"there are {listed(colors, 20) or 'none'}"
    return PxlError(message, advice, rule="unknown_reference", span=Span.of_file(assets[0].path))


def recolorings(
    workspace: Workspace,
    assignments: Sequence[str],
    hues: int | None,
    tokens: Sequence[str],
    to_palette: str | None,
    like: Example | None = None,
) -> list[Recoloring]:
    """One for each variant that the flags of `pxl recolor` ask for."""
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


def _following(palette: Palette, old: Mapping[PaletteKey, Palette], new: Mapping[PaletteKey, Colors]) -> Colors:
    """The colours of a frame that has cycled or faded those of its sprite."""
    changes: dict[object, tuple[RGBA, RGBA]] = {}
    for key, one in old.items():
        for token, color in one.colors.items() if key[:2] == palette_key(palette)[:2] else ():
            for known_by in ((token, color[:3]), color[:3]):
                changes.setdefault(known_by, (color, new[key][token]))
    colors = {}
    for token, color in palette.colors.items():
        was, now = changes.get((token, color[:3])) or changes.get(color[:3], (color, color))
        colors[token] = (*now[:3], min(255, round(now[3] * color[3] / was[3])) if was[3] else now[3])
    return colors


def _keyed_out(asset: Asset) -> Iterator[Finding]:
    key, outside_only = asset.layout.key, asset.layout.key_is_backdrop
    frames = (drawing.pixels for drawing in asset.drawings)
    if key and any((without_key(frame, key, outside_only=outside_only) != frame).any() for frame in frames):
        message = f"some of the art is now {to_hex(key)}, the key colour, and will be taken for background"
        yield Finding("lost_promise", Span.of_file(asset.path), message, "choose another colour")


def _merged(drawings: Sequence[Drawing]) -> Palette:
    """Sprites that share a palette get the same new colours, so the roles and relationships of each count."""
    palettes = list(dict.fromkeys(drawing.palette for drawing in drawings))
    roles = {token.name: token.role for one in reversed(drawings) for token in reversed(one.tokens) if token.role}
    links = dict.fromkeys(link for palette in palettes for link in palette.relationships)
    return replace(palettes[0], roles=roles, relationships=list(links))


def palette_key(palette: Palette) -> PaletteKey:
    """The same for a palette as it is written, whatever roles a sprite adds to it."""
    return palette.span.source.name, palette.span.start, *palette.colors.items()


def recolored_text(made: Asset, colors: Mapping[PaletteKey, Colors], workspace: Workspace) -> str | None:
    """The file that `made` came from, in its new colours. None if editing it does not give `made`."""
    try:
        module = workspace.open(made.path)
    except PxlError:  # A script may have removed it since it was read.
        return None
    document = module.document
    editor = Editor(document.source.text, document.comments)
    for name, palette in document.palettes.items():
        node = document.nodes["palette", name]
        _recolor(editor, node, palette, colors.get(palette_key(palette), palette.colors))
    copies: dict[PaletteKey, str] = {}
    namer = Namer(document.palettes)
    for name, sprite in document.sprites.items():
        if sprite.palette is None or (
            isinstance(sprite.palette, Reference) and sprite.palette.name in document.palettes
        ):
            continue
        node, palette = document.nodes["sprite", name], module.palette(sprite.palette, [])
        new = colors.get(key := palette_key(palette), palette.colors)
        if isinstance(sprite.palette, Palette):
            _recolor(editor, node, palette, new)
            continue
        # A palette of another file is copied in, so that the result can lie anywhere.
        if key not in copies:
            copies[key] = namer.claim(palette.name or "palette")
            first = document.nodes["sprite", next(iter(document.sprites))]
            editor.insert(editor.above(first), palette_text(replace(palette, name=copies[key], colors=new)) + "\n")
        editor.put(node, "palette", copies[key])
    text = editor.result()
    return text if _gives(text, made, module.compat) else None


def _recolor(editor: Editor, owner: Node, old: Palette, new: Colors) -> None:
    """Colours that a ramp or a shift worked out would no longer be right, so they are spelt out."""
    changed = {token for token, color in old.colors.items() if new[token] != color}
    colors = table(owner, colors_field(owner))
    steps = {token_name(key): token_name(value["from"]) for key, value in colors.items() if isinstance(value, Node)}
    spell_out(editor, owner, replace(old, colors=new), changed | {token for token in steps if steps[token] in changed})


def _gives(text: str, made: Asset, compat: bool) -> bool:
    """It is read with no other file in reach, since the result must not depend on where it lies."""
    read = load(Workspace(Unsaved({made.path: text}, below=None), compat=compat), made.path)
    return not has_error(read.findings) and list(_meaning(read)) == list(_meaning(made))


def _meaning(asset: Asset) -> Iterator[object]:
    for drawing in asset.drawings:
        links = {link._replace(span=NOWHERE, of_region=False) for link in drawing.palette.relationships}
        yield drawing.name, drawing.pixels.tobytes(), set(drawing.tokens), links
    yield from (dict(palette.colors) for palette in asset.palettes if not asset.drawings)
