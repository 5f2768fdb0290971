"""Which sprites of a source came from its picture, and which cell or frame each of them now is."""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from pxl.resolve.module import Module
from pxl.semantics.asset import Asset
from pxl.services.update.cell_matching import likeness, number_in, paired
from pxl.services.update.import_comment import imported_numbers


class Ownership(NamedTuple):
    names: list[str]  # Of each cell or frame. A new one gets a number past all the others.
    erased: list[str]  # Imported sprites that the picture no longer has.
    renamed_numbers: set[int]  # The numbers that the renamed ones among `names` once had.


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
    candidates = [
        name for name in dict.fromkeys(played or document.sprites) if name in is_own or renames or not recorded
    ]
    known = [(name, drawing.pixels) for name in candidates if (drawing := module.drawn(name).drawing)]
    cells = [drawing.pixels for drawing in asset.drawings]
    doubtful = {index for index, (name, _) in enumerate(known) if name not in is_own}
    pairs = paired([pixels for _, pixels in known], cells, doubtful)
    guesses = sorted(
        (-likeness(known[index][1], cells[cell]), cell) for cell, index in pairs.items() if index in doubtful
    )
    for unlike, cell in guesses[renames:]:
        if unlike > -1:
            del pairs[cell]
    fresh = count(max(len(pairs), max([*imported, *numbers.values()], default=-1) + 1))
    names = [known[pairs[cell]][0] if cell in pairs else f"{stem}-{next(fresh)}" for cell in range(len(cells))]
    renamed = sum(index in doubtful for index in pairs.values())
    unused = [number for number in range(len(pairs)) if number not in imported and number not in numbers.values()]
    return Ownership(names, [name for name in own if name not in names], set([*missing, *unused][:renamed]))
