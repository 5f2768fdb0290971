"""Changing which token a sprite's source paints on some pixels."""

import string
from collections.abc import Mapping
from itertools import product

import numpy as np

from pxl.geometry.mask import EMPTY, Mask, union
from pxl.language.layout import one_line
from pxl.language.nodes import Node
from pxl.language.regions import REGION_ONLY, SHAPES
from pxl.language.sprites import SpriteDef, key_length_of, split_row
from pxl.language.text_edits import Editor
from pxl.language.token_edits import token_keys
from pxl.language.token_mentions import object_field
from pxl.language.tracer import Definition, trace
from pxl.language.values import token_name
from pxl.semantics.drawing import Drawing, Region
from pxl.semantics.palette import Role
from pxl.semantics.parts import Namer

ERASER = "_"


def _unused_key(token: str, length: int, taken: Mapping[str, str]) -> str:
    """Choose a legend key for a token: its initial if that is free, or else another letter or digit."""
    accented_letters = map(chr, range(0xC0, 0x250))
    letters = [token[0], token.upper()[0], *string.ascii_letters, *string.digits, *accented_letters]
    keys = map("".join, product(letters, repeat=length))
    return next(key for key in keys if key not in taken)


class SpriteEditor:
    """Makes one change to one sprite. `drawing` is the sprite before its transforms."""

    def __init__(self, editor: Editor, node: Node, sprite: SpriteDef, drawing: Drawing) -> None:
        self.editor = editor
        self.node = node
        self.sprite = sprite
        self.drawing = drawing
        self.regions = object_field(node, "regions")
        self.keys = token_keys(self.regions)  # How each region's name is spelt in the source.
        self.names = {*self.keys, *drawing.regions_by_name}
        self._new_regions: dict[str, Definition] = {}  # The regions added to a sprite that had no `regions` field.
        # The regions that other regions are made from. Changing such a region would change those too.
        self.needed = {name for region in sprite.regions for name in region.needs}

    def paint(self, token: str, mask: Mask, shape: Definition | None = None) -> None:
        """Paint over what is there. `shape` is how to write the mask, if there is a plainer way than tracing it."""
        covering = self._covering(mask)
        is_on_canvas = mask and self.drawing.canvas.holds(mask.box)
        if self.sprite.map and is_on_canvas and not covering:  # A region would hide what is painted in the map.
            self._paint_map({token: mask})
        else:
            self._paint_region(token, shape or self._traced(mask), covering, is_exact=False)

    def reassign(self, moves: Mapping[str, Mask], *, renames: bool) -> None:
        """Give each token its mask's pixels, which have its colour already. With `renames`, regions may be renamed."""
        on_map = EMPTY  # The pixels that can be changed in the map.
        if self.sprite.map and not self.needed:  # If regions are made from others, editing the map could change them.
            on_map = Mask.of(self.drawing.region_map < 0)  # A pixel that no region covers has the index -1.
        if on_map & union(moves.values()):
            self._paint_map({token: mask & on_map for token, mask in moves.items() if mask & on_map})
        for token, mask in moves.items():
            self._reassign_regions(token, mask - on_map, renames=renames)

    def _reassign_regions(self, token: str, mask: Mask, *, renames: bool) -> None:
        """Change the token of each region whose visible pixels all lie in `mask`, and paint over the other pixels."""
        region_map = self.drawing.region_map
        region_map_in_box = region_map[mask.box.slices]
        indexes_in_mask = np.unique(region_map_in_box[mask.bits])
        for index in indexes_in_mask[indexes_in_mask >= 0].tolist():  # The index -1 means no region.
            region = self.drawing.regions[index]
            node = self._node_of(region)
            if not node:  # The region is not written as an object in this sprite, so it cannot be edited.
                continue
            visible = Mask.of(region_map == index)
            # A region is traced again only if none is made from another, and it has no pixels off the canvas to lose.
            can_retrace = not self.needed and not region.overhang
            if mask.holds(visible):
                self._set_token(region, node, token, renames=renames)
                mask -= visible
            elif self.drawing.role_of(region) is Role.ANCHOR and can_retrace:
                # The pixels are cut out of an anchor, because an anchor that is painted over is reported as hidden.
                smaller_shape = self._traced(region.shape - mask)
                other_fields = {key: value for key, value in node.items() if key in REGION_ONLY}
                self.editor.put(self.regions, self.keys[region.name], smaller_shape | other_fields)
        if mask:
            self._paint_region(token, self._traced(mask), self._covering(mask), is_exact=True)

    def _node_of(self, region: Region) -> Node:
        return object_field(self.regions, self.keys.get(region.name, ""))

    def _traced(self, mask: Mask) -> Definition:
        return trace(mask, allowed=mask.window(self.drawing.canvas))

    def _covering(self, mask: Mask) -> list[Region]:
        """Return the regions that overlap the mask, in paint order, without the backgrounds."""
        backgrounds = {region.name for region in self.sprite.regions if region.shape.kind == "background"}
        if self.sprite.background:  # The region that the `background` field makes has this name.
            backgrounds.add(f"{self.sprite.background.name} (background)")
        return [region for region in self.drawing.regions if region.name not in backgrounds and region.shape & mask]

    def _set_token(self, region: Region, node: Node, token: str, *, renames: bool) -> None:
        """Make a region paint `token`: by renaming the region if nothing refers to it, or else by a `token` field."""
        targets = {link.target for written in self.sprite.regions for link in written.relationships}
        is_referred_to = region.name in targets or region.name in self.needed
        can_rename = "token" not in node and token not in self.names and not is_referred_to
        if renames and can_rename:
            self.editor.rename(self.regions, self.keys[region.name], token)
            self.names.add(token)
        else:
            self.editor.put(node, "token", token)
        if region.role:
            self.editor.remove(node, "role")  # The region takes the role of its new token.
            self.editor.put(node, "z", region.z)  # A role sets the default paint order, so the old order is written.

    def _paint_map(self, masks: Mapping[str, Mask]) -> None:
        """Write each token into the rows of the sprite's map, and add it to the legend if it is not there."""
        assert self.sprite.map
        legend, rows = self.node["legend"], self.node["map"]
        key_length = key_length_of(legend)
        token_of = {"." * key_length: ERASER}  # Dots are an empty pixel, even though the legend does not list them.
        for legend_key, written in legend.items():
            token_of[legend_key] = ERASER if written is None else token_name(written)
        changed_rows: dict[int, list[str]] = {}
        for token, mask in masks.items():
            key = next((key for key, name in token_of.items() if name == token), None)
            if key is None:
                key = _unused_key(token, key_length, token_of)
                token_of[key] = token
                self.editor.put(legend, key, token)
            for x, y in mask.points():
                if y not in changed_rows:
                    changed_rows[y] = split_row(rows[y], key_length)
                changed_rows[y][x] = key
        for y, row in changed_rows.items():
            self.editor.put_text(self.sprite.map.row_spans[y], "".join(row))

    def _paint_region(self, token: str, shape: Definition, covering: list[Region], *, is_exact: bool) -> None:
        """Paint `shape` above the `covering` regions, by extending a region of this token or by adding a region.

        With `is_exact`, a region that others are made from is never extended, because they would change with it.
        """
        regions = list(self.drawing.regions)
        # A region below the topmost covering region is not extended, because the shape would be hidden there.
        topmost_index = regions.index(covering[-1]) if covering else 0
        for region in regions[topmost_index:]:
            node = self._node_of(region)
            shape_keys = node.keys() - REGION_ONLY
            is_plain_shape = len(shape_keys) == 1 and shape_keys <= SHAPES.keys()  # It has no modifiers.
            must_stay = is_exact and region.name in self.needed
            if region.token == token and is_plain_shape and not must_stay:
                self._join(node, shape)
                return
        name = self._claim_region_name(token)
        fields = dict(shape)
        if name != token:
            fields["token"] = token
        # An equal z is enough, because the region that is written later lies on top.
        if z := max((region.z for region in covering), default=0):
            fields["z"] = z
        if isinstance(self.node.get("regions"), Node):
            self.editor.put(self.regions, name, fields)
        else:  # The whole `regions` field is new, so each call writes it again with all the regions so far.
            self._new_regions[name] = fields
            self.editor.put(self.node, "regions", self._new_regions)

    def _claim_region_name(self, token: str) -> str:
        """Return the first unused name of `token`, `token-piece`, `token-piece-2` and so on."""
        other_tokens = {entry.name for entry in self.drawing.tokens} - {token}
        taken = self.names | self.needed | other_tokens
        name = Namer(taken).claim(f"{token}-piece") if token in taken else token  # `claim` adds a number if need be.
        self.names.add(name)
        return name

    def _join(self, region: Node, shape: Definition) -> None:
        """Add `shape` to a region, turning the region's own shape into a union if need be."""
        kind = next(key for key in region if key in SHAPES)
        added = shape["union"] if shape.keys() == {"union"} else [shape]
        are_both_points = kind == "points" and shape.keys() == {"points"}
        if are_both_points and region[kind]:  # The editor cannot append to an empty list.
            self.editor.append(region, kind, shape["points"])
        elif kind == "union" and region[kind]:
            self.editor.append(region, kind, added)
        else:  # `rect: [...]` becomes `union: [{ rect: [...] }, ADDED]`.
            own_span = region.member_span(kind)
            added_text = ", ".join(map(one_line, added))
            self.editor.insert(own_span.start, "union: [{ ")
            self.editor.insert(own_span.end, " }, " + added_text + "]")
