"""What must stay apart for a picture to read: the steps of a ramp, and an anchor from its surround."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise, product

import numpy as np

from pxl.color.oklab import distances, lightness
from pxl.color.rgba import over, to_hex
from pxl.diagnostics import Finding, quoted
from pxl.geometry.contacts import contacts
from pxl.geometry.mask import with_margin
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette, Role
from pxl.transforms.recolor.shades import families

READABLE = 0.06  # Colours this far apart in OKLab read as different. The rule low_contrast_anchor uses the same value.
_INDISTINGUISHABLE = 0.01  # Nobody can tell two colours apart that are nearer than this.


def ramp_steps(palette: Palette) -> Iterator[tuple[str, str]]:
    """Yield each pair of tokens that are next to each other in lightness on a ramp, the darker first."""
    for base, shades in families(palette).items():
        if not shades:
            continue
        by_lightness: dict[float, list[str]] = {}
        for token in (base, *shades):
            by_lightness.setdefault(_lightness_over(palette, token, base), []).append(token)
        for darker, lighter in pairwise(sorted(by_lightness)):
            yield from product(by_lightness[darker], by_lightness[lighter])


def _lightness_over(palette: Palette, token: str, base: str) -> float:
    """Return the lightness of a token, which may be translucent, when it is painted over its base."""
    return lightness(over(palette.colors[token], palette.colors[base]))


def shared_edges(drawings: Sequence[Drawing]) -> Counter[tuple[str, str]]:
    """Count the pixel edges that each two tokens share. Each pair is listed in both orders."""
    lengths: Counter[tuple[str, str]] = Counter()
    for drawing in drawings:
        token_map = with_margin(drawing.token_map, -1)
        names = [token.name for token in drawing.tokens]
        # The pixels are grouped by their own token, and the values beside each group are tokens too.
        indexes, neighbors, edge_counts = contacts(groups=token_map, values=token_map)
        for index, neighbor, length in zip(indexes.tolist(), neighbors.tolist(), edge_counts.tolist()):
            if neighbor >= 0 and names[index] != names[neighbor]:
                lengths[names[index], names[neighbor]] += length
    return lengths


def token_areas(drawings: Sequence[Drawing]) -> Counter[str]:
    areas: Counter[str] = Counter()
    for drawing in drawings:
        for token, count in zip(drawing.tokens, drawing.pixel_counts):
            areas[token.name] += count
    return areas


def shown_with_role(drawings: Sequence[Drawing], role: Role) -> set[str]:
    """Return the tokens that are visible with this role in any of the drawings."""
    names = set()
    for drawing in drawings:
        for token, pixel_count in zip(drawing.tokens, drawing.pixel_counts):
            if pixel_count and token.role is role:
                names.add(token.name)
    return names


def color_losses(old: Palette, new: Palette, drawings: Sequence[Drawing]) -> Iterator[Finding]:
    """Yield a finding for each shade and each anchor that stood out in the old colours and does not in the new."""
    # The palette of an image has no source text to point at, so its findings point at the drawing.
    span = drawings[0].span if drawings and not old.span.source.text else old.span
    for darker, lighter in _lost_steps(old, new, drawings):
        colors = f"{to_hex(new.colors[darker])} and {to_hex(new.colors[lighter])}"
        message = f"{quoted(darker)} is no longer darker than {quoted(lighter)}: they are {colors}"
        yield Finding("lost_promise", span, message, "choose colours that leave room for every shade")
    for anchor in _lost_anchors(old, new, drawings):
        message = f"the anchor {quoted(anchor)} is lost in its surround, as {to_hex(new.colors[anchor])}"
        yield Finding("lost_promise", span, message, "give it, or what lies round it, another colour")


def _lost_steps(old: Palette, new: Palette, drawings: Sequence[Drawing]) -> Iterator[tuple[str, str]]:
    """Yield each pair of neighbouring shades whose darker token is no longer darker in the new colours."""
    shown = {token for drawing in drawings for token in drawing.drawn} if drawings else set(old.colors)
    base_of = {token: base for base, shades in families(old).items() for token in (base, *shades)}
    for darker, lighter in ramp_steps(old):
        base = base_of[darker]
        is_transparent = new.colors[base][3] == 0
        if is_transparent or shown.isdisjoint((darker, lighter)):
            continue
        was_distinct = distances(old.colors[darker], old.colors[lighter]) >= _INDISTINGUISHABLE
        if was_distinct and _lightness_over(new, darker, base) >= _lightness_over(new, lighter, base):
            yield darker, lighter


def _lost_anchors(old: Palette, new: Palette, drawings: Sequence[Drawing]) -> Iterator[str]:
    """Yield each anchor that blends into its neighbours in the new colours, and did not in the old."""
    anchors = shown_with_role(drawings, Role.ANCHOR) & old.colors.keys()
    border_lengths = shared_edges(drawings) if anchors else Counter()
    for anchor in sorted(anchors):
        neighbors = {}
        for (token, neighbor), length in border_lengths.items():
            if token == anchor and neighbor in old.colors:
                neighbors[neighbor] = length
        is_visible = new.colors[anchor][3] > 0
        if neighbors and is_visible and _blends_in(new, anchor, neighbors) and not _blends_in(old, anchor, neighbors):
            yield anchor


def _blends_in(palette: Palette, anchor: str, border_lengths: dict[str, int]) -> bool:
    """Return whether at least half of the anchor's border touches colours that are too close to its own."""
    [contrasts] = distances(palette.colors[anchor], [palette.colors[neighbor] for neighbor in border_lengths])
    unreadable_share = np.average(contrasts < READABLE, weights=list(border_lengths.values()))
    return bool(unreadable_share >= 0.5)
