"""Which sprites of a source came from its picture, and which cell or frame each of them now is."""

from collections.abc import Collection, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from pxl.color.pixels import Pixels
from pxl.resolve.module import Module
from pxl.semantics.asset import Asset
from pxl.services.pairing import RELATED, Pairing, likeness
from pxl.services.update.import_comment import imported_numbers, number_in


class Ownership(NamedTuple):
    names: list[str]  # Of each cell or frame. A new one gets a number past all the others.
    erased: list[str]  # Imported sprites that the picture no longer has.
    renamed_numbers: set[int]  # The numbers that the renamed ones among `names` once had.
    unsure: Sequence[str] = ()  # Sprites that may be another cell than they were taken for.


def find_ownership(asset: Asset, module: Module, stem: str, played: Sequence[str]) -> Ownership:
    """`played` are the frames of the animation that came from the picture.

    A sprite with a name of a person's choosing may be written by hand. It is taken for a cell only if it looks the
    same, or if it resembles the cell and an imported name is missing, as after a rename.
    """
    document = module.document
    numbers = {name: number for name in document.pictures if (number := number_in(name, stem)) is not None}
    recorded = imported_numbers(document.source)
    imported = set(range(max(numbers.values(), default=-1) + 1)) if recorded is None else recorded
    own = [name for name, number in numbers.items() if number in imported]
    if len(asset.drawings) == 1 and not asset.layout.cells and not played:
        if stem in document.pictures or not (numbers or len(document.sprites) == 1):
            return Ownership([stem], own, set())
        if not numbers:
            return Ownership(list(document.sprites), [], set())
    missing = sorted(imported - set(numbers.values()))
    renames = len(document.sprites) if recorded is None and not numbers else len(missing)
    is_own = {*own, stem} if recorded is None else set(own)  # A still picture may have grown into several.
    drawn = {name: module.drawn(name).drawing for name in played or document.sprites}
    sprites = {name: drawing.pixels for name, drawing in drawn.items() if drawing}
    cells = [drawing.pixels for drawing in asset.drawings]
    renamed = _renamed(sprites, is_own, cells, renames) if renames or not recorded else set()
    known = [name for name in sprites if name in is_own or name in renamed]
    pairing = Pairing([sprites[name] for name in known], cells)
    pairing.by_pixels_and_order()
    name_of = {cell: known[old] for cell, old in pairing.old_of.items()}
    for cell, name in list(name_of.items()):
        if name in renamed and likeness([sprites[name]], [cells[cell]]).item() < RELATED:
            del name_of[cell]
    fresh = count(max(len(name_of), max([*imported, *numbers.values()], default=-1) + 1))
    names = [name_of.get(cell) or f"{stem}-{next(fresh)}" for cell in range(len(cells))]
    unused = [number for number in range(len(name_of)) if number not in imported and number not in numbers.values()]
    renamed_numbers = set([*missing, *unused][: len(renamed.intersection(names))])
    erased = [name for name in own if name not in names]
    return Ownership(names, erased, renamed_numbers, [known[old] for old in sorted(pairing.unsure)])


def _renamed(sprites: Mapping[str, Pixels], own: Collection[str], cells: Sequence[Pixels], most: int) -> set[str]:
    """The sprites that are not known as imported, but that look like a cell which no imported sprite draws."""
    others = [name for name in sprites if name not in own]
    pairing = Pairing([pixels for name, pixels in sprites.items() if name in own], cells)
    pairing.by_look()
    free_cells = [cells[cell] for cell in pairing.left()[1]]
    scores = likeness([sprites[name] for name in others], free_cells).max(axis=1, initial=0)
    ranked = sorted(zip(others, scores), key=lambda entry: -entry[1])
    return {name for rank, (name, score) in enumerate(ranked) if score == 1 or (score >= RELATED and rank < most)}
