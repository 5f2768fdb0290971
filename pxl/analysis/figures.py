"""Finding the figures in frames, and which of them show the same character.

A figure is a cropped picture that the network is shown. Any other pixel is backdrop, or is labelled by its colour.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from pxl.color.pixels import array_key
from pxl.geometry.contacts import EMPTY
from pxl.geometry.flood import bounding_sides, number_pieces_by_value
from pxl.geometry.mask import Box, Ints, Mask, grow, renumbered
from pxl.labels.likeness import ColorCounts, are_alike, likeness, may_be_views

# These limits bound the work, whatever the input. A crowd is a frame with several figures, such as an uncut sheet.
_LONGEST_SIDE = 256
_LONGEST_TILE_SIDE = 96
_LONGEST_IN_CROWD = 96
_MOST_FIGURES_IN_CROWD = 256
_MOST_PIXELS = 600_000
_LEAST_COST = 256  # However small a figure is, running the network on it costs as much as this many pixels.
_CHARACTERS_COMPARED = 64  # Each figure is compared with this many characters before it.

_SMALLEST_BODY = 16  # A body is a set of joined painted pixels. A smaller one is a speck.
_BODY_SIZE_RATIO = 4  # A crowd has a second body that is at most this many times smaller than the largest.
_LONGEST_LONE_SIDE = 48  # An upright picture that is no larger than this is never a crowd.
_UPRIGHT_ASPECT_RATIO = 1.5  # An upright picture's width is less than this many times its height.
_TILE_BORDER_SHARE = 0.25  # A tile paints more than this share of its frame's border.
_BACKDROP_INNER_SHARE = 0.15  # More than this share of a backdrop lies away from the frame's border.
_MOST_STILL_VIEWS = 4

_MOST_SAMPLES = 12
_SAMPLE_SIDE = 32
_FULLY_SAMPLED_SIDE = 1024  # In a larger frame, the candidates for samples are spaced out.
_ENOUGH_OF_A_COLOR = 4  # More pixels of one colour than this do not make a sample better.
_SAMPLED_COLOR_DISCOUNT = 8  # A colour is worth this many times less once a sample has it.


@dataclass
class Figure:
    picture: Ints  # It holds colour indexes.
    places: list[tuple[int, Box]] = field(default_factory=list)  # Each frame that shows it, and where.
    is_tile: bool = False  # It fills its frame, so it is not a character.
    is_sample: bool = False  # It is cut from a large scene, only to show how the scene's colours are used.

    @property
    def color_counts(self) -> dict[int, int]:
        colors, counts = np.unique(self.picture[self.picture >= 0], return_counts=True)
        return dict(zip(colors.tolist(), counts.tolist()))


class Figures:
    """The distinct figures of some frames, which hold colour indexes."""

    def __init__(self, frames: Sequence[Ints]) -> None:
        self.frames = frames
        self.backdrops = [_backdrop(frame) for frame in frames]
        self.has_crowd = False  # Whether some frame holds several figures.
        self._by_picture: dict[tuple[int, bytes], Figure] = {}
        self._cost = 0
        samples: list[Figure] = []
        for index, (frame, backdrop) in enumerate(zip(frames, self.backdrops)):
            foreground = frame.copy()
            np.copyto(foreground[backdrop.box.slices], EMPTY, where=backdrop.bits)
            is_complete = self._add_frame(index, foreground, was_opaque=EMPTY not in frame)
            if not is_complete and len(samples) < _MOST_SAMPLES:
                samples += _samples(index, foreground, _MOST_SAMPLES - len(samples))
        self.all = [*self._by_picture.values(), *samples]

    def _add_frame(self, index: int, frame: Ints, was_opaque: bool) -> bool:
        """Add the figures of a frame whose backdrop is erased. Return False if some were too large or too many."""
        painted = Mask.of(frame >= 0)
        if not painted:
            return True
        bodies = _bodies_of_crowd(painted)
        if bodies is None:  # The frame holds a single figure.
            border = np.concatenate([frame[0], frame[-1], frame[:, 0], frame[:, -1]])
            is_tile = was_opaque and (border >= 0).mean() > _TILE_BORDER_SHARE
            longest_side = _LONGEST_TILE_SIDE if is_tile else _LONGEST_SIDE
            if max(painted.bits.shape) > longest_side:
                return False
            return self._add_figure(index, frame[painted.box.slices], painted.box, is_tile)
        pictures = [np.where(body.bits, frame[body.box.slices], EMPTY) for body in bodies]
        distinct = {picture.tobytes() for picture in pictures}
        if not bodies or len(distinct) > _MOST_FIGURES_IN_CROWD:  # `bodies` is empty if one of them was too large.
            return False
        self.has_crowd |= len(bodies) > 1
        added = [self._add_figure(index, picture, body.box, is_tile=False) for picture, body in zip(pictures, bodies)]
        return all(added)

    def _add_figure(self, index: int, picture: Ints, box: Box, is_tile: bool) -> bool:
        """Record that frame `index` shows this picture. Return False if there is no room for a new figure."""
        key = array_key(picture)
        if key not in self._by_picture:
            if self._cost >= _MOST_PIXELS:
                return False
            self._cost += max(picture.size, _LEAST_COST)
            self._by_picture[key] = Figure(picture, is_tile=is_tile)
        self._by_picture[key].places.append((index, box))
        return True

    def paint(self, pictures: Sequence[Ints], by_color: Ints, backdrop_by_color: Ints) -> list[Ints]:
        """Return the frames with each figure replaced by its entry of `pictures`.

        A backdrop's pixel gets its colour's entry of `backdrop_by_color`, and any other pixel that of `by_color`.
        """
        results = [renumbered(frame, by_color) for frame in self.frames]
        for result, frame, backdrop in zip(results, self.frames, self.backdrops):
            source_area, result_area = frame[backdrop.box.slices], result[backdrop.box.slices]
            result_area[backdrop.bits] = backdrop_by_color[source_area[backdrop.bits]]
        for figure, picture in zip(self.all, pictures):
            if not figure.is_sample:
                for index, box in figure.places:
                    np.copyto(results[index][box.slices], picture, where=figure.picture >= 0)
        return results

    def colors_outside(self, color_count: int) -> tuple[list[int], list[int]]:
        """Return the colours that show outside all figures and backdrops, and the colours of the backdrops."""
        # Figures are painted as empty, and a backdrop as its colour plus `color_count`.
        blanks = [np.full_like(figure.picture, EMPTY) for figure in self.all]
        colors = np.arange(color_count, dtype=np.int32)
        used = set()
        for frame in self.paint(blanks, by_color=colors, backdrop_by_color=colors + color_count):
            pixel_counts = np.bincount(frame[frame >= 0])
            used.update(np.flatnonzero(pixel_counts).tolist())
        loose = sorted(number for number in used if number < color_count)
        backdrops = sorted(number - color_count for number in used if number >= color_count)
        return loose, backdrops


def _backdrop(frame: Ints) -> Mask:
    """Return the broad area of one colour that covers most of an opaque frame's border, or an empty mask."""
    nothing = Mask.of(np.zeros((1, 1), bool))
    if frame.min() < 0 or frame.min() == frame.max():  # It has empty pixels, or is all one colour.
        return nothing
    border = np.ones(frame.shape, bool)
    border[1:-1, 1:-1] = False
    counts = np.bincount(frame[border])
    if counts.max() <= counts.sum() / 2:
        return nothing
    has_color = frame == counts.argmax()
    areas = number_pieces_by_value(has_color, corners=False)
    backdrop = np.isin(areas, areas[border & has_color])  # These are the areas of that colour that reach the border.
    # A thin ring is an outline, and a colour that surrounds nothing but specks is the ground of a tile.
    is_broad = (backdrop & ~grow(border)).sum() > _BACKDROP_INNER_SHARE * backdrop.sum()
    body_numbers = number_pieces_by_value(~backdrop, corners=True)
    body_sizes = np.bincount(body_numbers[~backdrop])
    return Mask.of(backdrop) if is_broad and body_sizes.max() >= _SMALLEST_BODY else nothing


