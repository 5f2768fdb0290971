"""Finding the figures in frames: what the network is shown. The rest is backdrop, or scenery that goes by colour."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from pxl.geometry.contacts import EMPTY
from pxl.geometry.flood import label_alike, sides_of
from pxl.geometry.mask import Box, Ints, Mask, framed, grow

# These bound the work, whatever the input.
_LONGEST_SIDE = 256  # Of a figure that has a frame to itself.
_LONGEST_IN_CROWD = 96
_LARGEST_CROWD = 256  # Distinct figures in one frame.
_MOST_PIXELS = 600_000
_SMALLEST_BODY = 16
_MOST_SAMPLES, _SAMPLE_SIDE = 12, 32


@dataclass
class Figure:
    picture: Ints  # Colour indexes, cropped.
    places: list[tuple[int, Box]] = field(default_factory=list)  # Each frame that shows it, and where.
    is_tile: bool = False  # It fills its frame, so it is no character.
    is_sample: bool = False  # A cutting of scenery, which only shows how its colours are used.

    @property
    def color_counts(self) -> dict[int, int]:
        colors, counts = np.unique(self.picture[self.picture >= 0], return_counts=True)
        return dict(zip(colors.tolist(), counts.tolist()))


class Figures:
    def __init__(self, frames: Sequence[Ints]) -> None:
        self.frames = frames
        self.backdrops = [_backdrop(frame) for frame in frames]
        self.unread: set[int] = set()  # Frames with pixels that are too large or too many to be figures.
        self.has_crowd = False  # Whether some frame holds several figures.
        self._known: dict[tuple[int, bytes], Figure] = {}
        self._pixels = 0
        samples: list[Figure] = []
        for index, (frame, backdrop) in enumerate(zip(frames, self.backdrops)):
            front = np.where(backdrop.window(Box(0, 0, *frame.shape[::-1])), EMPTY, frame) if backdrop else frame
            if not self._add_frame(index, front, is_opaque=bool(frame.min() >= 0)):
                self.unread.add(index)
                samples += _samples(index, front, _MOST_SAMPLES - len(samples))
        self.all = [*self._known.values(), *samples]

    def _add_frame(self, index: int, frame: Ints, is_opaque: bool) -> bool:
        """Whether all that matters in the frame became figures."""
        painted = Mask.of(frame >= 0)
        if not painted:
            return True
        bodies = _crowd(painted)
        if bodies is None:
            border = np.concatenate([frame[0], frame[-1], frame[:, 0], frame[:, -1]])
            is_tile = is_opaque and (border >= 0).mean() > 0.25
            fits = max(painted.bits.shape) <= (_LONGEST_IN_CROWD if is_tile else _LONGEST_SIDE)
            return fits and self._add(index, frame[painted.box.slices], painted.box, is_tile)
        pictures = [np.where(body.bits, frame[body.box.slices], EMPTY) for body in bodies]
        if not bodies or len({picture.tobytes() for picture in pictures}) > _LARGEST_CROWD:
            return False
        self.has_crowd |= len(bodies) > 1
        added = [self._add(index, picture, body.box, False) for picture, body in zip(pictures, bodies)]
        return all(added)

    def _add(self, index: int, picture: Ints, box: Box, is_tile: bool) -> bool:
        key = len(picture), picture.tobytes()
        if key not in self._known:
            if self._pixels >= _MOST_PIXELS:
                return False
            self._pixels += max(picture.size, 256)  # However small, a figure costs a run of the network.
            self._known[key] = Figure(picture, is_tile=is_tile)
        self._known[key].places.append((index, box))
        return True

    def paint(self, pictures: Sequence[Ints], by_color: Ints, backdrop_by_color: Ints) -> list[Ints]:
        """The frames with each figure replaced by its picture here, and other pixels by their colour's number."""
        table = np.append(by_color, EMPTY).astype(np.int32)
        flats = [table[frame] for frame in self.frames]
        for flat, frame, backdrop in zip(flats, self.frames, self.backdrops):
            place = backdrop.box.slices
            flat[place][backdrop.bits] = backdrop_by_color[frame[place][backdrop.bits]]
        for figure, picture in zip(self.all, pictures):
            if not figure.is_sample:
                for index, box in figure.places:
                    np.copyto(flats[index][box.slices], picture, where=figure.picture >= 0)
        return flats


def _backdrop(frame: Ints) -> Mask:
    """In a frame with no transparency: a broad field of one colour that reaches most of the border."""
    nothing = Mask.of(np.zeros((1, 1), bool))
    if frame.min() < 0 or frame.min() == frame.max():
        return nothing
    border = grow(framed(np.zeros(frame.shape, bool), True))[1:-1, 1:-1]
    counts = np.bincount(frame[border])
    if 2 * counts.max() <= counts.sum():
        return nothing
    same = frame == counts.argmax()
    fields = label_alike(same, corners=False)
    reached = np.isin(fields, fields[border & same])
    is_broad = (reached & ~grow(border)).sum() > 0.15 * reached.sum()  # Or it is a frame, which is an outline.
    bodies = label_alike(~reached, corners=True)
    has_body = np.bincount(bodies.ravel())[1:].max() >= _SMALLEST_BODY  # Or it is a tile, with specks.
    return Mask.of(reached) if is_broad and has_body else nothing


def _crowd(painted: Mask) -> list[Mask] | None:
    """The separate bodies of an uncut sheet: none if some are too large, and None if this is one figure."""
    height, width = painted.bits.shape
    if max(height, width) <= 48 and 2 * width < 3 * height:
        return None
    labels = label_alike(painted.bits, corners=True) - 1
    sizes = np.bincount(labels[labels >= 0])
    if np.count_nonzero(4 * sizes >= sizes.max()) < 2 and max(height, width) <= _LONGEST_SIDE:
        return None
    left, top, right, bottom = sides = sides_of(labels, len(sizes))
    is_small = np.maximum(right - left, bottom - top) <= _LONGEST_IN_CROWD
    if not is_small.all():
        return []
    bodies = []
    for number in np.flatnonzero(sizes >= min(_SMALLEST_BODY, sizes.max())).tolist():  # Crumbs go by their colour.
        box = Box(*sides[:, number].tolist())
        bodies.append(Mask(labels[box.slices] == number, box.moved(*painted.box[:2])))
    return bodies


def _samples(index: int, frame: Ints, most: int) -> list[Figure]:
    """Cuttings of a frame, each chosen for the most pixels of colours that those before it lack."""
    counts = np.bincount(frame.ravel() + 1)[1:]
    height, width = frame.shape
    step = _SAMPLE_SIDE * (max(height, width) // 1024 + 1)
    boxes = [
        Box(x, y, min(width, x + _SAMPLE_SIDE), min(height, y + _SAMPLE_SIDE))
        for y in range(0, height, step)
        for x in range(0, width, step)
    ]
    if most <= 0:
        return []
    shows = np.array([np.bincount(frame[box.slices].ravel() + 1, minlength=len(counts) + 1)[1:] for box in boxes])
    samples, wanted = [], np.sqrt(counts).astype(np.int64)
    for _ in range(most):
        worth = np.minimum(shows, 4) @ wanted
        if not worth.any():
            break
        best = int(worth.argmax())
        samples.append(Figure(frame[boxes[best].slices], [(index, boxes[best])], is_tile=True, is_sample=True))
        wanted = np.where(shows[best] > 0, wanted // 8, wanted)
        shows[best] = 0
    return samples
