"""Finding the material that a user names, by token, by colour or by colour word, and giving it a new colour.

A material is a ramp that is neither an outline nor an anchor.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from pxl.color.css import parse_color
from pxl.color.names import COLOR_WORDS, color_name
from pxl.color.oklab import Floats, distances, from_oklch, lightness, oklab, oklch, polar
from pxl.color.rgba import RGBA, to_hex
from pxl.diagnostics import PxlError, did_you_mean, listed, quoted
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette, Role
from pxl.semantics.parts import MATERIALS, SECOND_RAMP
from pxl.transforms.recolor.legibility import token_areas
from pxl.transforms.recolor.shade_model import fitted_weights, followed
from pxl.transforms.recolor.shades import families, fitted_lightnesses, shifted_shades

_OUTLINE_CLEARANCE = 0.05  # A shade whose lightness is nearer than this to the outline's blends into the outline.
_SHORTEST_STEP = 0.025  # A step in lightness of this size is enough to tell a shade from its base.
_MOST_DYE_MARGIN = 0.14  # In lightness, from white. Dark colours are harder to see, so from black it is twice this.


def advice_for_unknown(name: str, colors: Mapping[str, RGBA]) -> str:
    """Suggest what may have been meant by a token name or a hex colour that none of these tokens has."""
    if name.startswith("#") and colors:
        with suppress(PxlError):  # The name is not a colour after all.
            tokens = list(colors)
            nearest = tokens[distances(parse_color(name), list(colors.values())).argmin()]
            return f"the nearest is {to_hex(colors[nearest])}, of {quoted(nearest)}"
    return did_you_mean(name, colors) or f"there are {listed(colors, 20) or 'none'}; `pxl show --roles` shows them"


class Materials:
    """A palette's ramps, with how much of `drawings` each token covers."""

    def __init__(self, palette: Palette, drawings: Sequence[Drawing]) -> None:
        self._palette = palette
        self._areas = token_areas(drawings)
        self._ramps = {base: [base, *shades] for base, shades in families(palette).items()}
        self._bases = {token: base for base, ramp in self._ramps.items() for token in ramp}

    def find(self, name: str) -> list[str]:
        """Return the tokens that `name` means, at most one from each ramp. It is a token, a hex colour or a word."""
        if name in self._palette.colors:
            return [name]
        if others := self.other_ramps(name):  # Art with no `shirt` may have a `shirt-2`.
            return [others[0]]
        if name.startswith("#"):
            return self._with_color(parse_color(name))
        # "red" is the main red material, and "red-2" is the next.
        match = re.fullmatch(r"(?P<word>[a-z]+)(?:-(?P<rank>[1-9][0-9]?))?", name)
        if not match:
            return []
        rank = int(match["rank"] or 1)
        ranked = self._with_color_word(match["word"])
        return [ranked[rank - 1]] if rank <= len(ranked) else []

    def other_ramps(self, part: str) -> list[str]:
        """Return the bases of a part's secondary ramps, such as `shirt-2` and `shirt-detail`, largest first."""
        is_material = part in MATERIALS or self._palette.roles.get(part) is Role.FILL
        # A colour word has no secondary ramps: `grey-2` is a different thing from `grey`.
        if part in COLOR_WORDS or not is_material:
            return []
        pattern = re.escape(part) + SECOND_RAMP
        return self._largest_first(base for base in self._ramps if re.fullmatch(pattern, base) and base != part)

    def base_of(self, token: str) -> str:
        return self._bases.get(token, token)

    def _with_color(self, color: RGBA) -> list[str]:
        """Return the largest token of this colour, and the base of every other ramp whose base has this colour."""
        tokens = self._largest_first(token for token, own in self._palette.colors.items() if own == color)
        if not tokens:
            return []
        material_tokens = [token for token in tokens if self._is_material(token)]
        largest, *others = material_tokens or tokens  # Outlines and anchors count only if no material has the colour.
        other_bases = [token for token in others if token in self._ramps and token != self.base_of(largest)]
        return [largest, *other_bases]

    def _with_color_word(self, word: str) -> list[str]:
        """Return one token from each ramp that has a colour of this name, the likeliest meaning first."""
        tokens = []
        for base, ramp in self._ramps.items():
            matching = [token for token in ramp if color_name(self._palette.colors[token]) == word]
            if matching:
                tokens.append(base if base in matching else self._largest_first(matching)[0])
        return sorted(tokens, key=self._color_word_rank)

    def _color_word_rank(self, token: str) -> tuple[bool, bool, int]:
        """Sort materials before outlines and anchors, then bases before shades, and then larger ramps first."""
        base = self.base_of(token)
        ramp_area = sum(self._areas[member] for member in self._ramps[base])
        return not self._is_material(base), token != base, -ramp_area

    def _is_material(self, token: str) -> bool:
        """Return whether the token's ramp is neither an outline nor an anchor."""
        return self._palette.roles.get(self.base_of(token)) not in (Role.BOUNDARY, Role.ANCHOR)

    def _largest_first(self, tokens: Iterable[str]) -> list[str]:
        return sorted(tokens, key=lambda token: -self._areas[token])

    def recolored(self, colors: Mapping[str, RGBA]) -> Palette:
        """Give each named token its new colour, and shift the tokens that depend on it to match."""
        old = self._palette.colors
        # A leader gets its new colour directly. Its root is the top of the shades that follow it: itself or its base.
        leader_of_root, leader_colors = self._leaders(colors)
        new = {**old, **leader_colors}
        shades_of_root = families(self._palette, heads=leader_of_root.keys())
        all_leaders = set(leader_of_root.values())
        for root, leader in leader_of_root.items():
            family = [root, *shades_of_root[root]]
            followers = [token for token in family if token not in all_leaders]
            if followers and new[leader] != old[leader]:
                follower_colors = [old[token] for token in followers]
                shifted = shifted_shades(follower_colors, old[leader], new[leader], self._shade_targets)
                new |= {token: shifted[old[token]] for token in followers}
        return replace(self._palette, colors=new)

    def _leaders(self, colors: Mapping[str, RGBA]) -> tuple[dict[str, str], dict[str, RGBA]]:
        """Find the leaders: the tokens that get a new colour directly. The others follow a leader.

        Return the leader of each root, and the leaders' new colours. A leader leads its root and the root's shades.
        A token that is given by name is its own root. One that is given by colour has its ramp's base as its root.
        """
        old = self._palette.colors
        leader_of_root: dict[str, str] = {}
        new: dict[str, RGBA] = {}
        # Token names are applied last, so that they override colours and colour words.
        for name in sorted(colors, key=lambda name: name in old):
            for token in self.find(name):
                base = self.base_of(token)
                is_given_by_name = name in old
                ramp_has_leader = base in leader_of_root
                root = token if is_given_by_name or ramp_has_leader else base
                leader_of_root[root] = token
                new[token] = colors[name]
        # A part's secondary ramps follow its main ramp, unless they were given colours of their own.
        for name in colors:
            for base in self.other_ramps(name):
                if base not in leader_of_root:
                    main = self.find(name)[0]
                    leader_of_root[base] = base
                    new[base] = dyed(old[base], old[main], new[main])
        return leader_of_root, new

    def completed(self, known: Mapping[str, RGBA]) -> Palette:
        """Give the `known` tokens their new colours, and infer new colours for the rest of their ramps."""
        old = self._palette.colors
        new = {**old, **known}
        for ramp in self._ramps.values():
            changes = [(old[token], known[token]) for token in ramp if token in known]
            if any(before != after for before, after in changes):
                unknown = [token for token in ramp if token not in known]
                inferred = self._infer_shades([old[token] for token in unknown], changes)
                new |= {token: inferred[old[token]] for token in unknown}
        return replace(self._palette, colors=new)

    def _infer_shades(self, shades: Sequence[RGBA], changes: Sequence[tuple[RGBA, RGBA]]) -> dict[RGBA, RGBA]:
        """Return a new colour for each shade, given the old and new colours of other steps of the same ramp."""
        dark_to_light = sorted((lightness(old), old, new) for old, new in changes)
        lightnesses, old_steps, new_steps = zip(*dark_to_light)
        darker = [shade for shade in shades if lightness(shade) < min(lightnesses)]
        lighter = [shade for shade in shades if lightness(shade) > max(lightnesses)]
        inferred: dict[RGBA, RGBA] = {}
        # A shade beyond either end of the known steps follows the step at that end.
        for outer_shades, end in ((darker, 0), (lighter, -1)):
            before, after = old_steps[end], new_steps[end]
            if before == after:
                inferred |= {shade: shade for shade in outer_shades}
            else:
                inferred |= shifted_shades(outer_shades, before, after, self._shade_targets)
        for shade in shades:
            if shade not in inferred:
                inferred[shade] = _interpolated(shade, old_steps, new_steps)
        return inferred

    def _shade_targets(self, shades: Sequence[RGBA], old: RGBA, new: RGBA, sign: int) -> Floats:
        """Return new OKLCH colours for the shades of a base that changes from `old` to `new`.

        The shades are all darker (`sign` is -1) or all lighter (`sign` is 1) than the base, and the nearest is first.
        """
        predicted = followed(oklab(shades), oklab(old), oklab(new), fitted_weights())
        lightnesses, chromas, hues = polar(predicted).T
        old_lightnesses, _, _ = oklab(shades).T
        base_lightness = lightness(new)
        # Keep each shade on its own side of the base, and at least as far from the base as the shade before it.
        min_gaps = np.minimum(abs(old_lightnesses - lightness(old)) / 2, _SHORTEST_STEP)
        gaps = np.maximum(sign * (lightnesses - base_lightness), min_gaps)
        gaps = np.maximum.accumulate(gaps)
        steps = sign * gaps
        # Shorten steps that would end too near black or white. The furthest shade may always go as far as it was.
        lightnesses = fitted_lightnesses(steps, start=base_lightness, old_end=lightness(shades[-1]), sign=sign)
        floor = self._outline_lightness() + _OUTLINE_CLEARANCE
        if sign < 0 and floor < lightness(old):  # Shadows that were lighter than the outline must stay so.
            clear_shades = old_lightnesses >= floor
            lightnesses[clear_shades] = _kept_above(lightnesses[clear_shades], base_lightness, floor)
        return np.column_stack([lightnesses, chromas, hues])

    def _outline_lightness(self) -> float:
        """Return the lightness of the largest outline, or 0 if there is no outline."""
        outlines = self._largest_first(base for base in self._ramps if self._palette.roles.get(base) is Role.BOUNDARY)
        return lightness(self._palette.colors[outlines[0]]) if outlines else 0


