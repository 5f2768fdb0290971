from collections.abc import Collection, Iterator, Sequence

from pxl.color.rgba import to_hex
from pxl.diagnostics import Finding, listed
from pxl.rules.registry import rule
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Relationship


@rule("reading")
def unchecked(sprite: Drawing, links: Sequence[Relationship], ambiguous: Collection[str]) -> Iterator[Finding]:
    """A relationship could not be checked on artwork.

    An image holds only colours. Without a label file, pxl cannot tell two fills of one colour apart. An image
    with no palette gets the `recommended` rules, unless this rule is ignored or others are selected.
    """
    colors = sprite.palette.colors
    for link in links:
        name = link.subject if link.subject in ambiguous else link.target
        sharers = listed(token for token, color in colors.items() if color == colors[name])
        message = f'"{link}" is not checked in sprite "{sprite.name}": {sharers} are all {to_hex(colors[name])}'
        advice = (
            f'run pxl label, which stores where "{name}" is; '
            "if they are one thing, declare that one derives-from the other"
        )
        notes = ((link.span, "declared here"),)
        about = (link.subject, link.type, link.target)
        yield Finding("unchecked", sprite.span, message, advice, sprite.name, notes=notes, about=about)
