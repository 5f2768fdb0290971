"""Drawing the layers of a composition into one Drawing."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from math import ceil

import numpy as np

from pxl import limits
from pxl.color.blend import BLENDS
from pxl.color.css import NUMBER, Variables
from pxl.color.pixels import as_colors, channels, packed
from pxl.color.rgba import RGBA, TRANSPARENT, to_hex
from pxl.diagnostics import Finding, Point, PxlError, Span, did_you_mean, listed, quoted
from pxl.geometry.mask import Box, Ints, renumbered
from pxl.language.compositions import CompositionDef, Layer
from pxl.language.sprites import cell_span
from pxl.language.values import Reference
from pxl.resolve.operations import transformed
from pxl.semantics.drawing import Drawing, Pixels
from pxl.semantics.palette import Palette, Relationship, Token

_BLEND_ALIASES = {"additive": "add", "subtractive": "subtract"}
_BLANKS = " ."  # These characters mark empty cells, unless the legend gives them a meaning.
_BLENDED = -2  # The token index of a pixel whose colour is a blend.
_BATCH = 1 << 18  # Pixels blended at a time, to bound memory.


class Collage:
    """A canvas on which drawings are laid. A pixel keeps its token, and so its role, unless it is blended."""

    def __init__(self, size: Point) -> None:
        self.box = Box(0, 0, *size)
        self.budget = limits.Budget()
        width, height = size
        self._pixels: Pixels = np.zeros((height, width, 4), np.uint8)
        self._indexes: Ints = np.full((height, width), -1, np.int32)  # Each pixel's token number, or -1 if it is empty.
        self._tokens: dict[Token, int] = {}  # Each token's number in this collage.
        self._colors = np.array([TRANSPARENT], np.uint8)  # Each token's colour. An empty pixel's -1 picks the last.
        self._parents: dict[int, tuple[int, Relationship]] = {}  # Maps a shade's number to its parent's and their link.

    def solid(self, color: RGBA) -> Ints:
        """Return a token map that fills the canvas with one colour."""
        is_transparent = color[3] == 0
        number = -1 if is_transparent else self._add_token(Token(to_hex(color), color))
        return np.broadcast_to(np.int32(number), self._indexes.shape)

    def _add_token(self, token: Token) -> int:
        """Add a token if it is new, and return its number."""
        return self._tokens.setdefault(token, len(self._tokens))

    def numbered(self, drawing: Drawing) -> Ints:
        """Add a drawing's visible tokens to this collage, and return its token map in the collage's numbering."""
        self.budget.spend(drawing.token_map.size)
        number_by_index = np.full(len(drawing.tokens), -1, np.int32)
        number_by_name = {}
        for index in np.unique(drawing.token_map[drawing.token_map >= 0]).tolist():
            token = drawing.tokens[index]
            number_by_index[index] = number_by_name[token.name] = self._add_token(token)
        for link in drawing.palette.derivations:
            if link.subject in number_by_name and link.target in number_by_name:
                self._parents.setdefault(number_by_name[link.subject], (number_by_name[link.target], link))
        return renumbered(drawing.token_map, number_by_index)

    def lay(self, indexes: Ints, at: Point, blend: str = "normal", opacity: float = 1) -> None:
        """Paint a token map, in this collage's numbering, with its top left corner at `at`."""
        height, width = indexes.shape
        unclipped = Box(0, 0, width, height).moved(*at)
        box = unclipped & self.box
        self.budget.spend_steps(25)  # The fixed cost of this call. A pixel then costs 1 to copy, and 8 more to blend.
        if box.is_empty or not opacity:
            return
        self.budget.spend(box.width * box.height)
        token_color_count = len(self._colors) - 1  # The last entry is TRANSPARENT, for an empty pixel's index of -1.
        if token_color_count != len(self._tokens):  # Tokens have been added since the table was made.
            self._colors = np.array([*(token.color for token in self._tokens), TRANSPARENT], np.uint8)
        indexes = indexes[box.slices_in(unclipped)]
        above = self._colors[indexes]
        below = self._pixels[box.slices]  # This is a view, so writing to it paints the canvas.
        is_painted = indexes >= 0
        # A pixel is copied, and keeps its token, if nothing lies under it or it hides what does. Others are blended.
        hides_below = (above[..., 3] == 255) & (blend == "normal")
        is_copied = is_painted & (hides_below | (below[..., 3] == 0)) & (opacity == 1)
        np.copyto(below, above, where=is_copied[..., None])
        np.copyto(self._indexes[box.slices], indexes, where=is_copied)
        ys, xs = np.nonzero(is_painted & ~is_copied)
        self.budget.spend(8 * len(ys))
        for start in range(0, len(ys), _BATCH):
            places = ys[start : start + _BATCH], xs[start : start + _BATCH]
            below[places] = _blended(below[places], above[places], blend, opacity)
            self._indexes[box.slices][places] = _BLENDED

    def drawing(self, name: str, span: Span) -> Drawing:
        """Return the collage as a flat Drawing. Each blended colour becomes a token that is named by its hex code."""
        indexes = np.where(self._pixels[..., 3] > 0, self._indexes, -1)
        tokens = dict(self._tokens)
        is_blended = indexes == _BLENDED
        blend_colors, blend_indexes = np.unique(packed(self._pixels)[is_blended], return_inverse=True)
        if len(blend_colors) + len(tokens) > limits.COLORS:
            raise limits.exceeded(f"this composition has more than the limit of {limits.COLORS:,} colours")
        blend_tokens = [Token(to_hex(color), color) for color in as_colors(channels(blend_colors))]
        numbers = [tokens.setdefault(token, len(tokens)) for token in blend_tokens]  # New ones are added to `tokens`.
        indexes[is_blended] = np.array(numbers, np.int32)[blend_indexes]
        named = _with_unique_names(tokens)
        names = list(named)
        links = []
        for shade, (parent, link) in self._parents.items():
            links.append(link._replace(subject=names[shade], target=names[parent]))
        colors = {key: token.color for key, token in named.items()}
        roles = {key: token.role for key, token in named.items() if token.role}
        palette = Palette(name, colors, roles, links, span=span)
        return Drawing(name, (self.box.width, self.box.height), palette, flat=indexes.astype(np.int32), span=span)