def _kept_above(lightnesses: Floats, base_lightness: float, floor: float) -> Floats:
    """Compress dark shades towards their base until all are above `floor`, but leave room for each step."""
    depth = base_lightness - lightnesses.min(initial=base_lightness)
    room = max(base_lightness - floor, _SHORTEST_STEP * len(lightnesses))
    if depth <= room:
        return lightnesses
    compressed: Floats = base_lightness - (base_lightness - lightnesses) * room / depth
    return compressed


def _interpolated(color: RGBA, old_steps: Sequence[RGBA], new_steps: Sequence[RGBA]) -> RGBA:
    """Move a shade by a blend of how the steps on either side of it moved. `old_steps` go from dark to light."""
    moves_by_channel = (oklab(new_steps) - oklab(old_steps)).T
    old_lightnesses, _, _ = oklab(old_steps).T
    move = [np.interp(lightness(color), old_lightnesses, moves) for moves in moves_by_channel]
    [(red, green, blue)] = from_oklch(polar(oklab([color]) + move)).tolist()
    return red, green, blue, color[3]


def dyed(color: RGBA, old: RGBA, new: RGBA) -> RGBA:
    """Recolour a part's secondary ramp, given the `old` and `new` colours of its main ramp.

    The result has the new chroma and hue. It keeps its difference in lightness as far as there is room for that.
    """
    _, chroma, hue = oklch(new)
    step = lightness(color) - lightness(old)
    sign = 1 if step > 0 else -1
    # Shorten a step that would end too near black or white.
    [light] = fitted_lightnesses(np.array([step]), start=lightness(new), old_end=lightness(color), sign=sign)
    # Black and white cannot show a hue. The further from grey the new colour is, the further it keeps from them.
    margin = min(chroma, _MOST_DYE_MARGIN)
    darkest, lightest = min(2 * margin, lightness(new)), max(1 - margin, lightness(new))
    light = min(max(light, darkest), lightest)
    [(red, green, blue)] = from_oklch([(light, chroma, hue)]).tolist()
    return red, green, blue, color[3]
