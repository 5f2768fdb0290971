"""Finding the material that a user names, by token, by colour or by colour word, and giving it a new colour."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from pxl.color.css import parse_color
from pxl.color.names import COLOR_WORDS, color_name
from pxl.color.oklab import Floats, from_oklch, lightness, oklab, oklch, polar
from pxl.color.rgba import RGBA
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette, Role
from pxl.semantics.parts import MATERIALS, SECOND_RAMP
from pxl.transforms.recolor.legibility import token_areas
from pxl.transforms.recolor.shade_model import fitted_weights, followed
from pxl.transforms.recolor.shades import families, fitted_lightnesses, shifted_shades

_CLEAR_OF_OUTLINE = 0.05  # In lightness: a shade that is nearer to the outline melts into it.
_SHORTEST_STEP = 0.025


class Materials:
    """A palette's ramps, with how much of `drawings` each token covers."""

    def __init__(self, palette: Palette, drawings: Sequence[Drawing]) -> None:
        self._palette, self._areas = palette, token_areas(drawings)
        self._ramps = {base: [base, *shades] for base, shades in families(palette).items()}
        self._bases = {token: base for base, ramp in self._ramps.items() for token in ramp}

    def find(self, name: str) -> list[str]:
        """The tokens that a name stands for, each in a ramp of its own; or none."""
        if name in self._palette.colors:
            return [name]
        if others := self.other_ramps(name):
            return others[:1]
        if name.startswith("#"):
            return self._with_color(parse_color(name))
        word = re.fullmatch(r"([a-z]+)(?:-([1-9][0-9]?))?", name)
        return self._with_color_word(word[1])[int(word[2] or 1) - 1 :][:1] if word else []

    def other_ramps(self, part: str) -> list[str]:
        """The bases that an import calls `shirt-2` and `shirt-detail`, for `shirt`. The largest comes first."""
        # `grey-2` is another thing than `grey`, and an eye is no material.
        if part in COLOR_WORDS or not (part in MATERIALS or self._palette.roles.get(part) is Role.FILL):
            return []
        return self._largest_first(
            base for base in self._ramps if re.fullmatch(re.escape(part) + SECOND_RAMP, base) and base != part
        )

    def base_of(self, token: str) -> str:
        return self._bases.get(token, token)

    def _with_color(self, color: RGBA) -> list[str]:
        """The token that shows most of it, and every other material whose base it is."""
        tokens = self._largest_first(token for token, own in self._palette.colors.items() if own == color)
        plain = [token for token in tokens if self._is_material(token)] or tokens
        others = [token for token in plain[1:] if token in self._ramps and token != self.base_of(plain[0])]
        return plain[:1] + others

    def _with_color_word(self, word: str) -> list[str]:
        """One token of each material of that colour. Those whose base has it come first, and then the larger."""
        found: list[tuple[bool, bool, int, int, str]] = []
        for base, ramp in self._ramps.items():
            if fitting := [token for token in ramp if color_name(self._palette.colors[token]) == word]:
                token = base if base in fitting else self._largest_first(fitting)[0]
                area = sum(self._areas[one] for one in ramp)
                found.append((not self._is_material(base), token != base, -area, len(found), token))
        return [token for *_, token in sorted(found)]

    def _is_material(self, token: str) -> bool:
        """Not the shared outline, nor a detail of its own."""
        return self._palette.roles.get(self.base_of(token)) not in (Role.BOUNDARY, Role.ANCHOR)

    def _largest_first(self, tokens: Iterable[str]) -> list[str]:
        return sorted(tokens, key=lambda token: -self._areas[token])

    def recolored(self, colors: Mapping[str, RGBA]) -> Palette:
        """A token leads its own shades. One that is named by its colour leads its whole ramp, base and all."""
        old, leaders = self._palette.colors, dict[str, str]()  # By the token that heads what each one leads.
        new = dict(old)
        for name in sorted(colors, key=lambda name: name in old):  # A token's own name counts over a colour.
            for token in self.find(name):
                head = token if name in old or self.base_of(token) in leaders else self.base_of(token)
                leaders[head], new[token] = token, colors[name]
        for name in colors:
            main = self.find(name)[:1]
            for base in (base for base in self.other_ramps(name) if base not in leaders):
                leaders[base], new[base] = base, dyed(old[base], old[main[0]], new[main[0]])
        for head, shades in families(self._palette, leaders).items():
            leader = leaders[head]
            following = [token for token in (head, *shades) if token not in leaders.values()]
            if following and new[leader] != old[leader]:
                moved = shifted_shades([old[token] for token in following], old[leader], new[leader], self._aims)
                new |= {token: moved[old[token]] for token in following}
        return replace(self._palette, colors=new)

    def completed(self, known: Mapping[str, RGBA]) -> Palette:
        """Give some tokens these colours. The other steps of their ramps follow the steps beside them."""
        old, new = self._palette.colors, {**self._palette.colors, **known}
        for ramp in self._ramps.values():
            steps = sorted((lightness(old[token]), old[token], known[token]) for token in ramp if token in known)
            if all(was == now for _, was, now in steps):
                continue
            lights, olds, news = zip(*steps)
            lacking = [token for token in ramp if token not in known]
            darker = [old[token] for token in lacking if lightness(old[token]) < lights[0]]
            lighter = [old[token] for token in lacking if lightness(old[token]) > lights[-1]]
            moved: dict[RGBA, RGBA] = {}
            for shades, was, now in ((darker, olds[0], news[0]), (lighter, olds[-1], news[-1])):
                moved |= shifted_shades(shades, was, now, self._aims) if was != now else dict(zip(shades, shades))
            for token in lacking:
                new[token] = moved.get(old[token]) or _between(old[token], olds, news)
        return replace(self._palette, colors=new)

    def _aims(self, side: Sequence[RGBA], old: RGBA, new: RGBA, sign: int) -> Floats:
        """The OKLCH colours for the shades on one side of a base, the nearest first."""
        aims = polar(followed(oklab(side), oklab(old), oklab(new), fitted_weights()))
        start = lightness(new)
        least = np.minimum(abs(oklab(side)[:, 0] - lightness(old)) / 2, _SHORTEST_STEP)
        steps = sign * np.maximum.accumulate(np.maximum(sign * (aims[:, 0] - start), least))
        aims[:, 0] = fitted_lightnesses(steps, start, lightness(side[-1]), sign)
        if sign < 0 and (floor := self._outline_lightness() + _CLEAR_OF_OUTLINE) < lightness(old):
            # Shades that stood clear of the outline still do, unless there is no room for their steps.
            was_clear = oklab(side)[:, 0] >= floor
            deepest = start - aims[was_clear, 0].min(initial=start)
            room = max(start - floor, _SHORTEST_STEP * was_clear.sum())
            if deepest > room:
                aims[was_clear, 0] = start - (start - aims[was_clear, 0]) * room / deepest
        return aims

    def _outline_lightness(self) -> float:
        """Of the outline that the materials share."""
        outlines = self._largest_first(base for base in self._ramps if self._palette.roles.get(base) is Role.BOUNDARY)
        return lightness(self._palette.colors[outlines[0]]) if outlines else 0


def _between(color: RGBA, olds: Sequence[RGBA], news: Sequence[RGBA]) -> RGBA:
    """A shade that lies between two steps of a ramp moves partly as each of them does. `olds` go from dark to light."""
    moves = (oklab(news) - oklab(olds)).T
    move = [np.interp(lightness(color), oklab(olds)[:, 0], channel) for channel in moves]
    red, green, blue = from_oklch(polar(oklab([color]) + move))[0].tolist()
    return red, green, blue, color[3]


def dyed(color: RGBA, old: RGBA, new: RGBA) -> RGBA:
    """A second material of a part takes the new hue, and stays as much lighter or darker as there is room for."""
    _, chroma, hue = oklch(new)
    step = lightness(color) - lightness(old)
    light = fitted_lightnesses(np.array([step]), lightness(new), lightness(color), 1 if step > 0 else -1)[0]
    red, green, blue = from_oklch([(light, chroma, hue)])[0].tolist()
    return red, green, blue, color[3]
