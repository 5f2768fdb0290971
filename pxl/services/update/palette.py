"""The tokens of an edited picture, carried over from its source. New colours are written into the source's palette."""

from collections.abc import Sequence

from pxl.color.rgba import to_hex
from pxl.diagnostics import PxlError, listed, quoted
from pxl.labels.labelling import Labelling
from pxl.labels.stored import Labels, map_in
from pxl.language.nodes import Node
from pxl.language.text_edits import Editor
from pxl.language.token_edits import put_additions, token_keys
from pxl.language.token_mentions import table
from pxl.resolve.module import Module
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing


def updated_tokens(module: Module, old: Sequence[Drawing], asset: Asset, editor: Editor, is_shared: bool) -> Labelling:
    """Where other sprites use the palette too, a colour stays as it is, and the new one gets a token of its own."""
    palette, sprite = old[0].palette, module.document.nodes["sprite", old[0].name]
    written = sprite["palette"]
    owner = sprite if isinstance(written, Node) else module.document.nodes.get(("palette", written), Node())
    colors = written if isinstance(written, Node) else table(owner, "colors")
    labels = Labels(palette, [map_in(palette, drawing) for drawing in old])
    frames = [drawing.pixels for drawing in asset.drawings]
    labelling = labels.read(frames, recolorable=() if is_shared else token_keys(colors))
    lacking = [color for color in labelling.palette.tokens_by_color if color not in palette.tokens_by_color]
    if lacking and not colors:
        message = f"{asset.path} has colours that the palette {quoted(written)} lacks: {listed(map(to_hex, lacking))}"
        raise PxlError(message, "add them to that palette; --update changes no other palette", span=old[0].span)
    if lacking:
        put_additions(editor, owner, palette, labelling.palette)
    return labelling
