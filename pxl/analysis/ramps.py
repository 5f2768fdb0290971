"""Joining colours into ramps: a base with its shadows and highlights."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pxl.analysis.mosaic import Mosaic
from pxl.color.oklab import Floats

# Weights of the evidence that two neighbouring colours are steps of one ramp, as log-odds.
WEIGHTS = {"bias": 1.4, "hue": -2, "tint": -7, "step": -4, "level": -3.5, "border": 2.5, "greyed": -5, "warm": 0.7}
_MIDDLE, _SPREAD = 0.7, 0.25
_PAINTED_OVER = 2.0


class Shade(NamedTuple):
    parent: int
    confidence: float
    reason: str


def link_features(mosaic: Mosaic, a: NDArray[np.intp], b: NDArray[np.intp], mates: Floats) -> dict[str, Floats]:
    """The evidence for each pair of colours. `mates` is each colour's border with colours that could share a ramp."""
    light, tint = mosaic.lab[:, 0], mosaic.lab[:, 1:]
    dark, pale = np.where(light[a] < light[b], a, b), np.where(light[a] < light[b], b, a)
    chroma, hue = np.hypot(*tint.T), np.degrees(np.arctan2(tint[:, 1], tint[:, 0]))
    turn = np.abs((hue[a] - hue[b] + 180) % 360 - 180)
    weaker, stronger = np.minimum(chroma[a], chroma[b]), np.maximum(chroma[a], chroma[b])
    step, certainty = light[pale] - light[dark], np.minimum(1, weaker / 0.04)
    # Artists turn lighter steps towards yellow.
    from_yellow = np.abs((hue - 100 + 180) % 360 - 180)
    return {
        "bias": np.ones(len(a)),
        "hue": np.minimum(turn, 120) / 45 * certainty,
        "tint": np.hypot(*(tint[a] - tint[b]).T),
        "step": np.maximum(0, step - 0.15),
        "level": np.maximum(0, 1 - step / 0.07),
        "border": np.sqrt(mosaic.borders[a, b] / np.maximum(1, np.minimum(mates[a], mates[b]))),
        "greyed": (1 - certainty) * np.minimum(1, stronger / 0.1) * np.where(light[pale] > 0.95, 0.6, 1),
        "warm": np.clip((from_yellow[dark] - from_yellow[pale]) / 45, -1, 1) * certainty,
    }


def group_colors(mosaic: Mosaic, left_out: Collection[int], under: Mapping[int, int]) -> list[dict[int, float]]:
    """Ramps, each with the strength of the link that brought each of its colours in.

    `under` gives the colour that each was painted over, where that is known.
    """
    from networkx.utils import UnionFind

    graph = mosaic.graph.subgraph(color for color in mosaic.graph if color not in left_out)
    mates = np.zeros(len(mosaic.colors))
    for color, border in graph.degree(weight="border"):
        mates[color] = border
    a, b = np.array(sorted(map(sorted, graph.edges)), np.intp).reshape(-1, 2).T
    features = link_features(mosaic, a, b, mates)
    odds = sum((WEIGHTS[name] * sign for name, sign in features.items()), np.zeros(len(a))).round(6)
    is_laid = np.array([under.get(x) == y or under.get(y) == x for x, y in zip(a.tolist(), b.tolist())], bool)
    odds += _PAINTED_OVER * is_laid
    ramps, strengths = UnionFind(sorted(graph)), dict.fromkeys(sorted(graph), 0.0)
    members = {color: [color] for color in graph}
    for edge in np.argsort(-odds, kind="stable")[: (odds > 0).sum()].tolist():
        one, other = ramps[int(a[edge])], ramps[int(b[edge])]
        if one != other and (is_laid[edge] or _fit_together(mosaic, members[one], members[other])):
            ramps.union(one, other)
            members[ramps[one]] = members.pop(one) + members.pop(other)
            for color in (int(a[edge]), int(b[edge])):
                strengths[color] = strengths[color] or float(odds[edge])
    return [{color: strengths[color] for color in sorted(ramp)} for ramp in sorted(members.values(), key=min)]


def _fit_together(mosaic: Mosaic, ones: list[int], others: list[int]) -> bool:
    """A ramp has one colour at each lightness: two tints at one level belong to two materials."""
    gaps = mosaic.lab[ones][:, None] - mosaic.lab[others]
    tints = np.hypot(gaps[..., 1], gaps[..., 2])
    return bool((tints < 0.04 + 0.7 * np.abs(gaps[..., 0])).all())


def find_shades(
    mosaic: Mosaic, ramps: list[dict[int, float]], mass: NDArray[np.intp], under: Mapping[int, int]
) -> dict[int, Shade]:
    """Each shade's base: the colour of its ramp that was painted first, or else that covers most."""
    light, shades = mosaic.lab[:, 0], {}
    for ramp in ramps:
        # A colour that only draws details is still a step of its ramp, but never the base.
        steps = sorted(ramp, key=lambda color: light[color])
        grounds = {under.get(color) for color in steps} - {color for color in steps if under.get(color) in steps}
        weights = mass[steps] / max(1, mass[steps].sum())
        # A base lies near the middle of its ramp's pixels, and rather on the light side.
        merits = weights * np.exp(-((weights.cumsum() - weights / 2 - _MIDDLE) ** 2) / _SPREAD)
        base = max(zip(steps, merits), key=lambda step: (step[1] > 0 and step[0] in grounds, step[1]))[0]
        if not mass[base]:
            continue
        for color in steps:
            if color != base and light[color] != light[base]:
                way = "darker" if light[color] < light[base] else "lighter"
                why = "painted over it" if under.get(color) == base else f"of a like hue, in a ramp of {len(steps)}"
                confidence = 0.7 + 0.29 * float(np.tanh(ramp[color] / 3))
                shades[color] = Shade(base, confidence, f"{way} than its base, and {why}")
    return shades
