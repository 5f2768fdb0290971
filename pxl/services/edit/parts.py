"""Giving pixels to a part: those that are pointed at, and the same piece in the other frames."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import groupby

from pxl.color.pixels import color_counts
from pxl.diagnostics import Point, PxlError, counted, listed, quoted, xy
from pxl.geometry.mask import EMPTY, Box, Mask, union
from pxl.labels.correction import Correction, correction_for, is_of_part
from pxl.labels.likeness import same_figures
from pxl.labels.pointing import (
    material_at,
    mirror_twin,
    misnamed_pixels,
    piece_at,
    ramp_of,
    showing,
    token_at,
    tokens_to_move,
)
from pxl.labels.same_piece import find_in_frames
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Relation, Relationship, Role
from pxl.services.edit.draft import Changed, Object
from pxl.services.edit.edits import NameOutlined, NamePiece, PaintPart, Pointing
from pxl.services.edit.label_reading import NamedFrame
from pxl.services.edit.targets import Scope
from pxl.services.edit.tokens import TokenEditor, check_name
from pxl.workspace.characters import with_padded_numbers
from pxl.workspace.discovery import is_source

_PAIRED_PARTS = ("eye", "pupil")  # If such a part has two pieces, they get a left and a right token.
_COUNTING_ADVICE = "pixels count from (0, 0), at the top left"


def chosen_pixels(drawing: Drawing, edit: Pointing, origin: Point = (0, 0)) -> list[Mask]:
    """Return the pixels that an edit points at: one mask, or a piece and its mirror image, the left one first.

    The edit's points count from the corner of a sheet, and `origin` is where the drawing begins on that sheet.
    """
    if isinstance(edit, NameOutlined):
        return edit.masks
    painted = Mask.of(drawing.token_map >= 0)
    if isinstance(edit, PaintPart):
        boxes = [_box(place, origin) & drawing.canvas for place in edit.places]
        chosen = painted & union(Mask.filled(box) for box in boxes if not box.is_empty)
        if not chosen:
            raise PxlError(f"nothing is drawn there in {quoted(drawing.name)}", _COUNTING_ADVICE)
        return [chosen]
    point = _point(edit, origin)
    if point not in painted:
        width, height = drawing.size
        fault = "is empty" if point in Mask.filled(drawing.canvas) else f"lies off the canvas of {width}x{height}"
        raise PxlError(f"{xy(edit.point)} of {quoted(drawing.name)} {fault}", _COUNTING_ADVICE)
    token = token_at(drawing, point)
    if token not in drawing.palette.colors:
        message = f"{xy(edit.point)} of {quoted(drawing.name)} is {quoted(token)}, which its palette lacks"
        raise PxlError(message, "give it a colour in the palette first")
    if edit.extent != "piece":  # A whole token or ramp is meant.
        return [Mask.of(showing(drawing, _whole_tokens(drawing, edit, origin)))]
    if edit.box:  # The box says where the part ends, so nothing is guessed from hues or from what is joined.
        boxed = material_at(drawing, point, edit.part).clipped(_box(edit.box, origin))
        if point not in boxed:
            raise PxlError(f"{xy(edit.point)} lies outside the box", "point at a pixel that is to be cut off")
        return [boxed]
    tokens = tokens_to_move(drawing, point, edit.part)
    whole_piece = piece_at(drawing, point, tokens)
    # The whole piece may cover two parts, so it is narrowed to the pixels that now have the wrong part's name.
    piece = misnamed_pixels(drawing, point, whole_piece, edit.part)
    if edit.part.endswith(("-left", "-right")):  # Only one side is meant, so no mirror image is sought.
        return [piece]
    if edit.part in _PAIRED_PARTS:  # The other eye may have been given another token of the same colour.
        color = drawing.palette.colors[token]
        tokens = set(drawing.palette.tokens_by_color.get(color, tokens))
    twin = mirror_twin(drawing, piece, tokens)
    return sorted([piece, twin], key=lambda mask: mask.box.left) if twin else [piece]


def _point(edit: NamePiece, origin: Point) -> Point:
    left, top = origin
    return edit.x - left, edit.y - top


def _box(place: Sequence[int], origin: Point) -> Box:
    """Return the box of [x, y, width, height], counted from `origin`. A width or height that is left out is 1."""
    left, top = origin
    x, y, *size = place
    width = size[0] if size else 1
    height = size[1] if len(size) > 1 else 1
    return Box(x, y, x + width, y + height).moved(-left, -top)


def _whole_tokens(drawing: Drawing, edit: NamePiece, origin: Point) -> set[str]:
    token = token_at(drawing, _point(edit, origin))
    return ramp_of(drawing.palette, token) if edit.extent == "ramp" else {token}


def give_to_part(scope: Scope, edit: Pointing, sprite: Object, origin: Point) -> dict[str, str]:
    """Make an edit that points at `sprite`. Return, for each old token, its heir: the token that took its pixels."""
    check_name(edit.part)
    shown = scope.tokens.draft.drawing(sprite)
    chosen = chosen_pixels(shown, edit, origin)
    if isinstance(edit, NamePiece) and edit.extent != "piece":
        tokens = _whole_tokens(shown, edit, origin)
        masks = [Mask.of(showing(drawing, tokens)) for drawing in scope.drawings()]
        # The whole token is meant, so it may be renamed everywhere, as if no other picture shared the palette.
        return _move(scope._replace(is_palette_shared=False), masks, edit.part)

    masks_by_sprite = _find_in_sprites(scope, edit, sprite, chosen)
    without_side = edit.part.removesuffix("-left").removesuffix("-right")
    has_sides = edit.part in _PAIRED_PARTS or without_side != edit.part  # The studio may name a pair by one side.
    if len(chosen) == 1 or not has_sides:
        return _move(scope, [union(masks) for masks in masks_by_sprite], edit.part)
    left, right = f"{without_side}-left", f"{without_side}-right"
    left_masks, right_masks = zip(*masks_by_sprite)
    heirs = _move(scope, left_masks, left)
    heirs |= _move(scope, right_masks, right)
    if heirs:  # With several frames the pairing is optional, since a side view shows one eye.
        scope.tokens.relate(Relationship(left, Relation.PAIRED_WITH, right, optional=len(scope.sprites) > 1))
    return heirs


def _find_in_sprites(scope: Scope, edit: Pointing, shown: Object, chosen: Sequence[Mask]) -> list[list[Mask]]:
    """Return, for each sprite, the pixels that correspond to each mask that was chosen in the sprite `shown`."""
    if isinstance(edit, NameOutlined) and not edit.spreads:
        return [list(chosen) if sprite == shown else [EMPTY] * len(chosen) for sprite in scope.sprites]
    draft = scope.tokens.draft
    # An image of one frame is known to show the character. A sheet or a source may also hold other characters.
    doubtful = [sprite for sprite, frames in scope.sprites.items() if not any(map(_is_whole_image, frames))]
    counts_by_sprite = {sprite: color_counts(draft.drawing(sprite).pixels) for sprite in (shown, *doubtful)}
    similar_sprites = same_figures(counts_by_sprite[shown], counts_by_sprite)
    same_character = {shown, *similar_sprites}
    skipped = dict.fromkeys(sprite for sprite in doubtful if sprite not in same_character)
    searched = [sprite for sprite in scope.sprites if sprite not in skipped]

    masks = find_in_frames(draft.drawing(shown), chosen, [draft.drawing(sprite) for sprite in searched])
    masks_of = dict(zip(searched, masks))
    without_piece = {sprite for sprite in searched if not any(masks_of[sprite])}
    missed = _frame_ranges(scope, without_piece)
    if missed and isinstance(edit, NamePiece):
        draft.warn(f"that piece was not found in {missed}")
    elif missed:  # Painted pixels seldom show in every view, and the studio's outline has usually shown this already.
        draft.note(f"left unchanged, with no pixels like these: {missed}")
    skipped_frames = [frame for sprite in skipped for frame in scope.sprites[sprite]]
    unsearched = [frame.name for frame in skipped_frames if not frame.is_swap]
    if unsearched:
        draft.note(f"it was not sought in {listed(unsearched, most=4)}, which seem to show other figures")
    if any(frame.is_swap for frames in scope.sprites.values() for frame in frames):
        draft.note("its swaps follow, wherever that piece is found in them")
    return [masks_of.get(sprite, [EMPTY] * len(chosen)) for sprite in scope.sprites]


def _is_whole_image(frame: NamedFrame) -> bool:
    """Return whether this is the only frame of an image. Only such a frame is named exactly like its file."""
    return not is_source(frame.path) and frame.name == frame.path.stem


def _frame_ranges(scope: Scope, sprites: Collection[Object]) -> str:
    """List the character's own frames that show these sprites, in order. Three or more in a row are a range."""
    all_frames = [frame for frames in scope.sprites.values() for frame in frames]
    own_frames = [frame for frame in all_frames if not frame.is_swap]
    own_frames.sort(key=lambda frame: with_padded_numbers(frame.path / frame.name))
    entries = []
    for is_wanted, frames in groupby(own_frames, key=lambda frame: frame.sprite in sprites):
        names = [quoted(frame.name) for frame in frames]
        if is_wanted:
            entries += [f"{names[0]} to {names[-1]}"] if len(names) > 2 else names
    return ", ".join(entries)


