"""Telling pixel art from other pictures by its colours, and making do with fewer."""

import heapq
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pxl.color.oklab import Floats, oklab
from pxl.color.pixels import Pixels, packed
from pxl.diagnostics import PxlError

Indexes = NDArray[np.intp]

_SAMPLE = 1 << 17  # Pixels looked at, and colours clustered.
_FEW_COLORS = 48


def _channels(colors: NDArray[np.uint32]) -> Pixels:
    return np.ascontiguousarray(colors, "<u4")[..., None].view(np.uint8)


def looks_like_pixel_art(pixels: Pixels) -> bool:
    """Pixel art reuses its colours and steps boldly between them. Photos and resampled art do neither."""
    colors = packed(pixels)
    # An odd step, so as not to keep meeting the same row of a sheet's cells.
    rows = colors[:: (colors.size // _SAMPLE) | 1] if len(colors) <= 16 * colors.shape[1] else colors.T[:, :_SAMPLE]
    changes = rows[:, 1:] != rows[:, :-1]
    before, after = rows[:, :-1][changes], rows[:, 1:][changes]
    counts = np.unique(after, return_counts=True)[1]
    if len(counts) <= _FEW_COLORS:
        return True
    rare = counts[counts <= 2].sum() / len(after)
    faint = np.mean(np.abs(_channels(before).astype(np.int16) - _channels(after)).max(-1) <= 6)
    soft = np.mean((after >> 24 > 0) & (after >> 24 < 255))
    return bool(rare < 0.3 and faint < 0.3 and len(counts) < (256 if soft > 0.2 else 4096))


def reduce_colors(frames: Sequence[Pixels], most: int) -> list[Pixels]:
    """Frames that share at most `most` of their own colours. Transparent is not counted, and stays where it is."""
    if most < 1:
        raise PxlError("at least one colour must be kept")
    tallies = [np.unique(packed(frame)[frame[..., 3] > 0], return_counts=True) for frame in frames]
    colors, places = np.unique(np.concatenate([found for found, _ in tallies]), return_inverse=True)
    if len(colors) <= most:
        return list(frames)
    counts = np.bincount(places, np.concatenate([counts for _, counts in tallies]))
    firsts, bins = _binned(colors)
    channels = _channels(colors[firsts])
    points = np.column_stack([oklab(channels), channels[:, 3] / 255])
    # The root keeps a large flat area from outvoting a pair of eyes.
    kept = colors[firsts][_representatives(points, np.sqrt(np.bincount(bins, counts)), most)][bins]
    reduced = [frame.copy() for frame in frames]
    for frame in reduced:
        for top in range(0, len(frame), 256):
            band, shows = packed(frame[top : top + 256]), frame[top : top + 256, :, 3] > 0
            found, where = np.unique(band[shows], return_inverse=True)
            band[shows] = kept[colors.searchsorted(found)][where]
    return reduced


def _binned(colors: NDArray[np.uint32]) -> tuple[Indexes, Indexes]:
    """Drop low bits until a photo's colours are few enough to cluster: each bin's first, and each colour's bin."""
    firsts = bins = np.arange(len(colors))
    for bits in (0xFEFEFEFE, 0xFCFCFCFC, 0xF8F8F8F8, 0xF0F0F0F0):
        if len(firsts) > _SAMPLE:
            _, chosen, merged = np.unique(colors[firsts] & np.uint32(bits), return_index=True, return_inverse=True)
            firsts, bins = firsts[chosen], merged[bins]
    return firsts, bins


def _representatives(points: Floats, weights: Floats, most: int) -> Indexes:
    """For each point, the one that stands for it. The most scattered group is halved until there are enough."""

    def group(members: Indexes) -> tuple[float, int, Indexes, Floats]:
        share = weights[members, None]
        offsets = points[members] - (points[members] * share).sum(0) / share.sum()
        return -round(float((offsets**2 * share).sum()), 9), int(members[0]), members, offsets

    groups = [group(np.arange(len(points)))]
    whole: list[tuple[float, int, Indexes, Floats]] = []
    while groups and len(groups) + len(whole) < most:
        _, _, members, offsets = entry = heapq.heappop(groups)
        beyond = offsets[:, (offsets**2 * weights[members, None]).sum(0).argmax()] > 1e-9
        if beyond.any() and not beyond.all():
            heapq.heappush(groups, group(members[beyond]))
            heapq.heappush(groups, group(members[~beyond]))
        else:
            whole.append(entry)
    chosen = np.empty(len(points), np.intp)
    for _, _, members, offsets in groups + whole:
        chosen[members] = members[(((offsets**2).sum(1) + 1e-4) / weights[members]).round(12).argmin()]
    kept = np.unique(chosen)
    if len(kept) * len(points) <= 256 * _SAMPLE:  # A point may lie nearer to another group's choice.
        for start in range(0, len(points), 1024):
            apart = ((points[start : start + 1024, None] - points[kept]) ** 2).sum(-1)
            chosen[start : start + 1024] = kept[apart.argmin(1)]
    return chosen