def _with_unique_names(tokens: Iterable[Token]) -> dict[str, Token]:
    """Key the tokens by name. Different tokens of one name become `skin`, `skin_2` and so on."""
    named: dict[str, Token] = {}
    counts: dict[str, int] = {}
    for token in tokens:
        name = token.name
        while name in named:
            counts[token.name] = counts.get(token.name, 1) + 1
            name = f"{token.name}_{counts[token.name]}"
        named[name] = token
    return named


def _blended(below: Pixels, above: Pixels, blend: str, opacity: float) -> Pixels:
    """Blend two lists of pixels by the W3C formula. The more transparent the backdrop, the less the mode matters."""
    backdrop, backdrop_alpha = below[:, :3] / 255, below[:, 3:] / 255
    top, top_alpha = above[:, :3] / 255, above[:, 3:] / 255 * opacity
    mixed = (1 - backdrop_alpha) * top + backdrop_alpha * BLENDS[blend](backdrop, top)
    alpha = top_alpha + backdrop_alpha * (1 - top_alpha)
    color = (mixed * top_alpha + backdrop * backdrop_alpha * (1 - top_alpha)) / np.maximum(alpha, 1e-12)
    rgba = (np.hstack([color, alpha]) * 255).round(6)  # Without floating-point noise, an exact half always rounds up.
    return np.floor(rgba + 0.5).astype(np.uint8)