def _move(scope: Scope, masks: Sequence[Mask], part: str) -> dict[str, str]:
    """Give one mask of each sprite to the part. Return the token that took the pixels of each old token."""
    draft, old_palette = scope.tokens.draft, scope.tokens.palette
    moved: Counter[str] = Counter()  # Both counters count pixels by their token.
    totals: Counter[str] = Counter()
    changes = []
    for frames, drawing, mask in zip(scope.sprites.values(), scope.drawings(), masks):
        names = [token.name for token in drawing.tokens]
        for name, count in zip(names, drawing.pixel_counts):  # A token that is drawn in two roles is listed twice.
            totals[name] += count
        tokens_in_box = drawing.token_map[mask.box.slices]
        in_mask = Counter(names[index] for index in tokens_in_box[mask.bits].tolist())
        moving = {name: count for name, count in in_mask.items() if not is_of_part(old_palette, name, part)}
        if moving:
            moved.update(moving)
            pixels = mask & Mask.of(showing(drawing, moving))
            changes += [Changed(frame.path, frame.name, pixels) for frame in frames]
    if not moved:
        draft.note(f"that piece is {quoted(part)} already")
        return {}
    tokens = TokenEditor(draft, scope.tokens.palettes_with(*moved))
    # Without the totals no token is renamed, which is right if other pictures still need it.
    correction = correction_for(old_palette, part, moved, totals=None if scope.is_palette_shared else totals)
    heirs = _write_correction(correction, tokens, dict(zip(scope.sprites, masks)))
    draft.changed += changes
    amount = counted(sum(len(change.pixels) for change in changes), "pixel")
    where = f" in {len(changes)} frames" if len(changes) > 1 else ""
    draft.note(f"{amount} of {listed(heirs)}{where} became {listed(dict.fromkeys(heirs.values()))}")
    new_palette = scope.tokens.palette  # It is read again, now that the correction is written.
    anchors = [old for old in heirs if old_palette.roles.get(old) is Role.ANCHOR]
    demoted = [old for old in anchors if new_palette.roles.get(heirs[old]) is not Role.ANCHOR]
    if demoted:
        draft.warn(f"the pixels of {listed(demoted)} are no longer an anchor, so nothing guards them")
    return heirs


