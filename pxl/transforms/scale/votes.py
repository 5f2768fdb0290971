"""Choosing each pixel's layer from those that it sees: lines and spots win, texture loses, and none loses its share."""

import numpy as np

from pxl.geometry.mask import Bits, Ints
from pxl.transforms.scale.layers import Layers
from pxl.transforms.scale.neighbours import Floats, blur, sides, sum_of_sides
from pxl.transforms.scale.views import View

_ALIKE = 25  # Colours nearer than this lend each other some of their votes.
_SAME = 8
_DISPLACED = 0.5  # The vote of what lay where the outline now is, cast next door.
# Added to a layer's votes: its own share, how far it stands out as a line, and its share next door.
_OWN, _LINE, _NEXT_DOOR = 0.5, 0.5, 0.15
_INK = 0.1  # Taken from ink, of which the outline already makes too much.
_BALANCE, _ROUNDS = 0.25, 2  # How far each round moves the votes towards the colours that fall short of their share.
_TONE, _GAIN = 1.5, 5.0  # The weight of making up for what has grown darker or lighter nearby, and by how much.
_MOST_VOTES = 1 << 21  # Layers times pixels. A larger picture has room to spare, and goes by the majority.


def majority(view: View, image: Ints, where: Bits, layers: Layers) -> Ints:
    """The layer with the most samples on `where`, or -1. A tie goes by colour, so that what is mirrored stays so."""
    seen, weights = view.samples(image), view.samples(where) * view.votes
    best, count = np.zeros(seen.shape[1:], np.int32), len(layers.rank)
    for layer in seen:
        votes = ((seen == layer) * weights).sum(0, np.uint8)
        np.maximum(best, votes.astype(np.int32) * count + layers.rank.take(layer), out=best)
    return np.where(best < count, np.int32(-1), layers.rank.argsort().astype(np.int32)[best % count])


def elected(view: View, image: Ints, source_core: Bits, core: Bits, outline: Ints, layers: Layers) -> Ints:
    """The layer of each pixel of `core` that sees any, else -1. `outline` holds the layers that lie round the core."""
    count = len(layers.color_id)
    if count * core.size > _MOST_VOTES:
        return np.where(core, majority(view, image, source_core, layers), np.int32(-1))
    seen = view.samples(image)
    places = (seen % count) * core.size + np.arange(core.size).reshape(core.shape)
    weights = view.samples(source_core) * view.votes / view.total
    areas = np.bincount(places.ravel(), weights.ravel(), count * core.size).reshape(count, *core.shape)
    displaced = areas * ~core / np.maximum(1, sum_of_sides(core))
    shares = (areas + _DISPLACED * sum_of_sides(displaced)) * core
    shares /= np.maximum(shares.sum(0), 1e-9)
    has_votes = shares.any(0)
    distance = layers.distance[layers.color_id[:, None], layers.color_id]
    alike = np.maximum(0, 1 - distance / _ALIKE)
    # Only a layer that a pixel sees can win it. From here on there is a row for each such pair.
    running = shares > 0
    layer, pixel = np.divmod(np.flatnonzero(running), core.size)
    scores = _scores(shares, running, np.where(core, -1, outline), alike) - _INK * layers.is_ink[layer]
    order, precedence = layers.rank.argsort()[::-1].astype(np.int32), count - 1 - layers.rank[layer]

    def winners() -> Ints:
        """By the score to six places, and of equals the first in rank."""
        best = np.full(core.size, np.iinfo(np.int64).min)
        np.maximum.at(best, pixel, np.rint(scores * 1e6).astype(np.int64) * count + precedence)
        return np.where(has_votes, order[best % count].reshape(core.shape), np.int32(-1))

    first = leading = winners()
    is_line = _lines(np.where(core, first, outline), layers) & core
    due = alike @ areas.sum((1, 2)) * has_votes.sum() / max(areas.sum(), 1e-9)
    for _ in range(_ROUNDS):
        got = alike @ np.bincount(leading[has_votes], minlength=count)
        scores += _BALANCE * (2 * (due - got) / (np.minimum(due, got) + 0.5)).clip(-0.4, 1)[layer]
        leading = winners()
    looks = layers.appearance[:3]
    now = looks[:, np.where(core, leading, outline)]
    lacking = blur(blur((looks.take(seen, 1) * view.weights).sum(1) / view.total - now))
    wanted = (now + _GAIN * lacking).reshape(3, -1)
    scores -= _TONE * np.linalg.norm(looks.take(layer, 1) - wanted.take(pixel, 1), axis=0)
    return np.where(is_line, first, winners())


def _lines(image: Ints, layers: Layers) -> Bits:
    """The pixels of level and upright lines that stand out. Making up for tone must not break these."""
    colors = layers.color_id[image]
    above, below, left, right = (layers.distance[colors, beside] for beside in sides(colors))
    is_level = (np.maximum(left, right) < _SAME) & (np.minimum(above, below) >= _ALIKE)
    is_upright = (np.maximum(above, below) < _SAME) & (np.minimum(left, right) >= _ALIKE)
    return np.asarray(is_level | is_upright)


def _scores(shares: Floats, running: Bits, outline: Ints, alike: Floats) -> Floats:
    seen = shares + (np.arange(len(shares))[:, None, None] == outline)
    supports = (alike @ seen.reshape(len(seen), -1)).reshape(seen.shape)
    support, above, below, left, right = (planes[running] for planes in (supports, *sides(supports)))
    line = np.maximum(0, support - np.maximum(above, below)) + np.maximum(0, support - np.maximum(left, right))
    scores: Floats = support + _OWN * shares[running] + _LINE * line + _NEXT_DOOR * sum_of_sides(shares)[running] / 4
    return scores
