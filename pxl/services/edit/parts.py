"""Giving the piece at a pixel to a part, such as the hair, whose ramp it joins or begins."""

import re
from collections import Counter
from collections.abc import Sequence

from pxl.analysis.tokens import Namer
from pxl.diagnostics import PxlError, counted, listed, quoted, xy
from pxl.geometry.mask import EMPTY, Mask
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette, Relation, Relationship, Role
from pxl.semantics.relations import shade_step
from pxl.services.edit.edits import NamePiece
from pxl.services.edit.frames import Frames
from pxl.services.edit.pieces import mirror_twin, piece_at, recurrence, showing
from pxl.services.edit.tokens import TokenEditor, ancestors, check_name, parent_of

# Any other part is a material: a fill with its shades.
_ROLES = {"outline": Role.BOUNDARY, "eye": Role.ANCHOR, "pupil": Role.ANCHOR, "mouth": Role.ANCHOR}
_PAIRED = ("eye", "pupil")
_SIDES = ("-left", "-right")


def name_piece(tokens: TokenEditor, frames: Frames, edit: NamePiece) -> dict[str, str]:
    """Returns the token that each token gave pixels to."""
    check_name(edit.part)
    index, (x, y) = frames.pointed_at((edit.x, edit.y))
    drawing = frames.drawings()[index]
    if (x, y) not in Mask.of(drawing.token_map >= 0):
        width, height = drawing.size
        where = "is empty" if 0 <= x < width and 0 <= y < height else f"lies off the canvas of {width}x{height}"
        raise PxlError(
            f"{xy((edit.x, edit.y))} of {quoted(drawing.name)} {where}", "pixels count from (0, 0), at the top left"
        )
    token, color, _ = drawing.tokens[drawing.token_map[y, x]]
    is_detail = _role_of(edit.part, drawing.palette) is not Role.FILL
    names = _meant_tokens(drawing.palette, token, edit, is_detail)
    if edit.extent != "piece":
        masks = [Mask.of(showing(one, names)) for one in frames.drawings()]
        return _Move(tokens, frames, masks, edit.part).run(token, is_everywhere=True)
    piece, twin = piece_at(showing(drawing, names), (x, y)), EMPTY
    if edit.part in _PAIRED:
        names = {one.name for one in drawing.tokens if one.color == color}
    if not edit.part.endswith(_SIDES):
        among = showing(drawing, names) & ~piece.window(drawing.canvas)
        twin = mirror_twin(drawing, piece, among)
    sides = {edit.part: piece | twin}
    if twin and edit.part in _PAIRED:
        sides = dict(zip((edit.part + side for side in _SIDES), sorted((piece, twin), key=lambda one: one.box.left)))
    # All are sought before any is moved, which would change what the others are told apart from.
    moves = [
        _Move(tokens, frames, _in_frames(frames.drawings(), index, mask, part), part) for part, mask in sides.items()
    ]
    heirs = {old: new for move in moves for old, new in move.run(token).items()}
    if len(sides) == 2 and heirs:
        left, right = sides
        tokens.relate(Relationship(left, Relation.PAIRED_WITH, right, optional=len(frames.drawings()) > 1))
    return heirs


def _role_of(part: str, palette: Palette) -> Role:
    if palette.roles.get(part) in (Role.ANCHOR, Role.BOUNDARY):
        return palette.roles[part]
    return _ROLES.get(part.partition("-")[0], Role.FILL)


def _meant_tokens(palette: Palette, token: str, edit: NamePiece, is_detail: bool) -> set[str]:
    """The base of a ramp brings its shades along. A shade comes alone: it may be in the wrong ramp."""
    if edit.extent == "ramp":
        token = ancestors(palette, token)[-1]
    elif edit.extent == "token" or is_detail or parent_of(palette, token):
        return {token}
    return {token, *(name for name in palette.shades_of(token) if palette.roles.get(name) is not Role.ANCHOR)}


def _in_frames(drawings: Sequence[Drawing], index: int, piece: Mask, part: str) -> list[Mask]:
    shown, may_mirror = drawings[index], not part.endswith(_SIDES)
    return [piece if one is shown else recurrence(shown, piece, one, may_mirror=may_mirror) for one in drawings]


