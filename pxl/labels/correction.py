"""How a palette changes when pixels are given to a part, such as the hair, whose ramp they join or begin."""

import re
from collections import Counter
from dataclasses import dataclass, field

from pxl.color.rgba import RGBA
from pxl.semantics.palette import Palette, Role
from pxl.semantics.parts import Namer, part_of
from pxl.semantics.relations import lightness_step

# Any other part is a material: a fill with its shades.
_ROLES = {"outline": Role.BOUNDARY, "eye": Role.ANCHOR, "pupil": Role.ANCHOR, "mouth": Role.ANCHOR}


@dataclass
class Correction:
    """The changes to make to a palette. They are applied in this order: merges, renames, copies."""

    heirs: dict[str, str] = field(default_factory=dict)  # By each token's old name, the new token of its moved pixels.
    renames: dict[str, str] = field(default_factory=dict)
    merges: dict[str, str] = field(default_factory=dict)
    copies: dict[str, str] = field(default_factory=dict)  # Each new token, with the old one whose colour it has.
    roles: dict[str, Role] = field(default_factory=dict)
    parents: dict[str, str | None] = field(default_factory=dict)


def role_of_part(part: str, palette: Palette) -> Role:
    if palette.roles.get(part) in (Role.ANCHOR, Role.BOUNDARY):
        return palette.roles[part]
    first_word, *_ = part.split("-")  # "eye-left" is an eye.
    return _ROLES.get(first_word, Role.FILL)


def shade_role(color: RGBA, base: RGBA) -> Role:
    """Return the role that the rule `shade_direction` accepts. A colour as light as its base is a plain fill."""
    step = lightness_step(color, base)
    if step == 0:
        return Role.FILL
    return Role.SHADOW if step < 0 else Role.HIGHLIGHT


def is_of_part(palette: Palette, token: str, part: str) -> bool:
    """Whether the token belongs to the part. `shirt-2` is another material, and does not belong to `shirt`."""
    if role_of_part(part, palette) is not Role.FILL:
        # For the part `eye`, this matches `eye`, `eye-2`, `eye-left` and `eye-2-left`.
        return bool(re.fullmatch(rf"{re.escape(part)}(-\d+)?(-left|-right)?(-\d+)?", token))
    is_shade = part in palette.ancestors(token) and palette.roles.get(token) is not Role.ANCHOR
    return token == part or is_shade


def correction_for(palette: Palette, part: str, moved: Counter[str], totals: Counter[str] | None) -> Correction:
    """Plan the changes to the palette. `moved` counts, by token, the pixels that go to the part.

    `totals` counts all the pixels of each token. It is None if other pictures use the palette too, and then no token
    is renamed.
    """
    return _Planner(palette, part, moved, totals).plan()


