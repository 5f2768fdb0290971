"""The Drawing: what every input becomes, and what every check, transform and output works from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from pxl.color.pixels import Pixels as Pixels
from pxl.color.rgba import TRANSPARENT
from pxl.diagnostics import NOWHERE, Point, Span
from pxl.geometry.mask import EMPTY, Box, Ints, Mask, renumbered, union
from pxl.semantics.palette import Palette, Relation, Relationship, Role, Token, missing_color

_Item = TypeVar("_Item", bound=np.generic)


class Borders(NamedTuple):
    """The widths of the edges that a nine-slice does not stretch."""

    left: int
    right: int
    top: int
    bottom: int


class Region(NamedTuple):
    name: str
    token: str
    shape: Mask
    uncut: Mask  # The shape before its `except` was taken out.
    role: Role | None = None  # The region's own role, which overrides the role of its token.
    z: float = 0
    z_is_given: bool = False
    span: Span = NOWHERE
    relationships: Sequence[Relationship] = ()
    overhang: Box | None = None  # The box of the whole shape, if some of it lies off the canvas.
    open_walls: Sequence[str] = ()  # The regions that it should fill, but that enclose nothing.


@dataclass(frozen=True, eq=False, repr=False)
class Drawing:
    """An immutable picture whose every pixel belongs to a token.

    `flat` is its bottom layer, from a map or an image. It holds indexes into the palette, and -1 for an empty pixel.
    Nothing is known of what lies under its pixels. `regions` are painted over it, in order.
    """

    name: str
    size: tuple[int, int]
    palette: Palette
    regions: Sequence[Region] = ()
    flat: Ints | None = None
    origin: Point | None = None
    boxes: Mapping[str, tuple[int, int, int, int]] = field(default_factory=dict)
    span: Span = NOWHERE
    row_spans: Sequence[Span] = ()  # Where each row of a map is written.
    borders: Borders | None = None

    def __repr__(self) -> str:
        return f"<Drawing {self.name!r} {self.size[0]}x{self.size[1]}>"

    @property
    def canvas(self) -> Box:
        return Box(0, 0, *self.size)

    def with_borders(self, borders: Borders | None) -> "Drawing":
        """Return a copy with these nine-slice borders, or with none if they overlap."""
        width, height = self.size
        fits = borders and borders.left + borders.right <= width and borders.top + borders.bottom <= height
        return replace(self, borders=borders if fits else None)

    def role_of(self, region: Region) -> Role | None:
        return region.role or self.palette.roles.get(region.token)

    @cached_property
    def _token_table(self) -> tuple[tuple[Token, ...], list[int]]:
        """The tokens, and each region's index into them.

        The palette's tokens are extended if a region uses a token that the palette lacks, or has a role of its own.
        """
        palette_index_of = self.palette.indexes
        if all(region.token in palette_index_of and not region.role for region in self.regions):
            return self.palette.tokens, [palette_index_of[region.token] for region in self.regions]
        tokens = list(self.palette.tokens)
        # The entry of a token that something is drawn with cannot be replaced.
        drawn_names = {tokens[index].name for index in self._flat_indexes}
        drawn_names |= {region.token for region in self.regions if not region.role}
        new_index_of = {(token.name, token.role): i for i, token in enumerate(tokens) if token.name in drawn_names}
        for region in self.regions:
            name, role = region.token, self.role_of(region)
            if (name, role) in new_index_of:
                continue
            token = Token(name, self.palette.colors.get(name, missing_color(name)), role)
            has_unused_entry = name in palette_index_of and name not in drawn_names
            if has_unused_entry:
                new_index_of[name, role] = palette_index_of[name]
                tokens[palette_index_of[name]] = token
            else:
                new_index_of[name, role] = len(tokens)
                tokens.append(token)
            drawn_names.add(name)
        return tuple(tokens), [new_index_of[region.token, self.role_of(region)] for region in self.regions]

    @property
    def tokens(self) -> tuple[Token, ...]:
        """The palette's tokens. One that regions draw in several roles is listed once for each."""
        tokens, _ = self._token_table
        return tokens

    @cached_property
    def _flat_indexes(self) -> list[int]:
        """The palette indexes that occur in the flat layer."""
        if self.flat is None:
            return []
        counts = np.bincount(self.flat[self.flat >= 0])
        return np.flatnonzero(counts).tolist()

    @cached_property
    def _regions_by_token(self) -> dict[str, list[Region]]:
        """The regions of each token that is drawn. A token that is only in the flat layer has an empty list."""
        found: dict[str, list[Region]] = {self.palette.tokens[index].name: [] for index in self._flat_indexes}
        for region in self.regions:
            if region.shape:
                found.setdefault(region.token, []).append(region)
        return found

    @property
    def drawn(self) -> Sequence[str]:
        """The names of the tokens that have a shape, even if it is painted over."""
        return list(self._regions_by_token)

    @cached_property
    def regions_by_name(self) -> dict[str, Region]:
        return {region.name: region for region in self.regions}

    def regions_of(self, token: str) -> Sequence[Region]:
        return self._regions_by_token.get(token, ())

    def flat_shape(self, token: str) -> Mask:
        if self.flat is None or token not in self._regions_by_token or token not in self.palette.indexes:
            return EMPTY
        return Mask.of(self.flat == self.palette.indexes[token])

    def shape(self, token: str) -> Mask:
        """All the pixels of a token, whether or not something is painted over them."""
        return union([self.flat_shape(token), *(region.shape for region in self.regions_of(token))])

    @cached_property
    def region_map(self) -> Ints:
        """The index of the region on top at each pixel, or -1."""
        top = np.full(self.size[::-1], -1, np.int32)
        for index, region in enumerate(self.regions):
            view_of_box = top[region.shape.box.slices]
            view_of_box[region.shape.bits] = index
        return top

    @cached_property
    def token_map(self) -> Ints:
        """The index into `tokens` of what shows at each pixel, `[y, x]`, or -1 where nothing does."""
        tokens, region_tokens = self._token_table
        painted = np.full(self.size[::-1], -1, np.int32) if self.flat is None else self.flat
        if self.regions:
            painted = np.where(self.region_map < 0, painted, renumbered(self.region_map, region_tokens))
        # The pixels of a token whose alpha is 0 count as empty.
        new_indexes = [index if token.color[3] else -1 for index, token in enumerate(tokens)]
        return _frozen(renumbered(painted, new_indexes))

    @cached_property
    def pixels(self) -> Pixels:
        """The picture as 8-bit RGBA, `[y, x, channel]`."""
        colors = [token.color for token in self.tokens] + [TRANSPARENT]  # The -1 of an empty pixel picks the last.
        return _frozen(np.array(colors, np.uint8)[self.token_map])

    @cached_property
    def pixel_counts(self) -> tuple[int, ...]:
        """How many pixels show each of `tokens`."""
        counts = np.bincount(self.token_map[self.token_map >= 0], minlength=len(self.tokens))
        return tuple(counts.tolist())

    def has_role(self, *roles: Role) -> NDArray[np.bool_]:
        """Where a token with one of these roles shows."""
        by_token = [token.role in roles for token in self.tokens] + [False]  # The -1 of an empty pixel picks the last.
        return np.array(by_token)[self.token_map]

    @cached_property
    def relationships(self) -> list[Relationship]:
        """The relationships about the shapes that are drawn. A pair that is declared from both sides counts once."""
        unique: dict[object, Relationship] = {}
        for token in self._regions_by_token:
            for link in self.palette.placements.get(token, ()):
                ends = [link.subject, link.target]
                if link.type is Relation.PAIRED_WITH:  # Both directions of a pair get the same key.
                    ends.sort()
                key = (*ends, link.type, link.match)
                # A required relationship replaces an optional duplicate.
                if key not in unique or (unique[key].optional and not link.optional):
                    unique[key] = link
        links = list(unique.values())
        for region in self.regions:
            if region.shape:
                links += region.relationships
        return links


def _frozen(array: NDArray[_Item]) -> NDArray[_Item]:
    array.flags.writeable = False
    return array