def _write_correction(correction: Correction, tokens: TokenEditor, masks: dict[Object, Mask]) -> dict[str, str]:
    """Change the palette and the sprites. Return the final name of the token that took each old token's pixels."""
    draft, old_roles = tokens.draft, tokens.palette.roles
    for gone, kept in correction.merges.items():
        tokens.merge(gone, kept)
    final_by_old = tokens.rename_all(correction.renames)
    # A shade that a palette's `ramps` field computes is renamed with its base, so it may not get its planned name.
    final_by_planned = {planned: final_by_old.get(old, old) for old, planned in correction.renames.items()}
    roles = {final_by_planned.get(name, name): role for name, role in correction.roles.items()}
    parents = {final_by_planned.get(name, name): parent for name, parent in correction.parents.items()}
    heirs = {old: final_by_planned.get(new, new) for old, new in correction.heirs.items()}
    # A token that is no longer an anchor loses its relationships about shapes, such as lying within the skin.
    old_anchors = [final_by_old.get(old, old) for old in correction.renames if old_roles.get(old) is Role.ANCHOR]
    former_anchors = [name for name in old_anchors if roles.get(name) is not Role.ANCHOR]
    tokens.set_meanings(roles, parents, former_anchors)
    # An heir that is a new token starts as a copy of the token whose pixels it takes.
    model_by_copy = {copy: final_by_old.get(model, model) for copy, model in correction.copies.items()}
    tokens.copy_all(model_by_copy)

    # The pixels of a token that was merged, or renamed to its heir, have moved already. The others are repainted.
    repainted = {}
    for old, planned in correction.heirs.items():
        has_moved = old in correction.merges or correction.renames.get(old) == planned
        if not has_moved:
            repainted[final_by_old.get(old, old)] = heirs[old]
    for sprite, mask in masks.items():
        moves: dict[str, Mask] = {}
        for old, heir in repainted.items():
            if pixels := mask & Mask.of(showing(draft.drawing(sprite), [old])):
                moves[heir] = moves.get(heir, EMPTY) | pixels
        if moves:
            may_rename_regions = not draft.has_inherited_regions  # A sprite that inherits a region needs its name.
            draft.sprite_editor(sprite).reassign(moves, renames=may_rename_regions)
    draft.commit()
    return heirs