class _Move:
    """Gives a mask of each frame to a part, token by token."""

    def __init__(self, tokens: TokenEditor, frames: Frames, masks: Sequence[Mask], part: str) -> None:
        self.tokens, self.frames, self.masks, self.part = tokens, frames, masks, part

    def run(self, pointed: str, *, is_everywhere: bool = False) -> dict[str, str]:
        moved, totals = Counter[str](), Counter[str]()
        for drawing, mask in zip(self.frames.drawings(), self.masks):
            for index, token in enumerate(drawing.tokens):
                totals[token.name] += drawing.pixel_counts[index]
                moved[token.name] += int((drawing.token_map[mask.box.slices][mask.bits] == index).sum())
        order = [name for name, count in moved.most_common() if count and not self._is_of_part(name)]
        head = ancestors(self._palette, pointed)[-1]  # A ramp keeps its base, whichever shade is pointed at.
        order.sort(key=lambda name: (name != head, name != pointed))
        demoted = self._make_way(head, moved[head], totals) if head in order else None
        may_take_all = is_everywhere or not self.frames.is_palette_shared
        whole = {name for name in order if moved[name] == totals[name] and may_take_all}
        new_bases = {name: base for name in order if name in whole and (base := self._new_base(name, whole, totals))}
        draft, since = self.tokens.draft, len(self.tokens.draft.renames)  # A ramp's shades are renamed with its base.
        heirs = {}
        for name in order:
            now = draft.renamed(name, since)
            heirs[name] = self._move(name, name in whole) if now == name else now
        for old, base in new_bases.items():
            self.tokens.rename(base, old)
        if demoted:
            self.tokens.set_parent(demoted, self.part)
        if heirs:
            pixels, frames = counted(sum(moved[name] for name in order), "pixel"), sum(map(bool, self.masks))
            where = f" in {frames} frames" if frames > 1 else ""
            draft.note(f"{pixels} of {listed(order)}{where} became {listed(dict.fromkeys(heirs.values()))}")
        else:
            draft.note(f"that piece is {quoted(self.part)} already")
        return heirs

    @property
    def _palette(self) -> Palette:
        return self.tokens.draft.palette(self.tokens.palettes[0])

    def _is_of_part(self, token: str) -> bool:
        if re.fullmatch(rf"{re.escape(self.part)}(-\d+)?(-shadow|-highlight|-outline)?(-\d+)?", token):
            return True
        return self.part in ancestors(self._palette, token) and self._palette.roles.get(token) is not Role.ANCHOR

    def _make_way(self, base: str, pixels: int, totals: Counter[str]) -> str | None:
        """A part of one colour becomes a shade of a larger base that joins it. Returns the name of that shade."""
        palette, part = self._palette, self.part
        are_bases = palette.roles.get(part) is Role.FILL and palette.roles.get(base) is Role.FILL
        if not are_bases or palette.shades_of(part) or parent_of(palette, part) or self.frames.is_palette_shared:
            return None
        step = shade_step(palette, Relationship(part, Relation.DERIVES_FROM, base))
        if not step or pixels <= totals[part]:
            return None
        name = Namer(palette.colors).claim(f"{part}-{Role.SHADOW if step < 0 else Role.HIGHLIGHT}")
        self.tokens.rename(part, name)
        return name

    def _new_base(self, token: str, leaving: set[str], totals: Counter[str]) -> str | None:
        """If a base leaves some of its shades behind, the most used of those takes its place."""
        shades = [link.subject for link in self._palette.derivations if link.target == token]
        shades = [name for name in shades if name not in leaving and not self._is_of_part(name)]
        bases = [name for name in shades if self._palette.roles.get(name) is not Role.ANCHOR]
        base = max(bases, key=totals.__getitem__, default=None)
        for name in sorted(shades, key=lambda name: name != base):
            self.tokens.set_parent(name, None if name == base else base)
        return base

    def _move(self, old: str, is_whole: bool) -> str:
        self.frames.declare(old)
        self.tokens.having(old)
        palette, tokens = self._palette, self.tokens
        same = [name for name, color in palette.colors.items() if color == palette.colors[old] and name != old]
        same = [name for name in same if self._is_of_part(name)]
        new, role = (same[0], None) if same else self._new_token(old)
        if is_whole and same:
            tokens.merge(old, new)
        elif is_whole:
            tokens.rename(old, new)
        else:
            if not same:
                tokens.copy(old, new)
            self.frames.reassign(self.masks, old, new)
        if not same:
            if new in ancestors(self._palette, self.part)[1:]:
                tokens.set_parent(self.part, None)
            if is_whole and palette.roles.get(old) is Role.ANCHOR and role is not Role.ANCHOR:
                self._drop_placements(new)
            tokens.set_role(new, role)
            is_material = _role_of(self.part, palette) is Role.FILL
            tokens.set_parent(new, self.part if is_material and new != self.part else None)
        return new

    def _new_token(self, old: str) -> tuple[str, Role]:
        """The part's base if it has none yet, and else a shade of that, or its own outline."""
        palette, name, role = self._palette, self.part, _role_of(self.part, self._palette)
        if name in palette.colors and role is Role.FILL:
            is_darker = shade_step(palette, Relationship(old, Relation.DERIVES_FROM, name)) < 0
            role = Role.SHADOW if is_darker else Role.HIGHLIGHT
            if palette.roles.get(old) is Role.BOUNDARY and parent_of(palette, old):
                role = Role.BOUNDARY
            name += "-outline" if role is Role.BOUNDARY else f"-{role}"
        return Namer(palette.colors).claim(name), role

    def _drop_placements(self, token: str) -> None:
        """What was declared of an anchor's place says nothing about a material."""
        for subject in dict.fromkeys(link.subject for link in self._palette.placements.get(token, ())):
            self.tokens.change_links(
                subject,
                lambda links: [link for link in links if link not in self._palette.placements.get(token, ())],
            )
