"""Finding the frames that are the same drawing in other colours."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from pxl.color.pixels import Pixels, packed

# The shares of pixels that a table of colours must explain: in one direction, and in the other.
_CONSISTENT = 0.98
_MOSTLY_CONSISTENT = 0.8
PAIR_BASE = 1 << 32  # Two 32-bit numbers are counted together as `first * PAIR_BASE + second`.


def silhouette(frame: Pixels) -> tuple[int, bytes]:
    """Return the frame's height and which of its pixels are painted, in a form that can be hashed."""
    return len(frame), np.packbits(frame[..., 3] > 0).tobytes()


def counterparts(frames: Sequence[Pixels], candidates: Sequence[Pixels]) -> dict[int, Pixels]:
    """Return, by the index of each frame, the candidate that is this frame in other colours, if there is one."""
    by_silhouette: dict[object, list[Pixels]] = {}
    for candidate in candidates:
        by_silhouette.setdefault(silhouette(candidate), []).append(candidate)
    found = {}
    for index, frame in enumerate(frames):
        same_shape = by_silhouette.get(silhouette(frame), [])
        pair_counts = [color_pairs(candidate, frame) for candidate in same_shape]
        if pair_counts:
            # A front and a back view may have one silhouette. The right one gives the fewest pairs of colours.
            best = int(np.argmin([len(pairs) for pairs in pair_counts]))
            if is_consistent(pair_counts[best]):
                found[index] = same_shape[best]
    return found


def color_pairs(old: Pixels, new: Pixels) -> Counter[tuple[int, int]]:
    """Count the painted pixels by their old and their new colour."""
    keys = packed(old).astype(np.uint64) * np.uint64(PAIR_BASE) + packed(new)
    pairs, counts = np.unique(keys[old[..., 3] > 0], return_counts=True)
    return Counter({divmod(pair, PAIR_BASE): count for pair, count in zip(pairs.tolist(), counts.tolist())})


def is_consistent(pairs: Counter[tuple[int, int]]) -> bool:
    """Return whether these pairs describe a swap, which may split colours or merge them, but hardly does both."""
    # For each colour, only the pixels of its commonest partner count as explained.
    explained_by_old: Counter[int] = Counter()
    explained_by_new: Counter[int] = Counter()
    for (old, new), count in pairs.items():
        explained_by_old[old] = max(explained_by_old[old], count)
        explained_by_new[new] = max(explained_by_new[new], count)
    total = max(1, pairs.total())
    shares = explained_by_old.total() / total, explained_by_new.total() / total
    return max(shares) >= _CONSISTENT and min(shares) >= _MOSTLY_CONSISTENT
