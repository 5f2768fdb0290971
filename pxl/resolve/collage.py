"""A canvas on which drawings are laid. A pixel keeps its token, and so its role, unless it is blended."""

import numpy as np

from pxl import limits
from pxl.color.blend import BLENDS
from pxl.color.rgba import RGBA, TRANSPARENT, to_hex
from pxl.diagnostics import Point, Span
from pxl.geometry.mask import Box, Ints
from pxl.semantics.drawing import Drawing, Pixels
from pxl.semantics.palette import Palette, Relationship, Token

_BLENDED = -2
_BAND = 1 << 18  # Pixels blended at a time, to bound memory.


class Collage:
    def __init__(self, size: Point) -> None:
        self.box = Box(0, 0, *size)
        self.budget = limits.Budget()
        self._pixels: Pixels = np.zeros((size[1], size[0], 4), np.uint8)
        self._indexes: Ints = np.full(size[::-1], -1, np.int32)
        self._tokens: dict[Token, int] = {}
        self._colors = np.array([TRANSPARENT], np.uint8)
        self._parents: dict[int, tuple[int, Relationship]] = {}

    def solid(self, color: RGBA) -> Ints:
        index = self._tokens.setdefault(Token(to_hex(color), color), len(self._tokens)) if color[3] else -1
        return np.broadcast_to(np.int32(index), self._indexes.shape)

    def adopted(self, drawing: Drawing) -> Ints:
        """A drawing's token map, in this collage's numbering."""
        self.budget.spend(drawing.token_map.size)
        numbers = np.full(len(drawing.tokens) + 1, -1, np.int32)
        named = {}
        for index in np.unique(drawing.token_map[drawing.token_map >= 0]).tolist():
            token = drawing.tokens[index]
            numbers[index] = named[token.name] = self._tokens.setdefault(token, len(self._tokens))
        for link in drawing.palette.derivations:
            if link.subject in named and link.target in named:
                self._parents.setdefault(named[link.subject], (named[link.target], link))
        return numbers[drawing.token_map]

    def lay(self, indexes: Ints, at: Point, blend: str = "normal", opacity: float = 1) -> None:
        box = Box(0, 0, *indexes.shape[::-1]).moved(*at) & self.box
        self.budget.spend_steps(25)
        if box.is_empty or not opacity:
            return
        self.budget.spend(box.width * box.height)
        if len(self._colors) != len(self._tokens) + 1:
            self._colors = np.array([*(token.color for token in self._tokens), TRANSPARENT], np.uint8)
        indexes = indexes[box.moved(-at[0], -at[1]).slices]
        above, below = self._colors[indexes], self._pixels[box.slices]
        shows = indexes >= 0
        covers = shows & ((below[..., 3] == 0) | ((above[..., 3] == 255) & (blend == "normal"))) & (opacity == 1)
        np.copyto(below, above, where=covers[..., None])
        np.copyto(self._indexes[box.slices], indexes, where=covers)
        ys, xs = np.nonzero(shows & ~covers)
        self.budget.spend(8 * len(ys))
        for start in range(0, len(ys), _BAND):
            places = ys[start : start + _BAND], xs[start : start + _BAND]
            below[places] = _blended(below[places], above[places], blend, opacity)
            self._indexes[box.slices][places] = _BLENDED

    def drawing(self, name: str, span: Span) -> Drawing:
        """Tokens of one name and two colours are numbered apart. A blended colour is named by its hex."""
        indexes, tokens = np.where(self._pixels[..., 3] > 0, self._indexes, -1), dict(self._tokens)
        mixed, inverse = np.unique(self._pixels[indexes == _BLENDED].view(np.uint32)[:, 0], return_inverse=True)
        if len(mixed) + len(tokens) > limits.COLORS:
            raise limits.exceeded(f"this composition has more than the limit of {limits.COLORS:,} colours")
        colors = [(r, g, b, a) for r, g, b, a in mixed.view(np.uint8).reshape(-1, 4).tolist()]
        numbers = [tokens.setdefault(Token(to_hex(color), color), len(tokens)) for color in colors]
        indexes[indexes == _BLENDED] = np.array(numbers, np.int32)[inverse]
        named: dict[str, Token] = {}
        counts: dict[str, int] = {}
        for token in tokens:
            label = token.name
            while label in named:
                counts[token.name] = counts.get(token.name, 1) + 1
                label = f"{token.name}_{counts[token.name]}"
            named[label] = token
        labels = list(named)
        palette = Palette(
            name,
            {label: token.color for label, token in named.items()},
            {label: token.role for label, token in named.items() if token.role},
            [link._replace(subject=labels[a], target=labels[b]) for a, (b, link) in self._parents.items()],
            span=span,
        )
        return Drawing(name, (self.box.width, self.box.height), palette, flat=indexes.astype(np.int32), span=span)


def _blended(below: Pixels, above: Pixels, blend: str, opacity: float) -> Pixels:
    """The W3C formula, in which a mode acts only as far as there is a backdrop."""
    b, s = below[:, :3] / 255, above[:, :3] / 255
    d, a = below[:, 3:] / 255, above[:, 3:] / 255 * opacity
    alpha = a + d * (1 - a)
    color = (((1 - d) * s + d * BLENDS[blend](b, s)) * a + b * d * (1 - a)) / np.maximum(alpha, 1e-12)
    return np.floor((np.hstack([color, alpha]) * 255).round(6) + 0.5).astype(np.uint8)
