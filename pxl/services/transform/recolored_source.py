"""Writing new colours into a source file, whose shapes and comments stay as they are."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from pxl.color.rgba import RGBA
from pxl.diagnostics import NOWHERE, PxlError, has_error
from pxl.language.nodes import Node
from pxl.language.sprites import Reference
from pxl.language.text_edits import Editor
from pxl.language.token_edits import colors_field, spell_out
from pxl.language.token_mentions import table
from pxl.language.values import token_name
from pxl.language.writer import palette_text
from pxl.semantics.asset import Asset
from pxl.semantics.palette import Palette
from pxl.semantics.parts import Namer
from pxl.workspace.files import Unsaved
from pxl.workspace.loader import load
from pxl.workspace.workspace import Workspace

PaletteKey = tuple[object, ...]
Colors = Mapping[str, RGBA]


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
