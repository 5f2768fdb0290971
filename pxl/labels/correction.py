"""How a palette changes when pixels are given to a part, such as the hair, whose ramp they join or begin."""

import re
from collections import Counter
from dataclasses import dataclass, field

from pxl.color.oklab import lightness
from pxl.color.rgba import RGBA
from pxl.semantics.palette import Palette, Role
from pxl.semantics.parts import Namer

# Any other part is a material: a fill with its shades.
_ROLES = {"outline": Role.BOUNDARY, "eye": Role.ANCHOR, "pupil": Role.ANCHOR, "mouth": Role.ANCHOR}


@dataclass
class Correction:
    """Merges come first, then renames, then copies. The keys of `heirs` are old names, and its values new ones."""

    heirs: dict[str, str] = field(default_factory=dict)  # The token that takes the moved pixels of each token.
    renames: dict[str, str] = field(default_factory=dict)
    merges: dict[str, str] = field(default_factory=dict)
    copies: dict[str, str] = field(default_factory=dict)  # Each new token, with the old one whose colour it has.
    roles: dict[str, Role] = field(default_factory=dict)
    parents: dict[str, str | None] = field(default_factory=dict)


def role_of_part(part: str, palette: Palette) -> Role:
    if palette.roles.get(part) in (Role.ANCHOR, Role.BOUNDARY):
        return palette.roles[part]
    return _ROLES.get(part.partition("-")[0], Role.FILL)


def is_of_part(palette: Palette, token: str, part: str) -> bool:
    """Whether the token belongs to the part. `shirt-2` does not belong to `shirt`, so it can be joined to it."""
    if role_of_part(part, palette) is not Role.FILL:
        return bool(re.fullmatch(rf"{re.escape(part)}(-\d+)?(-left|-right)?(-\d+)?", token))
    return token == part or (part in palette.ancestors(token) and palette.roles.get(token) is not Role.ANCHOR)


def correction_for(palette: Palette, part: str, moved: Counter[str], totals: Counter[str] | None) -> Correction:
    """`moved` counts the pixels that go to the part, by token.

    `totals` counts all the pixels of each token. It is None if other pictures use the palette too, and then no token
    is renamed.
    """
    return _Planner(palette, part, moved, totals).plan()


class _Planner:
    def __init__(self, palette: Palette, part: str, moved: Counter[str], totals: Counter[str] | None) -> None:
        self.palette, self.part, self.moved, self.totals = palette, part, moved, totals
        self.role = role_of_part(part, palette)
        self.incoming = [name for name, count in moved.most_common() if count and not is_of_part(palette, name, part)]
        # A ramp keeps its base, so the base comes first.
        self.incoming.sort(key=lambda name: (self._is_stray_outline(name), palette.parent_of(name) is not None))
        self.whole = {name for name in self.incoming if totals is not None and moved[name] == totals[name]}
        self.namer = Namer(palette.colors.keys() - self.whole)
        self.result = Correction()
        # The part's tokens by their colour, and the colour of its base.
        own = [name for name in reversed(list(palette.colors)) if is_of_part(palette, name, part)]
        self.tokens = {palette.colors[name]: name for name in own}
        self.base = palette.colors.get(part)

    def plan(self) -> Correction:
        if self.incoming and self._is_outweighed():
            self._demote_base()
        for name in self.incoming:
            self._leave_shades(name)
        for name in self.incoming:
            self._move(name)
        return self.result

    def _is_stray_outline(self, token: str) -> bool:
        """A box that is painted over a shoe takes some outline too, which must not become the shoe's base."""
        return self.palette.roles.get(token) is Role.BOUNDARY and self.role is Role.FILL

    def _is_outweighed(self) -> bool:
        """A part of one colour becomes a shade of a larger base that joins it."""
        palette, part, head = self.palette, self.part, self.incoming[0]
        if self.totals is None or not (palette.roles.get(part) is palette.roles.get(head) is Role.FILL):
            return False
        is_lone = not (palette.shades_of(part) or palette.parent_of(part))
        return is_lone and self.moved[head] > self.totals[part] and palette.colors[head] != palette.colors[part]

    def _demote_base(self) -> None:
        colors = self.palette.colors
        shade = self._new_shade(self.part, base=colors[self.incoming[0]])
        self.result.renames[self.part] = shade
        self.tokens[colors[self.part]] = shade
        self.base = None
        self.namer.taken.discard(self.part)

    def _leave_shades(self, token: str) -> None:
        """If a base leaves some of its shades behind, the most used of those takes its place and its name."""
        palette, totals = self.palette, self.totals or Counter()
        shades = [link.subject for link in palette.derivations if link.target == token and token in self.whole]
        left = [name for name in shades if name not in self.whole and not is_of_part(palette, name, self.part)]
        fills = [name for name in left if palette.roles.get(name) not in (Role.ANCHOR, Role.BOUNDARY)]
        if not fills:
            return
        base = max(fills, key=totals.__getitem__)
        self.namer.taken.add(token)
        self.result.renames[base] = token
        self.result.roles[token], self.result.parents[token] = Role.FILL, None
        for name in left:
            if name != base:
                self.result.parents[name] = token
            if name != base and name in fills:
                is_darker = lightness(palette.colors[name]) < lightness(palette.colors[base])
                self.result.roles[name] = Role.SHADOW if is_darker else Role.HIGHLIGHT

    def _move(self, old: str) -> None:
        color, result = self.palette.colors[old], self.result
        if color in self.tokens:
            new = self.tokens[color]
            result.heirs[old] = new
            if old in self.whole and new in result.copies:
                del result.copies[new]
                result.renames[old] = new
            elif old in self.whole:
                # Merges are made before renames, so they use the old names.
                old_names = {renamed: name for name, renamed in result.renames.items()}
                result.merges[old] = old_names.get(new, new)
            return
        if self.role is Role.FILL and self.base:
            new = self._new_shade(old, self.base)
        else:
            new = self.namer.claim(self.part)
            result.roles[new], result.parents[new] = self.role, None
            self.base = color
        result.heirs[old] = new
        self.tokens[color] = new
        if old in self.whole:
            result.renames[old] = new
        else:
            result.copies[new] = old

    def _new_shade(self, old: str, base: RGBA) -> str:
        """A shadow or a highlight of the part, or its own outline."""
        role = Role.SHADOW if lightness(self.palette.colors[old]) < lightness(base) else Role.HIGHLIGHT
        ending = str(role)
        if self.palette.roles.get(old) is Role.BOUNDARY and self.palette.parent_of(old):
            role, ending = Role.BOUNDARY, "outline"
        name = self.namer.claim(f"{self.part}-{ending}")
        self.result.roles[name], self.result.parents[name] = role, self.part
        return name
