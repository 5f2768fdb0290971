"""Tokens for colours that an artist has brought in since a character was labelled."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from pxl.color.names import color_name
from pxl.color.oklab import Floats, oklab
from pxl.color.pixels import Colors, Pixels, packed, unpacked
from pxl.color.rgba import RGBA
from pxl.geometry.mask import Bits, Ints, Mask, grow
from pxl.labels.correction import shade_role
from pxl.labels.labelling import Labelling, by_color, packed_colors
from pxl.semantics.palette import Palette, Relation, Relationship, Role
from pxl.semantics.parts import Namer
from pxl.semantics.relations import shade_runs_right

_REPLACED = 0.7  # A colour that covers this share of a token's old place has replaced that token's colour.
# A new colour this near to a token is a shade of it. Lightness counts half, as shades differ most in that.
_SHADE_DISTANCE = 0.09
_SHADE_WEIGHTS = (0.5, 1, 1)
_LARGEST_DETAIL = 4  # A new colour with at most this many pixels in each frame is a detail, unless it is a shade.
_MOST_STUDIED = 256  # More new colours than this come from a blur or a photo, and only get names.


def replaced_colors(palette: Palette, tokens: Ints, colors: Colors) -> list[tuple[str, int]]:
    """Compare a stored frame's tokens with its present `colors`. Return each token that has a new colour, with that."""
    # These two tables have an entry for each token, and a last one for an empty pixel, whose token is -1.
    is_anchor_token = np.array([token.role is Role.ANCHOR for token in palette.tokens] + [False])
    token_colors = packed_colors([*palette.colors.values(), (0, 0, 0, 0)])
    is_anchor, old_colors = is_anchor_token[tokens], token_colors[tokens]
    replaced = []
    for index in np.unique(tokens[tokens >= 0]).tolist():
        token, place = palette.tokens[index], tokens == index
        [(color, count)] = Counter(colors[place].tolist()).most_common(1)
        if color in token_colors or count < _REPLACED * place.sum():
            continue
        # A part of an eye that takes the colour of a material which it used to differ from has been painted over.
        had_other_color = old_colors != token_colors[index]
        is_merged = color in colors[had_other_color & ~is_anchor]
        has_rest_of_eye = (grow(place) & is_anchor & (colors != color)).any()
        is_painted_over = token.role is Role.ANCHOR and is_merged and has_rest_of_eye
        if not is_painted_over:
            replaced.append((token.name, color))
    return replaced


def with_new_colors(
    labelling: Labelling, frames: Sequence[Pixels], old_maps: Sequence[Ints], recolorable: Collection[str]
) -> Labelling:
    """Give a token to each painted pixel that has none. `old_maps` holds the token that used to be at each pixel.

    A colour that has replaced a token's colour keeps that token's meaning. Any other becomes a shade of a token that
    is near it in colour, or else is named after its colour, and its pixels are marked as unsure.
    """
    # The pixels of all frames are put into one row.
    colors = np.concatenate([packed(frame).ravel() for frame in frames])
    tokens = np.concatenate([token_map.ravel() for token_map in labelling.maps])
    is_new = (tokens < 0) & (colors != 0)
    if not is_new.any():
        return labelling
    shown = {labelling.palette.tokens[index].name for index in np.unique(tokens[tokens >= 0]).tolist()}
    builder = _PaletteBuilder(labelling.palette, recolorable=set(recolorable) - shown)
    new_colors, color_numbers = np.unique(colors[is_new], return_inverse=True)
    is_unsure = is_new.copy()
    if len(new_colors) > _MOST_STUDIED:
        new_tokens = np.array([builder.add_plain(unpacked(color)) for color in new_colors])
        tokens[is_new] = new_tokens[color_numbers]
    else:
        is_replacement = _assign_tokens(builder, new_colors, colors, old_maps, tokens)  # This writes into `tokens`.
        is_unsure &= ~is_replacement

    # The row of pixels is cut into frames again.
    maps = []
    doubts = []
    start = 0
    for token_map, doubt in zip(labelling.maps, labelling.doubts, strict=True):
        end = start + token_map.size
        maps.append(tokens[start:end].reshape(token_map.shape))
        unsure_pixels = doubt.unsure | Mask.of(is_unsure[start:end].reshape(token_map.shape))
        # The rules must not check the relationships of a token whose place another token has taken.
        unchecked_tokens = doubt.unchecked | builder.replaced
        doubts.append(doubt._replace(unsure=unsure_pixels, unchecked=unchecked_tokens))
        start = end
    return Labelling(builder.palette(), maps, doubts)