def _bodies_of_crowd(painted: Mask) -> list[Mask] | None:
    """Return the separate bodies of a crowd, an empty list if any is too large, or None if this is one figure."""
    height, width = painted.bits.shape
    is_upright = width / height < _UPRIGHT_ASPECT_RATIO
    if is_upright and max(height, width) <= _LONGEST_LONE_SIDE:
        return None
    numbers = number_pieces_by_value(painted.bits, corners=True) - 1  # Bodies count from 0, and an empty pixel is -1.
    sizes = np.bincount(numbers[numbers >= 0])
    large_body_count = np.count_nonzero(sizes >= sizes.max() / _BODY_SIZE_RATIO)
    if large_body_count < 2 and max(height, width) <= _LONGEST_SIDE:
        return None
    sides = bounding_sides(numbers, len(sizes))
    left, top, right, bottom = sides
    if np.maximum(right - left, bottom - top).max() > _LONGEST_IN_CROWD:
        return []
    bodies = []
    smallest = min(_SMALLEST_BODY, sizes.max())  # Specks are left out, unless there is nothing larger.
    for number in np.flatnonzero(sizes >= smallest).tolist():
        box = Box(*sides[:, number].tolist())  # It is relative to `painted.box`.
        bodies.append(Mask(numbers[box.slices] == number, box.moved(painted.box.left, painted.box.top)))
    return bodies


