"""The Drawing: what every input becomes, and what every check, transform and output works from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from pxl.color.pixels import Pixels as Pixels
from pxl.color.rgba import MAGENTA, TRANSPARENT
from pxl.diagnostics import NOWHERE, Point, Span
from pxl.geometry.mask import EMPTY, Box, Ints, Mask, union
from pxl.semantics.palette import Palette, Relation, Relationship, Role, Token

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
    role: Role | None = None  # Its own, which overrides its token's.
    z: float = 0
    z_is_given: bool = False
    span: Span = NOWHERE
    relationships: Sequence[Relationship] = ()
    overhang: Box | None = None  # All that it would cover, if some of it lies off the canvas.
    open_walls: Sequence[str] = ()  # Regions whose inside it fills, and that have none.


@dataclass(frozen=True, eq=False, repr=False)
class Drawing:
    """An immutable picture whose every pixel belongs to a token.

    `flat` is its bottom layer, from a map or an image: indexes into the palette, or -1. Nothing is
    known of what lies under those pixels. `regions` are painted over it, in order.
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
        """Borders that overlap are dropped."""
        fits = borders and borders.left + borders.right <= self.size[0] and borders.top + borders.bottom <= self.size[1]
        return replace(self, borders=borders if fits else None)

    def role_of(self, region: Region) -> Role | None:
        return region.role or self.palette.roles.get(region.token)

    @cached_property
    def _inks(self) -> tuple[tuple[Token, ...], list[int]]:
        """The tokens, and each region's index into them."""
        indexes = self.palette.indexes
        if all(region.token in indexes and not region.role for region in self.regions):
            return self.palette.tokens, [indexes[region.token] for region in self.regions]
        tokens = list(self.palette.tokens)
        taken = {self.palette.tokens[index].name for index in self._flat_indexes}
        taken |= {region.token for region in self.regions if not region.role}
        places = {(token.name, token.role): index for index, token in enumerate(tokens) if token.name in taken}
        for region in self.regions:
            name, role = region.token, self.role_of(region)
            if (name, role) not in places:
                token = Token(name, self.palette.colors.get(name, TRANSPARENT if name == "_" else MAGENTA), role)
                place = places[name, role] = len(tokens) if name in taken else indexes.get(name, len(tokens))
                tokens[place : place + 1] = [token]
                taken.add(name)
        return tuple(tokens), [places[region.token, self.role_of(region)] for region in self.regions]

    @property
    def tokens(self) -> tuple[Token, ...]:
        """The palette's tokens. One that regions draw in several roles is listed once for each."""
        return self._inks[0]

    @cached_property
    def _flat_indexes(self) -> list[int]:
        return [] if self.flat is None else np.flatnonzero(np.bincount(self.flat.ravel() + 1)[1:]).tolist()

    @cached_property
    def _regions_by_token(self) -> dict[str, list[Region]]:
        found: dict[str, list[Region]] = {self.palette.tokens[index].name: [] for index in self._flat_indexes}
        for region in self.regions:
            if region.shape:
                found.setdefault(region.token, []).append(region)
        return found

    @property
    def drawn(self) -> Sequence[str]:
        """The names of the tokens that have a shape, seen or not."""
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
            top[region.shape.box.slices][region.shape.bits] = index
        return top

    @cached_property
    def token_map(self) -> Ints:
        """The index into `tokens` of what shows at each pixel, `[y, x]`, or -1 where nothing does."""
        tokens, of_region = self._inks
        painted = np.full(self.size[::-1], -1, np.int32) if self.flat is None else self.flat
        if self.regions:
            painted = np.where(self.region_map < 0, painted, np.array(of_region, np.int32)[self.region_map])
        seen = np.array([index if token.color[3] else -1 for index, token in enumerate(tokens)] + [-1], np.int32)
        return _frozen(seen[painted])

    @cached_property
    def pixels(self) -> Pixels:
        """The picture as 8-bit RGBA, `[y, x, channel]`."""
        return _frozen(np.array([*(token.color for token in self.tokens), TRANSPARENT], np.uint8)[self.token_map])

    @cached_property
    def pixel_counts(self) -> tuple[int, ...]:
        """How many pixels show each of `tokens`."""
        return tuple(np.bincount(self.token_map.ravel() + 1, minlength=len(self.tokens) + 1)[1:].tolist())

    def has_role(self, *roles: Role) -> NDArray[np.bool_]:
        """Where a token with one of these roles shows."""
        return np.array([token.role in roles for token in self.tokens] + [False])[self.token_map]

    @cached_property
    def relationships(self) -> list[Relationship]:
        """The relationships about shapes that bear on what is drawn. A pair declared from both sides counts once."""
        found: dict[object, Relationship] = {}
        placements = self.palette.placements
        for token in self._regions_by_token:
            for link in placements.get(token, ()):
                ends = (link.subject, link.target)
                key = (frozenset(ends) if link.type is Relation.PAIRED_WITH else ends, link.type, link.match)
                if key not in found or (found[key].optional and not link.optional):
                    found[key] = link
        return [*found.values(), *(link for region in self.regions if region.shape for link in region.relationships)]


def _frozen(array: NDArray[_Item]) -> NDArray[_Item]:
    array.flags.writeable = False
    return array
