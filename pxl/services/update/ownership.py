"""Which sprites of a source came from its picture, and which cell or frame each of them now is."""

from collections.abc import Collection, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from pxl.color.pixels import Pixels
from pxl.resolve.module import Module
from pxl.semantics.asset import Asset
from pxl.services.pairing import RELATED, Pairing, likeness
from pxl.services.update.import_comment import imported_numbers, numbers_by_name


class Ownership(NamedTuple):
    names: list[str]  # The sprite of each cell or frame. A new sprite gets a number past all the others.
    erased: list[str]  # The imported sprites that the picture no longer has.
    renamed_numbers: set[int]  # The numbers that the renamed sprites among `names` had when they were imported.
    unsure: Sequence[str] = ()  # The sprites that may have been paired with the wrong cell.


def find_ownership(asset: Asset, module: Module, stem: str, played: Sequence[str]) -> Ownership:
    """Pair the source's sprites with the picture's cells. `played` are the frames of the imported animation, if any.

    An import names its sprites STEM-0, STEM-1 and so on. A sprite with another name may have been written by hand, so
    it is paired with a cell only if it looks the same, or if it is similar and an imported name is missing.
    """
    document = module.document
    number_of = numbers_by_name(document.pictures, stem)
    used_numbers = set(number_of.values())
    # An import lists its numbers in a comment in the source. If there is no such comment, assume 0 to the highest.
    numbers_in_comment = imported_numbers(document.source)
    highest_used = max(used_numbers, default=-1)
    numbers_at_import = numbers_in_comment or set(range(highest_used + 1))
    imported_names = [name for name, number in number_of.items() if number in numbers_at_import]

    is_one_picture = len(asset.drawings) == 1 and not asset.layout.cells and not played
    has_no_numbered_name = not number_of
    if is_one_picture and (stem in document.pictures or has_no_numbered_name):
        was_renamed = stem not in document.pictures and len(document.sprites) == 1
        names = list(document.sprites) if was_renamed else [stem]
        # Any numbered sprites came from cells or frames, which the picture no longer has.
        return Ownership(names, erased=imported_names, renamed_numbers=set())

    drawings = {name: module.drawn(name).drawing for name in played or document.sprites}
    sprites = {name: drawing.pixels for name, drawing in drawings.items() if drawing}
    cells = [drawing.pixels for drawing in asset.drawings]
    own_names = set(imported_names)
    missing_numbers = sorted(numbers_at_import - used_numbers)
    rename_limit = len(missing_numbers)
    if not numbers_in_comment:
        own_names.add(stem)  # A single picture, whose sprite has no number, may have grown into several.
        if has_no_numbered_name:  # Any of the sprites may have been renamed.
            rename_limit = len(document.sprites)
    if numbers_in_comment and not missing_numbers:  # Every imported sprite still has its name.
        renamed: set[str] = set()
    else:
        renamed = _renamed_sprites(sprites, own_names, cells, rename_limit)

    candidates = [name for name in sprites if name in own_names or name in renamed]
    pairing = Pairing([sprites[name] for name in candidates], cells)
    pairing.by_pixels_and_order()
    name_of_cell = {}
    for cell, index in pairing.old_of.items():
        name = candidates[index]
        if name not in renamed or likeness([sprites[name]], [cells[cell]]).item() >= RELATED:
            name_of_cell[cell] = name

    taken_numbers = numbers_at_import | used_numbers
    highest_taken = max(taken_numbers, default=-1)
    paired_count = len(name_of_cell)
    # Three renamed sprites show no numbers, but were probably 0, 1 and 2. So new numbers start at 3 or higher.
    first_new_number = max(paired_count, highest_taken + 1)
    new_numbers = count(start=first_new_number)
    names = [name_of_cell.get(cell) or f"{stem}-{next(new_numbers)}" for cell in range(len(cells))]

    # Each renamed sprite keeps a number in the comment, so that the next update looks for it again.
    # The missing numbers are given out first, and then the free ones below the new numbers.
    free_numbers = [number for number in range(paired_count) if number not in taken_numbers]
    renamed_count = len(renamed.intersection(names))
    renamed_numbers = [*missing_numbers, *free_numbers][:renamed_count]
    erased = [name for name in imported_names if name not in names]
    unsure = [candidates[index] for index in sorted(pairing.unsure)]
    return Ownership(names, erased, set(renamed_numbers), unsure)


def _renamed_sprites(
    sprites: Mapping[str, Pixels], own_names: Collection[str], cells: Sequence[Pixels], most: int
) -> set[str]:
    """Return the sprites outside `own_names` that equal an unpaired cell, and up to `most` that are similar to one."""
    pairing = Pairing([pixels for name, pixels in sprites.items() if name in own_names], cells)
    pairing.by_look()
    _, free_cells = pairing.unpaired()
    others = [name for name in sprites if name not in own_names]
    scores = likeness([sprites[name] for name in others], [cells[cell] for cell in free_cells])
    best_score = dict(zip(others, scores.max(axis=1, initial=0)))
    nearest = sorted(others, key=lambda name: -best_score[name])[:most]
    return {name for name, score in best_score.items() if score == 1 or (score >= RELATED and name in nearest)}