def _samples(index: int, frame: Ints, most: int) -> list[Figure]:
    """Cut up to `most` small squares from a frame. Each is chosen to show colours that the earlier squares lack."""
    color_count = frame.max() + 1

    def pixels_by_color(picture: Ints) -> Ints:
        return np.bincount(picture[picture >= 0], minlength=color_count).astype(np.int32)

    height, width = frame.shape
    step = _SAMPLE_SIDE * (max(height, width) // _FULLY_SAMPLED_SIDE + 1)
    boxes = [
        Box(x, y, min(width, x + _SAMPLE_SIDE), min(height, y + _SAMPLE_SIDE))
        for y in range(0, height, step)
        for x in range(0, width, step)
    ]
    counts_in_box = np.array([pixels_by_color(frame[box.slices]) for box in boxes])
    # A common colour is worth more, but the square root keeps it from outweighing all the rare ones.
    worth_of_color = np.sqrt(pixels_by_color(frame)).astype(np.int64)
    samples = []
    for _ in range(most):
        worth_of_box = np.minimum(counts_in_box, _ENOUGH_OF_A_COLOR) @ worth_of_color  # This sums over the colours.
        if not worth_of_box.any():
            break
        best = int(worth_of_box.argmax())
        box = boxes[best]
        samples.append(Figure(frame[box.slices], places=[(index, box)], is_tile=True, is_sample=True))
        worth_of_color[counts_in_box[best] > 0] //= _SAMPLED_COLOR_DISCOUNT
        counts_in_box[best] = 0  # This keeps the box from being chosen again.
    return samples


def group_by_character(figures: Sequence[ColorCounts]) -> list[int]:
    """Return, for each figure, the index of the first figure that shows the same character.

    Frames of one view are grouped first, and then the views. A figure with no colours stays alone.
    """
    view_of_figure = _group(figures, are_alike)  # A view is identified by its first figure.
    frame_counts = Counter(view_of_figure)
    views = list(frame_counts)
    if len(views) > _MOST_STILL_VIEWS:
        # Among so many views, one with a single frame is more likely another person in the same palette.
        views = [view for view in views if frame_counts[view] > 1]
    first_in_group = _group([figures[view] for view in views], may_be_views)  # These are indexes into `views`.
    character_of_view = {view: views[first] for view, first in zip(views, first_in_group)}
    return [character_of_view.get(view, view) for view in view_of_figure]


def _group(figures: Sequence[ColorCounts], may_join: Callable[[ColorCounts, ColorCounts], bool]) -> list[int]:
    """Put each figure in the group of the most similar earlier one. Return the first index of each figure's group."""
    group_of: list[int] = []
    latest_in_group: dict[int, int] = {}  # A group's number is the index of its first figure.
    for index, colors in enumerate(figures):
        # Only the first and the latest figure of each recent group are compared.
        recent = list(latest_in_group)[-_CHARACTERS_COMPARED:]
        compared = set(recent) | {latest_in_group[group] for group in recent}
        matches = [earlier for earlier in sorted(compared) if may_join(colors, figures[earlier])]
        group = index
        if matches:
            best = max(matches, key=lambda earlier: likeness(colors, figures[earlier]))
            group = group_of[best]
        group_of.append(group)
        latest_in_group[group] = index
    return group_of
