"""New colours for tokens, in which shades follow their parent."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from pxl.color.oklab import Floats, from_oklch, lightness, oklab, oklch, polar, purest
from pxl.color.rgba import RGBA
from pxl.diagnostics import PxlError, did_you_mean, listed, quoted
from pxl.semantics.palette import Palette, Role
from pxl.transforms.recolor.shade_model import NEUTRAL

_TINTED_OUTLINE = 0.06  # With more, an outline is coloured like what it surrounds.

Aims = Callable[[Sequence[RGBA], RGBA, RGBA, int], Floats]


def with_colors(palette: Palette, colors: Mapping[str, RGBA]) -> Palette:
    """Give these tokens these colours. Each shade of one keeps its offset from it, and no other token changes.

    Variants in source are drawn by this rule, so its pixels are part of the language, and are never refitted.
    """
    new = {**palette.colors, **colors}
    for head, shades in families(palette, colors).items():
        if shades and colors[head] != palette.colors[head]:
            moved = shifted_shades(
                [palette.colors[shade] for shade in shades], palette.colors[head], colors[head], _same_offsets
            )
            new |= {shade: moved[palette.colors[shade]] for shade in shades}
    return replace(palette, colors=new)


def check_tokens(names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            advice = did_you_mean(name, known) or f"there are {listed(known, 20) or 'none'}"
            raise PxlError(f"there is no token {quoted(name)}", advice, rule="unknown_reference")


def families(palette: Palette, heads: Iterable[str] | None = None) -> dict[str, list[str]]:
    """The shades of each head, by default of each token that is no shade. A shade goes with its nearest head."""
    import networkx as nx

    lineage = palette.lineage.subgraph(palette.colors)
    if heads is None:
        heads = (token for token in palette.colors if not lineage.in_degree(token))
    found: dict[str, list[str]] = {head: [] for head in heads}
    head_of = {head: head for head in found}
    layers = islice(nx.bfs_layers(lineage, list(found)), 1, None)
    for shade in chain.from_iterable(map(sorted, layers)):
        head_of[shade] = next(head_of[parent] for parent in lineage.predecessors(shade) if parent in head_of)
        found[head_of[shade]].append(shade)
    return found


def shifted_shades(shades: Sequence[RGBA], old: RGBA, new: RGBA, aims_for: Aims) -> dict[RGBA, RGBA]:
    """What each shade becomes when its parent goes from `old` to `new`."""
    # A see-through black or white shades any colour as it is.
    moved = {one: one for one in shades if not one[3] or (one[3] < old[3] and oklch(one)[1] < NEUTRAL)} | {old: new}
    rest = sorted(set(shades) - moved.keys(), key=lambda shade: (abs(lightness(shade) - lightness(old)), shade))
    for sign in (-1, 1):
        if side := [shade for shade in rest if (lightness(shade) >= lightness(old)) == (sign > 0)]:
            aims = aims_for(side, old, new, sign)
            for shade, (red, green, blue) in zip(side, _in_order(aims, lightness(new), sign)):
                alpha = min(255, math.ceil(shade[3] * new[3] / old[3])) if old[3] else shade[3]
                moved[shade] = red, green, blue, alpha
    return moved


def _same_offsets(side: Sequence[RGBA], old: RGBA, new: RGBA, sign: int) -> Floats:
    steps = oklab(side)[:, 0] - lightness(old)
    lightnesses = fitted_lightnesses(steps, lightness(new), oklab(side)[-1, 0], sign)
    return np.column_stack([lightnesses, *_chromas_and_hues(side, old, new)])


def fitted_lightnesses(steps: Floats, start: float, old_end: float, sign: int) -> Floats:
    """These steps from `start`, all shortened alike where the last would run into black or white."""
    end = max(old_end, start + 0.85 * (1 - start)) if sign > 0 else min(old_end, 0.45 * start)
    fitted: Floats = start + steps * min(1, abs(end - start) / max(abs(steps[-1]), 1e-9))
    return fitted


def _chromas_and_hues(side: Sequence[RGBA], old: RGBA, new: RGBA) -> tuple[Floats, Floats]:
    """The chroma and hue of each shade."""
    (_, old_chroma, old_hue), (_, new_chroma, new_hue) = oklch([old, new])
    if old_chroma < NEUTRAL:  # There is no hue to count from, so each shade adds its own tint.
        _, chromas, hues = polar(oklab(side) - oklab(old) + oklab(new)).T
        return chromas, hues
    _, chromas, hues = oklch(side).T
    turns = ((hues - old_hue + 180) % 360 - 180) * np.minimum(1, chromas / NEUTRAL)
    # A vivid ramp's offsets would turn the shades of a dull colour grey, or garish.
    ratios = chromas / old_chroma
    bounds = new_chroma * np.minimum(0.5, ratios), new_chroma * np.maximum(2, ratios)
    return (new_chroma + chromas - old_chroma).clip(*bounds), new_hue + turns


def _in_order(aims: Floats, last: float, sign: int) -> Iterator[list[int]]:
    """8-bit colours, each lighter (or darker) than the one before, though rounding would make them equal."""
    for aim, rgb in zip(aims, from_oklch(aims)):
        if sign * (oklab(rgb)[0] - last) <= 0:
            tries = from_oklch([(last + sign * step, *aim[1:]) for step in np.geomspace(0.001, 0.1, 16)])
            beyond = sign * (oklab(tries)[:, 0] - last) > 0
            rgb = tries[beyond.argmax() if beyond.any() else -1]
        last = oklab(rgb)[0]
        yield rgb.tolist()


def with_hue_turned(palette: Palette, degrees: float, tokens: Collection[str] = ()) -> Palette:
    """Turn these tokens round the colour wheel; by default all but anchors, greys and plain dark outlines."""
    if degrees % 360 == 0:
        return palette
    heads = list(tokens) or [
        head for head in families(palette) if _turns_by_default(palette.colors[head], palette.roles.get(head))
    ]
    if not heads:
        return palette
    colors = [palette.colors[head] for head in heads]
    turned = from_oklch(
        [_turned(light, chroma, hue, degrees) for light, chroma, hue in oklch(colors).tolist()]
    ).tolist()
    return with_colors(palette, {head: (r, g, b, old[3]) for head, (r, g, b), old in zip(heads, turned, colors)})


def _turns_by_default(color: RGBA, role: Role | None) -> bool:
    least = _TINTED_OUTLINE if role is Role.BOUNDARY else NEUTRAL
    return role is not Role.ANCHOR and color[3] > 0 and oklch(color)[1] >= least


def _turned(light: float, chroma: float, hue: float, degrees: float) -> tuple[float, float, float]:
    """At one lightness, red would turn to olive and gold to pale blue. So vivid colours lean to their hue's own."""
    (old_light, old_chroma), (new_light, _) = purest(hue), purest(hue + degrees)
    room = 4 * light * (1 - light)
    return light + 0.6 * room * min(1, chroma / old_chroma) * (new_light - old_light), chroma, hue + degrees
