"""A composition's layers to one Drawing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from pxl import limits
from pxl.color.blend import BLENDS
from pxl.color.css import Variables
from pxl.diagnostics import Finding, Point, PxlError, Span, did_you_mean, listed, quoted
from pxl.geometry.mask import Box, Ints
from pxl.language.compositions import CompositionDef, Layer
from pxl.language.sprites import Reference, cell_span
from pxl.resolve.collage import Collage
from pxl.resolve.operations import transformed
from pxl.semantics.drawing import Drawing

_BLEND_ALIASES = {"additive": "add", "subtractive": "subtract"}
_BLANKS = " ."  # Empty cells, unless `sprites` gives them a meaning.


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
            collage.lay(collage.adopted(self.base), (0, 0))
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
                collage.lay(collage.adopted(placed), layer.position, *style)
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
            self._note(
                "invalid_value", layer.opacity.span, f"{quoted(text)} is no opacity", "write a number from 0 to 1"
            )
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
                self._note(
                    "unknown_reference", cell_span(span, row.index(key)), f'{quoted(key)} is not in "sprites"', advice
                )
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
                tiles[index] = collage.adopted(drawing)
        large = [index for index, tile in tiles.items() if tile.shape[1] > across or tile.shape[0] > down]
        for index in large if (across, down) != (1, 1) else ():
            name, (height, width) = self.written.legend[keys[index]], tiles[index].shape
            assert name
            message = f"{quoted(name.name)} is {width}x{height}, so it spills out of its {across}x{down} cell"
            self._note("cell_mismatch", name.span, message, "enlarge cell_size, or place it in a layer with sprite:")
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
