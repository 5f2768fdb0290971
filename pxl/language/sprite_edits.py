"""Changing which token a sprite's source paints on some pixels."""

import string
from collections.abc import Mapping
from itertools import count, product

import numpy as np

from pxl.geometry.mask import EMPTY, Mask, union
from pxl.language.layout import one_line
from pxl.language.nodes import Node
from pxl.language.regions import SHAPES
from pxl.language.sprites import SpriteDef
from pxl.language.text_edits import Editor
from pxl.language.token_edits import token_keys
from pxl.language.token_mentions import table
from pxl.language.tracer import Definition, trace
from pxl.semantics.drawing import Drawing, Region
from pxl.semantics.palette import Role

ERASER = "_"
# What a region says besides its shape.
_DECLARATIONS = ("token", "role", "within", "adjacent-to", "z")


class SpriteEditor:
    """Makes one change to one sprite. `drawing` is the sprite before its transforms."""

    def __init__(self, editor: Editor, node: Node, sprite: SpriteDef, drawing: Drawing) -> None:
        self.editor, self.node, self.sprite, self.drawing = editor, node, sprite, drawing
        self.regions = table(node, "regions")
        self.keys = token_keys(self.regions)
        self.names = {*self.keys, *drawing.regions_by_name}
        self._new_regions: dict[str, Definition] = {}  # Of a sprite that had none.
        self.needed = {name for region in sprite.regions for name in region.needs}

    def paint(self, token: str, mask: Mask, shape: Definition | None = None) -> None:
        """Paint over what is there. `shape` is how to write the mask, if there is a plainer way than tracing it."""
        covering = self._covering(mask)
        if self.sprite.map and not covering and mask and self.drawing.canvas.holds(mask.box):
            self._paint_map({token: mask})
        else:
            self._paint_region(token, shape or self._traced(mask), covering, is_exact=False)

    def reassign(self, moves: Mapping[str, Mask], *, renames: bool) -> None:
        """Give each token these pixels, which have its colour. With `renames`, a region may take its token's name."""
        on_map = Mask.of(self.drawing.region_map < 0) if self.sprite.map and not self.needed else EMPTY
        if on_map & union(moves.values()):
            self._paint_map({token: mask & on_map for token, mask in moves.items() if mask & on_map})
        for token, mask in moves.items():
            self._reassign_regions(token, mask - on_map, renames=renames)

    def _reassign_regions(self, token: str, mask: Mask, *, renames: bool) -> None:
        top = self.drawing.region_map
        for index in np.unique(top[mask.box.slices][mask.bits]).tolist():
            region = self.drawing.regions[index] if index >= 0 else None
            if not region or not (node := self._node_of(region)):
                continue
            if mask.holds(shown := Mask.of(top == index)):
                self._set_token(region, node, token, renames=renames)
                mask -= shown
            elif self.drawing.role_of(region) is Role.ANCHOR and not self.needed and not region.overhang:
                # An anchor that is left beneath its new token would count as hidden.
                declared = {key: node[key] for key in _DECLARATIONS if key in node}
                self.editor.put(self.regions, self.keys[region.name], self._traced(region.shape - mask) | declared)
        if mask:
            self._paint_region(token, self._traced(mask), self._covering(mask), is_exact=True)

    def _node_of(self, region: Region) -> Node:
        return table(self.regions, self.keys.get(region.name, ""))

    def _traced(self, mask: Mask) -> Definition:
        return trace(mask, mask.window(self.drawing.canvas))

    def _covering(self, mask: Mask) -> list[Region]:
        """The regions that have some of these pixels, in paint order. A background only takes what is left."""
        backgrounds = {region.name for region in self.sprite.regions if region.shape.kind == "background"}
        regions = (one for one in self.drawing.regions if not one.name.endswith(" (background)"))
        return [region for region in regions if region.name not in backgrounds and region.shape & mask]

    def _set_token(self, region: Region, node: Node, token: str, *, renames: bool) -> None:
        is_named = any(link.target == region.name for one in self.sprite.regions for link in one.relationships)
        if renames and "token" not in node and token not in self.names and not (is_named or region.name in self.needed):
            self.editor.rename(self.regions, self.keys[region.name], token)
            self.names.add(token)
        else:
            self.editor.put(node, "token", token)
        if region.role:  # It gave the region its height too.
            self.editor.remove(node, "role")
            self.editor.put(node, "z", region.z)

    def _paint_map(self, masks: Mapping[str, Mask]) -> None:
        assert self.sprite.map
        legend, rows = self.node["legend"], self.node["map"]
        width = len(next(iter(legend), "."))
        meanings = {"." * width: ERASER} | {key: (name or ERASER).strip("{}") for key, name in legend.items()}
        cells: dict[int, list[str]] = {}
        for token, mask in masks.items():
            key = next((key for key, name in meanings.items() if name == token), None)
            if key is None:
                letters = dict.fromkeys([token[0], token[0].upper()[0], *string.ascii_letters, *string.digits])
                choices = map("".join, product([*letters, *map(chr, range(0xC0, 0x250))], repeat=width))
                key = next(key for key in choices if key not in meanings)
                meanings[key] = token
                self.editor.put(legend, key, token)
            for x, y in mask.points():
                cells.setdefault(y, [rows[y][at : at + width] for at in range(0, len(rows[y]), width)])[x] = key
        for y, row in cells.items():
            self.editor.put_text(self.sprite.map.row_spans[y], "".join(row))

    def _paint_region(self, token: str, shape: Definition, covering: list[Region], *, is_exact: bool) -> None:
        """With `is_exact`, nothing that is made from a region may follow it."""
        regions = list(self.drawing.regions)
        lowest = regions.index(covering[-1]) if covering else 0
        for region in regions[lowest:]:
            node = self._node_of(region)
            is_plain = len(node.keys() - _DECLARATIONS) == 1 and not node.keys().isdisjoint(SHAPES)
            if region.token == token and is_plain and not (is_exact and region.name in self.needed):
                self._join(node, shape)
                return
        names = (f"{token}-piece{f'-{number}' if number > 1 else ''}" for number in count(1))
        taken = self.names | self.needed | {one.name for one in self.drawing.tokens if one.name != token}
        name = token if token not in taken else next(name for name in names if name not in taken)
        self.names.add(name)
        fields = shape if name == token else shape | {"token": token}
        # Of two regions at one height, the later is on top.
        if z := max((region.z for region in covering), default=0):
            fields = fields | {"z": z}
        if "regions" in self.node and isinstance(self.node["regions"], Node):
            self.editor.put(self.regions, name, fields)
        else:
            self._new_regions[name] = fields
            self.editor.put(self.node, "regions", self._new_regions)

    def _join(self, region: Node, shape: Definition) -> None:
        kind = next(key for key in region if key in SHAPES)
        parts = shape["union"] if shape.keys() == {"union"} else [shape]
        if kind == "points" and region[kind] and shape.keys() == {"points"}:
            self.editor.append(region, kind, shape["points"])
        elif kind == "union" and region[kind]:
            self.editor.append(region, kind, parts)
        else:
            start, _, _, end = region.places[kind]
            self.editor.insert(start, "union: [{ ")
            self.editor.insert(end, f" }}, {', '.join(map(one_line, parts))}]")