class Composer:
    def __init__(
        self,
        written: CompositionDef,
        find_picture: Callable[[Reference], Drawing | None],
        variables: Mapping[str, str],
        compat: bool,
        findings: list[Finding],
    ) -> None:
        self.written = written
        self.compat = compat
        self.findings = findings
        self.variables = Variables(variables)
        self.legend = {key: find_picture(name) if name else None for key, name in written.legend.items()}
        self.base = find_picture(written.base) if written.base else None
        self.layer_sprites = [
            self._transformed(layer, find_picture(layer.sprite)) if layer.sprite else None for layer in written.layers
        ]

    def drawing(self) -> Drawing:
        """Draw the base, and then each layer. Raises PxlError if that passes a limit."""
        written = self.written
        collage = Collage(self._size())
        if self.base:
            collage.lay(collage.numbered(self.base), (0, 0))
        for layer, sprite in zip(written.layers, self.layer_sprites):
            blend = self._blend(layer.blend) if layer.blend else "normal"
            opacity = self._opacity(layer.opacity) if layer.opacity else 1
            style = blend, opacity
            if layer.fill and layer.fill.name in self.legend:  # A fill is a key of the legend, or else a colour.
                columns, rows = self._grid_size(collage.box)
                cells = np.zeros((rows, columns), np.int32)  # Every cell shows key 0, which is the only key.
                self._lay_cells(collage, cells, [layer.fill.name], layer, style)
            elif layer.fill:
                self._fill(collage, layer.fill, style)
            if layer.rows:
                self._lay_cells(collage, self._cells(layer, collage.box), list(self.legend), layer, style)
            if sprite:
                collage.lay(collage.numbered(sprite), layer.position, *style)
        return replace(collage.drawing(written.name, written.span), origin=written.origin, boxes=written.boxes)

    def _report(self, rule: str, span: Span, message: str, advice: str | None) -> None:
        self.findings.append(Finding(rule, span, message, advice, self.written.name))

    def _transformed(self, layer: Layer, drawing: Drawing | None) -> Drawing | None:
        return drawing and transformed(drawing, layer.operations, self.compat, self.findings)

    def _size(self) -> Point:
        """Return the size that is given, or else that of the base, or else the size that holds all the layers."""
        written = self.written
        cell_width, cell_height = written.cell
        size = written.size
        if size is None and self.base:
            size = self.base.size
        if size:
            width, height = size
            has_map = any(layer.rows for layer in written.layers)
            if has_map and (width % cell_width or height % cell_height):
                message = f"the size, {width}x{height}, is no whole number of {cell_width}x{cell_height} cells"
                self._report("cell_mismatch", written.span, message, "change size or cell_size")
            return size
        extent = Box(0, 0, 0, 0)
        for layer, sprite in zip(written.layers, self.layer_sprites):
            columns = max((len(row) for row, _ in layer.rows), default=0)
            extent |= Box(0, 0, columns * cell_width, len(layer.rows) * cell_height)
            if sprite:
                extent |= sprite.canvas.moved(*layer.position)
        if extent.right < 1 or extent.bottom < 1:
            self._report("empty_region", written.span, "nothing gives this composition a size", "add size: [16, 16]")
            return 1, 1
        limits.check_size("this composition", extent.right, extent.bottom, limits.SPRITE_SIDE)
        return extent.right, extent.bottom

    def _grid_size(self, canvas: Box) -> Point:
        """Return how many columns and rows of cells it takes to cover the canvas."""
        cell_width, cell_height = self.written.cell
        return ceil(canvas.width / cell_width), ceil(canvas.height / cell_height)

    def _expanded(self, written: Reference, default: str) -> str:
        """Return the text with its variables replaced, or `default` with a finding."""
        try:
            return self.variables.expand(written.name).strip().lower()
        except PxlError as error:
            self._report("invalid_value", written.span, error.message, error.suggestion)
            return default

    def _blend(self, written: Reference) -> str:
        mode = self._expanded(written, default="normal")
        mode = _BLEND_ALIASES.get(mode, mode)
        if mode not in BLENDS:
            advice = did_you_mean(mode, BLENDS) or f"use one of {listed(BLENDS, 20)}"
            self._report("invalid_value", written.span, f"there is no blend mode {quoted(mode)}", advice)
            return "normal"
        return mode

    def _opacity(self, written: Reference) -> float:
        text = self._expanded(written, default="1")
        if not re.fullmatch(f"{NUMBER}%?", text):
            self._report("invalid_value", written.span, f"{quoted(text)} is no opacity", "write a number from 0 to 1")
            return 1
        share = float(text.removesuffix("%")) / 100 if text.endswith("%") else float(text)
        return min(1, max(0, share))

    def _fill(self, collage: Collage, fill: Reference, style: tuple[str, float]) -> None:
        try:
            color = self.variables.color(fill.name)
        except PxlError as error:
            message = f'a fill must be a key of "sprites" or a colour: {error.message}'
            self._report("invalid_color", fill.span, message, error.suggestion)
        else:
            collage.lay(collage.solid(color), (0, 0), *style)

    def _cells(self, layer: Layer, canvas: Box) -> Ints:
        """Return the index into the legend of each cell of the layer's map that is on the canvas. A blank is -1."""
        columns, rows = self._grid_size(canvas)
        map_columns, map_rows = max(len(row) for row, _ in layer.rows), len(layer.rows)
        # With the default cell size, a map only marks places, so it need not match the canvas.
        if self.written.cell != (1, 1) and (map_columns > columns or map_rows > rows):
            _, first_row_span = layer.rows[0]
            message = f"this map has {map_columns}x{map_rows} cells, and the canvas holds {columns}x{rows}"
            self._report("cell_mismatch", first_row_span, message, "enlarge the composition, or shorten the map")
        index_of = dict.fromkeys(_BLANKS, -1) | {key: index for index, key in enumerate(self.legend)}
        cells = np.full((min(rows, map_rows), min(columns, map_columns)), -1, np.int32)
        for y, (row, span) in enumerate(layer.rows):
            for key in sorted(set(row) - index_of.keys()):
                index_of[key] = -1  # From now on it counts as blank, so it is reported only once.
                message = f'{quoted(key)} is not in "sprites"'
                advice = f"add it, or use {listed(self.legend, 20) or 'a dot'}"
                self._report("unknown_reference", cell_span(span, row.index(key)), message, advice)
            if y < rows:
                keys = row[:columns]
                cells[y, : len(keys)] = [index_of[key] for key in keys]
        return cells

    def _lay_cells(
        self, collage: Collage, cells: Ints, keys: Sequence[str], layer: Layer, style: tuple[str, float]
    ) -> None:
        """Lay a sprite in each cell. `cells` holds indexes into `keys`, and `style` is the blend mode and opacity."""
        cell_width, cell_height = self.written.cell
        tiles: dict[int, Ints] = {}
        for index in np.unique(cells[cells >= 0]).tolist():
            if drawing := self._transformed(layer, self.legend[keys[index]]):
                tiles[index] = collage.numbered(drawing)
        tiles_overlap = False
        for index, tile in tiles.items():
            height, width = tile.shape
            if width > cell_width or height > cell_height:
                tiles_overlap = True
                self._report_spill(self.written.legend[keys[index]], width, height)
        if tiles_overlap:  # Then their order matters, so they are laid one at a time.
            for y, x in np.argwhere(np.isin(cells, list(tiles))).tolist():
                collage.lay(tiles[cells[y, x]], (x * cell_width, y * cell_height), *style)
            return
        # Otherwise all the tiles are put on one sheet, which is laid at once.
        collage.budget.spend(cells.size * (cell_width * cell_height + len(tiles)))
        rows, columns = cells.shape
        sheet = np.full((rows, cell_height, columns, cell_width), -1, np.int32)
        sheet_by_cell = sheet.swapaxes(1, 2)  # This view is indexed [row, column, y in the cell, x in the cell].
        for index, tile in tiles.items():
            height, width = tile.shape
            has_tile = cells == index
            sheet_by_cell[has_tile, :height, :width] = tile  # Each of those cells gets a copy.
        collage.lay(sheet.reshape(rows * cell_height, columns * cell_width), (0, 0), *style)

    def _report_spill(self, sprite: Reference | None, width: int, height: int) -> None:
        if sprite and self.written.cell != (1, 1):  # With the default cell size, sprites are meant to be larger.
            cell = "{}x{}".format(*self.written.cell)
            message = f"{quoted(sprite.name)} is {width}x{height}, so it spills out of its {cell} cell"
            self._report(
                "cell_mismatch", sprite.span, message, "enlarge cell_size, or place it in a layer with sprite:"
            )
