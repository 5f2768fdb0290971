"""A composition's layers to one Drawing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from pxl import limits
from pxl.color.blend import BLENDS
from pxl.color.css import Variables
from pxl.color.rgba import RGBA, TRANSPARENT, to_hex
from pxl.diagnostics import Finding, Point, PxlError, Span, did_you_mean, listed, quoted
from pxl.geometry.mask import Box, Ints
from pxl.language.compositions import CompositionDef, Layer
from pxl.language.sprites import Reference, cell_span
from pxl.resolve.operations import transformed
from pxl.semantics.drawing import Drawing, Pixels
from pxl.semantics.palette import Palette, Relationship, Token

_BLEND_ALIASES = {"additive": "add", "subtractive": "subtract"}
_BLANKS = " ."  # Empty cells, unless `sprites` gives them a meaning.
_BLENDED = -2
_BAND = 1 << 18  # Pixels blended at a time, to bound memory.


class Collage:
    """A canvas on which drawings are laid. A pixel keeps its token, and so its role, unless it is blended."""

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

    def numbered(self, drawing: Drawing) -> Ints:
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


class Composer:
    def __init__(
        self,
        written: CompositionDef,
        picture: Callable[[Reference], Drawing | None],
        variables: Mapping[str, str],
        compat: bool,
        findings: list[Finding],
    ) -> None:
        self.written, self.picture, self.compat, self.findings = written, picture, compat, findings
        self.variables = Variables(variables)
        self.legend = {key: name and picture(name) for key, name in written.legend.items()}
        self.base = written.base and picture(written.base)
        self.placed = [layer.sprite and self._placed(layer, picture(layer.sprite)) for layer in written.layers]

    def drawing(self) -> Drawing:
        """Raises PxlError past a limit."""
        written, collage = self.written, Collage(self._size())
        if self.base:
            collage.lay(collage.numbered(self.base), (0, 0))
        for layer, placed in zip(written.layers, self.placed):
            style = self._blend(layer), self._opacity(layer)
            if layer.fill and layer.fill.name in self.legend:
                columns, rows = (-(-side // cell) for side, cell in zip(collage.box[2:], written.cell))
                keys = [layer.fill.name]
                self._lay_cells(collage, np.zeros((rows, columns), np.int32), keys, layer, style)
            elif layer.fill:
                self._fill(collage, layer.fill, style)
            if layer.rows:
                self._lay_cells(collage, self._cells(layer, collage.box), list(self.legend), layer, style)
            if placed:
                collage.lay(collage.numbered(placed), layer.position, *style)
        return replace(collage.drawing(written.name, written.span), origin=written.origin, boxes=written.boxes)

    def _note(self, rule: str, span: Span, message: str, advice: str | None) -> None:
        self.findings.append(Finding(rule, span, message, advice, self.written.name))

    def _placed(self, layer: Layer, drawing: Drawing | None) -> Drawing | None:
        return drawing and transformed(drawing, layer.operations, self.compat, self.findings)

    def _size(self) -> Point:
        written, (across, down) = self.written, self.written.cell
        if size := written.size or (self.base and self.base.size):
            if (size[0] % across or size[1] % down) and any(layer.rows for layer in written.layers):
                message = f"the size, {size[0]}x{size[1]}, is no whole number of {across}x{down} cells"
                self._note("cell_mismatch", written.span, message, "change size or cell_size")
            return size
        extent = Box(0, 0, 0, 0)
        for layer, placed in zip(written.layers, self.placed):
            extent |= Box(0, 0, across * max((len(row) for row, _ in layer.rows), default=0), down * len(layer.rows))
            extent |= placed.canvas.moved(*layer.position) if placed else extent
        if extent.right < 1 or extent.bottom < 1:
            self._note("empty_region", written.span, "nothing gives this composition a size", "add size: [16, 16]")
            return 1, 1
        limits.check_size("this composition", extent.right, extent.bottom, limits.SPRITE_SIDE)
        return extent.right, extent.bottom

    def _expanded(self, written: Reference | None, default: str) -> str:
        try:
            return self.variables.expand(written.name).strip().lower() if written else default
        except PxlError as error:
            assert written
            self._note("invalid_value", written.span, error.message, error.suggestion)
            return default

    def _blend(self, layer: Layer) -> str:
        mode = self._expanded(layer.blend, "normal")
        if layer.blend and (mode := _BLEND_ALIASES.get(mode, mode)) not in BLENDS:
            advice = did_you_mean(mode, BLENDS) or f"use one of {listed(BLENDS, 20)}"
            self._note("invalid_value", layer.blend.span, f"there is no blend mode {quoted(mode)}", advice)
            return "normal"
        return mode

    def _opacity(self, layer: Layer) -> float:
        text = self._expanded(layer.opacity, "1")
        try:
            share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        except ValueError:
            share = np.nan
        if layer.opacity and np.isnan(share):
            message = f"{quoted(text)} is no opacity"
            self._note("invalid_value", layer.opacity.span, message, "write a number from 0 to 1")
            return 1
        return min(1, max(0, share))

    def _fill(self, collage: Collage, fill: Reference, style: tuple[str, float]) -> None:
        try:
            color = self.variables.color(fill.name)
        except PxlError as error:
            message = f'a fill must be a key of "sprites" or a colour: {error.message}'
            self._note("invalid_color", fill.span, message, error.suggestion)
        else:
            collage.lay(collage.solid(color), (0, 0), *style)

    def _cells(self, layer: Layer, canvas: Box) -> Ints:
        """The index into the legend of each cell that is on the canvas, or -1."""
        (across, down), rows = self.written.cell, layer.rows
        columns, count = -(-canvas.width // across), -(-canvas.height // down)
        longest = max(len(row) for row, _ in rows)
        if (across, down) != (1, 1) and (longest > columns or len(rows) > count):
            message = f"this map has {longest}x{len(rows)} cells, and the canvas holds {columns}x{count}"
            self._note("cell_mismatch", rows[0][1], message, "enlarge the composition, or shorten the map")
        numbers = dict.fromkeys(_BLANKS, -1) | {key: index for index, key in enumerate(self.legend)}
        cells = np.full((min(count, len(rows)), min(columns, longest)), -1, np.int32)
        for y, (row, span) in enumerate(rows):
            for key in sorted(set(row) - numbers.keys()):
                numbers[key], advice = -1, f"add it, or use {listed(self.legend, 20) or 'a dot'}"
                at = cell_span(span, row.index(key))
                self._note("unknown_reference", at, f'{quoted(key)} is not in "sprites"', advice)
            if y < count:
                cells[y, : len(row[:columns])] = [numbers[key] for key in row[:columns]]
        return cells

    def _lay_cells(
        self, collage: Collage, cells: Ints, keys: Sequence[str], layer: Layer, style: tuple[str, float]
    ) -> None:
        across, down = self.written.cell
        tiles: dict[int, Ints] = {}
        for index in np.unique(cells[cells >= 0]).tolist():
            if drawing := self._placed(layer, self.legend[keys[index]]):
                tiles[index] = collage.numbered(drawing)
        large = [index for index, tile in tiles.items() if tile.shape[1] > across or tile.shape[0] > down]
        for index in large:
            name, (height, width) = self.written.legend[keys[index]], tiles[index].shape
            if name and (across, down) != (1, 1):
                message = f"{quoted(name.name)} is {width}x{height}, so it spills out of its {across}x{down} cell"
                advice = "enlarge cell_size, or place it in a layer with sprite:"
                self._note("cell_mismatch", name.span, message, advice)
        if large:  # Tiles overlap, so their order matters.
            for y, x in np.argwhere(np.isin(cells, list(tiles))).tolist():
                collage.lay(tiles[cells[y, x]], (x * across, y * down), *style)
            return
        collage.budget.spend(cells.size * (across * down + len(tiles)))
        sheet = np.full((len(cells), down, cells.shape[1], across), -1, np.int32)
        for index, tile in tiles.items():
            ys, xs = np.nonzero(cells == index)
            sheet[ys, : tile.shape[0], xs, : tile.shape[1]] = tile
        collage.lay(sheet.reshape(len(cells) * down, cells.shape[1] * across), (0, 0), *style)
