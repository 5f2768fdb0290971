"""Tokens for colours that an artist has brought in since a character was labelled."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from pxl.color.names import color_name
from pxl.color.oklab import Floats, lightness, oklab
from pxl.color.pixels import Pixels, packed, unpacked
from pxl.color.rgba import RGBA
from pxl.geometry.mask import Ints, Mask
from pxl.labels.labelling import Labelling, by_color
from pxl.semantics.palette import Palette, Relation, Relationship, Role
from pxl.semantics.parts import Namer

_REPLACED = 0.7  # A colour that covers this share of a token's old place has replaced that token's colour.
# A new colour this near to a token is a shade of it. Lightness counts half, as shades differ most in that.
_SHADE_DISTANCE = 0.09
_SHADE_WEIGHTS = (0.5, 1, 1)
_LARGEST_DETAIL = 4  # So few pixels of a colour that is no shade are a detail, such as a gem.
_MOST_STUDIED = 256  # More new colours than this come from a blur or a photo, and only get names.


def with_new_colors(
    labelling: Labelling, frames: Sequence[Pixels], under: Sequence[Ints], recolorable: Collection[str]
) -> Labelling:
    """Give a token to each painted pixel that has none. `under` holds the token that used to be at each pixel.

    A colour that has replaced a token's colour keeps that token's meaning. Any other becomes a shade of a token that
    is near it in colour, or else is named after its colour. Those pixels are unsure.
    """
    colors = np.concatenate([packed(frame).ravel() for frame in frames])
    tokens = np.concatenate([own.ravel() for own in labelling.maps])
    is_new = (tokens < 0) & (colors != 0)
    if not is_new.any():
        return labelling
    shown = {labelling.palette.tokens[index].name for index in np.unique(tokens[tokens >= 0]).tolist()}
    builder = _PaletteBuilder(labelling.palette, set(recolorable) - shown)
    distinct, numbers = np.unique(colors[is_new], return_inverse=True)
    is_unsure = is_new.copy()
    if len(distinct) > _MOST_STUDIED:
        tokens[is_new] = np.array([builder.add_plain(unpacked(color)) for color in distinct])[numbers]
    else:
        was = np.concatenate([own.ravel() for own in under])
        frame_of = np.repeat(np.arange(len(frames)), [own.size for own in under])
        replacing = {}
        for color in distinct:
            own = colors == color
            replacing[color] = _replaced_tokens(was[own], was[np.isin(frame_of, frame_of[own])])
        # Bases come first, so that their new shades can derive from them.
        for color in sorted(distinct, key=lambda color: not any(map(builder.is_base, replacing[color]))):
            own, replaced = colors == color, replacing[color]
            heirs = {token: builder.add_heir(token, unpacked(color)) for token in replaced}
            usual = heirs[replaced[0]] if replaced else builder.add_shade(unpacked(color), was[own].tolist())
            if not replaced and np.bincount(frame_of[own]).max() <= _LARGEST_DETAIL:
                builder.make_anchor(usual)
            tokens[own] = [heirs.get(token, usual) for token in was[own].tolist()]
            is_unsure[own] = not replaced

    ends = np.cumsum([own.size for own in labelling.maps])[:-1]
    maps = [flat.reshape(old.shape) for flat, old in zip(np.split(tokens, ends), labelling.maps)]
    doubts = []
    for flat, old, doubt in zip(np.split(is_unsure, ends), labelling.maps, labelling.doubts, strict=True):
        unsure = doubt.unsure | Mask.of(flat.reshape(old.shape))
        doubts.append(doubt._replace(unsure=unsure, unchecked=doubt.unchecked | builder.replaced))
    return Labelling(builder.palette(), maps, doubts)


def _replaced_tokens(covered: Ints, all_places: Ints) -> list[int]:
    """The tokens that a new colour has mostly covered, if it lies mostly on those. The largest comes first."""
    counts = Counter(covered[covered >= 0].tolist())
    replaced = [token for token, count in counts.most_common() if count >= _REPLACED * np.sum(all_places == token)]
    return replaced if sum(counts[token] for token in replaced) >= _REPLACED * len(covered) else []


def with_all_colors(palette: Palette, frames: Sequence[Pixels]) -> Palette:
    """The palette, with a token named after each colour of the frames that it lacks."""
    namer, added = Namer(palette.colors), {}
    lacking = [
        packed(frame)[(tokens < 0) & (frame[..., 3] > 0)] for frame, tokens in zip(frames, by_color(palette, frames))
    ]
    for color in map(unpacked, np.unique(np.concatenate(lacking))):
        added[namer.claim(color_name(color))] = color
    return replace(palette, colors={**palette.colors, **added}) if added else palette


class _PaletteBuilder:
    """Its methods return the index of the token that they add."""

    def __init__(self, palette: Palette, recolorable: set[str]) -> None:
        self._old, self._names, self._recolorable = palette, list(palette.colors), recolorable
        self._colors, self._roles, self._links = dict(palette.colors), dict(palette.roles), list(palette.relationships)
        self._namer = Namer(palette.colors)
        self._new_bases: dict[str, str] = {}  # For a base that a far colour has replaced in some frames.
        self.replaced: frozenset[str] = frozenset()  # The tokens whose place another token has taken.

    def palette(self) -> Palette:
        return replace(self._old, colors=self._colors, roles=self._roles, relationships=self._links)

    def is_base(self, index: int) -> bool:
        return self._old.parent_of(self._names[index]) is None

    def add_heir(self, index: int, color: RGBA) -> int:
        """For a colour that has replaced that of a token."""
        name = self._names[index]
        if name in self._recolorable:
            self._recolorable.remove(name)
            self._colors[name] = color
            return index
        self.replaced |= {name}
        base = self._old.base_of(name)
        if self._is_material(name) and (base != name or self._distances(color, [name])[0] <= _SHADE_DISTANCE):
            return self._add_to_ramp(self._new_bases.get(base, base), color)
        heir = self._add(name, color, self._old.roles.get(name), self._old.parent_of(name))
        self._new_bases[name] = list(self._colors)[heir]
        return heir

    def add_shade(self, color: RGBA, covered: Sequence[int]) -> int:
        """A shade of the nearest token, if one is near. Of several that are as near, one that it covers counts."""
        names = [self._names[index] for index in dict.fromkeys(covered) if index >= 0] + self._names
        names = [name for name in names if self._is_material(name) and self._old.colors[name][3]]
        distances = self._distances(color, names) if names else np.array([np.inf])
        if distances.min() > _SHADE_DISTANCE:
            return self.add_plain(color)
        return self._add_to_ramp(self._old.base_of(names[int(distances.argmin())]), color)

    def add_plain(self, color: RGBA) -> int:
        return self._add(color_name(color), color, Role.FILL if self._old.roles else None, None)

    def make_anchor(self, index: int) -> None:
        name = list(self._colors)[index]
        if self._roles.get(name) is Role.FILL:
            self._roles[name] = Role.ANCHOR

    def _is_material(self, name: str) -> bool:
        return self._old.roles.get(name) not in (Role.ANCHOR, Role.BOUNDARY)

    def _distances(self, color: RGBA, names: Sequence[str]) -> Floats:
        apart = (oklab([self._old.colors[name] for name in names]) - oklab(color)) * _SHADE_WEIGHTS
        distances: Floats = np.linalg.norm(apart, axis=-1).round(6)
        return distances

    def _add_to_ramp(self, base: str, color: RGBA) -> int:
        role = Role.SHADOW if lightness(color) < lightness(self._colors[base]) else Role.HIGHLIGHT
        return self._add(f"{base}-{role}", color, role, base)

    def _add(self, stem: str, color: RGBA, role: Role | None, parent: str | None) -> int:
        name = self._namer.claim(stem)
        self._colors[name] = color
        if role:
            self._roles[name] = role
        if parent:
            self._links.append(Relationship(name, Relation.DERIVES_FROM, parent))
        return len(self._colors) - 1
