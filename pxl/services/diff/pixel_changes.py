"""Where two drawings differ, pixel by pixel. They are laid on each other by their top left corners."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from pxl.color.rgba import RGBA, TRANSPARENT, to_hex
from pxl.geometry.mask import Box, Ints, Mask
from pxl.semantics.drawing import Drawing, Pixels
from pxl.semantics.palette import Token


class Mark(IntEnum):
    SAME = 0
    ADDED = 1
    REMOVED = 2
    RECOLORED = 3
    REASSIGNED = 4  # It looks the same, but belongs to another token.


MARK_COLORS: dict[Mark, RGBA] = {
    Mark.ADDED: (40, 220, 110, 255),
    Mark.REMOVED: (200, 20, 50, 255),
    Mark.RECOLORED: (255, 225, 60, 255),
    Mark.REASSIGNED: (40, 90, 255, 255),
}


@dataclass
class PixelChanges:
    tokens: Sequence[Token]  # The tokens of both drawings.
    old: Ints  # For each pixel, an index into `tokens`, or -1 if it is empty.
    new: Ints

    @cached_property
    def _colors(self) -> Pixels:
        """The colour of each token, and then transparent, which the index -1 selects."""
        return np.array([*(token.color for token in self.tokens), TRANSPARENT], np.uint8)

    @cached_property
    def marks(self) -> Pixels:
        """The Mark of each pixel. Each assignment below overrides those before it."""
        packed = self._colors.view(np.uint32).ravel()  # Each colour becomes one number.
        marks = np.zeros(self.old.shape, np.uint8)
        marks[self.old != self.new] = Mark.REASSIGNED
        marks[packed[self.old] != packed[self.new]] = Mark.RECOLORED
        marks[(self.old < 0) & (self.new >= 0)] = Mark.ADDED
        marks[(self.old >= 0) & (self.new < 0)] = Mark.REMOVED
        return marks

    @cached_property
    def counts(self) -> dict[Mark, int]:
        return {mark: int(np.count_nonzero(self.marks == mark)) for mark in MARK_COLORS}

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    @cached_property
    def box(self) -> Box:
        return Mask.of(self.marks != Mark.SAME).box

    @cached_property
    def moves(self) -> list[tuple[str | None, str | None, int]]:
        """How many pixels went from each token to each other, most first. None is an empty pixel."""
        names = [None, *(token.name for token in self.tokens)]
        changed = self.marks != Mark.SAME
        # Adding 1 turns an index into `tokens`, or -1, into an index into `names`. Each pair becomes one number.
        old_indexes = self.old[changed].astype(np.int64) + 1
        new_indexes = self.new[changed] + 1
        codes, counts = np.unique(old_indexes * len(names) + new_indexes, return_counts=True)
        moves = []
        for code, count in zip(codes.tolist(), counts.tolist()):
            old_index, new_index = divmod(code, len(names))
            moves.append((names[old_index], names[new_index], count))
        return sorted(moves, key=lambda move: -move[2])

    def panels(self) -> list[Pixels]:
        """Return three pictures: the old, the new, and a faded copy of the new with the marks on it."""
        old, new = self._colors[self.old], self._colors[self.new]
        marked = new.copy()
        marked[..., 3] //= 5  # Unchanged pixels keep a fifth of their alpha.
        for mark, color in MARK_COLORS.items():
            marked[self.marks == mark] = color
        return [old, new, marked]


def compare_pixels(
    old: Drawing | None, new: Drawing | None, color_names: dict[RGBA, str] | None = None
) -> PixelChanges:
    """Compare two drawings. With `color_names`, only colours count. One that is not in it is named by its hex value."""
    drawings = [drawing for drawing in (old, new) if drawing]
    width = max(drawing.size[0] for drawing in drawings)
    height = max(drawing.size[1] for drawing in drawings)
    shared_indexes: dict[Token, int] = {}
    old_map, new_map = np.full((2, height, width), -1, np.int32)  # Both start empty.
    for token_map, drawing in ((old_map, old), (new_map, new)):
        if not drawing:
            continue
        indexes = []
        for name, color, _ in drawing.tokens:
            if color_names is not None:
                name = color_names.get(color) or to_hex(color)
            token = Token(name, color)
            if token not in shared_indexes:
                shared_indexes[token] = len(shared_indexes)
            indexes.append(shared_indexes[token])
        lookup = np.array([*indexes, -1], np.int32)  # An empty pixel is -1, and so looks up the last entry.
        token_map[drawing.canvas.slices] = lookup[drawing.token_map]
    return PixelChanges(list(shared_indexes), old_map, new_map)


def compare_colors(old: Drawing, new: Drawing) -> PixelChanges:
    return compare_pixels(old, new, color_names={})


def shown_tokens(drawing: Drawing) -> list[Token]:
    return [token for token, count in zip(drawing.tokens, drawing.pixel_counts) if count]
