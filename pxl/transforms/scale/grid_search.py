"""Trying several grids for a small sprite, and keeping the one that serves its promises best."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from pxl.color.oklab import oklab
from pxl.color.rgba import TRANSPARENT
from pxl.geometry.mask import Ints, Mask
from pxl.transforms.scale.connections import blur
from pxl.transforms.scale.details import TOP_PRIORITY, priority
from pxl.transforms.scale.grid import Axis, Lines, Places, Widening
from pxl.transforms.scale.layers import Layers
from pxl.transforms.scale.redraw import Candidate, Source
from pxl.transforms.scale.views import GridView, plain_axis

# A candidate's costs: details that fit badly or are lost, its blurred colour error, and a lopsided silhouette.
_PLACEMENT, _LOST, _ERROR, _ASYMMETRY = 3.0, 6.0, 60.0, 25.0
_SOLIDITY = 0.6  # The error of a pixel painted where none should be.
_GOOD_ENOUGH = 0.6  # With less cost than this, no other grid is tried.
_LARGEST_TRIED = 64 * 64  # Larger results have room to spare.
_FRAMES_TRIED = 3


def best_candidates(sources: Sequence[Source], size: tuple[int, int]) -> Iterator[Candidate]:
    """A candidate of each frame, all on one grid."""
    frames = [source.layers for source in sources]
    columns, rows = Lines(frames, 0), Lines(frames, 1).chosen(size[1])
    view = GridView(columns.chosen(size[0]), rows)
    best = [Candidate(source, view) for source in sources[:_FRAMES_TRIED]]
    if size[0] < columns.old and size[0] * size[1] <= _LARGEST_TRIED:
        ideals = [
            blur(_averaged(_appearance(candidate.layers, candidate.layers.image), size), "nearest")
            for candidate in best
        ]
        least = _cost(best, ideals, bool(columns.twice_middle))
        # Where details have room, the even grid often keeps a curve better than one that follows the edges.
        even = GridView(plain_axis(columns.old, size[0]), plain_axis(len(frames[0].image), size[1]))
        wider = (GridView(axis, rows) for axis in _other_columns(columns, best[0], size[0]))
        for view in chain([even], wider):
            candidates = [Candidate(source, view) for source in sources[:_FRAMES_TRIED]]
            if (cost := _cost(candidates, ideals, bool(columns.twice_middle))) < least:
                best, least = candidates, cost
            if _placement_cost(best) <= _GOOD_ENOUGH * len(best):
                break
    yield from best
    yield from (Candidate(source, best[0].view) for source in sources[_FRAMES_TRIED:])


def _other_columns(lines: Lines, candidate: Candidate, new: int) -> Iterator[Axis]:
    """Grids that widen the face by a pixel or two, as an artist enlarges the head of a small figure."""
    if not candidate.groups:
        return
    group, layers = candidate.groups[0], candidate.layers
    left, right, y = group[0].mask.box.left, group[-1].mask.box.right, group[0].mask.box.top
    stops = np.flatnonzero((layers.image[y] < 0) | layers.is_ink[layers.image[y]])
    start, end = int(stops[stops < left].max(initial=0)), int(stops[stops >= right].min(initial=lines.old - 1)) + 1
    assert isinstance(candidate.view, GridView)
    seen = {candidate.view.columns.starts.tobytes()}
    may_flip = 1 not in candidate.flips
    for extra, flips_parity in ((0.0, may_flip), (1.0, may_flip), (1.0, False), (2.0, False)):
        axis = lines.chosen(new, Widening(start, end, extra), flips_parity=flips_parity)
        if axis.starts.tobytes() not in seen:
            seen.add(axis.starts.tobytes())
            yield axis


def _placement_cost(candidates: Sequence[Candidate]) -> float:
    """The cost of placing the most important anchors on this grid."""
    total = 0.0
    for candidate in candidates:
        for rank, group in enumerate(candidate.groups[:4]):
            costs = (detail.cost + _LOST * (None in detail.marks) / 2 if detail.place else _LOST for detail in group)
            total += sum(costs) * priority(group, candidate.layers) / TOP_PRIORITY / (1 + rank)
    return total


def _cost(candidates: Sequence[Candidate], ideals: Sequence[Places], is_mirrored: bool) -> float:
    misses = (
        blur(_appearance(candidate.layers, candidate.body.image), "nearest") - ideal
        for candidate, ideal in zip(candidates, ideals)
    )
    error = sum(
        np.sqrt((miss**2).sum(-1)).sum() / max(1, ideal[..., 3].sum() / _SOLIDITY)
        for miss, ideal in zip(misses, ideals)
    )
    asymmetry = sum(map(_asymmetry, candidates)) if is_mirrored else 0
    return round(_PLACEMENT * _placement_cost(candidates) + _ERROR * float(error) + _ASYMMETRY * asymmetry, 4)


def _asymmetry(candidate: Candidate) -> float:
    """The share of the silhouette that has no mirror image in it."""
    bits = Mask.of(candidate.body.image >= 0).bits
    return int((bits != bits[:, ::-1]).sum()) / max(1, int(bits.sum()))


def _appearance(layers: Layers, image: Ints) -> NDArray[np.float64]:
    """Each pixel in OKLab over a middle grey, and how solid it is."""
    colors = np.array([*(layer.color for layer in layers.all), TRANSPARENT])
    alpha = colors[:, 3:] / 255
    return np.hstack([(oklab(colors) - [0.6, 0, 0]) * alpha, _SOLIDITY * alpha])[image]


def _averaged(image: NDArray[np.float64], size: tuple[int, int]) -> NDArray[np.float64]:
    for new in size[::-1]:
        old = len(image)
        edges = np.arange(new + 1)[:, None] * old / new
        weights = np.diff(np.clip(edges - np.arange(old), 0, 1), axis=0) * new / old
        image = np.tensordot(weights, image, 1).swapaxes(0, 1)
    return image
