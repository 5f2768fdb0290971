"""What a palette says that helps to tell its tokens of one colour apart."""

from typing import NamedTuple

from pxl.analysis.tokens import BACKDROP
from pxl.color.rgba import RGBA
from pxl.semantics.palette import Match, Palette, Relation, Relationship, Role
from pxl.semantics.parts import MATERIALS, part_of


class Pair(NamedTuple):
    left: str
    right: str
    match: Match | None  # None if only their names pair them.
    is_optional: bool


class Meanings:
    def __init__(self, palette: Palette) -> None:
        self.palette = palette
        self.by_color: dict[RGBA, list[str]] = {}
        for name, color in palette.colors.items():
            self.by_color.setdefault(color, []).append(name)
        links = [link for link in palette.relationships if link.type is not Relation.DERIVES_FROM]
        self.placed = {name for link in links for name in (link.subject, link.target)}
        self.required = {link.target for link in links if not link.optional}
        self.parents = {link.subject: link.target for link in palette.derivations}
        self.homes = {link.subject: link.target for link in links if link.type is Relation.CONTAINED_WITHIN}
        self.pairs: dict[str, Pair] = {}
        for link in links:
            is_one_color = palette.colors.get(link.subject, 0) == palette.colors.get(link.target)
            if link.type is Relation.PAIRED_WITH and is_one_color:
                left, right = sorted((link.subject, link.target), key=lambda name: "right" in name.lower())
                self._add_pair(Pair(left, right, link.match, link.optional))
        for left, color in palette.colors.items():  # Pupils that are each tied to their own eye have no pairing.
            if (right := left.replace("left", "right")) != left and palette.colors.get(right) == color:
                self._add_pair(Pair(left, right, None, True))

    def _add_pair(self, pair: Pair) -> None:
        if pair.left not in self.pairs and pair.right not in self.pairs:
            self.pairs[pair.left] = self.pairs[pair.right] = pair

    def is_anchor(self, name: str) -> bool:
        return name in self.pairs or self.palette.roles.get(name) is Role.ANCHOR

    def usual(self, color: RGBA, *, is_backdrop: bool = False) -> str:
        backdrops = [name for name in self.by_color[color] if is_backdrop and name.startswith(BACKDROP)]
        return [*backdrops, *self.plain(color), *self.by_color[color]][0]

    def plain(self, color: RGBA) -> list[str]:
        """Tokens of one colour and one ramp need no telling apart, unless a relationship about shapes names both."""
        names = [name for name in self.by_color[color] if not self.is_anchor(name)]
        ramps: dict[str, list[str]] = {}
        for name in [name for name in names if not name.startswith(BACKDROP)] or names:
            ramps.setdefault(self.parents.get(name, name), []).append(name)
        return [name for ramp in ramps.values() for name in [one for one in ramp if one in self.placed] or ramp[:1]]

    def material(self, name: str) -> set[RGBA]:
        """The colours of a token and its shades."""
        colors = self.palette.colors
        return {colors[one] for one in {name} | self.palette.shades_of(name) if one in colors}

    def company(self, name: str) -> set[RGBA]:
        """The colours that a character with this token is likely to have: its ramp's, or those that it lies in."""
        pair = self.pairs.get(name)
        homes = [self.homes[one] for one in ((pair.left, pair.right) if pair else (name,)) if one in self.homes]
        return set().union(*map(self.material, [self.parents.get(name, name), *homes]))

    def part(self, name: str) -> str:
        """The network's part that a plain token stands for."""
        part = part_of(name)
        if part and part in MATERIALS:
            return part
        return "outline" if part == "outline" or self.palette.roles.get(name) is Role.BOUNDARY else "other"


def guessed_links(palette: Palette) -> list[Relationship]:
    """The relationships that rest on which pieces of a shared colour an import took for a `detail`.

    Another reading may choose other pieces, so their failing shows no fault in the art. A pair is not among them,
    since its pieces are known by their shape.
    """
    meanings = Meanings(palette)
    guessed: set[str] = set()
    for names in meanings.by_color.values():
        is_one_pair = len(names) == 2 and names[0] in meanings.pairs
        if len(names) > 1 and not is_one_pair and any("detail" in name.split("-") for name in names):
            guessed.update(name for name in names if part_of(name) != "eye")
    return [
        link
        for link in palette.relationships
        if link.type in (Relation.CONTAINED_WITHIN, Relation.ADJACENT_TO)
        and guessed & {link.subject, link.target}
        and "eye" not in (part_of(link.subject), part_of(link.target))
    ]