class _Planner:
    def __init__(self, palette: Palette, part: str, moved: Counter[str], totals: Counter[str] | None) -> None:
        self.palette = palette
        self.part = part
        self.moved = moved
        self.totals = totals
        self.role = role_of_part(part, palette)
        # A new name that is no known part says nothing about the role, so an anchor stays one.
        [(commonest, _)] = moved.most_common(1)
        is_new_name = part not in palette.colors
        is_known_part = part_of(part) is not None
        if palette.roles.get(commonest) is Role.ANCHOR and is_new_name and not is_known_part:
            self.role = Role.ANCHOR
        self.result = Correction()
        self.incoming = [name for name, count in moved.most_common() if count and not is_of_part(palette, name, part)]
        # The first incoming token may become the part's base, so shades are moved to the end, and then stray outlines.
        self.incoming.sort(key=lambda name: palette.parent_of(name) is not None)
        self.incoming.sort(key=self._is_stray_outline)
        self.wholly_moved = {name for name in self.incoming if totals is not None and moved[name] == totals[name]}
        self.namer = Namer(palette.colors.keys() - self.wholly_moved)
        self.base_color = palette.colors.get(part)
        self.part_token_by_color: dict[RGBA, str] = {}
        for name, color in palette.colors.items():
            if is_of_part(palette, name, part):
                self.part_token_by_color.setdefault(color, name)

    def plan(self) -> Correction:
        if self.incoming and self._should_demote_base():
            self._demote_base()
        for name in self.incoming:
            self._promote_remaining_shade(name)
        for name in self.incoming:
            self._move(name)
        return self.result

    def _is_stray_outline(self, token: str) -> bool:
        """Whether the token is an outline that is given to a material, as when a box round a shoe is selected."""
        return self.palette.roles.get(token) is Role.BOUNDARY and self.role is Role.FILL

    def _should_demote_base(self) -> bool:
        """Return whether the first incoming colour is larger than the whole part, and so should become its base."""
        palette, part = self.palette, self.part
        newcomer = self.incoming[0]
        has_base = palette.roles.get(part) is Role.FILL and not palette.parent_of(part)
        is_material = palette.roles.get(newcomer) in (Role.FILL, Role.SHADOW, Role.HIGHLIGHT)
        # Shades that a palette's `ramps` field computes, such as `hair_1`, would be renamed with the base.
        has_computed_shades = f"{part}_1" in palette.colors or f"{part}+1" in palette.colors
        if self.totals is None or has_computed_shades or not (has_base and is_material):
            return False
        area_of_part = sum(self.totals[name] for name in palette.colors if is_of_part(palette, name, part))
        is_new_color = palette.colors[newcomer] not in self.part_token_by_color
        return is_new_color and self.moved[newcomer] > area_of_part

    def _demote_base(self) -> None:
        """Turn the part's base into a shade, and free its name for the first incoming token."""
        colors = self.palette.colors
        new_base_color = colors[self.incoming[0]]
        for name in self.palette.shades_of(self.part):  # The other shades now derive from the new base.
            self.result.parents[name] = self.part
            if self.palette.roles.get(name) in (Role.SHADOW, Role.HIGHLIGHT):
                self.result.roles[name] = shade_role(colors[name], new_base_color)
        shade = self._new_shade(self.part, base=new_base_color)
        self.result.renames[self.part] = shade
        self.part_token_by_color[colors[self.part]] = shade
        self.base_color = None
        self.namer.taken.discard(self.part)

    def _promote_remaining_shade(self, token: str) -> None:
        """If a base moves and some of its shades stay, the most used of those takes the base's place and name."""
        palette, result = self.palette, self.result
        if self.totals is None or token not in self.wholly_moved:
            return
        totals = self.totals
        shades = [link.subject for link in palette.derivations if link.target == token]
        staying = [
            name for name in shades if name not in self.wholly_moved and not is_of_part(palette, name, self.part)
        ]
        candidates = [name for name in staying if palette.roles.get(name) not in (Role.ANCHOR, Role.BOUNDARY)]
        if not candidates:
            return
        new_base = max(candidates, key=lambda name: totals[name])
        inherited_name = token  # From here on, this name means the promoted shade.
        self.namer.taken.add(inherited_name)
        result.renames[new_base] = inherited_name
        result.roles[inherited_name] = Role.FILL
        result.parents[inherited_name] = None
        for name in staying:
            if name == new_base:
                continue
            result.parents[name] = inherited_name
            if name in candidates:
                result.roles[name] = shade_role(palette.colors[name], palette.colors[new_base])

    def _move(self, old: str) -> None:
        """Choose the part's token for the pixels of `old`: the token that has their colour, or else a new token."""
        color = self.palette.colors[old]
        if color in self.part_token_by_color:
            self._join(old, self.part_token_by_color[color])
            return
        if self.role is Role.FILL and self.base_color:
            new = self._new_shade(old, self.base_color)
        else:  # This is the first colour of a material, which becomes its base, or it is no material at all.
            new = self.namer.claim(self.part)
            self.result.roles[new] = self.role
            self.result.parents[new] = None
            self.base_color = color
        self.result.heirs[old] = new
        self.part_token_by_color[color] = new
        if old in self.wholly_moved:
            self.result.renames[old] = new
        else:
            self.result.copies[new] = old

    def _join(self, old: str, new: str) -> None:
        """Give the pixels of `old` to the part's token `new`, existing or planned. Remove `old` if it keeps none."""
        result = self.result
        result.heirs[old] = new
        if old not in self.wholly_moved:
            return
        if new in result.copies:  # `new` is only planned, as a copy. Renaming `old` makes that unnecessary.
            del result.copies[new]
            result.renames[old] = new
        else:
            # Merges are made before renames, so they use the old names.
            old_names = {renamed: name for name, renamed in result.renames.items()}
            result.merges[old] = old_names.get(new, new)

    def _new_shade(self, old: str, base: RGBA) -> str:
        """Plan a shadow, highlight or outline of the part, with the colour of `old`. Return the new token's name."""
        role = shade_role(self.palette.colors[old], base)
        ending = str(role)
        if self.palette.roles.get(old) is Role.BOUNDARY and self.palette.parent_of(old):
            role = Role.BOUNDARY
            ending = "outline"
        name = self.namer.claim(f"{self.part}-{ending}")
        self.result.roles[name] = role
        self.result.parents[name] = self.part
        return name
