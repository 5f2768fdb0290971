"""New colours for tokens, in which shades follow their parent."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from pxl.color.oklab import Floats, from_oklch, lightness, oklab, oklch, polar, purest
from pxl.color.rgba import RGBA
from pxl.diagnostics import PxlError, did_you_mean, listed, quoted
from pxl.semantics.palette import Palette, Role
from pxl.transforms.recolor.shade_model import NEUTRAL

_LIGHT = 0  # This channel of OKLab is the lightness.
_TINTED_OUTLINE = 0.06  # An outline with more chroma than this is coloured like what it surrounds.
_HIGHLIGHT_ROOM = 0.85  # A highlight may go this share of the way from its base to white.
_DARKEST_SHADOW = 0.45  # A shadow may go down to this share of its base's lightness.
_NUDGES = np.geomspace(0.001, 0.1, 16)  # These steps in lightness are tried in turn to separate two equal shades.
_LIGHTNESS_PULL = 0.6  # A turned colour follows this share of the difference in natural lightness between two hues.

# Takes the shades on one side of a parent, the parent's old and new colours, and the side: -1 is darker and 1 lighter.
# Returns the OKLCH colour that each shade should get.
ShadeTargets = Callable[[Sequence[RGBA], RGBA, RGBA, int], Floats]


def with_colors(palette: Palette, colors: Mapping[str, RGBA]) -> Palette:
    """Give these tokens these colours. Their shades keep the same offsets from them, and no other token changes.

    Variants in source files are drawn by this function, so its results are part of the language and must not change.
    """
    new = {**palette.colors, **colors}
    for parent, shades in families(palette, colors).items():
        if shades and colors[parent] != palette.colors[parent]:
            shade_colors = [palette.colors[shade] for shade in shades]
            shifted = shifted_shades(shade_colors, palette.colors[parent], colors[parent], _same_offsets)
            new |= {shade: shifted[palette.colors[shade]] for shade in shades}
    return replace(palette, colors=new)


def check_tokens(names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            advice = did_you_mean(name, known) or f"there are {listed(known, 20) or 'none'}"
            raise PxlError(f"there is no token {quoted(name)}", advice, rule="unknown_reference")


def families(palette: Palette, heads: Iterable[str] | None = None) -> dict[str, list[str]]:
    """Return the shades that derive from each token in `heads`, directly or through other shades.

    By default the heads are the bases of the ramps. A shade of several heads is listed under the nearest.
    """
    import networkx as nx

    lineage = palette.lineage.subgraph(palette.colors)  # Each edge leads from a parent to its shade.
    if heads is None:
        heads = [token for token in palette.colors if lineage.in_degree(token) == 0]
    shades_of: dict[str, list[str]] = {head: [] for head in heads}
    head_of = {head: head for head in shades_of}
    generations = list(nx.bfs_layers(lineage, list(shades_of)))
    for generation in generations[1:]:  # The first generation is the heads themselves.
        for shade in sorted(generation):
            parent = next(parent for parent in lineage.predecessors(shade) if parent in head_of)
            head_of[shade] = head_of[parent]
            shades_of[head_of[shade]].append(shade)
    return shades_of


def shifted_shades(shades: Sequence[RGBA], old: RGBA, new: RGBA, targets_for: ShadeTargets) -> dict[RGBA, RGBA]:
    """Return the new colour of each shade when its parent goes from `old` to `new`."""
    shifted = {shade: shade for shade in shades if _suits_any_parent(shade, old)}
    shifted[old] = new
    remaining = set(shades) - shifted.keys()
    nearest_first = sorted(remaining, key=lambda shade: (abs(lightness(shade) - lightness(old)), shade))
    darker = [shade for shade in nearest_first if lightness(shade) < lightness(old)]
    lighter = [shade for shade in nearest_first if lightness(shade) >= lightness(old)]
    for side, sign in ((darker, -1), (lighter, 1)):
        if not side:
            continue
        targets = targets_for(side, old, new, sign)
        for shade, (red, green, blue) in zip(side, _distinct_rgb(targets, lightness(new), sign)):
            # The shade's alpha changes in the same proportion as its parent's.
            alpha, old_parent_alpha, new_parent_alpha = shade[3], old[3], new[3]
            if old_parent_alpha:
                alpha = min(255, math.ceil(alpha * new_parent_alpha / old_parent_alpha))
            shifted[shade] = red, green, blue, alpha
    return shifted


def _suits_any_parent(shade: RGBA, parent: RGBA) -> bool:
    """Return whether a shade is invisible, or a translucent grey, which darkens or lightens any colour under it."""
    alpha, parent_alpha = shade[3], parent[3]
    _, chroma, _ = oklch(shade)
    return alpha == 0 or (alpha < parent_alpha and chroma < NEUTRAL)


def _same_offsets(side: Sequence[RGBA], old: RGBA, new: RGBA, sign: int) -> Floats:
    """Return OKLCH colours that are as far from `new` as the shades are from `old`."""
    old_lightnesses, _, _ = oklab(side).T
    steps = old_lightnesses - lightness(old)
    lightnesses = fitted_lightnesses(steps, start=lightness(new), old_end=old_lightnesses[-1], sign=sign)
    return np.column_stack([lightnesses, *_chromas_and_hues(side, old, new)])


def fitted_lightnesses(steps: Floats, start: float, old_end: float, sign: int) -> Floats:
    """Add the steps to the lightness `start`. Shorten them all alike if the last would be too near black or white.

    `sign` is 1 for lighter steps and -1 for darker ones. The last step may always reach `old_end`, its old lightness.
    """
    lightest = max(old_end, start + _HIGHLIGHT_ROOM * (1 - start))
    darkest = min(old_end, _DARKEST_SHADOW * start)
    room = abs((lightest if sign > 0 else darkest) - start)
    longest_step = max(abs(steps[-1]), 1e-9)  # The minimum avoids a division by zero.
    fitted: Floats = start + steps * min(1, room / longest_step)
    return fitted


def _chromas_and_hues(shades: Sequence[RGBA], old: RGBA, new: RGBA) -> tuple[Floats, Floats]:
    """Return the new chroma and hue of each shade, when its parent goes from `old` to `new`."""
    (_, old_chroma, old_hue), (_, new_chroma, new_hue) = oklch([old, new])
    if old_chroma < NEUTRAL:  # A grey parent has no hue to measure from, so the offsets are kept in OKLab instead.
        _, chromas, hues = polar(oklab(shades) - oklab(old) + oklab(new)).T
        return chromas, hues
    _, chromas, hues = oklch(shades).T
    hue_offsets = (hues - old_hue + 180) % 360 - 180  # These run from -180 to 180 degrees.
    hue_offsets *= np.minimum(1, chromas / NEUTRAL)  # The hue of a nearly grey shade means little.
    # A vivid ramp's offsets could make a dull colour's shades grey or garish. So each shade stays between half and
    # twice its parent's chroma, unless it was already outside that range.
    old_ratios = chromas / old_chroma
    min_chromas = new_chroma * np.minimum(0.5, old_ratios)
    max_chromas = new_chroma * np.maximum(2, old_ratios)
    return (new_chroma + chromas - old_chroma).clip(min_chromas, max_chromas), new_hue + hue_offsets


def _distinct_rgb(targets: Floats, parent_lightness: float, sign: int) -> Iterator[list[int]]:
    """Convert OKLCH colours to 8-bit RGB, making each strictly lighter (`sign` 1) or darker (-1) than the last."""
    previous = parent_lightness
    for (_, chroma, hue), rgb in zip(targets, from_oklch(targets)):
        step_in_right_direction = sign * (oklab(rgb)[_LIGHT] - previous)
        if step_in_right_direction <= 0:
            nudged = from_oklch([(previous + sign * nudge, chroma, hue) for nudge in _NUDGES])
            far_enough = (option for option in nudged if sign * (oklab(option)[_LIGHT] - previous) > 0)
            rgb = next(far_enough, nudged[-1])  # Next to black or white, none is far enough.
        previous = oklab(rgb)[_LIGHT]
        yield rgb.tolist()


def with_hue_turned(palette: Palette, degrees: float, tokens: Collection[str] = ()) -> Palette:
    """Turn these tokens round the colour wheel. By default, turn all but anchors, greys and untinted outlines."""
    if degrees % 360 == 0:
        return palette
    names = list(tokens) or [base for base in families(palette) if _turns_by_default(palette, base)]
    if not names:
        return palette
    old_colors = oklch([palette.colors[name] for name in names]).tolist()
    turned = [_turned(light, chroma, hue, degrees) for light, chroma, hue in old_colors]
    new_colors = {}
    for name, (red, green, blue) in zip(names, from_oklch(turned).tolist()):
        new_colors[name] = red, green, blue, palette.colors[name][3]
    return with_colors(palette, new_colors)


def _turns_by_default(palette: Palette, token: str) -> bool:
    color, role = palette.colors[token], palette.roles.get(token)
    min_chroma = _TINTED_OUTLINE if role is Role.BOUNDARY else NEUTRAL
    _, chroma, _ = oklch(color)
    return role is not Role.ANCHOR and color[3] > 0 and chroma >= min_chroma


def _turned(light: float, chroma: float, hue: float, degrees: float) -> tuple[float, float, float]:
    """Turn an OKLCH colour's hue, and move its lightness towards the lightness at which the new hue is most vivid.

    At a fixed lightness, red would turn to olive instead of yellow, and gold to pale blue.
    """
    old_peak_light, old_peak_chroma = purest(hue)
    new_peak_light, _ = purest(hue + degrees)
    room = 4 * light * (1 - light)  # This is 1 for a mid tone, and 0 for black and white.
    vividness = min(1, chroma / old_peak_chroma)
    return light + _LIGHTNESS_PULL * room * vividness * (new_peak_light - old_peak_light), chroma, hue + degrees
