"""Writing new colours into source. Its shapes and comments stay as they are written."""

from collections.abc import Mapping
from dataclasses import replace

from pxl.diagnostics import NOWHERE, PxlError, has_error
from pxl.language.nodes import Node
from pxl.language.text_edits import Editor
from pxl.language.token_edits import colors_field, spell_out
from pxl.language.token_mentions import object_field
from pxl.language.values import Reference, token_name
from pxl.language.writer import palette_text
from pxl.semantics.asset import Asset
from pxl.semantics.palette import Palette
from pxl.semantics.parts import Namer
from pxl.services.transform.palette_uses import Colors, PaletteKey, palette_key
from pxl.workspace.files import Unsaved
from pxl.workspace.loader import load
from pxl.workspace.workspace import Workspace


def recolored_text(result: Asset, new_colors: Mapping[PaletteKey, Colors], workspace: Workspace) -> str | None:
    """Return the source text of `result` with the new colours written in, or None if that would not draw `result`."""
    try:
        module = workspace.open(result.path)
    except PxlError:  # A script may have removed the file since it was read.
        return None
    document = module.document
    editor = Editor(document.source.text, document.comments)
    for name, palette in document.palettes.items():
        colors = new_colors.get(palette_key(palette), palette.colors)
        _write_colors(editor, document.nodes["palette", name], palette, colors)
    copy_names: dict[PaletteKey, str] = {}
    namer = Namer(document.palettes)
    for name, sprite in document.sprites.items():
        refers_to_local_palette = isinstance(sprite.palette, Reference) and sprite.palette.name in document.palettes
        if sprite.palette is None or refers_to_local_palette:
            continue
        node = document.nodes["sprite", name]
        palette = module.palette(sprite.palette, findings=[])
        key = palette_key(palette)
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