def _assign_tokens(
    builder: "_PaletteBuilder", new_colors: Colors, colors: Colors, old_maps: Sequence[Ints], tokens: Ints
) -> Bits:
    """Add tokens for the new colours, and write them into `tokens`. Return the pixels whose colour replaced a token's.

    `colors` and `tokens` hold the pixels of all frames in one row. `old_maps` holds each frame's former tokens.
    """
    old_tokens = np.concatenate([token_map.ravel() for token_map in old_maps])
    frame_of_pixel = np.repeat(np.arange(len(old_maps)), [token_map.size for token_map in old_maps])
    replaced_by_color = {}
    for color in new_colors:
        has_color = colors == color
        in_its_frames = np.isin(frame_of_pixel, frame_of_pixel[has_color])
        replaced_by_color[color] = _replaced_tokens(old_tokens[has_color], old_tokens[in_its_frames])

    def replaces_a_base(color: np.uint32) -> bool:
        return any(builder.is_base(token) for token in replaced_by_color[color])

    is_replacement = np.zeros(len(colors), bool)
    # Bases come first, so that their new shades can derive from them.
    for color in sorted(new_colors, key=replaces_a_base, reverse=True):
        has_color = colors == color
        covered = old_tokens[has_color].tolist()
        replaced = replaced_by_color[color]
        if replaced:
            replacements = {token: builder.add_replacement(token, unpacked(color)) for token in replaced}
            default = replacements[replaced[0]]  # `replaced` begins with the token that lost the most pixels.
            tokens[has_color] = [replacements.get(token, default) for token in covered]
            is_replacement |= has_color
        else:
            token = builder.add_shade(unpacked(color), covered)
            tokens[has_color] = token
            pixels_per_frame = np.bincount(frame_of_pixel[has_color])
            if pixels_per_frame.max() <= _LARGEST_DETAIL:
                builder.make_anchor_if_fill(token)
    return is_replacement


def _replaced_tokens(covered: Ints, old_tokens: Ints) -> list[int]:
    """Return the tokens that a new colour has mostly covered, the largest first, or none if it lies mostly elsewhere.

    `covered` holds the old token at each pixel of the new colour, and `old_tokens` that at every pixel of its frames.
    """
    counts = Counter(covered[covered >= 0].tolist())
    replaced = [token for token, count in counts.most_common() if count >= _REPLACED * np.sum(old_tokens == token)]
    pixels_on_replaced = sum(counts[token] for token in replaced)
    return replaced if pixels_on_replaced >= _REPLACED * len(covered) else []


def with_all_colors(palette: Palette, frames: Sequence[Pixels]) -> Palette:
    """Return the palette with a token, named after its colour, for each colour of the frames that it lacks."""
    lacking = []
    for frame, tokens in zip(frames, by_color(palette, frames)):
        has_no_token = (tokens < 0) & (frame[..., 3] > 0)
        lacking.append(packed(frame)[has_no_token])
    namer = Namer(palette.colors)
    added = {}
    for color in map(unpacked, np.unique(np.concatenate(lacking))):
        added[namer.claim(color_name(color))] = color
    return replace(palette, colors={**palette.colors, **added}) if added else palette


def mended_shade_roles(palette: Palette, changed: Collection[str]) -> dict[str, Role]:
    """Return the right role for each shade that runs the wrong way, if its colour or its parent's has `changed`."""
    roles = {}
    for link in palette.derivations:
        is_changed = link.subject in changed or link.target in changed
        if is_changed and not shade_runs_right(palette, link, palette.roles.get(link.subject)):
            roles[link.subject] = shade_role(palette.colors[link.subject], palette.colors[link.target])
    return roles


