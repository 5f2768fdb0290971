"""An image's frames as the objects of a file, so that source can import them."""

from collections.abc import Sequence

from pxl.diagnostics import Span
from pxl.language.animations import AnimationDef
from pxl.language.document import Document
from pxl.language.nodes import Syntax
from pxl.language.sprites import CharacterMap, Reference, SpriteDef
from pxl.semantics.animation import Animation
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Meaning


def image_document(drawings: Sequence[Drawing], animations: Sequence[Animation], span: Span) -> Document:
    """The drawings are flat, and share one palette."""
    document = Document(Syntax(span.source))
    for drawing in drawings:
        palette = document.palettes.setdefault(drawing.palette.name, drawing.palette)
        cells = CharacterMap([Reference(name, span) for name in palette.colors], drawing.token_map, ())
        document.sprites[drawing.name] = SpriteDef(
            drawing.name, drawing.span, drawing.size, palette, Meaning({}, {}, {}), regions=(), map=cells,
            background=None, origin=drawing.origin, boxes=drawing.boxes, is_damaged=False, borders=drawing.borders,
        )  # fmt: skip
    for one in animations:
        frames, durations = zip(*((Reference(drawing.name, span), duration) for drawing, duration in one.frames))
        tags = {name: (tag, span) for name, tag in one.tags.items()}
        document.animations[one.name] = AnimationDef(
            one.name, span, frames, durations, keyframes=None, source=None, duration=None, loop=one.loop, tags=tags,
            boxes=(), operations=(), cycles=(), repeat=one.repeat,
        )  # fmt: skip
    return document
