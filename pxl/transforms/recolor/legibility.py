"""What must stay apart for a picture to read: the steps of a ramp, and an anchor from its surround."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from pxl.color.oklab import distances, lightness
from pxl.color.rgba import over, to_hex
from pxl.diagnostics import Finding, quoted
from pxl.geometry.contacts import contacts
from pxl.geometry.mask import framed
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette, Role
from pxl.transforms.recolor.shades import families

READABLE = 0.06  # In OKLab, as for the rule low_contrast_anchor.
_SAME = 0.01  # Nobody can tell two colours apart that are nearer than this.


def ramp_steps(palette: Palette) -> Iterator[tuple[str, str]]:
    """Each pair of neighbouring steps of each ramp, the darker first."""
    for head, shades in families(palette).items():
        if shades:
            steps: dict[float, list[str]] = {}
            for token in (head, *shades):
                steps.setdefault(_lightness_on(palette, token, head), []).append(token)
            for darker, lighter in pairwise(sorted(steps)):
                yield from ((one, other) for one in steps[darker] for other in steps[lighter])


def _lightness_on(palette: Palette, token: str, head: str) -> float:
    return lightness(over(palette.colors[token], palette.colors[head]))


def borders(drawings: Sequence[Drawing]) -> Counter[tuple[str, str]]:
    """How many pixel edges each two tokens share, under both orders of their names."""
    lengths: Counter[tuple[str, str]] = Counter()
    for drawing in drawings:
        image, tokens = framed(drawing.token_map, -1), drawing.tokens
        for one, other, length in np.column_stack(contacts(image, image)).tolist():
            if other >= 0 and tokens[one].name != tokens[other].name:
                lengths[tokens[one].name, tokens[other].name] += length
    return lengths


def token_areas(drawings: Sequence[Drawing]) -> Counter[str]:
    areas: Counter[str] = Counter()
    for drawing in drawings:
        for token, count in zip(drawing.tokens, drawing.pixel_counts):
            areas[token.name] += count
    return areas


def shown_with_role(drawings: Sequence[Drawing], role: Role) -> set[str]:
    return {one.tokens[index].name for one in drawings for index in np.unique(one.token_map[one.has_role(role)])}


def color_losses(old: Palette, new: Palette, drawings: Sequence[Drawing]) -> Iterator[Finding]:
    """What could be told apart in `old`, and cannot in `new`."""
    span = old.span if old.span.source.text or not drawings else drawings[0].span
    shown = {token for drawing in drawings for token in drawing.drawn} if drawings else set(old.colors)
    head_of = {token: head for head, shades in families(old).items() for token in (head, *shades)}
    for darker, lighter in ramp_steps(old):
        head = head_of[darker]
        if shown.isdisjoint((darker, lighter)) or not new.colors[head][3]:
            continue
        was_apart = distances(old.colors[darker], old.colors[lighter]) >= _SAME
        if was_apart and _lightness_on(new, darker, head) >= _lightness_on(new, lighter, head):
            colors = f"{to_hex(new.colors[darker])} and {to_hex(new.colors[lighter])}"
            message = f"{quoted(darker)} is no longer darker than {quoted(lighter)}: they are {colors}"
            yield Finding("lost_promise", span, message, "choose colours that leave room for every shade")
    if anchors := shown_with_role(drawings, Role.ANCHOR) & old.colors.keys():
        edges = borders(drawings)
        for anchor in sorted(anchors):
            around = {other: length for (one, other), length in edges.items() if one == anchor and other in old.colors}
            if around and new.colors[anchor][3] and _is_lost(new, anchor, around) and not _is_lost(old, anchor, around):
                message = f"the anchor {quoted(anchor)} is lost in its surround, as {to_hex(new.colors[anchor])}"
                yield Finding("lost_promise", span, message, "give it, or what lies round it, another colour")


def _is_lost(palette: Palette, anchor: str, around: dict[str, int]) -> bool:
    apart = distances(palette.colors[anchor], [palette.colors[other] for other in around])[0]
    return bool(np.average(apart < READABLE, weights=list(around.values())) >= 0.5)
