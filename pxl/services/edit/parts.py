"""Giving pixels to a part: those that are pointed at, and the same piece in the other frames."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from pxl.color.pixels import color_counts
from pxl.diagnostics import Point, PxlError, Remark, counted, listed, quoted, xy
from pxl.geometry.mask import EMPTY, Box, Mask, union
from pxl.labels.correction import Correction, correction_for, is_of_part
from pxl.labels.likeness import same_figures
from pxl.labels.pointing import material_at, mirror_twin, misnamed_share, piece_at, ramp_of, showing, token_at
from pxl.labels.same_piece import find_in_frames
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Relation, Relationship, Role
from pxl.services.edit.draft import Changed, Object
from pxl.services.edit.edits import NamePiece, PaintPart
from pxl.services.edit.frames import Frames
from pxl.services.edit.label_draft import ImageFrame
from pxl.services.edit.tokens import TokenEditor, check_name
from pxl.workspace.discovery import is_source

_PAIRED = ("eye", "pupil")
_SIDES = ("-left", "-right")


def chosen_pixels(drawing: Drawing, edit: NamePiece | PaintPart, origin: Point = (0, 0)) -> list[Mask]:
    """What an edit takes in the frame that is pointed at. Two masks are a piece and its twin, from left to right.

    `origin` is where the frame begins on the sheet that the edit's points count from.
    """
    painted = Mask.of(drawing.token_map >= 0)
    if isinstance(edit, PaintPart):
        boxes = (_box(place).moved(-origin[0], -origin[1]) & drawing.canvas for place in edit.places)
        chosen = union(Mask.filled(box) for box in boxes if not box.is_empty) & painted
        if not chosen:
            raise PxlError(
                f"nothing is drawn there in {quoted(drawing.name)}", "pixels count from (0, 0), at the top left"
            )
        return [chosen]
    point = edit.x - origin[0], edit.y - origin[1]
    if point not in painted:
        width, height = drawing.size
        where = "is empty" if point in Mask.filled(drawing.canvas) else f"lies off the canvas of {width}x{height}"
        message = f"{xy((edit.x, edit.y))} of {quoted(drawing.name)} {where}"
        raise PxlError(message, "pixels count from (0, 0), at the top left")
    if edit.extent != "piece":
        return [Mask.of(showing(drawing, _whole_tokens(drawing, point, edit)))]
    tokens = material_at(drawing, point, edit.part)
    piece = piece_at(drawing, point, tokens)
    if edit.box:
        piece = piece.clipped(_box(edit.box).moved(-origin[0], -origin[1]))
        if point not in piece:
            raise PxlError(f"{xy((edit.x, edit.y))} lies outside the box", "point at a pixel that is to be cut off")
        return [piece]
    piece = misnamed_share(drawing, point, piece, edit.part)
    if edit.part in _PAIRED:
        tokens = set(drawing.palette.tokens_by_color.get(drawing.palette.colors[token_at(drawing, point)], tokens))
    twin = EMPTY if edit.part.endswith(_SIDES) else mirror_twin(drawing, piece, tokens)
    return sorted(filter(None, (piece, twin)), key=lambda mask: mask.box.left)


def _box(place: Sequence[int]) -> Box:
    x, y, width, height = (*place, 1, 1)[:4]
    return Box(x, y, x + width, y + height)


def _whole_tokens(drawing: Drawing, point: Point, edit: NamePiece) -> set[str]:
    token = token_at(drawing, point)
    return ramp_of(drawing.palette, token) if edit.extent == "ramp" else {token}


def name_pixels(
    tokens: TokenEditor, frames: Frames, edit: NamePiece | PaintPart, sprite: Object, origin: Point
) -> dict[str, str]:
    """Returns, for each old token, the token that took its pixels."""
    check_name(edit.part)
    shown = frames.draft.drawing(sprite)
    chosen = chosen_pixels(shown, edit, origin)
    if isinstance(edit, NamePiece) and edit.extent != "piece":
        names = _whole_tokens(shown, (edit.x - origin[0], edit.y - origin[1]), edit)
        masks = [Mask.of(showing(drawing, names)) for drawing in frames.drawings()]
        return _move(tokens, frames._replace(is_palette_shared=False), masks, edit.part)

    found = _found_in_frames(frames, sprite, chosen)
    if len(chosen) == 1 or edit.part not in _PAIRED:
        return _move(tokens, frames, [union(masks) for masks in found], edit.part)
    left, right = (edit.part + side for side in _SIDES)
    heirs = _move(tokens, frames, [masks[0] for masks in found], left)
    heirs |= _move(tokens, frames, [masks[1] for masks in found], right)
    if heirs:
        tokens.relate(Relationship(left, Relation.PAIRED_WITH, right, optional=len(found) > 1))
    return heirs


def _found_in_frames(frames: Frames, sprite: Object, chosen: Sequence[Mask]) -> list[list[Mask]]:
    """The chosen pixels in each sprite. A sheet or a source may hold several figures, and only this one is searched."""
    drawings = dict(zip(frames.sprites, frames.drawings()))
    without_file = [other for other in drawings if not any(map(_has_own_file, frames.sprites[other]))]
    colors = {other: color_counts(drawings[other].pixels) for other in (sprite, *without_file)}
    strangers = set(without_file) - {sprite, *same_figures(colors[sprite], colors)}
    searched = [other for other in drawings if other not in strangers]
    found = dict(zip(searched, find_in_frames(drawings[sprite], chosen, [drawings[other] for other in searched])))
    missed = [frame.name for other in searched if not any(found[other]) for frame in frames.sprites[other]]
    if missed:
        frames.draft.remarks.append(Remark(f"that piece was not found in {listed(missed, len(missed))}", "warning"))
    if unsearched := [frame.name for other in drawings if other in strangers for frame in frames.sprites[other]]:
        frames.draft.note(f"it was not sought in {listed(unsearched, 4)}, which seem to show other figures")
    return [found.get(other, [EMPTY] * len(chosen)) for other in drawings]


def _has_own_file(frame: ImageFrame) -> bool:
    return not is_source(frame.path) and frame.name == frame.path.stem


def _move(tokens: TokenEditor, frames: Frames, masks: Sequence[Mask], part: str) -> dict[str, str]:
    """Give a mask of each sprite to the part."""
    draft, palette = frames.draft, frames.draft.palette(tokens.palettes[0])
    moved, totals, changes = Counter[str](), Counter[str](), []
    for places, drawing, mask in zip(frames.sprites.values(), frames.drawings(), masks):
        counts = np.array(drawing.pixel_counts)
        totals.update({drawing.tokens[index].name: int(counts[index]) for index in counts.nonzero()[0]})
        own = Counter(drawing.tokens[index].name for index in drawing.token_map[mask.box.slices][mask.bits].tolist())
        own = Counter({name: count for name, count in own.items() if not is_of_part(palette, name, part)})
        if own:
            moved += own
            changes += [Changed(frame.path, frame.name, mask & Mask.of(showing(drawing, own))) for frame in places]
    if not moved:
        draft.note(f"that piece is {quoted(part)} already")
        return {}
    tokens = TokenEditor(draft, tokens.having(*moved))
    correction = correction_for(palette, part, moved, None if frames.is_palette_shared else totals)
    heirs = _apply(correction, tokens, frames, masks)
    draft.changed += changes
    pixels = counted(sum(len(change.pixels) for change in changes), "pixel")
    where = f" in {len(changes)} frames" if len(changes) > 1 else ""
    draft.note(f"{pixels} of {listed(heirs)}{where} became {listed(dict.fromkeys(heirs.values()))}")
    return heirs


def _apply(correction: Correction, tokens: TokenEditor, frames: Frames, masks: Sequence[Mask]) -> dict[str, str]:
    """Make the changes in the text. Returns the heirs by the names that they have in the end."""
    draft, before = frames.draft, frames.draft.palette(tokens.palettes[0])
    for gone, kept in correction.merges.items():
        tokens.merge(gone, kept)
    since = len(draft.renames)
    tokens.rename_all(correction.renames)
    # A shade that `ramps` computes is renamed with its base, whatever was planned for it.
    final = {new: draft.renamed(old, since) for old, new in correction.renames.items()}
    roles = {final.get(name, name): role for name, role in correction.roles.items()}
    parents = {final.get(name, name): parent for name, parent in correction.parents.items()}
    # What was declared of an anchor's place says nothing about a material.
    anchors = [final[new] for old, new in correction.renames.items() if before.roles.get(old) is Role.ANCHOR]
    tokens.set_meanings(roles, parents, [name for name in anchors if roles.get(name) is not Role.ANCHOR])
    tokens.copy_all({new: draft.renamed(old, since) for new, old in correction.copies.items()})
    heirs = {old: final.get(new, new) for old, new in correction.heirs.items()}
    whole = {
        old for old, new in correction.heirs.items() if old in correction.merges or correction.renames.get(old) == new
    }
    frames.reassign(masks, {draft.renamed(old, since): new for old, new in heirs.items() if old not in whole})
    draft.commit()
    return heirs