class _PaletteBuilder:
    """Adds tokens to a copy of a palette. Each method that adds a token returns that token's index."""

    def __init__(self, palette: Palette, recolorable: set[str]) -> None:
        self._old = palette
        self._names = list(palette.colors)
        self._recolorable = recolorable
        self._colors = dict(palette.colors)
        self._roles = dict(palette.roles)
        self._links = list(palette.relationships)
        self._namer = Namer(palette.colors)
        self._new_bases: dict[str, str] = {}  # The new token of each base that a very different colour has replaced.
        self.replaced: frozenset[str] = frozenset()  # The tokens whose place another token has taken.

    def palette(self) -> Palette:
        return replace(self._old, colors=self._colors, roles=self._roles, relationships=self._links)

    def is_base(self, index: int) -> bool:
        return self._old.parent_of(self._names[index]) is None

    def add_replacement(self, index: int, color: RGBA) -> int:
        """Give a token to a colour that has replaced the token at `index`. A recolorable token is simply recoloured."""
        name = self._names[index]
        if name in self._recolorable:
            self._recolorable.remove(name)
            self._colors[name] = color
            return index
        self.replaced |= {name}
        base = self._old.base_of(name)
        was_shade = name != base
        becomes_shade = was_shade or self._distances(color, [name]).item() <= _SHADE_DISTANCE
        if self._is_fill_or_shade(name) and becomes_shade:
            return self._add_to_ramp(self._new_bases.get(base, base), color)
        new_index = self._add(name, color, self._old.roles.get(name), self._old.parent_of(name))
        self._new_bases[name] = list(self._colors.keys())[new_index]
        return new_index

    def add_shade(self, color: RGBA, covered: Sequence[int]) -> int:
        """Add the colour as a shade of the nearest fill or shade, if any is near, or else as a plain token."""
        # Of equally near tokens the first wins, so those that the colour was painted over are listed first.
        covered_names = [self._names[index] for index in covered if index >= 0]
        names = []
        for name in dict.fromkeys(covered_names + self._names):
            *_, alpha = self._old.colors[name]
            if alpha and self._is_fill_or_shade(name):
                names.append(name)
        if not names:
            return self.add_plain(color)
        distances = self._distances(color, names)
        if distances.min() > _SHADE_DISTANCE:
            return self.add_plain(color)
        nearest = names[int(distances.argmin())]
        return self._add_to_ramp(self._old.base_of(nearest), color)

    def add_plain(self, color: RGBA) -> int:
        role = Role.FILL if self._old.roles else None  # A palette that has no roles gets none.
        return self._add(color_name(color), color, role, parent=None)

    def make_anchor_if_fill(self, index: int) -> None:
        name = list(self._colors.keys())[index]
        if self._roles.get(name) is Role.FILL:
            self._roles[name] = Role.ANCHOR

    def _is_fill_or_shade(self, name: str) -> bool:
        return self._old.roles.get(name) not in (Role.ANCHOR, Role.BOUNDARY)

    def _distances(self, color: RGBA, names: Sequence[str]) -> Floats:
        apart = (oklab([self._old.colors[name] for name in names]) - oklab(color)) * _SHADE_WEIGHTS
        distances: Floats = np.linalg.norm(apart, axis=-1).round(6)
        return distances

    def _add_to_ramp(self, base: str, color: RGBA) -> int:
        role = shade_role(color, self._colors[base])
        return self._add(f"{base}-{role}", color, role, base)

    def _add(self, stem: str, color: RGBA, role: Role | None, parent: str | None) -> int:
        name = self._namer.claim(stem)
        self._colors[name] = color
        if role:
            self._roles[name] = role
        if parent:
            self._links.append(Relationship(name, Relation.DERIVES_FROM, parent))
        return len(self._colors) - 1
