from collections.abc import Iterator, Mapping

from pxl.diagnostics import Finding, counted, listed, xy
from pxl.geometry.mask import Mask, union
from pxl.rules.registry import rule
from pxl.rules.sketch import pixels_of
from pxl.semantics.drawing import Drawing


@rule("reading")
def lost_anchor(sprite: Drawing, lost: Mapping[str, Mask], retouched: Mask) -> Iterator[Finding]:
    """An eye that a frame had when it was labelled has been painted over.

    The face around it is as it was, so this is no new pose. Each view is held to its own eyes: a back view
    has none, and a side view one. A blink that is drawn with a lid passes, and so does a new file that shuts both eyes.
    An eye that is only narrowed, and still shows, is a note.
    """
    # `lost` and `retouched` were found when the frame's labels were read. This rule only reports them.
    if lost:
        pixels = union(lost.values())
        where = f"{counted(len(pixels), 'pixel')} at {xy(pixels.first_point)}"
        verb = "is" if len(lost) == 1 else "are"
        message = f'{listed(lost)} {verb} painted over in sprite "{sprite.name}": {where}'
        yield Finding("lost_anchor", sprite.span, message, "draw it again", sprite.name, pixels_of(pixels))
    if retouched:
        where = f"{counted(len(retouched), 'pixel')} at {xy(retouched.first_point)}"
        message = f'an eye is partly painted over in sprite "{sprite.name}": {where}'
        advice = "draw it again, or run pxl label if it is meant"
        yield Finding("lost_anchor", sprite.span, message, advice, sprite.name, pixels_of(retouched), is_note=True)
