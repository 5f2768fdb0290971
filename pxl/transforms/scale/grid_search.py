"""Trying several grids for a small sprite, and keeping the one that serves its promises best."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from pxl.color.oklab import oklab
from pxl.color.rgba import TRANSPARENT
from pxl.geometry.mask import Ints, Mask
from pxl.transforms.scale.details import dearness
from pxl.transforms.scale.grid import Axis, Lines, Swell
from pxl.transforms.scale.parts import Parts
from pxl.transforms.scale.redraw import Draft, Subject
from pxl.transforms.scale.views import GridView, plain_axis

# What counts against a draft: details that fit ill or are lost, its blurred colour error, and a lopsided silhouette.
_STRAIN, _LOST, _ERROR, _LEAN = 3.0, 6.0, 60.0, 25.0
_SOLIDITY = 0.6  # The error of a pixel painted where none should be.
_GOOD_ENOUGH = 0.6  # With less strain than this, no other grid is tried.
_LARGEST_TRIED = 64 * 64  # Larger results have room to spare.
_FRAMES_TRIED = 3


def best_drafts(subjects: Sequence[Subject], size: tuple[int, int]) -> Iterator[Draft]:
    """A draft of each frame, all on one grid."""
    frames = [subject.parts for subject in subjects]
    columns, rows = Lines(frames, 0), Lines(frames, 1).chosen(size[1])
    view = GridView(columns.chosen(size[0]), rows)
    best = [Draft(subject, view) for subject in subjects[:_FRAMES_TRIED]]
    if size[0] < columns.old and size[0] * size[1] <= _LARGEST_TRIED:
        ideals = [_blurred(_averaged(_looks(draft.parts, draft.parts.top), size)) for draft in best]
        least = _faults(best, ideals, bool(columns.twice_middle))
        # Where details have room, the even grid often keeps a curve better than one that follows the edges.
        even = GridView(plain_axis(columns.old, size[0]), plain_axis(len(frames[0].top), size[1]))
        wider = (GridView(axis, rows) for axis in _other_columns(columns, best[0], size[0]))
        for view in chain([even], wider):
            drafts = [Draft(subject, view) for subject in subjects[:_FRAMES_TRIED]]
            if (faults := _faults(drafts, ideals, bool(columns.twice_middle))) < least:
                best, least = drafts, faults
            if _strain(best) <= _GOOD_ENOUGH * len(best):
                break
    yield from best
    yield from (Draft(subject, best[0].view) for subject in subjects[_FRAMES_TRIED:])


def _other_columns(lines: Lines, draft: Draft, new: int) -> Iterator[Axis]:
    """Grids that widen the face by a pixel or two, as an artist enlarges the head of a small figure."""
    if not draft.groups:
        return
    group, parts = draft.groups[0], draft.parts
    left, right, y = group[0].mask.box.left, group[-1].mask.box.right, group[0].mask.box.top
    stops = np.flatnonzero((parts.top[y] < 0) | parts.is_ink[parts.top[y]])
    start, end = int(stops[stops < left].max(initial=0)), int(stops[stops >= right].min(initial=lines.old - 1)) + 1
    assert isinstance(draft.view, GridView)
    seen = {draft.view.columns.starts.tobytes()}
    may_flip = 1 not in draft.flips
    for extra, flips_parity in ((0.0, may_flip), (1.0, may_flip), (1.0, False), (2.0, False)):
        axis = lines.chosen(new, Swell(start, end, extra), flips_parity=flips_parity)
        if axis.starts.tobytes() not in seen:
            seen.add(axis.starts.tobytes())
            yield axis


def _strain(drafts: Sequence[Draft]) -> float:
    """How ill the dearest details fit."""
    total = 0.0
    for draft in drafts:
        for rank, group in enumerate(draft.groups[:4]):
            costs = (detail.strain + _LOST * (None in detail.marks) / 2 if detail.place else _LOST for detail in group)
            total += sum(costs) * dearness(group, draft.parts) / 240 / (1 + rank)
    return total


def _faults(drafts: Sequence[Draft], ideals: Sequence[NDArray[np.float64]], is_mirrored: bool) -> float:
    misses = (_blurred(_looks(draft.parts, draft.body.top)) - ideal for draft, ideal in zip(drafts, ideals))
    error = sum(
        np.sqrt((miss**2).sum(-1)).sum() / max(1, ideal[..., 3].sum() / _SOLIDITY)
        for miss, ideal in zip(misses, ideals)
    )
    lean = sum(map(_lean, drafts)) if is_mirrored else 0
    return round(_STRAIN * _strain(drafts) + _ERROR * float(error) + _LEAN * lean, 4)


def _lean(draft: Draft) -> float:
    """The share of the silhouette that has no mirror image in it."""
    bits = Mask.of(draft.body.top >= 0).bits
    return int((bits != bits[:, ::-1]).sum()) / max(1, int(bits.sum()))


def _looks(parts: Parts, top: Ints) -> NDArray[np.float64]:
    """Each pixel in OKLab over a middle grey, and how solid it is."""
    colors = np.array([*(part.color for part in parts.all), TRANSPARENT])
    alpha = colors[:, 3:] / 255
    return np.hstack([(oklab(colors) - [0.6, 0, 0]) * alpha, _SOLIDITY * alpha])[top]


def _averaged(image: NDArray[np.float64], size: tuple[int, int]) -> NDArray[np.float64]:
    for new in size[::-1]:
        old = len(image)
        edges = np.arange(new + 1)[:, None] * old / new
        weights = np.diff(np.clip(edges - np.arange(old), 0, 1), axis=0) * new / old
        image = np.tensordot(weights, image, 1).swapaxes(0, 1)
    return image


def _blurred(image: NDArray[np.float64]) -> NDArray[np.float64]:
    for _ in range(2):
        image = (
            (np.concatenate([image[:1], image[:-1]]) + 2 * image + np.concatenate([image[1:], image[-1:]])) / 4
        ).swapaxes(0, 1)
    return image
